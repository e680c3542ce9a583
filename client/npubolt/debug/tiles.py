"""Typed, shaped views of memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from npubolt.debug import elements
from npubolt.debug.recording import Recording
from npubolt.debug.views import TileRow, TileView
from npubolt.errors import BadInput
from npubolt.formats import recorded_memory
from npubolt.formats.recording import Space, Use

_FRACTAL_ROWS, _BLOCK_BITS = 16, 256
_MOST_RANGES = 20_000


class Axis(NamedTuple):
    """Strides count elements. A fractal layout cuts an axis into groups, which have a stride of their own."""

    size: int
    stride: int
    group: int = 0
    group_stride: int = 0
    start: int = 0

    def offset(self, index: int) -> int:
        group, within = divmod(self.start + index, self.group) if self.group else (0, self.start + index)
        return group * self.group_stride + within * self.stride


@dataclass(frozen=True)
class Tile:
    space: Space
    element: str
    bit: int
    """Its address in bits, since conditions and int4 are packed."""
    axes: tuple[Axis, ...]

    @classmethod
    def strided(cls, space: Space, element: str, bit: int, shape: Sequence[int], strides: Sequence[int]) -> "Tile":
        axes = [Axis(max(0, size), stride) for size, stride in zip(shape, strides, strict=True)]
        if space in (Space.L1, Space.L0C) and len(axes) >= 4:
            *batch, column_groups, row_groups, rows, columns = axes
            axes = batch + [
                Axis(groups.size * inner.size, inner.stride, inner.size, groups.stride)
                for groups, inner in ((row_groups, rows), (column_groups, columns))
            ]
        return cls(space, elements.known(element), bit, tuple(axes))

    @classmethod
    def dense(cls, space: Space, element: str, bit: int, shape: Sequence[int]) -> "Tile":
        """A matrix in the cube's memories has their layout; all else is row-major."""
        axes = [Axis(size, math.prod(shape[axis + 1 :])) for axis, size in enumerate(shape)]
        if len(shape) == 2 and space in (Space.L1, Space.L0A, Space.L0B, Space.L0C):
            rows, columns = shape
            c0 = _FRACTAL_ROWS if space is Space.L0C else _BLOCK_BITS // elements.width(element)
            if space is Space.L0A:
                fractal_row = _FRACTAL_ROWS * _round_up(columns, c0)
                axes = [Axis(rows, c0, _FRACTAL_ROWS, fractal_row), Axis(columns, 1, c0, _FRACTAL_ROWS * c0)]
            elif space is Space.L0B:
                axes = [Axis(rows, 1, c0, _round_up(columns, _FRACTAL_ROWS) * c0), Axis(columns, c0)]
            else:
                axes = [Axis(rows, c0), Axis(columns, 1, c0, _round_up(rows, _FRACTAL_ROWS) * c0)]
        return cls(space, element, bit, tuple(axes))

    @property
    def shape(self) -> list[int]:
        return [axis.size for axis in self.axes]

    @property
    def bits(self) -> int:
        return elements.width(self.element)

    def bit_of(self, index: Sequence[int]) -> int:
        return self.bit + self.bits * sum(axis.offset(each) for axis, each in zip(self.axes, index, strict=True))

    @property
    def address(self) -> int:
        return self.bit_of([0] * len(self.axes)) // 8

    @property
    def hull(self) -> range:
        """The addresses from its first element to its last."""
        if 0 in self.shape:
            return range(0)
        return range(self.address, (self.bit_of([size - 1 for size in self.shape]) + self.bits + 7) // 8)

    def ranges(self) -> list[tuple[int, int]]:
        """Exactly its bytes, in order."""
        whole, count = len(self.axes), 1
        while whole and not self.axes[whole - 1].group and self.axes[whole - 1].stride == count:
            whole -= 1
            count *= self.axes[whole].size
        if math.prod(self.shape[:whole]) > _MOST_RANGES:
            raise BadInput(f"That lies in more than {_MOST_RANGES:,} pieces. Take a slice of it, as in x[0:16].")
        indices = (_unravel(number, self.shape[:whole]) for number in range(math.prod(self.shape[:whole])))
        starts = (self.bit_of(index + [0] * (len(self.axes) - whole)) for index in indices)
        return sorted((start // 8, (start + count * self.bits + 7) // 8) for start in starts if count)

    def sliced(self, subscripts: str) -> "Tile":
        """As Python does, without steps."""
        parts = [part.strip() for part in subscripts.split(",")]
        if len(parts) > len(self.axes):
            raise BadInput(f"[{subscripts}] has too many subscripts for the shape {self.shape}.")
        bit, axes = self.bit, []
        for axis, part in zip(self.axes, parts, strict=False):
            try:
                if ":" in part:
                    first, last = (int(bound) if bound.strip() else None for bound in part.split(":"))
                    chosen = range(axis.size)[first:last]
                    axes.append(axis._replace(size=max(0, chosen.stop - chosen.start), start=axis.start + chosen.start))
                else:
                    bit += self.bits * axis.offset(range(axis.size)[int(part)])
            except ValueError:
                raise BadInput(f"{part!r} is neither an index nor a range such as 0:8.") from None
            except IndexError:
                raise BadInput(f"The index {part} is outside the shape {self.shape}.") from None
        return replace(self, bit=bit, axes=(*axes, *self.axes[len(parts) :]))


class Window(NamedTuple):
    row: int = 0
    column: int = 0
    rows: int = 64
    columns: int = 32
    fold: int = 8
    """The length of the rows into which a single axis is folded."""


def view(recording: Recording, tile: Tile, core: int, times: tuple[int, int], window: Window, title: str) -> TileView:
    """The values at the second time, marked where they differ from those at the first."""
    *leading, across = tile.axes or (Axis(1, 0),)
    width = across.size if leading else min(across.size, window.fold)
    height = math.prod(axis.size for axis in leading) if leading else -(-across.size // window.fold)
    columns = range(width)[window.column : window.column + window.columns]
    places: dict[str, list[int]] = {}
    for row in range(height)[window.row : window.row + window.rows]:
        if leading:
            index = _unravel(row, tile.shape[:-1])
            label = ",".join(str(axis.start + each) for axis, each in zip(leading, index, strict=True))
            places[label] = [tile.bit_of([*index, column]) for column in columns]
        else:
            indices = (row * width + column for column in columns)
            bits = [tile.bit + tile.bits * across.offset(index) for index in indices if index < across.size]
            places[str(across.start + row * width)] = bits
    wanted = {
        page for row_bits in places.values() for bit in row_bits for page in recorded_memory.pages_of(bit, tile.bits)
    }
    pages: recorded_memory.Pages = {}
    states = []
    earlier, later = (recording.stores(tile.space, core, *span) for span in ((None, times[0]), times))
    # A read may be the first news of some bytes of GM, but does not change them.
    for touches in (earlier + [touch for touch in later if touch.use == Use.READ], later):
        recorded_memory.replay(pages, touches, recording.data, wanted)
        states.append(
            [[recorded_memory.read(pages, bit, tile.bits) for bit in row_bits] for row_bits in places.values()]
        )
    rows = [
        TileRow(
            label=label,
            values=["?" if word is None else elements.spell(word, tile.element) for word in now],
            changed=[index for index, word in enumerate(now) if word != before[index]],
        )
        for label, before, now in zip(places, *states, strict=True)
    ]
    labels = [column + (across.start if leading else 0) for column in columns]
    return TileView(title=title, shape=tile.shape, row_count=height, column_count=width, columns=labels, rows=rows)


def _unravel(number: int, shape: Sequence[int]) -> list[int]:
    index: list[int] = []
    for size in reversed(shape):
        number, within = divmod(number, size)
        index.insert(0, within)
    return index


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit
