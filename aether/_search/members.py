"""Proposing `some item has A and B`: a beam over conjunctions of the members' own atoms.

An atom is a mask over all members of all rows. A conjunction is judged by how many members of each row pass
it, which is all that `some`, `every` and a count can see. The proposals then compete as ordinary features.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices, Mask
from aether._language.conditions import CUTS, Condition, conjunction_bits
from aether._language.constructions.quantifiers import Quantified, Quantifier
from aether._language.evaluator import Evaluator
from aether._language.features import Flag, Priced
from aether._language.information import entropy, split_gain
from aether._language.language import Language, member_families
from aether._language.prices import is_short
from aether._search.atoms import Features, condition_of, cut_atoms, features_of
from aether._search.layout import lay_out
from aether._search.rows import Rows
from aether._search.rule_lists import Points
from aether._search.rulers import Ruler, measured
from aether._search.tuning import TUNING, Breadth
from aether._search.vocabulary import Vocabulary, build_vocabulary
from aether.domains._batch import as_batch

Tests = tuple[Condition, ...]

# The ways to judge a row by its passing members, and the bits that each adds to the tests' own.
_QUANTIFIERS: tuple[Quantifier, ...] = ("some", "count", "count", "every")
_LEAST_PASSING = (1, 2, 3)
_QUANTIFIER_BITS = np.array([2.0, 6.0, 6.0, 3.0])[:, None]


def _bits(tests: Tests) -> float:
    return conjunction_bits([test.bits for test in tests])


class _Proposal(NamedTuple):
    saving: float  # in bits
    way: int  # an index into the quantifiers
    tests: Tests


def _distinct(members: Rows) -> tuple[Rows, Indices]:
    """Texts and trees are measured one at a time, and many members are alike. Gives each one's place too."""
    if not members.points.held:
        return members, np.arange(len(members))
    places: dict[object, int] = {}
    pairs = zip(members.points.exact_keys(), members.labels.tolist(), strict=True)
    copies = np.array([places.setdefault(pair, len(places)) for pair in pairs])
    return members.take(np.unique(copies, return_index=True)[1]), copies


@attrs.define
class _MemberAtoms:
    """The members of some rows, with every atom over them."""

    rows: Rows
    owners: Indices
    sizes: Indices
    points: Points  # the distinct members
    copies: Indices  # for each member, its place among those
    vocabulary: Vocabulary
    literals: Indices
    holds: Mask  # (members, literals)
    spelt: Callable[[int], Condition]

    @classmethod
    def of(cls, family: Quantified, language: Language, rows: Rows, breadth: Breadth) -> _MemberAtoms | None:
        outside = [field.expression.identity for field in family.outside]
        owners, inner, sizes = Evaluator(rows.points).members(family.scope.source.expression, *outside)
        if len(owners) > TUNING.most_members:  # whole rows only
            kept = max(int(owners[TUNING.most_members]), 1)
            return cls.of(family, language, rows.take(slice(kept)), breadth) if kept < len(rows) else None
        if not len(owners):
            return None
        members, copies = _distinct(Rows(as_batch(inner.slots), rows.labels[owners], np.ones(len(owners))))
        features = features_of(member_families(family, language, members), breadth, closed=True)
        if not features.members:
            return None
        layout = lay_out(members, 1)
        vocabulary = build_vocabulary(features, members, layout, breadth)
        if not len(literals := np.flatnonzero(np.isfinite(vocabulary.prices.T))):
            return None
        holds = (layout.unpack(vocabulary.masks)[:, literals >> 1] ^ (literals & 1).astype(bool))[copies]
        whole_sizes = np.nan_to_num(sizes, nan=-1).astype(np.int64)
        points, spelt = Points(members.points), cache(vocabulary.condition)
        return cls(rows, owners, whole_sizes, points, copies, vocabulary, literals, holds, spelt)

    def passing(self, tests: Tests) -> Mask:
        return self.points.cover(tests)[self.copies]

    def covered(self, found: _Proposal) -> Mask:
        counts = np.bincount(self.owners[self.passing(found.tests)], minlength=len(self.rows))
        return counts == self.sizes if _QUANTIFIERS[found.way] == "every" else counts > found.way


@attrs.frozen
class _Beam:
    """For the conjunctions that best tell the labels of the rows at `stake`."""

    members: _MemberAtoms
    stake: Mask
    weights: NDArray[np.float32]  # (labels, rows)
    width: int

    def _inside(self, chosen: Indices, holds: Mask) -> Doubles:
        """The weight of the rows that pass, by label, way and column of `holds` over the `chosen` members."""
        rows, starts, lengths = np.unique(self.members.owners[chosen], return_index=True, return_counts=True)
        counts: NDArray[np.integer] = holds[starts].astype(np.uint8 if lengths.max() < 256 else np.int32)
        for rank in range(1, lengths.max()):  # whole rows at a time, which is quicker than `add.reduceat`
            longer = np.flatnonzero(lengths > rank)
            counts[longer] += holds[starts[longer] + rank]
        weights, sizes = self.weights[:, rows], self.members.sizes
        at_least = [weights @ (counts >= n).astype(np.float32) for n in _LEAST_PASSING]
        whole = np.flatnonzero(lengths == sizes[rows])
        every = weights[:, whole] @ (counts[whole] == lengths[whole, None]).astype(np.float32)
        empty = self.weights[:, sizes == 0].sum(axis=1, keepdims=True)
        return np.stack([*at_least, every + empty], axis=1).astype(float)

    def _gains(self, chosen: Indices, holds: Mask) -> tuple[Doubles, Doubles]:
        """For each column: the bits that each way tells of the labels, and that the count itself does.

        The count is the better guide while tests are still to come, since `some` then holds nearly always.
        """
        inside, total = self._inside(chosen, holds), self.weights.sum(axis=1).astype(float)[:, None, None]
        gains = split_gain(inside, total)
        everywhere = np.broadcast_to(total, inside[:, :1].shape)
        by_count = -np.diff(inside[:, :-1], axis=1, prepend=everywhere, append=0)
        return gains, np.maximum(entropy(total)[0] - entropy(by_count).sum(axis=0), gains[-1])

    def _chosen(self, tests: Tests) -> Indices:
        return np.flatnonzero(self.members.passing(tests) & self.stake[self.members.owners])

    def _extended(self, tests: Tests) -> Iterator[tuple[float, _Proposal]]:
        """The most promising conjunctions with one test more, each with its promise."""
        members, vocabulary = self.members, self.members.vocabulary
        if not len(chosen := self._chosen(tests)):
            return
        holds = members.holds[chosen]
        gains, promise = self._gains(chosen, holds)
        bits = vocabulary.prices.T.ravel()[members.literals] + _bits(tests) + 1 - math.log2(len(tests) + 1)
        bits[holds.all(axis=0)] = np.inf
        savings, promise = gains - _QUANTIFIER_BITS - bits, (promise - bits).round(6)
        # Near-copies of one threshold would fill the beam.
        order = np.argsort(-promise, kind="stable")
        sides = 2 * vocabulary.groups[members.literals >> 1] + (members.literals & 1)
        order = order[np.sort(np.unique(sides[order], return_index=True)[1])]
        for at in dict.fromkeys([int(savings.max(axis=0).round(6).argmax()), *order[: self.width].tolist()]):
            if np.isfinite(bits[at]):
                way, test = int(savings[:, at].argmax()), members.spelt(int(members.literals[at]))
                yield float(promise[at]), _Proposal(float(savings[way, at]), way, (*tests, test))

    def _moved(self, others: Tests, cut: Condition) -> Iterator[_Proposal]:
        """The best places for a threshold, out of every gap between the members that pass the other tests."""
        features, chosen = self.members.vocabulary.features, self._chosen(others)
        index = [feature.expression for feature in features.members].index(cut.feature.expression)
        feature, constant = features.members[index], cut.constants[0]
        values = measured(feature, self.members.points.evaluate)[self.members.copies[chosen]]
        constant = feature.scale.position(constant) if isinstance(feature.scale, Ruler) else constant
        distinct = np.unique(values[np.isfinite(values)])
        middle, reach = int(distinct.searchsorted(constant)), TUNING.member_gaps // 2
        if len(distinct := distinct[max(middle - reach, 0) : middle + reach]) < 2:
            return
        upper = cut.operator in (">", ">=")
        atoms = cut_atoms(features, np.full(len(distinct) - 1, index), distinct[:-1], distinct[1:])
        gains, _ = self._gains(
            chosen, values[:, None] >= distinct[1:] if upper else values[:, None] <= distinct[:-1]
        )
        savings = gains - _QUANTIFIER_BITS - atoms["price"] - (_bits((*others, cut)) - cut.bits)
        for at in np.argsort(-savings.max(axis=0).round(6), kind="stable")[: TUNING.member_cuts].tolist():
            way = int(savings[:, at].argmax())
            yield _Proposal(float(savings[way, at]), way, (*others, condition_of(features, atoms[at], upper)))

    def _judged(self, tests: Tests) -> Iterator[_Proposal]:
        if tests and len(chosen := self._chosen(tests)):
            savings = (self._gains(chosen, np.ones((len(chosen), 1), bool))[0] - _QUANTIFIER_BITS)[:, 0]
            yield _Proposal(float(savings.max()) - _bits(tests), int(savings.argmax()), tests)

    def _revised(self, tests: Tests) -> Iterator[_Proposal]:
        """The conjunctions with one test dropped, or exchanged for a better one."""
        for test in tests:
            others = tuple(other for other in tests if other != test)
            yield from self._judged(others)
            yield from (found for _, found in self._extended(others))
            if test.operator in CUTS and not is_short(test.feature.scale):
                yield from self._moved(others, test)

    def run(self) -> list[_Proposal]:
        """The best first."""
        seen: dict[frozenset[Condition], _Proposal] = {}

        def ranked() -> list[_Proposal]:
            return sorted(seen.values(), key=lambda found: -round(found.saving, 6))

        beam: list[Tests] = [()]
        promised = -math.inf
        for depth in range(TUNING.most_member_tests):
            level = {frozenset(new[1].tests): new for tests in beam for new in self._extended(tests)}
            seen |= {key: found for key, (_, found) in level.items()}
            best = heapq.nlargest(self.width, level.values(), key=lambda new: new[0])
            if not best or (depth >= 2 and best[0][0] < promised):
                break
            beam, promised = [found.tests for _, found in best], best[0][0]
        revised: set[frozenset[Condition]] = set()
        for _ in range(self.width):
            # The best on each set of features, for a rival may lag only until its thresholds are moved.
            leaders = {
                frozenset(test.feature.name for test in found.tests): found for found in ranked()[::-1]
            }
            best_few = heapq.nlargest(
                TUNING.member_leaders, leaders.values(), key=lambda f: round(f.saving, 6)
            )
            if not (pending := [found.tests for found in best_few if frozenset(found.tests) not in revised]):
                break
            revised.add(frozenset(pending[0]))
            seen |= {frozenset(found.tests): found for found in self._revised(pending[0])}
        return ranked()


def _proposals(price: float, family: Quantified, members: _MemberAtoms, width: int) -> Iterator[Priced]:
    """The best on all rows. One that pays splits them, and a side that is still mixed is searched again."""
    rows = members.rows
    weights = ((rows.labels == np.unique(rows.labels)[:, None]) * rows.weights).astype(np.float32)
    everything = np.ones(len(rows), bool)
    pending, searched = [everything], set[bytes]()
    for _ in range(TUNING.member_rounds):
        pending = [stake for stake in pending if stake.tobytes() not in searched]
        mixed = [float(entropy(weights @ stake)) for stake in pending]
        if max(mixed, default=0) < 1:
            return
        stake = pending[int(np.argmax(mixed))]
        searched.add(stake.tobytes())
        found = _Beam(members, stake, weights * stake, width).run()
        if members.points.batch.held:
            found = [each for each in found if not _is_a_riddle(each.way, each.tests)]
        pays = bool(found) and found[0].saving > TUNING.member_share * max(mixed)
        for saving, way, tests in found[: 2 * width if pays else width // 2]:
            if saving > found[0].saving - TUNING.member_lag:
                own, feature = family.feature(_QUANTIFIERS[way], sorted(tests, key=_reading_order))
                yield price + own, feature
        if pays:  # a side of all rows lets an earlier winner be found again without this one's noise
            covered = members.covered(found[0])
            pending += [among & side for among in (stake, everything) for side in (covered, ~covered)]


def _is_a_riddle(way: int, tests: Tests) -> bool:
    """Of texts and trees, `not every node has A and not B` is an "or" that plain rules say better."""
    first, is_flag = tests[0], isinstance(tests[0].feature.scale, Flag)
    is_denial = first.operator in ("!=", "not in") or (is_flag and first._outcomes(0)[0])
    return _QUANTIFIERS[way] == "every" and (len(tests) > 1 or is_denial)


def _reading_order(test: Condition) -> tuple[int, bool, str]:
    return min(test.expression.slots()), test.operator in ("<", "<="), test.text


def member_proposals(
    price: float, family: Quantified, language: Language, rows: Rows, breadth: Breadth
) -> list[Priced]:
    """The features of one family that these rows suggest."""
    width = TUNING.member_beam if breadth != TUNING.patch else TUNING.member_beam // 4
    members = _MemberAtoms.of(
        family, language, rows.take(slice(TUNING.rows_for_members)), TUNING.member_atoms
    )
    return list(_proposals(price, family, members, width)) if members else []


def including(features: Features, proposed: Iterable[Priced]) -> Features:
    distinct = {feature: price for price, feature in proposed}
    return attrs.evolve(
        features,
        members=[*features.members, *distinct],
        prices=np.append(features.prices, list(distinct.values())),
        plain=np.append(features.plain, np.zeros(len(distinct), bool)),
    )


def with_members(features: Features, language: Language, rows: Rows, breadth: Breadth) -> Features:
    """The features, and the quantified ones that these rows suggest."""
    proposed = (member_proposals(*priced, language, rows, breadth) for priced in features.quantified)
    return including(features, chain.from_iterable(proposed))
