"""A launch's cycles by instruction and by source line."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from compiler.executable import Site
from npubolt.models.profile import InstructionCost, LineCost, PipeName
from simulator.instructions import INSTRUCTIONS, Pipe
from simulator.timing.costs import SETUP, Floats
from simulator.timing.estimate import Estimate
from simulator.trace import EventType

PROGRAM_START, ISSUE = "program start", "issue"
"""The scalar unit's work before a program's first instruction, and that of setting up and issuing each."""
_NAMES = {
    EventType.LOAD_UB: "LOAD.UB",
    EventType.STORE_UB: "STORE.UB",
    EventType.LOAD_GM: "LOAD.GM",
    EventType.STORE_GM: "STORE.GM",
    EventType.SET: "SET.FLAG",
    EventType.WAIT: "WAIT.FLAG",
    EventType.BARRIER: "BARRIER",
    EventType.FOLLOW: "UNIT.FLAG",
    EventType.CROSS_SET: "SET.CROSS.CORE",
    EventType.CROSS_WAIT: "WAIT.FLAG.DEV.REG",
}


class CostTable:
    def __init__(self, estimate: Estimate, sites: list[Site]) -> None:
        self._estimate, self._sites = estimate, sites
        events, layout = estimate.events, estimate.layout
        self._pipes = list(dict.fromkeys(name for _, name in layout.lanes))
        pipe_of_lane = np.array([self._pipes.index(name) for _, name in layout.lanes])
        # Events that are no instruction of the core's table are numbered after those.
        self._names = [*(each.name for each in INSTRUCTIONS), *(_NAMES.get(kind, "") for kind in EventType), ISSUE]
        other = len(INSTRUCTIONS) + events.type.astype(np.int64)
        name = np.where(events.type <= EventType.UPDATE_GM, events.raw["instruction"], other)
        site = events.raw["site"].astype(np.int64)

        calls = np.where(events.is_scalar, events.count, 1)
        work, stall = estimate.length * events.is_work, estimate.length * ~events.is_work
        rows, row_of_event = self._rows(site, name, pipe_of_lane[estimate.lane], calls, work, stall, events.bytes)
        scalar_pipe = pipe_of_lane[layout.lane_of[:, Pipe.SCALAR]][events.raw["core"]]
        nothing = np.zeros(len(site))
        setup = (events.calls, estimate.run.costs[:, SETUP], nothing, nothing)
        issues, _ = self._rows(site, np.full(len(site), len(self._names) - 1), scalar_pipe, *setup)
        rows += [row for row in issues if row.cycles] + self._starts()

        order = sorted(range(len(rows)), key=lambda index: -rows[index].cycles - rows[index].stall_cycles)
        self.instructions = [rows[index] for index in order]
        self.row_of_event = np.argsort(order)[row_of_event]
        """An index into `instructions`."""

    def _rows(
        self, site: np.ndarray, name: np.ndarray, pipe: np.ndarray, *amounts: Floats
    ) -> tuple[list[InstructionCost], np.ndarray]:
        keys, row_of_event = np.unique((site * len(self._names) + name) * len(self._pipes) + pipe, return_inverse=True)
        sums = [
            np.bincount(row_of_event, amount * self._estimate.weight).round().astype(np.int64) for amount in amounts
        ]
        rows = []
        for key, calls, cycles, stall_cycles, size in zip(
            keys.tolist(), *(each.tolist() for each in sums), strict=True
        ):
            key, pipe_number = divmod(key, len(self._pipes))
            site_number, name_number = divmod(key, len(self._names))
            where = self._sites[site_number]
            rows.append(
                InstructionCost(
                    name=self._names[name_number],
                    pipe=self._pipes[pipe_number],
                    operation=where.operation,
                    stack=where.stack,
                    calls=calls,
                    cycles=cycles,
                    stall_cycles=stall_cycles,
                    bytes=size,
                )
            )
        return rows, row_of_event

    def _starts(self) -> list[InstructionCost]:
        estimate = self._estimate
        cores: dict[PipeName, int] = {
            "aic_scalar": estimate.layout.has_cube,
            "aiv_scalar": estimate.layout.vector_cores,
        }
        return [
            InstructionCost(
                name=PROGRAM_START,
                pipe=pipe,
                operation="",
                stack=[],
                calls=count * estimate.programs,
                cycles=round(count * estimate.programs * estimate.chip.start_cycles),
                stall_cycles=0,
            )
            for pipe, count in cores.items()
            if count
        ]

    @cached_property
    def lines(self) -> list[LineCost]:
        by_line: defaultdict[tuple[str, int], list[InstructionCost]] = defaultdict(list)
        for row in self.instructions:
            if row.stack:
                by_line[row.stack[0].file, row.stack[0].line].append(row)
        total = sum(row.cycles for rows in by_line.values() for row in rows)
        lines = []
        for (file, line), rows in by_line.items():
            pipes: defaultdict[PipeName, int] = defaultdict(int)
            for row in rows:
                pipes[row.pipe] += row.cycles
            cycles = sum(pipes.values())
            lines.append(
                LineCost(
                    file=file,
                    line=line,
                    calls=sum(row.calls for row in rows if row.name != ISSUE),
                    cycles=cycles,
                    stall_cycles=sum(row.stall_cycles for row in rows),
                    pipes={pipe: busy for pipe, busy in pipes.items() if busy},
                    share=round(cycles / max(total, 1), 4),
                )
            )
        return sorted(lines, key=lambda line: -line.cycles)
