"""The operations on text in SQL. Classes of characters become regular expressions, or SQLite's GLOB.

The user's characters reach SQL only through `literal`, and inside a pattern only escaped.
"""

from __future__ import annotations

from itertools import groupby

from aether._errors import InputError
from aether._language.expressions import Expression
from aether._language.operations.record import SqlWriter
from aether._language.patterns import CLASSES, GAP, Pattern, belongs

CharacterSet = tuple[str, bool]  # some characters, and whether all others are meant

_MATCHES = {
    "duckdb": "REGEXP_MATCHES({0}, {1})",
    "postgres": "{0} ~ {1}",
    "spark": "{0} RLIKE {1}",
    "sqlite": "{0} GLOB {1}",
}
_NUMBER = "'0|[1-9][0-9]{0,15}'"  # 16 digits are past the cap already, and more would overflow
_NUMBERS = {
    "duckdb": "LIST_MAX([LEAST(CAST(n AS DOUBLE), 1e15) FOR n IN REGEXP_EXTRACT_ALL({0}, {1})])",
    "postgres": "(SELECT MAX(LEAST(CAST(n[1] AS DOUBLE PRECISION), 1e15)) "
    "FROM REGEXP_MATCHES({0}, {1}, 'g') AS numbers(n))",
    "spark": "ARRAY_MAX(TRANSFORM(REGEXP_EXTRACT_ALL({0}, {1}, 0), n -> LEAST(CAST(n AS DOUBLE), 1e15)))",
}
# SQLite has no regular expressions, so it walks over what is left of the text at each character.
_WALK = (
    "(WITH RECURSIVE walk(rest) AS (SELECT {0} UNION ALL SELECT SUBSTR(rest, 2) FROM walk WHERE rest <> '') "
    "SELECT {1} FROM walk)"
)


def _literal(sql: SqlWriter, text: str) -> str:
    if "\0" in text and sql.dialect == "sqlite":
        raise InputError(f"sqlite cannot search for the zero character in {text!r}; use the Python export")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"SQL cannot hold the half of a surrogate pair in {text!r}; use the Python export")
    return sql.literal(text)


def _escaped(character: str, dialect: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    if character.isascii() and character.isprintable():
        return f"\\{character}"
    return f"\\U{ord(character):08x}" if dialect == "postgres" else f"\\x{{{ord(character):x}}}"


def _ranges(characters: str) -> list[str]:
    """Each run of neighbours by its ends, or by itself if it is one character."""
    runs = groupby(enumerate(sorted(characters)), lambda pair: ord(pair[1]) - pair[0])
    listed = ("".join(character for _, character in run) for _, run in runs)
    return [run[0] + run[1:][-1:] for run in listed]


def _regular(choice: CharacterSet, dialect: str) -> str:
    characters, is_rest = choice
    ranges = ["-".join(_escaped(end, dialect) for end in ends) for ends in _ranges(characters)]
    return ranges[0] if len(characters) == 1 and not is_rest else f"[{'^' * is_rest}{''.join(ranges)}]"


def _glob(choice: CharacterSet) -> str:
    """Within brackets nothing escapes: `]` must come first, `^` not first, and `-` last."""
    characters, is_rest = choice
    if len(characters) == 1 and not is_rest:
        return f"[{characters}]" if characters in "*?[" else characters
    others = "".join(map("-".join, _ranges("".join(set(characters) - set("]^-\0")))))
    inside = "]" * ("]" in characters) + others + "^" * ("^" in characters) + "-" * ("-" in characters)
    return f"[{'^' * is_rest}{'-^' if inside == '^-' else inside}]"


def _choice(item: str) -> CharacterSet | None:
    return None if item == GAP else CLASSES.get(item, (item, False))


def _matches(sql: SqlWriter, text: str, choices: list[CharacterSet | None], anchor: str = "") -> str:
    """None is a gap. The `anchor` is "^", "$" or nothing."""
    if CLASSES["surrogate"] in choices:
        raise InputError("SQL cannot hold a surrogate, and so cannot look for one; use the Python export")
    if sql.dialect == "sqlite":
        inner = "".join("*" if choice is None else _glob(choice) for choice in choices)
        pattern = "*" * (anchor != "^") + inner + "*" * (anchor != "$")
    else:
        inner = "".join(".*" if choice is None else _regular(choice, sql.dialect) for choice in choices)
        across_lines = "(?s)" * (None in choices)
        end = "\\z" if sql.dialect == "spark" else "$"
        pattern = across_lines + "^" * (anchor == "^") + inner + end * (anchor == "$")
    return _MATCHES[sql.dialect].format(text, _literal(sql, pattern))


def _parts(sql: SqlWriter, expression: Expression) -> tuple[str, Pattern]:
    return sql.text(expression.args[0]), expression.k


def contains(sql: SqlWriter, expression: Expression) -> str:
    text, k = _parts(sql, expression)
    if isinstance(k, str):
        return f"{'STRPOS' if sql.dialect == 'postgres' else 'INSTR'}({text}, {_literal(sql, k)}) > 0"
    return _matches(sql, text, list(map(_choice, k)))


def starts_with(sql: SqlWriter, expression: Expression) -> str:
    text, k = _parts(sql, expression)
    if isinstance(k, str):
        return f"SUBSTR({text}, 1, {len(k)}) = {_literal(sql, k)}"
    return _matches(sql, text, list(map(_choice, k)), "^")


def ends_with(sql: SqlWriter, expression: Expression) -> str:
    text, k = _parts(sql, expression)
    if isinstance(k, str):
        end = f"SUBSTR({text}, -{len(k)})" if sql.dialect == "sqlite" else f"RIGHT({text}, {len(k)})"
        return f"{end} = {_literal(sql, k)}"
    return _matches(sql, text, list(map(_choice, k)), "$")


def is_text(sql: SqlWriter, expression: Expression) -> str:
    return f"{sql.text(expression.args[0])} = {_literal(sql, expression.k)}"


def has_only(sql: SqlWriter, expression: Expression) -> str:
    text, k = _parts(sql, expression)
    known = dict.fromkeys([*CLASSES["non-ASCII"][0], *(item for item in k if len(item) == 1)])
    # Of the characters that are allowed and those that are not, one kind is few.
    is_open = "non-ASCII" in k
    few = "".join(each for each in known if any(belongs(each, item) for item in k) != is_open)
    if not few.strip("\0"):
        return f"{text} = {text}" if is_open else f"{text} = ''"
    return f"NOT ({_matches(sql, text, [(few, not is_open)])})"


def times_in(sql: SqlWriter, expression: Expression) -> str:
    text, k = _parts(sql, expression)
    if isinstance(k, str):
        lost = f"(LENGTH({text}) - LENGTH(REPLACE({text}, {_literal(sql, k)}, '')))"
        return lost if len(k) == 1 else f"({lost} / {len(k)})"
    if sql.dialect == "sqlite" or k == ("surrogate",):  # which `_matches` refuses
        return _WALK.format(text, f"SUM({_matches(sql, 'rest', [CLASSES[k[0]]], '^')})")
    pattern = _literal(sql, _regular(CLASSES[k[0]], sql.dialect))
    everywhere = ", 'g'" * (sql.dialect != "spark")
    return f"(LENGTH({text}) - LENGTH(REGEXP_REPLACE({text}, {pattern}, ''{everywhere})))"


def text_length(sql: SqlWriter, expression: Expression) -> str:
    return f"LENGTH({sql.text(expression.args[0])})"


def largest_number(sql: SqlWriter, expression: Expression) -> str:
    text = sql.text(expression.args[0])
    if sql.dialect == "sqlite":
        return _WALK.format(text, "MAX(CASE WHEN rest GLOB '[0-9]*' THEN MIN(CAST(rest AS INT), 1e15) END)")
    return _NUMBERS[sql.dialect].format(text, _NUMBER)
