"""Runs strict mypy on `user.py`, away from the checkout, against whichever aether an interpreter has."""

import shutil
import subprocess
import sys
from pathlib import Path


def check_types(python, folder, cache):
    shutil.copy(Path(__file__).with_name("user.py"), folder)
    options = ["--strict", "--disallow-any-expr", "--config-file=", f"--cache-dir={cache}"]
    command = [sys.executable, "-m", "mypy", *options, f"--python-executable={python}", "user.py"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert run.stdout.startswith("Success: no issues found in 1 source file"), run.stdout + run.stderr
