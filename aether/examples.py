"""Two small worlds to learn, each a type and a function that labels it."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations_with_replacement
from typing import Any

from aether import domains as d

__all__ = ["Board", "Card", "Hand", "legal", "poker", "poker_examples"]

RANKS, SUITS = "23456789TJQKA", "cdhs"

Board = d.Grid(d.Nominal("XO."), 3, 3)
Card = d.Record(rank=d.Ordinal(RANKS, top_also_low=True), suit=d.Nominal(SUITS))
Hand = d.SetOf(Card, size=5)


def legal(board: Sequence[Sequence[str]]) -> str:
    """How a game of tic-tac-toe, begun by X, ended on this board; "other" if it did not or could not."""
    diagonals = [[board[i][i] for i in range(3)], [board[i][2 - i] for i in range(3)]]
    lines = (*board, *zip(*board, strict=True), *diagonals)
    winners = {line[0] for line in lines if len(set(line)) == 1} - {"."}
    marks = Counter(cell for row in board for cell in row)
    if winners == {"X"} and marks["X"] == marks["O"] + 1:
        return "X won"
    if winners == {"O"} and marks["X"] == marks["O"]:
        return "O won"
    return "draw" if not winners and (marks["X"], marks["O"]) == (5, 4) else "other"


_STRAIGHTS = {frozenset(("A" + RANKS)[low : low + 5]) for low in range(10)}
_BY_GROUPS = {
    (4, 1): "four of a kind",
    (3, 2): "full house",
    (3, 1, 1): "three of a kind",
    (2, 2, 1): "two pair",
}


def poker(hand: Collection[Any]) -> str:
    """The class of five cards, each a rank and a suit."""
    ranks, suits = zip(*hand, strict=True)
    distinct = set(ranks)
    if len(distinct) < 5:
        return _BY_GROUPS.get(tuple(sorted(map(ranks.count, distinct), reverse=True)), "pair")
    if len(set(suits)) > 1:
        return "straight" if distinct in _STRAIGHTS else "high card"
    return (
        "royal flush" if distinct == set("TJQKA") else "straight flush" if distinct in _STRAIGHTS else "flush"
    )


def poker_examples(per_class: int = 5, *, seed: int = 0) -> list[tuple[frozenset[Any], str]]:
    """Up to `per_class` labelled hands of each class, each hand of a class as likely as any other."""
    draw = random.Random(seed)
    shapes: dict[str, list[tuple[str, ...]]] = {}
    for ranks in combinations_with_replacement(RANKS, 5):
        if len(set(ranks)) > 1:
            shapes.setdefault(poker(list(zip(ranks, "cdhsc", strict=True))), []).append(ranks)
        if len(set(ranks)) == 5:
            shapes.setdefault(poker([(rank, "c") for rank in ranks]), []).append(ranks)
    examples = []
    for label, choices in shapes.items():
        hands: dict[frozenset[Any], None] = {}
        while len(hands) < min(per_class, len(choices) * len(SUITS)):
            shape, suit = draw.choice(choices), draw.choice(SUITS)
            hand = {(rank, suit if "flush" in label else draw.choice(SUITS)) for rank in shape}
            if len(hand) == 5 and poker(hand) == label:
                hands[Hand.validate(hand)] = None
        examples += [(hand, label) for hand in hands]
    return examples
