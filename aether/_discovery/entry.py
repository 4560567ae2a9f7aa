"""The two ways in: `discover` calls a function itself, and `next_queries` leaves the asking to its caller."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Any, Generic, TypedDict, Unpack, overload

import attrs
import numpy as np

from aether._discovery.chooser import Chooser
from aether._discovery.evidence import Evidence
from aether._discovery.inquiry import Inquiry
from aether._discovery.journal import FilePath, load_observations, recording
from aether._discovery.oracle import Catch, catching, check_callable, domain_of, name_of, on_values
from aether._discovery.result import Discovery
from aether._discovery.space import Space
from aether._errors import InputError
from aether._language.language import PLAIN, Language
from aether._learning.observations import Contradiction, ObservationSet, observe
from aether._rules.certificate import Inputs, Y
from aether._rules.report import counted
from aether.domains._base import Domain, X, check_count, check_parts
from aether.domains._batch import Batch, as_batch
from aether.domains._table import Table, encode_any

Known = Iterable[tuple[object, Y]] | Contradiction[X, Y] | FilePath


class Options(TypedDict, Generic[X, Y], total=False):
    """The keywords of `discover` that do not change the type of its result."""

    seed: int
    where: Callable[..., object] | None
    tolerance: float | None
    save: FilePath | None
    independent: bool | None
    language: Language
    watch: Callable[[Discovery[X, Y]], object] | None


@overload
def discover(
    function: Callable[..., Y], domain: Domain[X], budget: int = 500, **options: Unpack[Options[X, Y]]
) -> Discovery[X, Y]: ...
@overload
def discover(
    function: Callable[..., Y], domain: None = None, budget: int = 500, **options: Unpack[Options[object, Y]]
) -> Discovery[object, Y]: ...
@overload
def discover(
    function: Callable[..., Y],
    domain: Domain[X],
    budget: int = 500,
    *,
    catch: Catch,
    **options: Unpack[Options[X, Y | str]],
) -> Discovery[X, Y | str]: ...
@overload
def discover(
    function: Callable[..., Y],
    domain: None = None,
    budget: int = 500,
    *,
    catch: Catch,
    **options: Unpack[Options[object, Y | str]],
) -> Discovery[object, Y | str]: ...
@overload
def discover(
    function: Callable[..., Y],
    domain: Domain[X],
    budget: int = 500,
    *,
    known: Known[Y, X],
    recheck: int = 0,
    **options: Unpack[Options[X, Y]],
) -> Discovery[X, Y] | Contradiction[X, Y]: ...
@overload
def discover(
    function: Callable[..., Hashable],
    domain: Domain[X] | None = None,
    budget: int = 500,
    *,
    known: Known[Hashable, X],
    recheck: int = 0,
    catch: Catch = (),
    **options: Unpack[Options[object, Hashable]],
) -> Discovery[object, Hashable] | Contradiction[object, Hashable]: ...
def discover(
    function: Callable[..., Any],
    domain: Domain[Any] | None = None,
    budget: int = 500,
    known: Known[Any, Any] = (),
    seed: int = 0,
    *,
    where: Callable[..., object] | None = None,
    catch: Catch = (),
    tolerance: float | None = None,
    save: FilePath | None = None,
    recheck: int = 0,
    independent: bool | None = None,
    language: Language = PLAIN,
    watch: Callable[[Discovery[Any, Any]], object] | None = None,
) -> Discovery[Any, Any] | Contradiction[Any, Any]:
    """Rules for a function, from at most `budget` calls. With no domain, its annotations give one.

    >>> def overdrawn(balance: int, payment: int) -> bool:
    ...     return payment > balance
    >>> found = discover(overdrawn, budget=80)
    >>> found.certificate((5, 6)), found.certificate((6, 6)), found.queries
    (True, False, 80)

    `where` says which inputs are valid. Exceptions of the classes in `catch` count as labels; any other, and
    Ctrl-C, is raised again with the calls so far as its attribute `observations`. `save` names a file that
    gets each call as it returns. `known` takes earlier observations or such a file, and `recheck` of them are
    asked again; answers that conflict give a `Contradiction`. With a `tolerance`, the work stops once a
    random check bounds the error rate by it. `watch` sees the state after each call, and stops the work by
    returning False.
    """
    check_callable("function", function)
    for name, count in (("budget", budget), ("seed", seed), ("recheck", recheck)):
        check_count(name, count)
    if tolerance is not None and not (isinstance(tolerance, float) and 0 < tolerance < 1):
        raise InputError(f"tolerance is {tolerance!r}; give an error rate between 0 and 1, such as 0.01")
    from_annotations, domain = domain is None, domain_of(function) if domain is None else domain
    check_parts([domain])
    call = catching(on_values(function, domain, from_annotations), catch)
    observations = _observed(domain, known)
    if isinstance(observations, Contradiction):
        return observations
    if not budget and not len(observations):
        raise InputError("budget is 0 and nothing is known; allow at least one call")
    space = Space.of(domain, _constraint(where, domain), budget + len(observations))

    def ask(point: Batch) -> Any:
        try:
            return call(space.value(point))
        except Exception as error:
            error.add_note(f"{name_of(function)} was called on {space.value(point)!r}")
            raise

    chooser = _chooser(space, observations, language, seed)
    with recording(save, observations) as record:
        inquiry = Inquiry(ask, record, chooser, observations, budget, tolerance, independent, watch)
        try:
            result = inquiry.recheck(recheck) or inquiry.run()
        except BaseException as error:
            vars(error)["observations"] = inquiry.observations
            kept = counted(len(inquiry.observations), "observation")
            error.add_note(f"{kept} kept in this exception's `observations`; resume with known=")
            raise
    if result is None:
        raise InputError("no input was found that `where` and the input's class allow; give some as known")
    return result


def _observed(
    domain: Domain[Any], known: Known[Any, Any]
) -> ObservationSet[Any, Any] | Contradiction[Any, Any]:
    pairs = load_observations(known) if isinstance(known, str | os.PathLike) else known
    return pairs if isinstance(pairs, Contradiction) else observe(domain, pairs)


def _constraint(where: Callable[..., object] | None, domain: Domain[X]) -> Callable[[X], object] | None:
    if where is None:
        return None
    check_callable("where", where)
    return on_values(where, domain)


def _chooser(space: Space[X], observations: ObservationSet[X, Y], language: Language, seed: int) -> Chooser:
    # A resumed run must not replay the draws of the first.
    random = np.random.default_rng([seed, len(observations)])
    return Chooser(space, language, random, dict.fromkeys(observations._entries()[0].exact_keys()))


def next_queries(
    observations: ObservationSet[X, Y] | Contradiction[X, Y],
    k: int = 1,
    *,
    where: Callable[..., object] | None = None,
    pool: Inputs | None = None,
    language: Language = PLAIN,
    seed: int = 0,
) -> list[X]:
    """The `k` unobserved inputs most worth labelling next, or all that are left. It is a pure function.

    >>> from aether import domains as d, observe
    >>> seen = observe(d.Integers(0, 9), [(n, n > 6) for n in range(10) if n != 7])
    >>> next_queries(seen, 3)
    [7]

    With a `pool` of values or a table of rows, only those are offered.
    """
    if isinstance(observations, Contradiction):
        raise InputError(f"no function fits, so no query can help ({observations}); correct that label")
    if not isinstance(observations, ObservationSet):
        raise InputError(f"{reprlib.repr(observations)} is not an ObservationSet; use observe(domain, pairs)")
    check_count("k", k)
    check_count("seed", seed)
    domain = observations.domain
    if pool is None:
        space = Space.of(domain, _constraint(where, domain), k + len(observations))
    else:
        # An open table would let through values that cannot be observed.
        closed = attrs.evolve(domain, open=False) if isinstance(domain, Table) else domain
        rows = as_batch(encode_any(closed, pool, range(len(domain.slots))))
        space = Space.of_pool(domain, _constraint(where, domain), rows)
    chooser = _chooser(space, observations, language, seed)
    evidence = Evidence.of(observations, language) if len(observations) else None
    plan = evidence.plan(evidence.polished(None, False)) if evidence else []
    return [space.value(point) for point, _ in islice(chooser.batch(evidence, plan), k)]
