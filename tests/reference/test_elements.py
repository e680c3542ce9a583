"""Elements, casts and memory, against Python's exact arithmetic."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from reference import casts, tensors
from reference.dialects.affine import affine_map
from reference.elements import FUNCTIONS, high_product, unsigned
from reference.errors import Fault
from reference.memory import Storage, View
from reference.team import Team
from reference.types import BOOL, constant

F16, F32 = np.dtype(np.float16), np.dtype(np.float32)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_integer_functions(dtype):
    limits = np.iinfo(dtype)
    left, right = np.random.default_rng(0).integers(limits.min + 1, limits.max, (2, 300), dtype, endpoint=True)
    right[::2] = right[::2] % 7 + 1
    right[right == 0] = -3
    pairs = list(zip(left.tolist(), right.tolist(), strict=True))
    span = 1 << limits.bits
    for name, function in {
        "div": lambda a, b: math.trunc(Fraction(a, b)),
        "rem": lambda a, b: a - b * math.trunc(Fraction(a, b)),
        "ceildiv": lambda a, b: math.ceil(Fraction(a, b)),
        "divu": lambda a, b: (a % span) // (b % span),
        "ult": lambda a, b: a % span < b % span,
    }.items():
        assert FUNCTIONS[name](left, right).tolist() == [function(a, b) for a, b in pairs], name
    assert high_product(left, right).tolist() == [a * b // span for a, b in pairs]
    assert high_product(unsigned(left), unsigned(right)).tolist() == [(a % span) * (b % span) // span for a, b in pairs]


@pytest.mark.parametrize("dtype", [F16, np.dtype(ml_dtypes.bfloat16), np.dtype(ml_dtypes.float8_e5m2)])
def test_rounding_modes_pick_the_right_neighbour(dtype):
    bits = np.dtype(f"u{dtype.itemsize}")
    codes = np.arange(int(np.array(ml_dtypes.finfo(dtype).max).view(bits)), dtype=bits)
    low, high = (each.view(dtype).astype(float) for each in (codes, codes + bits.type(1)))
    for share in (0, 0.25, 0.5, 0.75):
        inner, outer = low, high if share else low
        nearest_even = np.where((share > 0.5) | ((share == 0.5) & (codes % 2 == 1)), outer, inner)
        for sign in (1, -1):
            for mode, expected in {
                "trunc": inner,
                "floor": inner if sign > 0 else outer,
                "ceil": outer if sign > 0 else inner,
                "round": outer if share >= 0.5 else inner,
                "odd": np.where(codes % 2 == 1, inner, outer),
                "rint": nearest_even,
            }.items():
                with np.errstate(all="ignore"):
                    actual = casts.narrowed(sign * (low + share * (high - low)), dtype, mode)
                np.testing.assert_array_equal(actual.astype(float), sign * expected, f"{mode} {share} {sign}")


def test_floats_saturate_on_their_way_to_integers():
    values = np.array([np.nan, np.inf, -np.inf, 1e30, -7.0])
    for dtype in (np.int8, np.int32, np.int64):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        with np.errstate(all="ignore"):
            assert casts.to_integer(values, np.dtype(dtype)).tolist() == [0, high, low, high, -7]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("true", True),
        ("255 : i8", -1),
        ("0xFF800000 : f32", -math.inf),
        ("dense<-1.500000e+00> : tensor<2xbf16>", [-1.5, -1.5]),
        ("dense<[[1, -2], [3, 4]]> : tensor<2x2xi64>", [[1, -2], [3, 4]]),
        ('dense<"0x01000200"> : tensor<2xi16>', [1, 2]),
    ],
)
def test_constants(text, value):
    assert constant(text).tolist() == value


def test_affine_maps():
    results = "d1, -d0 * 2 + s0 - 1, (d0 + s0) ceildiv 4 mod 3, d0 floordiv -2"
    mapping = affine_map(f"affine_map<(d0, d1)[s0] -> ({results})>")
    assert mapping([7, 5, 10]) == [5, -5, 2, -4]
    assert mapping.dimensions == [1, None, None, None]


@pytest.mark.parametrize("count", [1, 2, 7, 12])
def test_a_reduction_keeps_the_order_of_its_elements(count):
    letters = np.array(list("abcdefghijkl"[:count]), object)
    assert tensors.reduce(lambda left, right: [left[0] + right[0]], [letters])[0] == "abcdefghijkl"[:count]


def test_a_widened_value_stands_until_its_bytes_change():
    floats = View("x", Storage.allocate(8), F32, 0, 0, (2,), (1,))
    floats.write(np.array([0.1, 0.2]))
    integers = floats.retyped(np.dtype(np.int32))
    assert integers.read().tolist() == np.array([0.1, 0.2], F32).view(np.int32).tolist()
    integers.part([1], [1], [1]).write(np.array(3, F32).view(np.int32))
    assert floats.read().tolist() == [0.1, 3]


def test_masks_on_the_chip_take_a_bit_each():
    storage = Storage.allocate(2, packs_bits=True)
    mask = View("a mask", storage, BOOL, 0, 3, (2, 3), (8, 1))
    mask.write(np.array([[1, 0, 1], [1, 1, 0]], bool))
    assert storage.data.tolist() == [0b101000, 0b011000]
    assert mask.read().tolist() == [[True, False, True], [True, True, False]]
    with pytest.raises(Fault):
        mask.part([1, 0], [2, 3], [1, 1]).read()


def test_cores_that_wait_for_each_other_are_a_deadlock():
    team = Team(3)
    with pytest.raises(Fault) as raised:
        team.work([lambda: team.wait(0, 1), lambda: team.signal(1, 1), lambda: team.wait(2, 0)])
    assert raised.value.finding.kind == "deadlock"
