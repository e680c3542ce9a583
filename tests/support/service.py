"""The embedded service, as `npubolt-server serve` starts it. Tests use it too."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from npubolt.http.client import Client
from tests.support import databases

SERVER = str(Path(sys.executable).with_name("npubolt-server"))


@dataclass
class Service:
    url: str
    token: str
    data_dir: Path
    scratch_dir: Path
    process: subprocess.Popen[str]

    @property
    def client(self) -> Client:
        return Client(self.url, self.token)

    def http(self) -> httpx.Client:
        """For what the client has no method for."""
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, trust_env=False, timeout=60)


def environment(settings: Mapping[str, object]) -> dict[str, str]:
    """`settings` are NPUBOLT_* variables, in lower case. Of this process's own, only the cache's folder is kept."""
    kept = {name: value for name, value in os.environ.items() if not re.match("NPUBOLT_(?!CACHE_DIR)", name)}
    return kept | {f"NPUBOLT_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


@contextmanager
def serving(folder: Path, launcher: Sequence[str | Path] = (), **settings: Any) -> Iterator[Service]:
    """Keeps its files and its log in `folder`. `launcher` is a command that runs the one after it, such as taskset."""
    settings = {"data_dir": folder / "data", "scratch_dir": folder / "scratch"} | settings
    if "database_url" not in settings:
        settings["database_url"] = databases.url_for(settings["data_dir"])
    command, log = [*launcher, SERVER, "serve", "--port", "0"], folder / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, env=environment(settings), stdout=subprocess.PIPE, stderr=errors, text=True) as child,
    ):
        try:
            greetings = (re.search(r"listening on (\S+)", line) for line in child.stdout or ())
            if not (greeting := next(filter(None, greetings), None)):
                raise RuntimeError(log.read_text())
            token = settings.get("admin_token") or (settings["data_dir"] / "token").read_text().strip()
            yield Service(greeting[1], token, settings["data_dir"], settings["scratch_dir"], child)
        finally:
            child.terminate()


@contextmanager
def service(cores: int | None = None, **settings: object) -> Iterator[Client]:
    """One that leaves nothing behind. `cores` keeps it to that many processors."""
    processors = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), ["taskset", "-c", processors], **settings) as running,
    ):
        yield running.client


def cancel_unfinished(client: Client) -> None:
    """The jobs that an interrupted run has left in a data folder."""
    for job in [*client.jobs(status="queued"), *client.jobs(status="running")]:
        client.cancel(job.id)
