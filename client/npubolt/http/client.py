"""The Python client."""

import hashlib
import math
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel, TypeAdapter, ValidationError

from npubolt.errors import BadInput, NpuboltError
from npubolt.http.connection import TIMEOUT_SECONDS, Connection
from npubolt.http.retry import retrying
from npubolt.http.sending import Part, send
from npubolt.models.accounts import IssuedShare, NewShare, Session, Share
from npubolt.models.accuracy import Accuracy, Bisection
from npubolt.models.capabilities import Limits, OfferedToolchain, Option, Target
from npubolt.models.comparison import Diff, Divergence, Occurrences
from npubolt.models.events import EVENT_MODELS, Event, StatusChange
from npubolt.models.profile import Profile, Timeline, Tuning, Tunings
from npubolt.models.request import Inquiry, JobSettings
from npubolt.models.result import UNFINISHED, Artifact, Job, JobFilter, JobPage, JobSummary, JobUpdate, Pass, PassDump
from npubolt.upload.contents import Upload
from npubolt.upload.selection import gather
from npubolt.wording import decode_text, field_problems, load_json, summarise

ModelT = TypeVar("ModelT", bound=BaseModel)

# Proxies cut requests that stay silent for long, so a long wait is a row of short ones.
_WAIT_SECONDS = 30
_RECONNECT_SECONDS = 0.25
_STORING_SECONDS = 0.02
"""What the server may take for each new file, if its store is remote."""


class Client:
    """Without arguments it reads NPUBOLT_URL and NPUBOLT_TOKEN, and else finds this user's own server.

    Every failure is a `npubolt.errors.NpuboltError`. A job that fails is a result, not an exception.
    A server that is away or busy is tried again for `retry_seconds`. `share` is the secret of a share link.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, retry_seconds: float = 60, share: str | None = None
    ) -> None:
        self._connection = Connection(url, token, share)
        self._retry_seconds = retry_seconds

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
        idempotency_key: str | None = None,
        **settings: Any,
    ) -> Job:
        """Sends local files or folders, and `files` from memory, then waits up to `wait` seconds for the result.

        A path may name a test, as FILE::TEST. With `runner="pytest"` and no path, `args` are pytest's command line.
        The other keywords are the fields of `JobSettings`. `launch` may also be the path of a JSON file.
        Retries carry one key, so they make one job. Give your own to extend that to a second call.
        """
        key = hashlib.sha256(os.fsencode(idempotency_key)).hexdigest() if idempotency_key else secrets.token_hex(16)
        limits = self.limits()
        try:
            request, base = _settings(settings)
            is_local = paths or (request.runner == "pytest" and not files)
            upload = gather(paths, limits, request) if is_local else Upload(args=request.args)
            upload.add_contents(files or {})
            upload.complete(request, base)
            upload.check(limits)
            job = self._post(request, upload, key, min(wait, _WAIT_SECONDS))
        except OSError as error:
            raise BadInput(f"Cannot read {error.filename!r}: {error.strerror}.") from error
        return self.wait(job.id, wait - _WAIT_SECONDS) if job.status in UNFINISHED and wait > _WAIT_SECONDS else job

    def resubmit(self, job: Job, **settings: Any) -> Job:
        """A new job with another's files, and with only these settings. Within a project, no file travels."""
        request = _validated(JobSettings, {"project": job.project} | settings)
        if request.project != job.project:
            return self.submit(files={name: self.download(job.id, f"source/{name}") for name in job.files}, **settings)
        hashes = {each.name: each.sha256 for each in self.artifacts(job.id)}
        stored = {name: hashes[f"source/{name}"] for name in job.files}
        return self._post(request, Upload(), secrets.token_hex(16), 0, stored)

    def inquire(self, job_id: str, *, wait: float = 0, **inquiry: Any) -> Job:
        """Starts a linked job, which repeats one that has ended. The other keywords are the fields of `Inquiry`."""
        body = _validated(Inquiry, inquiry).model_dump(mode="json", exclude_unset=True)
        headers = {"Idempotency-Key": secrets.token_hex(16)}
        job = Job.model_validate_json(
            self._request("POST", f"{_job_path(job_id)}/inquiries", json=body, headers=headers)
        )
        return self.wait(job.id, wait) if wait else job

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("GET", _job_path(job_id)))

    def wait(self, job_id: str, timeout: float = math.inf) -> Job:
        """The job once it has ended, or as it is after `timeout` seconds. Outlasts a restart of the server."""
        deadline = time.monotonic() + timeout

        def ask() -> bytes:
            seconds = max(0, min(deadline - time.monotonic(), _WAIT_SECONDS))
            return self._connection.request("GET", _job_path(job_id), **_waiting(seconds))

        while True:
            job = Job.model_validate_json(retrying(self._retry_seconds, deadline)(ask))
            if job.status not in UNFINISHED or time.monotonic() >= deadline:
                return job

    def events(self, job_id: str, after: int = 0) -> Iterator[Event]:
        """Each event once and in order, until the job ends. Resumes by itself if the connection breaks."""
        ended = False
        while True:
            start = after
            with ExitStack() as stack:
                stream = retrying(self._retry_seconds)(self._open_events, stack, job_id, after)
                try:
                    for event in _read_events(stream):
                        after = event.id
                        yield event
                        if isinstance(event.data, StatusChange) and event.data.status not in UNFINISHED:
                            return
                except httpx.TransportError:
                    if ended and after == start:
                        raise
            if ended and after == start:
                return
            ended = self.job(job_id).status not in UNFINISHED
            time.sleep(0 if ended else _RECONNECT_SECONDS)

    def jobs(self, **wanted: Any) -> Iterator[JobSummary]:
        """The history, newest first, fetched a page at a time. The keywords are the fields of `JobFilter`."""
        query = _validated(JobFilter, wanted).model_dump(exclude_none=True)
        while True:
            page = JobPage.model_validate_json(self._request("GET", "/jobs", params=query))
            yield from page.jobs
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("POST", f"{_job_path(job_id)}/cancel"))

    def update(self, job_id: str, *, name: str | None = None, pinned: bool | None = None) -> Job:
        update = _validated(JobUpdate, {"name": name, "pinned": pinned}).model_dump()
        return Job.model_validate_json(self._request("PATCH", _job_path(job_id), json=update))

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

    def profile(self, job_id: str, number: int) -> Profile:
        """A launch's `profile` gives the number."""
        return Profile.model_validate_json(self._get(job_id, f"profiles/{number}"))

    def timeline(self, job_id: str, number: int) -> Timeline:
        return Timeline.model_validate_json(self._get(job_id, f"profiles/{number}/timeline"))

    def accuracy(self, job_id: str, launch: int = 0) -> Accuracy:
        return Accuracy.model_validate_json(self._get(job_id, f"launches/{launch}/accuracy"))

    def bisection(self, job_id: str, launch: int = 0) -> Bisection:
        return Bisection.model_validate_json(self._get(job_id, f"launches/{launch}/bisection"))

    def tunings(self, job_id: str) -> list[Tuning]:
        return Tunings.model_validate_json(self._get(job_id, "tunings")).tunings

    def artifacts(self, job_id: str) -> list[Artifact]:
        return TypeAdapter(list[Artifact]).validate_json(self._get(job_id, "artifacts"))

    def download(self, job_id: str, name: str) -> bytes:
        return self._get(job_id, f"artifacts/{quote(name, safe='')}")

    def source(self, job: Job, name: str) -> str:
        """The text of a submitted file. Empty if the job has none of that name."""
        return self.download(job.id, f"source/{name}").decode("utf-8-sig", "replace") if name in job.files else ""

    def save(self, job_id: str, artifact: Artifact, path: Path) -> None:
        """Streams an artifact into a file, which appears only once it is whole."""
        partial = path.with_name(f".{secrets.token_hex(8)}.part")
        address = f"{_job_path(job_id)}/artifacts/{quote(artifact.name, safe='')}"

        def fetch() -> None:
            digest = hashlib.sha256()
            with self._connection.stream("GET", address) as response, partial.open("wb") as file:
                for chunk in response.iter_bytes():
                    digest.update(chunk)
                    file.write(chunk)
            if digest.hexdigest() != artifact.sha256:
                raise NpuboltError(f"{artifact.name!r} arrived with other contents than were listed. Try again.")

        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            retrying(self._retry_seconds)(fetch)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def share(self, job_id: str, days: float | None = None) -> IssuedShare:
        """A link with which anyone can read the job, for 30 days by default."""
        wanted = _validated(NewShare, {"days": days}).model_dump()
        answer = self._connection.request("POST", f"{_job_path(job_id)}/shares", json=wanted)
        return IssuedShare.model_validate_json(answer)

    def shares(self, job_id: str) -> list[Share]:
        return TypeAdapter(list[Share]).validate_json(self._get(job_id, "shares"))

    def project_shares(self, project: str) -> list[Share]:
        """The links that still work, to any of a project's jobs."""
        return TypeAdapter(list[Share]).validate_json(
            self._request("GET", f"/projects/{quote(project, safe='')}/shares")
        )

    def unshare(self, job_id: str, share_id: str) -> None:
        self._connection.request("DELETE", f"{_job_path(job_id)}/shares/{quote(share_id, safe='')}")

    def session(self) -> Session:
        """Who the token stands for, and their projects."""
        return Session.model_validate_json(self._request("GET", "/session"))

    def targets(self) -> list[Target]:
        return TypeAdapter(list[Target]).validate_json(self._request("GET", "/targets"))

    def toolchains(self) -> list[OfferedToolchain]:
        return TypeAdapter(list[OfferedToolchain]).validate_json(self._request("GET", "/toolchains"))

    def options(self) -> list[Option]:
        return TypeAdapter(list[Option]).validate_json(self._request("GET", "/options"))

    def limits(self) -> Limits:
        return Limits.model_validate_json(self._request("GET", "/limits"))

    def _get(self, job_id: str, path: str, **query: str | int) -> bytes:
        return self._request("GET", f"{_job_path(job_id)}/{path}", params=query)

    def _request(self, method: str, path: str, **arguments: Any) -> bytes:
        """For requests that do no harm if they arrive twice."""
        return retrying(self._retry_seconds)(self._connection.request, method, path, **arguments)

    def _open_events(self, stack: ExitStack, job_id: str, after: int) -> httpx.Response:
        headers = {"Last-Event-ID": str(after)}
        return stack.enter_context(self._connection.stream("GET", f"{_job_path(job_id)}/events", headers=headers))

    def _post(
        self, settings: JobSettings, upload: Upload, key: str, wait: float, stored: Mapping[str, str] | None = None
    ) -> Job:
        def post(parts: list[Part]) -> bytes:
            waiting = _waiting(wait)
            waiting["timeout"] += len(parts) * _STORING_SECONDS
            return self._request("POST", "/jobs", files=parts, headers={"Idempotency-Key": key}, **waiting)

        return Job.model_validate_json(send(post, settings, upload.files, stored))


def wait_or_cancel(client: Client, job: Job) -> Job:
    """For a job that a command starts by the way, and that nobody wants once Ctrl-C has stopped the command."""
    try:
        return client.wait(job.id)
    except KeyboardInterrupt:
        client.cancel(job.id)
        raise


def _read_events(stream: httpx.Response) -> Iterator[Event]:
    for message in EventSource(stream).iter_sse():
        if model := EVENT_MODELS.get(message.event):
            yield Event(int(message.id), model.model_validate_json(message.data))


def _validated(model: type[ModelT], fields: dict[str, Any]) -> ModelT:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise BadInput(summarise(field_problems(error.errors()))) from None


def _waiting(seconds: float) -> dict[str, Any]:
    return {"params": {"wait": seconds}, "timeout": seconds + TIMEOUT_SECONDS}


def _job_path(job_id: str) -> str:
    if not job_id.strip("."):  # the path would be another route's
        raise BadInput(f"{job_id!r} is not a job's id. `npubolt jobs` lists them.")
    return f"/jobs/{quote(job_id, safe='')}"


def _settings(given: dict[str, Any]) -> tuple[JobSettings, Path]:
    """Also gives the folder that the launch's files are relative to."""
    base = Path.cwd()
    if isinstance(path := given.get("launch"), str | os.PathLike):
        base = Path(path).parent
        try:
            given = given | {"launch": load_json(decode_text(Path(path).read_bytes()))}
        except ValueError as error:
            raise BadInput(f"{os.fspath(path)!r} is not JSON: {error}.") from None
    return _validated(JobSettings, given).model_copy(deep=True), base
