"""Compiles kernels with the real toolchain, once each, and runs their dumps."""

import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from compiler.capture.generic import generic_forms
from compiler.ir.lineage import lineage
from compiler.request import CompileResult
from compiler.targets import TARGETS
from npubolt.models.execution import Tensor
from npubolt.models.result import SourceLine
from reference.decoded import DecodedModule
from reference.launch import Launch
from simulator.kernel import Kernel
from tests.reference import kernels
from tests.support import compiling

A2 = "Ascend910B4"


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
        return DecodedModule(self.dumps[next(each.index for each in lineage(self.result.passes) if each.name == name)])

    def simulate(self, grid, arguments):
        outcome = Kernel(self.result.executable).launch(grid, launch(grid, arguments).arguments)
        assert not outcome.stopped, outcome.findings
        return outcome


def generic(dumps, target=A2):
    return generic_forms(compiling.compiler().tools, TARGETS[target], dumps, Path(tempfile.gettempdir()), 120)


@cache
def compile_ir(text, target=A2, file=None, **launch_options):
    options = {"enable-tuning-mode": True} if file else {}
    result = compiling.compile_ir(text, target, file=file, options=options, launch_options=launch_options)
    assert result.compilation.succeeded, result.findings
    return Compiled(result, generic({each.index: result.dumps[each.index] for each in lineage(result.passes)}, target))


def ttir(kernel, arguments):
    types = [compiling.triton_type(arguments[name]) for name in kernel.arg_names]
    return compiling.ttir(kernel, types, debug=kernel is kernels.unguarded)


def compile_kernel(kernel, arguments, target=A2, **launch_options):
    return compile_ir(ttir(kernel, arguments), target, **launch_options)


def launch(grid, arguments):
    """In place, on the arrays."""
    return Launch(grid, [Tensor.of(name, each) if np.ndim(each) else each for name, each in arguments.items()])


def line_of(kernel, text):
    return SourceLine(file="kernels.py", line=compiling.line_of(kernel, text))
