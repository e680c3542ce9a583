import inspect

import numpy as np
import pytest

from tests.simulator.running import buffer, build, prepare

HEADER = """!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
func.func @kernel(%x: !gm, %out: !gm) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
"""
# While both tiles are live, the compiler cannot put one in the place of the other.
KEEP_APART = "hivm.hir.pipe_barrier[<PIPE_ALL>] hivm.hir.copy ins(%a : !ub) outs(%b : !ub)"


@pytest.fixture(scope="session")
def run():
    """Launches a Triton kernel on arrays. Gives its findings, each with the text of its line."""

    def run(kernel, programs, *arrays, threads=1):
        built, buffers = prepare(kernel, *arrays)
        findings = built.launch((programs, 1, 1), buffers, checks=True, threads=threads).findings
        lines = inspect.getsource(inspect.getmodule(kernel.fn)).splitlines()
        return [(finding, lines[finding.line - 1].strip()) for finding in findings]

    return run


@pytest.fixture(scope="session")
def run_hivm():
    """Runs lines of HIVM on %x, %out and the tiles %a and %b. Gives each finding's kind and the index of its line."""

    def run(*lines):
        text = HEADER + "\n".join([*lines, KEEP_APART, "return", "}"])
        built = build(text, file="kernel.mlir", options={"disable-hivm-auto-inject-sync": True})
        x, out = np.ones(64, np.float32), np.ones(64, np.float32)
        buffers = [buffer("x", x), buffer("out", out)]
        findings = built.launch((1, 1, 1), buffers, checks=True).findings
        return [(finding.kind, finding.line - HEADER.count("\n") - 1) for finding in findings]

    return run
