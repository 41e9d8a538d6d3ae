"""Runs a process's HTTP transfers on one thread, so that they share connections and parsed certificates."""

import asyncio
import os
import queue
import re
import threading
from collections.abc import Iterator
from functools import cache

import pycurl

from fogline.cameras.address import CheckedSockets
from fogline.capture.source import TIMEOUT_S, CaptureError, untrusted
from fogline_models.media.pictures import MAX_BYTES

_KEPT_CONNECTIONS = 256  # One for each camera that a capture process polls.
_ANSWER_S = 2.5 * TIMEOUT_S  # To connect, to log in and to send all headers.
_DOWNLOAD_S = 30
_starting = threading.Lock()

# libcurl's own messages quote the URL.
_CAUSES = {
    pycurl.E_URL_MALFORMAT: "the URL is malformed",
    pycurl.E_UNSUPPORTED_PROTOCOL: "the answer is not HTTP: check the port, and http:// against https://",
    pycurl.E_FTP_WEIRD_SERVER_REPLY: "the answer is not valid HTTP",  # For any protocol.
    pycurl.E_COULDNT_RESOLVE_HOST: "the host's name is not known",
    pycurl.E_COULDNT_RESOLVE_PROXY: "the proxy's name is not known",
    97: "the proxy refused the connection or its login",  # CURLE_PROXY, which pycurl has no name for.
    pycurl.E_OPERATION_TIMEDOUT: "the camera does not answer",
    pycurl.E_GOT_NOTHING: "the server closed the connection without answering",
    pycurl.E_BAD_CONTENT_ENCODING: "the answer's compression, or the kind of login it asks for, is not known",
    pycurl.E_SSL_CACERT_BADFILE: "the file of trusted certificates is damaged",
    pycurl.E_SSL_CONNECT_ERROR: (
        "the TLS handshake failed: the port may not be for https, or the camera may have only old ciphers, "
        "which are allowed where verify_tls is false"
    ),
}


class Transfer:
    """One GET, which the constructor starts and waits for the headers of. Only the caller's thread waits."""

    def __init__(self, curl: pycurl.Curl, url: str, is_proxied: bool) -> None:
        self.url, self.status = url, 0
        self.headers: dict[str, str] = {}  # Their names in lower case.
        self._curl, self._is_proxied = curl, is_proxied
        self._chunks: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._written_bytes = self._read_bytes = 0
        self._error: Exception | None = None
        self._answered, self._ended = threading.Event(), threading.Event()
        self._sockets = CheckedSockets()
        self.was_challenged = False
        curl.setopt(pycurl.URL, url)
        curl.setopt(pycurl.OPENSOCKETFUNCTION, self._sockets.open)
        curl.setopt(pycurl.HEADERFUNCTION, self._take_header)
        curl.setopt(pycurl.WRITEFUNCTION, self._take_chunk)
        with _starting:
            self._loop, self._multi = _start_thread()
        self._loop.call_soon_threadsafe(self._begin)
        if not self._answered.wait(_ANSWER_S):
            self.close()
            fault = "does not finish its answer" if self.status else "does not answer"
            raise CaptureError("offline", f"the camera {fault} within {_ANSWER_S:.0f} s")
        if self._error and not self._written_bytes:
            self.close()
            raise self._error

    def chunks(self) -> Iterator[bytes]:
        """The body as it comes. Raises TimeoutError when it stalls."""
        try:
            while chunk := self._chunks.get(timeout=TIMEOUT_S):
                self._read_bytes += len(chunk)
                yield chunk
        except queue.Empty:
            raise TimeoutError from None
        if self._error:
            raise self._error

    def read_body(self) -> bytes:
        if not self._ended.wait(_DOWNLOAD_S):
            raise CaptureError("offline", f"the answer is not complete after {_DOWNLOAD_S} s")
        return b"".join(self.chunks())

    def close(self) -> None:
        """Afterwards the handle is free for another transfer."""
        if not self._ended.is_set():
            self._loop.call_soon_threadsafe(self._abandon)
            self._ended.wait()
        # Or the handle and this transfer, with its unread body, would keep each other alive.
        for option in (pycurl.OPENSOCKETFUNCTION, pycurl.HEADERFUNCTION, pycurl.WRITEFUNCTION):
            self._curl.unsetopt(option)

    # The rest runs on the transfers' thread.

    def _begin(self) -> None:
        self._done = self._multi.add_handle(self._curl)
        self._done.add_done_callback(self._end)

    def _abandon(self) -> None:
        if not self._done.done():
            self._multi.remove_handle(self._curl)

    def _take_header(self, line: bytes) -> None:
        text = line.decode("latin-1")
        if status := re.match(r"HTTP/\S+\s+(\d{3})", text):
            self.was_challenged |= self.status == 401  # Then libcurl has asked again, with the login.
            self.status, self.headers = int(status[1]), {}
        else:
            name, _, value = text.partition(":")
            self.headers[name.strip().lower()] = value.strip()

    def _take_chunk(self, chunk: bytes) -> int:
        self._written_bytes += len(chunk)
        if self._written_bytes - self._read_bytes > MAX_BYTES:
            self._error = CaptureError("offline", f"the answer is over the limit of {MAX_BYTES // 2**20} MiB")
            return -1
        if chunk:
            self._chunks.put(chunk)
            self._answered.set()
        return len(chunk)

    def _end(self, done: asyncio.Future[pycurl.Curl]) -> None:
        if not done.cancelled() and (error := done.exception()):
            self._error = self._error or self._explain(*error.args)
        self._chunks.put(None)
        self._ended.set()
        self._answered.set()

    def _explain(self, code: int, message: str) -> Exception | None:
        if code == pycurl.E_PARTIAL_FILE and self._written_bytes:
            return None  # Some cameras overstate the length. A body that is cut short will not decode.
        if code == pycurl.E_COULDNT_CONNECT and self._sockets.refusal:
            return self._sockets.refusal
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            is_for_another = "subject name" in message
            return untrusted("it is for another name" if is_for_another else message.rpartition(": ")[2])
        if (tunnel_status := self._curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            return CaptureError("offline", f"the proxy answered with HTTP status {tunnel_status}")
        if code in _CAUSES:
            return CaptureError("offline", _CAUSES[code])
        number = self._curl.getinfo(pycurl.OS_ERRNO)
        words = os.strerror(number) if number else f"the connection broke off (libcurl error {code})"
        peer = "proxy" if self._is_proxied else "camera"
        return CaptureError("offline", f"cannot read from the {peer}: {words}")


@cache
def _start_thread() -> tuple[asyncio.AbstractEventLoop, pycurl.AsyncCurlMulti]:
    loop, multi = asyncio.new_event_loop(), pycurl.AsyncCurlMulti()
    multi.setopt(pycurl.M_MAXCONNECTS, _KEPT_CONNECTIONS)
    threading.Thread(target=loop.run_forever, name="transfers", daemon=True).start()
    return loop, multi
