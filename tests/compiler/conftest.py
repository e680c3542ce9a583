import pytest

from compiler.pipeline import Compiler
from compiler.request import CompileRequest


@pytest.fixture(scope="session")
def compiler_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("compiler") / "a cache"


@pytest.fixture(scope="session")
def compile_ir(compiler_cache, tmp_path_factory):
    """`compile_ir(text, file="k.mlir", ...)` gives the result of the real pipeline."""
    compiler = Compiler(compiler_cache)

    def run(ir, target="Ascend910B4", **fields):
        folder = tmp_path_factory.mktemp("compilation") / "编译 folder"
        folder.mkdir()
        return compiler.compile(CompileRequest(ir=ir, target=target, **fields), folder)

    return run
