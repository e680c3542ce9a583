"""Every pass of a run, from a second run that names them and prints next to nothing."""

import re

FLAGS = [
    "--mlir-disable-threading",
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-print-skip-regions",
]
_HEADING = re.compile(r"^// -----// IR Dump (Before|After) (\S+)(?: Failed)? \(([\w.-]*)\)", re.MULTILINE)


def passes(output: str) -> list[tuple[str, bool]]:
    """Each pass of a run with FLAGS and `--mlir-print-ir-after-change`, and whether that run would dump it."""
    found: list[tuple[str, bool]] = []
    for when, title, argument in _HEADING.findall(output):
        name = argument or title
        if when == "After":  # a pass that runs others ends after them
            began = next((index for index in reversed(range(len(found))) if found[index] == (name, False)), None)
            if began is not None:
                del found[began]
        found.append((name, when == "After"))
    return found
