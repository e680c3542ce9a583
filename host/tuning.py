"""The table of the configurations that triton.autotune tries."""

from pathlib import Path
from typing import Any

from npubolt.models.profile import TUNINGS_ARTIFACT, Trial, Tuning, Tunings

_MOST_TRIALS = 2_000


class TuningTable:
    def __init__(self, artifacts: Path) -> None:
        self._path = artifacts / TUNINGS_ARTIFACT
        self._tunings: list[Tuning] = []
        self._call: object = None
        self._scores: list[Any] = []

    def add(self, tuner: Any, keywords: dict[str, Any], trial: Trial, score: Any) -> None:
        """`score` is what the tuner compares, which a script's own benchmark may have given."""
        if not self._tunings and self._path.exists():  # left by a test run that crashed
            self._tunings = Tunings.model_validate_json(self._path.read_bytes()).tunings
        # A tuner makes a new dict of arguments for each call, and tries all configurations within one call.
        if self._call is not tuner.nargs:
            if sum(len(tuning.trials) for tuning in self._tunings) >= _MOST_TRIALS:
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

    def end_call(self) -> None:
        """Lets go of the call's tensors."""
        self._call = None


def settings_of(config: Any) -> dict[str, bool | int | float | str | None]:
    """Without num_warps and its like, which mean nothing to the vendor's compiler."""
    return {name: value if isinstance(value, int) else str(value) for name, value in config.kwargs.items()}


def _key(tuner: Any, keywords: dict[str, Any]) -> str:
    arguments = tuner.nargs | keywords
    names = tuner.keys.values() if isinstance(tuner.keys, dict) else tuner.keys
    types = dict.fromkeys(str(value.dtype) for value in arguments.values() if hasattr(value, "dtype"))
    return ", ".join([*(f"{name}={arguments[name]}"[:100] for name in names if name in arguments), *types])
