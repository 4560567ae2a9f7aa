"""Nothing is exact inside a bound that aether chose or if answers change, and a quantity gets no rules."""

import datetime
import itertools
import random
from decimal import Decimal
from typing import Annotated, Literal

import pytest

from aether import Contradiction, InputError, discover, load_observations
from aether import domains as d

Build = d.Record(threads=d.of(bool), jobs=d.Integers(1, 16), lto=d.of(bool), memory=d.Integers(0, 4000))


def long_list(xs: list[Literal["x"]]):
    return len(xs) > 20


def long_tuple(on: bool, xs: tuple[Literal["x"], ...]):
    return on and len(xs) > 40


def optional_list(xs: list[Literal["x"]] | None):
    return xs is not None and len(xs) > 99


@pytest.mark.parametrize("function", [long_list, long_tuple, optional_list])
def test_a_bound_that_aether_chose_is_named_and_forbids_exact(function):
    found = discover(function)
    assert (found.exact, found.stopped, found.error_bound) == (False, "bounded", None)
    assert "xs has at most 16 members" in found.verdict and "exact" not in found.verdict


@pytest.mark.parametrize("domain", [d.of(bool), d.Integers(0, 30), Build])
def test_a_coin_is_neither_exact_nor_bounded(domain):
    coin = random.Random(1)
    found = discover(lambda x: coin.random() < 0.5, domain, budget=60)
    assert (found.flaky, found.exact, found.error_bound, found.certificate.rules) == (True, False, None, ())
    assert found.counts.total == found.queries == 60


def test_a_function_that_remembers_is_not_exact():
    seen, turns = set(), itertools.cycle("ab")
    assert discover(lambda n: n in seen or seen.add(n), d.Integers(0, 9), budget=30).flaky
    assert discover(lambda n: next(turns), d.Integers(0, 9), budget=30).flaky


def test_exact_needs_calls_for_repeats():
    found = discover(bool, d.Integers(0, 9), budget=10)
    assert not found.exact and "no calls were left to see that the answers repeat" in found.verdict
    assert discover(bool, d.Integers(0, 9), budget=12).exact


def test_known_answers_are_repeated_before_they_are_called_exact():
    assert isinstance(discover(bool, d.of(bool), known=[(False, True), (True, True)]), Contradiction)


@pytest.mark.parametrize(
    "amount",
    [
        lambda n: max(0, n - 5000) * 0.2,
        lambda n: Decimal(n // 10) / 100,
        lambda n: datetime.timedelta(days=n // 20),
    ],
)
@pytest.mark.parametrize("budget", [40, 500])
def test_a_quantity_is_refused(amount, budget):
    with pytest.raises(InputError, match=r"looks like a quantity.*f\(x\) > ") as caught:
        discover(amount, d.Integers(0, 9999), budget)
    assert len(caught.value.observations) < 120


def test_numbers_that_name_classes_are_labels():
    def month(day: Annotated[int, range(120)]):
        return day // 10

    assert discover(month).exact


def test_a_fault_is_recovered_among_random_failures():
    chance = random.Random(0)
    found = discover(lambda x: (x.lto and x.jobs > 11) or chance.random() < 0.05, Build, 250, explain=True)
    assert list(map(str, found.certificate.rules)) == ["True if jobs >= 12 and lto"]
    assert found.flaky and found.error_bound is None


def test_a_flaky_region_is_named_with_its_rate_and_the_run_resumes(tmp_path):
    chance, path = random.Random(0), tmp_path / "calls.jsonl"

    def build(x):
        return "fails" if x.threads and x.jobs > 8 and chance.random() < 0.4 else "passes"

    first = discover(build, Build, 200, save=path)
    assert isinstance(load_observations(path), Contradiction)
    found = discover(build, Build, 50, known=path, save=path)
    [rule] = found.certificate.rules
    assert str(rule) == "fails if threads and jobs >= 9"
    assert found.counts.total == first.queries + 50
    inside = [call.label for call in first.calls + found.calls if call.point.threads and call.point.jobs > 8]
    assert rule.counts == (inside.count("fails"), inside.count("passes"))
    assert f"fails {inside.count('fails') / len(inside):.0%} of {len(inside)} calls" in found.verdict
    assert "Elsewhere: passes 100%" in found.verdict
