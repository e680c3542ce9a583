"""Triton is unpatched in this process. torch's patches are tried by inside/check_torch.py, whatever its version."""

import hashlib
import inspect
import pkgutil
import re
import runpy

import pytest
import triton
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget

from host.failures import GRID_LIMIT_TEXT

# What host/jit/patches.py replaces or leans on. If one changes, read it again, then update patch and digest.
DIGESTS = {
    "triton.backends.ascend.driver:NPUDriver": "5062b4023856",
    "triton.backends.ascend.driver:NPUUtils": "b4795cadccc5",
    "triton.backends.ascend.compiler:AscendBackend.parse_options": "bf7bc51339de",
    "triton.compiler.compiler:compile": "aa533fb2b28f",
    "triton.compiler.compiler:CompiledKernel": "4c050e16452a",
    "triton.compiler.code_generator:CodeGenerator.visit": "009af7248596",
    "triton.compiler.code_generator:CodeGenerator.visit_Assert": "649ac809dee4",
    "triton.language.semantic:device_assert": "bd81376ee347",
    "triton.runtime.autotuner:Autotuner": "3c3efdf06eb9",
    "triton.runtime.jit:JITFunction.run": "51d511025022",
    "triton.runtime.jit:jit": "a616302aeea9",
    "triton.testing:do_bench": "2fd9f3958ac4",
    "triton.testing:do_bench_npu": "a13b8d653412",
}
SOURCE = """import triton, triton.language as tl
@triton.jit
def kernel(x_ptr, n, BLOCK: tl.constexpr):
    assert BLOCK % 8 == 0, "holds at compile time"
    i = tl.add(tl.arange(0, BLOCK), n)
    tl.store(x_ptr, tl.sum(tl.load(x_ptr + i)))
source = triton.compiler.ASTSource(kernel, {"x_ptr": "*fp32", "n": "i32"}, {"BLOCK": 8})
"""


@pytest.mark.parametrize("name", DIGESTS)
def test_the_vendors_code_is_what_was_patched(name):
    assert hashlib.sha256(inspect.getsource(pkgutil.resolve_name(name)).encode()).hexdigest()[:12] == DIGESTS[name]


@pytest.mark.parametrize("name", ["triton.language.extra.cann", "triton.tools.tensor_descriptor"])
def test_the_vendor_still_lacks_the_newer_modules(name):
    with pytest.raises(ModuleNotFoundError):
        __import__(name)


def test_triton_still_words_its_grid_limit_so():
    assert GRID_LIMIT_TEXT in inspect.getsource(triton.JITFunction.run)


def test_a_kernel_has_the_ir_that_it_would_have_for_the_device(run, client, tmp_path):
    (tmp_path / "main.py").write_text(SOURCE)
    source = runpy.run_path(str(tmp_path / "main.py"))["source"]
    backend = triton.compiler.make_backend(GPUTarget("npu", "Ascend910B4", 0))
    context = ir.context()
    ir.load_dialects(context)
    theirs = source.make_ir(backend.parse_options({}), backend.get_codegen_implementation(), {}, context).str()

    job = run({"main.py": SOURCE + "triton.compile(source)"})
    ours = client.dump(job.id, 0, 0)
    assert {source.file for source in ours.sources} == {"main.py"}
    assert ours.ir.split() == re.sub(r"#loc.*\n| loc\([^)]*\)", "", theirs).split()
