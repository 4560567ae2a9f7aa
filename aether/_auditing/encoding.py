"""From columns of values to numbers that are equal exactly when the values are the same answer."""

import reprlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any, TypeAlias

import attrs
import numpy as np

from aether._arrays import Mask
from aether._auditing.folding import fold, trim
from aether._auditing.rounding import whole_limit
from aether._errors import InputError
from aether._orbits.arrays import Positions, positions
from aether._orbits.columns import ArrayColumn, KeyColumn, ObjectColumn
from aether._orbits.grouping import COMPILE_FROM, first_rows
from aether._orbits.keys import exact_key, is_missing, plain

ABSTAINS = 0  # the code of a row that gives no answer

Normalizer: TypeAlias = Callable[[Any], object]


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str | bytes) else is_missing(value)


def _words(words: object) -> tuple[object, ...]:
    return tuple(words) if isinstance(words, Iterable) and not isinstance(words, str | bytes) else (words,)


@attrs.frozen(kw_only=True)
class Equivalence:
    """How values are compared."""

    folds: bool = False
    exact: bool = False
    normalize: Normalizer | None = None
    no_match: tuple[object, ...] = attrs.field(default=(), converter=_words)

    def __attrs_post_init__(self) -> None:
        if self.normalize is not None and not callable(self.normalize):
            raise InputError(f"normalize is {self.normalize!r}; pass a function of one value.")
        if self.normalize is not None and self.exact:
            raise InputError("exact and normalize both say how to compare values; give one of them.")

    @property
    def is_loose(self) -> bool:
        """Whether different spellings of a value are joined, as a gold set makes safe."""
        return self.folds and not self.exact and self.normalize is None

    def key(self, value: object) -> object:
        """What is compared in place of `value`; None if there is nothing."""
        if type(value) is str and self.normalize is None and not self.exact:  # the usual case, made short
            return (fold(value) if self.folds else trim(value)) or None
        bare = value if type(value) in (str, int) else plain(value)
        if is_blank(bare):
            return None
        if self.normalize is not None:
            return None if is_blank(key := self.normalize(value)) else key
        if self.exact:
            return value
        if isinstance(bare, str):
            return fold(bare) if self.folds else trim(bare)
        return _coarse(bare) if self.folds else value

    def answer_keys(self, values: list[object]) -> list[object]:
        keys = list(map(self.key, values))
        if not self.no_match:
            return keys
        # One more abstention never raises a floor, so the words are folded even without a gold set.
        loose = attrs.evolve(self, folds=True)
        words = {exact_key(loose.key(word)) for word in self.no_match}
        spoken = keys if self.folds or self.exact or self.normalize else map(loose.key, values)
        return [None if exact_key(word) in words else key for key, word in zip(keys, spoken, strict=True)]


def _coarse(value: object) -> object:
    """Drops what one container keeps and another does not, so that an answer still meets its gold value."""
    if isinstance(value, Decimal | Fraction) and -(2**53) < value < 2**53:
        return float(value)
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(fold=0)
    return value


def _narrowed(keys: list[object], types: set[type]) -> list[object]:
    """Floats in the narrowest of these types, since 0.1 in 32 bits is not 0.1 in 64."""
    precision = next((narrow for narrow in (np.float16, np.float32) if narrow in types), None)
    if precision is None:
        return keys
    limit = whole_limit(precision)
    return [float(precision(key)) if isinstance(key, float) and abs(key) < limit else key for key in keys]


def encode(
    equivalence: Equivalence, answers: Sequence[KeyColumn], others: Sequence[KeyColumn] = ()
) -> tuple[list[Positions], int]:
    """The codes of each column, answers first, and a number above them all.

    `others` are compared in the same way, but a no-match word in them is an ordinary value.
    """
    columns = [*answers, *others]
    if (
        equivalence.normalize is None
        and not equivalence.no_match
        and (codes := _as_they_are(equivalence, columns))
    ):
        return codes, sum(map(len, codes)) + 1
    keys: list[object] = []
    types = {column.data.dtype.type for column in columns if isinstance(column, ArrayColumn)}
    places = []
    for at, column in enumerate(columns):
        firsts = first_rows(column)
        is_first = firsts == positions(len(firsts))
        places.append((np.cumsum(is_first) + (len(keys) - 1))[firsts])
        values = column.take(np.flatnonzero(is_first))
        keys += equivalence.answer_keys(values) if at < len(answers) else map(equivalence.key, values)
        types.update(map(type, values))
    merged = first_rows(ObjectColumn(_narrowed(keys, types) if equivalence.is_loose else keys)) + 1
    merged[[at for at, key in enumerate(keys) if key is None]] = ABSTAINS
    return [merged[place] for place in places], len(keys) + 1


def _as_they_are(equivalence: Equivalence, columns: list[KeyColumn]) -> list[Positions] | None:
    """Codes without a pass through Python, if no value has to be rewritten."""
    numeric = [c for c in columns if isinstance(c, ArrayColumn) and c.data.dtype.kind not in "SU"]
    if len(numeric) == len(columns) > 1 and len({c.data.dtype for c in numeric}) == 1:
        missing = [np.zeros(len(c.data), bool) if c.missing is None else c.missing for c in numeric]
        whole = _as_they_are(
            equivalence, [ArrayColumn(np.concatenate([c.data for c in numeric]), np.concatenate(missing))]
        )
        return whole and np.split(whole[0], np.cumsum([len(c.data) for c in numeric])[:-1])
    if len(columns) > 1:
        return None
    codes = first_rows(columns[0])
    codes += 1
    if numeric:
        if numeric[0].missing is not None:
            codes[numeric[0].missing] = ABSTAINS
        return [codes]
    suspects = np.flatnonzero(_untidy(columns[0]))
    suspects = suspects[codes[suspects] == suspects + 1]
    blank = []
    for row, value in zip(suspects.tolist(), columns[0].take(suspects), strict=True):
        if (key := equivalence.key(value)) is None:
            blank.append(row + 1)
        elif key is not value and key != value:
            return None
    if blank:
        codes[np.isin(codes, blank)] = ABSTAINS
    return [codes]


def _untidy(column: KeyColumn) -> Mask:
    """At least the rows that are blank, or that trimming changes."""
    n = len(column.data)
    if n < COMPILE_FROM or (isinstance(column, ArrayColumn) and column.data.dtype.kind != "U"):
        return np.ones(n, bool)
    from aether._orbits.native.hashing import untidy_rows

    return untidy_rows(column)


def _kind(value: object) -> str:
    value = plain(value)
    if isinstance(value, bool):
        return "a boolean"
    if isinstance(value, datetime):
        return "a time with a zone" if value.tzinfo else "a time without a zone"
    kinds = {str: "text", bytes: "bytes", Number: "a number", np.datetime64: "a time without a zone"}
    return next(
        (name for kind, name in kinds.items() if isinstance(value, kind)), f"a {type(value).__name__}"
    )


def require_comparable(strays: list[object], known: list[object], name: str, *, any_match: bool) -> None:
    """Refuse when answers fail to match the `known` values because of their type, not their content."""
    ours, theirs = ({type(v): v for v in values if not is_blank(v)} for values in (strays, known))
    stray_kinds, known_kinds = ({_kind(v): v for v in examples.values()} for examples in (ours, theirs))
    if not stray_kinds or not known_kinds or len(stray_kinds | known_kinds) == 1:
        return
    pair = None
    if not any_match and stray_kinds.keys().isdisjoint(known_kinds):
        pair = next(v for v in strays if not is_blank(v)), next(v for v in known if not is_blank(v))
    spellings = {fold(str(value)): value for value in known if not is_blank(value)}
    twins = ((v, spellings[text]) for v in strays if (text := fold(str(v))) in spellings)
    if pair := next(((a, b) for a, b in twins if _kind(a) != _kind(b)), pair):
        a, b = pair
        raise InputError(
            f"The answer {reprlib.repr(a)} is {_kind(a)}, but {reprlib.repr(b)} in {name} is {_kind(b)}, "
            "so they can never match. Convert both to one type, for instance with normalize=str."
        )
