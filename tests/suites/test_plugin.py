"""`pytest --aether` explains failures, changes no outcome, and costs nothing unless asked for."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import aether
from aether._suites.junit import read_results

SUITE = """
import pytest

@pytest.fixture(params=[int, float])
def kind(request):
    return request.param

@pytest.mark.parametrize("size", [1, 8, 64, 128])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_sum(dtype, size, kind):
    if dtype == "f8" and size == 1:
        pytest.skip()
    assert not (dtype == "f2" and size >= 64)

@pytest.mark.parametrize("handle", [object(), object()])
@pytest.mark.parametrize("options", [{"fast": fast, "mode": mode} for fast in (True, False) for mode in "rw"])
def test_open(options, handle):
    assert options["fast"] or options["mode"] == "r"
"""


def run(folder, source, *options):
    (folder / "test_it.py").write_text(source)
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(Path(aether.__file__).parents[1])}
    command = [sys.executable, "-m", "pytest", "-p", "aether._suites.plugin", "-q", "--tb=no", *options]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("options", [(), ("-p", "xdist.plugin", "-n", "2")])
def test_parametrised_failures_are_explained(tmp_path, options):
    done = run(tmp_path, SUITE, "--aether", "--junitxml=report.xml", *options)
    assert "test_it.py::test_sum: 4 of 22 failed\n    fails if dtype = f2 and size >= 64\n" in done.stdout
    assert "    fails if not options.fast and options.mode = w\n" in done.stdout
    assert done.returncode == 1 and "6 failed, 24 passed, 2 skipped" in done.stdout
    names = {name for result in read_results(tmp_path / "report.xml") for name in result.parameters}
    assert {"dtype", "size", "kind", "options.mode"} <= names


def test_nothing_is_imported_unless_asked_for(tmp_path):
    source = """
import sys
def test_light():
    loaded = {name for name in sys.modules if name.split(".")[0] in ("aether", "numpy", "attrs")}
    assert loaded == {"aether", "aether._suites", "aether._suites.plugin"}
"""
    assert run(tmp_path, source).returncode == 0


def test_a_failing_property_is_explained_on_its_own_strategies(tmp_path):
    source = """
import pytest
from hypothesis import assume, given, note, strategies as st

@pytest.fixture(scope="module")
def limit():
    return 12

class TestIt:
    @given(n=st.integers(0, 20), fast=st.booleans())
    def test_it(self, limit, n, fast):
        note("noted")
        assume(n != 3)
        assert not (fast and n >= limit)
"""
    done = run(tmp_path, source, "--aether")
    assert "    fails if n >= 12 and fast\n        smallest: {'n': 12, 'fast': True}\n" in done.stdout
    assert done.returncode == 1 and "1 failed" in done.stdout
