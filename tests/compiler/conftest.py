import numpy as np
import pytest

from compiler.request import CompileRequest
from npubolt.models.execution import Tensor
from simulator.kernel import Kernel
from tests.support.compiling import compiler


@pytest.fixture(scope="session")
def tools():
    return compiler().tools


@pytest.fixture(scope="session")
def compile_ir(tmp_path_factory):
    """`compile_ir(text, file="k.mlir", ...)` gives the result of the real pipeline, in a folder of an awkward name."""

    def run(ir, target="Ascend910B4", **fields):
        folder = tmp_path_factory.mktemp("compilation") / "编译 folder"
        folder.mkdir()
        return compiler().compile(CompileRequest(ir=ir, target=target, **fields), folder)

    return run


@pytest.fixture(scope="session")
def launch():
    """`launch(result, *arguments)` runs a compilation in place on NumPy arrays, and gives the outcome."""

    def run(result, *arguments, grid=None):
        assert result.executable, (result.findings, result.unrunnable)
        values = [
            Tensor(f"arg{n}", each.ctypes.data, each.ctypes.data, each.nbytes, each.itemsize, each.shape)
            if isinstance(each, np.ndarray)
            else each
            for n, each in enumerate(arguments)
        ]
        return Kernel(result.executable).launch((grid or result.executable.blocks or 1, 1, 1), values)

    return run
