"""Runs inside a job: the ways in which real code launches kernels."""

from types import SimpleNamespace

import pytest
import torch
import triton
import triton.language as tl
from kernels import add, fill
from triton.compiler.errors import CompilationError, MLIRCompilationError
from triton.language.extra.cann import extension, libdevice
from triton.runtime.libentry import libentry


def added(kernel, **constants):
    x, y = torch.randn(2, 100, device="npu")
    out = torch.empty_like(x)
    kernel[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](x, y, out, 100, **constants)
    return torch.equal(out, x + y)


def test_views_and_aliasing():
    x = torch.arange(256.0, device="npu")
    add[(2,)](x[:100], x[128:], x[128:], 100, 64)
    assert x.tolist() == [*range(128), *range(128, 328, 2), *range(228, 256)]


def test_constant_arguments_are_not_passed():
    out = torch.zeros(16, device="npu")
    add[(1,)](out + 1, out + 2, out, 1, 64)
    assert out.tolist() == [3] + [0] * 15


def test_an_empty_grid_does_nothing():
    out = torch.zeros(100, device="npu")
    add[(0,)](out + 1, out + 1, out, 100, 64)
    assert not out.any()


def test_autotune_runs_each_config_once_and_skips_what_does_not_fit():
    runs = []
    configs = [triton.Config({"BLOCK": size}, pre_hook=lambda a: runs.append(a["BLOCK"])) for size in (65536, 64)]
    tuned = triton.autotune(configs, key=["n"])(add)
    assert added(tuned)
    assert runs == [65536, 64, 64]


def test_heuristics_and_libentry():
    kernel = libentry()(triton.heuristics({"BLOCK": lambda arguments: 64})(add))
    assert added(kernel)
    assert added(kernel)  # by libentry's own cache, past Triton's


def test_autograd_function():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            assert x.is_npu
            out = torch.empty(100, device=x.device)
            add[(2,)](x, x, out, 100, 64)
            return out

        backward = forward

    x = torch.randn(100, device="npu", requires_grad=True)
    Double.apply(x).square().sum().backward()
    torch.testing.assert_close(x.grad, 8 * x)


def test_a_compiled_kernel_has_its_ir_and_launches():
    x = torch.ones(100, device="npu")
    kernel = add.warmup(x, x, x, 100, BLOCK=64, grid=(1,))
    assert "tt.load" in kernel.asm["ttir"]
    assert "memref" in kernel.asm["ttadapter"]
    kernel[(2, 1, 1)](x, x, x, 100)
    assert x.tolist() == [2] * 100


def test_do_bench_calls_once_and_is_repeatable():
    calls = []
    times = [triton.testing.do_bench(lambda: calls.append(added(add, BLOCK=64))) for _ in range(2)]
    assert calls == [True, True]
    assert times[0] == times[1] > 0
    assert len(triton.testing.do_bench(lambda: None, quantiles=[0.5, 0.2, 0.8])) == 3


def test_expected_errors_have_tritons_types():
    x = torch.ones(8, device="npu")
    with pytest.raises(CompilationError, match="arange"):
        fill[(1,)](x, 1.0, BLOCK=-1)
    with pytest.raises(MLIRCompilationError, match=r"UB|Unified Buffer"):
        added(add, BLOCK=65536)


@pytest.mark.parametrize(("capture", "size"), [("capsys", 8), ("capfd", 16)])
def test_prints_can_be_captured(request, capture, size):
    @triton.jit
    def prints(x_ptr, SIZE: tl.constexpr):
        tl.static_print("size", SIZE)
        tl.device_print("values", tl.load(x_ptr + tl.arange(0, SIZE)))

    captured = request.getfixturevalue(capture)
    prints[(1,)](torch.full([size], 49, dtype=torch.int32, device="npu"), size)
    output = captured.readouterr().out
    assert f"size {size}" in output
    assert "49,49" in output


def test_a_compiled_kernel_refuses_arguments_of_another_type():
    x = torch.ones(64, device="npu")
    compiled = add[(1,)](x, x, x, 64, 64)[(1, 1, 1)]
    for arguments in [(x, x, x, float("nan")), (x, x, x, x), (x, 1.5, x, 64)]:
        with pytest.raises(TypeError, match="was compiled as"):
            compiled(*arguments)


def test_raw_addresses_reach_other_tensors():
    @triton.jit
    def follow(table_ptr, out_ptr):
        source = tl.load(table_ptr).to(tl.pointer_type(tl.float32))
        tl.store(out_ptr + tl.arange(0, 8), tl.load(source + tl.arange(0, 8)))

    x, out = torch.randn(8, device="npu"), torch.empty(8, device="npu")
    follow[(1,)](torch.tensor([x.data_ptr()], device="npu"), out)
    assert torch.equal(out, x)


def test_slices_whose_ir_is_invalid_before_the_first_pass():
    @triton.jit
    def move(x_ptr):
        x = tl.load(x_ptr + tl.arange(0, 32))
        x = tl.insert_slice(x, tl.extract_slice(x, [16], [8], [1]), [0], [8], [1])
        tl.store(x_ptr + tl.arange(0, 32), x)

    x = torch.arange(32.0, device="npu")
    move[(1,)](x)
    assert x.tolist() == [*range(16, 24), *range(8, 32)]


def test_all_blocks_parallel(monkeypatch):
    @triton.jit
    def number(out_ptr):
        tl.store(out_ptr + tl.program_id(0), tl.program_id(0))

    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    out = torch.empty(70_000, dtype=torch.int32, device="npu")
    number[(70_000,)](out)
    assert out.tolist() == list(range(70_000))


def test_names_of_newer_releases():
    from triton.tools.tensor_descriptor import TensorDescriptor

    assert callable(libdevice.pow)
    assert extension.insert_slice is tl.insert_slice
    assert added(add, BLOCK=64, enable_ubuf_saving=True)
    with pytest.raises(NotImplementedError, match="make_tensor_descriptor"):
        TensorDescriptor.from_tensor(torch.ones(2), [2])


def test_the_newer_libdevice():
    @triton.jit
    def apply(x_ptr):
        x = tl.load(x_ptr + tl.arange(0, 4))
        y = libdevice.fast_dividef(libdevice.fast_expf(x), libdevice.sqrt(x))
        tl.store(x_ptr + tl.arange(0, 4), tl.where(libdevice.finitef(x), y, -1))

    x = torch.tensor([1, 4, torch.inf, torch.nan], device="npu")
    apply[(1,)](x)
    assert x.tolist() == pytest.approx([torch.e, torch.e**4 / 2, -1, -1])


def test_any_object_with_a_data_pointer_is_an_argument():
    def pointer(tensor):
        return SimpleNamespace(data_ptr=tensor.data_ptr, dtype=tensor.dtype)

    x = torch.zeros(12, device="npu")
    fill[(1,)](pointer(x[4:]), 1.5, 8)
    assert x.tolist() == [0] * 4 + [1.5] * 8


def test_device_properties():
    from triton.backends.ascend.driver import NPUUtils

    properties = triton.runtime.driver.active.utils.get_device_properties(0)
    assert properties["num_vectorcore"] == 2 * properties["num_aicore"] == NPUUtils().get_aivector_core_num() == 40


def test_the_interpreter_is_never_used(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    assert isinstance(triton.jit(add.fn), triton.JITFunction)
