"""A webhook receiver on loopback."""

import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Self

from tests.support.web import Reply


class Post(NamedTuple):
    body: bytes
    headers: dict[str, str]


class Receiver:
    def __init__(self, port: int = 0) -> None:
        self.posts: list[Post] = []
        self.answer: Callable[[Post], Reply] = lambda _: Reply(status=204)
        self.closing = threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                post = Post(self.rfile.read(int(self.headers["content-length"])), dict(self.headers))
                owner.posts.append(post)
                owner.answer(post).send(self)

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def hang(self, _: Post) -> Reply:
        self.closing.wait()
        return Reply(status=500)
