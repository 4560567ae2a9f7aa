"""A program that writes one sheet of a workbook as CSV. It imports nothing of aether, to start quickly.

The library holds a sheet as one block from its first cell to its last, and aborts its process when there is
no room for that. So it runs apart, with a limit on memory.

Standard input has the request as JSON. The answer is `{"sheets": [...]}` if the sheet asked for has no such
name, `{"read": [...]}` with the sheet that was written and then the others, or `{"error": ...}`.
"""

import csv
import datetime
import json
import re
import sys
import zipfile
from contextlib import suppress
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

_MOST_COVER_ROWS = 50
_MOST_COVER_PAIRS = 12


def convert(path: str, sheet: str | None, skip_covers: bool, out: str) -> dict[str, object]:
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if sheet is not None and sheet not in book.sheet_names:
            return {"sheets": book.sheet_names}
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        names = visible if sheet is None else [sheet]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        chosen, passed = None, []
        for each in filter(lambda each: each.height, sheets):
            passed.append(each.name)
            if not (skip_covers and _may_be_cover(each)):
                chosen = each
                break
            chosen = chosen or each  # if all are like covers, the first is a short list
        if chosen is None:
            return {"read": []}
        with open(out, "w", encoding="utf-8", newline="") as copy:
            writer = csv.writer(copy, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerows(map(_cell, row) for row in chosen.to_python(skip_empty_area=False))
    others = [name for name in passed + names[names.index(passed[-1]) + 1 :] if name != chosen.name]
    return {"read": [chosen.name, *others], "counts_from_1904": _counts_from_1904(path)}


def _may_be_cover(sheet: CalamineSheet) -> bool:
    """A cover opens with a title, and has a few sentences or pairs such as `Author`, `Ann` below it."""
    counts = (sum(cell != "" for cell in row) for row in sheet.iter_rows())
    filled = list(islice(filter(None, counts), _MOST_COVER_ROWS + 1))
    is_short = len(filled) <= _MOST_COVER_ROWS and sum(count > 1 for count in filled) <= _MOST_COVER_PAIRS
    return is_short and filled[:1] <= [1] and max(filled, default=0) <= 2


def _counts_from_1904(path: str) -> bool:
    """The library applies this setting to cells that are formatted as dates, and does not tell of it."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as parts:
        return re.search(rb"date1904=.(1|true)", parts.read("xl/workbook.xml")) is not None
    return False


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
