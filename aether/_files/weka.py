"""Weka's ARFF becomes CSV with declared types, so that one path reads both."""

import csv
import io
import re
from datetime import datetime
from typing import TextIO

from aether._errors import InputError
from aether._files.dates import DOUBTFUL_YEARS, SHORT_YEAR_DOUBT, full_year
from aether._files.options import CellType
from aether._words import excerpt

_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute[ \t]+('.*?'|".*?"|[^\s{]+)[ \t]*(\S.*)""", re.IGNORECASE | re.MULTILINE
)
_NUMBER = re.compile(r"(numeric|real|integer)\b", re.IGNORECASE)
_DATE = re.compile(r"""date\b\s*(?:"(.*)"|'(.*)'|([^\s%]*))""", re.IGNORECASE)
# Java's letters for the parts of a date.
_DATE_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEEE": "%A",
    "EEE": "%a",
    "Z": "%z",
    "X": "%z",
    "XXX": "%z",
}
# What Weka takes and the library does not.
_FORMS = {
    r",\s*\{[\d.eE+\- ]+\}$": "ends in a weight; make the weights an attribute, and name it with --weights",
    r"^[^,{@]*\S\s+\S[^,]*$": "has spaces between its values; put commas there",
    r",$": "ends in a comma; remove it",
    r"(?i)^@attribute.*\srelational$": "declares a table within a cell, which cannot be read",
}


def arff_as_csv(text: str, first_year: int | None) -> tuple[TextIO, dict[int, CellType]]:
    import arff

    declared = [match[2] for match in _ATTRIBUTE.finditer(text)]
    text = _ATTRIBUTE.sub(_as_string, text)
    try:
        data = arff.load(io.StringIO(text))
    except arff.ArffException as error:
        raise InputError(_describe(error, text)) from error
    except (ValueError, IndexError, KeyError, csv.Error) as error:
        raise InputError(f"it is not valid ARFF: {error}") from error
    names = [name for name, _ in data["attributes"]]
    if len(names) != len(declared):
        raise InputError("it is not valid ARFF: each @attribute needs one line, above @data")
    for i, declaration in enumerate(declared):
        if (date := _DATE.match(declaration)) and (pattern := date[1] or date[2] or date[3]):
            _spell_dates(data["data"], i, names[i], pattern, first_year)
    copy = io.StringIO(newline=None)
    csv.writer(copy, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows([names, *data["data"]])
    copy.seek(0)
    return copy, dict(enumerate(map(_type, declared)))


def _type(declaration: str) -> CellType:
    return "number" if _NUMBER.match(declaration) else "date" if _DATE.match(declaration) else "text"


def _as_string(attribute: re.Match[str]) -> str:
    """The library would round numbers, and has no dates."""
    return f"@attribute {attribute[1]} {attribute[2] if _type(attribute[2]) == 'text' else 'string'}"


def _spell_dates(
    rows: list[list[str | None]], column: int, name: str, pattern: str, first_year: int | None
) -> None:
    """Rewrite a column from its declared pattern to ISO 8601."""
    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", lambda m: m[1] or _DATE_PARTS.get(m[0], m[0]), pattern)
    for number, row in enumerate(rows, 1):
        if (cell := row[column]) is None:
            continue
        place = f"row {number:,} of column {name!r} has {excerpt(cell)}"
        try:
            date = datetime.strptime(cell, form)
            if "%y" in form:
                date = date.replace(year=full_year(date.year % 100, first_year))
        except (ValueError, re.error):
            raise InputError(f"{place}, which cannot be read as the declared {pattern!r}") from None
        if "%y" in form and first_year is None and date.year in DOUBTFUL_YEARS:
            raise InputError(f"{place}, {SHORT_YEAR_DOUBT}")
        row[column] = date.isoformat()


def _describe(error: Exception, text: str) -> str:
    number = getattr(error, "line", 0)
    line = "".join(text.split("\n")[number - 1 : number]).strip()
    for form, cause in _FORMS.items():
        if re.search(form, line[:10_000]):
            return f"line {number:,} ({excerpt(line)}) {cause}"
    try:
        return f"it is not valid ARFF: {error}"
    except (TypeError, ValueError):  # the library puts the faulty text into a format string
        return f"it is not valid ARFF: {type(error).__name__} at line {number}"
