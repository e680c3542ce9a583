"""The five libraries, and how each is run from the root of its checkout."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Library:
    name: str
    """Also its checkout's folder."""
    commit: str
    tests: tuple[str, ...]
    options: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    most_elements: int = 2**22
    """A test that makes a larger tensor is left out, to save time."""


_TRANSFORMERS = ("transformers==4.57.6",)
_VLLM_OPS = "tests/e2e/nightly/single_node/ops"

LIBRARIES = [
    Library("sgl-kernel-npu", "f425bdf1e1", ("tests/python/sgl_kernel_npu",), ("-p", "without_sgl_library")),
    Library(
        "vllm-ascend",
        "182b75ea84",
        (f"{_VLLM_OPS}/singlecard_ops/triton",),
        # The conftest.py above that folder starts vLLM servers.
        ("-p", "without_vllm", f"--confcutdir={_VLLM_OPS}"),
        _TRANSFORMERS,
    ),
    Library("FlagGems", "ed2508bcb5", ("tests",), ("--quick", "--ref", "cpu")),
    Library(
        "Liger-Kernel",
        "ead96b618e",
        ("test",),
        ("--ignore=test/convergence", "--ignore=test/cutedsl"),  # as its `make test` has it
        _TRANSFORMERS,
    ),
    Library("flash-linear-attention", "bc3b101dcb", ("tests/ops", "tests/modules"), (), _TRANSFORMERS, 2**20),
]
