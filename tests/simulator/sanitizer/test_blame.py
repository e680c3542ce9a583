"""A fault of synchronisation belongs to whoever placed that kind of it."""

import numpy as np
import pytest
import triton
import triton.language as tl

from tests.paths import CASES
from tests.simulator.running import buffer, build
from tests.support.compiling import ttir

UNSYNCHRONISED = {"disable-hivm-auto-inject-sync": True}


@triton.jit
def square(x, out):
    i = tl.arange(0, 64)
    tl.store(out + i, tl.load(x + i) * tl.load(x + i))


@triton.jit
def signals_in_vain(x, out):
    tile = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + tile, tl.exp(tl.dot(tl.load(x + tile), tl.load(x + tile))))
    tl.sync_block_set("cube", "vector", 9)


def blamed(text, **fields):
    kernel = build(text, **fields)
    arrays = [np.ones(96 * 1000, np.float32) for _ in kernel.executable.arguments]
    findings = kernel.launch((1, 1, 1), [buffer("x", array) for array in arrays], checks=True).findings
    return {(each.kind, each.origin) for each in findings if each.kind in ("race", "unpaired-sync")}


@pytest.mark.parametrize("file", [None, "square.mlir"], ids=["Python", "TTIR"])
def test_the_compiler_orders_the_pipes_of_triton(file):
    assert blamed(ttir(square, ["*fp32"] * 2), file=file, options=UNSYNCHRONISED) == {("race", "compiler")}


def test_the_compiler_orders_the_pipes_of_a_graph():
    text = (CASES / "fused.mlir").read_text()
    assert blamed(text, file="fused.mlir", options=UNSYNCHRONISED | {"block-dim": 1}) == {("race", "compiler")}


def test_hivm_orders_its_own_pipes():
    text = (CASES / "missing_wait.mlir").read_text()
    assert blamed(text, file="missing_wait.mlir", options=UNSYNCHRONISED) == {("race", "kernel")}


def test_a_flag_that_triton_sets_is_its_own(run):
    [(finding, _)] = run(signals_in_vain, 1, np.ones(256, np.float32), np.zeros(256, np.float32))
    assert (finding.kind, finding.origin) == ("unpaired-sync", "kernel")
    assert finding.message.endswith("Add the wait, or remove the set.")
