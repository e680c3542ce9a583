"""The commands on jobs that exist: `npubolt jobs`, `show`, `download`, `cancel`, `pin`, `share` and `delete`."""

import argparse
import hashlib
import json
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import islice
from pathlib import Path, PureWindowsPath

from npubolt.cli import inquiring
from npubolt.cli.terminal import Terminal
from npubolt.errors import BadInput
from npubolt.http.client import Client
from npubolt.http.links import job_id
from npubolt.models.accounts import Share
from npubolt.models.result import UNFINISHED, Artifact, Job, JobSummary
from npubolt.wording import nearest

_FILTERS = ("status", "person", "project", "target", "kernel", "text", "label", "pinned")
_PAGE = 500


def jobs(client: Client, arguments: argparse.Namespace) -> int:
    wanted = {name: getattr(arguments, name) for name in _FILTERS}
    found = list(islice(client.jobs(**wanted, limit=min(arguments.limit, _PAGE)), max(arguments.limit, 0)))
    if arguments.json:
        print(json.dumps([job.model_dump(mode="json") for job in found], indent=2))
    elif found:
        Terminal().table([_row(job) for job in found])
    else:
        Terminal().line("No job matches.")
    return 0


def _row(job: JobSummary) -> list[str]:
    when = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
    source = " ".join(filter(None, [job.labels.get("branch"), job.labels.get("commit", "")[:8]]))
    return [job.id, job.status, when, job.person, job.project, job.target, job.name + " (pinned)" * job.pinned, source]


def show(client: Client, arguments: argparse.Namespace) -> int:
    terminal = Terminal()
    job = client.job(job_id(arguments.job))
    following = arguments.follow and job.status in UNFINISHED
    if following:
        if not arguments.json:
            follow(client, terminal, job)
        job = client.wait(job.id)
    if arguments.json:
        print(json.dumps(job.model_dump(mode="json"), indent=2))
        return 0
    if job.stdout and not following:
        terminal.output(job.stdout.removesuffix("\n") + "\n")
    report(client, terminal, job, binaries=True)
    return 0


def follow(client: Client, terminal: Terminal, job: Job) -> None:
    terminal.follow(client.events(job.id), job.queue_position)


def report(client: Client, terminal: Terminal, job: Job, *, binaries: bool = False) -> None:
    if job.settings.passes and job.status == "passed":
        terminal.output(client.dump(job.id, 0, client.passes(job.id)[-1].index).ir.rstrip() + "\n")
    inquiring.show(client, terminal, job)
    terminal.report(job, cache(partial(client.source, job)), binaries=binaries)
    inquiring.offer(client, terminal, job)


def download(client: Client, arguments: argparse.Namespace) -> int:
    terminal, job = Terminal(), job_id(arguments.job)
    artifacts = _chosen(client.artifacts(job), arguments.names)
    if arguments.list:
        terminal.table([[f"{artifact.size:>13,}", artifact.name] for artifact in artifacts])
        return 0
    folder = Path(arguments.output or f"npubolt-{job}")
    paths = [_place(folder, artifact, arguments.force) for artifact in artifacts]
    for artifact, path in zip(artifacts, paths, strict=True):
        client.save(job, artifact, path)
        terminal.line(str(path))
    return 0


def _chosen(artifacts: list[Artifact], patterns: list[str]) -> list[Artifact]:
    def matches(name: str, pattern: str) -> bool:
        return name == pattern or name.startswith(f"{pattern.rstrip('/')}/") or fnmatchcase(name, pattern)

    names = [artifact.name for artifact in artifacts]
    for pattern in patterns:
        if not any(matches(name, pattern) for name in names):
            raise BadInput(f"The job has no artifact {pattern!r}.{nearest(pattern, names)} --list shows them all.")
    return [each for each in artifacts if not patterns or any(matches(each.name, pattern) for pattern in patterns)]


def _place(folder: Path, artifact: Artifact, force: bool) -> Path:
    """Someone else's job chose the name."""
    strictest = PureWindowsPath(artifact.name)
    if strictest.anchor or ".." in strictest.parts:
        raise BadInput(f"The artifact {artifact.name!r} would land outside {str(folder)!r}. Name the others.")
    path = folder / artifact.name
    if not force and path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() != artifact.sha256:
        raise BadInput(f"{str(path)!r} exists, with other contents. Choose another --output, or add --force.")
    return path


def cancel(client: Client, arguments: argparse.Namespace) -> int:
    Terminal().table([_row(client.cancel(job_id(job))) for job in arguments.jobs])
    return 0


def pin(client: Client, arguments: argparse.Namespace) -> int:
    Terminal().table([_row(client.update(job_id(job), pinned=not arguments.remove)) for job in arguments.jobs])
    return 0


def delete(client: Client, arguments: argparse.Namespace) -> int:
    for job in arguments.jobs:
        client.delete(job_id(job))
    return 0


def share(client: Client, arguments: argparse.Namespace) -> int:
    job = job_id(arguments.job)
    if arguments.revoke:
        for link in client.shares(job):
            client.unshare(job, link.id)
    else:
        Terminal().line(client.share(job, arguments.days).url)
    return 0


def shares(client: Client, arguments: argparse.Namespace) -> int:
    projects = [arguments.project] if arguments.project else [each.name for each in client.session().projects]
    if rows := [_link_row(link, project) for project in projects for link in client.project_shares(project)]:
        Terminal().table(rows)
    else:
        Terminal().line("No job is shared.")
    return 0


def _link_row(link: Share, project: str) -> list[str]:
    until = f"{link.expires_at.astimezone():%Y-%m-%d %H:%M}" if link.expires_at else "revoked"
    return [link.job_id, project, f"by {link.person}", f"until {until}", link.job_name]
