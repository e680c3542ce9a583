"""Lowers one function of final HIVM."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from compiler.device.errors import Unsupported
from compiler.device.llvm import instructions
from compiler.device.llvm.code import Code
from compiler.device.llvm.instructions import ADDRESS_SPACES, DEVICE_INTRINSIC, Typed
from compiler.device.llvm.places import DebugInfo, place_of
from compiler.ir import syntax
from compiler.ir.locations import Locations
from compiler.ir.nodes import Block, Operation, Value
from compiler.ir.types import MemRef, Type

Parts = list[str]
"""The LLVM values that stand for one MLIR value: one for a scalar; base, offset, sizes and strides for a buffer."""
Rule = Callable[["Function", Operation], Parts | str | None]
"""Lowers an operation, and returns the parts of all its results."""

GLOBAL_POINTER = f"ptr addrspace({ADDRESS_SPACES['gm']})"
_SCALARS = {
    "f16": "half",
    "bf16": "bfloat",
    "f32": "float",
    "f64": "double",
    "index": "i64",
    "!llvm.ptr": GLOBAL_POINTER,
}
_SCALARS |= {f"{sign}i{width}": f"i{width}" for sign in ("", "s", "u") for width in (1, 8, 16, 32, 64)}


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


def pointer_type(kind: MemRef) -> str:
    if (space := kind.space or "gm") not in ADDRESS_SPACES:
        raise Unsupported(f"it has a buffer in {space}, a memory that this chip does not have")
    return f"ptr addrspace({ADDRESS_SPACES[space]})"


def part_types(kind: Type) -> list[str]:
    return [pointer_type(kind), *["i64"] * (1 + 2 * kind.rank)] if isinstance(kind, MemRef) else [scalar_type(kind)]


@dataclass
class Unit:
    """What the functions of one core's module share."""

    symbols: Mapping[str, Operation]
    locations: Locations
    rules: Mapping[str, Rule]
    debug: DebugInfo = field(default_factory=DebugInfo)
    members: dict[str, str] = field(default_factory=dict)
    """The module's definitions and declarations, by their symbols."""

    def string(self, literal: str) -> str:
        """A constant that holds an MLIR string."""
        symbol, content = f"@string.{len(self.members)}", syntax.string_bytes(literal)
        kind = f"addrspace({ADDRESS_SPACES['gm']}) constant [{len(content)} x i8]"
        self.members[symbol] = f"{symbol} = private {kind} c{instructions.quoted(content)}"
        return symbol

    def function(self, name: str) -> str:
        if (symbol := instructions.symbol(name)) not in self.members:
            self.members[symbol] = ""  # it may call itself
            self.members[symbol] = Function(self, name).lower()
        return symbol


class Function(Code):
    def __init__(self, unit: Unit, name: str) -> None:
        super().__init__()
        self.unit = unit
        self.result_type = "void"
        self._name = name
        self._blocks = {block.label: block for block in unit.symbols[name].regions[0]}
        self._parts: dict[str, Parts] = {}
        self._edges: dict[str, list[tuple[str, Parts]]] = {label: [] for label in self._blocks}
        self._scope = unit.debug.function(instructions.quoted(name.encode()))
        self._location = ""

    def statement(self, text: str) -> None:
        super().statement(f"{text}, !dbg {self._location}")

    def parts(self, value: Value) -> Parts:
        return self._parts[value.name]

    def scalar(self, value: Value) -> str:
        return self._parts[value.name][0]

    def typed(self, value: Value) -> str:
        return f"{scalar_type(value.type)} {self.scalar(value)}"

    def passed(self, values: Sequence[Value]) -> list[Typed]:
        """As arguments. A buffer's base goes twice: as allocated, and as aligned."""
        arguments = []
        for value in values:
            parts = [Typed(*part) for part in zip(part_types(value.type), self.parts(value), strict=True)]
            arguments += parts[:1] + parts if isinstance(value.type, MemRef) else parts
        return arguments

    def call(self, result: str, symbol: str, arguments: Sequence[Typed]) -> str:
        """Declares what is not defined."""
        self.unit.members.setdefault(symbol, f"declare {result} {symbol}({', '.join(each.type for each in arguments)})")
        text = f"call {result} {symbol}({', '.join(map(str, arguments))})"
        if result != "void":
            return self.value(text)
        self.statement(text)
        return ""

    def intrinsic(self, name: str, *operands: Typed | str | int, result: str = "void") -> str:
        """An operand without a type is a word."""
        arguments = [each if isinstance(each, Typed) else Typed("i64", str(each)) for each in operands]
        return self.call(result, DEVICE_INTRINSIC + name, arguments)

    def jump(self, edge: str, target: str, arguments: list[Value]) -> None:
        """Starts the block `edge`, which only passes arguments to `target`."""
        self.label(edge)
        self._edges[target].append((edge, [part for argument in arguments for part in self.parts(argument)]))
        self.statement(f"br label %{target[1:]}")

    def lower(self) -> str:
        entry, *others = self._reachable()
        self._bind(entry.arguments)
        # Of the two bases of a buffer, the first is never used.
        listed = self.passed(entry.arguments)
        parameters = [
            f"{each}.allocated" if each == after else str(each)
            for each, after in zip(listed, [*listed[1:], None], strict=False)
        ]
        self._lower_block(entry)
        phis = []
        for block in others:
            self.label(block.label)
            phis.append((len(self.lines), block.label, self._bind(block.arguments)))
            self._lower_block(block)
        for position, label, parts in reversed(phis):
            self.lines[position:position] = [
                f"  {part} = phi {kind} "
                + ", ".join(f"[{values[index]}, {edge}]" for edge, values in self._edges[label])
                for index, (kind, part) in enumerate(parts)
            ]
        header = f"define {self.result_type} {instructions.symbol(self._name)}({', '.join(parameters)})"
        return "\n".join([f"{header} !dbg {self._scope} {{", *self.lines, "}"])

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

    def _lower_block(self, block: Block) -> None:
        locations = self.unit.locations
        for operation in block.operations:
            self._location = self.unit.debug.location(self._scope, place_of(locations.positions(operation.location)))
            try:
                if operation.name not in self.unit.rules:
                    raise Unsupported(f"its final IR holds the operation {operation.name}")
                lowered = self.unit.rules[operation.name](self, operation) or []
                parts = iter([lowered] if isinstance(lowered, str) else lowered)
                for result in operation.results:
                    self._parts[result.name] = [next(parts) for _ in part_types(result.type)]
            except Unsupported as error:
                if error.finding.file:
                    raise
                raise Unsupported(str(error), locations.stack(operation.location)) from None
