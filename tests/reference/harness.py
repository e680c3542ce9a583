"""Compiles kernels with the real toolchain, once each, and runs their dumps."""

import inspect
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from triton._C.libtriton import ir
from triton.backends.ascend.compiler import NPUOptions
from triton.compiler import ASTSource

from compiler.generic import generic_forms, lineage
from compiler.pipeline import Compiler
from compiler.request import CompileRequest, CompileResult
from compiler.targets import TARGETS
from compiler.tools import Tools
from npubolt.result import SourceLine
from reference.launch import Launch, Tensor
from reference.program import Program
from simulator.kernel import Kernel
from simulator.launch import Buffer
from tests.reference import kernels
from worker.settings import WorkerSettings

A2 = "Ascend910B4"
_TRITON_TYPES = {
    "float32": "fp32",
    "float16": "fp16",
    "bfloat16": "bf16",
    "int32": "i32",
    "int16": "i16",
    "int64": "i64",
    "int8": "i8",
}


@dataclass
class Compiled:
    result: CompileResult
    dumps: dict[int, str]

    @property
    def passes(self):
        """Those before the operations become calls into the vendor's library."""
        passes = lineage(self.result.passes)
        return passes[: [each.name for each in passes].index("convert-hivm-to-std")]

    def after(self, name):
        return Program(self.dumps[next(each.index for each in lineage(self.result.passes) if each.name == name)])

    def simulate(self, grid, arguments):
        fields = Buffer.__dataclass_fields__
        values = [
            Buffer(**{name: value for name, value in vars(each).items() if name in fields})
            if isinstance(each, Tensor)
            else each
            for each in launch(grid, arguments).arguments
        ]
        outcome = Kernel(self.result.executable).launch(grid, values)
        assert not outcome.stopped, outcome.findings
        return outcome


@cache
def _compiler():
    return Compiler(WorkerSettings().cache_dir)


def generic(dumps, target=A2):
    return generic_forms(Tools(WorkerSettings().cache_dir), TARGETS[target], dumps, Path(tempfile.gettempdir()), 120)


@cache
def compile_ir(text, target=A2, file=None, **launch_options):
    with tempfile.TemporaryDirectory() as folder:
        options = {"enable-tuning-mode": True} if file else {}
        request = CompileRequest(ir=text, target=target, file=file, options=options, launch_options=launch_options)
        result = _compiler().compile(request, Path(folder))
    assert result.compilation.succeeded, result.findings
    return Compiled(result, generic({each.index: result.dumps[each.index] for each in lineage(result.passes)}, target))


def ttir(kernel, arguments):
    context = ir.context()
    context.disable_multithreading()
    ir.load_dialects(context)
    signature = {
        name: f"*{_TRITON_TYPES[each.dtype.name]}" if np.ndim(each) else "i32" for name, each in arguments.items()
    }
    hooks = {"min_dot_size": lambda left, right: (1, 1, 1)}
    options = NPUOptions(debug=kernel is kernels.unguarded)
    module = ASTSource(kernel, signature, {}).make_ir(options, hooks, {}, context)
    return str(module).replace(kernels.__file__, "kernels.py")


def compile_kernel(kernel, arguments, target=A2, **launch_options):
    return compile_ir(ttir(kernel, arguments), target, **launch_options)


def launch(grid, arguments):
    """In place, on the arrays."""
    return Launch(grid, [Tensor.of(name, each) if np.ndim(each) else each for name, each in arguments.items()])


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    return SourceLine(file="kernels.py", line=first + next(at for at, line in enumerate(lines) if text in line))
