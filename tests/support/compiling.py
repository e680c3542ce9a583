"""Compiles kernels in this process, with no service or sandbox, for benchmarks and tests."""

import inspect
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from triton._C.libtriton import ir
from triton.backends.ascend.compiler import NPUOptions
from triton.compiler import ASTSource

from compiler.pipeline import Compiler
from compiler.request import CompileRequest, CompileResult
from npubolt.models.request import DEFAULT_TARGET
from tests.support import DEFAULT
from worker.settings import WorkerSettings

_ELEMENTS = {"bfloat16": "bf16", "float16": "fp16", "float32": "fp32"} | {f"int{n}": f"i{n}" for n in (8, 16, 32, 64)}


@cache
def compiler() -> Compiler:
    """It shares the service's cache, since the operator library takes a while to prepare."""
    return Compiler(WorkerSettings().cache_dir, DEFAULT)


def compile_ir(text: str, target: str = DEFAULT_TARGET, **fields: Any) -> CompileResult:
    """`fields` are those of a CompileRequest."""
    with tempfile.TemporaryDirectory() as folder:
        return compiler().compile(CompileRequest(ir=text, target=target, **fields), Path(folder))


def ttir(kernel: Any, types: Iterable[str], *, debug: bool = False, **constants: int) -> str:
    """As the front end makes it for a job in the kernel's folder. `types` are such as `*fp32` and `i32`."""
    context = ir.context()
    context.disable_multithreading()
    ir.load_dialects(context)
    signature = dict(zip((name for name in kernel.arg_names if name not in constants), types, strict=True))
    hooks = {"min_dot_size": lambda left, right: (1, 1, 1)}
    module = ASTSource(kernel, signature, constants).make_ir(NPUOptions(debug=debug), hooks, {}, context)
    return str(module).replace(f'"{Path(inspect.getfile(kernel.fn)).parent}/', '"')


def triton_type(argument: Any) -> str:
    """Of a NumPy array or an integer."""
    return f"*{_ELEMENTS[argument.dtype.name]}" if np.ndim(argument) else "i32"


def line_of(kernel: Any, text: str) -> int:
    """The first line of a kernel that holds `text`."""
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(number for number, line in enumerate(lines) if text in line)
