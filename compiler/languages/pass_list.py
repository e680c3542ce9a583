"""Turns a job's `passes` into arguments of bishengir-opt. Only passes get through, and none that opens a file."""

import re
from collections.abc import Iterator

from compiler.errors import refusal
from npubolt.wording import nearest

Catalogue = dict[str, set[str]]
"""The options of each pass and pipeline."""

# Passes that exist to read or write files, or to run other programs or passes that are named in text.
_REFUSED_PASSES = {
    "bishengir-compile",
    "composite-fixed-point-pass",
    "debug-memory",
    "gpu-lower-to-nvvm-pipeline",
    "gpu-module-to-binary",
    "inject-ir",
    "snapshot-op-locations",
    "sparsifier",
    "transform-preload-library",
}
_REFUSED_OPTION = re.compile(r"file|path|library|pipelines?$|save-temps|-output$|inject-ir|^l$")
_VALUE = re.compile(r"[\w.,+-]*", re.ASCII)
_PASS = re.compile(r"-{0,2}(?P<name>[\w.-]+)(?:=(?P<flat>.*)|\s*\{(?P<braced>[^{}]*)\})?", re.DOTALL)
_PIPELINE_PART = re.compile(r"\s*(?:(?P<anchor>[\w.]+)\s*\(|(?P<end>\))|,|(?P<pass>[\w-]+(?:\s*\{[^{}]*\})?))\s*")
# Passes for the vendor's own tests take these as flags of the tool, not as options.
_TEST_FLAG = re.compile(r"-{0,2}((?:fusion-kind|test-buffer-utils-var)=[\w,-]+)", re.ASCII)
_MOST_PASSES = 1000


def catalogue(help_text: str) -> Catalogue:
    """Reads the output of `--help`, where passes are indented by six spaces and their options by eight."""
    passes: Catalogue = {}
    options: set[str] = set()
    for indent, name in re.findall(r"^( {6}| {8})--?([\w.-]+)", help_text, re.MULTILINE):
        if len(indent) == 6:
            options = passes[name] = set()
        else:
            options.add(name)
    return passes


def runs(passes: list[str], known: Catalogue) -> list[list[str]]:
    """The arguments for each run of the tool. It takes a nested pipeline only by itself."""
    if len(passes) > _MOST_PASSES:
        raise refusal(f"`passes` has {len(passes):,} entries; the limit is {_MOST_PASSES:,}.")
    found: list[list[str]] = [[]]
    for entry in _entries(passes):
        if "(" in entry:
            found += [[f"--pass-pipeline={_pipeline(entry, known)}"], []]
        elif flag := _TEST_FLAG.fullmatch(entry):
            found[-1].append(f"--{flag[1]}")
        else:
            name, options = _checked(entry, known)
            found[-1].append(f"--{name}={options}" if options else f"--{name}")
    if not any(found):
        raise refusal("`passes` names no pass. Name one, such as canonicalize, or leave it out to compile in full.")
    return [arguments for arguments in found if arguments]


def _entries(passes: list[str]) -> Iterator[str]:
    """Rejoins a pipeline that a command line split at its commas."""
    entry = ""
    for part in passes:
        entry = f"{entry},{part}" if entry else part.strip()
        if entry and entry.count("(") <= entry.count(")") and entry.count("{") <= entry.count("}"):
            yield entry
            entry = ""
    if entry:
        raise refusal(f"In `passes`, a bracket of {entry!r} is not closed.")


def _pipeline(entry: str, known: Catalogue) -> str:
    text = re.sub(r"^-{0,2}pass-pipeline=", "", entry).strip("\"' ")
    position = 0
    while position < len(text):
        if not (part := _PIPELINE_PART.match(text, position)):
            raise refusal(f"In `passes`, expected a pipeline like func.func(cse,canonicalize) at {text[position:]!r}.")
        if part["pass"]:
            _checked(part["pass"], known)
        position = part.end()
    return text if text.startswith("builtin.module") else f"builtin.module({text})"


def _checked(entry: str, known: Catalogue) -> tuple[str, str]:
    """The name and options of one pass."""
    if not (match := _PASS.fullmatch(entry)):
        raise refusal(f"In `passes`, expected NAME or NAME=OPTION=VALUE, not {entry!r}.")
    name = match["name"]
    if name in _REFUSED_PASSES:
        raise refusal(f"The pass {name} is not allowed, since it can open files or start other programs.")
    if name not in known:
        raise refusal(f"bishengir-opt has no pass {name!r}.{nearest(name, known.keys() - _REFUSED_PASSES)}")
    settings = (match["flat"] or match["braced"] or "").strip("\"' ").split()
    for option, _, value in (setting.partition("=") for setting in settings):
        if option not in known[name]:
            offered = nearest(option, known[name]) or f" Its options: {', '.join(sorted(known[name])) or 'none'}."
            raise refusal(f"The pass {name} has no option {option!r}.{offered}")
        if _REFUSED_OPTION.search(option):
            raise refusal(f"The option {option} of {name} is not allowed, since it names a file or more passes.")
        if not _VALUE.fullmatch(value):
            raise refusal(f"The option {option} of {name} takes a word, a number or a list of them, not {value!r}.")
    return name, " ".join(settings)
