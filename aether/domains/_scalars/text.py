"""Texts and byte strings. The cell of either is a `str`, with one character for each byte."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random

import attrs

from aether._arrays import Indices
from aether._errors import DomainError
from aether._limits import MAX_TEXT
from aether.domains._base import MAX_ENUMERATED, X_co, check_count, saved
from aether.domains._batch import Batch, one_slot
from aether.domains._paths import brief
from aether.domains._scalars.opaque import Opaque
from aether.domains._scalars.text_edits import any_character, edited, resized, shortened, with_number

_USUAL_SIZE = 8
_OWN_LETTERS_SHARE = 0.3  # of random texts, which repeat a few characters
_LONGEST_GROWN = 2_000  # an edit lengthens no text beyond this
_LONGEST_COUNTED = 4_096


def _alphabet(given: Iterable[str] | None) -> str | None:
    if given is None:
        return None
    letters = list(given) if isinstance(given, Iterable) else []
    if not letters or not all(isinstance(letter, str) and len(letter) == 1 for letter in letters):
        raise DomainError(f"alphabet is {brief(given)}; give the characters as one text, such as 'abc'")
    return "".join(sorted(set(letters)))


@attrs.frozen
class Characters(Opaque[X_co]):
    """What `Text` and `Bytes` share."""

    min_size: int = attrs.field(default=0, kw_only=True)
    max_size: int | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_count("min_size", self.min_size)
        if self.max_size is not None:
            check_count("max_size", self.max_size, self.min_size)
        if (size := self.max_size or self.min_size) > MAX_TEXT:
            raise DomainError(f"a text would have {size:,} characters; the limit is {MAX_TEXT:,}")

    @property
    def _letters(self) -> str | None:
        """The characters that there may be, in order; None for all."""
        return None

    @cached_property
    def _allowed(self) -> frozenset[str]:
        return frozenset(self._letters or "")

    @property
    def _longest(self) -> int:
        return MAX_TEXT if self.max_size is None else self.max_size

    @property
    def _sizes(self) -> str:
        if self.max_size is None:
            return f" of length {self.min_size:,} or more" if self.min_size else ""
        return f" of length {self.min_size:,} to {self.max_size:,}"

    def _checked(self, cell: str) -> str:
        if len(cell) > MAX_TEXT:
            raise ValueError(f"which has {len(cell):,} characters; the limit is {MAX_TEXT:,}")
        return cell

    def _is_absent(self, value: object) -> bool:
        return not isinstance(value, str | bytes) and super()._is_absent(value)

    def _admits(self, cell: str) -> bool:
        is_spelt = self._letters is None or self._allowed.issuperset(cell)
        return is_spelt and self.min_size <= len(cell) <= self._longest

    def _starting_with(self, size: int) -> int:
        """How many values start with any one text of this size."""
        letters = len(self._letters or "")
        return sum(letters ** (n - size) for n in range(max(size, self.min_size), self._longest + 1))

    @cached_property
    def count(self) -> int | None:
        """None also where there are too many to be of use."""
        return self._starting_with(0) if self._letters and self._longest <= _LONGEST_COUNTED else None

    def _unrank(self, ranks: Indices) -> Batch:
        letters = self._letters or ""
        assert self.count is not None
        below = [min(self._starting_with(size + 1), MAX_ENUMERATED) for size in range(self._longest)]

        def text_at(rank: int) -> str:
            text = ""
            while rank or len(text) < self.min_size:
                place, rank = divmod(rank - (len(text) >= self.min_size), below[len(text)])
                text += letters[place]
            return text

        return one_slot(map(text_at, ranks.tolist()))

    def _letter(self, random: Random) -> str:
        letter = any_character(random)
        if self._letters is None or (letter in self._allowed and random.random() < 0.7):
            return letter
        return random.choice(self._letters)

    def _random(self, random: Random) -> str:
        spare = self._longest - self.min_size
        size = int(random.expovariate(1 / _USUAL_SIZE))
        if size > spare or (self.max_size is not None and random.random() < 0.2):
            size = random.randint(0, min(spare, _LONGEST_GROWN))
        letters = [self._letter(random) for _ in range(self.min_size + size)]
        if random.random() < _OWN_LETTERS_SHARE:
            letters = random.choices(letters[: random.randint(1, 4)], k=len(letters))
        return "".join(letters)

    def _fitted(self, text: str, random: Random) -> str:
        """The text, cut or filled to a size that is allowed."""
        if len(text) > self._longest:
            return resized(text, self._longest, random)
        return text + "".join(self._letter(random) for _ in range(self.min_size - len(text)))

    def _edit(self, cell: str, other: str, random: Random) -> str:
        text = self._fitted(edited(cell, other, self._letter, random), random)
        return text if len(text) <= max(len(cell), _LONGEST_GROWN) and self._admits(text) else str(cell)

    def _renumbered(self, cell: str, old: float, numbers: Sequence[float]) -> Iterator[str]:
        """The number may be the text's length, or stand in it."""
        random, wholes = Random(len(cell)), sorted({round(number) for number in numbers if number >= 0})
        if len(cell) == old:
            yield from (resized(cell, size, random) for size in wholes * 3 if size <= _LONGEST_GROWN)
        yield from (text for new in wholes if (text := with_number(cell, old, new)) != cell)

    def _simpler(self, cell: str) -> Iterable[str]:
        return shortened(cell)


@saved
@attrs.frozen
class Text(Characters[str]):
    """Values of `str`, with any characters or those of an `alphabet`.

    >>> "a-1" in Text(), "a-1" in Text(alphabet="abc"), Text(alphabet="ab", max_size=2).count
    (True, False, 7)
    """

    alphabet: str | None = attrs.field(default=None, converter=_alphabet)

    @property
    def _letters(self) -> str | None:
        return self.alphabet

    @property
    def _expected(self) -> str:
        return f"a text{self._sizes}" + (f" made of {brief(self.alphabet)}" if self.alphabet else "")

    def _hold(self, value: object) -> str:
        if not isinstance(value, str):
            raise ValueError(f"not {self._expected}")
        return self._checked(str.__str__(value))


@saved
@attrs.frozen
class Bytes(Characters[bytes]):
    """Values of `bytes`. Rules speak of them as of a text in Latin-1.

    >>> b"GIF89a" in Bytes(max_size=6), "GIF89a" in Bytes()
    (True, False)
    """

    @property
    def _letters(self) -> str:
        return _LATIN_1

    @property
    def _expected(self) -> str:
        return f"bytes{self._sizes}"

    def _hold(self, value: object) -> str:
        if not isinstance(value, bytes | bytearray):
            raise ValueError(f"not {self._expected}")
        return self._checked(value.decode("latin-1"))

    def _value(self, cell: str) -> bytes:
        return str(cell).encode("latin-1")


_LATIN_1 = bytes(range(256)).decode("latin-1")
