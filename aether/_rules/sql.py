"""A certificate as one CASE expression.

Missing is NULL. Engines rank NaN above every number, so it is screened out wherever that would show.
Each operation writes its own SQL, from the parts that `SqlTranslator` offers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from aether._errors import InputError
from aether._language.conditions import Condition, Operator, passes
from aether._language.describing import Describer
from aether._language.expressions import Expression, node
from aether._language.features import is_wide
from aether._language.operations import OPERATIONS
from aether._language.operations.record import sql_chain
from aether._language.predicates import (
    Bounded,
    Joined,
    Listed,
    Missing,
    Predicate,
    Related,
    are_alike,
    categories_of,
    predicate,
)
from aether._limits import MAX_INTEGER
from aether._rules.decision_list import DecisionList
from aether._rules.model import Model, Y
from aether._rules.sql_dialects import spelling_of
from aether._rules.sql_reading import ColumnReader
from aether.domains._base import Domain, X
from aether.domains._scalars import Bytes, Dates, Durations, Integers, Reals
from aether.domains._table import is_inferred

_FALSE_FOR_NAN = ("<", "<=", "=", "in")
_SECONDS_A_DAY = 86_400
_YEARS_1_TO_9999 = range(-62_135_596_800, 253_402_300_799 - _SECONDS_A_DAY)
_MOST_CHARACTERS = 50_000_000


def _sign(operator: Operator) -> str:
    return "<>" if operator == "!=" else operator.upper()


def case(branches: Sequence[tuple[str, str]], otherwise: str) -> str:
    """The result of the last branch whose test holds."""
    whens = [f"  WHEN {test} THEN {result}" for test, result in reversed(branches)]
    return "\n".join(["CASE", *(whens or [f"  WHEN FALSE THEN {otherwise}"]), f"  ELSE {otherwise}", "END"])


class SqlTranslator:
    """Conditions on a domain as SQL. `columns` gives the SQL for each column that they read.

    `exact_text` spares the folding of categories, for rows that are known to spell them as the domain does.
    """

    def __init__(
        self, domain: Domain[object], dialect: str, columns: Mapping[str, str], *, exact_text: bool = False
    ) -> None:
        self._spelling, self._slots = spelling_of(dialect), domain.slots
        self.dialect, self._describe = dialect, Describer.of(domain)
        is_open = is_inferred(domain)
        self._columns = {
            place: ColumnReader(
                columns[slot.name], slot.scalar, self._spelling, slot.optional, is_open, exact_text
            )
            for place, slot in enumerate(self._slots)
            if slot.name in columns
        }

    def labels(self, certificate: DecisionList[X, Y]) -> str:
        labels = self._spelling.values(certificate.labels)
        branches = [(self.all_of(rule.conditions), labels[rule.label]) for rule in certificate.rules]
        return case(branches, labels[certificate.default])

    def all_of(self, conditions: Sequence[Condition]) -> str:
        conjuncts = []
        for c in conditions:
            try:
                conjuncts += self._conjuncts(predicate(c.expression, c.operator, c.constants, self._slots))
            except _Unsayable:
                raise InputError(f"SQL cannot say {c.text!r}; use the Python export") from None
        return sql_chain("AND", list(dict.fromkeys(conjuncts))) or "TRUE"

    def _test(self, test: Predicate) -> str:
        return sql_chain("AND", list(dict.fromkeys(self._conjuncts(test))))

    def _conjuncts(self, test: Predicate) -> list[str]:
        match test:
            case Joined(parts, all=True):
                return [conjunct for part in parts for conjunct in self._conjuncts(part)]
            case Joined(parts):
                several = [self._conjuncts(part) for part in parts]
                options = [each[0] if len(each) == 1 else f"({sql_chain('AND', each)})" for each in several]
                return [f"({sql_chain('OR', options)})"]
            case Missing(expression, negated):
                return [f"{self.value(expression)} IS {'NOT ' * negated}NULL"]
            case Related(left, operator, right):
                return [f" {_sign(operator)} ".join(self.comparable([left, right]))]
            case Listed(slot, (), negated):
                return self._conjuncts(Missing(node("slot", k=slot), True)) if negated else ["FALSE"]
            case Listed(slot, values, negated):
                literals = self._columns[slot].literals(values)
                operator = ("not in" if negated else "in") if len(literals) > 1 else "!=" if negated else "="
                return self._on_column(slot, operator, literals)
            case Bounded():
                return self._bounded(test)

    def _bounded(self, test: Bounded) -> list[str]:
        expression, operator, constants = test.expression, test.operator, test.constants
        slot = int(expression.k) if expression.op == "slot" else -1
        literals = list(map(self.literal, constants))
        if expression.op == "slot" and isinstance(dates := self._slots[slot].scalar, Dates):
            if bounds := self._period(self._columns[slot].source, operator, constants[0], dates):
                return bounds
        elif expression.op == "slot":
            # An engine would round a large integer in the column to compare it with a double.
            if isinstance(self._slots[slot].scalar, Integers):
                literals = [self.literal(int(c) if MAX_INTEGER <= abs(c) < 1e38 else c) for c in constants]
            return self._on_column(slot, operator, literals)
        elif _is_test(expression) and passes(0, operator, constants) != passes(1, operator, constants):
            sql = self._operation(expression)
            return [sql if passes(1, operator, constants) else f"NOT ({sql})"]
        unscreened = _is_arithmetic(expression) and operator in _FALSE_FOR_NAN
        sql = self.double(expression) if unscreened else self.number(expression)
        return [self._compared(sql, operator, literals)]

    @staticmethod
    def _compared(sql: str, operator: Operator, literals: Sequence[str]) -> str:
        right = f"({', '.join(literals)})" if operator in ("in", "not in") else literals[0]
        return f"{sql} {_sign(operator)} {right}"

    def _on_column(self, slot: int, operator: Operator, literals: Sequence[str]) -> list[str]:
        column = self._columns[slot]
        is_safe = operator in _FALSE_FOR_NAN and not self._spelling.hides_nan
        screens = [] if is_safe or not column.is_gap else [f"NOT {column.is_gap}"]
        return [self._compared(column.plain, operator, literals), *screens]

    def _period(self, column: str, operator: Operator, code: float, dates: Dates) -> list[str]:
        """Bounds that spell the date out, if it can be. A code stands for a whole day or second."""
        length = _SECONDS_A_DAY if dates.unit == "D" else 1
        if code % 1 or int(code) * length not in _YEARS_1_TO_9999:
            return []
        start, end = (
            self._spelling.instant.format(str(np.datetime64(at * length, "s")).replace("T", " "))
            for at in (int(code), int(code) + 1)
        )
        bounds = {
            "<": [f"< {start}"],
            "<=": [f"< {end}"],
            ">": [f">= {end}"],
            ">=": [f">= {start}"],
            "=": [f">= {start}", f"< {end}"],
        }
        return [f"{self._spelling.moment.format(column)} {bound}" for bound in bounds.get(operator, ())]

    # What operations ask for, as `SqlWriter` describes it.

    def value(self, expression: Expression) -> str:
        if expression.op != "slot":
            return self.number(expression)
        return self._columns[int(expression.k)].value

    def text(self, expression: Expression) -> str:
        if expression.op != "slot" or isinstance(self._slots[int(expression.k)].scalar, Bytes):
            raise _Unsayable
        return self.value(expression)

    def comparable(self, expressions: Sequence[Expression]) -> list[str]:
        return list(map(self.value if are_alike(expressions, self._slots) else self.number, expressions))

    def equals(self, expression: Expression, code: float) -> str:
        return self._test(predicate(expression, "=", (code,), self._slots))

    def is_positive(self, expression: Expression) -> str:
        return self._test(predicate(expression, ">", (0.0,), self._slots))

    def literal(self, value: float | str | bytes) -> str:
        return self._spelling.literal(value)

    def as_double(self, sql: str) -> str:
        return self._spelling.as_double(sql)

    def floor(self, sql: str) -> str:
        return self._spelling.floor.format(sql)

    def is_wide(self, expression: Expression) -> bool:
        return is_wide(self._describe(expression).scale) and not _is_arithmetic(expression)

    def exact(self, expression: Expression) -> str:
        sql = self.number(expression)
        return sql if self._is_double(expression) else self._spelling.widened.format(sql)

    def number(self, expression: Expression) -> str:
        if not self._is_double(expression):
            return self._in_own_type(expression)
        sql = self.double(expression)
        return sql if expression.op == "slot" else self._spelling.without_nan.format(sql)

    def member(self, expression: Expression) -> str:
        return self.number(expression) if self._is_double(expression) else self.double(expression)

    def double(self, expression: Expression) -> str:
        if not self._is_double(expression):
            return self.as_double(self.number(expression))
        if expression.op != "slot":
            return self._operation(expression)
        column = self._columns[int(expression.k)]
        if not isinstance(scalar := column.scalar, Dates):
            return self.as_double(column.value)
        seconds = self.as_double(self._spelling.seconds.format(column.source))
        return self.as_double(f"FLOOR({seconds}{f' / {_SECONDS_A_DAY}' * (scalar.unit == 'D')})")

    def _is_double(self, expression: Expression) -> bool:
        if expression.op == "slot":
            return isinstance(self._slots[int(expression.k)].scalar, Reals | Dates)
        return _is_arithmetic(expression)

    def _in_own_type(self, expression: Expression) -> str:
        if categories := categories_of(expression.identity, self._slots):
            column, values = self._columns[int(expression.identity.k)], enumerate(categories.values)
            whens = (f"WHEN {each} THEN {code}" for code, v in values for each in column.literals([v]))
            code = f"CASE {column.plain} {' '.join(whens)} END"
            unseen = f"CASE WHEN {self.value(expression.identity)} IS NOT NULL THEN -1 END"
            return code if expression.op == "position" else f"COALESCE({code}, {unseen})"
        if expression.op == "slot":
            return self.value(expression)
        if _is_test(expression):
            return f"CAST({self._operation(expression)} AS INT)"
        return self.literal(expression.k) if expression.op == "constant" else self._operation(expression)

    def _operation(self, expression: Expression) -> str:
        if (write := OPERATIONS[expression.op].sql) is None:
            raise _Unsayable
        return _bounded_in_size(write(self, expression))


class _Unsayable(Exception):
    """An operation has no meaning in SQL."""


def _is_arithmetic(expression: Expression) -> bool:
    return expression.op in OPERATIONS and OPERATIONS[expression.op].in_doubles


def _is_test(expression: Expression) -> bool:
    return expression.op in OPERATIONS and OPERATIONS[expression.op].is_test


def _bounded_in_size(sql: str) -> str:
    """SQL cannot name a part, so nesting an operation that uses its argument twice doubles the text."""
    if len(sql) > _MOST_CHARACTERS:
        raise InputError(
            f"a condition takes over {_MOST_CHARACTERS:,} characters of SQL; simplify its named feature"
        )
    return sql


def translator_for(model: Model[X, Y], dialect: str) -> SqlTranslator:
    """For a table whose columns have the model's own names."""
    spelling = spelling_of(dialect)
    alike = Counter(slot.name.lower() for slot in model.domain.slots)
    for name in model.columns:
        if alike[name.lower()] > 1 and dialect != "postgres":
            raise InputError(
                f"{dialect} ignores case in names, so it cannot tell the column {name!r} from another; "
                "rename one and learn again"
            )
    columns = {name: spelling.column(name) for name in model.columns}
    for slot in model.domain.slots:
        if isinstance(slot.scalar, Durations) and slot.name in columns:
            columns[slot.name] = spelling.duration.format(columns[slot.name])
    return SqlTranslator(model.domain, dialect, columns)
