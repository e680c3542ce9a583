"""What runs in a job sandbox: the host side, with the worker behind a channel."""

import json
import os
import traceback
from collections.abc import Sequence

from compiler.request import CompileRequest
from compiler.toolchains.toolchain import FrontEnd
from host import entry
from host.protocol import Assignment, Compiled, Forms, InquiryPlan, Share
from npubolt.models.result import Finding, Launch, TestResult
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
from worker.sandbox.channel import Inside
from worker.sandbox.orders import Body


class _Worker:
    """Both the host's compile service and its sink."""

    def __init__(self, channel: Inside) -> None:
        self._channel = channel

    def compile(self, request: CompileRequest) -> Compiled:
        return Compiled.model_validate_json(self._channel.ask(_encode(Compile(request=request))))

    def forms(self, compilation: int, first_only: bool) -> Forms:
        ask = AskForms(compilation=compilation, first_only=first_only)
        return Forms.model_validate_json(self._channel.ask(_encode(ask)))

    def report(self, item: Finding | TestResult) -> None:
        self._channel.tell(_encode(Report(item=item)))

    def launched(self, launch: Launch, findings: Sequence[Finding]) -> None:
        self._channel.tell(_encode(Launched(launch=launch, findings=list(findings))))

    def collected(self, tests: Sequence[str]) -> Share:
        return Share.model_validate_json(self._channel.ask(_encode(Collected(tests=list(tests)))))

    def running(self, test: str | None) -> None:
        self._channel.tell(_encode(Running(test=test)))

    def end_suite(self) -> None:
        self._channel.tell(_encode(EndSuite()))

    def plan_inquiry(self, compilation: int, inputs: str, tuning: bool) -> InquiryPlan:
        ask = AskInquiryPlan(compilation=compilation, inputs=inputs, tuning=tuning)
        return InquiryPlan.model_validate_json(self._channel.ask(_encode(ask)))


def warm_up(front_end: str) -> Body:
    entry.preload(FrontEnd.model_validate_json(front_end))
    return _run


def _run(message: bytes, channel: Inside) -> None:
    channel.tell(BEGUN)
    worker = _Worker(channel)
    try:
        assignment = Assignment.model_validate_json(message)
        os.chdir(assignment.folder)
        entry.run(assignment, compiler=worker, sink=worker)
    except Exception:
        worker.report(Finding(kind="service", message=f"npubolt failed to run the job:\n{traceback.format_exc()}"))


def _encode(message: Message) -> bytes:
    """Not model_dump_json, which refuses the lone surrogates that a user's message may hold."""
    return json.dumps(message.model_dump(), ensure_ascii=False).encode(errors="replace")
