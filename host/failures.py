"""Turns an exception that nothing caught into findings on the user's lines."""

import importlib.util
import os
import re
import traceback
from collections.abc import Iterator
from types import ModuleType

from host.encoding import misencoded
from host.errors import BadLaunchError, explanation
from host.folder import JobFolder
from host.imports import is_ours
from host.processes import semaphores
from npubolt.models.result import Finding, FindingKind, SourceLine
from npubolt.namespace import ROOT

MESSAGE_CHARACTERS = 8000
# Triton refuses a large grid by itself, with a plain RuntimeError.
GRID_LIMIT_TEXT = "grid should be less than 65536"
_EXECUTORS = tuple(f"{ROOT}/{folder}/" for folder in ("simulator", "reference", "host/executors"))
_NOTABLE_PACKAGES = ("triton", "torch", "numpy", "ml_dtypes", "safetensors", "pytest", "scipy", "einops", "pandas")


def findings_of(error: BaseException, folder: JobFolder) -> list[Finding]:
    where = _deepest_user_line(error, folder)
    for cause in causes(error):
        if findings := explanation(cause):
            return [placed(finding, _deepest_user_line(cause, folder) or where) for finding in findings]
    if finding := misencoded(error, folder):
        return [finding]
    kind, message = _describe(error, folder)
    message = folder.scrub(message)
    if len(message) > MESSAGE_CHARACTERS:
        half = MESSAGE_CHARACTERS // 2
        message = f"{message[:half]}\n[...]\n{message[-half:]}"
    # A lone surrogate could not be sent.
    return [placed(Finding(kind=kind, message=message.encode(errors="backslashreplace").decode()), where)]


def placed(finding: Finding, where: SourceLine | None) -> Finding:
    """`finding`, at `where` unless it has a place of its own."""
    return finding if finding.file or where is None else finding.model_copy(update=where.model_dump())


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """`error`, then what it was raised from, and so on."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _deepest_user_line(error: BaseException, folder: JobFolder) -> SourceLine | None:
    if isinstance(error, SyntaxError) and error.lineno and (file := folder.name(error.filename or "")):
        return SourceLine(file=file, line=error.lineno)
    return folder.first_line(reversed(list(traceback.walk_tb(error.__traceback__))))


def _describe(error: BaseException, folder: JobFolder) -> tuple[FindingKind, str]:
    report = traceback.TracebackException.from_exception(error, lookup_lines=False)
    text = str(report)
    headline = f"{type(error).__name__}: {text}" if text else type(error).__name__
    match error:
        case BadLaunchError():
            return "bad-launch", text
        case RuntimeError() if text.startswith(GRID_LIMIT_TEXT):
            return "grid-limit", (
                "The grid has more than the 65535 programs that the device launches. Give each program more work, or "
                "set TRITON_ALL_BLOCKS_PARALLEL=1 in the job's `env`."
            )
        case MemoryError() | RuntimeError() if isinstance(error, MemoryError) or "can't allocate memory" in text:
            return "limit", f"The job ran out of memory. Try smaller tensors.\n{headline}"
        case Exception() if _arose_in_executor(error, folder):
            return (
                "service",
                f"npubolt failed to run the kernel. Your code is not at fault.\n{''.join(report.format())}",
            )
        case SystemExit(code=int(code)):
            return "exception", f"The script exited with status {code}."
        case SystemExit():
            return "exception", f"The script exited: {text}"
        case AttributeError() | ImportError() if name := _missing_from_torch_npu(error):
            return "unsupported", f"npubolt's torch_npu has no {name}. Use plain torch operations in its place."
        case ModuleNotFoundError():
            return "exception", f"{headline}. {_available_packages()}"
        case PermissionError() if semaphores.VARIABLE in os.environ:
            headline += (
                ". A job runs in a sandbox, where it can write only in its own folder, and has no sockets, network or "
                "/dev/shm. `pytest --npubolt` and `npubolt exec` have no such limits."
            )
        case AssertionError() if "not compiled with CUDA" in text:
            headline += '. Put the tensors on "npu".'
        case TypeError() if text.endswith("has no len()") and report.stack[-1].filename.endswith("/runtime/jit.py"):
            headline += ". The grid must be a tuple, as in kernel[(64,)](...)."
    _keep_user_frames(report, folder)
    details = "".join(report.format()).rstrip()
    first_line = headline.partition("\n")[0]
    return "exception", f"{first_line}\n\n{details}" if "\n" in details else headline


def _arose_in_executor(error: BaseException, folder: JobFolder) -> bool:
    """An executor answers a bad kernel with findings, so an exception of its own is our fault."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if folder.name(frame.f_code.co_filename):  # such as a signal handler
            return False
        if frame.f_code.co_filename.startswith(_EXECUTORS):
            return True
    return False


def _missing_from_torch_npu(error: AttributeError | ImportError) -> str | None:
    if isinstance(error, AttributeError):
        name = f"{getattr(error.obj, '__name__', '')}.{error.name}" if isinstance(error.obj, ModuleType) else ""
    else:
        imported = re.match(r"cannot import name '(\w+)'", str(error))
        name = f"{error.name}.{imported[1]}" if imported else error.name or ""
    found = re.search(r"(?:^|host\.)(torch_npu\..*)|^(torch\.ops\.npu\..*)", name)
    return found and (found[1] or found[2])


def _available_packages() -> str:
    names = [name for name in _NOTABLE_PACKAGES if importlib.util.find_spec(name)]
    if "torch" in names:
        names.insert(names.index("torch") + 1, "torch_npu")
    return (
        f"A job can import its own files, the standard library and {', '.join(names)}. Submit your modules with the "
        "script, and add other packages with --with NAME or --requirements FILE (`requirements` in a request)."
    )


def _keep_user_frames(report: traceback.TracebackException, folder: JobFolder) -> None:
    """Drop our frames, and those of whatever called the user's code."""
    frames = [frame for frame in report.stack if not is_ours(frame.filename) and "<frozen " not in frame.filename]
    first = next((index for index, frame in enumerate(frames) if folder.name(frame.filename)), len(frames))
    report.stack[:] = frames[first:]
    for linked in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if linked is not None:
            _keep_user_frames(linked, folder)
