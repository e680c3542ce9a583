"""Writes random kernels, each with the values that torch gives for it."""

import linecache
from dataclasses import dataclass
from textwrap import indent

import torch
import triton
import triton.language as tl

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
INTEGERS = [torch.int32, torch.int64, torch.int16, torch.int8]


@dataclass
class Term:
    source: str
    value: torch.Tensor


def tl_name(dtype):
    return "tl.int1" if dtype == torch.bool else str(dtype).replace("torch", "tl")


def jit(parameters, lines):
    """Prints the kernel, so that a failure shows it."""
    source = f"def kernel({', '.join(parameters)}):\n" + indent("\n".join(lines), "    ") + "\n"
    print(source)
    name = f"/generated/{abs(hash(source))}.py"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    scope = {"tl": tl, "__name__": __name__}
    exec(compile(source, name, "exec"), scope)
    return triton.jit(scope["kernel"])


def whole_numbers(random, shape, dtype, largest):
    """Their sums and products are exact in any order, so results can be compared bit for bit."""
    generator = torch.Generator().manual_seed(random.getrandbits(32))
    return torch.randint(-largest, largest + 1, shape, generator=generator).to(dtype).npu()


def any_numbers(random, shape, dtype):
    if not dtype.is_floating_point:
        return whole_numbers(random, shape, dtype, min(torch.iinfo(dtype).max, 2**40))
    generator = torch.Generator().manual_seed(random.getrandbits(32))
    return (torch.randn(shape, generator=generator) * 3).to(dtype).npu()


_ANY_TYPE = {
    "({} + {})": torch.add,
    "({} - {})": torch.sub,
    "({} * {})": torch.mul,
    "tl.maximum({}, {})": torch.maximum,
    "tl.minimum({}, {})": torch.minimum,
    "(tl.abs({}) - {})": lambda a, b: a.abs() - b,
}
_INTEGERS_ONLY = {
    "({} & {})": torch.bitwise_and,
    "({} | {})": torch.bitwise_or,
    "({} ^ {})": torch.bitwise_xor,
    "(~{} + {})": lambda a, b: ~a + b,
    "(({} >> 3) + ({} << 2))": lambda a, b: (a >> 3) + (b << 2),
}
_COMPARISONS = {"<": torch.lt, "<=": torch.le, ">": torch.gt, ">=": torch.ge, "==": torch.eq, "!=": torch.ne}


def condition(random, leaves, depth):
    if depth and random.random() < 0.3:
        a, b = (condition(random, leaves, depth - 1) for _ in range(2))
        symbol, function = random.choice([("&", torch.logical_and), ("|", torch.logical_or)])
        return Term(f"({a.source} {symbol} {b.source})", function(a.value, b.value))
    a, b = random.sample(leaves, 2)
    symbol, function = random.choice(list(_COMPARISONS.items()))
    return Term(f"({a.source} {symbol} {b.source})", function(a.value, b.value))


def expression(random, leaves, depth):
    """A tree of operations that are exact, or correctly rounded, in the leaves' type."""
    if depth == 0:
        return random.choice(leaves)
    a, b = expression(random, leaves, depth - 1), expression(random, leaves, random.randrange(depth))
    if random.random() < 0.25:
        mask = condition(random, leaves, 1)
        return Term(f"tl.where({mask.source}, {a.source}, {b.source})", torch.where(mask.value, a.value, b.value))
    operations = _ANY_TYPE if a.value.is_floating_point() else _ANY_TYPE | _INTEGERS_ONLY
    pattern, function = random.choice(list(operations.items()))
    return Term(pattern.format(a.source, b.source), function(a.value, b.value))
