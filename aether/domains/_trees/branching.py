"""What every domain of trees is, and the edits that suit them all.

Each place in a tree has a *sort*, which says what may stand there: a symbol, a field's type, or anything.
An edit puts something else of that sort in one place, so it never leaves the domain but by its size.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

import attrs

from aether._errors import FormatError
from aether.domains._base import X
from aether.domains._batch import Cell
from aether.domains._data import Data, value_from_data, value_to_data
from aether.domains._paths import brief
from aether.domains._scalars import Opaque
from aether.domains._trees.nodes import Node, Role, branch, leaf

S = TypeVar("S", bound=Hashable)

_MOST_BRANCHINGS = 24  # in a random tree; every order of magnitude up to this is as likely
_EDIT_BRANCHINGS = 3
_TRIAL_DRAWS = 40
_MOST_RENUMBERED = 4
_MOST_SIMPLER, _MOST_WEIGHED = 96, 512
_MOST_DRAWS = 200


@attrs.define
class Growth:
    """The state of one random tree. Once its `branchings` are spent, it only closes what is open."""

    random: Random
    branchings: float

    @classmethod
    def of(cls, random: Random) -> Growth:
        return cls(random, _MOST_BRANCHINGS ** random.random())

    def may_branch(self) -> bool:
        return self.branchings > 0

    def shuffled(self, items: Iterable[X]) -> list[X]:
        """In no order, so that the first child does not get all the branchings."""
        listed = list(items)
        if len(listed) > 1:
            self.random.shuffle(listed)
        return listed


class Place(NamedTuple):
    node: Node
    sort: Any
    above: Place | None
    role: Role


class Branching(Opaque[X], Generic[X, S]):
    """A domain whose cells are `Node`s."""

    __slots__ = ()

    @property
    @abstractmethod
    def _sort(self) -> S:
        """That of the whole tree."""

    @abstractmethod
    def _sort_below(self, node: Node, sort: S, role: Role) -> S: ...

    @abstractmethod
    def _fits(self, place: Place, sort: S) -> bool:
        """Whether what stands in a place could stand in one of this sort."""

    @abstractmethod
    def _grow(self, sort: S, growth: Growth) -> Node: ...

    @abstractmethod
    def _nudged(self, place: Place, random: Random) -> Node:
        """The node with a small change of its own, such as a step of a number or one member more."""

    @abstractmethod
    def _lesser(self, place: Place) -> Iterable[Node]:
        """Simpler nodes for a place, beside those that stand below it."""

    def _with_parts(self, node: Node, parts: dict[Role, Node]) -> Node:
        return branch(node.kind, parts)

    def _save(self, cell: Node) -> Data:
        return node_to_data(cell)

    def _load(self, data: Data) -> Cell:
        return self._hold(self._value(node_from_data(data)))

    def _places(self, node: Node, sort: S) -> list[Place]:
        places = [Place(node, sort, None, 0)]
        for place in places:
            for role, child in place.node.parts.items():
                places.append(Place(child, self._sort_below(place.node, place.sort, role), place, role))
        return places

    def _put(self, place: Place, node: Node) -> Node:
        """The whole tree, with this node in one place."""
        while place.above is not None:
            node = self._with_parts(place.above.node, place.above.node.parts | {place.role: node})
            place = place.above
        return node

    def _random(self, random: Random) -> Node:
        """Where nearly all trees are too large, the least one is edited instead."""
        for _ in range(_MOST_DRAWS):
            if self._admits(tree := self._grow(self._sort, Growth.of(random))):
                return tree
        least = self._grow(self._sort, Growth(random, -1))
        return edited if self._admits(edited := self._edit(least, least, random)) else least

    @property
    def _usual_size(self) -> int:
        """The length of text that most random trees stay within."""
        return _usual_size(self)

    def _edit(self, cell: Node, other: Node, random: Random) -> Node:
        places = self._places(cell, self._sort)
        place, roll = _pick(places, random), random.random()
        if roll < 0.35:
            return self._put(place, self._nudged(place, random))
        if roll < 0.75:
            if roll < 0.5:  # splice
                donors = self._places(other, self._sort)
            else:  # copy a part of the same tree, or keep only a part of this node
                donors = places if roll < 0.6 else self._places(place.node, place.sort)
            others = (each for each in donors if each.node != place.node)
            if fitting := [each for each in others if self._fits(each, place.sort)]:
                return self._put(place, random.choice(fitting).node)
        fresh = self._grow(place.sort, Growth(random, random.randint(1, _EDIT_BRANCHINGS)))
        around = self._around(place, fresh, random) if roll > 0.85 else None
        return self._put(place, fresh if around is None else around)

    def _around(self, place: Place, fresh: Node, random: Random) -> Node | None:
        """A fresh node with the old one inside it, if that fits somewhere."""
        inner = [each for each in self._places(fresh, place.sort)[1:] if self._fits(place, each.sort)]
        return self._put(random.choice(inner), place.node) if inner else None

    def _enclosings(self, cell: Node, tries: int, random: Random) -> Iterator[Node]:
        """The tree with one of its nodes inside a small new one."""
        places = self._places(cell, self._sort)
        for place in random.choices(places, k=tries):
            around = self._around(place, self._grow(place.sort, Growth(random, 1)), random)
            if around is not None and self._admits(tree := self._put(place, around)):
                yield tree

    def _renumbered(self, cell: Node, old: float, numbers: Sequence[float]) -> Iterable[Node]:
        places = (place for place in self._places(cell, self._sort) if self._spells(place.node, old))
        for place in islice(places, _MOST_RENUMBERED):
            for number in numbers:
                yield from (self._put(place, node) for node in self._numbered(place, number))

    def _spells(self, node: Node, number: float) -> bool:
        return node.kind in ("int", "float") and bool(node.value == number)

    def _numbered(self, place: Place, number: float) -> Iterable[Node]:
        """The node for a number, if one can stand in this place."""
        return [leaf(round(number) if place.node.kind == "int" else float(number))]

    def _simpler(self, cell: Node) -> Iterable[Node]:
        """Of a large tree, only some: from the greatest cut to the least, among its larger nodes."""
        changes: list[tuple[Place, Node]] = []
        for place in sorted(self._places(cell, self._sort), key=lambda place: -len(place.node)):
            if len(changes) > _MOST_WEIGHED:
                break
            hosts = [above for above in _ancestors(place) if self._fits(place, above.sort)]
            changes += [(host, place.node) for host in hosts[:2] + hosts[2:][-1:]]
            changes += [(place, node) for node in self._lesser(place) if _size(node) < _size(place.node)]
        changes.sort(key=lambda change: (len(change[1]) - len(change[0].node), change[1]))
        cuts = [change for change in changes if len(change[1]) < len(change[0].node)]
        chosen = cuts[:: 1 + len(cuts) // _MOST_SIMPLER] + changes[len(cuts) :]
        return (self._put(place, node) for place, node in chosen[:_MOST_SIMPLER])


def node_to_data(node: Node) -> Data:
    """A leaf's value in a list of one; a branch as its kind, then each role and child."""
    if isinstance(node.value, str):  # JSON would join two halves of a surrogate pair
        return [{"str": node.value.encode("unicode_escape").decode()}]
    if node.kind == "nan":
        return [{"nan": None}]
    if node.kind == "None" or node.value is not None:
        return [value_to_data(node.value)]
    return [node.kind, [[node_to_data(leaf(role)), node_to_data(part)] for role, part in node.parts.items()]]


def node_from_data(data: Data) -> Node:
    match data:
        case [str(kind), list(parts)]:
            return branch(kind, {node_from_data(role).value: node_from_data(part) for role, part in parts})
        case [{"nan": None}]:
            return leaf(math.nan)
        case [{"str": str(escaped)}]:
            return leaf(escaped.encode().decode("unicode_escape"))
        case [value]:
            return leaf(value_from_data(value))
    raise FormatError(f"{brief(data)} is not a tree")


@lru_cache(maxsize=64)
def _usual_size(domain: Branching[object, S]) -> int:
    random = Random(0)
    return 1 + sorted(len(domain._random(random)) for _ in range(_TRIAL_DRAWS))[_TRIAL_DRAWS * 3 // 4]


def _ancestors(place: Place) -> Iterator[Place]:
    while place.above is not None:
        yield (place := place.above)


def _size(node: Node) -> tuple[int, str]:
    return len(node), node


def _pick(places: Sequence[Place], random: Random) -> Place:
    """Each kind is as likely, or the many characters of a text would get nearly all the edits."""
    kinds: dict[str, list[Place]] = defaultdict(list)
    for place in places:
        kinds[place.node.kind].append(place)
    return random.choice(random.choice(list(kinds.values())))


def renumbered(members: Iterable[Node]) -> Node:
    return branch("list", dict(enumerate(members)))


def without_each(node: Node) -> Iterator[Node]:
    """A list or a dict without each of its members in turn."""
    for role in node.parts:
        rest = {other: child for other, child in node.parts.items() if other != role}
        yield renumbered(rest.values()) if node.kind == "list" else branch("dict", rest)


def resized(node: Node, key: Role, member: Node, random: Random) -> Node:
    """A list or a dict with a member less, or more, or with two of them exchanged or one renamed."""
    items, roll = list(node.parts.items()), random.random()
    at = random.randrange(len(items)) if items else 0
    if not items or roll < 0.45:
        items.insert(random.randint(0, len(items)), (key, items[at][1] if items and roll < 0.1 else member))
    elif roll < 0.75:
        del items[at]
    elif node.kind == "dict":
        items[at] = key, items[at][1]
    else:
        items.insert(random.randrange(len(items)), items.pop(at))
    return renumbered(child for _, child in items) if node.kind == "list" else branch("dict", dict(items))
