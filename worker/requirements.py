"""Gives a job its packages, and tells it wherever they are not what it asked for."""

import contextlib
import importlib.metadata
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from npubolt.models.events import Packages
from npubolt.models.requirements import Wanted, parse_requirement
from npubolt.models.result import Finding
from store.work.attempt import Attempt
from worker.packages.builtin import CUDA, DEVICE, Builtins, needs_of
from worker.packages.errors import PackageError
from worker.packages.supply import Supply
from worker.parents import Parents
from worker.record import Record
from worker.runtime import Runtime

_NAMED = 5


@contextlib.contextmanager
def job_packages(
    runtime: Runtime, parents: Parents, attempt: Attempt, record: Record, check: Callable[[], None]
) -> Iterator[Path | None]:
    """The folder, if the job needs one. Raises a PackageError if the job cannot run."""
    wanted = [each for each in map(parse_requirement, attempt.settings.requirements) if _applies(each.requirement)]
    if not wanted:
        yield None
        return
    builtins, earlier = parents.builtins, attempt.earlier_packages()
    findings = list(_own_mismatches(wanted, builtins))
    if conflict := _conflict(wanted, builtins):
        if "package-version" not in attempt.settings.ignore:
            raise PackageError(conflict, "package-version")
        findings.append(Finding(kind="package-version", message=conflict))
    versions = {each.name: builtins.versions[each.name] for each in wanted if each.name in builtins.versions}
    with contextlib.ExitStack() as holds:
        folder = None
        if fetched := list(_to_fetch(wanted, builtins)):
            names = _summary(fetched)
            try:
                supply = Supply(runtime.settings, builtins, fetched, check)
                folder, resolved = supply.obtain(earlier, holds, lambda: attempt.append(f"Installing {names}\n"))
            except PackageError as error:
                message = f"The job cannot have {names}.\n{error}{_remarks(str(error), builtins)}"
                raise PackageError(message, error.finding.kind) from None
            versions |= resolved
            findings += _dependents_mismatches(folder, builtins)
        if attempt.parent or not earlier:  # or else another part of this job has said it all
            attempt.append(Packages(versions=dict(sorted(versions.items()))))
            for finding in findings:
                record.report(finding)
        yield folder


def _summary(wanted: Sequence[Wanted]) -> str:
    return ", ".join(map(str, wanted[:_NAMED])) + f" and {len(wanted) - _NAMED} more" * (len(wanted) > _NAMED)


def _applies(requirement: Requirement) -> bool:
    try:
        return requirement.marker is None or requirement.marker.evaluate()
    except (ValueError, KeyError) as error:
        raise PackageError(f"The marker of {requirement} cannot be evaluated: {error}") from None


def _to_fetch(wanted: Sequence[Wanted], builtins: Builtins) -> Iterator[Wanted]:
    for each in wanted:
        if each.name in DEVICE or CUDA.fullmatch(each.name):
            continue
        if each.name not in builtins.versions:
            yield each
        elif each.requirement.extras:
            yield parse_requirement(f"{each.name}[{','.join(each.requirement.extras)}]")


def _is_met(requirement: Requirement, builtins: Builtins) -> bool:
    version = builtins.versions.get(canonicalize_name(requirement.name))
    return requirement.specifier.contains(version, prereleases=True) if version else not requirement.specifier


def _ours(name: str, builtins: Builtins) -> str:
    return f"{name} {builtins.versions[name]}" if name in builtins.versions else f"own {name}"


def _conflict(wanted: Sequence[Wanted], builtins: Builtins) -> str | None:
    fixed = [each for each in wanted if each.name in builtins.versions and each.name not in DEVICE]
    if not (unmet := [each for each in fixed if not _is_met(each.requirement, builtins)]):
        return None
    return (
        f"The job asks for {', '.join(map(str, unmet))}, but every job has "
        f"{', '.join(_ours(each.name, builtins) for each in unmet)}, which npubolt itself runs on. Loosen the "
        "requirement, or accept that with --ignore package-version."
    )


def _own_mismatches(wanted: Sequence[Wanted], builtins: Builtins) -> Iterator[Finding]:
    for each in wanted:
        if each.name in DEVICE and not _is_met(each.requirement, builtins):
            yield _warning(f"The job asks for {each}, and runs with npubolt's {_ours(each.name, builtins)}.")
    if cuda := [each.name for each in wanted if CUDA.fullmatch(each.name)]:
        yield _warning(f"A job has no GPU, so these CUDA packages are left out: {', '.join(cuda)}.")


def _dependents_mismatches(folder: Path, builtins: Builtins) -> Iterator[Finding]:
    for package in sorted(importlib.metadata.distributions(path=[str(folder)]), key=lambda each: str(each.name)):
        for need in needs_of(package):
            if (name := canonicalize_name(need.name)) in DEVICE and not _is_met(need, builtins):
                asks = f"{package.name} {package.version} asks for {name}{need.specifier}"
                yield _warning(f"{asks}, and runs with npubolt's {_ours(name, builtins)}.")


def _remarks(said: str, builtins: Builtins) -> str:
    """The resolver speaks of our versions as the user's own wish."""
    fixed = [_ours(name, builtins) for name in builtins.versions if re.search(rf"(?<![\w-]){name}==", said)]
    return f"\nEvery job has {', '.join(fixed)}, which npubolt itself runs on." if fixed else ""


def _warning(message: str) -> Finding:
    return Finding(kind="package-version", severity="warning", message=message)
