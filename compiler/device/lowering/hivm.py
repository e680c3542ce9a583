"""The HIVM operations that stay operations to the end, because each is a single instruction."""

from compiler.device.errors import Unsupported
from compiler.device.llvm.descriptors import laid_out
from compiler.device.llvm.instructions import Typed
from compiler.device.lowering.function import GLOBAL_POINTER, Function, Parts, Rules, pointer_type, scalar_type
from compiler.device.lowering.memref import buffer_type
from compiler.ir import syntax
from compiler.ir.nodes import Operation
from compiler.ir.types import MemRef

rules = Rules()

_REGISTERS = {
    "hivm.hir.get_block_idx": "GET.BLOCK.IDX",
    "hivm.hir.get_block_num": "GET.BLOCK.NUM",
    "hivm.hir.get_sub_block_idx": "GET.SUBBLOCKID",
    "hivm.hir.get_sub_block_num": "GET.SUBBLOCKDIM",
}
_PIPES = {
    "PIPE_S": 0,
    "PIPE_V": 1,
    "PIPE_M": 2,
    "PIPE_MTE1": 3,
    "PIPE_MTE2": 4,
    "PIPE_MTE3": 5,
    "PIPE_ALL": 6,
    "PIPE_FIX": 10,
}
_SYNC_MODES = {"INTER_BLOCK_SYNCHRONIZATION": 0, "INTER_SUBBLOCK_SYNCHRONIZATION": 1, "INTRA_BLOCK_SYNCHRONIZATION": 2}
_COUNT_MODE_BIT = 56
# CTRL holds the type of atomic stores in bits 6-8, and their operation in bits 9-10.
_ATOMIC_TYPES = {"f32": 1, "f16": 2, "i16": 3, "i32": 4, "i8": 5, "bf16": 6}
_ATOMIC_OPERATIONS = {"add": 0, "max": 1, "min": 2}


def _pipe(operation: Operation, attribute: str) -> int:
    name = syntax.enumerator(operation.attributes[attribute])
    if name not in _PIPES:
        raise Unsupported(f"it synchronises {name}, which this chip does not have")
    return _PIPES[name]


def _set_control(function: Function, mask: int, value: int) -> None:
    others = function.value(f"and i64 {function.intrinsic('GET.CTRL', result='i64')}, {~mask}")
    function.intrinsic("SET.CTRL", function.value(f"or i64 {others}, {value}"))


@rules.lowers(*_REGISTERS)
def read_register(function: Function, operation: Operation) -> str:
    return function.intrinsic(_REGISTERS[operation.name], result="i64")


@rules.lowers("hivm.hir.pointer_cast")
def pointer_cast(function: Function, operation: Operation) -> Parts:
    addresses, sizes = ([function.scalar(value) for value in group] for group in operation.operand_groups())
    if len(addresses) != 1:
        raise Unsupported("a buffer has several addresses, between which the compiler has not chosen")
    kind = buffer_type(operation.results[0])
    return laid_out(function, kind, function.from_word(addresses[0], pointer_type(kind)), sizes).parts()


@rules.lowers("hivm.hir.bitcast")
def bitcast(function: Function, operation: Operation) -> Parts | str:
    (source,), (result,) = operation.operands, operation.results
    if isinstance(source.type, MemRef):
        return function.parts(source)
    return function.value(f"bitcast {function.typed(source)} to {scalar_type(result.type)}")


@rules.lowers("hivm.hir.set_mask_norm")
def set_mask_norm(function: Function, operation: Operation) -> None:
    _set_control(function, 1 << _COUNT_MODE_BIT, 0)


@rules.lowers("hivm.hir.set_ctrl")
def set_ctrl(function: Function, operation: Operation) -> None:
    bit = syntax.integer(operation.attributes["idx"]) % 64
    _set_control(function, 1 << bit, syntax.integer(operation.attributes["enable"]) << bit)


@rules.lowers("hivm.hir.set_atomic")
def set_atomic(function: Function, operation: Operation) -> None:
    kind, element = syntax.enumerator(operation.attributes["kind"]), operation.attributes.get("type", "")
    if kind != "none" and (kind not in _ATOMIC_OPERATIONS or element not in _ATOMIC_TYPES):
        raise Unsupported(f"it asks for an atomic {kind} of {element or 'no type'}, which this chip does not have")
    mode = 0 if kind == "none" else _ATOMIC_TYPES[element] | _ATOMIC_OPERATIONS[kind] << 3
    _set_control(function, 0b11111 << 6, mode << 6)


@rules.lowers("hivm.hir.set_flag", "hivm.hir.wait_flag")
def event(function: Function, operation: Operation) -> None:
    static = operation.attributes.get("static_event_id")
    number = syntax.enumerator(static).removeprefix("EVENT_ID") if static else function.scalar(operation.operands[0])
    name = "SET.FLAG.REG" if operation.name.endswith("set_flag") else "WAIT.FLAG.REG"
    function.intrinsic(name, _pipe(operation, "set_pipe"), _pipe(operation, "wait_pipe"), number)


@rules.lowers("hivm.hir.pipe_barrier")
def pipe_barrier(function: Function, operation: Operation) -> None:
    function.intrinsic("BARRIER", _pipe(operation, "pipe"))


@rules.lowers("hivm.hir.sync_block_set", "hivm.hir.sync_block_wait")
def cross_core_flag(function: Function, operation: Operation) -> None:
    static = operation.attributes.get("static_flag_id")
    flag = syntax.integer(static) if static else function.scalar(operation.operands[0])
    if operation.name.endswith("wait"):
        function.intrinsic("WAIT.FLAG.DEV.REG", flag)
    else:
        mode = syntax.enumerator(operation.attributes.get("tsync_instr_mode", "<INTRA_BLOCK_SYNCHRONIZATION>"))
        message = function.value(f"or i64 {function.value(f'shl i64 {flag}, 8')}, {1 | _SYNC_MODES[mode] << 4}")
        function.intrinsic("SET.CROSS.CORE", _pipe(operation, "tpipe"), message)


@rules.lowers("hivm.hir.dcci")
def flush_data_cache(function: Function, operation: Operation) -> None:
    function.intrinsic("DCCI", Typed(GLOBAL_POINTER, "null"), 1)


@rules.lowers("hivm.hir.set_ffts_base_addr", "annotation.mark")
def no_effect(function: Function, operation: Operation) -> None:
    """Cross-core flags need no memory in the simulator, and annotations are for the compiler."""
