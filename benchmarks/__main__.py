"""Measure the figures in docs/benchmarks again: `DATA=folder python -m benchmarks [WORD...]`.

A page marks each set of figures with a pair of comments. Between them stand one command and its output.
With words, only the commands that hold one of them are run.
"""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from string import Template

ROOT = Path(__file__).parent.parent
FIGURES = re.compile(
    r"<!-- figures -->\n```sh\n(?P<command>python -m benchmarks\..*?)\n```\n"
    r"(?P<output>(?s:.*?))<!-- /figures -->"
)
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")


def measure(command: str) -> str | None:
    """What the command prints, or None with the reason on standard error."""
    try:
        arguments = [Template(word).substitute(os.environ) for word in shlex.split(command)[1:]]
    except KeyError as variable:
        print(f"    not run: set the variable {variable}", file=sys.stderr)
        return None
    start = time.monotonic()
    run = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, text=True
    )
    print(
        f"    {'failed' if run.returncode else 'done'} in {time.monotonic() - start:.0f} s", file=sys.stderr
    )
    return None if run.returncode else run.stdout


def replace_output(page: Path, command: str, output: str) -> None:
    text = page.read_text(encoding="utf-8")
    start, end = next(block for block in FIGURES.finditer(text) if block["command"] == command).span("output")
    page.write_text(f"{text[:start]}\n{output.strip()}\n\n{text[end:]}", encoding="utf-8")


def regenerate(pages: Sequence[Path], words: Sequence[str]) -> list[str]:
    """Rewrite the figures. Returns the commands that gave none, whose old figures stay."""
    kept = []
    for page in pages:
        for command, _ in FIGURES.findall(page.read_text(encoding="utf-8")):
            if words and not any(word in command for word in words):
                continue
            print(f"{page.name}: {command}", file=sys.stderr)
            output = measure(command)
            if output is None:
                kept.append(command)
            else:
                replace_output(page, command, output)
    return kept


if __name__ == "__main__":
    if stale := regenerate(sorted((ROOT / "docs" / "benchmarks").glob("*.md")), sys.argv[1:]):
        sys.exit("These keep their old figures:\n" + "\n".join(stale))
