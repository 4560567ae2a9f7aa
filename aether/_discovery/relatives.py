"""Inputs that are a condition or two away from a rare rule.

A rare fault often has a twin, such as the same mistake for `<` and for `>`. Random inputs miss it, and so do
the rule's rivals, which differ from it in one condition at a time.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from aether._arrays import Indices
from aether._discovery.space import Space, some
from aether._language.prices import is_short, is_unordered
from aether._search.rivals import Conjunction
from aether._search.rule_lists import Plan, Points
from aether.domains._batch import Batch

_FEWEST_CONDITIONS, _MOST_CHANGED = 3, 2
_RARE = 0.02
_SAMPLE, _MUTANTS = 256, 512


def _profiles(points: Points, rule: Conjunction) -> tuple[list[bytes], Indices]:
    """For each point, how it stands to every condition, and how many of them it fails."""
    holds = np.array([points.holds(condition) for condition in rule])
    rows = [
        np.nan_to_num(np.asarray(points.values(condition), float), nan=-np.inf)
        if is_short(scale := condition.feature.scale) or is_unordered(scale)
        else met
        for condition, met in zip(rule, holds, strict=True)
    ]
    profiles = np.where(holds, np.inf, rows).T
    return [profile.tobytes() for profile in profiles], (~holds).sum(axis=0)


def relatives(space: Space[object], plan: Plan, seen: Batch, random: Generator) -> Iterator[Batch]:
    """For one rare rule, a point of each profile that no observation left to the default has had."""
    places = [place for place, (_, rule) in enumerate(plan) if len(rule) >= _FEWEST_CONDITIONS]
    if space.variation is None or not places:
        return
    place = places[random.integers(len(places))]
    rule, observed = tuple(plan[place][1]), Points(seen)
    decided = observed.deciders(plan)
    if Points(space.draw(_SAMPLE, random)).cover(rule).sum() > _RARE * _SAMPLE or place not in decided:
        return
    parents = some(seen.take(decided == place), _MUTANTS, random)
    mutants = Points(
        space.admitted(space.variation.redrawn(parents, random.uniform(0.2, 0.7, _MUTANTS), random))
    )
    visited = set(_profiles(Points(seen.take(decided == 0)), rule)[0])
    profiles, changed = _profiles(mutants, rule)
    for at in np.flatnonzero((changed <= _MOST_CHANGED) & (mutants.deciders(plan) == 0)).tolist():
        if profiles[at] not in visited:
            visited.add(profiles[at])
            yield mutants.batch.point(at)
