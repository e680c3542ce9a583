"""The toolchains on this machine. Each is a folder with a record in it."""

import json
import sys
from pathlib import Path

from compiler.toolchains.toolchain import Cann, Toolchain, UnusableToolchain
from npubolt.local import environment_dir

RECORD = "toolchain.json"
_STANDARD = {
    "1.2.0": (("triton-ascend==3.2.0", "ascendnpu-ir==1.2.0"), (3, 11)),
    "triton-3.6": (("triton-ascend==3.6.0.post4",), (3, 14)),
}
STANDARD = {
    name: wheels for name, (wheels, newest_python) in _STANDARD.items() if sys.version_info[:2] <= newest_python
}
"""What `npubolt-server setup` installs for this Python, the default first."""
TOO_OLD = [name for name in _STANDARD if name not in STANDARD]
"""Those that have no wheels for it."""


def standard_dir() -> Path:
    return environment_dir() / "toolchains"


def standard(cann: Cann | None = None) -> list[Toolchain]:
    records = (standard_dir() / name / RECORD for name in STANDARD)
    if not (found := [_read(record, None, cann) for record in records if record.exists()]):
        raise UnusableToolchain("no toolchain is installed. Run `npubolt-server setup`")
    return found


def find(folder: Path, cann: Cann | None = None) -> list[Toolchain]:
    """The standard ones, then those that were added to `folder`. `cann` finishes what a wheel's compiler makes."""
    found = standard(cann)
    for record in sorted(folder.glob(f"[!.]*/{RECORD}")):
        if record.parent.name not in STANDARD:  # else an upgrade has made it a standard one
            found.append(_read(record, found[0], cann))
    return found


def write(toolchain: Toolchain, folder: Path, *, shares_front_end: bool) -> None:
    """With paths relative to the folder where they lie in it, so that it can be moved."""

    def portable(path: Path) -> str:
        return str(path.relative_to(folder) if path.is_relative_to(folder) else path)

    record = toolchain.model_dump(mode="json")
    record["folder"] = portable(toolchain.folder)
    record["front_end"]["packages"] = portable(toolchain.front_end.packages)
    if shares_front_end:
        del record["front_end"]
    (folder / RECORD).write_text(json.dumps(record, indent=2))


def _read(record: Path, default: Toolchain | None, cann: Cann | None) -> Toolchain:
    """One that has only tools takes the default toolchain's front end."""
    toolchain = Toolchain.model_validate({"front_end": default and default.front_end} | json.loads(record.read_bytes()))
    packages = (record.parent / toolchain.front_end.packages).resolve()
    toolchain.front_end = toolchain.front_end.model_copy(update={"packages": packages})
    toolchain.folder = (record.parent / toolchain.folder).resolve()
    if not ((toolchain.folder / "bin").is_dir() and (packages / "triton").is_dir()):
        remedy = (
            f"`npubolt-server toolchain remove {toolchain.name}`" if default else "`npubolt-server setup` without it"
        )
        raise UnusableToolchain(f"the toolchain {toolchain.name} in {record.parent} has lost its tools. Run {remedy}")
    if not toolchain.cann:
        return toolchain.model_copy(update={"cann": cann})
    # It may have been upgraded in place.
    now = Toolchain.examine(toolchain.name, toolchain.front_end, toolchain.folder, Cann.at(toolchain.cann.folder))
    return now.model_copy(update={"simulates": toolchain.simulates})
