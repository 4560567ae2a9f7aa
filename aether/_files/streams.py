"""From a name that the user gave to plain bytes on disk, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, TextIO

from aether._errors import InputError
from aether._files.database import Database

_COMPRESSED: dict[bytes, Callable[[BinaryIO], io.BufferedIOBase]] = {
    rb"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.BZ2File,
    rb"\xfd7zXZ\x00": lzma.LZMAFile,
}
_BLOCK = 1 << 18
# Tables pack to a tenth of their size or so. Past both of these, a file is more likely to fill the disk.
_ANY_RATIO_UP_TO = 128 << 20
_MOST_RATIO = 200
# A table has too few words to tell single-byte encodings apart: with more of them, `£5` is read as Cyrillic.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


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
    for magic, opener in _COMPRESSED.items():
        if re.match(magic, first_bytes(path, 10)):
            with path.open("rb") as file:
                return _unpacked(file, opener(file), database)
    return path


def _unpacked(file: BinaryIO, content: io.BufferedIOBase, database: Database) -> Path:
    path = database.folder / "unpacked"
    with path.open("wb") as copy:
        while True:
            try:
                block = content.read(_BLOCK)
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"{database.subject} is damaged or cut short: {error}") from error
            if not block:
                return path
            copy.write(block)
            if copy.tell() > max(_ANY_RATIO_UP_TO, _MOST_RATIO * file.tell()):
                raise InputError(
                    f"{database.subject} unpacks to over {_MOST_RATIO} times its size; "
                    "if it is a table, unpack it first"
                )


def _telling_part(path: Path) -> bytes:
    """The bytes around the first one that is not ASCII, however late it comes; or else the first bytes."""
    with path.open("rb") as file:
        for block in iter(lambda: file.read(_BLOCK), b""):
            if not block.isascii():
                return block + file.read(2 * _BLOCK)
    return first_bytes(path, _BLOCK)


def open_text(path: Path, encoding: str | None, notes: list[str]) -> TextIO:
    """The text of a file without its byte-order mark, every line ending in a line feed."""
    if encoding is None:
        import chardet

        found = chardet.detect(
            _telling_part(path), max_bytes=2 * _BLOCK, include_encodings=_ENCODINGS, compat_names=False
        )
        encoding = None if found["encoding"] == "ascii" else found["encoding"]  # UTF-8 includes it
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
