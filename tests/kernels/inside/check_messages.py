"""Runs inside a job: prints and assertions come in the device's format, with no setting."""

import pytest
import torch
import triton
import triton.language as tl
from order import LOOPS, blocks


@triton.jit
def show(x_ptr):
    x = tl.load(x_ptr + tl.arange(0, 8))
    tl.static_print("compiling for", x.dtype)
    tl.device_print("100%d", x, x > 1)
    print("rows", tl.load(x_ptr + tl.arange(0, 2)[:, None] * 4 + tl.arange(0, 3)[None, :]))
    tl.device_print("planes", tl.reshape(x, (2, 2, 2)))
    tl.device_print("hex", tl.load(x_ptr + 7), hex=True)


@pytest.mark.parametrize(
    ("dtype", "name", "pattern", "last_in_hex"),
    [
        (torch.int8, "int8", "%d", "1B"),
        (torch.int64, "int64", "%d", "1B"),
        (torch.bfloat16, "bf16", "%f", "0X1.BP+4"),
        (torch.float32, "fp32", "%f", "0X1.BP+4"),
    ],
)
def test_prints(capsys, dtype, name, pattern, last_in_hex):
    values = [-1, 0, 1, 2, 3, 4, 5, 27]
    show[(1,)](torch.tensor(values, dtype=dtype, device="npu"))
    a, b, c, d, e, f, g, h = (pattern % value for value in values)
    assert capsys.readouterr().out.splitlines() == [
        f"compiling for {name}",
        "==> Logical Block 0",
        *(" 100%d: ", f"[{a},{b},{c},{d},{e},{f},{g},{h}]"),
        *(" 100%d: ", "[F,F,F,T,T,T,T,T]"),
        *(" rows: ", f"[[{a},{b},{c}],", f"[{e},{f},{g}]]"),
        *(" planes: ", "(0, :, :):", f"[[{a},{b}],", f"[{c},{d}]]", "(1, :, :):", f"[[{e},{f}],", f"[{g},{h}]]"),
        *(" hex: ", last_in_hex),
    ]


def test_programs_print_in_their_order(capsys):
    @triton.jit
    def count():
        tl.device_print("square", tl.program_id(0) * tl.program_id(0))

    count[(500,)]()
    squares = ("".join(f" square: \n{n * n}\n" for n in programs) for programs in blocks(500))
    assert capsys.readouterr().out == "".join(f"==> Logical Block {n}\n{text}" for n, text in enumerate(squares))


@triton.jit
def bounded(x_ptr, limit):
    x = tl.load(x_ptr + (tl.program_id(0) * 2 + tl.program_id(1)) * 8 + tl.arange(0, 8))
    tl.device_assert(x < limit)


def test_failed_assert_names_condition_and_program(capsys):
    x = torch.arange(48, dtype=torch.int32, device="npu")
    bounded[(3, 2)](x, 48)
    assert capsys.readouterr().out == ""
    with pytest.raises(RuntimeError, match=r"Program \(2, 0\) fails an assertion: x < limit"):
        bounded[(3, 2)](x, 39)
    block = 2 if LOOPS else 4  # 3.6 counts along the first axis first
    assert f"*** Assertion Failure (Vec, Block ID = {block}): x < limit\n" in capsys.readouterr().out


@triton.jit
def row_sums(x_ptr, out, limit):
    x = tl.load(x_ptr + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :])
    tl.device_print("limit", limit)
    sums = tl.sum(tl.dot(x, x), 1)
    tl.device_print("sums", sums)
    tl.device_assert(sums < limit, "too large")
    tl.store(out + tl.arange(0, 16), sums)


def test_print_and_failed_assert_in_a_mixed_kernel(capsys):
    x, out = torch.ones(16, 16, dtype=torch.float16, device="npu"), torch.empty(16, device="npu")
    row_sums[(1,)](x, out, 257)
    printed = capsys.readouterr().out
    assert out.tolist() == [256] * 16
    # All three cores run scalar code, and each vector core has half of the rows.
    assert printed.count(" limit: \n257") == 3
    assert printed.count(f" sums: \n[{','.join(['256.000000'] * 8)}]\n") == 2
    with pytest.raises(RuntimeError, match="too large"):
        row_sums[(1,)](x, out, 256)
    assert "*** Assertion Failure (Vec, Block ID = 0, SubBlock ID = 0): too large\n" in capsys.readouterr().out
