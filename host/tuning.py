"""The table of the configurations that triton.autotune tries."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import triton

from host.compilations import CompiledKernel
from host.profiler import Timing
from npubolt.models.profile import MOST_TRIALS, TUNINGS_ARTIFACT, Trial, Tuning, Tunings

# They mean nothing to the vendor's compiler.
_GPU_OPTIONS = {"num_warps", "num_ctas", "num_stages", "maxnreg"}
_GPU_OPTIONS |= {"num_buffers_warp_spec", "num_consumer_groups", "reg_dec_producer", "reg_inc_consumer"}


class TuningTable:
    def __init__(self, artifacts: Path, is_kept: bool) -> None:
        self._path, self._is_kept = artifacts / TUNINGS_ARTIFACT, is_kept
        self._tunings: list[Tuning] = []
        self._call: object = None
        self._scores: list[Any] = []
        self._trial: Trial | None = None

    @property
    def trial(self) -> Trial | None:
        """The one that is running."""
        return self._trial

    def try_configuration(self, bench: Callable[[], Any], tuner: Any, config: Any, keywords: dict[str, Any]) -> Any:
        """Runs the tuner's `bench` of one configuration, and enters it in the table."""
        trial = Trial(config=_settings(config), estimated_us=None, ub_bytes=None, compilation=None, profile=None)
        outer, self._trial = self._trial, trial
        try:
            score = bench()
        finally:
            self._trial = outer
        if self._is_kept:
            self._add(tuner, keywords, trial, score)
        return score

    def note(self, kernel: CompiledKernel, timing: Timing | None = None) -> None:
        """A trial stands for the last kernel that it compiled or launched."""
        if trial := self._trial:
            trial.compilation, trial.ub_bytes = kernel.compiled.index, kernel.compiled.memory.get("UB")
            trial.estimated_us, trial.profile = (timing.microseconds, timing.profile) if timing else (None, None)
        else:
            self._call = None  # lets go of the tuned call's tensors

    def _add(self, tuner: Any, keywords: dict[str, Any], trial: Trial, score: Any) -> None:
        """`score` is what the tuner compares, which a script's own benchmark may have given."""
        if not self._tunings and self._path.exists():  # left by a test run that crashed
            self._tunings = Tunings.model_validate_json(self._path.read_bytes()).tunings
        # A tuner makes a new dict of arguments for each call, and tries all configurations within one call.
        if self._call is not tuner.nargs:
            if sum(len(tuning.trials) for tuning in self._tunings) >= MOST_TRIALS:
                return
            self._call, self._scores = tuner.nargs, []
            self._tunings.append(Tuning(kernel=tuner.base_fn.__name__, key=_key(tuner, keywords), trials=[]))
        trials = self._tunings[-1].trials
        trials.append(trial)
        self._scores.append(score)
        best = self._scores.index(min(self._scores))
        for index, each in enumerate(trials):
            each.chosen = index == best
        self._path.parent.mkdir(exist_ok=True)
        self._path.write_text(Tunings(tunings=self._tunings).model_dump_json(), "utf-8")


def _settings(config: Any) -> dict[str, bool | int | float | str | None]:
    """Its constants, and the compiler options that it sets."""
    usual = triton.Config({}).all_kwargs()
    options = {
        name: value
        for name, value in config.all_kwargs().items()
        if name not in _GPU_OPTIONS and value != usual.get(name)
    }
    return {name: value if isinstance(value, int) else str(value) for name, value in (config.kwargs | options).items()}


def _key(tuner: Any, keywords: dict[str, Any]) -> str:
    arguments = tuner.nargs | keywords
    names = tuner.keys.values() if isinstance(tuner.keys, dict) else tuner.keys
    types = dict.fromkeys(str(value.dtype) for value in arguments.values() if hasattr(value, "dtype"))
    return ", ".join([*(f"{name}={arguments[name]}"[:100] for name in names if name in arguments), *types])
