"""A certificate: rules that can be printed, saved and exported."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from pathlib import Path

import attrs

from aether._atomic import write_atomically
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._rules import report, saved
from aether._rules.decision_list import DecisionList, Rule
from aether._rules.model import Dialect, Y
from aether._rules.python import to_python
from aether._rules.single import predictor
from aether.domains._base import Domain, X, check_parts
from aether.domains._functions import Functions


@attrs.frozen(repr=False)
class Certificate(DecisionList[X, Y]):
    """Readable rules for a function from `domain` to `labels`.

    Parts that break the first three invariants raise `InputError`. `proofs/` checks these contracts.

    inv: len(set(self.labels)) == len(self.labels)
    inv: {self.default, *(rule.label for rule in self.rules)} <= set(self.labels)
    inv: {len(self.default_counts), *(len(rule.counts) for rule in self.rules)} <= {0, len(self.labels)}
    inv: 2**self.bits >= 2 * len(self.labels)
    """

    @cached_property
    def _predictor(self) -> Callable[[X], Y]:
        return predictor(self)

    def __call__(self, x: X) -> Y:
        """The label of one value.

        post: [_] == self.predict([x])
        """
        return self._predictor(x)

    def __str__(self) -> str:
        return report.as_text(self)

    def __repr__(self) -> str:
        return f"<Certificate: {report.size_of(self)}>"

    def _repr_html_(self) -> str:
        return report.as_html(self)

    def edited(self, text: str, *, language: Language = DEFAULT_LANGUAGE) -> Certificate[X, Y]:
        """These rules as `text` has them, which is `str(rules)` with any changes. It is parsed, never run.

        Changed rules have no counts until they are given to `refit`. An error names its line.
        """
        from aether._rules.from_text import rules_from_text

        known = (condition for rule in self.rules for condition in rule.conditions)
        _, default, rules = rules_from_text(text, self.domain, self.labels, language, known)
        uncounted = tuple(Rule(rule.conditions, rule.label) for rule in self.rules)
        is_same = (default, rules) == (self.default, uncounted)
        return self if is_same else Certificate(self.domain, self.labels, default, rules)

    @staticmethod
    def from_text(
        text: str,
        domain: Domain[X],
        *,
        labels: Iterable[Hashable] | None = None,
        language: Language = DEFAULT_LANGUAGE,
    ) -> Certificate[X, Hashable]:
        """Rules written as they are printed. Without `labels`, those are whatever the text names.

        >>> from aether import domains as d
        >>> Certificate.from_text("if x mod 2 = 0 then even\\notherwise odd", d.Integers())(7)
        'odd'
        """
        from aether._rules.from_text import rules_from_text

        check_parts([domain])
        listed = None if labels is None else tuple(dict.fromkeys(labels))
        return Certificate(domain, *rules_from_text(text, domain, listed, language))

    def restated(self, *, default: object = ..., seconds: float = 20) -> Certificate[X, Y]:
        """The same function as rules that are each true by themselves, in the plainest conditions.

        They stand over `default`, or else over the label of most of the domain, and are checked equal on all
        of it. Where that fails, these same rules come back with a note that says why.
        """
        from aether._proving.restating import restated_or_noted  # z3 is slow to import

        return restated_or_noted(self, seconds, default)

    def to_json(self) -> str:
        """The certificate and its domain as versioned JSON.

        post: Certificate.from_json(_) == self
        post: str(Certificate.from_json(_)) == str(self)
        """
        return saved.certificate_to_json(self)

    @staticmethod
    def from_json(text: str | bytes, *, features: Functions | None = None) -> Certificate[object, Hashable]:
        """Read `to_json`'s text. A truncated, edited or newer one raises `FormatError`; no code is run.

        Rules that use features written in Python need those again, as `features`.
        """
        return saved.certificate_from_json(Certificate, text, features)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON atomically: a failure leaves any earlier file whole."""
        write_atomically(Path(path), self.to_json())

    @staticmethod
    def load(
        path: str | os.PathLike[str], *, features: Functions | None = None
    ) -> Certificate[object, Hashable]:
        return Certificate.from_json(Path(path).read_bytes(), features=features)

    def to_sql(self, dialect: Dialect = "duckdb") -> str:
        """One CASE expression over the table's columns."""
        from aether._rules.sql import translator_for  # sqlglot is slow to import

        return translator_for(self, dialect).labels(self)

    def to_python(self) -> str:
        """The source of a standalone `def predict(x)`."""
        return to_python(self)
