"""Machine code on disk and in memory. A cache that cannot be used only costs a compilation.

The code holds a copy of every kernel and constant that it uses, so its name is a hash of them all, of the
compiler and of the processor.
"""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import attrs
import llvmlite
import numpy as np
from llvmlite import binding as llvm

from aether._atomic import atomic_path

_CHECKSUM = hashlib.sha256().digest_size


def _features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them on every system
        return ""


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "pic" if "ppc" in target.name else "default"
    return target.create_target_machine(llvm.get_host_cpu_name(), _features(), reloc=relocation, jit=True)


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


def _source(module: str, file: str | None = None) -> bytes:
    """A module's file, or one beside it. It need not be imported, and may lie in a zip archive."""
    spec = find_spec(module)
    assert spec is not None
    path = Path(str(spec.origin))
    try:
        return bytes(spec.loader.get_data(str(path.with_stem(file or path.stem))))  # type: ignore[union-attr]
    except (OSError, AttributeError):  # a frozen program has no files, and then finds nothing in the cache
        return os.urandom(16)


def _trace(value: object, user: str) -> str:
    """What a global of the module `user` may leave in machine code."""
    if (compiled := getattr(value, "__dict__", {}).get("__wrapped__")) is not None:
        is_kernel = hasattr(type(value), "_numba_type_")
        return _fingerprint(compiled.__module__) if is_kernel and compiled.__module__ != user else ""
    if isinstance(value, ModuleType):
        return _fingerprint(value.__name__) if value.__name__.startswith("aether.") else ""
    if isinstance(value, np.ndarray):
        return value.tobytes().hex()
    if isinstance(value, int | float | str | bytes | tuple | np.generic):
        return repr(value)
    return ""


@cache
def _fingerprint(name: str) -> str:
    """A hash of a module's text, and of the compiled code and constants that it imports."""
    module = sys.modules[name]
    digest = hashlib.sha256(_source(name))
    for key, value in vars(module).items():
        if not key.startswith("__"):
            digest.update(_trace(value, name).encode())
    return digest.hexdigest()


@cache
def _toolchain() -> bytes:
    versions = sys.implementation.cache_tag, object.__basicsize__, np.__version__, llvmlite.__version__
    machine = llvm.get_process_triple(), llvm.get_host_cpu_name(), _features()
    facts = repr((versions, machine, os.environ.get("NUMBA_BOUNDSCHECK"))).encode()
    own = (
        _source(__name__, file)
        for file in ("machine_code", "compiling", "arguments", "emitting", "instructions")
    )
    return b"".join([facts, _source("numba", "_version"), *own])


def _spelt(kind: Hashable) -> object:
    return [*map(_spelt, kind)] if isinstance(kind, tuple) else (kind, getattr(kind, "_fields", ()))


def cache_name(function: Callable[..., object], kinds: Hashable) -> str:
    own = repr((_fingerprint(function.__module__), _spelt(kinds))).encode()
    return f"{function.__name__}_{hashlib.sha256(_toolchain() + own).hexdigest()[:32]}"


def _paths(function: Callable[..., object], name: str) -> list[Path]:
    """Where the code may be kept, the best place first."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders = [Path(chosen, "aether")]
    else:
        home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "aether")
        beside = Path(str(sys.modules[function.__module__].__file__)).with_name("__pycache__")
        folders = [folder for folder in (beside, home) if folder.is_absolute()]
    return [folder / f"{name}.kernel" for folder in folders]


@attrs.frozen
class MachineCode:
    """An object file that defines the function `name`, and calls the functions that it `needs`."""

    name: str
    needs: tuple[str, ...]
    object_file: bytes

    @classmethod
    def read(cls, function: Callable[..., object], name: str) -> MachineCode | None:
        for path in _paths(function, name):
            with suppress(OSError):
                content = path.read_bytes()
                checksum, body = content[:_CHECKSUM], content[_CHECKSUM:]
                if checksum == hashlib.sha256(name.encode() + body).digest():
                    needs, object_file = body.split(b"\n", 1)
                    return cls(name, tuple(needs.decode().split()), object_file)
        return None

    def write(self, function: Callable[..., object]) -> None:
        body = " ".join(self.needs).encode() + b"\n" + self.object_file
        for path in _paths(function, self.name):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic_path(path) as draft:
                    draft.write_bytes(hashlib.sha256(self.name.encode() + body).digest() + body)
                return

    def load(self) -> int:
        """The address of the function. What the process itself does not define comes from numba."""
        engine = _engine()  # only now does LLVM see the symbols of the process
        if not all(map(llvm.address_of_symbol, self.needs)):
            from numba.core.registry import cpu_target
            from numba.core.runtime import rtsys

            rtsys.initialize(cpu_target.target_context)
        if missing := [symbol for symbol in self.needs if not llvm.address_of_symbol(symbol)]:
            raise RuntimeError(f"the kernel {self.name} needs {missing[0]}, which nothing defines")
        engine.add_object_file(llvm.ObjectFileRef.from_data(self.object_file))
        engine.finalize_object()
        return int(engine.get_function_address(self.name))
