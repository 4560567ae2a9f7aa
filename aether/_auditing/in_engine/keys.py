"""SQL for what is compared in place of a value, in agreement with `aether._auditing.folding`.

Most ASCII text is handled in SQL. The rest goes through the Python functions themselves, since engines
differ from Python, and from each other, in their Unicode tables.
"""

import string
from collections.abc import Collection, Iterable

from aether._auditing.encoding import Equivalence
from aether._auditing.folding import fold, trim
from aether._engines.engine import Engine

# A key that no answer has: it marks the cells that hold a word for a missing value, so they can be counted.
GAP = "''"


def _at_either_end(characters: Iterable[str]) -> str:
    """A pattern that RE2 and Java read alike."""
    one = "[" + "".join(f"\\x{{{ord(c):x}}}" for c in characters) + "]"
    return rf"\A{one}+|{one}+\z"


_SPACES = _at_either_end(c for c in map(chr, range(0x3001)) if c.isspace())
_OUTER = _at_either_end(c for c in map(chr, range(128)) if fold(f"{c}a{c}") == "a")
_WHOLE = r"[0-9]+(?:\.0*)?"
_PLAIN_NUMBER = r"0|[1-9][0-9]*|(?:0|[1-9][0-9]*)\.[0-9]*[1-9]"  # as `fold` spells one
# At least the ASCII text that `fold` takes for a number or a time.
_NUMERAL = (
    r"[^0-9A-Za-z]*"
    r"(?:[0-9][0-9.,' _]*(?:[eE][+-]?[0-9]+)?|[0-9]{4}-..-..[Tt ][0-9:.+Zz-]+)"
    r"[^0-9A-Za-z]*"
)
_ALPHANUMERIC = f"'{string.digits}{string.ascii_letters}'"


def is_ascii(text: str) -> str:
    return f"bit_length({text}) = 8 * length({text})"


def among(engine: Engine, text: str, words: Collection[str]) -> str:
    return f"{text} IN ({', '.join(map(engine.literal, sorted(words)))})" if words else "false"


def matches(engine: Engine, text: str, pattern: str) -> str:
    """Whether the whole of a text fits the pattern."""
    function = "regexp_like" if engine.dialect == "spark" else "regexp_matches"
    whole = engine.literal(rf"\A(?:{pattern})\z")
    return f"{function}({text}, {whole})"


def stripped(engine: Engine, text: str) -> str:
    """`str.strip`, which only the rare text with something to lose pays for."""
    plain = f"substr({text}, 1, 1) BETWEEN '!' AND '~' AND substr({text}, -1) BETWEEN '!' AND '~'"
    return f"(CASE WHEN {plain} THEN {text} ELSE {engine.without(text, _SPACES)} END)"


def text_key(
    engine: Engine,
    text: str,
    equivalence: Equivalence,
    gaps: Collection[str] = (),
    missing: Collection[str] = (),
) -> str:
    """`Equivalence.key` in SQL. A no-match word or one of `missing` gives NULL, and one of `gaps`, `GAP`."""
    bare = stripped(engine, text)
    cell = text if equivalence.exact else bare
    key = (
        text if equivalence.exact else _folded(engine, text) if equivalence.folds else _trimmed(engine, text)
    )
    cases = [f"WHEN {bare} = '' OR {among(engine, cell, missing)} THEN NULL"]
    cases.append(f"WHEN {among(engine, cell, gaps)} THEN {GAP}")
    loose = Equivalence(folds=True, exact=equivalence.exact)
    if words := {said for word in equivalence.no_match if isinstance(said := loose.key(word), str)}:
        cases.append(
            f"WHEN {among(engine, text if equivalence.exact else _folded(engine, text), words)} THEN NULL"
        )
    else:
        # Most text is its own key, and this test costs a fraction of the ones below it.
        ends = [f"substr({text}, 1, 1)", f"substr({text}, -1)"]
        kept = [f"contains({_ALPHANUMERIC}, {end})" if equivalence.folds else f"{end} > ' '" for end in ends]
        if equivalence.is_loose:
            kept.append(f"({ends[0]} > '9' OR NOT {_is_respelt(engine, text)})")
        longest = max(map(len, [*gaps, *missing]), default=0)
        no_word = f"(bit_length({text}) > {8 * longest} OR NOT {among(engine, text, ['', *gaps, *missing])})"
        own = f"lower({text})" if equivalence.is_loose else text
        cases.insert(0, f"WHEN {is_ascii(text)} AND {' AND '.join(kept)} AND {no_word} THEN {own}")
        if equivalence.is_loose:
            is_digits = f"{ends[0]} <= '9' AND {matches(engine, text, '[0-9]+')} AND {no_word}"
            cases.insert(0, f"WHEN {is_digits} THEN {_unpadded(text)}")
    return f"(CASE {' '.join(cases)} ELSE {key} END)"


def _unpadded(digits: str) -> str:
    return f"if({digits} >= '1', {digits}, coalesce(nullif(trim(LEADING '0' FROM {digits}), ''), '0'))"


def _is_respelt(engine: Engine, text: str) -> str:
    return f"({matches(engine, text, _NUMERAL)} AND NOT {matches(engine, text, _PLAIN_NUMBER)})"


def _trimmed(engine: Engine, text: str) -> str:
    return _in_sql_or_python(text, is_ascii(text), stripped(engine, text), engine.function(trim))


def _folded(engine: Engine, text: str) -> str:
    is_whole, digits = matches(engine, text, _WHOLE), engine.without(text, r"\.0*\z")
    bare = f"coalesce(nullif(lower({engine.without(text, _OUTER)}), ''), {stripped(engine, text)})"
    in_sql = f"if({is_whole}, {_unpadded(digits)}, {bare})"
    is_simple = f"{is_ascii(text)} AND ({is_whole} OR NOT {_is_respelt(engine, text)})"
    return _in_sql_or_python(text, is_simple, in_sql, engine.function(fold))


def _in_sql_or_python(text: str, is_simple: str, in_sql: str, function: str) -> str:
    # Spark calls a Python function on every row, whatever the branch, so simple text is also kept from it.
    return f"coalesce(if({is_simple}, {in_sql}, NULL), {function}(if({is_simple}, NULL, {text})))"
