"""Each patch to the vendor's bitcode is still needed, and still catches all that it is meant to."""

import re
from functools import cache

import pytest

from tests.simulator.templates.harness import library, link_all, vendor_text
from tests.support import TOOLCHAINS

cores = pytest.mark.parametrize("core", ["vector", "cube"])
vendor = cache(vendor_text)


@cache
def headers(core):
    return re.findall(r"\n((?:define|declare) .*)", vendor(core))


@cache
def patched(core):
    return link_all(core)[0]


@pytest.fixture(scope="module", autouse=True)
def _free_the_texts():
    yield
    vendor.cache_clear()
    patched.cache_clear()


@pytest.mark.parametrize(("core", "processor"), [("vector", "dav-c220-vec"), ("cube", "dav-c220-cube")])
def test_the_processor_is_dropped(core, processor):
    assert set(re.findall(r'"target-cpu"="(.*?)"', vendor(core))) == {processor}
    assert "target-" not in patched(core)


@cores
def test_the_layout_of_data_and_calls_suits_the_host(core):
    assert 'datalayout = "e-i1:8:32-i8:8:32-i16:16:32-i64:64-f16:16:32-v16:16-v32:32-n64-S64"' in vendor(core)
    assert not [header for header in headers(core) if re.search(r" (\w+cc|cc ?\d+|amdgpu\w+) |\.\.\.\)", header)]


@cores
def test_hints_are_dropped(core):
    for hint in ("@llvm.lifetime.", ", !tbaa", " noundef", " zeroext", " #3"):
        assert hint in vendor(core)
        assert hint not in patched(core)


@cores
def test_no_function_is_lost(core):
    entries = re.findall(r"@_mlir_ciface_([\w.]+)\(", "\n".join(headers(core)))
    assert sorted(entries) == sorted(library(core).templates())
    assert len(entries) == {"vector": 1373, "cube": 234}[core]


@cores
def test_intrinsics_fit_five_words_and_return_at_most_one(core):
    declared = re.findall(r"declare (\w+) @llvm\.hivm\.([\w.]+)\((.*)\)", "\n".join(headers(core)))
    assert len(declared) == {"vector": 237, "cube": 60}[core]
    assert {name for result, name, _ in declared if result not in ("void", "i64")} == {"get.sycl.fix.stack.object"}
    assert not [name for _, name, operands in declared if operands.count(",") >= 5 or "<" in operands]
    assert "@llvm.hivm." not in patched(core)


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@cores
def test_no_template_reaches_code_that_the_simulator_cannot_follow(core, toolchain):
    """But for those between devices, and for the profiler's clock."""
    operators = library(core, toolchain)
    names = [name for name in operators.templates() if not re.search("shmem|proton", name)]
    text, _ = operators.link([operators.signature(name)[0] for name in names], {})
    assert not re.findall(r"^(@\S+) = .*cannot", text, re.M)


def test_the_null_of_ub_is_minus_one():
    casts = set(re.findall(r"addrspacecast \((.*?\)) to ptr addrspace\(6\)", vendor("vector")))
    assert casts == {"ptr addrspace(10) inttoptr (i64 -1 to ptr addrspace(10))"}
    assert "addrspacecast" not in patched("vector") + patched("cube")


@cores
def test_scalar_accesses_all_go_through_the_simulator(core):
    access = re.compile(r", ptr addrspace\(\d+\) [%@][\w.]+, align")
    assert access.search(vendor(core))
    assert not access.search(patched(core))
    assert not any(operation in patched(core) for operation in (" atomicrmw ", " cmpxchg "))
    assert set(re.findall(r"@llvm\.mem[\w.]+", patched(core))) <= {"@llvm.memcpy.p0.p0.i64", "@llvm.memset.p0.i64"}


@cores
def test_no_division_can_trap_the_host(core):
    # The divisions that are left are by constants, or by a divisor that the patch has made safe.
    unsafe = re.compile(r"(?:div|rem)(?<=[su]...) (?:exact )?i\d+ \S+, (?:%(?!host\.\d+\n)|-1\b|0\b)")
    assert unsafe.search(vendor(core))
    assert not unsafe.search(patched(core))


def test_absent_descriptors_are_guarded():
    assert re.search(r"call void @_Z\d+vector_eltwise_vv_2d\w+\(.*ptr noundef null", vendor("vector"))
    bases = re.findall(r"getelementptr [a-z ]*%struct\.memref_t[\w.]*, ptr (\S+),", patched("vector"))
    local = set(re.findall(r"\n  (%[\w.]+) = alloca %struct\.memref_t", patched("vector")))
    guarded = [base for base in bases if re.fullmatch(r"%host\.\d+", base)]
    assert guarded
    assert set(bases) - set(guarded) <= local
    # The stand-in has 32 words.
    ranks = re.findall(r"\n%struct\.memref_t[\w.]* = type \{.*\[(\d+) x i64\] \}", vendor("vector"))
    assert 3 + 2 * max(map(int, ranks)) <= 32


@cores
def test_printf_has_only_operands_and_formats_that_ours_knows(core):
    # Mangled types: signed or not, chars, shorts, ints and longs, and floats.
    operands = re.findall(r"@_ZN3cce6printfIU3AS1cJ(\w*?)EEEv", "\n".join(headers(core)))
    assert {each for each in operands if set(each) != {"l"}} == {"", *"acfhijst"}
    strings = re.findall(r'\n@[\w.]+ = (.*?) \[\d+ x i8\] c"(.*)"', vendor(core))
    assert len(strings) == vendor(core).count("\n@"), "a global that is not a string would be shared by all cores"
    assert all(kind.endswith("constant") for kind, _ in strings)
    formats = {each for _, text in strings for each in re.findall("%l*.", text)}
    assert formats == {"%c", "%d", "%u", "%X", "%f", "%A", "%lld", "%llX"}
    assert "DebugTunnel" not in patched(core)


@cores
@pytest.mark.parametrize("name", ["init_debug", "finish_debug"])
def test_the_print_buffer_is_not_set_up(core, name):
    body = re.search(rf"@_mlir_ciface_{name}\(ptr addrspace\(1\) (?s:.*?)\n}}", vendor(core))[0]
    callees = re.findall(r"call [^@]*@(\S+?)\(", body)
    assert callees
    assert all(re.search("DebugTunnel|llvm.hivm.BARRIER", callee) for callee in callees)
    assert re.search(rf"@_mlir_ciface_{name}\(.*\n  ret void\n}}", patched(core))


@pytest.mark.parametrize(
    ("core", "expected"),
    [("vector", {"brc_scalar_core_1d": 2, "brc_last_axis_2d_vbrcb": 4, "vector_eltwise_vv_2d": 5}), ("cube", {})],
)
def test_the_functions_without_a_body(core, expected):
    declared = [header for header in headers(core) if header.startswith("declare") and "@llvm." not in header]
    names = [re.search(r"@(?:_Z\d+)?([a-z_0-9]+)", header)[1] for header in declared]
    assert {name: names.count(name) for name in names} == expected
