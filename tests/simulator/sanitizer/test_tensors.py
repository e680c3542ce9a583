"""Bounds of tensors, and races between programs."""

import numpy as np
import pytest
import triton
import triton.language as tl


@triton.jit
def put(out, offsets, values):
    tl.store(out + offsets, values)


@triton.jit
def copy(x, out):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    put(out, i, tl.load(x + i))


def test_a_stray_write_is_cut_off_at_the_storage(run):
    out = np.zeros(100, np.float32)
    [(finding, line)] = run(copy, 4, np.ones(256, np.float32), out)

    assert (finding.kind, finding.program, finding.count, line) == (
        "out-of-bounds",
        1,
        3,
        "tl.store(out + offsets, values)",
    )
    assert "writes out[64:128], 112 bytes past the end of out (100 elements of 4 bytes)" in finding.message
    assert len(finding.stack) == 1
    assert (out == 1).all()


def test_a_stray_read_gives_zeros(run):
    out = np.full(128, 7, np.float32)
    [(finding, _)] = run(copy, 2, np.ones(127, np.float32), out)

    assert "reads x[64:128], 4 bytes past the end" in finding.message
    assert out.tolist() == [1] * 127 + [0]


def test_a_view_may_reach_all_of_its_storage(run):
    assert run(copy, 2, np.ones(128, np.float32)[:10], np.zeros(128, np.float32)) == []


@triton.jit
def move(plan, memory):
    """Each program copies five elements, from and to where its row of the plan says."""
    source, target = tl.load(plan + 2 * tl.program_id(0)), tl.load(plan + 2 * tl.program_id(0) + 1)
    i = tl.arange(0, 8)
    tl.store(memory + target + i, tl.load(memory + source + i, mask=i < 5), mask=i < 5)


@pytest.mark.parametrize("seed", range(40))
def test_races_between_programs_are_exact(run, seed):
    plan = np.random.default_rng(seed).integers(0, 400, (6, 2), np.int32)
    (reads, writes) = ([set(range(start, start + 5)) for start in column] for column in plan.T)
    racing = [p for p in range(6) for q in range(p) if writes[p] & (reads[q] | writes[q]) or reads[p] & writes[q]]

    alone, threaded = (run(move, 6, plan, np.arange(405, dtype=np.float32), threads=n) for n in (1, 3))

    assert [(finding.kind, finding.program) for finding, _ in alone] == [("race", p) for p in racing[:1]]
    assert threaded == alone


@triton.jit
def broadcast(x, out):
    i = tl.arange(0, 8)
    tl.store(out + i, tl.load(x + tl.program_id(0) * 8 + i))


@pytest.mark.parametrize(("last", "severities"), [(1, ["warning"]), (2, ["warning", "error"])])
def test_equal_values_are_a_warning(run, last, severities):
    x = np.array([1] * 23 + [last], np.float32)
    assert [finding.severity for finding, _ in run(broadcast, 3, x, np.zeros(8, np.float32))] == severities


@triton.jit
def accumulate(x, out):
    i = tl.arange(0, 8)
    if tl.load(x) == 0 and tl.program_id(0) == 0:
        tl.store(out + i, tl.zeros((8,), tl.float32))
    else:
        tl.atomic_add(out + i, tl.load(x + i))


def test_atomics_race_only_with_plain_accesses(run):
    assert run(accumulate, 4, np.ones(8, np.float32), np.zeros(8, np.float32)) == []
    [(finding, _)] = run(accumulate, 4, np.zeros(8, np.float32), np.zeros(8, np.float32))
    assert "Program 1 atomically updates out[0:8], which program 0 writes" in finding.message


@triton.jit
def interleave(x, out):
    i = tl.arange(0, 64)
    tl.store(out + i, tl.load(x + i), mask=i % 2 == tl.program_id(0))


def test_a_dropped_mask_of_a_store_is_the_compilers_error(run):
    out = np.zeros(64, np.float32)
    [(finding, _)] = run(interleave, 2, np.ones(64, np.float32), out)

    assert (finding.kind, finding.severity, finding.origin) == ("race", "error", "compiler")
    assert "discrete-mask-access-conversion" in finding.message and "Add mask" not in finding.message
