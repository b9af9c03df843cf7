"""From LLVM's text to a function that Python can call. Only this file uses llvmlite."""

import ctypes
import functools
import importlib.util
import sys
from typing import Any

_CALL = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 6)  # The code lets go of the GIL by itself.


@functools.cache
def is_installed() -> bool:
    return sys.maxsize > 2**32 and importlib.util.find_spec("llvmlite") is not None


def _optimized(source: str) -> tuple[Any, Any]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    machine = target.create_target_machine(llvm.get_host_cpu_name(), features, opt=2, jit=True)
    module = llvm.parse_assembly(source, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization, options.loop_unrolling = True, False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return module, machine


@functools.lru_cache(maxsize=32)
def compiled(source: str) -> Any:
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(*_optimized(source))
    engine.finalize_object()
    function: Any = _CALL(engine.get_function_address("run"))
    function.engine = engine  # It owns the machine code.
    return function
