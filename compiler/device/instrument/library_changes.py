"""Every change that only the vendor's operator library gets. None changes what a template computes."""

import re

import llvmlite.binding as llvm

from compiler.device import host
from compiler.device.errors import Unsupported
from compiler.device.instrument.abi import UNOPTIMISED, HostCode, string_constant
from compiler.device.instrument.function import Instrumented
from compiler.device.llvm.instructions import SYMBOL, Instruction
from compiler.device.llvm.module import Function, parse

NO_DESCRIPTOR = "@npubolt.no_descriptor"
_PROCESSOR = re.compile(r'"target-(?:cpu|features)"="[^"]*"')
_UB_NULL = "addrspacecast (ptr addrspace(10) inttoptr (i64 -1 to ptr addrspace(10)) to"
_PRINTF = re.compile(r"@_ZN3cceL?6printf")
_PRINT_BUFFER = ("@_mlir_ciface_init_debug", "@_mlir_ciface_finish_debug")


def instrument(bitcode: bytes) -> dict[str, str]:
    """The library's functions, constants and types as LLVM text, by the token with which other text refers to them."""
    module = parse(_in_registers(bitcode).replace(_UB_NULL, "inttoptr (i64 -1 to"))
    items = module.types | {NO_DESCRIPTOR: f"{NO_DESCRIPTOR} = internal global [32 x i64] zeroinitializer"}
    variables = {each.symbol for each in module.globals.values() if not each.is_constant}
    for symbol, space, is_constant, initializer in module.globals.values():
        if is_constant:
            items[symbol] = f"{symbol} = private addrspace({space}) constant {initializer}"
    for function in module.functions.values():
        if not function.symbol.startswith("@llvm."):  # LLVM declares its own intrinsics
            items |= _defined(function, variables)
    return items


def _in_registers(bitcode: bytes) -> str:
    """The bitcode is unoptimised. With its locals in registers it is half the size."""
    # LLVM aborts on a function that names the device's processor.
    module = llvm.parse_assembly(_PROCESSOR.sub("", str(llvm.parse_bitcode(bitcode))))
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    host.run_passes(passes, module)
    return str(module)


def _defined(function: Function, variables: set[str]) -> dict[str, str]:
    """Templates compile quickly without optimisation, and spend their time in the simulator anyway."""
    symbol, code, items = function.symbol, HostCode(), {}
    try:
        if _PRINTF.match(symbol):
            _print_at_once(code, function)
        elif symbol.startswith(_PRINT_BUFFER):
            code.statement("ret void")
        elif function.blocks:
            code = _Template(function, variables)
            code.rewrite_body()
        else:
            raise Unsupported("the vendor's operator library declares it but does not define it")
    except Unsupported as error:  # reaching it is a finding
        code, reason = HostCode(), f"{symbol}.missing"
        items[reason] = string_constant(reason, f"{symbol[1:]}, but {error}\0".encode())
        code.intrinsic("MISSING", code.to_word(reason, "ptr"))
        code.statement("unreachable")
    return items | {symbol: code.define(symbol, function.result, function.parameters, UNOPTIMISED)}


def _print_at_once(code: HostCode, function: Function) -> None:
    """The device's printf fills a buffer that the CANN runtime decodes."""
    pattern, *values = function.parameters
    is_signed = "Jh" not in function.symbol and "Jt" not in function.symbol
    words = [
        code.resize(value, kind, "i64", signed=is_signed) if kind.startswith("i") else code.to_word(value, kind)
        for kind, value in values
    ]
    code.intrinsic(
        "PRINTF", code.to_word(pattern.value, pattern.type), code.to_word(code.spill("values", words), "ptr")
    )
    code.statement("ret void")


class _Template(Instrumented):
    def __init__(self, function: Function, variables: set[str]) -> None:
        super().__init__(function)
        self._variables = variables

    def rewrite(self, instruction: Instruction) -> None:
        if "@" in instruction.rest and (used := self._variables.intersection(re.findall(SYMBOL, instruction.rest))):
            raise Unsupported(f"it uses the variable {min(used)[1:]}, whose place only the vendor's linker knows")
        if instruction.opcode == "getelementptr" and "%struct.memref_t" in instruction.rest:
            instruction = self._guarded(instruction)
        super().rewrite(instruction)

    def _guarded(self, field: Instruction) -> Instruction:
        """Templates read the fields of optional operands that are null, and then ignore them."""
        (kind, _), (_, base), *indices = field.operands()
        if base in self.allocated:
            return field
        guarded = self.value(f"select i1 {self.value(f'icmp eq ptr {base}, null')}, ptr {NO_DESCRIPTOR}, ptr {base}")
        return Instruction(field.result, field.opcode, ", ".join([kind, f"ptr {guarded}", *map(str, indices)]))
