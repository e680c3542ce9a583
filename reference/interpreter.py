"""Launches a program: runs its grid in order."""

import io
import math
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, Never

import numpy as np

from npubolt.models.execution import OUTPUT_LIMIT, Grid, Outcome, Tensor, printed
from reference.arguments import Arguments
from reference.core import Core, Line, Run
from reference.decoded import DecodedModule, Entry
from reference.errors import Fault, Unsupported
from reference.launch import Launch
from reference.listener import Listener
from reference.memory import View
from reference.team import Team

_SUB_BLOCKS = 2


class _Printout(Listener):
    def __init__(self) -> None:
        self.text = io.StringIO()
        self._heading = ""

    def started(self, program: int, ids: Grid) -> None:
        self._heading = f"==> Logical Block {program}\n"

    def printed(self, text: str) -> None:
        if self.text.tell() <= OUTPUT_LIMIT:
            self.text.write(self._heading + text)
        self._heading = ""


def execute(module: DecodedModule, launch: Launch, *, seconds: float = math.inf) -> Outcome[Never]:
    """Runs a launch as an executor does: a fault is a finding, and what came before it stands."""
    started, printout, findings = time.monotonic(), _Printout(), []
    state = Run(module, launch, False, (), [printout], started + seconds)
    try:
        _run_grid(module, state)
    except Fault as fault:
        findings = [fault.finding]
    written = frozenset(
        position
        for position, argument in enumerate(launch.arguments)
        if isinstance(argument, Tensor) and launch.storages[launch.start_of(argument)] in state.written
    )
    return Outcome(
        findings, bool(findings), printed(printout.text.getvalue().encode()), written, time.monotonic() - started
    )


def run(
    module: DecodedModule,
    launch: Launch,
    *,
    widen: bool = False,
    rounded_lines: Collection[Line] = (),
    listeners: Sequence[Listener] = (),
    deadline: float = math.inf,
) -> Launch:
    """Runs on a copy of the launch's memory, and returns that. Raises Fault.

    With `widen`, floats are float64, except that the results of `rounded_lines` are rounded to their own types.
    `deadline` is on the clock of `time.monotonic`.
    """
    copy = launch.copy()
    _run_grid(module, Run(module, copy, widen, rounded_lines, listeners, deadline))
    return copy


def _run_grid(module: DecodedModule, state: Run) -> None:
    entries, grid = module.entries, state.launch.grid
    if min(grid) < 0:
        raise Fault("grid-limit", f"The grid {grid} has a negative extent.")
    supply = Arguments(module, state)
    if len({entry.key for entry in entries}) > 1:
        entries = [entry for entry in entries if entry.key == supply.tiling_key]
        if not entries:
            raise Unsupported(f"the tiling key {supply.tiling_key}, which no kernel has")
    state.blocks = _block_count(entries, grid)
    if len(entries) > 1 and entries[-1].has_sub_blocks:
        entries = [entries[0], *[entries[-1]] * _SUB_BLOCKS]
    arguments = supply.of(entries[0])
    for block in range(state.blocks):
        rest, z = divmod(block, grid[2])
        ids = (*divmod(rest, grid[1]), z)
        for listener in state.listeners:
            listener.started(block, ids)
        team = Team(len(entries))
        cores = [Core(state, block, ids, team, member) for member in range(team.size)]
        try:
            team.work([partial(_enter, core, entry, arguments) for core, entry in zip(cores, entries, strict=True)])
        except Fault as fault:
            fault.finding.program = block
            raise


def _block_count(entries: Sequence[Entry], grid: Grid) -> int:
    entry = entries[0]
    if entry.from_triton:
        return min(math.prod(grid), entry.block_step or math.prod(grid))
    # A function of whole tensors runs once, until the compiler shares it out.
    knows_block = any(entry.knows_block for entry in entries)
    return entry.function.integer("hacc.block_dim", math.prod(grid)) if knows_block else 1


def _enter(core: Core, entry: Entry, arguments: list[Any]) -> None:
    launch = core.run.launch
    # Triton's kernels end with the grid and, until they ask the chip for it, the program's place in it.
    hidden = [np.array(value, np.int32) for value in (*launch.grid, *core.ids)]
    with np.errstate(all="ignore"):
        results = core.call(entry.function, [*arguments, *hidden][: len(entry.parameters)])
        end = entry.function.regions[0][-1].end
        if not results or end is None:
            return
        # The caller's last tensors stand for the function's results.
        for result, kind, tensor in zip(results, end.operand_types, launch.arguments[-len(results) :], strict=False):
            if not isinstance(tensor, Tensor) or math.prod(tensor.shape) != math.prod(result.shape):
                raise Fault("bad-launch", "The launch must end with a tensor for each result of the function.")
            if not entry.knows_block or type(result) is not View:
                core.write(end, launch.view(tensor, kind.dtype, result.shape), core.read(result))
