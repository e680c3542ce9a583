"""Stands in for `triton.compile`: Triton's front end runs here, and the compile service does the rest."""

import dataclasses
import hashlib
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote

import triton
from triton._C.libtriton import ir, passes
from triton.compiler import ASTSource, make_backend
from triton.compiler.code_generator import CodeGenerator
from triton.compiler.compiler import filter_traceback
from triton.compiler.errors import CompilationError, MLIRCompilationError
from triton.runtime import driver

from compiler.toolchains.launch_options import EFFECTIVE_LAUNCH_OPTIONS
from host.compilations import CompiledKernel
from host.errors import explained, unsupported
from host.failures import causes, placed
from host.folder import JobFolder
from host.jit.fitting import Fitting
from host.session import Session
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding, SourceLine

_FILE_LOCATION = re.compile(r'loc\("((?:[^"\\]|\\.)*)":(\d+:\d+)\)')


class SimulatedKernel(triton.compiler.CompiledKernel):  # type: ignore[misc]
    """What a launch returns. Its "binary" is a `CompiledKernel` of ours, which our driver loads."""

    def __init__(self, src: Any, kernel: CompiledKernel, metadata: SimpleNamespace) -> None:
        self.src = src
        self.metadata = self.packed_metadata = metadata
        self.hash = metadata.hash
        self.name = metadata.name
        self.asm = dict(kernel.compiled.stages)
        self.kernel = kernel
        self.module = self.function = None


def compile_kernel(
    session: Session, fitting: Fitting, src: Any, target: Any = None, options: dict[str, Any] | None = None
) -> SimulatedKernel:
    if not isinstance(src, ASTSource):
        raise unsupported(NotImplementedError, "triton.compile cannot take an IR file here. Submit that file itself.")
    target = target or driver.active.get_current_target()
    backend = make_backend(target)
    parsed = backend.parse_options(options or {})
    # Hashing also makes Triton note the globals that the kernel reads, which it checks at each launch.
    digest = hashlib.sha256(f"{src.hash()}-{parsed.hash()}".encode()).hexdigest()
    to_ttir = partial(_ttir, backend=backend, options=parsed, folder=session.folder)
    launch_options = _launch_options(parsed)
    kernel = session.compilations.compile(to_ttir(src), launch_options=launch_options)
    session.tunings.note(kernel)
    if not kernel.compiled.succeeded:
        stage = "ConvertLinalgRToBinary" if "ttadapter" in kernel.compiled.stages else "ConvertTritonIRToLinalgIR"
        text = "".join(f"{finding.message}\n" for finding in kernel.errors)
        advised = partial(fitting.advised, kernel, src, to_ttir, launch_options)
        raise explained(MLIRCompilationError(stage, text), cache(advised))
    metadata = SimpleNamespace(**vars(parsed), hash=digest, target=target, name=src.name, shared=1)
    return SimulatedKernel(src, kernel, metadata)


def _launch_options(options: Any) -> dict[str, OptionValue]:
    """Only those that change the result, so that configs which differ in `num_warps` share a compilation."""
    chosen: dict[str, OptionValue] = {
        field.name: value
        for field in dataclasses.fields(options)
        if field.name in EFFECTIVE_LAUNCH_OPTIONS
        and isinstance(value := getattr(options, field.name), OptionValue)
        and value != field.default
    }
    if os.environ.get("TRITON_ALL_BLOCKS_PARALLEL", "").lower() in ("1", "true"):
        chosen["all_blocks_parallel"] = True
    return chosen


def _ttir(src: Any, backend: Any, options: Any, folder: JobFolder) -> str:
    context = ir.context()
    context.disable_multithreading()
    ir.load_dialects(context)
    try:
        with _line_info():
            module = src.make_ir(options, backend.get_codegen_implementation(), backend.get_module_map(), context)
            kernel_file = src.fn.fn.__code__.co_filename
            return _FILE_LOCATION.sub(lambda match: _job_location(match, folder, kernel_file), _valid_text(module))
    except CompilationError as error:
        explained(error, [_rejection(error, folder)])
        filter_traceback(error)
        raise


def _valid_text(module: Any) -> str:
    """tl.extract_slice and tl.insert_slice build IR that no parser accepts until the vendor's first pass has folded
    their sizes. Only for such a module, which MLIR prints in generic form, does that pass run here."""
    text: str = module.str()
    if '"builtin.module"' in text:
        manager = ir.pass_manager(module.context)
        passes.common.add_inliner(manager)
        with suppress(RuntimeError):  # if it is still invalid, the compiler says where
            manager.run(module)
            text = module.str()
    return text


@contextmanager
def _line_info() -> Iterator[None]:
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
