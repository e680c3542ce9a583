"""What makes two compilations the same."""

import hashlib
import json
import platform
import re
from pathlib import Path

import compiler
import npubolt
from compiler.request import CompileRequest
from npubolt.models.capabilities import Capabilities


class CacheKeys:
    def __init__(self, capabilities: Capabilities) -> None:
        self._worker = [capabilities.versions, npubolt.__version__, _compiler_digest(), _processor()]
        self._choices = {choice.name: choice for choice in capabilities.choices}

    def of(self, project: str, request: CompileRequest) -> str:
        choice = self._choices[request.toolchain or next(iter(self._choices))]
        parts = [self._worker, choice.model_dump(), project, request.model_dump(exclude={"toolchain"})]
        text = json.dumps(parts, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def _compiler_digest() -> str:
    """A checkout's code changes between versions."""
    digest = hashlib.sha256()
    for path in sorted(Path(compiler.__file__).parent.rglob("*")):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _processor() -> list[str]:
    """An executable holds code for the instruction set of the machine that compiled it."""
    features = re.findall(r"^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return [platform.machine(), *features[:1]]
