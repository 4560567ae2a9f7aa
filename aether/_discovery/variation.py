"""New points made from old ones. Edits work on bare slots; `settle` makes values of the domain again."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from aether._language.conditions import Mask
from aether._language.features import is_numeric, is_ordered, is_whole, span_of
from aether.domains._base import Codes, Domain, Indices
from aether.domains._collections import Collection, Grid, SetOf
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Categories, Interval, Scalar
from aether.domains._table import Table

_FINEST_STEP = 1e-4  # of a real number, as a share of its longest
_OPEN_REACH = 1e3
_TOGETHER_SHARE = 0.125


def parts_of(record: Record, codes: Codes) -> list[tuple[Domain[Any], Codes]]:
    """Each field's domain, with its slots."""
    blocks = np.split(codes, np.cumsum([len(part.slots) for part in record.parts])[:-1])
    return list(zip(record.parts, blocks, strict=True))


def settle(domain: Domain[Any], codes: Codes, random: Generator) -> Codes:
    """The standard codes of values near `codes`. What is invalid or absent is drawn afresh."""
    if isinstance(domain, Scalar):
        valid = domain._holds(codes[0])
        if isinstance(domain, Categories):
            valid &= (codes[0] < domain.count) & (codes[0] == np.floor(codes[0]))
        return _redrawn(domain, codes, np.flatnonzero(~valid), random)
    if isinstance(domain, Table | Grid):
        return settle(domain.inner if isinstance(domain, Table) else domain._nested, codes, random)
    if isinstance(domain, Record):
        return np.concatenate([settle(*part, random) for part in parts_of(domain, codes)])
    if isinstance(domain, Maybe):
        present = np.flatnonzero(~np.isnan(codes[0]))
        inner = settle(domain.inner, codes[len(codes) - len(domain.inner.slots) :, present], random)
        return domain._spread(present, inner, codes.shape[1])
    assert isinstance(domain, Collection)
    return _settle_members(domain, codes, random)


def _redrawn(domain: Domain[Any], codes: Codes, columns: Indices, random: Generator) -> Codes:
    if len(columns):
        codes = codes.copy()
        codes[:, columns] = domain._draw(len(columns), random)
    return codes


def _settle_members(domain: Collection[Any], codes: Codes, random: Generator) -> Codes:
    if domain.varies:
        codes = np.concatenate([settle(domain.slots[0].scalar, codes[:1], random), codes[1:]])
    lengths, block = domain._unpack(codes)
    codes = domain._pack(lengths, settle(domain.element, block[:, domain._filled(lengths)], random))
    if not isinstance(domain, SetOf):
        return codes
    repeats = domain._repeats(codes)
    if not domain.varies:
        return _redrawn(domain, codes, np.flatnonzero(repeats.any(axis=1)), random)
    # Dropping a repeat is also how a set loses a member other than its last.
    kept = domain._filled(lengths)
    kept[:, 1:] &= ~repeats
    return domain._pack(kept.sum(axis=1), domain._unpack(codes)[1][:, kept])


@attrs.frozen(eq=False)
class Variation:
    """The edits that suit one domain, with what they need to know about each slot."""

    domain: Domain[Any]
    landmarks: Codes  # (3, slots): each end, and zero; NaN for categories and open ends
    whole: Mask
    ordered: Mask
    reach: Codes  # the longest step
    period: Codes  # how many categories there are; 0 for numbers
    kin: Indices  # the slots, with those of one type together
    kin_start: Indices
    kin_count: Indices

    @classmethod
    def of(cls, domain: Domain[Any]) -> Variation:
        scalars = [slot.scalar for slot in domain.slots]
        lo, hi = np.array([span_of(scalar) for scalar in scalars], float).T
        marks = np.stack([lo, hi, np.clip(0, lo, hi)])
        marks[~(np.isfinite(marks) & [isinstance(scalar, Interval) for scalar in scalars])] = np.nan
        groups: dict[object, list[int]] = defaultdict(list)
        for place, scalar in enumerate(scalars):
            groups["number" if is_numeric(scalar) else scalar].append(place)
        kin, start, count = np.concatenate(list(groups.values())), *np.empty((2, len(scalars)), np.int64)
        first = 0
        for group in groups.values():
            start[group], count[group] = first, len(group)
            first += len(group)
        reach = np.nan_to_num(hi / 4 - lo / 4, posinf=_OPEN_REACH)
        period = np.where([isinstance(scalar, Categories) for scalar in scalars], hi + 1, 0)
        whole, ordered = np.array([(is_whole(scalar), is_ordered(scalar)) for scalar in scalars]).T
        return cls(domain, marks, whole, ordered, reach, period, kin, start, count)

    def tweaked(self, parents: Codes, random: Generator) -> Codes:
        """One edit each to a slot: redraw it, step it, set it to a landmark, or copy or swap it with kin.

        Or step all its kin together, which keeps their equalities and differences.
        """
        codes, n = parents.copy(), parents.shape[1]
        each = np.arange(n)
        # Padding outnumbers the members of a short collection, so slots in use are preferred.
        slot = (random.random(codes.shape) * np.where(np.isnan(codes), 0.7, 1)).argmax(axis=0)
        other = self.kin[self.kin_start[slot] + random.integers(self.kin_count[slot])]
        old, whole = codes[slot, each], self.whole[slot]
        step = np.where(
            whole,
            np.ceil(self.reach[slot] ** np.maximum(random.uniform(-1, 1, n), 0) - 0.5).clip(1),
            self.reach[slot] * _FINEST_STEP ** random.random(n),
        )
        step *= random.choice((-1, 1), n)
        fresh = self.domain._draw(n, random)[slot, each]
        landmark = self.landmarks[random.integers(3, size=n), slot]
        edits = [
            fresh,
            old + step,
            np.where(np.isnan(landmark), fresh, landmark),
            *[np.where(other == slot, fresh, codes[other, each])] * 2,
        ]
        edit = random.integers(len(edits), size=n)
        swapped = edit == len(edits) - 1
        codes[other[swapped], each[swapped]] = old[swapped]
        codes[slot, each] = np.choose(edit, edits)
        together = random.random(n) < _TOGETHER_SHARE
        kin = self.kin_start[:, None] == self.kin_start[slot[together]]
        moved = parents[:, together] + kin * step[together]
        with np.errstate(invalid="ignore"):
            codes[:, together] = np.where(self.period[:, None] > 0, moved % self.period[:, None], moved)
        return self.settled(codes, random)

    def redrawn(self, parents: Codes, shares: Codes, random: Generator) -> Codes:
        """Each parent with about its share of the slots drawn afresh."""
        fresh = self.domain._draw(parents.shape[1], random)
        return self.settled(np.where(random.random(parents.shape) < shares, fresh, parents), random)

    def at_landmarks(self, parents: Codes, shares: Codes, random: Generator) -> Codes:
        """Each parent with about its share of the numbers moved to an end of their range, or to zero."""
        marks = random.choice(3, parents.shape, p=(0.4, 0.5, 0.1))
        moved = self.landmarks[marks, np.arange(len(parents))[:, None]]
        chosen = (random.random(parents.shape) < shares) & ~np.isnan(moved + parents)
        return self.settled(np.where(chosen, moved, parents), random)

    def between(self, starts: Codes, ends: Codes, slots: Indices, random: Generator) -> Codes:
        """`starts`, with some slots moved part of the way to `ends`."""
        codes, way = starts.copy(), random.random(starts.shape[1])
        a, b = starts[slots], ends[slots]
        numbers = a + way * (b - a)
        numbers = np.where(self.whole[slots, None], np.floor(numbers + random.random(a.shape)), numbers)
        either = np.where(random.random(a.shape) < way, b, a)
        codes[slots] = np.where(self.ordered[slots, None] & ~np.isnan(numbers), numbers, either)
        return self.settled(codes, random)

    def settled(self, codes: Codes, random: Generator) -> Codes:
        return settle(self.domain, codes, random)
