"""Operations on the nodes of a tree. Each is missing if its node is.

A node is its own text, with a `kind`, a `value` and `parts`. The scale of a node is the domain of what can
stand in its place. `it` names the member that a quantifier speaks of.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import nan
from typing import Any

from aether._language.features import Each, Feature, Flag, Scale
from aether._language.operations.arithmetic import double
from aether._language.operations.record import Operation
from aether.domains._scalars import Decimals, Integers, Nominal, Reals, Text
from aether.domains._trees import Branching, Field, Grammar, Json, Tree
from aether.domains._trees.nodes import Node, below, every_node, spelt_number

MEMBER = "it"
COUNT = Integers(0)


def part(tree: Node | float, *, k: str | int) -> Node | float:
    """The child in a role: a field, a key, an index or a symbol."""
    return nan if isinstance(tree, float) else tree.parts.get(k, nan)


def inside(tree: Node | float, *, k: str) -> Node | float:
    """The first node of a kind below this one."""
    return nan if isinstance(tree, float) else below(tree).get(k, (nan,))[0]


def of_kind(tree: Node, kind: str) -> list[Node]:
    found = below(tree).get(kind, [])
    return [tree, *found] if tree.kind == kind else found


def occurrences(tree: Node | float, *, k: str | Sequence[str]) -> float:
    """Of a kind, or of a kind with an expansion, here and below."""
    if isinstance(tree, float):
        return nan
    if isinstance(k, str):
        return float(len(of_kind(tree, k)))
    return float([each.value for each in of_kind(tree, k[0])].count(k[1]))


def has_form(tree: Node | float, *, k: Sequence[str]) -> float:
    """Whether a symbol stands with an expansion. If the symbol is absent, that is false, not missing."""
    return nan if isinstance(tree, float) else float(occurrences(tree, k=k) > 0)


def has_only_form(tree: Node | float, *, k: Sequence[str]) -> float:
    """Whether a symbol stands with no other expansion, which is true if it is absent."""
    return nan if isinstance(tree, float) else float(occurrences(tree, k=k) == occurrences(tree, k=k[0]))


def nesting(tree: Node | float, *, k: Sequence[str]) -> float:
    """The most nodes of these kinds that stand one inside the other."""
    if isinstance(tree, float):
        return nan
    if len(k) == 1 and len(found := of_kind(tree, k[0])) < 2:
        return float(len(found))
    deepest, pending = 0, [(tree, 0)]
    while pending:
        each, above = pending.pop()
        above += each.kind in k
        deepest = max(deepest, above)
        pending += [(child, above) for child in each.parts.values() if child.parts or child.kind in k]
    return float(deepest)


def breadth(tree: Node | float) -> float:
    return nan if isinstance(tree, float) or tree.kind not in ("list", "dict") else float(len(tree.parts))


def text_among(tree: object, *, k: Sequence[str]) -> float:
    return float(k.index(tree)) if tree in k else nan


def kind_among(tree: Node | float, *, k: Sequence[str]) -> float:
    return nan if isinstance(tree, float) else text_among(tree.kind, k=k)


def form_among(tree: Node | float, *, k: Sequence[str]) -> float:
    return nan if isinstance(tree, float) else text_among(tree.value, k=k)


def leaf_number(tree: Node | float, *, k: bool) -> float:
    """An int if k; else an int, a float or a Decimal as a double, or a timedelta in seconds."""
    if isinstance(tree, float) or tree.kind == "bool":
        return nan
    if k:
        return int(tree.value) if isinstance(tree.value, int) else nan
    if hasattr(tree.value, "total_seconds"):
        return float(tree.value.total_seconds())
    return double(tree.value) if hasattr(tree.value, "as_integer_ratio") else nan


def leaf_text(tree: Node | float) -> str | float:
    return nan if isinstance(tree, float) or not isinstance(tree.value, str) else str.__str__(tree.value)


def decimal_places(text: str | float) -> float:
    if isinstance(text, float):
        return nan
    digits, _, exponent = text.partition("E")
    return float(max(len(digits.partition(".")[2]) - int(exponent or 0), 0))


def symbol_nodes(tree: Node | float, *, k: str) -> list[tuple[Node]] | float:
    return nan if isinstance(tree, float) else list(zip(of_kind(tree, k)))


def class_nodes(tree: Node | float, *, k: str) -> list[tuple[Node, object]] | float:
    """Each instance of a class, with the nearest instance above it."""
    if isinstance(tree, float):
        return nan
    found: list[tuple[Node, object]] = []
    pending: list[tuple[Node, object]] = [(tree, nan)]
    while pending:
        each, owner = pending.pop()
        found += [(each, owner)] if each.kind == k else []
        owner = owner if each.kind in ("list", "dict") else each
        pending += [(child, owner) for child in each.parts.values()]
    return found


def json_nodes(tree: Node | float) -> list[tuple[Node, object]] | float:
    """Each node, with the key under which it stands."""
    if isinstance(tree, float):
        return nan
    return [(each, role if isinstance(role, str) else nan) for each, role, _ in every_node(tree)]


def _own(word: str, otherwise: str = "{0}") -> Callable[[Sequence[str], str], str]:
    """A member's own measure is one word."""
    return lambda names, k: (word if names[0] == MEMBER else otherwise).format(*names, k=k)


def _plain(name: str) -> str:
    """A symbol, a class or a field needs no quotes."""
    return name if name.isprintable() else repr(name)


def _part_words(names: Sequence[str], k: str) -> str:
    if k.startswith("["):
        return f"{names[0]}{k}"
    return k if names[0] in (MEMBER, "x") else f"{names[0]}.{k}"


def _role_words(args: Sequence[Feature], k: str | int) -> str:
    scale = args[0].scale
    is_indexed = isinstance(scale, Json) or (isinstance(scale, Tree) and scale.root.shape is not None)
    return f"[{k!r}]" if is_indexed else _plain(str(k))


def _kinds_words(_: Sequence[Feature], k: Sequence[str]) -> str:
    return " or ".join(map(_plain, k))


def _counted_words(_: Sequence[Feature], k: str | Sequence[str]) -> str:
    return _plain(k) if isinstance(k, str) else f"{_plain(k[0])} as {k[1]!r}"


def _is_text(k: object) -> bool:
    return isinstance(k, str)


def _are_texts(k: object) -> bool:
    return isinstance(k, tuple) and bool(k) and all(map(_is_text, k))


def _is_form(k: object) -> bool:
    return isinstance(k, tuple) and len(k) == 2 and _are_texts(k)


def _below(args: Sequence[Feature], k: str | int) -> Scale:
    scale = args[0].scale
    assert isinstance(scale, Grammar | Json | Tree)
    return scale._at(k)


def _listed_scale(_: Sequence[Feature], k: tuple[str, ...]) -> Scale:
    return Nominal(k)


def _number_scale(_: Sequence[Feature], k: bool) -> Scale:
    return Integers() if k else Reals()


def _noun(kind: str, whole: Feature) -> str:
    return kind if whole.name == "x" else f"{kind} of {whole.name}"


def _symbol_scale(args: Sequence[Feature], k: str) -> Scale:
    return Each(_noun(_plain(k), args[0]), ((MEMBER, _below(args, k)),))


def _class_scale(args: Sequence[Feature], k: str) -> Scale:
    tree = args[0].scale
    assert isinstance(tree, Tree)
    return Each(_noun(_plain(k), args[0]), ((MEMBER, tree._from(Field((k,)))), ("parent", tree._above(k))))


def _json_scale(args: Sequence[Feature], _: object) -> Scale:
    return Each(_noun("node", args[0]), ((MEMBER, args[0].scale), ("key", Text())))


def _on(takes: type | tuple[type, ...], python: Callable[..., object], **record: Any) -> Operation:
    scales = takes if isinstance(takes, tuple) else (takes,)
    return Operation(name=python.__name__, takes=scales, python=python, **record)


def _count(takes: type, python: Callable[..., object], **record: object) -> Operation:
    return _on(takes, python, gives=lambda _, k: COUNT, **record)


def _within(word: str) -> Callable[[Sequence[str], str], str]:
    return lambda names, k: f"{word}({k})" if names[0] in (MEMBER, "x") else f"{word}({k} in {names[0]})"


def _of_a_form(python: Callable[..., float], words: str, denial: str) -> Operation:
    """A flag whose k is a symbol and one of its expansions."""

    def gives(args: Sequence[Feature], k: tuple[str, str]) -> Flag:
        symbol = _part_words([args[0].name], _plain(k[0]))
        return Flag(f"{symbol} {denial.format(k[1])}", f"{symbol} {words.format(k[1])}")

    return _on(
        Grammar,
        python,
        parameter=_is_form,
        spell=lambda args, k: gives(args, k).more,
        words="{k}",
        gives=gives,
    )


def _is_flag(k: object) -> bool:
    return isinstance(k, bool)


_A_PART = {"spell": _role_words, "words": _part_words, "gives": _below}

OPERATIONS = (
    _on(Branching, part, parameter=lambda k: type(k) in (str, int), **_A_PART),
    _on(Grammar, inside, parameter=_is_text, **_A_PART),
    _count(
        Branching,
        occurrences,
        parameter=lambda k: _is_text(k) or _is_form(k),
        spell=_counted_words,
        words=_within("count"),
    ),
    _count(Branching, nesting, parameter=_are_texts, spell=_kinds_words, words=_within("nesting")),
    _of_a_form(has_form, "is {!r}", "is not {!r}"),
    _of_a_form(has_only_form, "in {{{!r}, missing}}", "not in {{{!r}, missing}}"),
    _count(Branching, breadth, words=_own("size", "size({0})")),
    _count(Decimals, decimal_places, words=_own("places", "places({0})")),
    _on(Branching, kind_among, parameter=_are_texts, words=_own("type", "type({0})"), gives=_listed_scale),
    _on(Branching, text_among, parameter=_are_texts, words=_own("text"), gives=_listed_scale),
    _on(Grammar, form_among, parameter=_are_texts, words=_own("form", "form({0})"), gives=_listed_scale),
    _on((Json, Tree), leaf_number, parameter=_is_flag, words=_own("value"), gives=_number_scale),
    _on((Grammar, Decimals), spelt_number, parameter=_is_flag, words=_own("value"), gives=_number_scale),
    _on(Grammar, symbol_nodes, parameter=_is_text, words="{k}", gives=_symbol_scale),
    _on(Tree, class_nodes, parameter=_is_text, words="{k}", gives=_class_scale),
    _on((Json, Tree), leaf_text, words=_own("text"), gives=lambda _, k: Text()),
    _on(Json, json_nodes, words="node", gives=_json_scale),
)
