import signal
from pathlib import Path

from compiler import diagnostics

OUTPUT = Path(__file__).parent / "output"


def test_overflow_leaves_out_its_aftermath_and_its_repeats():
    [finding] = diagnostics.errors("tool", "hivm-plan-memory", (OUTPUT / "overflow.txt").read_text() * 3)
    assert (finding.kind, finding.file, finding.line) == ("memory-overflow", "add.py", 6)


def test_narrow_overflow_does_not_round_to_the_capacity():
    [finding] = diagnostics.errors(
        "tool", None, "error: cbuf overflow, requires 4194560 bits while 4194304 bits available!"
    )
    assert "needs 512.03 KiB of L1, which holds 512 KiB" in finding.message


def test_retries_are_named():
    message = diagnostics.fallback((OUTPUT / "overflow.txt").read_text(), None).message
    assert "code motion (enable-code-motion=false) and multi-buffering (enable-auto-multi-buffer=false)" in message


def test_error_in_a_library_is_on_the_line_that_called_it():
    [finding] = diagnostics.errors("tool", None, (OUTPUT / "called_from.txt").read_text())
    assert (finding.file, finding.line) == ("helpers.py", 4)
    assert finding.message == "'arith.addf' op operand #0 must be floating-point-like, but got 'i32'"


def test_silent_failure_still_names_the_pass():
    messages = "loc(unknown): error: Failed to run BiShengHIR pipeline\n[ERROR] Failed to run BiShengIR pipeline\n"
    [finding] = diagnostics.errors("tool", "cse", messages)
    assert finding.message == "The pass cse of tool failed: it gave no reason."


def test_exhausted_memory_is_a_limit_and_no_crash():
    assert diagnostics.crash("tool", signal.SIGABRT, "cse", "LLVM ERROR: out of memory\n").kind == "limit"
    assert diagnostics.crash("tool", signal.SIGKILL, None, "").kind == "limit"
