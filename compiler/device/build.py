"""From final HIVM to an executable."""

from dataclasses import dataclass
from pathlib import Path

from compiler.device import host
from compiler.device.entry import export, find_entries, host_constant, parameters
from compiler.device.function import Unit
from compiler.device.library import Library
from compiler.device.ops import RULES
from compiler.executable import RUN, TILE, CoreKind, Executable, ObjectCode, Site
from compiler.ir import syntax
from compiler.ir.entry_point import EntryPoint
from compiler.ir.locations import Locations
from compiler.ir.parser import parse
from compiler.toolchains.toolchain import Toolchain
from npubolt.models.capabilities import Target

_CORES: tuple[CoreKind, ...] = ("cube", "vector")


@dataclass(frozen=True)
class Built:
    executable: Executable
    llvm_ir: dict[CoreKind, str]


class Backend:
    def __init__(self, cache: Path, toolchain: Toolchain | None = None) -> None:
        """Prepares the operator library in `cache`, unless it is there."""
        self.libraries = {core: Library(core, cache, toolchain) for core in _CORES}
        host.compile_object(host.complete(""))  # so that forked children find LLVM warm

    def build(self, flat_ir: str, target: Target, kernel: str | None, *, loops_over_programs: bool = False) -> Built:
        """Takes final HIVM in generic form, with no structured control flow, affine maps or subviews left.

        Raises Unsupported.
        """
        module = parse(flat_ir)
        symbols = module.symbols()
        locations = Locations(module.aliases)
        entries = find_entries(symbols, kernel)
        first = entries[0]
        tiling = EntryPoint(first.tiling_function, symbols[first.tiling_function]) if first.tiling_function else None
        sites = [Site(operation=first.kernel, stack=locations.stack(first.operation.location))]
        llvm_ir, objects = {}, {}
        for core in _CORES:
            if own := [entry for entry in entries if entry.is_cube == (core == "cube")]:
                unit = Unit(symbols, self.libraries[core], locations, sites, RULES)
                exports = [export(unit, RUN, own)]
                if tiling:
                    exports.append(export(unit, TILE, [tiling]))
                linked, imports = unit.library.link([*exports, *unit.definitions])
                llvm_ir[core] = host.complete(linked)
                code = host.compile_object(llvm_ir[core], optimise=unit.has_scalar_loops)
                objects[core] = ObjectCode(code=code, intrinsics=imports)
        blocks = first.operation.attributes.get("hacc.block_dim")
        # The task type of a mixed kernel ends in the number of vector cores that go with each cube core.
        vector_cores = host_constant(symbols, first.kernel, "task_type") % 10 or 2 if len(objects) > 1 else 1
        executable = Executable(
            kernel=first.kernel,
            target=target,
            parameters=parameters(first),
            tiling_parameters=parameters(tiling) if tiling else None,
            blocks=syntax.integer(blocks) if blocks else None,
            loops_over_programs=loops_over_programs,
            vector_cores=vector_cores if "vector" in objects else 0,
            workspace_bytes=host_constant(symbols, first.kernel, "workspace_shape"),
            locks=host_constant(symbols, first.kernel, "sync_block_lock_num"),
            lock_value=host_constant(symbols, first.kernel, "sync_block_lock_init"),
            objects=objects,
            sites=sites,
        )
        return Built(executable, llvm_ir)
