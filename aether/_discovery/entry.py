"""The two ways in: `discover` calls a function itself, and `next_queries` leaves the asking to its caller."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypedDict, Unpack, cast, overload

import attrs
import numpy as np

from aether._discovery.answers import Answers
from aether._discovery.chooser import Chooser
from aether._discovery.constants import at_numbers, numbers_in
from aether._discovery.discovered import Setting
from aether._discovery.drawing import Drawn, is_strategy
from aether._discovery.evidence import Evidence
from aether._discovery.inquiry import Inquiry
from aether._discovery.journal import FilePath, read_calls, recording
from aether._discovery.oracle import Catch, Catching, constraint, needed_parameters
from aether._discovery.referee import Referee
from aether._discovery.result import Discovery
from aether._discovery.space import Space
from aether._discovery.subject import asking, subject_of
from aether._errors import InputError
from aether._isolation import check_timeout
from aether._language.language import DEFAULT_LANGUAGE, Language, with_features
from aether._learning.observations import Contradiction, ObservationSet, observe
from aether._programs.voice import Voice
from aether._rules.model import Inputs, Y
from aether._words import counted
from aether.domains._base import Domain, X, check_count
from aether.domains._batch import Batch, as_batch
from aether.domains._functions import Functions
from aether.domains._paths import refusing
from aether.domains._table import closed, encode_any

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

InputSource: TypeAlias = "Domain[X] | SearchStrategy[X]"
Known = Iterable[tuple[object, Y]] | Contradiction[X, Y] | FilePath

_MOST_JOBS = 256


class Options(TypedDict, Generic[X, Y], total=False):
    """The keywords of `discover` that do not change the type of its result."""

    seed: int
    examples: Iterable[object]
    explain: object
    where: Callable[..., object] | None
    tolerance: float | None
    prove: bool
    save: FilePath | None
    independent: bool | None
    language: Language
    features: Functions | None
    watch: Callable[[Discovery[X, Y]], object] | None


class Failures(TypedDict, total=False):
    """The keywords that add labels such as `raises ValueError` and `hangs`."""

    catch: Catch
    by_place: bool
    jobs: int | None
    timeout: float | None


class FailureOptions(Options[X, Y], Failures, total=False): ...


@overload
def discover(
    function: Callable[..., Y], domain: InputSource[X], budget: int = 500, **options: Unpack[Options[X, Y]]
) -> Discovery[X, Y]: ...
@overload
def discover(
    function: Callable[..., Y], domain: None = None, budget: int = 500, **options: Unpack[Options[object, Y]]
) -> Discovery[object, Y]: ...
@overload
def discover(
    function: Callable[..., Y],
    domain: InputSource[X],
    budget: int = 500,
    **options: Unpack[FailureOptions[X, Y | str]],
) -> Discovery[X, Y | str]: ...
@overload
def discover(
    function: Callable[..., Y],
    domain: None = None,
    budget: int = 500,
    **options: Unpack[FailureOptions[object, Y | str]],
) -> Discovery[object, Y | str]: ...
@overload
def discover(
    function: Callable[..., Y],
    domain: InputSource[X],
    budget: int = 500,
    *,
    known: Known[Y, X],
    recheck: int = 0,
    **options: Unpack[Options[X, Y]],
) -> Discovery[X, Y] | Contradiction[X, Y]: ...
@overload
def discover(
    function: Callable[..., Hashable],
    domain: InputSource[X] | None = None,
    budget: int = 500,
    *,
    known: Known[Hashable, X],
    recheck: int = 0,
    **options: Unpack[FailureOptions[object, Hashable]],
) -> Discovery[object, Hashable] | Contradiction[object, Hashable]: ...
def discover(
    function: Callable[..., object],
    domain: InputSource[Any] | None = None,
    budget: int = 500,
    known: Known[Any, Any] = (),
    seed: int = 0,
    *,
    examples: Iterable[object] = (),
    explain: object = ...,
    where: Callable[..., object] | None = None,
    catch: Catch = (),
    by_place: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    tolerance: float | None = None,
    prove: bool = False,
    save: FilePath | None = None,
    recheck: int = 0,
    independent: bool | None = None,
    language: Language = DEFAULT_LANGUAGE,
    features: Functions | None = None,
    watch: Callable[[Discovery[Any, Any]], object] | None = None,
) -> Discovery[Any, Any] | Contradiction[Any, Any]:
    """Rules for a function, from at most `budget` calls. With no domain, its annotations give one.

    >>> def overdrawn(balance: int, payment: int) -> bool:
    ...     return payment > balance
    >>> found = discover(overdrawn, budget=80)
    >>> found.certificate((5, 6)), found.certificate((6, 6)), found.queries
    (True, False, 80)

    The function may be a `Command`, and the domain a Hypothesis strategy. `examples` are inputs to ask first,
    and `where` says which are valid. `explain` names the label whose rules are wanted; a failure is explained
    without being named. Rules may also speak of `features`: functions of an input, by name.

    Exceptions of the classes in `catch` count as labels, one for each line that raises if `by_place`. Any
    other, and Ctrl-C, is raised again with the calls so far as its attribute `observations`. With `jobs` or
    a `timeout` in seconds, calls run in worker processes, and a crash or a hang is a label too.

    `save` names a file that gets each call as it returns. `known` takes earlier observations or such a file,
    and `recheck` of them are asked again; answers that conflict with them give a `Contradiction`. With a
    `tolerance`, the work stops once a random check bounds the error rate by it. `watch` sees the state after
    each call, and stops the work by returning False. With `prove`, a solver looks for inputs on which the
    rules are wrong, and the work stops once it shows that there are none.
    """
    _check_options(budget=budget, seed=seed, recheck=recheck, jobs=jobs, timeout=timeout, tolerance=tolerance)
    examples, drawn = _listed(examples), None
    if is_strategy(domain):
        if prove:
            raise InputError("a proof cannot tell which inputs a strategy makes; give a domain, or no prove")
        drawn = Drawn.of(cast(Any, domain), budget, seed, examples, needed_parameters(function))
    subject = subject_of(
        function, drawn.domain if drawn else cast(Any, domain), Catching.of(catch, by_place), timeout
    )
    domain, referee = subject.domain, Referee(subject, where) if prove else None
    answers = _known_answers(domain, known)
    if isinstance(answers, Contradiction):
        return answers
    if not budget and not len(answers):
        raise InputError("budget is 0 and nothing is known; allow at least one call")
    allows = constraint(where, domain)
    space = drawn.space(allows, examples) if drawn else Space.of(domain, allows, budget + len(answers))
    first = _examples(space, examples, subject.voice)
    space = space.after(first if first.size else answers.observations._entries()[0])
    focus = subject.focus if explain is ... else attrs.evolve(subject.focus, wanted=explain)
    language = with_features(subject.language if language is DEFAULT_LANGUAGE else language, features)
    chooser = _chooser(space, answers.observations, language, seed)
    chooser.hints = at_numbers(space, numbers_in(side.code for side in subject.sides), chooser.random)
    with (
        recording(save, domain, list(answers.entries())) as record,
        asking(subject, space.value, jobs) as ask,
    ):
        inquiry = Inquiry(
            ask=ask,
            record=record,
            chooser=chooser,
            answers=answers,
            judge=subject.judge,
            setting=Setting(subject.voice, focus, subject.timeout, subject.remarks),
            assumptions=("each input is among those drawn from the strategy",)
            if drawn
            else domain.assumptions,
            budget=budget,
            jobs=jobs or 1,
            tolerance=tolerance,
            referee=referee,
            independent=independent,
            watch=watch,
        )
        try:
            inquiry.recheck(recheck)
            inquiry.offer(first)
            result = inquiry.run()
        except BaseException as error:
            vars(error)["observations"] = inquiry.answers.observations
            kept = counted(len(inquiry.answers), "observation")
            error.add_note(f"{kept} kept in this exception's `observations`; resume with known=")
            raise
    if result is None:
        raise InputError("no input was found that `where` and the input's class allow; give some as known")
    return result


def _check_options(
    *, jobs: int | None, timeout: float | None, tolerance: float | None, **counts: int
) -> None:
    for name, count in counts.items():
        check_count(name, count)
    if jobs is not None:
        check_count("jobs", jobs, 1)
        if jobs > _MOST_JOBS:
            raise InputError(f"jobs is {jobs:,}; each is a process, and the limit is {_MOST_JOBS}")
    check_timeout(timeout)
    if tolerance is not None and not (isinstance(tolerance, float) and 0 < tolerance < 1):
        raise InputError(f"tolerance is {tolerance!r}; give an error rate between 0 and 1, such as 0.01")


def _known_answers(domain: Domain[X], known: Known[Y, X]) -> Answers[X, Y] | Contradiction[X, Y]:
    """A file may hold the differing answers of a flaky function; pairs that conflict are a contradiction."""
    if isinstance(known, str | os.PathLike):
        entries = read_calls(known, domain)
    else:
        observed = known if isinstance(known, Contradiction) else observe(domain, cast(Any, known))
        if isinstance(observed, Contradiction):
            return observed
        entries = observed._in_order()
    answers = Answers[X, Y](domain)
    for key, label in entries:
        answers.add(key, label)
    return answers


def _listed(examples: Iterable[object]) -> list[object]:
    if isinstance(examples, str | bytes | Mapping) or not isinstance(examples, Iterable):
        raise InputError(f"examples is {reprlib.repr(examples)}; give a list of inputs")
    return list(examples)


def _examples(space: Space[X], examples: list[object], voice: Voice) -> Batch:
    values = list(map(voice.read, examples))
    with refusing(len(values), "example"):
        points = space.domain._encode(values)
    if refused := [value for value, ok in zip(values, space.allows(points), strict=True) if not ok]:
        raise InputError(f"the example {reprlib.repr(refused[0])} is excluded by `where` or by its class")
    return points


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
    language: Language = DEFAULT_LANGUAGE,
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
        space = Space.of(domain, constraint(where, domain), k + len(observations))
        space = space.after(observations._entries()[0])
    else:
        # An open table would let through values that cannot be observed.
        rows = as_batch(encode_any(closed(domain), pool, range(len(domain.slots))))
        space = Space.of_pool(domain, constraint(where, domain), rows)
    chooser = attrs.evolve(_chooser(space, observations, language, seed), jobs=max(k, 1))
    evidence = Evidence.of(observations, language) if len(observations) else None
    plan = evidence.plan(evidence.polished(None, False)) if evidence else []
    return [space.value(point) for point, _ in islice(chooser.batch(evidence, plan), k)]
