"""An argument with parts that vary: `[-Wall]`, `-std={c89,c99}`, `-O{0..3}`, `[-k {1,2}]`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence

import attrs

from aether._errors import InputError
from aether.domains._base import Domain
from aether.domains._records import Maybe
from aether.domains._scalars import BOOLEAN, Integers, Nominal

ABSENT = "(absent)"

# As in a shell, braces without a comma or a range, or with a space inside, are plain text.
_TOKEN = re.compile(
    r"""\\(?P<escaped>[{\[])
      | \{(?P<lo>-?\d+)\.\.(?P<hi>-?\d+)\}
      | \{(?P<listed>[^{}\s"']*,[^{}\s"']*)\}
      | \{file\}(?P<suffix>(?:\.\w+)*)""",
    re.VERBOSE,
)
_OPTIONAL = re.compile(r"\[([^\s\"'].*)\]", re.DOTALL)
_MOST_PADDED = 1000


@attrs.frozen
class Choice:
    """A pair of braces."""

    domain: Domain[object]
    text: str


@attrs.frozen
class InputFile:
    """`{file}`, with the ending that follows it."""

    suffix: str


Piece = str | Choice | InputFile
ArgumentWord = tuple[Piece, ...]


def _range(lo: str, hi: str) -> Domain[object]:
    first, last = sorted((int(lo), int(hi)))
    if (lo, hi) == (str(int(lo)), str(int(hi))):
        return Integers(first, last)
    if last - first >= _MOST_PADDED:
        raise InputError(f"{{{lo}..{hi}}} has leading zeros, which a range of over 1,000 numbers cannot keep")
    return Nominal(f"{n:0{max(len(lo), len(hi))}}" for n in range(first, last + 1))


def _pieces(word: str) -> Iterator[Piece]:
    at = 0
    for token in _TOKEN.finditer(word):
        yield word[at : token.start()]
        at = token.end()
        if token["escaped"]:
            yield token["escaped"]
        elif token["listed"]:
            yield Choice(Nominal(dict.fromkeys(token["listed"].split(","))), token[0])
        elif token["lo"]:
            yield Choice(_range(token["lo"], token["hi"]), token[0])
        else:
            yield InputFile(token["suffix"])
    yield word[at:]


def _words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise InputError(f"[{text}] has an open quote; close it, or write \\[ for a plain bracket") from None


def _lists_options(braces: str) -> bool:
    return re.match(r"\{,?-\D", braces) is not None


@attrs.frozen
class VariedPart:
    """One thing that varies. It is spelt as `before`, a value and `after`; a flag as `before` alone."""

    name: str
    domain: Domain[object]
    before: str
    after: str = ""

    @property
    def is_option(self) -> bool:
        """Whether a value, as it is spelt, says which field it belongs to."""
        return self.domain == BOOLEAN or bool(self.before) or _lists_options(self.name)

    def spelt(self, value: object) -> str:
        return f"{self.before}{value}{self.after}"


@attrs.frozen
class ArgumentTemplate:
    """The words of one argument. Only an optional one may have several."""

    words: tuple[ArgumentWord, ...]
    is_optional: bool = False

    @classmethod
    def of(cls, text: str, split: bool = True) -> ArgumentTemplate:
        optional = _OPTIONAL.fullmatch(text)
        words = [text] if not optional else _words(optional[1]) if split else [optional[1]]
        template = cls(tuple(tuple(filter(None, _pieces(word))) for word in words), bool(optional))
        if optional and len(template.choices) > 1:
            raise InputError(
                f"{text} is optional and has several choices; list its forms in one pair of braces, "
                "or write \\[ for a plain bracket"
            )
        return template

    @property
    def choices(self) -> list[Choice]:
        return [piece for word in self.words for piece in word if isinstance(piece, Choice)]

    @property
    def files(self) -> list[InputFile]:
        return [piece for word in self.words for piece in word if isinstance(piece, InputFile)]

    def _around(self, choice: Choice | None) -> tuple[str, str]:
        """The text before a choice and after it, up to the next choice."""
        parts, at = [""], 0
        for piece in (piece for word in self.words for piece in (" ", *word)):
            if isinstance(piece, Choice):
                at = len(parts) - 1 if piece is choice else at
                parts.append("")
            else:
                parts[-1] += piece if isinstance(piece, str) else f"{{file}}{piece.suffix}"
        parts[0] = parts[0][1:]
        return parts[at], "".join(parts[at + 1 : at + 2])

    def fields(self, lead: str = "") -> Iterator[VariedPart]:
        """`lead` is what a user would put before the argument to name it: `-j ` for `-j {1..8}`."""
        if self.is_optional and not self.choices:
            text = self._around(None)[0]
            text = lead + text if lead.endswith("=") else text
            yield VariedPart(text, BOOLEAN, text)
        for choice in self.choices:
            before, after = self._around(choice)
            if not self.is_optional:  # within a script, only the nearest word names a choice
                before, after = re.split(r"[\s;]", before)[-1], re.split(r"[\s;]", after)[0]
            if lead.endswith("=") or not (before or _lists_options(choice.text) or self.is_optional):
                before = lead + before
            name = before.rstrip(" =:") or choice.text
            yield VariedPart(
                name, _or_absent(choice.domain) if self.is_optional else choice.domain, before, after
            )

    def taken_from(self, words: list[str], lead: str = "") -> list[object] | None:
        """The values of the fields where `words` hold this argument, which is then removed from them."""

        def pattern(piece: Piece) -> str:
            if not isinstance(piece, Choice):
                return re.escape(piece) if isinstance(piece, str) else ".*"
            values = piece.domain.values if isinstance(piece.domain, Nominal) else None
            return f"({'|'.join(map(re.escape, values))})" if values else r"(-?\d+)"

        form = re.compile(re.escape(lead) + "\0".join("".join(map(pattern, word)) for word in self.words))
        for at in range(len(words)):
            if match := form.fullmatch("\0".join(words[at : at + len(self.words)])):
                del words[at : at + len(self.words)]
                pairs = zip(self.choices, match.groups(), strict=True)
                values = [int(text) if isinstance(each.domain, Integers) else text for each, text in pairs]
                return [True] if self.is_optional and not values else [*values]
        return None

    @property
    def simplest(self) -> list[object]:
        """The values of the fields where nothing is said of them."""
        return ["" if "" in field.domain else next(iter(field.domain)) for field in self.fields()]

    def filled(self, values: Iterator[object], path: str) -> list[str]:
        """The arguments, with one of `values` taken for each field, and `path` for the input file."""
        chosen: Sequence[object] = [next(values) for _ in range(len(self.choices) or self.is_optional)]
        if self.is_optional and (chosen[0] is None or chosen[0] is False or chosen[0] == ABSENT):
            return []
        rest = iter(chosen)

        def text(piece: Piece) -> str:
            if isinstance(piece, Choice):
                return str(next(rest))
            return piece if isinstance(piece, str) else path + piece.suffix

        # An empty choice, as in `{,-g}`, leaves no argument behind.
        return [joined for word in self.words if (joined := "".join(map(text, word))) or not word]


def _or_absent(domain: Domain[object]) -> Domain[object]:
    """As a category of its own, absence satisfies `-std != c89`, which a missing value would not."""
    return Nominal((ABSENT, *domain.values)) if isinstance(domain, Nominal) else Maybe(domain)
