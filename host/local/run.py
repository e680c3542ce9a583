"""One run in the user's process: the session, and what it has found."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from platformdirs import user_cache_path

from compiler.targets import TARGETS
from compiler.toolchains.installed import find
from compiler.toolchains.toolchain import choose
from host import child, entry
from host.local.compiling import LocalCompiler
from host.protocol import Assignment, InquiryPlan, Share
from npubolt.errors import BadInput
from npubolt.local import data_dir
from npubolt.models.request import DEFAULT_TARGET, JobSettings
from npubolt.models.result import Finding, FindingKind, Launch, TestResult
from npubolt.models.verdict import Verdict, judge
from npubolt.wording import nearest


class LocalRun:
    """It is the session's sink. Raises BadInput."""

    def __init__(self, root: Path, target: str | None, toolchain: str | None, ignore: Sequence[str]) -> None:
        self.settings = _settings(target or DEFAULT_TARGET, ignore)
        self.findings: list[Finding] = []
        self.launches = 0
        cache = Path(os.environ.get("NPUBOLT_CACHE_DIR") or user_cache_path("npubolt", appauthor=False))
        chip = TARGETS[self.settings.target]
        child.uninstall()  # a worker of pytest-xdist reports for itself
        try:
            added = Path(os.environ.get("NPUBOLT_TOOLCHAINS_DIR") or data_dir() / "toolchains").expanduser()
            chosen = choose(find(added), toolchain, chip.name)
            entry.preload(chosen.front_end)
            self.compiler = LocalCompiler(cache.expanduser().resolve(), chosen, chip, self.settings.traits.interprets)
        except OSError as error:
            raise BadInput(str(error)) from error
        self._scratch = Path(tempfile.mkdtemp(prefix="npubolt-"))
        threads = len(os.sched_getaffinity(0))
        assignment = Assignment(
            settings=self.settings,
            target=chip,
            front_end=chosen.front_end,
            folder=root,
            artifacts=self._scratch,
            threads=threads,
        )
        self.session = entry.attach(assignment, self.compiler, self)

    def verdict(self) -> Verdict:
        return judge(self.findings, [], self.settings.ignore)

    def summary(self) -> str:
        compiled = f"{self.compiler.count:,} compiled ({self.compiler.cached:,} from the cache)"
        return f"{self.settings.target}: {compiled}, {self.launches:,} launched"

    def close(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self.compiler.trim_cache()

    def report(self, item: Finding | TestResult) -> None:
        if isinstance(item, Finding):
            self.findings.append(item)

    def launched(self, launch: Launch, findings: Sequence[Finding]) -> None:
        self.findings += findings
        self.launches += 1

    def collected(self, tests: Sequence[str]) -> Share:
        return Share(positions=list(range(len(tests))))

    def running(self, test: str | None) -> None:
        pass

    def end_suite(self) -> None:
        pass

    def plan_inquiry(self, compilation: int, inputs: str, tuning: bool) -> InquiryPlan:
        return InquiryPlan(launch=self.launches, compare=False, record=None, seconds=0)


def _settings(target: str, ignore: Sequence[str]) -> JobSettings:
    if target not in TARGETS:
        raise BadInput(f"There is no target {target!r}.{nearest(target, TARGETS)}")
    kinds = [kind.strip() for listed in ignore for kind in listed.split(",")]
    for kind in kinds:
        if kind not in get_args(FindingKind):
            raise BadInput(f"There is no kind of finding {kind!r}.{nearest(kind, get_args(FindingKind))}")
    return JobSettings(target=target, executor=TARGETS[target].executor, ignore=kinds)
