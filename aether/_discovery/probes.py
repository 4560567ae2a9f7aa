"""Queries that a tester would try by hand: the edges of open ranges, and the very words of a rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, zip_longest

import numpy as np
from numpy.random import Generator

from aether._discovery.space import Space
from aether._language.conditions import Condition
from aether._language.expressions import QUANTIFIERS, Expression
from aether._language.operations import OPERATIONS
from aether._language.patterns import read_pattern
from aether.domains._batch import Batch, Cell, as_batch, objects
from aether.domains._scalars.text_edits import zeroed
from aether.domains._variation import Variation

_MOST_EDGES = 96
_TRIALS = 32
_MOST_ZEROED = 8


def at_edges(space: Space[object], random: Generator) -> Iterator[Batch]:
    """Random points, each with one number at an edge. The slots take turns, the plainest edges first."""
    if space.variation is None or space.listed is not None:
        return
    yield from space.admitted(_zeroed_examples(space.variation, random)).points()
    edges = [[(place, edge) for edge in slot.scalar._edges] for place, slot in enumerate(space.domain.slots)]
    # Where slots are many, each edge is tried in some of them.
    few = _MOST_EDGES // max(max(map(len, edges)), 1)
    turns = (list(filter(None, turn)) for turn in zip_longest(*edges))
    for place, edge in chain.from_iterable(_some_of(turn, few, random) for turn in turns):
        yield from with_cell(space, place, edge, random)


def _zeroed_examples(variation: Variation, random: Generator) -> Batch:
    """Examples with a 0 in place of a number in one of their texts."""
    found = [variation.landmarks.take([])]
    for example in (
        () if variation.examples is None else variation.examples.take(slice(_MOST_ZEROED)).points()
    ):
        for place in variation.texts:
            if isinstance(text := example.cells(0)[place], str) and len(
                cells := objects(islice(zeroed(text), _MOST_ZEROED))
            ):
                found.append(example.around(slice(place, place + 1), as_batch([cells])))
    points = variation.domain._settle(Batch.join(found), random)
    return points.take(random.permutation(points.size)[:_MOST_ZEROED])


def with_cell(space: Space[object], place: int, cell: Cell, random: Generator) -> Iterator[Batch]:
    """A random point that has this cell in one slot, if a few trials find one that is allowed."""
    points = space.draw(_TRIALS, random)
    points = points.take(~np.isnan(points.codes[place]))
    moved = Batch.stack([points[:place], as_batch([objects([cell] * points.size)]), points[place + 1 :]])
    return islice(space.admitted(space.domain._settle(moved, random)).points(), 1)


def _some_of(pairs: list[tuple[int, Cell]], n: int, random: Generator) -> list[tuple[int, Cell]]:
    return [pairs[at] for at in random.permutation(len(pairs))[:n].tolist()]


def _words(expression: Expression) -> Iterator[str]:
    if expression.op in QUANTIFIERS:
        yield from words_in(expression.k)
    elif expression.op in OPERATIONS and OPERATIONS[expression.op].read is read_pattern:
        runs = groupby(expression.k, lambda item: len(item) == 1)
        yield from ("".join(run) for is_literal, run in runs if is_literal)
    for arg in expression.args:
        yield from _words(arg)


def words_in(conditions: Iterable[Condition]) -> list[str]:
    """The substrings that some conditions look for, each as often as it is named."""
    return [word for condition in conditions for word in _words(condition.expression)]
