"""`make mutate`: run mutmut on a copy of the checkout, and fail on a survivor not known to be harmless.

Arguments narrow the run to mutants whose names match, as in `python -m proofs.mutation '*bounds*'`.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROPERTIES = {"property", "cached_property", "functools.cached_property"}
# A mutant that hangs or crashes has been noticed just as well.
CAUGHT = {"killed", "timeout", "segfault"}


class ExposeProperties(ast.NodeTransformer):
    """mutmut skips decorated functions, so `@property def f` becomes `def f` and `f = property(f)`."""

    def visit_FunctionDef(self, node):
        if len(node.decorator_list) != 1 or ast.unparse(node.decorator_list[0]) not in PROPERTIES:
            return node
        decorator = ast.unparse(node.decorator_list.pop())
        return [node, *ast.parse(f"{node.name} = {decorator}({node.name})").body]


def copy_checkout(folder):
    for name in ("aether", "proofs", "tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    for name in read_toml("pyproject.toml")["tool"]["mutmut"]["only_mutate"]:
        tree = ExposeProperties().visit(ast.parse((folder / name).read_text("utf-8")))
        (folder / name).write_text(ast.unparse(tree), "utf-8")


def read_toml(name):
    return tomllib.loads((ROOT / name).read_text("utf-8"))


def mutmut(folder, *arguments):
    command = [sys.executable, "-m", "mutmut", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        sys.exit(f"mutmut {arguments[0]} failed:\n{done.stdout[-6000:]}{done.stderr}")
    return done.stdout


def changed_lines(folder, name):
    diff = mutmut(folder, "show", name).partition("@@")[2].splitlines()
    return [[line[1:].strip() for line in diff if line.startswith(sign)] for sign in "-+"]


def main(patterns):
    harmless = read_toml("proofs/equivalent_mutants.toml")["mutant"]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        copy_checkout(folder)
        print("Running the tests against each mutant; this takes a few minutes.", flush=True)
        mutmut(folder, "run", f"--max-children={os.environ.get('JOBS', os.cpu_count())}", *patterns)
        results = dict(
            line.strip().split(": ") for line in mutmut(folder, "results", "--all=true").splitlines()
        )
        if patterns:
            results = {name: status for name, status in results.items() if status != "not checked"}
        totals = Counter()
        for name, status in results.items():
            if status not in CAUGHT:
                before, after = map(" ".join, changed_lines(folder, name))
                if status == "survived" and any(is_listed(entry, name, before, after) for entry in harmless):
                    status = "equivalent"
                else:
                    print(f"{name}: {status}\n  - {before}\n  + {after}")
            totals[status] += 1
    print(
        f"{len(results)} mutants:", ", ".join(f"{count} {status}" for status, count in totals.most_common())
    )
    return 0 if results and set(totals) <= CAUGHT | {"equivalent"} else 1


def is_listed(entry, name, before, after):
    return f"{entry['function']}__mutmut_" in name and any(
        before.replace(entry["old"], new, 1) == after for new in entry["new"]
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
