"""Serves a job's requests to compile: from the cache, or in a compile sandbox."""

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from compiler.request import CompileRequest, CompileResult
from compiler.toolchains.toolchain import Toolchain
from host.protocol import Compiled
from npubolt.models.result import Compilation, Finding
from store.work.attempt import Attempt
from worker import endings
from worker.redact import Redactor
from worker.runtime import Runtime
from worker.sandbox import scratch
from worker.sandbox.channel import MessageTooLarge
from worker.sandbox.process import Ending, Sandbox

# The compiler stops its tools at the limit and returns the passes so far. The sandbox is killed only if it does not.
_GRACE_SECONDS = 5
_RESULT_BYTES = 1_000_000_000


class Compilations:
    def __init__(
        self,
        runtime: Runtime,
        toolchain: Toolchain,
        attempt: Attempt,
        folder: Path,
        supervise: Callable[[Sandbox], AbstractContextManager[Sandbox]],
    ) -> None:
        self._runtime, self._toolchain = runtime, toolchain
        self._attempt = attempt
        self._folder = folder
        self._supervise = supervise

    def compile(self, request: CompileRequest) -> Compiled:
        settings = self._attempt.settings
        # The API has checked the job's own values. The job sandbox's word counts for nothing.
        own = settings.model_dump(include={"target", "options", "passes"})
        request = request.model_copy(update=own | {"toolchain": self._toolchain.name})
        key = None if request.trial else self._runtime.cache_keys.of(settings.project, request)
        if key and (hit := self._earlier(key)):
            return Compiled.model_validate_json(hit[1]).model_copy(update={"index": hit[0]})

        result = self._in_sandbox(request)
        compiled = Compiled.of(result, index=-1)
        if request.trial:
            return compiled
        if not result.is_repeatable:
            key = None
        bundle = compiled.model_dump_json().encode() if key else b""
        compiled.index = self._attempt.add_compilation(
            result.compilation, result.passes, result.dumps, result.artifacts, bundle, key, not settings.no_cache
        )
        return compiled

    def _earlier(self, key: str) -> tuple[int, bytes] | None:
        if self._attempt.parent:
            if inherited := self._attempt.inherit_compilation(key):
                return inherited
            message = (
                f"A kernel could not be taken from job {self._attempt.parent}, so its code may differ here. That job "
                "was deleted, compiled other IR or failed to, or ran on another version or kind of processor."
            )
            self._attempt.append(Finding(kind="unchecked", severity="warning", message=message))
        return None if self._attempt.settings.no_cache else self._attempt.reuse_compilation(key)

    def _in_sandbox(self, request: CompileRequest) -> CompileResult:
        started = time.monotonic()
        budget = self._runtime.budget(self._runtime.settings.compile_seconds + _GRACE_SECONDS)
        output = bytearray()
        with (
            scratch.subfolder(self._folder) as folder,
            self._supervise(
                self._runtime.parents(self._toolchain).compilers.start(folder, budget, output.extend)
            ) as sandbox,
        ):
            sandbox.channel.answer(request.model_dump_json().encode())
            try:
                answer = sandbox.channel.receive(_RESULT_BYTES)
                if answer is not None:
                    return CompileResult.model_validate_json(answer)
                ending = sandbox.wait()
            except MessageTooLarge:
                ending = Ending(0, "output")
        said = Redactor(self._runtime.aliases | {folder: "."}).text(output.decode(errors="replace"))
        finding = endings.of_compilation(ending, said, self._runtime.settings)
        compilation = Compilation(
            kernel=_kernel_name(request),
            succeeded=False,
            seconds=time.monotonic() - started,
            toolchain=self._toolchain.name,
        )
        return CompileResult(compilation=compilation, findings=[finding], passes=[], dumps={}, artifacts={})


def _kernel_name(request: CompileRequest) -> str:
    first_function = re.search(r"\.func (?:public )?@(\w{1,200})", request.ir)
    return request.kernel or (first_function[1] if first_function else "kernel")
