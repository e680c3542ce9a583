"""Runs inside a job: kernels whose programs or cores work together."""

from contextlib import nullcontext
from itertools import chain as joined

import pytest
import torch
import triton
import triton.language as tl
from order import LOOPS, blocks
from triton.language.extra.cann import extension


def zeros(*shape, dtype=torch.int32):
    return torch.zeros(shape, dtype=dtype, device="npu")


@pytest.fixture
def on_any_threads(monkeypatch):
    """Runs a function with several thread counts, and returns the tensor that all of them must give."""
    # A job has no setting for it.
    executor = triton.runtime.driver.active.launcher_cls.args[0].executor

    def run(function):
        results = []
        for threads in (1, 2, 3, 8):
            monkeypatch.setattr(executor, "_threads", threads)
            results.append(function())
        assert all(torch.equal(result, results[0]) for result in results)
        return results[0]

    return run


@triton.jit
def note_ids(out):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    at = out + ((x * tl.num_programs(1) + y) * tl.num_programs(2) + z) * 3
    tl.store(at, x)
    tl.store(at + 1, y)
    tl.store(at + 2, z)


def assert_ids(kernel, grid):
    out = zeros(*grid, 3) - 1
    kernel[grid](out)
    assert torch.equal(out.cpu().view(-1, 3), torch.cartesian_prod(*map(torch.arange, grid)).int())


@pytest.mark.parametrize("grid", [(1, 1, 1), (3, 5, 7), (1, 41, 1), (2, 1, 130), (15, 17, 257)], ids=str)
def test_grids(grid):
    assert_ids(note_ids, grid)


def test_all_blocks_parallel_lifts_the_grid_limit(monkeypatch):
    with nullcontext() if LOOPS else pytest.raises(RuntimeError, match="65536"):
        assert_ids(note_ids, (65536, 1, 1))
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    kernel = triton.jit(note_ids.fn)
    for grid in [(70001, 1, 1), (50, 41, 37), (3, 1, 2)]:
        assert_ids(kernel, grid)


@triton.jit
def combine(x_ptr, out, OPERATION: tl.constexpr):
    i = tl.arange(0, 32)
    x = tl.load(x_ptr + tl.program_id(0) * 32 + i)
    if OPERATION == "add":
        tl.atomic_add(out + i, x, i < 29)
    elif OPERATION == "max":
        tl.atomic_max(out + i, x, i < 29)
    elif OPERATION == "min":
        tl.atomic_min(out + i, x, i < 29)
    elif OPERATION == "xor":
        tl.atomic_xor(out + i, x, i < 29)
    else:
        tl.atomic_xchg(out + i, x, i < 29)


@pytest.mark.parametrize(
    ("operation", "function", "dtype"),
    [
        ("add", torch.add, torch.float32),
        ("add", torch.add, torch.float16),
        ("add", torch.add, torch.int32),
        ("max", torch.maximum, torch.float32),
        ("min", torch.minimum, torch.int32 if LOOPS else torch.int16),
        ("xor", torch.bitwise_xor, torch.int32),
        ("xchg", lambda old, new: new, torch.int32),
    ],
)
def test_atomics_commit_in_program_order(on_any_threads, operation, function, dtype):
    """Sums of floats round differently in any other order. The compiler builds xor and xchg on a lock."""
    x = (torch.randn(3000, 32, device="npu") * 100).to(dtype)
    expected = zeros(32, dtype=dtype)
    for row in x:
        expected[:29] = function(expected, row)[:29]

    def launch():
        out = zeros(32, dtype=dtype)
        combine[(len(x),)](x, out, operation)
        return out

    assert torch.equal(on_any_threads(launch), expected)


@triton.jit
def pass_the_baton(baton):
    i = tl.arange(0, 8)
    turn = tl.full((8,), 0, tl.int32) + tl.program_id(0)
    tl.atomic_cas(baton + i, turn + i, turn + i + 1)


def test_compare_and_swap_sees_earlier_programs(on_any_threads):
    def launch():
        baton = torch.tensor([0, 1, 2, 3, 4, 5, 6, -7], dtype=torch.int32, device="npu")
        pass_the_baton[(100,)](baton)
        return baton

    assert on_any_threads(launch).tolist() == [100, 101, 102, 103, 104, 105, 106, -7]


@triton.jit
def overlap(out):
    program = tl.program_id(0)
    tl.store(out + program * 37 % 500 + tl.arange(0, 64), tl.full((64,), 0, tl.int32) + program)


def test_racing_writes_commit_in_program_order(on_any_threads):
    expected = zeros(564)
    for program in joined(*blocks(4000)):
        expected[program * 37 % 500 :][:64] = program

    def launch():
        out = zeros(564)
        overlap[(4000,)](out)
        return out

    assert torch.equal(on_any_threads(launch), expected)


@triton.jit
def follow(chain):
    at = chain + tl.program_id(0) * 16 + tl.arange(0, 16)
    tl.store(at + 16, tl.load(at) + 1)


def test_racing_reads_do_not_depend_on_threads(on_any_threads):
    def launch():
        chain = zeros(4001, 16)
        follow[(4000,)](chain)
        return chain

    assert on_any_threads(launch)[1:].min() >= 1


@triton.jit
def exchange(x_ptr, shared, out, rounds):
    i, program = tl.arange(0, 16), tl.program_id(0)
    x = tl.load(x_ptr + program * 16 + i)
    for _ in range(rounds):
        tl.store(shared + program * 16 + i, x)
        extension.sync_block_all("all_vector", 1)
        x = tl.load(shared + (program + 1) % tl.num_programs(0) * 16 + i)
        extension.sync_block_all("all_vector", 2)
    tl.store(out + program * 16 + i, x)


@pytest.mark.parametrize("programs", [2, 7, 40])
def test_barriers_between_blocks(on_any_threads, programs):
    x = torch.randn(programs, 16, device="npu")

    def launch():
        out = torch.empty_like(x)
        exchange[(programs,)](x, torch.empty_like(x), out, 3)
        return out

    assert torch.equal(on_any_threads(launch), x.roll(-3, 0))


@triton.jit
def two_layers(x_ptr, first_ptr, second_ptr, out, steps):
    """Data goes from cube to vector and back in every step, through the workspace."""
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    x = tl.load(x_ptr + tl.program_id(0) * 1024 + tile)
    total = tl.zeros((32, 32), tl.float32)
    for step in range(steps):
        hidden = tl.maximum(tl.dot(x, tl.load(first_ptr + step * 1024 + tile)), 0).to(tl.float16)
        total += tl.abs(tl.dot(hidden, tl.load(second_ptr + step * 1024 + tile)))
    tl.store(out + tl.program_id(0) * 1024 + tile, total)


@pytest.mark.parametrize(("multibuffer", "all_blocks_parallel"), [(True, "0"), (False, "0"), (True, "1")])
def test_mixed_kernels(on_any_threads, monkeypatch, multibuffer, all_blocks_parallel):
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", all_blocks_parallel)
    kernel = triton.jit(two_layers.fn)
    x, first, second = (torch.randint(-3, 4, (count, 32, 32), device="npu").half() for count in (47, 5, 5))

    def launch():
        out = torch.empty(x.shape, device="npu")
        compiled = kernel[(len(x),)](x, first, second, out, len(first), multibuffer=multibuffer)
        assert "_mix_aic" in compiled.asm["npuir"]
        return out

    expected = ((x.float()[:, None] @ first.float()).relu() @ second.float()).abs().sum(1)
    assert torch.equal(on_any_threads(launch), expected)


@triton.jit
def decaying_sum(a_ptr, gates_ptr, out_ptr, steps):
    at = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    state = tl.zeros((32, 32), tl.float32)
    for step in range(steps):
        state *= tl.exp(tl.load(gates_ptr + step))
        state += tl.dot(tl.load(a_ptr + at), tl.load(a_ptr + at))
    tl.store(out_ptr + at, state)


def test_both_vector_cores_may_store_one_value():
    """The compiler has each of them put the gate in the workspace."""
    a, gates = torch.randn(32, 32, device="npu").half(), torch.tensor([0.5, -0.5], device="npu")
    out = zeros(32, 32, dtype=torch.float32)
    decaying_sum[(1,)](a, gates, out, 2)
    torch.testing.assert_close(out, a.float() @ a.float() * (1 + gates[1].exp()), atol=1e-3, rtol=1e-3)
