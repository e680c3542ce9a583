"""Reads a file as LLVM's tests are written: independent parts, and RUN lines that name the passes."""

import re
import shlex
from dataclasses import dataclass

from compiler.errors import refusal
from npubolt.models.result import Finding

SEPARATOR = "// -----"
_SEPARATOR = re.compile(rf"^[ \t]*{SEPARATOR}[ \t\r]*$", re.MULTILINE)
_CODE = re.compile(r"^[ \t]*(?!//)\S", re.MULTILINE)
_RUN = re.compile(r"^[ \t]*//[ \t]*RUN:[ \t]*(bishengir-opt\s(?:.*\\[ \t\r]*\n)*.*)", re.MULTILINE)
_CONTINUATION = re.compile(r"\\\s*//\s*RUN:")
_RUN_NAME = re.compile(r"RUN([1-9]\d{0,3})?")
# These say how the tool reads and prints, which is the same for every job.
_NOT_A_PASS = re.compile(r"(?:split-input-file|allow-unregistered-dialect|(?:verify|mlir)-[\w-]+|debug-only|o|)(?:=|$)")


@dataclass(frozen=True)
class Run:
    line: int
    passes: list[str]


def parts(text: str) -> list[str]:
    """Each keeps the numbers of its lines. Those with only comments are left out, unless there is no other."""
    found, skipped = [], 0
    for part in _SEPARATOR.split(text):
        if _CODE.search(part):
            found.append("\n" * skipped + part)
        skipped += part.count("\n")
    return found or [text]


def runs(text: str) -> list[Run]:
    """The RUN lines that start with bishengir-opt."""
    return [Run(text.count("\n", 0, run.start()) + 1, _passes(run[1])) for run in _RUN.finditer(text)]


def named_run(passes: list[str], text: str, file: str | None) -> Run | None:
    """The line that `passes` stands for, if it is RUN, RUN2 and so on."""
    if len(passes) != 1 or not (name := _RUN_NAME.fullmatch(passes[0].strip())):
        return None
    found, number = runs(text), int(name[1] or 1)
    if number > len(found):
        message = f"`passes` is {name[0]}, but the number of `// RUN: bishengir-opt` lines is {len(found)}."
        raise refusal(f"{message} Name the passes themselves, such as canonicalize.", file)
    return found[number - 1]


def advice(text: str, file: str) -> list[Finding]:
    """For a file that looks like a test of passes, and is compiled in full."""
    line = None
    if found := runs(text):
        line, listed = found[0].line, ", ".join(found[0].passes) or "none, so it is only checked and printed"
        others = f" RUN2 stands for the second of its {len(found)} such lines, and so on." if found[1:] else ""
        offer = f"To run just the passes of this RUN line ({listed:.300}), set `passes` to RUN (--passes RUN).{others}"
    elif len(parts(text)) > 1:
        offer = f"With `passes` (--passes), each part between `{SEPARATOR}` lines is processed alone."
    else:
        return []
    message = f"The file was compiled in full, as one kernel. {offer}"
    return [Finding(kind="unchecked", severity="advice", message=message, file=file, line=line)]


def _passes(command: str) -> list[str]:
    """Those of each bishengir-opt at the head of a shell's pipeline."""
    words = shlex.shlex(_CONTINUATION.sub(" ", command), posix=True, punctuation_chars="|&;")
    words.whitespace_split = True
    passes: list[str] = []
    try:
        for word in words:
            if word in ("|", "&&", "||", ";") and next(words, None) != "bishengir-opt":
                break
            if word.lstrip("-") == "pass-pipeline":
                passes.append(next(words, ""))
            elif word.startswith("-") and not _NOT_A_PASS.match(word.lstrip("-")):
                passes.append(word.lstrip("-").removeprefix("pass-pipeline="))
    except ValueError:  # a quote is not closed, which checking the passes will report
        return [command]
    return passes
