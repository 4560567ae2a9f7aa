"""Whether real calls depend on their arguments alone, in code that CrossHair follows faithfully.

CrossHair confirms false claims through native code, caches and state. So real calls are watched, one for each
path. Whatever their code can reach by name must be plain Python data or one of a few pure built-ins, and must
be the same after each call as when it was first reached.
"""

from __future__ import annotations

import collections
import datetime
import dis
import functools
import operator
import os
import re
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Generic, TypeVar

import attrs

T = TypeVar("T")

_ATOMS = (
    *(object, type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes, range),
    *(
        datetime.date,
        datetime.datetime,
        datetime.time,
        datetime.timedelta,
        datetime.timezone,
        datetime.tzinfo,
    ),
    *(
        re.Pattern,
        types.GenericAlias,
        types.UnionType,
        types.MemberDescriptorType,
        types.GetSetDescriptorType,
    ),
    type(vars(collections.namedtuple("Pair", "first"))["first"]),
)
_MAPPINGS = (dict, types.MappingProxyType, collections.OrderedDict, collections.defaultdict)
_SEQUENCES = (tuple, list, set, frozenset, collections.deque)
# Native objects that only hold others, and the attributes under which they do.
_HOLDERS: dict[type, tuple[str, ...]] = {
    types.FunctionType: ("__closure__", "__defaults__", "__kwdefaults__"),
    types.CellType: ("cell_contents",),
    types.MethodType: ("__func__", "__self__"),
    types.ModuleType: (),
    types.SimpleNamespace: (),
    functools.partial: ("func", "args", "keywords"),
    collections.defaultdict: ("default_factory",),
    property: ("fget",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
}
_KNOWN = {*_ATOMS, *_MAPPINGS, *_SEQUENCES, *_HOLDERS}
_NATIVE = (
    types.BuiltinFunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    types.ClassMethodDescriptorType,
)
_PURE_MODULES = {"builtins", "math", "itertools", "collections", "datetime", "re", "types", "unicodedata"}
_PURE_MODULES |= {"operator", "functools", "bisect", "heapq", "abc"}
_IMPURE_NAMES = {"id", "open", "input", "eval", "exec", "globals", "locals", "vars", "dir", "__import__"}
_IMPURE_NAMES |= {"today", "now", "utcnow", "fromtimestamp", "timestamp", "astimezone"}
_WORLDLY = re.compile(r"_?(random|numpy\.random|time|posix|io|socket|thread|sqlite3)(\.|$)")
_BY_COMPUTED_NAME = {"getattr", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}
_OPERATIONS = "eq ne lt le gt ge add sub mul mod pow truediv floordiv divmod and or xor lshift rshift"
OPERATORS = {f"__{side}{name}__" for name in _OPERATIONS.split() for side in ("", "r")}
# Called by name, these give NotImplemented, or an address, where the solver's values would not.
_UNMODELLED_METHODS = {*OPERATORS, "__repr__", "__str__", "__sizeof__"}
# Their caches cannot change a result, and the classes that they make are judged where they are used.
_TRUSTED_CODE = re.compile(r"(re|enum|typing|abc|collections)(\.|$)")


def _is_native(kind: type) -> bool:
    """Whether a class has methods of its own in machine code."""
    methods = (each for each in vars(kind).values() if isinstance(each, _NATIVE))
    return any(getattr(each, "__objclass__", getattr(each, "__self__", None)) is kind for each in methods)


def _home(native: object) -> str:
    """The module of a native function, method or class."""
    owner = getattr(native, "__objclass__", None) or getattr(native, "__self__", None)
    kind = owner if isinstance(owner, type) else type(owner)
    return getattr(native, "__module__", None) or next(filter(_is_native, kind.__mro__)).__module__


@functools.cache
def _slots(cls: type) -> list[tuple[str, types.MemberDescriptorType]]:
    declared = (pair for kind in cls.__mro__ if "__slots__" in vars(kind) for pair in vars(kind).items())
    return [(name, slot) for name, slot in declared if isinstance(slot, types.MemberDescriptorType)]


def _namespace(thing: object) -> Mapping[str, object]:
    namespace = dict(getattr(thing, "__dict__", {}))
    for name, slot in _slots(type(thing)):  # type: ignore[arg-type]
        with suppress(AttributeError):
            namespace[name] = slot.__get__(thing)
    return namespace


def _members(thing: object) -> list[object]:
    """What an object holds, apart from its named attributes."""
    held: list[object] = []
    if isinstance(thing, _MAPPINGS):
        held += [*thing.keys(), *thing.values()]
    elif isinstance(thing, _SEQUENCES):
        held += thing
    for name in _HOLDERS.get(type(thing), ()):
        with suppress(ValueError):  # an empty cell
            held.append(getattr(thing, name))
    return held


def _contents(thing: object) -> list[object]:
    namespace = _namespace(thing)
    return [*_members(thing), *namespace, *namespace.values()]


@attrs.define(eq=False)
class Watch:
    """Follows what real calls can reach."""

    unsteady: str | None = None
    """The first sign that an answer depends on more than the arguments."""
    doubt: str | None = None
    """The first sign of that, or of code that the solver cannot follow."""
    _entries: set[types.CodeType] = attrs.Factory(set)  # of the functions that were reached
    _entered: set[types.CodeType] = attrs.Factory(set)
    _depth: int = 0  # of calls inside one of the entries; what runs outside them is aether's own
    _names: set[str] = attrs.Factory(set)
    _reached: dict[int, tuple[object, str, list[object]]] = attrs.Factory(dict)
    _unread: dict[str, list[object]] = attrs.Factory(lambda: collections.defaultdict(list))

    def reach(self, root: object, name: str) -> None:
        pending = [(root, name)]
        while pending:
            thing, name = pending.pop()
            if type(thing) not in _ATOMS and id(thing) not in self._reached:
                pending += self._parts(thing, name)

    def _parts(self, thing: object, name: str) -> list[tuple[object, str]]:
        """Judge one object, and give those that can be reached through it."""
        kinds = (thing if isinstance(thing, type) else type(thing)).__mro__
        if isinstance(thing, _NATIVE) or (isinstance(thing, type) and _is_native(thing)):
            self._judge(thing, name)
            owner = getattr(thing, "__self__", None)
            return [] if isinstance(owner, types.ModuleType) else [(owner, name)]
        if str(type(thing).__module__).startswith("crosshair."):
            self._note(f"it keeps state: a call left one of the solver's values in {name}", unsteady=True)
            return []
        if thing is os.environ:
            self._note("it reads the environment", unsteady=True)
        foreign = [kind for kind in kinds if kind not in _KNOWN and kind is not Generic and _is_native(kind)]
        if foreign and not isinstance(thing, type):
            if isinstance(thing, Iterator):
                self._note(f"it keeps state in the iterator {name}", unsteady=True)
            self._judge(foreign[0], name)
            what = "a cache" if hasattr(thing, "cache_info") else f"a native {foreign[0].__name__}"
            self._note(f"it uses {name}, which is {what}")
            return [(getattr(thing, "__wrapped__", None), name)]
        if isinstance(thing, types.FunctionType):
            self._entries.add(thing.__code__)
        self._reached[id(thing)] = thing, name, _contents(thing)
        parts = [(member, name) for member in _members(thing)]
        parts += [(kind, kind.__name__) for kind in kinds if kind not in _KNOWN]
        for attribute, value in _namespace(thing).items():
            # Python calls special methods without naming them.
            is_special = attribute.startswith("__") and isinstance(value, types.FunctionType)
            if is_special or self._is_read(attribute):
                parts.append((value, attribute))
            else:
                self._unread[attribute].append(value)
        return parts

    def _is_read(self, attribute: str) -> bool:
        is_computed = not attribute.startswith("__") and not self._names.isdisjoint(_BY_COMPUTED_NAME)
        return is_computed or attribute in self._names

    def _note(self, sign: str, unsteady: bool = False) -> None:
        self.doubt = self.doubt or sign
        self.unsteady = self.unsteady or (sign if unsteady else None)

    def _judge(self, native: object, name: str) -> None:
        if _WORLDLY.match(_home(native)) or getattr(native, "__name__", "") in _IMPURE_NAMES:
            self._note(f"it uses {name}, which depends on more than its arguments", unsteady=True)
        elif native is operator.is_ or native is operator.is_not:
            self._note(f"it uses {name}, which would tell the solver's values from real ones")
        elif _home(native).lstrip("_") not in _PURE_MODULES:
            self._note(f"it uses {name}, which is native code of {_home(native)}")

    def _enter(self, frame: types.FrameType) -> None:
        """Reach what some code names, before it first runs."""
        self._entered.add(frame.f_code)
        self._names.update(frame.f_code.co_names)
        for attribute in list(filter(self._is_read, self._unread)):
            for value in self._unread.pop(attribute):
                self.reach(value, attribute)
        for step in dis.get_instructions(frame.f_code):
            name = step.argval
            if step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                self._note(f"it keeps state in the global {name}", unsteady=True)
            elif step.opname == "LOAD_GLOBAL":
                self.reach(frame.f_globals.get(name, frame.f_builtins.get(name)), name)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and name in _UNMODELLED_METHODS:
                if frame.f_globals is not vars(functools):  # total_ordering calls the user's own methods
                    self._note(f"it calls {name} by name, which the solver's values answer differently")
            elif step.opname == "IMPORT_NAME":
                if name not in sys.modules:
                    self._note(f"it imports {name or 'a module'} while it runs")
                self.reach(sys.modules.get(name), name)

    def _on_event(self, frame: types.FrameType, event: str, native: object) -> None:
        if event == "call" and (self._depth or frame.f_code in self._entries):
            self._depth += 1
        elif event == "return" and self._depth:
            self._depth -= 1
        if self.unsteady or not self._depth or _TRUSTED_CODE.match(str(frame.f_globals.get("__name__"))):
            return
        if event == "c_call":
            self._judge(native, getattr(native, "__qualname__", ""))
        elif event == "call" and frame.f_code not in self._entered:
            self._enter(frame)

    def call(self, function: Callable[[], T]) -> T:
        """Make a real call. It is watched from where it enters a function that has been reached."""
        sys.setprofile(self._on_event)
        try:
            return function()
        finally:
            sys.setprofile(None)
            self.compare()

    def compare(self) -> None:
        """Notice whatever has changed since it was reached."""
        for thing, name, before in self._reached.values():
            now = _contents(thing)
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                self._note(f"it keeps state: a call changed {name}", unsteady=True)
