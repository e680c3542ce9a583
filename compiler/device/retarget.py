"""Every change that we make to the vendor's operator library, so that it compiles for the host and runs on the
simulator. None changes what a template computes."""

import re
from collections.abc import Iterator

import llvmlite.binding as llvm

from compiler.device import host
from compiler.device.abi import CORE, Code, storage_bits
from compiler.ir.syntax import split

# Templates compile quickly without optimisation, and spend their time in the intrinsics anyway.
_TEMPLATE = "noinline nounwind optnone"
_SHIM = "alwaysinline nounwind"
_MEMORIES = {"1": "GM", "6": "UB"}
_NO_DESCRIPTOR = "no_descriptor"

_DEFINITION = re.compile(
    r"^define [^@]*?(void|i\d+|half|bfloat|float|ptr(?: addrspace\(\d+\))?|[%{\[].*?) "
    r"@([\w.]+)\((.*)\).*\{\n((?s:.*?))^\}",
    re.M,
)
_DECLARATION = re.compile(r"^declare (?:dso_local )?(.*?) @([\w.]+)\((.*)\)", re.M)
_DATA = re.compile(r'^(%[\w.]+|%"[^"]+"|@[\w.]+) = .*', re.M)
_PROCESSOR = re.compile(r'"target-(?:cpu|features)"="[^"]*"')
# Hints for the device's compiler, which only slow down ours.
_HINTS = [
    re.compile(r"^  call void @llvm\.lifetime\..*\n", re.M),
    re.compile(r", ![a-z][^\n]*| #\d+| +; preds[^\n]*"),
    re.compile(
        r" (?:noundef|signext|zeroext|immarg|readonly|writeonly|captures\(none\)|nonnull|dereferenceable\(\d+\))"
    ),
]
_UB_NULL = "addrspacecast (ptr addrspace(10) inttoptr (i64 -1 to ptr addrspace(10)) to"
_CALL = re.compile(r"(call [^@\n]*@)(llvm\.hivm\.|(?!llvm\.))([\w.]+)\((\)?)")
_LOAD = re.compile(r"= load (?:volatile )?(\w+), (ptr addrspace\(([16])\) %[\w.]+), align \d+")
_STORE = re.compile(r"store (?:volatile )?(\w+) (\S+), (ptr addrspace\(([16])\) %[\w.]+), align \d+")
_DIVISION = re.compile(r"= ([su](?:div|rem)) (?:exact )?(i\d+) (\S+), (%[\w.]+)")
_DESCRIPTOR_FIELD = re.compile(r"^  (%[\w.]+) = getelementptr inbounds (%struct\.memref_t[\w.]*), ptr (%[\w.]+),", re.M)
_ALLOCA = re.compile(r"^  (%[\w.]+) = alloca ", re.M)


def retarget(bitcode: bytes) -> dict[str, str]:
    """The library's functions, constants and types as LLVM text, by the name with which other text refers to them."""
    text = _in_registers(bitcode)
    for hint in _HINTS:
        text = hint.sub("", text)
    text = text.replace(_UB_NULL, "inttoptr (i64 -1 to")
    items = {match[1]: match[0] for match in _DATA.finditer(text)} | dict(_helpers())
    for result, name, parameters in _DECLARATION.findall(text):
        items |= _declared(result, name, split(parameters))
    for result, name, parameters, body in _DEFINITION.findall(text):
        items[f"@{name}"] = _defined(result, name, split(parameters), body)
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


def _defined(result: str, name: str, parameters: list[str], body: str) -> str:
    code = Code()
    if name.startswith("_ZN3cce6printf"):
        # The device's printf fills a buffer that the CANN runtime decodes. Ours formats at once.
        (_, pattern), *values = (parameter.rsplit(" ", 1) for parameter in parameters)
        array = code.value(f"alloca [{len(values)} x i64]")
        for index, (kind, value) in enumerate(values):
            word = (
                code.to_word(value, kind)
                if kind == "float"
                else code.resize(value, kind, "i64", signed="Jh" not in name and "Jt" not in name)
            )
            code.statement(f"store i64 {word}, ptr {code.value(f'getelementptr i64, ptr {array}, i64 {index}')}")
        code.intrinsic("PRINTF", code.to_word(pattern, "ptr addrspace(1)"), code.to_word(array, "ptr"))
        code.statement("ret void")
    elif name.startswith(("_mlir_ciface_init_debug", "_mlir_ciface_finish_debug")):
        code.statement("ret void")  # they only set up that buffer
    else:
        code.lines.append(_rewritten(body))
    return code.define(name, result, parameters, _TEMPLATE)


def _rewritten(body: str) -> str:
    # Scalar accesses to GM and UB go through the simulator, which checks them.
    body = _LOAD.sub(lambda load: f"= call {load[1]} @load.{_MEMORIES[load[3]]}.{load[1]}({load[2]})", body)
    body = _STORE.sub(
        lambda store: f"call void @store.{_MEMORIES[store[4]]}.{store[1]}({store[3]}, {store[1]} {store[2]})", body
    )
    body = _DIVISION.sub(r"= call \2 @\1.\2(\2 \3, \2 \4)", body)
    body = _CALL.sub(lambda call: f"{call[1]}{'hivm.' if call[2] else ''}{call[3]}({CORE}{call[4] or ', '}", body)
    local = set(_ALLOCA.findall(body))

    def guard(field: re.Match[str]) -> str:
        # Templates read the fields of optional operands that are null, and then ignore them.
        result, kind, base = field.groups()
        if base in local:
            return field[0]
        name = f"%guard{field.start()}"
        return (
            f"  {name}.null = icmp eq ptr {base}, null\n"
            f"  {name} = select i1 {name}.null, ptr @{_NO_DESCRIPTOR}, ptr {base}\n"
            f"  {result} = getelementptr inbounds {kind}, ptr {name},"
        )

    return _DESCRIPTOR_FIELD.sub(guard, body)


def _declared(result: str, name: str, types: list[str]) -> dict[str, str]:
    if name.startswith("llvm.") and not name.startswith("llvm.hivm."):
        return {}  # LLVM declares its own intrinsics
    code = Code()
    parameters = [f"{kind} %a{index}" for index, kind in enumerate(types)]
    if name.startswith("llvm.hivm."):
        words = [code.to_word(f"%a{index}", kind) for index, kind in enumerate(types)]
        word = code.intrinsic(name.removeprefix("llvm.hivm."), *words)
        code.statement("ret void" if result == "void" else f"ret i64 {word}")
        name = name.removeprefix("llvm.")
        return {f"@{name}": code.define(name, result, parameters, _SHIM)}
    # A few functions are declared and never defined. Reaching one is a finding.
    code.intrinsic("MISSING", code.to_word(f"@name.{name}", "ptr"))
    code.statement("unreachable")
    return {
        f"@{name}": code.define(name, result, parameters, _TEMPLATE),
        f"@name.{name}": f'@name.{name} = private constant [{len(name) + 1} x i8] c"{name}\\00"',
    }


def _helpers() -> Iterator[tuple[str, str]]:
    yield f"@{_NO_DESCRIPTOR}", f"@{_NO_DESCRIPTOR} = internal global [32 x i64] zeroinitializer"
    for kind in ("i8", "i16", "i32", "i64", "half", "bfloat", "float"):
        for space, memory in _MEMORIES.items():
            pointer, access = f"ptr addrspace({space})", f"{memory}.b{storage_bits(kind)}"
            code = Code()
            word = code.intrinsic(f"LOAD.{access}", code.to_word("%at", pointer))
            code.statement(f"ret {kind} {code.from_word(word, kind)}")
            yield f"@load.{memory}.{kind}", code.define(f"load.{memory}.{kind}", kind, [f"{pointer} %at"], _SHIM)
            code = Code()
            code.intrinsic(f"STORE.{access}", code.to_word("%at", pointer), code.to_word("%value", kind))
            code.statement("ret void")
            parameters = [f"{pointer} %at", f"{kind} %value"]
            yield f"@store.{memory}.{kind}", code.define(f"store.{memory}.{kind}", "void", parameters, _SHIM)
    for kind in ("i8", "i16", "i32", "i64"):
        for operation in ("sdiv", "srem", "udiv", "urem"):
            code = Code()
            code.statement(f"ret {kind} {code.divide(operation, kind, '%a', '%b')}")
            yield f"@{operation}.{kind}", code.define(f"{operation}.{kind}", kind, [f"{kind} %a", f"{kind} %b"], _SHIM)
