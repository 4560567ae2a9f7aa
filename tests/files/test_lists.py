import gzip

import openpyxl
import pytest

from aether._files import ReadOptions, read_list

VALUES = ["A7", "#1", "Total", "12", "13", "14", "15"]


def values(path, column=None):
    table, name = read_list(path, ReadOptions(), column)
    return table.text(name).tolist()


@pytest.mark.parametrize("name", ["gold.txt", "gold.txt.gz", "GOLD.CSV", "gold.list", "gold", "gold.tsv.gz"])
def test_every_line_is_a_value_whatever_the_name(tmp_path, name):
    content = "\n".join(VALUES).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    assert values(tmp_path / name) == VALUES


def test_plain_lines_keep_their_commas_and_quotes(tmp_path):
    (path := tmp_path / "gold.list").write_text('Smith, J\n"Doc" Lee, A\n')
    assert values(path) == ["Smith, J", '"Doc" Lee, A']


def test_every_row_of_a_workbook_is_a_value(tmp_path):
    book = openpyxl.Workbook()
    for value in VALUES:
        book.active.append([value])
    book.save(path := tmp_path / "gold.xlsx")
    assert values(path) == VALUES


def test_no_row_below_a_named_header_is_skipped(tmp_path):
    (path := tmp_path / "gold.csv").write_text("code,n\nA7,\n12,1\n13,2\n14,3\n15,4\n# 9,\nTotal,10\n")
    assert values(path, "code") == ["A7", "12", "13", "14", "15", "# 9", "Total"]
