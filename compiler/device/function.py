"""Lowers one function of final HIVM to LLVM text."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from compiler.device.abi import LIKELY, Code
from compiler.device.errors import Unsupported
from compiler.device.library import Library
from compiler.device.origins import DEFINED, Origins
from compiler.executable import Site
from compiler.ir import syntax
from compiler.ir.locations import Locations
from compiler.ir.nodes import Block, Operation, Value
from compiler.ir.types import MemRef, Type

Parts = list[str]
"""The LLVM values that stand for one MLIR value: one for a scalar; base, offset, sizes and strides for a buffer."""
Rule = Callable[["Function", Operation], Parts | str | None]
"""Lowers an operation, and returns the parts of all its results."""

_SCALARS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "index": "i64", "!llvm.ptr": "i64"} | {
    f"{sign}i{width}": f"i{width}" for sign in ("", "s", "u") for width in (1, 8, 16, 32, 64)
}


class Rules(dict[str, Rule]):
    def lowers(self, *names: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys(names, rule))
            return rule

        return register


def scalar_type(kind: Type) -> str:
    if isinstance(kind, MemRef) or kind not in _SCALARS:
        raise Unsupported(f"it has a value of type {kind}")
    return _SCALARS[kind]


def part_types(kind: Type) -> list[str]:
    return ["i64"] * (2 + 2 * kind.rank) if isinstance(kind, MemRef) else [scalar_type(kind)]


@dataclass
class Unit:
    """What the functions of one core's object share."""

    symbols: Mapping[str, Operation]
    library: Library
    locations: Locations
    sites: list[Site]
    rules: Mapping[str, Rule]
    definitions: list[str] = field(default_factory=list)
    has_scalar_loops: bool = False
    """Only loops over memory repay the time that optimisation takes."""
    _names: dict[str, str] = field(default_factory=dict)

    def define(self, symbol: str, make: Callable[[str], str]) -> str:
        """The LLVM name of a symbol of the module. `make` gives its definition, on first use."""
        if symbol not in self._names:
            # Numbered, because the user's names may be anything.
            self._names[symbol] = f"kernel.{len(self._names)}"
            self.definitions.append(make(self._names[symbol]))
        return f"@{self._names[symbol]}"

    def string(self, literal: str) -> str:
        """A constant that holds an MLIR string, with a NUL after it."""
        content = syntax.string_bytes(literal) + b"\0"
        escaped = "".join(f"\\{byte:02x}" for byte in content)
        return self.define(literal, lambda name: f'@{name} = private constant [{len(content)} x i8] c"{escaped}"')

    def function(self, symbol: str) -> str:
        return self.define(symbol, Function(self, self.symbols[symbol]).lower)


class Function(Code):
    def __init__(self, unit: Unit, operation: Operation) -> None:
        super().__init__()
        self.unit = unit
        self.result_type = "void"
        self.origins = Origins(self)
        self._loads = any(child.name == "memref.load" for child in operation.children())
        self._operation = operation
        self._blocks = {block.label: block for block in operation.regions[0]}
        self._parts: dict[str, Parts] = {}
        self._edges: dict[str, list[tuple[str, Parts]]] = {label: [] for label in self._blocks}
        self._slots: dict[str, str] = {}

    def parts(self, value: Value) -> Parts:
        return self._parts[value.name]

    def scalar(self, value: Value) -> str:
        return self._parts[value.name][0]

    def typed(self, value: Value) -> str:
        return f"{scalar_type(value.type)} {self.scalar(value)}"

    def label(self, name: str) -> None:
        self.lines.append(f"{name[1:]}:")

    def spill(self, purpose: str, words: Parts) -> str:
        """Puts words on the stack, in memory that is shared by all who have as many for the same purpose."""
        slot = f"%{purpose}.{len(words)}"
        self._slots[slot] = f"  {slot} = alloca [{len(words)} x i64]"
        for index, word in enumerate(words):
            self.statement(f"store i64 {word}, ptr {self.value(f'getelementptr i64, ptr {slot}, i64 {index}')}")
        return slot

    def mark_site(self, operation: Operation) -> None:
        """From here on, the simulator attributes what happens to this operation."""
        name = syntax.symbol(operation.attributes["callee"]) if operation.name == "func.call" else operation.name
        self.statement(f"store i64 {self.origins.site_word(len(self.unit.sites), operation)}, ptr %core")
        stack = self.unit.locations.stack(operation.location)
        self.unit.sites.append(Site(operation=name, stack=stack, location=operation.location))

    def check_condition(self, operation: Operation) -> None:
        """Tells the simulator if the operation branches on uninitialised data."""
        if (origin := self.origins.of(operation.operands[0])) == DEFINED:
            return
        undefined, done = self.name(), self.name()
        self.statement(f"br i1 {self.value(f'icmp eq i8 {origin}, 0')}, label {done}, label {undefined}, {LIKELY}")
        self.label(undefined)
        self.mark_site(operation)
        self.intrinsic("BRANCH.UNDEFINED", self.resize(origin, "i8", "i64"))
        self.statement(f"br label {done}")
        self.label(done)

    def jump(self, edge: str, target: str, arguments: list[Value]) -> None:
        """Starts the block `edge`, which only passes arguments to `target`."""
        self.label(edge)
        parts = [part for argument in arguments for part in self.parts(argument)]
        self._edges[target].append((edge, parts + [self.origins.of(value) for value in arguments if self._loads]))
        self.statement(f"br label %{target[1:]}")

    def lower(self, name: str) -> str:
        entry, *others = self._reachable()
        parameters = [f"{kind} {part}" for kind, part in self._bind(entry.arguments)]
        self._lower_block(entry)
        phis = []
        for block in others:
            self.label(block.label)
            phis.append(
                (len(self.lines), block.label, self._bind(block.arguments) + self._bind_origins(block.arguments))
            )
            self._lower_block(block)
        for position, label, parts in reversed(phis):
            self.lines[position:position] = [
                f"  {part} = phi {kind} "
                + ", ".join(f"[{values[index]}, {edge}]" for edge, values in self._edges[label])
                for index, (kind, part) in enumerate(parts)
            ]
        self.lines[:0] = self._slots.values()
        if others and any(child.name == "memref.store" for child in self._operation.children()):
            self.unit.has_scalar_loops = True
        return self.define(name, self.result_type, parameters, "nounwind")

    def _reachable(self) -> Iterator[Block]:
        """Each block comes after those that dominate it."""
        pending, seen = [next(iter(self._blocks))], set()
        while pending:
            if (label := pending.pop()) not in seen:
                seen.add(label)
                yield self._blocks[label]
                pending += reversed(self._blocks[label].operations[-1].successors)

    def _bind(self, arguments: list[Value]) -> list[tuple[str, str]]:
        for argument in arguments:
            self._parts[argument.name] = [self.name() for _ in part_types(argument.type)]
        return [pair for value in arguments for pair in zip(part_types(value.type), self.parts(value), strict=True)]

    def _bind_origins(self, arguments: list[Value]) -> list[tuple[str, str]]:
        if not self._loads:
            return []
        for argument in arguments:
            self.origins.set(argument, self.name())
        return [("i8", self.origins.of(argument)) for argument in arguments]

    def _lower_block(self, block: Block) -> None:
        for operation in block.operations:
            try:
                if operation.name not in self.unit.rules:
                    raise Unsupported(f"its final IR holds the operation {operation.name}")
                lowered = self.unit.rules[operation.name](self, operation) or []
            except Unsupported as error:
                if error.finding.file:
                    raise
                raise Unsupported(str(error), self.unit.locations.stack(operation.location)) from None
            parts = iter([lowered] if isinstance(lowered, str) else lowered)
            for result in operation.results:
                self._parts[result.name] = [next(parts) for _ in part_types(result.type)]
            if self._loads:
                scalars = (value for value in operation.operands if not isinstance(value.type, MemRef))
                self.origins.derive(operation, {value.name: self.typed(value) for value in scalars})
