"""A certificate as one CASE expression.

Missing is NULL. Engines rank NaN above every number, so it is screened out wherever that would show.
Arithmetic is in doubles, as in `expressions`, so integers neither overflow nor divide without remainder.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from aether._errors import InputError
from aether._language.conditions import Condition, Operator
from aether._language.expressions import Expression, node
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
    portable,
    predicate,
)
from aether._limits import MAX_INTEGER
from aether._rules.sql_dialects import kind_of, spelling_of
from aether.domains._base import Domain
from aether.domains._scalars import Categories, Dates
from aether.domains._table import Table, optional_slots

if TYPE_CHECKING:
    from aether._rules.certificate import Certificate

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_ARITHMETIC = {*_SIGNS, "abs", "modulo", "total"}
_FALSE_FOR_NAN = ("<", "<=", "=", "in")
_SECONDS_A_DAY = 86_400
_YEARS_1_TO_9999 = range(-62_135_596_800, 253_402_300_799 - _SECONDS_A_DAY)
# Engines limit the depth of an expression, and a chain of n terms is n deep.
_LONGEST_CHAIN = 64
_MOST_CHARACTERS = 50_000_000


def _chain(sign: str, terms: Sequence[str]) -> str:
    """Terms joined by an operator for which grouping does not matter."""
    while len(terms) > _LONGEST_CHAIN:
        starts = range(0, len(terms), _LONGEST_CHAIN)
        terms = [f"({_chain(sign, terms[at : at + _LONGEST_CHAIN])})" for at in starts]
    return f" {sign} ".join(terms)


def _sign(operator: Operator) -> str:
    return "<>" if operator == "!=" else operator.upper()


def case(branches: Sequence[tuple[str, str]], otherwise: str) -> str:
    """The result of the last branch whose test holds."""
    whens = [f"  WHEN {test} THEN {result}" for test, result in reversed(branches)]
    return "\n".join(["CASE", *(whens or [f"  WHEN FALSE THEN {otherwise}"]), f"  ELSE {otherwise}", "END"])


class Translator:
    """Conditions on a domain as SQL. `columns` gives the SQL for each column that they read."""

    def __init__(self, domain: Domain[Any], dialect: str, columns: Mapping[str, str]) -> None:
        self._spelling, self._slots, self._columns = spelling_of(dialect), domain.slots, columns
        is_open = isinstance(domain, Table) and domain.open
        self._optional = [True] * len(self._slots) if is_open else optional_slots(domain)
        self._literals: dict[int, dict[Any, str]] = {}

    def labels(self, certificate: Certificate[Any, Any]) -> str:
        labels = self._spelling.values(certificate.labels)
        branches = [(self.all_of(rule.conditions), labels[rule.label]) for rule in certificate.rules]
        return case(branches, labels[certificate.default])

    def all_of(self, conditions: Sequence[Condition]) -> str:
        parts = (predicate(c.expression, c.operator, c.constants, self._slots) for c in conditions)
        return self._test(Joined(tuple(parts), all=True)) or "TRUE"

    def _test(self, test: Predicate) -> str:
        return _chain("AND", list(dict.fromkeys(self._conjuncts(test))))

    def _conjuncts(self, test: Predicate) -> list[str]:
        match test:
            case Joined(parts, all=True):
                return [conjunct for part in parts for conjunct in self._conjuncts(part)]
            case Joined(parts):
                several = [self._conjuncts(part) for part in parts]
                options = [each[0] if len(each) == 1 else f"({_chain('AND', each)})" for each in several]
                return [f"({_chain('OR', options)})"]
            case Missing(expression, negated):
                return [f"{self._value(expression)} IS {'NOT ' * negated}NULL"]
            case Related(left, operator, right):
                return [f" {_sign(operator)} ".join(self._comparable([left, right]))]
            case Listed(slot, (), negated):
                return self._conjuncts(Missing(node("slot", k=slot), True)) if negated else ["FALSE"]
            case Listed(slot, values, negated):
                literals = list(map(self._literals_of(slot).__getitem__, values))
                operator = ("not in" if negated else "in") if len(values) > 1 else "!=" if negated else "="
                return self._on_column(slot, operator, literals)
            case Bounded():
                return self._bounded(test)

    def _bounded(self, test: Bounded) -> list[str]:
        expression, operator, slot = test.expression, test.operator, int(test.expression.k)
        literals = list(map(self._spelling.number, test.constants))
        if expression.op == "slot" and isinstance(dates := self._slots[slot].scalar, Dates):
            if bounds := self._period(self._column(slot), operator, test.constants[0], dates):
                return bounds
        elif expression.op == "slot" and max(map(abs, test.constants)) < MAX_INTEGER:
            return self._on_column(slot, operator, literals)
        unscreened = expression.op in _ARITHMETIC and operator in _FALSE_FOR_NAN
        sql = self._double(expression) if unscreened else self._number(expression)
        return [self._compared(sql, operator, literals)]

    @staticmethod
    def _compared(sql: str, operator: Operator, literals: Sequence[str]) -> str:
        right = f"({', '.join(literals)})" if operator in ("in", "not in") else literals[0]
        return f"{sql} {_sign(operator)} {right}"

    def _on_column(self, slot: int, operator: Operator, literals: Sequence[str]) -> list[str]:
        is_nan = None if operator in _FALSE_FOR_NAN else self._is_nan(slot)
        return [
            self._compared(self._column(slot), operator, literals),
            *([f"NOT {is_nan}"] if is_nan else []),
        ]

    def _period(self, column: str, operator: Operator, code: float, dates: Dates) -> list[str]:
        """Bounds that spell the date out, if it can be. A code stands for a whole day or second."""
        length = _SECONDS_A_DAY if dates.unit == "D" else 1
        if code != math.floor(code) or int(code) * length not in _YEARS_1_TO_9999:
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

    def _column(self, slot: int) -> str:
        return self._columns[self._slots[slot].name]

    def _literals_of(self, slot: int) -> dict[Any, str]:
        if slot not in self._literals:
            scalar = self._slots[slot].scalar
            assert isinstance(scalar, Categories)
            self._literals[slot] = self._spelling.values(scalar.values)
        return self._literals[slot]

    def _is_nan(self, slot: int) -> str | None:
        """The test for NaN, if the column could hold one."""
        scalar, template = self._slots[slot].scalar, self._spelling.is_nan
        if not template or not self._optional[slot] or isinstance(scalar, Dates):
            return None
        if isinstance(scalar, Categories) and any(kind_of(portable(v)) != "number" for v in scalar.values):
            return None
        return template.format(self._column(slot))

    def _value(self, expression: Expression) -> str:
        """A column in its own type, or else a number. NULL if missing."""
        if expression.op != "slot":
            return self._number(expression)
        column, is_nan = self._column(int(expression.k)), self._is_nan(int(expression.k))
        return f"CASE WHEN NOT {is_nan} THEN {column} END" if is_nan else column

    def _comparable(self, expressions: Sequence[Expression]) -> list[str]:
        return list(map(self._value if are_alike(expressions, self._slots) else self._number, expressions))

    def _is_double(self, expression: Expression) -> bool:
        if expression.op == "slot":
            return not categories_of(expression, self._slots)
        return expression.op in _ARITHMETIC

    def _number(self, expression: Expression) -> str:
        """Of any numeric type, and NULL if missing."""
        if not self._is_double(expression):
            return _bounded_in_size(self._derived(expression))
        could_be_nan = expression.op != "slot" or self._is_nan(int(expression.k))
        sql = self._double(expression)
        return self._spelling.without_nan.format(sql) if could_be_nan else sql

    def _member(self, expression: Expression) -> str:
        """A double, and NULL if missing."""
        return self._number(expression) if self._is_double(expression) else self._double(expression)

    def _double(self, expression: Expression) -> str:
        """A double, and NULL or NaN if missing."""
        spelling, op, args = self._spelling, expression.op, expression.args
        if not self._is_double(expression):
            return spelling.as_double(self._number(expression))
        if op == "slot":
            scalar, column = self._slots[int(expression.k)].scalar, self._column(int(expression.k))
            if not isinstance(scalar, Dates):
                return spelling.as_double(column)
            seconds = spelling.as_double(spelling.seconds.format(column))
            return spelling.as_double(f"FLOOR({seconds}{f' / {_SECONDS_A_DAY}' * (scalar.unit == 'D')})")
        if op == "total":  # never regrouped, which would change how it is rounded
            terms = [f"COALESCE({self._member(arg)}, {spelling.as_double('0')})" for arg in args]
            return f"({' + '.join(terms)})" if len(terms) <= _LONGEST_CHAIN else self._over(expression, terms)
        left = self._double(args[0])
        if op == "abs":
            return f"ABS({left})"
        if op == "modulo":
            k = spelling.number(float(expression.k))
            return _bounded_in_size(f"({left} - {k} * {spelling.floor.format(f'{left} / {k}')})")
        right = self._double(args[1]) if self._is_double(args[1]) else self._number(args[1])
        return f"({left} {_SIGNS[op]} {f'NULLIF({right}, 0)' if op == 'divide' else right})"

    def _derived(self, expression: Expression) -> str:
        """Whatever is not arithmetic."""
        op, args = expression.op, expression.args
        if categories := categories_of(expression.identity, self._slots):
            slot = int(expression.identity.k)
            literals = self._literals_of(slot)
            whens = " ".join(f"WHEN {literals[v]} THEN {code}" for code, v in enumerate(categories.values))
            code = f"CASE {self._column(slot)} {whens} END"
            unseen = f"CASE WHEN {self._value(expression.identity)} IS NOT NULL THEN -1 END"
            return code if op == "position" else f"COALESCE({code}, {unseen})"
        match op:
            case "constant":
                return self._spelling.number(float(expression.k))
            case "position":
                return f"CASE WHEN {self._number(args[0])} >= 0 THEN {self._number(args[0])} END"
            case "missing":
                return f"CASE WHEN {self._value(args[0])} IS NULL THEN 1 ELSE 0 END"
            case "given":
                present = self._test(predicate(args[0], ">", (0.0,), self._slots))
                return f"CASE WHEN {present} THEN {self._number(args[1])} END"
            case "equal":
                a, b = self._comparable(args)
                return f"CASE WHEN {a} = {b} THEN 1 WHEN {a} <> {b} THEN 0 END"
            case "compare":
                a, b = map(self._number, args)
                return f"CASE WHEN {a} < {b} THEN -1 WHEN {a} = {b} THEN 0 WHEN {a} > {b} THEN 1 END"
            case "among":
                a, *others = self._comparable(args)
                return f"CASE WHEN {a} IN ({', '.join(others)}) THEN 1 WHEN {a} IS NOT NULL THEN 0 END"
            case "count":
                tests = map(self._test, counted(expression, self._slots))
                return f"({_chain('+', [f'CASE WHEN {test} THEN 1 ELSE 0 END' for test in tests])})"
            case "min" | "max":
                members = list(map(self._number, args))
                return members[0] if len(members) == 1 else self._over(expression, members)
            case "distinct" | "commonest" | "groups" if are_alike(args, self._slots):
                return self._over(expression, self._comparable(args))
        return self._over(expression, list(map(self._member, args)))

    def _over(self, expression: Expression, members: Sequence[str]) -> str:
        rows = ["NULL", *members]  # were a column first, SQLite would name the values after it
        return self._spelling.over_members[expression.op].format(
            members=", ".join(members),
            rows=", ".join(f"({member})" for member in rows),
            numbered=", ".join(f"({member}, {place})" for place, member in enumerate(rows)),
            k=self._spelling.number(float(expression.k)),
        )


def _bounded_in_size(sql: str) -> str:
    """SQL cannot name a part, so nesting an operation that uses its argument twice doubles the text."""
    if len(sql) > _MOST_CHARACTERS:
        raise InputError(
            f"a condition takes over {_MOST_CHARACTERS:,} characters of SQL; simplify its named feature"
        )
    return sql


def to_sql(certificate: Certificate[Any, Any], dialect: str) -> str:
    spelling = spelling_of(dialect)
    alike = Counter(slot.name.lower() for slot in certificate.domain.slots)
    for name in certificate.columns:
        if alike[name.lower()] > 1 and dialect != "postgres":
            raise InputError(
                f"{dialect} ignores case in names, so it cannot tell the column {name!r} from another; "
                "rename one and learn again"
            )
    columns = {name: spelling.column(name) for name in certificate.columns}
    return Translator(certificate.domain, dialect, columns).labels(certificate)
