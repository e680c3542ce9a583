"""One job, from claim to result."""

import logging
import threading
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from compiler.toolchains.toolchain import choose
from host.protocol import Assignment, Share
from npubolt.files import format_size
from npubolt.models.result import Finding, TestResult
from store.errors import is_disk_full
from store.shards.plan import Shard, shards_of
from store.work.attempt import Attempt, LeaseLost
from worker import artifacts, endings
from worker.compilations import Compilations
from worker.inquiries import InquiryPlanner
from worker.lease import Lease, Stopping
from worker.npus import Npu
from worker.outputs import MOST_OUTPUT_BYTES, Outputs
from worker.packages.errors import PackageError
from worker.protocol import (
    BEGUN,
    AskForms,
    AskInquiryPlan,
    Collected,
    Compile,
    EndSuite,
    Launched,
    Message,
    Report,
    Running,
)
from worker.record import Misbehaviour, Record
from worker.redact import Redactor
from worker.requirements import job_packages
from worker.runtime import Runtime
from worker.sandbox import scratch
from worker.sandbox.channel import MessageTooLarge
from worker.sandbox.process import Ending, Sandbox, SandboxError
from worker.settings import cores
from worker.suite import SuiteProgress

log = logging.getLogger(__name__)

MOST_COMPILATIONS = 10_000
_REPORT_BYTES = 1_000_000
_STACK_BYTES = 100_000
_MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)


def run_job(attempt: Attempt, runtime: Runtime, stopping: threading.Event, npu: Npu | None = None) -> None:
    """Ends or splits the job, or gives it back once `stopping` is set.

    If the store fails, this raises and the lease runs out.
    """
    log.info("Job %s: started", attempt.job_id)
    try:
        with (
            scratch.subfolder(runtime.folder) as folder,
            Lease(attempt, runtime.settings.lease_seconds, stopping, runtime.has_room) as lease,
        ):
            log.info("Job %s: %s", attempt.job_id, _Job(attempt, runtime, lease, folder, npu).run())
    except Stopping:
        attempt.release()
        log.info("Job %s: given back to the queue", attempt.job_id)
    except LeaseLost:
        log.info("Job %s: cancelled, deleted or given to another worker", attempt.job_id)


class _Job:
    def __init__(self, attempt: Attempt, runtime: Runtime, lease: Lease, folder: Path, npu: Npu | None) -> None:
        self._npu = npu
        self._attempt = attempt
        self._runtime = runtime
        self._lease = lease
        # The job can write only in `_home`. Its compilations get folders beside that.
        self._home = folder / "sandbox"
        self._files = self._home / "job"
        self._artifacts = self._home / "artifacts"
        self._stack_file = self._home / "stack.txt"
        self._suite = SuiteProgress(runtime.settings.suite_seconds, attempt.shard)
        self._shards: list[Shard] = []
        """Those that are to run the tests, if this attempt only collects them."""
        self._redactor = Redactor(runtime.aliases | {self._home: "..", self._files: "."})
        self._record = Record(attempt, self._redactor)
        self._toolchain = choose(runtime.toolchains, attempt.settings.toolchain, attempt.settings.target)
        self._parents = runtime.parents(self._toolchain)
        self._compilations = Compilations(runtime, self._toolchain, attempt, folder, lease.supervise)
        self._inquiries = InquiryPlanner(runtime, self._toolchain, attempt, self._record, folder, lease.supervise)

    def run(self) -> str:
        try:
            with job_packages(self._runtime, self._parents, self._attempt, self._record, self._lease.check) as packages:
                self._redactor.add({packages: "<packages>"} if packages else {})
                self._run_sandboxes(packages)
        except PackageError as error:
            self._record.fail(error.finding)
        except (LeaseLost, Stopping):
            raise
        except Exception as error:
            self._lease.check()
            log.exception("Job %s: the worker failed", self._attempt.job_id)
            scratch.remove(self._home)  # the database may need the room to store the result
            self._record.fail(Finding(kind="service", message=_explain(error)))
        else:
            if self._shards:
                self._record.split(self._shards)
                return f"split into {len(self._shards)} shards"
        # After a failure, -x leaves tests unrun as it was asked to.
        if not self._record.has_failed and (unrun := self._suite.unrun()):
            self._record.fail(endings.of_unrun_tests(unrun))
        return self._record.finish()

    def _run_sandboxes(self, packages: Path | None) -> None:
        assignment = self._prepare(packages)
        outputs = Outputs(self._files)
        while True:
            ending, refusal = self._run_sandbox(assignment.model_copy(update={"done": self._suite.uncollected}))
            if self._shards or not self._explain_ending(ending, refusal):
                break
        if ending.exceeded != "disk":
            self._keep_files(outputs)

    def _run_sandbox(self, assignment: Assignment) -> tuple[Ending, Finding | None]:
        budget = self._runtime.budget(assignment.seconds)
        budget.output_bytes -= self._record.printed_bytes
        nodes = self._npu.nodes if self._npu else []
        started = self._parents.jobs.start(self._home, budget, self._record.print, nodes, assignment.packages)
        with self._lease.supervise(started) as sandbox:
            sandbox.channel.answer(assignment.model_dump_json().encode())
            if sandbox.channel.receive(len(BEGUN)) is None and not sandbox.wait().exceeded:
                raise SandboxError("the sandbox ended before any of your code ran")
            refusal = self._serve(sandbox)
            if refusal or self._shards:
                sandbox.kill()
            return sandbox.wait(), refusal

    def _explain_ending(self, ending: Ending, refusal: Finding | None) -> bool:
        """Returns whether a suite can go on in a new sandbox."""
        was_open, interrupted = self._suite.is_open, self._suite.interrupt()
        who = "The test" if interrupted else "pytest" if was_open else "The script"
        finding = refusal or endings.of_job(ending, self._runtime.settings, who)
        if finding is None and was_open:
            finding = Finding(kind="exception", message=f"{who} ended its process abruptly, with status 0.")
        if finding is None:
            self._inquiries.finish()
            return False
        stack = artifacts.read_start(self._stack_file, _STACK_BYTES)
        finding = finding.model_copy(update=endings.last_line(stack, self._files))
        if interrupted is None:
            self._record.fail(finding)
            return False
        self._record.fail_test(*interrupted, finding)
        return refusal is None and ending.exceeded in endings.OF_ONE_TEST

    def _keep_files(self, outputs: Outputs) -> None:
        written, too_large = ({}, 0) if self._shards else outputs.written()  # the shards will write them again
        if too_large:
            self._record.warn(
                f"{too_large:,} of the files that the job wrote were not kept: the limit is "
                f"{format_size(MOST_OUTPUT_BYTES)} for all of them."
            )
        if left_out := artifacts.collect(self._artifacts, written, self._attempt):
            self._record.warn(
                f"{left_out:,} of the job's artifacts were not kept: only regular files with printable names are, "
                f"and at most {artifacts.MOST_ARTIFACTS:,}."
            )

    def _prepare(self, packages: Path | None) -> Assignment:
        settings = self._attempt.settings
        targets = {target.name: target for target in self._runtime.capabilities.targets}
        self._files.mkdir(parents=True)
        self._artifacts.mkdir()
        self._attempt.write_files(self._files)
        return Assignment(
            settings=settings,
            target=targets[settings.target],
            front_end=self._toolchain.front_end,
            folder=self._files,
            artifacts=self._artifacts,
            packages=packages,
            threads=cores(),
            memory_bytes=self._runtime.settings.job_memory_bytes,
            npu=self._npu.access if self._npu else None,
            seconds=self._runtime.settings.job_seconds,
            stack_file=self._stack_file,
        )

    def _serve(self, sandbox: Sandbox) -> Finding | None:
        """Until the sandbox ends, or does something for which it must."""
        # A request holds at most the job's source, which JSON may escape to several times its size.
        limit = 6 * self._runtime.settings.source_bytes + _REPORT_BYTES
        try:
            while not self._shards and (data := sandbox.channel.receive(limit)) is not None:
                message = _MESSAGE.validate_json(data)
                if refusal := self._handle(message, sandbox):
                    return refusal
        except MessageTooLarge:
            said = "A kernel's IR or a message was far larger than NPUBOLT_SOURCE_BYTES, and the job was stopped."
            return Finding(kind="limit", message=said)
        except (ValidationError, Misbehaviour) as error:
            what = error if isinstance(error, Misbehaviour) else "a malformed message"
            said = f"The job sent its worker {what}, and was stopped. Does it write to a descriptor it did not open?"
            return Finding(kind="exception", message=said)
        return None

    def _handle(self, message: Message, sandbox: Sandbox) -> Finding | None:
        answer: BaseModel | None = None
        match message:
            case Report(item=item):
                self._record.report(item)
                if isinstance(item, TestResult):
                    self._suite.finish(item.name)
            case Launched():
                self._record.launched(message.launch, message.findings)
            case Running() if self._suite.is_overdue:
                return endings.of_long_suite(self._runtime.settings)
            case Running(test=str(test)) if self._suite.is_foreign(test):
                return endings.of_other_tests(f"It ran {test[:500]}, which is not among its tests")
            case Running():
                self._record.begin_suite()
                self._suite.begin(message.test)
                sandbox.meter.restart_clock()
            case Collected(tests=tests):
                if difference := self._suite.difference(tests):
                    return endings.of_other_tests(difference)
                self._plan_shards(tests)
                answer = None if self._shards else Share(positions=self._suite.take(tests))
            case EndSuite():
                self._suite.end()
            case AskInquiryPlan():
                answer = self._inquiries.plan(message, sandbox.meter.seconds_left)
            case AskForms() if not sandbox.has_ended:
                answer = self._inquiries.forms(message)
            case Compile() if self._record.compilations >= MOST_COMPILATIONS:
                said = f"The job asked for more than {MOST_COMPILATIONS:,} compilations. Split it into several."
                return Finding(kind="limit", message=said)
            case Compile() if not sandbox.has_ended:
                answer = self._compilations.compile(message.request)
                self._record.compilations += not message.request.trial
        if answer:
            sandbox.channel.answer(answer.model_dump_json().encode())
        return None

    def _plan_shards(self, tests: list[str]) -> None:
        """A suite that is not worth splitting goes on in this sandbox."""
        if self._attempt.settings.shards and not self._attempt.shard and not self._suite.has_collected:
            shares = self._attempt.divide(tests)
            self._shards = shards_of(shares, tests, self._suite.uncollected) if len(shares) > 1 else []


def _explain(error: Exception) -> str:
    """Other errors' text may hold paths, queries or the database's address."""
    if is_disk_full(error):
        return "The server's disk filled up while the job ran. Submit it again once its operator has made room."
    if isinstance(error, SandboxError):
        cause = str(error)
    else:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return f"The worker failed: {cause}. Submit the job again; the server's log has more."
