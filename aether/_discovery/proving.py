"""`prove`: whether rules equal a function or other rules, or have a property, on every input."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

import attrs

from aether._discovery.oracle import Catch, catching, check_callable, domain_of, on_values
from aether._errors import DomainError, InputError
from aether._proving.results import Counterexample, Proved, Undecided, Unproved, check_seconds
from aether._proving.targets import Target
from aether._rules.certificate import Certificate
from aether.domains._base import Domain, X, brief
from aether.domains._batch import Batch
from aether.domains._scalars import Categories, Integers, Reals
from aether.domains._table import Table

Y = TypeVar("Y", bound=Hashable)
SECONDS = 30.0


def prove(
    rules: Certificate[X, Y],
    function: Callable[..., object] | None = None,
    *,
    always: Callable[[X, Y], object] | None = None,
    where: Callable[..., object] | None = None,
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
    return _against_code(rules, function, always, where, catch, seconds)


def _against_rules(
    rules: Certificate[X, Any], other: Certificate[Any, Any], deadline: float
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
    said, actual = (each._labels_of(each._decide(point))[0] for each in (rules, other))
    return Counterexample(_readable(rules.domain, point), said, actual)


def _readable(domain: Domain[Any], point: Batch) -> Any:
    """In an open table, a point may have gaps and categories that the domain does not list."""
    if not (isinstance(domain, Table) and domain.open):
        return domain._decode(point)[0]
    row = {}
    for at, slot in enumerate(domain.slots):
        cell = point.cells(0)[at]
        if cell != cell or isinstance(slot.scalar, Integers | Reals):
            row[slot.name] = None if cell != cell else cell
        else:
            is_new = cell < 0 and isinstance(slot.scalar, Categories)
            row[slot.name] = (
                f"new category {-cell:.0f}" if is_new else slot.scalar._decode(point[at : at + 1])[0]
            )
    return row


def _in_own_classes(domain: Domain[Any], function: Callable[..., object]) -> tuple[Domain[Any], bool]:
    """The domain as the annotations give it, if they do, since a saved one has lost the user's classes."""
    with suppress(DomainError):
        if (annotated := domain_of(function)) == domain:
            return annotated, True
    return domain, False


def _against_code(
    rules: Certificate[X, Y],
    function: Callable[..., object] | None,
    always: Callable[[X, Y], object] | None,
    where: Callable[..., object] | None,
    catch: Catch,
    seconds: float,
) -> Proved | Counterexample[X] | Unproved:
    from aether._proving.functions import Prover, require_crosshair

    require_crosshair()
    code = {"function": function, "always": always, "where": where}
    for name, each in code.items():
        if each is not None:
            check_callable(name, each)
    domain: Domain[Any] = rules.domain
    labels, is_open = rules.labels, False
    if isinstance(domain, Table) and domain.open:
        domain, is_open = attrs.evolve(domain, open=False), True
    if function is not None:
        domain, spread = _in_own_classes(domain, function)
        answer = catching(catching(on_values(function, domain, spread), catch), Exception)
    else:
        answer = lambda value: tuple(bool(always(value, label)) for label in labels)  # type: ignore[misc]  # noqa: E731
    target = Target(domain, answer, where and on_values(where, domain), list(code.values()))
    prover = Prover(target, seconds)
    if function is None:
        prover.accepts = lambda allowed, label: allowed[labels.index(label)]
    outcome = prover.attempt(rules)
    if isinstance(outcome, list):
        return (
            outcome[0] if function is not None else attrs.evolve(outcome[0], actual=False, of_property=True)
        )
    if isinstance(outcome, Proved) and is_open:
        seen = "that each column keeps to the categories or the range that the rules were learned on"
        return attrs.evolve(outcome, trusted=(*outcome.trusted, seen))
    return outcome
