"""Gives each instruction of device LLVM IR what only final HIVM knows: its files, its operation and its buffers.

The two are matched by kind and place.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from compiler.device.extents import extents_behind
from compiler.device.llvm import places
from compiler.device.llvm.module import Module as LlvmModule
from compiler.device.llvm.places import Place
from compiler.executable import Operand, Site
from compiler.ir import syntax
from compiler.ir.locations import Locations, Positions
from compiler.ir.nodes import Module, Operation
from compiler.ir.types import MemRef
from npubolt.models.result import PassDump, SourceLine

Culprit = Callable[[str, Positions], str | None]
"""Takes the name and place of an operation on GM, and gives the pass that dropped its mask."""
BRANCH = "cf.cond_br"
_INTRINSICS = {
    "GET.CTRL": "hivm.hir.set_ctrl",
    "SET.FLAG": "hivm.hir.set_flag",
    "WAIT.FLAG.DEV": "hivm.hir.sync_block_wait",
    "WAIT.FLAG": "hivm.hir.wait_flag",
    "SET.CROSS.CORE": "hivm.hir.sync_block_set",
    "BARRIER": "hivm.hir.pipe_barrier",
    "DCCI": "hivm.hir.dcci",
    "ASSERT": "cf.assert",
}
_WITHOUT_SITE = ("GET.BLOCK.", "GET.SUBBLOCK", "SET.FFTS.", "SBITSET", "SET.CTRL")
_SETTING_CONTROL = ("hivm.hir.set_mask_norm", "hivm.hir.set_atomic")
_ACCESSES = {"memref.load": False, "llvm.load": False, "hivm.hir.load_scalar": False}
_ACCESSES |= {"memref.store": True, "llvm.store": True}
_DEBUG = re.compile(r", !dbg (!\d+)")


def intrinsic_kind(name: str) -> str | None:
    """None for one that belongs to the operation before it, or can have no finding."""
    if name.startswith(_WITHOUT_SITE):
        return None
    return next((kind for prefix, kind in _INTRINSICS.items() if name.startswith(prefix)), name)


def access_kind(memory: str, stores: bool) -> str:
    return f"memref.{'store' if stores else 'load'} {memory}"


class Sites:
    def __init__(self, module: Module, first: Site, culprit: Culprit) -> None:
        """Takes final HIVM with no structured control flow left."""
        self.all = [first]
        self._stacks: dict[Place, list[SourceLine]] = {}
        self._known: defaultdict[str, dict[Place, Site]] = defaultdict(dict)
        locations = Locations(module.aliases)
        for function in module.symbols().values():
            extents = extents_behind(function)
            for operation in function.children():
                positions = locations.positions(operation.location)
                if (place := places.place_of(positions)) not in self._stacks:
                    self._stacks[place] = locations.stack(operation.location)
                if operation.name.startswith(("arith.", "math.")):
                    continue
                name = syntax.symbol(operation.attributes.get("callee", operation.name))
                site = self._known[_kind(operation, name)].setdefault(
                    place, Site(operation=name, stack=self.stack(place))
                )
                site.extents = sorted(
                    {*site.extents, *(each for value in operation.operands for each in extents[value.name])}
                )
                if "gm" in _spaces(operation):
                    site.widened_by = culprit(name, positions)

    def stack(self, place: Place) -> list[SourceLine]:
        return self._stacks.get(place, [])

    def add(self, kind: str, place: Place, operands: Sequence[Operand] = ()) -> int:
        """Returns the new site's number."""
        known = self._known[kind]
        # LLVM has no place for an operation that was fused from several lines.
        site = known.get(place) or (next(iter(known.values())) if len(known) == 1 and not place else None)
        site = site or Site(operation=kind.partition(" ")[0], stack=self.stack(place))
        self.all.append(site.model_copy(update={"operands": list(operands)}))
        return len(self.all) - 1

    def annotated(self, text: str, module: LlvmModule) -> PassDump:
        """Device LLVM IR with the source lines of each of its own."""
        sources: dict[tuple[str, int], int] = {}
        stacks: dict[str | None, list[int]] = {}
        lines = []
        for line in text.split("\n"):
            if (node := debug[1] if (debug := _DEBUG.search(line)) else None) not in stacks:
                stack = self.stack(places.read(module.metadata, node))
                stacks[node] = [sources.setdefault((each.file, each.line), len(sources)) for each in stack]
            lines.append(stacks[node])
        listed = [SourceLine(file=file, line=line) for file, line in sources]
        return PassDump.model_construct(ir=text, sources=listed, lines=lines)


def _spaces(operation: Operation) -> set[str | None]:
    return {value.type.space for value in operation.operands if isinstance(value.type, MemRef)}


def _kind(operation: Operation, name: str) -> str:
    if name in _ACCESSES:
        return access_kind("UB" if "ub" in _spaces(operation) else "GM", _ACCESSES[name])
    return _INTRINSICS["GET.CTRL"] if name in _SETTING_CONTROL else name
