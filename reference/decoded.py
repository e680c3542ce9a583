"""A dump, made ready to run."""

import re
from dataclasses import dataclass

from compiler.ir import nodes, syntax
from compiler.ir.entry_point import EntryPoint
from compiler.ir.locations import Locations
from compiler.ir.parser import parse
from reference.dialects import arith, library
from reference.errors import Unsupported
from reference.steps import RULES, Block, Step
from reference.types import Shaped, shaped

_FUNCTIONS = ("func.func", "tt.func")
_LOOPS = ("scf.for", "scf.while")
_TERMINATOR = re.compile(r".*\.(yield|return|condition|in_parallel)|cf\.(cond_)?br")
_MAP = re.compile(r"#map\d*\b")


@dataclass(frozen=True)
class Parameter:
    type: Shaped
    role: str
    """`user`, or what the launcher supplies: `workspace`, `sync_block_lock`, `ffts_base_address` and others."""


class Entry:
    """The function that one kind of core runs."""

    def __init__(self, point: EntryPoint, function: Step, steps: list[Step]) -> None:
        self.function = function
        self.steps = steps
        """Its operations, and those of the functions that it calls."""
        self.kernel, self.key, self.results = point.kernel, point.key, len(point.results)
        attributes = function.attributes
        self.from_triton = function.name == "tt.func" or not {"global_kernel", "WorkspaceArgIdx"}.isdisjoint(attributes)
        self.knows_block = any(step.name == "hivm.hir.get_block_idx" for step in steps)
        self.has_sub_blocks = any(
            step.name == "hivm.hir.get_sub_block_idx" or "sub_block" in step.attributes.get("mapping", "")
            for step in steps
        )
        self.block_step = _block_step(function)
        """How many cores share the grid, if each runs its programs in a loop."""
        arguments = point.arguments
        types = [shaped(kind) for kind, _ in arguments]
        roles = ["user" if usage in ("input", "output") else usage for _, usage in arguments]
        for attribute, role in (("SyncBlockLockArgIdx", "sync_block_lock"), ("WorkspaceArgIdx", "workspace")):
            if attribute in attributes and role not in roles:
                roles[function.integer(attribute)] = role
        self.parameters = [Parameter(kind, role) for kind, role in zip(types, roles, strict=True)]


def _block_step(function: Step) -> int | None:
    """Only the compiler's own loop starts at the bare block index: a program id is a remainder of it."""
    block_indices, constants = set(), {}
    for step in function.walk():
        if step.name == "hivm.hir.get_block_idx" or (step.name == "arith.trunci" and step.operands[0] in block_indices):
            block_indices.add(step.results[0])
        elif step.name == "arith.constant":
            constants[step.results[0]] = step
        elif step.name == "scf.for" and step.operands[0] in block_indices and step.operands[2] in constants:
            return constants[step.operands[2]].integer("value")
    return None


def _reaches_another_core(step: Step) -> bool:
    """Only the 950 can."""
    spaces = [kind.buffer.space for kind in step.operand_types if kind.buffer]
    return "hivm.tightly_coupled_buffer" in step.attributes or ("ub" in spaces and len({"cc", "cbuf"} & {*spaces}) > 0)


def _apply_overflow_hints(steps: list[Step]) -> None:
    """One annotation changes a meaning: it makes the cast that it marks saturate."""
    saturated = {step.operands[0] for step in steps if step.attributes.get("overflow_mode") == '"saturate"'}
    for step in steps:
        if not saturated.isdisjoint(step.results):
            step.attributes["saturates"] = ""


class DecodedModule:
    def __init__(self, ir: str, kernel: str | None = None) -> None:
        """Takes generic-form MLIR. Raises Unsupported, before anything runs, if the kernel has an unknown operation."""
        try:
            self._load(parse(ir), kernel)
        except RecursionError:
            raise Unsupported("regions that are nested this deeply") from None
        except (LookupError, ValueError) as error:
            raise Unsupported(f"IR of this form ({error!r:.200})") from error

    def _load(self, module: nodes.Module, kernel: str | None) -> None:
        self._aliases = module.aliases
        self._locations = Locations(module.aliases)
        self._symbols = module.symbols()
        self._decoded: dict[str, Step] = {}
        self._lanewise: dict[Block, bool] = {}
        points = sorted(self._entry_points(kernel), key=lambda point: not point.is_cube)
        if len(kernels := {point.kernel for point in points}) != 1:
            raise Unsupported(f"a module with {len(kernels)} kernels to choose from")
        (self.kernel,) = kernels
        self.entries = [self._entry(point) for point in points]
        if len(self.entries) > 1 and any(_reaches_another_core(step) for entry in self.entries for step in entry.steps):
            raise Unsupported("copies between the cube's and the vector cores' own memories")
        tiling = points[0].tiling_function
        self.tiling = self._entry(EntryPoint(tiling, self._symbols[tiling])) if tiling and self.has(tiling) else None

    @property
    def from_triton(self) -> bool:
        return self.entries[0].from_triton

    def has(self, name: str) -> bool:
        return name in self._symbols

    def symbol(self, name: str) -> Step:
        if name not in self._decoded:
            self._decoded[name] = self._step(self._symbols[name])
        return self._decoded[name]

    def is_lanewise(self, block: Block) -> bool:
        """Whether a block of scalars can run on whole tensors: it, and what it calls, makes none and never jumps."""
        if block not in self._lanewise:
            steps = [inner for step in block.steps for inner in step.walk()]
            callees = [
                self.symbol(syntax.symbol(step.attributes["callee"])) for step in steps if step.name == "tt.call"
            ]
            self._lanewise[block] = (
                not (block.end and block.end.successors)
                and not any(step.name in _LOOPS or any(kind.is_tensor for kind in step.result_types) for step in steps)
                and all(self.is_lanewise(callee.body) for callee in callees)
            )
        return self._lanewise[block]

    def _entry_points(self, kernel: str | None) -> list[EntryPoint]:
        defined = [
            EntryPoint(name, operation)
            for name, operation in self._symbols.items()
            if operation.name in _FUNCTIONS
            and operation.regions[0]
            and {"hacc.host_func_type", "hivm.backup_function"}.isdisjoint(operation.attributes)
        ]
        return (
            [point for point in defined if point.name == kernel]
            or [point for point in defined if "hacc.entry" in point.operation.attributes]
            or [point for point in defined if point.operation.attributes.get("sym_visibility") != '"private"']
        )

    def _entry(self, point: EntryPoint) -> Entry:
        function, seen = self.symbol(point.symbol), {point.symbol}
        _, *steps = function.walk()
        for step in steps:  # grows by those of each function that is called
            lacks = None if step.rule else step.name
            if callee := step.attributes.get("callee"):
                callee = syntax.symbol(callee)
                if not (self.has(callee) and self._symbols[callee].regions[0]):
                    lacks = lacks or (None if library.find(callee) else f"a call to {callee}")
                elif callee not in seen:
                    seen.add(callee)
                    steps += list(self.symbol(callee).walk())[1:]
            if lacks:
                error = Unsupported(lacks)
                error.place(step.stack)
                raise error
        return Entry(point, function, steps)

    def _step(self, operation: nodes.Operation) -> Step:
        result_types = [shaped(value.type) for value in operation.results]
        is_vendor_cast = operation.name in arith.CASTS and "round_mode" in operation.attributes
        rule = RULES.get(arith.WITH_ROUND_MODE if is_vendor_cast else operation.name)
        # A named operation's region only restates its name.
        has_regions = not operation.name.startswith("hfusion.")
        return Step(
            name=operation.name,
            rule=rule,
            operands=[value.name for value in operation.operands],
            results=[value.name for value in operation.results],
            operand_types=[shaped(value.type) for value in operation.operands],
            result_types=result_types,
            dtypes=[kind.dtype if rule and kind.is_numeric else None for kind in result_types],
            attributes={
                name: _MAP.sub(lambda alias: self._aliases[alias[0]], text) if name.endswith(("map", "maps")) else text
                for name, text in operation.attributes.items()
            },
            successors=operation.successors,
            regions=[[self._block(block) for block in region] for region in operation.regions if has_regions],
            stack=self._locations.stack(operation.location),
        )

    def _block(self, block: nodes.Block) -> Block:
        steps = [self._step(operation) for operation in block.operations]
        _apply_overflow_hints(steps)
        end = steps.pop() if steps and _TERMINATOR.fullmatch(steps[-1].name) else None
        return Block(block.label, [value.name for value in block.arguments], steps, end)
