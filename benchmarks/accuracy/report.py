"""Errors, rankings and targets, as Markdown."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import mean, median

import numpy as np
from scipy.stats import spearmanr

from benchmarks.accuracy.fit import Parameters, Sample
from benchmarks.accuracy.rows import Row


@dataclass(frozen=True)
class Prediction:
    row: Row
    us: float
    pipes: dict[str, float]
    baseline_us: float
    """Bytes over bandwidth, with the median bandwidth that the other kernels of its tier reached."""

    @classmethod
    def of(cls, sample: Sample, parameters: Parameters, others: list[Sample]) -> "Prediction":
        estimate = sample.estimate(parameters)
        peers = [other for other in others if other.row.tier == sample.row.tier] or others
        bandwidth = median(other.estimate(parameters).gm_bytes / other.row.us for other in peers)
        return cls(sample.row, estimate.microseconds, estimate.pipes, estimate.gm_bytes / bandwidth)

    @property
    def error(self) -> float:
        return self.us / self.row.us - 1

    @property
    def pipe_errors(self) -> list[float]:
        return [abs(self.pipes[name] - ratio) for name, ratio in self.row.pipes.items()]

    @property
    def scalar_time_ratio(self) -> float:
        """How long the scalar unit was busy on the chip, over how long it is in the model."""
        return self.row.us * self.row.pipes["aiv_scalar"] / (self.us * self.pipes["aiv_scalar"])

    @property
    def has_busiest_pipe(self) -> bool:
        return max(self.pipes, key=self.pipes.get) == max(self.row.pipes, key=self.row.pipes.get)


def report(predictions: list[Prediction], missing: list[Row]) -> bool:
    """Returns whether every target is met."""
    print("| Row | Tier | Measured (us) | Estimated (us) | Error | Pipe ratios' error | Busiest pipe | Scalar time |")
    print("|---|---|---:|---:|---:|---:|---|---:|")
    for each in predictions:
        pipes = " | |"
        if each.row.pipes:
            busiest = "right" if each.has_busiest_pipe else "wrong"
            pipes = f"{mean(each.pipe_errors):.3f} | {busiest} | {each.scalar_time_ratio:.1f} times the model's"
        print(
            f"| {each.row.name} | {each.row.tier} | {each.row.us:,.2f} | {each.us:,.2f} | {each.error:+.0%} | {pipes} |"
        )
    for row in missing:
        print(f"| {row.name} | {row.tier} | {row.us:,.2f} | did not run | | | | |")

    tier_a = [each for each in predictions if each.row.tier == "A" and not each.row.mixed]
    tier_b = [each for each in predictions if each.row.tier == "B"]
    sweeps = defaultdict(list)
    for each in tier_b:
        sweeps[each.row.kernel].append(each)
    print("\n| Sweep | Median error | Our best over the measured best | Rank correlation | The baseline's |")
    print("|---|---:|---:|---:|---:|")
    regrets, correlations = [], []
    for kernel, sweep in sweeps.items():
        regrets.append(min(sweep, key=lambda each: each.us).row.us / min(each.row.us for each in sweep) - 1)
        correlations.append(_correlations(sweep))
        error = median(abs(each.error) for each in sweep)
        print(
            f"| {kernel} | {error:.0%} | {regrets[-1]:+.1%} | {correlations[-1][0]:.2f} | {correlations[-1][1]:.2f} |"
        )

    error_a = median(abs(each.error) for each in tier_a)
    right = sum(each.has_busiest_pipe for each in tier_a)
    pipe_error = mean(error for each in tier_a for error in each.pipe_errors)
    near = sum(regret <= 0.1 for regret in regrets)
    error_b = median(abs(each.error) for each in tier_b)
    baseline_error = median(abs(each.baseline_us / each.row.us - 1) for each in tier_b)
    within, across = np.mean(correlations, axis=0), _correlations(tier_b)
    lost = sum(not row.mixed and row.tier != "extra" for row in missing)
    targets = [
        ("Rows that did not run, the mixed kernel apart", "0", f"{lost}", not lost),
        ("A: median error", "at most 15%", f"{error_a:.1%}", error_a <= 0.15),
        ("A: busiest pipe right", "every row", f"{right} of {len(tier_a)}", right == len(tier_a)),
        ("A: mean error of pipe ratios", "at most 0.10", f"{pipe_error:.3f}", pipe_error <= 0.1),
        (
            "B: our best within 10% of the best",
            "80% of sweeps",
            f"{near} of {len(regrets)}",
            near >= 0.8 * len(regrets),
        ),
        ("B: median error", f"the baseline's {baseline_error:.1%}", f"{error_b:.1%}", error_b < baseline_error),
        (
            "B: mean rank correlation in a sweep",
            f"the baseline's {within[1]:.2f}",
            f"{within[0]:.2f}",
            within[0] > within[1],
        ),
        (
            "B: rank correlation of all rows",
            f"the baseline's {across[1]:.2f}",
            f"{across[0]:.2f}",
            across[0] > across[1],
        ),
    ]
    print("\n| Measure | Target | Result | |\n|---|---|---:|---|")
    for measure, target, result, met in targets:
        print(f"| {measure} | {target} | {result} | {'met' if met else 'MISSED'} |")
    return all(met for *_, met in targets)


def _correlations(predictions: list[Prediction]) -> list[float]:
    """Spearman's, of the model and of the baseline. Giving every row the same time ranks nothing, and gets 0."""
    measured = [each.row.us for each in predictions]
    guesses = ([each.us for each in predictions], [each.baseline_us for each in predictions])
    return [float(spearmanr(measured, guess).statistic) if len(set(guess)) > 1 else 0.0 for guess in guesses]
