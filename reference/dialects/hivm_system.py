"""HIVM's registers, on-chip addresses, synchronisation and debugging."""

from typing import Any

from reference import printing
from reference.core import Core
from reference.dialects.memref import layout, new_buffer
from reference.errors import Unsupported
from reference.memory import Storage, View
from reference.steps import Step, runs
from reference.types import Array

# No chip has more in one memory. Whether buffers fit is for the compiler and the simulator to say.
_ON_CHIP_BYTES = 1 << 20
_NO_EFFECT = "set_flag wait_flag pipe_barrier set_mask_norm set_ctrl set_ffts_base_addr dcci init_debug finish_debug"
_NO_EFFECT += " sync_block_lock sync_block_unlock free_lock_var anchor"


@runs(*(f"hivm.hir.{name}" for name in _NO_EFFECT.split()))
def no_effect(core: Core, step: Step, *operands: Any) -> None:
    """A core's operations run in order here, and so do the programs."""


@runs("hivm.hir.get_block_idx")
def block_index(core: Core, step: Step) -> int:
    return core.block


@runs("hivm.hir.get_block_num")
def block_count(core: Core, step: Step) -> int:
    return core.run.blocks


@runs("hivm.hir.get_sub_block_idx")
def sub_block_index(core: Core, step: Step) -> int:
    return max(core.member - 1, 0)


@runs("hivm.hir.get_sub_block_num")
def sub_block_count(core: Core, step: Step) -> int:
    return max(core.team.size - 1, 1)


@runs("hivm.hir.set_atomic")
def set_atomic(core: Core, step: Step) -> None:
    core.atomic = step.enum("kind")


@runs("hivm.hir.create_sync_block_lock")
def create_lock(core: Core, step: Step, *locks: View) -> View:
    return new_buffer(step.type.dtype, step.type.sizes())


@runs("hivm.hir.pointer_cast")
def pointer_cast(core: Core, step: Step, *operands: Any) -> View:
    """Several addresses take turns."""
    addresses, sizes = step.groups(operands)
    address, kind = int(addresses[core.turn(step) % len(addresses)]), step.type
    shape, strides = layout(kind, sizes)
    space = kind.buffer.space if kind.buffer else None
    if space in (None, "gm"):
        return core.run.launch.view_at(address, kind.dtype, shape)
    assert space is not None
    if space not in core.memories:
        core.memories[space] = Storage.allocate(_ON_CHIP_BYTES, packs_bits=True)
    return View(f"a buffer in {space}", core.memories[space], kind.dtype, address, 0, shape, strides)


def _flag(step: Step, operands: tuple[Array, ...]) -> int:
    return step.integer("static_flag_id") if "static_flag_id" in step.attributes else int(operands[0])


@runs("hivm.hir.sync_block")
def barrier(core: Core, step: Step, *operands: Any) -> None:
    if core.run.blocks > 1 and not step.enum("sync_block_mode").startswith("BARRIER"):
        raise Unsupported("a barrier across programs")


@runs("hivm.hir.sync_block_set")
def set_flag(core: Core, step: Step, *operands: Array) -> None:
    mode = step.enum("tsync_instr_mode", "INTRA_BLOCK")
    if mode.startswith("INTER_BLOCK") and core.run.blocks > 1:
        raise Unsupported("a barrier across programs")
    core.team.signal(core.member, _flag(step, operands), own_kind=mode.startswith("INTER"))


@runs("hivm.hir.sync_block_wait")
def wait_flag(core: Core, step: Step, *operands: Array) -> None:
    core.team.wait(core.member, _flag(step, operands))


@runs("hivm.hir.debug")
def debug(core: Core, step: Step, value: Any) -> None:
    if step.string("debugtype") == "assert":
        printing.check(core.read(value), step.string("prefix"))
    else:
        core.print(printing.printout(step.string("prefix"), core.read(value), hexadecimal=step.flag("hex")))
