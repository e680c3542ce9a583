"""Compiles in this process, and keeps the results on disk."""

import os
import tempfile
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import zstandard

from compiler.cache_key import CacheKeys
from compiler.capture.generic import generic_forms
from compiler.ir.lineage import lineage
from compiler.request import CompileRequest, CompileResult
from compiler.toolchains.capabilities import describe
from compiler.toolchains.toolchain import Toolchain
from host.protocol import STAGES, Compiled, Forms
from npubolt.models.capabilities import Limits, Target

if TYPE_CHECKING:
    from compiler.pipeline import Compiler

CACHE_BYTES = 1_000_000_000


class LocalCompiler:
    def __init__(self, cache: Path, toolchain: Toolchain, target: Target, keeps_dumps: bool) -> None:
        """Only the reference interpreter reads dumps, which are most of a result."""
        self._cache, self._target, self._keeps_dumps = cache, target, keeps_dumps
        self._folder = cache / "compilations"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._keys = CacheKeys(describe([toolchain]))
        self._toolchain = toolchain
        self._lock = threading.Lock()
        self._results: list[CompileResult] = []
        self.cached = 0

    @property
    def count(self) -> int:
        return len(self._results)

    def compile(self, request: CompileRequest) -> Compiled:
        with self._lock:
            if request.trial:
                return Compiled.of(self._afresh(request), index=-1)
            path = self._folder / f"{self._keys.of(f'dumps: {self._keeps_dumps}', request)}.json.zst"
            try:
                result = CompileResult.model_validate_json(zstandard.decompress(path.read_bytes()))
                path.touch()
                self.cached += 1
            except (FileNotFoundError, zstandard.ZstdError):
                result = self._afresh(request)
                if result.is_repeatable:
                    self._keep(path, result)
            self._results.append(result)
            return Compiled.of(result, index=len(self._results) - 1)

    def forms(self, compilation: int, first_only: bool) -> Forms:
        result = self._results[compilation]
        passes = lineage(result.passes)
        dumps = {each.index: result.dumps[each.index] for each in (passes[:1] if first_only else passes)}
        with tempfile.TemporaryDirectory() as folder:
            texts = generic_forms(self._compiler.tools, self._target, dumps, Path(folder), Limits().compile_seconds)
        return Forms(lineage=passes, texts=texts)

    @cached_property
    def _compiler(self) -> "Compiler":
        """A run that finds everything in the cache never loads the operator library."""
        from compiler.pipeline import Compiler

        return Compiler(self._cache, self._toolchain)

    def _afresh(self, request: CompileRequest) -> CompileResult:
        with tempfile.TemporaryDirectory() as folder:
            result = self._compiler.compile(request, Path(folder))
        result.artifacts = {name: result.artifacts[name] for name in STAGES.values() if name in result.artifacts}
        if not self._keeps_dumps:
            result.passes, result.dumps = [], {}
        return result

    def _keep(self, path: Path, result: CompileResult) -> None:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
            draft.write(zstandard.compress(result.model_dump_json().encode()))
        Path(draft.name).replace(path)

    def trim_cache(self) -> None:
        """Drops what has gone unused for longest."""
        room = CACHE_BYTES
        with suppress(FileNotFoundError):  # another process is doing the same
            for entry in sorted(os.scandir(self._folder), key=lambda entry: -entry.stat().st_mtime):
                if (room := room - entry.stat().st_size) < 0:
                    Path(entry).unlink()
