import numpy as np
import pytest
from click.testing import CliRunner

from aether._cli.main import main


@pytest.fixture(scope="session")
def loans():
    """Columns of a table with a gap now and then, and a label `late`."""

    def make(rows, seed=0):
        random = np.random.default_rng(seed)
        income, job = random.integers(10, 200, rows), random.choice(["fixed", "casual", "retired"], rows)
        debt = np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 50, rows))
        risk = 0.05 + 0.45 * (income < 60) + 0.25 * (job == "casual") + 0.2 * (debt > 30)
        return {
            "income": income,
            "job": job,
            "debt": debt,
            "late": np.where(random.random(rows) < risk, "yes", "no"),
        }

    return make


@pytest.fixture
def aether(tmp_path, monkeypatch):
    """Runs a command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
