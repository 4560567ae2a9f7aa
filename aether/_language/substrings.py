"""The patterns that some texts hold, and which text holds which. Nothing here sees a label."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from aether._arrays import Doubles, Indices
from aether._language.patterns import CLASSES, KINDS, Pattern, as_pattern, belongs, item_bits, pattern_bits

Sought = tuple[str, Pattern]  # an operation and its parameter

_START, _END = "<start>", "<end>"
_LONGEST, _LONGEST_RUN, _LONGEST_LONE, _LONGEST_COUNTED = 16, 24, 3, 2
_TIMES = (2, 3, 4, 6, 9)
_COUNT_BITS = 6
# How each place of a pattern reads its character: as itself, or by its Kind, its Case or as a Non-digit.
_VIEWS = {"K": KINDS, "C": ("capital", "lowercase"), "N": ("non-digit",)}
_SHAPES = {
    *("K", "C", "N", "-K", "K-", "KK", "-N", "N-", "-C", "C-", "--K", "K--", "-K-", "K-K", "-KK", "--N"),
    *("-" * size for size in range(1, _LONGEST + 1)),
    *("K" * size for size in range(3, _LONGEST_RUN + 1)),
}


class Index(NamedTuple):
    """Pairs of a candidate and a row that has it. `bits` are rough prices, which only rank candidates."""

    candidates: Indices
    rows: Indices
    bits: Doubles
    sought: Callable[[int], Sought | None]


class _Found(NamedTuple):
    """The patterns of one shape: where each occurrence starts, by pattern and then by place."""

    shape: str
    starts: Indices
    patterns: Indices
    bits: Doubles  # of each pattern


class _Corpus:
    """The texts end to end, each between two marks, so that a prefix is a substring like any other."""

    def __init__(self, texts: Sequence[str], alphabet: str | None) -> None:
        joined = "".join(f"\0{text}\0" for text in texts).encode("utf-32-le", "surrogatepass")
        points, own = np.unique(np.frombuffer(joined, np.uint32), return_inverse=True)
        characters = list(map(chr, points.tolist()))
        self.items = [*characters, *CLASSES, _START, _END]
        self.bits = np.array([*(item_bits(item, alphabet) for item in self.items[:-2]), 1, 1])
        self.views = {"-": own}
        for view, names in _VIEWS.items():
            places = [(name, self.items.index(name)) for name in names]
            classes = [next((at for name, at in places if belongs(each, name)), -1) for each in characters]
            self.views[view] = np.array(classes)[own]
        sizes = np.array([len(text) + 2 for text in texts])
        self.rows, ends = np.arange(len(texts)).repeat(sizes), sizes.cumsum()
        for view, items in self.views.items():
            marks = np.arange(-2, 0) + len(self.items) if view == "-" else (-1, -1)
            items[ends - sizes], items[ends - 1] = marks

    def _extended(self, found: _Found, view: str) -> _Found:
        shape, width = found.shape + view, len(self.items)
        places = found.starts + len(found.shape)
        items = self.views[view].take(places, mode="wrap")  # past the last text lies the first one's start
        fits = (items >= 0) & ((items != width - 2) | (not found.shape))
        if shape.startswith("KKK"):  # a long pattern of classes is a run of one
            fits &= (items == self.views[view][found.starts]) & (items == self.views[view][places - 1])
        keys = (found.patterns * width + items)[fits]
        order = keys.argsort(kind="stable")
        is_new = np.diff(keys[order], prepend=-1) > 0
        parents, last = np.divmod(keys[order[is_new]], width)
        bits = found.bits[parents] + (0.5 if shape.startswith("KK") and len(shape) > 2 else self.bits[last])
        return _Found(shape, found.starts[fits][order], is_new.cumsum() - 1, bits)

    def shapes(self) -> Iterator[tuple[_Found, Indices]]:
        """Each with the first occurrence of each pattern in each row. Those of one row are not extended."""
        everywhere = np.arange(len(self.rows))
        pending = [_Found("", everywhere, 0 * everywhere, np.zeros(1))]
        while pending:
            shorter = pending.pop()
            for view in (view for view in self.views if shorter.shape + view in _SHAPES):
                if not len((found := self._extended(shorter, view)).starts):
                    continue
                firsts = np.flatnonzero(
                    np.diff(found.patterns * len(everywhere) + self.rows[found.starts], prepend=-1)
                )
                is_shared = np.bincount(found.patterns[firsts]) > 1
                is_kept = is_shared | (len(found.shape) <= _LONGEST_LONE and set(found.shape) == {"-"})
                yield found, firsts[is_kept[found.patterns[firsts]]] if len(found.shape) > 1 else firsts
                shared = is_shared[found.patterns]
                pending.append(found._replace(starts=found.starts[shared], patterns=found.patterns[shared]))

    def sought(self, shape: str, start: int, is_counted: bool) -> Sought | None:
        items = [self.items[self.views[view][at]] for at, view in enumerate(shape, start)]
        opens, closes = items[0] == _START, items[-1] == _END
        k = as_pattern(items[opens : len(items) - closes])
        if opens and closes:
            return ("is_text", k) if isinstance(k, str) else None
        op = "starts_with" if opens else "ends_with" if closes else "times_in" if is_counted else "contains"
        return (op, k) if k else None


def substrings(texts: Sequence[str], alphabet: str | None) -> Index:
    """What the texts contain, start with and end with; and what they contain several times."""
    corpus, total = _Corpus(texts, alphabet), 0
    candidates, rows, bits, starts = [], [], [], []
    kinds: list[tuple[str, bool]] = []
    for found, firsts in corpus.shapes():
        chosen = [(firsts, False)]
        if len(found.shape) == 1 or found.shape == "-" * _LONGEST_COUNTED:
            for times in _TIMES:
                early = firsts[firsts + times <= len(found.starts)]
                again = early + times - 1
                is_same_row = corpus.rows[found.starts[early]] == corpus.rows[found.starts[again]]
                chosen.append((early[is_same_row & (found.patterns[early] == found.patterns[again])], True))
        for pairs, is_counted in chosen:
            is_new = np.diff(found.patterns[pairs], prepend=-1) > 0
            candidates.append(total + is_new.cumsum() - 1)
            rows.append(corpus.rows[found.starts[pairs]])
            bits.append(found.bits[found.patterns[pairs[is_new]]] + _COUNT_BITS * is_counted)
            starts.append(found.starts[pairs[is_new]])
            kinds += [(found.shape, is_counted)] * len(bits[-1])
            total = len(kinds)
    places = np.concatenate(starts)

    def sought(candidate: int) -> Sought | None:
        shape, is_counted = kinds[candidate]
        return corpus.sought(shape, int(places[candidate]), is_counted)

    return Index(np.concatenate(candidates), np.concatenate(rows), np.concatenate(bits), sought)


# Digits are left out, since those of a serial number would tell how the table was sorted.
_LETTERS = r"[^\W\d_]"
_WORDS = (
    re.compile(rf"\b{_LETTERS}{{2,24}}\b|[^\w\s]"),
    re.compile(r"(?<!\S)[^\s\d]{2,24}(?!\S)"),  # with its punctuation
    re.compile(rf"(?=( {_LETTERS}{{1,4}} ))"),  # a short word is part of many others
)
_PIECES = re.compile(rf"{_LETTERS}+|\D|(\d)")
_LONGEST_AFFIX = 16
_FEWEST_ROWS = 5


def _affixes(text: str) -> Iterator[str]:
    """The starts of a text that end with a whole word or a sign."""
    for piece in _PIECES.finditer(text, 0, _LONGEST_AFFIX + 1):
        if piece[1] or piece.end() > _LONGEST_AFFIX:
            return
        yield text[: piece.end()]


def words(texts: Sequence[str]) -> Index:
    """The words, prefixes and suffixes that several of the texts have, which a reader of a table knows."""
    holders: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, text in enumerate(texts):
        for op, found in (
            ("contains", {word for pattern in _WORDS for word in pattern.findall(text)}),
            ("starts_with", set(_affixes(text))),
            ("ends_with", {affix[::-1] for affix in _affixes(text[: -_LONGEST_AFFIX - 2 : -1])}),
        ):
            for word in found:
                holders[op][word].append(row)
    shared = sorted(
        (op, k) for op, own in holders.items() for k, rows in own.items() if len(rows) >= _FEWEST_ROWS
    )
    lists = [holders[op][k] for op, k in shared]
    candidates = np.arange(len(shared)).repeat(np.array(list(map(len, lists)), int))
    rows = np.array([row for each in lists for row in each], np.int64)
    return Index(candidates, rows, np.array([pattern_bits(k) for _, k in shared]), shared.__getitem__)
