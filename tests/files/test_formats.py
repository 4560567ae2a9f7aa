"""One table, saved in many ways, gives the same columns."""

import bz2
import gc
import gzip
import io
import lzma
import sys
from datetime import date, datetime

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from aether._errors import InputError
from aether._files import ReadOptions, read_table, streams

COLUMNS = {
    "id": ["007", "7", "08", "9"],
    "city": ["Zürich", "Paris, TX", None, "Köln"],
    "price": [1234.5, -0.25, None, 3.0],
    "count": [12, 0, 7, 7],
    "day": [date(2024, 1, 31), None, date(2024, 2, 3), date(1999, 12, 1)],
    "paid": [True, False, True, False],
}
EXPECTED = {
    "id": np.array(COLUMNS["id"], object),
    "city": np.array(COLUMNS["city"], object),
    "price": np.array(COLUMNS["price"], np.float64),
    "count": np.array(COLUMNS["count"], np.int64),
    "day": np.array(COLUMNS["day"], "datetime64[D]"),
    "paid": np.array(COLUMNS["paid"]),
}
HEADER = "id,city,price,count,day,paid\n"
ROWS = """007,Zürich,1234.5,12,2024-01-31,true
7,"Paris, TX",-0.25,0,,false
08,,,7,2024-02-03,true
9,Köln,3,7,1999-12-01,false
"""
CSV = HEADER + ROWS
GERMAN = """id;city;price;count;day;paid
007;Zürich;1.234,5;12;31.01.2024;TRUE
7;Paris, TX;-0,25;0;;FALSE
08;;#N/A;7;03.02.2024;TRUE
9;Köln;3;7;01.12.1999;FALSE
"""
TYPED = """id, city, price, count, day, paid
007, Zu\u0308rich , "1,234.50", 12.0, 31 Jan 2024, True
7, "Paris, TX", −0.25, 0, NA, False
 \t
08, ?, -, 7, "February 3, 2024", True

9, Köln, 3e0, 7, 1999/12/1, False"""
JSON_LINES = """{"id":"007","city":"Z\\u00fcrich","price":1234.5,"count":12,"day":"2024-01-31","paid":true}
{"paid":false,"id":"7","city":"Paris, TX","price":-0.25,"count":0}

{"id":"08","city":null,"price":NaN,"count":7,"day":"2024-02-03","paid":true}
{"id":"9","city":"Köln","price":3.0,"count":7,"day":"1999-12-01","paid":false}
"""
ARFF = """% a comment
@relation sales
@attribute id string
@attribute city {Zürich, 'Paris, TX', Köln}
@attribute price integer
@attribute 'count' numeric
@attribute day date "yyyy-MM-dd"
@attribute paid {true, false}
@data
007,Zürich,1234.5,12,2024-01-31,true
% another
7,'Paris, TX',-0.25,0,?,false
08,?,?,7,2024-02-03,true
{0 9, 1 Köln, 2 3, 3 7, 4 1999-12-01, 5 false}
"""


def parquet(columns=COLUMNS):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def workbook(above=(), margin=(), first_sheet=()):
    book = openpyxl.Workbook()
    for row in first_sheet:
        book.active.append(row)
    sheet = book.create_sheet("Sales")
    for row in [*above, COLUMNS, *zip(*COLUMNS.values(), strict=True)]:
        sheet.append([*margin, *row])
    book.save(file := io.BytesIO())
    return file.getvalue()


SAME = {
    "plain.csv": CSV,
    "windows.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "mixed.csv": CSV.replace("\n", "\r\n", 2),
    "unicode.txt": GERMAN.replace(";", "\t").encode("utf-16"),
    "big-endian.csv": ("\ufeff" + CSV).encode("utf-16-be"),
    "unmarked.csv": CSV.encode("utf-16-le"),
    "quick.csv.bz2": bz2.compress(CSV.encode(), 1),
    "german.csv": GERMAN,
    "declared.csv": "sep=|\n" + GERMAN.replace(";", "|"),
    "typed.csv": TYPED,
    "trailing.csv": CSV.replace("\n", ",\n"),
    "trailing-rows.csv": HEADER + ROWS.replace("\n", ",\n"),
    "trailing-header.csv": HEADER.replace("\n", ",\n") + ROWS,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.jsonl.bz2": bz2.compress(JSON_LINES.encode()),
    "packed.parquet.xz": lzma.compress(parquet()),
    "rows.jsonl": JSON_LINES,
    "array.json": "[\n" + ",\n".join(filter(None, JSON_LINES.split("\n"))) + "]",
    "table.parquet": parquet(),
    "it's [1]*.parquet": parquet(),
    "book.xlsx": workbook(margin=[None]),
    "weka.arff": ARFF,
}
NOTED = {
    "cp1252.csv": (GERMAN.encode("cp1252"), "read as cp1252"),
    "title.csv": ("Sales 2024\n\n" + CSV, "1 row above the table, from line 1 ('Sales 2024')"),
    "export.csv": ("Sales,,,,,\nBy,me,on,Monday,,\n,,,,,\n" + CSV, "2 rows above the table"),
    "title.xlsx": (workbook(above=[["Sales"], []]), "1 row above the table"),
    "blank.csv": (HEADER + ",,,,,\n" + ROWS + " , ,,,,\n", "2 rows with nothing"),
    "twice.csv": (CSV.replace("08,", HEADER + "08,"), "1 row repeating the column names"),
    "units.csv": (HEADER + ",,EUR,pieces,,\n" + ROWS, "row of units"),
    "comments.csv": ("#map:\n#  a: b\n" * 300 + '# "one, two\n' + CSV, "601 lines of comments above"),
    "fitting-comment.csv": ("#a,b,c,d,e,f\n" + CSV, "1 line of comments above"),
    "footer.csv": (CSV.replace("08,", "# late, or so\n08,") + "#end\n", "2 lines of comments"),
    "padded-footer.csv": (CSV + "# the end,,,,,\n", "1 row of comments"),
    "types.csv": (HEADER + "string,d,c,c,t,d\n" + ROWS, "1 row of units or descriptions"),
    "questions.csv": (
        HEADER + "Who?,Where?,Cost?,How many?,When?,Paid?\nQ1,Q2,Q3,Q4,Q5,Q6\n" + ROWS,
        "2 rows",
    ),
    "total.csv": (CSV + "Total,,1237.25,26,,\n", "skipped the last row"),
}


def assert_expected(table):
    assert table.names == tuple(EXPECTED)
    for name, expected in EXPECTED.items():
        np.testing.assert_array_equal(table.typed(name), expected, strict=True)
    assert table.text("id").tolist() == COLUMNS["id"]


@pytest.mark.parametrize("name", SAME)
def test_the_same_table(read, name):
    table = read(SAME[name], name)
    assert_expected(table)
    assert table.notes == ()


@pytest.mark.parametrize("name", NOTED)
def test_whatever_is_skipped_or_assumed_is_noted(read, name):
    content, words = NOTED[name]
    table = read(content, name)
    assert_expected(table)
    [note] = table.notes
    assert words in note


@pytest.mark.parametrize("name", ["plain.csv", "packed.csv.gz", "rows.jsonl", "book.xlsx", "weka.arff"])
def test_standard_input(monkeypatch, name):
    content = SAME[name].encode() if isinstance(SAME[name], str) else SAME[name]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_expected(read_table("-"))


def test_a_name_is_not_a_pattern(read, tmp_path):
    (tmp_path / "data1.parquet").write_bytes(parquet({"other": [1]}))
    assert_expected(read(parquet(), "data[1].parquet"))


@pytest.mark.parametrize("name", ["k.parquet", "k.jsonl", "k.arff", "k.xlsx"])
def test_what_a_format_types_as_text_stays_text(read, name):
    cells = ["2.1", "2.10", "3"]
    content = {
        "k.parquet": parquet({"k": cells}),
        "k.jsonl": "".join(f'{{"k": "{cell}"}}\n' for cell in cells),
        "k.arff": "@relation r\n@attribute k {2.1,2.10,3}\n@data\n2.1\n2.10\n3",
        "k.xlsx": sheet_of({f"A{row}": cell for row, cell in enumerate(["k", *cells], 1)}),
    }[name]
    assert read(content, name).typed("k").tolist() == cells
    assert read(content, name, types={"k": "number"}).typed("k").tolist() == [2.1, 2.1, 3]


def test_quotes_in_json_mean_text_only_beside_a_value_without_them(read):
    assert read('{"zip": "10115", "n": 1}', "k.jsonl").typed("zip").tolist() == ["10115"]
    assert read('{"price": "1.5", "n": "1"}', "k.jsonl").typed("price").tolist() == [1.5]


def arff(declaration, *rows):
    return f"@relation r\n@attribute\tx {declaration}\n@attribute y {{a,b}}\n@data\n" + "\n".join(rows)


@pytest.mark.parametrize(
    ("declaration", "cell", "expected"),
    [
        ("REAL", "00081", 81),
        ("string", "81", "81"),
        ('date "yy-MM-dd"', "20-02-13", date(2020, 2, 13)),
        ("DATE yyyyMMdd", "20200213", date(2020, 2, 13)),
        ("date 'MM/dd/yyyy'", "01/02/2020", date(2020, 1, 2)),
        ("date \"yyyy-MM-dd'T'HH:mm\"", "2020-02-13T00:00", date(2020, 2, 13)),
    ],
)
def test_declared_types_hold(read, declaration, cell, expected):
    assert read(arff(declaration, f"{cell},a"), "k.arff").typed("x").tolist() == [expected]


@pytest.mark.parametrize(
    ("declaration", "row", "words"),
    [
        ("real", "1 a", "line 5 .* spaces between its values"),
        ("real", "1,a,{2}", "line 5 .* ends in a weight"),
        ("real", "1,a,", "line 5 .* ends in a comma"),
        ("real", "one,a", "'one', which is not a number"),
        ("relational", "1,a", "line 2 .* table within a cell"),
        ("date yy-MM-dd", "52-01-02,a", "--first-year"),
        ("date yy-MM-dd", "2020,a", "cannot be read as the declared"),
    ],
)
def test_a_form_of_arff_that_cannot_be_read_is_named(read, declaration, row, words):
    with pytest.raises(InputError, match=words):
        read(arff(declaration, row), "k.arff").typed("x")


def sheet_of(cells, number_format="General"):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
        book.active[place].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("place", ["CU1000000", "XFD1048576", "XFD5000"])
def test_a_stray_cell_cannot_exhaust_memory(read, place):
    with pytest.raises(InputError, match="stray cell"):
        read(sheet_of({"A1": "k", "A2": 1, place: 1}), "k.xlsx")


@pytest.mark.parametrize("serial", [-1e20, 1e300, -1.0])
def test_an_impossible_date_gives_a_table_or_a_message(read, serial):
    try:
        assert len(read(sheet_of({"A1": "k", "A2": serial}, "yyyy-mm-dd"), "k.xlsx")) == 1
    except InputError as error:
        assert "not a workbook that can be opened" in str(error)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_small_file_cannot_fill_the_disk(read, monkeypatch, pack):
    monkeypatch.setattr(streams, "_ANY_RATIO_UP_TO", 1 << 20)
    with pytest.raises(InputError, match="unpack it first"):
        read(pack(b"a" * 2**20) * 1000)


def test_an_endless_line_is_refused(read):
    with pytest.raises(InputError, match="line of over 16 MB"):
        read("a" * (18 << 20))


def test_sheets(read):
    content = workbook(first_sheet=[["region", "boss"], ["North", "Ann"]])
    assert "such as 'Sales'" in read(content, "book.xlsx").notes[0]
    with pytest.raises(InputError, match=r"no column 'price'.*--sheet chooses another, such as 'Sales'"):
        read(content, "book.xlsx").find("price")
    assert_expected(read(content, "book.xlsx", sheet="sales"))
    with pytest.raises(InputError, match="no sheet 'Sale'; did you mean 'Sales'"):
        read(content, "book.xlsx", sheet="Sale")


def test_a_cover_sheet_is_passed_over_unless_it_is_a_list(read):
    content = workbook(first_sheet=[["Sales 2024"], [], ["Author", "Ann"], [None, "Prices are in euros."]])
    table = read(content, "book.xlsx")
    assert_expected(table)
    assert table.notes == ("read the sheet 'Sales'; --sheet chooses another, such as 'Sheet'",)
    assert read(workbook(first_sheet=[["id"], ["A7"]]), "book.xlsx", all_rows=True).names == ("id",)


@pytest.mark.parametrize(("epoch", "serial"), [(CALENDAR_WINDOWS_1900, 45321), (CALENDAR_MAC_1904, 43859)])
def test_a_date_that_lost_its_format_in_a_workbook_is_still_a_date(read, epoch, serial):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in [["mixed", "due", "Order date"], [date(2024, 1, 29), serial - 1, serial - 1], [serial] * 3]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    table, days = read(file.getvalue(), "book.xlsx"), [date(2024, 1, 29), date(2024, 1, 30)]
    assert table.typed("mixed").tolist() == table.typed("due", "date").tolist() == days
    assert (table.typed("due").tolist(), table.notes) == ([serial - 1, serial], ())
    assert table.typed("Order date").tolist() == days
    assert "--type 'Order date=number'" in table.notes[0]


def test_serial_numbers_in_text_are_dates_only_when_the_user_says_so(read):
    content = "day,n\n45321.5,1\n2024-02-01,2\n"
    with pytest.raises(InputError, match=r"row 1 .* serial numbers for dates, give --type day=date"):
        read(content).typed("day", "date")
    table = read("date,n\n45321,1\n")
    assert (table.typed("date").tolist(), "--type date=date" in table.notes[0]) == ([45321], True)
    found = read(content, types={"day": "date"}).typed("day").tolist()
    assert found == [datetime(2024, 1, 30, 12), datetime(2024, 2, 1)]


def test_keys_keep_every_digit(read):
    big = [2**53, 2**53 + 1, None]
    for table in (
        read(parquet({"k": big}), "k.parquet"),
        read('{"k": 9007199254740992}\n{"k": 9007199254740993}\n{}', "k.jsonl"),
    ):
        assert (table.text("k").tolist(), table.typed("k").tolist()) == ([*map(str, big[:2]), None], big)


def test_floats_read_as_a_spreadsheet_shows_them(read):
    table = read(parquet({"k": [12.0, -0.0, float("nan"), 100.05]}), "k.parquet", decimal=",")
    assert table.text("k").tolist() == ["12", "0", None, "100.05"]
    assert table.typed("k")[3] == 100.05


def test_json_keys_are_data(read):
    table = read('{"a/b": 1, "A\'": [1, 2], "a\'": "x", "$.*": null}', "k.jsonl")
    assert {n: table.text(n)[0] for n in table.names} == {"a/b": "1", "A'": "[1,2]", "a'": "x", "$.*": None}


@pytest.mark.parametrize(
    "option",
    [{"encoding": "base64"}, {"encoding": "latin-99"}, {"encoding": "unicode_escape"}, {"separator": "::"}],
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option.values()))):
        ReadOptions(**option)


@pytest.mark.parametrize("word", ["£5", "café", "ÄÖÜ", "Größe"])
def test_windows_1252_is_never_taken_for_another_encoding(read, word):
    assert read(f"x,n\n{word},1\n{word},2\n".encode("cp1252"), header=True).text("x")[0] == word


def test_any_other_encoding_is_refused_or_noted(read):
    assert "--encoding" in read("город\nМосква\n".encode("cp1251")).notes[0]
    with pytest.raises(InputError, match=r"not UTF-8 or Windows-1252 text.*--encoding"):
        read("city\n東京、大阪\n".encode("shift_jis"))


def test_other_encodings_are_named(read):
    assert read("город\nМосква\n".encode("cp1251"), encoding="cp1251").text("город").tolist() == ["Москва"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("block", [16, 17, 18])
def test_the_encoding_is_recognised_however_late_it_shows(read, monkeypatch, encoding, block):
    monkeypatch.setattr(streams, "_BLOCK", block)
    words = [f"w{n}" for n in range(40)] + ["é€" * n for n in range(1, 9)]
    assert read("\n".join(["x", *words]).encode(encoding)).text("x").tolist() == words


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", bytes(1000), "not text"),
        ("a.csv.gz", SAME["packed.csv.gz"][:-12], "cut short"),
        ("a.parquet", parquet()[:-12], "cannot read .*a.parquet"),
        ("a.xlsx", workbook()[:-40], "not a workbook"),
        ("a.jsonl", JSON_LINES[:-12], "row 4 is not a JSON object"),
        ("a.jsonl", '{"a": 1}\n[1]\n', "row 2 is not a JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}\n', "one key twice"),
        ("a.json", '[{"a": 1},', "JSON"),
        ("a.arff", ARFF + "1,50%d,1,1,?,true\n", "not valid ARFF.* line 15"),
    ],
    ids=range(10),
)
def test_a_damaged_file_is_refused(read, name, content, words):
    with pytest.raises(InputError, match=words):
        read(content, name)


def test_nothing_is_left_behind_or_installed(tmp_path):
    (path := tmp_path / "a.csv").write_text("a\n1\n")
    table = read_table(path, ReadOptions())
    folder = table.source.database.folder
    assert table.source.database.rows("SELECT current_setting('autoinstall_known_extensions')") == [(False,)]
    del table
    gc.collect()
    assert not folder.exists()
