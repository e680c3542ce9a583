"""Why the store refuses. Each one's text is for the user."""

import errno
import sqlite3

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

# PostgreSQL's codes for a broken connection, a deadlock, a session that stalled, too many connections and a shutdown.
_PASSING_STATES = ("08", "40", "25P03", "53300", "57")


class NotFound(LookupError):
    pass


class Conflict(Exception):
    """The request contradicts what is stored."""


class FilesMissing(Conflict):
    def __init__(self, names: list[str]) -> None:
        others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        super().__init__(f"No job of the project has the contents of {names[0]!r}{others}. Send those files whole.")
        self.names = names


class OverLimit(Exception):
    def __init__(self, message: str, retry_seconds: float) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class ArtifactsUnavailable(OSError):
    """The remote store of artifacts failed. The cause has the details."""


def is_outage(error: BaseException) -> bool:
    """Whether the same call may well succeed in a moment."""
    if isinstance(error, OperationalError | InterfaceError):
        if isinstance(error.orig, sqlite3.Error):
            return error.orig.sqlite_errorcode == sqlite3.SQLITE_BUSY
        state = getattr(error.orig, "sqlstate", None)
        return state is None or state.startswith(_PASSING_STATES)
    return isinstance(error, ArtifactsUnavailable | PoolTimeout) or (
        isinstance(error, DBAPIError) and error.connection_invalidated
    )


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, DBAPIError):
        if isinstance(error.orig, sqlite3.Error):
            return error.orig.sqlite_errorcode == sqlite3.SQLITE_FULL
        return getattr(error.orig, "sqlstate", None) == "53100"
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
