"""What a text of a grammar offers: its symbols as fields if they stand at most once, and else as members."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from random import Random

import attrs

from aether._language.conditions import missing_flag
from aether._language.constructions.records import scalar
from aether._language.constructions.trees import (
    MOST_TEXTS,
    in_member,
    node_offer,
    of_texts,
    scope_over,
)
from aether._language.describing import applied
from aether._language.features import Family, Feature, Priced, shared_out
from aether._language.offers import Offer, Site, derive
from aether.domains._scalars import Integers, Reals
from aether.domains._trees import Grammar
from aether.domains._trees.branching import Growth
from aether.domains._trees.nodes import pieces, spelt_number
from aether.domains._trees.symbols import MANY, Symbols, symbols_in

_MOST_CHOICES = 128
_TRIAL_TEXTS = 48
_LEAST_NUMERIC_SHARE = 0.1
_FEWEST_LETTERS, _LETTER_BITS = 8, 3
_FORM_BITS = 3  # so that `=` is preferred where it will do
_PROXY_BITS = 16  # so that two conditions on symbols beat one test of the text that says the same


@lru_cache(maxsize=1024)
def _number_scale(grammar: Grammar) -> Integers | Reals | None:
    """That of a symbol which often spells a number. The trial is the same for every set of observations."""
    listed_texts, random = grammar._symbols.language(grammar.start, _MOST_CHOICES), Random(0)
    texts = listed_texts or [grammar._grow(grammar.start, Growth(random, 2)) for _ in range(_TRIAL_TEXTS)]
    numbers = [text for text in texts if not math.isnan(spelt_number(text, k=False))]
    if len(numbers) < (len(list(filter(None, texts))) if listed_texts else len(texts) * _LEAST_NUMERIC_SHARE):
        return None
    wholes = [spelt_number(text, k=True) for text in numbers]
    if len(numbers) < 2 or not all(isinstance(whole, int) for whole in wholes):
        return Reals() if len(numbers) > 1 else None
    return Integers(int(min(wholes)), int(max(wholes))) if listed_texts else Integers()


def _readings(node: Feature) -> Iterator[Priced]:
    """What a symbol says itself: a number, one of a few texts, or which of its expansions it is."""
    grammar = _grammar_of(node)
    symbols = grammar._symbols
    texts, expansions = symbols.language(grammar.start, _MOST_CHOICES), symbols.rules[grammar.start]
    if scale := _number_scale(grammar):
        number = applied("spelt_number", node, k=isinstance(scale, Integers))
        optional = symbols.least[grammar.start][0] == 0
        yield 0 if _is_plain_number(grammar) else 2, attrs.evolve(number, scale=scale, optional=optional)
    elif texts and len(texts) > 1:
        yield 0, applied("text_among", node, k=tuple(map(str, texts)))
    if not texts and 1 < len(expansions) <= _MOST_CHOICES and grammar.start not in symbols.runs:
        yield 1, applied("form_among", node, k=expansions)


def _placed(whole: Feature, grammar: Grammar) -> Iterator[Feature]:
    """The symbols that stand at most once below the whole, and its children that are not among them."""
    symbols, most = grammar._symbols, grammar._symbols.most[grammar.start]
    yield from (applied("inside", whole, k=symbol) for symbol in symbols.rules if most.get(symbol) == 1)
    if grammar.start not in symbols.runs:
        children = (pair for expansion in symbols.rules[grammar.start] for pair in pieces(expansion))
        for symbol, role in dict.fromkeys(children):
            if role and most[symbol] == MANY:
                yield applied("part", whole, k=role)


def _counts(whole: Feature, grammar: Grammar, is_member: bool) -> Iterator[Priced]:
    """Of each symbol that may repeat; then of each of its expansions, the symbols with fewest first."""
    symbols = grammar._symbols
    repeated = [symbol for symbol in symbols.rules if symbols.most[grammar.start].get(symbol) == MANY]
    yield from ((0, applied("occurrences", whole, k=symbol)) for symbol in repeated)
    if is_member:  # there are many members, and each would need a walk of its own
        return
    for symbol in repeated:
        if symbol in symbols.recursive:
            yield 0, applied("nesting", whole, k=(symbol,))
    for symbol in sorted(repeated, key=lambda symbol: len(symbols.rules[symbol])):
        if len(expansions := symbols.rules[symbol]) > 1 and symbol not in symbols.runs:
            # Any long text lacks some character, and a test of the text says so more plainly.
            is_alphabet = len(expansions) >= _FEWEST_LETTERS and max(map(len, expansions)) == 1
            price = math.log2(len(expansions)) + _LETTER_BITS if is_alphabet else 0
            yield from ((price, applied("occurrences", whole, k=(symbol, each))) for each in expansions)


def _forms(whole: Feature, symbols: Symbols, optional: Sequence[str]) -> Iterator[Priced]:
    """No test of an absent symbol holds, so these say what it is, or is not, unless it is absent."""
    for symbol in optional:
        price = _FORM_BITS + math.log2(len(optional) * len(symbols.rules[symbol]))
        for op, expansion in product(("has_form", "has_only_form"), symbols.rules[symbol]):
            yield price + (op == "has_only_form"), applied(op, whole, k=(symbol, expansion))


def _grammar_of(node: Feature) -> Grammar:
    assert isinstance(node.scale, Grammar)
    return node.scale


def _nests(grammar: Grammar) -> bool:
    return bool(grammar._symbols.recursive & grammar._symbols.below[grammar.start])


def _is_number(grammar: Grammar) -> bool:
    return _number_scale(grammar) is not None and grammar.start not in grammar._symbols.recursive


def _is_plain_number(grammar: Grammar) -> bool:
    """Whether it spells a number in all its forms, and not only now and then."""
    expansions = grammar._symbols.rules[grammar.start]
    signs = "".join(piece for each in expansions for piece, role in pieces(each) if not role)
    is_choice = len(expansions) > 1 and all(symbols_in(each) == [each] for each in expansions)
    return _is_number(grammar) and not (_nests(grammar) or is_choice or signs.strip("0123456789.eE+-"))


def _is_free_text(grammar: Grammar) -> bool:
    """Whether a symbol has endless texts of its own, and is no number."""
    symbols = grammar._symbols
    return (
        grammar.start not in symbols.aliases and symbols.is_endless(grammar.start) and not _is_number(grammar)
    )


def _is_worth_a_scope(grammar: Grammar) -> bool:
    """Counts say all there is to say of a choice among texts, or among other symbols."""
    expansions = grammar._symbols.rules[grammar.start]
    has_parts = any(symbols_in(each) not in ([], [each]) for each in expansions)
    is_word = grammar.start not in grammar._symbols.aliases and _is_number(grammar)
    return has_parts or (is_word and max(map(len, expansions)) > 1)


def _texts(whole: Feature, nodes: Sequence[Feature], site: Site) -> list[Family]:
    """The conditions on the text of the whole, and on those of its symbols that are free text."""
    grammar = _grammar_of(whole)
    symbols, free = grammar._symbols, [node for node in nodes if _is_free_text(_grammar_of(node))]
    if not in_member(site):
        free = [node for node in free if node.expression.op == "inside"]
        free = [node for node in free if not symbols.spans(grammar.start, _grammar_of(node).start)]
        has_names = not _nests(grammar) and len(nodes) > 2  # then a test of the whole text is mostly a proxy
        return of_texts([whole], site, _PROXY_BITS * has_names) + of_texts(free[:MOST_TEXTS], site)
    if _nests(grammar):
        return of_texts([node for node in free if not _nests(_grammar_of(node))][:MOST_TEXTS], site)
    return of_texts([attrs.evolve(whole, name="text")] * symbols.is_endless(grammar.start), site)


@derive.register(Grammar)
def _grammar(domain: Grammar, site: Site) -> Offer:
    whole, symbols = scalar(domain, site).fields[0], domain._symbols
    nodes, measures, optional = list(_placed(whole, domain)), list(_readings(whole)), list[str]()
    numbers = [grammar.start for grammar in map(_grammar_of, [whole, *nodes]) if _is_plain_number(grammar)]
    pieces_of_numbers = []
    for node in nodes:
        symbol, is_part = _grammar_of(node).start, node.expression.op == "part"
        is_piece = any(symbol in symbols.below[each] and not symbols.spans(each, symbol) for each in numbers)
        for price, reading in _readings(node):
            # Comparing a number with its own digits would be a riddle for its sign.
            if is_piece and reading.expression.op == "spelt_number":
                pieces_of_numbers.append((price, reading))
            else:
                measures.append((price, reading))
        if symbol not in symbols.certain[domain.start] or is_part:
            measures.append((1, missing_flag(node)))
            optional += [symbol] if not is_part and 1 < len(symbols.rules[symbol]) <= _MOST_CHOICES else []
    offer = node_offer(measures, [whole, *nodes])
    if counts := shared_out([*pieces_of_numbers, *_counts(whole, domain, in_member(site))]):
        offer.families.append(Family("counts", lambda: counts))
    offer.families += _texts(whole, nodes, site)
    if not in_member(site):
        if optional := [symbol for symbol in optional if symbol not in symbols.runs]:
            offer.families.append(Family("sets", partial(_forms, whole, symbols, optional)))
        for symbol in symbols.rules:
            if symbols.most[domain.start].get(symbol) == MANY and _is_worth_a_scope(domain._from(symbol)):
                offer.scopes.append(scope_over(applied("symbol_nodes", whole, k=symbol)))
    return offer
