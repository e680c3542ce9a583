"""Serves everything under a path, such as /npubolt, for a proxy that has other sites on the same host."""

from starlette.types import ASGIApp, Receive, Scope, Send


class Prefixed:
    """A proxy may pass the prefix on or strip it, and health checks come without it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"]
            if f"{path}/".startswith(f"{self._prefix}/"):
                path = path.removeprefix(self._prefix) or "/"
            scope = {**scope, "root_path": self._prefix, "path": self._prefix + path}
        await self._app(scope, receive, send)
