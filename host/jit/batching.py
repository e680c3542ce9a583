"""Block batching, with which triton-ascend 3.6 merges the programs of a large grid.

The vendor's code still chooses the factor, and at each launch the variant. It would choose and compile in new Python
processes, with the tools at hand; here it chooses in this one, and the compile service compiles.
"""

import json
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import triton
from triton.backends.ascend import block_batching_worker as worker
from triton.backends.ascend.block_auto import _select_ttir
from triton.backends.ascend.block_batching import IMPLEMENTATION_VERSION, BatchKernel
from triton.backends.ascend.block_batching_report import validated_candidate_report
from triton.compiler.errors import MLIRCompilationError

from host.jit.frontend import line_info


def attach() -> None:
    worker._attempt = _select
    worker.CandidateCompiler = _Candidates
    worker._freeze_source = line_info()(worker._freeze_source)


def _select(operation: str, body: dict[str, Any], timeout: object = None) -> SimpleNamespace:
    with tempfile.TemporaryDirectory() as folder:
        if operation == "select":
            source, backend, options, _ = worker._worker_input(body, Path(folder))
            given = (body[name] for name in ("env_vars", "contract", "scalar_arguments"))
            status, payload = (
                "Success",
                {"report": _select_ttir(backend, source, options, *given, Path(body["output"]))},
            )
        else:
            status, payload = worker._native_report(operation, body, Path(folder))
    return SimpleNamespace(status=status, payload=json.loads(json.dumps(payload)))


class _Candidates:
    def __init__(self, backend: Any, source: Any, env_vars: dict[str, str], prepared: object = None) -> None:
        self._target, self._source, self._variables = backend.target, source, env_vars

    def compile(
        self,
        baseline: Any,
        options: dict[str, Any],
        request: Any,
        positions: list[int],
        allow_layout_retry: bool = True,
        cached_only: bool = False,
    ) -> Any:
        layouts = [options.get("block_batching_layout", "auto"), *["semantic_only"] * allow_layout_retry]
        for layout in dict.fromkeys(layouts):
            variant = options | {"block_batching_layout": layout}
            try:
                candidate = triton.compiler.compiler._compile(self._source, self._target, variant, self._variables)
            except MLIRCompilationError as error:
                decline = {"reason": "CANDIDATE_COMPILATION_FAILED", "stage": "compile", "diagnostic": str(error)}
                if "The kernel needs" not in str(error):  # only an overflow is worth another layout
                    break
            else:
                report = validated_candidate_report(candidate, request, IMPLEMENTATION_VERSION)
                return BatchKernel(baseline, candidate, request, report, positions, publish_manifest=False)
        return worker.rejected_bundle(baseline, request, decline, positions)
