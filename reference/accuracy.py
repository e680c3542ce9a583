"""Three-way accuracy: the float64 truth, the kernel at its own precision, and a result from elsewhere."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from npubolt.models.accuracy import Accuracy, OutputAccuracy
from npubolt.models.request import Tolerance
from npubolt.models.result import AccuracyVerdict, SourceLine
from reference.comparison import Comparison
from reference.core import Line
from reference.decoded import DecodedModule
from reference.errors import Fault, Unsupported
from reference.interpreter import run
from reference.launch import Launch
from reference.outputs import find_outputs
from reference.watchers import FloatWatch, Writers


class Baseline:
    """A program's two runs on a launch's inputs. Raises Fault if it cannot finish them."""

    def __init__(
        self, module: DecodedModule, inputs: Launch, tolerances: Mapping[str, Tolerance], deadline: float
    ) -> None:
        self.module, self.inputs, self.deadline = module, inputs, deadline
        self._tolerances = tolerances
        self._writers, self.floats = Writers(), FloatWatch()
        self._own = run(module, inputs, listeners=[self._writers, self.floats], deadline=deadline)
        try:
            self._truth = run(module, inputs, widen=True, deadline=deadline)
        except Fault as fault:
            if fault.finding.kind not in ("assert", "out-of-bounds"):
                raise
            raise Unsupported(f"this kernel in float64, where it takes another course ({fault})") from fault

    def comparisons(self, result: Launch | None) -> list[Comparison]:
        results = [self._truth, result] if result else [self._truth]
        return [
            Comparison(output, output.values(self._truth), output.values(self._own), self._writers, self._tolerances)
            for output in find_outputs(self.module, self.inputs, self._writers, results)
        ]


def assess(
    module: DecodedModule,
    inputs: Launch,
    result: Launch | None = None,
    *,
    tolerances: Mapping[str, Tolerance] | None = None,
    seconds: float = math.inf,
) -> Accuracy:
    """Judges `result`, the same launch after the simulator or an NPU ran it; without one, the kernel's own types.

    Changes neither launch. `tolerances` go by NumPy's names for the types. Raises Fault if the program cannot finish.
    """
    baseline = Baseline(module, inputs, tolerances or {}, time.monotonic() + seconds)
    comparisons = baseline.comparisons(result)
    outputs = [_judge(comparison, result) for comparison in comparisons]
    worst = max(outputs, key=lambda output: get_args(AccuracyVerdict).index(output.verdict), default=None)
    verdict = worst.verdict if worst else "within-rounding"
    lost_at = None
    if worst and verdict == "lost-to-precision":
        lost_at = _most_harmful_line(baseline, comparisons[outputs.index(worst)])
    return Accuracy(
        verdict=verdict,
        message=_message(worst, lost_at) if worst else "The launch wrote nothing.",
        lost_at=lost_at,
        first_nan=baseline.floats.first.get("nan"),
        first_infinity=baseline.floats.first.get("inf"),
        outputs=outputs,
    )


def _judge(comparison: Comparison, result: Launch | None) -> OutputAccuracy:
    judged = comparison.values(result) if result else comparison.own
    own = comparison.errors(comparison.own)
    errors = comparison.errors(judged) if result else own
    verdict: AccuracyVerdict = "within-rounding"
    if errors.outside:
        verdict = "wrong" if comparison.unexplained(judged).any() else "lost-to-precision"
    view = comparison.output.view
    return OutputAccuracy(
        name=view.name,
        shape=list(view.shape),
        dtype=view.dtype.name,
        elements=len(judged),
        tolerance=comparison.tolerance,
        verdict=verdict,
        own_precision=own,
        result=errors if result else None,
    )


def _most_harmful_line(baseline: Baseline, comparison: Comparison) -> SourceLine | None:
    """Runs in float64 with only some lines rounding, and keeps the half of them that does more harm."""

    def harm(lines: Sequence[Line]) -> tuple[float, float]:
        try:
            after = run(
                baseline.module, baseline.inputs, widen=True, rounded_lines=set(lines), deadline=baseline.deadline
            )
        except Fault as fault:
            if fault.finding.kind == "limit":
                raise
            return math.inf, math.inf
        excess = comparison.excess(comparison.values(after))
        return float(np.isinf(excess).sum()), float(excess.max(initial=0, where=np.isfinite(excess)))

    lines = list(baseline.floats.lines)
    try:
        while len(lines) > 1:
            # Of equals the earlier wins: a value that overflows there overflows wherever it is passed.
            lines = max(lines[: len(lines) // 2], lines[len(lines) // 2 :], key=harm)
    except Fault:
        return None
    return SourceLine(file=lines[0][0], line=lines[0][1]) if lines else None


def _message(output: OutputAccuracy, lost_at: SourceLine | None) -> str:
    errors = output.result or output.own_precision
    if output.verdict == "within-rounding":
        return "Every output is within rounding of the float64 result."
    element = errors.worst[0]
    name = f"{output.name}{element.index or ''}"
    facts = (
        f"{errors.outside:,} of the {output.elements:,} elements written to {output.name} are outside the tolerance. "
        f"The worst is {name}: {element.value:.9g}, where float64 gives {element.truth:.9g}."
    )
    if output.verdict == "lost-to-precision":
        place = f", most of all at {lost_at.file}:{lost_at.line}. Use a wider type there" if lost_at else ""
        return f"{facts} The kernel's own types account for that{place}."
    if not (writer := element.writer):
        return f"{facts} The kernel, as written, does not write that element."
    place = f" at {writer.stack[0].file}:{writer.stack[0].line}" if writer.stack else ""
    return (
        f"{facts} Rounding does not account for that: the kernel's own types give {element.own_precision:.9g}. "
        f"Program {writer.ids} writes it{place}."
    )
