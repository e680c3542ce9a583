"""Records one program of a launch for the debugger, in the format of `npubolt.formats.recording`."""

import ctypes
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from compiler.executable import Executable, Site
from npubolt.formats import recorded_memory
from npubolt.formats import recording as encoding
from npubolt.formats.recording import ABSENT, INSTRUCTION, LENGTH, TOUCH, RecordedTensor, Space, Touch, Use
from npubolt.models.execution import Grid, Tensor, Value
from npubolt.models.result import Finding
from simulator import native
from simulator.arguments import SUPPLIED
from simulator.capacity import launched_grid, launched_programs
from simulator.instructions import Pipe, descriptor
from simulator.kernel import Observer

SNAPSHOT_BYTES = 16_000_000
"""Tensors are kept whole up to this total, smallest first. Of the others, what the program reads and writes."""
_LEAD = 2_000
"""How many of its core's instructions should come before the one that was asked for."""
_SPACES = {"gm": Space.GM, "cbuf": Space.L1, "ca": Space.L0A, "cb": Space.L0B, "cc": Space.L0C, "ub": Space.UB}
_UNUSED = encoding.Site(operation="", stack=[], operands=[])
_REGISTERS = native.dtype("RecordedRegisters")


class Recorder:
    """Give `observer` to the launch, and `save` afterwards.

    A program past the limits keeps its first instructions, or those around `step` of `core`.
    """

    def __init__(
        self,
        executable: Executable,
        grid: Grid,
        arguments: Sequence[Value],
        reachable: Sequence[Tensor] = (),
        *,
        launch: int = 0,
        program: int = 0,
        core: int | None = None,
        step: int | None = None,
    ) -> None:
        programs = math.prod(launched_grid(executable, grid))
        if not 0 <= program < programs:
            raise ValueError(f"Launch {launch} has no program {program} to record: it has {programs:,}, from 0.")
        self.observer = Observer(
            program % launched_programs(executable, grid), self._show
        )  # its core may loop over several
        self._executable, self._launch, self._arguments = executable, launch, arguments
        pairs = zip(executable.arguments, arguments, strict=False)
        self._tensors = [_tensor(value, each.dtype) for each, value in pairs if isinstance(value, Tensor)]
        self._tensors += [_tensor(buffer, f"x{8 * buffer.element_bytes}") for buffer in reachable]
        self._supplied: dict[int, RecordedTensor] = {}
        self._sites = list(map(_site, executable.sites))
        self._call_bytes = [8 * sum(operand.words for operand in site.operands) for site in self._sites]
        self._goal = (core or 0, step) if step else None
        self._error: Exception | None = None
        self._is_full = False
        self._total = 0
        self._clear()

    def save(self, folder: Path, findings: Sequence[Finding] = ()) -> None:
        if self._error:
            raise self._error
        executable, program = self._executable, self.observer.program
        used = {encoding.Instruction._make(INSTRUCTION.unpack(each)).site for each in self._instructions}
        header = encoding.Header(
            kernel=executable.kernel,
            launch=self._launch,
            program=program,
            cores=["cube core"] * ("cube" in executable.objects)
            + [f"vector core {number}" for number in range(executable.vector_cores)],
            pipes={pipe: pipe.label for pipe in Pipe},
            descriptors=list(map(descriptor, self._descriptors)),
            sites=[site if index in used else _UNUSED for index, site in enumerate(self._sites)],
            tensors=[*self._tensors, *self._supplied.values()][:1000],
            scalars={
                f"argument {position}": str(value)
                for position, value in enumerate(self._arguments)
                if not isinstance(value, Tensor)
            },
            findings=[finding for finding in findings if finding.program == program and finding.step][:1000],
            skipped=self._skipped,
            total=self._total,
            instructions=len(self._instructions),
            initial_touches=self._initial_touches,
            touches=len(self._touches),
        )
        text = header.model_dump_json().encode()
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / encoding.RECORDING_ARTIFACT).open("wb") as file:
            file.writelines([encoding.MAGIC, LENGTH.pack(len(text)), text, *self._instructions])
            file.writelines(TOUCH.pack(*touch) for touch in self._touches)
            file.write(self._data)

    def _clear(self) -> None:
        self._instructions: list[bytes] = []
        self._descriptors: dict[int, int] = {}  # from the core's number for an instruction to the recording's
        self._touches: list[Touch] = []
        self._data = bytearray()
        self._known: dict[bytes, int] = {}
        self._runs = self._initial_touches = 0
        self._skipped = self._total

    def _show(self, shown: native.Struct) -> None:
        try:
            if not self._is_full:
                self._record(shown)
        except Exception as error:  # cffi would swallow it
            self._error, self._is_full = error, True
        self._total += 1

    def _record(self, shown: native.Struct) -> None:
        touches = [shown.touched[index] for index in range(shown.touched_count)]
        is_near = self._goal == (shown.core, shown.step + _LEAD)
        if not self._total or (self._goal and self._load(touches) > (0.5 if is_near else 1)):
            self._start_over()
        if self._load(touches) > 1:
            self._is_full = True
            return
        if self._goal == (shown.core, shown.step):
            self._goal = None
        for touched in touches:
            self._touch(shown.core, touched)
        registers = native.read(shown.registers, _REGISTERS.itemsize)
        if registers not in self._known:
            text = _registers(registers).model_dump_json().encode()
            self._known[registers] = self._store(LENGTH.pack(len(text)) + text)
        call = ABSENT
        if size := self._call_bytes[shown.site]:
            if (words := native.read(shown.call, size)) not in self._known:
                self._known[words] = self._store(words)
            call = self._known[words]
        number = self._descriptors.setdefault(shown.instruction, len(self._descriptors))
        self._instructions.append(
            INSTRUCTION.pack(
                *(shown.core, number, shown.site, shown.step, *shown.operands, shown.result),
                *(self._known[registers], call, len(self._touches)),
            )
        )

    def _load(self, touches: list[native.Struct]) -> float:
        """The largest share of a limit that the recording would take with one more instruction."""
        runs, size = self._runs, len(self._data) + 50_000  # room for its registers and operands
        for each in touches:
            runs += (count := each.inner_count * each.outer_count)
            size += 2 * count * each.bytes * (each.use != Use.READ or each.space == Space.GM)
        return max(
            (len(self._instructions) + 1) / encoding.MOST_INSTRUCTIONS,
            (len(self._touches) + len(touches)) / encoding.MOST_TOUCHES,
            runs / encoding.MOST_RUNS,
            size / encoding.MOST_DATA_BYTES,
        )

    def _start_over(self) -> None:
        """Forgets the instructions so far, and keeps what they left in memory."""
        memories: dict[tuple[int, int], recorded_memory.Pages] = {}
        supplied = [range(*tensor.storage) for tensor in self._supplied.values()]
        for touch in self._touches:
            if touch.space != Space.GM or any(touch.end - 1 in each for each in supplied):
                pages = memories.setdefault(recorded_memory.memory_of(touch.space, touch.core), {})
                recorded_memory.replay(pages, [touch], self._data, None)
        self._clear()
        for (space, core), pages in memories.items():
            for number, (values, undefined) in pages.items():
                touch = Touch(space, Use.WRITE, core, number * recorded_memory.PAGE, recorded_memory.PAGE)
                self._add(touch, bytes(values), bytes(undefined))
        room = SNAPSHOT_BYTES
        for first, end in sorted({tensor.storage for tensor in self._tensors}, key=lambda each: each[1] - each[0]):
            if 0 < end - first <= room:
                room -= end - first
                self._add(Touch(Space.GM, Use.WRITE, 0, first, end - first), ctypes.string_at(first, end - first))
        self._initial_touches = len(self._touches)

    def _touch(self, core: int, touched: native.Struct) -> None:
        is_global = touched.space == Space.GM
        steps = touched.inner_count, touched.inner_stride, touched.outer_count, touched.outer_stride
        touch = Touch(
            touched.space, touched.use, core, touched.data if is_global else touched.address, touched.bytes, *steps
        )
        if is_global and touched.region >= len(self._tensors):
            self._note_supplied(touched, touch.end)
        if touched.use == Use.READ and not is_global:
            self._add(touch)
        else:
            self._add(touch, _gather(touched.data, touch), b"" if is_global else _gather(touched.undefined, touch))

    def _note_supplied(self, touched: native.Struct, end: int) -> None:
        """The launcher's own buffers are known only from their use."""
        start = touched.data - touched.address
        if touched.region not in self._supplied or self._supplied[touched.region].storage[1] < end:
            roles = [each.role for each in self._executable.parameters if each.role in SUPPLIED]
            name = roles[touched.region - len(self._tensors)]
            self._supplied[touched.region] = _tensor(Tensor(name, start, start, end - start, 1, (end - start,)), "x8")

    def _add(self, touch: Touch, values: bytes = b"", undefined: bytes = b"") -> None:
        marks = self._store(undefined) if undefined.count(0) < len(undefined) else ABSENT
        self._touches.append(touch._replace(data=self._store(values), undefined=marks) if values else touch)
        self._runs += touch.runs

    def _store(self, content: bytes) -> int:
        self._data += content
        return len(self._data) - len(content)


def _gather(pointer: int, touch: Touch) -> bytes:
    if touch.runs == 1:
        return ctypes.string_at(pointer, touch.size)
    hull = (ctypes.c_uint8 * (touch.end - touch.address)).from_address(pointer)
    shape, strides = (touch.outer_count, touch.inner_count, touch.size), (touch.outer_stride, touch.inner_stride, 1)
    return np.ndarray(shape, np.uint8, memoryview(hull), strides=strides).tobytes()


def _registers(raw: bytes) -> encoding.Registers:
    (registers,) = np.frombuffer(raw, _REGISTERS)
    sets, waits = registers["cross_sets"].sum(axis=0).tolist(), registers["cross_waits"].tolist()
    return encoding.Registers(
        **{name: registers[name].tolist() for name in ("control", "mask", "pad_value")},
        events=np.argwhere(registers["events"]).tolist(),
        cross_sets={flag: count for flag, count in enumerate(sets) if count},
        cross_waits={flag: count for flag, count in enumerate(waits) if count},
    )


def _tensor(buffer: Tensor, dtype: str) -> RecordedTensor:
    shape = list(buffer.shape)
    return RecordedTensor(
        name=buffer.name,
        element=dtype.replace("float", "f").replace("uint", "u").replace("int", "i").replace("bool", "u8"),
        shape=shape,
        strides=list(buffer.strides or ()) or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))],
        address=buffer.address,
        storage=(buffer.storage_address, buffer.storage_address + buffer.storage_bytes),
    )


def _site(site: Site) -> encoding.Site:
    operands = [
        encoding.CallOperand(element=element[:40], space=_SPACES.get(space, Space.GM) if space else None, rank=rank)
        for element, space, rank in site.operands
    ]
    return encoding.Site(operation=site.operation[:500], stack=site.stack, operands=operands)
