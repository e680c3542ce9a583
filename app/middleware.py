"""What happens to every answer of the API: it is timed, logged, and kept out of caches."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.service import API_PREFIX, Service
from store import logs

log = logging.getLogger(__name__)


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(scope["root_path"] + API_PREFIX):
            return await self._app(scope, receive, send)
        started = time.monotonic()
        answered = False

        async def observe(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                # Who may read an answer can change at any time, and caches know nothing of cookies or share links.
                MutableHeaders(scope=message)["Cache-Control"] = "private, no-store"
                _record(scope, message["status"], time.monotonic() - started)
            await send(message)

        try:
            await self._app(scope, receive, observe)
        except Exception:
            if not answered:
                _record(scope, 500, time.monotonic() - started)
            raise


def _record(scope: Scope, status: int, seconds: float) -> None:
    """By the route's name and not by the address, which may hold a share link's secret."""
    service: Service = scope["app"].state.service
    route = getattr(scope.get("endpoint"), "__name__", "unknown")
    service.metrics.requests.labels(route, status).observe(seconds)
    if status >= 500 or service.store.settings.log_format == "json":
        person, job_id = scope.get("state", {}).get("person"), scope.get("path_params", {}).get("job_id")
        with logs.about(route=route, status=status, seconds=round(seconds, 4), person=person, job_id=job_id):
            log.info("%s: %d", route, status)
