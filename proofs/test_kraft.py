"""Prices are the lengths of a prefix code, level by level: features, their atoms, points, and rules."""

import math
from itertools import combinations, product
from typing import get_args

import attrs
import numpy as np

from aether import Certificate, Condition, Language
from aether import domains as d
from aether._language import prices
from aether._language.conditions import rule_bits
from aether._language.constructions.quantifiers import Quantified, Quantifier
from aether._language.language import WEIGHTS, families, member_families
from aether._language.points import point_price
from aether._search.atoms import choose_features, features_of, number_atoms
from aether.examples import Board, Hand
from proofs.brute_force import atoms
from proofs.theorem import Evidence, exhaustive, theorem
from tests.worlds import BIT, DIE, WIDE, WORLDS, conditions_on

FEATURES = "Kraft: Σ 2^−price ≤ 1 over the features and the points of a domain"
ATOMS = "Kraft: Σ 2^−price ≤ 1 over the atoms of a feature"
RULES = "Kraft: Σ 2^−bits ≤ 1 over certificates"

ONE = 1 + 1e-9
COLUMNS = d.Record({name: d.Maybe(DIE) if name == "e" else DIE for name in "abcde"} | {"f": d.Integers(1, 4)})
DOMAINS = [*WORLDS.values(), Board, Hand, d.Table(COLUMNS, list("abcdef"), open=True), d.Reals()]


def share(bits):
    return math.fsum(2.0**-each for each in bits)


def points_share(domain):
    """An endless domain has at most 2^64 codes a slot."""
    return 2 ** (math.log2(domain.count or 2 ** (64 * len(domain.slots))) - point_price(domain))


def both_prices(entries):
    return [price for entry in entries for price in (entry.price, entry.negated_price)]


@theorem(FEATURES)
def test_features_and_points():
    languages = [Language(), Language(named={"one": "1", "two": "2"})]
    languages += [Language(without=WEIGHTS.keys() - {kind}) for kind in WEIGHTS]
    cases = list(product(DOMAINS, languages))
    assert len(cases) == 30 * (2 + len(WEIGHTS))
    for domain, language in cases:
        every = [place + own for place, family in families(domain, language) for own, _ in family.members()]
        chosen = choose_features(domain, language, WIDE).prices  # within a budget, and with "is missing"
        assert max(share(every), share(chosen)) + points_share(domain) <= ONE, (domain, language)
    return exhaustive("every feature of 30 domains, with all families and with each alone", len(cases))


@theorem(FEATURES)
def test_the_conditions_that_rules_are_made_of():
    for domain in DOMAINS:
        bits = {}
        for seed in range(2):
            for _, conditions in conditions_on(domain, domain.sample(40, seed=seed)):
                for c in conditions:
                    bits.setdefault((c.text, c.expression, round(c.bits, 9)), c.bits)
        assert share(bits.values()) + points_share(domain) <= ONE, domain
    assert len(DOMAINS) == 30
    return Evidence("checked on the conditions that two samples of each bring up")


@theorem(FEATURES)
def test_the_features_that_quantifiers_may_propose():
    """Whatever the search proposes is some set of the members' atoms, so all such sets are added up."""
    item = d.Record(a=BIT, b=d.Nominal("xyz"))
    cards = d.SetOf(d.Vector(d.Nominal("xyz"), 3), size=3)
    for domain in (d.ListOf(item, max_size=2), d.Record(p=item, q=item, b=d.Nominal("xyz")), cards):
        for family in (
            family for _, family in families(domain, Language()) if isinstance(family, Quantified)
        ):
            features = features_of(member_families(family, Language()), WIDE, closed=True)
            tests = [
                Condition(feature, "=", entry.constants[:1], price + own)
                for feature, price in zip(features.members, features.prices, strict=True)
                if prices.is_short(feature.scale)
                for entry in prices.menu(feature.scale)
                for own in (entry.price, entry.negated_price)
            ]
            assert features.whole
            assert share(test.bits for test in tests) <= ONE
            # The coefficient of t^k in Π (1 + 2^-bits t) is the share of all sets of k tests.
            by_length = np.abs(np.poly([-(2.0**-test.bits) for test in tests])[1:13])
            free = [attrs.evolve(test, bits=0.0) for test in tests[:12]]
            shares = [
                each * 2 ** -family.feature(quantifier, free[:k])[0]
                for k, each in enumerate(by_length, 1)
                for quantifier in get_args(Quantifier)
            ]
            assert 0.1 < math.fsum(shares) <= ONE
    return Evidence("summed over all conjunctions of up to 12 tests, on 3 domains")


@theorem(ATOMS)
def test_short_scales():
    longest = prices.SHORT_SCALE
    scales = [d.Integers(lo, lo + width) for width in range(longest) for lo in range(-width - 1, 2)]
    scales += [kind(range(n)) for kind in (d.Ordinal, d.Nominal, d.Cyclic) for n in range(1, longest + 1)]
    assert len(scales) == longest * (longest + 5) // 2 + 3 * longest
    for scale in scales:
        assert prices.is_short(scale)
        assert share(both_prices(prices.menu(scale))) <= ONE, scale
    return exhaustive(f"scales of up to {longest} values", len(scales))


@theorem(ATOMS)
def test_every_set_of_categories():
    sets = 0
    for kind, n in product((d.Nominal, d.Cyclic), range(3, 13)):
        scale = kind(range(n))
        entries = [prices.entry_of(scale, s) for k in range(2, n // 2 + 1) for s in combinations(range(n), k)]
        sets += len(entries)
        entries += [prices.entry_of(scale, (code,)) for code in range(n)]
        assert share(both_prices(entries)) <= ONE, scale
    assert sets == 2 * 4_643
    return exhaustive("sets of up to 12 categories", sets)


@theorem(ATOMS)
def test_long_scales():
    wholes, cases = np.arange(-1000.0, 1001), 0
    scales = [d.Integers(*ends) for ends in [(0, 24), (1, 100), (-999, 999), (1901, 2099), (0, None), ()]]
    scales += [d.Reals(*ends) for ends in [(0, 1), (-2.5, 40), (0.25, 0.26), (3, 3), (None, 7), ()]]
    for scale in scales:
        numbers = wholes if isinstance(scale, d.Integers) else np.unique([wholes / 10**k for k in range(4)])
        # A number is reached alone, and as the roundest of an interval; it counts at its lowest price.
        spans = [(numbers[: len(numbers) - gap], numbers[gap:]) for gap in (0, 1, 2, 30, 700)]
        lo, hi = map(np.concatenate, zip(*spans, strict=True))
        found = number_atoms([scale], np.zeros(len(lo), np.int64), lo, hi)
        found = found[np.argsort(-found["price"])]
        cheapest = {(test, constant): bits for _, test, constant, _, *bits in found.tolist()}
        assert {constant for _, constant in cheapest} >= set(numbers.tolist())
        assert share(price for bits in cheapest.values() for price in bits) <= ONE, scale
        cases += len(numbers)
    assert cases == 6 * 2_001 + 6 * 7_401
    return exhaustive("±1,000 over 1, 10, 100 and 1,000 on 12 long scales", cases)


@theorem(RULES)
def test_rules_of_every_length():
    """If all rules have a share r ≤ 1/2 in sum, then lists of them with an end flag have Σ r^k / 2 ≤ 1."""
    cases = list(
        product([BIT, DIE, d.Vector(BIT, 3), d.Record(a=d.Maybe(BIT), b=d.Nominal("xyz"))], (1, 2, 5))
    )
    for domain, labels in cases:
        bits = [price for price, _ in atoms(domain, [])] + [point_price(domain)] * domain.count
        # The coefficient of t^k in Π (1 + 2^-price t) is the share of all sets of k atoms.
        by_length = np.poly([-(2.0**-price) for price in bits])[1:].tolist()
        overheads = (rule_bits([0] * k, labels) for k in range(1, len(bits) + 1))
        assert labels * math.fsum(s * 2**-o for s, o in zip(by_length, overheads, strict=True)) <= ONE / 2
        assert Certificate(domain, tuple(range(labels)), 0).bits >= math.log2(labels) + 1
    assert len(cases) == 12
    return exhaustive("all sets of atoms on 4 domains, with 1, 2 and 5 labels", len(cases))
