"""The Python client."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from npubolt.comparison import Diff, Divergence, Occurrences
from npubolt.connection import TIMEOUT_SECONDS, Connection
from npubolt.errors import BadInput, Unreachable
from npubolt.events import EVENT_MODELS, Event, StatusChange
from npubolt.request import JobSettings
from npubolt.result import UNFINISHED, Artifact, Job, JobFilter, JobPage, JobSummary, JobUpdate, Pass, PassDump
from npubolt.toolchain import Limits, Option, Target
from npubolt.upload import Upload, gather
from npubolt.wording import field_problems, summarise

# Proxies cut requests that stay silent for long, so a long wait is a row of short ones.
_WAIT_SECONDS = 30
_RECONNECT_SECONDS = 60
# Smaller files are read at once, so that thousands of them need no descriptor each.
_STREAMED_BYTES = 4_000_000


class Client:
    """Without arguments it reads NPUBOLT_URL and NPUBOLT_TOKEN, and else finds this user's own server.

    Every failure is a `npubolt.errors.NpuboltError`. A job that fails is a result, not an exception.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._connection = Connection(url, token)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def submit(
        self,
        *paths: str | os.PathLike[str],
        files: Mapping[str, str | bytes] | None = None,
        wait: float = 0,
        **settings: Any,
    ) -> Job:
        """Sends local files or folders, and `files` from memory, then waits up to `wait` seconds for the result.

        The other keywords are the fields of `JobSettings`. `launch` may also be the path of a JSON file.
        """
        limits = self.limits()
        try:
            upload = gather(paths, limits)
            upload.add_contents(files or {})
            request = _settings(settings, upload)
            upload.check(limits)
            job = self._post(upload, request, min(wait, _WAIT_SECONDS))
        except OSError as error:
            raise BadInput(f"Cannot read {error.filename!r}: {error.strerror}.") from error
        return self.wait(job.id, wait - _WAIT_SECONDS) if job.status in UNFINISHED and wait > _WAIT_SECONDS else job

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._connection.request("GET", _job_path(job_id)))

    def wait(self, job_id: str, timeout: float = math.inf) -> Job:
        """The job once it has ended, or as it is after `timeout` seconds. Outlasts a restart of the server."""
        deadline = time.monotonic() + timeout
        patience = _Patience()
        while True:
            seconds = max(0, min(deadline - time.monotonic(), _WAIT_SECONDS))
            try:
                job = Job.model_validate_json(self._waiting("GET", _job_path(job_id), seconds))
            except Unreachable:
                if time.monotonic() >= deadline or not patience.pause():
                    raise
                continue
            patience.restore()
            if job.status not in UNFINISHED or time.monotonic() >= deadline:
                return job

    def events(self, job_id: str, after: int = 0) -> Iterator[Event]:
        """Each event once and in order, until the job ends. Resumes by itself if the connection breaks."""
        patience = _Patience()
        while True:
            try:
                for event in self._read_events(job_id, after):
                    patience.restore()
                    after = event.id
                    yield event
                    if isinstance(event.data, StatusChange) and event.data.status not in UNFINISHED:
                        return
                if self.job(job_id).status not in UNFINISHED:
                    yield from self._read_events(job_id, after)
                    return
                patience.restore()
                patience.pause()
            except Unreachable:
                if not patience.pause():
                    raise

    def jobs(self, **wanted: Any) -> Iterator[JobSummary]:
        """The history, newest first, fetched a page at a time. The keywords are the fields of `JobFilter`."""
        query = JobFilter(**wanted).model_dump(exclude_none=True)
        while True:
            page = JobPage.model_validate_json(self._connection.request("GET", "/jobs", params=query))
            yield from page.jobs
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._connection.request("POST", f"{_job_path(job_id)}/cancel"))

    def update(self, job_id: str, *, name: str | None = None, pinned: bool | None = None) -> Job:
        update = JobUpdate.model_construct(name=name, pinned=pinned).model_dump()
        return Job.model_validate_json(self._connection.request("PATCH", _job_path(job_id), json=update))

    def delete(self, job_id: str) -> None:
        self._connection.request("DELETE", _job_path(job_id))

    def passes(self, job_id: str, compilation: int = 0) -> list[Pass]:
        return TypeAdapter(list[Pass]).validate_json(self._get(job_id, f"compilations/{compilation}/passes"))

    def dump(self, job_id: str, compilation: int, index: int) -> PassDump:
        """The IR after one pass."""
        return PassDump.model_validate_json(self._get(job_id, f"compilations/{compilation}/passes/{index}"))

    def diff(self, job_id: str, compilation: int, index: int, **query: str | int) -> Diff:
        """What a pass changed. The keywords are `mask`, `against`, `against_compilation` and `against_index`."""
        return Diff.model_validate_json(self._get(job_id, f"compilations/{compilation}/passes/{index}/diff", **query))

    def divergence(self, job_id: str, compilation: int, **query: str | int) -> Divergence:
        """Where two compilations part. The keywords are `against` and `against_compilation`."""
        return Divergence.model_validate_json(self._get(job_id, f"compilations/{compilation}/divergence", **query))

    def search(self, job_id: str, compilation: int, text: str) -> list[Occurrences]:
        """The passes that change how often a text occurs."""
        found = self._get(job_id, f"compilations/{compilation}/search", text=text)
        return TypeAdapter(list[Occurrences]).validate_json(found)

    def artifacts(self, job_id: str) -> list[Artifact]:
        return TypeAdapter(list[Artifact]).validate_json(self._get(job_id, "artifacts"))

    def download(self, job_id: str, name: str) -> bytes:
        return self._get(job_id, f"artifacts/{quote(name, safe='')}")

    def targets(self) -> list[Target]:
        return TypeAdapter(list[Target]).validate_json(self._connection.request("GET", "/targets"))

    def options(self) -> list[Option]:
        return TypeAdapter(list[Option]).validate_json(self._connection.request("GET", "/options"))

    def limits(self) -> Limits:
        return Limits.model_validate_json(self._connection.request("GET", "/limits"))

    def _get(self, job_id: str, path: str, **query: str | int) -> bytes:
        return self._connection.request("GET", f"{_job_path(job_id)}/{path}", params=query)

    def _waiting(self, method: str, path: str, seconds: float, **arguments: Any) -> bytes:
        timeout = seconds + TIMEOUT_SECONDS
        return self._connection.request(method, path, params={"wait": seconds}, timeout=timeout, **arguments)

    def _post(self, upload: Upload, settings: JobSettings, wait: float) -> Job:
        with ExitStack() as open_files:
            parts: list[tuple[str, tuple[str | None, bytes | BinaryIO]]] = [
                ("request", (None, settings.model_dump_json(exclude_defaults=True).encode()))
            ]
            for name, file in upload.files.items():
                if isinstance(file, Path) and file.stat().st_size > _STREAMED_BYTES:
                    parts.append(("file", (name, open_files.enter_context(file.open("rb")))))
                else:
                    parts.append(("file", (name, file.read_bytes() if isinstance(file, Path) else file)))
            return Job.model_validate_json(self._waiting("POST", "/jobs", wait, files=parts))

    def _read_events(self, job_id: str, after: int) -> Iterator[Event]:
        path = f"{_job_path(job_id)}/events"
        with self._connection.stream("GET", path, headers={"Last-Event-ID": str(after)}) as response:
            fields: dict[str, str] = {}
            for line in response.iter_lines():
                name, _, value = line.partition(": ")
                fields[name] = value
                if not line:
                    if model := EVENT_MODELS.get(fields.get("event", "")):
                        yield Event(int(fields["id"]), model.model_validate_json(fields["data"]))
                    fields.clear()


class _Patience:
    """How long to go on trying a server that has stopped answering."""

    def __init__(self) -> None:
        self._deadline = math.inf

    def restore(self) -> None:
        self._deadline = math.inf

    def pause(self) -> bool:
        """Returns whether to try again."""
        self._deadline = min(self._deadline, time.monotonic() + _RECONNECT_SECONDS)
        time.sleep(0.25)
        return time.monotonic() < self._deadline


def _job_path(job_id: str) -> str:
    return f"/jobs/{quote(job_id, safe='')}"


def _settings(given: dict[str, Any], upload: Upload) -> JobSettings:
    base = Path.cwd()
    if isinstance(path := given.get("launch"), str | os.PathLike):
        base = Path(path).parent
        try:
            given = given | {"launch": from_json(Path(path).read_text(encoding="utf-8-sig"))}
        except ValueError as error:
            raise BadInput(f"{os.fspath(path)!r} is not JSON: {error}.") from None
    try:
        settings = JobSettings.model_validate(given).model_copy(deep=True)
    except ValidationError as error:
        raise BadInput(summarise(field_problems(error.errors()))) from None
    settings.entry = upload.name_of(settings.entry) if settings.entry else upload.entry
    if settings.entry == "." and upload.root:
        settings.name = settings.name or upload.root.name
    if settings.launch:
        upload.add_tensors(settings.launch, base)
    return settings
