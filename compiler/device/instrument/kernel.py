"""What a kernel's own functions get beyond the library's: sites, the tracking of scalars, and total arithmetic."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from compiler.device.errors import Unsupported
from compiler.device.instrument import helpers, templates
from compiler.device.instrument.abi import CORE
from compiler.device.instrument.function import Instrumented
from compiler.device.instrument.library import Library
from compiler.device.instrument.origins import DEFINED, Origins
from compiler.device.llvm import places
from compiler.device.llvm.code import bits
from compiler.device.llvm.instructions import (
    ADDRESS_SPACES,
    DEVICE_INTRINSIC,
    SYMBOL,
    Access,
    Call,
    Instruction,
    Typed,
    typed,
)
from compiler.device.llvm.module import Function, Module
from compiler.device.sites import BRANCH, Sites, access_kind, intrinsic_kind
from compiler.executable import Operand
from compiler.ir import syntax

# A pointer to GM carries the number of its tensor above these bits.
_ADDRESS_MASK = (1 << 48) - 1
_GRID_PROGRAM = 4


class KernelModule:
    """Instruments the functions that are asked for, and all that they call."""

    def __init__(
        self,
        module: Module,
        library: Library,
        sites: Sites,
        signatures: Mapping[str, Sequence[Operand]],
        *,
        loops: bool,
    ) -> None:
        """`signatures` has the operands of each template, as final HIVM declares it. `loops` is whether the kernel
        loops over programs."""
        self.loops = loops
        self.module, self.library, self.sites, self.signatures = module, library, sites, signatures
        self.has_scalar_loops = False
        """Only loops over memory repay the time that optimisation takes."""
        self._functions = {syntax.symbol(each.symbol): each for each in module.functions.values() if each.blocks}
        self._symbols: dict[str, str] = {}
        self._definitions: dict[str, str] = {}
        self._strings = b""

    def defined(self, name: str) -> Function | None:
        return self._functions.get(name)

    def function(self, function: Function) -> str:
        """The symbol of its host code. They are numbered, because the user's names may be anything."""
        if function.symbol not in self._symbols:
            symbol = self._symbols[function.symbol] = f"@kernel.{len(self._symbols)}"
            self._definitions[symbol] = _KernelFunction(self, function).finished(symbol)
        return self._symbols[function.symbol]

    def constant(self, symbol: str) -> str:
        """What stands for a global."""
        if symbol not in self._symbols:
            if (data := self.module.globals.get(symbol)) is None or data.text is None:
                raise Unsupported(f"it takes the address of {syntax.symbol(symbol)}, which is no string")
            address = f"getelementptr (i8, ptr {helpers.STRINGS}, i64 {len(self._strings)})"
            moved = f"addrspacecast (ptr {address} to ptr addrspace({data.space}))"
            self._symbols[symbol] = moved if data.space else address
            self._strings += data.text + b"\0"
        return self._symbols[symbol]

    def definitions(self) -> dict[str, str]:
        return self.module.types | self._definitions | helpers.strings(self._strings)


def _program_counter(function: Function) -> Instruction | None:
    """The variable of the loop that starts at the core's own number."""
    own: set[str | None] = set()
    for each in function.instructions():
        if f"{DEVICE_INTRINSIC}GET.BLOCK.IDX(" in each.rest:
            own.add(each.result)
        elif each.opcode in ("trunc", "phi") and own.intersection(each.locals()):
            if each.opcode == "phi":
                return each
            own.add(each.result)
    return None


class _KernelFunction(Instrumented):
    def __init__(self, unit: KernelModule, function: Function) -> None:
        super().__init__(function)
        self._unit = unit
        loaded = {each.result for each in function.instructions() if each.result and self._loads(each)}
        self._origins = Origins(self, function, loaded)
        self._counter = _program_counter(function) if unit.loops else None
        self._reached: Typed | None = None

    def finished(self, symbol: str) -> str:
        self.rewrite_body()
        return self.define(symbol, self.function.result, self.function.parameters, "nounwind")

    def rewrite(self, instruction: Instruction) -> None:
        if instruction is self._counter:
            self._reached = Typed(typed(instruction.rest).type, instruction.result or "")
        elif self._reached and instruction.opcode != "phi":  # so that findings name the program of the grid
            index, self._reached = self.resize(self._reached.value, self._reached.type, "i32"), None
            self.statement(f"store i32 {index}, ptr {self.frame(_GRID_PROGRAM)}")
        try:
            self._rewrite(self._with_our_constants(instruction))
        except Unsupported as error:
            if error.finding.file:
                raise
            raise Unsupported(str(error), self._unit.sites.stack(self._place(instruction))) from None
        self._origins.derive(instruction)

    def is_on_stack(self, access: Access) -> bool:
        """Only a whole variable. Any other pointer without an address space is checked as one to GM."""
        variable = self.allocated.get(access.pointer.value)
        return variable is not None and variable.operands()[0].type == access.type

    def may_point(self, cast: Instruction) -> bool:
        source, target = cast.cast()
        spaces = {source.space, source._replace(type=target).space}
        return cast.opcode == "inttoptr" or spaces <= {0, ADDRESS_SPACES["gm"]}

    def access(self, instruction: Instruction, memory: str, width: int, address: str, stored: str | None) -> str:
        names = instruction.locals()
        data = names[:1] if stored and self._first_operand(instruction).startswith("%") else []
        site = self._site(instruction, access_kind(memory, stores=bool(stored)))
        word = self._origins.site_word(site, data, names[len(data) :])
        self._unit.has_scalar_loops |= bool(stored) and len(self.function.blocks) > 1
        if memory == "GM":
            self.statement(f"store i64 {word}, {CORE}")
            value = super().access(instruction, memory, width, address, stored)
            origin = DEFINED if stored else helpers.loaded_origin(self)
        elif stored:
            self.statement(
                f"call void {helpers.access_ub(width, True)}({CORE}, i64 {address}, i64 {word}, i64 {stored})"
            )
            return stored
        else:
            pair = self.value(
                f"call {helpers.LOADED} {helpers.access_ub(width, False)}({CORE}, i64 {address}, i64 {word})"
            )
            value, origin = (self.value(f"extractvalue {helpers.LOADED} {pair}, {index}") for index in (0, 1))
        if instruction.result:
            self._origins.set(instruction.result, origin)
        return value

    def call_intrinsic(self, instruction: Instruction, name: str, words: list[str]) -> str:
        if kind := intrinsic_kind(name):
            self._enter(self._site(instruction, kind), addresses=instruction.locals())
        return super().call_intrinsic(instruction, name, words)

    def call_function(self, instruction: Instruction, call: Call) -> None:
        name, unit = syntax.symbol(call.callee), self._unit
        if name in unit.signatures:
            self._call_template(instruction, name, call)
        elif function := unit.defined(name):
            super().call_function(instruction, call._replace(callee=unit.function(function)))
        elif unit.library.parameters(call.callee) == [each.type for each in call.arguments]:
            self._enter(self._site(instruction, name), data=instruction.locals())
            super().call_function(instruction, call)
        else:
            raise Unsupported(f"it calls {name}, which the vendor's operator library does not have for this core")

    def _rewrite(self, instruction: Instruction) -> None:
        """Idle lanes hold anything, so no value may let LLVM assume that code is never reached."""
        match instruction.opcode:
            case "shl" | "lshr" | "ashr":
                kind, left, right = instruction.binary()
                shifted = self.value(f"{instruction.opcode} {kind} {left}, {right}")
                emptied = self.value(f"ashr {kind} {left}, {bits(kind) - 1}") if instruction.opcode == "ashr" else "0"
                in_range = self.value(f"icmp ult {kind} {right}, {bits(kind)}")
                self.statement(f"{instruction.result} = select i1 {in_range}, {kind} {shifted}, {kind} {emptied}")
            case "fptosi" | "fptoui":
                source, kind = instruction.cast()
                self.statement(f"{instruction.result} = call {kind} @llvm.{instruction.opcode}.sat({source})")
            case "ptrtoint" if (cast := instruction.cast())[0].space == ADDRESS_SPACES["gm"]:
                address = self.value(f"and i64 {self.to_word(cast[0].value, cast[0].type)}, {_ADDRESS_MASK}")
                self.result_is(instruction, cast[1], self.resize(address, "i64", cast[1]))
            case "getelementptr" if instruction.operands()[1].value in self.allocated:
                raise Unsupported("it has an array on the scalar unit's stack")
            case "br" | "switch" if (origin := self._origins.of(self._first_operand(instruction))) != DEFINED:
                site = self._origins.site_word(self._site(instruction, BRANCH), addresses=instruction.locals())
                self.statement(f"call void {helpers.CHECK_BRANCH}({CORE}, i8 {origin}, i64 {site})")
                super().rewrite(instruction)
            case _:
                super().rewrite(instruction)

    def _call_template(self, instruction: Instruction, name: str, call: Call) -> None:
        given = templates.grouped(name, self._unit.signatures[name], call.arguments)
        data = [part.value for each in given if not each.operand.space for part in each.parts]
        addresses = [part.value for each in given if each.operand.space for part in each.parts]
        self._enter(self._site(instruction, name, self._unit.signatures[name]), data, addresses)
        templates.call(self, self._unit.library, name, given)

    def _loads(self, instruction: Instruction) -> bool:
        if instruction.opcode == "load":
            return not instruction.rest.startswith("atomic ") and not self.is_on_stack(instruction.access())
        return instruction.opcode == "call" and f"{DEVICE_INTRINSIC}LD.DEV." in instruction.rest

    def _with_our_constants(self, instruction: Instruction) -> Instruction:
        callee_ends = instruction.rest.find("(", instruction.rest.find("@")) if instruction.opcode == "call" else 0
        if "@" not in (operands := instruction.rest[callee_ends:]):
            return instruction
        operands = re.sub(SYMBOL, lambda symbol: self._unit.constant(symbol[0]), operands)
        return replace(instruction, rest=instruction.rest[:callee_ends] + operands)

    def _first_operand(self, instruction: Instruction) -> str:
        call = instruction.call() if instruction.opcode == "call" else None
        return (call.arguments if call else instruction.operands())[0].value

    def _enter(self, site: int, data: Sequence[str] = (), addresses: Sequence[str] = ()) -> None:
        """From here on, the simulator attributes what happens to this site."""
        self.statement(f"store i64 {self._origins.site_word(site, data, addresses)}, {CORE}")

    def _site(self, instruction: Instruction, kind: str, operands: Sequence[Operand] = ()) -> int:
        return self._unit.sites.add(kind, self._place(instruction), operands)

    def _place(self, instruction: Instruction) -> places.Place:
        return places.read(self._unit.module.metadata, instruction.debug)
