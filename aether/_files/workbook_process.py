"""A program that writes one sheet of a workbook as CSV. It imports nothing of aether, to start quickly.

The library holds a sheet as one block from its first cell to its last, and aborts its process when there is
no room for that. So it runs apart, with a limit on memory.

Standard input has the request as JSON. The answer is `{"sheets": [...]}` if the sheet asked for has no such
name, `{"read": [...]}` with the sheet that was written and those after it, or `{"error": ...}`.
"""

import csv
import datetime
import json
import sys
from contextlib import suppress

from python_calamine import CalamineWorkbook, SheetVisibleEnum


def convert(path: str, sheet: str | None, out: str) -> dict[str, list[str]]:
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if sheet is not None and sheet not in book.sheet_names:
            return {"sheets": book.sheet_names}
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        names = visible if sheet is None else [sheet]
        for i, name in enumerate(names):
            if (chosen := book.get_sheet_by_name(name, load_merged_cells=False)).height:
                with open(out, "w", encoding="utf-8", newline="") as copy:
                    writer = csv.writer(copy, lineterminator="\n", quoting=csv.QUOTE_ALL)
                    writer.writerows(map(_cell, row) for row in chosen.to_python(skip_empty_area=False))
                return {"read": names[i:]}
    return {"read": []}


def _cell(value: object) -> object:
    if isinstance(value, float):
        # A workbook has no integers. A float that may be a rounded one keeps its point.
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, datetime.time) else value


def _limit_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # a lower limit stands
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


if __name__ == "__main__":
    request = json.load(sys.stdin)
    _limit_memory(request.pop("memory"))
    try:
        print(json.dumps(convert(**request)))
    except MemoryError:
        raise
    except BaseException as error:  # a panic in the library is no Exception
        print(json.dumps({"error": str(error).partition("\n")[0]}))
