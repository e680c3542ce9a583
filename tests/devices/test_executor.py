"""The executor against the stand-in library, in this process."""

import ctypes
import importlib
import random
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from compiler.executable import Parameter
from compiler.pipeline import Compiler
from compiler.request import CompileRequest
from compiler.toolchains.installed import standard
from compiler.toolchains.toolchain import Cann
from host.compilations import CompiledKernel
from host.executors.npu.arguments import pack, storages_of
from host.executors.npu.cann import SIGNATURES, CannError
from host.executors.npu.device import Device
from host.executors.npu.executor import NpuExecutor
from host.executors.protocol import Call
from host.executors.simulator import SimulatorExecutor
from host.protocol import Compiled, NpuAccess
from npubolt.models.execution import Tensor
from tests.paths import EXAMPLES
from tests.support import DEFAULT
from worker.npus import Npus
from worker.settings import WorkerSettings

SOURCE = (EXAMPLES / "hivm_exp.mlir").read_text()
DYNAMIC = """
!t = tensor<?xf16>
func.func @exponential(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %size = tensor.dim %x, %zero : !t
  %empty = tensor.empty(%size) : !t
  %y = linalg.elemwise_unary {fun = #linalg.unary_fn<exp>} ins(%x : !t) outs(%empty : !t) -> !t
  return %y : !t
}
"""
CLOSING = ["rtDevBinaryUnRegister", "aclrtDestroyEvent", "aclrtDestroyStreamForce", "aclrtResetDevice"]


@pytest.fixture(scope="module")
def compile_ir(cann, cache, tmp_path_factory):
    compilers = {True: Compiler(cache, standard(Cann.at(cann))[0]), False: Compiler(cache, DEFAULT)}

    def run(ir, with_cann=True, **fields):
        request = CompileRequest(ir=ir, file="k.mlir", target="Ascend910B4", **fields)
        return compilers[with_cann].compile(request, tmp_path_factory.mktemp("compilation"))

    return run


@pytest.fixture(scope="module")
def compiled(compile_ir):
    # With the argument that makes the executor ask for the FFTS address.
    ffts = "%ffts: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>}, %source:"
    return compile_ir(SOURCE.replace("%source:", ffts))


@pytest.fixture(scope="module")
def prepared(cann, cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(cann / "python")
        module = importlib.import_module("npu_stand_in")
        module.prepare(cache)
        yield module


@pytest.fixture
def stand_in(prepared):
    prepared.chip, prepared.calls, prepared.failures, prepared.violations = prepared.Chip(), [], {}, []
    yield prepared
    assert prepared.violations == []


@pytest.fixture
def device(cann, stand_in):
    return Device(NpuAccess(libraries=cann / "lib64", device=1, seconds=5))


def buffer(array):
    return Tensor("x", array.ctypes.data, array.ctypes.data, array.nbytes, array.itemsize, array.shape)


def launch(executable, device, grid=(1, 1, 1), checks=False):
    compiled = Compiled(index=0, succeeded=True, findings=[], stages={}, executable=executable, unrunnable=None)
    kernel = CompiledKernel(compiled, dumps=None, uses_raw_addresses=False)
    executor = NpuExecutor(SimulatorExecutor(1, checks), device, checks)
    source, target = np.ones(1024, np.float16), np.zeros(1024, np.float16)
    return executor.run(Call(kernel, grid, [buffer(source), buffer(target)])), set(target.tolist())


def test_a_launch_makes_every_call_and_gives_all_back(compiled, device, stand_in):
    for launches in (2, 3):  # the first is run twice
        outcome, values = launch(compiled.executable, device)
        assert (outcome.findings, outcome.written, outcome.measured_us) == ([], {1}, 2.25)
        assert values == {float(np.float16(np.e))}
        assert stand_in.calls.count("rtKernelLaunch") == launches and stand_in.chip.memory == {}
    device.close()
    assert set(stand_in.calls) == set(SIGNATURES) and stand_in.calls.count("rtDevBinaryRegister") == 1
    assert list(dict.fromkeys(stand_in.calls[-5:])) == CLOSING and stand_in.chip.device == 1


@pytest.mark.parametrize("name", [name for name in SIGNATURES if name not in CLOSING])
def test_each_call_can_fail_each_time_that_it_is_made(compiled, cann, stand_in, name):
    for successes in range(100):
        stand_in.chip, stand_in.failures = stand_in.Chip(), {name: (successes, 507899)}
        device = Device(NpuAccess(libraries=cann / "lib64", device=0, seconds=5))
        outcome, values = launch(compiled.executable, device, checks=True)
        if stand_in.failures:  # a launch makes it fewer times
            break
        [finding] = outcome.findings
        assert (outcome.stopped, finding.kind, values) == (True, "service", {0})
        assert f"{name} failed with 507899: the driver failed" in finding.message
        assert name == "aclInit" or f"EE9999: {name}" in finding.message
        assert stand_in.chip.context is None and stand_in.chip.memory == {}
        assert launch(compiled.executable, device)[1] == {float(np.float16(np.e))}
    assert 0 < successes < 99


@pytest.mark.parametrize("name", CLOSING)
def test_a_failure_to_close_hides_no_fault_and_skips_no_step(compiled, device, stand_in, name):
    stand_in.failures = {"rtKernelLaunch": (0, 507015), name: (0, 507899)}
    [finding] = launch(compiled.executable, device)[0].findings
    assert finding.kind == "device-error" and "rtKernelLaunch failed with 507015" in finding.message
    assert list(dict.fromkeys(stand_in.calls[-5:])) == CLOSING and not stand_in.failures


@pytest.mark.parametrize(
    ("name", "code", "kind", "words"),
    [
        ("aclrtSynchronizeStreamWithTimeout", 507046, "limit", "5 s (NPUBOLT_NPU_SECONDS)"),
        ("aclrtSynchronizeStreamWithTimeout", 507045, "device-error", "a vector core wrote out of bounds"),
        ("aclrtSynchronizeStreamWithTimeout", 507050, "device-error", "a mixed kernel trapped"),
        ("aclrtMalloc", 207001, "limit", "out of memory"),
        ("aclrtSetDevice", 123456, "service", "aclrtSetDevice failed with 123456."),
    ],
)
def test_a_code_decides_whose_fault_it_is(compiled, device, stand_in, name, code, kind, words):
    stand_in.failures[name] = 0, code
    [finding] = launch(compiled.executable, device)[0].findings
    assert finding.kind == kind and words in finding.message


def test_any_exception_gives_the_devices_memory_back(device, stand_in):
    with pytest.raises(MemoryError), device.in_use():
        device.allocate(1)
        raise MemoryError
    assert stand_in.chip.memory == {}


def test_the_stand_in_refuses_a_wrong_block_and_a_wrong_order(compiled, device, stand_in):
    with pytest.raises(CannError, match="rtKernelLaunch failed with 107000"), device.in_use():
        device.register(compiled.executable)
        device.run(compiled.executable, 1, bytes(24))
    with pytest.raises(CannError, match="there is no context"):
        device.allocate(1)
    stand_in.violations.clear()


def test_a_missing_runtime_or_another_chip_is_the_services_fault(compiled, device, tmp_path):
    absent = Device(NpuAccess(libraries=tmp_path, device=0, seconds=1))
    target = compiled.executable.target.model_copy(update={"name": "Ascend910B3"})
    other = compiled.executable.model_copy(update={"target": target})
    for executable, where, words in ((compiled.executable, absent, "set_env.sh"), (other, device, "910B4")):
        [finding] = launch(executable, where)[0].findings
        assert finding.kind == "service" and words in finding.message


@pytest.mark.parametrize(("grid", "kinds"), [((0, 1, 1), []), ((256, 256, 1), ["grid-limit"])])
def test_a_grid_that_cannot_be_launched_does_not_reach_the_device(compiled, device, stand_in, grid, kinds):
    outcome, values = launch(compiled.executable, device, grid)
    assert ([finding.kind for finding in outcome.findings], values, stand_in.calls) == (kinds, {0}, [])


def test_arguments_lie_as_in_a_c_structure():
    kinds = {"int8": ctypes.c_int8, "int32": ctypes.c_int32, "int64": ctypes.c_int64, "uint64": ctypes.c_uint64}
    kinds |= {"bool": ctypes.c_bool, "float32": ctypes.c_float, "float64": ctypes.c_double}
    chance = random.Random(0)
    for _ in range(200):
        dtypes = chance.choices(list(kinds), k=chance.randint(1, 9))
        values = [chance.randint(0, 1) if dtype == "bool" else chance.randint(-99, 99) for dtype in dtypes]
        slots = [type("Slot", (ctypes.Union,), {"_fields_": [("v", kinds[d]), ("_", ctypes.c_int32)]}) for d in dtypes]
        fields = [*((f"f{n}", slot) for n, slot in enumerate(slots)), ("end", ctypes.c_int64 * 0)]
        expected = type("Block", (ctypes.Structure,), {"_fields_": fields})(*((value,) for value in values))
        assert pack([Parameter(dtype=dtype) for dtype in dtypes], values, {}, {}) == bytes(expected)


def test_storages_that_overlap_are_one():
    spans = [(100, 50), (120, 60), (100, 10), (180, 8), (0, 0)]
    found = storages_of([7, *(Tensor("x", start, start, size, 1) for start, size in spans)])
    assert [(each.address, each.size) for each in found] == [(0, 0), (100, 80), (180, 8)]


def test_without_cann_a_script_finishes_the_binary(compile_ir, cann, tmp_path):
    result = compile_ir(SOURCE, with_cann=False)
    assert result.compilation.binary == "simulator" and "kernel.o" not in result.artifacts
    assert "as far as the open toolchain goes" in result.compilation.binary_note
    for name in ("finish.sh", "kernel.hivm.mlir"):
        (tmp_path / name).write_bytes(result.artifacts[name])
    path = f"{cann}/tools/bishengir/bin:{Path(sys.executable).parent}:/usr/bin:/bin"
    subprocess.run(
        ["sh", "finish.sh"], cwd=tmp_path, env={"PATH": path, "PYTHONPATH": DEFAULT.front_end.packages}, check=True
    )
    final = result.artifacts["kernel.hivm.mlir"].decode()
    assert (tmp_path / "kernel.o").read_bytes() == compile_ir(SOURCE).artifacts["kernel.o"]
    assert compile_ir(final).compilation.binary == "npu"


def test_a_failure_of_hivmc_leaves_the_simulator_its_kernel(compile_ir, device):
    result = compile_ir(SOURCE.replace("@exponential", "@refused"))
    [warning] = result.findings
    assert (result.compilation.succeeded, result.compilation.binary, warning.severity) == (True, "simulator", "warning")
    assert "cannot select this instruction" in warning.message
    [finding] = launch(result.executable, device)[0].findings
    assert finding.kind == "unsupported" and "no kernel.o" in finding.message


@pytest.mark.parametrize(
    ("ir", "options"), [(SOURCE, {"enable-static-bare-ptr": False}), (DYNAMIC, {})], ids=["option", "shape"]
)
def test_a_kernel_that_takes_memref_descriptors_is_unsupported(compile_ir, device, stand_in, ir, options):
    executable = compile_ir(ir, options=options).executable
    [finding] = launch(executable, device)[0].findings
    assert (finding.kind, stand_in.calls) == ("unsupported", []) and "descriptors" in finding.message


def test_a_device_is_one_workers(cann, tmp_path):
    def npus(cleanup, *names, with_cann=True):
        settings = WorkerSettings(scratch_dir=tmp_path, npu_devices=[cann.parent / "dev" / name for name in names])
        return Npus(settings, Cann.at(cann) if with_cann else None, cleanup)

    with ExitStack() as cleanup:
        first = npus(cleanup, "davinci5")
        npu = first.take()
        assert [node.name for node in npu.nodes] == ["davinci3", "davinci5", "davinci_manager"]
        assert npu.access.device == 1
        assert not first.has_free()
        for name, with_cann, words in [("5", True, "another worker's"), ("4", True, "no device"), ("3", False, "CANN")]:
            with pytest.raises(OSError, match=words):
                npus(cleanup, f"davinci{name}", with_cann=with_cann)
