"""Whatever Python's `json.loads` can give."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from random import Random
from typing import Any

import attrs

from aether._errors import DomainError
from aether._limits import MAX_TREE_DEPTH
from aether.domains._base import check_count, checked_flag, saved
from aether.domains._paths import brief
from aether.domains._scalars import Integers, Reals
from aether.domains._scalars.text_edits import Letter, any_character, edited, shortened
from aether.domains._trees.branching import Branching, Growth, Place, renumbered, resized, without_each
from aether.domains._trees.nodes import Node, Role, branch, every_node, leaf, tree_of

_INTEGERS, _REALS = Integers(), Reals()
_WIDTHS = (7, 8, 15, 16, 31, 32, 53, 63, 64, 128)  # the bits at which integer types end
_FLOATS = (0.0, -0.0, 0.1, 1e-7, 1e16, 1e22, 5e-324, sys.float_info.min, sys.float_info.max)
_USUAL_KEYS = ("a", "b", "c", "id", "")
_SURROGATE_SHARE = 0.02
_EDGE_SHARE = 0.3


def _character(random: Random) -> str:
    """JSON can also spell half of a surrogate pair."""
    is_half = random.random() < _SURROGATE_SHARE
    return chr(random.randint(0xD800, 0xDFFF)) if is_half else any_character(random)


def _text(random: Random, character: Letter = _character) -> str:
    return "".join([character(random) for _ in range(int(random.expovariate(0.3)))])


def _integer(random: Random) -> int:
    if random.random() >= _EDGE_SHARE:
        return int(_INTEGERS._random(random))
    return random.choice((-1, 1)) * (1 << random.choice(_WIDTHS)) + random.randint(-1, 1)


@saved
@attrs.frozen(kw_only=True)
class Json(Branching[Any, None]):
    """None, booleans, numbers, text, and lists and dicts of those, nested up to `max_depth` deep.

    NaN and the infinities are among them, as they are for Python's `json`, unless `allow_nan` is false.

    >>> {"id": 7, "tags": ["new", None]} in Json(), {1: 2} in Json()
    (True, False)
    """

    max_depth: int = 64
    allow_nan: bool = attrs.field(default=True, converter=checked_flag)

    def __attrs_post_init__(self) -> None:
        check_count("max_depth", self.max_depth)
        if self.max_depth > MAX_TREE_DEPTH:
            raise DomainError(f"max_depth is {self.max_depth:,}; the limit is {MAX_TREE_DEPTH}")

    @property
    def _kinds(self) -> tuple[str, ...]:
        kinds = ("None", "bool", "int", "float", "str", "surrogate", "list", "dict")
        return (*kinds, "nan", "inf") if self.allow_nan else kinds

    def _at(self, role: Role) -> Json:
        return self

    @property
    def _expected(self) -> str:
        return f"JSON of at most {self.max_depth} levels"

    def _is_absent(self, value: object) -> bool:
        return False

    def _hold(self, value: object) -> Node:
        tree = tree_of(value)
        for node, _, _ in every_node(tree):
            if node.kind not in self._kinds:
                raise ValueError(f"which holds {node[:40]}, and JSON does not")
            for key in node.parts if node.kind == "dict" else ():
                if not isinstance(key, str):
                    raise ValueError(f"whose key {brief(key)} is not text")
        return tree

    def _admits(self, cell: Node) -> bool:
        is_short = len(cell) <= 2 * self.max_depth  # each level takes two brackets
        return is_short or every_node(cell)[-1][2] <= self.max_depth

    def _value(self, cell: Node) -> Any:
        if cell.kind == "list":
            return list(map(self._value, cell.parts.values()))
        if cell.kind == "dict":
            return {key: self._value(part) for key, part in cell.parts.items()}
        return cell.value

    @property
    def _sort(self) -> None:
        return None

    def _sort_below(self, node: Node, sort: None, role: Role) -> None:
        return None

    def _fits(self, place: Place, sort: None) -> bool:
        return True

    def _float(self, random: Random) -> float:
        if random.random() >= _EDGE_SHARE:
            return float(f"{_REALS._random(random):.{random.randint(1, 17)}g}")
        edges = _FLOATS + ((math.nan, math.inf) * 2 if self.allow_nan else ())
        return random.choice((-1, 1)) * random.choice(edges)

    def _key(self, random: Random) -> str:
        return random.choice(_USUAL_KEYS) if random.random() < 0.7 else _text(random, any_character)

    def _grow(self, sort: None, growth: Growth) -> Node:
        random = growth.random
        if not growth.may_branch() or random.random() < 0.45:
            kinds = (lambda _: random.choice((None, False, True)), _integer, self._float, _text)
            return leaf(random.choice(kinds)(random))
        size = int(random.expovariate(0.45))
        growth.branchings -= max(size, 1)
        members = growth.shuffled([self._grow(sort, growth) for _ in range(size)])
        if random.random() < 0.5:
            return renumbered(members)
        return branch("dict", {self._key(random): member for member in members})

    def _nudged(self, place: Place, random: Random) -> Node:
        node, value = place.node, place.node.value
        if node.kind in ("list", "dict"):
            return resized(node, self._key(random), self._grow(None, Growth(random, 1)), random)
        if node.kind in ("int", "float"):
            stepped = (_INTEGERS if node.kind == "int" else _REALS)._edit(value, value, random)
            return leaf(stepped if abs(stepped) != math.inf else value)
        if isinstance(value, str):
            return leaf(edited(value, _text(random), _character, random))
        return self._grow(None, Growth(random, 0))

    def _lesser(self, place: Place) -> Iterable[Node]:
        node, value = place.node, place.node.value
        if node.kind in ("int", "float"):
            return map(leaf, (_INTEGERS if node.kind == "int" else _REALS)._simpler(value))
        if isinstance(value, str):
            return map(leaf, shortened(value))
        return [leaf(0), *without_each(node)]
