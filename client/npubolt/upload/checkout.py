"""What git knows about a job's files."""

import os
import subprocess
from pathlib import Path

# CI checks out a commit and no branch, so its own word comes first. In order: GitHub Actions, GitLab CI.
_VARIABLES = {
    "commit": ("GITHUB_SHA", "CI_COMMIT_SHA"),
    "branch": ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"),
}
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitRefused(Exception):
    """As for a checkout that belongs to another user."""


def files(folder: Path) -> dict[str, bool] | None:
    """The names in a folder that git does not ignore, and whether it tracks each. None if there is no git to ask."""
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return None
    try:
        listed = _git(folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    except FileNotFoundError:
        return None
    except subprocess.CalledProcessError as error:
        raise GitRefused(" ".join(os.fsdecode(error.stderr).split())) from None
    return {line[2:]: line[0] != "?" for line in os.fsdecode(listed).split("\0") if line[2:] not in ("", "./")}


def labels(path: Path) -> dict[str, str]:
    """Empty outside a checkout. `dirty` marks one with changes that the commit lacks."""
    named = {label: next(filter(None, map(os.environ.get, names)), "") for label, names in _VARIABLES.items()}
    found = named if named["commit"] else _from_git(path if path.is_dir() else path.parent)
    return {label: value for label, value in found.items() if value}


def _git(folder: Path, *words: str, timeout: float | None = None) -> bytes:
    # A hook's variables are relative to the folder in which git started it.
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    command = ["git", "--no-optional-locks", *words]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, timeout=timeout, check=True).stdout


def _from_git(folder: Path) -> dict[str, str]:
    try:
        status = _git(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=no", timeout=10)
    except (OSError, subprocess.SubprocessError):
        return {}
    lines = status.decode(errors="replace").splitlines()
    headers = {name: value for name, _, value in (line[2:].partition(" ") for line in lines if line.startswith("# "))}
    return {
        "commit": headers["branch.oid"].replace("(initial)", ""),
        "branch": headers["branch.head"].replace("(detached)", ""),
        "dirty": "true" if len(lines) > len(headers) else "",
    }
