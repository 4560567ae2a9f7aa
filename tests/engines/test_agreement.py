"""An engine proves what the audit in memory proves, and refuses what it refuses."""

import itertools
import sys
import unicodedata
from unittest import mock

import duckdb
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from aether import InputError, audit, audit_table
from aether._auditing.encoding import Equivalence
from aether._auditing.in_engine import counting
from aether._auditing.in_engine.keys import text_key
from aether._engines.embedded import Embedded
from aether._engines.spark import Spark

STEMS = ["a", "A", "é", "e\u0301", "E", "ß", "SS", "İ", "K", "k", "a b", "a\0", "it's", "\\", "${x}", "?", ""]
STEMS += ["12", "012", "12.0", "1.2e1", "1,000", "1000", "0.5", "5", "1.7e+18"]
EDGES = ["", "", "", " ", "\n", "\x1c", "\x85", "\xa0", ".", "«", "$", "\u0301"]
TEXTS = st.tuples(*map(st.sampled_from, (EDGES, STEMS, EDGES))).map("".join)
INTEGERS = st.sampled_from([0, 1, -1, 2**53, 2**53 + 1])
FLOATS = st.sampled_from([0.0, -0.0, 0.1, 1e300, float("inf"), float("nan")])
LABELS = st.sampled_from(["x", "x", "X", " x", "", None])


@st.composite
def cases(draw):
    values = draw(st.sampled_from([TEXTS, TEXTS, TEXTS, INTEGERS, FLOATS]))
    known = st.sampled_from(draw(st.lists(values, min_size=2, max_size=6)))
    answers = [draw(known), *draw(st.lists(known | known | values | st.none(), min_size=3, max_size=14))]

    def column(cells):
        return st.lists(cells, min_size=len(answers), max_size=len(answers))

    gold = draw(
        st.none() | column(known) | column(known | st.none()).map(lambda cells: [*cells[1:], answers[0]])
    )
    options = {
        "capacity": draw(st.sampled_from([1, 1, 2])),
        "duplicates": draw(st.sampled_from([0, 0, 1, 3])),
        "exact": draw(st.sampled_from([False, False, True])),
        "no_match": [] if values is FLOATS else draw(st.lists(known, max_size=1)),
    }
    return answers, gold, draw(st.none() | column(LABELS)), options


def outcome(run):
    try:
        result = run()
    except InputError as error:
        return type(error)
    counted = hasattr(result, "flagged_count")
    return (
        (result.n, result.answered, result.error_floor, result.precision_floor, result.recall_floor),
        (result.flagged_count, result.outside_count)
        if counted
        else (len(result.flagged), len(result.outside)),
        sorted((g.size if counted else len(g.rows), g.capacity, str(g.by)) for g in result.groups),
    )


def test_audits_agree(frame, request):
    examples = 25 if request.node.get_closest_marker("spark") else 60

    @settings(max_examples=examples, deadline=None, derandomize=True, phases=[Phase.explicit, Phase.generate])
    @given(cases(), st.booleans())
    @example(([" Bogotá.", "bogota", "Lima", "", None], ["BOGOTA", "Quito", "a", "b", "c"], None, {}), False)
    @example((["é", "e\u0301 ", "e", "E"], None, ["x", "x", None, None], {}), True)
    @example((["a", "a", "b", "b"], ["a", "b", "c", "d"], ["x", "x", None, None], {}), False)
    def check(case, group_first):
        answers, gold, by, options = case
        table = frame(a=answers, **({"by": by} if by else {}))
        expected = outcome(lambda: audit(answers, gold, by=by, **options))
        listed = gold and frame(gold=gold)
        with mock.patch.object(counting, "_group_first", return_value=group_first):
            found = outcome(
                lambda: audit_table(table, "a", listed, by=["by"] if by else [], top=99, **options)
            )
        assert found == expected

    check()


@pytest.mark.parametrize(
    "reading", [Equivalence(), Equivalence(folds=True), Equivalence(exact=True)], ids=str
)
def test_keys_agree_on_every_kind_of_character(frame, reading):
    points = [
        *range(0x250),
        *range(0x2000, 0x2070),
        0x1680,
        0x3000,
        0xFEFF,
        *range(0x250, sys.maxunicode, 997),
    ]
    characters = [chr(p) for p in points if unicodedata.category(chr(p)) != "Cs"]
    texts = [form.replace("_", c) for c in characters for form in ("_", "_A", "A_", "A_b", " _A_.")]
    texts += map("".join, itertools.product(["", "0", "1", "200", ".", ",", "-", "+", " ", "e"], repeat=4))
    texts += ["2024-03-01", "2024-03-01T00:00:00Z", " 2024-03-01 10:00:00.50+02.", "2024-13-01 10:00"]
    table = frame(a=texts)
    engine = Spark(table) if hasattr(table, "sparkSession") else Embedded.of_relation(table, ["a"])
    keys = dict(engine.rows(f"SELECT c0, {text_key(engine, 'c0', reading)} FROM {engine.source.name}"))
    assert [text for text in texts if keys[text] != reading.key(text)] == []


def test_a_gold_column_gives_each_group_its_own_set(frame):
    columns = {"a": ["p", "q", "p", "p"], "t": ["p", "r", "q", "p"], "by": [1, 1, 2, 2]}
    expected = outcome(lambda: audit(columns["a"], {1: ["p", "r"], 2: ["q", "p"]}, by=columns["by"]))
    assert outcome(lambda: audit_table(frame(**columns), "a", "t", by="by")) == expected
    assert expected[0][2] == 2


@pytest.mark.parametrize("arguments", [{}, {"gold": "t"}, {"gold": "t", "by": "by", "duplicates": 2}])
def test_counting_in_slices_when_memory_runs_out(monkeypatch, arguments):
    table = duckdb.sql(
        "SELECT if(i % 9 = 0, NULL, 'é' || i % 70) AS a, 'E' || i AS t, i % 3 AS by FROM range(200) r(i)"
    )
    expected, rows, failed = audit_table(table, "a", **arguments), Embedded.rows, []

    def short_of_memory(self, sql):
        if sql.startswith("WITH buckets") and not failed:
            failed.append(sql)
            raise MemoryError
        return rows(self, sql)

    monkeypatch.setattr(Embedded, "rows", short_of_memory)
    assert audit_table(table, "a", **arguments) == expected
    assert failed and expected.error_floor > 0
