"""Kraft's inequality for unions, dicts and trees, and for constants that no double holds."""

from itertools import product

import numpy as np

from aether import Language
from aether import domains as d
from aether._language.constructions.quantifiers import Quantified
from aether._language.evaluator import Evaluator
from aether._language.language import families, member_families
from aether._search.atoms import number_atoms
from aether._search.rows import Rows
from aether._search.rulers import TYPE_ENDS, Ruler
from aether.domains._batch import as_batch
from proofs.test_kraft import ATOMS, FEATURES, ONE, points_share, share
from proofs.theorem import Evidence, theorem
from tests.nested import Circle, Query, Square, Term

NESTED = [
    *(Query, d.Json(), d.of(Term), d.of(list[Term]), d.of(Circle | Square | None), d.of(dict[bool, int])),
    d.Record(price=d.Decimals(), wait=d.Durations(), body=d.Json()),
]


def labelled(points):
    return Rows(points, np.arange(points.size) % 2, np.ones(points.size))


def prices_of(priced_families):
    return [place + own for place, family in priced_families for own, _ in family.members()]


@theorem(FEATURES)
def test_nested_domains_and_the_tests_of_their_members():
    scopes = 0
    for domain, seed in product(NESTED, range(2)):
        rows = labelled(domain._draw(60, np.random.default_rng(seed)))
        every = families(domain, Language(), sample=rows)
        assert share(prices_of(every)) + points_share(domain) <= ONE, domain
        for family in (family for _, family in every if isinstance(family, Quantified)):
            members = as_batch(Evaluator(rows.points).members(family.scope.source.expression).evaluate.slots)
            assert 0 < share(prices_of(member_families(family, Language(), labelled(members)))) <= ONE, domain
            scopes += 1
    assert scopes >= 2 * len(NESTED)
    return Evidence(f"checked on {len(NESTED)} nested domains and {scopes} kinds of member, with two samples")


@theorem(ATOMS)
def test_large_integers():
    """Beside the small and round numbers, which have most of the code."""
    large = {abs(end) + step for end in TYPE_ENDS for step in (-1, 0, 1)}
    large |= {digits * 10**power for digits in range(2, 100) for power in (15, 16, 18, 30, 400)}
    numbers = sorted({*range(-1000, 1001), *large, *(-number for number in large)})
    for ends in ((None, None), (-(2**64), 2**64), (0, 2**63)):
        ruler = Ruler(*ends, seen=tuple(sorted(large)))
        positions = np.array(list(map(ruler.position, numbers)), float)
        lo, hi = np.append(positions, positions[:-1]), np.append(positions, positions[1:])
        atoms = number_atoms([ruler], np.zeros(len(lo), np.int64), lo, hi)
        cheapest = {
            (atom["test"], atom["constant"]): atom["price"] for atom in np.sort(atoms, order="price")[::-1]
        }
        assert {ruler.number(float(constant)) for _, constant in cheapest} >= set(numbers)
        assert 2 * share(cheapest.values()) <= ONE, ends
    return Evidence(f"checked on {len(numbers):,} integers of up to 402 digits, on 3 scales")
