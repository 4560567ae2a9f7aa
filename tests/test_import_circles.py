"""No module needs itself, however indirectly. Imports in functions count, and so do those for types alone."""

import graphlib

import pytest

from tests.test_layers import PACKAGE, imports


def needs(sources):
    """For each module, those that it imports."""

    def needed(module, source):
        for name in imports(source, module.rpartition(".")[0]):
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
    assert "aether._rules.saved" in graph["aether._models.certificate"]
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("opening", ["def late():", "if TYPE_CHECKING:"])
def test_a_circle_through_a_function_or_for_types_alone_is_noticed(opening):
    sources = {"p.a": "from p.b import late", "p.b": f"{opening}\n    from . import a"}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(needs(sources)).prepare()
