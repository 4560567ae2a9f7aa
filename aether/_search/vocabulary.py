"""Atoms as bit masks over the rows, never over the domain. Of those that agree, the cheapest is kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import Condition
from aether._language.expressions import Expression
from aether._language.features import span_of
from aether._search.atoms import ATOM, LARGEST_SET_SCALE, Atoms, Features, choose_atoms, condition_of
from aether._search.bit_kernels import Tests, pack
from aether._search.layout import AT_MOST, BELOW, EQUAL, PRESENT, Layout, Rules, Words, lay_out, lines_of
from aether._search.rows import Rows, mix
from aether._search.rule_lists import Plan, Points
from aether._search.rulers import with_rulers
from aether._search.tuning import TUNING, Breadth

_SAMPLED_CELLS = 1 << 23  # the values that are in memory at once
_GLANCED_CELLS = 1 << 19  # those that place the few cuts of a table's derived features
_CACHED_CELLS = 1 << 16  # those that stay in the processor's cache until they are packed
_FEWEST_ROWS, _MOST_ROWS = 256, 8192  # in one chunk


def _spans(expression: Expression) -> bool:
    return len(set(expression.slots())) > 1


def spelling_prices(atoms: Atoms) -> Doubles:
    """Of each atom and then of its negation."""
    return np.stack([atoms["price"], atoms["negated"]], axis=1).ravel()


def spans_columns(condition: Condition) -> bool:
    return _spans(condition.expression)


def plan_from(rules: Rules, spelt: Callable[[int], Condition]) -> Plan:
    return [(label, list(map(spelt, literals))) for label, literals in lines_of(rules)]


@attrs.frozen(eq=False)
class Vocabulary:
    """Literal 2a is `masks[a]` and 2a + 1 its complement. One that no condition spells costs infinity."""

    masks: Words
    prices: Doubles  # (2, masks)
    groups: Indices
    features: Features
    atoms: Atoms
    spellings: Indices  # (2, masks): twice an index into `atoms`, plus 1 if negated
    literals: Indices  # for each such spelling, its literal, or -1 if it is constant
    complete: bool
    extra: tuple[Condition, ...] = ()

    def condition(self, literal: int) -> Condition:
        first_extra = len(self.spellings[0])
        if literal >> 1 >= first_extra:
            return self.extra[(literal >> 1) - first_extra]
        return self.spelt(int(self.spellings[literal & 1, literal >> 1]))

    def spelt(self, spelling: int) -> Condition:
        return condition_of(self.features, self.atoms[spelling >> 1], bool(spelling & 1))

    def plans(self, lists: list[Rules]) -> list[Plan]:
        spelt = cache(self.condition)
        return [plan_from(rules, spelt) for rules in lists]

    @property
    def owners(self) -> Indices:
        """For each entry of `spellings`, the feature that it tests."""
        return np.asarray(self.atoms["feature"][self.spellings >> 1])

    @property
    def spans(self) -> Mask:
        """For each entry of `prices`, whether its condition reads several columns."""
        wide = np.array([_spans(feature.expression) for feature in self.features.members], bool)
        extra = np.array([list(map(spans_columns, self.extra))] * 2, bool)
        return np.concatenate([wide[self.owners], extra], axis=1)

    def plain(self, rows: Rows, layout: Layout) -> Vocabulary:
        """The atoms of the plain values alone, over other rows."""
        features, atoms, _ = _narrowed(self.features, self.atoms[self.features.plain[self.atoms["feature"]]])
        # To be any but one of very many categories is to be present, less a few unlucky rows.
        is_wide = np.array([span_of(each.scale)[1] >= LARGEST_SET_SCALE for each in features.members], bool)
        atoms["negated"][is_wide[atoms["feature"]] & (atoms["test"] == EQUAL)] = np.inf
        holds, present = _masks(features, atoms, rows, layout, np.zeros((0, 0)))
        return _merged(features, atoms, holds, present, layout.valid, False)

    def adding(self, added: Sequence[Condition], points: Points, layout: Layout) -> Vocabulary:
        """With an atom for each of some distinct conditions."""
        if not added:
            return self
        masks = np.array([layout.pack(points.holds(condition)) for condition in added])
        prices = [[condition.bits for condition in added], [np.inf] * len(added)]
        return attrs.evolve(
            self,
            masks=np.concatenate([self.masks, masks]),
            prices=np.concatenate([self.prices, prices], axis=1),
            groups=np.concatenate([self.groups, -1 - np.arange(len(added)) - len(self.extra)]),
            extra=(*self.extra, *added),
        )

    def emptied(self, layout: Layout) -> Vocabulary:
        """No atoms, over another layout."""
        nothing = np.zeros((2, 0), np.int64)
        masks = np.zeros((0, len(layout.valid)), np.int64)
        return Vocabulary(
            masks, np.zeros((2, 0)), nothing[0], self.features, self.atoms[:0], nothing, nothing[0], False
        )


def _rows_within(cells: int, features: Features) -> int:
    return max(_FEWEST_ROWS, cells // max(len(features.members), 1))


def _masks(
    features: Features, atoms: Atoms, rows: Rows, layout: Layout, values: Doubles
) -> tuple[Words, Words]:
    """Where each atom holds, and where each feature is present. `values` are those of the first rows."""
    presence = np.zeros(len(features.members), ATOM)
    presence["feature"], presence["test"] = np.arange(len(presence)), PRESENT
    every = np.concatenate([atoms, presence])
    tests = Tests.of(every["feature"], every["test"], every["constant"], every["members"])
    masks = np.empty((len(every), len(layout.valid)), np.int64)
    if values.shape[1] == len(rows):
        pack(values.take(layout.rows, axis=1), tests, masks, 0, 0)
    else:
        step = min(_rows_within(_SAMPLED_CELLS, features), _MOST_ROWS) // 64 * 64
        for start in range(0, len(layout.rows), step):
            chunk = rows.points.take(layout.rows[start : start + step])
            for first, block in features.blocks(chunk, _CACHED_CELLS // chunk.size):
                pack(block, tests, masks, first, start // 64)
    masks &= layout.valid
    return masks[: len(atoms)], masks[len(atoms) :]


def _classes(masks: Words, among: Indices) -> tuple[Indices, Indices]:
    """The first of each group of equal masks, and each mask's group. Hashes only find the candidates."""
    salt = mix(np.arange(1, masks.shape[1] + 1, dtype=np.uint64) * np.uint64(0xD6E8FEB86659FD93))
    blocks = np.array_split(masks.view(np.uint64), 1 + masks.size // _CACHED_CELLS)
    hashes = np.concatenate([mix(block + salt).sum(axis=1, dtype=np.uint64) for block in blocks])[among]
    _, firsts, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    leader = firsts[inverse]
    followers = np.flatnonzero(leader != np.arange(len(among)))
    unequal = followers[(masks[among[followers]] != masks[among[leader[followers]]]).any(axis=1)]
    leader[unequal] = unequal
    return np.unique(leader, return_inverse=True)


def _merged(
    features: Features, atoms: Atoms, holds: Words, present: Words, valid: Words, complete: bool
) -> Vocabulary:
    # Where a feature can be missing, a negation is not the complement and needs a mask of its own.
    gappy = np.flatnonzero((present != valid).any(axis=1)[atoms["feature"]])
    masks = np.concatenate([holds, present[atoms["feature"][gappy]] & ~holds[gappy]]) if len(gappy) else holds
    flips = masks[:, 0] & 1
    np.bitwise_xor(masks, valid, out=masks, where=flips[:, None] > 0)
    useful = np.flatnonzero(masks.any(axis=1))
    firsts, classes = _classes(masks, useful)
    own = np.full(len(masks), -1)
    own[useful] = 2 * classes + flips[useful]
    literals = np.stack([own[: len(atoms)], np.where(own < 0, -1, own ^ 1)[: len(atoms)]], axis=1)
    literals[gappy, 1] = own[len(atoms) :]
    literals, bits = literals.ravel(), spelling_prices(atoms)
    dearest_first = np.argsort(bits, kind="stable")[::-1]
    dearest_first = dearest_first[literals[dearest_first] >= 0]
    spellings = np.full(2 * len(firsts), -1)
    spellings[literals[dearest_first]] = dearest_first
    spellings = np.ascontiguousarray(spellings.reshape(-1, 2).T)
    sources = atoms[spellings.max(axis=0, initial=0) >> 1] if len(firsts) else atoms[:0]
    is_cut = (sources["test"] == AT_MOST) | (sources["test"] == BELOW)
    groups = np.where(is_cut, sources["feature"], len(features.members) + np.arange(len(firsts)))
    prices = np.where(spellings >= 0, bits[spellings], np.inf)
    return Vocabulary(masks[useful[firsts]], prices, groups, features, atoms, spellings, literals, complete)


def _narrowed(features: Features, atoms: Atoms) -> tuple[Features, Atoms, Indices]:
    """The features that the atoms use, the atoms renumbered in place to match, and the former numbers."""
    used, atoms["feature"] = np.unique(atoms["feature"], return_inverse=True)
    return features.take(used), atoms, used


def _screened(
    features: Features, atoms: Atoms, rows: Rows, values: Doubles, most: int
) -> tuple[Features, Atoms, Doubles]:
    """The plain and cheap atoms, and the `most` others that alone tell most about the labels of a sample."""
    layout = lay_out(attrs.evolve(rows, weights=np.ones(len(rows))), 1)
    masks = np.concatenate([_masks(features, atoms, rows, layout, values)[0], layout.valid[None]])
    starts = np.flatnonzero(np.diff(layout.labels, prepend=-1))
    inside = np.add.reduceat(np.bitwise_count(masks.view(np.uint64)), starts, axis=1, dtype=float)
    sides = np.stack([inside[:-1], inside[-1] - inside[:-1]]) + 1e-9
    told = (sides * np.log2(sides / sides.sum(axis=2, keepdims=True))).sum(axis=(0, 2))
    gains = (told - atoms["price"]).round(6)
    order = np.lexsort((-gains, atoms["feature"]))
    owners = atoms["feature"][order]
    is_among_best = np.arange(len(order)) - owners.searchsorted(owners) < TUNING.screened_alike
    best = order[is_among_best & ~features.plain[owners]]
    whole = features.plain.copy()
    whole[np.argsort(np.where(whole, np.inf, features.prices), kind="stable")[: TUNING.unscreened]] = True
    chosen = whole[atoms["feature"]]
    chosen[best[np.argsort(-gains[best], kind="stable")[:most]]] = True
    fewer, atoms, used = _narrowed(features, atoms[chosen])
    return fewer, atoms, values[used]


def build_vocabulary(features: Features, rows: Rows, layout: Layout, breadth: Breadth) -> Vocabulary:
    sample = rows.take(slice(min(TUNING.rows_for_constants, _rows_within(_SAMPLED_CELLS, features))))
    is_glanced = not features.closed and not sample.points.held
    first = sample.points.take(slice(_rows_within(_GLANCED_CELLS, features) if is_glanced else None))
    values = features.values(first)
    if ruled := with_rulers(features.members, values, rows.points):
        features = attrs.evolve(features, members=ruled)
        values = features.values(first)
    atoms, complete = choose_atoms(features, values, sample, breadth)
    if (~features.plain[atoms["feature"]]).sum() > breadth.derived_atoms:
        features, atoms, values = _screened(features, atoms, sample, values, breadth.derived_atoms)
        complete = False
    holds, present = _masks(features, atoms, rows, layout, values)
    return _merged(features, atoms, holds, present, layout.valid, complete)
