"""From requirements to a folder: resolves them, applies the operator's rules, and installs what is not yet kept."""

import contextlib
import hashlib
import json
import shutil
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from npubolt.files import format_size
from npubolt.models.requirements import Wanted
from worker.packages.builtin import CUDA, DEVICE, USUAL_CUDA, Builtins
from worker.packages.errors import PackageError
from worker.packages.shelf import Shelf, size_of
from worker.packages.uv import Uv
from worker.sandbox import scratch
from worker.sandbox.meter import resident_bytes
from worker.settings import WorkerSettings

# A sandbox may read only this part of a kept folder, so that it cannot touch the lock on the whole.
_SITE = "site-packages"


class Supply:
    """For one job. Its time limit starts now, and `check` ends it by raising."""

    def __init__(
        self, settings: WorkerSettings, builtins: Builtins, wanted: Sequence[Wanted], check: Callable[[], None]
    ) -> None:
        self._settings = settings
        self._builtins = builtins
        self._wanted = wanted
        self._check = check
        self._index = settings.package_index.get_secret_value() if settings.package_index else None
        self._deadline = time.monotonic() + settings.package_seconds
        self._shelf = Shelf(settings.packages, settings.packages_bytes)

    def obtain(
        self, earlier: Mapping[str, str], holds: contextlib.ExitStack, announce: Callable[[], None]
    ) -> tuple[Path, dict[str, str]]:
        """The folder, kept until `holds` is closed, and the versions. Those in `earlier` are taken again."""
        self._require_allowed(each.name for each in self._wanted)
        constraints = self._builtins.constraints()
        constraints += (f"{name}=={earlier[name]}" for name in sorted(earlier) if name not in self._builtins.versions)
        requirements = sorted(map(str, self._wanted))
        question = self._key(requirements, constraints)
        with self._shelf.turn(question, self._check_time), self._shelf.draft() as draft:
            uv = Uv(draft, self._index, lambda group: self._watch(draft, group))
            if answer := self._shelf.recall(question):
                versions: dict[str, str] = json.loads(answer)
            else:
                versions = self._resolve(uv, draft, requirements, constraints)
                self._shelf.remember(question, json.dumps(versions), draft)
            self._require_allowed(versions)
            pins = self._pins(versions)
            name = self._key(pins)
            if not (folder := self._shelf.hold(name, holds)):
                announce()
                folder = self._shelf.keep(self._install(uv, draft, pins), name, holds)
        self._builtins.refuse_namesakes(folder / _SITE)
        return folder / _SITE, versions

    def _resolve(self, uv: Uv, draft: Path, requirements: list[str], constraints: list[str]) -> dict[str, str]:
        self._builtins.write_stand_ins(draft / "builtin")
        excluded = [*DEVICE, *USUAL_CUDA]
        while True:
            versions = uv.resolve(requirements, constraints, excluded, draft / "builtin")
            if not (cuda := list(filter(CUDA.fullmatch, versions))):
                return versions
            excluded += cuda  # and once more, to lose what only they need

    def _pins(self, versions: Mapping[str, str]) -> list[str]:
        hashes = {each.name: "".join(f" --hash={one}" for one in each.hashes) for each in self._wanted if each.hashes}
        names = sorted(versions.keys() - self._builtins.versions.keys())
        return [f"{name}=={versions[name]}{hashes.get(name, '')}" for name in names]

    def _install(self, uv: Uv, draft: Path, pins: list[str]) -> Path:
        site = draft / "installed" / _SITE
        site.mkdir(parents=True)
        uv.install(pins, site)
        for entry in site.iterdir():
            # Backports, which an environment never imports. On PYTHONPATH they would come before Python's own.
            if entry.name.removesuffix(".py") in sys.stdlib_module_names:
                scratch.remove(entry)
        self._check_disk(draft)
        return site.parent

    def _require_allowed(self, names: Iterable[str]) -> None:
        patterns = self._settings.allowed_packages
        fetched = sorted(set(names) - self._builtins.versions.keys())
        if refused := [name for name in fetched if not any(fnmatchcase(name, pattern) for pattern in patterns)]:
            allowed = f"only {', '.join(patterns)}" if patterns else "no packages for jobs"
            raise PackageError(
                f"This server does not allow {', '.join(refused)}: it installs {allowed}. Its operator can change "
                "NPUBOLT_ALLOWED_PACKAGES, which covers dependencies too."
            )

    def _watch(self, draft: Path, group: int) -> None:
        self._check_time()
        self._check_disk(draft)
        if resident_bytes(group) > (most := self._settings.job_memory_bytes):
            raise PackageError(f"Installing them took more than a job's {format_size(most)} of memory.", "limit")

    def _check_disk(self, draft: Path) -> None:
        settings = self._settings
        if size_of(draft) > (most := min(settings.job_packages_bytes, settings.packages_bytes)):
            raise PackageError(f"They take more than the {format_size(most)} that one job's packages may.", "limit")
        if not self._shelf.make_room() or shutil.disk_usage(draft).free < settings.reserve_bytes:
            raise PackageError(
                "The worker has no room for them now. Submit the job again, or ask the server's operator to check "
                "the disk and NPUBOLT_PACKAGES_BYTES.",
                "service",
            )

    def _check_time(self) -> None:
        self._check()
        if time.monotonic() > self._deadline:
            seconds = self._settings.package_seconds
            raise PackageError(f"That took more than the {seconds:g} s of NPUBOLT_PACKAGE_SECONDS.", "limit")

    def _key(self, *parts: list[str]) -> str:
        whole = json.dumps([sys.executable, sys.version, sysconfig.get_platform(), self._index, *parts])
        return hashlib.sha256(whole.encode()).hexdigest()[:32]
