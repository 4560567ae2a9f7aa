"""A Hypothesis strategy as the inputs. Nothing is bred, so the function gets only what the strategy made.

Most inputs are drawn before the first call. Later, Hypothesis shrinks towards each rule and each threshold,
which costs no call, and the values that it passes on the way join the candidates.
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING

import attrs

from aether._discovery.inferring import inferred
from aether._discovery.space import Space
from aether._errors import InputError
from aether._language.conditions import CUTS, NEGATION
from aether._search.rivals import Conjunction, without_each
from aether._search.rule_lists import Plan, Points
from aether.domains._base import Domain, X, standard
from aether.domains._batch import Batch, Key
from aether.domains._paths import Outside, brief

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_DRAWS_FOR_A_CALL, _FEWEST_DRAWS, _MOST_DRAWS = 4, 1000, 20_000
_MOST_SEARCHES = 24
_DRAWS_IN_A_SEARCH = 500
_STEPS_IN_A_SEARCH = 1000


def is_strategy(domain: object) -> bool:
    strategies = sys.modules.get("hypothesis.strategies")
    return strategies is not None and isinstance(domain, strategies.SearchStrategy)


class _Enough(BaseException):
    """Ends a search. Hypothesis would take an `Exception` for a finding."""


def search(
    strategy: SearchStrategy[X], wanted: Callable[[X], bool], draws: int, seed: int, steps: int | None = None
) -> list[X]:
    """Every value that Hypothesis makes while it draws until one is `wanted`, and then shrinks that one."""
    from hypothesis import HealthCheck, Phase, Verbosity, errors, find, settings

    made: list[X] = []

    def noting(value: X) -> bool:
        if len(made) == steps:
            raise _Enough
        made.append(value)
        return wanted(value)

    quietly = settings(
        max_examples=draws,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    try:
        with suppress(errors.NoSuchExample, errors.Unsatisfiable, errors.Flaky, _Enough):
            find(strategy, noting, settings=quietly, random=Random(seed))
    except errors.InvalidArgument as error:
        raise InputError(f"the strategy {brief(strategy)} cannot be drawn from ({error})") from None
    return made


def unshared(value: X) -> X:
    """A function may change its argument, and the input may be asked again."""
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


@attrs.frozen(eq=False)
class Drawn:
    """Values of a strategy, and a domain for them."""

    strategy: SearchStrategy[object]
    values: list[object]
    domain: Domain[object]
    seed: int

    @classmethod
    def of(
        cls,
        strategy: SearchStrategy[object],
        budget: int,
        seed: int,
        examples: list[object],
        names: Sequence[str],
    ) -> Drawn:
        draws = min(max(_DRAWS_FOR_A_CALL * budget, _FEWEST_DRAWS), _MOST_DRAWS)
        values = search(strategy, lambda _: False, draws, seed)
        if not values:
            raise InputError(f"the strategy {brief(strategy)} gave no value")
        domain = inferred([*values, *examples], names=names)
        if domain is None or sum(value in domain for value in values[:100]) < len(values[:100]) / 2:
            raise InputError(
                f"no type was found for the strategy's values, such as {brief(values[-1])}; "
                "let it make numbers, texts, collections or objects with such fields"
            )
        return cls(strategy, values, domain, seed)

    def space(self, where: Callable[[object], object] | None, examples: list[object]) -> DrawnSpace:
        space = DrawnSpace(self.domain, where, None, picky=False, drawn=self)
        space.admit(examples)
        return attrs.evolve(space, listed=space.admit(self.values))


@attrs.frozen(eq=False, kw_only=True)
class DrawnSpace(Space[object]):
    """`listed` holds the first draws alone, so that a random check is not bent by the later searches."""

    drawn: Drawn
    originals: dict[Key, object] = attrs.Factory(dict)
    sought: set[Conjunction] = attrs.Factory(set)

    def _point(self, value: object) -> Batch | None:
        try:
            point = standard(self.domain, self.domain._encode([value]))
        except Outside:
            return None
        return point if self.where is None or self.where(value) else None

    def admit(self, values: Sequence[object]) -> Batch:
        """The points of those values that are new."""
        points = [self.domain._encode([])]
        for value in values:
            if (point := self._point(value)) and (key := point.key()) not in self.originals:
                self.originals[key] = value
                points.append(point)
        return Batch.join(points)

    def value(self, point: Batch) -> object:
        """Only a known input, from an earlier run, is made from its cells."""
        key = point.key()
        return unshared(self.originals[key]) if key in self.originals else super().value(point)

    def near(self, plan: Plan) -> Batch:
        def is_in(region: Conjunction) -> Callable[[object], bool]:
            return lambda value: bool((point := self._point(value)) and Points(point).cover(region)[0])

        values = []
        for region in _regions(plan):
            if region not in self.sought and len(self.sought) < _MOST_SEARCHES:
                self.sought.add(region)
                seed = self.drawn.seed + len(self.sought)
                values += search(
                    self.drawn.strategy, is_in(region), _DRAWS_IN_A_SEARCH, seed, _STEPS_IN_A_SEARCH
                )
        return self.admit(values)


def _regions(plan: Plan) -> Iterator[Conjunction]:
    """Each rule, and the far side of each threshold. Shrinking in one of the two ends at the threshold."""
    for _, conditions in plan[1:]:
        yield tuple(conditions)
        for cut, rest in zip(conditions, without_each(conditions), strict=True):
            if cut.operator in CUTS and (cut.constants[0] > 0) == ("<" in cut.operator):
                yield (*rest, attrs.evolve(cut, operator=NEGATION[cut.operator]))
