"""Results that are already there give rules, whether they come from pytest or from JUnit reports."""

import itertools
import zlib

import pytest
from click.testing import CliRunner

from aether import Certificate, InputError
from aether._cli.main import main
from aether._suites.junit import read_results
from aether._suites.results import Result, findings, report


def grid(fails, test="t", **values):
    cases = (dict(zip(values, case, strict=True)) for case in itertools.product(*values.values()))
    return [Result(test, {name: str(v) for name, v in case.items()}, fails(**case)) for case in cases]


def lines(results):
    return [line.strip() for line in report(findings(results))]


def write(path, cases, properties=""):
    body = "".join(f'<testcase classname="c" name="{name}">{inner}</testcase>' for name, inner in cases)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"<testsuite><properties>{properties}</properties>{body}</testsuite>")


def test_numbers_and_versions_are_ordered_and_keep_their_spelling():
    results = grid(
        lambda python, rate: python not in ("3.8", "3.9") and rate is not None and rate > 0.3,
        python=["3.8", "3.9", "3.10", "3.11", "3.12"],
        rate=[None, 0.1, 0.25, 0.5, 0.75],
    )
    assert lines(results) == ["t: 6 of 25 failed", "fails if python >= 3.10 and rate >= 0.5"]


def test_only_mixed_results_are_explained_and_equal_rules_stand_together():
    tests = {"a": lambda n: n > 4, "b": lambda n: n > 4, "all": lambda n: True, "none": lambda n: False}
    results = [result for test, fails in tests.items() for result in grid(fails, test, n=range(9))]
    assert lines(results) == ["a: 4 of 9 failed", "b: 4 of 9 failed", "fails if n >= 5"]


def test_failures_without_a_pattern_get_no_rule():
    assert "no rule" in lines(grid(lambda n: zlib.crc32(b"%d" % n**3) % 3 == 0, n=range(60)))[1]


def test_a_case_with_both_results_is_flaky():
    results = grid(lambda n: False, n="abcd") + grid(lambda n: n == "c", n="abcd")
    assert lines(results)[1] == "is flaky if n = c"


@pytest.mark.parametrize(
    ("form", "rule"),
    [
        ("t[{}-{}]", "parameter 1 = x and parameter 2 >= 2"),
        ("t[kind={}-n={}]", "kind = x and n >= 2"),
        ("[1] {}, {}", "parameter 1 = x and parameter 2 >= 2"),
        ("TestT/kind={}/n={}", "kind = x and n >= 2"),
    ],
)
def test_parameters_are_read_from_the_names_of_cases(tmp_path, form, rule):
    cases = itertools.product("xyz", (-7, -1, 1e-05, 2, 5))
    named = [(form.format(kind, n), "<error/>" * (kind == "x" and n > 1)) for kind, n in cases]
    write(tmp_path / "r.xml", [*named, (form.format("x", 9), "<skipped/>")])
    assert lines(read_results(tmp_path / "r.xml"))[1:] == [f"fails if {rule}"]


def test_a_matrix_is_told_apart_by_file_names_and_properties(tmp_path):
    for at, (system, python) in enumerate(
        itertools.product(("linux", "mac", "win"), ("3.9", "3.10", "3.11"))
    ):
        failure = "<failure/>" * (system == "win" and python != "3.9")
        properties = f'<property name="python" value="{python}"/>'
        write(tmp_path / f"results-{system}" / f"job{at}.xml", [("t", failure)], properties)
    (tmp_path / "coverage.xml").write_text("<coverage/>")
    assert lines(read_results(tmp_path))[1:] == ["fails if report 1 = win and python >= 3.10"]


@pytest.mark.parametrize(("text", "message"), [("<testsuite", "well-formed"), ("<a/>", "not a JUnit")])
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "r.xml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_results(tmp_path / "r.xml")


def test_learn_reads_a_report(tmp_path):
    cases = [(f"t[{n}]", "<failure/>" * (n > 5)) for n in range(9)]
    write(tmp_path / "r.xml", [*cases, ("broken", "<error/>")])
    learn = ["learn", str(tmp_path / "r.xml")]
    result = CliRunner().invoke(main, [*learn, "--out", str(tmp_path / "rules.json")])
    assert "c::t: 3 of 9 failed\n    fails if parameter >= 6\n1 test failed in every run." in result.stdout
    assert Certificate.load(tmp_path / "rules.json").predict([("5",), ("6",)]) == ["passes", "fails"]
    assert "--target is for a table" in CliRunner().invoke(main, [*learn, "--target", "y"]).stderr
