"""Audits in plain words. Users' values are shown by `repr`, which a terminal cannot take for commands."""

import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence

from aether._auditing.buckets import column_of
from aether._auditing.floors import Floors, Totals
from aether._auditing.groups import Group, GroupCount
from aether._orbits.arrays import Positions
from aether._orbits.columns import Values, values_of
from aether._orbits.keys import plain
from aether._orbits.ratio import Ratio
from aether._rules.layouts import Sheet
from aether._words import clipped, counted, one_line

_WIDTH = 88
_VALUE_WIDTH = 32
_ROWS_WIDTH = 36


def labels(names: Values | None, n: int) -> list[object] | None:
    return None if names is None else values_of(column_of(names, "names", n))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def wrap(*sentences: str) -> str:
    return textwrap.fill(" ".join(filter(None, sentences)), _WIDTH, break_on_hyphens=False)


def _percent(rate: Ratio, *, up: bool = False) -> str:
    """Rounded towards the weaker claim."""
    sign = -1 if up else 1
    return f"{sign * (sign * 1000 * rate.numerator // rate.denominator) / 10:g}%"


def _cut(text: str) -> str:
    return str(clipped(text, _VALUE_WIDTH))


def shown(value: object) -> str:
    value = plain(value)
    if isinstance(value, str):
        return repr(_cut(value))
    return one_line(_cut(str(value)))


def name(value: object) -> str:
    """A label, quoted only if it needs to be."""
    return _cut(value) if isinstance(value, str) and value.isprintable() and value else shown(value)


def table(title: str, columns: Mapping[str, Sequence[str]], total: int, right: Collection[str] = ()) -> str:
    """The first of `total` lines. Empty columns are left out, and so is an empty table."""
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    if not filled:
        return ""
    lines = list(zip(*filled.values(), strict=True))
    text = str(Sheet([list(filled), *lines], "".join(">" if heading in right else "<" for heading in filled)))
    if rest := total - len(lines):
        text += f"\n… and {rest:,} more"
    return f"{title}:\n{textwrap.indent(text, '  ')}"


def _proved(errors: int, answered: int, things: str, fault: str) -> str:
    if not errors:
        return f"No error is proved among the {answered:,} {things}. That does not show that any is right."
    if errors == 1:
        fault = fault.replace("are ", "is ", 1).replace("miss ", "misses ", 1)
    return (
        f"Proved: at least {errors:,} of {answered:,} {things} {fault} ({_percent(Ratio(errors, answered))})."
    )


def findings(
    floors: Floors,
    things: str,
    fault: str,
    more: str = "",
    *,
    idle: str = "Abstentions",
    outside: str = "Outside the gold set",
) -> str:
    """The floors, in two paragraphs. The keywords name the rows that abstain and that have no capacity."""
    apart = f"{idle}, counted as neither right nor wrong: {floors.abstained:,}." if floors.abstained else ""
    lines = _proved(floors.error_floor, floors.answered, things, fault), apart, more
    return paragraphs("\n".join(wrap(line) for line in lines if line), _flagged(floors, outside))


def _flagged(floors: Floors, outside: str) -> str:
    count = floors._totals.flagged
    precision, recall = floors.precision_floor, floors.recall_floor
    if precision is None:
        return ""
    if recall is None:
        return wrap(f"Flagged: {counted(count, 'row')}. The tolerated duplicates could account for them.")
    lines = [
        f"Flagged: {counted(count, 'row')}.",
        f"  At least {_percent(precision)} of them are wrong (precision {precision}).",
        f"  They hold at least {_percent(recall)} of all errors (recall {recall}).",
    ]
    if floors._totals.outside:
        lines.append(f"  {outside}, and so certainly wrong: {counted(floors._totals.outside, 'row')}.")
    return "\n".join(lines)


def some(names: Iterable[object]) -> str:
    """As many as fit a column."""
    text = ""
    for each in map(name, names):
        if text and len(text) + len(each) > _ROWS_WIDTH:
            return text + ", …"
        text += f", {each}" if text else each
    return text


def _named(rows: Iterable[int], names: Sequence[object] | None) -> Iterable[object]:
    return rows if names is None else map(names.__getitem__, rows)


def groups(
    largest: Sequence[Group] | Sequence[GroupCount],
    total: int,
    names: Sequence[object] | None = None,
    *,
    title: str = "Colliding groups, largest first",
    size: str = "rows",
    value: str = "answer",
    by: str = "group",
    members: str = "which rows",
) -> str:
    """The keywords are the headings."""
    columns = {
        size: [f"{group.size:,}" for group in largest],
        "allowed": [f"{group.capacity:,}" for group in largest],
        value: [shown(group.value) for group in largest],
        by: ["" if group.by is None else shown(group.by) for group in largest],
        members if names else f"{members}, from 0": [
            some(_named(group.rows, names)) for group in largest if isinstance(group, Group)
        ],
    }
    text = table(title, columns, total, right={size, "allowed"})
    rest = total - len(largest)
    return text + (" group" if rest == 1 else " groups") if text and rest else text


def listing(title: str, first: Sequence[str], total: int) -> str:
    rest = f" and {total - len(first):,} more" if total > len(first) else ""
    return wrap(f"{title}: {', '.join(first)}{rest}.") if first else ""


def strays(values: list[object], total: int, title: str = "Outside the gold set, once each") -> str:
    return listing(title, list(map(shown, values)), total)


def rows(title: str, positions: Positions, top: int | None, names: list[object] | None) -> str:
    first = list(map(name, _named(positions[:top].tolist(), names)))
    return listing(title if names else f"{title}, from 0", first, len(positions))


def assumed(premise: str, with_gold: Totals | None = None) -> str:
    doubt = "No answer at all is in the gold set. Check that both are written the same way."
    limits = "Not proved: which rows of a collision are the wrong ones, or that any row is right."
    return paragraphs(
        wrap(doubt) if with_gold and with_gold.all_outside else "",
        f"{wrap('Assumed:', premise)}\n{wrap(limits, 'If the assumption is false, nothing is proved.')}",
    )


def comparison(ranked: Mapping[object, Floors], joint: int, ceiling: Ratio | None) -> list[str]:
    answered = sum(floors.answered for floors in ranked.values())
    alone = sum(floors.error_floor for floors in ranked.values())
    counts = {
        "wrong": [f"≥ {floors.error_floor:,}" for floors in ranked.values()],
        "answered": [f"{floors.answered:,}" for floors in ranked.values()],
        "abstained": [f"{floors.abstained:,}" for floors in ranked.values()],
    }
    recovery = ceiling and wrap(
        f"From all of a row's answers together, no method can tell which row it is for more than "
        f"{ceiling.numerator:,} of {ceiling.denominator:,} rows ({_percent(ceiling, up=True)})."
    )
    return [
        wrap(_proved(joint, answered, "answers", "are wrong"))
        + f"\nTaken one at a time, the columns prove {alone:,}.",
        table(
            "Columns, lowest floor first", {"column": list(map(name, ranked))} | counts, len(ranked), counts
        ),
        wrap(
            "A lower floor does not prove a better model: answers that all differ can all be wrong,",
            "and abstaining lowers a floor.",
        ),
        recovery or "",
    ]
