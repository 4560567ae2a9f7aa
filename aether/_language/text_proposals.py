"""Which patterns are worth a search, out of all that some labelled texts hold. No price depends on this.

A pattern may matter only beside another condition. So the rows are split by the best test again and again,
as for a decision tree, and every part that is still mixed proposes its own best patterns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, combinations, compress, islice, zip_longest

import attrs
import numpy as np

from aether._arrays import Doubles, Indices, Mask
from aether._language.information import entropy, split_gain
from aether._language.offers import Sample
from aether._language.patterns import GAP, KINDS, Pattern, as_pattern, kind_of, set_bits
from aether._language.substrings import Index, Sought, substrings, words

_MOST_CHARACTERS, _MOST_IN_A_TABLE = 100_000, 400_000  # of all texts that are read
_LONGEST_READ = 2_000  # of a longer text, the two ends are read
_MOST_LABELS = 8
_EACH_PART, _ALIKE = 32, 3  # so many from a part, and so many of them that hold on the same rows
_THRIFT = 0.4  # what a bit of a price counts here: a dear pattern may be needed all the same
_ORDERED = 14  # substrings of which every pair is tried, one before the other
_PAIRS = 4
_MATED_SHARE = 0.2
_MOST_SPLITTING_SLOTS, _SPLIT_BITS = 64, 10
_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)
_MOST_CHARACTERS_ALONE = 128
_LARGEST_SET = 12
_SURE_BITS = 4


_gains = partial(split_gain, axis=-1)  # weights here have a column for each label


@attrs.frozen(eq=False)
class Texts:
    """The labelled texts of a sample, and cuts on its other slots by which they may be split too."""

    texts: list[str]
    labels: Indices
    weights: Doubles  # (rows, labels)
    cuts: Mask  # (cuts, rows)

    @classmethod
    def of(cls, cells: Sequence[str | None], sample: Sample, in_table: bool) -> Texts:
        rows = np.flatnonzero([cell is not None for cell in cells])
        sizes = np.array([len(cells[row] or "") for row in rows.tolist()])
        most = _MOST_IN_A_TABLE if in_table else _MOST_CHARACTERS
        read = np.minimum(sizes, _LONGEST_READ).cumsum() <= most
        rows, half = rows[read], _LONGEST_READ // 2
        texts = [str.__str__(cells[row] or "") for row in rows.tolist()]
        texts = [text if len(text) <= _LONGEST_READ else text[:half] + text[-half:] for text in texts]
        ranks = np.argsort(np.argsort(-np.bincount(sample.labels[rows]), kind="stable"))
        labels = np.minimum(ranks[sample.labels[rows]], _MOST_LABELS - 1)
        weights = (labels[:, None] == np.arange(labels.max(initial=0) + 1)) * sample.weights[rows, None]
        numbers = np.nan_to_num(np.vstack([sample.points.codes[:_MOST_SPLITTING_SLOTS, rows], sizes[read]]))
        marks = np.sort(numbers, axis=1)[:, (np.array(_SHARES if len(rows) else ()) * len(rows)).astype(int)]
        return cls(texts, labels, weights, np.vstack(list(numbers[:, None] <= marks[:, :, None])))

    @cached_property
    def characters(self) -> tuple[list[str], Mask]:
        """All that occur, in order, and which text has which."""
        joined = np.frombuffer("".join(self.texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        points, own = np.unique(joined, return_inverse=True)
        has = np.zeros((len(self.texts), len(points)), bool)
        has[np.arange(len(self.texts)).repeat(list(map(len, self.texts))), own] = True
        return list(map(chr, points.tolist())), has

    def commonest(self) -> list[str]:
        characters, has = self.characters
        return [characters[at] for at in np.argsort(-has.sum(axis=0), kind="stable").tolist()]


@attrs.frozen(eq=False)
class _Part:
    """Some of the rows, with their pairs of the index."""

    sample: Texts
    stake: Mask
    index: Index

    def narrowed(self, stake: Mask) -> _Part:
        kept = stake[self.index.rows]
        index = self.index._replace(candidates=self.index.candidates[kept], rows=self.index.rows[kept])
        return _Part(self.sample, stake, index)

    def scores(self, masks: Mask, bits: Doubles | float) -> Doubles:
        weights = self.sample.weights * self.stake[:, None]
        return np.asarray(_gains(masks @ weights, weights.sum(axis=0)) - _THRIFT * bits).round(6)

    def holders(self, candidate: int) -> Mask:
        mask = np.zeros(len(self.stake), bool)
        mask[self.index.rows[slice(*self.index.candidates.searchsorted([candidate, candidate + 1]))]] = True
        return mask

    def best(self) -> Iterator[tuple[float, int, Sought]]:
        """The candidates with their scores, the best first."""
        candidates, rows, bits, sought = self.index
        firsts = np.flatnonzero(np.diff(candidates, prepend=-1))
        if not len(firsts):
            return
        weights, present = self.sample.weights, candidates[firsts]
        inside = np.stack([np.add.reduceat(each[rows], firsts) for each in weights.T], axis=1)
        gains = _gains(inside, self.stake @ weights)
        scores = np.where(gains > 1e-6, gains - _THRIFT * bits[present], -np.inf).round(6)
        signs, alike = np.add.reduceat(np.sqrt(np.arange(len(weights)) + 0.3)[rows], firsts), Counter[float]()
        for at in np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()].tolist():
            if alike[signs[at]] < _ALIKE and (found := sought(present[at])):
                alike[signs[at]] += 1
                yield scores[at], present[at], found

    def ordered(self, pieces: Sequence[tuple[str, float]]) -> list[tuple[float, Mask, Sought]]:
        """The best tests that one of these substrings, each with its bits, comes before another."""
        texts = list(compress(self.sample.texts, self.stake))
        firsts, lasts = np.full((2, len(pieces), len(self.stake)), -1)
        firsts[:, self.stake] = [[text.find(piece) for text in texts] for piece, _ in pieces]
        lasts[:, self.stake] = [[text.rfind(piece) for text in texts] for piece, _ in pieces]
        sizes, bits = np.array([(len(piece), own) for piece, own in pieces]).T
        ends = firsts + sizes[:, None]
        masks = ((firsts >= 0)[:, None] & (ends[:, None] <= lasts)).reshape(-1, len(self.stake))
        scores = self.scores(masks, (bits[:, None] + bits).ravel() + 4)
        scores[:: len(pieces) + 1] = -np.inf  # a count says that
        found: list[tuple[float, Mask, Sought]] = []
        for at in np.argsort(-scores, kind="stable")[:_PAIRS].tolist():
            first, second = divmod(at, len(pieces))
            found.append((scores[at], masks[at], ("contains", (*pieces[first][0], GAP, *pieces[second][0]))))
        return found

    def alphabets(self) -> Iterator[tuple[float, Mask, Sought]]:
        """For each label, the test that a text has only the characters which that label's texts have."""
        labels, (characters, has) = self.sample.labels, self.sample.characters
        for label in np.unique(labels[self.stake]).tolist():
            own = has[self.stake & (labels == label)].any(axis=0)
            for items in _covers(list(compress(characters, own))):
                is_other = [each not in items and kind_of(each) not in items for each in characters]
                mask = has[:, is_other].sum(axis=1) == 0
                yield float(self.scores(mask, set_bits(items))), mask, ("has_only", items)


def _covers(characters: Sequence[str]) -> list[Pattern]:
    """Short lists of characters and classes that hold all of these: a close one and a loose one."""
    kinds = {kind: [each for each in characters if kind_of(each) == kind] for kind in KINDS}
    found = []
    for most_alone in (8, 3, 1):
        limits = {kind: min(most_alone, 3) if kind == "digit" else most_alone for kind in kinds}
        whole = [kind for kind, own in kinds.items() if len(own) > limits[kind]]
        items = [*whole, *(each for kind, own in kinds.items() if kind not in whole for each in own)]
        if 0 < len(items) <= _LARGEST_SET and len(whole) < len(KINDS):
            found.append(as_pattern(items))
    return list(dict.fromkeys(found))


def _proposed_by(part: _Part, in_table: bool) -> tuple[list[Sought], Mask]:
    """The best tests on a part, and the rows on which the very best holds."""
    best = list(islice(part.best(), _EACH_PART * 2))
    others = [(score, part.holders(candidate), sought) for score, candidate, sought in best[:1]]
    if not in_table:
        plain = ((k, at) for _, at, (op, k) in best if op == "contains" and isinstance(k, str))
        pieces = sorted(((k, part.index.bits[at]) for k, at in plain), key=lambda piece: len(piece[0]) > 3)
        others += [*(part.ordered(pieces[:_ORDERED]) if len(pieces) > 1 else ()), *part.alphabets()]
    ranked = sorted([*others, *best[:_EACH_PART]], key=lambda each: -each[0])
    cuts = part.scores(part.sample.cuts, _SPLIT_BITS)
    splits = [(cuts.max(), part.sample.cuts[cuts.argmax()]), *(each[:2] for each in others)]
    splits = [split for split in splits if 0 < (split[1] & part.stake).sum() < part.stake.sum()]
    _, split = max(splits, key=lambda split: split[0], default=(0, part.stake))
    return [sought for *_, sought in ranked], split


def proposals(sample: Texts, alphabet: str | None, in_table: bool, parts: int) -> list[Sought]:
    """The best first, from so many parts of the rows. In a table, only words, prefixes and suffixes."""
    if not sample.texts:
        return []
    index = words(sample.texts) if in_table else substrings(sample.texts, alphabet)
    pending, found = [_Part(sample, np.ones(len(sample.texts), bool), index)], []
    for _ in range(parts):
        mixed = [float(entropy(part.stake @ sample.weights)) for part in pending]
        if max(mixed, default=0) < 1:
            break
        part = pending.pop(int(np.argmax(mixed)))
        own, split = _proposed_by(part, in_table)
        found.append(own)
        if not split[part.stake].all():
            pending += [part.narrowed(part.stake & side) for side in (split, ~split)]
    in_turns = filter(None, chain.from_iterable(zip_longest(*found)))
    # Single characters that tell nothing yet are what `discover` tries against a rule.
    common = [] if in_table else sample.commonest()[:_MOST_CHARACTERS_ALONE]
    return list(dict.fromkeys([*in_turns, *(("contains", each) for each in common)]))


def has_telling_word(sample: Texts) -> bool:
    """Whether the best word of a table's column beats what the best of so many would gain by chance."""
    index = words(sample.texts)
    if not len(index.bits):
        return False
    # A row of a sample may stand for many, but is the evidence of one.
    weights = sample.weights * min(1, len(sample.texts) / sample.weights.sum())
    inside = np.stack(
        [np.bincount(index.candidates, each[index.rows]) for each in weights.T], axis=1, dtype=float
    )
    chance = np.log2(len(index.bits)) + _SURE_BITS + weights.shape[1]
    return bool(_gains(inside, weights.sum(axis=0)).max() > chance)


def has_telling_gaps(cells: Sequence[str | None], sample: Sample) -> bool:
    """Whether it tells more of the labels than chance would that a text is missing."""
    shares = sample.weights * min(1, len(cells) / sample.weights.sum())
    is_gap = np.array([cell is None for cell in cells])
    everywhere = np.bincount(sample.labels, shares).astype(float)
    in_gaps = np.bincount(sample.labels, shares * is_gap).astype(float)
    return bool(_gains(in_gaps, everywhere) > 2 * _SURE_BITS + len(everywhere))


def balances(sample: Texts) -> list[tuple[str, str]]:
    """The pairs of signs, such as brackets, for which it tells most whether there are as many of each."""
    if not sample.texts:
        return []
    signs = sorted([each for each in sample.commonest() if not each.isalnum()][:_ORDERED])
    if len(signs) < 2:
        return []
    counts = np.array([[text.count(sign) for text in sample.texts] for sign in signs])
    pairs = list(combinations(range(len(signs)), 2))
    level = np.array([counts[a] == counts[b] for a, b in pairs])
    gains = _gains(level @ sample.weights, sample.weights.sum(axis=0)).round(6)
    # Of signs that seldom pair up, unequal counts would be a riddle for having one or the other.
    has_one = np.array([counts[a] + counts[b] > 0 for a, b in pairs])
    are_mates = (level & has_one).sum(axis=1) >= np.maximum(_MATED_SHARE * has_one.sum(axis=1), 2)
    best = (pairs[at] for at in np.argsort(-gains, kind="stable").tolist() if are_mates[at])
    return [(signs[a], signs[b]) for a, b in islice(best, _PAIRS)]
