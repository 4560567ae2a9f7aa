"""One column of a table as exported SQL reads it, so that it holds what `predict` would see."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import attrs

from aether._language.predicates import portable
from aether._missing import missing_words
from aether._rules.sql_dialects import Spelling, kind_of
from aether.domains._open_columns import ambiguous_folds, fold, folded_values
from aether.domains._scalars import Categories, Dates, Interval, Scalar, Text


@attrs.frozen
class ColumnReader:
    """`source` is the column's own SQL."""

    source: str
    scalar: Scalar[object]
    spelling: Spelling
    optional: bool
    is_open: bool
    exact_text: bool  # whether even an open table spells each category as the domain does

    @cached_property
    def _kind(self) -> str:
        if isinstance(self.scalar, Categories):
            kinds = {kind_of(portable(value)) for value in self.scalar.values}
            return kinds.pop() if len(kinds) == 1 else "text"
        if isinstance(self.scalar, Dates):
            return "date"
        return "number" if isinstance(self.scalar, Interval) else ""

    @cached_property
    def _folded(self) -> dict[str, str]:
        return folded_values(self.scalar) if self.is_open and not self.exact_text else {}

    def _spellings(self, text: str) -> list[str]:
        """An engine's LOWER may know only ASCII, so other text is listed in each usual case."""
        text = text.strip(" ")
        if text.isascii():
            return [self.spelling.text(text.lower())]
        cases = dict.fromkeys((text, text.lower(), text.upper(), text.title()))
        return [f"LOWER({self.spelling.text(case)})" for case in cases if case.lower() == text.lower()]

    @cached_property
    def plain(self) -> str:
        """What to compare with constants. It may still hold a gap that `is_gap` tells."""
        if not self._folded:
            return self.spelling.readings.get(self._kind, "{0}").format(self.source)
        text = self.spelling.as_text.format(self.source)
        lowered = f"LOWER(TRIM({text}))"
        exact = [spelt for value in self._ambiguous for spelt in self._spellings(value)]
        if not exact:
            return lowered
        return f"CASE WHEN {lowered} IN ({', '.join(dict.fromkeys(exact))}) THEN {text} ELSE {lowered} END"

    @cached_property
    def _ambiguous(self) -> dict[str, None]:
        assert isinstance(self.scalar, Categories)
        shared = ambiguous_folds(self.scalar)
        return dict.fromkeys(value for value in self._folded if fold(value) in shared)

    @cached_property
    def is_gap(self) -> str | None:
        """The test for what is missing without being NULL, if the column could hold that."""
        if not (self.is_open or self.optional):
            return None
        if self._kind == "number":
            return self.spelling.is_nan and self.spelling.is_nan.format(self.source)
        if self.spelling.readings and isinstance(self.scalar, Categories) and self._kind in ("text", "date"):
            known = {str(portable(value)).strip(" ") for value in self.scalar.values}
            words = sorted({"", *missing_words({"NA", *known}, None)} - known)
            return f"TRIM({self.source}) IN ({', '.join(map(self.spelling.text, words))})"
        return None

    @property
    def value(self) -> str:
        """NULL if missing."""
        if self._kind == "date" and self.spelling.readings and isinstance(self.scalar, Dates):
            return self.spelling.moment.format(self.source)
        if isinstance(self.scalar, Text):
            text = self.spelling.as_text.format(self.source)
            return f"NULLIF({text}, '')" if self.is_open else text
        return f"CASE WHEN NOT {self.is_gap} THEN {self.plain} END" if self.is_gap else self.plain

    @cached_property
    def _exact_literals(self) -> dict[object, str]:
        assert isinstance(self.scalar, Categories)
        return self.spelling.values(self.scalar.values)

    def literals(self, categories: Iterable[object]) -> list[str]:
        """What `plain` equals where it holds one of these."""
        literals = []
        for value in categories:
            if isinstance(value, str) and value in self._folded and value not in self._ambiguous:
                literals += self._spellings(value)
            else:
                literals.append(self._exact_literals[value])
        return literals
