"""An HTTP server on loopback whose answers a test sets."""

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

    def send(self, handler: BaseHTTPRequestHandler) -> None:
        with suppress(ConnectionError):
            handler.send_response_only(self.status)
            for name, value in self.headers.items():
                handler.send_header(name, value)
            handler.end_headers()
            handler.wfile.writelines([self.body] if isinstance(self.body, bytes) else self.body)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 4096  # A benchmark's cameras all connect at once.


class WebServer:
    def __init__(self) -> None:
        self.routes: dict[str, Reply | Callable[[Message], Reply]] = {}
        self.requests: list[tuple[str, Message]] = []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                owner.requests.append((self.path, self.headers))
                route = owner.routes.get(self.path.partition("?")[0], Reply(status=404))
                reply = route if isinstance(route, Reply) else route(self.headers)
                reply.send(self)

        self._server = _Listener(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self._server.server_port}{path}"
