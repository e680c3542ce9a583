"""Looks for block sizes with which a kernel that overflows would fit, by compiling it with smaller ones."""

import copy
import io
import math
import re
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from triton.compiler.errors import CompilationError

from compiler.targets import capacities
from host.compilations import CompiledKernel
from host.session import Session
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding

_SEARCH_SECONDS = 20
_JOB_SECONDS = 60
_MOST_CONSTANTS = 4
_BLOCK_SIZE = re.compile(r"(?i:block|blk|tile|chunk)|^B[A-Z]$")
_SHAPE = re.compile(r"tensor<([\dx]+)")


Key = str | tuple[int, ...]
"""Of a constant: its name, or in later releases its position."""


@dataclass
class _Trial:
    changed: dict[Key, int]
    excess: float
    """What the kernel needs of its fullest memory, over what there is."""
    fits: bool = False
    fell_back: bool = False


class Fitting:
    """A job's searches, which share a limit of time."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._seconds_left: float = _JOB_SECONDS

    def advised(
        self, kernel: CompiledKernel, src: Any, to_ttir: Callable[[Any], str], launch_options: dict[str, OptionValue]
    ) -> list[Finding]:
        """The kernel's errors, with any overflow among them naming constants that fit. This takes seconds, so call it
        only for errors that are reported: an autotuner catches those of the configs that are too large."""
        errors = kernel.errors
        if self._seconds_left <= 0 or all(error.kind != "memory-overflow" for error in errors):
            return errors
        started = time.monotonic()
        deadline = started + min(_SEARCH_SECONDS, self._seconds_left)
        found = _Search(self._session, src, to_ttir, launch_options, deadline).run(kernel.compiled.memory)
        self._seconds_left -= time.monotonic() - started
        if found is None:
            return errors
        values = " and ".join(
            f"{_name(src, key)}={value} (now {src.constants[key]})" for key, value in found.changed.items()
        )
        caveat = ", though only after the compiler gives up optimisations" if found.fell_back else ""
        advice = f"\nIt compiles with {values}{caveat}. The grid or a loop must then cover the rest of the data."
        return [
            error.model_copy(update={"message": error.message + advice}) if error.kind == "memory-overflow" else error
            for error in errors
        ]


def _name(src: Any, key: Key) -> str:
    return key if isinstance(key, str) else str(src.fn.arg_names[key[0]])


class _Search:
    def __init__(
        self,
        session: Session,
        src: Any,
        to_ttir: Callable[[Any], str],
        launch_options: dict[str, OptionValue],
        deadline: float,
    ) -> None:
        self._session = session
        self._src = src
        self._to_ttir = to_ttir
        self._launch_options = launch_options
        self._deadline = deadline

    def run(self, memory: dict[str, int]) -> _Trial | None:
        """At each step, shrinks the one constant that helps most."""
        names = self._block_sizes()
        best = _Trial({}, self._excess(memory))
        while True:
            values = self._src.constants | best.changed
            # A constant may be both sides of a tile, so a longer step could pass over the largest value that fits.
            halvings = max(1, int(math.log2(best.excess) / 2))
            trials = []
            for name in sorted((name for name in names if values[name] > 1), key=lambda name: -values[name]):
                smaller = 1 << max(0, (values[name] - 1).bit_length() - halvings)
                if trial := self._compile(best.changed | {name: smaller}):
                    if trial.fits:
                        return trial
                    trials.append(trial)
            if not trials:
                return None
            best = min(trials, key=lambda trial: trial.excess)

    def _block_sizes(self) -> list[Key]:
        """The constants that set the shapes of tiles. Where some are named as block sizes, the rest are the data's."""
        constants = self._src.constants
        numbers = [name for name, value in constants.items() if type(value) is int and value > 1]
        shapes = set(_SHAPE.findall(self._ttir({}) or ""))
        for group in ([name for name in numbers if _BLOCK_SIZE.search(_name(self._src, name))], numbers):
            halved = ((name, self._ttir({name: 1 << (constants[name] - 1).bit_length() - 1})) for name in group)
            if names := [name for name, ttir in halved if ttir and set(_SHAPE.findall(ttir)) != shapes]:
                return sorted(names, key=lambda name: -constants[name])[:_MOST_CONSTANTS]
        return []

    def _ttir(self, changed: dict[Key, int]) -> str | None:
        if time.monotonic() > self._deadline:
            return None
        src = copy.copy(self._src)
        src.constants = src.constants | changed
        try:
            with redirect_stdout(io.StringIO()):  # tl.static_print
                return self._to_ttir(src)
        except (CompilationError, RuntimeError):
            return None

    def _compile(self, changed: dict[Key, int]) -> _Trial | None:
        """None unless it fits or overflows."""
        if (ttir := self._ttir(changed)) is None:
            return None
        compiled = self._session.compilations.try_fitting(ttir, self._launch_options)
        kinds = {finding.kind for finding in compiled.findings}
        if not compiled.succeeded and "memory-overflow" not in kinds:
            return None
        return _Trial(changed, self._excess(compiled.memory), compiled.succeeded, "compiler-fallback" in kinds)

    def _excess(self, memory: dict[str, int]) -> float:
        room = capacities(self._session.target)
        return max([1.0, *(memory.get(name, 0) / size for name, size in room.items())])
