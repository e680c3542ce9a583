"""What Triton's operations mean, on TTIR straight from the front end."""

import numpy as np
import triton
import triton.language as tl
from triton.language.extra.ascend.libdevice import gather_out_to_ub, index_put

from compiler.ir.locations import annotate
from npubolt.models.execution import Tensor
from reference.decoded import DecodedModule
from reference.interpreter import execute
from reference.launch import Launch
from tests.reference.harness import generic, launch, ttir


def program_of(kernel, arguments):
    return DecodedModule(generic({0: annotate(ttir(kernel, arguments))})[0])


def run(kernel, grid=(1, 1, 1), seconds=60, **arguments):
    return execute(program_of(kernel, arguments), launch(grid, arguments), seconds=seconds).findings


def integers(*values):
    return np.array(values, np.int32)


def test_atomics_return_old_values_and_lanes_that_collide_take_turns():
    @triton.jit
    def kernel(bins, counts, tickets, swapped):
        i = tl.arange(0, 4)
        tl.store(tickets + i, tl.atomic_add(counts + tl.load(bins + i), 1))
        tl.store(swapped, tl.atomic_cas(counts, 11, -5))

    counts, tickets, swapped = integers(10, 20), integers(0, 0, 0, 0), integers(0)
    assert not run(kernel, bins=integers(1, 0, 1, 1), counts=counts, tickets=tickets, swapped=swapped)
    assert (counts.tolist(), tickets.tolist(), swapped.tolist()) == ([-5, 23], [20, 10, 21, 22], [11])


@triton.jit
def compose(scale, shift, next_scale, next_shift):
    return scale * next_scale, shift * next_scale + next_shift


def test_a_scan_of_two_tensors_in_reverse():
    @triton.jit
    def kernel(scales, shifts):
        i = tl.arange(0, 4)
        _, values = tl.associative_scan((tl.load(scales + i), tl.load(shifts + i)), 0, compose, reverse=True)
        tl.store(shifts + i, values)

    shifts = integers(1, 2, 3, 4)
    assert not run(kernel, scales=integers(2, 3, 4, 5), shifts=shifts)
    assert shifts.tolist() == [119, 59, 19, 4]


def test_branches_early_returns_and_the_grid():
    @triton.jit
    def kernel(out):
        place = tl.program_id(0) * tl.num_programs(2) + tl.program_id(2)
        if place == 0:
            return
        steps = 0
        value = place
        while value != 1:
            value = value // 2 if value % 2 == 0 else 3 * value + 1
            steps += 1
        tl.store(out + place, steps)

    out = np.full(6, -1, np.int32)
    assert not run(kernel, (2, 1, 3), out=out)
    assert out.tolist() == [-1, 0, 1, 7, 2, 5]


def test_a_loop_without_end_meets_the_time_limit():
    @triton.jit
    def kernel(flag):
        while tl.load(flag) == 0:
            pass

    assert [finding.kind for finding in run(kernel, seconds=0.05, flag=integers(0))] == ["limit"]


def test_float8_rounds_to_its_own_values():
    """The front end has float8 only where it finds a 950."""
    text = """
    tt.func public @kernel(%x: !tt.ptr<f32>) {
      %p = tt.splat %x : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>>
      %wide = tt.load %p : tensor<1x!tt.ptr<f32>>
      %narrow = tt.fp_to_fp %wide, rounding = rtne : tensor<1xf32> -> tensor<1xf8E4M3FN>
      %back = tt.fp_to_fp %narrow : tensor<1xf8E4M3FN> -> tensor<1xf32>
      tt.store %p, %back : tensor<1x!tt.ptr<f32>>
      tt.return
    }"""
    x = np.array([0.3], np.float32)
    assert not execute(DecodedModule(generic({0: annotate(text)})[0]), launch((1, 1, 1), {"x": x})).findings
    assert x.tolist() == [0.3125]


def test_a_cast_saturates_if_it_is_told_to():
    @triton.jit
    def kernel(x, wrapped, clamped):
        i = tl.arange(0, 4)
        tl.store(wrapped + i, tl.load(x + i).to(tl.int16))
        tl.store(clamped + i, tl.cast(tl.load(x + i), tl.int16, overflow_mode="saturate"))

    wrapped, clamped = np.zeros((2, 4), np.int16)
    assert not run(kernel, x=integers(5, 65537, -40000, 32768), wrapped=wrapped, clamped=clamped)
    assert (wrapped.tolist(), clamped.tolist()) == ([5, 1, 25536, -32768], [5, 32767, -32768, 32767])


def test_raw_addresses_reach_only_the_tensors_that_are_offered():
    @triton.jit
    def kernel(table, out):
        i = tl.arange(0, 2)
        tl.store(out + i, tl.load(tl.load(table + i).to(tl.pointer_type(tl.int32))))

    first, second, out = integers(1, 2), integers(3, 4), integers(0, 0)
    arguments = {"table": np.array([first.ctypes.data + 4, second.ctypes.data]), "out": out}
    program, given = program_of(kernel, arguments), launch((1, 1, 1), arguments).arguments
    assert not execute(program, Launch((1, 1, 1), given, [Tensor.of("a", first), Tensor.of("b", second)])).findings
    assert out.tolist() == [2, 3]
    assert [finding.kind for finding in execute(program, Launch((1, 1, 1), given)).findings] == ["out-of-bounds"]


def test_running_off_one_tensor_into_its_neighbour_is_out_of_bounds():
    @triton.jit
    def kernel(x, y):
        tl.store(x + 2, tl.load(y))

    x, y = np.arange(4, dtype=np.int32).reshape(2, 2)
    (finding,) = run(kernel, x=x, y=y)
    assert "writes element 2 of x" in finding.message


def test_the_950s_gathers_and_scatter():
    @triton.jit
    def kernel(table, rows, embedded, gathered, scattered):
        i = tl.arange(0, 2)
        tile = i[:, None] * 2 + i[None, :]
        chosen = tl.load(rows + i)
        pieces = tl.index_select(table, chosen, 4, 2, (0, 0), (2, 2))
        tl.store(embedded + tile, pieces)
        tl.store(gathered + tile, gather_out_to_ub(table, tl.load(rows + tile), 4, 0, (2, 1), (2, 2), (0, 0)))
        index_put(scattered, chosen, pieces, 0, (4, 2), (0, 0))

    table, outputs = np.arange(1, 9, dtype=np.float32), np.zeros((3, 8), np.float32)
    named = dict(zip(("embedded", "gathered", "scattered"), outputs, strict=True))
    assert not run(kernel, table=table, rows=integers(2, 0, 3, 4), **named)
    assert outputs.tolist() == [[5, 6, 1, 2, 0, 0, 0, 0], [5, 2, 7, 0, 0, 0, 0, 0], [1, 2, 0, 0, 5, 6, 0, 0]]


def test_a_scaled_product():
    @triton.jit
    def kernel(a, a_scales, b, b_scales, out):
        i, k = tl.arange(0, 2), tl.arange(0, 64)
        square = i[:, None] * 2 + i[None, :]
        left, right = tl.load(a + i[:, None] * 64 + k[None, :]), tl.load(b + k[:, None] * 2 + i[None, :])
        left_scales, right_scales = tl.load(a_scales + square), tl.load(b_scales + square)
        tl.store(out + square, tl.dot_scaled(left, left_scales, "fp16", right, right_scales, "fp16"))

    a, b, out = np.ones((2, 64), np.float16), np.ones((64, 2), np.float16), np.zeros((2, 2), np.float32)
    a_scales, b_scales = np.array([[[0, 1], [2, -1]], [[1, 0], [-2, 3]]], np.int8)
    assert not run(kernel, a=a, a_scales=a_scales, b=b, b_scales=b_scales, out=out)
    assert out.tolist() == (32 * 2.0**a_scales @ 2.0**b_scales.T).tolist()


@triton.jit
def larger(left, right):
    tl.static_assert((left + tl.zeros((1,), tl.int1)).dtype.is_int())  # as torch.compile's helpers ask for a type
    return tl.maximum(left, right)


def test_a_combiner_that_makes_tensors_of_its_scalars():
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 2)
        tl.store(out + i, tl.reduce(tl.load(x + i[:, None] * 4 + tl.arange(0, 4)[None, :]), 1, larger))

    out = integers(0, 0)
    assert not run(kernel, x=integers(1, 7, 3, 2, -4, -9, -2, -5), out=out)
    assert out.tolist() == [7, -2]


def test_flags_between_cores_need_no_waiting_before_the_kernel_is_split():
    @triton.jit
    def kernel(x):
        tl.sync_block_set("cube", "vector", 5)
        tl.sync_block_wait("cube", "vector", 5)
        tl.store(x, tl.load(x) + 1)

    x = integers(1)
    assert not run(kernel, x=x)
    assert x.tolist() == [2]
