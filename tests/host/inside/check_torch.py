"""Runs inside a job: torch behaves as it does with torch_npu."""

import copy
import threading

import numpy as np
import pytest
import torch
import torch_npu

NPU = torch.device("npu:0")


@pytest.mark.parametrize("device", ["npu", "npu:0", NPU, 0])
def test_ways_to_name_the_device(device):
    assert torch.ones(2, device=device).device == NPU
    assert torch.ones(2).to(device).device == NPU
    assert torch.ones(2).to(device=device, dtype=torch.int8).device == NPU


def test_results_and_views_stay_on_the_device():
    x = torch.randn(4, 4).npu()
    results = [x + 1, x[1], x.T, x.half(), x.max(0).values, torch.cat([x, x]), x.split(2)[1], copy.deepcopy(x)]
    results += [torch.zeros_like(x), x.new_ones(2), torch.ones(1).to(x), torch.ones(1).type_as(x)]
    assert [(result.device, result.is_npu, result.is_cpu) for result in results] == [(NPU, True, False)] * 12
    assert repr(x[:0, 0]).endswith("device='npu:0')")


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_16_bit_product_is_the_float32_one_rounded_once(dtype):
    a, b = (torch.randn(96, 96).to(dtype).npu() for _ in range(2))
    products = [
        lambda a, b: a @ b,
        torch.mm,
        lambda a, b: torch.bmm(a[None], b[None]),
        lambda a, b: torch.addmm(a, a, b, alpha=2),
        lambda a, b: torch.einsum("ik,kj->ij", a, b),
        lambda a, b: torch.nn.functional.linear(a, b, a[0]),
    ]
    for product in products:
        result = product(a, b)
        assert (result.dtype, result.device) == (dtype, NPU)
        assert torch.equal(result, product(a.float(), b.float()).to(dtype))
    assert torch.mm(a, b, out=(out := torch.empty_like(a))) is out
    with pytest.raises(RuntimeError, match="dtype"):
        a @ b.float()
    (a.requires_grad_() @ b).sum().backward()
    assert (a.grad.dtype, a.grad.device) == (dtype, NPU)


def test_host_tensors_stay_on_the_host():
    x, host = torch.ones(2).npu(), torch.zeros(2)
    results = [x.cpu(), x.to("cpu"), host.copy_(x), host.view_as(x), torch.ones_like(x, device="cpu"), host]
    assert [result.device.type for result in results] == ["cpu"] * 6


def test_crossing_copies_and_staying_does_not():
    array = np.zeros(2, np.float32)
    host = torch.from_numpy(array)
    for x in (host.npu(), torch.as_tensor(host, device="npu"), torch.as_tensor(array, device="npu")):
        x.add_(1).cpu().add_(1)
        assert x.npu() is x
        assert x.tolist() == [1, 1]
    assert array.tolist() == [0, 0]


def test_assert_close_minds_the_device():
    with pytest.raises(AssertionError, match="device"):
        torch.testing.assert_close(torch.ones(1).npu(), torch.ones(1))


def test_empty_has_every_bit_set():
    x = torch.empty(3, device="npu")
    assert x.isnan().all()
    assert torch.empty_like(x, dtype=torch.int16).tolist() == x.new_empty(3, dtype=torch.int64).tolist() == [-1] * 3
    assert torch.empty(2, dtype=torch.bool).npu().view(torch.uint8).tolist() == [1, 1]


def test_modules_train():
    for module in (torch.nn.Linear(2, 2).npu(), torch.nn.Linear(2, 2).to("npu"), torch.nn.Linear(2, 2, device="npu")):
        module(torch.ones(2).npu()).sum().backward()
        assert module.weight.is_npu
        assert module.weight.grad.is_npu


def test_a_host_leaf_gets_a_host_gradient():
    x = torch.ones(2, requires_grad=True)
    (x.npu() * 3).sum().backward()
    torch.testing.assert_close(x.grad, torch.full([2], 3.0))


def test_default_device():
    with torch.device("npu"):
        assert torch.ones(1).is_npu
    torch.set_default_device("npu")
    assert torch.ones(1).is_npu
    torch.set_default_device(None)
    assert torch.ones(1).is_cpu


def test_generators():
    draws = [torch.randn(2, generator=torch.Generator("npu").manual_seed(1), device="npu") for _ in range(2)]
    assert torch.equal(*draws)
    assert isinstance(torch.default_generator, torch.Generator)


def test_threads_see_the_device():
    made = []
    thread = threading.Thread(target=lambda: made.append(torch.ones(1, device="npu")))
    thread.start()
    thread.join()
    assert made[0].is_npu


def test_autocast():
    x = torch.ones(2, 2).npu()
    with torch.npu.amp.autocast():
        assert (x @ x).dtype == torch.float16


def test_save_and_load(tmp_path):
    torch.save({"x": torch.arange(3).npu(), "y": torch.arange(2)}, tmp_path / "saved.pt")
    loaded = torch.load(tmp_path / "saved.pt")
    assert (loaded["x"].device, loaded["x"].tolist(), loaded["y"].is_cpu) == (NPU, [0, 1, 2], True)
    assert torch.load(tmp_path / "saved.pt", map_location="npu")["y"].is_npu


def test_runtime():
    stream = torch.npu.current_stream()
    with torch.npu.device(0), torch.npu.stream(stream):
        torch.ones(1).npu().record_stream(stream)
        torch.accelerator.synchronize()
        other, event = torch.npu.Stream(), torch.npu.Event()
        other.wait_stream(stream)
        event.record(other)
        stream.wait_event(event)
        event.wait(stream)
        event.synchronize()
        assert event.query() and other.record_event().query() and isinstance(event, torch.npu.Event)
    assert torch.npu is torch_npu.npu
    assert (torch.npu.device_count(), torch.npu.get_device_name()) == (1, "Ascend910B4")
    assert not torch.cuda.is_available()


def test_what_only_the_device_accepts():
    x = torch.zeros(1, dtype=torch.int8, device="npu")
    x[0] = 129
    assert x.item() == -127
    assert x.int().fill_(torch.nan).item() == 0
    assert (torch.tensor([False, True]).npu() // torch.tensor([True, True]).npu()).tolist() == [False, True]
    assert torch.randn(2, dtype=torch.int32, device="npu").dtype == torch.int32
    with pytest.raises(RuntimeError):
        torch.randn(2, dtype=torch.int32)


@pytest.mark.parametrize("source", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_casts_to_wide_integers_saturate(source):
    x = torch.tensor([torch.inf, -torch.inf, torch.nan, -2.5], dtype=source, device="npu")
    for result in (x.int(), x.long(), x.to(torch.int32), x.type(torch.int64), x.type_as(x.int())):
        assert result.device == NPU
        assert result.tolist() == [torch.iinfo(result.dtype).max, torch.iinfo(result.dtype).min, 0, -2]
    assert x.to("cpu", torch.int32).device.type == x.to("cpu").device.type == "cpu"
    assert x.device == NPU


@pytest.mark.parametrize("sparse_mode", [0, 2])
def test_fusion_attention(sparse_mode):
    q, k, v = torch.randn(3, 2, 4, 150, 16, device="npu")
    mask = torch.ones(150, 150, dtype=torch.bool, device="npu").triu(1)
    scores = (q @ k.mT * 0.3).masked_fill(mask, -torch.inf)
    expected = scores.softmax(-1) @ v
    layouts = {
        "BNSD": lambda x: x,
        "BSND": lambda x: x.transpose(1, 2),
        "BSH": lambda x: x.transpose(1, 2).flatten(2),
        "SBH": lambda x: x.permute(2, 0, 1, 3).flatten(2),
    }
    for name, lay in layouts.items():
        options = {"atten_mask": mask, "scale": 0.3, "sparse_mode": sparse_mode}
        output, row_max, row_sum, *_ = torch_npu.npu_fusion_attention(lay(q), lay(k), lay(v), 4, name, **options)
        torch.testing.assert_close(output, lay(expected))
        torch.testing.assert_close(row_max[..., 7], scores.amax(-1))
        torch.testing.assert_close((row_max + row_sum.log())[..., 0], scores.logsumexp(-1))


def test_fusion_attention_keeps_no_scores_for_the_backward_pass():
    q = torch.randn(1, 2, 300, 8, device="npu", requires_grad=True)
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x.numel()) or x, lambda x: x):
        output = torch_npu.npu_fusion_attention(q, q, q, 2, "BNSD", scale=0.3)[0]
    assert max(saved) == q.numel()
    expected = (q @ q.mT * 0.3).softmax(-1) @ q
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), q) for x in (output, expected)), rtol=1e-4, atol=1e-4)


def test_other_operators():
    x, gain = torch.randn(3, 8, device="npu"), torch.randn(8, device="npu")
    torch.testing.assert_close(torch_npu.npu_rms_norm(x, gain)[0], torch.rms_norm(x, [8], gain, 1e-6))
    torch.testing.assert_close(torch_npu.npu_swiglu(x), x[:, :4] * x[:, :4].sigmoid() * x[:, 4:])


def test_names_that_libraries_read_on_import():
    assert (torch_npu.float32, torch_npu.hifloat8, torch_npu.float4_e2m1fn_x2) == (256, 290, 296)
    assert all(isinstance(each, type) for each in (torch.npu.ExternalEvent, torch_npu._C._NPUTaskGroupHandle))


def test_transfer_to_npu():
    """Last, since it lasts."""
    from torch_npu.contrib import transfer_to_npu  # noqa: F401

    assert torch.cuda.is_available()
    assert torch.ones(1, device="cuda").device == torch.ones(1).cuda().device == NPU
