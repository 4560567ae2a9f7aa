"""Checks the files that a command is to write, before it does any work.

A command needs no code for this. An option named in `OUTPUTS` is a file to write, and whatever else stands
on the command line may be a file to read.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import click

from aether._errors import InputError

OUTPUTS = ("--out", "--report", "--save")
# A journal is extended, not replaced, by the run that resumes it.
_EXTENDS = {("--save", "--known")}
_NO_FILES = ("COLUMN", "COLUMN=TYPE", "WORD")
# A file may be named within a word, as in `rules.py:f`, `--config=a.ini` or `{a.c,b.c}`.
_BETWEEN_NAMES = re.compile(r"[\s:=,{}\[\]<>@'\"]")


def check_destinations(context: click.Context) -> bool:
    """Raises `InputError` for an output that cannot be written or would harm an input. Is there one?"""
    words = list(_words(context))
    outputs = {parameter.opts[0]: Path(word) for parameter, word in words if parameter.opts[0] in OUTPUTS}
    # A pipe or a device has no content to lose.
    files = {name: path for name, path in outputs.items() if path.is_file() or not path.exists()}
    for option, path in outputs.items():
        _require_writable(option, path)
    for (first, path), (second, other) in combinations(files.items(), 2):
        if _same(path, other):
            raise InputError(f"{first} and {second} are both {str(path)!r}; give two files")
    for option, path in files.items():
        for parameter, word in words:
            if parameter.opts[0] not in OUTPUTS and (option, parameter.opts[0]) not in _EXTENDS:
                _require_apart(option, path, parameter, word)
        # Which modules a function will import is not known before it runs.
        if path.exists() and path.resolve().suffix == ".py":
            raise InputError(f"{option} would overwrite the Python source {path}; choose another name")
    return bool(outputs)


def _words(context: click.Context) -> Iterator[tuple[click.Parameter, str]]:
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        for word in value if isinstance(value, tuple | list) else [value]:
            if word and isinstance(word, str | Path) and parameter.metavar not in _NO_FILES:
                yield parameter, str(word)


def _require_writable(option: str, path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir():
        raise InputError(f"{option} {str(path)!r} is a folder; name a file")
    if not path.exists() and not folder.is_dir():
        raise InputError(f"{option} {str(path)!r} is in a folder that does not exist")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise InputError(f"{option} {str(path)!r} may not be written; choose another name")


def _require_apart(option: str, path: Path, parameter: click.Parameter, word: str) -> None:
    for name in filter(None, [word, *_BETWEEN_NAMES.split(word)]):
        if os.path.exists(name) and _same(path, Path(name)):
            raise InputError(f"{option} would overwrite the input {name}; choose another name")
    if word == "-" and _is_standard_input(path):
        raise InputError(f"{option} would overwrite the input {path}; choose another name")
    # A folder among the words of another program, as in `pytest .`, is not a table of ours.
    is_table = parameter.nargs == 1 and (
        isinstance(parameter, click.Argument) or "FILE" in (parameter.metavar or "")
    )
    if is_table and os.path.isdir(word):
        places = {Path(os.path.abspath(path)), Path(os.path.realpath(path))}
        for folder in [Path(word), *(link for link in Path(word).rglob("*") if link.is_symlink())]:
            if any(place.is_relative_to(os.path.realpath(folder)) for place in places):
                raise InputError(f"{option} lies inside the input {word}; choose a place outside it")


def _same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)


def _is_standard_input(path: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):  # it may be closed, or no file at all
        return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
    return False
