"""Measures results against the truth, and tells rounding from error."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npubolt.models.accuracy import Bin, Element, Errors, HeatMap
from npubolt.models.request import Tolerance
from reference.launch import Launch
from reference.outputs import Output
from reference.types import FLOATS, Array, float_limits
from reference.watchers import Writers

# A few units in the last place for the short types; for the long ones, room for sums in another order.
RELATIVE_TOLERANCES = {"float64": 1e-10, "float32": 1e-4, "float16": 2e-3, "bfloat16": 1.6e-2}
NOISE_FACTOR = 4
"""Another order of the same roundings may err this many times more than the interpreter's."""
WORST_COUNT = 10
HEAT_MAP_SIDE = 64
_BIN_EDGES = (0, 0.5, *(2.0**power for power in (0, 1, 2, 3, 4, 6, 8, 12, 16)), math.inf)


def distance(values: Array, truth: Array) -> Array:
    if values.dtype not in FLOATS:  # exact, also past 2**53
        low, high = (each.astype(np.uint64) for each in (np.minimum(values, truth), np.maximum(values, truth)))
        return np.asarray(high - low, float)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(values - truth)
    same = (values == truth) | (np.isnan(values) & np.isnan(truth))
    return np.where(same, 0, np.where(np.isnan(gap), np.inf, gap))


def _ratio(errors: Array, scale: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.where(errors == 0, 0, errors / scale)


def _largest_finite(values: Array) -> float:
    return float(values.max(initial=0, where=np.isfinite(values)))


@dataclass
class Comparison:
    """One output's truth, and the interpreter's result in the kernel's own types."""

    output: Output
    truth: Array
    own: Array
    writers: Writers
    tolerances: Mapping[str, Tolerance]

    @cached_property
    def _magnitude(self) -> Array:
        return np.asarray(np.nan_to_num(np.abs(self.truth.astype(float)), nan=0, posinf=0))

    @cached_property
    def tolerance(self) -> Tolerance:
        dtype = self.output.view.dtype
        default = RELATIVE_TOLERANCES.get(dtype.name, float(float_limits(dtype).eps) if dtype in FLOATS else 0)
        chosen = self.tolerances.get(dtype.name) or Tolerance(rtol=default)
        if chosen.atol is not None:
            return chosen
        nonzero = self._magnitude[self._magnitude > 0]
        typical = float(np.median(nonzero)) if nonzero.size else 0
        # Below the smallest normal number, the last place stops shrinking.
        floor = float(float_limits(dtype).smallest_normal) if dtype in FLOATS else 0
        return Tolerance(rtol=chosen.rtol, atol=chosen.rtol * max(typical, floor))

    @cached_property
    def _allowed(self) -> Array:
        return (self.tolerance.atol or 0) + self.tolerance.rtol * self._magnitude

    @cached_property
    def _last_place(self) -> Array:
        if self.output.view.dtype not in FLOATS:
            return np.ones(len(self.truth))
        limits = float_limits(self.output.view.dtype)
        exponents = np.frexp(np.maximum(self._magnitude, float(limits.smallest_normal)))[1]
        return np.asarray(np.ldexp(1.0, exponents - 1 - limits.nmant))

    def excess(self, values: Array) -> Array:
        """Each error as a multiple of what is allowed."""
        return _ratio(distance(values, self.truth), self._allowed)

    def unexplained(self, values: Array) -> Array:
        """Which elements are off by more than the kernel's own types account for."""
        excess = self.excess(values)
        wrong = (excess > 1) & (distance(values, self.own) > self._allowed)
        if self.output.view.dtype in FLOATS and wrong.any():
            wrong &= np.isfinite(distance(self.own, self.truth))  # after an overflow, any value is the types' doing
            wrong &= (excess > NOISE_FACTOR * _largest_finite(self.excess(self.own))) | (
                distance(values, self.truth) > NOISE_FACTOR * _largest_finite(distance(self.own, self.truth))
            )
        return np.asarray(wrong)

    def errors(self, values: Array) -> Errors:
        absolute, excess = distance(values, self.truth), self.excess(values)
        ulps, wrong = _ratio(absolute, self._last_place), self.unexplained(values)
        counts = np.bincount(np.searchsorted(_BIN_EDGES, ulps), minlength=len(_BIN_EDGES))
        return Errors(
            outside=int((excess > 1).sum()),
            max_absolute=absolute.max(),
            max_relative=_ratio(absolute, self._magnitude).max(),
            max_ulps=ulps.max(),
            mean_ulps=ulps.mean(),
            worst=self.worst(values, wrong if wrong.any() else absolute > 0),
            histogram=[Bin(max_ulps=edge, count=count) for edge, count in zip(_BIN_EDGES, counts, strict=True)],
            heat_map=self._heat_map(ulps),
        )

    def worst(self, values: Array, among: Array) -> list[Element]:
        candidates = np.flatnonzero(among)
        absolute = distance(values[candidates], self.truth[candidates])
        order = np.lexsort((-absolute, -_ratio(absolute, self._allowed[candidates])))[:WORST_COUNT]
        places, elements = np.flatnonzero(self.output.touched), []
        for position, error in zip(candidates[order], absolute[order].tolist(), strict=True):
            index = [int(at) for at in np.unravel_index(places[position], self.output.view.shape)]
            value, truth, own = (each[position].item() + 0 for each in (values, self.truth, self.own))
            writer = self.writers.of(self.output.address, self.output.byte(index))
            ulps = error / float(self._last_place[position])
            elements.append(Element(index=index, value=value, truth=truth, own_precision=own, ulps=ulps, writer=writer))
        return elements

    def _heat_map(self, ulps: Array) -> HeatMap:
        matrix = np.zeros(self.output.view.shape)
        matrix[self.output.touched] = ulps
        matrix = matrix.reshape(-1, matrix.shape[-1] if matrix.ndim else 1)
        rows, columns = (-(-size // HEAT_MAP_SIDE) for size in matrix.shape)
        for axis, cell in enumerate((rows, columns)):
            matrix = np.maximum.reduceat(matrix, np.arange(0, matrix.shape[axis], cell), axis)
        return HeatMap(cell_shape=(rows, columns), max_ulps=matrix.tolist())

    def values(self, launch: Launch) -> Array:
        return self.output.values(launch)
