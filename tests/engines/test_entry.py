import pickle

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aether import InputError, PremiseError, TableAudit, audit, audit_table


def test_audit_hands_a_frame_to_its_engine(frame):
    result = audit(frame(a=["Paris", " paris.", "Milan", None]), gold=["Paris", "Rome", "Oslo"])
    assert isinstance(result, TableAudit)
    assert (result.n, result.error_floor, result.outside_count) == (4, 2, 1)
    assert [(group.value, group.size) for group in result.groups] == [("paris", 2)]
    assert "at least 2 of 3 answers are wrong" in str(result)


def test_audit_still_pickles():
    assert pickle.loads(pickle.dumps(audit)) is audit


def test_names_and_words_are_data(frame):
    name, word = 'a"; `b` {c}.d', "'); DROP TABLE cells; -- ${x}\\"
    result = audit_table(frame(**{name: [word, word, "x", "x"]}), name, no_match=word)
    assert (result.abstained, result.error_floor) == (2, 1)


def test_integer_gold_values(frame):
    assert audit_table(frame(a=[2**53, 2**53 + 1, -1]), "a", [2**53, 1, 2]).error_floor == 2


def test_the_largest_groups_come_first_and_the_rest_are_counted(frame):
    result = audit_table(frame(a=list("aabbbccdd")), "a", top=2)
    assert ([group.value for group in result.groups], result.group_count) == (["b", "a"], 4)
    assert "and 2 more" in str(result)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"answers": "anser"}, InputError, "did you mean 'answer'"),
        ({"answers": "raw"}, InputError, "cast it to text"),
        ({"answers": "answer", "gold": "number"}, InputError, "Cast both to one type"),
        ({"answers": "answer", "gold": ["x"]}, PremiseError, "right answers for 1 rows"),
        ({"answers": "answer", "entities": "number"}, PremiseError, "entity 7 is in 2 rows"),
        ({"answers": "answer", "capacity": {"x": 2}}, InputError, "one capacity"),
        ({"answers": "answer", "capacity": "1; --"}, InputError, "whole number"),
    ],
)
def test_refusals(frame, arguments, error, words):
    with pytest.raises(error, match=words):
        audit_table(frame(answer=["x", "y"], number=[7, 7], raw=[b"", b""]), **arguments)


def test_audit_needs_one_column(frame):
    with pytest.raises(InputError, match="audit_table"):
        audit(frame(a=[1], b=[2]))


def test_a_relation_keeps_its_digits_and_loses_its_collation():
    wide = duckdb.sql("SELECT (1::HUGEINT << 100) + i AS a FROM range(3) t(i)")
    cased = duckdb.sql("SELECT unnest(['a', 'A']) COLLATE NOCASE AS a")
    assert audit(wide).error_floor == audit(cased).error_floor == 0


def test_nan_in_a_parquet_file_never_collides(tmp_path):
    pq.write_table(pa.table({"a": [1.0, float("nan"), float("nan")]}), path := tmp_path / "a.parquet")
    for table in (path, duckdb.read_parquet(str(path))):
        assert (audit_table(table, "a").abstained, audit_table(table, "a").error_floor) == (2, 0)


def test_a_file_is_read_as_the_command_line_reads_it(tmp_path):
    (path := tmp_path / "a.csv").write_text("007;1\n7;2\nNA;3\nNA;4\n")
    result = audit_table(path, "c1", reading={"header": False})
    assert (result.answered, result.error_floor) == (4, 1)
    path.write_text("Oslo;1\n7;2\nNA;3\nNA;4\n")
    result = audit_table(path, "c1", reading={"header": False})
    assert (result.answered, result.error_floor) == (2, 0)
    assert "2 cells" in result.notes[0]
    assert audit_table(path, "c1", ["NA", "7", "Oslo", "x"], reading={"header": False}).error_floor == 1


def test_no_rows(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n")
    assert audit_table(path, "a", by="b").n == audit_table(path, "a", "b").n == 0


@pytest.mark.spark
def test_spark_is_left_as_it_was(spark):
    table = spark.sql("SELECT v COLLATE UTF8_LCASE AS c0 FROM VALUES ('a'), ('A') AS t(v)").cache()
    before = spark.catalog.listTables()
    assert audit(table).error_floor == 0
    assert spark.catalog.listTables() == before
    assert table.storageLevel.useMemory
