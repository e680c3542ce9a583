import pytest

from compiler.pipeline import Compiler
from compiler.request import CompileRequest
from worker.settings import WorkerSettings


@pytest.fixture(scope="session")
def compiler_cache():
    """The service's own, since the operator library takes a while to prepare."""
    return WorkerSettings().cache_dir


@pytest.fixture(scope="session")
def compile_ir(compiler_cache, tmp_path_factory):
    """`compile_ir(text, file="k.mlir", ...)` gives the result of the real pipeline."""
    compiler = Compiler(compiler_cache)

    def run(ir, target="Ascend910B4", **fields):
        folder = tmp_path_factory.mktemp("compilation") / "编译 folder"
        folder.mkdir()
        return compiler.compile(CompileRequest(ir=ir, target=target, **fields), folder)

    return run
