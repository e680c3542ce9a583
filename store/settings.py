"""The operator's settings. Each field is an environment variable: `job_seconds` is NPUBOLT_JOB_SECONDS."""

import re
import sys
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from npubolt import local
from npubolt.models.capabilities import Limits


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="NPUBOLT_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=local.data_dir)
    admin_token: SecretStr | None = None
    """By default the server makes one, and keeps it in the data folder."""
    database_url: str | None = None
    """By default SQLite, in the data folder."""
    artifact_url: str | None = None
    """By default a folder in the data folder."""
    broker_url: str | None = None
    """Makes this a team's service, in which the API starts no worker."""
    path_prefix: str = ""
    """The path under which a proxy shows the service, such as /npubolt."""
    log_format: Literal["text", "json"] = "text"
    sandbox: Literal["builtin", "external"] = "builtin"
    lease_seconds: float = Field(20, gt=0)
    """How long a worker may be silent before its job is given to another."""
    max_attempts: int = Field(3, ge=1)
    """How many workers a job may lose before it ends as `error`."""
    worker_wait_seconds: float = Field(900, gt=0)
    """How long a job stays queued while no worker that can run it is ready."""
    jobs_per_minute: int = Field(1_200, ge=1)
    """For each user."""
    queued_jobs: int = Field(2_000, ge=1)
    """For each user."""
    retention_days: float | None = Field(None, gt=0)
    retention_bytes: int | None = Field(None, gt=0)
    reserve_bytes: int = Field(100_000_000, ge=0)
    """With less free disk than this, new jobs are refused, so that those accepted can end."""

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("path_prefix")
    @classmethod
    def _plain_path(cls, path: str) -> str:
        if not (path := path.strip("/")):
            return ""
        if not re.fullmatch(r"(/[\w-][\w.-]*)+", f"/{path}", re.ASCII) or path.split("/")[0] in ("api", "static"):
            raise ValueError("Give a path such as /npubolt, of letters, digits and _ . -, and not in /api or /static")
        return f"/{path}"

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str | None) -> str | None:
        if url and not re.match(r"(sqlite|postgres|postgresql|postgresql\+psycopg)://", url):
            raise ValueError("Give a URL such as postgresql://USER:PASSWORD@HOST/npubolt or sqlite:////srv/npubolt.db")
        return url and re.sub(r"^postgres(ql)?:", "postgresql+psycopg:", url)

    @field_validator("artifact_url")
    @classmethod
    def _known_artifacts(cls, url: str | None) -> str | None:
        if url and "://" in url and not re.match(r"file://|s3://[^/]", url):
            raise ValueError("Give a folder's path, or a URL such as s3://BUCKET/npubolt")
        return url

    @field_validator("broker_url")
    @classmethod
    def _known_broker(cls, url: str | None) -> str | None:
        if url and not re.match(r"rediss?://", url):
            raise ValueError("Give a URL such as redis://:PASSWORD@HOST:6379/0")
        return url

    @classmethod
    def from_environment(cls) -> Self:
        """For a command, which exits if one is wrong."""
        try:
            return cls()
        except ValidationError as error:
            sys.exit("\n".join(f"NPUBOLT_{str(each['loc'][0]).upper()}: {each['msg']}." for each in error.errors()))

    @property
    def full_disk_bytes(self) -> int:
        """A disk with no more than this free counts as full. The rest of the reserve is for accepted jobs."""
        return self.reserve_bytes // 10

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include=set(Limits.model_fields)))
