import csv
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from scipy.optimize import linprog

from aether import InputError, audit_links, resolve
from aether._auditing.resolving import assignment
from aether._cli.main import main


def best_total(left, right, scores, left_capacity, right_capacity):
    """By a linear program, whose corners are whole here."""
    rows = [ends == record for ends in (left, right) for record in range(ends.max() + 1)]
    limits = [*left_capacity[: left.max() + 1], *right_capacity[: right.max() + 1]]
    return -linprog(-scores, np.array(rows, float), limits, bounds=(0, 1)).fun


def tangle(seed, n=25, pairs=110):
    rng = np.random.default_rng(seed)
    left, right = np.divmod(rng.choice(n * n, pairs, replace=False), n)
    scores = rng.integers(1, 5, pairs) / 10 if seed % 2 else rng.random(pairs)
    return left, right, scores, *rng.integers(seed % 3 > 0, 2 + seed % 3, (2, n))


@pytest.mark.parametrize("seed", range(12))
def test_totals_and_margins_are_those_of_a_linear_program(seed):
    left, right, scores, a, b = tangle(seed)
    result = resolve(left, right, scores, left_capacity=dict(enumerate(a)), right_capacity=dict(enumerate(b)))
    assert result.total == pytest.approx(best_total(left, right, scores, a, b))
    assert (np.bincount(left[result.kept], minlength=len(a)) <= a).all()
    assert (np.bincount(right[result.kept], minlength=len(b)) <= b).all()
    for pair, margin in list(zip(result.kept, result.margins, strict=True))[::3]:
        without = np.where(np.arange(len(scores)) == pair, 0, scores)
        assert margin == pytest.approx(result.total - best_total(left, right, without, a, b), abs=1e-7)


def test_a_search_that_is_cut_short_leaves_a_lower_bound(monkeypatch):
    left, right, scores, *_ = tangle(0)
    exact = resolve(left, right, scores).margins
    monkeypatch.setattr(assignment, "_ALL_STEPS", 0)
    monkeypatch.setattr(assignment, "_STEPS_EACH", 0)
    short = resolve(left, right, scores)
    assert (short.margins <= exact).all() and not short.margin_is_exact.all()
    assert (short.margins == exact)[short.margin_is_exact].all() and "≥" in short.report(top=None)


@pytest.mark.parametrize("name", [int, str, lambda i: (i % 2, str(i)), lambda i: str(i) if i % 2 else i])
def test_ties_fall_the_same_way_in_any_order(name):
    left, right, scores, *_ = tangle(1)
    rows = [
        (name(a), name(b), s, a % 2) for a, b, s in zip(left.tolist(), right.tolist(), scores, strict=True)
    ]
    found = set()
    for seed in range(4):
        a, b, s, by = zip(*(rows[i] for i in np.random.default_rng(seed).permutation(len(rows))), strict=True)
        result = resolve(a, b, s, by=by)
        found.add((frozenset(result.pairs), str(result)))
    assert len(found) == 1


RANKS, SCORES = {"1": ["x", "x"], "2": ["y", "z"]}, {"1": [0.9, 0.8], "2": [0.7, 0.1]}


@pytest.mark.parametrize(
    ("right", "scores", "kept"),
    [
        *((form(RANKS), form(SCORES), [1, 2]) for form in (dict, pd.DataFrame, pl.DataFrame, pa.table)),
        (np.array([["x", "y"], ["x", "z"]]), np.array([[0.9, 0.7], [0.8, 0.1]]), [1, 2]),
        ([["x", "y", "z"], ["x"]], [[0.9, 0.7, 0.1], [0.8]], [1, 3]),
        ([["x", "y"], ["x", None]], [[0.9, 0.7], [0.8, None]], [1, 2]),
        (["x", "y", "z"], np.array([[0.9, 0.7, 0], [0.8, -np.inf, 0.1]]), [1, 3]),
        (["x", "y"], [(0.9, 0.7), (0.8, 0)], [1, 2]),
    ],
)
def test_top_candidates_and_matrices(right, scores, kept):
    result = resolve(["a", "b"], right, scores)
    assert (result.pairs, result.kept.tolist()) == ([("a", "y"), ("b", "x")], kept)


def test_it_says_what_changed_and_how_narrowly():
    result = resolve(list("aabcd"), list("xyxxw"), [0.9, 0.8, 0.7, 0.65, 0.3])
    assert [(c.left, c.best, c.kept) for c in result.changed] == [("c", "x", None), ("a", "x", "y")]
    assert (result.unmatched, result.substitutes.tolist()) == (["c"], [1])
    assert result.margins.tolist() == [0.6, 0.05, 0.3]
    assert "the floor 0 however many are wrong" in " ".join(str(result).split())
    assert audit_links(*zip(*result.pairs, strict=True)).error_floor == 0
    assert pickle.loads(pickle.dumps(result)) == result and not result.kept.flags.writeable


def test_decimal_scores_tie_as_they_do_on_paper():
    assert resolve(list("aab"), list("xyx"), [0.3, 0.1, 0.2]).margins.max() == 0


def test_a_huge_score_does_not_blur_another_part():
    assert resolve(list("abc"), list("xyy"), [1e200, 2e-9, 3e-9]).kept.tolist() == [0, 2]


def test_cut_offs():
    left, right = list("aab"), list("xyx")
    assert resolve(left, right, [9, 5, 5], min_score=5).kept.tolist() == [1, 2]
    assert resolve(left, right, [9, 5, 5], min_score=6).kept.tolist() == [0]
    assert resolve(left, right, [-1, -9, -9], min_score=-10).kept.tolist() == [0]
    assert resolve(left, right, [-1, -9, -9], min_score=-math.inf).kept.tolist() == [1, 2]
    assert resolve(["a"], ["x"], [0], min_score=0).kept.tolist() == [0]
    assert resolve(left, right, [0, 3, 3], max_distance=2).unmatched == ["b"]


def test_groups_repeats_and_missing_ends():
    assert resolve([1, 1, 2], [7, 7, 7], [1, 3, 2], by=list("ppq")).kept.tolist() == [1, 2]
    assert resolve([1, 1], [7, 7], [2, 2], left_capacity=2, right_capacity=2).kept.tolist() == [0]
    assert resolve([1, None, 3], [-1, 5, 6], [None, 9, 1], no_match=-1).pairs == [(3, 6)]
    assert resolve([1, 2], [5, 5], [None, 1], skip_unscored=True).kept.tolist() == [1]
    for nothing in (resolve([], [], []), resolve([1], [2], [0])):
        assert (nothing.pairs, nothing.changed) == ([], ()) and "Kept 0" in str(nothing)


@pytest.mark.parametrize(
    ("right", "scores", "options", "words"),
    [
        ([5, 6], [1, None], {}, "The pair of 2 and 6 has no score"),
        ([5, 6], [1, "2"], {}, "'2' is not a number"),
        ([5, 6], [1, math.inf], {}, "infinite"),
        ([5, 6], [-1, -2], {}, "No score is above 0"),
        ([5, 6], pd.Series([1, 2], name="edit_dist"), {}, "sounds like a distance"),
        (np.arange(40).reshape(2, 20), np.arange(40).reshape(2, 20), {}, "rise with the rank"),
        ([5], [1, 2], {}, "1 values for 2 pairs"),
        ([[5], [6]], [[1], [1, 2]], {}, "differ in shape"),
        ([5, 6, 7], np.ones((2, 2)), {}, "3 columns"),
        ([5, 6], [1, 2], {"min_score": 1, "max_distance": 1}, "one of them"),
        ([5, 6], [1, 2], {"min_score": math.nan}, "give a number"),
        ([5, 6], [1, 2], {"by": ["p", None]}, "in no group"),
        ([1e18 + 1, 1e18 + 2], [1, 2], {}, "too large to hold every digit"),
    ],
)
def test_bad_input_names_its_cause(right, scores, options, words):
    with pytest.raises(InputError, match=words):
        resolve([1, 2], right, scores, **options)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, options):
        Path("in.csv").write_text(text)
        return CliRunner().invoke(main, ["resolve", "in.csv", *options.split()], catch_exceptions=False)

    return run


def written(*names):
    return [[row[name] for name in names] for row in csv.DictReader(Path("out.csv").read_text().splitlines())]


def test_the_command_writes_the_kept_rows(run):
    text = "l,r,s,note\n007,x,0.9,p\n007,y,0.8,q\n7,x,0.7,r\n"
    assert "Kept 2 of 3" in run(text, "--left l --right r --score s --out out.csv").stdout
    assert written("note", "resolve_margin", "resolve_changed") == [
        ["q", "0.6", "True"],
        ["r", "0.6", "False"],
    ]
    run(text, "--left l --right r --score s --out out.csv --with-dropped")
    assert written("note", "resolve_kept") == [["p", "False"], ["q", "True"], ["r", "True"]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,t1,s1,t2,s2\na,x,0.9,y,0.8\nb,x,0.7,,\n", "--right t1 --score s1 --right t2 --score s2"),
        ("id,x,y\na,1,2\nb,2,9\n", "--matrix --max-distance inf"),
    ],
)
def test_the_command_takes_ranks_and_matrices(run, text, options):
    found = json.loads(run(text, f"--left id {options} --json --out out.csv").stdout)
    assert found["pairs"] == written("id", "resolve_right") == [["a", "y"], ["b", "x"]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--right r", "once for each rank"),
        ("--right r --score distance", "--max-distance"),
        ("--right r --score s", "--skip-unscored"),
    ],
)
def test_the_command_refuses_in_one_line(run, options, words):
    done = run("l,r,s,distance\na,x,,1\nb,y,2,1\n", f"--left l {options}")
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1) and words in done.stderr
