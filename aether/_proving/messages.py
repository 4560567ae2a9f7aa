"""Text with a number in it, made only if the function goes on to read it.

CrossHair writes a number out value by value, or digit by digit. Most such text is an exception's message,
which no label depends on, and writing it would give a function endlessly many paths.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, partial

from crosshair.core import deep_realize, realize
from crosshair.libimpl.builtinslib import LazyIntSymbolicStr, SymbolicInt
from crosshair.tracers import NoTracing, ResumedTracing

_PLAIN_TEMPLATE = re.compile(r"([^%]|%%|%[-+#0-9]*[dirsxX])*")  # which no whole number can make fail
_PLAIN_SPEC = re.compile(r"[-+#0-9,_<>^ ]*[bdoxX]?")


class _Message(LazyIntSymbolicStr):  # type: ignore[misc]
    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    @cached_property
    def _codepoints(self) -> object:
        with NoTracing():
            with ResumedTracing():
                text = self._make()
            return list(map(ord, text)) if type(text) is str else text._codepoints  # type: ignore[attr-defined]

    def _made(self) -> object:
        with NoTracing():
            return LazyIntSymbolicStr(self._codepoints)

    def __add__(self, other: object) -> object:
        return _joined(self, other)

    def __radd__(self, other: object) -> object:
        return _joined(other, self)


def _joined(*parts: object) -> object:
    with NoTracing():
        if not all(type(part) in (str, _Message, LazyIntSymbolicStr) for part in parts):
            return NotImplemented
        return _Message(lambda: "".join([_made(part) for part in parts]))  # type: ignore[misc]


def _made(text: object) -> object:
    with NoTracing():
        return text._made() if type(text) is _Message else text


def _format(value: object, spec: str = "") -> object:
    with NoTracing():
        if type(value) is SymbolicInt and type(spec) is str and _PLAIN_SPEC.fullmatch(spec):
            format(0, spec)  # a faulty spec raises now, as it would
            return _Message(lambda: format(realize(value), spec))
    return format(value, spec)


def _filled(template: str, values: tuple[object, ...]) -> str:
    real = deep_realize(values)
    with NoTracing():  # or it would be postponed again
        return str(template % real)


def _percent(template: str, given: object) -> object:
    with NoTracing():
        values = given if type(given) is tuple else (given,)
        is_plain = type(template) is str and {type(value) for value in values} <= {SymbolicInt, int, str}
        if is_plain and _PLAIN_TEMPLATE.fullmatch(template):
            template % tuple(0 if type(value) is SymbolicInt else value for value in values)
            return _Message(partial(_filled, template, values))
    return template.__mod__(given)


POSTPONING: dict[object, Callable[..., object]] = {format: _format, str.__mod__: _percent}


def postpone_repr() -> None:
    spell = SymbolicInt.__repr__

    def later(number: object) -> object:
        with NoTracing():
            return _Message(lambda: spell(number))

    SymbolicInt.__repr__ = later
