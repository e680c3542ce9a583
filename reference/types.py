"""MLIR's types and constants, as NumPy has them. Signless integers are held as signed, and pointers as int64."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from compiler.ir.types import Extent, MemRef, Type, take_apart
from reference.errors import Unsupported

Array = NDArray[Any]
DType = np.dtype[Any]

BOOL, INT64, FLOAT64 = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
_FLOATS: dict[str, DType] = {
    "f8E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8E4M3FNUZ": np.dtype(ml_dtypes.float8_e4m3fnuz),
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "f8E5M2FNUZ": np.dtype(ml_dtypes.float8_e5m2fnuz),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f16": np.dtype(np.float16),
    "f32": np.dtype(np.float32),
    "f64": FLOAT64,
}
FLOATS = frozenset(_FLOATS.values())
_ELEMENTS: dict[str, DType] = {
    **_FLOATS,
    **{
        f"{sign}i{bits}": np.dtype(f"{kind}int{bits}")
        for sign, kind in (("", ""), ("s", ""), ("u", "u"))
        for bits in (8, 16, 32, 64)
    },
    "i1": BOOL,
    "index": INT64,
}
_POINTER = re.compile(r"!tt\.ptr<(.*?)(?:, \d+)?>")


class Shaped(NamedTuple):
    """Any type. A scalar's shape is ()."""

    shape: tuple[Extent, ...]
    element: str
    buffer: MemRef | None = None
    is_tensor: bool = False

    @property
    def dtype(self) -> DType:
        if self.element.startswith(("!tt.ptr", "!llvm.ptr")):
            return INT64
        if self.element not in _ELEMENTS:
            raise Unsupported(f"the type {self.element}")
        return _ELEMENTS[self.element]

    @property
    def pointee(self) -> "Shaped":
        pointer = _POINTER.fullmatch(self.element)
        return shaped(pointer[1]) if pointer else self

    @property
    def is_numeric(self) -> bool:
        """Whether its values are arrays, rather than buffers or block pointers."""
        return not self.buffer and not self.element.startswith(("!tt.ptr<tensor", "!tt.tensordesc"))

    def sizes(self, dynamic: Any = ()) -> tuple[int, ...]:
        """The shape, given a value for each `?`."""
        remaining = iter(dynamic)
        return tuple(int(next(remaining)) if extent is None else extent for extent in self.shape)


@lru_cache(maxsize=4096)
def shaped(kind: Type) -> Shaped:
    if isinstance(kind, MemRef):
        return Shaped(kind.shape, kind.element, kind)
    if not (parts := take_apart(kind.replace("memref<*x", "memref<?x"))):
        return Shaped((), kind)
    shape, element, _ = parts
    # A view knows its own rank and layout.
    return shaped(MemRef(shape, element)) if kind.startswith("memref") else Shaped(shape, element, is_tensor=True)


def float_limits(dtype: DType) -> Any:
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def bits_type(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


@lru_cache(maxsize=4096)
def constant(attribute: str) -> Array:
    """The value of `1.5 : f32` or `dense<[1, 2]> : tensor<2xi32>`."""
    literal, _, type_text = attribute.rpartition(" : ") if " : " in attribute else (attribute, "", "i1")
    kind = shaped(type_text)
    if literal.startswith('dense<"0x'):
        raw = np.frombuffer(bytes.fromhex(literal[len('dense<"0x') : -2]), np.uint8)
        count = int(np.prod(kind.sizes()))
        values = np.unpackbits(raw, count=count, bitorder="little") > 0 if kind.dtype == BOOL else raw.view(kind.dtype)
    elif literal.startswith("dense_resource"):
        raise Unsupported("a dense_resource constant")
    else:
        words = re.findall(r"[-+.\w]+", literal.removeprefix("dense"))
        values = np.array([_number(word, kind.dtype) for word in words], kind.dtype)
    return np.broadcast_to(values[0], kind.sizes()) if len(values) == 1 else values.reshape(kind.sizes())


def _number(word: str, dtype: DType) -> Any:
    if word in ("true", "false"):
        return word == "true"
    if dtype not in FLOATS:
        return np.array(int(word, 0) % 2**64, np.uint64).astype(dtype)
    return np.array(int(word, 16), bits_type(dtype)).view(dtype) if word.startswith("0x") else np.array(float(word))
