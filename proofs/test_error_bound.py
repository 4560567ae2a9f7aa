"""The error bound of `discover` is false in at most 5 % of runs.

The argument has two parts. Each is checked on the real loop, and then coverage is measured as a whole.
1. A check draws its inputs uniformly from those not yet asked, after the rules are fixed. So rules that are
   wrong on a share p pass a check of n inputs with a chance of at most (1 - p)^n.
2. Over all the attempts of a run, those chances at the bounds that are claimed add up to at most 5 %.
"""

from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.stats import binom, chisquare

from aether import discover
from aether import domains as d
from aether._discovery.discovered import checks_needed, error_bound
from proofs.spaces import exhaust
from proofs.theorem import Evidence, exhaustive, theorem

BOUND = "discover: the error bound is false in at most 5 % of runs"
RISK = 0.05
# The first domain is listed and the second is drawn from.
DOMAINS = [
    d.Record(a=d.Integers(0, 99), b=d.Integers(0, 99)),
    d.Record(a=d.Integers(0, 999), b=d.Integers(0, 999)),
]


def checks_of(found):
    """The length of each attempt, the failed ones included."""
    return [len(list(run)) for purpose, run in groupby(c.purpose for c in found.calls) if purpose == "check"]


@theorem(BOUND)
def test_the_attempts_share_the_risk():
    sizes = (1, 2, 10, 100, 1000)

    def check(plan):
        assert sum((1 - error_bound(n, attempt)) ** n for attempt, n in enumerate(plan, 1)) <= RISK

    cases = exhaust(st.tuples(*[st.sampled_from(sizes)] * 4), check, cases=len(sizes) ** 4)
    check([10] * 10_000)
    for attempt in range(1, 30):
        assert error_bound(checks_needed(0.01, attempt), attempt) <= 0.01
    return exhaustive("4 attempts of 5 sizes", cases)


class Spoiler:
    """A function that is False but on the sixth input of each of the first `spoilt` checks."""

    def __init__(self, spoilt):
        self.spoilt, self.faults, self.state = spoilt, set(), None

    def watch(self, state):
        self.state = state

    def __call__(self, x):
        last = [call.purpose == "check" for call in self.state.calls[-6:]] if self.state else []
        if last == [False] + [True] * 5 and len(self.faults) < self.spoilt:
            self.faults.add(x)
        return x in self.faults


@theorem(BOUND)
def test_a_run_counts_its_failed_attempts():
    spent = 0.0
    for spoilt in range(3):
        function = Spoiler(spoilt)
        found = discover(function, DOMAINS[1], budget=3000, tolerance=0.2, watch=function.watch)
        assert checks_of(found) == [6] * spoilt + [found.checks]
        spent += (1 - found.error_bound) ** found.checks
    assert spent <= RISK
    return Evidence("on the real loop through 3 attempts")


@theorem(BOUND)
@pytest.mark.parametrize("domain", DOMAINS)
def test_a_check_is_uniform(domain):
    found = discover(lambda x: 0, domain, budget=3000, tolerance=0.002)
    points = np.array([call.point for call in found.calls if call.purpose == "check"])
    assert len(points) == found.checks > 1500
    cells = Counter(map(tuple, (points * 5 // domain.parts[0].count).tolist()))
    assert len(cells) == 25 and chisquare(list(cells.values())).pvalue > 1e-4
    return Evidence("checks are uniform by a chi-squared test")


@theorem(BOUND)
def test_coverage_at_planted_error_rates():
    """The worst case: the function is False on every input that is chosen, and True on a planted region.

    The rules are then the same until a check meets that region, so one run serves for every rate.
    """
    runs, domain, rates = 60, d.Record(a=d.Integers(0, 39), b=d.Integers(0, 39)), (0.1, 0.2, 0.3, 0.5, 0.9)
    false_bounds = Counter()
    for seed in range(runs):
        found = discover(lambda x: False, domain, budget=70, seed=seed)
        chosen = {call.point for call in found.calls if call.purpose != "check"}
        checked = {call.point for call in found.calls} - chosen
        for rate, field, is_top in product(rates, (0, 1), (False, True)):
            region = {x for x in domain if (39 - x[field] if is_top else x[field]) < 40 * rate} - chosen
            is_false = region.isdisjoint(checked) and len(region) / domain.count > found.error_bound
            false_bounds[rate, field, is_top] += is_false
    assert max(false_bounds.values()) <= binom.ppf(0.999, runs, RISK)
    return Evidence(f"covered at {len(rates)} planted error rates in {runs} runs")
