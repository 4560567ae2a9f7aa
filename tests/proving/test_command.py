import json
import sys

import pytest
from click.testing import CliRunner

from aether._cli.main import main

SOURCE = """
from typing import Annotated
Grams = Annotated[int, range(10**6)]

def heavy(grams: Grams): return grams > 2000
def drifted(grams: Grams): return grams > 2000 and grams != 777_777
def hashed(grams: Grams): return grams > 2000 and id(grams) != 0
def monotone(grams, is_heavy): return is_heavy or grams < 5000
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "parcels.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda line: CliRunner().invoke(main, line.split())
    sys.modules.pop("parcels", None)


def test_saved_rules_guard_a_function(run):
    assert "Proved over all paths" in run("discover parcels:heavy --prove --in-process --out r.json").stdout
    lines = ["parcels:heavy", "r.json", "--always parcels:monotone", "parcels:drifted", "parcels:hashed", ""]
    assert [run(f"prove r.json {line}").exit_code for line in lines] == [0, 0, 0, 1, 3, 2]
    found = json.loads(run("prove r.json parcels:drifted --json").stdout)
    assert (found["result"], found["point"], found["actual"]) == ("counterexample", "777777", False)


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    (bad := tmp_path / "bad.json").write_text("{")
    for arguments in (["prove", str(bad), str(bad)], ["edit", str(bad), str(bad)]):
        assert f"cannot read {bad}" in CliRunner().invoke(main, arguments).stderr
