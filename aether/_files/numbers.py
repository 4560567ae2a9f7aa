"""Numbers as people write them. Each function takes a column's trimmed values, and works on all at once."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Mark = Literal[".", ","]
Numbers = NDArray[np.int64 | np.float64]

_TYPOGRAPHY = str.maketrans("−–－＋．，’\xa0\u202f\u2009", "---+.,'   ")
_CURRENCY = "$€£¥₹"


def _grammar(mark: Mark) -> re.Pattern[str]:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:{other}\d\d)+{other}\d{{3}}"  # also lakhs
    digits = rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)"
    amount = rf"(?:[{_CURRENCY}] ?-?{digits}|{digits}(?: ?[{_CURRENCY}])?)"
    # An accountant's minus needs a decimal mark, since `(1)` and `2-` are more often categories.
    owed = rf"(?=.*{point})(?:\({amount}\)|{amount}-)"
    return re.compile(rf"[+-]?(?:{digits}(?:[eE][+-]?\d+| ?%)?|{amount}|(?i:inf(?:inity)?))|{owed}")


_GRAMMARS: dict[Mark, re.Pattern[str]] = {".": _grammar("."), ",": _grammar(",")}
_PLAIN = re.compile(r"[0-9.eE+\-\n]*")
_VERSION = re.compile(r"\d+(\.(0|[1-9]\d*))?")
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,37})")
_PADDED = re.compile(r"\n0\d")


def is_number(value: str, mark: Mark) -> bool:
    return _GRAMMARS[mark].fullmatch(value.translate(_TYPOGRAPHY)) is not None


def marks_shown(values: Sequence[str]) -> set[Mark]:
    """The decimal marks of those values that can be read in one way only."""
    readings = ([mark for mark in _GRAMMARS if is_number(value, mark)] for value in values)
    return {marks[0] for marks in readings if len(marks) == 1}


def are_codes(values: Sequence[str], is_rounded: bool) -> bool:
    """Whether reading these as numbers would lose something: a leading zero, or digits past a float's."""
    joined = "\n" + "\n".join(values)
    if "." in joined or "," in joined:
        return False
    return bool(_PADDED.search(joined) or (is_rounded and re.search(r"\n-?\d{16}", joined)))


def long_integers(values: Sequence[str]) -> NDArray[np.object_] | None:
    """Python's exact integers, if each value is one that an engine could hold too."""
    return np.array(list(map(int, values)), object) if all(map(_INTEGER.fullmatch, values)) else None


def may_be_versions(values: Collection[str]) -> bool:
    """Whether each value has the shape of a version or a section: no sign, and no 2.05."""
    return all(map(_VERSION.fullmatch, values))


def rival_versions(values: Collection[str]) -> tuple[str, str] | None:
    """Two values that are equal or out of order as numbers, but not as versions.

    >>> rival_versions({"2.1", "2.10"}), rival_versions({"3.9", "3.10"}), rival_versions({"2.5", "3.50"})
    (('2.1', '2.10'), ('3.9', '3.10'), None)
    """
    present = set(values)
    for value in sorted(value for value in present if re.fullmatch(r"\d+\.\d+0", value)):
        for rival in (value.rstrip("0"), re.sub(r"\.10$", ".9", value)):
            if rival != value and rival in present:
                return rival, value
    return None


def read_numbers(values: Sequence[str], mark: Mark) -> Numbers | None:
    """int64 if every value is a whole number that fits, else float64. `None` if one is not a number."""
    if values and not is_number(values[0], mark):
        return None
    joined = "\n".join(values)
    if joined.count("\n") > max(len(values) - 1, 0):
        return None
    plain = _PLAIN.fullmatch(joined) and (mark == "." or "." not in joined)
    if plain and (numbers := _read_plain(values)) is not None:
        return numbers
    joined = joined.translate(_TYPOGRAPHY)
    if not all(map(_GRAMMARS[mark].fullmatch, joined.split("\n"))):
        return None
    if sum(symbol in joined for symbol in _CURRENCY) > 1:
        return None
    joined = joined.translate(str.maketrans(mark, ".", f"' ){_CURRENCY}{',' if mark == '.' else '.'}"))
    joined = re.sub(r"(?m)^(.*)-$", r"-\1", joined.replace("(", "-").replace("%", "e-2"))
    return _read_plain(joined.split("\n"))


def _read_plain(values: Sequence[str]) -> Numbers | None:
    try:
        return np.fromiter(map(int, values), np.int64, len(values))
    except (ValueError, OverflowError):
        pass
    try:
        numbers = np.fromiter(map(float, values), np.float64, len(values))
    except ValueError:
        return None
    return narrowed(numbers)


def narrowed(numbers: NDArray[np.float64]) -> Numbers:
    """Spreadsheets and pandas write 12 as 12.0 at will, so the spelling cannot decide the type."""
    if (numbers == np.trunc(numbers)).all() and (abs(numbers) < 2**53).all():
        return numbers.astype(np.int64)
    return numbers + 0  # which turns -0.0 into 0.0
