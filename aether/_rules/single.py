"""Predicting one value without NumPy, whose set-up would take far longer than the rules.

The rules run as their Python export, behind a test that passes only values which are surely in the domain.
Any other value goes the usual way, which also says what is wrong with it.
"""

from __future__ import annotations

import datetime
from collections.abc import Callable, Hashable, Iterable
from functools import partial, singledispatch
from typing import Any

from aether._errors import InputError
from aether._rules.decision_list import DecisionList
from aether._rules.model import Y
from aether._rules.python import function_source
from aether._rules.python_source import NAMES
from aether.domains._base import Domain, X
from aether.domains._collections import Collection, DictOf, Grid, SetOf
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Categories, Dates, Durations, Integers, Reals, Scalar, Text
from aether.domains._table import Table

_MOST_LISTED = 1024
_EPOCH = datetime.datetime(1970, 1, 1)
_GUARDED = """
def _guarded(x):
    try:
        if {test}:
            return predict(x)
    except Exception:  # an odd value, of which the usual way will say more
        pass
    return {slowly}(x)
"""


class _Names:
    """What the generated code refers to. Nothing of the user's is written into the test's source."""

    def __init__(self) -> None:
        self.known: dict[str, Any] = dict(NAMES)

    def of(self, value: object) -> str:
        self.known[name := f"_{len(self.known)}"] = value
        return name


def _few_values(domain: Domain[object]) -> frozenset[object] | None:
    """Looking a value up is quicker than testing its type and its range."""
    is_few = isinstance(domain, Integers) and (domain.count or _MOST_LISTED + 1) <= _MOST_LISTED
    return frozenset(domain) if is_few or isinstance(domain, Categories) else None


def _asked(domain: Domain[object], value: str, names: _Names) -> str:
    """Python that is true only if what `value` reads is in the domain. It may also raise."""
    return f"{value} in {names.of(domain)}"


_test = singledispatch(_asked)
_test.register(DictOf | Durations, _asked)


@_test.register(Categories)
def _category(domain: Categories[Hashable], value: str, names: _Names) -> str:
    return f"{value} in {names.of(frozenset(domain.values))}"


def _between(value: str, ends: tuple[float, float], names: _Names) -> str:
    return f"{names.of(ends[0])} <= {value} <= {names.of(ends[1])}"


def _is_double(value: str) -> str:
    return f"(isinstance({value}, float) or type({value}) is int and abs({value}) < 2**53)"


@_test.register(Integers)
def _integer(domain: Integers, value: str, names: _Names) -> str:
    if values := _few_values(domain):
        return f"{value} in {names.of(values)}"
    return f"type({value}) is int and {_between(value, domain._limits, names)}"


@_test.register(Reals)
def _real(domain: Reals, value: str, names: _Names) -> str:
    return f"{_is_double(value)} and {_between(value, domain.span, names)}"


@_test.register(Dates)
def _date(domain: Dates, value: str, names: _Names) -> str:
    if domain.unit == "D":
        kind, code = f"type({value}) is datetime.date", f"{value}.toordinal() - {_EPOCH.toordinal()}"
    else:
        kind = f"type({value}) is datetime.datetime and not ({value}.microsecond or {value}.tzinfo)"
        code = f"({value} - {names.of(_EPOCH)}).total_seconds()"
    return f"{kind} and {_between(code, domain.span, names)}"


@_test.register(Text)
def _text(domain: Text, value: str, names: _Names) -> str:
    return f"type({value}) is str and {names.of(domain._admits)}({value})"


@_test.register(Maybe)
def _maybe(domain: Maybe[object], value: str, names: _Names) -> str:
    return f"({value} is None or {_test(domain.inner, value, names)})"


@_test.register(Grid)
def _grid(domain: Grid[object], value: str, names: _Names) -> str:
    return _test(domain._nested, value, names)


def _function(test: str, names: _Names) -> Callable[[object], bool]:
    function: Callable[[object], bool] = eval(f"lambda x: {test}", names.known)
    return function


def _fields(reading: str, tests: Iterable[tuple[object, Callable[[str], str]]], names: _Names) -> str:
    """The test of `x`, given that of each field as a function of Python that reads it."""
    return " and ".join(test(reading.format(names.of(key))) for key, test in tests) or "True"


class _Forms(dict[type, Callable[[object], bool]]):
    """The test of a record for each class that one has come in, made when it first does."""

    def __init__(self, domain: Record, names: _Names) -> None:
        self._domain, self._names = domain, names

    def __missing__(self, kind: type) -> Callable[[object], bool]:
        domain, names = self._domain, self._names
        tests = [partial(_test, part, names=names) for part in domain.parts]
        if kind in (tuple, list) or getattr(kind, "_fields", None) == domain.names:
            test = f"len(x) == {len(tests)} and {_fields('x[{}]', enumerate(tests), names)}"
        elif kind is dict:
            test = _fields("x[{}]", zip(domain.names, tests, strict=True), names)
        elif not any(hasattr(kind, mark) for mark in ("keys", "ndim", "__getitem__")):
            test = _fields("getattr(x, {})", zip(domain.names, tests, strict=True), names)
        else:
            test = "False"
        return self.setdefault(kind, _function(test, names))


@_test.register(Record)
def _record(domain: Record, value: str, names: _Names) -> str:
    return f"{names.of(_Forms(domain, names))}[type({value})]({value})"


@_test.register(Collection)
def _collection(domain: Collection[object], value: str, names: _Names) -> str:
    kinds = {tuple, list, str} if domain.ordered else {tuple, list, set, frozenset}
    tests = [f"type({value}) in {names.of(kinds)}", f"len({value}) in {names.of(domain.lengths)}"]
    if values := _few_values(domain.element):
        tests.append(f"{names.of(values)}.issuperset({value})")
    else:
        member = _function(_test(domain.element, "x", names), names)
        tests.append(f"all(map({names.of(member)}, {value}))")
    if isinstance(domain, SetOf):  # members of one class that differ have different cells
        tests.append(f"len({{*{value}}}) == len({value}) and len({{*map(type, {value})}}) <= 1")
    return " and ".join(tests)


def _cell(table: Table, scalar: Scalar[object], optional: bool, names: _Names, value: str) -> str:
    if table.open and isinstance(scalar, Integers | Reals):
        return f"({value} is None or {_is_double(value)})"
    return _test(Maybe(scalar) if optional or table.open else scalar, value, names)


def _row(table: Table, needed: Iterable[int], names: _Names) -> str:
    """A row needs only the columns that the rules read."""
    slots = [table.slots[place] for place in needed]
    if any(slot.name in table.computed for slot in slots):
        return "False"
    tests = ((slot.name, partial(_cell, table, slot.scalar, slot.optional, names)) for slot in slots)
    return f"type(x) is dict and {_fields('x[{}]', tests, names)}"


def predictor(rules: DecisionList[X, Y]) -> Callable[[X], Y]:
    """A function that gives what `rules.predict([x])[0]` gives, or raises what that raises."""

    def slowly(x: X) -> Y:
        return rules.predict([x])[0]

    names, domain = _Names(), rules.domain
    branches = [(rule.conditions, [f"return {names.of(rule.label)}"]) for rule in reversed(rules.rules)]
    try:
        test = _row(domain, rules._needed, names) if isinstance(domain, Table) else _test(domain, "x", names)
        source = function_source(rules, "predict", (), branches, names.of(rules.default))
        exec(source + _GUARDED.format(test=test, slowly=names.of(slowly)), names.known)
    except (InputError, SyntaxError, RecursionError):  # the rules cannot be exported, or nest too deeply
        return slowly
    guarded: Callable[[X], Y] = names.known["_guarded"]
    return guarded
