"""A sheet of a workbook becomes CSV, so that one path reads both."""

import json
import subprocess
import sys
from pathlib import Path
from typing import TextIO

from aether._errors import InputError
from aether._files.names import find_name

# A workbook needs some tens of times its size. One stray cell can make it need millions of times.
_BASE_MEMORY = 512 << 20
_MEMORY_PER_BYTE = 200


def workbook_as_csv(path: Path, sheet: str | None, scratch: Path, notes: list[str]) -> TextIO:
    """The named sheet, or else the first visible one with anything in it."""
    out = scratch / "sheet.csv"
    memory = _BASE_MEMORY + _MEMORY_PER_BYTE * path.stat().st_size
    done = subprocess.run(
        [sys.executable, "-P", str(Path(__file__).with_name("workbook_process.py"))],
        input=json.dumps({"path": str(path), "sheet": sheet, "out": str(out), "memory": memory}).encode(),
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
    if sheet is not None and "sheets" in answer:
        name = find_name(sheet, answer["sheets"], "the workbook", "sheet")
        return workbook_as_csv(path, name, scratch, notes)
    if not answer["read"]:
        raise InputError("it has no rows")
    name, *others = answer["read"]
    if others:
        notes.append(f"read the sheet {name!r}; --sheet chooses another, such as {others[0]!r}")
    return out.open(encoding="utf-8")
