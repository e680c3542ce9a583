"""The changes that every release of Triton gets, each with its reason. The adapters have the others.

tests/host/test_patches.py fails when the code that they rely on changes.
"""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import triton
import triton.runtime.interpreter

from host.reporter import Reporter
from host.session import Session
from host.stopwatch import Stopwatch
from host.tuning import TuningTable
from npubolt.models.result import Finding


def attach(session: Session) -> None:
    _benchmark_once(session.stopwatch)
    _record_autotuning(session.tunings)
    _never_interpret(session.reporter)


def hide_launches_from_dynamo() -> None:
    """`torch.compile` would trace Triton and the simulator. `torch.compiler.disable` takes a second to import."""
    frames = import_module("torch")._C._dynamo.eval_frame
    skipped = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for run in (triton.JITFunction.run, triton.runtime.Autotuner.run):
        run._torchdynamo_disable = True
        frames.set_code_exec_strategy(run.__code__, skipped)


def _benchmark_once(stopwatch: Stopwatch) -> None:
    """The vendor's benchmarks repeat a kernel hundreds of times, and read the device's clock."""

    def do_bench(
        fn: Callable[[], object],
        warmup: int = 25,
        rep: int = 100,
        grad_to_none: object = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
        **ignored: object,
    ) -> float | list[float]:
        time = stopwatch.measure(fn)
        if quantiles is not None:
            return [time] * len(quantiles) if len(quantiles) > 1 else time
        return [time] if return_mode == "all" else time

    triton.testing.do_bench = do_bench


def _record_autotuning(tunings: TuningTable) -> None:
    """The autotuner tells no one what it tried. Its subclasses replace `run`, but most go through `_bench`."""
    bench = triton.runtime.Autotuner._bench

    def recorded(self: Any, *args: Any, config: Any, **keywords: Any) -> Any:
        return tunings.try_configuration(partial(bench, self, *args, config=config, **keywords), self, config, keywords)

    triton.runtime.Autotuner._bench = recorded


def _never_interpret(reporter: Reporter) -> None:
    """With TRITON_INTERPRET=1 left in a script, its tests would pass without meeting the compiler."""

    def compiled_function(fn: Any, **options: Any) -> Any:
        message = "TRITON_INTERPRET=1 is ignored: kernels are always compiled and simulated."
        reporter.report(Finding(kind="unsupported", severity="advice", message=message))
        return triton.JITFunction(fn, **options)

    triton.runtime.interpreter.InterpretedFunction = compiled_function
