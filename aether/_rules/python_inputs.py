"""The opening lines of exported Python, which read the slots of a value into variables."""

from __future__ import annotations

import datetime
import keyword
import math
import re
import reprlib
from collections.abc import Hashable, Iterable
from decimal import Decimal
from itertools import chain, count, filterfalse

import attrs

from aether._errors import InputError
from aether._language.features import is_wide
from aether._language.predicates import portable
from aether._rules.python_source import NAMES
from aether.domains._alias import Alias
from aether.domains._base import Domain
from aether.domains._collections import Collection
from aether.domains._data import LONGEST_DECIMAL_BITS
from aether.domains._open_columns import ambiguous_folds, folded_values
from aether.domains._paths import Step, path_text
from aether.domains._records import Maybe, OneOf, Record
from aether.domains._scalars import (
    Bytes,
    Categories,
    Dates,
    Decimals,
    Integers,
    Interval,
    Reals,
    Scalar,
    Text,
)
from aether.domains._table import Table, is_inferred
from aether.domains._trees import Grammar, Json, Tree

_RESERVED = {"x", "predict", "tally", "float", "frozenset", *keyword.kwlist, *NAMES}
_LONGEST_INLINE = 60
_READERS: dict[type, str] = {
    Json: "json_tree",
    Tree: "class_tree",
    Decimals: "decimal_text",
    Text: "text_of",
    Bytes: "text_of",
}


def literal(value: object) -> str:
    """Source for a label or a category. It is built from the value, never from a repr of the user's."""
    match value := portable(value):
        case None | bool():
            return repr(value)
        case float() if not math.isfinite(value):
            return f"float('{float(value)}')"
        case int() if value.bit_length() > LONGEST_DECIMAL_BITS:
            return hex(value)
        case int() | float() | str() | bytes():
            return next(kind for kind in (int, float, str, bytes) if isinstance(value, kind)).__repr__(value)
        case tuple():
            return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
        case frozenset():
            return f"frozenset([{', '.join(sorted(map(literal, value)))}])"
        case datetime.timedelta():
            return f"datetime.timedelta({value.days}, {value.seconds}, {value.microseconds})"
        case Decimal():
            return f"Decimal({str(value)!r})"
        case datetime.date():
            kind = "datetime" if isinstance(value, datetime.datetime) else "date"
            return f"datetime.{kind}.fromisoformat({value.isoformat()!r})"
    raise InputError(
        f"{reprlib.repr(value)} cannot be exported; use text, numbers, dates, Enums or tuples of them"
    )


class Readings:
    """`variables` names each `needed` slot, once `lines` have run. `constants` go outside the function."""

    def __init__(self, domain: Domain[object], needed: Iterable[int]) -> None:
        self.lines: list[str] = []
        self.constants: dict[tuple[object, ...], str] = {}
        self.variables: dict[int, str] = {}
        self.integers: set[int] = set()  # the slots that may hold an integer which no double does
        self.slots = list(domain.slots)  # with the categories as the variables spell them
        self._is_open = is_inferred(domain)
        self._taken, self._needed = set(_RESERVED), set(needed)
        self._read(domain, "x", 0, ())

    def listing(self, values: tuple[object, ...], name: str) -> str:
        """Source for a tuple, which gets a name if it is long."""
        if len(source := literal(values)) <= _LONGEST_INLINE:
            return source
        if values not in self.constants:
            self.constants[values] = self.fresh(name)
        return self.constants[values]

    def position(self, source: str, categories: Categories[Hashable], *, unseen: bool = False) -> str:
        return f"position({source}, {self.listing(categories.values, 'VALUES')}{', -1.0' * unseen})"

    def parameters(self, wishes: Iterable[str]) -> list[str]:
        """Names for the parameters of one function, which others may use again."""
        taken = set(self._taken)
        names = list(map(self.fresh, wishes))
        self._taken = taken
        return names

    def fresh(self, wish: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", wish).strip("_")[:40] or "value"
        stem = f"x{stem}" if stem[0].isdigit() else stem
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        self._taken.add(name := next(filterfalse(self._taken.__contains__, names)))
        return name

    def _assign(self, source: str, path: tuple[Step, ...]) -> str:
        name = self.fresh(path_text(path)) if path else "x"
        self.lines.append(f"{name} = {source}")
        return name

    def _read(self, domain: Domain[object], source: str, start: int, path: tuple[Step, ...]) -> None:
        if self._needed.isdisjoint(range(start, start + len(domain.slots))):
            return
        if isinstance(domain := _plainest(domain), Scalar):
            if is_wide(domain) or (self._is_open and isinstance(domain, Integers)):
                self.integers.add(start)
            reading = f"integer({source})" if start in self.integers else self._scalar(domain, source)
            if self._is_open and isinstance(domain, Text):
                reading += " or nan"  # an empty text is missing, as it is in a file
            if self._is_open and (folded := folded_values(domain)):
                assert isinstance(domain, Categories)
                self.slots[start] = attrs.evolve(self.slots[start], scalar=type(domain)(folded.values()))
                shared = tuple(sorted(ambiguous_folds(domain)))
                exact = f", {self.listing(shared, 'EXACT')}" if shared else ""
                reading = f"folded({source}{exact})"
            self.variables[start] = self._assign(reading, path)
            return
        opened = self._open(domain, source)
        whole = self._assign(opened, path) if opened != source else source
        for steps, part, reading in _parts(domain, whole):
            self._read(part, reading, start, (*path, *steps))
            start += len(part.slots)

    def _scalar(self, scalar: Scalar[object], source: str) -> str:
        if isinstance(scalar, Grammar):
            productions = self.listing(scalar._symbols.productions, "GRAMMAR")
            return f"grammar_tree({source}, {productions}, {literal(scalar.start)})"
        if isinstance(scalar, Categories) and any(portable(value) != value for value in scalar.values):
            return f"category(by_name({source}))"
        if isinstance(scalar, Dates):
            return f"{'days' if scalar.unit == 'D' else 'seconds'}({source})"
        usual = "number" if isinstance(scalar, Interval) else "category"
        return f"{_READERS.get(type(scalar), usual)}({source})"

    def _open(self, domain: Domain[object], source: str) -> str:
        if isinstance(domain, Record):
            return f"fields({source}, {self.listing(domain.names, 'FIELDS')})"
        if isinstance(domain, OneOf):
            return f"options({source}, {self.listing(domain._signs, 'OPTIONS')})"
        if not isinstance(domain, Collection):
            return source
        # Sums of fractions depend on their order, so members that have none are put in the usual one.
        if domain.ordered or not any(isinstance(slot.scalar, Reals) for slot in domain.slots):
            return f"members({source})"
        codes = ", ".join(self._codes(domain.element, "m"))
        return f"members({source}, key=lambda m: missing_first({codes}))"

    def _codes(self, domain: Domain[object], source: str) -> list[str]:
        """One expression for the code of each slot."""
        if isinstance(domain := _plainest(domain), Scalar):
            value = self._scalar(domain, source)
            return [self.position(value, domain) if isinstance(domain, Categories) else value]
        parts = _parts(domain, self._open(domain, source))
        return [code for _, part, reading in parts for code in self._codes(part, reading)]


def _plainest(domain: Domain[object]) -> Domain[object]:
    """A scalar, a record, a collection, or a Maybe of one of the last two, with the same values and slots."""
    if isinstance(domain, Maybe) and isinstance(domain.inner, Scalar):
        return domain.inner
    if isinstance(domain, Table):
        return domain._flat
    return _plainest(domain._nested) if isinstance(domain, Alias) else domain


def _parts(domain: Domain[object], whole: str) -> list[tuple[tuple[Step, ...], Domain[object], str]]:
    """What an opened container holds, in the order of its slots: the path, domain and source of each."""
    if isinstance(domain, Record):
        named = zip(domain.names, domain.parts, strict=True)
        return [((name,), part, f"{whole}[{literal(name)}]") for name, part in named]
    own = domain.slots[0]
    if isinstance(domain, OneOf):
        each = [(steps, option, f"{whole}[{literal(steps[0])}]") for steps, option in domain._children]
        return [(own.path, own.scalar, f"{whole}[None]"), *each]
    if isinstance(domain, Maybe):
        return [(own.path, own.scalar, f"None if missing({whole}) else True"), ((), domain.inner, whole)]
    assert isinstance(domain, Collection)
    members = [((at,), domain.element, f"member({whole}, {at})") for at in range(domain.lengths[-1])]
    return [*([(own.path, own.scalar, f"length({whole})")] if domain.varies else []), *members]
