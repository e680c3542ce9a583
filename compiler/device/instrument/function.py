"""The changes that every function gets, a kernel's and the operator library's alike."""

import re

from compiler.device.errors import Unsupported
from compiler.device.instrument import helpers
from compiler.device.instrument.abi import CORE, OPERAND_WORDS, HostCode
from compiler.device.llvm.code import fits_word, storage_bits
from compiler.device.llvm.instructions import ADDRESS_SPACES, DEVICE_INTRINSIC, Access, Call, Instruction, Typed
from compiler.device.llvm.module import Function

MEMORIES = {ADDRESS_SPACES["gm"]: "GM", ADDRESS_SPACES["ub"]: "UB"}
"""Those that the scalar unit can reach."""
_DIVISIONS = {"sdiv", "srem", "udiv", "urem"}
_COMPUTING = """add sub mul and or xor shl lshr ashr fadd fsub fmul fdiv frem fneg icmp fcmp select phi freeze br switch
    ret unreachable alloca getelementptr insertvalue extractvalue insertelement extractelement shufflevector bitcast
    trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp ptrtoint"""
_HARMLESS = set(_COMPUTING.split())
_HINTS = ("@llvm.lifetime.", "@llvm.assume", "@llvm.dbg.", "@llvm.experimental.noalias")
_COMPILER_BARRIER = re.compile(r'void asm sideeffect "", "(~\{memory\})?"\(\)')
_PAST_THE_CACHE = re.compile(r"(LD|ST)\.DEV\.[us](\d+)")


class Instrumented(HostCode):
    """Raises Unsupported for what could touch memory behind the simulator's back."""

    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function
        self.allocated = {each.result: each for each in function.instructions() if each.opcode == "alloca"}

    def rewrite_body(self) -> None:
        for block in self.function.blocks:
            if block.label:
                self.label(f"%{block.label}")
            for instruction in block.instructions:
                self.rewrite(instruction)

    def rewrite(self, instruction: Instruction) -> None:
        match instruction.opcode:
            case opcode if opcode in _HARMLESS:
                self.statement(str(instruction))
            case "load" | "store":
                self._rewrite_access(instruction)
            case "call" if _COMPILER_BARRIER.match(instruction.rest):
                pass
            case "call":
                self._rewrite_call(instruction)
            case opcode if opcode in _DIVISIONS:
                self._rewrite_division(instruction)
            case "inttoptr" | "addrspacecast" if self.may_point(instruction):
                self.statement(str(instruction))
            case opcode:
                raise Unsupported(f"its LLVM IR has a `{opcode}` that the simulator cannot follow")

    def is_on_stack(self, access: Access) -> bool:
        return access.pointer.space == 0

    def may_point(self, cast: Instruction) -> bool:
        """Whether accesses through the result are checked, or there are none."""
        uses = (each for each in self.function.instructions() if cast.result in each.locals())
        return cast.opcode == "inttoptr" and (cast.cast()[1] != "ptr" or all(use.opcode == "ptrtoint" for use in uses))

    def access(self, instruction: Instruction, memory: str, width: int, address: str, stored: str | None) -> str:
        """Values are words."""
        if stored:
            return self.intrinsic(f"STORE.{memory}.b{width}", address, stored)
        if (memory, width) == ("GM", 8):
            return self.value(f"call i64 {helpers.LOAD_BYTE}({CORE}, i64 {address})")
        return self.intrinsic(f"LOAD.{memory}.b{width}", address)

    def call_intrinsic(self, instruction: Instruction, name: str, words: list[str]) -> str:
        return self.intrinsic(name, *words)

    def call_function(self, instruction: Instruction, call: Call) -> None:
        self._emit_call(instruction, call, [CORE])

    def result_is(self, instruction: Instruction, kind: str, value: str) -> None:
        self.statement(f"{instruction.result} = bitcast {kind} {value} to {kind}")

    def _rewrite_access(self, instruction: Instruction) -> None:
        if instruction.rest.startswith("atomic "):
            raise Unsupported(f"its LLVM IR has an atomic {instruction.opcode}, which the scalar unit lacks")
        kind, pointer, stored = access = instruction.access()
        if self.is_on_stack(access):
            self.statement(str(instruction))
            return
        space = pointer.space or ADDRESS_SPACES["gm"]
        if space not in MEMORIES:
            name = next((name for name, number in ADDRESS_SPACES.items() if number == space), f"address space {space}")
            raise Unsupported(f"the scalar unit cannot reach {name}, as a {instruction.opcode} would have it")
        if not fits_word(kind):
            raise Unsupported(f"the scalar unit cannot {instruction.opcode} a {kind}")
        address = self.to_word(pointer.value, pointer.type)
        word = self.access(
            instruction, MEMORIES[space], storage_bits(kind), address, stored and self.to_word(stored, kind)
        )
        if not stored:
            self.result_is(instruction, kind, self.from_word(word, kind))

    def _rewrite_division(self, instruction: Instruction) -> None:
        kind, left, right = instruction.binary()
        if right.isdigit() and int(right):
            self.statement(str(instruction))
        else:
            self.result_is(instruction, kind, self.divide(instruction.opcode, kind, left, right))

    def _rewrite_call(self, instruction: Instruction) -> None:
        if (call := instruction.call()) is None:
            raise Unsupported("it holds inline assembly or a call through a pointer, which the simulator cannot follow")
        if call.callee.startswith(DEVICE_INTRINSIC):
            self._rewrite_intrinsic(instruction, call)
        elif call.callee == "@llvm.trap":
            self.call_intrinsic(instruction, "TRAP", [])
        elif not call.callee.startswith("@llvm."):
            self.call_function(instruction, call)
        elif not call.callee.startswith(_HINTS):
            pointers = (each for each in call.arguments if each.space is not None)
            if not all(self.is_on_stack(Access("", each, None)) for each in pointers):
                raise Unsupported(f"it gives {call.callee[1:]} a pointer, where the simulator cannot follow")
            self._emit_call(instruction, call, [])

    def _rewrite_intrinsic(self, instruction: Instruction, call: Call) -> None:
        name = call.callee.removeprefix(DEVICE_INTRINSIC)
        types = [each.type for each in call.arguments] + ([call.type] if instruction.result else [])
        if len(call.arguments) > OPERAND_WORDS or not all(map(fits_word, types)):
            raise Unsupported(f"the simulator has no instruction {name}")
        words = [self.to_word(each.value, each.type) for each in call.arguments]
        if uncached := _PAST_THE_CACHE.match(name):  # the simulator has no cache, so these are as any other
            *stored, base, offset = words
            address = self.value(f"add i64 {base}, {offset}")
            word = self.access(instruction, "GM", int(uncached[2]), address, next(iter(stored), None))
        else:
            word = self.call_intrinsic(instruction, name, words)
        if instruction.result:
            self.result_is(instruction, call.type, self.from_word(word, call.type))

    def _emit_call(self, instruction: Instruction, call: Call, first: list[str]) -> None:
        arguments: list[str | Typed] = [*first, *call.arguments]
        text = f"call {call.type} {call.callee}({', '.join(map(str, arguments))})"
        self.statement(f"{instruction.result} = {text}" if instruction.result else text)
