"""The names that stand for values at one stop, and the expressions that use them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from npubolt.debug import elements
from npubolt.debug.recording import Cursor, Operation, Recording
from npubolt.debug.tiles import Tile
from npubolt.debug.views import Symbol
from npubolt.errors import BadInput
from npubolt.formats.recording import ABSENT, Space, Touch, Use
from npubolt.wording import nearest

ADDRESS_MASK = (1 << 48) - 1
"""A pointer to GM carries the number of its tensor above these bits."""
_NUMBER = r"0x[0-9a-f]{1,12}|\d{1,15}"
_PLACE = re.compile(rf"(?P<space>ub|l1|l0[abc]|bias|fixpipe)\s*:\s*(?P<address>{_NUMBER})", re.I)
_SHIFTED = re.compile(rf"(?P<base>.+)\+\s*(?P<bytes>{_NUMBER})", re.I)
_CAST = re.compile(
    rf"(?P<element>{elements.ELEMENT})\s*(?:\[(?P<shape>\s*\d{{1,9}}(?:\s*,\s*\d{{1,9}})*\s*)\])?\s*@(.+)"
)
_SUBSCRIPTED = re.compile(r"(.+)\[([^][]*)\]")
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*(?::[^=]+)?[-+*/%&|^]?=(?!=)")
_RESULT = "the result"
_PRODUCT_FIELDS = {"a", "b", "c", "m", "k", "n", "k_in_sixteens"}
_MOST_ACCESSES, _MOST_BUFFERS, _LOOK_BACK = 8, 40, 5_000


class Binding(NamedTuple):
    symbol: Symbol
    tile: Tile | None = None
    operation: Operation | None = None
    """For a variable, the one that computed it. Its memory may have been reused since."""


class Scope:
    def __init__(self, recording: Recording, cursor: Cursor, source_line: Callable[[str, int], str]) -> None:
        self._recording, self._source_line = recording, source_line
        self._position = cursor.own
        self._thread = recording.thread(cursor.own)
        self.operation = recording.operation(cursor.own)

    @cached_property
    def bindings(self) -> dict[str, Binding]:
        """Variables win a name, then tensors. The loser gets an underscore."""
        found: dict[str, Binding] = {}
        for group in (self._variables, self._tensors, self._operands, self._accesses, self._products, self._buffers):
            for binding in group():
                if binding.symbol.name in found:
                    binding.symbol.name += "_"
                found.setdefault(binding.symbol.name, binding)
        return found

    def evaluate(self, expression: str) -> Binding:
        text = expression.strip()
        if text in self.bindings:
            return self.bindings[text]
        if parts := _SUBSCRIPTED.fullmatch(text):
            whole = self.evaluate(parts[1])
            if whole.tile is None:
                raise BadInput(f"{parts[1]} is a scalar.")
            return self._tile(text, "buffer", whole.tile.sliced(parts[2]), whole.symbol.note, whole.operation)
        if parts := _CAST.fullmatch(text):
            space, address = self.address(parts[3])
            shape = [int(size) for size in parts["shape"].split(",")] if parts["shape"] else []
            return self._tile(text, "buffer", Tile.dense(space, parts["element"], 8 * address, shape))
        if _PLACE.fullmatch(text) or _SHIFTED.fullmatch(text):
            space, address = self.address(text)
            return self._tile(text, "buffer", Tile.dense(space, "x8", 8 * address, []))
        raise BadInput(
            f"Nothing is called {text!r} here.{nearest(text, self.bindings)} A variable has a value once its line has "
            "left a tile in memory; any memory can be read as in f32[8,16]@ub:4096."
        )

    def address(self, expression: str) -> tuple[Space, int]:
        text = expression.strip().removeprefix("&")
        if parts := _PLACE.fullmatch(text):
            return Space[parts["space"].upper()], _integer(parts["address"])
        if parts := _SHIFTED.fullmatch(text):
            space, address = self.address(parts["base"])
            return space, address + _integer(parts["bytes"])
        for tensor in self._recording.header.tensors:  # as `place` spells them, even behind a variable
            if tensor.name == text:
                return Space.GM, tensor.address
        if (tile := self.evaluate(text).tile) is None:
            raise BadInput(f"{text} is a scalar, which has no address.")
        return tile.space, tile.address

    def suggested(self) -> str | None:
        """What the operation writes, or else what was written last."""
        names = [name for name, each in self.bindings.items() if each.symbol.note == _RESULT]
        names += [name for name, each in self.bindings.items() if each.symbol.kind == "access"][-1:]
        names += [name for name in self.bindings if name.startswith("$")]
        return next(iter(names or self.bindings), None)

    def _tile(self, name: str, kind: str, tile: Tile, note: str = "", operation: Operation | None = None) -> Binding:
        shape = f"[{','.join(map(str, tile.shape))}]" if tile.axes else ""
        text = f"{tile.element}{shape}@{place(self._recording, tile.space, tile.address)}"
        return Binding(Symbol.model_validate({"name": name, "kind": kind, "text": text, "note": note}), tile, operation)

    def _tensors(self) -> Iterator[Binding]:
        for each in self._recording.header.tensors:
            tile = Tile.strided(Space.GM, each.element, 8 * each.address, each.shape, each.strides)
            yield self._tile(each.name, "tensor", tile)

    def _values(self, operation: Operation) -> Iterator[Tile | str]:
        words = iter(self._recording.call_words(operation))
        for operand in operation.site.operands:
            base, *layout = (next(words) for _ in range(operand.words))
            if operand.space is None:
                yield elements.spell(base, operand.element)
            else:
                bit = 8 * (base & ADDRESS_MASK) + layout[0] * elements.width(operand.element)
                shape, strides = layout[1 : 1 + operand.rank], layout[1 + operand.rank :]
                yield Tile.strided(operand.space, operand.element, bit, shape, strides)

    def _result(self, operation: Operation) -> Tile | None:
        """The library takes sources, the result, then scratch space. A result may lie on a source, and comes last."""
        if operation.last_write == ABSENT:
            return None
        last = next(touch for touch in self._recording.touches_of(operation.last_write) if touch.use != Use.READ)
        tiles = [value for value in self._values(operation) if isinstance(value, Tile) and value.space == last.space]
        return next((tile for tile in reversed(tiles) if last.address in tile.hull), None)

    def _operands(self) -> Iterator[Binding]:
        result = self._result(self.operation)
        values = list(self._values(self.operation))
        written = max((index for index, value in enumerate(values) if value == result), default=None)
        for index, value in enumerate(values):
            if isinstance(value, Tile):
                yield self._tile(f"op{index}", "operand", value, _RESULT * (index == written))
            else:
                element = self.operation.site.operands[index].element
                yield Binding(Symbol(name=f"op{index}", kind="operand", text=value, is_tile=False, note=element))

    def _accesses(self) -> Iterator[Binding]:
        types = element_types(self._recording, self._position)
        touches = self._recording.touches_of(self._position)
        for prefix, writes in (("in", False), ("out", True)):
            for index, touch in enumerate([each for each in touches if bool(each.use) == writes][:_MOST_ACCESSES]):
                yield self._tile(f"{prefix}{index}", "access", _touched(touch, types[writes]))

    def _products(self) -> Iterator[Binding]:
        """The operands of the last MAD, for which the IR has no buffers."""
        recording, positions = self._recording, self._thread.positions
        descriptors = enumerate(recording.header.descriptors)
        products = {index for index, each in descriptors if {field.name for field in each.fields} >= _PRODUCT_FIELDS}
        earlier = (recording.instructions[each] for each in reversed(positions) if each <= self._position)
        if (instruction := next((each for each in earlier if each.descriptor in products), None)) is None:
            return
        descriptor = recording.header.descriptors[instruction.descriptor]
        given, element = descriptor.decode(instruction), elements.known(descriptor.reads)
        m, k, n = given["m"], given["k"], given["n"]
        left = Tile.dense(Space.L0A, element, 8 * given["a"], [k] if m == 1 else [m, k])
        if m > 1 and given["k_in_sixteens"]:
            left = replace(left, axes=(left.axes[0]._replace(group_stride=256 * -(-k // 16)), left.axes[1]))
        right = Tile.dense(Space.L0B, element, 8 * given["b"], [k, n])
        product = Tile.dense(Space.L0C, "f32" if descriptor.writes == "f32" else "i32", 8 * given["c"], [m, n])
        for tile in (left, right, product):
            yield self._tile(tile.space.name.lower(), "buffer", tile, f"of the MAD at step {instruction.step}")

    def _buffers(self) -> Iterator[Binding]:
        """The results of operations that no later result has overwritten, newest first."""
        index = self._thread.operation_index(self._position)
        later: list[Tile] = []
        for operation in reversed(self._thread.operations[max(0, index - _LOOK_BACK) : index + 1]):
            if not (tile := self._result(operation)) or tile.space is Space.GM or tile in later:
                continue
            own = tile.hull
            if not any(each.space is tile.space and _meet(each.hull, own) for each in later):
                step = self._recording.instructions[operation.first].step
                yield self._tile(f"${step}", "buffer", tile, _origin(operation))
            later.append(tile)
            if len(later) == _MOST_BUFFERS:
                return

    def _variables(self) -> Iterator[Binding]:
        """The compiler keeps no names, so a variable is the last tile written by the last line that assigned to it."""
        index, seen = self._thread.operation_index(self._position), set()
        for operation in reversed(self._thread.operations[max(0, index - _LOOK_BACK) : index + 1]):
            if (operation.last if operation.last_write == ABSENT else operation.last_write) > self._position:
                continue
            for file, line in self._recording.lines_ended_by(operation):
                if (assigned := _ASSIGNMENT.match(self._source_line(file, line))) and assigned[1] not in seen:
                    seen.add(assigned[1])
                    if tile := self._result(operation):
                        yield self._tile(assigned[1], "variable", tile, _origin(operation), operation)


def place(recording: Recording, space: Space, address: int) -> str:
    """As an expression spells it."""
    if space is not Space.GM:
        return f"{space.name.lower()}:{address}"

    def distance(first: int, end: int) -> int:
        return max(0, first - address, address - end + 1)

    tensors = recording.header.tensors
    ranked = (
        (distance(*each.storage), each.address > address, abs(address - each.address), each.name) for each in tensors
    )
    if not (closest := min(ranked, default=None)):
        return hex(address)
    _, is_before, offset, name = closest
    return f"{name}{'-' if is_before else '+'}{offset}" if offset else name


def element_types(recording: Recording, position: int) -> tuple[str, str]:
    """An instruction that only moves bits takes the type of its operation's buffers."""
    descriptor = recording.descriptor(position)
    read, written = elements.known(descriptor.reads), elements.known(descriptor.writes)
    if not read.startswith("x"):
        return read, written
    buffers = (each.element for each in recording.operation(position).site.operands if each.space is not None)
    typed = [elements.known(element) for element in buffers if elements.width(element) == elements.width(read)]
    for touch in recording.touches_of(position)[:1]:
        around = (each for each in recording.header.tensors if each.storage[0] <= touch.address < each.storage[1])
        typed += [each.element for each in around if elements.width(each.element) == elements.width(read)]
    return (typed[0], typed[0]) if typed else (read, written)


def _touched(touch: Touch, element: str) -> Tile:
    bits = elements.width(element)
    steps = [(touch.outer_count, touch.outer_stride), (touch.inner_count, touch.inner_stride)]
    steps = [(count, 8 * stride // bits) for count, stride in steps if count > 1] + [(8 * touch.size // bits, 1)]
    shape, strides = zip(*steps, strict=True)
    return Tile.strided(Space(touch.space), element, 8 * touch.address, shape, strides)


def _origin(operation: Operation) -> str:
    return "".join(f"line {frame.line}, " for frame in operation.site.stack[:1]) + operation.site.operation


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _integer(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)
