"""The loop of a discovery: ask, revise the rules when an answer surprises them, and end with a check.

It knows the function only as `ask`, which labels points, and it keeps no file. Answers are taken in the
order of their questions, so the calls do not depend on which of them finishes first.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from typing import Generic, get_args

import attrs

from aether._discovery import repeats
from aether._discovery.answers import Answers
from aether._discovery.chances import Chances
from aether._discovery.chooser import Chooser, Purpose, Query
from aether._discovery.committees import Test
from aether._discovery.discovered import Call, Setting, Stop, checks_needed, error_bound
from aether._discovery.evidence import Evidence
from aether._discovery.explanations import Exhibits
from aether._discovery.focus import has_too_many, refuse_quantity
from aether._discovery.neighbours import Neighbours
from aether._discovery.plain_rules import as_a_person_would
from aether._discovery.referee import Referee
from aether._discovery.result import Discovery
from aether._discovery.scrutiny import FIRST_SAMPLES, Scrutiny, seldom_collecting
from aether._discovery.space import unseen
from aether._discovery.subject import Ask, Judge
from aether._learning.observations import Contradiction
from aether._learning.observations import checked_label as as_label
from aether._limits import MAX_LABELS
from aether._models.certificate import Certificate
from aether._proving.results import Proved, Unproved
from aether._rules.model import Y
from aether._search.rule_lists import Plan, condition_count
from aether.domains._base import X, encode, standard
from aether.domains._batch import Batch, Key

_REST = 12  # answers without a surprise, after which the rules are worth a full search
_CHECK_SHARE = 0.2
_FEWEST_CHECKS = 10
_PATIENCE = 40  # with a tolerance: the fewest answers without a surprise before a check
_EXHIBIT_SHARE = 0.25  # the most of the budget that is kept back for the exhibits of unsettled rules
_FLAKY_ROUND = 6
_WORK_FOR_A_CALL = 2000  # conditions times observations, so that the time is in step with the budget
_UNPREDICTED = object()


@attrs.define(eq=False, kw_only=True)
class Inquiry(Generic[X, Y]):
    """The state of one discovery. `answers` is whole at every moment, whatever is raised."""

    ask: Ask
    record: Callable[[Batch, Y], None]
    chooser: Chooser
    answers: Answers[X, Y]
    judge: Judge
    setting: Setting
    assumptions: tuple[str, ...]
    budget: int
    jobs: int
    tolerance: float | None
    referee: Referee | None
    independent: bool | None
    watch: Callable[[Discovery[X, Y]], object] | None
    calls: list[Call[X, Y]] = attrs.Factory(list)
    _repeats: repeats.Repeats = attrs.field(init=False)
    _exhibits: Exhibits = attrs.field(init=False)
    _scrutiny: Scrutiny[X, Y] | None = None
    _rules: Certificate[X, Y] | None = None
    _polished: bool = False
    _misses: int = 0  # answers that the current rules got wrong
    _streak: int = 0  # answers since the last surprise
    _attempts: int = 0
    _checked: list[Key] = attrs.Factory(list)  # the inputs of the check that the current rules passed
    _conflict: Contradiction[X, Y] | None = None
    _halted: bool = False
    _unproved: Certificate[X, Y] | None = None
    _restated: Certificate[X, Y] | None = None

    def __attrs_post_init__(self) -> None:
        self._repeats = repeats.Repeats(self.chooser, frozenset(self.answers.given))
        self._exhibits = Exhibits(self.chooser, self.budget)
        if self.chooser.space.is_opaque:
            self._scrutiny = Scrutiny(Neighbours(self.chooser.space, self.chooser.random))
        self.chooser.jobs = self.jobs

    @property
    def _left(self) -> int:
        return 0 if self._halted else self.budget - len(self.calls)

    # Asking

    def _take(self, query: Query, label: Y, said: object) -> None:
        (point, purpose), value = query, self.chooser.space.value(query[0])
        key = point.key()
        if purpose == "recheck" and not self.answers.flaky and label != self.answers.given[key][0]:
            self._conflict, self._halted = Contradiction(value, (self.answers.given[key][0], label)), True
            return
        self.answers.add(key, label)
        self.calls.append(Call(value, label, purpose))
        is_right = said is _UNPREDICTED or bool(label == said)
        self._streak, self._misses = (self._streak + 1) * is_right, self._misses + (not is_right)
        self.chooser.surprised = not is_right if self.jobs == 1 else None
        if not is_right:
            self._checked = []
        if self._scrutiny:
            self._scrutiny.hear(query, label, is_right)
        if self.watch is not None:
            rules = self._rules or self._update()
            self._misses += said is _UNPREDICTED and rules(value) != label
            self._halted = self.watch(self._state(rules, "running")) is False

    def _ask(self, queries: Sequence[Query]) -> None:
        queries = [(standard(self.chooser.space.domain, point), purpose) for point, purpose in queries]
        points, rules = Batch.join([point for point, _ in queries]), self._rules
        said = rules._said(points) if rules else [_UNPREDICTED] * len(queries)
        early: dict[int, Y] = {}
        turn = 0
        try:
            for at, label in self.ask(points):
                early[at] = label = as_label(label)
                if queries[at][1] != "recheck":
                    self.record(queries[at][0], label)
                while turn in early and not self._halted:
                    self._take(queries[turn], early.pop(turn), said[turn])
                    turn += 1
                if self._halted:
                    break
        finally:
            for at, label in early.items():
                if queries[at][1] != "recheck":
                    self.answers.add(queries[at][0].key(), label)

    def _follow(
        self,
        queries: Iterable[Query],
        least: float = math.inf,
        until: Callable[[], object] = bool,
        spare: Iterable[Query] = (),
    ) -> None:
        """Ask until the rules are refuted, but `least` times, since revising them has a cost too.

        `spare` queries keep all jobs busy beside the last of the others.
        """
        rest, before = iter(queries), len(self.calls)
        while batch := list(islice(rest, size := min(self.jobs, self._left))):
            self._ask([*batch, *islice(spare, size - len(batch))])
            if (self._misses and len(self.calls) - before >= least) or until():
                return

    def offer(self, points: Batch, purpose: Purpose = "example") -> None:
        """Ask about points from outside, such as examples, unless they are known or not allowed."""
        self._follow((point, purpose) for point in points.points() if self.chooser.take(point))

    def recheck(self, n: int) -> None:
        """Ask again about some known points."""
        if n:
            known = self.chooser.space.admitted(self.answers.observations._entries()[0])
            chosen = known.take(self.chooser.random.permutation(known.size)[:n])
            self._follow((point, "recheck") for point in chosen.points())
            self._repeats.made += len(self.calls)

    # Learning

    @property
    def _explained(self) -> list[Y]:
        rules = self._rules
        return self.setting.focus.explained(rules.labels if rules else self.answers.labels)

    def _evidence(self, polish: bool = False) -> Evidence | Chances:
        if renaming := self.judge.merged(self.answers.labels):
            self.answers, self._rules = self.answers.relabelled(renaming), None
            self.calls = [attrs.evolve(c, label=renaming.get(c.label, c.label)) for c in self.calls]
        answers, language = self.answers, self.chooser.language
        labels = {label for _, label in answers.entries()} if answers.flaky else answers.labels
        explained = () if self.independent is False else self.setting.focus.explained(labels)
        if answers.flaky:
            return Chances.of(answers.tally, language, explained)
        evidence = Evidence.of(answers.observations, language, explained)
        if self._scrutiny is None:
            return evidence
        if self.independent is not False:
            usual = self._scrutiny.usual(answers, explained)
            evidence = attrs.evolve(evidence, usual=evidence.task.labels.index(usual))
        is_full = polish and (self._misses or not self._polished)
        return self._scrutiny.fitted(
            evidence, self._rules, "all" if is_full else "some" if self._misses else "none"
        )

    def _update(self, polish: bool = False, evidence: Evidence | Chances | None = None) -> Certificate[X, Y]:
        if self._misses or self._rules is None:
            evidence = evidence or self._evidence(polish)
            self._rules, self._misses, self._polished = evidence.revised(self._rules), 0, False
        if polish and not self._polished:
            evidence = evidence or self._evidence(polish)
            self._rules, self._polished = evidence.polished(self._rules, self.independent), True
        return self._rules

    def _pruned(self) -> Certificate[X, Y]:
        """The rules after a full search; if answers keep refuting them, without their likely accidents."""
        rules = self._update(polish=True)
        may_change = self.independent is None and not self._checked
        if may_change and self._scrutiny and self._scrutiny.would_prune(rules):
            evidence = self._evidence()
            if isinstance(evidence, Evidence):
                rules = self._rules = self._scrutiny.pruned(rules, evidence, self.answers)
        return rules

    def _for_reading(self) -> Certificate[X, Y]:
        """The rules after a full search, restated if that leaves them about as short."""
        rules = self._pruned()
        if rules is not self._restated and self.independent is not False and not self.answers.flaky:
            default = rules.default if self._explained else ...
            self._rules = self._restated = as_a_person_would(rules, self.chooser.language, default)
        return self._update()

    # Proving

    def _proof_due(self) -> bool:
        """Rules that stayed unproved get no second attempt, but later ones do."""
        if self.referee is None or self.answers.flaky or self._rules is self._unproved:
            return False
        return not self._misses and self._streak >= _REST

    def _prove(self, referee: Referee) -> bool:
        """Ask about the solver's counterexamples or, after a proof, what the reader is to be shown."""
        before, outcome = len(self.calls), referee.attempt(self._update(polish=True))
        if isinstance(outcome, list):
            self.offer(encode(self.answers.domain, [each.point for each in outcome]), "counterexample")
        elif outcome:
            self._follow(self._exhibits.queries(self._for_reading(), self._explained, self.answers))
            self._repeat(repeats.BEFORE_EXACT)
        if len(self.calls) == before:
            self._unproved = self._rules
        return isinstance(outcome, Proved) and not self._misses

    def _last_proof(self, rules: Certificate[X, Y]) -> Proved | Unproved | None:
        """Only a proof of the very rules that are returned counts."""
        if self.referee is None:
            return None
        outcome = Unproved("its answers change") if self.answers.flaky else self.referee.attempt(rules)
        if isinstance(outcome, list):
            return Unproved(f"the rules are still wrong, as on {outcome[0].point!r}")
        return outcome

    # Choosing

    def _scrutinise(self, is_revised: bool) -> None:
        """Shrink a failure that the rules missed; or, once they are revised, try them on small inputs."""
        scrutiny, rules, answers = self._scrutiny, self._rules, self.answers
        if scrutiny and rules and not answers.flaky:
            queries = scrutiny.neighbours.challenges if is_revised else scrutiny.shrinkings
            usual = scrutiny.usual(answers, self._explained)
            self._follow(query for query in queries(rules, answers, usual) if self.chooser.take(query[0]))

    def _round(self) -> Stop | None:
        self._scrutinise(is_revised=False)
        if not self._left or self._is_closing():
            return None
        plan: Plan = []
        agreeing, before = None, len(self.calls)
        first: Iterable[Query] = ()
        if len(self.answers):
            is_at_rest = self._streak >= _REST and not self.answers.flaky
            evidence = self._evidence(is_at_rest)
            refuse_quantity(self.answers.labels)
            if has_too_many(self.answers.labels):
                return "too many labels"
            rules = self._update(is_at_rest, evidence)
            plan = evidence.plan(rules)
            agreeing = evidence.agreeing(plan)
            self._scrutinise(is_revised=True)
            if self._misses or not self._left:
                return None
            first = self._repeats.due(before, rules, self.answers)
            # A threshold that has just moved would otherwise wait out a rest for each step.
            if is_at_rest or any(call.purpose in ("bisect", "show") for call in self.calls[-1:]):
                self.chooser.survey.add(self.chooser.space.near(plan))
            if is_at_rest:
                first = chain(first, self._exhibits.queries(rules, self._explained, self.answers))
        # Revising takes longer with more of each of these, so it is done less often.
        slots, rows, conditions = len(self.answers.domain.slots), len(self.answers), condition_count(plan)
        fewest = min(conditions * rows // _WORK_FOR_A_CALL, rows // 4)
        least = 1 + conditions // 8 + min(slots // 20, 6) + rows // 400 + _FLAKY_ROUND * self.answers.flaky
        queries, least = chain(first, self.chooser.round(agreeing, plan, fewest)), max(least, fewest)

        def is_over() -> bool:
            """Committees do not hear the answers to a batch, so the next batch needs new ones."""
            is_stale = self.jobs > 1 and any(call.purpose in get_args(Test) for call in self.calls[before:])
            return self._is_closing() or (is_stale and len(self.calls) - before >= least)

        self._follow(queries, least, is_over, self.chooser.batch(None, plan))
        if len(self.calls) == before and self.answers.flaky:
            self._follow(self._repeats.anywhere(max(_REST, before // 4), self.answers))
        return None if len(self.calls) > before else "no inputs"

    def _unasked(self) -> Batch | None:
        """The inputs that are left, if the budget reaches for them all."""
        listed = self.chooser.space.listed
        if listed is None or listed.size > len(self.answers) + self._left:
            return None
        rest = unseen(listed, self.answers.given)
        return rest if rest.size <= self._left else None

    def _ask_all(self, rest: Batch) -> None:
        """Nothing needs choosing, and the rules are revised only now and then, for the watcher."""

        def queries() -> Iterator[Query]:
            for asked, point in enumerate(rest.take(self.chooser.random.permutation(rest.size)).points()):
                if self.watch and asked.bit_count() == 1 and len(self.answers):
                    self._update()
                self.chooser.take(point)
                yield point, "sample"

        def is_hopeless() -> bool:
            refuse_quantity(self.answers.labels)
            return len(self.answers.labels) >= MAX_LABELS

        self._follow(queries(), until=is_hopeless)

    # Ending

    def _owed_repeats(self, wanted: int) -> int:
        return 0 if self.answers.flaky else max(0, wanted - self._repeats.made)

    def _repeat(self, wanted: int) -> None:
        if self._left and (owed := self._owed_repeats(wanted)):
            self._follow(self._repeats.some(owed, self._update(), self.answers), 1)

    def _owed_exhibits(self) -> int:
        cost = self._exhibits.cost(self._rules, self._explained) if self._rules else 0
        return min(cost, int(self.budget * _EXHIBIT_SHARE))

    def _check_due(self) -> int:
        """The size of the random check to make now, if any. Rules that still change are not worth one."""
        if self._misses or self._rules is None or self.answers.flaky:
            return 0
        left = self._left - self._owed_repeats(repeats.BEFORE_A_BOUND)
        if self.tolerance is not None and self._streak >= max(_PATIENCE, len(self.calls) // 3):
            return max(0, min(checks_needed(self.tolerance, self._attempts + 1), left))
        is_due = _FEWEST_CHECKS <= left <= min(self._streak, self.budget * _CHECK_SHARE)
        return left * is_due

    def _is_closing(self) -> bool:
        is_near = self._left <= self.budget * _EXHIBIT_SHARE
        return (
            self._proof_due() or bool(self._check_due()) or (is_near and self._left <= self._owed_exhibits())
        )

    def _check(self) -> None:
        """Fix the rules, then try them on random inputs. Only a check that runs to its end gives a bound."""
        rules = self._for_reading()
        self._follow(self._exhibits.queries(rules, self._explained, self.answers), 1)
        if not self._misses:
            self._repeat(repeats.BEFORE_A_BOUND)
        if size := self._check_due():
            self._attempts += 1
            queries = list(islice(self.chooser.samples(size, "check"), size))
            before = len(self.calls)
            self._follow(queries, 1)
            for point, _ in queries[len(self.calls) - before :]:
                self.chooser.give_back(point)
            if len(self.calls) - before == size and not self._misses:
                self._checked = [point.key() for point, _ in queries]
        self._streak = 0

    def _close_unsettled(self) -> None:
        """Rules that still change get their trials with the last calls, which tells how far off they are."""
        rules = self._pruned()
        self._follow(self._exhibits.queries(rules, self._explained, self.answers))
        if self._misses > 1 and self._left <= self.jobs + _FEWEST_CHECKS:
            self._follow(self.chooser.samples(self._left, "sample"))
            self._rules, self._misses = self._evidence().patched(rules), 0

    def _inquire(self) -> Stop:
        if self.tolerance is None and (rest := self._unasked()) is not None:
            self._ask_all(rest)
        if self._scrutiny and len(self.answers) < 2 * FIRST_SAMPLES:  # or any rule would fit
            self._follow(self.chooser.samples(FIRST_SAMPLES, "sample"))
        while self._left:
            if self._is_complete() and not self.answers.flaky:
                self._repeat(repeats.BEFORE_EXACT)
                if not self.answers.flaky:
                    break
            elif self.referee and self._proof_due():
                if self._prove(self.referee):
                    break
            elif self._check_due():
                self._check()
                if self._checked:
                    return "tolerance" if self._bound() <= (self.tolerance or 0) else "budget"
            elif self._is_closing():
                self._close_unsettled()
            elif stop := self._round():
                return stop
        return "watch" if self._halted else "budget"

    def _is_complete(self) -> bool:
        listed = self.chooser.space.listed
        if listed is None or not 0 < listed.size <= len(self.answers):
            return False
        return not unseen(listed, self.answers.given).size

    def _bound(self) -> float:
        return error_bound(len(self._checked), self._attempts)

    def _state(self, rules: Certificate[X, Y], stop: Stop) -> Discovery[X, Y]:
        answers = self.answers
        return Discovery(
            rules,
            answers.observations,
            tuple(self.calls),
            stop,
            counts=answers.tally if answers.flaky else None,
            assumptions=self.assumptions,
            setting=attrs.evolve(self.setting, remarks=self.setting.remarks + self.judge.remarks),
        )

    def run(self) -> Discovery[X, Y] | Contradiction[X, Y] | None:
        """The result; None if there was nothing to observe."""
        with seldom_collecting() if self._scrutiny else nullcontext():
            stop = self._inquire()
        if self._conflict or not len(self.answers):
            return self._conflict
        is_complete = self._is_complete() and not self.answers.flaky
        refuse_quantity(self.answers.labels, is_final=not is_complete)
        # A label read from a file may only equal the function's own, as an Enum member's stand-in does.
        self.answers = self.answers.relabelled({call.label: call.label for call in self.calls})
        evidence = self._evidence()
        rules = evidence.patched(self._for_reading())
        explained = self.setting.focus.explained(rules.labels)
        explanations = self._exhibits.explanations(
            rules, explained, self.answers, self._checked, self.judge.said
        )
        found = attrs.evolve(
            self._state(rules, stop), explanations=tuple(sorted(explanations, key=lambda each: -each.share))
        )
        found = attrs.evolve(found, proof=self._last_proof(rules))
        if found.proof:
            return attrs.evolve(found, stopped="proved", error_bound=0.0)
        if is_complete and self._repeats.made < repeats.FEWEST:
            return attrs.evolve(found, setting=attrs.evolve(found._setting, lacks_repeats=True))
        if is_complete and self.assumptions:
            return attrs.evolve(found, stopped="bounded")
        if is_complete:
            return attrs.evolve(found, stopped="exact", error_bound=0.0)
        if self._checked:
            return attrs.evolve(found, checks=len(self._checked), error_bound=self._bound())
        return found
