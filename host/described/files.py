"""Reads tensors from a job's files, and writes them as artifacts."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
from numpy.typing import NDArray

from host.errors import BadLaunchError
from host.folder import JobFolder
from npubolt.wording import nearest

_SAFETENSORS_DTYPES = {"BOOL": "bool", "BF16": "bfloat16"} | {
    f"{kind[0].upper()}{bits}": f"{kind}{bits}"
    for kind, widths in [("int", (8, 16, 32, 64)), ("uint", (8, 16, 32, 64)), ("float", (16, 32, 64))]
    for bits in widths
}


def offer(name: str, choices: Iterable[str]) -> str:
    """A sentence with the choices that `name` may have meant, or else with all."""
    choices = list(choices)
    return nearest(name, choices).strip() or f"There is {', '.join(choices[:20]) or 'none'}."


def read_tensor(folder: JobFolder, file: str, name: str, shape: list[int] | None, dtype: str | None) -> NDArray[Any]:
    """The values in `file` for the argument `name`, checked against `shape`. Only raw files need `dtype`."""
    path = folder.root / file
    if folder.name(path) is None or not path.is_file():
        files = sorted(str(path.relative_to(folder.root)) for path in folder.root.rglob("*") if path.is_file())
        raise BadLaunchError(f"{name} names {file}, which is not among the job's files. {offer(file, files)}")
    try:
        match path.suffix.lower():
            case ".npy":
                values = _read_npy(path)
            case ".safetensors":
                values = _read_safetensors(path, name)
            case ".bin":
                values = _read_raw(path, shape, dtype)
            case _:
                raise ValueError("tensors come from .npy, .safetensors or raw .bin files")
    except (ValueError, safetensors.SafetensorError) as error:
        raise BadLaunchError(f"Cannot read {file} for {name}: {error}") from error
    if shape is not None and list(values.shape) != shape:
        raise BadLaunchError(f"{file} has the shape {list(values.shape)}, but {name} has {shape}.")
    return values


def _read_npy(path: Path) -> NDArray[Any]:
    # Mapped, so that a header which promises more than the file holds is refused without allocating it.
    try:
        values: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if str(error).startswith(("mmap length", "EOF")):
            raise ValueError(f"it is cut off after {path.stat().st_size:,} bytes. Save or copy it again") from error
        raise
    if values.dtype == np.dtype("V2"):  # how NumPy saves ml_dtypes' bfloat16
        values = values.view(ml_dtypes.bfloat16)
    elif values.dtype.kind not in "biuf":
        raise ValueError(f"it holds {values.dtype}, not real numbers")
    return values


def _read_safetensors(path: Path, name: str) -> NDArray[Any]:
    tensors = dict(safetensors.deserialize(path.read_bytes()))  # type: ignore[no-untyped-call]
    if name not in tensors and len(tensors) != 1:
        raise ValueError(f"it must hold one tensor, or one called {name}. {offer(name, sorted(tensors))}")
    tensor = tensors.get(name) or next(iter(tensors.values()))
    if tensor["dtype"] not in _SAFETENSORS_DTYPES:
        raise ValueError(f"the type {tensor['dtype']} is not supported")
    return np.frombuffer(tensor["data"], _SAFETENSORS_DTYPES[tensor["dtype"]]).reshape(tensor["shape"])


def _read_raw(path: Path, shape: list[int] | None, dtype: str | None) -> NDArray[Any]:
    if dtype is None:
        raise ValueError("a raw file needs `dtype`")
    size, element = path.stat().st_size, np.dtype(dtype).itemsize
    shape = [size // element] if shape is None else shape
    if size != math.prod(shape) * element:
        raise ValueError(f"it has {size:,} bytes, but {dtype} of shape {shape} takes {math.prod(shape) * element:,}")
    return np.fromfile(path, dtype).reshape(shape)


def write_tensor(path: Path, array: NDArray[Any]) -> None:
    """bfloat16 is widened to float32, which loses nothing and which NumPy alone can read."""
    path.parent.mkdir(exist_ok=True)
    np.save(path, array.astype(np.float32) if array.dtype == ml_dtypes.bfloat16 else array)
