"""The fields that stand for a buffer in LLVM IR. Offsets and strides count elements."""

from typing import NamedTuple

from compiler.device.llvm.code import Code
from compiler.ir.types import MemRef


class Descriptor(NamedTuple):
    base: str
    offset: str
    sizes: list[str]
    strides: list[str]

    def parts(self) -> list[str]:
        return [self.base, self.offset, *self.sizes, *self.strides]


def laid_out(code: Code, kind: MemRef, base: str, dynamic_sizes: list[str]) -> Descriptor:
    """A buffer with the layout of its type, and row-major where that says nothing."""
    dynamic = iter(dynamic_sizes)
    sizes = [next(dynamic) if size is None else str(size) for size in kind.shape]
    strides: list[str] = []
    for axis in reversed(range(kind.rank)):
        if kind.strides and kind.strides[axis] is not None:
            strides.insert(0, str(kind.strides[axis]))
        else:
            strides.insert(0, code.value(f"mul i64 {strides[0]}, {sizes[axis + 1]}") if strides else "1")
    return Descriptor(base, str(kind.offset or 0), sizes, strides)
