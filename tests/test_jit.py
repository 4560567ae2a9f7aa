"""The cache of machine code follows every source of a kernel, and is never the reason that a run fails."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from aether._jit import kernel, lean_kernel
from aether._jit.instructions import LANES, between, bits_of, double_of, lanes_of, load, popcount, store

INNER = "from aether._jit import lean_kernel\n@lean_kernel\ndef inner(x):\n    return x + {}\n"
OUTER = """
from aether._jit import lean_kernel
from constants import FACTOR
from inner import inner
@lean_kernel
def outer(x):
    return FACTOR * inner(x)
"""
RUN = "import sys; from outer import outer; print(outer(1), int('numba' not in sys.modules))"


@pytest.fixture
def run(tmp_path):
    """Install three modules and call the kernel in a new process: its result, and if it did without numba."""

    def run(install="first", added=1, factor=10):
        folder = tmp_path / install
        folder.mkdir(exist_ok=True)
        sources = {"inner": INNER.format(added), "outer": OUTER, "constants": f"FACTOR = {factor}"}
        for name, text in sources.items():
            (folder / f"{name}.py").write_text(text)
        path = os.pathsep.join([str(folder), *sys.path])
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": path}
        printed = subprocess.check_output([sys.executable, "-B", "-c", RUN], env=environment, text=True)
        return tuple(map(int, printed.split()))

    return run


def test_the_cache_follows_content_and_outlives_damage(run, tmp_path):
    assert run() == (20, 0)
    assert run(added=2) == (30, 0)
    assert run(factor=11) == (22, 0)
    for file in (tmp_path / "cache").rglob("*.kernel"):
        file.write_bytes(file.read_bytes()[:-8] + b"damaged!")
    assert run() == (20, 0)
    assert run(install="second") == (20, 1)
    for file in list((tmp_path / "cache").rglob("*.kernel")):  # neither readable nor writable, even by root
        file.unlink()
        file.mkdir()
    assert run() == (20, 0)


class Scaled(NamedTuple):
    rows: np.ndarray
    factor: float


@lean_kernel
def corner(table, offset):
    return table.rows[-1, -1] * table.factor + offset, table.rows.size


@lean_kernel
def instructions(word, number):
    return popcount(word), bits_of(number), double_of(word)


@lean_kernel
def mingle(table):
    a, b = load(table, 0), load(table, 1)
    store(table, 2, (a + b) ^ (a & b) << lanes_of(3) | a >> lanes_of(60))


@lean_kernel
def middling(values):
    return between(values, 3, 0.0, 1.0)


@kernel
def total(step):
    return np.zeros(3).sum() + len(range(0, 6, step))


def test_a_kernel_is_compiled_anew_for_each_type_and_layout():
    rows = np.arange(12.0).reshape(3, 4)
    for each in (
        rows,
        rows[:, ::-2],
        rows.T,
        rows.astype(np.int32),
        rows[:2],
        np.broadcast_to(rows[0], (2, 4)),
    ):
        assert corner(Scaled(each, 2.0), 1) == (2 * each[-1, -1] + 1, each.size)


def test_an_argument_or_a_step_that_fails_raises_an_error():
    with pytest.raises(OverflowError):
        corner(Scaled(np.ones((1, 1)), 2.0), 2**70)
    for strange in ([1], None, "1", np.array([1], object)):
        with pytest.raises(TypeError, match="a kernel cannot take"):
            corner(Scaled(np.ones((1, 1)), 2.0), strange)
    with pytest.raises(TypeError, match="from a named tuple"):
        corner(Scaled(np.ones((1, 1)), 2), 1)
    assert total(2) == 3
    with pytest.raises(RuntimeError, match="total failed"):
        total(0)


@pytest.mark.parametrize("word", [0, 5, -(2**62), 2**62 + 1])
def test_an_instruction_does_what_its_body_says(word):
    assert instructions(word, word / 3) == (popcount(word), bits_of(word / 3), double_of(word))


def test_lanes_do_what_arrays_do():
    compiled, plain = (np.random.default_rng(0).integers(-(2**62), 2**62, (3, LANES)) for _ in range(2))
    mingle(compiled)
    mingle.__wrapped__(plain)
    assert compiled.tolist() == plain.tolist()


def test_values_are_compared_as_arrays_compare_them():
    values = np.random.default_rng(0).choice([np.nan, -np.inf, -1, 0, 0.5, 1, 2], 70)
    assert middling(values) == middling.__wrapped__(values) != 0
