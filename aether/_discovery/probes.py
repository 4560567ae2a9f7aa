"""Queries that a tester would try by hand: the edges of open ranges, and the very words of a rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, zip_longest

import numpy as np
from numpy.random import Generator

from aether._discovery.space import Space
from aether._language.conditions import Condition
from aether._language.expressions import QUANTIFIERS
from aether._language.operations import OPERATIONS
from aether._language.patterns import read_pattern
from aether.domains._batch import Batch, Cell
from aether.domains._scalars import Scalar
from aether.domains._scalars.text import Characters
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

    def edits(scalar: Scalar[object], cell: Cell) -> Iterable[str]:
        return islice(zeroed(str(cell)), _MOST_ZEROED) if isinstance(scalar, Characters) else ()

    nothing = variation.landmarks.take([])
    examples = nothing if variation.examples is None else variation.examples.take(slice(_MOST_ZEROED))
    edited = (variation.slot_by_slot(example, edits) for example in examples.points())
    points = variation.domain._settle(Batch.join([nothing, *edited]), random)
    return points.take(random.permutation(points.size)[:_MOST_ZEROED])


def with_cell(space: Space[object], place: int, cell: Cell, random: Generator) -> Iterator[Batch]:
    """A random point that has this cell in one slot, if a few trials find one that is allowed."""
    points = space.draw(_TRIALS, random)
    points = points.take(~np.isnan(points.codes[place]))
    moved = points.with_slot(place, [cell] * points.size)
    return islice(space.admitted(space.domain._settle(moved, random)).points(), 1)


def _some_of(pairs: list[tuple[int, Cell]], n: int, random: Generator) -> list[tuple[int, Cell]]:
    return [pairs[at] for at in random.permutation(len(pairs))[:n].tolist()]


def words_in(conditions: Iterable[Condition]) -> list[str]:
    """The substrings that some conditions look for, each as often as it is named."""
    words = []
    for part in (part for condition in conditions for part in condition.expression.parts()):
        if part.op in QUANTIFIERS:
            words += words_in(part.k)
        elif part.op in OPERATIONS and OPERATIONS[part.op].read is read_pattern:
            runs = groupby(part.k, lambda item: len(item) == 1)
            words += ["".join(run) for is_literal, run in runs if is_literal]
    return words
