"""Runs the workloads on one engine, checks their results, and prints each one's time as a line of JSON.

The same file runs as a job, under TRITON_INTERPRET=1, and on NumPy. ENGINE, SCALE and ONLY come from the environment.
"""

import json
import os
import resource
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import kernels
import numpy as np
import torch

SCALE = int(os.environ.get("SCALE", "1"))
BLOCK = 1024
PROGRAMS = 1024 * SCALE


class Workload(NamedTuple):
    kernel: Any
    arguments: tuple[object, ...]
    grid: tuple[int, ...]
    out: torch.Tensor
    numpy: Callable[[], Any]
    """The same result, computed in float32 where the kernel's inputs are float16."""
    tolerance: float = 1e-6


def elementwise(kernel: Any, x: torch.Tensor, y: torch.Tensor, function: Callable[[Any, Any], Any]) -> Workload:
    out = torch.zeros_like(x)
    return Workload(kernel, (x, y, out, BLOCK), (PROGRAMS,), out, lambda: function(x.numpy(), y.numpy()))


def floats() -> torch.Tensor:
    return torch.randn(PROGRAMS * BLOCK)


def integers(limit: int) -> torch.Tensor:
    return torch.randint(limit, (PROGRAMS * BLOCK,))


def halves(*shape: int) -> tuple[torch.Tensor, Any]:
    tensor = torch.randn(shape, dtype=torch.float16)
    return tensor, tensor.float().numpy()


def numpy_softmax(scores: Any) -> Any:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def softmax() -> Workload:
    x = torch.randn(1823 * SCALE, 781)
    out = torch.zeros_like(x)
    return Workload(kernels.softmax, (x, out, 781, BLOCK), (len(x),), out, lambda: numpy_softmax(x.numpy()))


def layer_norm() -> Workload:
    (x, rows), (gain, gains), (bias, biases) = halves(1151 * SCALE, 781), halves(781), halves(781)
    out = torch.zeros_like(x)

    def numpy() -> Any:
        return (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5) * gains + biases

    return Workload(kernels.layer_norm, (x, gain, bias, out, 781, BLOCK), (len(x),), out, numpy, 1e-3)


def matmul() -> Workload:
    (a, left), (b, right) = halves(1024 * SCALE, 1024), halves(1024, 1024)
    out = torch.zeros_like(a)
    return Workload(kernels.matmul, (a, b, out, 1024, 1024, 128), (8 * SCALE, 8), out, lambda: left @ right, 1e-3)


def attention() -> Workload:
    (q, queries), (k, keys), (v, values) = (halves(2 * SCALE, 1024, 64) for _ in range(3))
    out = torch.zeros_like(q)

    def numpy() -> Any:
        return numpy_softmax(queries @ keys.transpose(0, 2, 1) * 0.125) @ values

    return Workload(kernels.attention, (q, k, v, out, 0.125, 1024, 64, 64), (16, len(q)), out, numpy, 1e-3)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "add": lambda: elementwise(kernels.add, floats(), floats(), np.add),
    "where": lambda: elementwise(kernels.where, floats(), floats(), lambda x, y: np.where(x > 0, x, y)),
    "gather": lambda: elementwise(kernels.gather, floats(), integers(PROGRAMS * BLOCK), np.take),
    "int64 multiply": lambda: elementwise(kernels.multiply, integers(2**31), integers(2**31), np.multiply),
    "softmax": softmax,
    "layer norm": layer_norm,
    "matmul": matmul,
    "attention": attention,
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure(name: str, engine: str) -> dict[str, object]:
    workload = WORKLOADS[name]()
    device = "npu" if engine == "simulator" else "cpu"
    moved = {id(each): each.to(device) for each in workload.arguments if isinstance(each, torch.Tensor)}
    arguments = [moved.get(id(each), each) for each in workload.arguments]
    work = workload.numpy if engine == "numpy" else lambda: workload.kernel[workload.grid](*arguments)
    if engine != "numpy":
        workload.kernel[(1,)](*arguments)  # which compiles it
    before = peak_megabytes()
    # Every engine gets the same time, and so the same chance of a quiet moment.
    rounds = [seconds(work), seconds(work)]
    while sum(rounds) < 1:
        rounds.append(seconds(work))
    megabytes = peak_megabytes() - before
    if engine != "numpy":
        result = moved[id(workload.out)].cpu().numpy()
        np.testing.assert_allclose(result, workload.numpy(), workload.tolerance, workload.tolerance)
    # The fastest round is the one least disturbed by other work. Only the first pays for timing and keeping a profile.
    return {"name": name, "seconds": min(rounds), "first": rounds[0], "megabytes": megabytes}


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    for chosen in os.environ["ONLY"].split(",") if "ONLY" in os.environ else WORKLOADS:
        print(json.dumps(measure(chosen, os.environ.get("ENGINE", "simulator"))))
