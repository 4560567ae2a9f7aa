"""The one form of all trees, and how a Python value or a text of a grammar gets it.

Exported Python carries copies of what is here, so it uses only the standard library and, to parse, lark.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cache
from typing import Any

from aether._limits import MAX_TREE_DEPTH, MAX_TREE_NODES

Role = str | int
Production = tuple[str, tuple[str, ...], bool]  # a symbol, its expansions, and whether it is a run


class Node(str):
    """A tree as its text, by which it is compared. `parts` are its children, by their roles.

    `value` is that of a leaf, or the expansion of a symbol. A run of characters, such as `<digits>`, is one
    node however it recurses. `by_kind` keeps what `below` found.
    """

    __slots__ = ("by_kind", "is_run", "kind", "parts", "value")

    kind: str
    parts: dict[Role, Node]
    value: Any
    is_run: bool
    by_kind: dict[str, list[Node]] | None


def made(text: str, kind: str, parts: dict[Role, Node], value: object = None, is_run: bool = False) -> Node:
    tree = Node(text)
    tree.kind, tree.parts, tree.value, tree.is_run = kind, parts, value, is_run
    tree.by_kind = None
    return tree


def below(tree: Node) -> dict[str, list[Node]]:
    """The nodes below this one by their kinds, in reading order."""
    if tree.by_kind is None:
        found: dict[str, list[Node]] = {}
        pending = [(tree, iter(tree.parts.values()))]
        while pending:
            parent, children = pending[-1]
            for child in children:
                if not (child.is_run and child.kind == parent.kind):
                    found.setdefault(child.kind, []).append(child)
                if child.parts:
                    pending.append((child, iter(child.parts.values())))
                    break
            else:
                pending.pop()
        tree.by_kind = found
    return tree.by_kind


def every_node(tree: Node) -> list[tuple[Node, Role | None, int]]:
    """The tree and all below it, each with its role and its level."""
    found: list[tuple[Node, Role | None, int]] = [(tree, None, 0)]
    for each, _, level in found:
        if each.parts:
            found += [(child, role, level + 1) for role, child in each.parts.items()]
    return found


def spelt_number(text: Any, *, k: bool) -> float:
    """The number that a text spells in decimal digits: an int if k, else a double."""
    pattern = r"[+-]?[0-9]{1,600}" if k else r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
    if text != text or not re.fullmatch(pattern, text):
        return math.nan
    return int(text) if k else float(text)


def leaf(value: Any) -> Node:
    """The text of a leaf tells it from every other, so 1, 1.0 and True are three."""
    if value is None or isinstance(value, bool):
        return made(repr(value), "None" if value is None else "bool", {}, value)
    if isinstance(value, str):
        is_unicode = value.isascii() or not re.search("[\ud800-\udfff]", value)
        return made(ascii(str.__str__(value)), "str" if is_unicode else "surrogate", {}, value)
    if isinstance(value, int):
        return made(int.__repr__(value), "int", {}, value)
    if isinstance(value, float):
        kind = "float" if math.isfinite(value) else "nan" if value != value else "inf"
        return made(float.__repr__(value), kind, {}, value)
    text = f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else ascii(value)
    return made(text, "value", {}, value)


def branch(kind: str, parts: dict[Role, Node]) -> Node:
    """A list, a dict, or an instance of the class named `kind`."""
    if kind == "list":
        return made(f"[{', '.join(parts.values())}]", kind, parts)
    if kind == "dict":
        return made("{" + ", ".join([f"{key!a}: {child}" for key, child in parts.items()]) + "}", kind, parts)
    return made(f"{kind}({', '.join([f'{name}={child}' for name, child in parts.items()])})", kind, parts)


def field_names(cls: Any) -> list[str]:
    """What a dataclass, an attrs class or a named tuple is built from."""
    if hasattr(cls, "__dataclass_fields__"):
        import dataclasses

        return [field.name for field in dataclasses.fields(cls) if field.init]
    if hasattr(cls, "__attrs_attrs__"):
        return [field.name for field in cls.__attrs_attrs__ if field.init]
    return list(getattr(cls, "_fields", ()))


def is_record(cls: type) -> bool:
    return any(hasattr(cls, mark) for mark in ("__dataclass_fields__", "__attrs_attrs__", "_fields"))


def tree_of(value: object) -> Node:
    """Any nest of lists, tuples, dicts and classes with fields. Past a limit it raises `ValueError`."""
    room = MAX_TREE_NODES

    def read(value: Any, level: int) -> Node:
        nonlocal room
        if (room := room - 1) < 0 or level > MAX_TREE_DEPTH:
            raise ValueError(f"past the limit of {MAX_TREE_NODES:,} nodes and {MAX_TREE_DEPTH} levels")
        items: Sequence[tuple[Any, object]]
        if is_record(type(value)):
            kind = type(value).__name__
            items = [(name, getattr(value, name)) for name in field_names(type(value))]
        elif isinstance(value, (list, tuple)):
            kind, items = "list", list(enumerate(value))
        elif isinstance(value, Mapping):
            kind, items = "dict", list(value.items())
        else:
            return leaf(value.item() if hasattr(value, "dtype") else value)
        return branch(kind, {role: read(part, level + 1) for role, part in items})

    return read(value, 0)


@cache
def pieces(expansion: str) -> tuple[tuple[str, str | None], ...]:
    """Its texts and symbols in turn. A symbol has a role: its name, or `2nd <name>` if it stands twice."""
    split = re.split(r"(<[^<> ]*>)", expansion)
    found: list[tuple[str, str | None]] = []
    for place, piece in enumerate(split):
        if place % 2 and split[1::2].count(piece) > 1:
            nth = split[1 : place + 1 : 2].count(piece)
            ending = "th" if 10 < nth % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(nth % 10, "th")
            found.append((piece, f"{nth}{ending} {piece}"))
        elif piece:
            found.append((piece, piece if place % 2 else None))
    return tuple(found)


def expanded(symbol: str, expansion: str, parts: dict[Role, Node], is_run: bool) -> Node:
    text = "".join([piece if role is None else parts[role] for piece, role in pieces(expansion)])
    return made(text, symbol, parts, expansion, is_run)


@cache
def parser(productions: Sequence[Production], start: str) -> Any:
    """An Earley parser, which takes any grammar. Symbols get numbers, and texts are given as code points."""
    from lark import Lark

    def points(text: str) -> str:
        return "".join(f"\\U{ord(character):08x}" for character in text)

    names = {symbol: f"s{number}" for number, (symbol, _, _) in enumerate(productions)}
    lines, terminals = [], dict[str, str]()

    def terminal(pattern: str) -> str:
        return terminals.setdefault(pattern, f"T{len(terminals)}")

    for symbol, expansions, _ in productions:
        # One test for all the single characters is many times quicker than one for each.
        single = "".join(expansion for expansion in expansions if len(expansion) == 1)
        options = [f"{terminal(f'[{points(single)}]')} -> {names[symbol]}_single"] if single else []
        for number, expansion in enumerate(expansions):
            if len(expansion) != 1:
                words = (names[text] if role else terminal(points(text)) for text, role in pieces(expansion))
                options.append(f"{' '.join(words)} -> {names[symbol]}_{number}")
        lines.append(f"{names[symbol]}: {' | '.join(options)}")
    patterns = {name: pattern for pattern, name in terminals.items()}

    def define(definition: Any) -> None:
        definition.pattern.value = patterns[definition.name]

    lines += [f"{name}: /{name}/" for name in patterns]
    return Lark("\n".join(lines), start=names[start], parser="earley", edit_terminals=define)


def parsed(text: str, productions: Sequence[Production], start: str) -> Node:
    """The tree of a text; of several, always the same one. A text outside the grammar raises `ValueError`."""
    from lark import Tree, UnexpectedInput

    try:
        root = parser(productions, start).parse(text)
    except UnexpectedInput as error:
        at = error.pos_in_stream
        if at is None or at < 0:
            raise ValueError("which ends too soon for the grammar") from None
        raise ValueError(f"which leaves the grammar at character {at + 1}") from None
    built: dict[int, Node] = {}
    for each in root.iter_subtrees():
        number, _, choice = each.data[1:].partition("_")
        symbol, expansions, is_run = productions[int(number)]
        expansion = str(each.children[0]) if choice == "single" else expansions[int(choice)]
        roles = [role for _, role in pieces(expansion) if role]
        children = [built[id(child)] for child in each.children if isinstance(child, Tree)]
        built[id(each)] = expanded(symbol, expansion, dict(zip(roles, children, strict=True)), is_run)
    return built[id(root)]
