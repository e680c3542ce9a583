"""Fits the chip's parameters to measured rows."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from benchmarks.accuracy.rows import Row
from compiler.executable import Executable
from simulator.timing.chips import CHIPS
from simulator.timing.estimate import Estimate, Layout
from simulator.trace import Traces

Parameters = dict[str, float]

# Where the fit starts, and what it is drawn to where the rows say nothing.
PRIORS: Parameters = {
    "launch_cycles": 1500,  # half of the 2 us that the smallest kernels are known to take
    "start_cycles": 1500,  # the other half
    "dispatch_cycles": 30,  # a guess
    "call_cycles": 1,  # one instruction a cycle
    "vector_latency": 25,  # PTO
    "bank_conflicts": 1,  # PTO and mskpp measure twice the documented cycles
    "copy_latency": 210,  # PTO and mskpp: 115 ns
    "burst_cycles": 4,  # 512 bytes at the core's rate
    "ragged_burst_cycles": 16,  # a guess
    "core_rate": 110,  # CANN's platform_config
    "l2_rate": 3800,  # the Ascend C guide: 7 TB/s
    "hbm_efficiency": 0.85,  # usual for HBM
}
_PRIOR_WEIGHT = 0.05
_TYPICAL_ERROR = 0.1


@dataclass(frozen=True)
class Sample:
    row: Row
    layout: Layout
    traces: Traces

    @classmethod
    def load(cls, row: Row, path: Path) -> "Sample":
        executable, traces = pickle.loads(path.read_bytes())
        return cls(row, Layout.of(Executable.model_validate_json(executable)), traces)

    def estimate(self, parameters: Parameters) -> Estimate:
        return Estimate(self.traces, self.layout, replace(CHIPS[self.row.target], **parameters))


def fit(samples: list[Sample]) -> Parameters:
    """Least squares on the logarithms of times and on pipe ratios, robust to outliers. Each kernel weighs the same."""
    kernels = [sample.row.kernel for sample in samples]

    def parameters(logarithms: np.ndarray) -> Parameters:
        return {name: prior * float(np.exp(x)) for (name, prior), x in zip(PRIORS.items(), logarithms, strict=True)}

    def residuals(logarithms: np.ndarray) -> list[float]:
        found = list(_PRIOR_WEIGHT * logarithms)
        for sample in samples:
            estimate, row = sample.estimate(parameters(logarithms)), sample.row
            errors = [np.log(estimate.microseconds / row.us)]
            errors += [estimate.pipes[name] - ratio for name, ratio in row.pipes.items()]
            found += [error / kernels.count(row.kernel) ** 0.5 for error in errors]
        return found

    # Steps of 2% see past the corners that maxima put into a schedule.
    start = np.ones(len(PRIORS))
    solution = least_squares(
        lambda x: residuals(x - 1),
        start,
        loss="soft_l1",
        f_scale=_TYPICAL_ERROR,
        diff_step=0.02,
        max_nfev=25,
        ftol=1e-3,
    )
    return parameters(solution.x - 1)
