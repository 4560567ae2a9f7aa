"""A file that lists values, such as a gold set, read without losing one to a guess."""

import os

import attrs

from aether._errors import InputError
from aether._files.loading import suffix_of
from aether._files.options import ReadOptions
from aether._files.table import FileTable, read_table


def read_list(
    path: str | os.PathLike[str], options: ReadOptions, column: str | None = None
) -> tuple[FileTable, str]:
    """The file and the name of its column of values. Of `options`, only those about words apply.

    With `column`, every row below the header is a value. Without it, every line of text and every row of a
    workbook is one, since a header taken for a value does less harm than a value taken for a header.
    """
    options = ReadOptions(encoding=options.encoding, missing=options.missing, all_rows=True)
    if column:
        table = read_table(path, attrs.evolve(options, header=True))
        return table, table.find(column)
    options = attrs.evolve(options, header=False, skip=0)
    if suffix_of(os.fspath(path)) not in (".csv", ".tsv", ""):
        options = attrs.evolve(options, separator="\t", quote="none")
    table = read_table(path, options)
    if len(table.names) > 1:
        raise InputError(f"{path} has {len(table.names)} columns; choose one with --gold-column.")
    if table.source.format in ("csv", "xlsx"):
        table.note(f"every line of {path} is taken as a value; if one is a header, give it as --gold-column")
    return table, table.names[0]
