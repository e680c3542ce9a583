"""Stands between a client and a server, and counts what the client sends."""

import math
import socket
import threading
import time
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Meter(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server_url: str) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.port_behind = urlsplit(server_url).port or 80
        self.sent = 0
        self.first_post = math.inf
        """On the monotonic clock."""
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Relay(BaseRequestHandler):
    server: Meter

    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.port_behind)) as behind:
            threading.Thread(target=self._answer, args=(behind,), daemon=True).start()
            while data := self.request.recv(1 << 20):
                if data.startswith(b"POST "):
                    self.server.first_post = min(self.server.first_post, time.monotonic())
                self.server.sent += len(data)
                behind.sendall(data)

    def _answer(self, behind: socket.socket) -> None:
        with suppress(OSError):
            while data := behind.recv(1 << 20):
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_WR)
