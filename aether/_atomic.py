"""Writes that either finish or leave the old file as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A new file to fill, which takes the place of `path` only if the block ends without an error."""
    given = Path(path)
    if given.exists() and not given.is_file():
        yield given  # a pipe or a device has no old content to protect, and must not be replaced
        return
    target = Path(os.path.realpath(given))  # a symbolic link stays one
    draft = target.with_name(f".aether-{os.urandom(8).hex()}.tmp")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            # Renaming needs no right to the file itself, so ask for it here.
            os.close(os.open(given, os.O_WRONLY))
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def open_atomically(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """`open(path, "w")` in UTF-8, with line ends as given, that keeps the old file on any error."""
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Replace the content of `path` with `text`, or leave it untouched."""
    with open_atomically(path) as file:
        file.write(text)
