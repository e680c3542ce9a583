"""The measured rows of measured.toml."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

_MEASURED = tomllib.loads(Path(__file__).with_name("measured.toml").read_text())
REPOSITORIES: dict[str, dict[str, str]] = _MEASURED["repositories"]


@dataclass(frozen=True)
class Row:
    name: str
    kernel: str
    """Rows of one kernel are left out of a fit together."""
    tier: str
    target: str
    repository: str
    file: str
    function: str
    source: str
    us: float
    pipes: dict[str, float] = field(default_factory=dict)
    mixed: bool = False
    env: dict[str, str] = field(default_factory=dict)
    wrapper: str | None = None
    """The function of `file` that launches the kernel on tensors of `shapes`. Else the file runs as a script."""
    shapes: list[list[int]] = field(default_factory=list)
    dtype: str = "float32"
    config: dict[str, int] = field(default_factory=dict)
    rewrite: tuple[str, str] = ("", "")
    """Text of `file`, and what replaces it."""


ROWS = [
    Row(**{key: value for key, value in kernel.items() if key != "rows"} | {"kernel": kernel["name"]} | row)
    for kernel in _MEASURED["kernels"]
    for row in kernel["rows"]
]
