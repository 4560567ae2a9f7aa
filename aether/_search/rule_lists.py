"""A list of rules while it is being worked on: label codes with their conditions, the default first."""

from __future__ import annotations

import math

import numpy as np

from aether._language.conditions import Condition, Mask, rule_bits
from aether._rules.certificate import deciders
from aether._search.rows import Rows
from aether.domains._base import Codes, Indices

Plan = list[tuple[int, list[Condition]]]


def predictions(plan: Plan, codes: Codes) -> Indices:
    said = np.array([label for label, _ in plan])
    return said[deciders([conditions for _, conditions in plan[1:]], codes) + 1]


def mistakes(plan: Plan, rows: Rows) -> Mask:
    return np.asarray(predictions(plan, rows.codes) != rows.labels)


def without_idle_default(plan: Plan, rows: Rows) -> Plan:
    """A default that decides no row gives way to the first rule, whose conditions are then not needed."""
    while len(plan) > 1 and deciders([conditions for _, conditions in plan[1:]], rows.codes).min() >= 0:
        plan = [(plan[1][0], []), *plan[2:]]
    return plan


def plan_bits(plan: Plan, labels: int) -> float:
    prices = ([condition.bits for condition in conditions] for _, conditions in plan[1:])
    return math.fsum(rule_bits(each, labels) for each in prices)


def condition_count(plan: Plan) -> int:
    return sum(len(conditions) for _, conditions in plan)
