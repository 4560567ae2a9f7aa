"""Decimal numbers. A cell is the number's text, so 1.0 and 1.00 are two values, as they are to a function."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, InvalidOperation
from functools import cached_property
from random import Random

import attrs

from aether._errors import DomainError
from aether.domains._base import check_count, saved
from aether.domains._paths import brief
from aether.domains._scalars.numbers import Reals
from aether.domains._scalars.opaque import Opaque

_EXACT = Context(MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_USUAL_PLACES = (0, 1, 2, 2, 2, 3, 6)
_MOST_PLACES = 100


def _end(given: Decimal | int | float | str | None) -> Decimal | None:
    if given is None:
        return None
    try:
        end = Decimal(str(given))
    except InvalidOperation:
        end = Decimal("nan")
    if not (end.is_finite() and math.isfinite(end)):
        raise DomainError(f"{brief(given)} cannot be an end of Decimals")
    return end


def _places(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


@saved
@attrs.frozen
class Decimals(Opaque[Decimal]):
    """Finite values of `Decimal` from `lo` to `hi`, both included, with at most `places` after the point.

    >>> Decimal("9.99") in Decimals(0, 10, places=2), Decimal("9.999") in Decimals(0, 10, places=2)
    (True, False)
    """

    lo: Decimal | None = attrs.field(default=None, converter=_end)
    hi: Decimal | None = attrs.field(default=None, converter=_end)
    places: int | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.places is not None:
            check_count("places", self.places)
        if self._reals.lo is not None and self._reals.hi is not None and self.lo > self.hi:  # type: ignore[operator]
            raise DomainError(f"lo is {self.lo}, above hi, {self.hi}")
        most = _MOST_PLACES if self.places is None else self.places
        if most > _MOST_PLACES or any(end is not None and _places(end) > most for end in (self.lo, self.hi)):
            raise DomainError(
                f"an end may have {min(most, _MOST_PLACES)} places at most, and so may `places`"
            )

    @cached_property
    def _reals(self) -> Reals:
        """The same range in doubles, as rules compare it."""
        return Reals(*(None if end is None else float(end) for end in (self.lo, self.hi)))

    @property
    def _expected(self) -> str:
        places = "" if self.places is None else f" of up to {self.places} places"
        return f"a finite Decimal{self._reals._within}{places}"

    def _hold(self, value: object) -> str:
        if not isinstance(value, Decimal | int) or not Decimal(value).is_finite():
            raise ValueError(f"not {self._expected}")
        return str(Decimal(value))

    def _value(self, cell: str) -> Decimal:
        return Decimal(cell)

    def _admits(self, cell: str) -> bool:
        number = Decimal(cell)
        is_within = (self.lo is None or self.lo <= number) and (self.hi is None or number <= self.hi)
        return is_within and (self.places is None or _places(number) <= self.places)

    def _rounded(self, number: float | Decimal, places: int) -> str:
        """The nearest value of the domain that has these places, or else an end."""
        places = places if self.places is None else min(places, self.places)
        rounded = _EXACT.quantize(Decimal(number), Decimal(1).scaleb(-places))
        if self.lo is not None and rounded < self.lo:
            return str(self.lo)
        return str(self.hi if self.hi is not None and rounded > self.hi else _EXACT.plus(rounded))

    def _random(self, random: Random) -> str:
        places = random.choice(_USUAL_PLACES) if self.places is None else self.places
        return self._rounded(self._reals._random(random), places)

    def _edit(self, cell: str, other: str, random: Random) -> str:
        number, roll = Decimal(cell), random.random()
        if abs(number.adjusted()) > _MOST_PLACES:
            return self._random(random)
        places = random.choice((_places(number), _places(Decimal(self._random(random)))))
        if roll < 0.25:  # by the last digit
            return self._rounded(_EXACT.add(number, Decimal(random.choice((-1, 1))).scaleb(-places)), places)
        if roll < 0.4:
            return self._rounded(number, random.randint(0, places + 1))
        return self._rounded(float(self._reals._neighbour(float(number), random)), places)

    def _renumbered(self, cell: str, old: float, numbers: Sequence[float]) -> Iterable[str]:
        places, wanted = _places(Decimal(cell)), numbers if float(cell) == old else ()
        return (self._rounded(number, places + more) for number in wanted for more in (0, 1))

    def _simpler(self, cell: str) -> Iterable[str]:
        number = Decimal(cell)
        fewer = range(min(_places(number), _MOST_PLACES)) if number.adjusted() <= _MOST_PLACES else ()
        options = [self._rounded(0, 0), *(self._rounded(number, places) for places in fewer)]
        return [option for option in options if (len(option), option) < (len(cell), cell)]
