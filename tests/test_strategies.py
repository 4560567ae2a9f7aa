"""The public strategies give valid values, and reach the ones that find bugs."""

import math
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st

from aether import InputError, strategies
from aether import domains as d
from aether.domains._base import SAVED_KINDS
from proofs.spaces import exhaust
from tests.worlds import BIT, DIE

QUICK = settings(deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))


def reached(strategy, wanted):
    return find(strategy, wanted, settings=settings(QUICK, max_examples=2000, phases=[Phase.generate]))


def test_every_small_partition_is_drawn():
    sizes = set()
    exhaust(strategies.partitions(3, 4), lambda partition: sizes.add(partition.n), cases=5 + 15)
    assert sizes == {3, 4}


@pytest.mark.parametrize(
    "domain", [d.SetOf(d.Maybe(BIT)), d.Grid(BIT, 2, 2), d.Maybe(d.Record(a=DIE, b=BIT))]
)
def test_every_value_of_a_small_domain_is_drawn(domain):
    drawn = set()
    exhaust(strategies.values(domain), drawn.add, cases=domain.count)
    assert drawn == set(domain)


def test_domains_of_every_kind_are_drawn_with_their_values():
    kinds = set()

    @settings(QUICK, max_examples=400)
    @given(st.data())
    def check(data):
        domain = data.draw(strategies.domains(max_depth=1))
        value = data.draw(strategies.values(domain))
        kinds.add(type(domain).__name__)
        assert repr(domain.validate(value)) == repr(value) or domain.validate(value) == value
        assert all(each in domain for each in domain.sample(3))

    check()
    assert kinds == SAVED_KINDS.keys() - {"Table"}


def test_extremes_tables_conflicts_and_rules_are_reached():
    assert reached(strategies.values(d.Reals(0)), math.isinf) > 0
    assert (
        reached(strategies.values(d.Table(d.SetOf(DIE, 2), ["p", "q"])), lambda row: row["p"] == 5)["q"] == 6
    )
    assert len(reached(strategies.observation_sets(DIE, "ab"), lambda seen: len(seen) > 5)) == 6
    assert reached(strategies.tallies(BIT, "ab"), lambda counts: len(counts) == 4).total >= 4
    assert reached(strategies.certificates(DIE, "abc"), lambda rules: len(rules.rules) > 1).domain == DIE


@pytest.mark.parametrize(
    "call",
    [
        lambda: strategies.values(int),
        lambda: strategies.tallies(DIE, []),
        lambda: strategies.partitions(3, 2),
    ],
)
def test_bad_arguments_are_refused_at_once(call):
    with pytest.raises(InputError):
        call()


def test_without_hypothesis_the_extra_is_named():
    script = "import sys; sys.modules['hypothesis'] = None; import aether.strategies"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "`strategies` extra" in run.stderr
