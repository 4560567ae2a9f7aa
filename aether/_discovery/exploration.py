"""Queries in places that no observation has reached.

A *view* is a partition of the inputs: the join of a few cheap features, often with the conditions of the
current rules. A function that is constant on its blocks is known once each block is visited, so a point is
worth the unvisited blocks that it lies in, and a block of a coarse view is worth most. Rare blocks are
reached by breeding: the pool keeps the points of small blocks, and edits them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aether._arrays import Doubles
from aether._discovery.space import MOST_LISTED, Space, some
from aether._language.evaluator import Evaluator
from aether._language.features import Feature, Flag, is_whole, span_of
from aether._language.language import Language
from aether._language.prices import is_unordered
from aether._search.atoms import choose_features
from aether._search.rule_lists import Plan, Points
from aether._search.tuning import Breadth
from aether.domains._batch import Batch, Cells, as_batch
from aether.domains._scalars.opaque import has_opaque
from aether.domains._trees import Branching

Levels = NDArray[np.int32]

_MOST_DERIVED, _MOST_PLAIN = 64, 192
_MOST_EXACT_LEVELS = 64
_QUANTILES = (1 / 64, 1 / 4, 1 / 2, 3 / 4, 63 / 64)
_FINE_QUANTILES = tuple(step / 48 for step in range(1, 48))
_VIEWS = 96
_MOST_BLOCKS = 1 << 16
_POOL, _BROOD, _POOL_CELLS = 3072, 1024, 1 << 20
_OPAQUE_WIDTH = 3000
_FIRST_GENERATIONS = 16
_USED_SHARE = 0.25


@attrs.frozen(eq=False)
class _Gauge:
    """Reads a feature as a small whole number: 0 if it is missing, and otherwise rising with its value."""

    feature: Feature
    edges: Doubles
    size: int

    @classmethod
    def of(cls, feature: Feature, column: Cells, shares: Sequence[float]) -> _Gauge:
        lo, hi = span_of(feature.scale)
        if is_unordered(feature.scale) or (is_whole(feature.scale) and hi - lo < _MOST_EXACT_LEVELS):
            return cls(feature, np.empty(0), int(hi - lo) + 2)
        typical = (typical := _rounded(column))[np.isfinite(typical)]
        quantiles = np.quantile(typical, shares) if len(typical) else ()
        marks = np.array([lo, hi, min(max(0, lo), hi)], float)  # each gets a level of its own
        edges = np.unique([*quantiles, *marks, *np.nextafter(marks, np.inf)])
        return cls(feature, edges, len(edges) + 2)

    def read(self, column: Cells) -> Doubles:
        values = _rounded(column)
        if len(self.edges):
            levels = self.edges.searchsorted(values, "right") + 1.0
        elif isinstance(self.feature.scale, Flag):
            levels = (values > 0) + 1.0
        else:
            levels = (values - span_of(self.feature.scale)[0]).clip(0, self.size - 2) + 1
        return np.where(np.isnan(values), 0, levels)


def _rounded(column: Cells) -> Doubles:
    """Levels are coarse, so a large integer may lose its last digits here."""
    return np.asarray(as_batch(column[None]).codes[0])


def _cells(plan: Plan, points: Points) -> list[Levels]:
    """Partitions by the rules: by all their conditions, and for each rule by the only one that fails."""
    if len(plan) < 2:
        return []
    joint, cells = np.zeros(points.batch.size, np.int64), []
    decided = points.deciders(plan)
    for place, (_, conditions) in enumerate(plan[1:], 1):
        fails = ~np.array([points.holds(condition) for condition in conditions])
        missed = np.where(fails.sum(axis=0) == 1, 1 + fails.argmax(axis=0), 0)
        cell = np.where(decided == place, 1, np.where(missed, 2 * missed + (decided > 0), 0))
        cells.append(cell.astype(np.int32))
        for fail in fails:
            joint = joint * 3 + fail  # past 40 conditions this wraps, and serves as a hash
    return [np.unique(joint, return_inverse=True)[1].astype(np.int32), *cells]


@attrs.define(eq=False)
class Survey:
    """A pool of candidates, with the level of each feature on each."""

    space: Space[object]
    random: Generator
    gauges: list[_Gauge]
    shares: Doubles
    pool: Points
    levels: Levels

    @classmethod
    def of(cls, space: Space[object], language: Language, known: Batch, random: Generator) -> Survey:
        features = choose_features(space.domain, language, Breadth(_MOST_DERIVED, 0, 0))
        order = features.prices.argsort(kind="stable")
        plain = features.plain[order]
        chosen = np.concatenate([order[plain][:_MOST_PLAIN], order[~plain][:_MOST_DERIVED]]).tolist()
        size = MOST_LISTED if space.listed is not None else _scaled(_POOL, space)
        points = space.fresh(size, set(), random)
        if space.listed is None:  # where few points are allowed, the known ones may be the only way in
            points = Batch.join([points, known.take(slice(_BROOD))]).distinct()
        evaluate = Evaluator(points)

        def gauge(at: int, quantiles: Sequence[float]) -> _Gauge:
            return _Gauge.of(features.members[at], evaluate(features.members[at].expression), quantiles)

        gauges = [gauge(at, _QUANTILES) for at in chosen]
        # A second, finer reading of each plain number spreads the calls over it, and so finds narrow bands.
        long = [at for at, each in zip(chosen, gauges, strict=True) if features.plain[at] and len(each.edges)]
        if space.is_opaque:  # a text that only now and then spells a number would get all the calls
            long = [at for at in long if np.isnan(evaluate(features.members[at].expression)).mean() < 1 / 2]
        gauges += [gauge(at, _FINE_QUANTILES) for at in long]
        shares = 2 ** -features.prices[chosen + long]
        survey = cls(space, random, gauges, shares / shares.sum(), Points(points), _read(gauges, points))
        for _ in range(_FIRST_GENERATIONS * (space.listed is None) // (1 + space.is_opaque)):
            survey._breed(survey._views([], survey.pool, survey.levels), points.take([]))
        return survey

    def add(self, points: Batch) -> None:
        if points.size:
            self.pool = Points(Batch.join([self.pool.batch, points]))
            self.levels = np.hstack([self.levels, _read(self.gauges, points)])

    def _shares(self, plan: Plan) -> Doubles:
        """A feature that one rule needs is likelier than its price says to matter again."""
        used = {condition.expression.identity for _, conditions in plan for condition in conditions}
        again = np.array([gauge.feature.expression.identity in used for gauge in self.gauges])
        shares = self.shares + _USED_SHARE * again / max(again.sum(), 1)
        return np.asarray(shares / shares.sum())

    def _views(self, plan: Plan, points: Points, levels: Levels) -> Levels:
        """Random views, one a row, as the block of each point."""
        random, cells = self.random, _cells(plan, points)
        views = np.zeros((_VIEWS, levels.shape[1]), np.int32)
        if not self.gauges or not levels.shape[1]:
            return views
        picks = random.choice(len(self.gauges), (_VIEWS, 3), p=self._shares(plan))
        for view, features in zip(views, picks.tolist(), strict=True):
            blocks, count = 1, int(random.integers(1, 4))
            if cells and random.random() < 0.6:
                view += cells[0 if random.random() < 0.4 else random.integers(1, len(cells))]
                blocks, count = int(view.max()) + 1, 1 + (random.random() < 0.25)
            for feature in features[:count]:
                level, size = levels[feature], self.gauges[feature].size
                if size > 4 and random.random() < 0.4:
                    # Special cases sit at the ends of a scale more often than within it.
                    cut = np.clip(random.integers(2 - size // 3, size + size // 3), 2, size - 1)
                    level, size = level >= cut, 2
                if blocks == 1 or blocks * size <= _MOST_BLOCKS:
                    view *= size
                    view += level
                    blocks *= size
        return views

    def _breed(self, views: Levels, observed: Batch) -> None:
        """Replace the commonest points of the pool by edits of the rarest and of the observed ones."""
        space, random, pool = self.space, self.random, self.pool.batch
        if space.variation is None or space.listed is not None or not pool.size:
            return
        rarity = np.zeros(pool.size)
        for view in views[:, : len(rarity)]:
            rarity += (1 / np.maximum(np.bincount(view), 1))[view]
        rarity /= _bulk(space, pool) ** 2  # or the pool would fill with ever larger trees, which are all rare
        brood = _scaled(_BROOD, space)
        parents = pool.take(random.choice(len(rarity), brood, p=rarity / rarity.sum()))
        children = space.variation.tweaked(Batch.join([parents, some(observed, brood // 8, random)]), random)
        kept = np.argsort(-rarity * random.uniform(0.5, 1, len(rarity)), kind="stable")[
            : _scaled(_POOL, space)
        ]
        newcomers = Batch.join([space.admitted(children), space.draw(brood // 8, random)])
        merged = Batch.join([pool.take(kept), newcomers]).distinct()
        self.pool = Points(merged)
        self.levels = np.hstack(
            [self.levels[:, kept], _read(self.gauges, merged.take(slice(len(kept), None)))]
        )

    def novel(self, plan: Plan, observed: Batch) -> Iterator[Batch]:
        """Points of unvisited blocks, the most valuable first. Each counts as visited once it is given."""
        pool, n = self.pool.batch, self.pool.batch.size
        points = Points(Batch.join([pool, observed]))
        views = self._views(plan, points, np.hstack([self.levels, _read(self.gauges, observed)]))
        self._breed(views, observed)
        worth, open_blocks = self.random.uniform(0, 1e-9, size=(n,)), []
        for view in views if n else ():
            sizes = np.bincount(view)
            blocks = np.where(sizes > 0, 1 / np.count_nonzero(sizes), 0)
            blocks[view[n:]] = 0
            if blocks.any():
                worth += blocks[view[:n]]
                open_blocks.append((view[:n], blocks))
        while n and worth[best := worth.argmax()] > 1e-8:
            yield pool.point(int(best))
            for view, blocks in open_blocks:
                if value := blocks[view[best]]:
                    worth[view == view[best]] -= value
                    blocks[view[best]] = 0


def _bulk(space: Space[object], points: Batch) -> Doubles:
    bulk = np.ones(points.size)
    for place, cells in points.held.items():
        if isinstance(scalar := space.domain.slots[place].scalar, Branching):
            bulk = np.maximum(bulk, [len(cell or "") / scalar._usual_size for cell in cells])
    return bulk


def _scaled(size: int, space: Space[object]) -> int:
    """Wide points get a smaller pool, and so do texts and trees, which are measured one at a time."""
    width = len(space.domain.slots) + _OPAQUE_WIDTH * has_opaque(space.domain)
    return max(8, min(size, size * _POOL_CELLS // (_POOL * width)))


def _read(gauges: list[_Gauge], points: Batch) -> Levels:
    evaluate, levels = Evaluator(points), np.empty((len(gauges), points.size), np.int32)
    for gauge, row in zip(gauges, levels, strict=True):
        row[:] = gauge.read(evaluate(gauge.feature.expression))
    return levels
