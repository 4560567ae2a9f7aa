"""Classes that contain themselves, as `d.of` reads them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from random import Random
from types import SimpleNamespace
from typing import Any, Literal, Self

import attrs

from aether._errors import DomainError, FormatError
from aether.domains._base import Domain, check_count, saved
from aether.domains._data import Data
from aether.domains._paths import brief
from aether.domains._scalars import Scalar
from aether.domains._trees.branching import Branching, Growth, Place, renumbered, resized, without_each
from aether.domains._trees.nodes import Node, Role, branch, leaf, tree_of

Option = str | Scalar[object] | None  # a class by its name, a scalar, or None itself
Packing = Literal["list", "tuple", "dict"]
Classes = tuple[tuple[str, tuple[tuple[str, "Field"], ...]], ...]


@attrs.frozen(cache_hash=True)
class Field:
    """What may stand in a field: one of the `options` or, if it has a `shape`, some members.

    A field with a shape has no options, or None alone. A dict has keys of the domain `keys`.
    """

    options: tuple[Option, ...] = ()
    shape: Packing | None = None
    member: Field | None = None
    keys: Scalar[Any] | None = None
    min_size: int = 0
    max_size: int | None = None

    @property
    def classes(self) -> list[str]:
        return [option for option in self.options if isinstance(option, str)]

    @property
    def scalars(self) -> list[Scalar[object]]:
        return [option for option in self.options if isinstance(option, Scalar)]

    @property
    def container(self) -> str | None:
        """The kind of the node that holds its members."""
        return "list" if self.shape == "tuple" else self.shape

    def takes(self, size: int) -> bool:
        return self.min_size <= size <= (math.inf if self.max_size is None else self.max_size)

    def to_data(self, save: Callable[[Domain[object]], Data]) -> Data:
        data: dict[str, Data] = {"options": [save(o) if isinstance(o, Scalar) else o for o in self.options]}
        if self.member is not None:
            sizes = [self.min_size, self.max_size]
            data |= {"shape": self.shape, "member": self.member.to_data(save), "sizes": sizes}
        return data if self.keys is None else data | {"keys": save(self.keys)}

    @classmethod
    def from_data(cls, data: Any, load: Callable[[Data], Domain[object]]) -> Field:
        def scalar(data: Data) -> Scalar[object]:
            if not isinstance(domain := load(data), Scalar):
                raise FormatError(f"{brief(data)} is not a scalar")
            return domain

        options = tuple(each if isinstance(each, str | None) else scalar(each) for each in data["options"])
        if "shape" not in data:
            return cls(options)
        if data["shape"] not in ("list", "tuple", "dict"):
            raise FormatError(f"{brief(data['shape'])} is not a shape")
        fewest, most = data["sizes"]
        check_count("the fewest members", fewest)
        check_count("the most members", fewest if most is None else most, fewest)
        keys = scalar(data["keys"]) if data["shape"] == "dict" else None
        return cls(options, data["shape"], cls.from_data(data["member"], load), keys, fewest, most)


@cache
def _stand_in(name: str, fields: tuple[str, ...]) -> Callable[..., object]:
    """In place of a class that a saved file names, which is never imported."""
    return type(name, (SimpleNamespace,), {"_fields": fields})


@saved
@attrs.frozen(repr=False, cache_hash=True)
class Tree(Branching[Any, Field]):
    """Instances of some `classes` that contain each other, with `root` at the top. Made by `d.of`."""

    classes: Classes
    root: Field
    _builders: Mapping[str, Callable[..., object]] = attrs.field(factory=dict, eq=False)

    def __attrs_post_init__(self) -> None:
        for name in (name for field in self._every_field for name in field.classes):
            if name not in self._fields or name in ("list", "dict"):
                raise DomainError(f"{brief(name)} is not a class of this tree")
        if endless := [name for name, height in self._heights.items() if math.isinf(height)]:
            raise DomainError(f"{endless[0]} never ends: let a field that contains it be None or empty")

    def __repr__(self) -> str:
        return f"<Tree of {', '.join(self._fields)}>"

    @cached_property
    def _fields(self) -> dict[str, dict[str, Field]]:
        return {name: dict(fields) for name, fields in self.classes}

    @cached_property
    def _every_field(self) -> list[Field]:
        fields = [self.root, *(field for each in self._fields.values() for field in each.values())]
        for field in fields:
            fields += [field.member] if field.member else []
        return fields

    @cached_property
    def _heights(self) -> dict[str, float]:
        """Of the lowest instance of each class."""
        heights = dict.fromkeys(self._fields, math.inf)
        for _ in self._fields:
            for name, fields in self._fields.items():
                heights[name] = 1 + max((_height(field, heights) for field in fields.values()), default=0)
        return heights

    def _from(self, root: Field) -> Tree:
        """The domain of a part."""
        return _rooted(self, root)

    def _classes_in(self, field: Field) -> list[str]:
        return field.classes if field.member is None else self._classes_in(field.member)

    @cached_property
    def _below(self) -> tuple[str, ...]:
        """The classes of which there may be several instances in a value."""
        fields = [field for name in self.root.classes for field in self._fields[name].values()]
        found: dict[str, None] = {}
        for field in (pending := [*fields, self.root] if self.root.member else fields):
            for name in self._classes_in(field):
                pending += [] if name in found else self._fields[name].values()
                found[name] = None
        return tuple(name for name in self._fields if name in found)

    def _above(self, name: str) -> Tree:
        """The domain of the instances that can hold one of a class."""
        holders = (
            holder for holder, fields in self.classes for _, f in fields if name in self._classes_in(f)
        )
        return self._from(Field(tuple(dict.fromkeys(holders))))

    def _at(self, role: Role) -> Tree:
        """The domain of a field, in whichever classes have it, or of a member."""
        if self.root.member is not None:
            return self._from(self.root.member)
        fields = [self._fields[name][role] for name in self.root.classes if role in self._fields[name]]
        if not fields:
            raise DomainError(f"no class here has the field {brief(role)}")
        options = tuple(dict.fromkeys(option for field in fields for option in field.options))
        shaped = next((each for each in fields if each.shape), fields[0])
        return self._from(attrs.evolve(shaped, options=options))

    @property
    def _expected(self) -> str:
        return f"a tree of {', '.join(self._fields)}"

    def _hold(self, value: object) -> Node:
        tree = tree_of(value)
        pending = [(tree, self.root, "the root")]
        for node, field, where in pending:
            if not self._suits(node, field):
                raise ValueError(f"in which {where} cannot be {node[:60]}")
            for role, child in node.parts.items():
                inner = f"{node.kind}.{role}" if node.kind in self._fields else f"a member of {where}"
                pending.append((child, self._sort_below(node, field, role), inner))
        return tree

    def _suits(self, node: Node, field: Field) -> bool:
        if node.kind in ("list", "dict"):
            has_keys = field.keys is None or all(key in field.keys for key in node.parts)
            return node.kind == field.container and field.takes(len(node.parts)) and has_keys
        if node.kind in field.classes:
            return node.parts.keys() == self._fields[node.kind].keys()
        if node.kind == "None":
            return None in field.options
        return node.value is not None and any(node.value in scalar for scalar in field.scalars)

    def _value(self, cell: Node) -> Any:
        return self._built_from(cell, self.root)

    def _built_from(self, node: Node, field: Field) -> Any:
        if node.kind != field.container and node.kind not in field.classes:
            return node.value
        parts: dict[Any, object] = {
            role: self._built_from(part, self._sort_below(node, field, role))
            for role, part in node.parts.items()
        }
        if node.kind == field.container:
            return (
                parts if field.shape == "dict" else (list if field.shape == "list" else tuple)(parts.values())
            )
        return (self._builders.get(node.kind) or _stand_in(node.kind, tuple(parts)))(**parts)

    @property
    def _sort(self) -> Field:
        return self.root

    def _sort_below(self, node: Node, sort: Field, role: Role) -> Field:
        return (
            sort.member if sort.member and node.kind == sort.container else self._fields[node.kind][str(role)]
        )

    def _fits(self, place: Place, sort: Field) -> bool:
        return place.node.kind in sort.classes or place.sort == sort

    def _grow(self, sort: Field, growth: Growth) -> Node:
        random = growth.random
        share_of_none = 0.2 if growth.may_branch() else 1
        if sort.member is not None and not (sort.options and random.random() < share_of_none):
            return self._grow_members(sort, sort.member, growth)
        options: Sequence[Option] = sort.options
        if not growth.may_branch() and sort.classes:
            heights = [self._heights[each] if isinstance(each, str) else 1 for each in options]
            options = [each for each, height in zip(options, heights, strict=True) if height == min(heights)]
            options = [each for each in options if not isinstance(each, str) or self._is_low(each)] or options
        option = random.choice(options)
        if not isinstance(option, str):
            return leaf(None if option is None else option._value(option._random(random)))
        fields = self._fields[option]
        growth.branchings -= not self._is_low(option)
        grown = {name: self._grow(fields[name], growth) for name in growth.shuffled(fields)}
        return branch(option, {name: grown[name] for name in fields})

    def _is_low(self, name: str) -> bool:
        """Whether a class can contain no other."""
        return not any(field.classes or field.member for field in self._fields[name].values())

    def _grow_members(self, sort: Field, member: Field, growth: Growth) -> Node:
        random = growth.random
        may_grow = growth.may_branch() or not (member.classes or member.member)
        size = sort.min_size + (int(random.expovariate(0.45)) if may_grow else 0)
        size = size if sort.max_size is None else min(size, sort.max_size)
        members = growth.shuffled([self._grow(member, growth) for _ in range(size)])
        if sort.keys is None:
            return renumbered(members)
        return branch("dict", {sort.keys._value(sort.keys._random(random)): each for each in members})

    def _nudged(self, place: Place, random: Random) -> Node:
        node, field = place.node, place.sort
        if node.kind == field.container:
            key = field.keys._value(field.keys._random(random)) if field.keys else 0
            changed = resized(node, key, self._grow(field.member, Growth(random, 1)), random)
            return changed if field.takes(len(changed.parts)) else node
        if node.kind in field.classes:  # another class, with the fields that it can keep
            name = random.choice(field.classes)
            fresh, old = self._grow(Field((name,)), Growth(random, 1)), self._fields[node.kind]
            kept = {
                role: node.parts[role] for role, each in self._fields[name].items() if old.get(role) == each
            }
            if name == node.kind and kept:
                del kept[random.choice(list(kept))]
            return branch(name, fresh.parts | kept)
        for scalar in _scalars_of(place):
            return leaf(scalar._value(scalar._neighbour(scalar._encode([node.value]).cells(0)[0], random)))
        return self._grow(field, Growth(random, 1))

    def _numbered(self, place: Place, number: float) -> Iterable[Node]:
        return (node for node in Branching._numbered(self, place, number) if self._suits(node, place.sort))

    def _lesser(self, place: Place) -> Iterable[Node]:
        node, field = place.node, place.sort
        if None in field.options:
            yield leaf(None)
        if node.kind == field.container and field.takes(len(node.parts) - 1):
            yield from without_each(node)
        for scalar in _scalars_of(place):
            yield from map(leaf, scalar._decode(scalar._shrink(scalar._encode([node.value]))))
        yield self._grow(field, Growth(Random(0), 0))

    def _arguments(self, save: Callable[[Domain[object]], Data]) -> dict[str, Data]:
        classes = {
            name: {role: field.to_data(save) for role, field in fields.items()}
            for name, fields in self._fields.items()
        }
        return {"classes": classes, "root": self.root.to_data(save)}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any], load: Callable[[Data], Domain[object]]) -> Self:
        names = [word for name, fields in arguments["classes"].items() for word in (name, *fields)]
        if wrong := [name for name in names if not name.isidentifier() or name.startswith("__")]:
            raise FormatError(f"{brief(wrong[0])} cannot name a class or a field")
        classes = tuple(
            (name, tuple((role, Field.from_data(field, load)) for role, field in fields.items()))
            for name, fields in arguments["classes"].items()
        )
        return cls(classes, Field.from_data(arguments["root"], load))


@lru_cache(maxsize=4096)
def _rooted(tree: Tree, root: Field) -> Tree:
    return Tree(tree.classes, root)


def _height(field: Field, heights: Mapping[str, float]) -> float:
    options = [heights[each] if isinstance(each, str) else 0 for each in field.options]
    if field.member is not None:
        options.append(_height(field.member, heights) if field.min_size else 0)
    return min(options, default=math.inf)


def _scalars_of(place: Place) -> list[Scalar[object]]:
    """The scalar that a leaf belongs to, as a list of at most one."""
    scalars, value = place.sort.scalars, place.node.value
    return [] if value is None else scalars if len(scalars) == 1 else [s for s in scalars if value in s][:1]
