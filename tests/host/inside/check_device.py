"""Runs inside a job: "npu" is a device to torch's dispatcher, as libraries need."""

import importlib.metadata
import importlib.util
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch_npu
import triton
import triton.language as tl
from torch.nn import functional


@triton.jit
def increment_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i, mask=i < n) + 1, mask=i < n)


def increment(x):
    y = torch.empty_like(x)
    increment_kernel[(triton.cdiv(x.numel(), 64),)](x, y, x.numel(), BLOCK=64)
    return y


@torch.library.custom_op("mine::increment", mutates_args=(), device_types="npu")
def increment_op(x: torch.Tensor) -> torch.Tensor:
    assert x.device.type == "npu"
    return increment(x)


@pytest.fixture
def x():
    return torch.ones(64, device="npu")


def test_custom_operators(x):
    library = torch.library.Library("theirs", "FRAGMENT")
    library.define("increment(Tensor x) -> Tensor")
    library.impl("increment", increment, "PrivateUse1")
    assert torch.ops.theirs.increment(increment_op(x)).tolist() == [3] * 64


@pytest.mark.parametrize(
    ("name", "function"), [("abs", torch.abs), ("neg", torch.neg), ("cumsum", lambda x: x.cumsum(0))]
)
def test_a_kernel_replaces_torchs_own_until_it_is_removed(x, name, function):
    library = torch.library.Library("aten", "IMPL")
    library.impl(name, lambda x, *rest, **options: increment(x), "PrivateUse1")
    replaced = function(x)
    library._destroy()
    assert replaced.tolist() == [2] * 64
    assert torch.equal(function(x).cpu(), function(x.cpu()))


def test_a_backward_function_and_a_thread_get_device_tensors(x):
    class Increment(torch.autograd.Function):
        forward = staticmethod(lambda context, x: increment(x))
        backward = staticmethod(lambda context, gradient: increment(gradient.contiguous()))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: Increment.apply(x.requires_grad_()).sum().backward()).result()
    assert x.grad.is_npu and x.grad.tolist() == [2] * 64


@pytest.mark.parametrize("backend", ["eager", "aot_eager", "inductor"])
def test_torch_compile(x, backend):
    torch._dynamo.reset()
    assert torch.compile(lambda x: increment(x * 2) + 1, backend=backend)(x).tolist() == [4] * 64


def test_torch_compile_captures_only_the_script(x):
    torch._dynamo.reset()
    counted = torch._dynamo.utils.counters["frames"]
    before = counted["total"]
    torch.compile(lambda x: increment(x * 2) + 1, backend="eager")(x)
    assert 0 < counted["total"] - before < 10


def test_host_and_device_do_not_mix(x):
    host = torch.ones(64)
    for mixed in (lambda: host + x, lambda: torch.cat([x, host]), lambda: torch.add(x, x, out=host), lambda: x @ host):
        with pytest.raises(RuntimeError, match="same device"):
            mixed()
    with pytest.raises(TypeError, match="cpu"):
        x.numpy()
    assert (x * torch.tensor(2.0))[torch.tensor([0, 1])].tolist() == [2, 2]


def test_a_parameter_keeps_its_identity_between_host_and_device(x):
    layer = torch.nn.Linear(64, 2)
    weight = layer.weight
    weight.data = torch.ones(2, 64, device="npu")
    assert layer.npu().weight is weight
    layer(x).sum().backward()
    assert weight.grad.is_npu and weight.grad.tolist() == [[1] * 64] * 2
    assert layer.cpu().weight is weight and weight.is_cpu and weight.grad.is_cpu
    for other in (torch.ones(2, device="meta"), torch.ones(2).to_sparse()):
        with pytest.raises(RuntimeError, match="incompatible tensor type"):
            x.data = other


def test_outputs_are_resized_and_overlaps_refused(x):
    out = torch.empty(0, device="npu")
    assert torch.add(x, x, out=out) is out and out.tolist() == [2] * 64
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].add_(x[:-1])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_16_bit_sums_are_the_float32_ones_rounded_once(dtype):
    data, upstream = torch.randn(2, 4096, 32, device="npu").to(dtype)
    rows = torch.randint(4, [4096], device="npu")
    layers = [
        lambda x, weight: functional.layer_norm(x, [32], weight[0]),
        lambda x, weight: functional.group_norm(x, 4, weight[0]),
        lambda x, weight: functional.embedding(rows, weight),
        lambda x, weight: weight[rows],
        lambda x, weight: weight.index_select(0, rows),
        lambda x, weight: weight.gather(0, rows[:, None].expand(-1, 32)),
    ]
    for layer in layers:
        weights = [torch.ones(4, 32, dtype=each, device="npu", requires_grad=True) for each in (dtype, torch.float32)]
        for weight in weights:
            layer(data.to(weight.dtype), weight).backward(upstream.to(weight.dtype))
        assert torch.equal(weights[0].grad, weights[1].grad.to(dtype))


def test_a_cast_to_float64_gives_float32(x):
    assert (x.double().dtype, x.cpu().double().dtype) == (torch.float32, torch.float64)


def test_autocast_is_the_devices_alone(x):
    class Identity(torch.autograd.Function):
        forward = staticmethod(torch.npu.amp.custom_fwd(cast_inputs=torch.float32)(lambda context, x: x.clone()))

    square = x.view(8, 8)
    with torch.autocast("npu", torch.bfloat16):
        assert torch.is_autocast_enabled("npu")
        assert ((square @ square).dtype, (square.cpu() @ square.cpu()).dtype) == (torch.bfloat16, torch.float32)
        assert Identity.apply(x.half()).dtype == torch.float32


def test_a_generator_is_a_seed_and_an_offset(x):
    torch.manual_seed(7)
    state = torch.npu.default_generators[0].get_state()
    assert state.view(torch.int64).tolist() == [7, 0]
    first, host = (torch.rand_like(x), functional.dropout(x)), torch.rand(64)
    assert not torch.equal(first[0].cpu(), host) and not torch.equal(first[0], torch.rand_like(x))
    torch.npu.set_rng_state(state)
    assert all(map(torch.equal, first, (torch.rand_like(x), functional.dropout(x))))
    with pytest.raises(RuntimeError, match="generator"):
        torch.rand(1, device="npu", generator=torch.Generator())


def test_memory_is_counted():
    torch.npu.reset_peak_memory_stats()
    before = torch.npu.memory_allocated()
    doubled = torch.ones(1000, device="npu") * 2
    assert (torch.npu.memory_allocated() - before, torch.npu.max_memory_allocated() - before) == (4000, 8000)
    free, total = torch.npu.mem_get_info()
    assert total - free == before + doubled.nbytes


def test_a_graph_runs_nothing_until_it_is_replayed(x):
    graph, count = torch.npu.NPUGraph(), torch.zeros(1, device="npu")
    with torch.npu.graph(graph):
        assert torch.npu.is_current_stream_capturing()
        count += 1
        result = increment_op(increment(x * count + torch.ones(64, device="npu")))[:2]
    assert count.item() == 0
    for value, expected in ((5, 8), (10, 23)):
        x.fill_(value)
        graph.replay()
        assert result.tolist() == [expected] * 2
    with pytest.raises(RuntimeError, match="cannot capture"), torch.npu.graph(torch.npu.NPUGraph()):
        x.sum().item()


def test_both_kinds_of_event_read_the_estimate(x):
    events = [kind(enable_timing=True) for kind in (torch.npu.Event, torch.Event) for _ in range(2)]
    for start in events[::2]:
        start.record()
    increment(x)
    for end in events[1::2]:
        end.record()
    [benchmarked] = triton.runtime.driver.active.get_benchmarker()(lambda: increment(x), warmup=5, return_mode="all")
    assert events[0].elapsed_time(events[1]) == events[2].elapsed_time(events[3]) == benchmarked > 1e-3


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_recurrent_layers(kind, bias):
    layer, inputs = kind(4, 4, bias=bias), torch.randn(3, 2, 4)

    def results(device):
        outputs = layer.to(device)(inputs.to(device))[0]
        return [
            each.cpu() for each in (outputs, *torch.autograd.grad(outputs.square().sum(), list(layer.parameters())))
        ]

    torch.testing.assert_close(results("npu"), results("cpu"))


def test_a_library_replaces_a_recurrent_cell(x):
    library = torch.library.Library("aten", "IMPL")
    library.impl("_thnn_fused_lstm_cell", lambda *given: (x, x, x), "PrivateUse1", allow_override=True)
    hidden, *_ = torch.ops.aten._thnn_fused_lstm_cell(*torch.zeros(2, 1, 16, device="npu"), x[None, :4])
    library._destroy()
    assert torch.equal(hidden, x)


def test_an_embedding_bag_says_which_bag_each_index_is_in(x):
    indices, offsets = torch.arange(5, device="npu"), torch.tensor([0, 2, 2], device="npu")
    _, bags, *_ = torch.ops.aten._embedding_bag(x.view(8, 8), indices, offsets)
    assert bags.tolist() == [0, 0, 2, 2, 2]
    functional.embedding_bag(indices, x.requires_grad_().view(8, 8), offsets, mode="sum").sum().backward()
    assert x.grad.tolist() == [1] * 40 + [0] * 24


def test_what_libraries_ask_of_the_package():
    assert importlib.metadata.version("torch_npu") == importlib.metadata.version("torch-npu") == torch_npu.__version__
    assert torch.accelerator.current_accelerator().type == "npu"
    assert (torch.npu.get_soc_version(), torch.npu.get_device_capability()) == (224, None)
    assert torch.npu.get_device_properties(0).L2_cache_size == 96 << 20


def test_what_is_absent_looks_absent():
    assert not hasattr(torch_npu, "npu_no_such_operator") and not hasattr(torch.npu, "no_such_function")
    assert importlib.util.find_spec("torch_npu._inductor") is None


def test_attention_with_narrower_values_and_positional_arguments():
    q, k, v = (torch.randn(2, 9, 4 * width, device="npu") for width in (16, 16, 8))
    heads = [each.unflatten(2, [4, -1]).transpose(1, 2) for each in (q, k, v)]
    expected = functional.scaled_dot_product_attention(*heads, is_causal=True, scale=0.3).transpose(1, 2).flatten(2)
    rest = None, None, torch.ones(2048, 2048, dtype=torch.bool, device="npu"), 0.3, 1.0, 9, 9, 0, None, None, None, 2
    torch.testing.assert_close(torch_npu.npu_fusion_attention(q, k, v, 4, "BSH", *rest, True)[0], expected)
    with pytest.raises(NotImplementedError, match="dropout"):
        torch.ops.npu.npu_fusion_attention(q, k, v, 4, "BSH", keep_prob=0.5)


def test_quantized_products():
    a, b = torch.randn(2, 16, 16, device="npu")
    (a8, a_scale), (b8, b_scale) = torch_npu.npu_dynamic_quant(a), torch_npu.npu_dynamic_quant(b)
    assert a8.abs().amax(-1).tolist() == [127] * 16
    exact = torch_npu.npu_quant_matmul(a8, b8.T, b_scale, output_dtype=torch.int32)
    assert torch.equal(exact.cpu(), a8.cpu().int() @ b8.cpu().int().T)
    scaled = torch_npu.npu_quant_matmul(a8, b8.T, b_scale, pertoken_scale=a_scale, output_dtype=torch.float16)
    torch.testing.assert_close(scaled, (a @ b.T).half(), rtol=0, atol=0.2)


def test_rotation_by_a_quarter_turn():
    x, zero, one = torch.arange(1.0, 5, device="npu"), torch.zeros(4, device="npu"), torch.ones(4, device="npu")
    assert torch_npu.npu_rotary_mul(x, zero, one).tolist() == [-3, -4, 1, 2]
    assert torch_npu.npu_rotary_mul(x, zero, one, "interleave").tolist() == [-2, 1, -4, 3]


def test_the_vendors_test_case(x):
    from torch_npu.testing.testcase import TestCase

    case = TestCase()
    case.assertRtolEqual(x, x.cpu() + 1e-5)
    case.assertEqual([x, 1.0], [x + 1e-6, 1])
    for check in (case.assertRtolEqual, case.assertEqual):
        with pytest.raises(AssertionError):
            check(x, x + 0.01)
