"""Tables, timelines, advice and exports of traces written by hand."""

import csv
import io
import json
from dataclasses import replace

import pytest

from compiler.executable import Executable, Site
from compiler.targets import TARGETS
from npubolt.formats import msprof
from npubolt.formats.chrome_trace import chrome_trace
from npubolt.models.profile import MOST_SPANS
from npubolt.models.result import SourceLine
from simulator.timing.advice import advise
from simulator.timing.bottleneck import bottleneck
from simulator.timing.summary import summarise
from simulator.timing.table import CostTable
from simulator.timing.timeline import timeline
from simulator.trace import EventType
from tests.simulator.timing.programs import MTE2, S, V, estimate, event, hand_over, load, tiles, vector

SITES = [Site(operation=f"op{line}", stack=[SourceLine(file="=k.py", line=line)]) for line in (10, 11, 12)]
EXECUTABLE = Executable(kernel="k", target=TARGETS["Ascend910B4"], parameters=[], objects={}, sites=SITES)
FULL = [0] * 4


def profile_and_timeline(found, most_spans=MOST_SPANS):
    table = CostTable(found, SITES)
    return summarise(found, table, EXECUTABLE, (found.programs, 1, 1)), timeline(found, table, most_spans)


@pytest.fixture(scope="module")
def small():
    events = [load(6400, site=1), *hand_over(MTE2, V), vector(90, active=64, site=2, calls=5)]
    return profile_and_timeline(estimate(events, programs=[0] * 3, start_cycles=100))


def test_totals_cover_every_program(small):
    profile, _ = small
    assert [(line.line, line.cycles, line.stall_cycles) for line in profile.lines] == [
        (11, 3 * 200, 0),
        (12, 3 * (100 + 5), 0),
        (10, 0, 3 * 200),
    ]
    assert profile.bytes == {"GM>UB": 3 * 6400}
    assert profile.vector_lane_use == 0.25
    assert profile.balance == 0.75
    assert [(core.name, core.cycles) for core in profile.cores] == [
        ("aiv0", 400),
        ("aiv1", 400),
        ("aiv2", 400),
        ("aiv3", 0),
    ]
    assert (profile.roofline.operations, profile.roofline.peak_gops) == (3 * 90 * 16, 4 * 64)


def test_the_timeline_has_an_arrow_from_the_set_to_the_wait(small):
    profile, shown = small
    own = {
        track.pipe: [
            (profile.instructions[row].name[:9], start, length)
            for row, start, length in zip(track.instructions, track.starts, track.lengths, strict=True)
        ]
        for track in shown.tracks
        if track.core == "aiv0"
    }
    assert own == {
        "aiv_scalar": [("program s", 0, 100)],
        "aiv_mte2": [("MOV.OUT.T", 100, 200)],
        "aiv_vec": [("WAIT.FLAG", 100, 200), ("VADDS.f32", 300, 100)],
    }
    arrows = shown.arrows
    assert [shown.tracks[number].pipe for number in (arrows.from_tracks[0], arrows.to_tracks[0])] == [
        "aiv_mte2",
        "aiv_vec",
    ]
    assert arrows.from_cycles == arrows.to_cycles == [300] * 3


def test_a_timeline_is_a_bounded_sample_and_says_so():
    profile, shown = profile_and_timeline(estimate(tiles(100, 2), programs=[0] * 1000), most_spans=500)
    assert 0 < sum(len(track.starts) for track in shown.tracks) <= 500
    assert "of the 1,000 programs" in shown.sample
    assert "as far as there was room" in shown.sample
    assert profile.bytes["GM>UB"] == 1000 * 100 * 6400


def test_programs_that_do_nothing_have_a_profile():
    found = estimate([], [], programs=[0, 1], start_cycles=100, launch_cycles=100)
    profile, shown = profile_and_timeline(found)
    assert (profile.estimated_us, profile.lines, advise(found, SITES)) == (0.2, [], [])
    assert json.loads(chrome_trace(profile, shown))["traceEvents"]
    assert msprof.archive(profile)


def test_a_chrome_traces_arrows_start_and_end_inside_spans(small):
    events = json.loads(chrome_trace(*small))["traceEvents"]
    spans = [each for each in events if each["ph"] == "X"]
    ends = [each for each in events if each["ph"] in "sf"]
    assert len(ends) == 6
    for end in ends:
        assert any(span["tid"] == end["tid"] and span["ts"] <= end["ts"] < span["ts"] + span["dur"] for span in spans)
    assert {"name": "VADDS.f32", "ts": 0.3, "dur": 0.1}.items() <= next(s for s in spans if s["name"][0] == "V").items()


def test_msprofs_files(small):
    files = {name: list(csv.DictReader(io.StringIO(text))) for name, text in msprof.files(small[0]).items()}
    assert files["OpBasicInfo.csv"][0]["Block Dim"] == "3"
    *_, last = pipes = files["PipeUtilization.csv"]
    assert len(pipes) == 3
    wanted = {"block_id": "2", "sub_block_id": "vector0", "aiv_mte2_ratio": "0.5", "aic_cube_ratio": "NA"}
    assert wanted.items() <= last.items()
    assert last["aiv_mte2_active_bw(GB/s)"] == "32.0"
    assert files["Memory.csv"][0]["GM_to_UB_datas(KB)"] == "6.25"
    assert files["ResourceConflictRatio.csv"][0]["aiv_vec_wait_ratio"] == "0.5"
    assert files["code_exe.csv"][0]["code"] == "'=k.py:11"


def scalar_loop(kind, width):
    return [event(kind, S, count=1000, read_bytes=1000 * width, site=1)]


@pytest.mark.parametrize(
    ("found", "kind", "line", "words"),
    [
        (estimate(scalar_loop(EventType.LOAD_UB, 8), programs=FULL), "scalar-fallback", 11, "64-bit"),
        (estimate(scalar_loop(EventType.LOAD_GM, 4), programs=FULL), "scalar-fallback", 11, "indirect"),
        (estimate([load(64_000, run=32, site=1)], programs=FULL), "small-copies", 11, "about 7.0 of the estimated 8.1"),
        (estimate([vector(7990)]), "idle-cores", None, "about 6.0 of the estimated 8.0"),
        (
            estimate([vector(7990)], [], programs=[1, 1, 0, 1]),
            "idle-cores",
            None,
            "program 2 takes 4.0 times the mean. Give each",
        ),
        (estimate([vector(90)], programs=[0] * 44, start_cycles=1000), "many-programs", None, "about 10.0 of"),
        (estimate(tiles(20, buffers=1), programs=FULL), "no-overlap", 11, "waits for its buffer"),
    ],
)
def test_advice(found, kind, line, words):
    [finding] = advise(found, SITES)
    assert (finding.kind, finding.severity, finding.line) == (kind, "advice", line)
    assert words in finding.message


def test_advice_blames_the_fill_of_a_masked_load():
    sites = [*SITES[:2], Site(operation="broadcast_scalar_float_to_1d", stack=SITES[1].stack)]
    [finding] = advise(estimate(tiles(20, buffers=1), programs=FULL), sites)
    assert "care_padding=False" in finding.message


def test_advice_does_not_ask_for_another_grid_where_the_compiler_chose_it():
    found = estimate([vector(7990)])
    found.layout = replace(found.layout, is_tiled_by_compiler=True)
    [finding] = advise(found, SITES)
    assert "The compiler chose this tiling" in finding.message


@pytest.mark.parametrize(
    "found",
    [
        estimate(tiles(20, buffers=2), programs=FULL),
        estimate([vector(500)]),
        estimate([*scalar_loop(EventType.LOAD_UB, 8), vector(100_000)], programs=FULL),
        estimate([load(640_000)], programs=[0, 0], l2_rate=64),
    ],
    ids=["double buffered", "under a microsecond", "a small share", "more cores would get no more bandwidth"],
)
def test_no_advice_where_it_would_not_pay(found):
    assert advise(found, SITES) == []


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (estimate([vector(90)], launch_cycles=1000), "the launch itself"),
        (estimate([load(640_000)], programs=FULL, l2_bytes=0), "bandwidth of HBM"),
        (estimate([load(640_000)], programs=FULL, l2_rate=100), "bandwidth of L2"),
        (estimate([vector(900)]), "idle cores"),
        (estimate([vector(90)], programs=[0] * 40, start_cycles=1000), "starting programs"),
        (estimate([vector(900)], programs=FULL), "the vector unit (aiv_vec)"),
        (estimate(tiles(20, buffers=1), programs=FULL), "wait for each other"),
    ],
)
def test_bottleneck(found, words):
    assert words in bottleneck(found)
