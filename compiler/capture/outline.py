"""Every pass of a run, from a second run that names them and prints next to nothing."""

import re
from collections import defaultdict

FLAGS = [
    "--mlir-disable-threading",
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-print-skip-regions",
]
_HEADING = re.compile(r"^// -----// IR Dump (Before|After) (\S+)(?: Failed)? \(([\w.-]*)\)", re.MULTILINE)


def passes(output: str) -> list[tuple[str, bool]]:
    """Each pass of a run with FLAGS and `--mlir-print-ir-after-change`, and whether that run would dump it."""
    found: dict[int, tuple[str, bool]] = {}
    begun: dict[str, list[int]] = defaultdict(list)
    for position, (when, title, argument) in enumerate(_HEADING.findall(output)):
        name = argument or title
        if when == "Before":
            begun[name].append(position)
        elif begun[name]:  # a pass that runs others ends after them
            del found[begun[name].pop()]
        found[position] = name, when == "After"
    return list(found.values())
