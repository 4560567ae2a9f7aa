"""Which labels a discovery explains, and which answers are no labels at all."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from collections.abc import Collection
from enum import Enum
from typing import Any

import attrs

from aether._errors import InputError
from aether._language.features import spell
from aether._limits import MAX_LABELS
from aether._rules.model import Y
from aether.domains._scalars import is_number

ANY_FAILURE = "fails"

_FAILURE = re.compile(r"raises \w.*|crashes \(.*\)|hangs|exit \d+")
_MANY_LABELS, _NEW_LABEL_SHARE = 40, 0.9
_MANY_AMOUNTS, _SOME_AMOUNTS = 30, 12  # during the work, and at its end


@attrs.frozen
class Focus:
    """`wanted` is the label that the user named, and `normal` the one that needs no explaining."""

    wanted: object = ...
    normal: object = ...

    def _named(self, labels: Collection[Y]) -> list[Y]:
        """Text also names a label by its spelling, or several by a word: `crashes`, `ValueError`."""
        wanted = self.wanted
        if not isinstance(wanted, str):
            return [label for label in labels if label == wanted]
        word = re.compile(rf"(?<![\w.-]){re.escape(wanted)}(?![\w.])")
        whole = [label for label in labels if wanted in (spell(label), label)]
        return whole or [label for label in labels if isinstance(label, str) and word.search(label)]

    def explained(self, labels: Collection[Y]) -> list[Y]:
        """Those of the labels that get rules of their own."""
        named = [] if self.wanted is ... else self._named(labels)
        if self.wanted is not ... and self.wanted != ANY_FAILURE:
            return named
        if self.normal is not ...:
            return [label for label in labels if label != self.normal]
        return [label for label in labels if label in named or _FAILURE.fullmatch(str(label))]


def has_too_many(labels: Counter[Y]) -> bool:
    """Whether nearly every input has brought a new label."""
    return len(labels) >= min(max(labels.total() * _NEW_LABEL_SHARE, _MANY_LABELS), MAX_LABELS // 2)


def _is_amount(label: object) -> bool:
    is_measured = is_number(label) or isinstance(label, datetime.date | datetime.timedelta)
    return is_measured and not isinstance(label, bool | Enum)


def refuse_quantity(labels: Counter[Any], is_final: bool = False) -> None:
    """Classes come up again and again, while most values of a quantity are seen once."""
    if len(labels) < (_SOME_AMOUNTS if is_final else _MANY_AMOUNTS):
        return
    amounts = [label for label in labels if _is_amount(label)]
    once = sum(labels[amount] == 1 for amount in amounts)
    if once > len(labels) * (2 / 3 if len(labels) < _MANY_AMOUNTS else 1 / 2):
        cut = sorted(amount for amount in amounts if type(amount) is type(amounts[0]))
        raise InputError(
            f"the function's result looks like a quantity, with {len(amounts):,} different values for "
            f"{labels.total():,} inputs, and rules explain classes; cut it into a few, "
            f"as in lambda x: f(x) > {cut[len(cut) // 2]!r}"
        )
