"""Printed rules are read from the top, and their figures are true."""

import attrs
import numpy as np
import pytest
from scipy.stats import binomtest

from aether import domains as d
from aether import learn, learn_table, observe
from aether._rules.report import rate_interval, report_of

SIZES = [(n, "huge" if n >= 90 else "big" if n >= 50 else "small") for n in range(100)]


def test_the_first_printed_line_that_holds_gives_the_label():
    rules = learn(observe(d.Integers(0, 99), SIZES))
    first, second, last = report_of(rules).sentences
    assert (first[:3], second[:8], last[:10]) == ("if ", "else if ", "otherwise ")
    for x, label in SIZES:
        tests = [line.removeprefix("else ").removeprefix("if ").split(" then ") for line in (first, second)]
        said = (said for test, said in tests if eval(test, {"x": x}))
        assert next(said, last.removeprefix("otherwise ")) == label


def test_rules_that_stand_alone_have_no_else():
    rules = learn(observe(d.Integers(0, 99), SIZES), independent=True)
    assert "else" not in str(rules)
    assert "Each rule stands alone." in str(rules)


def test_a_share_is_of_the_domain_if_that_is_finite_and_else_of_the_rows():
    seen = [(x, x >= 90) for x in (0, 10, 88, 89, 90, 91, 95, 99)]
    assert report_of(learn(observe(d.Integers(0, 99), seen))).figures["of domain"] in (
        ["10.0%", "90.0%"],
        ["90.0%", "10.0%"],
    )
    assert report_of(learn(observe(d.Integers(0, None), seen))).figures["share"] == ["50.0%", "50.0%"]
    large = report_of(learn(observe(d.Integers(0, 10**9), seen)))
    assert sorted(large.figures["of domain"]) == ["<0.1%", ">99.9%"]


def test_a_rule_that_few_rows_need_is_marked_unless_every_value_was_seen():
    labelled = [(x, "odd one" if x >= 98 else "high" if x >= 50 else "low") for x in range(100)]
    report = report_of(learn(observe(d.Integers(0, 199), labelled)))
    marked = [
        line for rule, line in zip(report.figures["rule"], report.sentences, strict=True) if "*" in rule
    ]
    assert [line.partition(" then ")[2] for line in marked] == ["odd one"]
    assert "Few rows need" in report.remarks[0]
    assert "*" not in str(learn(observe(d.Integers(0, 99), labelled)))


def test_noisy_lines_show_the_rate_of_the_event():
    on = np.arange(400) < 100
    rules = learn_table({"on": on}, np.where(np.arange(400) % 10 == 0, ~on, on))
    rates = {" ".join(rate.split()) for rate in report_of(rules).figures["rate of True"]}
    assert rates == {"90.0% (82-95)", "10.0% (7-14)"}
    assert "rate of rare" in str(learn_table({"on": on}, np.where(np.arange(400) % 10, "usual", "rare")))
    assert "rate of" not in str(learn_table({"on": on}, on))


@pytest.mark.parametrize(("events", "rows"), [(0, 5), (3, 10), (50, 50), (4_321, 100_000)])
def test_the_interval_is_wilsons(events, rows):
    assert rate_interval(events, rows) == pytest.approx(
        binomtest(events, rows).proportion_ci(method="wilson")
    )


def test_the_page_has_the_same_cells_and_text_stays_text():
    rules = learn_table({"<b>": ["<i>", "plain"] * 20}, ["<script>", "no"] * 20)
    page = attrs.evolve(rules, notes=("<img>",))._repr_html_()
    assert not any(tag in page for tag in ("<b>", "<i>", "<script>", "<img>"))
    assert all(words in page for words in (">50.0%<", ">otherwise ", "&lt;script&gt;"))
