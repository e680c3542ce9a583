"""Stands in for the closed hivmc: final HIVM to device LLVM IR of the kind that later compilers make themselves."""

from collections.abc import Iterable

from compiler.device.lowering import arith, control, hivm, llvm, memref
from compiler.device.lowering.function import Unit
from compiler.ir.locations import Locations
from compiler.ir.nodes import Module

_RULES = arith.rules | control.rules | hivm.rules | llvm.rules | memref.rules


def lower(module: Module, functions: Iterable[str]) -> str:
    """Those functions, and all that they call. The module has no structured control flow, affine maps or subviews."""
    unit = Unit(module.symbols(), Locations(module.aliases), _RULES)
    for name in functions:
        unit.function(name)
    return "\n\n".join([*unit.members.values(), str(unit.debug)]) + "\n"
