"""A trial on tic-tac-toe: price a rule's later atoms under the stabiliser of its earlier ones.

The symmetries are the board's eight, and the permutations of the three marks. Every list that a long search
visits is priced both ways, with the atoms of each rule in their cheapest order, and the shortest is chosen.
"""

import itertools
import math

import attrs
import numpy as np

from aether._learning.learn import rows_of
from aether._learning.solving import as_certificate, name_exceptions
from aether._search.bitboard import Bitboard
from aether._search.errors import Search
from aether._search.fitting import Fit
from aether._search.layout import as_rules
from aether._search.task import Task

CELLS = np.arange(9).reshape(3, 3)
TURNS = [np.rot90(side, turns).ravel().tolist() for side in (CELLS, CELLS.T) for turns in range(4)]
RENAMINGS = list(itertools.permutations(range(3)))
LINES = [*CELLS.tolist(), *CELLS.T.tolist(), [0, 4, 8], [2, 4, 6]]


def _marks(expression):
    if expression.op == "count" and expression.args[0].op == "slot":
        return {int(expression.k)}
    return set().union(*map(_marks, expression.args))


def _named(condition):
    """The cells and the marks that an atom names."""
    plain = condition.expression.op == "slot"
    marks = set(map(int, condition.constants)) if plain else _marks(condition.expression)
    return frozenset(condition.expression.slots()), frozenset(marks)


def _price(member, size, group):
    """The bits that name a subset among its like: its orbit under `group`, then its place in the orbit."""
    like = [frozenset(each) for each in (LINES if size == 9 and sorted(member) in map(sorted, LINES) else ())]
    like = like or [frozenset(each) for each in itertools.combinations(range(size), len(member))]
    orbits = {each: frozenset(frozenset(g[at] for at in each) for g in group) for each in like}
    return math.log2(len(set(orbits.values())) * len(orbits[member]))


def _change(conditions):
    total = 0.0
    for place, (size, whole) in enumerate(((9, TURNS), (3, RENAMINGS))):
        group = whole
        for member in (_named(condition)[place] for condition in conditions):
            total += _price(member, size, group) - _price(member, size, whole)
            group = [g for g in group if {g[at] for at in member} == member]
    return total


@attrs.define
class _Recording(Search):
    visited: list = attrs.field(factory=list, kw_only=True)

    def _revise(self, rules):
        state = super()._revise(rules)
        self.visited.append(state)
        return state


def compare(observations):
    """The shortest certificate under orbit prices, and the shortest under stabiliser prices."""
    rows, labels = rows_of(observations)
    fit = Fit.of(task := Task(domain=observations.domain, labels=labels, exact=True), rows)
    vocabulary, rule_bits = fit.vocabulary, 1 + math.log2(len(labels))
    board = Bitboard.of(vocabulary.masks, vocabulary.prices + 1, vocabulary.groups, fit.layout, rule_bits)
    search = _Recording(fit.objective, board, fit.layout, task.budget(10, lambda _: True))
    search.run(as_rules([]))
    visited = fit.vocabulary.plans([state.rules for state in sorted(search.visited, key=lambda s: s.cost)])
    plans = list({repr(plan): plan for plan in visited}.values())[:40]
    found = [as_certificate(task, name_exceptions(task, plan, rows), rows) for plan in plans]

    def repriced(certificate):
        orders = (itertools.islice(itertools.permutations(rule.conditions), 24) for rule in certificate.rules)
        return certificate.bits + sum(min(map(_change, each)) for each in orders)

    return min(found, key=lambda certificate: certificate.bits), min(found, key=repriced)
