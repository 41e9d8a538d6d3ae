"""An HTTP server on loopback whose answers a test sets."""

import ssl
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self


@dataclass
class Reply:
    body: bytes | Iterable[bytes] = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    is_raw: bool = False  # The body is the whole answer, with its status line and headers.

    def send(self, handler: BaseHTTPRequestHandler) -> None:
        headers = dict(self.headers)
        if isinstance(self.body, bytes) and not self.is_raw:
            headers["Content-Length"] = str(len(self.body))
        else:
            handler.close_connection = True
        with suppress(OSError):
            if not self.is_raw:
                handler.send_response_only(self.status)
                for name, value in headers.items():
                    handler.send_header(name, value)
                handler.end_headers()
            handler.wfile.writelines([self.body] if isinstance(self.body, bytes) else self.body)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 4096  # A benchmark's cameras all connect at once.


class WebServer:
    def __init__(self, tls: ssl.SSLContext | None = None, keep_alive: bool = False) -> None:
        self.connections = 0
        self.routes: dict[str, Reply | Callable[[Message], Reply]] = {}
        self.requests: list[tuple[str, Message]] = []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"

            def handle(self) -> None:
                owner.connections += 1
                super().handle()

            def do_GET(self) -> None:
                owner.requests.append((self.path, self.headers))
                route = owner.routes.get(self.path.partition("?")[0], Reply(status=404))
                reply = route if isinstance(route, Reply) else route(self.headers)
                reply.send(self)

        self._server = _Listener(("127.0.0.1", 0), Handler)
        self._origin = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self._server.server_port}"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def url(self, path: str) -> str:
        return self._origin + path
