"""Prints and assertions are always on, yet a kernel that has none is compiled as stock Triton would."""

import os
import re
import subprocess
import sys

from tests.support import DEFAULT

KERNEL = """
import triton, triton.language as tl

@triton.jit
def scale(x_ptr, length, BLOCK: tl.constexpr):
    assert BLOCK > 8
    tl.device_assert(BLOCK < 100)
    tl.static_print("block", BLOCK)
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)  # `debug` would check this for overflow
    tl.store(x_ptr + i, tl.load(x_ptr + i, i < length) * length, i < length)

source = triton.compiler.ASTSource(scale, {"x_ptr": "*i32", "length": "i32"}, {"BLOCK": 64})
"""
IN_A_JOB = """
print(triton.compile(source).asm["ttadapter"])
"""
STOCK = """
from triton._C.libtriton import ir
from triton.backends.ascend import compiler as vendor

backend = vendor.AscendBackend(vendor.GPUTarget("npu", "Ascend910B4", 0))
options, context = backend.parse_options({}), ir.context()
ir.load_dialects(context)
module = source.make_ir(options, backend.get_codegen_implementation(), backend.get_module_map(), context)
metadata = dict(vars(options))
print(vendor.ttir_to_linalg(vendor.make_ttir(module, metadata, options), metadata, options, named_ops=True))
"""


def without_locations(text):
    """Stock Triton leaves them out by default."""
    return re.sub(r"^#loc.*| loc\((?:[^()]|\([^()]*\))*\)", "", text, flags=re.M).split()


def test_the_vendors_compiler_gets_the_same_ir(client, tmp_path):
    (tmp_path / "main.py").write_text(KERNEL + STOCK)
    environment = os.environ | {"TRITON_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(DEFAULT.front_end.packages)}
    stock = subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path, env=environment, text=True)

    job = client.submit(files={"main.py": KERNEL + IN_A_JOB}, wait=120)

    assert job.status == "passed", job.findings
    assert "arith.muli" in stock
    assert without_locations(job.stdout) == without_locations(stock)
