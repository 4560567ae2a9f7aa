"""Where two functions, commands or models differ: a discovery whose labels say how their outputs relate."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any, Unpack, overload

import attrs
import numpy as np

from aether._discovery.entry import FailureOptions, InputSource, Known, discover
from aether._discovery.focus import Focus
from aether._discovery.oracle import Catching, Ended, domain_of
from aether._discovery.result import Discovery
from aether._discovery.subject import Compound, Judge, Running, Side, Subject, subject_of
from aether._errors import InputError
from aether._language.features import spell
from aether._learning.observations import Contradiction
from aether._programs.command import Command
from aether._programs.running import Run
from aether._rules.model import Model
from aether._words import first_line
from aether.domains._base import Domain, X, encode
from aether.domains._paths import brief
from aether.domains._scalars import plain
from aether.domains._schema import domain_from_data, domain_to_data
from aether.domains._table import AS_LEARNED, closed, is_inferred

SAME, DIFFERS, OTHER_OUTPUT = "same", "differs", "output differs"

_FEW_OUTPUTS, _FEW_CHANGES = 12, 6
_LONGEST_OUTPUT = 40


def _lacks_equality(value: object) -> bool:
    """Two such objects differ whatever they hold."""
    method: object = type(value).__eq__
    return method is object.__eq__ and not isinstance(value, Enum | type | None)


def _contents(value: Any) -> object:
    """Each version of a module has classes of its own, whose values never equal the other's."""
    if isinstance(value, Enum):
        return value.name
    if dataclasses.is_dataclass(value):
        return {
            field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.compare
        }
    return attrs.asdict(value, recurse=False) if attrs.has(type(value)) else value


def _equal(old: Any, new: Any) -> bool:
    """As `==`, but NaN equals itself at any depth, and arrays and frames are equal only as wholes."""
    if type(old) is not type(new) and type(old).__name__ == type(new).__name__:
        old, new = _contents(old), _contents(new)
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return old.keys() == new.keys() and all(_equal(old[key], new[key]) for key in old)
    if any(isinstance(old, kind) and isinstance(new, kind) for kind in (list, tuple)):
        return len(old) == len(new) and all(map(_equal, old, new))
    if isinstance(old, np.ndarray) or isinstance(new, np.ndarray):
        return _equal(*(each.tolist() if isinstance(each, np.ndarray) else each for each in (old, new)))
    if hasattr(old, "equals") or hasattr(new, "equals"):
        return type(old) is type(new) and bool(old.equals(new))
    if old is new:
        return True
    if _lacks_equality(old) and _lacks_equality(new):
        raise InputError(f"the output {brief(old)} has no == of its own; return values that can be compared")
    return bool(old == new or (old != old and new != new))


def _word(output: object) -> str | None:
    """An output as a class of outputs; None if it is too large or too fine to be one."""
    output = plain(output)
    if isinstance(output, Ended | Run):
        return output.label
    is_simple = isinstance(output, int | str | Enum | None) and len(brief(output)) <= _LONGEST_OUTPUT
    return spell(output) if is_simple and len(spell(output)) <= _LONGEST_OUTPUT else None


def _coarse_change(outputs: Sequence[object]) -> str:
    if _equal(*outputs):
        return SAME
    if isinstance(outputs[0], Run) and _word(outputs[0]) == _word(outputs[1]):
        return OTHER_OUTPUT
    old, new = (output.label if isinstance(output, Ended) else "returns" for output in outputs)
    return DIFFERS if old == new else f"{old} -> {new}"


def _fine_change(outputs: Sequence[object]) -> str:
    if (coarse := _coarse_change(outputs)) in (SAME, OTHER_OUTPUT):
        return coarse
    old, new = map(_word, outputs)
    return coarse if old == new or None in (old, new) else f"{old} -> {new}"


def _shown(output: object) -> str:
    if isinstance(output, Ended | Run):
        return output.message or output.label
    return _word(output) or first_line(brief(output))


@attrs.define(eq=False)
class _ChangeJudge(Judge):
    """While the outputs are few, a label says from what to what. Then all differences become one label."""

    _words: set[str | None] = attrs.Factory(set)
    _outputs: Counter[str | None] = attrs.Factory(Counter)  # the failures, and None for all else

    @property
    def _are_few(self) -> bool:
        return None not in self._words and len(self._words) <= _FEW_OUTPUTS

    def label(self, outputs: Sequence[object]) -> str:
        words = [_word(output) for output in outputs]
        if self._are_few:
            self._words.update(words)
        self._outputs.update(word if Focus().explained([word]) else None for word in words)
        return self.fixed()(outputs)

    def message(self, outputs: Sequence[object]) -> str:
        old, new = map(_shown, outputs)
        return "" if old == new else f"{old} -> {new}"

    def fixed(self) -> Callable[[Sequence[object]], str]:
        return _fine_change if self._are_few else _coarse_change

    @property
    def remarks(self) -> tuple[str, ...]:
        if None in self._outputs or not self._outputs:
            return ()
        return (
            f"Neither side ever succeeded ({', '.join(map(str, self._outputs))}); check how they are called.",
        )

    def merged(self, labels: Collection[Hashable]) -> Mapping[Any, Any]:
        changes = [label for label in labels if label not in (SAME, DIFFERS, OTHER_OUTPUT)]
        if len(changes) > _FEW_CHANGES or DIFFERS in labels:
            self._words.add(None)
        if self._are_few:
            return {}
        coarse = {label: _coarse(str(label)) for label in changes}
        return {label: name for label, name in coarse.items() if name != label}


def _coarse(change: str) -> str:
    """A change without its outputs. That a side fails is still worth saying."""
    old, _, new = change.partition(" -> ")
    failures = Focus().explained([old, new])
    old, new = (side if side in failures else "returns" for side in (old, new))
    return f"{old} -> {new}" if failures else DIFFERS


@attrs.frozen
class OldAndNew(Compound):
    old: Callable[..., object]
    new: Callable[..., object]

    def subject(self, domain: Domain[object] | None, catching: Catching, timeout: float | None) -> Subject:
        """The domain is that of the first side that has one."""
        sides = [_callable(self.old), _callable(self.new)]
        if domain is None:
            domain = next((side.domain for side in (self.old, self.new) if isinstance(side, Model)), None)
            if domain is not None and is_inferred(domain):
                domain = closed(domain)._assuming(AS_LEARNED)
        try:
            first = subject_of(sides[0], domain, catching, timeout)
        except InputError:
            first = subject_of(
                sides[0], subject_of(sides[1], domain, catching, timeout).domain, catching, timeout
            )
        second = subject_of(sides[1], first.domain, catching, timeout)
        if isinstance(self.new, Command) and domain is None and self.new.domain != first.domain:
            raise InputError(f"{self.old} and {self.new} vary in different ways; give both the same options")
        later = _whole(second.sides[0])
        return attrs.evolve(
            first,
            sides=(
                _whole(first.sides[0]),
                later if domain else _in_own_classes(later, self.new, first.domain),
            ),
            judge=_ChangeJudge(),
            focus=Focus(normal=SAME),
            deadline=first.deadline or second.deadline,
            needs_workers=first.needs_workers or second.needs_workers,
        )


def _callable(side: Callable[..., object]) -> Callable[..., object]:
    if isinstance(side, Model):
        return lambda value: side.predict([value])[0]
    return side


def _in_own_classes(side: Side, function: Callable[..., object], shared: Domain[object]) -> Side:
    """The side, given values of the classes in its own annotations, matched to the others by name."""
    try:
        own, by_name = domain_of(function), domain_from_data(domain_to_data(shared))
    except InputError:
        return side

    def call(value: object) -> object:
        with suppress(InputError):
            value = own.validate(by_name._decode(encode(shared, [value]))[0])
        return side.call(value)

    if side.for_proof and domain_to_data(own) == domain_to_data(shared):
        return Side(side.name, call, side.code, (own, side.for_proof[1]))
    return Side(side.name, call, call)  # no proof can follow the conversion


def _whole(side: Side) -> Side:
    """Commands are compared by their standard output too."""
    if isinstance(side.call, Running):
        return Side(side.name, attrs.evolve(side.call, digest=True))
    return side


@overload
def compare(
    old: Callable[..., object],
    new: Callable[..., object],
    domain: InputSource[X],
    budget: int = 500,
    **options: Unpack[FailureOptions[X, str]],
) -> Discovery[X, str]: ...
@overload
def compare(
    old: Callable[..., object],
    new: Callable[..., object],
    domain: None = None,
    budget: int = 500,
    **options: Unpack[FailureOptions[object, str]],
) -> Discovery[object, str]: ...
@overload
def compare(
    old: Callable[..., object],
    new: Callable[..., object],
    domain: InputSource[X] | None = None,
    budget: int = 500,
    *,
    known: Known[str, X],
    recheck: int = 0,
    **options: Unpack[FailureOptions[object, str]],
) -> Discovery[object, str] | Contradiction[object, str]: ...
def compare(
    old: Callable[..., object],
    new: Callable[..., object],
    domain: Any = None,
    budget: int = 500,
    **options: Any,
) -> Any:
    """Rules for where two functions, commands or saved models differ, with the options of `discover`.

    >>> def old(age: int, member: bool): return "free" if age < 12 and member else "full"
    >>> def new(age: int, member: bool): return "free" if age < 10 and member else "full"
    >>> compare(old, new, budget=200, examples=[(11, True)]).certificate.predict([(9, True), (10, True)])
    ['same', 'free -> full']

    Outputs are compared with `==`, and an exception is an output unless `catch` says otherwise. One call of
    the budget asks both sides.
    """
    options.setdefault("catch", (Exception, SystemExit))
    comparison: Any = OldAndNew(old, new)
    return discover(comparison, domain, budget, **options)
