"""Constants beyond the budget, added where the labels call for them.

The first atoms are spread evenly, and are few. Here every plain column is searched, at every gap and over
all its categories, for what a list leaves unexplained. As ever, the labels only propose: they set no price.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from aether._arrays import Doubles, Indices
from aether._language import prices
from aether._language.conditions import NEGATION, Condition, condition
from aether._language.evaluator import Evaluator
from aether._language.features import span_of
from aether._language.information import split_gain
from aether._search.atoms import LARGEST_SET_SCALE, Features, condition_of, cut_atoms
from aether._search.layout import AT_MOST, BELOW
from aether._search.rows import Rows
from aether._search.split_kernels import Labelling, find_splits
from aether._search.tuning import TUNING
from aether._search.vocabulary import Vocabulary

_CELLS_AT_ONCE = 1 << 17


def _known_cuts(vocabulary: Vocabulary) -> list[Doubles]:
    """For each feature, the rising c of its tests for `<= c`."""
    atoms = vocabulary.atoms[np.isin(vocabulary.atoms["test"], (AT_MOST, BELOW))]
    cuts = np.where(atoms["test"] == BELOW, np.nextafter(atoms["constant"], -np.inf), atoms["constant"])
    order = np.lexsort((cuts, atoms["feature"]))
    starts = atoms["feature"][order].searchsorted(np.arange(1, len(vocabulary.features.members)))
    return np.split(cuts[order], starts)


def _columns(features: Features, chosen: list[int], rows: Rows) -> Iterator[tuple[int, Doubles, Indices]]:
    """Each chosen feature with its values and their order, a few at a time to bound the memory."""
    size = max(1, _CELLS_AT_ONCE // len(rows))
    for first, values in features.take(np.array(chosen)).blocks(rows.points, size):
        # NumPy sorts several times faster without NaN.
        orders = np.where(values == values, values, np.inf).argsort(axis=1)
        yield from zip(chosen[first:], values, orders, strict=False)


def _cuts(
    vocabulary: Vocabulary, long: list[int], rows: Rows, said: Indices, margin: float
) -> Iterator[Condition]:
    """Thresholds at which the labels change, among rows that are now given one label."""
    features, known = vocabulary.features, _known_cuts(vocabulary)
    width = int(rows.labels.max()) + 1
    is_used = np.bincount(said * width + rows.labels) > 0
    cells = (is_used.cumsum() - 1)[said * width + rows.labels]
    strata = np.unique(np.flatnonzero(is_used) // width, return_inverse=True)[1]
    weights = np.rint(rows.weights.clip(1, 2**30)).astype(np.int64)
    labelling, least = Labelling.of(cells, weights, strata), math.log2(len(rows) * len(long))
    gaps, found = np.empty((TUNING.added_cuts, 2)), [np.empty((0, 3))]
    for index, values, order in _columns(features, long, rows):
        if count := find_splits(labelling, values, order, known[index], least, float(margin), gaps):
            found.append(np.column_stack([np.full(count, index), gaps[:count]]))
    owners, lo, hi = np.concatenate(found)[: TUNING.added_cuts].T
    if len(owners):
        atoms = cut_atoms(features, owners.astype(np.int64), lo, hi)
        yield from (condition_of(features, atom, negated) for atom in atoms for negated in (False, True))


def _best_set(events: Doubles, sizes: Doubles) -> tuple[float, Indices]:
    """The bits that the best split of the categories by their rates explains, and its smaller side."""
    present = np.flatnonzero(sizes)
    ranked = present[np.argsort(events[present] / sizes[present], kind="stable")]
    if len(ranked) < 2:
        return 0.0, ranked
    below = np.stack([events, sizes - events])[:, ranked].cumsum(axis=1)
    gains = split_gain(below[:, :-1], below[:, -1:])
    size = int(gains.argmax()) + 1
    return float(gains[size - 1]), np.sort(min(ranked[:size], ranked[size:], key=len))


def _sets(features: Features, index: int, rows: Rows, said: Indices) -> Iterator[Condition]:
    """For the labels most often missed or wrongly given, the categories in which that happens."""
    feature = features.members[index]
    values, count = Evaluator(rows.points)(feature.expression), int(span_of(feature.scale)[1]) + 1
    codes, weights = np.where(values >= 0, values, 0).astype(np.int64), rows.weights * (values >= 0)
    wrong = rows.weights * (said != rows.labels)
    trouble = np.bincount(np.append(said, rows.labels), np.tile(wrong, 2))
    for label in np.argsort(-trouble, kind="stable")[: min(np.count_nonzero(trouble), TUNING.added_sets)]:
        for among in (weights * (said == label), weights * (said != label)):
            events = np.bincount(codes, among * (rows.labels == label), count)
            sizes = np.bincount(codes, among, count)
            gain, members = _best_set(np.asarray(events, float), np.asarray(sizes, float))
            if gain <= features.prices[index]:
                continue
            chosen = tuple(members.tolist())
            entry = prices.entry_of(feature.scale, chosen)
            if gain > features.prices[index] + entry.price:
                sides = (entry.operator, entry.price), (NEGATION[entry.operator], entry.negated_price)
                for operator, bits in sides:
                    bits += features.prices[index]
                    yield condition(feature, operator, chosen, bits, short=False, closed=features.closed)


def proposals(vocabulary: Vocabulary, rows: Rows, said: Indices, margin: float) -> list[Condition]:
    """Allowed conditions that the vocabulary lacks, for a list that gives the rows the labels `said`.

    A threshold must explain `margin` bits more than those at hand.
    """
    features, long, found = vocabulary.features, list[int](), list[Condition]()
    for index in np.flatnonzero(features.plain).tolist():
        scale = features.members[index].scale
        if not prices.is_unordered(scale):
            long += [] if prices.is_short(scale) else [index]
        elif span_of(scale)[1] >= LARGEST_SET_SCALE:
            found += _sets(features, index, rows, said)
    found += _cuts(vocabulary, long, rows, said, margin) if long else ()
    had = set(vocabulary.extra)
    return [each for each in dict.fromkeys(found) if each not in had and features.forbidden.allows(each)]
