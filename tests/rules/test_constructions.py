"""Each construction is derived from the type alone, and a check that needs it is learned as one condition."""

from itertools import pairwise

import pytest

from aether import Certificate, InputError, Language, learn, learn_table, observe, tally
from aether import domains as d
from aether._language.language import WEIGHTS, families
from tests.worlds import BIT, CELL, DAY, DIE, LEVEL, ROLE, WORLDS

NUMBER = d.Integers(0, 40)
TWO, DICE, THROWS = d.Record(a=NUMBER, b=NUMBER), d.BagOf(DIE, size=5), d.ListOf(DIE, max_size=5)
ACCESS = d.Record(role=ROLE, held=d.SetOf(ROLE), needed=d.SetOf(ROLE), owner=d.Maybe(ROLE))
LIFE, TORUS = d.Grid(CELL, 4, 4), d.Grid(CELL, 4, 4, wrap=True)
MOMENT = d.Dates(-(10**7), 10**7, "s")
RANK = LEVEL.values.index


def alive(grid, cells):
    return sum(grid[r % 4][c % 4] == "live" for r, c in cells)


def blocks(grid, reach):
    return [alive(grid, [(r, c), (r + 1, c), (r, c + 1), (r + 1, c + 1)]) for r in reach for c in reach]


CHECKS = [
    (ACCESS, lambda x: x.role == "admin", "role"),
    (ACCESS, lambda x: x.role in ("admin", "guest"), "role"),
    (ACCESS, lambda x: x.owner is None, "owner is"),
    (ACCESS, lambda x: x.role == x.owner, "owner = role"),
    (ACCESS, lambda x: x.role in x.held, "in held"),
    (ACCESS, lambda x: x.needed <= x.held, "all of needed is in held"),
    (ACCESS, lambda x: x.needed.isdisjoint(x.held), "held and needed"),
    (ACCESS, lambda x: len(x.held) > 2, "len(held)"),
    (ACCESS, lambda x: "editor" in x.held, "in held"),
    (TWO, lambda x: x.a != x.b, "= b"),
    (TWO, lambda x: x.a - x.b > 10, "a - b"),
    (TWO, lambda x: abs(x.a - x.b) < 5, "|a - b|"),
    (TWO, lambda x: x.a + x.b >= 50, "a + b"),
    (TWO, lambda x: x.a * x.b >= 300, "a * b"),
    (TWO, lambda x: x.a % 4 == 0, "a mod 4"),
    (d.Record(has=LEVEL, needs=LEVEL), lambda x: RANK(x.has) < RANK(x.needs), "needs"),
    (d.Record(out=DAY, back=DAY), lambda x: x.out in ("sat", "sun", "mon"), "in {mon, sat, sun}"),
    (WORLDS["trip"], lambda x: x.paid is not None and abs(x.paid - x.booked).days > 10, "|booked - paid|"),
    (d.Record(n=d.Integers(0, 5), xs=THROWS), lambda x: len(x.xs) < x.n, "len(xs)"),
    (DICE, lambda x: x.count(3) >= 2, "count(3)"),
    (DICE, lambda x: x.count(2) > x.count(5), "count(2) - count(5)"),
    (DICE, lambda x: len(set(x)) == 3, "distinct(x)"),
    (DICE, lambda x: max(map(x.count, x)) >= 3, "commonest"),
    (DICE, lambda x: list(map(x.count, x)).count(2) == 4, "seen twice"),
    (DICE, lambda x: min(x) >= 3, "min(x)"),
    (DICE, lambda x: max(x) <= 4, "max(x)"),
    (DICE, lambda x: sum(x) >= 20, "sum(x)"),
    (DICE, lambda x: any(set(range(low, low + 4)) <= set(x) for low in x), "longest run"),
    (
        d.SetOf(d.Integers(1, 7), size=3),
        lambda x: x in ({2, 3, 4}, {3, 4, 5}, {1, 2, 3}),
        "top of the full run",
    ),
    (THROWS, lambda x: list(x) == sorted(x), "sorted"),
    (THROWS, lambda x: bool(x) and x[0] < x[-1], "x[-1]"),
    (d.ListOf(ROLE, max_size=4), lambda x: x[-1:] == ("guest",), "x[-1] = guest"),
    (THROWS, lambda x: any(a == b for a, b in pairwise(x)), "equal neighbours"),
    (THROWS, lambda x: sum(x) % 3 == 0, "sum(x) mod 3"),
    (d.ListOf(ROLE, max_size=9), lambda x: len(x) % 2, "len(x) mod 2"),
    (d.Integers(1, 3000), lambda x: x % 100 == 0, "x mod 100 = 0"),
    (d.ListOf(d.Integers(1, 10), max_size=5), lambda x: sum(x) == 21, "sum(x) = 21"),
    (d.Vector(BIT, 8), lambda x: sum(x) % 2, "count(True) mod 2"),
    (d.Record(at=NUMBER, n=DIE, size=NUMBER), lambda x: x.at + x.n > x.size, "at + n"),
    (WORLDS["trip"], lambda x: x.booked.weekday() > 4, "in {Sat, Sun}"),
    (MOMENT, lambda x: x.weekday() == 0, "weekday(x) = Mon"),
    (MOMENT, lambda x: x.hour >= 18, "hour(x)"),
    (WORLDS["tiles"], lambda x: len({tile.role for tile in x}) == 1, "role"),
    (d.Vector(CELL, 9), lambda x: "live" * 3 in "".join(x), "stretch of 3"),
    (LIFE, lambda x: x[1].count("live") >= 3, "row 1"),
    (LIFE, lambda x: any(set(column) == {"live"} for column in zip(*x, strict=True)), "column"),
    (LIFE, lambda x: alive(x, [(i, i) for i in range(4)]) >= 3, "the diagonal"),
    (LIFE, lambda x: {"live"} in (set(x[0]), set(x[3]), {r[0] for r in x}, {r[3] for r in x}), "like row 0"),
    (LIFE, lambda x: 4 in blocks(x, range(3)), "2x2 block"),
    (TORUS, lambda x: 4 in blocks(x, range(4)), "2x2 block"),
    (LIFE, lambda x: alive(x, [(r, c) for r in range(3) for c in range(3) if r * c != 1]) == 3, "neighbours"),
    (d.Vector(d.Vector(DIE, 2), 3), lambda x: sum(row[0] for row in x) <= 9, "sum(x[*][0])"),
]


@pytest.mark.parametrize(("domain", "check", "words"), CHECKS, ids=[words for *_, words in CHECKS])
def test_a_check_is_learned_as_one_condition(domain, check, words):
    certificate = learn(observe(domain, [(x, check(x)) for x in domain.sample(700)]), effort=0.1)
    assert certificate.condition_count == 1, str(certificate)
    assert words in str(certificate.rules[0])
    fresh = domain.sample(500, seed=1)
    assert sum(said != check(x) for x, said in zip(fresh, certificate.predict(fresh), strict=True)) <= 2


def test_rule_110_is_learned_from_its_eight_cases():
    domain = d.Vector(BIT, 3)
    cases = [(cells, bool(110 >> number & 1)) for number, cells in enumerate(domain)]
    certificate = learn(observe(domain, cases))
    assert [(cells, certificate(cells)) for cells in domain] == cases
    assert certificate.proven_shortest


def test_symmetric_cells_and_lines_cost_the_same():
    prices = {f.name: price for _, family in families(LIFE, Language()) for price, f in family.members()}
    assert len({prices[f"x[{r}][{c}]"] for r in (0, 3) for c in (0, 3)}) == 1
    assert len({prices[f"count(live in {way} {at})"] for way in ("row", "column") for at in (0, 3)}) == 1
    assert prices["x[0][0]"] < prices["x[0][1]"]  # four corners, eight edge cells


@pytest.mark.parametrize("kind", sorted(WEIGHTS.keys() - {"named"}))
def test_a_family_is_switched_off_alone(kind):
    open_ended = {"due": d.Dates(), "note": d.Text(), "mass": d.Reals()}
    domain = d.Record(grid=LIFE, dice=DICE, a=NUMBER, b=NUMBER, access=ACCESS, **open_ended)

    def kinds(language):
        return {family.kind for _, family in families(domain, language)}

    assert kinds(Language()) - kinds(Language(without=kind)) == {kind}


def test_rules_do_without_a_family_that_is_off():
    observations = observe(TWO, [(x, x.a < x.b) for x in TWO.sample(200)])
    certificate = learn(observations, language=Language(without=WEIGHTS.keys() - {"values"}), effort=0)
    assert {c.expression.op for rule in certificate.rules for c in rule.conditions} <= {"slot", "count"}
    assert certificate.bits > learn(observations).bits


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        ("a / (b + 1)**2 * 100", lambda x: x.a / (x.b + 1) ** 2 * 100),
        ("-abs(3 * a - 'b')", lambda x: -abs(3 * x.a - x.b)),
        ("(a * b + 1) % 11", lambda x: (x.a * x.b + 1) % 11),
        ("max(a, 2 * b, 7) - min(a, b)", lambda x: max(x.a, 2 * x.b, 7) - min(x.a, x.b)),
    ],
)
def test_a_named_feature_is_used_and_saved(formula, meaning):
    values = list(TWO)
    middle = sorted(map(meaning, values))[len(values) // 2]
    pairs = [(x, meaning(x) < middle) for x in values]
    certificate = learn(observe(TWO, pairs), language=Language(named={"score": formula}))
    assert [c.text.split()[0] for rule in certificate.rules for c in rule.conditions] == ["score"]
    assert Certificate.from_json(certificate.to_json()).predict(values) == [y for _, y in pairs]


def test_a_formula_on_large_integers_is_exact():
    domain, start = d.Record(a=d.Integers(), b=d.Integers()), 2**62
    pairs = [((start + a, start + b), a - 2 * b > 5) for a in range(30) for b in range(10)]
    language = Language(without=WEIGHTS.keys() - {"named"}, named={"lead": f"a - 2 * b + {start}"})
    assert learn(observe(domain, pairs), language=language).condition_count == 1


def test_a_formula_names_paths_and_quoted_columns():
    domain = d.Record(box=d.Record(side=d.Vector(DIE, 2)))
    pairs = [(x, 3 * x.box.side[0] + x.box.side[1] > 12) for x in domain]
    language = Language(named={"girth": "3 * box.side[0] + box.side[1]"})
    assert "girth" in str(learn(observe(domain, pairs), language=language))
    table = {"net pay": [x.a for x in TWO], "rent": [x.b for x in TWO]}
    language = Language(named={"left": "'net pay' - 3 * rent"})
    assert "left" in str(learn_table(table, [x.a > 3 * x.b - 40 for x in TWO], language=language).rules[0])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("hieght * 2", "no field 'hieght'; the nearest are 'height'"),
        ("role + 1", "no order"),
        ("height +", "invalid syntax"),
        ("height\0", "null bytes"),
        ("print(height)", "cannot read 'print"),
        ("height ** 99", "cannot read"),
        ("height % 0", "cannot read"),
        (len, "as text"),
        ("(" * 20 + "height" + "**8)" * 20, "more than 2000 parts"),
        ("height" + "+1" * 200, "operations inside one another"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_formula_is_refused(formula, message):
    counts = tally(d.Record(height=NUMBER, role=ROLE), [((1, "admin"), 0)])
    with pytest.raises(InputError, match=f"the feature 'f': .*{message}"):
        learn(counts, language=Language(named={"f": formula}))


def test_an_unknown_family_is_refused():
    with pytest.raises(InputError, match="no feature family 'line'; choose from values"):
        Language(without=["line"])
