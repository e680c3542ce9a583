"""Every expected time is worked out by hand, from the chip in programs.py."""

import random

import numpy as np
import pytest

from compiler.targets import TARGETS
from simulator.timing.chips import CHIPS
from simulator.trace import EventType
from tests.simulator.timing.programs import (
    ALL,
    FIX,
    MTE2,
    MTE3,
    M,
    S,
    V,
    barrier,
    estimate,
    event,
    hand_over,
    load,
    product,
    set_flag,
    store,
    tiles,
    vector,
    wait_flag,
)

CHAIN = [load(6400), *hand_over(MTE2, V), vector(40), *hand_over(V, MTE3), store(3200), barrier(ALL)]


@pytest.mark.parametrize(
    ("events", "cycles"),
    [
        pytest.param([], 0, id="nothing"),
        pytest.param(CHAIN, (100 + 100) + (40 + 10) + (50 + 100), id="a chain of three pipes"),
        pytest.param([load(6400), vector(40), store(3200)], 200, id="pipes without flags run side by side"),
        pytest.param([load(6400), load(6400)], 100 + 100 + 100, id="copies share their latency"),
        pytest.param([vector(40), vector(40)], 40 + 40 + 10, id="so do vector instructions"),
        pytest.param([vector(40), barrier(V), vector(40)], 50 + 50, id="unless a barrier parts them"),
        pytest.param([load(6400), barrier(V), vector(40)], 200, id="a pipe's barrier holds no other"),
        pytest.param([load(6400), barrier(ALL), vector(40)], 250, id="a barrier of all does"),
        pytest.param([vector(1, calls=30), vector(1, calls=30)], 60 + 1 + 10, id="set-up comes first"),
        pytest.param([vector(10, "VEXP.f32"), vector(10, "VCADD.f32.order")], 20 + 70 + 10, id="slow repeats"),
        pytest.param([load(6400, detail=1)], 200 + 100, id="not aligned to 512 bytes"),
        pytest.param([load(6400, run=32)], 200 * 4 + 100, id="short bursts"),
        pytest.param([load(6400, run=100, detail=0)], 64 * 40 + 100, id="ragged bursts"),
        pytest.param(
            [load(6400), *hand_over(MTE2, S), event(EventType.LOAD_UB, S, count=7), vector(5, calls=7 + 2)],
            200 + 70 + 2 + 15,
            id="the scalar unit holds up what follows, and its accesses count once",
        ),
        pytest.param(
            [load(6400), set_flag(MTE2, V, 0), load(6400), set_flag(MTE2, V, 1), wait_flag(MTE2, V, 0), vector(190)],
            200 + 200,
            id="a wait ends with its own set",
        ),
        # The 34th is issued once the second has started, at 100, and the load right after it.
        pytest.param([vector(100)] + [vector(0)] * 33 + [load(6400)], 100 + 200, id="a full queue holds up issue"),
    ],
)
def test_one_core(events, cycles):
    assert estimate(events).run.cycles == cycles


def test_ratios_are_busy_cycles_over_all():
    found = estimate(CHAIN, start_cycles=100, launch_cycles=1500)
    assert found.pipes == {"aiv_scalar": 0.2, "aiv_vec": 0.1, "aiv_mte2": 0.4, "aiv_mte3": 0.3}
    assert found.microseconds == 2


def test_bank_conflicts_cost_two_whole_operands():
    events = [vector(100, "VADD.f32"), vector(100, "VADD.f32", active=64), vector(100)]
    assert estimate(events, bank_conflicts=1).run.cycles == 200 + 125 + 100 + 10


def test_double_buffering_overlaps_loads_and_work():
    single, double = estimate(tiles(10, buffers=1)), estimate(tiles(10, buffers=2))
    assert single.run.cycles == 10 * (200 + 200)
    assert single.pipes["aiv_vec"] + single.pipes["aiv_mte2"] == 1
    # Each buffer goes round in 400 cycles, and the second is the 190 repeats of one tile behind the first.
    assert double.run.cycles == 5 * 400 + 190
    assert double.pipes["aiv_vec"] + double.pipes["aiv_mte2"] > 1.7


def test_cores_of_a_program_wait_for_each_other():
    def signal(core, pipe):
        return event(EventType.CROSS_SET, pipe, core=core, count=3, detail=2)

    def wait(core):
        return event(EventType.CROSS_WAIT, S, core=core, count=3)

    events = [product(90), signal(0, M)]
    for core, repeats in ((1, 290), (2, 40)):
        events += [wait(core), vector(repeats, core=core), signal(core, V)]
    events += [wait(0), product(45, "MAD.f322f32")]
    found = estimate(events, mixed=True)
    assert found.run.cycles == 100 + 50 + 300 + 50 + 100
    assert found.pipes["aic_mac"] == pytest.approx(200 / 600, abs=1e-4)
    assert found.pipes["aiv_vec"] == pytest.approx((300 + 50) / 2 / 600, abs=1e-4)


def test_a_unit_flag_lets_the_fixpipe_keep_pace_with_the_cube():
    copy = event(EventType.WRITE_GM, FIX, "FIX.L0C.TO.OUT.f32", written_bytes=1150, active_bytes=1150, detail=2)
    follow = event(EventType.FOLLOW, FIX, detail=M)
    assert estimate([product(990), follow, copy, barrier(FIX), copy], mixed=True).run.cycles == 1000 + 10 + 100


def test_programs_go_to_the_core_that_is_free_first():
    found = estimate([vector(290)], [vector(90)], programs=[0, 1, 1, 1, 1], slots=2)
    assert found.run.slot.tolist() == [0, 1, 1, 1, 0]
    assert found.run.cycles == 400
    assert found.balance == 350 / 400


def test_programs_start_one_after_the_other():
    assert estimate([vector(90)], programs=[0] * 4, dispatch_cycles=30, start_cycles=5).run.cycles == 3 * 30 + 105


def test_cores_share_l2():
    assert estimate([load(6400)], programs=[0], l2_rate=64).run.cycles == 100 + 100
    assert estimate([load(6400)], programs=[0] * 4, l2_rate=64).run.cycles == 400 + 100


def test_what_l2_cannot_hold_comes_from_hbm():
    found = estimate([load(64_000)], programs=[0] * 4, l2_bytes=56_000)
    assert found.hbm_bytes == 200_000
    assert found.run.cycles == pytest.approx(200_000 / 100 + 100)


def test_loads_and_stores_together_get_no_more_than_there_is():
    found = estimate([load(64_000), store(64_000)], programs=[0] * 4, l2_rate=64)
    assert 8000 <= found.run.cycles <= 8100


def test_a_trace_that_was_cut_short_is_scaled():
    assert estimate([vector(90)], lengths=[5], start_cycles=7).run.cycles == 7 + 5 * 100


@pytest.mark.parametrize("seed", range(20))
def test_any_schedule_is_orderly(seed):
    chance, pipes = random.Random(seed), [S, V, MTE2, MTE3]
    makers = [
        lambda: [load(32 * chance.randint(1, 500), calls=chance.randint(0, 9))],
        lambda: [store(32 * chance.randint(1, 500))],
        lambda: [vector(chance.randint(1, 200), calls=chance.randint(0, 9))],
        lambda: [event(EventType.STORE_UB, S, count=chance.randint(1, 9))],
        lambda: hand_over(*chance.sample(pipes, 2)),
        lambda: [barrier(chance.choice([V, MTE2, ALL]))],
    ]
    steps = [chance.choice(makers)() for _ in range(200)]
    found = estimate([each for step in steps for each in step], flag_latency=3)
    spans = found.run.spans[found.length > 0]
    for lane in range(4):
        own = spans[found.lane[found.length > 0] == lane]
        assert np.all(own["end"][:-1] <= own["start"][1:])
    assert found.busy.max() <= found.run.cycles == spans["end"].max()
    serial = estimate([each for step in steps for each in [*step, barrier(ALL)]], flag_latency=3)
    assert serial.run.cycles >= found.run.cycles


def test_every_target_that_runs_has_a_chip():
    assert set(CHIPS) == {name for name, target in TARGETS.items() if target.runnable}
