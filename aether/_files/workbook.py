"""A sheet of a workbook becomes CSV, so that one path reads both."""

import json
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np

from aether._errors import InputError
from aether._files.dates import DAY_ZERO
from aether._files.names import find_name
from aether._files.options import ReadOptions

# A workbook needs some tens of times its size. One stray cell can make it need millions of times.
_BASE_MEMORY = 512 << 20
_MEMORY_PER_BYTE = 200


@attrs.frozen
class ConvertedSheet:
    csv: Path
    day_zero: np.datetime64
    note: str | None
    """Which sheet this is, if there was a choice."""


def convert_sheet(path: Path, options: ReadOptions, scratch: Path) -> ConvertedSheet:
    """The named sheet, or else the first visible one that is neither empty nor a cover."""
    out = scratch / "sheet.csv"
    memory = _BASE_MEMORY + _MEMORY_PER_BYTE * path.stat().st_size
    request = {
        "path": str(path),
        "sheet": options.sheet,
        "skip_covers": not options.all_rows,
        "out": str(out),
    }
    done = subprocess.run(
        [sys.executable, "-P", str(Path(__file__).with_name("workbook_process.py"))],
        input=json.dumps(request | {"memory": memory}).encode(),
        capture_output=True,
    )
    if done.returncode or b"Cell limit exceeded" in done.stdout:
        raise InputError(
            f"its sheet does not fit in {memory >> 20:,} MB; "
            "delete any stray cell far from the table, or save the sheet as CSV"
        )
    answer = json.loads(done.stdout)
    if "error" in answer:
        raise InputError(f"it is not a workbook that can be opened ({answer['error']}); save it as CSV")
    if options.sheet is not None and "sheets" in answer:
        name = find_name(options.sheet, answer["sheets"], "the workbook", "sheet")
        return convert_sheet(path, attrs.evolve(options, sheet=name), scratch)
    if not answer["read"]:
        raise InputError("it has no rows")
    name, *others = answer["read"]
    note = f"read the sheet {name!r}; --sheet chooses another, such as {others[0]!r}" if others else None
    return ConvertedSheet(out, np.datetime64("1904-01-01") if answer["counts_from_1904"] else DAY_ZERO, note)
