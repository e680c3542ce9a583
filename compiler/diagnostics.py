"""What the tools say, as findings."""

import re
import signal
from dataclasses import dataclass, field

from compiler.ir.locations import NUMBER, Locations, is_users
from compiler.ir.types import SPACES
from npubolt.memory import SpaceName
from npubolt.models.result import Finding, SourceLine

# The opt tools print `file:1:2: error: ...`; bishengir-compile and libtriton print `loc(...): error: ...`.
_DIAGNOSTIC = re.compile(
    rf"(?:loc\((?P<location>.*?)\): |(?P<file>\S.*?):(?P<line>{NUMBER})(?::{NUMBER})?: )?"
    r"(?P<severity>error|warning|note|remark): (?P<text>.*)"
)
# The opt tools quote the user's line, which may look like a diagnostic, above a caret. A line that is not ASCII
# gets no caret, so it is known by its comment.
_QUOTATION = re.compile(r"^.*\n *\^$|^(?:(?!error: |warning: |note: ).)* //.*", re.MULTILINE)
_OVERFLOW = re.compile(r"\b(\w+) overflow, requires (\d{1,20}) bits while (\d{1,20}) bits available")
_RETRY = re.compile(r"^\[NOTE\] (.+) detected; automatically set (\S+) to (\S+) and retrying", re.MULTILINE)
_CRASH_REASON = re.compile(r"LLVM ERROR: (.*)|(Assertion `[^`\n]*' failed)|what\(\): +(.*)|(UNREACHABLE executed)")
_AFTERMATH = re.compile(r"Failed to run \w+ pipeline")
_UNSETTABLE = re.compile(r"If this is intended, please .*-allow-unregistered-dialect.*")
_UNREGISTERED = "Only a job with `passes` may have operations, types or attributes of unknown dialects."
MEMORIES = {name: name for name in SPACES.values()} | {"UB": "the Unified Buffer"}
_GIVEN_UP = {"enable-code-motion": "code motion", "enable-auto-multi-buffer": "multi-buffering"}
_MISSING_TEMPLATES = {
    "matmul_": "For whole matrices, ascendnpu-ir 1.2.0 ships only products of f16 or i8 into f16 without tiling "
    "arguments, and its compiler calls none of those for linalg. Write hivm.hir.matmul on f16 buffers in GM, or use "
    "tl.dot.",
    "store_ubuf_to_ubuf": "bishengir-compile 2.1.0 stores a graph's result to UB in place of GM, so it would not link "
    "for a device either. Use the toolchain 1.2.0 for linalg on tensors.",
}
_MOST_FINDINGS = 20
_LONGEST_MESSAGE = 1000


@dataclass
class _Error:
    text: str
    where: SourceLine | None
    notes: list[str] = field(default_factory=list)


def errors(tool: str, failed_pass: str | None, messages: str) -> list[Finding]:
    """The causes of a tool's failure, each once. There is always at least one."""
    causes = [error for error in _parse(messages) if error.text and not _AFTERMATH.match(error.text)]
    if not causes:
        culprit = f"The pass {failed_pass} of {tool}" if failed_pass else tool
        said = [line.strip() for line in messages.split("\n") if line.strip() and not _DIAGNOSTIC.match(line)]
        reason = " ".join(line for line in said[-3:] if not _AFTERMATH.search(line)) or "it gave no reason."
        return [Finding(kind="compile-error", message=f"{culprit} failed: {_cut(reason)}")]
    findings = (_finding(error, failed_pass) for error in causes)
    return list({(each.message, each.file, each.line): each for each in findings}.values())[:_MOST_FINDINGS]


def overflows(messages: str) -> dict[SpaceName, int]:
    """The bytes that the compiler last said it would need of each memory that overflows."""
    return {SPACES[space]: -(-int(bits) // 8) for space, bits, _ in _OVERFLOW.findall(messages) if space in SPACES}


def crash(tool: str, cause: signal.Signals, running: str | None, messages: str) -> Finding:
    if cause in (signal.SIGKILL, signal.SIGXCPU, signal.SIGXFSZ) or re.search("out of memory|bad_alloc", messages):
        message = f"{tool} ran out of memory, disk or CPU time ({cause.name}). Make the kernel or its tiles smaller."
        return Finding(kind="limit", message=message)
    where = f" in the pass {running}" if running else ""
    reason = _CRASH_REASON.search(messages)
    said = f": {_cut(reason[reason.lastindex or 0]).rstrip('.! ')}" if reason else ""
    advice = " The last dump is that pass's input; writing the kernel another way may avoid it." if running else ""
    message = f"{tool} crashed with {cause.name}{where}{said}. This is a fault in the vendor's compiler.{advice}"
    return Finding(kind="compiler-crash", origin="compiler", message=message)


def fallback(messages: str, where: SourceLine | None) -> Finding:
    """For a compilation that succeeded, but not at the first attempt."""
    if retries := _RETRY.findall(messages):
        memory = retries[0][0].removesuffix(" overflow").lower()
        given_up = " and ".join(
            f"{_GIVEN_UP.get(option, 'an optimisation')} ({option}={value})" for _, option, value in retries
        )
        message = (
            f"The kernel did not fit in {_memory(memory)} as asked, so the compiler gave up {given_up}. "
            "It may run slower; smaller tiles would avoid this."
        )
    else:
        message = "A pass failed, and the compiler retried with other settings. The kernel may run slower."
    return _located(Finding(kind="compiler-fallback", severity="warning", message=message), where)


def with_advice(unrunnable: Finding) -> Finding:
    """For the calls that the compiler makes of a graph, to templates that its own library lacks."""
    for call, advice in _MISSING_TEMPLATES.items():
        if f"it calls {call}" in unrunnable.message:
            return unrunnable.model_copy(update={"message": f"{unrunnable.message} {advice}"})
    return unrunnable


def _parse(messages: str) -> list[_Error]:
    found = []
    current = None
    for match in filter(None, map(_DIAGNOSTIC.match, _QUOTATION.sub("", messages).split("\n"))):
        text = match["text"].strip()
        if match["severity"] == "error":
            found.append(current := _Error(text, _where(match)))
        elif match["severity"] != "note":
            current = None
        elif current and text == "called from":
            current.where = current.where or _where(match)
        elif current and not text.startswith("see "):
            where = _where(match)
            current.notes.append(f"{text} (line {where.line})" if where and where != current.where else text)
    return found


def _where(match: re.Match[str]) -> SourceLine | None:
    if match["location"]:
        return next(iter(Locations({}).stack(match["location"])), None)
    if match["file"] and is_users(match["file"], int(match["line"])):
        return SourceLine(file=match["file"], line=int(match["line"]))
    return None


def _finding(error: _Error, failed_pass: str | None) -> Finding:
    if overflow := _OVERFLOW.search(error.text):
        memory, needed, available = _memory(overflow[1]), int(overflow[2]) / 8, int(overflow[3]) / 8
        message = (
            f"The kernel needs {kib(needed)} of {memory}, which holds {kib(available)}. "
            "Use smaller tiles, or keep fewer of them alive at once."
        )
        return _located(Finding(kind="memory-overflow", message=message), error.where)
    text = _cut("; ".join([_UNSETTABLE.sub(_UNREGISTERED, error.text), *error.notes]))
    message = f"{text} (in the pass {failed_pass})" if failed_pass else text
    return _located(Finding(kind="compile-error", message=message), error.where)


def _located(finding: Finding, where: SourceLine | None) -> Finding:
    return finding.model_copy(update=where.model_dump()) if where else finding


def _memory(space: str) -> str:
    return MEMORIES[SPACES[space]] if space in SPACES else space


def kib(size: float) -> str:
    """For a size in bytes."""
    return f"{size / 1024:,.2f}".rstrip("0").rstrip(".") + " KiB"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"
