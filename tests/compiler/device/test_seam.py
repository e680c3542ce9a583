"""Device LLVM IR, ours or the vendor's, is instrumented in one way."""

import llvmlite.binding as llvm
import pytest

from compiler.device.errors import Unsupported
from compiler.device.instrument.kernel import KernelModule
from compiler.device.llvm.module import parse
from compiler.device.sites import Sites
from compiler.executable import Site
from compiler.ir import parser
from tests.paths import EXAMPLES
from tests.simulator.templates.harness import library

KERNEL = """
@table = addrspace(6) global [4 x i32] zeroinitializer

define void @k(ptr addrspace(1) %gm, ptr addrspace(2) %l1, ptr addrspace(6) %ub, ptr %host, i64 %n) {{
entry:
  {}
  ret void
}}
"""


def instrumented(statements):
    module = parse(KERNEL.format(statements))
    sites = Sites(parser.parse('"builtin.module"() ({\n^bb0:\n}) : () -> ()'), Site(operation="k", stack=[]), None)
    unit = KernelModule(module, library("vector"), sites, {}, loops=False)
    symbol = unit.function(unit.defined("k"))
    return unit.definitions()[symbol]


@pytest.fixture(scope="module")
def exp(compile_ir):
    return compile_ir((EXAMPLES / "hivm_exp.mlir").read_text(), file="exp.mlir")


def test_our_own_lowering_is_valid_llvm_ir_that_calls_the_library(exp):
    (device,) = (each for each in exp.passes if each.name == "vector-llvm-ir")
    text = exp.dumps[device.index].ir
    llvm.parse_assembly(text).verify()
    assert "call void @vexp_1d_half(" in text and "simulator" not in text


def test_a_site_knows_the_buffers_that_it_may_touch(exp):
    sites = {site.operation.partition("_")[0]: site for site in exp.executable.sites if site.extents}
    assert set(sites) == {"load", "vexp", "store"}
    assert set(sites["vexp"].extents) == {*sites["load"].extents, *sites["store"].extents}
    assert {each.space for each in sites["vexp"].extents} == {"UB"}


@pytest.mark.parametrize("pointer", ["ptr addrspace(1) %gm", "ptr %host"])
def test_an_access_goes_through_the_simulator(pointer):
    code = instrumented(f"store i32 1, {pointer}")
    assert "@simulator.STORE.GM.b32" in code and "store i32 1" not in code


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("%a = atomicrmw add ptr addrspace(1) %gm, i32 1 monotonic", "`atomicrmw`"),
        ("%a = cmpxchg ptr addrspace(1) %gm, i32 0, i32 1 monotonic monotonic", "`cmpxchg`"),
        ("%a = load atomic i32, ptr addrspace(1) %gm monotonic, align 4", "atomic load"),
        ("%a = load i32, ptr addrspace(2) %l1", "cannot reach"),
        ("%a = load <64 x float>, ptr addrspace(6) %ub", "cannot load a <64 x float>"),
        ("%a = load i32, ptr addrspace(6) @table", "address of table"),
        ("%a = addrspacecast ptr addrspace(6) %ub to ptr", "`addrspacecast`"),
        ("call void @llvm.memset.p0.i64(ptr %host, i8 0, i64 %n, i1 false)", "a pointer"),
        ('call void asm sideeffect "nop", ""()', "inline assembly"),
        ("call void %host()", "through a pointer"),
        ("call void @abort()", "calls abort"),
        ("%a = alloca [4 x i32]\n  %b = getelementptr i32, ptr %a, i64 %n", "array on the scalar unit's stack"),
    ],
)
def test_what_cannot_be_followed_is_a_finding(statements, words):
    with pytest.raises(Unsupported) as refusal:
        instrumented(statements)
    assert words in refusal.value.finding.message
