"""`prove`: whether rules equal a function or other rules, or have a property, on every input."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import attrs

from aether._discovery.oracle import Catch, Catching, Where, check_callable, constraint
from aether._discovery.referee import SECONDS, Referee, require_crosshair
from aether._discovery.subject import subject_of
from aether._errors import DomainError, InputError
from aether._models.certificate import Certificate
from aether._proving.results import Attempt, Counterexample, Proved, Undecided, Unproved, check_seconds
from aether._proving.targets import Target
from aether._rules.model import Y
from aether.domains._base import Domain, X
from aether.domains._batch import Batch
from aether.domains._data import Member
from aether.domains._paths import brief
from aether.domains._scalars import Categories, Integers, Reals
from aether.domains._table import closed, is_inferred


def prove(
    rules: Certificate[X, Y],
    function: Callable[..., object] | None = None,
    *,
    always: Callable[[X, Y], object] | None = None,
    domain: Domain[Any] | None = None,
    where: Where = None,
    catch: Catch = (),
    seconds: float = SECONDS,
) -> Proved | Counterexample[X] | Unproved:
    """Whether `rules` give the answer of `function`, which may be other rules, on all of their domain.

    >>> from aether import domains as d, learn, observe
    >>> rules = learn(observe(d.Integers(0, 10**9), [(n, n >= 70) for n in range(100)]))
    >>> bool(prove(rules, lambda n: n // 10 > 6))
    True
    >>> print(prove(rules, lambda n: n >= 70 and n != 123_456_789))
    Counterexample: for 123456789 the rules say True, not False.

    In place of a function, `always` takes a property of an input and its label. `where` and `catch` are those
    of `discover`. The work ends after about `seconds`. The user's code runs only in a copy of this process.
    Rules that were loaded take the classes of their inputs from the function's annotations, or from `domain`.
    """
    if not isinstance(rules, Certificate):
        raise InputError(f"rules is {brief(rules)}; give a Certificate")
    if (function is None) == (always is None):
        raise InputError("give a function or other rules to compare with, or else a property as always=")
    check_seconds(seconds)
    if isinstance(function, Certificate):
        if where is not None or catch:
            raise InputError("two lists of rules are compared on their whole domain, with no where or catch")
        return _against_rules(rules, function, time.monotonic() + seconds)
    require_crosshair()
    if domain is not None:
        if domain != rules.domain:
            raise InputError(
                "domain is not that of the rules; it may differ only in the classes of its values"
            )
        rules = attrs.evolve(rules, domain=domain)
    if always is not None:
        return _against_property(rules, always, where, seconds)
    assert function is not None
    return _against_code(rules, function, where, catch, seconds)


def _against_rules(
    rules: Certificate[X, Y], other: Certificate[object, Hashable], deadline: float
) -> Proved | Counterexample[X] | Unproved:
    from aether._proving.equality import differences

    if rules.domain != other.domain:
        raise InputError("the two lists of rules have different domains, so they cannot be compared")
    try:
        found = differences(rules, other, deadline)
    except Undecided as reason:
        return Unproved(str(reason))
    if isinstance(found, Proved):
        return found
    point = found.point(0)
    said, actual = (each._said(point)[0] for each in (rules, other))
    return Counterexample(_readable(rules.domain, point), said, actual)


def _readable(domain: Domain[object], point: Batch) -> Any:
    """In an open table, a point may have gaps and categories that the domain does not list."""
    if not is_inferred(domain):
        return domain._decode(point)[0]
    row: dict[str, object] = {}
    for at, slot in enumerate(domain.slots):
        cell = point.cells(0)[at]
        if cell != cell or isinstance(slot.scalar, Integers | Reals):
            row[slot.name] = None if cell != cell else cell
        elif isinstance(slot.scalar, Categories) and float(cell) < 0:
            row[slot.name] = f"new category {-float(cell):.0f}"
        else:
            row[slot.name] = slot.scalar._decode(point[at : at + 1])[0]
    return row


def _against_code(
    rules: Certificate[X, Y], function: Callable[..., object], where: Where, catch: Catch, seconds: float
) -> Proved | Counterexample[X] | Unproved:
    # No function can be called on a category that nobody has named.
    domain, catching = closed(rules.domain), Catching.of(catch, by_place=False)
    subject = None
    with suppress(DomainError):  # a saved domain has lost the user's classes, and the annotations have them
        subject = subject_of(function, None, catching, None)
    trusted = []
    if subject is None or subject.domain != domain:
        trusted = [] if subject is None else ["that inputs lie in the rules' domain, not the one annotated"]
        subject = subject_of(function, _with_classes(domain), catching, None)
    return _concluded(rules, Referee(subject, where, seconds).attempt(rules), trusted)


def _against_property(
    rules: Certificate[X, Y], always: Callable[[X, Y], object], where: Where, seconds: float
) -> Proved | Counterexample[X] | Unproved:
    from aether._proving.functions import Prover

    def allowed(outputs: Sequence[object]) -> tuple[Y, ...]:
        return tuple(label for label, output in zip(rules.labels, outputs, strict=True) if output)

    def holds(label: Y, value: X) -> object:
        return always(value, label)

    def accepts(answer: object, label: Hashable) -> bool:
        return isinstance(answer, tuple) and label in answer

    check_callable("always", always)
    domain = _with_classes(closed(rules.domain))
    sides = [(domain, partial(holds, label)) for label in rules.labels]
    target = Target(domain, sides, allowed, constraint(where, domain), [always, where])
    trusted = ["that the property compares saved Enum labels with =="] * _has_stand_ins(rules.labels)
    end = _concluded(rules, Prover(target, seconds, accepts).attempt(rules), trusted)
    return attrs.evolve(end, actual=False, of_property=True) if isinstance(end, Counterexample) else end


def _has_stand_ins(values: Iterable[object]) -> bool:
    return any(isinstance(value, Member) for value in values)


def _with_classes(domain: Domain[object]) -> Domain[object]:
    """Code tells a saved Enum member from the real one with `is`, and would take other paths."""
    if any(isinstance(part, Categories) and _has_stand_ins(part.values) for _, part in domain._walk()):
        raise InputError(
            "the saved rules lack your Enum classes; give their domain, as in domain=d.of(YourClass)"
        )
    return domain


def _concluded(
    rules: Certificate[X, Y], outcome: Attempt, trusted: list[str]
) -> Proved | Counterexample[X] | Unproved:
    if not isinstance(outcome, Proved):
        return outcome[0] if isinstance(outcome, list) else outcome
    if is_inferred(rules.domain):
        as_learned = "that each column keeps to the categories or the range that the rules were learned on"
        trusted = [as_learned, *trusted]
    return attrs.evolve(outcome, trusted=(*outcome.trusted, *trusted))
