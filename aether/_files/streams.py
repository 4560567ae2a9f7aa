"""From a name that the user gave to plain bytes on disk, and from bytes to text."""

import bz2
import gzip
import io
import logging
import lzma
import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TextIO

from aether._errors import InputError
from aether._files.database import LARGE_FILE, Database

_COMPRESSED: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY&SY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}

# It would announce replacing characters in a copy of the text that is never used.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def plain_file(given: str, database: Database) -> Path:
    """An uncompressed file that can be read twice. `-` is standard input."""
    path = Path(given)
    if given == "-" or not path.is_file():
        path = database.folder / "piped"
        if given == "-" and sys.stdin is None:
            raise InputError("standard input is closed; pipe a table in, or name a file")
        with (
            nullcontext(sys.stdin.buffer) if given == "-" else open(given, "rb") as pipe,
            path.open("wb") as copy,
        ):
            shutil.copyfileobj(pipe, copy)
    for magic, unpack in _COMPRESSED.items():
        if first_bytes(path, len(magic)) == magic:
            unpacked = database.folder / "unpacked"
            try:
                with unpack(path) as packed, unpacked.open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
            except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError) as error:
                raise InputError(f"{database.subject} is damaged or cut short: {error}") from error
            return unpacked
    return path


def open_text(path: Path, encoding: str | None, notes: list[str]) -> TextIO:
    """The text of a file without its byte-order mark, every line ending in a line feed."""
    if encoding is None and path.stat().st_size <= LARGE_FILE:
        from bs4.dammit import UnicodeDammit

        encoding = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).original_encoding
        if encoding and not encoding.startswith("utf"):
            notes.append(f"the file is not UTF-8 and was read as {encoding}; --encoding names another")
    file = io.TextIOWrapper(path.open("rb"), encoding or "utf-8")
    try:
        if file.read(1) != "\ufeff":
            file.seek(0)
    except UnicodeError:
        file.close()
        raise
    return file
