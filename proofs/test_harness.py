"""Each tool can pass while proving nothing. These tests show that its wrapper does not."""

import subprocess
import sys

import pytest
import z3

from proofs import bad_contracts as bad
from proofs import smt
from proofs.gate import ROOT, NotConfirmedError, confirm
from proofs.smt import NotProvedError, prove
from proofs.spaces import BELL, every, exhaust, growth_strings


def test_the_gate_accepts_a_true_contract():
    assert confirm(bad.true).how == "confirmed over all paths"


@pytest.mark.parametrize(
    ("function", "seconds", "reason"),
    [
        (bad.false_at_one_large_value, 60, f"false when calling false_at_one_large_value.{2**70}"),
        (bad.false_under_the_invariant, 60, "false when calling"),
        (bad.true_on_endless_paths, 0.5, "Not confirmed"),
        (bad.vacuous, 60, "Unable to meet precondition"),
        (bad.misspelt, 60, "has no `post:` line"),
    ],
    ids=["false", "false-law", "unconfirmed", "vacuous", "misspelt"],
)
def test_the_gate_rejects(function, seconds, reason):
    with pytest.raises(NotConfirmedError, match=reason):
        confirm(bad.true, function, seconds=seconds)


def test_the_gate_rejects_an_empty_list():
    with pytest.raises(NotConfirmedError, match="no function"):
        confirm()


def test_the_prover_rejects_what_is_false_or_vacuous():
    n = z3.Int("n")
    with pytest.raises(NotProvedError, match="is false at"):
        prove(n >= 0, n > 0, but_not=n > 1)
    with pytest.raises(NotProvedError, match="too strong"):
        prove(n < n, n > 0, but_not=n > 1)


def test_the_prover_rejects_what_it_cannot_decide(monkeypatch):
    monkeypatch.setattr(smt, "WORK", 10_000)
    x, y, z = z3.Ints("x y z")
    with pytest.raises(NotProvedError, match="undecided"):
        prove(z3.And(x > 0, y > 0, z > 0), x * x * x + y * y * y != z * z * z, but_not=x == y)


def test_growth_strings_are_all_visited():
    assert every(growth_strings(3), cases=5) == [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1), (0, 1, 2)]
    with pytest.raises(AssertionError, match="visited 52 cases, expected 53"):
        exhaust(growth_strings(5), lambda labels: None, cases=53)


def test_one_bad_case_of_203_is_found():
    def check(labels):
        assert labels != (0, 1, 2, 3, 4, 5), "the bad case"

    with pytest.raises(AssertionError, match="the bad case"):
        exhaust(growth_strings(6), check, cases=BELL[6])


def test_a_claim_is_reported_only_if_all_of_its_tests_return_evidence(tmp_path):
    (tmp_path / "test_claims.py").write_text(
        "from proofs.theorem import exhaustive, theorem\n"
        "@theorem('Sound')\n"
        "def test_sound(): return exhaustive('n = 9', 21147)\n"
        "@theorem('Mixed')\n"
        "def test_half(): return exhaustive('n = 1', 1)\n"
        "@theorem('Mixed')\n"
        "def test_silent(): pass\n"
    )
    options = ["-p", "proofs.conftest", "-p", "no:hypothesispytest", "--theorems", f"--rootdir={tmp_path}"]
    command = [sys.executable, "-m", "pytest", *options, str(tmp_path)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert run.returncode == 1
    assert "\nSound: exhaustive for n = 9 (21,147 cases)\n" in run.stdout
    assert "\nMixed: NOT ESTABLISHED\n" in run.stdout
