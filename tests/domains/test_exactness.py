"""What "exact" rests on: a domain has every value of its annotation, or names what it assumes.

Hypothesis makes the values of each Python type, with no help from aether.
"""

import datetime
import enum
import random
import zlib
from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace as Mark
from typing import Annotated, Literal, NamedTuple, NewType, NotRequired, TypedDict

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aether import DomainError, discover
from aether import domains as d

Mode = enum.Flag("Mode", "READ WRITE RUN")
Bits = enum.IntFlag("Bits", "LOW HIGH")
Colour = enum.Enum("Colour", "RED BLUE")
Level = enum.IntEnum("Level", "LOW HIGH")
Switch = NewType("Switch", bool)
DAY = datetime.date(2024, 2, 27)
NOON = datetime.datetime(2024, 2, 27, 12)
SECOND = datetime.timedelta(seconds=1)


@dataclass(frozen=True)
class Left:
    on: bool


@dataclass(frozen=True)
class Right:
    on: bool


@attrs.frozen
class Span:
    lo: Literal[0, 1, 2]
    hi: Literal[0, 1, 2] = attrs.field()

    @hi.validator
    def _rises(self, _, value):
        if value < self.lo:
            raise ValueError


class Access(NamedTuple):
    mode: Mode
    owner: bool


class Whole(TypedDict):
    on: bool


class Partial(TypedDict):
    on: bool
    loud: NotRequired[bool]


def sized(kind, fewest, most):
    return Annotated[kind, Mark(min_length=fewest, max_length=most)]


PLAIN = [
    *(bool, bool | None, Switch, Colour, Level, Mode, Mode | None, Access, Whole, Colour | Literal["none"]),
    *(
        Literal[1, "1", None],
        Literal[0] | Literal[2],
        tuple[Left, Right],
        tuple[bool, bool],
        tuple[Mode, Level],
    ),
    *(frozenset[Colour], set[bool], frozenset[Left]),
]
FINITE = [
    *((kind, st.from_type(kind)) for kind in PLAIN),
    (Left | Right | bool, st.from_type(Left | Right | bool)),
    (Annotated[int, range(2)] | bool, st.integers(0, 1) | st.booleans()),
    (Span, st.sampled_from([Span(lo, hi) for hi in range(3) for lo in range(hi + 1)])),
    (Annotated[int, range(-2, 3)], st.integers(-2, 2)),
    (Annotated[int, Mark(gt=0.5), (0, 4), Mark(lt=4)], st.integers(1, 3)),
    (Annotated[int, Mark(ge=1, le=20, multiple_of=6)], st.sampled_from([6, 12, 18])),
    (Annotated[int, range(9, 0, -4), "odd"], st.sampled_from([1, 5, 9])),
    (Annotated[int, (2**64, 2**64 + 5)], st.integers(2**64, 2**64 + 5)),
    (Annotated[datetime.date, (DAY, DAY.replace(month=3))], st.dates(DAY, DAY.replace(month=3))),
    (sized(list[bool], 1, 3), st.lists(st.booleans(), min_size=1, max_size=3)),
    (sized(tuple[Colour, ...], 2, 2), st.tuples(st.from_type(Colour), st.from_type(Colour))),
    (sized(set[Literal["a", "b", "c"]], 2, None), st.sets(st.sampled_from("abc"), min_size=2)),
    (Annotated[str, d.ListOf(d.Nominal("ab"), 3)], st.text("ab", max_size=3)),
    (
        Annotated[bytes, d.Vector(d.Integers(0, 2), 2)],
        st.binary(min_size=2, max_size=2).map(lambda b: bytes(n % 3 for n in b)),
    ),
    (Annotated[list[bool] | None, d.ListOf(d.of(bool), 2)], st.none() | st.lists(st.booleans(), max_size=2)),
    (Annotated[Left, d.Record(on=d.of(bool))], st.from_type(Left)),
]


def spelt(value):
    """All that a function could see in a value, its classes included."""
    if isinstance(value, set | frozenset):
        return f"{type(value).__name__}{sorted(map(spelt, value))}"
    return repr(value)


def of_one(annotation, function):
    def check(x):
        return function(x)

    check.__annotations__ = {"x": annotation}
    return check


@pytest.mark.parametrize(("annotation", "values"), FINITE, ids=lambda each: str(each)[:40])
def test_exact_rules_agree_on_every_value_of_the_type(annotation, values):
    salt = random.Random(str(annotation)).randbytes(4)

    def arbitrary(x):
        return zlib.crc32(salt + spelt(x).encode()) // 7 % 2

    found = discover(of_one(annotation, arbitrary))
    assert found.exact
    asked = {spelt(call.point) for call in found.calls}

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(values)
    def agrees(value):
        assert spelt(value) in asked
        assert found.certificate(value) == arbitrary(value)

    agrees()


@pytest.mark.parametrize(
    ("annotation", "assumption"),
    [
        (list[Literal["x"]], "x has at most 16 members"),
        (tuple[bool, tuple[Literal[1], ...]], "item1 has at most 16 members"),
        (sized(list[list[Literal[1]]], 0, 1), "x[*] has at most 16 members"),
        (sized(list[Literal[1]], 30, None), "x has at most 46 members"),
        (Annotated[datetime.datetime, (NOON, NOON + 9 * SECOND)], "x is a whole second, with no time zone"),
        (Bits, "x has only the flags that its class names"),
        (dict[bool, bool], "x has its keys in one order"),
        (Partial, "x has the key 'loud'"),
    ],
)
def test_a_bound_that_aether_chose_is_named_and_never_exact(annotation, assumption):
    assert d.of(annotation).assumptions == (assumption,)
    found = discover(of_one(annotation, lambda x: len(repr(x)) > 200))
    assert not found.exact
    assert assumption in found.verdict


@pytest.mark.parametrize(
    "annotation",
    [
        int,
        float,
        Decimal,
        datetime.timedelta,
        Annotated[float, (1, 1)],
        datetime.date,
        Annotated[int, (0, None)],
    ],
)
def test_a_type_that_cannot_be_listed_is_never_exact(annotation):
    assert not discover(of_one(annotation, lambda x: x != x), budget=20).exact


def test_a_fault_that_needs_two_flags_is_found_and_named():
    def fails(mode: Mode, owner: bool):
        return Mode.READ | Mode.RUN in mode and not owner

    found = discover(fails)
    assert (found.exact, len(found.observations)) == (True, 16)
    assert all(name in str(found.certificate) for name in ("READ", "RUN", "owner"))


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Annotated[int, Mark(func=bool)], "cannot honour"),
        (Annotated[int, Mark(multiple_of=3)], "both ends"),
        (Annotated[int, Mark(max_length=3)], "max_length=3"),
        (Annotated[float, Mark(multiple_of=0.5)], "multiple_of"),
        (Annotated[bool, (0, 0)], "cannot be honoured on bool"),
        (Annotated[Colour, range(1)], "cannot be honoured on Colour"),
        (Annotated[tuple[bool, bool], Mark(min_length=3)], "min_length"),
        (Annotated[datetime.date, Mark(gt=3)], "do not suit"),
        (Annotated[datetime.datetime, (NOON.replace(tzinfo=datetime.UTC), None)], "time zone"),
        (Annotated[str, d.ListOf(d.Integers(0, 1), 2)], "list characters"),
        (Literal[1, True], "such as 1 and True"),
        (enum.Flag("Odd", {"ONE": 1, "SIX": 6}), "no member of its own"),
    ],
)
def test_what_cannot_be_honoured_is_refused(annotation, message):
    with pytest.raises(DomainError, match=message):
        d.of(annotation)


def test_open_ends_of_marks_are_left_out():
    reals = d.of(Annotated[float, Mark(gt=0, lt=1)])
    assert (0.0 in reals, 5e-324 in reals, 1 - 2**-53 in reals, 1.0 in reals) == (False, True, True, False)
    days = d.of(Annotated[datetime.date, Mark(gt=DAY, le=datetime.date(2024, 3, 1))])
    assert [day.day for day in days] == [28, 29, 1]
    times = d.of(Annotated[datetime.datetime, Mark(gt=NOON, lt=NOON + 3 * SECOND)])
    assert list(times) == [NOON + SECOND, NOON + 2 * SECOND]
