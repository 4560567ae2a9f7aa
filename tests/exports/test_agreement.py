"""Every export gives the labels that `predict` gives."""

import datetime
import enum
import itertools
import math
import random

import numpy as np
import pyarrow as pa
import pytest

from aether import Certificate, Language, Rule, learn, learn_table, observe
from aether import domains as d
from aether._language.conditions import NEGATION
from aether._language.evaluator import Evaluator
from aether._language.expressions import node
from aether._language.language import families
from aether._language.operations import OPERATIONS
from aether._language.points import point_condition
from aether.domains._batch import as_batch
from aether.domains._table import encode_any
from tests.worlds import condition


class Suit(enum.Enum):
    CLUBS, HEARTS, SPADES = range(3)


def table_of(**fields):
    return d.Table(d.Record(fields), fields, open=True)


def only(domain, *conditions):
    return Certificate(domain, (0, 1), 0, (Rule(conditions, 1),))


def probes(domain, expressions, values, draw):
    """For each expression, rules that cut it at values which it takes, by every operator in turn."""
    evaluate = Evaluator(encode_any(domain, values, range(len(domain.slots))))
    operators, found = itertools.cycle(sorted(NEGATION)), []
    for expression in expressions:
        taken = sorted(set(evaluate.exact(expression)[np.isfinite(evaluate(expression))].tolist())) or [0.0]
        if expression.op == "slot" and hasattr(domain.slots[int(expression.k)].scalar, "values"):
            taken = [code for code in taken if code >= 0]
        for _ in range(8 if expression.identity.op == "slot" else 1):
            rules = []
            for label in range(1, 2 if expression.identity.op == "slot" else 3):
                operator = next(operators)
                if expression.op == "slot" and hasattr(domain.slots[int(expression.k)].scalar, "values"):
                    operator = draw.choice(["=", "!=", "in", "not in"])
                constants = draw.choices(taken, k=2 if operator.endswith("in") else 1)
                rules.append(Rule((condition(expression, operator, *constants),), label))
            found.append(Certificate(domain, (0, 1, 2), 0, tuple(rules)))
        operators = itertools.islice(operators, 1, None) if draw.random() < 0.1 else operators
    return found


def shape(expression):
    return expression.op, frozenset(map(shape, expression.args))


def of_every_shape(domain, language=None):
    """Features of the real language: one for each way in which its operations nest."""
    every = [
        f.expression for _, family in families(domain, language or Language()) for _, f in family.members()
    ]
    plain = {e: None for e in every if e.identity.op == "slot"}
    return [*list(plain)[:9], *{(shape(e), len(e.args) > 2): e for e in every}.values()]


Card = d.Record(rank=d.Ordinal("2345A", top_also_low=True), suit=d.of(Suit))
DOMAINS = {
    "scalar": d.Integers(-50, 50),
    "grid": d.Grid(d.Nominal("XO."), 3, 3),
    "hand": d.SetOf(Card, size=3),
    "bag": d.BagOf(d.Reals(0, 1), max_size=4),
    "bag of records": d.BagOf(d.Record(kind=d.Nominal("ba"), w=d.Maybe(d.Reals(0, 1))), size=3),
    "lists": d.ListOf(d.ListOf(d.Integers(0, 3), 2), 2),
    "path": d.Record(steps=d.ListOf(d.Nominal("nsew"), 3), facing=d.Nominal("nsew")),
    "dates": d.Record(day=d.Dates(-40, 40), at=d.Maybe(d.Dates(-(10**6), 10**6, "s"))),
    "calendar": d.Record(day=d.Dates(), at=d.Dates(-(10**9), 10**9, "s"), n=d.Integers(-99, 99)),
    "durations": d.Record(wait=d.Durations(-90, 10**6), limit=d.Maybe(d.Durations(0, 10**6))),
    "week": d.Vector(d.Cyclic(["mon", "tue", "wed", "thu"]), 3),
    "request": d.Record(
        role=d.Nominal("abc"),
        roles=d.SetOf(d.Nominal("abc")),
        needs=d.SetOf(d.Nominal("abc")),
        owner=d.Maybe(d.Record(age=d.Integers(0, 9), scores=d.Vector(d.Maybe(d.Integers(0, 4)), 3))),
        on=d.Dates(-3, 3),
    ),
}


@pytest.mark.parametrize("name", DOMAINS)
def test_the_features_of_a_declared_domain(agrees, name):
    domain = DOMAINS[name]
    values = domain.sample(40, seed=1)
    points = [only(domain, point_condition(domain, domain._encode([v]))) for v in values[:2]]
    agrees(probes(domain, of_every_shape(domain), values, random.Random(0)) + points, values)


def test_rules_learned_on_durations_read_intervals(export):
    waits = [datetime.timedelta(minutes=17 * n, microseconds=n) for n in range(200)]
    labels = ["late" if wait.days else "soon" for wait in waits]
    rules = Certificate.from_json(learn_table({"wait": waits}, labels).to_json())
    assert export([rules], [{"wait": wait} for wait in [*waits, None]])[0] == [*labels, rules({"wait": None})]
    assert rules.predict({"wait": [60, 100_000]}) == ["soon", "late"]


def rough_table(seed):
    """Columns with missing values, NaN, infinities, unseen categories and fractions among whole numbers."""
    draw = random.Random(seed)
    moment, tick = datetime.datetime(1970, 1, 1), datetime.timedelta(microseconds=1)
    moments = [
        moment + datetime.timedelta(days) + ticks * tick for days in (-1, 0, 9) for ticks in (-1, 0, 1)
    ]
    pools = {
        ("v", "s", "m"): (d.Integers(0, 5), [0.0, 1.0, 2.0, 3.0, 4.0, 1.5, math.nan]),
        ("n", "column1"): (
            d.Reals(),
            [1e-5, 2e-5, 3e-5, 0.1, 0.3, 0.0, -7.25, math.inf, -math.inf, math.nan],
        ),
        ("a", "b", "c"): (d.Nominal(["red", "green", "blue"]), ["red", "green", "blue", "new", "newer"]),
        ("g", "h", "i"): (d.Ordinal(["low", "mid", "top"]), ["low", "mid", "top", "odd", "odder"]),
        ("p", "q"): (d.Nominal([1, 2]), [1.0, 2.0, 3.0, math.nan]),
        ("flag",): (d.Nominal([False, True]), [False, True]),
        ("day", "eve"): (d.Dates(), moments),
        ("at", "till"): (d.Dates(unit="s"), [each.replace(tzinfo=datetime.UTC) for each in moments]),
    }
    domain = table_of(**{name: scalar for names, (scalar, _) in pools.items() for name in names})
    rows = [
        {name: draw.choice([*pool, None]) for names, (_, pool) in pools.items() for name in names}
        for _ in range(80)
    ]
    return domain, [*rows, dict.fromkeys(domain.columns)]


def test_the_features_of_a_rough_table(agrees):
    domain, rows = rough_table(0)
    language = Language(named={"f": "abs(v - n) / (s % 3) + min(g, 0.1)", "ff": "-g ** 3 / h + 1 / 3"})
    expressions = [node("slot", k=slot) for slot in range(len(domain.slots))]
    expressions += [node("missing", slot) for slot in expressions[::3]]
    agrees(probes(domain, expressions + of_every_shape(domain, language), rows, random.Random(0)), rows)


@pytest.mark.parametrize(
    "op",
    [name for name, operation in OPERATIONS.items() if operation.sql and d.Grammar not in operation.takes],
)
def test_an_operation_has_the_same_value(agrees, op):
    domain, rows = rough_table(1)
    slot = {name: node("slot", k=place) for place, name in enumerate(domain.columns)}
    groups = [
        [slot["v"], slot["s"], slot["m"], node("constant", k=2)],
        [slot["n"], node("subtract", slot["column1"], slot["n"]), slot["v"]],
        [node("position", slot[name]) for name in "ghi"],
        [slot["day"], slot["eve"]],
    ]
    if OPERATIONS[op].exact:
        del groups[1]  # it is never applied to reals
    if op in ("missing", "equal", "among", "count", "distinct", "commonest", "groups"):
        groups += [[slot["a"], slot["b"], slot["c"]], [slot["p"], slot["q"]]]
    evaluate, certificates = Evaluator(encode_any(domain, rows, range(len(slot)))), []
    for group in groups:
        expression = node(op, *group[: OPERATIONS[op].arity], k=2)
        taken = evaluate(expression)
        taken = sorted(set(taken[np.isfinite(taken)].tolist())) or [0.0]
        rules = [
            Rule((condition(expression, ">=", value),), label)
            for label, value in enumerate(taken[:: 1 + len(taken) // 6], 1)
        ]
        # Inside a sum the operation is computed as a number, where alone it may be turned into a test.
        as_number = condition(node("add", expression, node("constant")), "=", taken[-1])
        certificates += [Certificate(domain, tuple(range(8)), 0, tuple(rules)), only(domain, as_number)]
    agrees(certificates, rows)


def test_values_on_a_threshold_and_beside_it(agrees):
    draw, domain = random.Random(0), table_of(x=d.Reals())
    cuts = sorted(
        [round(draw.random(), draw.randint(1, 17)) * 10.0 ** draw.randint(-7, 7) for _ in range(300)]
    )
    cuts = [-1e300, -0.1, 1e-300, *cuts, 1e22, 1e300]
    rows = [
        {"x": x} for cut in cuts for x in (math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf))
    ]
    labels = tuple(range(len(cuts) + 1))
    for operator in (">", ">="):
        rules = [Rule((condition(node("slot"), operator, cut),), n) for n, cut in enumerate(cuts, 1)]
        agrees([Certificate(domain, labels, 0, tuple(rules))], rows)


def test_single_floats_are_widened_rather_than_the_threshold_narrowed(agrees):
    domain, cuts = table_of(x=d.Reals()), [0.1, 0.7, 2.5, 16_777_217.0, float(np.float32(0.1))]
    table = pa.table({"x": pa.array(cuts, pa.float32())})
    agrees([only(domain, condition(node("slot"), op, cut)) for cut in cuts for op in ("<", "<=", "=")], table)


@pytest.mark.parametrize("bits", [32, 64])
def test_integers_neither_overflow_nor_divide_whole(agrees, export, bits):
    domain, top = table_of(a=d.Integers(), b=d.Integers()), 2 ** (bits - 1) - 1
    numbers = [top, -top - 1, min(top, 2**53 + 1), 7, -2, 0]
    a, b = zip(*itertools.product(numbers, repeat=2), strict=True)
    table = pa.table({"a": pa.array(a, f"int{bits}"), "b": pa.array(b, f"int{bits}")})
    a, b = node("slot", k=0), node("slot", k=1)
    expressions = [node(op, a, b) for op in ("add", "subtract", "multiply", "divide", "total", "compare")]
    if export.form != "sqlite":  # which has no integer wider than 64 bits
        expressions += [node(f"exact_{op}", a, b) for op in ("add", "subtract", "total")]
    expressions += [a, node("abs", a), node("modulo", node("multiply", a, b), k=7), node("modulo", a, k=3)]
    agrees(probes(domain, expressions * 3, table, random.Random(0)), table)


AWKWARD = [
    "it's",
    'say "no"',
    "back`tick",
    "a\\",
    "a\\'b",
    "select",
    "two\nlines",
    "a.b",
    "x = 1 -- y",
    "/* ; */",
    "100%s {0} ?",
    " é😀 ",
    "'''",
    "class",
    "number",
    "x",
    "a b",
    "a_b",
    "1st",
]


def test_awkward_names_values_and_labels_stay_text(agrees, export):
    texts = [*AWKWARD, "", "${user.name}", "\r\t\x1a\u2028", *["a\0b"] * (export.form != "postgres")]
    domain = d.Table(d.Vector(d.Nominal(texts), len(AWKWARD)), AWKWARD)
    rules = [
        Rule(
            (condition(node("count", *[node("slot", k=at % len(AWKWARD))] * 3, k=at), "=", 3, name=text),),
            text,
        )
        for at, text in enumerate(texts)
    ]
    rows = domain.sample(300)
    certificate = Certificate(domain, (*texts, None), None, tuple(rules))
    assert set(certificate.predict(rows)) == {*texts, None}
    agrees([certificate], rows)


def test_a_long_list(agrees):
    domain, x = table_of(x=d.Integers()), node("slot")
    rules = tuple(Rule((condition(x, "=", n),), n % 7) for n in range(2_500))
    agrees([Certificate(domain, tuple(range(7)), 0, rules)], [{"x": x} for x in range(-1, 2_600, 37)])


def test_wide_collections(agrees):
    domain = d.Table(d.Vector(d.Reals(0, 9), 1_100), [f"c{at}" for at in range(1_100)])
    cells = np.random.default_rng(0).integers(0, 120, (1_100, 4)).astype(np.float32) / 20
    table = pa.table(dict(zip(domain.columns, cells, strict=True)))
    members = [node("slot", k=at) for at in range(1_100)]
    evaluate, certificates = Evaluator(cells.astype(float)), []
    for op in ("count", "total", "max", "commonest"):
        expression = node(op, *members, k=1)
        certificates.append(only(domain, condition(expression, "=", evaluate(expression)[0])))
    certificates.append(only(domain, point_condition(domain, as_batch(cells).point(1))))
    agrees(certificates, table)


def test_learned_rules(agrees):
    random_ = np.random.default_rng(0)
    size, colour = random_.random(400) * 1e-5, random_.choice(["red", "green", "blue"], 400)
    label = np.where((size > 4e-6) & (colour != "red"), "keep", "drop")
    certificate = learn_table({"size": size, "colour": colour}, label)
    assert certificate.rules
    rows = [
        {"size": s, "colour": c} for s in (None, math.nan, 4e-6, 1.0) for c in ("red", "blue", "new", None)
    ]
    agrees([certificate, Certificate.from_json(certificate.to_json())], rows)


@pytest.mark.parametrize(
    "towns", [["Oslo", "Ørje", "Bodø", "St. Paul"], ["Oslo", "OSLO", "Ørje", "ørje", "Bodø"]]
)
def test_a_category_of_an_inferred_table_matches_in_any_letter_case(agrees, towns):
    domain, town = table_of(town=d.Nominal(towns)), node("slot")
    spelt = [case(name) for name in [*towns, "Paris"] for case in (str, str.upper, str.lower, " {} ".format)]
    tests = [(town, op, code) for op in ("=", "!=") for code in range(len(towns))]
    tests += [(town, "not in", 0, 1), (node("add", node("position", town), node("constant")), ">", 0)]
    agrees([only(domain, condition(*test)) for test in tests], [{"town": name} for name in [*spelt, None]])


def test_a_default_alone(agrees):
    agrees([learn(observe(d.Integers(0, 3), [(0, True), (1, True)]))], [0, 3])
