"""What trees offer: the nodes that have a fixed place as fields, and the others as members.

A member is itself a tree, so the tests inside `some <test> has ...` are derived by the same functions.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from itertools import islice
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
from aether.domains._trees import Field, Json, Tree
from aether.domains._trees.nodes import Node, Role, leaf

Steps = tuple[Role, ...]

_FIELD_LEVELS = 2
MOST_TEXTS = 4
_PARTS = 4  # that propose patterns; a tree has several texts, and other conditions beside them
_OF_A_WHOLE = ("kind_among", "breadth")
_TESTS_OF_A_PATH = 24
_MOST_PATHS, _LONGEST_PATH = 24, 4
_STEP = rf"\[([0-9]{{1,9}}|{QUOTED})\]"


def node_offer(measures: Sequence[Priced], nodes: Iterable[Feature]) -> Offer:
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


def scope_over(source: Feature) -> Scope:
    assert isinstance(source.scale, Each)
    parts: dict[str, Any] = dict(source.scale.slots)
    return Scope(source, _PlacedNode(parts), math.inf)


def of_texts(texts: Sequence[Feature], site: Site, surcharge: float = 0) -> list[Family]:
    """The conditions on some texts. Their lengths are not related to other numbers."""
    lengths = [(surcharge + math.log2(len(texts)), applied("text_length", text)) for text in texts]
    patterns = [pattern_family(text, site, _PARTS // (1 + in_member(site)), surcharge) for text in texts]
    return [Family("counts", lambda: lengths), *patterns] if texts else []


def in_member(site: Site) -> bool:
    return isinstance(site, _MemberSite)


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
    is_parent = in_member(site) and site.path != (MEMBER,)
    nodes = list(_fields(whole, 1 if is_parent else _FIELD_LEVELS))
    for price, node in nodes:
        assert isinstance(node.scale, Tree)
        field = node.scale.root
        own = [applied("kind_among", node, k=kinds)] if len(kinds := _kinds(field)) > 1 else []
        own += [applied("breadth", node)] if field.shape else []
        own += [measure for each in field.scalars for measure in _leaf_measures(node, each)]
        measures += [(price, measure) for measure in own]
    offer = node_offer(measures, (node for price, node in nodes if price <= 1 and not is_parent))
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
        if not in_member(site):
            offer.scopes += [scope_over(applied("class_nodes", whole, k=name)) for name in names]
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
        for _ in range(1 if in_member(site) else _LONGEST_PATH):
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
    own = [each for each in _json_measures(whole) if in_member(site) or each.expression.op in _OF_A_WHOLE]
    offer = Offer(fields=[whole], families=listed("values", own))
    counts = [applied("nesting", whole, k=kinds) for kinds in (("list", "dict"), ("list",), ("dict",))]
    if not in_member(site):
        counts += [applied("occurrences", whole, k=kind) for kind in domain._kinds]
        offer.scopes.append(scope_over(applied("json_nodes", whole)))
    offer.families += listed("counts", counts)
    offer.families += of_texts([applied("leaf_text", whole)] if in_member(site) else [], site)
    offer.families.append(Family("values", partial(_along_paths, whole, site), proposed=True))
    return offer
