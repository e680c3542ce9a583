"""The operator's settings. Each field is an environment variable: `job_seconds` is NPUBOLT_JOB_SECONDS."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from npubolt import local
from npubolt.toolchain import Limits


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="NPUBOLT_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=local.data_dir)
    admin_token: SecretStr | None = None
    """By default the server makes one, and keeps it in the data folder."""
    database_url: str | None = None
    """By default SQLite, in the data folder."""
    artifact_url: str | None = None
    """By default a folder in the data folder."""
    sandbox: Literal["builtin", "external"] = "builtin"
    lease_seconds: float = Field(20, gt=0)
    """How long a worker may be silent before its job is given to another."""
    max_attempts: int = Field(3, ge=1)
    """How many workers a job may lose before it ends as `error`."""

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str | None) -> str | None:
        if url and not re.match(r"(sqlite|postgresql)(\+\w+)?://", url):
            raise ValueError("Give a URL such as sqlite:////var/lib/npubolt/npubolt.db")
        return url

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include=set(Limits.model_fields)))
