"""Launches a program: gives each level of IR the arguments that it expects, and runs the grid in order."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from npubolt.result import Finding
from reference.core import Core, Line, Run
from reference.errors import Fault, Unsupported
from reference.launch import Argument, Grid, Launch, Tensor
from reference.listener import Listener
from reference.memory import Storage, View, dense_strides
from reference.program import Entry, Parameter, Program
from reference.team import Team
from reference.types import FLOAT64, FLOATS, Shaped

OUTPUT_LIMIT = 1 << 20
_SUB_BLOCKS = 2
_LOCK_BYTES = 4096


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    """The fault that ended the launch, if one did."""
    stopped: bool
    output: str
    """What the kernel printed."""
    written: frozenset[int]
    """The positions of the arguments whose storage the kernel wrote to."""
    seconds: float


class _Printout(Listener):
    def __init__(self) -> None:
        self.text = ""

    def printed(self, text: str) -> None:
        if len(self.text) <= OUTPUT_LIMIT:
            self.text += text


def execute(program: Program, launch: Launch, *, seconds: float = math.inf) -> Outcome:
    """Runs a launch as an executor does: a fault is a finding, and what came before it stands."""
    started, printout, findings = time.monotonic(), _Printout(), []
    state = Run(program, launch, False, (), [printout], started + seconds)
    try:
        _run_grid(state)
    except Fault as fault:
        findings = [fault.finding]
    written = frozenset(
        position
        for position, argument in enumerate(launch.arguments)
        if isinstance(argument, Tensor) and launch.storages[launch.start_of(argument)] in state.written
    )
    output = printout.text[:OUTPUT_LIMIT]
    if len(printout.text) > OUTPUT_LIMIT:
        output += f"\n[The launch printed more than {OUTPUT_LIMIT} bytes; the rest is dropped.]\n"
    return Outcome(findings, bool(findings), output, written, time.monotonic() - started)


def run(
    program: Program,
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
    _run_grid(Run(program, copy, widen, rounded_lines, listeners, deadline))
    return copy


def _run_grid(state: Run) -> None:
    entries, grid = state.program.entries, state.launch.grid
    if min(grid) < 0:
        raise Fault("grid-limit", f"The grid {grid} has a negative extent.")
    state.blocks = _block_count(entries, grid)
    if len(entries) > 1 and entries[-1].has_sub_blocks:
        entries = [entries[0], *[entries[-1]] * _SUB_BLOCKS]
    arguments = _arguments(state, entries[0])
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


def _arguments(state: Run, entry: Entry) -> list[Any]:
    given = state.launch.arguments
    wanted = sum(parameter.role == "user" for parameter in entry.parameters)
    spare = wanted - len(given)
    if not (
        spare in (3, 6) if entry.from_triton and entry.function.name != "tt.func" else -entry.results <= spare <= 0
    ):
        raise Fault("bad-launch", f"{state.program.kernel} takes {wanted} arguments, but the launch has {len(given)}.")
    remaining = list(given)
    values = []
    for parameter in entry.parameters:
        if parameter.role != "user":
            values.append(_supplied(state, parameter))
        elif remaining:
            values.append(_value(state, parameter.type, remaining.pop(0)))
    return values


def _value(state: Run, kind: Shaped, argument: Argument) -> Any:
    launch = state.launch
    if kind.buffer or kind.is_tensor:
        if not isinstance(argument, Tensor):  # an address that the script took from a tensor
            return launch.view_at(int(argument), kind.dtype, kind.sizes([0] * len(kind.shape)))
        # Triton's pointers are buffers of rank 1, whatever the tensor's.
        actual = argument.shape if len(argument.shape) == len(kind.shape) else [math.prod(argument.shape)] * 8
        shape = [size if static is None else static for size, static in zip(actual, kind.shape, strict=False)]
        return launch.view(argument, kind.dtype, shape)
    if isinstance(argument, Tensor):
        return np.array(launch.pointer(argument))
    if kind.dtype not in FLOATS:
        return np.array(int(argument) % 2**64, np.uint64).astype(kind.dtype)
    with np.errstate(over="ignore"):
        return np.array(float(argument)).astype(kind.dtype).astype(FLOAT64 if state.widen else kind.dtype)


def _supplied(state: Run, parameter: Parameter) -> Any:
    if parameter.role == "ffts_base_address":
        return np.array(0)
    if parameter.role == "workspace":
        size = _host_constant(state, "workspace_shape") * math.prod(state.launch.grid)
    elif parameter.role == "sync_block_lock":
        size = _LOCK_BYTES
    else:
        raise Unsupported(f"a kernel that takes {parameter.role.replace('_', ' ')} from the host")
    name = f"the {parameter.role.replace('_', ' ')}"
    return View(name, Storage.allocate(size), parameter.type.dtype, 0, 0, (size,), dense_strides([size]))


def _host_constant(state: Run, value: str) -> int:
    name = f"{state.program.kernel}_infer_{value}_function"
    if not state.program.has(name):
        return 0
    function = state.program.symbol(name)
    if function.body.arguments:
        raise Unsupported(f"a kernel whose {value.replace('_', ' ')} is not a constant")
    return int(Core(state, 0, (0, 0, 0), Team(1)).call(function, [])[0])
