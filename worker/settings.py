"""The settings that only a worker reads."""

import os
import re
import tempfile
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name
from platformdirs import user_cache_path
from pydantic import DirectoryPath, Field, SecretStr, field_validator
from pydantic_settings import NoDecode
from sqlalchemy import make_url

from compiler.toolchains.toolchain import HIVMC, Cann
from npubolt.models.request import DEFAULT_TARGET
from store.settings import Settings


def cores() -> int:
    return len(os.sched_getaffinity(0))


def _sourced_cann() -> Path | None:
    """CANN's set_env.sh names it. Before 8.5 it had no hivmc."""
    folder = os.environ.get("ASCEND_HOME_PATH")
    return Path(folder) if folder and Path(folder, HIVMC).is_file() else None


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
    allowed_packages: Annotated[list[str], NoDecode] = Field(["*"])
    """What jobs may have, dependencies included: names with commas between them, or `none`. `*` is any text."""
    package_index: SecretStr | None = None
    """The URL of the index that those come from. By default, uv's."""
    package_seconds: float = Field(600, gt=0)
    """How long resolving and installing one job's packages may take."""
    packages_dir: Path | None = None
    """Keeps installed packages for the next job. By default, `packages` in the data folder."""
    packages_bytes: int = Field(10_000_000_000, gt=0)
    """For all of that folder."""
    job_packages_bytes: int = Field(2_000_000_000, gt=0)
    """For the packages of one job."""
    toolchains_dir: Path | None = None
    """Holds the added toolchains. By default, `toolchains` in the data folder."""
    cann_dir: DirectoryPath | None = Field(default_factory=_sourced_cann)
    """A CANN installation, for device binaries and for launching them."""
    npu_devices: Annotated[list[Path], NoDecode] = Field(default_factory=list)
    """The devices that are this worker's alone, such as /dev/davinci0, separated as in PATH."""
    npu_target: str = DEFAULT_TARGET
    """Their chip."""
    npu_seconds: float = Field(60, gt=0, le=2_000_000)
    """How long one launch on a device may take."""

    @field_validator("job_packages", "npu_devices", mode="before")
    @classmethod
    def _split(cls, value: str | list[Path]) -> list[Path]:
        folders = filter(None, value.split(os.pathsep)) if isinstance(value, str) else value
        return [Path(folder).expanduser().resolve() for folder in folders]

    @field_validator("allowed_packages", mode="before")
    @classmethod
    def _patterns(cls, value: str | list[str]) -> list[str]:
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        if not all(re.fullmatch(r"[\w.*-]+", name, re.ASCII) for name in names):
            raise ValueError("Give names without versions, such as einops,pytest-*, or none")
        patterns = [canonicalize_name(name) for name in names]
        return [] if patterns == ["none"] else list(patterns)

    @field_validator("package_index")
    @classmethod
    def _index_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.fullmatch(r"(https?://[^/\s]|file:///)\S*", url.get_secret_value()):
            raise ValueError("Give one URL, such as https://HOST/simple or file:///srv/index")
        return url

    @field_validator("cache_dir", "scratch_dir")
    @classmethod
    def _resolve(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @property
    def toolchains(self) -> Path:
        return (self.toolchains_dir or self.data_dir / "toolchains").expanduser().resolve()

    @property
    def packages(self) -> Path:
        return (self.packages_dir or self.data_dir / "packages").expanduser().resolve()

    def cann(self) -> Cann | None:
        """Raises an OSError if its hivmc does not run."""
        return Cann.at(self.cann_dir) if self.cann_dir else None

    @property
    def private_paths(self) -> list[Path]:
        """Wherever on this machine the service keeps data."""
        paths = [self.data_dir, self.packages]
        database = make_url(self.database_url or "sqlite://")
        if database.get_backend_name() == "sqlite" and database.database:
            paths += (Path(database.database + suffix) for suffix in ("", "-wal", "-shm"))
        if self.artifact_url and (artifacts := urlsplit(self.artifact_url)).scheme in ("", "file"):
            paths.append(Path(artifacts.netloc + artifacts.path).expanduser())
        return [path.resolve() for path in paths]
