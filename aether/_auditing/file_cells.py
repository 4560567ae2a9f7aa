"""What audits make of a file's cells, which are text whatever the format, in memory and in DuckDB alike."""

from collections.abc import Collection, Sequence

from aether._errors import InputError
from aether._files.numbers import is_number
from aether._missing import MISSING, missing_words
from aether._words import counted


def gap_words(cells: Collection[str | None], gold: Collection[str | None]) -> frozenset[str]:
    """The words among a column's distinct cells that stand for no answer.

    A file has no NaN, only words for it. Two of them are no collision, unless they are seen to be answers:
    in the gold set, or `NA` among codes.
    """
    present = {cell for cell in cells if cell}
    return missing_words(present | set(map(str.strip, present)), None).intersection(present).difference(gold)


def gap_note(name: str, words: Collection[str], count: int) -> str:
    shown, cells = ", ".join(map(repr, sorted(words))), counted(count, "cell")
    return f"read {shown} in column {name!r} as no answer ({cells}); give --missing '' to keep such words"


def require_same_notation(name: str, answers: Sequence[str | None], gold: Sequence[str | None]) -> None:
    """For answers of which none is in the gold set: refuse numbers against words, as `audit` does."""
    ours, theirs = ([c.strip() for c in cells if c and c.strip() not in MISSING] for cells in (answers, gold))
    kinds = ["numbers" if all(is_number(c, ".") for c in cells) else "text" for cells in (ours, theirs)]
    if ours and theirs and kinds[0] != kinds[1]:
        raise InputError(
            f"Column {name!r} holds {kinds[0]} such as {ours[0]!r}, but the gold set {kinds[1]} such as "
            f"{theirs[0]!r}, so nothing matches. Write both the same way, give --normalize, or give --exact "
            "if they really differ."
        )
