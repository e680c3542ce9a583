"""What each event costs by itself, before it meets the others."""

from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from npubolt.models.profile import PathName
from simulator import native
from simulator.instructions import INSTRUCTIONS, Instruction, Pipe
from simulator.timing.chips import VECTOR_BYTES, Chip
from simulator.trace import EventType

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

_COLUMNS = [name for name, _ in native.ffi.typeof("EventCost").fields]
SETUP, CYCLES, LATENCY = map(_COLUMNS.index, ("setup", "cycles", "latency"))
"""The columns of an array of costs. core/api.hpp says what they mean."""
PATHS: tuple[PathName, ...] = get_args(PathName)
NO_PATH = len(PATHS)


class Step(NamedTuple):
    """A repeat of the vector unit, a product of two fractals, or what a copy's path moves in a cycle."""

    cycles: float
    path: PathName | None = None


STEPS = {
    "Scalar": Step(0),  # the chip has the costs of calls and of scalar accesses
    "Repeat": Step(1),
    "SlowRepeat": Step(2),
    "Reduction": Step(7),
    "Gather": Step(13),
    "Product": Step(1),
    "SlowProduct": Step(2),
    "OnChipCopy": Step(1),
    "GmToUb": Step(1, "GM>UB"),
    "UbToGm": Step(1, "UB>GM"),
    "GmToL1": Step(1, "GM>L1"),
    "L1ToGm": Step(1, "L1>GM"),
    "L1ToL0A": Step(1, "L1>L0A"),
    "L1ToL0B": Step(1, "L1>L0B"),
    "L0CToGm": Step(1, "L0C>GM"),
}
"""For each of the core's cost classes, by the Ascend C tables of vector and cube instructions."""


@dataclass(frozen=True)
class InstructionCosts:
    """By an instruction's number."""

    step_cycles: Floats
    path: Integers
    two_sources: Mask
    step_operations: Floats

    @classmethod
    def of(cls, instructions: list[Instruction]) -> "InstructionCosts":
        for each in instructions:
            if each.cost_class not in STEPS:
                raise LookupError(f"{each.name} has no cost: {__name__}.STEPS lacks its class, {each.cost_class}.")
        steps = [STEPS[each.cost_class] for each in instructions]
        return cls(
            np.array([step.cycles for step in steps], np.float64),
            np.array([PATHS.index(step.path) if step.path else NO_PATH for step in steps]),
            np.array([each.two_sources for each in instructions]),
            np.array([each.step_operations for each in instructions], np.float64),
        )


# Made on import, so that sandboxes inherit it.
COSTS = InstructionCosts.of(INSTRUCTIONS)


class Events:
    """The events of all of a launch's distinct traces, as columns."""

    def __init__(self, distinct: list[NDArray[np.void]]) -> None:
        self.raw = raw = distinct[0] if len(distinct) == 1 else np.concatenate(distinct)
        self.sizes = np.array([len(trace) for trace in distinct], np.int64)
        self.starts = np.concatenate([[0], np.cumsum(self.sizes)])
        self.trace = np.repeat(np.arange(len(distinct)), self.sizes)
        self.type, self.pipe = raw["type"].copy(), raw["pipe"].copy()
        self.count = raw["count"].astype(np.float64)
        self.bytes = np.maximum(raw["read_bytes"], raw["written_bytes"]).astype(np.float64)
        self.is_work = self.type < EventType.SET
        self.is_scalar = self.is_work & (self.type >= EventType.LOAD_UB)
        self.is_vector = (self.type == EventType.ON_CHIP) & (self.pipe == Pipe.VECTOR)
        self.is_copy = (self.type >= EventType.READ_GM) & (self.type <= EventType.UPDATE_GM)
        """To or from GM."""
        self.copies = np.flatnonzero(self.is_copy)
        # On the chip's side a copy may pad or convert.
        copies = raw[self.copies]
        reads = copies["type"] == EventType.READ_GM
        self.bytes[self.copies] = np.where(reads, copies["read_bytes"], copies["written_bytes"])
        self.runs = np.ceil(self.bytes[self.copies] / np.maximum(copies["active_bytes"], 1))
        """For each copy, how many unbroken pieces of GM it touches."""
        self.alignment = copies["detail"]
        self.calls = raw["calls"].astype(np.float64)
        if self.is_scalar.any():
            # The next event's calls include the scalar accesses, which have their own cost and line.
            accesses = np.diff(np.cumsum(self.count * self.is_scalar)[~self.is_scalar], prepend=0)
            self.calls[~self.is_scalar] = np.maximum(self.calls[~self.is_scalar] - accesses, 0)


def on_chip_costs(events: Events, chip: Chip) -> Floats:
    """All but the cycles of copies to and from GM, which depend on the other cores."""
    facts, number = COSTS, events.raw["instruction"]
    rate = np.full(NO_PATH + 1, float(VECTOR_BYTES))
    rate[[PATHS.index("L1>L0A"), PATHS.index("L1>L0B")]] = chip.l0a_rate, chip.l0b_rate
    steps = np.where(events.count > 0, events.count, events.bytes / rate[facts.path][number])
    steps += (chip.bank_conflicts / VECTOR_BYTES * facts.two_sources)[number] * events.raw["active_bytes"]

    access, latency = np.zeros((2, len(EventType)))
    access[[EventType.LOAD_UB, EventType.STORE_UB]] = chip.scalar_ub_cycles
    access[[EventType.LOAD_GM, EventType.STORE_GM]] = chip.scalar_gm_cycles
    latency[EventType.ON_CHIP] = chip.vector_latency
    latency[[EventType.READ_GM, EventType.WRITE_GM, EventType.UPDATE_GM]] = chip.copy_latency
    latency[[EventType.WAIT, EventType.BARRIER]] = chip.flag_latency
    latency[EventType.CROSS_WAIT] = chip.cross_flag_latency

    costs = np.empty((len(number), len(_COLUMNS)))
    costs[:, SETUP] = events.calls * chip.call_cycles
    costs[:, CYCLES] = np.where(events.type == EventType.ON_CHIP, steps * facts.step_cycles[number], 0)
    costs[:, CYCLES] += events.count * access[events.type]
    costs[:, LATENCY] = latency[events.type]
    return costs


def copy_cycles(events: Events, chip: Chip, rate: float) -> Floats:
    """For each copy to or from GM, if its share of the chip's bandwidth is `rate` bytes a cycle."""
    own_rate = np.full(NO_PATH + 1, float(chip.core_rate))
    own_rate[[PATHS.index("GM>L1"), PATHS.index("L0C>GM")]] = chip.cube_rate, chip.fixpipe_rate
    own_rate = own_rate[COSTS.path[events.raw["instruction"][events.copies]]]
    size, alignment = events.bytes[events.copies], events.alignment
    streaming = size / np.minimum(rate, own_rate * np.where(alignment == 2, 1, chip.unaligned_efficiency))
    bursts = events.runs * np.where(alignment == 0, chip.ragged_burst_cycles, chip.burst_cycles)
    cycles: Floats = np.maximum(streaming, bursts)
    return cycles
