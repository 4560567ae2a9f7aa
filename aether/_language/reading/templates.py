"""Words with holes in them, and every way in which a text fills the holes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

import attrs

from aether._language.operations import OPERATIONS
from aether._language.operations.record import Operation

# Rules are printable, so these stand for nothing else.
PARAMETER = "\x00"
ARGUMENTS = ("\x01", "\x02", "\x03")
_HOLE = re.compile("([\x00-\x03])")


@attrs.frozen
class Template:
    """The `holes` lie between the `fixed` words. Spaces around a sign may be left out."""

    fixed: tuple[str, ...]
    holes: tuple[str, ...]

    @classmethod
    def of(cls, words: str) -> Template:
        parts = _HOLE.split(words)
        spelt = (part if re.search(r"\w", part) else part.strip() or part for part in parts[::2])
        return cls(tuple(spelt), tuple(parts[1::2]))

    def fillings(self, text: str) -> Iterator[dict[str, str]]:
        """By hole. Earlier holes take as much as they can first, since operations group from the left."""
        first, *between, last = self.fixed
        if text.startswith(first) and text[len(first) :].endswith(last):
            for pieces in _splits(text[len(first) : len(text) - len(last)], between):
                if all(pieces):
                    yield dict(zip(self.holes, pieces, strict=True))


def _splits(text: str, separators: Sequence[str]) -> Iterator[list[str]]:
    if not separators:
        yield [text.strip()]
        return
    at = len(text)
    while (at := text.rfind(separators[-1], 0, at)) > 0:
        for earlier in _splits(text[:at], separators[:-1]):
            yield [*earlier, text[at + len(separators[-1]) :].strip()]


@attrs.frozen
class Wording:
    """One way to word an operation. `is_denial` marks the words of a flag that is 0."""

    operation: Operation
    template: Template
    is_denial: bool


@cache
def wordings() -> list[Wording]:
    """Those of every operation that can be written down, the loosest infix ones first."""
    found = []
    for operation in sorted(OPERATIONS.values(), key=lambda each: each.binds or float("inf")):
        names = ARGUMENTS[: operation.arity or operation.fewest]
        for words, is_denial in ((operation.words, False), (operation.denial, True)):
            text = words.format(*names, k=PARAMETER) if isinstance(words, str) else words(names, PARAMETER)
            # An exact twin is chosen by its arguments, and words that are only a hole say nothing.
            if not operation.exact and _HOLE.sub("", text) and all(name in text for name in names):
                found.append(Wording(operation, Template.of(text), is_denial))
    return found
