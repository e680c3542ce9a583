"""The times that do_bench, the autotuner and events see: the estimates of the launches in between."""

from collections.abc import Callable
from typing import Any

from host.session import Session
from host.tuning import settings_of
from npubolt.models.profile import Trial
from npubolt.models.result import Finding

_LEAST_MS = 1e-3
_NO_LAUNCH = Finding(
    kind="unsupported",
    severity="advice",
    message="No kernel ran in this timed interval, so it reads as 1 us. Only kernels have estimated times: torch "
    "operations and the host count nothing, so a comparison with them says nothing of the device.",
)


def interval_milliseconds(start_ns: int, end_ns: int) -> float:
    """Never zero, since benchmarks divide by it."""
    session = Session.current
    if start_ns == end_ns and not session.settings.compile_only and session.settings.executor != "reference":
        session.report(_NO_LAUNCH)
    return (end_ns - start_ns) / 1e6 or _LEAST_MS


def measure(fn: Callable[[], object]) -> float:
    """Milliseconds for one call: repeating a simulation would tell nothing new."""
    profiler = Session.current.profiler
    start = profiler.read_clock_ns()
    fn()
    return interval_milliseconds(start, profiler.read_clock_ns())


def try_configuration(bench: Callable[[], Any], tuner: Any, config: Any, keywords: dict[str, Any]) -> Any:
    """Runs the tuner's `bench` of one configuration, and enters it in the job's table."""
    session = Session.current
    session.is_tuning, session.last_program, session.profiler.last = True, None, None
    try:
        score = bench()
    finally:
        session.is_tuning = False
    if session.settings.executor == "reference":  # it times nothing, so there is nothing to list
        return score
    program, timing = session.last_program, session.profiler.last
    trial = Trial(
        config=settings_of(config),
        estimated_us=timing.microseconds if timing else None,
        ub_bytes=program.compiled.memory.get("UB") if program else None,
        compilation=program.compiled.index if program else None,
        profile=timing.profile if timing else None,
    )
    session.tunings.add(tuner, keywords, trial, score)
    return score
