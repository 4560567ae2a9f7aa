import csv
import io

import numpy as np
import pytest

from aether._files.writing import write_csv, write_header


def written(names, columns, file=None):
    write_header(file := file or io.StringIO(), names)
    write_csv(file, columns)
    return list(csv.reader(io.StringIO(file.getvalue())))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1"])
def test_a_formula_stays_text(text):
    assert written([text], [[text]]) == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["-1.5", "+3", "-1e-05", "-", "+", "a=b", 'say "hi", twice\nor\rso'])
def test_other_text_is_unchanged(text):
    assert written(["a"], [[text]])[1] == [text]


def test_no_other_separator_starts_a_cell():
    write_csv(file := io.StringIO(), [["a", "x;=1"]])
    assert file.getvalue() == 'a\n"x;=1"\n'


def test_values_of_any_type():
    columns = [
        np.array([-np.inf, np.nan]),
        np.array(["2024-01-02", "NaT"], "datetime64[D]"),
        [True, 1],
        [None, "x"],
    ]
    assert written("abcd", columns)[1:] == [["-inf", "2024-01-02", "True", ""], ["", "", "1", "x"]]


def test_a_terminal_is_shown_control_characters():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    assert written(["a"], [["\x1b[2J"]], Terminal())[1] == ["\\x1b[2J"]


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="one length"):
        written("ab", [[1], [1, 2]])
