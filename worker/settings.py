"""The settings that only a worker reads."""

import os
import tempfile
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from platformdirs import user_cache_path
from pydantic import DirectoryPath, Field, field_validator
from pydantic_settings import NoDecode
from sqlalchemy import make_url

from store.settings import Settings


def cores() -> int:
    return len(os.sched_getaffinity(0))


class WorkerSettings(Settings):
    slots: int = Field(default_factory=lambda: max(2, cores() // 4), ge=1)
    """How many jobs run at once. Each may use every core."""
    drain_seconds: float = Field(60, ge=0)
    """How long running jobs get to end after SIGTERM, before they go back to the queue."""
    poll_seconds: float = Field(2, gt=0)
    """How often an idle worker looks for jobs without being woken."""
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("npubolt", appauthor=False))
    """Keeps the prepared operator library between starts."""
    scratch_dir: Path = Field(default_factory=lambda: Path(tempfile.gettempdir()))
    """Holds the folders of running jobs."""
    job_packages: Annotated[list[DirectoryPath], NoDecode] = Field(default_factory=list)
    """More folders of Python packages for jobs, separated as in PATH."""

    @field_validator("job_packages", mode="before")
    @classmethod
    def _split(cls, value: str | list[Path]) -> list[Path]:
        folders = filter(None, value.split(os.pathsep)) if isinstance(value, str) else value
        return [Path(folder).expanduser().resolve() for folder in folders]

    @field_validator("cache_dir", "scratch_dir")
    @classmethod
    def _resolve(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @property
    def private_paths(self) -> list[Path]:
        """Wherever on this machine the service keeps data."""
        paths = [self.data_dir]
        database = make_url(self.database_url or "sqlite://")
        if database.get_backend_name() == "sqlite" and database.database:
            paths += (Path(database.database + suffix) for suffix in ("", "-wal", "-shm"))
        if self.artifact_url and (artifacts := urlsplit(self.artifact_url)).scheme in ("", "file"):
            paths.append(Path(artifacts.netloc + artifacts.path).expanduser())
        return [path.resolve() for path in paths]
