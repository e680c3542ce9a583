"""Runs uv so that it only reads the operator's index and unpacks wheels. It builds nothing and imports nothing."""

import logging
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from uv import find_uv_bin

from worker.packages.errors import PackageError
from worker.sandbox.process import Tether

log = logging.getLogger(__name__)

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_INHERITED = (*_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR", "LD_LIBRARY_PATH")
_ALWAYS = ("--no-config", "--no-build", "--no-sources", "--no-python-downloads", "--system-certs", "--color=never")
_WATCH_SECONDS = 0.2
_USERS_FAULT = re.compile(r"No solution found|Hash mismatch|URL dependenc|wheel is invalid|Failed to (extract|install)")
_OUR_FAULT = re.compile(r"\b40[13] (Unauthorized|Forbidden)|\(os error \d|network timeout|response body")


class Uv:
    def __init__(self, folder: Path, index: str | None, watch: Callable[[int], None]) -> None:
        """It writes only in `folder`. While it runs, `watch` gets its process group, and ends it by raising."""
        self._folder = folder
        self._index = index
        self._watch = watch
        # None of the worker's credentials, and none of uv's own variables, which could allow builds or other sources.
        self._environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._environment |= {"HOME": str(folder), "TMPDIR": str(folder), "PATH": os.defpath, "UV_NO_WRAP": "1"}
        if index:
            self._environment["UV_DEFAULT_INDEX"] = index  # every user of the machine can read a command line

    def resolve(
        self, requirements: Iterable[str], constraints: Iterable[str], excluded: Iterable[str], stand_ins: Path
    ) -> dict[str, str]:
        """The version of each package, by its name."""
        files = [self._file("requirements", requirements), "--constraints", self._file("constraints", constraints)]
        files += ["--excludes", self._file("excluded", excluded), "--find-links", str(stand_ins)]
        self._run("compile", *files, "--no-header", "--no-annotate", "--output-file=resolved.txt")
        resolved = (self._folder / "resolved.txt").read_text()
        (self._folder / "resolved.txt").unlink()  # or the next resolution would prefer its versions
        versions = {}
        for line in resolved.splitlines():
            if not (pin := re.fullmatch(r"([a-z0-9-]+)==([\w.+!]+)", line)):
                raise PackageError(f"{line.split()[0]} does not resolve to a version in the server's package index.")
            versions[pin[1]] = pin[2]
        return versions

    def install(self, pins: Iterable[str], target: Path) -> None:
        options = ("--no-deps", "--compile-bytecode", "--link-mode=hardlink", "--target", str(target))
        self._run("install", "--requirements", self._file("pins", pins), *options)

    def _file(self, name: str, lines: Iterable[str]) -> str:
        (self._folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
        return f"{name}.txt"

    def _run(self, *arguments: str) -> None:
        command = [
            find_uv_bin(),
            "pip",
            *arguments,
            *_ALWAYS,
            "--quiet",
            "--cache-dir=cache",
            "--python",
            sys.executable,
        ]
        with (self._folder / "errors.txt").open("w+", errors="replace") as errors:
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )
            tether = Tether(process.pid)
            try:
                self._await(process)
            finally:
                tether.cut()
                process.wait()
            if process.returncode:
                errors.seek(0)
                raise self._failure(errors.read(20_000))

    def _await(self, process: "subprocess.Popen[bytes]") -> None:
        pause = _WATCH_SECONDS
        while True:
            try:
                process.wait(pause)
                return
            except subprocess.TimeoutExpired:
                started = time.monotonic()
                self._watch(process.pid)
                pause = max(_WATCH_SECONDS, 4 * (time.monotonic() - started))  # it measures a growing folder

    def _failure(self, output: str) -> PackageError:
        said = self._without_index(output).replace(f"{self._folder}/", "").strip()
        if _USERS_FAULT.search(said) and not _OUR_FAULT.search(said):
            return PackageError(said)
        log.error("uv failed: %s", said)
        advice = "Submit the job again, or ask the server's operator to check NPUBOLT_PACKAGE_INDEX."
        return PackageError(f"{said}\n{advice}", "service")

    def _without_index(self, text: str) -> str:
        """Any part of its URL may be a secret, and so may any part of a URL that it redirects to."""
        text = re.sub(r"\b[a-z][\w+]*://[^\s`]*[^\s`).,:]", "<URL>", text)
        address = urlsplit(self._index or "")
        if secret := address.password or address.username:
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text.replace(address.path, "<index>/") if len(address.path) > len("/simple/") else text
