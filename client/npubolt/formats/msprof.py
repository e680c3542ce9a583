"""A profile as the CSV files of the vendor's `msprof op`, with its columns. What the model does not know is NA."""

import csv
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence

from npubolt.models.profile import CoreUse, Profile

Row = dict[str, object]

_EVERY = "block_id sub_block_id aic_time(us) aic_total_cycles aiv_time(us) aiv_total_cycles"
# `ai*` stands for a column of the cube core and one of the vector core.
_COLUMNS = {
    "PipeUtilization": """aiv_vec_time(us) aiv_vec_ratio aic_cube_time(us) aic_cube_ratio ai*_scalar_time(us)
        ai*_scalar_ratio aic_fixpipe_time(us) aic_fixpipe_ratio aic_mte1_time(us) aic_mte1_ratio ai*_mte2_time(us)
        ai*_mte2_ratio ai*_mte3_time(us) ai*_mte3_ratio ai*_icache_miss_rate ai*_mte3_active_bw(GB/s)
        aic_fixpipe_active_bw(GB/s) aic_mte1_active_bw(GB/s) ai*_mte2_active_bw(GB/s)""",
    "ArithmeticUtilization": """aic_cube_ratio aic_cube_fp16_ratio aic_cube_int8_ratio aic_cube_fops
        aic_cube_total_instr_number aic_cube_fp_instr_number aic_cube_int_instr_number aiv_vec_ratio aiv_vec_fp32_ratio
        aiv_vec_fp16_ratio aiv_vec_int32_ratio aiv_vec_int16_ratio aiv_vec_misc_ratio aiv_vec_fops""",
    "Memory": """aiv_ub_to_gm_bw(GB/s) aiv_gm_to_ub_bw(GB/s) aic_l1_read_bw(GB/s) aic_l1_write_bw(GB/s)
        ai*_main_mem_read_bw(GB/s) ai*_main_mem_write_bw(GB/s) aic_mte1_instructions aic_mte1_ratio
        ai*_mte2_instructions ai*_mte2_ratio ai*_mte3_instructions ai*_mte3_ratio read_main_memory_datas(KB)
        write_main_memory_datas(KB) GM_to_L1_datas(KB) L1_to_GM_datas(KB)(estimate) L0C_to_L1_datas(KB)
        L0C_to_GM_datas(KB) GM_to_UB_datas(KB) UB_to_GM_datas(KB) GM_to_L1_bw_usage_rate(%)
        L1_to_GM_bw_usage_rate(%)(estimate) L0C_to_L1_bw_usage_rate(%) L0C_to_GM_bw_usage_rate(%)
        GM_to_UB_bw_usage_rate(%) UB_to_GM_bw_usage_rate(%)""",
    "MemoryL0": """aic_l0a_read_bw(GB/s) aic_l0a_write_bw(GB/s) aic_l0b_read_bw(GB/s) aic_l0b_write_bw(GB/s)
        aic_l0c_read_bw_cube(GB/s) aic_l0c_write_bw_cube(GB/s)""",
    "MemoryUB": """aiv_ub_read_bw_vector(GB/s) aiv_ub_write_bw_vector(GB/s) aiv_ub_read_bw_scalar(GB/s)
        aiv_ub_write_bw_scalar(GB/s)""",
    "L2Cache": """ai*_write_cache_hit ai*_write_cache_miss_allocate ai*_r0_read_cache_hit
        ai*_r0_read_cache_miss_allocate ai*_r1_read_cache_hit ai*_r1_read_cache_miss_allocate ai*_write_hit_rate(%)
        ai*_read_hit_rate(%) ai*_total_hit_rate(%)""",
    "ResourceConflictRatio": """aic_cube_wait_ratio aiv_vec_total_cflt_ratio aiv_vec_bankgroup_cflt_ratio
        aiv_vec_bank_cflt_ratio aiv_vec_resc_cflt_ratio aiv_vec_mte_cflt_ratio aiv_vec_wait_ratio aic_mte1_wait_ratio
        ai*_mte2_wait_ratio ai*_mte3_wait_ratio""",
}
_READS, _WRITES = ("GM>UB", "GM>L1", "GM>scalar"), ("UB>GM", "L1>GM", "L0C>GM", "scalar>GM")
_PATHS_OF_PIPE = {
    "aiv_mte2": ("GM>UB",),
    "aiv_mte3": ("UB>GM",),
    "aic_mte1": ("L1>L0A", "L1>L0B"),
    "aic_mte2": ("GM>L1",),
    "aic_mte3": ("L1>GM",),
    "aic_fixpipe": ("L0C>GM",),
}
_BANDWIDTHS = {
    "aiv_ub_to_gm_bw": ("UB>GM",),
    "aiv_gm_to_ub_bw": ("GM>UB",),
    "aiv_ub_read_bw_vector": ("UB>vector",),
    "aiv_ub_write_bw_vector": ("vector>UB",),
    "aiv_ub_read_bw_scalar": ("UB>scalar",),
    "aiv_ub_write_bw_scalar": ("scalar>UB",),
    "aic_l1_read_bw": ("L1>L0A", "L1>L0B", "L1>GM"),
    "aic_l1_write_bw": ("GM>L1",),
    "aic_l0a_write_bw": ("L1>L0A",),
    "aic_l0b_write_bw": ("L1>L0B",),
    **{f"{kind}_main_mem_read_bw": _READS for kind in ("aic", "aiv")},
    **{f"{kind}_main_mem_write_bw": _WRITES for kind in ("aic", "aiv")},
}
_VOLUMES = {
    "read_main_memory_datas(KB)": _READS,
    "write_main_memory_datas(KB)": _WRITES,
    "GM_to_L1_datas(KB)": ("GM>L1",),
    "L1_to_GM_datas(KB)(estimate)": ("L1>GM",),
    "L0C_to_GM_datas(KB)": ("L0C>GM",),
    "GM_to_UB_datas(KB)": ("GM>UB",),
    "UB_to_GM_datas(KB)": ("UB>GM",),
}


def table(columns: Sequence[str], rows: Iterable[Mapping[str, object]], missing: str = "NA") -> str:
    """CSV in which a spreadsheet takes no text for a formula."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return "'" + value
        return round(value, 6) if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text).writerows([columns, *([cell(row.get(name, missing)) for name in columns] for row in rows)])
    return text.getvalue()


def files(profile: Profile) -> dict[str, str]:
    """A row stands for a core, with all the programs that it ran."""
    rows: list[Row] = []
    block = vector = -1
    has_cube = "aic_mac" in profile.pipes
    for core in profile.cores:
        is_cube = core.name.startswith("aic")
        block += is_cube or not has_cube
        vector = -1 if is_cube else vector + 1 if has_cube else 0
        if core.programs:
            rows.append(
                {"block_id": block, "sub_block_id": "cube0" if is_cube else f"vector{vector}"} | _row(profile, core)
            )
    vectors = sum(core.name.startswith("aiv") for core in profile.cores)
    cubes = len(profile.cores) - vectors
    basic = {
        "Op Name": profile.kernel,
        "Op Type": "mix" if cubes and vectors else "cube" if cubes else "vector",
        "Task Duration(us)": profile.estimated_us,
        "Block Dim": profile.programs,
        "Mix Block Dim": profile.programs * vectors // cubes if cubes and vectors else "NA",
        "Device Id": 0,
        "Pid": "NA",
        "Current Freq": round(profile.clock_mhz),
        "Rated Freq": round(profile.clock_mhz),
    }
    tables = {f"{name}.csv": table(_expand(f"{_EVERY} {columns}"), rows) for name, columns in _COLUMNS.items()}
    if profile.config:  # in a file of its own, so that the vendor's keep their columns
        settings = [{"name": name, "value": value} for name, value in profile.config.items()]
        tables["config.csv"] = table(["name", "value"], settings)
    return {"OpBasicInfo.csv": table(list(basic), [basic])} | tables | _hot_spots(profile)


def archive(profile: Profile) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name, text in files(profile).items():
            file.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _expand(columns: str) -> list[str]:
    return list(dict.fromkeys(name.replace("*", kind) for name in columns.split() for kind in "cv"))


def _row(profile: Profile, core: CoreUse) -> Row:
    kind, clock = core.name[:3], profile.clock_mhz

    def moved(paths: Iterable[str]) -> int:
        return sum(size for path, size in core.bytes.items() if path in paths)

    def gb_per_s(paths: Iterable[str], cycles: int) -> float:
        return moved(paths) * clock / 1000 / cycles if cycles else 0

    row: Row = {f"{kind}_time(us)": core.cycles / clock, f"{kind}_total_cycles": core.cycles}
    for pipe, cycles in core.pipes.items():
        name = pipe.replace("mac", "cube")
        row |= {f"{name}_time(us)": cycles / clock, f"{name}_ratio": cycles / core.cycles}
        row |= {f"{name}_wait_ratio": core.stalls[pipe] / core.cycles}
        row |= dict.fromkeys([f"{name}_instructions", f"{name}_total_instr_number"], core.instructions[pipe])
        row[f"{name}_active_bw(GB/s)"] = gb_per_s(_PATHS_OF_PIPE.get(pipe, ()), cycles)
    row |= {f"{name}(GB/s)": gb_per_s(paths, core.cycles) for name, paths in _BANDWIDTHS.items() if kind in name}
    row |= {name: moved(paths) / 1024 for name, paths in _VOLUMES.items()}
    row["aic_cube_fops" if kind == "aic" else "aiv_vec_fops"] = core.operations
    row[f"{kind}_total_hit_rate(%)"] = 100 * profile.l2_hit_rate
    return row


def _hot_spots(profile: Profile) -> dict[str, str]:
    """Those of `msprof op simulator`, for all cores together."""
    costs = ["call_count", "cycles", "running_time(us)"]

    def cost(calls: int, cycles: int) -> Row:
        return dict(zip(costs, (calls, cycles, cycles / profile.clock_mhz), strict=True))

    lines = [{"code": f"{line.file}:{line.line}"} | cost(line.calls, line.cycles) for line in profile.lines]
    instructions = [
        {
            "instr": row.name,
            "pipe": row.pipe,
            "detail": " ".join([row.operation, *(f"{s.file}:{s.line}" for s in row.stack)]),
        }
        | cost(row.calls, row.cycles + row.stall_cycles)
        for row in profile.instructions
    ]
    return {
        "code_exe.csv": table(["code", *costs], lines),
        "instr_exe.csv": table(["instr", "addr", "pipe", *costs, "detail"], instructions),
    }
