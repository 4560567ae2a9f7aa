"""Exact rates. A float could round a floor upwards, and the contract checker cannot follow `Fraction`."""

import operator
from collections.abc import Callable
from fractions import Fraction
from numbers import Rational
from typing import Any, SupportsIndex, TypeAlias, final

import attrs

from aether._errors import InputError

Number: TypeAlias = "Ratio | Fraction | float"


def _integer(value: SupportsIndex) -> int:
    # NumPy integers would overflow when cross-multiplied. CrossHair cannot follow `operator.index`.
    return value if type(value) is int else operator.index(value)


@final
@attrs.frozen(eq=False)
class Ratio:
    """One count out of another. It keeps both as given, and compares and hashes by value.

    >>> rate = Ratio(3, 6)
    >>> rate == Ratio(1, 2), rate < 1, float(rate), f"{rate} is {rate:.0%}"
    (True, True, 0.5, '3/6 is 50%')
    """

    numerator: int = attrs.field(converter=_integer)
    denominator: int = attrs.field(converter=_integer)

    def __attrs_post_init__(self) -> None:
        if self.denominator < 1:
            raise InputError(
                f"The denominator {self.denominator} is not positive; give a count of 1 or more."
            )

    def _compare(self, other: object, holds: Callable[[Any, Any], bool]) -> bool:
        if isinstance(other, Ratio | Rational):
            return holds(self.numerator * int(other.denominator), int(other.numerator) * self.denominator)
        if isinstance(other, float):
            return holds(Fraction(self.numerator, self.denominator), other)
        return NotImplemented  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return self._compare(other, operator.eq)

    def __lt__(self, other: Number) -> bool:
        return self._compare(other, operator.lt)

    def __le__(self, other: Number) -> bool:
        return self._compare(other, operator.le)

    def __gt__(self, other: Number) -> bool:
        return self._compare(other, operator.gt)

    def __ge__(self, other: Number) -> bool:
        return self._compare(other, operator.ge)

    def __hash__(self) -> int:
        return hash(Fraction(self.numerator, self.denominator))

    def __bool__(self) -> bool:
        return self.numerator != 0

    def __float__(self) -> float:
        return self.numerator / self.denominator

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)
