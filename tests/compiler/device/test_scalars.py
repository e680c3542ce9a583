"""Each scalar operation that the back end lowers, against NumPy and Python's integers."""

import operator

import ml_dtypes
import numpy as np
import pytest

LANES = 256
INTEGERS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
TYPES = INTEGERS | FLOATS
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
KERNEL = """
!in = memref<{lanes}x{kind}, #hivm.address_space<gm>>
func.func @scalars(%left: !in, %right: !in, {outputs}) attributes {{hacc.entry, hivm.storage_aligned}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant {lanes} : index
  scf.for %i = %c0 to %end step %c1 {{
    %a = memref.load %left[%i] : !in
    %b = memref.load %right[%i] : !in
    {body}
  }}
  return
}}
"""


@pytest.fixture
def evaluate(compile_ir, launch):
    """Runs, in one kernel, lines of MLIR that each compute `%r` of their type from `%a` and `%b`."""

    def run(kind, cases, a, b):
        buffers = [f"memref<{LANES}x{result}, #hivm.address_space<gm>>" for _, result, _ in cases]
        body = (
            f"{text}\nmemref.store %r, %out{n}[%i] : {buffers[n]}".replace("%r", f"%r{n}").replace("%t", f"%t{n}")
            for n, (text, _, _) in enumerate(cases)
        )
        outputs = ", ".join(f"%out{n}: {buffer}" for n, buffer in enumerate(buffers))
        text = KERNEL.format(lanes=LANES, kind=kind, outputs=outputs, body="\n".join(body))
        results = [np.zeros(LANES, TYPES[result]) for _, result, _ in cases]
        assert not launch(compile_ir(text, file="k.mlir"), a, b, *results).stopped
        return results

    return run


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_cases(kind):
    """Dividing by 0 gives what dividing by 1 does, and shifting too far empties the value: neither may trap."""
    bits = int(kind[1:])

    def unsigned(function):
        return lambda a, b: function(a % 2**bits, b % 2**bits)

    signed = {
        **{"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "maxsi": max, "minsi": min},
        **{"andi": operator.and_, "ori": operator.or_, "xori": operator.xor},
        "divsi": lambda a, b: quotient(a, b or 1),
        "remsi": lambda a, b: a - (b or 1) * quotient(a, b or 1),
        "floordivsi": lambda a, b: a // (b or 1),
        "ceildivsi": lambda a, b: -(-a // (b or 1)),
        "shrsi": lambda a, b: a >> min(b % 2**bits, bits),
    }
    others = {
        **{"maxui": max, "minui": min},
        "divui": lambda a, b: a // (b or 1),
        "remui": lambda a, b: a % (b or 1),
        "ceildivui": lambda a, b: -(-a // (b or 1)),
        "shli": lambda a, b: a << min(b, bits),
        "shrui": lambda a, b: a >> min(b, bits),
    }
    for name, function in (signed | {name: unsigned(each) for name, each in others.items()}).items():
        yield f"%r = arith.{name} %a, %b : {kind}", kind, function
    for name, high in (("mulsi", lambda a, b: a * b >> bits), ("mului", unsigned(lambda a, b: a * b >> bits))):
        yield f"%t, %r = arith.{name}_extended %a, %b : {kind}", kind, high
    counts = {
        "ctpop": lambda a, _: a.bit_count(),
        "ctlz": lambda a, _: bits - a.bit_length(),
        "cttz": lambda a, _: (a & -a).bit_length() - 1 if a else bits,
    }
    for name, function in counts.items():
        yield f"%r = math.{name} %a : {kind}", kind, unsigned(function)
    yield f"%r = math.absi %a : {kind}", kind, lambda a, _: abs(a)
    predicates = {"eq": operator.eq, "ne": operator.ne}
    predicates |= {f"s{name}": each for name, each in ORDERS.items()}
    predicates |= {f"u{name}": unsigned(each) for name, each in ORDERS.items()}
    for name, function in predicates.items():
        yield f"%t = arith.cmpi {name}, %a, %b : {kind}\n%r = arith.extui %t : i1 to i8", "i8", function
    yield f"%t = arith.cmpi slt, %a, %b : {kind}\n%r = arith.select %t, %b, %a : {kind}", kind, max
    for other in INTEGERS:
        if int(other[1:]) < bits:
            yield f"%r = arith.trunci %a : {kind} to {other}", other, lambda a, _: a
        elif other != kind:
            yield f"%r = arith.extsi %a : {kind} to {other}", other, lambda a, _: a
            yield f"%r = arith.extui %a : {kind} to {other}", other, unsigned(lambda a, _: a)
    yield f"%r = arith.sitofp %a : {kind} to f64", "f64", lambda a, _: float(a)
    yield f"%r = arith.uitofp %a : {kind} to f64", "f64", unsigned(lambda a, _: float(a))


@pytest.mark.parametrize("kind", INTEGERS)
def test_integers(evaluate, kind):
    limits = np.iinfo(INTEGERS[kind])
    a, b = np.random.default_rng(0).integers(limits.min, limits.max, (2, LANES), INTEGERS[kind], endpoint=True)
    edges = [0, 1, -1, 2, -7, limits.bits - 1, limits.bits, limits.min, limits.max]
    a[:81], b[:81], b[81:160] = np.repeat(edges, 9), np.tile(edges, 9), b[81:160] % limits.bits
    cases = list(integer_cases(kind))
    for (text, result, function), actual in zip(cases, evaluate(kind, cases, a, b), strict=True):
        exact = list(map(function, a.tolist(), b.tolist()))
        wrapped = exact if result in FLOATS else np.array([int(each) % 2**64 for each in exact], np.uint64)
        np.testing.assert_array_equal(actual, np.asarray(wrapped).astype(actual.dtype), err_msg=text)


def saturated(dtype):
    limits = np.iinfo(dtype)
    return lambda a, _: np.clip(np.nan_to_num(a), limits.min, limits.max).astype(dtype)


def float_cases(kind):
    binary = {
        **{"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide, "remf": np.fmod},
        **{"maximumf": np.maximum, "minimumf": np.minimum, "maxnumf": np.fmax, "minnumf": np.fmin},
    }
    for name, function in binary.items():
        yield f"%r = arith.{name} %a, %b : {kind}", kind, function
    yield f"%r = math.copysign %a, %b : {kind}", kind, np.copysign
    unary = {
        **{"absf": np.abs, "sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc},
        **{"roundeven": np.rint, "round": lambda a: np.trunc(a + np.copysign(0.5, a))},
        **{"exp": np.exp, "exp2": np.exp2, "log": np.log, "log2": np.log2},
    }
    for name, function in unary.items():
        yield f"%r = math.{name} %a : {kind}", kind, lambda a, _, function=function: function(a)
    yield f"%r = arith.negf %a : {kind}", kind, lambda a, _: -a
    yield f"%r = math.fma %a, %b, %a : {kind}", kind, lambda a, b: a.astype(np.longdouble) * b + a
    for name, function in (ORDERS | {"eq": operator.eq, "ne": lambda a, b: (a < b) | (a > b)}).items():
        compare = f"%t = arith.cmpf {{}}{name}, %a, %b : {kind}\n%r = arith.extui %t : i1 to i8"
        yield compare.format("o"), "i8", function
        yield compare.format("u"), "i8", lambda a, b, function=function: function(a, b) | np.isnan(a) | np.isnan(b)
    for other, dtype in FLOATS.items():
        if wider := np.dtype(dtype).itemsize - np.dtype(FLOATS[kind]).itemsize:
            yield f"%r = arith.{'extf' if wider > 0 else 'truncf'} %a : {kind} to {other}", other, lambda a, _: a
    yield f"%r = arith.fptosi %a : {kind} to i32", "i32", saturated(np.int32)
    yield f"%r = arith.fptoui %a : {kind} to i8", "i8", saturated(np.uint8)
    yield f"%t = arith.constant 0.1 : {kind}\n%r = arith.maxnumf %t, %t : {kind}", kind, lambda a, _: [0.1] * len(a)


@pytest.mark.parametrize("kind", FLOATS)
def test_floats(evaluate, kind):
    generator = np.random.default_rng(0)
    a, b = generator.standard_normal((2, LANES)) * 10.0 ** generator.integers(-3, 4, (2, LANES))
    edges = [0.0, -0.0, 1.0, -2.5, 0.5, 65504.0, np.inf, -np.inf, np.nan]
    a[:81], b[:81] = np.repeat(edges, 9), np.tile(edges, 9)
    a, b = a.astype(FLOATS[kind]), b.astype(FLOATS[kind])
    cases = list(float_cases(kind))
    for (text, _, function), actual in zip(cases, evaluate(kind, cases, a, b), strict=True):
        with np.errstate(all="ignore"):
            expected = np.asarray(function(a.astype(np.float64), b.astype(np.float64)))
            expected = expected.astype(np.float64).astype(actual.dtype).astype(np.float64)
        rounded_twice = any(name in text for name in ("math.exp", "math.log", "math.fma"))
        tolerance = float(ml_dtypes.finfo(actual.dtype).eps) if rounded_twice else 0
        np.testing.assert_allclose(actual.astype(np.float64), expected, rtol=tolerance, err_msg=text)
