"""New points made from old ones, for any domain.

Edits work on bare slots, each moved as its scalar says, and the domain then settles them into values again.
Working across the slots lets an edit relate fields that lie far apart, as by copying one into another.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.random import Generator

from aether._arrays import Indices, Mask
from aether.domains._base import Domain
from aether.domains._batch import Batch, Cell, Cells, Codes, as_batch, as_objects, is_held, objects, one_slot
from aether.domains._scalars import Scalar
from aether.domains._scalars.opaque import has_opaque, one_at_a_time
from aether.domains._scalars.text import Characters
from aether.domains._scalars.text_edits import reworded
from aether.domains._trees import Branching
from aether.domains._trees.nodes import Node

_REDRAW, _STEP, _LANDMARK, _COPY, _SWAP = _EDITS = range(5)
_FINEST_STEP = 1e-4  # of a real number, as a share of its longest
_TOGETHER_SHARE = 0.125
_OWN_EDIT_SHARE = 0.8  # a text or a tree that is redrawn keeps nothing of its parent
_FAR_EDITS = 3
_WAY_BITS = 53
_MOST_OPAQUE_DONORS = 16
_EXAMPLE_SHARE = 0.85  # of random texts and of donors; few strings of random characters get past a parser
_LONGEST_EXAMPLE = 2_000
_EDITS_OF_AN_EXAMPLE = (0.15, 0.5)


def donors(domain: Domain[object], n: int, random: Generator) -> Batch:
    """Random points to take cells from. Texts and trees are slow to make, so a few of them serve for all."""
    if n <= _MOST_OPAQUE_DONORS or not has_opaque(domain):
        return domain._draw(n, random)
    return domain._draw(_MOST_OPAQUE_DONORS, random).take(random.integers(_MOST_OPAQUE_DONORS, size=n))


@attrs.frozen(eq=False)
class Variation:
    """The edits that suit one domain, with the `Motion` of every slot as arrays."""

    domain: Domain[object]
    landmarks: Batch  # three points: the low ends, the high ends, and zero
    whole: Mask
    ordered: Mask
    opaque: Mask
    reach: Codes
    period: Codes
    kin: Indices  # the slots, with those of one kin together
    kin_start: Indices
    kin_count: Indices
    examples: Batch | None = None
    """What random texts are made from, where there are texts."""

    @classmethod
    def of(cls, domain: Domain[object]) -> Variation:
        motions = [slot.scalar._motion for slot in domain.slots]
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for place, motion in enumerate(motions):
            groups[motion.kin].append(place)
        start, count = np.empty((2, len(motions)), np.int64)
        first = 0
        for group in groups.values():
            start[group], count[group] = first, len(group)
            first += len(group)
        whole, ordered, opaque = np.array([(each.whole, each.ordered, each.opaque) for each in motions]).T
        reach, period = np.array([(each.reach, each.period) for each in motions], float).T
        landmarks = as_batch([objects(each.landmarks) for each in motions])
        kin = np.concatenate(list(groups.values()))
        return cls(domain, landmarks, whole, ordered, opaque, reach, period, kin, start, count)

    @cached_property
    def texts(self) -> list[int]:
        return [place for place, slot in enumerate(self.domain.slots) if isinstance(slot.scalar, Characters)]

    def after(self, examples: Batch) -> Variation:
        """With some inputs that show what the texts look like."""
        if not self.texts or not examples.size:
            return self
        # Thousands of edits are measured for each that is asked, so a long example lends only its ends.
        cells = examples.matrix().astype(object)
        for place in self.texts:
            half = max(_LONGEST_EXAMPLE, self.domain.slots[place].scalar.min_size + 1) // 2  # type: ignore[attr-defined]
            cells[place] = [
                cell[:half] + cell[-half:] if isinstance(cell, str) and len(cell) > 2 * half else cell
                for cell in cells[place]
            ]
        return attrs.evolve(self, examples=as_batch(cells))

    def _some_examples(self, n: int, random: Generator) -> tuple[Indices, Batch]:
        """Some of `n` places, and an example for each."""
        assert self.examples is not None
        places = np.flatnonzero(random.random(n) < _EXAMPLE_SHARE)
        return places, self.examples.take(random.integers(self.examples.size, size=len(places)))

    def _donors(self, n: int, random: Generator) -> Batch:
        drawn = donors(self.domain, n, random)
        if self.examples is None:
            return drawn
        places, examples = self._some_examples(n, random)
        is_text = np.isin(np.arange(len(drawn)), self.texts)[:, None] & ~np.isnan(examples.codes)
        return drawn.replaced(places, drawn.take(places).mixed(is_text, examples))

    def drawn(self, n: int, random: Generator) -> Batch:
        """Random points. With examples, most are those after a few edits."""
        if self.examples is None:
            return self.domain._draw(n, random)
        places, examples = self._some_examples(n, random)
        edited = self.redrawn(examples, random.uniform(*_EDITS_OF_AN_EXAMPLE, len(places)), random)
        points = Batch.join([edited, self.domain._draw(n - len(places), random)])
        return points.take(random.permutation(n))

    def worded(self, parents: Batch, words: Sequence[str], random: Generator) -> Batch:
        """Each parent with one of the words put into one of its texts, or taken out of it."""
        cells, single = parents.matrix().astype(object), one_at_a_time(random)
        for column in cells.T:
            if present := [place for place in self.texts if isinstance(column[place], str)]:
                place = single.choice(present)
                column[place] = reworded(column[place], single.choice(words), single)
        return self.domain._settle(as_batch(cells), random)

    def tweaked(self, parents: Batch, random: Generator) -> Batch:
        """One edit each to a slot: redraw it, step it, set it to a landmark, or copy or swap it with kin.

        Or step all its kin together, which keeps their equalities and differences.
        """
        n, each = parents.size, np.arange(parents.size)
        # Padding outnumbers the members of a short collection, so slots in use are preferred.
        slot = (random.random(parents.codes.shape) * np.where(np.isnan(parents.codes), 0.7, 1)).argmax(axis=0)
        other = self.kin[self.kin_start[slot] + random.integers(self.kin_count[slot])]
        step = self._steps(slot, random)
        drawn = self._donors(n, random)
        mark = random.integers(self.landmarks.size, size=n)
        edit = random.integers(len(_EDITS), size=n)
        if self.opaque.any():
            edit[self.opaque[slot] & (random.random(n) < _OWN_EDIT_SHARE)] = _STEP
        edit[(edit == _LANDMARK) & np.isnan(self.landmarks.codes[slot, mark])] = _REDRAW
        edit[(edit >= _COPY) & (other == slot)] = _REDRAW

        before, fresh = parents.matrix(), drawn.matrix()[slot, each]
        stepped = self._stepped(parents, slot, step, edit == _STEP, drawn, random)
        of_kin = before[other, each]
        options = [fresh, stepped, self.landmarks.matrix()[slot, mark], of_kin, of_kin]
        cells, swapped = before.astype(np.result_type(*options)), edit == _SWAP
        cells[other[swapped], each[swapped]] = before[slot, each][swapped]
        cells[slot, each] = np.choose(edit, options)

        together = np.flatnonzero((random.random(n) < _TOGETHER_SHARE) & ~is_held(parents.codes[slot, each]))
        moved = self._moved_together(parents.take(together), slot[together], step[together])
        return self.domain._settle(as_batch(cells).replaced(together, moved), random)

    def _steps(self, slot: Indices, random: Generator) -> Codes:
        """For each of these slots, a step up or down of any order of magnitude within its reach."""
        reach, n = self.reach[slot], len(slot)
        whole = np.ceil(reach ** np.maximum(random.uniform(-1, 1, n), 0) - 0.5).clip(1)
        size = np.where(self.whole[slot], whole, reach * _FINEST_STEP ** random.random(n))
        return np.asarray(size * random.choice((-1, 1), n))

    def _stepped(
        self, parents: Batch, slot: Indices, step: Codes, wanted: Mask, drawn: Batch, random: Generator
    ) -> Cells:
        """Each parent's cell in its slot, a step on. One that is held is edited by its own scalar."""
        codes = parents.codes[slot, np.arange(parents.size)]
        held = np.flatnonzero(wanted & is_held(codes) & self.whole[slot])
        if not len(held):
            return codes + step
        cells, single = (codes + step).astype(object), one_at_a_time(random)
        scalars = [each.scalar for each in self.domain.slots]
        for at, place in zip(held.tolist(), slot[held].tolist(), strict=True):
            own, source = parents.held[place], single.choice((parents, drawn)).held.get(place)
            other = None if source is None else source[single.randrange(len(source))]
            cells[at] = scalars[place]._edit(own[at], own[at] if other is None else other, single)
        return cells

    def _moved_together(self, parents: Batch, slot: Indices, step: Codes) -> Batch:
        moved = parents.codes + step
        with np.errstate(invalid="ignore"):
            moved = np.where(self.period[:, None] > 0, moved % self.period[:, None], moved)
        kin = self.kin_start[:, None] == self.kin_start[slot]
        return parents.mixed(kin & ~is_held(parents.codes), Batch(moved))

    def redrawn(self, parents: Batch, shares: Codes, random: Generator) -> Batch:
        """Each parent with about its share of the slots drawn afresh. A text or a tree is partly redrawn."""
        fresh = self._donors(parents.size, random)
        chosen = random.random(parents.codes.shape) < shares
        for place in np.flatnonzero(self.opaque).tolist():
            fresh = self._far(parents, fresh, place, shares, random)
        chosen[self.opaque] = True
        return self.domain._settle(parents.mixed(chosen, fresh), random)

    def _far(self, parents: Batch, fresh: Batch, place: int, shares: Codes, random: Generator) -> Batch:
        """`fresh`, but in one slot the parents' own cells, after more edits the greater the share."""
        scalar, single = self.domain.slots[place].scalar, one_at_a_time(random)
        cells, others = as_objects(parents[place]).copy(), as_objects(fresh[place])
        for at, edits in enumerate(random.binomial(2 * _FAR_EDITS, shares).tolist()):
            for _ in range(edits if cells[at] is not None and others[at] is not None else 0):
                edited = scalar._edit(cells[at], others[at], single)
                cells[at] = edited if scalar._holds(objects([edited]))[0] else cells[at]
        return fresh.with_slot(place, cells)

    def at_landmarks(self, parents: Batch, shares: Codes, random: Generator) -> Batch:
        """Each parent with about its share of the numbers moved to an end of their range, or to zero."""
        marks = random.choice(3, parents.codes.shape, p=(0.4, 0.5, 0.1))
        moved = as_batch(np.take_along_axis(self.landmarks.matrix(), marks, axis=1))
        chosen = (random.random(marks.shape) < shares) & ~np.isnan(moved.codes) & ~np.isnan(parents.codes)
        return self.domain._settle(parents.mixed(chosen, moved), random)

    def between(self, starts: Batch, ends: Batch, slots: Indices, random: Generator) -> Batch:
        """`starts`, with some slots moved part of the way to `ends`."""
        way, (a, b) = random.random(starts.size), (each.codes[slots] for each in (starts, ends))
        first, last = starts.matrix()[slots], ends.matrix()[slots]
        with np.errstate(invalid="ignore", over="ignore"):
            numbers = a + way * (b - a)
        numbers = np.where(self.whole[slots, None], np.floor(numbers + random.random(a.shape)), numbers)
        either = np.where(random.random(a.shape) < way, last, first)
        is_number = self.ordered[slots, None] & ~np.isnan(a) & ~np.isnan(b)
        moved = np.where(is_number & ~np.isnan(numbers), numbers, either)
        for row, at in np.argwhere(is_number & self.whole[slots, None] & (is_held(a) | is_held(b))).tolist():
            lo, hi = int(first[row, at]), int(last[row, at])
            moved[row, at] = lo + ((hi - lo) * int(way[at] * 2**_WAY_BITS) >> _WAY_BITS)
        cells = starts.matrix().astype(moved.dtype)
        cells[slots] = moved
        return self.domain._settle(as_batch(cells), random)

    def renumbered(self, point: Batch, old: float, numbers: Sequence[float]) -> Batch:
        """One point with each of `numbers` in place of the number `old`, wherever in it that stands."""
        edited = self.slot_by_slot(point, lambda scalar, cell: scalar._renumbered(cell, old, numbers))
        return self.domain._settle(edited, np.random.default_rng(0))

    def enclosed(self, point: Batch, n: int, random: Generator) -> Batch:
        """One point, up to `n` times for each of its trees, with some node put inside a new one."""
        single = one_at_a_time(random)

        def enclosings(scalar: Scalar[object], cell: Cell) -> Iterable[Cell]:
            if isinstance(scalar, Branching) and isinstance(cell, Node):
                yield from scalar._enclosings(cell, n, single)

        return self.domain._settle(self.slot_by_slot(point, enclosings), random)

    def slot_by_slot(self, point: Batch, edits: Callable[[Scalar[object], Cell], Iterable[Cell]]) -> Batch:
        """One point with each edit of each of its cells."""
        found = [point.take([])]
        for place, (slot, cell) in enumerate(zip(self.domain.slots, point.cells(0), strict=True)):
            if cell == cell and (cells := list(edits(slot.scalar, cell))):
                found.append(point.around(slice(place, place + 1), one_slot(cells)))
        return Batch.join(found)

    def shrunk(self, parents: Batch) -> Batch:
        """Every value that is a step simpler than one of the parents."""
        return Batch.join([parents.take([]), *map(self.domain._shrink, parents.points())]).distinct()
