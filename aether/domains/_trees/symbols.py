"""What follows from the productions of a grammar alone: which symbols end, recurse and stand below which."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from itertools import product
from typing import TypeVar

import attrs

from aether._errors import DomainError
from aether.domains._trees.nodes import Node, Production, Role, expanded, pieces

T = TypeVar("T")
Productions = tuple[tuple[str, tuple[str, ...]], ...]

MANY = 2


def symbols_in(expansion: str) -> list[str]:
    return [piece for piece, role in pieces(expansion) if role]


@lru_cache(maxsize=1 << 12)
def children_of(expansion: str) -> dict[Role, str]:
    """The symbol in each role."""
    return {role: piece for piece, role in pieces(expansion) if role}


@attrs.frozen(eq=False, slots=False)
class Symbols:
    """The analysis of some rules, shared by every grammar that has them."""

    rules: Mapping[str, tuple[str, ...]]
    _languages: dict[tuple[str, int], list[Node] | None] = attrs.Factory(dict)

    def _settled(self, start: T, step: Callable[[str, Mapping[str, T]], T]) -> dict[str, T]:
        """For each symbol, the value that no further `step` changes."""
        values, changed = dict.fromkeys(self.rules, start), True
        while changed:
            changed = False
            for symbol in reversed(values):  # grammars are mostly written from the top down
                if (value := step(symbol, values)) != values[symbol]:
                    values[symbol], changed = value, True
        return values

    @staticmethod
    def _cost(expansion: str, costs: Mapping[str, tuple[float, float]]) -> tuple[float, float]:
        parts = [costs[piece] if role else (len(piece), 0) for piece, role in pieces(expansion)]
        length = sum(length for length, _ in parts)
        return length, math.inf if math.isinf(length) else 1 + max((height for _, height in parts), default=0)

    @cached_property
    def least(self) -> dict[str, tuple[float, float]]:
        """The length of each symbol's shortest text, and the height of its tree."""
        return self._settled(
            (math.inf, math.inf),
            lambda symbol, costs: min(self._cost(each, costs) for each in self.rules[symbol]),
        )

    @cached_property
    def below(self) -> dict[str, frozenset[str]]:
        def step(symbol: str, below: Mapping[str, frozenset[str]]) -> frozenset[str]:
            children = {child for expansion in self.rules[symbol] for child in symbols_in(expansion)}
            return frozenset(children).union(*(below[child] for child in children))

        return self._settled(frozenset[str](), step)

    def recurses(self, symbol: str, expansion: str) -> bool:
        return any(symbol in self.below[child] for child in symbols_in(expansion))

    @cached_property
    def endings(self) -> dict[str, list[str]]:
        """The expansions by which each symbol's recursion comes to an end."""
        return {
            symbol: [each for each in expansions if not self.recurses(symbol, each)]
            or [self.shortest(symbol)]
            for symbol, expansions in self.rules.items()
        }

    def shortest(self, symbol: str) -> str:
        return min(self.rules[symbol], key=lambda expansion: self._cost(expansion, self.least))

    @cached_property
    def runs(self) -> frozenset[str]:
        """The symbols that only repeat single characters, one more at each step."""

        def is_character(text: str) -> bool:
            """Whether it is one, or is a symbol of which every expansion is."""
            is_finite_symbol = symbols_in(text) == [text] and not self.is_endless(text)
            return len(text) == 1 or (is_finite_symbol and all(map(is_character, self.rules[text])))

        def adds_one(symbol: str, expansion: str) -> bool:
            is_first = expansion.startswith(symbol)
            rest = expansion.removeprefix(symbol) if is_first else expansion.removesuffix(symbol)
            return rest != expansion and is_character(rest)

        return frozenset(
            symbol
            for symbol, expansions in self.rules.items()
            if symbol in self.below[symbol]
            and all(adds_one(symbol, each) for each in expansions if self.recurses(symbol, each))
        )

    @cached_property
    def recursive(self) -> frozenset[str]:
        """The symbols that can contain themselves, but for the runs."""
        return frozenset(symbol for symbol in self.rules if symbol in self.below[symbol]) - self.runs

    def is_endless(self, symbol: str) -> bool:
        return any(each in self.below[each] for each in (symbol, *self.below[symbol]))

    @cached_property
    def aliases(self) -> frozenset[str]:
        """The symbols that only stand for another."""
        return frozenset(
            name for name, (first, *rest) in self.rules.items() if not rest and symbols_in(first) == [first]
        )

    def spans(self, outer: str, inner: str) -> bool:
        """Whether one symbol is another under a chain of aliases."""
        while outer != inner and outer in self.aliases:
            (outer,) = self.rules[outer]
        return outer == inner

    @cached_property
    def forks(self) -> frozenset[str]:
        """The symbols of which some expansion has several children that may recurse."""
        deep = {symbol for symbol in self.rules if self.recursive & self.below[symbol]}
        return frozenset(
            symbol
            for symbol, expansions in self.rules.items()
            if any(sum(child in deep for child in symbols_in(each)) > 1 for each in expansions)
        )

    @cached_property
    def words(self) -> dict[tuple[str, str], Node]:
        """One node for each expansion without symbols, which all trees share."""
        plain = ((name, each) for name in self.rules for each in self.rules[name] if not symbols_in(each))
        return {(symbol, each): expanded(symbol, each, {}, symbol in self.runs) for symbol, each in plain}

    @cached_property
    def productions(self) -> tuple[Production, ...]:
        return tuple((symbol, expansions, symbol in self.runs) for symbol, expansions in self.rules.items())

    @cached_property
    def most(self) -> dict[str, dict[str, int]]:
        """How often a symbol can stand below another: once or `MANY` times."""

        def step(symbol: str, most: Mapping[str, dict[str, int]]) -> dict[str, int]:
            found: dict[str, int] = {}
            for expansion in self.rules[symbol]:
                times: dict[str, int] = {}
                for child in symbols_in(expansion):
                    own = [] if child == symbol and symbol in self.runs else [(child, 1)]
                    for name, count in (*own, *most[child].items()):
                        times[name] = min(times.get(name, 0) + count, MANY)
                found |= {name: max(count, found.get(name, 0)) for name, count in times.items()}
            return found

        return self._settled(dict[str, int](), step)

    @cached_property
    def certain(self) -> dict[str, frozenset[str]]:
        """The symbols that stand below each one, whichever expansions are taken."""

        def step(symbol: str, certain: Mapping[str, frozenset[str]]) -> frozenset[str]:
            children = map(symbols_in, self.rules[symbol])
            return frozenset.intersection(
                *(frozenset(each).union(*map(certain.__getitem__, each)) for each in children)
            )

        return self._settled(frozenset(self.rules), step)

    def language(self, symbol: str, most: int) -> list[Node] | None:
        """A tree for each text of a symbol, in the order of the rules; None if there are more than `most`."""
        if (symbol, most) not in self._languages:
            recurses = symbol in self.below[symbol]
            self._languages[symbol, most] = None if recurses else self._listed(symbol, most)
        return self._languages[symbol, most]

    def _listed(self, symbol: str, most: int) -> list[Node] | None:
        found: dict[Node, None] = {}
        for expansion in self.rules[symbol]:
            options = {role: self.language(piece, most) or [] for piece, role in pieces(expansion) if role}
            if not 0 < math.prod(map(len, options.values())) <= most:
                return None
            for children in product(*options.values()):
                found[expanded(symbol, expansion, dict(zip(options, children, strict=True)), False)] = None
        return list(found) if len(found) <= most else None


@lru_cache(maxsize=64)
def analysed(rules: Productions) -> Symbols:
    """The analysis, or a `DomainError` for a symbol that is undefined or never ends."""
    symbols = Symbols(dict(rules))
    for symbol, expansions in rules:
        for name in (name for expansion in expansions for name in symbols_in(expansion)):
            if name not in symbols.rules:
                raise DomainError(f"{symbol} uses {name}, which the grammar does not define")
    if endless := [symbol for symbol, (length, _) in symbols.least.items() if math.isinf(length)]:
        culprit = next(symbol for symbol in endless if symbol in symbols.below[symbol])
        raise DomainError(f"{culprit} never ends: each of its expansions leads back to an endless symbol")
    return symbols
