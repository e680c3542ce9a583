"""The checks that need a branch, as functions to inline, so that no block of the code around them has to be split."""

from collections.abc import Iterator

from compiler.device.instrument.abi import CORE, INLINED, HostCode, string_constant

LOAD_BYTE = "@npubolt.load_byte"
"""From GM, or from the kernel's strings, which newer templates read as if they lay there."""
STRINGS, STRINGS_SIZE = "@npubolt.strings", "@npubolt.strings_size"
CHECK_BRANCH = "@npubolt.check_branch"
LOADED = "{ i64, i8 }"
"""A word and its origin."""
_LIKELY = '!prof !{!"branch_weights", i32 2000, i32 1}'
_UB_LIMIT, _UB, _LOADED_BYTE = 1, 2, 6


def access_ub(width: int, stores: bool) -> str:
    """Takes the address, the site's word, and any word to store."""
    return f"@npubolt.{'store' if stores else 'load'}_ub.b{width}"


def strings(content: bytes) -> dict[str, str]:
    return {
        STRINGS: string_constant(STRINGS, content),
        STRINGS_SIZE: f"{STRINGS_SIZE} = private constant i64 {len(content)}",
    }


def loaded_origin(code: HostCode) -> str:
    """After a load by the simulator."""
    return code.value(f"load i8, ptr {code.value(f'getelementptr i8, {CORE}, i64 {_LOADED_BYTE}')}")


def definitions() -> Iterator[tuple[str, str]]:
    yield from strings(b"").items()
    yield LOAD_BYTE, _load_byte()
    yield CHECK_BRANCH, _check_branch()
    for width in (8, 16, 32, 64):
        yield access_ub(width, stores=False), _load_ub(width)
        yield access_ub(width, stores=True), _store_ub(width)


def _load_byte() -> str:
    code = HostCode()
    offset = code.value(f"sub i64 %address, {code.to_word(STRINGS, 'ptr')}")
    is_outside = code.value(f"icmp uge i64 {offset}, {code.value(f'load i64, ptr {STRINGS_SIZE}')}")
    code.statement(f"br i1 {is_outside}, label %global, label %string, {_LIKELY}")
    code.label("%global")
    code.statement(f"ret i64 {code.intrinsic('LOAD.GM.b8', '%address')}")
    code.label("%string")
    byte = code.value(f"load i8, ptr {code.from_word('%address', 'ptr')}")
    code.statement(f"ret i64 {code.to_word(byte, 'i8')}")
    return code.define(LOAD_BYTE, "i64", ["i64 %address"], INLINED)


def _check_branch() -> str:
    code = HostCode()
    code.statement(f"br i1 {code.value('icmp eq i8 %origin, 0')}, label %defined, label %undefined, {_LIKELY}")
    code.label("%undefined")
    code.statement(f"store i64 %site, {CORE}")
    code.intrinsic("BRANCH.UNDEFINED", code.to_word("%origin", "i8"))
    code.statement("ret void")
    code.label("%defined")
    code.statement("ret void")
    return code.define(CHECK_BRANCH, "void", ["i8 %origin", "i64 %site"], INLINED)


def _reach_ub(code: HostCode, width: int) -> str:
    """Scalar loops are common, so an aligned access below the core's `ub_limit` does not call the simulator.

    Returns the host's pointer for the block `direct`, and leaves the block `checked` open.
    """
    shift = (width // 8).bit_length() - 1
    limit, memory = (
        code.value(f"load {kind}, ptr {code.frame(at)}") for at, kind in ((_UB_LIMIT, "i64"), (_UB, "ptr"))
    )
    pointer = code.value(f"getelementptr i8, ptr {memory}, i64 %address")
    # Rotating makes a misaligned address a huge one.
    index = code.value(f"call i64 @llvm.fshr(i64 %address, i64 %address, i64 {shift})")
    inside = code.value(f"icmp ult i64 {index}, {code.value(f'lshr i64 {limit}, {shift}')}")
    code.statement(f"br i1 {inside}, label %direct, label %checked, {_LIKELY}")
    code.label("%checked")
    code.statement(f"store i64 %site, {CORE}")
    return pointer


def _load_ub(width: int) -> str:
    def give(word: str, origin: str) -> None:
        partial = code.value(f"insertvalue {LOADED} poison, i64 {word}, 0")
        code.statement(f"ret {LOADED} {code.value(f'insertvalue {LOADED} {partial}, i8 {origin}, 1')}")

    code = HostCode()
    pointer = _reach_ub(code, width)
    give(code.intrinsic(f"LOAD.UB.b{width}", "%address"), loaded_origin(code))
    code.label("%direct")
    give(code.to_word(code.value(f"load i{width}, ptr {pointer}"), f"i{width}"), "0")
    return code.define(access_ub(width, stores=False), LOADED, ["i64 %address", "i64 %site"], INLINED)


def _store_ub(width: int) -> str:
    code = HostCode()
    pointer = _reach_ub(code, width)
    code.intrinsic(f"STORE.UB.b{width}", "%address", "%word")
    code.statement("ret void")
    code.label("%direct")
    code.statement(f"store i{width} {code.from_word('%word', f'i{width}')}, ptr {pointer}")
    code.statement("ret void")
    return code.define(access_ub(width, stores=True), "void", ["i64 %address", "i64 %site", "i64 %word"], INLINED)
