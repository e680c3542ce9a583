"""Uvicorn, serving the API on a socket that is already bound."""

import socket

import uvicorn

from app.api import create_app
from app.service import Service


class WebServer(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        config = uvicorn.Config(create_app(service), log_config=None, access_log=False, timeout_graceful_shutdown=20)
        super().__init__(config)
        self._watcher = service.watcher

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._watcher.close()  # else streams and waiting requests would hold the shutdown up
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # Connections inherit it. Without it, a body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
