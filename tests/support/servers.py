"""PostgreSQL, Redis and an S3 server, each on a free loopback port with its own folder. Tests use them too."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psycopg
import redis


class NotInstalled(Exception):
    pass


def program(name: str) -> str:
    """Debian keeps PostgreSQL's programs off the PATH."""
    folders = [os.environ["PATH"], *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    raise NotInstalled(f"`{name}` is not installed")


def free_port() -> int:
    """From below the range that the kernel gives to connections, so that it is still free after a restart."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := 10_000 + secrets.randbelow(20_000))):
            return port


def until(condition: Callable[[], Any], seconds: float = 90) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain")
        time.sleep(0.05)
    return result


class Server:
    name: str
    stop_signal = signal.SIGKILL
    """As abrupt as the server allows."""

    def __init__(self) -> None:
        self.program = program(self.name)
        self.port = free_port()
        self.password = secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix=f"npubolt-{self.name}-"))
        self.how: dict[str, Any] = {"cwd": self.folder}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen([self.program, *self.arguments()], stdout=output, stderr=output, **self.how)

        def is_up() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            with suppress(psycopg.Error, redis.RedisError, httpx.HTTPError):
                self.ping()
                return True
            return False

        until(is_up)

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def ping(self) -> None:
        raise NotImplementedError


class Postgres(Server):
    name = "postgres"
    stop_signal = signal.SIGQUIT  # no checkpoint: the next start recovers as from a crash

    def __init__(self, durable: bool = True) -> None:
        super().__init__()
        self._durable = durable
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.how |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        flags = "-D data -U npubolt --pwfile password --auth password -E UTF8 --locale C.UTF-8 --no-sync"
        subprocess.run([program("initdb"), *flags.split()], check=True, capture_output=True, **self.how)

    def arguments(self) -> list[str]:
        return ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", f"fsync={self._durable}"]

    def ping(self) -> None:
        self.execute("SELECT 1")

    def url(self, database: str) -> str:
        return f"postgresql://npubolt:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement.encode())

    def new_database(self) -> str:
        """Returns its URL."""
        name = f"db_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    """Keeps nothing between starts."""

    name = "redis-server"

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def arguments(self) -> list[str]:
        return ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password, "--save", ""]

    def ping(self) -> None:
        with redis.Redis.from_url(self.url) as connection:
            connection.ping()


class S3(Server):
    name = "minio"
    url = "s3://npubolt/artifacts"

    def __init__(self) -> None:
        super().__init__()
        (self.folder / "data/npubolt").mkdir(parents=True)
        account = {"MINIO_ROOT_USER": "npubolt", "MINIO_ROOT_PASSWORD": self.password}
        self.how["env"] = (
            os.environ | account | {"HOME": str(self.folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
        )

    @property
    def environment(self) -> dict[str, str]:
        return self.client_environment(self.port, self.password)

    @staticmethod
    def client_environment(port: int, password: str) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "npubolt",
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }

    def arguments(self) -> list[str]:
        return ["server", "--address", f"127.0.0.1:{self.port}", "data"]

    def ping(self) -> None:
        httpx.get(f"http://127.0.0.1:{self.port}/minio/health/cluster", trust_env=False).raise_for_status()
