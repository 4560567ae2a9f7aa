"""The bounds for every n, by induction over the blocks of a map."""

import pytest
import z3
from z3 import And, If, Implies, Or

from proofs import claims
from proofs.blocks import Counts, Loads, symbols, total
from proofs.smt import prove
from proofs.theorem import theorem

Row, Value = z3.DeclareSort("Row"), z3.DeclareSort("Value")
answer, truth = z3.Function("answer", Row, Value), z3.Function("truth", Row, Value)
x, y = z3.Consts("x y", Row)

c = symbols(Counts)
L = c.n - c.m_star
ONE_TO_ONE = And(*c.invariant(), c.n >= 1)

load, d = symbols(Loads), z3.Int("d")
E = If(load.excess - d > load.outside, load.excess - d, load.outside)
WITHIN_CAPACITY = And(*load.invariant(), load.duplicates <= d)


def correct(row):
    return answer(row) == truth(row)


def at_least(part, whole, numerator, denominator):
    return And(denominator > 0, part * denominator >= numerator * whole)


@theorem("Lemma: under a one-to-one truth, a block holds at most one correct row")
def test_one_correct_row_to_a_block():
    premise = And(z3.ForAll([x, y], Implies(truth(x) == truth(y), x == y)), answer(x) == answer(y), x != y)
    return prove(premise, z3.Not(And(correct(x), correct(y))), but_not=z3.Not(correct(x)))


@theorem("Lemma: a block whose answer is outside gold holds no correct row")
def test_no_correct_row_outside_gold():
    gold = z3.Function("gold", Value, z3.BoolSort())
    conclusion = Implies(correct(x), gold(answer(x)))
    return prove(z3.ForAll([y], gold(truth(y))), conclusion, but_not=Implies(gold(answer(x)), correct(x)))


@theorem("Lemma: a decoder recovers at most one row of a block")
def test_one_recovered_row_to_a_block():
    # A value may be a tuple of answers, whose blocks are those of the join.
    decoder = z3.Function("decoder", Value, Row)
    both = [decoder(answer(row)) == row for row in (x, y)]
    return prove(And(answer(x) == answer(y), x != y), z3.Not(And(*both)), but_not=z3.Not(Or(*both)))


@theorem("Induction: the counters of any number of blocks meet their invariant")
@pytest.mark.parametrize("counters", [Counts, Loads])
def test_induction_over_blocks(counters):
    before = symbols(counters)
    block, known = counters.any_block()
    after = total((1, before), (1, block))
    prove(And(*(count == 0 for count in before)), And(*before.invariant()), but_not=before.wrong > 0)
    return prove(And(*before.invariant(), known), And(*after.invariant()), but_not=after.wrong > before.wrong)


@theorem(claims.ERROR_FLOOR)
def test_error_floor():
    return prove(ONE_TO_ONE, And(c.wrong >= L, c.n - c.m <= L), but_not=c.wrong > L)


@theorem(claims.POOLING)
def test_pooling():
    one_block = And(ONE_TO_ONE, c.m == 1)
    return prove(one_block, at_least(1, c.n, c.recovered, c.n), but_not=c.recovered < 1)


@theorem(claims.JOIN_RECOVERY)
def test_join_recovery():
    return prove(ONE_TO_ONE, at_least(c.m, c.n, c.recovered, c.n), but_not=c.recovered < c.m)


@theorem(claims.PRECISION)
def test_precision():
    chain = And(
        at_least(c.wrong_in_s, c.s, c.s - c.b_adm, c.s),
        at_least(c.s - c.b_adm, c.s, c.n - c.m, c.s),
        at_least(c.n - c.m, c.s, 1, 2),
    )
    return prove(And(ONE_TO_ONE, c.s > 0), chain, but_not=2 * c.wrong_in_s > c.s)


@theorem(claims.RECALL)
def test_recall():
    recall = c.wrong_in_s_star, c.wrong
    return prove(
        And(ONE_TO_ONE, c.wrong > 0), at_least(*recall, L, c.n), but_not=at_least(*recall, L + 1, c.n)
    )


@theorem(claims.EXACT_PRECISION)
def test_exact_precision():
    precision = c.wrong_in_s_star, c.s_star
    conclusion = And(c.s_star == L + c.b_adm, at_least(*precision, L, L + c.b_adm))
    return prove(And(ONE_TO_ONE, c.s_star > 0), conclusion, but_not=at_least(*precision, L + 1, c.s_star))


@theorem(claims.EXACT_RECALL)
@pytest.mark.parametrize(
    ("caught", "floor", "blocks"),
    [(c.wrong_in_s_star, L, c.b_adm), (c.wrong_in_s, c.n - c.m, c.b)],
    ids=["S*", "S"],
)
def test_exact_recall(caught, floor, blocks):
    conclusion = at_least(caught, c.wrong, floor, c.n - blocks)
    sharper = caught * (c.n - blocks) > floor * c.wrong
    return prove(And(ONE_TO_ONE, c.wrong > 0), conclusion, but_not=Or(floor == 0, sharper))


@theorem(claims.ABSTENTION)
def test_abstention():
    # The counters see only the answered rows, on which a one-to-one truth is still one-to-one.
    rows = z3.Int("rows")
    return prove(
        And(*c.invariant(), rows >= c.n), c.wrong >= c.n - c.m_star, but_not=c.wrong >= rows - c.m_star
    )


@theorem(claims.CAPACITY)
def test_capacity():
    return prove(WITHIN_CAPACITY, load.wrong >= E, but_not=load.wrong >= load.excess)


@theorem(claims.CAPACITY_RATES)
def test_capacity_rates():
    precision = at_least(load.wrong_flagged, load.flagged, E, load.flagged)
    prove(And(WITHIN_CAPACITY, load.flagged > 0), precision, but_not=load.wrong_flagged > E)
    most_wrong = E + load.answered - load.flagged
    recall = at_least(load.wrong_flagged, load.wrong, E, most_wrong)
    premise = And(WITHIN_CAPACITY, load.wrong > 0, most_wrong > 0)
    return prove(premise, recall, but_not=load.wrong_flagged * most_wrong > E * load.wrong)


@theorem("Possible counts: (n, m, |S|) with S non-empty occurs iff n − m < |S| ≤ min(n, 2(n − m))")
def test_possible_counts():
    possible = And(c.n - c.m < c.s, c.s <= c.n, c.s <= 2 * (c.n - c.m))
    prove(And(ONE_TO_ONE, c.s > 0), possible, but_not=c.s < 2 * (c.n - c.m))

    pairs, singles = c.s - (c.n - c.m) - 1, c.n - c.s
    rest = c.s - 2 * pairs
    built = total(
        (pairs, Counts.of_block(2, True)),
        (singles, Counts.of_block(1, True)),
        (1, Counts.of_block(rest, True)),
    )
    occurs = And(pairs >= 0, singles >= 0, rest >= 1, built.n == c.n, built.m == c.m, built.s == c.s)
    return prove(possible, occurs, but_not=rest == 2)


@theorem("Possible counts: (|S|, b_adm) with S non-empty occurs iff |S| ≥ 2 and 0 ≤ 2 b_adm ≤ |S|")
def test_possible_admissible_counts():
    possible = And(c.s >= 2, c.b_adm >= 0, 2 * c.b_adm <= c.s)
    prove(And(ONE_TO_ONE, c.s > 0), possible, but_not=c.b_adm > 0)

    pairs = If(c.b_adm > 0, c.b_adm - 1, 0)
    rest = c.s - 2 * pairs
    built = total((pairs, Counts.of_block(2, True)), (1, Counts.of_block(rest, c.b_adm > 0)))
    return prove(possible, And(rest >= 1, built.s == c.s, built.b_adm == c.b_adm), but_not=rest == 2)
