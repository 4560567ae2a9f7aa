"""Damages files of every format at random. The reader must give a table or an `InputError` of one line.

    python -m tests.files.fuzz SECONDS [FIRST_SEED]

runs under a memory cap of 1 GB, and prints each seed that does otherwise. The tests run the first few seeds.
"""

import bz2
import gzip
import io
import itertools
import lzma
import random
import re
import resource
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import psutil

from aether._errors import InputError
from aether._files import ReadOptions, read_table
from tests.files.test_formats import ARFF, NOTED, SAME

SAMPLES = SAME | {name: content for name, (content, _) in NOTED.items()}
SAMPLES |= {f"{n}.arff": ARFF.replace("yyyy", "yy").replace(",20", ",").replace(" 19", " ") for n in range(3)}
PIECES = [
    *(bytes([byte]) for byte in b"\0\n\r\t\x1f \"',;|#%{}[]\\?-.:/09\x81\xff"),
    *(b"1e999", b"-1e20", b"9" * 30, b"9" * 5000, b"2.10", b"NA", b"Total", b"sep=", b"\n\n", b"\n#", b'""'),
    *(
        b"31/02/52",
        b"0000-00-00",
        b"9999-12-31 23:59:60+99",
        b"\\ud800",
        b"[" * 3000,
        b"@data\n",
        b"@attribute ",
    ),
    *(text.encode() for text in ("\ufeff", "\u2028", "٣", "²", "１", "İnf", "€", "\x85")),
]
OPTIONS = {
    "header": [True, False],
    "separator": [*",;|'#\\\0é", "space", "tab"],
    "quote": ["'", "none"],
    "skip": [0, 1, 3, 10**6],
    "all_rows": [True],
    "encoding": ["utf-16", "cp1252", "utf-7", "unicode_escape"],
    "decimal": [".", ","],
    "date_order": ["dmy", "mdy", "ymd"],
    "first_year": [1930],
    "missing": [("",), ("7", "'")],
    "format": ["csv", "parquet", "json", "xlsx", "arff"],
}
PACKERS = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 2, 10, 100])
        words = [match.span() for match in re.finditer(rb"[\w.-]+", content)]
        if words and rng.random() < 0.4:
            start, end = rng.choice(words)
        moved = content[rng.randrange(len(content) + 1) :][: rng.choice([1, 5, 60])]
        piece = rng.choice([b"", moved, rng.randbytes(end - start), *rng.choices(PIECES, k=3)])
        content = content[:start] + piece + content[end:]
    return content


def damaged_inside(name, content, rng):
    """A checksum would catch most damage to a container, so mostly damage what it holds."""
    if rng.random() < 0.1:
        return damaged(content, rng)
    if packer := PACKERS.get(Path(name).suffix):
        return packer.compress(damaged(packer.decompress(content), rng))
    if not name.endswith(".xlsx"):
        return damaged(content, rng)
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        chosen = rng.choice([part for part in old.namelist() if re.search("sheet2|book.xml$|Strings", part)])
        for part in old.namelist():
            new.writestr(part, damaged(old.read(part), rng) if part == chosen else old.read(part))
    return file.getvalue()


def trial(seed, folder):
    """Read one damaged file in every way. Gives "read" or "refused", or raises what the reader should not."""
    rng = random.Random(seed)
    name, content = rng.choice(list(SAMPLES.items()))
    path = folder / name
    path.write_bytes(damaged_inside(name, content.encode() if isinstance(content, str) else content, rng))
    options = {key: rng.choice(values) for key, values in OPTIONS.items() if rng.random() < 0.05}
    table = _attempt(lambda: read_table(path, ReadOptions(**options)))
    if table is None:
        return "refused"
    for column in table.names[:8]:
        kind = rng.choice(["number", "date", "boolean", "text"])
        for cells in (
            _attempt(table.text, column),
            _attempt(table.typed, column),
            _attempt(table.typed, column, kind),
        ):
            assert cells is None or len(cells) == len(table)
    return "read"


def _attempt(function, *arguments):
    try:
        return function(*arguments)
    except InputError as error:
        assert "\n" not in str(error)
        return None


def main(seconds, first_seed=0):
    # PyArrow, which wrote the samples, has reserved much address space that it does not use.
    cap = psutil.Process().memory_info().vms + (1 << 30)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    warnings.simplefilter("error")
    outcomes, end = Counter(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first_seed)):
            try:
                outcomes[trial(seed, Path(folder))] += 1
            except Exception as error:
                outcomes["failed"] += 1
                place = traceback.extract_tb(error.__traceback__)[-1]
                print(
                    f"seed {seed}: {error!r:.200} at {Path(place.filename).name}:{place.lineno}", flush=True
                )
    print(dict(outcomes))
    return bool(outcomes["failed"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
