"""`torch_npu.profiler`: records the launches of its active steps, and writes the vendor's files about them."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from itertools import count
from pathlib import Path
from typing import Any, Self

import torch
from torch.profiler import ProfilerAction

from host.profiler import TimedLaunch
from host.torch_npu._job import session
from host.torch_npu.profiler import kernel_details

Schedule = Callable[[int], ProfilerAction]

_MOST_LAUNCHES = 100_000
_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)
_recordings = count()


class Profile:
    """Whatever else it is asked for, it records the kernels and their pipes."""

    def __init__(
        self,
        *,
        schedule: Schedule | None = None,
        on_trace_ready: Callable[["Profile"], object] | None = None,
        **ignored: object,
    ) -> None:
        self._schedule, self._on_trace_ready = schedule, on_trace_ready
        self.step_num = 0
        self.current_action = ProfilerAction.NONE
        self.rows: list[kernel_details.Row] = []
        self._is_saved = True

    def start(self) -> None:
        session().profiler.listen(self._note)
        self._begin_step()

    def step(self) -> None:
        if self.current_action == ProfilerAction.RECORD_AND_SAVE:
            self._save()
        self.step_num += 1
        self._begin_step()

    def stop(self) -> None:
        with suppress(ValueError):  # it was never started
            session().profiler.stop_listening(self._note)
            if self.rows or not self._schedule:
                self._save()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def export_chrome_trace(self, output_path: str) -> None:
        self.write(Path(output_path), kernel_details.trace(self.rows))

    def add_metadata(self, key: str, value: str) -> None:
        pass

    add_metadata_json = add_metadata

    def write(self, path: Path, text: str) -> None:
        """As an artifact, and where the script asked, so that it can read it back."""
        path = path.resolve()
        name = session().folder.name(path) or Path("profile", *path.parts[1:][-3:])
        for target in (session().assignment.artifacts / name, path):
            with suppress(PermissionError):  # a folder of the author's machine
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(text, "utf-8", newline="")

    def _begin_step(self) -> None:
        self.current_action = self._schedule(self.step_num) if self._schedule else ProfilerAction.RECORD
        if self.current_action in _RECORDING and self._is_saved:
            self.rows, self._is_saved = [], False

    def _note(self, launch: TimedLaunch) -> None:
        if self.current_action in _RECORDING and len(self.rows) < _MOST_LAUNCHES:
            self.rows.append(kernel_details.row(launch, self.step_num))

    def _save(self) -> None:
        if not self._is_saved:
            self._is_saved = True
            if self._on_trace_ready:
                self._on_trace_ready(self)


def schedule(wait: int, active: int, warmup: int = 0, repeat: int = 0, skip_first: int = 0, **newer: Any) -> Schedule:
    with warnings.catch_warnings(action="ignore"):  # that no warm-up skews the results, which here it does not
        return torch.profiler.schedule(
            wait=wait, warmup=warmup, active=active, repeat=repeat, skip_first=skip_first, **newer
        )


def tensorboard_trace_handler(
    dir_name: str | None = None, worker_name: str | None = None, *ignored: object, **also_ignored: object
) -> Callable[[Profile], None]:
    def handle(profile: Profile) -> None:
        folder = Path(dir_name or ".", f"{worker_name or 'npubolt'}_{next(_recordings)}_ascend_pt")
        for name, text in kernel_details.files(profile.rows).items():
            profile.write(folder / "ASCEND_PROFILER_OUTPUT" / name, text)

    return handle


class _Names:
    """An enumeration whose members nothing reads, so each is its own name."""

    def __getattr__(self, name: str) -> str:
        return name


ProfilerActivity = Enum("ProfilerActivity", ["CPU", "NPU"])
ProfilerLevel = AiCMetrics = ExportType = _Names()
profile = Profile


def supported_activities() -> set[ProfilerActivity]:
    return set(ProfilerActivity)


def _ExperimentalConfig(*args: object, **kwargs: object) -> None:
    pass
