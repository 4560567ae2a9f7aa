"""Generated Python as a module that stands alone, with a copy of each of our functions that it calls."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import TypeGuard

from aether._language.operations import OPERATIONS
from aether._rules import python_helpers


def _is_ours(value: object) -> TypeGuard[Callable[..., object]]:
    is_defined = callable(value) and isinstance(inspect.unwrap(value), FunctionType | type)
    return is_defined and value.__module__.startswith("aether.")


def _names_used(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_used(inner)


def _reachable(functions: list[Callable[..., object]]) -> dict[str, object]:
    """The functions, and everything global that they use, by name."""
    found, pending = dict[str, object](), [(function.__name__, function) for function in functions]
    while pending:
        name, value = pending.pop()
        if name in found:
            assert found[name] is value, f"exports have one namespace, and {name} has two meanings"
            continue
        found[name] = value
        if _is_ours(value) and isinstance(function := inspect.unwrap(value), FunctionType):
            names = set(_names_used(function.__code__)) & function.__globals__.keys() - {"__name__"}
            pending += [(used, function.__globals__[used]) for used in names]
    return found


NAMES = _reachable(
    [cache, *filter(_is_ours, vars(python_helpers).values()), *(op.python for op in OPERATIONS.values())]
)
"""What generated Python may call."""


@cache
def _source(name: str) -> str:
    """A definition without its annotations, or else an import, or nothing for a built-in."""
    value = NAMES[name]
    if value is math.nan:
        return "from math import nan"
    if isinstance(value, ModuleType):
        return f"import {value.__name__}"
    if isinstance(value, str | int | float | tuple):
        return f"{name} = {value!r}"
    if not _is_ours(value):
        module = value.__module__.lstrip("_")
        return "" if module == "builtins" else f"from {module} import {name}"

    class Unannotated(ast.NodeTransformer):
        def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
            return node.value and ast.Assign([node.target], node.value, lineno=node.lineno)

    tree = Unannotated().visit(ast.parse(inspect.getsource(value)))
    for part in ast.walk(tree):
        if isinstance(part, ast.FunctionDef):
            part.returns = None
        elif isinstance(part, ast.arg):
            part.annotation = None
    return ast.unparse(tree)


def _needs(source: str) -> set[str]:
    names = [part for part in ast.walk(ast.parse(source)) if isinstance(part, ast.Name)]
    local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return ({name.id for name in names} - local) & NAMES.keys()


def standalone(source: str) -> str:
    used, pending = set[str](), _needs(source)
    while pending:
        used |= pending
        pending = {name for each in pending if _is_ours(NAMES[each]) for name in _needs(_source(each))} - used
    opening = sorted(filter(None, (_source(name) for name in used if not _is_ours(NAMES[name]))))
    opening.sort(key=lambda line: (not line.startswith("import "), not line.startswith("from ")))
    functions = [_source(name) for name in sorted(used) if _is_ours(NAMES[name])]
    return "\n\n\n".join(filter(None, ["\n".join(opening), source, *functions])) + "\n"
