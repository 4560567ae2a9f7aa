"""From a kernel to machine code. Importing this loads numba.

Left to itself, numba optimises and assembles each function with all that it calls, so an inner kernel is
compiled once for each level above it. Here numba only translates, and LLVM then sees each kernel once.
"""

from __future__ import annotations

import dis
import gc
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from aether._jit import emitting  # noqa: F401
from aether._jit.arguments import numba_type, unboxed
from aether._jit.machine_code import MachineCode, target_machine


class _Translation(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function and all that it calls, in LLVM's language, and not yet assembled."""

    def __init__(self, generator: codegen.Codegen, function: Callable[..., object], allocates: bool) -> None:
        super().__init__(generator, function.__name__)
        self._loops = any(step.opname == "FOR_ITER" for step in dis.get_instructions(function))
        self._allocates = allocates

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if not function.is_declaration and not function.linkage:
                function.linkage = "weak_odr"  # or numba would copy the module to make it linkable
                if self._loops:  # a call costs little beside the loop
                    function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        if self._allocates:  # only numba's own passes drop the needless counting of references
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _never_run(library: _Translation, *_: object) -> Callable[[], object]:
    """In place of the executable, which numba keeps as a key. Any built-in function will do, if it is new."""
    library.finalize()
    return object().__dir__


class _Translator(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., object]) -> compiler.CompileResult:
        self.state.library = _Translation(self.state.targetctx.codegen(), function, self.state.flags.nrt)
        self.state.targetctx = self.state.targetctx.subtarget(get_executable=_never_run)
        return super().compile_extra(function)


@cache
def dispatcher_of(function: Callable[..., object], allocates: bool) -> Dispatcher[Callable[..., object]]:
    entries = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    options = {"error_model": "numpy", "no_rewrites": not allocates, "_nrt": allocates}
    made: Dispatcher[Callable[..., object]] = numba.njit(pipeline_class=_Translator, **options, **entries)(
        function
    )
    return made


def _entry(result: compiler.CompileResult, name: str) -> ir.Module:
    """What Python calls, with a tuple of the arguments and an error to raise. Other threads run meanwhile."""
    context, signature = result.target_context, result.signature
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t] * 2), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    python, failure = context.get_python_api(builder), cgutils.voidptr_t(None)
    packed = unboxed(context, builder, types.Tuple(signature.args), entry.args[0])
    with builder.if_then(python.c_api_error()):
        builder.ret(failure)
    inner, arguments = context.declare_function(module, result.fndesc), cgutils.unpack_tuple(builder, packed)
    thread = python.save_thread()
    status, value = context.call_conv.call_function(
        builder, inner, signature.return_type, signature.args, arguments
    )
    python.restore_thread(thread)
    with builder.if_then(status.is_error):
        python.err_set_string(entry.args[1], f"the kernel {result.fndesc.qualname} failed")
        builder.ret(failure)
    builder.ret(python.from_native_value(signature.return_type, value))
    return module


def _assembled(module: llvm.ModuleRef, name: str) -> MachineCode:
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and value.name != name:
            value.linkage = "internal"
    machine, tuning = target_machine(), llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = False  # it takes long, and the kernels ran no faster
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    declared = (value.name for value in [*module.functions, *module.global_variables] if value.is_declaration)
    needs = tuple(symbol for symbol in declared if not symbol.startswith("llvm."))
    return MachineCode(name, needs, machine.emit_object(module))


@contextmanager
def _without_collection() -> Iterator[None]:
    """Translating makes so many objects that the collector would take a tenth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _explain_the_pause() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("aether: compiling for this machine, which takes a few seconds, once.", file=sys.stderr)


def compiled(
    function: Callable[..., object], allocates: bool, kinds: tuple[Hashable, ...], name: str
) -> MachineCode:
    _explain_the_pause()
    with global_compiler_lock, _without_collection():
        dispatcher, takes = dispatcher_of(function, allocates), tuple(map(numba_type, kinds))
        dispatcher.compile(takes)
        result = dispatcher.overloads[takes]
        module = llvm.parse_assembly(str(_entry(result, name)))
        module.link_in(result.library._final_module, preserve=True)
        return _assembled(module, name)


# CPython maps and unmaps a piece of its stack whenever a call crosses the end of one, which took a seventh of
# numba's deep recursion. A large frame makes it take one piece with room for all.
compiled.__code__ = compiled.__code__.replace(co_stacksize=1 << 16)
