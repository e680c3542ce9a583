import inspect
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from benchmarks.mutation.mutants import ttir
from compiler.request import CompileRequest
from simulator.kernel import Kernel
from simulator.launch import Buffer

DTYPES = {"float16": "fp16", "float32": "fp32", "int32": "i32", "int64": "i64"}
HEADER = """!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
func.func @kernel(%x: !gm, %out: !gm) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
"""
# While both tiles are live, the compiler cannot put one in the place of the other.
KEEP_APART = "hivm.hir.pipe_barrier[<PIPE_ALL>] hivm.hir.copy ins(%a : !ub) outs(%b : !ub)"


def buffer(name, array):
    storage = array if array.base is None else array.base
    return Buffer(name, array.ctypes.data, storage.ctypes.data, storage.nbytes, array.itemsize, array.shape)


@pytest.fixture(scope="session")
def build(compiler, tmp_path_factory):
    @cache
    def build(text, file=None):
        options = {"disable-hivm-auto-inject-sync": True} if file else {}
        request = CompileRequest(ir=text, file=file, target="Ascend910B4", options=options)
        result = compiler.compile(request, tmp_path_factory.mktemp("compilation"))
        assert result.executable, (result.findings, result.unrunnable)
        return Kernel(result.executable)

    return build


@pytest.fixture(scope="session")
def run(build):
    """Launches a Triton kernel on arrays. Gives its findings, each with the text of its line."""

    def run(kernel, programs, *arrays, threads=1):
        text = ttir(kernel, [DTYPES[array.dtype.name] for array in arrays])
        built = build(text.replace(f"{Path(__file__).parent}/", ""))
        buffers = list(map(buffer, kernel.arg_names, arrays))
        findings = built.launch((programs, 1, 1), buffers, checks=True, threads=threads).findings
        lines = inspect.getsource(inspect.getmodule(kernel.fn)).splitlines()
        return [(finding, lines[finding.line - 1].strip()) for finding in findings]

    return run


@pytest.fixture(scope="session")
def run_hivm(build):
    """Runs lines of HIVM on %x, %out and the tiles %a and %b. Gives each finding's kind and the index of its line."""

    def run(*lines):
        built = build(HEADER + "\n".join([*lines, KEEP_APART, "return", "}"]), "kernel.mlir")
        buffers = [buffer(name, np.ones(64, np.float32)) for name in ("x", "out")]
        findings = built.launch((1, 1, 1), buffers, checks=True).findings
        return [(finding.kind, finding.line - HEADER.count("\n") - 1) for finding in findings]

    return run
