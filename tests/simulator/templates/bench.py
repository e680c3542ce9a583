"""Lays operands out in the chip's memories, runs templates on them, and checks every byte afterwards."""

from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

from tests.simulator.templates.harness import TARGET, harness, pointer_to

BLOCK = 32
BOOL, HALF, BFLOAT, FLOAT = map(np.dtype, (bool, np.float16, ml_dtypes.bfloat16, np.float32))
INT8, UINT8, INT16, INT32, INT64 = map(np.dtype, ("int8", "uint8", "int16", "int32", "int64"))
_ALL_PIPES = 6
_CAPACITIES = {
    "vector": {"UB": TARGET.ub_bytes, "GM": 1 << 21},
    "cube": {"L1": TARGET.l1_bytes, "L0C": TARGET.l0c_bytes, "GM": 1 << 21},
}
_NOISE = np.random.default_rng(0).integers(0, 256, 3 << 20, np.uint8)
_MEMORY = np.empty_like(_NOISE)


class DoesNotFit(Exception):
    pass


def bits(dtype):
    """Booleans are packed."""
    return 1 if dtype == BOOL else 8 * dtype.itemsize


def per_block(dtype):
    return 8 * BLOCK // bits(dtype)


def round_up(value, unit):
    return -(-value // unit) * unit


def is_float(dtype):
    return dtype in (HALF, BFLOAT, FLOAT)


@dataclass
class Memref:
    space: str
    address: int
    capacity: int
    """In bytes."""
    dtype: np.dtype
    offset: int
    shape: tuple
    strides: tuple

    def __repr__(self):
        return f"{self.space}<{self.dtype} {list(self.shape)} strides {list(self.strides)} offset {self.offset}>"

    @property
    def in_blocks(self):
        """Whether each row starts a block and has no gaps."""
        return self.strides[-1] == 1 and all(
            step % per_block(self.dtype) == 0 for step in (self.offset, *self.strides[:-1])
        )

    def laid_out(self, shape=None, strides=None, shift=0):
        """Other elements of the same memory, from `shift` elements further on. They may lie outside its room."""
        shape, strides = tuple(shape or self.shape), tuple(strides or self.strides)
        blocks, offset = divmod(self.offset + shift, per_block(self.dtype))
        capacity = _capacity(self.dtype, shape, strides, offset)
        place = {"address": self.address + blocks * BLOCK, "offset": offset, "capacity": capacity}
        return replace(self, shape=shape, strides=strides, **place)

    def run_of(self, length, shift=0):
        return self.laid_out((length,), (1,), shift)

    def view(self, elements):
        size = elements.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, elements.dtype, elements, self.offset * size, strides)


def _capacity(dtype, shape, strides, offset, least_elements=0):
    extent = offset + 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return round_up(max(extent, least_elements), per_block(dtype)) * bits(dtype) // 8


class Image:
    """The bytes of all memories, indexed by a Memref."""

    def __init__(self, content, starts):
        self.content, self._starts = content, starts

    def copy(self):
        return Image(self.content.copy(), self._starts)

    def room(self, memref):
        return self.content[self._starts[memref.space] + memref.address :][: memref.capacity]

    def _elements(self, memref):
        room = self.room(memref)
        return np.unpackbits(room, bitorder="little").view(bool) if memref.dtype == BOOL else room.view(memref.dtype)

    def __getitem__(self, memref):
        return memref.view(self._elements(memref)).copy()

    def __setitem__(self, memref, values):
        elements = self._elements(memref)
        memref.view(elements)[...] = values
        if memref.dtype == BOOL:
            self.room(memref)[:] = np.packbits(elements, bitorder="little")


class Bench:
    """Memory is full of noise but for the operands. Only one bench is in use at a time."""

    def __init__(self, core):
        self._harness = harness(core)
        self._capacities = _CAPACITIES[core]
        # The images of the chip's memories lie in GM, before the operands there.
        self._starts = dict(zip(self._capacities, np.cumsum([0, *self._capacities.values()]).tolist(), strict=False))
        self._used = dict.fromkeys(self._capacities, 0)
        self.contents, self._writable = [], []
        self.calls = []

    def allocate(self, dtype, shape, strides=None, *, offset=0, space="UB", elements=0):
        """`elements` asks for more room than the shape takes."""
        if strides is None:
            strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        capacity = _capacity(dtype, shape, strides, offset, elements)
        # A gap shows a write just past the end.
        address = self._used[space] and round_up(self._used[space] + BLOCK, 1024 if space == "L0C" else BLOCK)
        if address + capacity > self._capacities[space]:
            raise DoesNotFit
        self._used[space] = address + max(capacity, 1)
        return Memref(space, address, capacity, dtype, offset, tuple(shape), tuple(strides))

    def fill(self, memref, values):
        self.contents.append((memref, values))
        return memref

    def given(self, values, space="UB"):
        return self.fill(self.allocate(values.dtype, values.shape, space=space), values)

    def may_write(self, memref, extent="rows"):
        """Templates may change the `elements`, the `rows` up to the end of their last block, or `all` the room."""
        self._writable.append((memref, extent))
        return memref

    def result(self, dtype, shape, space="UB"):
        return self.may_write(self.allocate(dtype, shape, space=space))

    def temporary(self, dtype, elements):
        return self.may_write(self.allocate(dtype, (elements,)), "all")

    def call(self, template, *operands):
        self.calls.append((template, *operands))

    def run(self, variant=None):
        size = self._starts["GM"] + self._used["GM"] + 4096
        self.memory = _MEMORY[:size]
        self.memory[:] = _NOISE[:size]
        if "L0C" in self._starts:  # nothing loads it, so it keeps what the simulator puts in unwritten memory
            self.memory[self._starts["L0C"] : self._starts["GM"]] = 0xFF
        self.after = Image(self.memory, self._starts)
        for memref, values in self.contents:
            self.after[memref] = values
        self.before = self.after.copy()
        self._descriptors = []
        first, last = self._transfers(pointer_to(self.memory))
        steps = [first, *((name, *map(self._word, operands)) for name, *operands in self.calls), *last]
        script = [each for step in steps for each in (step, ("BARRIER", _ALL_PIPES))]
        return self._harness.run(script, self.memory, variant)

    def _transfers(self, pointer):
        if "UB" in self._starts:
            burst = 1 << 4 | TARGET.ub_bytes << 16
            load = ("MOV.OUT.TO.UB.ALIGN.b8.V220", 0, pointer, burst, 0)
            return load, [("MOV.UB.TO.OUT.ALIGN.b8.V220", pointer, 0, burst, 0)]
        burst, rows = 1 << 4 | TARGET.l1_bytes // BLOCK << 16, TARGET.l0c_bytes // 64
        return ("MOV.OUT.TO.L1.v220", 0, pointer, burst), [
            ("MOV.L1.TO.OUT.V220.CUBE", pointer, 0, burst),
            ("SET.ND.PARA", 1),
            ("FIX.L0C.TO.OUT.s32", pointer + self._starts["L0C"], 0, 16 << 4 | rows << 16 | 16 << 32, rows | 1 << 43),
        ]

    def pointer(self, memref):
        return memref.address + (pointer_to(_MEMORY) + self._starts["GM"] if memref.space == "GM" else 0)

    def _word(self, operand):
        if isinstance(operand, Memref):
            base = self.pointer(operand)
            self._descriptors.append(np.array([base, base, operand.offset, *operand.shape, *operand.strides], INT64))
            return self._descriptors[-1].ctypes.data
        return operand if isinstance(operand, int) else int.from_bytes(operand.tobytes(), "little")

    def read(self, memref):
        return self.after[memref]

    def stray_bytes(self, expected):
        """Says where memory differs from the image `expected`, outside what may be written. None if nowhere."""
        expected = expected.copy()
        for memref, extent in self._writable:
            if extent == "all":
                expected.room(memref)[:] = self.after.room(memref)
            elif extent == "elements":
                expected[memref] = self.after[memref]
            else:
                touched = np.zeros(memref.capacity * 8 // bits(memref.dtype), bool)
                memref.view(touched)[...] = True
                blocks = np.flatnonzero(touched.reshape(-1, per_block(memref.dtype)).any(axis=1))
                old, new = (image.room(memref).reshape(-1, BLOCK) for image in (expected, self.after))
                # What lies before the first element is not padding.
                lead = memref.offset * bits(memref.dtype) // 8
                kept = old.ravel()[:lead].copy()
                old[blocks] = new[blocks]
                old.ravel()[:lead] = kept
        if expected.content.tobytes() == self.memory.tobytes():
            return None
        changed = np.flatnonzero(expected.content != self.memory)
        space, start = next(item for item in reversed(self._starts.items()) if item[1] <= changed[0])
        return f"{changed.size} stray bytes written, from byte {changed[0] - start} to {changed[-1] - start} of {space}"


def mismatch(actual, expected, ulps=0):
    """None if they agree bit for bit, or within `ulps` units in the last place. All NaNs are alike."""
    expected = np.broadcast_to(expected, actual.shape).astype(actual.dtype)
    if actual.tobytes() == expected.tobytes():
        return None
    left, right = (array.view(f"i{array.itemsize}").astype(INT64) for array in (actual, expected))
    wrong = abs(left - right) > ulps if np.any(ulps) else left != right
    if is_float(actual.dtype):
        wrong = np.where(np.isnan(expected), ~np.isnan(actual), wrong | (np.isinf(expected) != np.isinf(actual)))
    if not wrong.any():
        return None
    place = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} wrong: {actual[place]} at {place}, not {expected[place]}"
