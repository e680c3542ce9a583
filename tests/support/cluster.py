"""A team's API and workers as processes, started by the commands that docker-compose.yml uses. Tests use it too."""

import secrets
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import httpx

from npubolt.http.client import Client
from store.settings import Settings
from store.store import Store
from tests.support.servers import free_port, until
from tests.support.service import SERVER, environment


class Cluster:
    """`settings` are NPUBOLT_* variables, in lower case. Each process has its own data folder, as on its own host."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        self.folder = folder
        self.token = secrets.token_hex(16)
        self.settings = {"admin_token": self.token, "artifact_url": str(folder / "artifacts"), "log_format": "json"}
        self.settings |= {"scratch_dir": str(folder / "scratch")} | settings
        self.processes: list[subprocess.Popen[bytes]] = []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.kill()
            process.wait()

    def client(self, token: str | None = None) -> Client:
        return Client(self.url, token or self.token)

    def store(self) -> closing[Store]:
        shared = {name: self.settings[name] for name in ("database_url", "artifact_url")}
        return closing(Store(Settings.model_validate(shared | {"data_dir": self.folder / "observer"})))

    def get(self, path: str) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.get(f"{self.url}/api/v1{path}", headers=headers, trust_env=False, verify=False, timeout=30)

    def start(self, *words: str, processor: int | None = None, **settings: Any) -> subprocess.Popen[bytes]:
        name = f"{words[0]}-{len(self.processes)}"
        settings = self.settings | {"data_dir": self.folder / name} | settings
        pinned = [] if processor is None else ["taskset", "-c", str(processor)]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [*pinned, SERVER, *words], env=environment(settings), stdout=subprocess.DEVNULL, stderr=log
            )
        self.processes.append(process)
        return process

    def start_api(self, port: int | None = None) -> subprocess.Popen[bytes]:
        process = self.start("serve", "--port", str(port or self.port))

        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError(self.log("serve"))
            with suppress(httpx.TransportError):
                return bool(httpx.get(f"http://127.0.0.1:{port or self.port}/api/v1/health", trust_env=False))
            return False

        until(answers)
        return process

    def state(self, worker: subprocess.Popen[bytes]) -> dict[str, Any]:
        """Empty until it has announced itself."""
        if worker.poll() is not None:
            raise RuntimeError(self.log("worker"))
        listed = self.get("/workers").raise_for_status().json()
        return next((each for each in listed if each["name"].endswith(f":{worker.pid}")), {})

    def until_ready(self, *workers: subprocess.Popen[bytes]) -> None:
        until(lambda: all(self.state(worker).get("state") == "ready" for worker in workers), 300)

    def log(self, command: str) -> str:
        return "".join(path.read_text() for path in sorted(self.folder.glob(f"{command}-*.log")))
