"""Loops, branches and calls: the scf, func and scope dialects."""

from itertools import product
from typing import Any

import numpy as np

from compiler.ir import syntax
from reference import printing
from reference.core import Core
from reference.dialects import library, tensor
from reference.errors import Fault
from reference.steps import Step, runs
from reference.types import Array


def _share(core: Core, step: Step, iterations: range) -> range:
    """A loop that is mapped to the vector cores gives each its own iteration."""
    if core.team.size > 2 and "sub_block" in step.attributes.get("mapping", ""):
        return iterations[core.member - 1 :: core.team.size - 1]
    return iterations


@runs("scf.for", aliases=True)
def for_loop(core: Core, step: Step, start: Array, stop: Array, stride: Array, *carried: Any) -> Any:
    if stride <= 0 and start < stop:
        raise Fault("limit", f"The loop from {start} to {stop} never ends, since its step is {stride}.")
    values = list(carried)
    for index in _share(core, step, range(int(start), int(stop), max(int(stride), 1))):
        values = core.region(step.regions[0], [np.array(index, start.dtype), *values])
    return values


@runs("scf.while", aliases=True)
def while_loop(core: Core, step: Step, *carried: Any) -> Any:
    values = list(carried)
    while True:
        condition, *values = core.region(step.regions[0], values)
        if not condition:
            return values
        values = core.region(step.regions[1], values)


@runs("scf.if")
def branch(core: Core, step: Step, condition: Array) -> Any:
    if condition.ndim:  # in a region that runs for all elements at once
        both = [core.region(region, []) for region in step.regions]
        return [np.where(condition, chosen, other) for chosen, other in zip(*both, strict=True)]
    region = step.regions[0 if condition else 1]
    return core.region(region, []) if region else []


@runs("scf.forall")
def for_all(core: Core, step: Step, *operands: Any) -> Any:
    starts, stops, strides, shared = step.groups(operands)
    bounds = step.mixed("staticLowerBound", starts), step.mixed("staticUpperBound", stops)
    axes = [range(*each) for each in zip(*bounds, step.mixed("staticStep", strides), strict=True)]
    outputs = dict(zip(step.body.arguments[len(axes) :], map(np.array, shared), strict=True))
    assert step.body.end is not None
    for index in product(_share(core, step, axes[0]), *axes[1:]):
        core.region(step.regions[0], [*map(np.array, index), *outputs.values()])
        for insert in step.body.end.body.steps:
            values = [core.values[name] for name in insert.operands]
            tensor.put_slice(insert, outputs[insert.operands[1]], core.read(values[0]), values)
    return list(outputs.values())


@runs("scf.parallel")
def parallel(core: Core, step: Step, *operands: Any) -> None:
    starts, stops, strides, _ = step.groups(operands)
    for index in product(*(range(*map(int, each)) for each in zip(starts, stops, strides, strict=True))):
        core.region(step.regions[0], [*map(np.array, index)])


@runs("scf.reduce")
def end_of_parallel(core: Core, step: Step) -> None:
    """Only without operands."""


@runs("scf.execute_region", "scope.scope", "memref.alloca_scope")
def scope(core: Core, step: Step) -> Any:
    return core.region(step.regions[0], [])


@runs("func.call", "tt.call", aliases=True)
def call(core: Core, step: Step, *arguments: Any) -> Any:
    name = syntax.symbol(step.attributes["callee"])
    callee = core.run.module.symbol(name)
    if callee.regions[0]:
        return core.call(callee, arguments)
    routine = library.find(name)
    assert routine is not None
    kinds = zip(arguments, step.operand_types, strict=True)
    return routine(core, step, *(value if kind.buffer else core.read(value) for value, kind in kinds))


@runs("cf.assert", "hfusion.assert")
def check(core: Core, step: Step, condition: Array) -> None:
    printing.check(condition, step.string("msg"))


@runs("builtin.unrealized_conversion_cast", aliases=True)
def unchanged(core: Core, step: Step, *values: Any) -> Any:
    return values


@runs("annotation.mark", "tt.annotation", "llvm.intr.assume", "symbol.bind_symbolic_shape", aliases=True)
@runs("gpu.barrier", "hfusion.barrier")
def no_effect(core: Core, step: Step, *operands: Any) -> None:
    """Hints are for the compiler, and operations here already run in order."""
