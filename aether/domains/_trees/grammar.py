"""The texts of a context-free grammar.

A text that aether makes carries the tree that it was grown as, since parsing every candidate would take far
longer than the search. Whatever is observed is parsed, so an ambiguous text always has the same tree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from random import Random
from typing import Any, Self

import attrs

from aether._arrays import Indices
from aether._errors import DomainError
from aether._limits import MAX_GRAMMAR_SYMBOLS, MAX_PARSED
from aether.domains._base import Domain, check_count, saved
from aether.domains._batch import Batch, Cell, objects, one_slot
from aether.domains._data import Data
from aether.domains._paths import brief
from aether.domains._trees.branching import Branching, Growth, Place
from aether.domains._trees.nodes import Node, Role, expanded, parsed, spelt_number
from aether.domains._trees.symbols import Productions, Symbols, analysed, children_of, symbols_in

_MOST_LISTED = 1 << 13


def _expansions(symbol: object, given: object) -> tuple[str, ...]:
    if not isinstance(symbol, str) or symbols_in(symbol) != [symbol]:
        raise DomainError(f"{brief(symbol)} is not a symbol; write it as '<name>', without spaces")
    if not isinstance(given, list | tuple) or not given:
        raise DomainError(f"{symbol} is {brief(given)}; give a list of at least one expansion")
    texts = [each[0] if isinstance(each, tuple) and each else each for each in given]
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise DomainError(f"{symbol} has the expansion {brief(wrong[0])}, which is not text")
    return tuple(dict.fromkeys(texts))


def _reachable(rules: Mapping[str, Sequence[object]], start: str) -> Productions:
    """The rules that `start` can lead to, in the order given."""
    if not isinstance(rules, Mapping):
        raise DomainError(f"{brief(rules)} is not a grammar; give a dict of symbols to lists of expansions")
    checked = {symbol: _expansions(symbol, given) for symbol, given in rules.items()}
    if not isinstance(start, str) or start not in checked:
        raise DomainError(f"the grammar has no {start}; define it, or name another symbol with start=")
    reached = [start]
    for symbol in reached:
        used = (name for expansion in checked.get(symbol, ()) for name in symbols_in(expansion))
        reached += [name for name in dict.fromkeys(used) if name not in reached]
        if len(reached) > MAX_GRAMMAR_SYMBOLS:
            raise DomainError(f"the grammar has more symbols than the limit of {MAX_GRAMMAR_SYMBOLS}")
    return tuple(rule for rule in checked.items() if rule[0] in reached)


@lru_cache(maxsize=1 << 14)
def _parsed(grammar: Grammar, text: str) -> Node:
    return parsed(text, grammar._symbols.productions, grammar.start)


@saved
@attrs.frozen(init=False, repr=False)
class Grammar(Branching[str, str]):
    """The texts that `start` expands to, of up to `max_size` characters. The notation is the Fuzzing Book's.

    >>> list(Grammar({"<start>": ["<n> + <n>"], "<n>": ["1", "2"]}))
    ['1 + 1', '1 + 2', '2 + 1', '2 + 2']
    """

    rules: Productions
    start: str = "<start>"
    max_size: int = 200

    def __init__(
        self, rules: Mapping[str, Sequence[object]], *, start: str = "<start>", max_size: int = 200
    ) -> None:
        check_count("max_size", max_size)
        if max_size > MAX_PARSED:
            raise DomainError(f"max_size is {max_size:,}; the limit is {MAX_PARSED:,} characters")
        self.__attrs_init__(_reachable(rules, start), start, int(max_size))
        if (shortest := self._symbols.least[start][0]) > max_size:
            raise DomainError(f"the shortest text of {start} has {shortest:,} characters; raise max_size")

    def __repr__(self) -> str:
        return f"<Grammar of {self.start}, with {len(self.rules)} symbols>"

    @cached_property
    def _symbols(self) -> Symbols:
        return analysed(self.rules)

    def _from(self, symbol: str) -> Grammar:
        """The domain of one of its symbols."""
        if symbol not in self._symbols.rules:
            raise DomainError(f"the grammar has no {brief(symbol)}")
        inner = object.__new__(Grammar)
        inner.__attrs_init__(self.rules, symbol, self.max_size)
        return inner

    def _at(self, role: Role) -> Grammar:
        return self._from(str(role).rpartition(" ")[2])

    @cached_property
    def _listed(self) -> list[Node] | None:
        language = self._symbols.language(self.start, _MOST_LISTED)
        return None if language is None else sorted(filter(self._admits, language))

    @property
    def count(self) -> int | None:
        """How many texts there are; None if there are more than 8,192, or the grammar is recursive."""
        return None if self._listed is None else len(self._listed)

    def _unrank(self, ranks: Indices) -> Batch:
        return one_slot(objects(self._listed or ())[ranks])

    @property
    def _expected(self) -> str:
        return f"a text of {self.start} of at most {self.max_size:,} characters"

    def _hold(self, value: object) -> Node:
        if not isinstance(value, str) or len(value) > self.max_size:
            raise ValueError(f"not {self._expected}")
        return _parsed(self, str(value))

    def _standard(self, cell: Cell) -> Node:
        return _parsed(self, str(cell))

    def _value(self, cell: Node) -> str:
        return str(cell)

    def _save(self, cell: Node) -> Data:
        return str(cell)

    def _load(self, data: Data) -> Node:
        return self._hold(data)

    def _admits(self, cell: Node) -> bool:
        return len(cell) <= self.max_size

    @property
    def _sort(self) -> str:
        return self.start

    def _sort_below(self, node: Node, sort: str, role: Role) -> str:
        return node.parts[role].kind

    def _fits(self, place: Place, sort: str) -> bool:
        return place.node.kind == sort

    def _with_parts(self, node: Node, parts: dict[Role, Node]) -> Node:
        return expanded(node.kind, node.value, parts, node.is_run)

    def _grow(self, sort: str, growth: Growth) -> Node:
        symbols = self._symbols
        if growth.branchings < 0:
            expansion = symbols.shortest(sort)
        else:
            is_counted = sort in symbols.recursive
            options = symbols.endings[sort] if is_counted and not growth.may_branch() else symbols.rules[sort]
            expansion = options[int(growth.random.random() * len(options))]
            if is_counted and expansion not in symbols.endings[sort]:
                growth.branchings = max(growth.branchings - 1, 0)
        return self._filled(sort, expansion, {}, growth)

    def _filled(self, symbol: str, expansion: str, kept: Mapping[Role, Node], growth: Growth) -> Node:
        """An expansion, with the children that are `kept` and new ones in its other roles."""
        if (word := self._symbols.words.get((symbol, expansion))) is not None:
            return word
        wanted = children_of(expansion)
        parts: dict[Role, Any] = dict.fromkeys(wanted)
        for role in growth.shuffled(wanted) if symbol in self._symbols.forks else wanted:
            parts[role] = kept[role] if role in kept else self._grow(wanted[role], growth)
        return expanded(symbol, expansion, parts, symbol in self._symbols.runs)

    def _nudged(self, place: Place, random: Random) -> Node:
        """Another expansion, with the children that it can keep."""
        expansion = random.choice(self._symbols.rules[place.sort])
        kept = {} if expansion == place.node.value else place.node.parts
        return self._filled(place.sort, expansion, kept, Growth(random, 1))

    def _spells(self, node: Node, number: float) -> bool:
        return spelt_number(node, k=isinstance(number, int)) == number

    def _numbered(self, place: Place, number: float) -> Iterable[Node]:
        """In its shortest spelling that the symbol takes, or with as many digits as stood there."""
        spellings = (str(int(number)),) if number % 1 == 0 else (f"{number:.6f}".rstrip("0"), f"{number:.0f}")
        for text in (*spellings, spellings[-1].zfill(len(place.node))):
            with suppress(ValueError):
                return [_parsed(self._from(place.sort), text)]
        return []

    def _lesser(self, place: Place) -> Iterable[Node]:
        least = Growth(Random(0), -1)
        expansions = self._symbols.rules[place.sort]
        return (self._filled(place.sort, each, place.node.parts, least) for each in expansions)

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        rules = {symbol: list(expansions) for symbol, expansions in self.rules}
        return {"rules": rules, "start": self.start, "max_size": self.max_size}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any], load: Callable[[Data], Domain[object]]) -> Self:
        return cls(**arguments)
