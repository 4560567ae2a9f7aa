"""Audits in plain words. Users' values are shown by `repr`, which a terminal cannot take for commands."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from aether._auditing.buckets import Buckets, Capacity, column_of, values_of
from aether._auditing.encoding import Equivalence
from aether._auditing.floors import Floors
from aether._orbits.arrays import Positions
from aether._orbits.columns import Values
from aether._orbits.keys import plain
from aether._orbits.ratio import Ratio

if TYPE_CHECKING:
    from aether._auditing.answers import Group

_WIDTH = 88
_VALUE_WIDTH = 32
_ROWS_WIDTH = 36


@attrs.frozen
class Premise:
    """What an audit took on trust."""

    words: str
    duplicates: int
    has_gold: bool

    @classmethod
    def of(
        cls, buckets: Buckets, equivalence: Equivalence, capacity: Capacity, duplicates: int = 0
    ) -> "Premise":
        limit = at_most(capacity, "row")
        words = f"any one answer is right for {limit}"
        if buckets.gold is not None:
            words = f"the gold set holds every right answer, and each entry is right for {limit}"
        if duplicates:
            words += f", apart from up to {_count(duplicates, 'true duplicate')}"
        scope = "within each group, " * (buckets.by is not None)
        return cls(f"{scope}{words}. {compared(equivalence)}", duplicates, buckets.gold is not None)


def at_most(capacity: Capacity, noun: str) -> str:
    if isinstance(capacity, Mapping):
        return f"at most its stated number of {noun}s (else 1)"
    return f"at most {_count(capacity, noun)}"


def compared(equivalence: Equivalence) -> str:
    if equivalence.normalize is not None:
        return "Values are compared by your normaliser."
    if equivalence.exact:
        return "Values are compared exactly."
    ignored = "case, accents or outer punctuation" if equivalence.folds else "outer spaces"
    return f"Text is compared without {ignored}."


def labels(names: Values | None, n: int) -> list[Any] | None:
    return None if names is None else values_of(column_of(names, "names", n))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _wrap(*sentences: str) -> str:
    return textwrap.fill(" ".join(filter(None, sentences)), _WIDTH, break_on_hyphens=False)


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _percent(rate: Ratio, *, up: bool = False) -> str:
    """Rounded towards the weaker claim."""
    sign = -1 if up else 1
    return f"{sign * (sign * 1000 * rate.numerator // rate.denominator) / 10:g}%"


def _shown(value: Any) -> str:
    value = plain(value)
    if isinstance(value, str):
        return repr(_cut(value))
    text = _cut(str(value))
    return text if text.isprintable() else repr(text)


def _cut(text: str) -> str:
    return str(text if len(text) <= _VALUE_WIDTH else text[: _VALUE_WIDTH - 1] + "…")


def _name(value: Any) -> str:
    """A label, quoted only if it needs to be."""
    return _cut(value) if isinstance(value, str) and value.isprintable() and value else _shown(value)


def _table(lines: Sequence[Sequence[str]], right: Sequence[int]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (
        (cell.rjust(widths[at]) if at in right else cell.ljust(widths[at]) for at, cell in enumerate(line))
        for line in lines
    )
    return "\n".join(("  " + "  ".join(line)).rstrip() for line in padded)


def _proved(errors: int, answered: int, things: str, fault: str) -> str:
    if not errors:
        return f"No error is proved among the {answered:,} {things}. That does not show that any is right."
    if errors == 1:
        fault = fault.replace("are ", "is ", 1).replace("miss ", "misses ", 1)
    return (
        f"Proved: at least {errors:,} of {answered:,} {things} {fault} ({_percent(Ratio(errors, answered))})."
    )


def verdict(floors: Floors, things: str, fault: str, more: str = "", idle: str = "Abstentions") -> str:
    apart = f"{idle}, counted as neither right nor wrong: {floors.abstained:,}." * bool(floors.abstained)
    lines = _proved(floors.error_floor, floors.answered, things, fault), apart, more
    return "\n".join(_wrap(line) for line in lines if line)


def flagged(floors: Floors, count: int, outside: int = 0) -> str:
    precision, recall = floors.precision_floor, floors.recall_floor
    if precision is None:
        return ""
    if recall is None:
        return _wrap(f"Flagged: {_count(count, 'row')}. The tolerated duplicates could account for them.")
    lines = [
        f"Flagged: {_count(count, 'row')}.",
        f"  At least {_percent(precision)} of them are wrong (precision {precision}).",
        f"  They hold at least {_percent(recall)} of all errors (recall {recall}).",
    ]
    if outside:
        lines.append(f"  Outside the gold set, and so certainly wrong: {_count(outside, 'row')}.")
    return "\n".join(lines)


def _some(rows: Sequence[int], names: list[Any] | None) -> str:
    text = ""
    for row in rows:
        name = str(row) if names is None else _name(names[row])
        if text and len(text) + len(name) > _ROWS_WIDTH:
            return text + ", …"
        text += f", {name}" if text else name
    return text


def groups(
    shown: "Sequence[Group]", count: int, names: list[Any] | None, heading: str = "answer", by: str = "group"
) -> str:
    if not shown:
        return ""
    grouped = any(group.by is not None for group in shown)
    lines = [["rows", "allowed", heading, *[by] * grouped, "which rows" if names else "which rows, from 0"]]
    for group in shown:
        counts = [f"{len(group.rows):,}", f"{group.capacity:,}"]
        label = [_shown(group.by)] * grouped
        lines.append([*counts, _shown(group.value), *label, _some(group.rows, names)])
    rest = f"\n  … and {_count(count - len(shown), 'more group')}" * (count > len(shown))
    return f"Colliding groups, largest first:\n{_table(lines, right=(0, 1))}{rest}"


def _listing(title: str, shown: list[str], count: int) -> str:
    rest = f" and {count - len(shown):,} more" * (count > len(shown))
    return _wrap(f"{title}: {', '.join(shown)}{rest}.") if shown else ""


def strays(values: list[Any], count: int) -> str:
    return _listing("Outside the gold set, once each", list(map(_shown, values)), count)


def rows(title: str, positions: Positions, top: int | None, names: list[Any] | None) -> str:
    shown = [_some([row], names) for row in positions[:top].tolist()]
    return _listing(title if names else f"{title}, from 0", shown, len(positions))


def assumed(words: str) -> str:
    limits = "Not proved: which rows of a collision are the wrong ones, or that any row is right."
    return f"{_wrap('Assumed:', words)}\n{_wrap(limits, 'If the assumption is false, nothing is proved.')}"


def caveats(premise: Premise, *, nothing_matches: bool = False) -> str:
    doubt = "No answer at all is in the gold set. Check that both are written the same way."
    return paragraphs(_wrap(doubt) * (nothing_matches and premise.has_gold), assumed(premise.words))


def comparison(ranked: Mapping[Any, Floors], joint: int, ceiling: Ratio | None) -> list[str]:
    answered = sum(floors.answered for floors in ranked.values())
    alone = sum(floors.error_floor for floors in ranked.values())
    lines = [["column", "wrong", "answered", "abstained"]]
    for name, floors in ranked.items():
        lines.append(
            [_name(name), f"≥ {floors.error_floor:,}", f"{floors.answered:,}", f"{floors.abstained:,}"]
        )
    recovery = ceiling and _wrap(
        f"From all of a row's answers together, no method can tell which row it is for more than "
        f"{ceiling.numerator:,} of {ceiling.denominator:,} rows ({_percent(ceiling, up=True)})."
    )
    return [
        _wrap(_proved(joint, answered, "answers", "are wrong"))
        + f"\nTaken one at a time, the columns prove {alone:,}.",
        f"Columns, lowest floor first:\n{_table(lines, right=(1, 2, 3))}",
        _wrap(
            "A lower floor does not prove a better model: answers that all differ can all be wrong,",
            "and abstaining lowers a floor.",
        ),
        recovery or "",
    ]
