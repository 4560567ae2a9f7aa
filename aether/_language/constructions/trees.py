"""What trees offer: the nodes that have a fixed place as fields, and the others as members.

A member is itself a tree, so the tests inside `some <test> has ...` are derived by the same functions.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from itertools import islice, product
from random import Random
from typing import Any

import attrs

from aether._language.conditions import missing_flag
from aether._language.constructions.records import scalar
from aether._language.constructions.text import pattern_family
from aether._language.describing import applied
from aether._language.evaluator import Evaluator
from aether._language.features import Each, Family, Feature, Priced, listed, shared_out
from aether._language.offers import Offer, Scope, Site, derive
from aether._language.operations.trees import MEMBER
from aether._language.patterns import pattern_bits
from aether._language.reading.values import QUOTED, read_literal
from aether._limits import MAX_NESTING
from aether.domains._batch import as_objects
from aether.domains._records import Record
from aether.domains._scalars import BOOLEAN, Categories, Decimals, Integers, Reals, Scalar, Text
from aether.domains._trees import Field, Grammar, Json, Tree
from aether.domains._trees.branching import Growth
from aether.domains._trees.nodes import Node, Role, leaf, pieces, spelt_number
from aether.domains._trees.symbols import MANY, Symbols, symbols_in

Steps = tuple[Role, ...]

_MOST_CHOICES = 128
_TRIAL_TEXTS = 48
_LEAST_NUMERIC_SHARE = 0.1
_FIELD_LEVELS = 2
MOST_TEXTS = 4
_FEWEST_LETTERS, _LETTER_BITS = 8, 3
_PARTS = 4  # that propose patterns; a tree has several texts, and other conditions beside them
_OF_A_WHOLE = ("kind_among", "breadth")
_TESTS_OF_A_PATH = 24
_MOST_PATHS, _LONGEST_PATH = 24, 4
_FORM_BITS, _PROXY_BITS = 3, 10
_STEP = rf"\[([0-9]{{1,9}}|{QUOTED})\]"


def _offer(measures: Sequence[Priced], nodes: Iterable[Feature]) -> Offer:
    """Measures at their relative prices. The `nodes` are only compared with each other."""
    return Offer(shared_out(measures), [*(measure for price, measure in measures if price <= 1), *nodes])


class _PlacedNode(Record):
    """A node, and what is known of its place."""


class _MemberSite(Site):
    """Inside a quantifier, where no other can stand."""


@derive.register(_PlacedNode)
def _member(domain: _PlacedNode, site: Site) -> Offer:
    offer = Offer()
    for place, (name, part) in enumerate(zip(domain.names, domain.parts, strict=True)):
        inside = _MemberSite(**attrs.asdict(site.at(place, name), recurse=False))
        offer.add(derive(part, inside), place + 1)
    # Three fields of one type would form a collection, and counting those is a riddle for naming one.
    alike = Counter(field.scale for field in offer.fields if field.is_coded)
    offer.fields = [field for field in offer.fields if alike[field.scale] < 3 or field is offer.fields[0]]
    return offer


def _scope(source: Feature) -> Scope:
    assert isinstance(source.scale, Each)
    parts: dict[str, Any] = dict(source.scale.slots)
    return Scope(source, _PlacedNode(parts), math.inf)


def of_texts(texts: Sequence[Feature], site: Site, surcharge: float = 0) -> list[Family]:
    """The conditions on some texts. Their lengths are not related to other numbers."""
    lengths = [(surcharge + math.log2(len(texts)), applied("text_length", text)) for text in texts]
    patterns = [pattern_family(text, site, _PARTS // (1 + _is_member(site)), surcharge) for text in texts]
    return [Family("counts", lambda: lengths), *patterns] if texts else []


def _is_member(site: Site) -> bool:
    return isinstance(site, _MemberSite)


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
    grammar = node.scale
    assert isinstance(grammar, Grammar)
    symbols = grammar._symbols
    texts, expansions = symbols.language(grammar.start, _MOST_CHOICES), symbols.rules[grammar.start]
    if scale := _number_scale(grammar):
        number = applied("spelt_number", node, k=isinstance(scale, Integers))
        signs = "".join(piece for each in expansions for piece, role in pieces(each) if not role)
        is_seldom_one = _nests(grammar) or bool(signs.strip("0123456789.eE+-"))
        optional = symbols.least[grammar.start][0] == 0
        yield 2 * is_seldom_one, attrs.evolve(number, scale=scale, optional=optional)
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
    if not _is_member(site):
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
    for node in nodes:
        measures += _readings(node)
        symbol, is_part = _grammar_of(node).start, node.expression.op == "part"
        if symbol not in symbols.certain[domain.start] or is_part:
            measures.append((1, missing_flag(node)))
            optional += [symbol] if not is_part and 1 < len(symbols.rules[symbol]) <= _MOST_CHOICES else []
    offer = _offer(measures, [whole, *nodes])
    if counts := shared_out(list(_counts(whole, domain, _is_member(site)))):
        offer.families.append(Family("counts", lambda: counts))
    offer.families += _texts(whole, nodes, site)
    if not _is_member(site):
        if optional := [symbol for symbol in optional if symbol not in symbols.runs]:
            offer.families.append(Family("sets", partial(_forms, whole, symbols, optional)))
        for symbol in symbols.rules:
            if symbols.most[domain.start].get(symbol) == MANY and _is_worth_a_scope(domain._from(symbol)):
                offer.scopes.append(_scope(applied("symbol_nodes", whole, k=symbol)))
    return offer


def _kinds(field: Field) -> tuple[str, ...]:
    leaves = (leaf(value).kind for each in field.scalars for value in _typical(each))
    own = [field.container] if field.container else []
    return tuple(dict.fromkeys((*own, *field.classes, *leaves, *["None"] * (None in field.options))))


@lru_cache(maxsize=1024)
def _typical(domain: Scalar[object]) -> Sequence[object]:
    return domain.values if isinstance(domain, Categories) else domain.sample(1)


def _leaf_measures(node: Feature, domain: Scalar[object]) -> Iterator[Feature]:
    if isinstance(domain, Categories):
        texts = tuple(str(leaf(value)) for value in domain.values)
        yield attrs.evolve(applied("text_among", node, k=texts), scale=domain)
    elif isinstance(domain, Integers | Reals | Decimals):
        number = applied("leaf_number", node, k=isinstance(domain, Integers))
        yield attrs.evolve(number, scale=domain._reals if isinstance(domain, Decimals) else domain)


def _fields(node: Feature, levels: int, price: float = 0) -> Iterator[tuple[float, Feature]]:
    """A node, and those within some levels below it. Of a list, that is its first member."""
    yield price, node
    tree = node.scale
    assert isinstance(tree, Tree)
    if tree.root.shape in ("list", "tuple"):
        yield from _fields(applied("part", node, k=0), levels, price + 1) if levels else ()
    elif levels and not tree.root.shape:
        for role in dict.fromkeys(role for name in tree.root.classes for role in tree._fields[name]):
            yield from _fields(applied("part", node, k=role), levels - 1, price + 1)


@derive.register(Tree)
def _tree(domain: Tree, site: Site) -> Offer:
    whole, measures = scalar(domain, site).fields[0], list[Priced]()
    is_parent = _is_member(site) and site.path != (MEMBER,)
    nodes = list(_fields(whole, 1 if is_parent else _FIELD_LEVELS))
    for price, node in nodes:
        assert isinstance(node.scale, Tree)
        field = node.scale.root
        own = [applied("kind_among", node, k=kinds)] if len(kinds := _kinds(field)) > 1 else []
        own += [applied("breadth", node)] if field.shape else []
        own += [measure for each in field.scalars for measure in _leaf_measures(node, each)]
        measures += [(price, measure) for measure in own]
    offer = _offer(measures, (node for price, node in nodes if price <= 1 and not is_parent))
    texts = (
        node
        for _, node in nodes
        if isinstance(node.scale, Tree) and any(isinstance(each, Text) for each in node.scale.root.scalars)
    )
    offer.families += of_texts([applied("leaf_text", node) for node in islice(texts, MOST_TEXTS)], site)
    if not is_parent and (names := domain._below):
        counts = [applied("occurrences", whole, k=name) for name in names]
        counts += [applied("nesting", whole, k=kinds) for kinds in dict.fromkeys([names, *zip(names)])]
        offer.families += listed("counts", counts)
        if not _is_member(site):
            offer.scopes += [_scope(applied("class_nodes", whole, k=name)) for name in names]
    return offer


def _json_measures(node: Feature) -> list[Feature]:
    assert isinstance(node.scale, Json)
    whole = applied("leaf_number", node, k=True)
    return [
        applied("kind_among", node, k=node.scale._kinds),
        applied("leaf_number", node, k=False),
        attrs.evolve(whole, name="integer" if node.name == MEMBER else f"int({node.name})"),
        attrs.evolve(
            applied("text_among", node, k=("False", "True")), name=f"{node.name} is true", scale=BOOLEAN
        ),
        applied("breadth", node),
    ]


def _key_bits(key: str) -> float:
    return 1 / 8 + pattern_bits(key, None) if key else 4


def _path_price(path: Sequence[Role]) -> float:
    """Each step has a bit that says whether another follows, and one for whether it is a key or an index."""
    return sum(
        2 + (_key_bits(step) if isinstance(step, str) else math.log2((step + 1) * (step + 2)))
        for step in path
    )


def _common_paths(whole: Feature, site: Site) -> list[tuple[Steps, bool]]:
    """The paths that most of the sampled values have, if several do, and whether each leads to texts."""
    if site.sample is None:
        return []
    trees = as_objects(Evaluator(site.sample.points).exact(whole.expression))
    seen, texts = Counter[Steps](), Counter[Steps]()
    for tree in filter(None, trees):
        level: list[tuple[Steps, Node]] = [((), tree)]
        for _ in range(1 if _is_member(site) else _LONGEST_PATH):
            level = [
                ((*path, role), part)
                for path, node in level
                for role, part in node.parts.items()
                if isinstance(role, str) or role < 2
            ]
            seen.update(path for path, _ in level)
            texts.update(path for path, node in level if node.kind == "str")
    ranked = sorted(seen.items(), key=lambda item: (-item[1], repr(item[0])))
    return [(path, 2 * texts[path] > times) for path, times in ranked[:_MOST_PATHS] if times > 1]


def _written_paths(words: str) -> list[tuple[Role, ...]]:
    chains = dict.fromkeys(found[0] for found in re.finditer(f"(?:{_STEP}){{1,{MAX_NESTING}}}", words))
    return [tuple(map(read_literal, re.findall(_STEP, chain))) for chain in chains]


def _along_paths(whole: Feature, site: Site) -> Iterator[Priced]:
    written = ((path, True) for path in _written_paths(site.words))
    for path, has_text in [*_common_paths(whole, site), *written]:
        node = reduce(lambda above, step: applied("part", above, k=step), path, whole)
        measures = [missing_flag(node), *_json_measures(node)]
        yield from ((_path_price(path) + 1 + math.log2(len(measures)), measure) for measure in measures)
        text = applied("leaf_text", node)
        if has_text:
            members = pattern_family(text, site, 1).members()
            yield from (
                (_path_price(path) + 1 + price, each) for price, each in islice(members, _TESTS_OF_A_PATH)
            )


@derive.register(Json)
def _json(domain: Json, site: Site) -> Offer:
    whole = scalar(domain, site).fields[0]
    # The measures are of one value, so there is nothing to relate. The whole is one of its own nodes, and
    # what is said of its number or its text is nearly always true of any node.
    own = [each for each in _json_measures(whole) if _is_member(site) or each.expression.op in _OF_A_WHOLE]
    offer = Offer(fields=[whole], families=listed("values", own))
    counts = [applied("nesting", whole, k=kinds) for kinds in (("list", "dict"), ("list",), ("dict",))]
    if not _is_member(site):
        counts += [applied("occurrences", whole, k=kind) for kind in domain._kinds]
        offer.scopes.append(_scope(applied("json_nodes", whole)))
    offer.families += listed("counts", counts)
    offer.families += of_texts([applied("leaf_text", whole)] if _is_member(site) else [], site)
    offer.families.append(Family("values", partial(_along_paths, whole, site), proposed=True))
    return offer
