"""Finds the server, and turns what goes wrong on the way to it into the client's exceptions."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import ValidationError

from npubolt import __version__, local
from npubolt.errors import ApiError, BadInput, Problem, Unreachable

TIMEOUT_SECONDS = 60
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Connection:
    def __init__(self, url: str | None, token: str | None, share: str | None = None) -> None:
        local_url = _read_local(local.URL_FILE)
        url = url or os.environ.get("NPUBOLT_URL") or local_url
        if not url:
            raise Unreachable("No server is running here. Start one with `npubolt-server serve`, or set NPUBOLT_URL.")
        self.url = url.strip().rstrip("/")
        address = _parse(self.url)
        token = token or os.environ.get("NPUBOLT_TOKEN")
        # The local server's token goes to that server only.
        if not token and local_url and _place(address) == _place(_parse(local_url)):
            token = _read_local(local.TOKEN_FILE)
        if share:
            token = None  # a link may lead anywhere
        self._share = share
        headers = {b"User-Agent": f"npubolt/{__version__}".encode()}
        if token and (token := token.strip()):
            if not token.isprintable():
                raise BadInput("The token has a line break or another control character in it. Check NPUBOLT_TOKEN.")
            headers[b"Authorization"] = f"Bearer {token}".encode()
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            trust_env=address.host not in _LOOPBACK,  # a proxy would see the token, and cannot reach our loopback
            verify=address.scheme == "https",  # plain HTTP need not wait for the certificates to load
        )

    @contextmanager
    def stream(self, method: str, path: str, **arguments: Any) -> Iterator[httpx.Response]:
        if self._share:
            arguments["params"] = arguments.get("params", {}) | {"share": self._share}
        try:
            with self._http.stream(method, path, **arguments) as response:
                # npubolt answers with no page, but another site, or a proxy's sign-in, may.
                if not response.is_success or response.headers.get("content-type", "").startswith("text/html"):
                    raise ApiError(self._problem(response), _retry_after(response))
                yield response
        except httpx.TransportError as error:
            reason = str(error).rstrip(".") or type(error).__name__
            raise Unreachable(f"The server at {self.url} does not answer: {reason}.") from error

    def request(self, method: str, path: str, **arguments: Any) -> bytes:
        with self.stream(method, path, **arguments) as response:
            return response.read()

    def close(self) -> None:
        self._http.close()

    def _problem(self, response: httpx.Response) -> Problem:
        try:
            return Problem.model_validate_json(response.read())
        except ValidationError:
            status = f"{response.status_code} {response.reason_phrase}"
            detail = f"{self.url} answered {status}, and not as npubolt does. Check the URL, and any proxy before it."
            if response.status_code == 413:
                detail = f"A proxy before {self.url} refuses so large a request. Ask its operator to raise the limit."
            return Problem(title=response.reason_phrase, status=response.status_code, detail=detail)


def _retry_after(response: httpx.Response) -> float | None:
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    from_proxy = response.headers.get("content-type") != "application/problem+json"
    return 0 if from_proxy and response.status_code in (429, 502, 503, 504) else None


def _parse(url: str) -> httpx.URL:
    refusal = BadInput(f"{url!r} is not a server's URL. Give one such as http://127.0.0.1:8000.")
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        raise refusal from None
    if address.scheme not in ("http", "https") or not address.host:
        raise refusal
    return address


def _place(address: httpx.URL) -> tuple[str, int | None]:
    return "127.0.0.1" if address.host == "localhost" else address.host, address.port


def _read_local(name: str) -> str | None:
    try:
        return (local.data_dir() / name).read_text().strip()
    except OSError:
        return None
