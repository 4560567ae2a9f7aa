"""Imports run one way, and `import aether` stays light."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "aether"

# A module may import from its own layer and from later ones. What is not listed, like _errors, comes last.
LAYERS = [
    {"__init__", "__main__", "_cli", "sklearn", "strategies", "examples"},
    {"_auditing"},
    {"_evaluating"},
    {"_tables"},
    {"_scoring"},
    {"_engines"},
    {"_files"},
    {"_suites"},
    {"_discovery"},
    {"_programs"},
    {"_learning"},
    {"_models"},
    {"_proving"},
    {"_search"},
    {"_rules"},
    {"_language"},
    {"domains"},
    {"_orbits"},
]


def imports(source, package):
    """Every dotted name that the source imports, inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def depth(name):
    part = (name + ".").split(".")[1]
    if part not in {path.stem for path in PACKAGE.iterdir()}:
        part = "__init__"  # the package itself, or a public name that it lists
    return next((i for i, layer in enumerate(LAYERS) if part in layer), len(LAYERS))


def upward_imports(source, module):
    names = imports(source, module.rpartition(".")[0])
    return [name for name in names if name.split(".")[0] == "aether" and depth(name) < depth(module)]


def test_imports_run_one_way():
    sources = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path.read_text("utf-8")
        for path in PACKAGE.rglob("*.py")
    }
    assert "aether._orbits.bounds" in sources
    found = [
        f"{module} imports {name}"
        for module, text in sources.items()
        for name in upward_imports(text, module)
    ]
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        "import aether._cli.main",
        "import aether",
        "from aether import _cli",
        "from aether import Ratio",
        "from .._cli.main import main",
        "def late():\n    from aether._cli import main",
    ],
)
def test_an_upward_import_is_noticed(source):
    assert upward_imports(source, "aether._orbits.bounds")
    assert not upward_imports(source, "aether._cli.main")


def test_importing_aether_loads_only_attrs_and_numpy():
    # NumPy's compiled modules register Cython's runtime, which has no spec because nothing imports it.
    script = (
        "import sys, attrs, numpy; old = set(sys.modules); from aether import *;"
        "print(*(name for name in set(sys.modules) - old if sys.modules[name].__spec__))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = {name.split(".")[0] for name in run.stdout.split()}
    assert loaded - sys.stdlib_module_names - {"attr", "attrs", "numpy"} == {"aether"}


def test_the_names_that_type_checkers_see_are_the_ones_that_load():
    import aether

    declared = [
        name for name in imports((PACKAGE / "__init__.py").read_text("utf-8"), "") if "aether" in name
    ]
    assert sorted(name.rpartition(".")[2] for name in declared) == aether.__all__
    for module, _, name in (name.rpartition(".") for name in declared):
        assert getattr(aether, name) is getattr(sys.modules[module], name)


@pytest.mark.parametrize("file", ["bounds.py", "ratio.py"])
def test_code_under_contract_is_plain_python(file):
    # CrossHair confirms false claims about code that calls NumPy or a compiled kernel.
    names = imports((PACKAGE / "_orbits" / file).read_text("utf-8"), "aether._orbits")
    beyond = [name for name in names if name.split(".")[0] not in {*sys.stdlib_module_names, "attrs"}]
    assert all(name.startswith(("aether._errors.", "aether._orbits.ratio.")) for name in beyond), beyond
