"""Prints pip constraints that pin each dependency of aether's users to the lowest version declared."""

import re
import sys
import tomllib
from pathlib import Path

# These serve the project's own work, so any version will do.
TOOLS = {"test", "mutate", "benchmarks"}

project = tomllib.loads(Path(__file__).parent.with_name("pyproject.toml").read_text("utf-8"))["project"]
extras = [
    each for name, extra in project["optional-dependencies"].items() if name not in TOOLS for each in extra
]
for requirement in [*project["dependencies"], *extras]:
    if bound := re.match(r"([\w.-]+)[^;]*?[>=~]=\s*([\w.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
    elif not requirement.startswith(f"{project['name']}["):
        sys.exit(f"pyproject.toml: give {requirement!r} a lower bound, as in name>=1.2")
