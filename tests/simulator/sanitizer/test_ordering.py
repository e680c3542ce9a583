"""Hazards and flags within one core, in hand-written HIVM."""

import pytest

LOAD = "hivm.hir.load ins(%x : !gm) outs(%a : !ub)"
SQUARE = "hivm.hir.vmul ins(%a, %a : !ub, !ub) outs(%b : !ub)"
DOUBLE = "hivm.hir.vadd ins(%b, %b : !ub, !ub) outs(%b : !ub)"
STORE = "hivm.hir.store ins(%b : !ub) outs(%out : !gm)"
RELOAD = "hivm.hir.load ins(%out : !gm) outs(%a : !ub)"
POKE = "%i = arith.constant 5 : index %v = arith.constant 1.0 : f32 memref.store %v, %a[%i] : !ub"


def set_flag(source, target):
    return f"hivm.hir.set_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]"


def wait_flag(source, target):
    return set_flag(source, target).replace("set_flag", "wait_flag")


def sync(source, target):
    return f"{set_flag(source, target)} {wait_flag(source, target)}"


def barrier(pipe):
    return f"hivm.hir.pipe_barrier[<PIPE_{pipe}>]"


LOADED = [LOAD, sync("MTE2", "V"), SQUARE]
STORED = [*LOADED, sync("V", "MTE3"), STORE]
PROGRAMS = {
    "ordered": (STORED, []),
    "between pipes": ([LOAD, SQUARE], [("race", 1)]),
    "set too early": ([set_flag("MTE2", "V"), LOAD, wait_flag("MTE2", "V"), SQUARE], [("race", 3)]),
    "through a third pipe": ([LOAD, sync("MTE2", "MTE3"), sync("MTE3", "V"), SQUARE], []),
    "through the scalar unit": ([LOAD, sync("MTE2", "S"), SQUARE], []),
    "barrier of all": ([LOAD, barrier("ALL"), SQUARE], []),
    "within a pipe": ([*LOADED, DOUBLE], [("race", 3)]),
    "overwritten by its reader's pipe": ([*LOADED, "hivm.hir.vabs ins(%a : !ub) outs(%a : !ub)"], []),
    "barrier of the pipe": ([*LOADED, barrier("V"), DOUBLE], []),
    "barrier of another pipe": ([*LOADED, barrier("MTE2"), DOUBLE], [("race", 4)]),
    "overwritten while read": ([*LOADED, LOAD], [("race", 3)]),
    "scalar store": ([LOAD, sync("MTE2", "S"), POKE, SQUARE], [("race", 3)]),
    "published scalar store": ([LOAD, sync("MTE2", "S"), POKE, sync("S", "V"), SQUARE], []),
    "through GM": ([*STORED, sync("V", "MTE2"), RELOAD], [("race", 6)]),
    "ordered through GM": ([*STORED, sync("MTE3", "MTE2"), RELOAD], []),
    "left set": ([*STORED, set_flag("V", "MTE2")], [("unpaired-sync", 5)]),
    "set twice": ([*STORED, *[set_flag("V", "S")] * 2, *[wait_flag("V", "S")] * 2], [("unpaired-sync", 6)]),
    "never set": ([*STORED, wait_flag("V", "S")], [("deadlock", 5)]),
    "illegal event": (
        [*STORED, "%id = arith.constant 9 : i64 hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, %id]"],
        [("illegal-instruction", 5)],
    ),
    "illegal flag": (
        [*STORED, "hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 16"],
        [("illegal-instruction", 5)],
    ),
}


@pytest.mark.parametrize(("lines", "expected"), PROGRAMS.values(), ids=PROGRAMS)
def test_program(run_hivm, lines, expected):
    assert run_hivm(*lines) == expected
