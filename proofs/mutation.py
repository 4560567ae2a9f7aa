"""`make mutate`: run mutmut on a copy of the checkout, and fail on a survivor not known to be harmless.

Arguments narrow the run to some modules, as in `python -m proofs.mutation bounds ratio`.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

ROOT = Path(__file__).parent.parent
PLAN = tomllib.loads((ROOT / "proofs/mutation.toml").read_text("utf-8"))
PROPERTIES = {"property", "cached_property", "functools.cached_property"}
CAUGHT = {"killed", "segfault"}
# A timeout must be listed too, since a busy machine or a deadlock would pass for an endless loop.
EXCUSES = {"survived": "equivalent", "timeout": "endless"}


class ExposeProperties(ast.NodeTransformer):
    """mutmut skips decorated functions, so `@property def f` becomes `def f` and `f = property(f)`."""

    def visit_FunctionDef(self, node):
        if len(node.decorator_list) != 1 or ast.unparse(node.decorator_list[0]) not in PROPERTIES:
            return node
        decorator = ast.unparse(node.decorator_list.pop())
        return [node, *ast.parse(f"{node.name} = {decorator}({node.name})").body]


def copy_checkout(folder, modules):
    for name in ("aether", "proofs", "tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = [f"aether/{module.replace('.', '/')}.py" for module in modules]
    for file in files:
        tree = ExposeProperties().visit(ast.parse((folder / file).read_text("utf-8")))
        (folder / file).write_text(ast.unparse(tree), "utf-8")
    options = [
        f"{key} = {json.dumps(value)}" for key, value in {**PLAN["mutmut"], "only_mutate": files}.items()
    ]
    project = [(ROOT / "pyproject.toml").read_text("utf-8"), "[tool.mutmut]", *options]
    (folder / "pyproject.toml").write_text("\n".join(project), "utf-8")


def mutmut(folder, *arguments):
    command = [sys.executable, "-m", "mutmut", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        sys.exit(f"mutmut {arguments[0]} failed:\n{done.stdout[-6000:]}{done.stderr}")
    return done.stdout


def run(folder, patterns):
    """The status of each mutant that matches a pattern."""
    mutmut(folder, "run", f"--max-children={os.environ.get('JOBS', os.cpu_count())}", *patterns)
    results = dict(line.strip().split(": ") for line in mutmut(folder, "results", "--all=true").splitlines())
    matches = {pattern: [name for name in results if fnmatchcase(name, pattern)] for pattern in patterns}
    if idle := [pattern for pattern, names in matches.items() if not names]:
        sys.exit(f"Nothing was mutated for {idle}; update proofs/mutation.toml.")
    return {name: results[name] for names in matches.values() for name in names}


def change(folder, name):
    """The mutated line, before and after."""
    diff = mutmut(folder, "show", name).partition("@@")[2].splitlines()
    return [" ".join(line[1:].strip() for line in diff if line.startswith(sign)) for sign in "-+"]


def is_listed(kind, name, before, after):
    return any(
        before[:at] + new + before[at + len(entry["old"]) :] == after
        for entry in PLAN[kind]
        if any(fnmatchcase(name, f"*{function}__mutmut_*") for function in entry["in"])
        for at in range(len(before))
        if before.startswith(entry["old"], at)
        for new in entry["new"]
    )


def main(names):
    targets = {
        key: value for key, value in PLAN["targets"].items() if not names or key.split(".")[-1] in names
    }
    if names and len(targets) != len(names):
        sys.exit(f"Choose among {', '.join(key.split('.')[-1] for key in PLAN['targets'])}.")
    patterns = [f"aether.{module}.*{name}__mutmut_*" for module, listed in targets.items() for name in listed]
    totals = Counter()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        copy_checkout(folder, targets)
        print("Running the tests against each mutant. This takes some minutes.", flush=True)
        for name, status in run(folder, patterns).items():
            if status not in CAUGHT:
                before, after = change(folder, name)
                if status in EXCUSES and is_listed(EXCUSES[status], name, before, after):
                    status = EXCUSES[status]
                else:
                    print(f"{name}: {status}\n  - {before}\n  + {after}")
            totals[status] += 1
    print(
        f"{totals.total()} mutants:", ", ".join(f"{count} {status}" for status, count in totals.most_common())
    )
    return 0 if set(totals) <= {*CAUGHT, *EXCUSES.values()} else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
