"""Advice on speed. Each piece is priced by scheduling the launch again without its cause, and given only if it pays."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from compiler.executable import Site
from npubolt.models.result import Finding, FindingKind
from simulator.instructions import Pipe
from simulator.timing.costs import CYCLES, LATENCY, SETUP, Floats, Mask
from simulator.timing.estimate import Estimate
from simulator.trace import EventType

_LEAST_SHARE = 0.15
_LEAST_MICROSECONDS = 1.0
_MOST_LINES = 3
_LOOP_ACCESSES = 16
"""For each program. Fewer scalar accesses are an operation's bookkeeping, not a loop over its elements."""
_FULL_RUN_BYTES = 512
_MANY_ROUNDS = 4


def advise(estimate: Estimate, sites: list[Site]) -> list[Finding]:
    advisor = _Advisor(estimate, sites)
    if not advisor.matters(estimate.run.cycles - estimate.chip.start_cycles):
        return []
    rules = (
        advisor.scalar_fallback,
        advisor.small_copies,
        advisor.idle_cores,
        advisor.many_programs,
        advisor.no_overlap,
    )
    return [finding for rule in rules for finding in rule()]


class _Advisor:
    def __init__(self, estimate: Estimate, sites: list[Site]) -> None:
        self._estimate, self._sites = estimate, sites
        self._events, self._chip, self._run = estimate.events, estimate.chip, estimate.run
        self._site = estimate.events.raw["site"]

    def matters(self, saved_cycles: float) -> bool:
        least = max(_LEAST_MICROSECONDS, _LEAST_SHARE * self._estimate.microseconds)
        return saved_cycles / self._chip.clock_mhz >= least

    def scalar_fallback(self) -> Iterator[Finding]:
        events, weight = self._events, self._estimate.weight
        for site, own in self._costly_lines(events.is_scalar, self._run.costs[:, CYCLES]):
            accesses = float(events.count[own] @ weight[own])
            if accesses < _LOOP_ACCESSES * self._estimate.programs:
                continue
            # Other lines' loops may hide this one's, so it is priced by its share of them all.
            costs = self._run.costs.copy()
            costs[events.is_scalar, CYCLES] = 0
            cycles = self._run.costs[:, CYCLES] * weight
            saved = self._saving(costs) * cycles[own].sum() / cycles[events.is_scalar].sum()
            width = float(events.bytes[own] @ weight[own]) / accesses
            text = f"This runs element by element on the scalar unit ({accesses:,.0f} loads and stores). "
            yield from self._finding("scalar-fallback", site, saved, text + _cause(site, events.type[own], width))

    def small_copies(self) -> Iterator[Finding]:
        events, costs, weight = self._events, self._run.costs, self._estimate.weight
        run_bytes = events.raw["active_bytes"]
        small = events.is_copy & (run_bytes > 0) & ((run_bytes < _FULL_RUN_BYTES) | (events.raw["detail"] == 0))
        for site, own in self._costly_lines(small, costs[:, CYCLES] + costs[:, LATENCY]):
            size = float(events.bytes[own] @ weight[own])
            runs = float((events.bytes[own] / run_bytes[own]) @ weight[own])
            if runs < _LOOP_ACCESSES * self._estimate.programs:
                continue
            merged = costs.copy()
            merged[own, CYCLES] = events.bytes[own] / min(self._estimate.rate, self._chip.core_rate)
            filled = np.minimum(events.bytes[own] / _FULL_RUN_BYTES, 1)
            merged[own, LATENCY] *= filled
            merged[own, SETUP] *= filled
            ragged = ", which do not start on multiples of 32 bytes" if (events.raw["detail"][own] == 0).any() else ""
            text = (
                f"This copies {runs:,.0f} separate pieces of about {size / runs:,.0f} bytes{ragged}. Make the tile's "
                f"last axis contiguous in memory and a multiple of {_FULL_RUN_BYTES} bytes long."
            )
            yield from self._finding("small-copies", site, self._saving(merged), text)

    def idle_cores(self) -> Iterator[Finding]:
        estimate, start, slots = self._estimate, self._chip.start_cycles, self._estimate.layout.slots
        if estimate.balance > 1 - _LEAST_SHARE:
            return
        even = start * -(-estimate.programs // slots) + (self._run.duration - start).sum() / slots
        even += self._chip.dispatch_cycles * slots
        cause = f"the chip runs {slots} programs at once, and the grid has {estimate.programs:,}"
        remedy = f"Split the work evenly over a multiple of {slots} programs."
        if estimate.programs % slots == 0 or self._run.duration.max() > 2 * self._run.duration.mean():
            slowest = int(self._run.duration.argmax())
            cause = f"program {slowest} takes {self._run.duration.max() / self._run.duration.mean():.1f} times the mean"
            remedy = remedy if estimate.programs % slots else "Give each program the same amount of work."
        if estimate.layout.is_tiled_by_compiler:
            remedy = "The compiler chose this tiling; in Triton you would choose your own."
        text = f"The cores are idle {1 - estimate.balance:.0%} of the time: {cause}. {remedy}"
        yield from self._finding("idle-cores", None, self._gain(even), text)

    def many_programs(self) -> Iterator[Finding]:
        estimate, start, slots = self._estimate, self._chip.start_cycles, self._estimate.layout.slots
        if estimate.programs < _MANY_ROUNDS * slots:
            return
        looped = start + (self._run.duration - start).sum() / slots + self._chip.dispatch_cycles * slots
        text = (
            f"The grid has {estimate.programs:,} programs, of which the chip runs {slots} at once, and each takes "
            f"{start / self._chip.clock_mhz:.2f} us to start. Launch {slots} and loop over the blocks in the kernel, "
            "or make the blocks larger."
        )
        yield from self._finding("many-programs", None, self._gain(looped), text)

    def no_overlap(self) -> Iterator[Finding]:
        """Only a loop can load its next tile early."""
        estimate, events, start = self._estimate, self._events, self._chip.start_cycles
        loads = (events.type == EventType.READ_GM) & (events.raw["active_bytes"] > 0)
        repeats = np.bincount(self._site[loads], estimate.weight[loads], 1) / estimate.programs
        looped = loads & (repeats[np.minimum(self._site, len(repeats) - 1)] >= _MANY_ROUNDS)
        if not looped.any():
            return
        # As if no load had to wait for its buffer.
        waits = (events.type == EventType.WAIT) & (events.pipe == Pipe.MTE2)
        costs = self._run.costs.copy()
        costs[waits, LATENCY] = -np.inf
        stalled = float(estimate.length[waits] @ estimate.weight[waits]) / estimate.layout.slots
        if not self.matters(min(stalled, self._run.cycles - start)):
            return
        site = self._sites[np.argmax(np.bincount(self._site[looped], estimate.length[looped]))]
        cause = "its buffer. Leave multi-buffering on, with tiles small enough that two fit on the chip."
        if self._is_filled_first(site):
            cause = (
                "the vector unit to fill its tile with the `other=` value. Load whole tiles without a mask, or on "
                "triton-ascend 3.2.0 try care_padding=False and tl.where on what it loads, with multi-buffering on."
            )
        text = f"This load does not overlap the work on the tile before it, since it waits for {cause}"
        yield from self._finding("no-overlap", site, self._saving(costs), text)

    def _is_filled_first(self, load: Site) -> bool:
        """Whether its line also spreads a scalar over a tile, as a masked load does for its idle lanes."""
        run = (self._sites[number] for number in set(self._site[self._events.is_vector].tolist()))
        return bool(load.stack) and any(
            site.stack == load.stack and site.operation.startswith("broadcast_scalar") for site in run
        )

    def _costly_lines(self, chosen: Mask, cycles: Floats) -> Iterator[tuple[Site, Mask]]:
        """The lines whose chosen events could matter, each as its costliest site and those events."""
        by_site = np.bincount(self._site[chosen], (cycles * self._estimate.weight)[chosen])
        by_line: defaultdict[object, list[int]] = defaultdict(list)
        for number in np.argsort(-by_site, kind="stable")[: np.count_nonzero(by_site)].tolist():
            stack = self._sites[number].stack
            by_line[(stack[0].file, stack[0].line) if stack else None].append(number)
        busy_slots = self._estimate.balance * self._estimate.layout.slots
        for numbers in sorted(by_line.values(), key=lambda numbers: -by_site[numbers].sum())[:_MOST_LINES]:
            if self.matters(by_site[numbers].sum() / busy_slots):
                yield self._sites[numbers[0]], chosen & np.isin(self._site, numbers)

    def _saving(self, costs: Floats) -> float:
        return self._gain(self._estimate.rerun(costs).cycles)

    def _gain(self, cycles: float) -> float:
        return self._run.cycles - max(cycles, self._estimate.memory_cycles)

    def _finding(self, kind: FindingKind, site: Site | None, saved: float, text: str) -> Iterator[Finding]:
        if self.matters(saved):
            part, whole = saved / self._chip.clock_mhz, self._estimate.microseconds
            price = f"It costs about {part:,.1f} of the estimated {whole:,.1f} us."
            stack = site.stack if site else []
            place = stack[0].model_dump() if stack else {}
            yield Finding(kind=kind, severity="advice", message=f"{text} {price}", stack=stack[1:], **place)


def _cause(site: Site, types: np.ndarray, width: float) -> str:
    reaches_gm = bool((types >= EventType.LOAD_GM).any())
    if re.match(r"load_gm|store_ubuf|copy_", site.operation):
        return "The copy is misaligned or strided. Keep the tile's last axis contiguous, and a multiple of 32 bytes."
    if reaches_gm:
        return (
            "Its addresses are indirect, so each element is fetched or stored alone. Load a contiguous block and pick "
            "from it with tl.gather, or make the last axis of the addresses contiguous."
        )
    if width > 4 or "int64" in site.operation:
        return "The vector unit has no 64-bit integer arithmetic. If the values fit, cast them with .to(tl.int32)."
    if "cmp" in site.operation:
        return "The vector unit can hardly compare integers. If the values are below 2**24, compare them as tl.float32."
    if "interleave" in site.operation:
        return "Its elements are strided. Keep the even and the odd ones in tensors of their own, if you can."
    if site.operation.startswith("memref."):
        return (
            "The compiler made a loop of it, as it does for a scan along the last axis and for what the vector unit "
            "lacks. If it is a scan, try one along the first axis, with whole rows as the elements."
        )
    return (
        f"The vector unit has no instruction for {site.operation} on this type or layout. Try float32 or int32, and "
        "rows that are multiples of 32 bytes."
    )
