"""From final HIVM and its device LLVM IR to an executable."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from compiler.device import host, interface, lowering
from compiler.device.errors import Unsupported
from compiler.device.instrument.entry import export
from compiler.device.instrument.kernel import KernelModule
from compiler.device.instrument.library import Library
from compiler.device.llvm import module as llvm
from compiler.device.sites import Culprit, Sites
from compiler.executable import RUN, TILE, CoreKind, Executable, GridMapping, Locks, ObjectCode, Site
from compiler.ir import syntax
from compiler.ir.entry_point import EntryPoint
from compiler.ir.locations import Locations
from compiler.ir.parser import parse
from compiler.toolchains.toolchain import Toolchain
from npubolt.models.capabilities import Target
from npubolt.models.result import PassDump

_CORES: tuple[CoreKind, ...] = ("cube", "vector")


@dataclass(frozen=True)
class Built:
    executable: Executable
    device_ir: dict[CoreKind, PassDump]
    host_ir: dict[CoreKind, str]


class Backend:
    def __init__(self, cache: Path, toolchain: Toolchain) -> None:
        """Prepares the operator library in `cache`, unless it is there."""
        self._libraries = {core: Library(core, cache, toolchain) for core in _CORES}
        host.compile_object(host.complete(""))  # so that forked children find LLVM warm

    def build(
        self,
        flat_ir: str,
        vendors: Mapping[str, str],
        target: Target,
        kernel: str | None,
        mapping: GridMapping,
        culprit: Culprit,
    ) -> Built:
        """Takes final HIVM in generic form, with no structured control flow, affine maps or subviews left, and the
        vendor's files of LLVM IR, if it made any.

        Raises Unsupported.
        """
        module = parse(flat_ir)
        symbols = module.symbols()
        entries = interface.find_entries(symbols, kernel)
        first = entries[0]
        tiling = EntryPoint(first.tiling_function, symbols[first.tiling_function]) if first.tiling_function else None
        whole = Site(operation=first.kernel, stack=Locations(module.aliases).stack(first.operation.location))
        sites, signatures = Sites(module, whole, culprit), interface.template_signatures(symbols)
        device_ir, host_ir, objects = {}, {}, {}
        for core in _CORES:
            if own := [entry for entry in entries if entry.is_cube == (core == "cube")]:
                names = [entry.symbol for entry in [*own, *filter(None, [tiling])]]
                text = _defining(vendors, names[0]) if vendors else lowering.lower(module, names)
                device = llvm.parse(text)
                device_ir[core] = sites.annotated(text, device)
                if vendors and tiling:  # it runs on the host, so the vendor has it in another file
                    device.adopt(llvm.parse(_defining(vendors, tiling.symbol)))
                unit = KernelModule(device, self._libraries[core], sites, signatures, loops=mapping.loops)
                exports = [export(unit, RUN, own), *([export(unit, TILE, [tiling])] if tiling else [])]
                linked, imports = unit.library.link(exports, unit.definitions())
                host_ir[core] = host.complete(linked)
                code = host.compile_object(host_ir[core], optimise=unit.has_scalar_loops)
                objects[core] = ObjectCode(code=code, intrinsics=imports)

        def constant(value: interface.HostValue) -> int:
            return interface.host_constant(symbols, first.kernel, value)

        blocks = first.operation.attributes.get("hacc.block_dim")
        # The task type of a mixed kernel ends in the number of vector cores that go with each cube core.
        vector_cores = constant("task_type") % 10 or 2 if len(objects) > 1 else 1
        unordered, ordered = divmod(constant("sync_block_lock_num"), 1 << 32)
        executable = Executable(
            kernel=first.kernel,
            target=target,
            parameters=interface.parameters(first, mapping.asked_axes),
            tiling_parameters=interface.parameters(tiling) if tiling else None,
            blocks=syntax.integer(blocks) if blocks else None,
            mapping=mapping,
            vector_cores=vector_cores if "vector" in objects else 0,
            workspace_bytes=constant("workspace_shape"),
            locks=Locks(ordered=ordered, unordered=unordered, value=constant("sync_block_lock_init")),
            objects=objects,
            sites=sites.all,
        )
        return Built(executable, device_ir, host_ir)


def _defining(files: Mapping[str, str], name: str) -> str:
    for text in files.values():
        if llvm.defines(text, name):
            return text
    raise Unsupported(f"its LLVM IR lacks {name}")
