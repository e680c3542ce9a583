"""The lowering of each operation that final HIVM can hold, a module for each dialect."""

from compiler.device.ops import arith, control, hivm, llvm, memref

RULES = arith.rules | control.rules | hivm.rules | llvm.rules | memref.rules
