"""Reprints dumps in generic form, for our parser. It runs the vendor's tools, so it belongs in a compile sandbox."""

import re
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from compiler import source
from compiler.ir import parser
from compiler.ir.locations import NUMBER, quoted
from compiler.toolchains.tools import Tools
from npubolt.models.capabilities import Target
from npubolt.models.result import PassDump

_POSITION = re.compile(rf'loc\("(?:within split at )?<stdin>[^"]*":({NUMBER}):\d+\)')
# With nothing after it, its parser takes the next line's result for an operand.
_CUSTOM = re.compile(r"^ *tt\.custom .*\}$", re.MULTILINE)


class Reprint(BaseModel):
    """What a compile sandbox is asked for instead of a compilation."""

    target: str
    toolchain: str | None
    dumps: dict[int, PassDump]


class Reprinted(BaseModel):
    texts: dict[int, str]


def generic_forms(
    tools: Tools, target: Target, dumps: Mapping[int, PassDump], folder: Path, seconds: float
) -> dict[int, str]:
    """Each dump that a tool can read, by its key. Locations are source lines, named after their line in the dump.

    Raises subprocess.TimeoutExpired if a tool takes longer than `seconds`.
    """
    by_tool: dict[str, list[int]] = {}
    for index, dump in dumps.items():
        tool = tools.ttir_tool if source.is_ttir(dump.ir) else tools.toolchain.tool_for("bishengir-opt", target)
        by_tool.setdefault(tool, []).append(index)
    marker = f"// {uuid.uuid4().hex}"  # the usual one could stand in a kernel's strings
    forms: dict[int, str] = {}
    for tool, indices in by_tool.items():
        printed = subprocess.run(
            [tools.path(tool), *parser.FLAGS, f"--split-input-file={marker}", f"--output-split-marker={marker}"],
            input="\n" + f"\n{marker}\n".join(_CUSTOM.sub(r"\g<0> loc(unknown)", dumps[index].ir) for index in indices),
            cwd=folder,
            env=tools.environment(folder),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        ).stdout
        parts = printed.split(f"{marker}\n")
        forms |= {
            index: _placed(part, dumps[index]) for index, part in zip(indices, parts, strict=False) if part.strip()
        }
    return forms


def _placed(generic: str, dump: PassDump) -> str:
    def place(position: re.Match[str]) -> str:
        line = int(position[1]) - 1  # each part of the input starts with a line break
        stack = [dump.sources[index] for index in dump.lines[line - 1]] if 0 < line <= len(dump.lines) else []
        location = "unknown"
        for frame in reversed(stack):
            here = f"{quoted(frame.file)}:{frame.line}:0"
            location = here if location == "unknown" else f"callsite({here} at {location})"
        return f'loc("line {line}"({location}))'

    return _POSITION.sub(place, generic)
