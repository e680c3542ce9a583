"""What a launch refuses, warns of and prints."""

import numpy as np
import pytest
import triton
import triton.language as tl

from compiler.executable import GridMapping
from simulator.kernel import OUTPUT_LIMIT, Kernel
from tests.simulator.running import buffer, build, build_triton
from tests.support.compiling import line_of, ttir


@triton.jit
def keep(out, value):
    tl.store(out, value.to(tl.float32))


@pytest.mark.parametrize(("dtype", "name"), [("fp16", "float16"), ("bf16", "bfloat16"), ("fp32", None)])
def test_a_short_float_scalar_arrives_with_a_warning(dtype, name):
    out = np.zeros(1, np.float32)
    outcome = build_triton(keep, "*fp32", dtype).launch((1, 1, 1), [buffer("out", out), 1.5])

    assert out[0] == 1.5
    assert [(each.kind, each.severity, each.origin, each.message.split(".")[0]) for each in outcome.findings] == (
        [("bad-launch", "warning", "compiler", f"Argument 1 is a {name} scalar")] if name else []
    )


@pytest.mark.parametrize(
    ("grid", "loops", "words"),
    [
        ((2, -1, 1), False, "negative extent"),
        ((256, 256, 1), False, "65,536 programs, but the device launches at most 65,535."),
        ((65536, 32768, 1), True, "at most 2,147,483,647. Give each program more work."),
    ],
)
def test_a_grid_that_the_device_would_refuse_runs_nothing(grid, loops, words):
    executable = build_triton(keep, "*fp32", "fp32").executable.model_copy(update={"mapping": GridMapping(loops=loops)})
    out = np.zeros(1, np.float32)
    outcome = Kernel(executable).launch(grid, [buffer("out", out), 1.5])

    [finding] = outcome.findings
    assert (finding.kind, outcome.stopped, out[0]) == ("grid-limit", True, 0)
    assert words in finding.message


@triton.jit
def spin(flag, out):
    turns = 0
    while tl.load(flag, volatile=True) == 0:
        turns += 1
    tl.store(out, turns)


@pytest.mark.parametrize(
    ("is_null", "kinds", "words"),
    [(False, ["deadlock"], "a word of flag that nothing"), (True, ["out-of-bounds", "deadlock"], "lies in no tensor")],
)
def test_waiting_for_a_word_that_never_changes_is_a_deadlock(is_null, kinds, words):
    flag, out = np.zeros(1, np.int32), np.zeros(1, np.int32)
    arguments = [0 if is_null else buffer("flag", flag), buffer("out", out)]
    findings = build_triton(spin, "*i32", "*i32").launch((1, 1, 1), arguments).findings

    assert [finding.kind for finding in findings] == kinds
    assert words in findings[-1].message
    assert findings[-1].line == line_of(spin, "while")


@triton.jit
def chatter(count):
    for number in range(count):
        tl.device_print("number", number)
    tl.device_assert(count < 0, "enough")


@pytest.fixture(scope="module")
def chatterer():
    return build(ttir(chatter, ["i32"], debug=True))


@pytest.mark.parametrize("count", [75_000, 300_000])
def test_long_output_keeps_its_start_and_hides_no_assertion(chatterer, count):
    outcome = chatterer.launch((1, 1, 1), [count])

    whole = "==> Logical Block 0\n" + "".join(f" number: \n{number}" for number in range(count))
    kept, notice = outcome.output.split("\n[")
    assert len(kept) > 0.9 * OUTPUT_LIMIT
    assert whole.startswith(kept)
    assert "the rest is dropped" in notice
    assert [finding.message for finding in outcome.findings] == ["Program 0 fails an assertion: enough"]
