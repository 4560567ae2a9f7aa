"""What a discovery studies, be it a function, a command or a comparison, and how it is asked."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import attrs

from aether._discovery.focus import Focus
from aether._discovery.oracle import (
    Catching,
    Ended,
    check_callable,
    domain_of,
    message_of,
    name_of,
    on_values,
    unvaried,
)
from aether._isolation import Died, Outcome, Raised, Returned, Workers
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._programs.command import Command
from aether._programs.running import PASSES, PRINTS, Run
from aether._programs.voice import CommandVoice, Voice
from aether._rules.model import Y
from aether.domains._base import Domain, X, check_parts
from aether.domains._batch import Batch, Key
from aether.domains._scalars import Integers

Ask = Callable[[Batch], Iterator[tuple[int, Any]]]
"""The place and the label of each point, in the order in which the answers come."""

_FEW_NUMBERS = 8


@attrs.frozen
class Side:
    """One function of the domain's values."""

    name: str
    call: Callable[[object], object]
    code: object = None
    """The user's own function behind `call`, if it is written in Python."""
    for_proof: tuple[Domain[object], Callable[[object], object]] | None = None
    """The call without what a solver cannot follow, such as a conversion or a message, and its domain."""


@attrs.define(eq=False)
class Judge:
    """Gives a label to the outputs that the sides have for one input. `said` keeps the messages."""

    said: dict[Key, str] = attrs.Factory(dict)

    def label(self, outputs: Sequence[object]) -> object:
        return outputs[0].label if isinstance(outputs[0], Ended | Run) else outputs[0]

    def message(self, outputs: Sequence[object]) -> str:
        """What the outputs would tell a reader beyond their label."""
        return outputs[0].message if isinstance(outputs[0], Ended | Run) else ""

    def fixed(self) -> Callable[[Sequence[object]], object]:
        """`label` as it is now, with no state. Two that are equal give the same labels."""
        return self.label

    @property
    def remarks(self) -> tuple[str, ...]:
        """What the labels hide from the reader."""
        return ()

    def merged(self, labels: Collection[Y]) -> Mapping[Y, Y]:
        """New names for those of the labels so far that should be one."""
        return {}


@attrs.frozen(kw_only=True)
class Subject:
    domain: Domain[object]
    sides: tuple[Side, ...]
    judge: Judge = attrs.Factory(Judge)
    focus: Focus = attrs.Factory(Focus)
    language: Language = DEFAULT_LANGUAGE
    voice: Voice = attrs.Factory(Voice)
    timeout: float | None = None
    """What `hangs` means. Where a command times itself, `deadline` is None."""
    deadline: float | None = None
    needs_workers: bool = False
    remarks: tuple[str, ...] = ()

    def __call__(self, value: object) -> object:
        """The label of a value, found in this process."""
        return self.judge.label([side.call(value) for side in self.sides])


def function_side(
    function: Callable[..., object], domain: Domain[object], spread: bool, catching: Catching
) -> Side:
    call = on_values(function, domain, spread)

    def caught(value: object, has_message: bool = False) -> object:
        try:
            return call(value)
        except catching.kinds as error:
            return Ended(catching.label(error), message_of(error) if has_message else "")

    return Side(name_of(function), partial(caught, has_message=True), function, (domain, caught))


def function_subject(
    function: Callable[..., object], domain: Domain[object] | None, catching: Catching, timeout: float | None
) -> Subject:
    check_callable("function", function)
    from_annotations, domain = domain is None, domain_of(function) if domain is None else domain
    check_parts([domain])
    fixed = unvaried(function) if from_annotations else []
    return Subject(
        domain=domain,
        sides=(function_side(function, domain, from_annotations, catching),),
        timeout=timeout,
        deadline=timeout,
        remarks=(f"Left at the default, for lack of an annotation: {', '.join(fixed)}.",) if fixed else (),
    )


def _language_of(command: Command) -> Language:
    """Options are named one by one. Only text and wide ranges of numbers get derived features."""
    ranges = [part for part in command.domain.parts if isinstance(part, Integers)]
    has_text = any(isinstance(source, Domain) for source in (command.stdin, command.file))
    if has_text or any((part.count or 0) > _FEW_NUMBERS for part in ranges):
        return DEFAULT_LANGUAGE
    return Language(plain=True)


@attrs.frozen
class Running:
    """A command as a side. With `digest`, its standard output counts too."""

    command: Command
    digest: bool = False

    def __call__(self, value: object) -> Run:
        return self.command._run(value, self.digest)


def command_subject(command: Command, domain: Domain[object] | None, timeout: float | None) -> Subject:
    check_parts([domain := command.domain if domain is None else domain])
    command = attrs.evolve(command, timeout=timeout or command.timeout)
    return Subject(
        domain=domain,
        sides=(Side(command.arguments[0], Running(command)),),
        focus=Focus(PRINTS.strip() if command.pattern else ..., PASSES),
        language=_language_of(command),
        voice=CommandVoice(command) if domain == command.domain else Voice(),
        timeout=command.timeout,
        needs_workers=True,  # their process groups hold whatever the program leaves behind
    )


class Compound(ABC):
    """Something that `discover` takes in place of a function, and that says itself what to study."""

    @abstractmethod
    def subject(
        self, domain: Domain[object] | None, catching: Catching, timeout: float | None
    ) -> Subject: ...


def subject_of(
    target: Callable[..., object] | Compound,
    domain: Domain[object] | None,
    catching: Catching,
    timeout: float | None,
) -> Subject:
    if isinstance(target, Compound):
        return target.subject(domain, catching, timeout)
    if isinstance(target, Command):
        return command_subject(target, domain, timeout)
    return function_subject(target, domain, catching, timeout)


def _here(call: Callable[[X], object], tasks: Sequence[X]) -> Iterator[tuple[int, Outcome[object]]]:
    for at, task in enumerate(tasks):
        try:
            outcome: Outcome[object] = Returned(call(task))
        except Exception as error:
            outcome = Raised(error)
        yield at, outcome
        if isinstance(outcome, Raised):
            return


@contextmanager
def asking(subject: Subject, value: Callable[[Batch], object], jobs: int | None) -> Iterator[Ask]:
    """Each side is a task of its own, so that a crash or a hang is put down to the right one."""
    calls, width = [side.call for side in subject.sides], len(subject.sides)

    def perform(task: tuple[int, object]) -> object:
        return calls[task[0]](task[1])

    def ask(points: Batch) -> Iterator[tuple[int, Any]]:
        # Each side gets a value of its own, which it may change.
        tasks = [(side, value(point)) for point in points.points() for side in range(width)]
        outputs: dict[int, dict[int, object]] = defaultdict(dict)
        errors: dict[int, BaseException] = {}
        for task, outcome in workers.outcomes(tasks) if workers else _here(perform, tasks):
            at, side = divmod(task, width)
            if isinstance(outcome, Raised):
                errors[task] = outcome.error  # the calls under way are still worth their answers
                continue
            outputs[at][side] = Ended(outcome.label) if isinstance(outcome, Died) else outcome.value
            if len(outputs[at]) == width:
                whole = [output for _, output in sorted(outputs.pop(at).items())]
                label = subject.judge.label(whole)
                if message := subject.judge.message(whole):
                    subject.judge.said[points.point(at).key()] = message
                yield at, label
        if errors:
            at, side = divmod(task := min(errors), width)
            errors[task].add_note(f"{subject.sides[side].name} was called on {value(points.point(at))!r}")
            raise errors[task]

    with ExitStack() as stack:
        is_isolated = subject.needs_workers or jobs is not None or subject.deadline is not None
        workers = stack.enter_context(Workers(perform, jobs or 1, subject.deadline)) if is_isolated else None
        yield ask
