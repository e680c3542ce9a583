"""The times that do_bench, the autotuner and events see: the estimates of the launches in between."""

from collections.abc import Callable

from host.profiler import Profiler
from host.reporter import Reporter
from npubolt.models.result import Finding

_LEAST_MS = 1e-3
_NO_LAUNCH = Finding(
    kind="unsupported",
    severity="advice",
    message="No kernel ran in this timed interval, so it reads as 1 us. Only kernels have estimated times: torch "
    "operations and the host count nothing, so a comparison with them says nothing of the device.",
)


class Stopwatch:
    def __init__(self, profiler: Profiler, reporter: Reporter, launches_take_time: bool) -> None:
        self._profiler, self._reporter, self._launches_take_time = profiler, reporter, launches_take_time

    def now_ns(self) -> int:
        return self._profiler.read_clock_ns()

    def milliseconds(self, start_ns: int, end_ns: int) -> float:
        """Never zero, since benchmarks divide by it."""
        if start_ns == end_ns and self._launches_take_time:
            self._reporter.report(_NO_LAUNCH)
        return (end_ns - start_ns) / 1e6 or _LEAST_MS

    def measure(self, fn: Callable[[], object]) -> float:
        """Milliseconds for one call: repeating a simulation would tell nothing new."""
        start = self.now_ns()
        fn()
        return self.milliseconds(start, self.now_ns())
