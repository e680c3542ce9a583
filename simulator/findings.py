"""Turns what the core reports into findings: whose fault it is, what the device would do, and what to try."""

import re
from functools import cached_property
from typing import Literal, NamedTuple, cast

from compiler.executable import Executable, Ordering, Site
from npubolt.models.result import Finding, FindingKind
from simulator import native

_SITE = re.compile(r"\{site (\d+)\}")
_STALE = "On the device either may happen first."
_UNDEFINED = "On the device it is whatever an earlier kernel left there."
_SUPPLY = "Give the load that feeds it an `other=` value in place of care_padding=False, or mask its lanes here too."


class Rule(NamedTuple):
    kind: FindingKind
    consequence: str = ""
    remedy: str = ""
    severity: Literal["error", "warning"] = "error"


_RULES = {
    "stray-read": Rule(
        "out-of-bounds",
        "The device would read another allocation or raise an address fault; here those bytes read as 0.",
        "Add mask= to this load, or correct the one it has. tl.where does not guard a load.",
    ),
    "stray-write": Rule(
        "out-of-bounds",
        "The device would corrupt another allocation or raise an address fault; here those bytes are dropped.",
        "Add mask= to this store, or correct the one it has.",
    ),
    "local-overrun": Rule(
        "out-of-bounds", "The device would raise an address fault.", "Check this buffer's offset, size and indices."
    ),
    "misaligned": Rule(
        "misaligned",
        "The device would raise an alignment fault.",
        "Start the buffer or its slice on that boundary, or copy it to one that does.",
    ),
    "misaligned-global": Rule(
        "misaligned", "The device would raise an alignment fault.", "Offset the pointer by whole elements."
    ),
    "overlap": Rule(
        "overlap", "The device's result is undefined.", "Make the two the same buffer, or buffers that do not meet."
    ),
    "undefined-store": Rule("uninitialized", _UNDEFINED, _SUPPLY),
    "undefined-address": Rule("uninitialized", _UNDEFINED, _SUPPLY),
    "undefined-branch": Rule("uninitialized", _UNDEFINED, _SUPPLY),
    "pipe-hazard": Rule("race", _STALE, "Put a pipe_barrier of that pipe between them."),
    "pipes-hazard": Rule("race", _STALE, "Put a set_flag after the first and its wait_flag before the second."),
    "global-hazard": Rule("race", _STALE, "Put tl.debug_barrier() between them, or in MLIR a flag between the pipes."),
    "core-hazard": Rule("race", _STALE, "Put a sync_block_set after the first and its wait before the second."),
    **dict.fromkeys(
        ("shared-read", "shared-write", "shared-overwrite"),
        Rule(
            "race",
            "Programs run side by side on the device, so either may come first.",
            "Give each program its own elements, use an atomic, or split the work into two launches.",
        ),
    ),
    "same-value": Rule(
        "race", "That is harmless for as long as the values agree.", "Let one program do the store.", "warning"
    ),
    "event-doubled": Rule(
        "unpaired-sync",
        "The device keeps one set, so a later wait hangs.",
        "Wait for the event before setting it again, or use another id.",
    ),
    "flag-left": Rule(
        "unpaired-sync",
        "On the device it stays set, and lets a wait of the next kernel through too early.",
        "Add the wait, or remove the set.",
    ),
    "too-scattered": Rule("limit", severity="warning"),
}
_ORDERINGS: dict[str, Ordering] = {
    **dict.fromkeys(("pipe-hazard", "pipes-hazard", "event-doubled", "flag-left"), "on-chip"),
    "global-hazard": "global",
    "core-hazard": "cores",
}
# Why a pass drops a mask, and a way to write the access that it leaves alone.
_NOT_A_RANGE = (
    "it is not a contiguous range",
    "Keep only range comparisons such as `i < n` in mask=, and apply other conditions with tl.where. Programs that "
    "interleave their stores should index their own elements, as in `ptr + 2 * i`.",
)
_WIDENINGS = {
    "triton-to-unstructure": (
        "the access is indirect",
        "Point the idle lanes at valid data, as in `tl.load(ptr + tl.where(mask, index, 0))`.",
    ),
    "triton-to-linalg": ("it loads a scalar or the result of an atomic", "Put the access under an `if`."),
}


class Reports:
    """Those of one launch, as findings."""

    def __init__(self, executable: Executable) -> None:
        self._executable = executable
        self._folded: dict[tuple[object, ...], Finding] = {}
        self._fatal: list[Finding] = []

    @property
    def findings(self) -> list[Finding]:
        return [*self._folded.values(), *self._fatal]

    @property
    def stopped(self) -> bool:
        return bool(self._fatal)

    def add(self, report: native.Struct) -> None:
        found = _finding(report, self._executable, self._is_triton)
        if report.stops:
            self._fatal.append(found)
            return
        # One for each kind and line: a line becomes many operations, and each may repeat its fault.
        key = found.kind, found.severity, found.origin, found.file, found.line, *map(str, found.stack)
        if (first := self._folded.setdefault(key, found)) is not found:
            first.count += found.count

    @cached_property
    def _is_triton(self) -> bool:
        return any(place.file.endswith(".py") for site in self._executable.sites for place in site.stack)


def _finding(report: native.Struct, executable: Executable, is_triton: bool) -> Finding:
    name, text = native.text(report.rule), native.text(report.message)
    sites = executable.sites
    site = sites[report.site]
    # An assertion's message is the user's own text.
    text = text if name == "assert" else _SITE.sub(lambda match: _place(sites[int(match[1])]), text)
    # A fault that ends the launch has its kind for a name, and says all in its message.
    rule, origin = _RULES.get(name) or Rule(cast(FindingKind, name)), "kernel"
    if widened := _widened(name, report, sites):
        rule, origin = _blame_widening(rule, *widened), "compiler"
    elif _ordering(name, site) in executable.ordered_by_compiler:
        remedy = "The compiler places this synchronisation: try other sync or multi-buffer options, or other tiles."
        rule, origin = rule._replace(remedy=remedy), "compiler"
    elif not is_triton and rule.kind in ("out-of-bounds", "uninitialized"):
        rule = rule._replace(remedy="Check the offsets and sizes of this operation and of those that feed it.")
    return Finding.model_validate(
        {
            "kind": rule.kind,
            "severity": rule.severity,
            "origin": origin,
            "message": " ".join(filter(None, (text, rule.consequence, rule.remedy))),
            **(dict(site.stack[0]) if site.stack else {}),
            "stack": site.stack[1:],
            "count": report.count,
            "program": report.program,
            "core": report.core,
            "step": report.step,
        }
    )


def _ordering(name: str, site: Site) -> Ordering | None:
    return "cores" if name == "flag-left" and "sync_block" in site.operation else _ORDERINGS.get(name)


def _place(site: Site) -> str:
    return f"{site.stack[0].file}:{site.stack[0].line}" if site.stack else site.operation


def _widened(name: str, report: native.Struct, sites: list[Site]) -> tuple[Site, bool] | None:
    """The access whose dropped mask explains the report, and whether it is a write."""
    own = sites[report.site]
    if name in ("stray-read", "stray-write", "undefined-address", "undefined-store"):
        suspects = [(own, name in ("stray-write", "undefined-store"))]
    elif name.startswith("shared-") or name == "same-value":
        suspects = [(own, name != "shared-read"), (sites[report.other_site], name != "shared-overwrite")]
    else:
        return None
    return max((suspect for suspect in suspects if suspect[0].widened_by), key=lambda each: each[1], default=None)


def _blame_widening(rule: Rule, site: Site, writes: bool) -> Rule:
    effect = "reads and rewrites the whole tile" if writes else "reads every lane and discards the masked ones"
    reason, rewrite = _WIDENINGS.get(site.widened_by or "", _NOT_A_RANGE)
    cause = (
        f"The access at {_place(site)} has a mask, but the compiler's pass {site.widened_by} dropped it because "
        f"{reason}, so the device {effect}."
    )
    risk = "It can fault, or undo another program's store." if writes else "It can fault on memory that is not mapped."
    return Rule(rule.kind, f"{cause} {risk}", rewrite, "error" if writes else "warning")
