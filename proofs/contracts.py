"""Runs the `post:` lines of a docstring, for code that CrossHair cannot see because it calls NumPy."""

import functools
import inspect
import re
import sys


@functools.cache
def _conditions(function):
    lines = re.findall(r"^\s*post: (.+)$", function.__doc__ or "", re.MULTILINE)
    assert lines, f"{function.__qualname__} has no `post:` line"
    return [(line, compile(line, function.__qualname__, "eval")) for line in lines]


def checked(function, *arguments):
    """Call `function`, and assert each of its postconditions on the result `_`."""
    result = function(*arguments)
    names = inspect.signature(function).bind(*arguments).arguments | {"_": result}
    scope = vars(sys.modules[function.__module__]) | names
    for line, code in _conditions(function):
        assert eval(code, scope), f"{function.__qualname__}{arguments} gave {result!r}, against: {line}"
    return result


def keeps_invariants(value):
    """Assert each `inv:` line in the docstring of the value's class."""
    lines = re.findall(r"^\s*inv: (.+)$", type(value).__doc__, re.MULTILINE)
    assert lines, f"{type(value).__name__} has no `inv:` line"
    for line in lines:
        assert eval(line, {"self": value}), f"{value!r} breaks: {line}"
