"""The cube core: loads to L1, products, convolutions and the fixpipe."""

from dataclasses import replace

import numpy as np

from tests.simulator.templates.bench import BFLOAT, FLOAT, HALF, INT8, INT32, is_float, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.harness import TARGET
from tests.simulator.templates.table.copies import in_global_memory
from tests.simulator.templates.trial import ALIGNED, covers

NO_EVENT = -1
QUANTIZATIONS = {HALF: 1, BFLOAT: 16, INT8: 9}


def on_cube(pattern, cases=8):
    return covers(pattern, (ALIGNED,), "cube", cases)


def fractals(matrix, width=None, rows=16):
    """As [columns / C0][rows / 16][16][C0], padded with zeros."""
    width = width or per_block(matrix.dtype)
    padded = np.pad(matrix, [(0, -matrix.shape[0] % rows), (0, -matrix.shape[1] % width)])
    return padded.reshape(-1, 16, padded.shape[1] // width, width).transpose(2, 0, 1, 3)


def _size(trial, most=130):
    return trial.pick(1, 8, 15, 16, 17, 32, 33, 48, 64, trial.between(1, most), trial.between(1, most))


def _small(trial, dtype, shape):
    """Sums of their products are exact in any order."""
    return trial.random.integers(-8, 8, shape).astype(dtype) if is_float(dtype) else trial.values(dtype, shape)


def _product(left, right, dtype):
    return (left.astype(np.float64) @ right.astype(np.float64) + 0).astype(dtype)


def expect_matrix(trial, tiles, expected, fault=None, wrong=None):
    """Expects the matrix in the tiles of L0C, or with a fault the wrong one. What lies beyond it is undefined."""
    trial.may_write(tiles, "all")
    for start in range(0, expected.shape[1], 16):
        part = expected[:, start : start + 16]
        view = {"offset": start // 16 * tiles.strides[0], "shape": part.shape, "strides": (16, 1)}
        trial.expect(replace(tiles, **view), part, "all")
        if fault:
            trial.gives(fault, replace(tiles, **view), wrong[:, start : start + 16])


def accumulator(bench, dtype, m, n):
    return bench.allocate(dtype, (round_up(n, 16) // 16, round_up(m, 16) // 16, 16, 16), space="L0C")


def multiply(bench, template, left, right, starts, shape, *bias_and_result):
    bench.call(template, left, right, int(starts), *shape, *bias_and_result, *[NO_EVENT] * 7, 0)


@on_cube("load_gm_to_cbuf_{N}d_{T}")
def load(trial, rank, dtype):
    *outer, length = trial.shape(rank, dtype)
    shape = (*outer, round_up(length, per_block(dtype)) if outer else length)
    values = trial.values(dtype, shape)
    target = trial.expect(trial.allocate(dtype, shape, space="L1"), values)
    trial.invoke(trial.given(values, "GM"), target, 0)


@on_cube("nd2nz_(forbias_)?{T}", 12)
def to_fractals(trial, for_bias, dtype):
    values = trial.values(dtype, (1 if for_bias else _size(trial), _size(trial)))
    if values.shape[0] < 9 and trial.between(0, 1):  # a row stride that the instruction's field does not hold
        source = trial.allocate(dtype, values.shape, (66_000, 1), space="GM")
    else:
        source = in_global_memory(trial, dtype, values.shape)
    tiles = fractals(values)
    tiles = tiles[:, :, :1] if for_bias else tiles
    target = trial.allocate(dtype, tiles.shape, space="L1")
    rows = tiles.reshape(len(tiles), -1, tiles.shape[-1])[:, : len(values)]
    written = replace(target, shape=rows.shape, strides=(target.strides[0], *target.strides[2:]))
    trial.expect(written, rows)
    trial.invoke(trial.fill(source, values), target)


@on_cube("nz2nd_{N}d_to_.d_{T}", 12)
def from_fractals(trial, rank, dtype):
    batch = trial.values(dtype, (trial.between(1, 3), _size(trial, 40), _size(trial, 40)))
    values, tiles = batch, np.stack([fractals(matrix) for matrix in batch])
    if rank == 4:
        values, tiles = values[0], tiles[0]
    target, block = trial.expect(trial.allocate(dtype, values.shape, space="GM"), values), per_block(dtype)
    if dtype.itemsize == 1:
        trial.writes_nothing(Fault.FRACTALS_TO_ROWS)
    elif rank == 5 and len(values) > 1:
        # The last matrix's first block is staged last, and then that matrix is put right.
        staged = np.concatenate([tiles[-1, 0, 0, 0], values.ravel()[block:]])
        staged[values.size - values[-1].size : values.size] = values[-1].ravel()
        trial.gives(Fault.FRACTALS_TO_ROWS, target.run_of(len(staged)), staged)
    if dtype.itemsize > 1 and values.shape[-1] % block == 0:
        trial.overruns(Fault.EXTRA_BLOCK, target.run_of(block, values.size))
    trial.invoke(trial.given(tiles, "L1"), target)


@on_cube("set_l1_2d_{T}")
def fill(trial, dtype):
    value, count = trial.pick(dtype.type(0), trial.scalar(dtype)), round_up(trial.length(dtype, long=True), 2)
    target = trial.expect(trial.allocate(dtype, (count,), space="L1"), value)
    if dtype.itemsize != 2:
        halves = [value, value] if dtype == FLOAT else [int(value) * 0x101 & 0xFFFF, 0]
        pattern = np.array(halves, HALF if dtype == FLOAT else np.uint16).view(dtype)
        trial.gives(Fault.FILL_L1, target, np.resize(pattern, count))
    trial.invoke(value, target)


@on_cube("mma_tile_(?:with_{T}_bias_)?{T}_to_{T}(_ta)?(_tb)?(?:_hf32)?", 24)
def tile_product(trial, bias_type, dtype, sums, left_transposed, right_transposed):
    m, k, n = _size(trial, 260), trial.pick(_size(trial), _size(trial, 700)), _size(trial, 250)
    left, right = _small(trial, dtype, (m, k)), _small(trial, dtype, (k, n))
    # The compiler rounds both sides of a tile of bytes up to a square.
    operands = [
        trial.given(fractals(matrix.T if transposed else matrix, rows=max(16, per_block(dtype))), "L1")
        for matrix, transposed in ((left, left_transposed), (right, right_transposed))
    ]
    expected, result, bias = _product(left, right, sums), accumulator(trial, sums, m, round_up(n, per_block(dtype))), []
    times = trial.between(1, 2)
    expected *= times
    if bias_type is not None:
        row = trial.random.integers(-99, 99, (1, n)).astype(bias_type)
        bias, expected = [trial.given(fractals(row)[:, :, :1], "L1")], expected + row.astype(sums)
    expect_matrix(trial, result, expected)
    for time in range(times):
        multiply(trial, trial.template, *operands, time == 0, (m, k, n), *bias, result)


def _nibbles(matrix):
    return matrix[:, ::2] & 15 | matrix[:, 1::2] << 4


def _as_loaded(matrix, rows):
    """L0B once only the first rows are loaded, in squares of 64 that are padded with zeros. The rest reads as -1."""
    tiles = np.full((len(matrix) // 64, matrix.shape[1] // 16), -1)
    if rows:
        tiles[rows // 64 :].reshape(-1)[: -matrix.shape[1] % 64 // 16] = 0
    return np.concatenate([matrix[:rows], np.kron(tiles, np.ones((64, 16), int))[rows:]])


@on_cube("mma_tile_int8_t_to_int32_t(_tb)?(?:_hf32)?_i4", 12)
def nibble_product(trial, transposed):
    """Sizes count bytes, of two elements each."""
    m, k, n = _size(trial), 64 * trial.pick(1, 1, 2, 4), 16 * trial.between(1, 8)
    left, right = (trial.random.integers(-8, 8, shape, INT8) for shape in ((m, k), (k, n)))
    operands = [trial.given(fractals(_nibbles(each)), "L1") for each in (left, right.T if transposed else right)]
    result = accumulator(trial, INT32, m, n)
    loaded = _as_loaded(right, 0 if transposed else round_up(k // 2, 64))
    fault = Fault.NIBBLE_TRANSPOSED if transposed else Fault.NIBBLE_DEPTH
    expect_matrix(trial, result, _product(left, right, INT32), fault, _product(left, loaded, INT32))
    multiply(trial, trial.template, *operands, True, (m, k // 2, n // 2), result)


@on_cube("conv2d_group_{T}_to_{T}", 20)
def convolution(trial, dtype, sums):
    batch, groups, planes, c0 = trial.between(1, 2), trial.between(1, 2), trial.between(1, 4), per_block(dtype)
    outputs = trial.pick(5, 16, 20, 32)
    taps, strides, dilations = ([trial.between(1, most) for _ in "hw"] for most in (3, 2, 2))
    pads = [trial.between(0, 2) for _ in "tblr"]
    image = _small(trial, dtype, (batch, groups * planes, trial.between(5, 12), trial.between(5, 12), c0))
    weights = _small(trial, dtype, (planes, *taps, groups * outputs, c0))
    padded = np.pad(image.astype(FLOAT), [(0, 0), (0, 0), pads[:2], pads[2:], (0, 0)])
    reach = [(size - 1) * dilation + 1 for size, dilation in zip(taps, dilations, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, reach, (2, 3))
    windows = windows[:, :, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]
    windows = windows.reshape(batch, groups, planes, -1, c0, *taps)
    grouped = weights.astype(FLOAT).reshape(planes, *taps, groups, outputs, c0)
    expected = np.einsum("bgpmcyx,pyxgoc->bgmo", windows, grouped, optimize=True).reshape(batch * groups, -1, outputs)
    result = accumulator(trial, sums, expected.shape[1], len(expected) * round_up(outputs, 16))
    for index, matrix in enumerate(expected):
        part = result.capacity // len(expected)
        expect_matrix(trial, replace(result, address=result.address + index * part, capacity=part), matrix + 0)
    operands = trial.given(image, "L1"), trial.given(weights, "L1")
    trial.invoke(*operands, 1, result, groups, *pads, *strides, *dilations, *[NO_EVENT] * 6)


def computed(trial, sums, m, n):
    """Only a product can fill L0C."""
    if sums == FLOAT:
        left, right = trial.values(FLOAT, (m, n)) * trial.pick(1, 10_000), np.eye(n, dtype=FLOAT)
    else:
        left, right = trial.values(INT8, (m, 32)) >> trial.pick(0, 5), trial.values(INT8, (32, n)) >> trial.pick(0, 4)
    operands = [trial.given(fractals(each, rows=max(16, per_block(each.dtype))), "L1") for each in (left, right)]
    tiles = accumulator(trial, sums, m, round_up(n, 32))
    template = "mma_tile_float_to_float" if sums == FLOAT else "mma_tile_int8_t_to_int32_t"
    multiply(trial, template, *operands, True, (m, len(right), n), trial.may_write(tiles, "all"))
    return tiles, _product(left, right, sums)


@on_cube("fixpipe_nz2nd_{T}_to_{T}_4d_to_2d", 12)
def fixpipe(trial, sums, dtype):
    tiles, values = computed(trial, sums, _size(trial), _size(trial))
    rectifies = trial.between(0, 1)
    values = np.maximum(values, 0) if rectifies else values
    if not is_float(dtype):
        values = np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max)
    target = trial.expect(in_global_memory(trial, dtype, values.shape), values.astype(dtype), "elements")
    trial.invoke(tiles, target, QUANTIZATIONS.get(dtype, 0), rectifies, 0, 0)


@on_cube("fixpipe_normal_{T}_to_{T}_2d_to_2d")
def fixpipe_in_fractals(trial, sums, dtype):
    """Both sides are [columns / 16][rows * 16]."""
    tiles, values = computed(trial, sums, 16 * trial.between(1, 3), 16 * trial.between(1, 4))
    expected = fractals(values.astype(dtype)).reshape(values.shape[1] // 16, -1)
    source = replace(tiles, shape=expected.shape, strides=(expected.shape[1], 1))
    target = trial.expect(trial.allocate(dtype, expected.shape, space="GM"), expected, "elements")
    # It takes the bytes of one group of columns for the number of rows.
    rows, start = source.shape[1] * sums.itemsize, TARGET.l1_bytes + TARGET.l0c_bytes + target.address
    reads, writes = f"reads bytes 0 to {64 * rows - 1} of L0C", rf"writes memory\[{start}:{start + 32 * rows}\]"
    trial.fails(Fault.FIXPIPE_FRACTALS, reads if 64 * rows > TARGET.l0c_bytes else writes)
    trial.invoke(source, target, QUANTIZATIONS[dtype], 0, 0, 0)


@on_cube("matmul_Xbias_Xdescale_(X?)transposeA_(X?)transposeB_TA{T}_TB.*_TC{T}")
def whole_product(trial, left_plain, right_plain, dtype, result):
    if dtype == INT8:
        trial.fails(Fault.NULL_SCALES, r"reads \d+ bytes at address 0, which lies in no tensor")
    for space, size in (("L1", TARGET.l1_bytes), ("L0C", TARGET.l0c_bytes)):
        trial.may_write(trial.allocate(INT8, (size,), space=space), "all")
    m, k, n = (_size(trial, 600) for _ in "mkn")
    left, right = (trial.random.integers(-8, 8, shape).astype(dtype) for shape in ((m, k), (k, n)))
    operands = [trial.given(each, "GM") for each in (left if left_plain else left.T, right if right_plain else right.T)]
    target = trial.allocate(result, (m, n), space="GM")
    trial.invoke(*operands, trial.expect(target, _product(left, right, result), "elements"))
