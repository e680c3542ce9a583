"""Stands in for `triton.compile`: Triton's front end runs here, and the compile service does the rest."""

import os
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from triton._C.libtriton import ir
from triton.compiler import ASTSource, make_backend
from triton.compiler.code_generator import CodeGenerator
from triton.compiler.compiler import filter_traceback
from triton.compiler.errors import CompilationError, MLIRCompilationError
from triton.runtime import driver

from host.compilations import CompiledKernel
from host.errors import explained, unsupported
from host.failures import causes, placed
from host.folder import JobFolder
from host.jit.fitting import Fitting
from host.session import Session
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding, SourceLine

_FILE_LOCATION = re.compile(r'loc\("((?:[^"\\]|\\.)*)":(\d+:\d+)\)')


MakeModule = Callable[[Any, Any], str]
"""Takes a source and a new context, and gives TTIR."""


class Frontend:
    def __init__(self, session: Session) -> None:
        self._session, self._fitting = session, Fitting(session)

    def compile(self, src: Any, make: MakeModule, launch_options: dict[str, OptionValue]) -> CompiledKernel:
        """Raises as Triton does."""
        to_ttir = partial(_ttir, make=make, folder=self._session.folder)
        kernel = self._session.compilations.compile(to_ttir(src), launch_options=launch_options)
        self._session.tunings.note(kernel)
        if not kernel.compiled.succeeded:
            stage = "ConvertLinalgRToBinary" if "ttadapter" in kernel.compiled.stages else "ConvertTritonIRToLinalgIR"
            text = "".join(f"{finding.message}\n" for finding in kernel.errors)
            advised = partial(self._fitting.advised, kernel, src, to_ttir, launch_options)
            raise explained(MLIRCompilationError(stage, text), cache(advised))
        return kernel


def backend_for(src: Any, target: Any) -> Any:
    if not isinstance(src, ASTSource):
        raise unsupported(NotImplementedError, "triton.compile cannot take an IR file here. Submit that file itself.")
    return make_backend(target or driver.active.get_current_target())


def _ttir(src: Any, make: MakeModule, folder: JobFolder) -> str:
    try:
        with line_info():
            text = make(src, ir.context())
    except CompilationError as error:
        explained(error, [_rejection(error, folder)])
        filter_traceback(error)
        raise
    kernel_file = src.fn.fn.__code__.co_filename
    return _FILE_LOCATION.sub(lambda match: _job_location(match, folder, kernel_file), text)


@contextmanager
def line_info() -> Iterator[None]:
    """Triton's builder reads this switch from the environment. Findings need the lines, whatever the script set."""
    name = "TRITON_DISABLE_LINE_INFO"
    previous = os.environ.get(name)
    os.environ[name] = "0"
    try:
        yield
    finally:
        if previous is None:
            del os.environ[name]
        else:
            os.environ[name] = previous


def _job_location(match: re.Match[str], folder: JobFolder, kernel_file: str) -> str:
    """A library's lines become unknown: once inlined, its operations belong to the user's line that called it.

    A kernel that was generated or installed has no such line, and keeps its own. Dropped masks are traced by them.
    """
    # MLIR writes a backslash as two, and any other awkward byte as a backslash and two hexadecimal digits.
    path = unquote(match[1].replace("%", "%25").replace("\\\\", "%5C").replace("\\", "%"))
    name = folder.name(path) or (Path(path).name if path == kernel_file else None)
    if name is None:
        return "loc(unknown)"
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in name.encode()
    )
    return f'loc("{escaped}":{match[2]})'


def _rejection(error: BaseException, folder: JobFolder) -> Finding:
    """The innermost reason, on the innermost line of the user's: errors in called functions are chained."""
    chain = [cause for cause in causes(error) if isinstance(cause, CompilationError)]
    lines = [line for cause in chain if (line := _rejected_line(cause, folder))]
    reason = chain[-1]
    message = reason.error_message or "The static assertion failed."
    if reason.__suppress_context__ and (wrapped := reason.__context__):  # whose repr the message is
        message = f"{type(wrapped).__name__}: {wrapped}"
    finding = Finding(kind="compile-error", message=folder.scrub(f"Triton rejected the kernel: {message}"))
    return placed(finding, lines[-1] if lines else None)


def _rejected_line(error: Any, folder: JobFolder) -> SourceLine | None:
    """The error counts lines from its function's `def`. Only the generator that raised it knows where that is."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        generator = frame.f_locals.get("self")
        if isinstance(generator, CodeGenerator) and generator.jit_fn.src == error.src:
            file = folder.name(generator.file_name)
            return SourceLine(file=file, line=generator.begin_line + getattr(error.node, "lineno", 1)) if file else None
    return None
