"""`d.of` reads annotations, and its values are the user's own classes."""

import dataclasses
import datetime
import enum
import pickle
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, NewType, Optional, TypedDict

import attrs
import pytest

from aether import DomainError
from aether import domains as d

BIT, SMALL = d.Nominal([False, True]), Annotated[int, range(3)]
Colour = enum.Enum("Colour", "RED BLUE")
Size = enum.IntEnum("Size", {"LARGE": 9, "SMALL": 1})


@dataclasses.dataclass(frozen=True)
class User:
    colour: Colour
    age: "Annotated[int, range(3)] | None"
    cached: int = dataclasses.field(init=False, default=0)


@attrs.frozen(kw_only=True)
class Request:
    user: User
    _secret: bool


class Point(NamedTuple):
    x: SMALL
    y: bool


class Options(TypedDict):
    loud: bool


@dataclasses.dataclass
class Letter:
    body: complex


@dataclasses.dataclass
class Orphan:
    part: "Nowhere"  # noqa: F821


@pytest.mark.parametrize(
    ("annotation", "domain"),
    [
        (bool, BIT),
        (int, d.Integers()),
        (float, d.Reals()),
        (datetime.date, d.Dates()),
        (datetime.datetime, d.Dates(unit="s")),
        (Colour, d.Nominal([Colour.RED, Colour.BLUE])),
        (Size, d.Ordinal([Size.SMALL, Size.LARGE])),
        (Literal["a", "b"], d.Nominal("ab")),
        (Literal["a", None], d.Maybe(d.Nominal("a"))),
        (Literal["a"] | Colour | None, d.Maybe(d.Nominal(["a", *Colour]))),
        (Optional[bool], d.Maybe(BIT)),  # noqa: UP045
        (SMALL, d.Integers(0, 2)),
        (Annotated[int, range(10, 0, -5)], d.Ordinal([5, 10])),
        (Annotated[int, "a remark", (1, None)], d.Integers(1)),
        (Annotated[int | None, range(3)], d.Maybe(d.Integers(0, 2))),
        (Annotated[int, SimpleNamespace(gt=0, lt=9)], d.Integers(1, 8)),
        (Annotated[float, SimpleNamespace(metadata=[SimpleNamespace(ge=0, le=1)])], d.Reals(0, 1)),
        (Annotated[str, d.Cyclic("nesw")], d.Cyclic("nesw")),
        (Annotated[NewType("Age", int), range(3)], d.Integers(0, 2)),
        (tuple[bool, bool], d.Vector(BIT, 2)),
        (tuple[bool, int], d.Record(item0=BIT, item1=d.Integers())),
        (tuple[bool, ...], d.ListOf(BIT, max_size=16)),
        (Annotated[Sequence[bool], SimpleNamespace(max_length=3)], d.ListOf(BIT, max_size=3)),
        (frozenset[Colour], d.SetOf(d.Nominal(Colour))),
        (set[int], d.SetOf(d.Integers(), max_size=16)),
    ],
)
def test_an_annotation_gives_its_domain(annotation, domain):
    assert d.of(annotation) == domain


def test_a_strict_bound_on_a_float_leaves_out_its_end():
    domain = d.of(Annotated[float, SimpleNamespace(gt=0, lt=1)])
    assert [value in domain for value in (0, 1e-300, 0.999999999, 1)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("annotation", "count", "first"),
    [
        (User, 8, User(Colour.RED, None)),
        (Request, 16, Request(user=User(Colour.RED, None), secret=False)),
        (Point, 6, Point(0, False)),
        (Options, 2, {"loud": False}),
        (tuple[SMALL, bool], 6, (0, False)),
        (Annotated[list[bool], range(3)], 7, []),
    ],
)
def test_values_have_the_annotated_type(annotation, count, first):
    domain = pickle.loads(pickle.dumps(d.of(annotation)))
    values = list(domain)
    assert (len(values), values[0], type(values[0])) == (count, first, type(first))
    assert [domain.validate(value) for value in values] == values


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Letter, "Letter.body is <class 'complex'>.*use Literal"),
        (list[bool] | list[int], "cannot be told apart"),
        (Orphan, "annotations of Orphan cannot be read"),
        (dict, "cannot be listed"),
        (list, "cannot be listed"),
        (Any, "cannot be listed"),
    ],
)
def test_what_cannot_be_read_is_named(annotation, message):
    with pytest.raises(DomainError, match=message):
        d.of(annotation)
