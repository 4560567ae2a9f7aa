"""Every path through a function, found by CrossHair: where it is taken, and what it answers there.

This module changes how the interpreter runs, so it is imported only in a process that is thrown away.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import attrs
import z3
from crosshair.core import deep_realize
from crosshair.libimpl.builtinslib import ModelingDirector, PreciseIeeeSymbolicFloat
from crosshair.statespace import ModelValueNode, RootNode, StateSpace, StateSpaceContext, VerificationStatus
from crosshair.tracers import COMPOSITE_TRACER, NoTracing, ResumedTracing
from crosshair.util import NotDeterministic, UnexploredPath

from aether._proving.divergence import Recorder, strayed
from aether._proving.models import Models
from aether._proving.purity import Watch
from aether._proving.results import Undecided
from aether._proving.stand_ins import stand_in
from aether._proving.targets import CodePath, Target, portable
from aether._proving.unknowns import Unknown
from aether.domains._base import REFUSED, Domain
from aether.domains._batch import Batch

_MOST_SINGLE_VALUES = 300  # that one path may pass by; each path after that is slower than the last


def _answer(target: Target, unknown: Unknown) -> object:
    def make(domain: Domain[object]) -> object:
        with NoTracing():
            try:
                return stand_in(domain, unknown.slots)
            except ValueError:  # the user's class refuses it
                return REFUSED

    with ResumedTracing():
        return deep_realize(target.ask(make))


def _spelt(facts: list[z3.BoolRef]) -> str:
    solver = z3.Solver()
    solver.add(facts)
    return str(solver.sexpr())


def _follow(target: Target, unknown: Unknown, space: StateSpace, recorder: Recorder) -> CodePath:
    """One path. Where its answer cannot be trusted, it has a doubt instead."""
    # CrossHair would otherwise read floats as real numbers, which do not round.
    space.extra(ModelingDirector).global_representations[float] = PreciseIeeeSymbolicFloat
    space.add(unknown.facts)
    answer, doubt = None, None
    recorder.restart()
    try:
        answer = portable(_answer(target, unknown))
    except NotDeterministic:
        raise Undecided("it keeps state, as its paths change from call to call") from None
    except UnexploredPath as error:
        doubt = str(error) or "the solver gave up on a path"
    except Undecided:
        raise
    except Exception as error:
        doubt = f"following it raised {type(error).__name__}"
    if sum(isinstance(choice, ModelValueNode) for choice in space.choices_made) > _MOST_SINGLE_VALUES:
        raise Undecided("it uses a number in a way that the solver can follow only one value at a time")
    doubt = doubt or recorder.doubt or ("the solver had to approximate" if space.is_approximate else None)
    try:
        model = space.witness()
    except UnexploredPath:
        model = None
    condition = _spelt([fact for fact in space.solver.assertions() if not fact.eq(unknown.facts)])
    if model is None:
        return CodePath(condition, None, None, doubt or "the solver gave up on a path")
    return CodePath(condition, unknown.cells(model), answer, doubt)


@contextmanager
def _following(root: RootNode, deadline: float) -> Iterator[StateSpace]:
    patience = (deadline - time.monotonic()) / 3
    space = StateSpace(time.process_time() + patience, patience, root)
    with COMPOSITE_TRACER, NoTracing(), StateSpaceContext(space):
        yield space


def _replayed(target: Target, point: Batch, watch: Watch, recorder: Recorder, deadline: float) -> str | None:
    """The doubt, if any, that real calls on a witness, with no models, cast on the path just followed."""
    symbolic = recorder.steps
    recorder.restart()
    # A value that was stored without a branch shows only now, before a real call overwrites it.
    watch.compare()
    if unsteady := watch.unsteady or target.calls(point, watch).unsteady:
        raise Undecided(unsteady)

    def make(domain: Domain[object]) -> object:
        with NoTracing():
            return domain._built(point)[0]

    recorder.restart()
    with _following(RootNode(), deadline), ResumedTracing():
        target.ask(make)
    return strayed(symbolic, recorder.steps)


def paths(target: Target, watch: Watch, deadline: float) -> Iterator[CodePath]:
    """If this comes to its end, every input takes one of the paths."""
    unknown, root, exhausted = Unknown.of(target.domain), RootNode(), False
    with ExitStack() as stack:
        recorder, models = Recorder(stack), Models()
        while not exhausted:
            with models.in_use(), _following(root, deadline) as space:
                path = _follow(target, unknown, space, recorder)
                path = attrs.evolve(path, undecided=tuple(_spelt([each]) for each in models.undecided))
                _, exhausted = space.bubble_status(VerificationStatus.CONFIRMED)
            if not path.doubt and path.witness is not None:
                doubt = _replayed(target, unknown.point(path.witness), watch, recorder, deadline)
                path = attrs.evolve(path, doubt=doubt)
            yield path
