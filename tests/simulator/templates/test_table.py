"""Every template of the operator library, against NumPy."""

import re

import pytest

from tests.simulator.templates.faults import Fault
from tests.simulator.templates.harness import declared_intrinsics, harness, library
from tests.simulator.templates.table import TABLE
from tests.simulator.templates.trial import draw, examine

CORES = ("vector", "cube")
EXCLUDED = {
    "init_debug": "It only sets up the device's print buffer, and the back end empties it.",
    "finish_debug": "It only hands over that buffer, and the back end empties it.",
}
# These are in the table, but the vendor's fault spoils every case.
NEVER_RIGHT = {
    r"fixpipe_normal_.*": Fault.FIXPIPE_FRACTALS,
    r"matmul_.*_TAint8_t_.*": Fault.NULL_SCALES,
    r"mma_tile_.*_tb(_hf32)?_i4": Fault.NIBBLE_TRANSPOSED,
    r"nz2nd_.*_u?int8_t": Fault.FRACTALS_TO_ROWS,
}
# The cases that are drawn for each template miss these, so each has a case of its own: template, layout and number.
RARE = {
    Fault.ONE_ROW_STORE: ("store_ubuf_to_gm_2d_int64_t", "strided", 1000),
    Fault.BYTES_INVERTED_TWICE: ("vnot_3d_int8_t", "skewed", 1000),
}
UNREACHED = {
    "get.sycl.fix.stack.object": "Only the device's printf calls it, which the back end replaces.",
    "GET.BLOCK.NUM": "Only the assertions of mixed kernels call it, which are tested with whole kernels.",
    "MOV.L1.TO.FB.v220": "The int8 matmul faults before it; test_instructions.py calls it directly.",
}


@pytest.mark.parametrize("core", CORES)
def test_each_template_is_in_the_table_once_or_excluded(core):
    covered = [name for family in TABLE if family.core == core for name in family.templates()]
    assert sorted([*covered, *EXCLUDED]) == sorted(library(core).templates())


@pytest.mark.parametrize("family", TABLE, ids=lambda family: f"{family.core}-{family.draw.__name__}")
def test_templates_agree_with_numpy(family):
    tallies = {name: examine(family, name) for name in family.templates()}
    assert tallies
    failures = [failure for tally in tallies.values() for failure in tally.failures]
    assert not failures, "\n".join([f"{len(failures)} cases fail:", *failures[:10]])
    for name, tally in tallies.items():
        spoiler = [fault for pattern, fault in NEVER_RIGHT.items() if re.fullmatch(pattern, name)]
        assert (not tally.passed and spoiler[0] in tally.faults) if spoiler else tally.passed, name


def _tallies():
    return [examine(family, name) for family in TABLE for name in family.templates()]


def test_each_of_the_vendors_faults_still_shows():
    assert {fault for tally in _tallies() for fault in tally.faults} == set(Fault) - set(RARE)


@pytest.mark.parametrize("fault", RARE, ids=lambda fault: fault.name)
def test_a_rare_fault_still_shows(fault):
    template, layout, number = RARE[fault]
    (family,) = (each for each in TABLE if each.pattern.fullmatch(template))
    assert draw(family, template, layout, number).check() == {fault}


def test_a_fault_excuses_no_other_result():
    (family,) = (each for each in TABLE if each.pattern.fullmatch("set_l1_2d_float"))
    trial = draw(family, "set_l1_2d_float", "aligned", 2)
    assert trial.check() == {Fault.FILL_L1}
    ((template, value, target),) = trial.calls
    trial.calls = [(template, 2 * value, target)]
    with pytest.raises(AssertionError, match="FILL_L1 10 of 10 wrong"):
        trial.check()


def test_the_table_runs_every_intrinsic():
    _tallies()
    missed = {name for core in CORES for name in declared_intrinsics(core) - harness(core).reached()}
    assert missed <= set(UNREACHED)
