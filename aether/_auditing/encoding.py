"""From columns of values to numbers that are equal exactly when the values are the same answer."""

import reprlib
from collections.abc import Callable, Iterable, Sequence, Sized
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any, TypeAlias

import attrs
import numpy as np

from aether._auditing.folding import fold, trim
from aether._auditing.rounding import whole_limit
from aether._errors import InputError
from aether._orbits.arrays import Positions
from aether._orbits.columns import ArrayColumn, KeyColumn, ObjectColumn, holds_text, values_of
from aether._orbits.grouping import COMPILE_FROM, first_rows, leading_rows
from aether._orbits.keys import is_missing, plain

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

    @property
    def words(self) -> str:
        if self.normalize is not None:
            return "Values are compared by your normaliser."
        if self.exact:
            return "Values are compared exactly."
        ignored = "case, accents or outer punctuation" if self.folds else "outer spaces"
        return f"Text is compared without {ignored}."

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


@attrs.frozen(eq=False)
class Encoded:
    column: KeyColumn
    codes: Positions
    leaders: Positions | None = None  # the first row of each spelling, where they are known


def encode(
    equivalence: Equivalence, answers: Sequence[KeyColumn], others: Sequence[KeyColumn] = ()
) -> list[Encoded]:
    """The codes of each column, answers first.

    `others` are compared in the same way, but a no-match word in them is an ordinary value.
    """
    columns = [*answers, *others]
    if not equivalence.no_match:
        return _encoded(equivalence, columns)
    # One more abstention never raises a floor, so the words are folded even without a gold set.
    loose = attrs.evolve(equivalence, folds=True)
    *spoken, words = _encoded(loose, [*columns, ObjectColumn(list(equivalence.no_match))])
    encoded = spoken if equivalence.is_loose == loose.is_loose else _encoded(equivalence, columns)
    for own, said in zip(encoded[: len(answers)], spoken, strict=False):
        own.codes[np.isin(said.codes, words.codes)] = ABSTAINS
    return encoded


def code_count(encoded: Iterable[Encoded]) -> int:
    """A number above all the codes."""
    return max(int(each.codes.max(initial=0)) for each in encoded) + 1


def _encoded(equivalence: Equivalence, columns: list[KeyColumn]) -> list[Encoded]:
    numbers = [c for c in columns if isinstance(c, ArrayColumn) and c.data.dtype.kind not in "SU"]
    is_one_type = len(numbers) == len(columns) and len({c.data.dtype for c in numbers}) == 1
    if is_one_type and equivalence.normalize is None:
        return list(map(Encoded, columns, _of_numbers(numbers)))
    firsts = list(map(first_rows, columns))
    leaders = list(map(leading_rows, firsts))
    if len(columns) == 1 and (blank := _blank_if_tidy(equivalence, columns[0], leaders[0])) is not None:
        firsts[0] += 1
        if blank:
            firsts[0][np.isin(firsts[0], np.add(blank, 1))] = ABSTAINS
    else:
        merged = _split(_of_values(equivalence, columns, leaders), leaders)
        for codes, rows, own in zip(firsts, leaders, merged, strict=True):
            by_row = np.empty_like(codes)
            by_row[rows] = own
            by_row.take(codes, out=codes)
    return list(map(Encoded, columns, firsts, leaders))


def _split(codes: Positions, like: Sequence[Sized]) -> list[Positions]:
    return np.split(codes, np.cumsum(list(map(len, like)))[:-1])


def _of_numbers(columns: list[ArrayColumn]) -> list[Positions]:
    """Numbers of one type are their own keys."""
    parts = [column.data for column in columns]
    codes = first_rows(ArrayColumn(np.concatenate(parts) if len(parts) > 1 else parts[0]))
    codes += 1
    for own, column in zip(split := _split(codes, parts), columns, strict=True):
        if column.missing is not None:
            own[column.missing] = ABSTAINS
    return split


def _blank_if_tidy(equivalence: Equivalence, column: KeyColumn, rows: Positions) -> list[int] | None:
    """Those of `rows` that are blank, if all the others are their own keys."""
    if equivalence.is_loose or equivalence.normalize is not None:
        return None
    if len(column.data) >= COMPILE_FROM and (not isinstance(column, ArrayColumn) or holds_text(column)):
        from aether._orbits.native.hashing import untidy_rows

        rows = untidy_rows(column, rows)
    blank = []
    for row, value in zip(rows.tolist(), column.take(rows), strict=True):
        if (key := equivalence.key(value)) is None:
            blank.append(row)
        elif key is not value and key != value:
            return None
    return blank


def _of_values(equivalence: Equivalence, columns: list[KeyColumn], rows: list[Positions]) -> Positions:
    """The codes of these rows of each column. Python is asked only for the keys that no kernel can make."""
    texts = None
    if sum(map(len, rows)) >= COMPILE_FROM and equivalence.normalize is None:
        from aether._auditing.ascii_keys import AsciiKeys

        texts = AsciiKeys(columns, rows, trims=not equivalence.exact, folds=equivalence.is_loose)
        rows = texts.rows_left
    values = [value for column, own in zip(columns, rows, strict=True) for value in column.take(own)]
    keys = list(map(equivalence.key, values))
    if equivalence.is_loose:
        types = {column.data.dtype.type for column in columns if isinstance(column, ArrayColumn)}
        keys = _narrowed(keys, types | set(map(type, values)))
    codes = first_rows(ObjectColumn(keys)) + 1
    codes[[at for at, key in enumerate(keys) if key is None]] = ABSTAINS
    return codes if texts is None else texts.merged(keys, codes)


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


def require_comparable(answers: Encoded, listed: Encoded, name: str) -> None:
    """Refuse when answers fail to match the `listed` values because of their type, not their content."""
    columns = answers.column, listed.column
    dtypes = [column.data.dtype for column in columns if isinstance(column, ArrayColumn)]
    if len(dtypes) == 2 and dtypes[0] == dtypes[1]:
        return
    answered, matches = answers.codes != ABSTAINS, np.isin(answers.codes, listed.codes, kind="table")
    if not len(rows := np.flatnonzero(answered & ~matches)) or all(map(holds_text, columns)):
        return
    strays, known = answers.column.take(rows), [v for v in values_of(listed.column) if not is_blank(v)]
    ours, theirs = ({type(v): v for v in values} for values in (strays, known))
    stray_kinds, known_kinds = ({_kind(v): v for v in examples.values()} for examples in (ours, theirs))
    if not stray_kinds or not known_kinds or len(stray_kinds | known_kinds) == 1:
        return
    pair = None
    if not (answered & matches).any() and stray_kinds.keys().isdisjoint(known_kinds):
        pair = strays[0], known[0]
    spellings = {fold(str(value)): value for value in known}
    twins = ((v, spellings[text]) for v in strays if (text := fold(str(v))) in spellings)
    if pair := next(((a, b) for a, b in twins if _kind(a) != _kind(b)), pair):
        a, b = pair
        raise InputError(
            f"The answer {reprlib.repr(a)} is {_kind(a)}, but {reprlib.repr(b)} in {name} is {_kind(b)}, "
            "so they can never match. Convert both to one type, for instance with normalize=str."
        )
