"""The cache of machine code follows every source of a kernel, and is never the reason that a run fails."""

import os
import subprocess
import sys

import pytest

INNER = "from aether._jit import kernel\n@kernel\ndef inner(x):\n    return x + {}\n"
OUTER = """
from aether._jit import kernel
from constants import FACTOR
from inner import inner
@kernel
def outer(x):
    return FACTOR * inner(x)
"""
RUN = "from outer import outer; print(outer(1), sum(outer.stats.cache_hits.values()))"


@pytest.fixture
def run(tmp_path):
    """Install three modules and call the kernel in a new process: its result, and whether it was cached."""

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
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(b"")
    assert run() == (20, 0)
    assert run(install="second") == (20, 1)
    for file in list((tmp_path / "cache").rglob("*.nbi")):  # neither readable nor writable, even by root
        file.unlink()
        file.mkdir()
    assert run() == (20, 0)
