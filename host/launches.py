"""Runs one launch, and reports it with its estimate, its findings and the answers to the job's questions."""

import sys
from collections.abc import Sequence

from compiler.executable import Parameter
from host.errors import explained
from host.inquiry.examination import Examination
from host.inquiry.fingerprint import HASHED_BYTES, UNCHECKED_BYTES, fingerprint
from host.program import InterpretedProgram, Program
from host.session import Session
from npubolt.models.execution import Grid, Outcome, Tensor, Value
from npubolt.models.result import Finding, Launch
from simulator.trace import Traces

_INTERPRETED = Finding(
    kind="unchecked",
    severity="advice",
    message="This job's kernels run on the reference interpreter, which computes what their IR says before the "
    "compiler's passes. That is not instruction-level: there is no profile, timers read 1 us, and races, alignment and "
    "uninitialised data go unchecked. `bisect` checks the passes too, as far as their IR can be interpreted.",
)


def run_launch(
    session: Session, program: Program, grid: Grid, arguments: Sequence[Value], reachable: Sequence[Tensor] = ()
) -> None:
    """Raises RuntimeError, as the device's runtime does, if a fault stops the kernel."""
    session.last_program = program
    if not session.is_tuning:
        session.tunings.end_call()
    if session.settings.compile_only:
        session.skipped_launch = True
    elif program.refusal:
        _conclude(session, [program.refusal], stopped=True)
    else:
        with session.lock:
            _run(session, program, grid, arguments, reachable)


def _run(
    session: Session, program: Program, grid: Grid, arguments: Sequence[Value], reachable: Sequence[Tensor]
) -> None:
    settings, compiled = session.settings, program.compiled
    launch = Launch(
        kernel=program.name,
        grid=grid,
        compilation=compiled.index,
        test=session.test,
        tensors=_describe_tensors(program.parameters, arguments),
        tuning=session.is_tuning,
        inputs=fingerprint(grid, arguments, HASHED_BYTES if settings.checks else UNCHECKED_BYTES),
    )
    examination = None
    if settings.examines:
        questions = session.worker.questions(compiled.index, launch.inputs, launch.tuning)
        examination = Examination(
            session.assignment, questions, program.dumps, compiled.executable, grid, arguments, reachable
        )
    if isinstance(program, InterpretedProgram):
        launch.interpreted = program.dump.after.index
        if not session.launched and not settings.passes:
            session.report(_INTERPRETED)
    session.launched = True

    observer = examination.observer if examination else None
    outcome = program.run(grid, arguments, reachable, session.profiler.is_timing, observer)
    sys.stdout.write(outcome.output)
    launch.simulator_seconds = outcome.seconds
    launch.measured_us = outcome.measured_us
    if not outcome.stopped:
        written = [arguments[position] for position in outcome.written]
        launch.outputs = session.collect_outputs([each.name for each in written if isinstance(each, Tensor)])
    advice = _estimate(session, launch, program, arguments, outcome)
    answers = examination.conclude(launch, outcome) if examination else []

    session.worker.report(launch)
    for finding in answers:
        session.report(finding)
    _conclude(session, [*outcome.findings, *advice], outcome.stopped)


def _estimate(
    session: Session, launch: Launch, program: Program, arguments: Sequence[Value], outcome: Outcome[Traces]
) -> list[Finding]:
    """Fills in the launch's estimate, and returns its advice."""
    profiler, executable, traces = session.profiler, program.compiled.executable, outcome.traces
    if outcome.stopped or not executable or not traces or not len(traces.of_program):
        return []
    timing = profiler.time(launch.compilation, executable, launch.grid, traces, arguments, outcome.written)
    launch.estimated_us, launch.bottleneck, launch.profile = timing.microseconds, timing.bottleneck, timing.profile
    launch.pipes = {str(name): ratio for name, ratio in timing.pipes.items()}
    return [] if launch.tuning else profiler.new_advice(executable.kernel, timing)


def _conclude(session: Session, findings: list[Finding], stopped: bool) -> None:
    for finding in findings:
        session.report(finding)
    faults = [finding for finding in findings if session.fails_job(finding)]
    if stopped and faults:
        faults = [session.placed(fault) for fault in faults]
        raise explained(RuntimeError(f"{faults[-1].kind}: {faults[-1].message}"), faults)


def _describe_tensors(parameters: list[Parameter], arguments: Sequence[Value]) -> str:
    pairs = zip(parameters, arguments, strict=False)
    return ", ".join(f"{p.dtype}[{','.join(map(str, value.shape))}]" for p, value in pairs if isinstance(value, Tensor))
