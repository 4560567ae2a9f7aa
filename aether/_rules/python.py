"""Rules and scorecards as the source of functions that need only the standard library."""

from __future__ import annotations

import datetime
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import chain

import attrs
import numpy as np

from aether._errors import InputError
from aether._language.conditions import Condition, Operator, conjunction
from aether._language.describing import Describer
from aether._language.expressions import QUANTIFIERS, Expression, node
from aether._language.features import is_wide
from aether._language.operations import OPERATIONS
from aether._language.predicates import (
    Bounded,
    Joined,
    Listed,
    Missing,
    Predicate,
    Related,
    are_alike,
    categories_of,
    counted,
    predicate,
)
from aether._limits import MAX_INTEGER
from aether._rules.decision_list import DecisionList
from aether._rules.model import Model, Y
from aether._rules.point_sum import PointSum
from aether._rules.python_inputs import Readings, literal
from aether._rules.python_source import standalone
from aether._words import one_line
from aether.domains._base import Slot, X
from aether.domains._scalars import Categories, Dates, Integers, Scalar

_WIDTH = 100


def _constant(value: object) -> str:
    return literal(value).removesuffix(".0")


@attrs.frozen
class _PythonTranslator:
    slots: Sequence[Slot]
    variables: Mapping[int, str]
    integers: Set[int]
    inputs: Readings
    shared: Mapping[Expression, str] = attrs.Factory(dict)
    """What is needed more than once, with a wish for its name."""
    assignments: list[str] = attrs.Factory(list)
    """The lines that compute those, which must run before the tests that were last written."""
    _named: dict[Expression, str] = attrs.Factory(dict)

    def conjuncts(self, conditions: Sequence[Condition]) -> list[str]:
        return [self.test(predicate(c.expression, c.operator, c.constants, self.slots)) for c in conditions]

    def test(self, test: Predicate, inside_and: bool = True) -> str:
        match test:
            case Joined(parts, all=True):
                source = " and ".join(map(self.test, parts)) or "True"
                return source if inside_and else f"({source})"
            case Joined(parts):
                return f"({' or '.join(self.test(part, False) for part in parts)})"
            case Missing(expression, negated):
                return f"{'not ' * negated}missing({self._value(expression)})"
            case Related(left, operator, right):
                a, b = self._comparable([left, right])
                return self._compared(a, operator, b)
            case Listed(slot, (value,), negated):
                return self._compared(self.variables[slot], "!=" if negated else "=", literal(value))
            case Listed(slot, values, negated):
                listing = self.inputs.listing(values, "VALUES")
                return self._compared(self.variables[slot], "not in" if negated else "in", listing)
            case Bounded(expression, operator, constants):
                spelt = [self._bound(expression, constant) for constant in constants]
                bound = f"[{', '.join(spelt)}]" if operator in ("in", "not in") else spelt[0]
                return self._compared(self._number(expression), operator, bound)

    @staticmethod
    def _compared(left: str, operator: Operator, right: str) -> str:
        # These two are the only comparisons that NaN would pass.
        if operator == "!=":
            return f"differ({left}, {right})"
        if operator == "not in":
            return f"not missing({left}) and {left} not in {right}"
        return f"{left} {'==' if operator == '=' else operator} {right}"

    def _bound(self, expression: Expression, constant: float) -> str:
        scalar = self.slots[int(expression.k)].scalar if expression.op == "slot" else None
        if isinstance(scalar, Dates) and constant % 1 == 0 and abs(constant) < 1e12:
            moment = np.datetime64(int(constant), scalar.unit).item()
            if isinstance(moment, datetime.date):
                return f"{'days' if scalar.unit == 'D' else 'seconds'}({moment!r})"
        return _constant(constant)

    def _value(self, expression: Expression) -> str:
        is_slot = expression.op == "slot"
        return self.variables[int(expression.k)] if is_slot else self._number(expression)

    def _comparable(self, expressions: Sequence[Expression]) -> list[str]:
        return list(map(self._value if are_alike(expressions, self.slots) else self._number, expressions))

    def _number(self, expression: Expression) -> str:
        if expression not in self.shared:
            return self._computed(expression)
        if expression not in self._named:
            source = self._computed(expression)
            self._named[expression] = name = self.inputs.fresh(self.shared[expression])
            self.assignments.append(f"{name} = {source}")
        return self._named[expression]

    def _computed(self, expression: Expression) -> str:
        op, args = expression.op, expression.args
        if categories := categories_of(expression.identity, self.slots):
            return self.inputs.position(self._value(expression.identity), categories, unseen=op == "slot")
        if op == "slot":
            return self._value(expression)
        if op == "constant":
            return literal(float(expression.k) if abs(expression.k) < MAX_INTEGER else expression.k)
        if op in QUANTIFIERS:
            return self._quantified(expression)
        if op == "python_feature":
            raise InputError(f"the feature {expression.k[0]!r} is your own code, which an export cannot hold")
        operation = OPERATIONS[op]
        if operation.sign:
            return f"({f' {operation.sign} '.join(map(self._double, args))})"
        arguments = self._comparable(args) if operation.by_equality else list(map(self._number, args))
        k = _constant(expression.k)
        if op == "count" and are_alike(args, self.slots):
            match counted(node("count", args[0], k=expression.k), self.slots):
                case (Listed(_, (value,), False),):
                    arguments, k = self._comparable(args), literal(value)
        if operation.parameter:
            arguments.append(f"k={k}")
        return f"{operation.python.__name__}({', '.join(arguments)})"

    def _quantified(self, expression: Expression) -> str:
        """Its tests become a function of a member's cells. Categories stay as they stand in the input."""
        source, *outside = expression.args
        named = Describer([(slot.name, slot.scalar) for slot in self.slots]).inside(expression.args).slots
        width = len(named) - len(outside)
        origins = [source.args[1 + at :: width] if source.op == "listed" else () for at in range(width)]
        origins += [(field,) for field in outside]
        slots = []
        for (name, scale), cells in zip(named, origins, strict=True):
            is_code = isinstance(scale, Categories) and not (cells and are_alike(cells, self.slots))
            slots.append(Slot((name,), scale if isinstance(scale, Scalar) and not is_code else Integers()))
        variables = dict(enumerate(self.inputs.parameters(name for name, _ in named)))
        integers = {at for at, (_, scale) in enumerate(named) if is_wide(scale)}
        tests = _PythonTranslator(slots, variables, integers, self.inputs).conjuncts(expression.k)
        if source.op == "listed":
            values = chain.from_iterable(zip(*map(self._comparable, origins[:width]), strict=True))
            members = f"listed({self._number(source.args[0])}, {', '.join(values)}, k={literal(source.k)})"
        else:
            members = self._number(source)
        function = f"lambda {', '.join(variables.values())}: {' and '.join(tests)}"
        return f"{expression.op}({', '.join([members, *map(self._value, outside)])}, k={function})"

    def _double(self, expression: Expression) -> str:
        source = self._number(expression)
        is_rounded = expression.op in OPERATIONS and OPERATIONS[expression.op].sign
        return source if is_rounded or self.integers.isdisjoint(expression.slots()) else f"double({source})"


def _shared(conditions: Sequence[Condition], variables: Mapping[int, str]) -> dict[Expression, str]:
    uses, pending = Counter[Expression](), [condition.expression for condition in conditions]
    while pending:
        uses[part := pending.pop()] += 1
        pending += part.args if uses[part] == 1 else ()
    names = {each.expression: each.feature.name for each in conditions}
    positions = (part for part in uses if part.op == "position" and part.identity.op == "slot")
    names |= {part: f"{variables[int(part.identity.k)]} position" for part in positions}
    return {part: names.get(part, part.op) for part, times in uses.items() if times > 1 and part.args}


def _is_evident(expression: Expression) -> bool:
    """Whether the code says as much as the rule's own words would."""
    return len(expression.args) <= 2 and not any(arg.args for arg in expression.args)


def _branch(conditions: Sequence[Condition], body: Sequence[str], translator: _PythonTranslator) -> list[str]:
    tests = translator.conjuncts(conditions)
    lines = [f"if {' and '.join(tests) or 'True'}:"]
    if len(lines[0]) > _WIDTH:
        lines = ["if (", f"    {tests[0]}", *(f"    and {test}" for test in tests[1:]), "):"]
    if not all(_is_evident(condition.expression) for condition in conditions):
        lines.insert(0, f"# {one_line(conjunction(conditions))}")
    lines[:0] = translator.assignments
    translator.assignments.clear()
    return [*lines, *(f"    {line}" for line in body)]


def _constant_lines(name: str, values: Sequence[object]) -> str:
    lines = [""]
    for item in map(literal, values):
        if lines[-1] and len(lines[-1]) + len(item) > _WIDTH:
            lines.append("")
        lines[-1] += f" {item},"
    return "\n".join([f"{name} = (", *(f"   {line}" for line in lines), ")"])


def function_source(
    model: Model[X, Y],
    name: str,
    opening: Sequence[str],
    branches: Sequence[tuple[Sequence[Condition], Sequence[str]]],
    result: str,
) -> str:
    """A function of `x` that runs the lines of each branch whose conditions hold, and its constants."""
    inputs = Readings(model.domain, model._needed)
    shared = _shared([each for conditions, _ in branches for each in conditions], inputs.variables)
    translator = _PythonTranslator(inputs.slots, inputs.variables, inputs.integers, inputs, shared)
    tests = [line for conditions, body in branches for line in _branch(conditions, body, translator)]
    reading = [*inputs.lines, ""] if inputs.lines else []
    lines = [*reading, *opening, *tests, f"return {result}"]
    parts = [
        "\n".join(_constant_lines(constant, values) for values, constant in inputs.constants.items()),
        f"def {name}(x):\n" + textwrap.indent("\n".join(lines), "    "),
    ]
    return "\n\n\n".join(filter(None, parts))


def to_python(certificate: DecisionList[X, Y]) -> str:
    branches = [(rule.conditions, [f"return {literal(rule.label)}"]) for rule in reversed(certificate.rules)]
    return standalone(function_source(certificate, "predict", (), branches, literal(certificate.default)))


_OF_TWO = """def probabilities(x):
    logit = {unit!r} * (points(x) + {offset!r})
    risk = math.exp(min(logit, 0)) / (1 + math.exp(-abs(logit)))
    return {{{other}: 1 - risk, {event}: risk}}


def predict(x):
    return {event} if points(x) >= {threshold} else {other}"""

_OF_SEVERAL = """def probabilities(x):
    tally = points(x)
    logits = [{unit!r} * (tally[label] + offset) for label, offset in zip(tally, {offsets!r})]
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return {{label: share / sum(odds) for label, share in zip(tally, odds)}}


def predict(x):
    tally = points(x)
    scores = [tally[label] + start for label, start in zip(tally, {head_starts!r})]
    return list(tally)[scores.index(max(scores))]"""


def _adding(variable: str, points: int) -> str:
    return f"{variable} {'-' if points < 0 else '+'}= {abs(points)}"


def scorecard_to_python(card: PointSum[X, Y]) -> str:
    unit, offsets = float(card.unit), tuple(map(float, card.offsets))
    if card.is_binary:
        variables, opening = ["tally"], "tally = 0"
        event, other = card.scored[0], next(label for label in card.labels if label not in card.scored)
        rest = _OF_TWO.format(
            unit=unit, offset=offsets[0], event=literal(event), other=literal(other), threshold=card.threshold
        )
    else:
        variables = [f"tally[{literal(label)}]" for label in card.labels]
        opening = f"tally = {{{', '.join(f'{literal(label)}: 0' for label in card.labels)}}}"
        rest = _OF_SEVERAL.format(unit=unit, offsets=offsets, head_starts=card.head_starts)
    branches = [
        (rule.conditions, [_adding(*pair) for pair in zip(variables, rule.points, strict=True) if pair[1]])
        for rule in card.rules
        if any(rule.points)
    ]
    return standalone(f"{function_source(card, 'points', [opening], branches, 'tally')}\n\n\n{rest}")
