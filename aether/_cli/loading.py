"""Objects of the user's own code, named on the command line as MODULE:NAME or FILE.py:NAME."""

import builtins
import importlib.util
import pkgutil
import sys
from operator import attrgetter
from pathlib import Path
from typing import Any

import cloudpickle

import aether
from aether._errors import InputError
from aether.domains._schema import parse, reading


def load(name: str, what: str) -> Any:
    """Import a module and give the named object. `what` says which argument named it."""
    source, _, attribute = name.rpartition(":")
    is_file = source.endswith(".py")
    folder = str(Path(source).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that a file there hides no library
    try:
        return attrgetter(attribute)(_run(Path(source).resolve())) if is_file else pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(
            f"{what} {name!r} cannot be loaded ({cause}); give MODULE:NAME or FILE.py:NAME."
        ) from None


def _run(path: Path) -> object:
    """The file as a module, which runs once and takes no library's name."""
    found = importlib.util.find_spec(path.stem) if "." not in path.stem else None
    if found is not None and found.origin and Path(found.origin).resolve() == path:
        return importlib.import_module(path.stem)
    if (name := str(path)) not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
        cloudpickle.register_pickle_by_value(sys.modules[name])  # a worker process could not import it
    return sys.modules[name]


def named_domain(name: str, option: str) -> Any:
    """A schema, a grammar as a JSON object of its symbols, or an object in a module."""
    if name == "text":
        return aether.domains.of(str)
    if not name.endswith(".json"):
        return load(name, option)
    data = Path(name).read_bytes()
    with reading("schema or grammar"):
        symbols = parse(data)
    if isinstance(symbols, dict) and "<start>" in symbols:
        return aether.domains.Grammar(symbols)
    return aether.domains.from_json(data)


def exception_named(name: str) -> Any:
    return getattr(builtins, name, None) or load(name, "--catch")
