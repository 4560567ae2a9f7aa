"""Domains read from Python's type annotations.

A domain read here has every value of its annotation, in the annotated class, or else says in its
`assumptions` what it leaves out. "Exact" rests on that.
"""

from __future__ import annotations

import datetime
import enum
import inspect
import math
import operator
import types
import typing
from collections import abc
from decimal import Decimal
from functools import partial, reduce
from typing import Any, Literal, NotRequired, Union, overload

import attrs

from aether._errors import DomainError
from aether._limits import MAX_NESTING
from aether.domains._base import Domain, X
from aether.domains._collections import Collection, DictOf, ListOf, SetOf, Vector
from aether.domains._hints import (
    MAPPINGS,
    SEQUENCES,
    SETS,
    constructor,
    has_fields,
    hints_of,
    marked,
    options_of,
    unwrapped,
)
from aether.domains._marks import Marks, next_whole
from aether.domains._records import Maybe, OneOf, Record
from aether.domains._records.one_of import is_own
from aether.domains._recursive import is_recursive, read_tree
from aether.domains._scalars import (
    BOOLEAN,
    Bytes,
    Dates,
    Decimals,
    Durations,
    Integers,
    Nominal,
    Ordinal,
    Reals,
    Text,
)

DEFAULT_MAX_SIZE = 16
_MOST_LISTED_MEMBERS = 64
_FINEST_PLACES = 12  # by which an end that is left out is moved
_BUILDERS: dict[object, abc.Callable[[abc.Iterable[Any]], object]] = {
    str: "".join,
    abc.MutableSequence: list,
    abc.MutableSet: set,
    **{kind: kind for kind in (bytes, bytearray, tuple, list, set, frozenset)},
}


@overload
def of(annotation: type[X]) -> Domain[X]: ...
@overload
def of(annotation: object) -> Domain[object]: ...
def of(annotation: object) -> Domain[object]:
    """The domain that an annotation describes.

    >>> from typing import Annotated
    >>> of(Annotated[int, range(1, 7)])
    Integers(lo=1, hi=6)
    """
    return _read(annotation, "the annotation", 0)


def fields_of(hints: abc.Mapping[str, object], owner: str, depth: int = 0) -> dict[str, Domain[object]]:
    """The domains of a class's fields or a function's parameters."""
    return {name: _read(hint, f"{owner}.{name}", depth + 1) for name, hint in hints.items()}


def _as_tuple(**fields: object) -> tuple[object, ...]:
    return tuple(fields.values())


def _flags(cls: type[enum.Flag], members: abc.Iterable[enum.Flag]) -> enum.Flag:
    return reduce(operator.or_, members, cls(0))


def _read(annotation: object, where: str, depth: int) -> Domain[object]:
    if depth > MAX_NESTING:
        raise DomainError(f"{where} is an alias of itself, or is nested more than {MAX_NESTING} deep")
    bare, given = unwrapped(annotation, where)
    if isinstance(bare, Domain):
        return bare
    if declared := [mark for mark in given if isinstance(mark, Domain)]:
        return _in_class(declared[-1], bare)
    if is_recursive(annotation, where):
        return read_tree(annotation, where, partial(_read, depth=depth + 1))
    if kinds := options_of(bare):
        union = _read_union([marked(kind, given) for kind in kinds], where, depth)
        if inspect.isclass(bare):
            return union._assuming("is of a subclass that was defined by then")
        return union
    marks = Marks.of(given, where)
    reader = _read_class if typing.get_origin(bare) is None else _read_generic
    domain = reader(bare, marks, depth)
    marks.refuse_the_rest(bare)
    return domain


def _in_class(domain: Domain[object], annotation: object) -> Domain[object]:
    """A domain that was given as a mark, with its values in the class that is annotated."""
    origin = typing.get_origin(annotation) or annotation
    kinds = [kind for kind in typing.get_args(annotation) if kind is not type(None)]
    if origin in (Union, types.UnionType) and len(kinds) == 1:
        is_optional = type(domain) is Maybe
        return Maybe(_in_class(domain.inner if is_optional else domain, kinds[0]))  # type: ignore[attr-defined]
    if isinstance(domain, Collection) and origin in _BUILDERS:
        if origin is str and not all(isinstance(member, str) for member in domain.element.sample(8)):
            raise DomainError(f"a str cannot be made of the members of {domain}; list characters")
        element = _in_class(domain.element, kinds[0]) if kinds and origin is not tuple else domain.element
        return attrs.evolve(domain, element=element, build=_BUILDERS[origin])
    if isinstance(domain, Record) and has_fields(origin) and set(hints_of(origin)) >= set(domain.names):
        return domain._altered(build=constructor(origin))
    return domain


def _read_union(kinds: list[object], where: str, depth: int) -> Domain[object]:
    read = [_read(kind, where, depth + 1) for kind in kinds if kind is not type(None)]
    is_optional = type(None) in kinds or any(type(option) is Maybe for option in read)
    present = (option.inner if type(option) is Maybe else option for option in read)
    options = [
        each for option in present for each in (option.options if isinstance(option, OneOf) else [option])
    ]
    others = [option for option in options if not isinstance(option, Nominal)]
    # A listed value that another option has too, as in `Literal[0] | int`, needs no option of its own.
    listed = (value for option in options if isinstance(option, Nominal) for value in option)
    values = [value for value in listed if not any(is_own(value, other) for other in others)]
    options = [_listed(values, where), *others] if values else others
    try:
        union = OneOf(*options) if len(options) > 1 else options[0]
    except DomainError as error:
        raise DomainError(f"{where} is a union in which {error}") from None
    return Maybe(union) if is_optional and (isinstance(union, Maybe) or None not in union) else union


def _listed(values: abc.Iterable[abc.Hashable], where: str) -> Domain[object]:
    typed = list(dict.fromkeys((type(value), value) for value in values))
    if len({value for _, value in typed}) < len(typed):
        raise DomainError(f"{where} has values that are equal but of different types, such as 1 and True")
    return Nominal(value for _, value in typed)


def _read_generic(annotation: object, marks: Marks, depth: int) -> Domain[object]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        listed = _listed([value for value in arguments if value is not None], marks.where)
        return Maybe(listed) if None in arguments else listed
    if origin not in (*SEQUENCES, *SETS, *MAPPINGS) or not arguments:
        return _read_class(annotation, marks, depth)
    parts = [_read(part, marks.where, depth + 1) for part in arguments if part is not ...]
    if origin is tuple and ... not in arguments:
        if all(argument == arguments[0] for argument in arguments):
            return Vector(parts[0], len(parts))
        return Record({f"item{place}": part for place, part in enumerate(parts)})._altered(build=_as_tuple)
    element, (shortest, longest), build = parts[0], marks.sizes(), _BUILDERS.get(origin)
    is_listed = isinstance(element, Nominal | Ordinal) or (element.count or math.inf) <= _MOST_LISTED_MEMBERS
    assumed = []
    if longest is None and (origin in SEQUENCES or not is_listed):
        longest = shortest + DEFAULT_MAX_SIZE
        assumed = [f"has at most {longest} members"]
    if origin in MAPPINGS:
        assumed.append("has its keys in one order")
        return DictOf(element, parts[1], longest, min_size=shortest)._assuming(*assumed)
    kind = SetOf if origin in SETS else ListOf
    return kind(element, max_size=longest, min_size=shortest, build=build)._assuming(*assumed)  # type: ignore[arg-type]


def _read_integers(marks: Marks) -> Domain[int]:
    lo, hi = marks.ends(next_whole)
    ranges, divisors = marks.take("within"), marks.take("multiple_of")
    if not ranges and not divisors:
        return Integers(lo, hi)
    if lo is None or hi is None or not all(isinstance(divisor, int) and divisor for divisor in divisors):
        raise DomainError(
            f"{marks.where} is marked with multiple_of, which needs a whole number and both ends"
        )
    step = math.lcm(*divisors)
    values = ranges[0] if ranges else range(-(-lo // step) * step, hi + 1, step)
    listed = Ordinal(values).values  # which refuses a range that is too long to list
    return Ordinal(
        sorted(n for n in listed if lo <= n <= hi and n % step == 0 and all(n in r for r in ranges))
    )


def _read_dates(cls: type[datetime.date], marks: Marks) -> Domain[datetime.date]:
    if cls is datetime.date:
        return Dates(*marks.ends(lambda end, direction: end + datetime.timedelta(days=direction)))
    lo, hi = marks.ends(lambda end, direction: end + datetime.timedelta(microseconds=direction))
    if getattr(lo, "tzinfo", None) or getattr(hi, "tzinfo", None):
        raise DomainError(f"{marks.where} has an end with a time zone, but aether makes times without one")
    if getattr(lo, "microsecond", 0):
        lo += datetime.timedelta(seconds=1)
    return Dates(lo, hi, "s")._assuming("is a whole second, with no time zone")


def _read_decimals(marks: Marks) -> Domain[Decimal]:
    places = min(marks.take("decimal_places"), default=None)
    step = Decimal(1).scaleb(-(_FINEST_PLACES if places is None else places))
    return Decimals(*marks.ends(lambda end, direction: Decimal(str(end)) + direction * step), places=places)


def _read_flags(cls: type[enum.Flag], where: str) -> Domain[object]:
    """A set of the single flags."""
    named = reduce(operator.or_, (member.value for member in cls.__members__.values()), 0)
    if not list(cls) or named & ~_flags(cls, cls).value > 0:
        raise DomainError(
            f"{where} is {cls.__name__}, of which some bit has no member of its own; give a domain"
        )
    takes_any = getattr(cls, "_boundary_", None) is enum.KEEP
    flags: Domain[object] = SetOf(Nominal(cls), build=partial(_flags, cls))
    return flags._assuming("has only the flags that its class names") if takes_any else flags


def _read_class(annotation: object, marks: Marks, depth: int) -> Domain[object]:
    if annotation is bool:
        return BOOLEAN
    if annotation in (str, bytes):
        shortest, longest = marks.sizes()
        return (Text if annotation is str else Bytes)(min_size=shortest, max_size=longest)
    if annotation is int:
        return _read_integers(marks)
    if annotation is float:
        reals = Reals(*marks.ends(lambda end, direction: math.nextafter(end, direction * math.inf)))
        return reals._assuming("is not NaN") if reals == Reals() else reals  # NaN fails any bound
    if annotation is Decimal:
        return _read_decimals(marks)
    if annotation is datetime.timedelta:
        return Durations(*marks.ends(lambda end, direction: end + datetime.timedelta(microseconds=direction)))
    if annotation in (datetime.date, datetime.datetime):
        return _read_dates(annotation, marks)
    if inspect.isclass(annotation):
        if issubclass(annotation, enum.Flag):
            return _read_flags(annotation, marks.where)
        if issubclass(annotation, enum.Enum):
            return Ordinal(sorted(annotation)) if issubclass(annotation, int) else Nominal(annotation)
        if has_fields(annotation) and hints_of(annotation):
            return _read_fields(annotation, depth)
    raise DomainError(
        f"{marks.where} is {annotation!r}, whose values cannot be listed; "
        "use Literal[...], an Enum, or Annotated[type, a domain] such as d.Json()"
    )


def _read_fields(cls: type, depth: int) -> Record:
    hints = hints_of(cls)
    fields = fields_of(hints, cls.__name__, depth)
    # With postponed annotations, the class itself does not see `NotRequired`.
    optional = getattr(cls, "__optional_keys__", ())
    keys = [name for name in fields if name in optional or typing.get_origin(hints[name]) is NotRequired]
    record = Record(fields)._altered(build=constructor(cls))
    return record._assuming(*(f"has the key {key!r}" for key in keys))
