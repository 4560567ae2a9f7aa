"""Observations in a file of JSON lines: a header with the domain, then the cells and the label of each call.

Lines are only ever appended, so a process that is killed loses at most the line it was writing.
"""

from __future__ import annotations

import json
import os
import reprlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from aether._atomic import write_atomically
from aether._errors import DomainError, FormatError, InputError
from aether._learning.observations import Contradiction, ObservationSet, checked_label, points_of
from aether._rules.model import Y
from aether._rules.saved import seal, unseal
from aether.domains._base import Domain, X, encode
from aether.domains._batch import Batch, Key, as_batch, objects
from aether.domains._data import Data, value_from_data, value_to_data
from aether.domains._schema import domain_from_data, domain_to_data, reading
from aether.domains._table import Table

FilePath = str | os.PathLike[str]
Entries = Sequence[tuple[Key, Any]]

_KIND = "observations"


def _line(domain: Domain[object], point: Batch, label: object) -> str:
    cells = zip(domain.slots, point.cells(0), strict=True)
    saved = [slot.scalar._save(cell) if cell == cell else None for slot, cell in cells]
    return json.dumps([saved, value_to_data(label)], separators=(",", ":")) + "\n"


def _points(domain: Domain[object], entries: list[list[Data]]) -> Batch:
    """The saved cells of each entry, which must be those of a value."""
    wrong = [at for at, cells in enumerate(entries) if len(cells) != len(domain.slots)]
    if not wrong:
        points = as_batch(
            [
                objects(None if cells[at] is None else slot.scalar._load(cells[at]) for cells in entries)
                for at, slot in enumerate(domain.slots)
            ]
        )
        form = domain._flat if isinstance(domain, Table) else domain  # a table's members may be unsorted
        pairs = zip(
            points.exact_keys(), form._settle(points, np.random.default_rng(0)).exact_keys(), strict=True
        )
        if not (wrong := [at for at, (key, standard) in enumerate(pairs) if key != standard]):
            return points
    raise FormatError(f"entry {wrong[0] + 1:,} is not a value of its domain")


def _write(domain: Domain[object], entries: Entries, path: FilePath) -> None:
    header = json.dumps(json.loads(seal(_KIND, {"domain": domain_to_data(domain)})))
    points = points_of(domain, (key for key, _ in entries)).points()
    lines = map(partial(_line, domain), points, (label for _, label in entries))
    write_atomically(path, "".join([header, "\n", *lines]))


def save_observations(observations: ObservationSet[X, Y], path: FilePath) -> None:
    """Write the observations and their domain. A failure leaves any earlier file whole."""
    if not isinstance(observations, ObservationSet):
        raise InputError(f"only an ObservationSet can be saved, not {reprlib.repr(observations)}")
    _write(observations.domain, observations._in_order(), path)


def _read(path: FilePath) -> tuple[Domain[object], Entries]:
    header, *lines = Path(path).read_bytes().split(b"\n")
    with reading(f"file of observations {os.fspath(path)!r}"):
        domain = domain_from_data(unseal(_KIND, header)["domain"])
        # A whole entry ends in its only top-level bracket, so one that was cut short is never valid JSON.
        if lines and not _is_json(lines[-1]):
            lines.pop()
        entries = [json.loads(line) for line in lines if line.strip()]
        keys = _points(domain, [cells for cells, _ in entries]).exact_keys()
        labels = [checked_label(value_from_data(label)) for _, label in entries]
    return domain, list(zip(keys, labels, strict=True))


def load_observations(path: FilePath) -> ObservationSet[object, Hashable] | Contradiction[object, Hashable]:
    """Read a file of `save_observations` or of `discover(save=...)`. No code is run."""
    domain, entries = _read(path)
    return ObservationSet[object, Hashable](domain)._with(entries)


def read_calls(path: FilePath, domain: Domain[object]) -> Entries:
    """Every call in a file, repeats included, as points of `domain`, which may be wider than the file's."""
    own, entries = _read(path)
    keys = encode(domain, own._decode(points_of(own, (key for key, _ in entries)))).exact_keys()
    return [(key, label) for key, (_, label) in zip(keys, entries, strict=True)]


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


@contextmanager
def _alone_with(path: FilePath) -> Iterator[None]:
    """The lock is the system's, so it ends with a process that is killed. A device needs none."""
    from filelock import FileLock, Timeout

    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        yield
        return
    target.parent.stat()  # the library would make a folder that is missing
    lock = FileLock(target.with_name(f".{target.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"another run is saving to {os.fspath(path)!r}; wait, or save to another file"
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def recording(
    path: FilePath | None, domain: Domain[object], known: Entries
) -> Iterator[Callable[[Batch, object], None]]:
    """Start a file with what is known, and give a function that adds one call to it."""
    if path is None:
        yield lambda point, label: None
        return
    with _alone_with(path):
        if Path(path).is_file() and Path(path).stat().st_size:
            _require_known(path, domain, known)
        _write(domain, known, path)
        with open(path, "a", encoding="utf-8", newline="") as file:

            def record(point: Batch, label: object) -> None:
                file.write(_line(domain, point, label))
                file.flush()

            yield record


def _require_known(path: FilePath, domain: Domain[object], known: Entries) -> None:
    """Old calls are neither overwritten nor, since the function may have changed, trusted unasked."""
    with suppress(DomainError):
        if set(read_calls(path, domain)) <= set(known):
            return
    raise InputError(
        f"{os.fspath(path)!r} holds earlier calls that would be lost; "
        "give it as known too in order to resume, or save to another file"
    )
