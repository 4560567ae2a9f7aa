"""A name has one meaning and one home."""

import ast
from collections import defaultdict

from tests.test_import_circles import name_of
from tests.test_layers import PACKAGE

MODULES = {name_of(path): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def shared_class_names(modules):
    """`Column` and `_Column` count as one name."""
    homes = defaultdict(list)
    for module, tree in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
    return {name: found for name, found in homes.items() if len(found) > 1}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


def stray_imports(modules):
    """Names that are private to another module, or that it only imports itself. A package may pass one on."""
    passing = {(module, name) for module, tree in modules.items() for _, name in imported(tree.body)}
    return [
        f"{module} imports {name} from {source}"
        for module, tree in modules.items()
        for source, name in imported(ast.walk(tree))
        if source in modules and (name.startswith("_") or (source, name) in passing)
    ]


def test_no_two_classes_share_a_name():
    assert "aether._models.certificate" in MODULES
    assert shared_class_names(MODULES) == {}


def test_each_name_is_imported_from_its_home():
    assert stray_imports(MODULES) == []


def test_a_shared_name_and_a_stray_import_are_noticed():
    sources = {
        "a": "class Row: ...\n_secret = 1",
        "b": "from a import Row\nclass _Row: ...",
        "c": "from b import Row\ndef late():\n    from a import _secret",
    }
    modules = {name: ast.parse(source) for name, source in sources.items()}
    assert shared_class_names(modules) == {"Row": ["a", "b"]}
    assert stray_imports(modules) == ["c imports Row from b", "c imports _secret from a"]
