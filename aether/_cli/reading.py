"""The options that say how to read a file, the same for every command."""

import functools
from collections.abc import Callable
from typing import Any, get_args

import attrs
import click

from aether._files.options import DateOrder, Format, ReadOptions

_OPTIONS = [
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. Without one they are c1, c2, ...",
    ),
    click.option("--separator", metavar="CHAR", help="What separates cells: a character, 'tab' or 'space'."),
    click.option("--quote", type=click.Choice(['"', "'", "none"]), default='"', help="What encloses a cell."),
    click.option("--skip", type=click.IntRange(0), metavar="N", help="Lines above the table."),
    click.option("--all-rows", is_flag=True, help="Keep rows that look like units, comments or a total."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not recognised."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark in numbers."),
    click.option("--date-order", type=click.Choice(get_args(DateOrder)), help="How to read 01/02/2024."),
    click.option(
        "--first-year",
        type=click.IntRange(1000, 9000),
        metavar="YEAR",
        help="A year of two digits is this one or a later one.",
    ),
    click.option(
        "--type",
        "types",
        multiple=True,
        metavar="COLUMN=TYPE",
        help="Read a column as text, number, date or boolean.",
    ),
    click.option(
        "--missing", multiple=True, metavar="WORD", help="A word for a missing value, in place of the usual."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--format", type=click.Choice(get_args(Format)), help="If the file's name does not tell."),
]


def read_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which it receives as one argument, `options: ReadOptions`."""

    @functools.wraps(function)
    def with_options(*args: object, **kwargs: Any) -> None:
        given = {name: kwargs.pop(name) for name in attrs.fields_dict(ReadOptions)}
        given["missing"] = given["missing"] or None
        given["types"] = [text.rpartition("=")[::2] for text in given["types"]]
        function(*args, options=ReadOptions(**given), **kwargs)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options
