"""Reads the links to a job's pages that people paste."""

from urllib.parse import parse_qs


def job_id(text: str) -> str:
    """From an id, or from the address of any of the job's pages."""
    return _address(text).rpartition("/jobs/")[2].partition("/")[0]


def shared(text: str) -> tuple[str, str] | None:
    """The server's URL and the secret, if it is a share link."""
    secrets = parse_qs(text.strip().partition("#")[0].partition("?")[2]).get("share")
    return (_address(text).rpartition("/jobs/")[0], secrets[0]) if secrets else None


def _address(text: str) -> str:
    return text.strip().partition("#")[0].partition("?")[0]
