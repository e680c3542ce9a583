"""The baseline: import torch and Triton, and take add.py's kernel through the vendor's tools. Nothing is run."""

import subprocess
import tempfile
from pathlib import Path

import ascendnpuir
import torch  # noqa: F401
import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.ascend import compiler as ascend
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

TARGET = "Ascend910B4"
# bishengir-compile ends by calling hivmc, which comes only with CANN.
HIVMC = "#!/bin/sh\necho 'hivmc 0.2.0 (0000000 2026-01-01)'\n"


@triton.jit
def add(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    total = tl.load(x_ptr + i, mask=inside) + tl.load(y_ptr + i, mask=inside)
    tl.store(out_ptr + i, total, mask=inside)


def to_linalg() -> str:
    backend = ascend.AscendBackend(GPUTarget("npu", TARGET, 0))
    options = backend.parse_options({})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    source = ASTSource(add, {"x_ptr": "*fp32", "y_ptr": "*fp32", "out_ptr": "*fp32", "n": "i32"}, {"BLOCK": 1024})
    module = source.make_ir(options, backend.get_codegen_implementation(), backend.get_module_map(), context)
    metadata = vars(options).copy()
    return ascend.ttir_to_linalg(ascend.make_ttir(module, metadata, options), metadata, options, named_ops=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "add.mlir").write_text(to_linalg())
        (folder / "hivmc").write_text(HIVMC)
        (folder / "hivmc").chmod(0o755)
        command = [
            Path(ascendnpuir.__file__).parent / "bin" / "bishengir-compile",
            "add.mlir",
            f"--target={TARGET}",
            "--enable-auto-multi-buffer=true",
            "--enable-hfusion-compile=true",
            "--enable-hivm-compile=true",
            "--enable-triton-kernel-compile=true",
            *("-o", "add"),
        ]
        subprocess.run(command, cwd=folder, env={"PATH": name}, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    main()
