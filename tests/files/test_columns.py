from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aether._errors import InputError
from aether._files import read_table
from aether._files import table as table_module
from aether._files.column import TextColumn
from aether._files.plain import plain_cells


@pytest.fixture
def column(read):
    """A table whose column x has the cells that `|` separates."""

    def column(cells, separator=",", other="r", **options):
        rows = [f'"{cell}"{separator}"{other}"' for cell in cells.split("|")]
        return read("\n".join([f"x{separator}y", *rows]), skip=0, header=True, **options)

    return column


@pytest.fixture
def lengthen(monkeypatch):
    """From its call on, every table counts as long, and has an opening of one row."""

    def lengthen():
        monkeypatch.setattr(table_module, "_SHORT", 0)
        monkeypatch.setattr(table_module, "_OPENING", 1)

    return lengthen


def assert_same(found, expected):
    assert [(type(v), v) for v in found.tolist() if v == v] == [(type(v), v) for v in expected if v == v]
    assert [v != v for v in found.tolist()] == [v != v for v in expected]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1|-2|+3|4.0|1e3", [1, -2, 3, 4, 1000]),
        ("1|?|NA||-|None", [1.0, *[np.nan] * 5]),
        ("9007199254740993|1", [2**53 + 1, 1]),
        ("1.234|0.00001|-inf", [1.234, 1e-5, -np.inf]),
        ("1.234|5.678", [1.234, 5.678]),
        ("1,234|1,234,567|12,34,567", [1234, 1234567, 1234567]),
        ("1,234|0,5|1\xa0234,5", [1.234, 0.5, 1234.5]),
        ("$1,200.50|($3.25)|-$4|5.5-", [1200.5, -3.25, -4.0, -5.5]),
        ("7%|12.5 %", [0.07, 0.125]),
        ("１２．５|1'000", [12.5, 1000.0]),
        ("007|7", ["007", "7"]),
        ("123456789012345678901|123456789012345678902", [123456789012345678901, 123456789012345678902]),
        ("9007199254740993||1", [2**53 + 1, None, 1]),
        (f"{10**40}|{10**40 + 1}", [str(10**40), str(10**40 + 1)]),
        ("1_000|2", ["1_000", "2"]),
        ("$1|€1", ["$1", "€1"]),
        ("(1)|(2)", ["(1)", "(2)"]),
        ("1\n2|3", ["1\n2", "3"]),
        ("1.2.10|1.3.11", ["1.2.10", "1.3.11"]),
        ("none|-|some|?", ["none", "-", "some", None]),
        ("yes|no", ["yes", "no"]),
        ("TRUE|false|", [True, False, None]),
        ("13/01/2024|1/2/24", [date(2024, 1, 13), date(2024, 2, 1)]),
        ("01/13/2024|1-2-2024", [date(2024, 1, 13), date(2024, 1, 2)]),
        ("01.02.2024|3-Mar-24|2024.4.5", [date(2024, 2, 1), date(2024, 3, 3), date(2024, 4, 5)]),
        ("2024-01-02T00:00:00|?", [date(2024, 1, 2), None]),
        (
            "2024-01-02 10:30:00+05:30|2024-01-02T05:00Z|1/13/2024 5:00 AM",
            [datetime(2024, 1, d, 5) for d in (2, 2, 13)],
        ),
    ],
)
def test_the_cells_decide_the_type(column, cells, expected):
    assert_same(column(cells).typed("x"), expected)


def test_text_is_left_as_written(column):
    table = column("007| NA |?||1.0|a\0")
    assert table.text("x").tolist() == ["007", "NA", "?", None, "1.0", "a\0"]
    assert table.text("x", trim=False)[1] == " NA "
    assert column("NA|?", missing=("?",)).text("x").tolist() == ["NA", None]


@pytest.mark.parametrize("other", ["DE", "EMEA|EU", "007"])
def test_na_is_a_value_among_codes(column, other):
    table = column(f"NA|?|{other}")
    assert table.typed("x").tolist()[:2] == ["NA", None]
    assert "--missing NA" in table.notes[0]
    assert "NA" not in table.missing("x")
    assert column(f"NA|{other}", missing=("NA",)).typed("x")[0] is None


def test_na_is_a_gap_among_words(column):
    table = column("NA|NULL|Paris")
    assert (table.typed("x").tolist(), "NA" in table.missing("x")) == ([None, None, "Paris"], True)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("cells", ["2.1|2.10", "3.9|3.10|3.11|?", "4|4.2| 4.200"])
def test_numbers_that_may_be_versions_are_not_merged(column, lengthen, cells, long):
    if long:
        lengthen()
    with pytest.raises(InputError, match="versions or numbers; give --type x=text or --type x=number"):
        column(cells).typed("x")
    assert column(cells, types={"x": "text"}).typed("x")[1] == cells.split("|")[1]
    assert column(cells, types={"X": "number"}).typed("x")[1] == float(cells.split("|")[1])


@pytest.mark.parametrize("cells", ["2.5|2.50|2.05", "2.10|2.20|3.00", "2.5|3.50", "2|2.0", "-2.1|-2.10"])
def test_prices_are_not_taken_for_versions(column, cells):
    assert column(cells).typed("x").tolist() == list(map(float, cells.split("|")))


def test_a_point_is_not_assumed_where_thousands_are_expected(column):
    table = column("5.000|12.345")
    table.expect_thousands("x")
    with pytest.raises(InputError, match="decimals or thousands"):
        table.typed("x", "number")


@pytest.mark.parametrize(
    ("cells", "separator", "remedy", "expected"),
    [
        ("5|1,234", ",", {"decimal": "."}, [5, 1234]),
        ("5|1.234", ";", {"decimal": ","}, [5, 1234]),
        ("950|1.200", ",", {"decimal": ","}, [950, 1200]),
        ("13/04/03|13/04/52", ",", {"first_year": 1930}, [date(2003, 4, 13), date(1952, 4, 13)]),
        ("1.2.1999|29.02.48", ",", {"first_year": 1900}, [date(1999, 2, 1), date(1948, 2, 29)]),
        ("3-Mar-24|3-Mar-60", ",", {"first_year": 2000}, [date(2024, 3, 3), date(2060, 3, 3)]),
        ("20-02-20|20-02-13", ",", {"date_order": "ymd"}, [date(2020, 2, 20), date(2020, 2, 13)]),
        ("5|1.234", ";", {"decimal": "."}, [5.0, 1.234]),
        ("1/1/2024|1/2/2024", ",", {"date_order": "mdy"}, [date(2024, 1, 1), date(2024, 1, 2)]),
    ],
)
def test_an_ambiguous_cell_is_named_with_its_remedy(column, cells, separator, remedy, expected):
    with pytest.raises(InputError, match=f"row 2 of column 'x' has .*--{next(iter(remedy))[:4]}"):
        column(cells, separator).typed("x")
    assert_same(column(cells, separator, **remedy).typed("x"), expected)


def test_other_columns_settle_the_decimal_mark(column):
    assert column("1.234", ";", other="0,5").typed("x").tolist() == [1234]
    assert column("1.234", ";", other="0.5").typed("x").tolist() == [1.234]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("1|about 2|3", "row 2 of column 'x' has 'about 2', which is not a number"),
        ("2024-01-01|2024-02-30|2024-03-01", "row 2 of column 'x' has '2024-02-30', which is not a date"),
        ("1 kg|2 kg", "without a unit"),
    ],
)
def test_a_column_that_falls_back_to_text_says_why(column, cells, words):
    table = column(cells)
    assert table.typed("x").tolist() == cells.split("|")
    assert words in table.notes[0]


def test_categories_that_start_as_numbers_need_no_note(column):
    table = column("2|3|4|5more|2|3|4|5more")
    assert (table.typed("x").dtype, table.notes) == (object, ())


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ("007|8", "number", [7, 8]),
        ("?|", "number", [np.nan, np.nan]),
        ("?|", "date", [None, None]),
        ("1| 2.0|NA", "text", ["1", "2.0", None]),
        ("1|No|T", "boolean", [True, False, True]),
    ],
)
def test_a_kind_forces_the_reading(column, cells, kind, expected):
    assert_same(column(cells).typed("x", kind), expected)


@pytest.mark.parametrize(("good", "kind"), [("1", "number"), ("2024-01-01", "date"), ("true", "boolean")])
def test_a_cell_that_does_not_fit_the_kind_is_named(column, good, kind):
    with pytest.raises(InputError, match="row 3 of column 'x' has 'soon'"):
        column(f"{good}||soon|{good}").typed("x", kind)


@pytest.mark.parametrize("few", [1, 100])
@pytest.mark.parametrize("cells", ["b|a||a |?|it's", "2.5||1|2.5", "2024-01-02||2023-05-06", "|"])
def test_long_columns_read_like_short_ones(column, monkeypatch, lengthen, cells, few):
    short = column(cells)
    expected = short.typed("x").tolist(), short.text("x").tolist()
    lengthen()
    monkeypatch.setattr(table_module, "_FEW", few)
    long = column(cells)
    assert_same(long.typed("x"), expected[0])
    assert_same(long.text("x"), expected[1])


def outcome(table, kind):
    try:
        values = table.typed("x", kind)
    except InputError as error:
        return str(error)
    return values.dtype, repr(values.tolist()), table.notes


@pytest.mark.parametrize(
    "options", [{}, {"separator": ";"}, {"decimal": ","}, {"missing": ["-1", "x"]}, {"other": "1,5"}]
)
@pytest.mark.parametrize(
    "cells",
    [
        "1|-2|0|-0",
        "1.0|2e3|-0.0|NA",
        "0.1|-0.0|1e-7||-|?",
        "1.234|5.678|9",
        "1.234|0.5",
        "1|007",
        "-1|2.5|x",
        "1|9007199254740993|",
        "1|2|1e99|inf",
        "1| 2|3%",
        "1.5|1,234.5",
        "NA|-",
        "0.30000000000000004|1|٣",
        "0,5|1.234|-1|2,25",
        "1700000000000000001|1700000000000000002||-1",
        "2024-01-02|2024-01-03T04:05:06Z||5 Jan 2024",
    ],
)
def test_long_numbers_read_like_short_ones(column, lengthen, cells, options):
    short = column(cells, **options)
    expected = outcome(short, None), outcome(short, "number")
    lengthen()
    long = column(cells, **options)
    assert (outcome(long, None), outcome(long, "number")) == expected


@pytest.mark.parametrize("kind", ["float64", "float32", "int64"])
@pytest.mark.parametrize(
    "cells", [[1, -0.0, 3], [0.1, -0.0, None], [2, None, np.nan], [2**53 + 2, None], [None]]
)
def test_stored_numbers_read_like_their_digits(tmp_path, cells, kind):
    if kind == "int64":
        cells = [None if cell is None or cell != cell else int(cell) for cell in cells]
    else:
        cells = [None if cell is None else float(cell) for cell in cells]
    pq.write_table(pa.table({"x": pa.array(cells, kind)}), path := tmp_path / "table.parquet")
    table = read_table(path)
    written = table.read(table.column("x"), "number").array()
    assert outcome(table, "number") == (written.dtype, repr(written.tolist()), ())


@pytest.mark.parametrize("first", ["0.5", "0,5", "7", "1700000000000000001", "2024-01-02"])
def test_sql_converts_a_cell_only_as_the_reader_would(column, first):
    random = np.random.default_rng(0)
    pieces = [
        *"0123456789" * 2,
        *"+-.,_ \tex:Z",
        "inf",
        "NaN",
        "9" * 16,
        "2024-02-29",
        "T23:59:59",
        " 24:00:00",
    ]
    cells = {"".join(random.choice(pieces, random.integers(1, 5))) for _ in range(3_000)}
    plain = plain_cells("c0", [first], (".", ","), None)
    table = column("|".join(sorted(cells)))
    found = table.source.database.rows(f"SELECT c0, {plain.field.sql} AS v FROM cells WHERE v IS NOT NULL")
    spellings, values = zip(*found, strict=True)
    read = table.read(TextColumn.of("x", [first, *spellings]), None).array()
    assert read[1:].astype(np.array(values).dtype if plain.kind == "number" else "M8[us]").tolist() == list(
        values
    )
