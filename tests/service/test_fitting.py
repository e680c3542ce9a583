"""An overflow names block sizes that fit, through the real service."""

import re

from tests.paths import CASES

TOO_BIG = (CASES / "tile_too_big.py").read_text()
PRODUCT = """
import torch, triton, triton.language as tl

@triton.jit
def product(a, b, c, K: tl.constexpr, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, ROW_BLOCKS: tl.constexpr):
    tl.static_print("compiling")
    m, n, k = tl.arange(0, BLOCK_M)[:, None] + ROW_BLOCKS, tl.arange(0, BLOCK_N)[None, :], tl.arange(0, K)
    tl.store(c + m * 512 + n, tl.dot(tl.load(a + m * K + k[None, :]), tl.load(b + k[:, None] * 512 + n)))

a = torch.zeros(1, dtype=torch.float16, device="npu")
product[(1,)](a, a, a.float(), K=16, BLOCK_M=512, BLOCK_N=256, ROW_BLOCKS=4096)
"""


def test_the_value_that_is_named_fits_and_its_trials_leave_no_trace(client):
    job = client.submit(files={"k.py": TOO_BIG}, wait=120)
    [finding] = job.findings
    assert "k.py:12: 128 KiB (32768xf32)" in finding.message
    assert "It compiles with BLOCK=16384 (now 32768)." in finding.message
    assert [each.memory for each in job.compilations] == [{"UB": 256 * 1024}]
    assert client.submit(files={"k.py": TOO_BIG.replace("BLOCK=32768", "BLOCK=16384")}, wait=120).status == "passed"


def test_only_the_sides_of_tiles_are_shrunk(client):
    job = client.submit(files={"k.py": PRODUCT}, compile_only=True, wait=120)
    [finding] = job.findings
    named = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+) \(now", finding.message)}
    sides = {"BLOCK_M": 512, "BLOCK_N": 256} | named
    assert len(sides) == 2 and sides["BLOCK_M"] * sides["BLOCK_N"] * 4 == 128 * 1024, finding.message
    assert job.stdout.count("compiling") == 1
