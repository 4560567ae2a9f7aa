"""What audits make of a file's cells, which are text whatever the format, in memory and in DuckDB alike."""

from collections.abc import Collection, Sequence

import attrs

from aether._auditing.folding import fold
from aether._engines.embedded import Embedded
from aether._errors import InputError
from aether._files import FileTable
from aether._files.numbers import is_number
from aether._files.paths import leaf_path
from aether._missing import MISSING, missing_words
from aether._words import counted


def gap_words(cells: Collection[str | None], gold: Collection[str | None]) -> frozenset[str]:
    """The words among a column's cells that stand for no answer.

    A file has no NaN, only words for it. Two of them are no collision, unless they are seen to be answers:
    in the gold set, or `NA` among codes.
    """
    words = MISSING.intersection(cells)
    if "NA" in words:
        words &= missing_words({cell.strip() for cell in cells if cell}, None)
    return words.difference(gold) if words else words


def gap_note(name: str, words: Collection[str], count: int) -> str:
    shown, cells = ", ".join(map(repr, sorted(words))), counted(count, "cell")
    return f"read {shown} in column {name!r} as no answer ({cells}); give --missing '' to keep such words"


def comparable(
    file: FileTable, names: Sequence[str], gold_file: FileTable, gold: str, *, exact: bool
) -> tuple[FileTable, FileTable]:
    """The two files, which may be one, such that a right answer reads as its gold value does."""
    columns = [*((file.source, name) for name in names), (gold_file.source, gold)]
    paths = [leaf_path(*column) for column in columns]
    for (source, name), path in zip(columns, paths, strict=True):
        if path and None in paths and source.format in ("json", "parquet"):
            raise InputError(f"Column {name!r} is nested; name a value in it, such as {path!r}.")
    if exact or len({source.columns[name].type == "FLOAT" for source, name in columns}) == 1:
        return file, gold_file
    if gold_file is file:
        return (both := _narrowed(file, [*names, gold])), both
    return _narrowed(file, names), _narrowed(gold_file, [gold])


def _narrowed(file: FileTable, names: Sequence[str]) -> FileTable:
    """A number in 32 bits lacks the last digits of its equal in 64, so both lose them."""
    folding = Embedded.of_file(file.source).function(fold)
    columns = file.source.columns
    narrow = {name: columns[name].narrowed(folding) for name in names}
    return FileTable(attrs.evolve(file.source, columns={**columns, **narrow}), file.options)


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
