"""Small inputs beside a telling one, for texts and trees.

A long text has hundreds of properties, and any of them can be blamed for its label. So an input that
surprises the rules is shrunk before they are revised, and each rule is tried on slightly larger ones that it
just misses. Both see an input only as its written form, and edit it only through its domain.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from aether._arrays import Doubles, Indices, Mask
from aether._discovery.answers import Answers
from aether._discovery.space import Space, some, unseen
from aether._search.points import Points
from aether._search.rule_lists import Plan
from aether.domains._batch import Batch, Key

_MOST_CALLS = 8  # to shrink one input
_CULPRITS = 1.5  # the characters that a label is expected to depend on
_LEAST_GAIN, _LEAST_SHARE = 2.0, 0.12  # of characters, which a call must be expected to remove
_MOST_SUSPICION = 0.95
_EDITS = 64
_NEAR_MISSES = 3  # of one input


def _written(key: Key) -> str:
    return "\0".join([cell for _, cell in key[1] if isinstance(cell, str)])


def sizes_of(points: Batch) -> Indices:
    """The characters in each point's texts and trees."""
    return np.array([len(_written(key)) for key in points.exact_keys()], np.int64)


def _shared_start(a: str, b: str) -> int:
    return bisect_left(range(len(a)), True, key=lambda at: not b.startswith(a[: at + 1]))


def _lost(text: str, edited: str) -> Mask:
    """The characters that an edit in one place removed. It may have kept one stretch of them."""
    start = _shared_start(text, edited)
    end = _shared_start(text[start:][::-1], edited[start:][::-1])
    lost, middle = np.zeros(len(text), bool), edited[start : len(edited) - end]
    lost[start : len(text) - end] = True
    if (kept := text.find(middle, start, len(text) - end)) >= 0:
        lost[kept : kept + len(middle)] = False
    return lost


def _suspicions(text: str, innocent: Counter[str]) -> Doubles:
    """The chance that the label needs each character: less for one that inputs of other labels have."""
    weights = np.array([1 / (1 + innocent[character]) for character in text])
    return np.asarray(np.minimum(_CULPRITS * weights / weights.sum(), 1 / 2))


def shrinkings(
    space: Space[Any], point: Batch, answers: Answers[Any, Any], is_mistaken: Callable[[Batch], Mask]
) -> Iterator[Batch]:
    """Smaller inputs that may have the point's label, though the rules say otherwise.

    Each removes as much as it can be expected to get away with, as in probabilistic delta debugging (Wang
    and others, 2021). It reads the `answers` as they come, and takes one that has not come for a failure.
    """
    (key,) = point.exact_keys()
    label, text = answers.given[key][0], _written(key)
    others = (_written(each) for each, labels in answers.given.items() if labels[0] != label)
    innocent = Counter(character for other in others for character in set(other))
    calls, chances = 0, _suspicions(text, innocent) if text else np.empty(0)
    while space.variation and len(text) > _LEAST_GAIN:
        simpler = space.admitted(space.variation.shrunk(point))
        simpler = simpler.take(is_mistaken(simpler))
        keys = simpler.exact_keys()
        texts = list(map(_written, keys))
        lost = np.array([_lost(text, each) for each in texts]).reshape(len(keys), len(text))
        removed = len(text) - sizes_of(simpler)
        while True:
            survivals = np.exp(lost @ np.log1p(-chances))
            gains = removed * survivals
            if calls == _MOST_CALLS or gains.max(initial=0) < max(_LEAST_GAIN, _LEAST_SHARE * len(text)):
                return
            best = int(gains.argmax())
            if keys[best] not in answers.given:
                calls += 1
                yield simpler.point(best)
            if label in answers.given.get(keys[best], ()):
                break
            removed[best] = 0
            raised = chances[lost[best]] / max(1 - survivals[best], 1e-9)
            chances[lost[best]] = raised.clip(max=_MOST_SUSPICION)
        kept, point, text = chances[~lost[best]], simpler.point(best), texts[best]
        chances = _suspicions(text, innocent) if text else kept
        if len(kept) == len(text):
            chances = np.maximum(chances, kept)


def _is_within(text: str, longer: str) -> bool:
    rest = iter(longer)
    return all(character in rest for character in text)


def near_misses(
    space: Space[Any], plan: Plan, seen: Batch, challenged: set[Key], random: Generator
) -> Iterator[Batch]:
    """For each rule's smallest input, some that keep all of it and yet are left to the default.

    If `1 / 0` fails, `1 / (0)` is such an input. Inputs are challenged once, and then join `challenged`.
    """
    decided, sizes = Points(seen).deciders(plan), sizes_of(seen)
    for place in range(1, len(plan)):
        if space.variation is None or not len(support := np.flatnonzero(decided == place)):
            continue
        centre = seen.point(int(support[sizes[support].argmin()]))
        if (key := centre.exact_keys()[0]) in challenged:
            continue
        challenged.add(key)
        edits = space.variation.tweaked(some(centre, _EDITS, random), random).distinct()
        keeps = [_is_within(_written(key), _written(each)) for each in edits.exact_keys()]
        edits = unseen(space.admitted(edits.take(np.array(keeps, bool))), set(seen.exact_keys()))
        edits = edits.take(Points(edits).deciders(plan) == 0)
        yield from edits.take(sizes_of(edits).argsort(kind="stable")[:_NEAR_MISSES]).points()
