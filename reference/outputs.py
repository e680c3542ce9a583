"""Finds a launch's outputs: the tensors that any of its runs wrote to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from npubolt.models.execution import Tensor
from reference.decoded import DecodedModule
from reference.launch import Launch
from reference.memory import View
from reference.types import FLOAT64, FLOATS, Array, DType
from reference.watchers import Writers


@dataclass(frozen=True)
class Output:
    view: View
    touched: Array
    """Which of its elements were written."""

    @property
    def address(self) -> int:
        assert self.view.storage.address is not None
        return self.view.storage.address

    def values(self, launch: Launch) -> Array:
        """Of the touched elements, in a row. Floats come as float64."""
        values = replace(self.view, storage=launch.storages[self.address]).read()[self.touched]
        with np.errstate(invalid="ignore"):
            return values.astype(FLOAT64) if values.dtype in FLOATS else values

    def byte(self, index: Sequence[int]) -> int:
        element = sum(at * stride for at, stride in zip(index, self.view.strides, strict=True))
        return self.view.base + element * self.view.dtype.itemsize


def find_outputs(
    module: DecodedModule, inputs: Launch, writers: Writers, results: Sequence[Launch]
) -> Iterator[Output]:
    """What was written outside every argument's own elements is an output of its own, named after the storage."""
    declared = [parameter.type.pointee.dtype for parameter in module.entries[0].parameters if parameter.role == "user"]
    dtypes = dict(zip(inputs.arguments, declared, strict=False))
    for address, storage in inputs.storages.items():
        written = writers.written(address)
        touched = np.zeros(len(storage.data), bool) if written is None else written
        for result in results:
            touched |= result.storages[address].data != storage.data
        if not touched.any():
            continue
        tensors = [tensor for tensor in inputs.tensors if inputs.start_of(tensor) == address]
        kinds = [_dtype(tensor, dtypes.get(tensor), writers.dtypes.get(address)) for tensor in tensors]
        views = [
            inputs.view(tensor, dtype, tensor.shape, tensor.strides)
            for tensor, dtype in zip(tensors, kinds, strict=True)
            if tensor in inputs.arguments and dtype.itemsize == tensor.element_bytes
        ]
        count = len(storage.data) // kinds[0].itemsize
        views.append(View(f"the storage of {tensors[0].name}", storage, kinds[0], 0, 0, (count,), (1,)))
        for view in views:
            if 0 not in view.shape and view.stray_byte() is None:
                size = view.dtype.itemsize
                strides = [stride * size for stride in view.strides]
                own = np.ndarray((*view.shape, size), bool, touched, view.base, (*strides, 1))
                if (elements := own.any(-1)).any():
                    yield Output(view, np.asarray(elements))
                own[...] = False


def _dtype(tensor: Tensor, declared: DType | None, stored: DType | None) -> DType:
    candidates = (np.dtype(tensor.dtype) if tensor.dtype else None, declared, stored)
    return next((dtype for dtype in candidates if dtype is not None), np.dtype(np.uint8))
