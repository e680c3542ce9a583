"""That the core has every intrinsic, and the forms of them that no template gets right."""

import numpy as np
import pytest

from simulator import native
from tests.simulator.templates.bench import FLOAT, HALF, INT8, INT32
from tests.simulator.templates.harness import declared_intrinsics, link_all
from tests.simulator.templates.rounding import EVEN
from tests.simulator.templates.table import cube
from tests.simulator.templates.trial import SHIFTED, Trial
from tests.support import TOOLCHAINS

# It finds the device's print buffer, in the functions that the back end replaces.
NEVER_CALLED = "get.sycl.fix.stack.object"
# libdevice's `ffs` of 64 bits reaches UB through a virtual address. A kernel that calls it is unsupported.
LACKING = {"GET.SYS.VA.BASE"}


@pytest.mark.parametrize("core", ["vector", "cube"])
def test_the_core_has_every_intrinsic_that_the_library_declares(core, variant):
    missing = [
        name for name in declared_intrinsics(core) if not native.core(variant).npubolt_instruction(name.encode())
    ]
    assert missing == [NEVER_CALLED]


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("core", ["vector", "cube"])
def test_the_core_has_all_that_any_template_links_to(core, toolchain):
    _, imports = link_all(core, toolchain)
    assert len(imports) > 50
    assert {name for name in imports if not native.core(None).npubolt_instruction(name.encode())} <= LACKING


@pytest.mark.parametrize("block_stride", [1, 2])
@pytest.mark.parametrize("name", ["VMLA", "VMADD", "VAXPY"])
def test_a_multiplication_that_accumulates_rounds_once(name, block_stride, variant):
    trial = Trial("vector", f"{name}.f32")
    before, a, b = trial.random.standard_normal((3, 8, 8), FLOAT)
    wide = before.astype(np.float64), a.astype(np.float64), b.astype(np.float64)
    exact = {"VMLA": wide[1] * wide[2] + wide[0], "VMADD": wide[1] * wide[0] + wide[2]}
    exact["VAXPY"] = wide[1] * np.float32(1.1) + wide[0]
    target = trial.allocate(FLOAT, (8, 8), (8 * block_stride, 1))
    trial.fill(target, before)
    trial.expect(target, exact[name].astype(FLOAT), "elements")
    trial.call("MOVEMASK", 0, 2**64 - 1)
    if name == "VAXPY":
        trial.invoke(target.address, trial.given(a).address, np.float32(1.1), 1 << 56 | 1 << 16 | block_stride)
    else:
        trial.invoke(target.address, trial.given(a).address, trial.given(b).address, 1 << 56 | 0x10100 | block_stride)
    trial.check(variant)


def test_l1_is_filled_with_a_word_of_32_bits(variant):
    trial = Trial("cube", "CREATE.CBUF.MATRIX.v2.u16")
    target = trial.expect(trial.allocate(FLOAT, (3, 16), (24, 1), space="L1"), 1.1)
    trial.invoke(target.address, 3 | 2 << 16 | 1 << 32, np.float32(1.1))
    trial.check(variant)


def test_the_fixpipe_scales_each_column(variant):
    trial = Trial("cube", "FIX.L0C.TO.OUT.s322f16")
    tiles, values = cube.computed(trial, INT32, 20, 32)
    scales = (2.0 ** trial.random.integers(-9, -3, 32) * trial.random.integers(1, 8, 32)).astype(FLOAT)
    words = trial.given(scales.view(np.uint32).astype(np.uint64), "L1")
    target = trial.expect(trial.allocate(HALF, values.shape, space="GM"), values.astype(FLOAT) * scales, "elements")
    trial.call("MOV.L1.TO.FB.v220", 0, words.address, 1 << 4 | 2 << 16)
    trial.invoke(trial.pointer(target), tiles.address, 32 << 4 | 20 << 16 | 32 << 32, 32 | 10 << 34 | 1 << 43)
    trial.check(variant)


def test_the_fixpipe_keeps_fractals(variant):
    trial = Trial("cube", "FIX.L0C.TO.OUT.s322f16")
    tiles, values = cube.computed(trial, INT32, 32, 48)
    expected = cube.fractals(values.astype(FLOAT).astype(HALF))
    target = trial.expect(trial.allocate(HALF, expected.shape, space="GM"), expected, "elements")
    trial.invoke(trial.pointer(target), tiles.address, 48 << 4 | 32 << 16 | 32 << 32, 32)
    trial.check(variant)


@pytest.mark.parametrize(("switched_on", "product"), [(False, 1 + 2**-11 + 2**-20), (True, 1 + 2**-11)])
def test_hf32_rounds_the_operands(switched_on, product, variant):
    """Its switch is bit 46 of CTRL. The `hf32` templates set bit 49, so by themselves they keep all digits."""
    trial = Trial("cube", "mma_tile_float_to_float_hf32")
    operands = [trial.given(cube.fractals(np.array([[each]], FLOAT)), "L1") for each in (1 + 2**-11 + 2**-20, 1)]
    result = cube.accumulator(trial, FLOAT, 1, 1)
    cube.expect_matrix(trial, result, np.array([[product]], FLOAT))
    trial.call("SET.CTRL", 1 << 48 | switched_on << 46)
    cube.multiply(trial, trial.template, *operands, True, (1, 1, 1), result)
    trial.check(variant)


def test_a_trap_of_the_library_is_an_illegal_instruction():
    trial = Trial("vector", "vcast_float_to_half_1d_with_mode", SHIFTED)
    trial.invoke(trial.source(np.ones(100, FLOAT)), trial.place(HALF, (100,)), EVEN)
    outcome = trial.run()
    (finding,) = outcome.findings
    assert (finding.kind, outcome.stopped) == ("illegal-instruction", True)
    assert "the operator library refuses" in finding.message


def test_an_atomic_mode_that_the_chip_lacks_is_an_illegal_instruction():
    trial = Trial("vector", "SET.CTRL")
    trial.invoke(1 << 48 | 7 << 6)
    (finding,) = trial.run().findings  # of the store that brings UB back
    assert finding.kind == "illegal-instruction"
    assert "atomic mode" in finding.message


def test_reaching_an_undefined_function_is_a_finding():
    trial = Trial("vector", "reduce_ori_ra_int8_t")
    source, target = (trial.allocate(INT8, (1, 32)) for _ in range(2))
    trial.invoke(source, target, trial.temporary(INT8, 32), np.int8(0))
    (finding,) = trial.run().findings
    assert finding.kind == "unsupported"
    assert "declares it but does not define it" in finding.message
