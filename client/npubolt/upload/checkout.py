"""Which commit and branch a job's files come from."""

import os
import subprocess
from pathlib import Path

# CI checks out a commit and no branch, so its own word comes first. In order: GitHub Actions, GitLab CI.
_VARIABLES = {
    "commit": ("GITHUB_SHA", "CI_COMMIT_SHA"),
    "branch": ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"),
}


def labels(path: Path) -> dict[str, str]:
    """Empty outside a checkout. `dirty` marks one with changes that the commit lacks."""
    named = {label: next(filter(None, map(os.environ.get, names)), "") for label, names in _VARIABLES.items()}
    found = named if named["commit"] else _from_git(path if path.is_dir() else path.parent)
    return {label: value for label, value in found.items() if value}


def _from_git(folder: Path) -> dict[str, str]:
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return {}
    lines = status.decode(errors="replace").splitlines()
    headers = {name: value for name, _, value in (line[2:].partition(" ") for line in lines if line.startswith("# "))}
    return {
        "commit": headers["branch.oid"].replace("(initial)", ""),
        "branch": headers["branch.head"].replace("(detached)", ""),
        "dirty": "true" if len(lines) > len(headers) else "",
    }
