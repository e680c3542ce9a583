"""The files that torch_npu.profiler leaves in ASCEND_PROFILER_OUTPUT, with its columns."""

import json
from collections import defaultdict
from typing import Any

from host.profiler import TimedLaunch
from npubolt.formats.msprof import table
from npubolt.models.execution import Tensor

Row = dict[str, Any]

_PIPES = {
    "aic": ("aic_mac", "aic_scalar", "aic_mte1", "aic_mte2", "aic_fixpipe"),
    "aiv": ("aiv_vec", "aiv_scalar", "aiv_mte2", "aiv_mte3"),
}
_TIMES = {"aic": "aicore_time(us)", "aiv": "aiv_time(us)"}
_DETAILS = [
    *(
        "Device_id",
        "Name",
        "Type",
        "Accelerator Core",
        "Start Time(us)",
        "Duration(us)",
        "Wait Time(us)",
        "Block Num",
        "Mix Block Num",
    ),
    *(f"{side} {what}" for side in ("Input", "Output") for what in ("Shapes", "Data Types", "Formats")),
    *(
        column
        for kind, pipes in _PIPES.items()
        for column in (
            *(_TIMES[kind], f"{kind}_total_cycles"),
            *(f"{pipe}_{figure}" for pipe in pipes for figure in ("time(us)", "ratio")),
            f"{kind}_icache_miss_rate",
        )
    ),
    *("cube_utilization(%)", "Step Id"),
]
_STATISTICS = [
    "Device_id",
    "OP Type",
    "Core Type",
    "Count",
    *(f"{what} Time(us)" for what in ("Total", "Min", "Avg", "Max")),
    "Ratio(%)",
]
_TYPE_NAMES = {"float32": "FLOAT", "bfloat16": "DT_BF16"}


def row(launch: TimedLaunch, step: int) -> Row:
    timing, executable = launch.timing, launch.executable
    cores = {"aic": int("cube" in executable.objects), "aiv": executable.vector_cores}
    is_mixed = all(cores.values())
    found: Row = {
        "Device_id": 0,
        "Name": executable.kernel,
        "Type": executable.kernel,
        "Accelerator Core": "MIX_AIC" if is_mixed else "AI_CORE" if cores["aic"] else "AI_VECTOR_CORE",
        "Start Time(us)": launch.start_us,
        "Duration(us)": timing.microseconds,
        "Wait Time(us)": 0,
        "Block Num": timing.programs,
        "Mix Block Num": timing.programs * cores["aiv"] * is_mixed,
        "cube_utilization(%)": 100
        * cores["aic"]
        * timing.core_cycles
        / timing.slots
        / timing.clock_mhz
        / timing.microseconds,
        "Step Id": step,
    }
    # The vendor's time is that of the mean program, for each round of programs.
    microseconds = timing.core_cycles / timing.programs * -(-timing.programs // timing.slots) / timing.clock_mhz
    for kind, pipes in _PIPES.items():
        found[_TIMES[kind]] = microseconds * bool(cores[kind])
        found[f"{kind}_total_cycles"] = round(timing.core_cycles * cores[kind])
        for pipe in pipes:
            ratio = timing.pipes.get(pipe, 0)  # type: ignore[call-overload]
            found |= {f"{pipe}_time(us)": ratio * microseconds, f"{pipe}_ratio": ratio}
    for side in ("Input", "Output"):
        tensors = [
            (value, parameter.dtype)
            for position, (value, parameter) in enumerate(zip(launch.arguments, executable.arguments, strict=False))
            if isinstance(value, Tensor) and (position in launch.written) == (side == "Output")
        ]
        if tensors:
            found[f"{side} Shapes"] = '"' + ";".join(",".join(map(str, buffer.shape)) for buffer, _ in tensors) + '"'
            found[f"{side} Data Types"] = ";".join(_TYPE_NAMES.get(dtype, dtype.upper()) for _, dtype in tensors)
            found[f"{side} Formats"] = ";".join(["ND"] * len(tensors))
    return found


def files(rows: list[Row]) -> dict[str, str]:
    return {
        "kernel_details.csv": table(_DETAILS, rows, "N/A"),
        "op_statistic.csv": table(_STATISTICS, _statistics(rows)),
        "trace_view.json": trace(rows),
    }


def trace(rows: list[Row]) -> str:
    """One span for each launch. What happens within it is in the launch's own profile."""
    names = {"process_name": "Ascend Hardware (estimated)", "thread_name": "Stream 0"}
    events: list[Row] = [{"ph": "M", "name": what, "args": {"name": name}} for what, name in names.items()]
    for each in rows:
        details = {name: value for name, value in each.items() if name.endswith(("_ratio", "Num", "Core", "Id"))}
        events.append(
            {
                "ph": "X",
                "name": each["Name"],
                "ts": each["Start Time(us)"],
                "dur": each["Duration(us)"],
                "args": details,
            }
        )
    return json.dumps([event | {"pid": 1, "tid": 1} for event in events])


def _statistics(rows: list[Row]) -> list[Row]:
    times: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for each in rows:
        times[each["Type"], each["Accelerator Core"]].append(each["Duration(us)"])
    whole = sum(map(sum, times.values()))
    figures = [
        (0, *kind, len(own), sum(own), min(own), sum(own) / len(own), max(own), 100 * sum(own) / whole)
        for kind, own in sorted(times.items(), key=lambda item: -sum(item[1]))
    ]
    return [dict(zip(_STATISTICS, each, strict=True)) for each in figures]
