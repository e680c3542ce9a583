"""Finds the pass after which a kernel computes something else."""

import math
import time
from collections.abc import Mapping, Sequence

from compiler.ir.lineage import lineage
from npubolt.models.accuracy import Bisection, ChangedOutput, DumpTrial
from npubolt.models.request import Tolerance
from npubolt.models.result import Finding, Pass
from reference.accuracy import Baseline
from reference.decoded import DecodedModule
from reference.errors import Fault, Unsupported
from reference.interpreter import run
from reference.launch import Launch

_CONCLUSIVE_FIRST = ("agrees", "departs", "cannot-run")


def changes(baseline: Baseline, result: Launch) -> list[ChangedOutput]:
    """The outputs in which the result departs from the baseline by more than rounding."""
    found = []
    for comparison in baseline.comparisons(result):
        values = comparison.values(result)
        if (wrong := comparison.unexplained(values)).any():
            name = comparison.output.view.name
            found.append(ChangedOutput(name=name, count=int(wrong.sum()), elements=comparison.worst(values, wrong)))
    return found


def bisect(
    passes: Sequence[Pass],
    dumps: Mapping[int, str],
    inputs: Launch,
    result: Launch | None = None,
    *,
    merged: Launch | None = None,
    kernel: str | None = None,
    tolerances: Mapping[str, Tolerance] | None = None,
    seconds: float = math.inf,
) -> Bisection:
    """`dumps` are in generic form, by pass index. `result` is the same launch after the simulator or an NPU ran it.
    `merged` is what the launcher makes of `inputs`, if some pass merges the kernel's programs.

    Changes no launch. Raises Fault if time runs out, or if the first dump that can be run does not finish.
    """
    search = _Search(dumps, inputs, merged, kernel, time.monotonic() + seconds)
    suspects = lineage(passes)
    baseline = None
    while suspects and not baseline:
        good = suspects.pop(0)
        baseline = search.start(good, tolerances or {})
    if not baseline:
        return search.report("The reference interpreter can run none of the dumps.")

    # The last dump goes first: if it agrees, there is nothing to find.
    bad, position = None, len(suspects) - 1
    while suspects:
        candidate = suspects[position]
        outcome = search.test(baseline, candidate)
        if outcome == "agrees":
            good, suspects = candidate, suspects[position + 1 :]
        elif outcome == "departs":
            bad, suspects = candidate, suspects[:position]
        else:
            del suspects[position]
        position = len(suspects) // 2 if bad else len(suspects) - 1

    if bad:
        unknown = [each for each in lineage(passes) if good.index < each.index < bad.index]
        report = search.report(_blame(bad, unknown), culprit=bad.index, last_good=good.index)
        report.changes, report.fault = search.departures[bad.index]
        return report
    report = search.report(
        f"Every result agrees up to {_name(good)}, the last dump that can be run.", last_good=good.index
    )
    if result and (found := changes(baseline, result)):
        report.changes = found
        report.message += " The launch's result departs, so look at what follows: the later passes, the vendor's "
        report.message += "operator library, and the order of the pipes and programs, which the interpreter ignores."
    return report


def _name(each: Pass) -> str:
    return f"{each.name} (pass {each.index})"


def _blame(bad: Pass, unknown: list[Pass]) -> str:
    message = f"The result first departs after {_name(bad)}."
    if unknown:
        message += f" The cause may also be in the dumps before it that cannot be run, from {_name(unknown[0])} on."
    return message


class _Search:
    def __init__(
        self, dumps: Mapping[int, str], inputs: Launch, merged: Launch | None, kernel: str | None, deadline: float
    ) -> None:
        self.departures: dict[int, tuple[list[ChangedOutput], Finding | None]] = {}
        self._dumps, self._inputs, self._kernel, self._deadline = dumps, inputs, kernel, deadline
        self._merged = merged
        self._trials: dict[int, DumpTrial] = {}

    def start(self, first: Pass, tolerances: Mapping[str, Tolerance]) -> Baseline | None:
        try:
            baseline = Baseline(self._program(first), self._inputs, tolerances, self._deadline)
        except Unsupported as error:
            self._trials[first.index] = DumpTrial(
                index=first.index, name=first.name, outcome="cannot-run", lacks=error.lacks
            )
            return None
        self._trials[first.index] = DumpTrial(index=first.index, name=first.name, outcome="agrees")
        return baseline

    def test(self, baseline: Baseline, candidate: Pass) -> str:
        """A dump does not say whether its programs are merged yet, so it need agree with only one of the launches."""
        trials = []
        for inputs in filter(None, (self._merged, self._inputs)):
            trials.append(self._try(baseline, candidate, inputs))
            if trials[-1].outcome == "agrees":
                break
        self._trials[candidate.index] = min(trials, key=lambda each: _CONCLUSIVE_FIRST.index(each.outcome))
        return self._trials[candidate.index].outcome

    def _try(self, baseline: Baseline, candidate: Pass, inputs: Launch) -> DumpTrial:
        trial = DumpTrial(index=candidate.index, name=candidate.name, outcome="departs")
        try:
            found = changes(baseline, run(self._program(candidate), inputs, deadline=self._deadline))
        except Unsupported as error:
            trial.outcome, trial.lacks = "cannot-run", error.lacks
        except Fault as fault:
            if time.monotonic() >= self._deadline:
                raise
            if fault.finding.kind == "bad-launch":  # the baseline took these arguments
                trial.outcome, trial.lacks = "cannot-run", "a kernel with these parameters"
            else:
                self.departures[candidate.index] = [], fault.finding
        else:
            self.departures[candidate.index] = found, None
            trial.outcome = "departs" if found else "agrees"
        return trial

    def report(self, message: str, culprit: int | None = None, last_good: int | None = None) -> Bisection:
        trials = [self._trials[index] for index in sorted(self._trials)]
        return Bisection(message=message, culprit=culprit, last_good=last_good, trials=trials)

    def _program(self, each: Pass) -> DecodedModule:
        if each.index not in self._dumps:
            raise Unsupported("a dump that was not kept, or that the vendor's tools cannot read back")
        return DecodedModule(self._dumps[each.index], self._kernel)
