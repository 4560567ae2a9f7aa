"""An independent check of a certificate against observations.

Every operation is defined again here, one value at a time in plain Python, so that a fault in the search,
in its kernels or in the NumPy evaluator cannot vouch for itself. Only the domain's encoding is shared.
"""

from __future__ import annotations

import calendar
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import partial, reduce
from itertools import count
from typing import Any, Generic

import attrs

from aether._errors import InputError
from aether._language.conditions import Condition
from aether._language.expressions import Expression
from aether._learning.observations import ObservationSet, Tally, Y
from aether._learning.verify_text import ON_TEXT
from aether._models.certificate import Certificate
from aether.domains._base import X
from aether.domains._trees.nodes import Node, Role

MISSING = math.nan
_OVERFLOW = 2**1024 - 2**970  # the least integer that rounds to infinity


def _is_missing(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _double(number: float) -> float:
    if abs(number) < _OVERFLOW or _is_missing(number):
        return float(number)
    return math.inf if number > 0 else -math.inf


def _rounding(combine: Callable[[float, float], float]) -> Callable[..., float]:
    return lambda k, a, b: combine(_double(a), _double(b))


def _exactly(combine: Callable[[float, float], float]) -> Callable[..., float]:
    return lambda k, a, b: _rounding(combine)(k, a, b) if a % 1 or b % 1 else combine(int(a), int(b))


def _modulo(k: float, a: float) -> float:
    if (isinstance(a, int) or (abs(a) < 2**53 and not a % 1)) and not k % 1:
        return int(a) % int(k)
    return _double(a) - float(k) * math.floor(_double(a) / k) if math.isfinite(_double(a) / k) else MISSING


def _of_date(part: Callable[[date], int]) -> Callable[..., float]:
    first, last = ((end - date(1970, 1, 1)).days for end in (date.min, date.max))
    return lambda k, a: part(date(1970, 1, 1) + timedelta(a // 1)) if first <= a < last + 1 else MISSING


def _month_length(k: object, a: float) -> float:
    return calendar.monthrange(int(a // 12), int(a % 12) + 1)[1] if 1 <= a // 12 <= 9999 else MISSING


def _run_down_from(top: float, members: list[float]) -> int:
    return next(length for length in count(1) if length == len(members) or top - length not in members)


_Descent = tuple[Node, Role | None, tuple[Node, ...]]  # a node, its role, and all above it


def _lineage(tree: Node) -> list[_Descent]:
    """Each node in reading order. A run counts once."""
    found, pending = [], list[_Descent]([(tree, None, ())])
    while pending:
        node, _, above = entry = pending.pop()
        if not (node.is_run and above and above[0].kind == node.kind):
            found.append(entry)
        pending += [(child, role, (node, *above)) for role, child in node.parts.items()][::-1]
    return found


def _of_kind(k: object, tree: Node) -> list[_Descent]:
    return [entry for entry in _lineage(tree) if k in (entry[0].kind, (entry[0].kind, entry[0].value))]


def _place(k: Sequence[str], text: str) -> float:
    return k.index(text) if text in k else MISSING


def _leaf_number(whole: bool, tree: Node) -> float:
    if tree.kind == "int":
        return int(tree) if whole else _double(int(tree))
    value = tree.value.total_seconds() if isinstance(tree.value, timedelta) else tree.value
    return float(value) if isinstance(value, float | Decimal) and not whole else MISSING


def _spelt_number(whole: bool, text: str) -> float:
    signs = "+-0123456789" if whole else "+-0123456789.eE"
    if not set(text) <= set(signs) or (whole and len(text.lstrip("+-")) > 600):
        return MISSING
    try:
        return int(text) if whole else float(text)
    except ValueError:
        return MISSING


def _owner(above: Sequence[Node]) -> Node | float:
    return next((node for node in above if node.kind not in ("list", "dict")), MISSING)


_ON_TREES: dict[str, Callable[..., object]] = {
    "part": lambda k, a: a.parts.get(k, MISSING),
    "inside": lambda k, a: next((node for node, _, above in _of_kind(k, a) if above), MISSING),
    "occurrences": lambda k, a: len(_of_kind(k, a)),
    "nesting": lambda k, a: max(
        sum(each.kind in k for each in (node, *above)) for node, _, above in _lineage(a)
    ),
    "has_form": lambda k, a: int(bool(_of_kind(k, a))),
    "has_only_form": lambda k, a: int(all(entry[0].value == k[1] for entry in _of_kind(k[0], a))),
    "breadth": lambda k, a: len(a.parts) if a.kind in ("list", "dict") else MISSING,
    "kind_among": lambda k, a: _place(k, a.kind),
    "text_among": _place,
    "form_among": lambda k, a: _place(k, a.value),
    "leaf_number": _leaf_number,
    "leaf_text": lambda k, a: a.value if a.kind in ("str", "surrogate") else MISSING,
    "spelt_number": _spelt_number,
    "decimal_places": lambda k, a: max(-int(Decimal(a).as_tuple().exponent), 0),
    "symbol_nodes": lambda k, a: [[node] for node, *_ in _of_kind(k, a)],
    "class_nodes": lambda k, a: [[node, _owner(above)] for node, _, above in _of_kind(k, a)],
    "json_nodes": lambda k, a: [
        [node, role if isinstance(role, str) else MISSING] for node, role, *_ in _lineage(a)
    ],
}
# Missing if any argument is; called with the parameter k, then the arguments.
_STRICT: dict[str, Callable[..., Any]] = {
    "constant": lambda k: k,
    "position": lambda k, a: a if a >= 0 else MISSING,
    "given": lambda k, a, b: b if a > 0 else MISSING,
    "equal": lambda k, a, b: a == b,
    "compare": lambda k, a, b: (a > b) - (a < b),
    "add": _rounding(operator.add),
    "subtract": _rounding(operator.sub),
    "multiply": _rounding(operator.mul),
    "exact_add": _exactly(operator.add),
    "exact_subtract": _exactly(operator.sub),
    "exact_multiply": _exactly(operator.mul),
    "divide": _rounding(lambda a, b: a / b if b else MISSING),
    "abs": lambda k, a: abs(a),
    "modulo": _modulo,
    "day_of_month": _of_date(lambda day: day.day),
    "month_count": _of_date(lambda day: 12 * day.year + day.month - 1),
    "year_of": _of_date(lambda day: day.year),
    "month_length": _month_length,
    **_ON_TREES,
    **ON_TEXT,
}
# Called with k and those arguments that are not missing.
_OVER_MEMBERS: dict[str, Callable[[float, list[float]], float]] = {
    "missing": lambda k, members: not members,
    "count": lambda k, members: members.count(k),
    "min": lambda k, members: min(members, default=MISSING),
    "max": lambda k, members: max(members, default=MISSING),
    # sum() rounds differently from Python 3.12 on.
    "total": lambda k, members: reduce(partial(_STRICT["add"], k), members, 0.0),
    "exact_total": lambda k, members: reduce(partial(_STRICT["exact_add"], k), members, 0.0),
    "sorted": lambda k, members: members == sorted(members),
    "distinct": lambda k, members: len(set(members)),
    "commonest": lambda k, members: max(Counter(members).values(), default=0),
    "groups": lambda k, members: sum(size == k for size in Counter(members).values()),
    "run": lambda k, members: max((_run_down_from(top, members) for top in members), default=0),
    "run_top": lambda k, members: max(
        (top for top in members if _run_down_from(top, members) >= k), default=MISSING
    ),
}
_TESTS: dict[str, Callable[[float, Sequence[float]], bool]] = {
    **dict.fromkeys(("=", "in"), lambda value, constants: value in constants),
    **dict.fromkeys(("!=", "not in"), lambda value, constants: value not in constants),
    "<": lambda value, constants: value < constants[0],
    "<=": lambda value, constants: value <= constants[0],
    ">": lambda value, constants: value > constants[0],
    ">=": lambda value, constants: value >= constants[0],
}


def _with_members(op: str, k: Any, first: Any, *rest: Any) -> Any:
    if op == "listed":
        members = zip(*[iter(rest)] * (len(k) - 1), strict=True)
        return [member for place, member in enumerate(members) if place < first]
    outcomes = [all(holds(test, [*member, *rest]) for test in k) for member in first]
    return outcomes.count(op == "passing")


def measure(expression: Expression, slots: Sequence[object]) -> Any:
    """The value of an expression on the slots of one value, with NaN for missing."""
    op, k = expression.op, expression.k
    if op == "slot":
        return slots[int(k)]
    args = [measure(arg, slots) for arg in expression.args]
    present = [arg for arg in args if not _is_missing(arg)]
    if op in ("listed", "passing", "failing"):
        return MISSING if _is_missing(args[0]) else _with_members(op, k, *args)
    if op == "python_feature":  # the user's own code has no second definition
        return k(args)
    if op == "among":
        return MISSING if _is_missing(args[0]) else args[0] in present[1:]
    if op in _STRICT:
        return _STRICT[op](k, *args) if len(present) == len(args) else MISSING
    return _OVER_MEMBERS[op](k, present)


def holds(condition: Condition, slots: Sequence[object]) -> bool:
    value = measure(condition.expression, slots)
    return not _is_missing(value) and _TESTS[condition.operator](value, condition.constants)


@attrs.frozen
class Verification(Generic[X, Y]):
    """True if the rules fit all `checked` pairs. Each failure is a value, its label and the rules' label."""

    checked: int
    failures: tuple[tuple[X, Y, Y], ...]

    def __bool__(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        return f"the rules fit {self.checked - len(self.failures):,} of {self.checked:,} observations"


def verify(
    certificate: Certificate[X, Y], observations: ObservationSet[X, Y] | Tally[X, Y]
) -> Verification[X, Y]:
    """Apply the rules to every observation, with none of the code that found them.

    >>> from aether import domains as d, learn, observe
    >>> seen = observe(d.Integers(0, 9), [(n, n > 4) for n in range(10)])
    >>> print(verify(learn(seen), seen))
    the rules fit 10 of 10 observations
    """
    if not isinstance(observations, ObservationSet | Tally) or observations.domain != certificate.domain:
        raise InputError("give an ObservationSet or a Tally over the certificate's own domain")
    points, labels, _ = observations._entries()
    values, failures = observations.domain._decode(points), []
    for slots, value, label in zip(points.matrix().T.tolist(), values, labels, strict=True):
        said = certificate.default
        for rule in certificate.rules:
            if all(holds(condition, slots) for condition in rule.conditions):
                said = rule.label
        if said != label:
            failures.append((value, label, said))
    return Verification(len(labels), tuple(failures))
