"""What is known of one operation: its types, and its meaning in words, Python, NumPy and SQL."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol, TypeGuard

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Mask
from aether._language.expressions import Expression
from aether._language.features import CODED, Feature, Scale, spell


class SqlWriter(Protocol):
    """What an operation may ask for while it writes its SQL. Missing is NULL."""

    @property
    def dialect(self) -> str: ...

    def value(self, expression: Expression) -> str:
        """A column in its own type, or else a number."""

    def text(self, expression: Expression) -> str:
        """A column of text."""

    def number(self, expression: Expression) -> str:
        """Of any numeric type."""

    def double(self, expression: Expression) -> str:
        """A double, which may also be NaN if missing."""

    def exact(self, expression: Expression) -> str:
        """A number of a type in which 64-bit integers neither round nor overflow."""

    def is_wide(self, expression: Expression) -> bool:
        """Whether this is an integer that a double may not hold."""

    def member(self, expression: Expression) -> str:
        """A double, and never NaN."""

    def comparable(self, expressions: Sequence[Expression]) -> list[str]:
        """Values that can be tested for equality with each other."""

    def equals(self, expression: Expression, code: float) -> str:
        """A test."""

    def is_positive(self, expression: Expression) -> str:
        """A test."""

    def literal(self, value: float | str | bytes) -> str: ...

    def floor(self, sql: str) -> str: ...

    def as_double(self, sql: str) -> str: ...


@attrs.frozen(kw_only=True)
class Operation:
    """An expression's parameter is called `k` throughout."""

    name: str

    arity: int | None = 1
    """None for any number of members, from `fewest` up."""
    fewest: int = 1
    takes: tuple[type, ...] = CODED
    """The scales that an argument may have."""
    parameter: Callable[[object], bool] | None = None
    """Whether a value will do for `k`. None if there is no parameter."""
    gives: Callable[[Sequence[Feature], Any], Scale] | None = None
    """The scale of the result, from the arguments and `k`. None for a flag."""
    follows_slots: bool = False
    """Whether the result leaves that scale when a slot leaves its own, as those of an open table may."""

    words: str | Callable[[Sequence[str], str], str]
    """A template over the arguments' names and `{k}`, or a function of them. Members have one name in all."""
    denial: str | Callable[[Sequence[str], str], str] = ""
    """For a flag, the words where it is 0."""
    spell: Callable[[Sequence[Feature], Any], str] = lambda _, k: spell(k)
    """How `k` is written in them."""
    read: Callable[[str], object] | None = None
    """The inverse of `spell`, where `k` is no plain value."""
    binds: int = 0
    """The precedence of an infix operation, which decides on brackets."""

    python: Callable[..., object]
    """The meaning on one value, with NaN for missing and `k` as a keyword.

    Exports copy its source, and that of the functions it calls, so it may use only the standard library.
    """
    sign: str = ""
    """Python's own operator, where that means the same on doubles."""
    by_equality: bool = False
    """Whether it only tests its arguments for equality, so that categories can stand for their codes."""

    numpy: Callable[[Sequence[Doubles], Any], Doubles] | None = None
    """The meaning on columns of doubles. On any other column, `python` is applied to each value."""
    prepare: Callable[[Sequence[Doubles]], Sequence[Doubles]] | None = None
    """Work on the arguments that several operations share. `numpy` gets its result in their place."""
    exact: bool = False
    """Whether whole results may outgrow doubles. Those that do are computed again by `python`."""

    sql: Callable[[SqlWriter, Expression], str] | None = None
    """None where SQL cannot say it."""
    is_test: bool = False
    """Whether that SQL is true or false, where the result is 1 or 0."""
    in_doubles: bool = False
    """Whether that SQL is arithmetic in doubles, which may give NaN."""

    def exactly(
        self, python: Callable[..., object], sql: Callable[[SqlWriter, Expression], str]
    ) -> Operation:
        """The twin of this arithmetic that never rounds an integer."""
        name = f"exact_{self.name}"
        return attrs.evolve(self, name=name, python=python, sign="", exact=True, sql=sql, in_doubles=False)

    def fits(self, arguments: int) -> bool:
        return arguments >= self.fewest if self.arity is None else arguments == self.arity

    def accepts(self, args: Sequence[Feature]) -> bool:
        return self.fits(len(args)) and all(isinstance(arg.scale, self.takes) for arg in args)


def is_number(k: object) -> TypeGuard[float]:
    """A finite double, or an integer of any size."""
    return type(k) is int or (isinstance(k, float) and abs(k) <= sys.float_info.max)


def unless(missing: Mask, result: NDArray[np.generic]) -> Doubles:
    """Overwrites `result` if it holds doubles, which is quicker than `np.where`."""
    doubles = result.astype(float, copy=False)
    np.putmask(doubles, missing, np.nan)
    return doubles


def unless_missing(result: NDArray[np.generic], *args: Doubles) -> Doubles:
    return unless(reduce(np.logical_or, map(np.isnan, args)), result)


# Engines limit the depth of an expression, and a chain of n terms is n deep.
LONGEST_CHAIN = 64


def sql_chain(sign: str, terms: Sequence[str]) -> str:
    """Terms joined by an operator for which grouping does not matter."""
    while len(terms) > LONGEST_CHAIN:
        starts = range(0, len(terms), LONGEST_CHAIN)
        terms = [f"({sql_chain(sign, terms[at : at + LONGEST_CHAIN])})" for at in starts]
    return f" {sign} ".join(terms)
