"""Maps a kernel's object code into this process, bound to the core's intrinsics."""

import itertools
from functools import cache

import llvmlite.binding as llvm

from compiler.executable import IMPORT_PREFIX, ObjectCode
from simulator import native

_numbers = itertools.count()


class MissingIntrinsic(Exception):
    """The code calls an instruction that the core does not have."""


@cache
def linker() -> llvm.LLJIT:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(use_jit_link=True)


def load(code: ObjectCode, exports: list[str], core: native.Library) -> llvm.ResourceTracker:
    """The result gives the address of each export by name. The code stays mapped while it lives."""
    builder = llvm.JITLibraryBuilder().add_object_img(code.code).add_current_process()
    for name in code.intrinsics:
        address = int(native.ffi.cast("uintptr_t", core.npubolt_instruction(name.encode())))
        if not address:
            raise MissingIntrinsic(name)
        builder.import_symbol(IMPORT_PREFIX + name, address)
    for name in exports:
        builder.export_symbol(name)
    return builder.link(linker(), f"kernel{next(_numbers)}")
