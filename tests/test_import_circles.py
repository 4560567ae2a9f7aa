"""No module needs itself, however indirectly. Imports in functions count; those for types alone do not."""

import graphlib
import re

import pytest

from tests.test_layers import PACKAGE, imports

FOR_TYPES = re.compile(r"^if TYPE_CHECKING:\n(?:(?: .*)?\n)+", re.MULTILINE)


def needs(sources):
    """For each module, those that it imports."""

    def needed(module, source):
        for name in imports(FOR_TYPES.sub("if True:\n    pass\n", source), module.rpartition(".")[0]):
            parent = name.rpartition(".")[0]
            found = (
                each for each in (name, f"{name}.__init__", parent, f"{parent}.__init__") if each in sources
            )
            yield next(found, None)

    return {module: set(needed(module, source)) - {None} for module, source in sources.items()}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def test_there_is_no_circle():
    graph = needs({name_of(path): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")})
    assert "aether._rules.saved" in graph["aether._rules.certificate"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_circle_through_a_function_is_noticed():
    sources = {"p.a": "from p.b import late", "p.b": "def late():\n    from . import a"}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(needs(sources)).prepare()
