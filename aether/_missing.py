"""The words that a file has in place of a missing value. Audits and learning follow the same rule."""

import re
from collections.abc import Collection

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
MISSING = frozenset(
    ["?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N", *_SPREADSHEET_ERRORS]
)
# Beside values of this shape, NA is a code too: Namibia's, say.
CODE = "[A-Z]{2,3}|0[0-9]+"
# Among words, these may be categories. Among numbers, dates or truth values, they can only be gaps.
GAPS = frozenset(["-", "--", "–", "—", ".", "None", "none", "na", "Na", "Null", "n.a."])


def missing_words(values: Collection[str], given: Collection[str] | None) -> frozenset[str]:
    """What means "missing" among a column's trimmed values: the words given, or else the usual ones.

    >>> "NA" in missing_words(["NA", "Paris"], None), "NA" in missing_words(["NA", "EU"], None)
    (True, False)
    """
    if given is not None:
        return frozenset(given)
    is_code = "NA" in values and any(re.fullmatch(CODE, value) and value != "NA" for value in values)
    return MISSING - {"NA"} if is_code else MISSING
