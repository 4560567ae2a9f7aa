from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aether._errors import InputError
from aether._files import read_table


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def cells(path):
    table = read_table(path)
    return {name: table.typed(name).tolist() for name in table.names}


def test_a_folder_gives_the_rows_that_pyarrow_reads(tmp_path):
    folder = tmp_path / "model=gpt2" / "_run"
    write(folder / "year=2023" / "city=New%20York" / "part.parquet", model=["a"], file_index=[7])
    write(folder / "year=2024" / "city=__HIVE_DEFAULT_PARTITION__" / "000000_0", model=["b"], file_index=[8])
    write(tmp_path / "far" / "city=Rome" / "part.parquet", model=["c"], file_index=[9])
    (folder / "year=2025").symlink_to(tmp_path / "far")
    for ignored in ("_temporary/0/part.parquet", ".trash/part.parquet"):
        write(folder / ignored, model=["a"], file_index=[7])
    (folder / "._part.parquet").write_bytes(b"\0\5\26\7")
    (folder / "_SUCCESS").touch()
    expected = {
        "model": ["a", "b", "c"],
        "file_index": [7, 8, 9],
        "year": [2023, 2024, 2025],
        "city": ["New York", None, "Rome"],
    }
    assert cells(folder) == expected
    assert pq.read_table(folder).select(["file_index", "year"]).to_pydict().items() <= expected.items()


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ("_delta_log/0.json", "Delta"),
        ("inner/_delta_log/0.json", "Delta"),
        ("metadata/1.metadata.json", "Iceberg"),
    ],
)
def test_a_table_with_a_log_is_refused(tmp_path, log, words):
    write(tmp_path / "old.parquet", a=[1])
    write(tmp_path / log, a=[1])
    with pytest.raises(InputError, match=words):
        read_table(tmp_path)


@pytest.mark.parametrize(("target", "words"), [(".", "holds it"), ("gone", "link to nothing")])
def test_a_broken_link_is_refused(tmp_path, target, words):
    write(tmp_path / "part.parquet", a=[1])
    (tmp_path / "b=1").symlink_to(target)
    with pytest.raises(InputError, match=words):
        read_table(tmp_path)


def wide(*numbers):
    return pa.array([number and Decimal(number) for number in numbers], pa.decimal256(76, 38))


def test_a_wide_decimal_keeps_every_digit(tmp_path):
    long, fine = [10**18 + 1, None, -(10**18) - 2], ["0.1000000000000000000001", "120.5", "0"]
    write(tmp_path / "year=2024" / "part.parquet", k=wide(*long), price=wide(*fine))
    assert cells(tmp_path) == {"k": long, "price": [0.1, 120.5, 0], "year": [2024] * 3}
    assert read_table(tmp_path).text("price").tolist() == fine


@pytest.mark.parametrize(
    "parts",
    [[wide(10**18 + 1)], [[10**18 + 1], [1.5]], [[2**24 + 1], pa.array([1.5], pa.float32())]],
    ids=["wide", "double", "float"],
)
def test_digits_are_never_lost_silently(tmp_path, monkeypatch, parts):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)  # as if PyArrow were not installed
    for i, part in enumerate(parts):
        write(tmp_path / f"{i}.parquet", k=part)
    with pytest.raises(InputError, match="column 'k' would lose digits"):
        cells(tmp_path)


def test_small_numbers_may_differ_in_type(tmp_path):
    write(tmp_path / "0.parquet", k=[1], w=wide(5))
    write(tmp_path / "1.parquet", k=[1.5], w=wide(6))
    assert cells(tmp_path) == {"k": [1, 1.5], "w": [5, 6]}
