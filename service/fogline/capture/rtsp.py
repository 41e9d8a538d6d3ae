"""RTSP and RTSPS cameras, through PyAV."""

import errno
import selectors
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import SplitResult, urlsplit

import av
from av.container import InputContainer

from fogline.cameras.address import resolve, with_login
from fogline.cameras.authorities import authorities_file
from fogline.cameras.camera import Camera
from fogline.capture.decoder import Decoder
from fogline.capture.keyframes import KeyframeReader
from fogline.capture.network import tls_context
from fogline.capture.pace import SHORTEST_NAP_S, paced
from fogline.capture.sampling import Sampling
from fogline.capture.source import (
    TIMEOUT_S,
    CaptureError,
    Events,
    LoginRefusedError,
    login_wanted,
    unreachable,
)

_DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322}
_TRANSPORTS = "tcp,tls,udp,rtp"
_OPTIONS = {
    "allowed_media_types": "video",
    "probesize": "32",  # The size is taken from each frame, so there is nothing to wait for.
    "analyzeduration": "0",
    "buffer_size": str(2**21),  # Room for a keyframe's burst of UDP packets.
}


class RtspSource:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling

    def read(self) -> Events:
        sampling = self._sampling
        with open_rtsp(sampling.camera) as container:
            decoder = Decoder(container, sampling.decode, sampling.graded_share)
            # UDP drops what the socket cannot hold, and a nap must not outlast a picture's turn.
            may_nap = sampling.camera.transport == "tcp" and sampling.cadence.interval_s >= 4 * SHORTEST_NAP_S
            tick_s = float(decoder.stream.time_base or 0)
            packets = paced(
                container.demux(decoder.stream), tick_s, sampling.cadence.free_s if may_nap else None
            )
            yield from KeyframeReader(decoder, sampling).read(packets)


@contextmanager
def open_rtsp(camera: Camera) -> Iterator[InputContainer]:
    login, opened = camera.login(), False
    with _target(camera) as (url, options):
        started_at = time.monotonic()
        try:
            with av.open(with_login(url, login), "r", "rtsp", options, timeout=TIMEOUT_S) as container:
                opened = True
                yield container
        except av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError:
            raise (LoginRefusedError() if login else login_wanted()) from None
        except av.FFmpegError as error:
            timed_out = isinstance(error, av.error.ExitError | TimeoutError)
            raise _cause(
                camera, error, timed_out or (not opened and time.monotonic() - started_at >= TIMEOUT_S)
            ) from None


@contextmanager
def _target(camera: Camera) -> Iterator[tuple[str, dict[str, str]]]:
    """The URL and the options for FFmpeg."""
    parts = urlsplit(camera.url)
    options = _OPTIONS | {"rtsp_transport": camera.transport}
    if parts.scheme == "rtsps":
        options["tls_verify"] = str(int(camera.verify_tls))
        options |= {"ca_file": authorities_file(camera.ca_file)} if camera.verify_tls else {}
    if camera.trusted:
        yield camera.url, options | {"protocol_whitelist": f"{_TRANSPORTS},rtsp,rtsps"}
        return
    # FFmpeg gets the address that was checked, not the name. With RTSP itself off the list of protocols, it
    # refuses every redirect.
    address, options["protocol_whitelist"] = _answering_address(parts), _TRANSPORTS
    if parts.scheme == "rtsps" and address != parts.hostname:
        with _relay(_connect_tls(camera, address)) as port:
            yield parts._replace(scheme="rtsp", netloc=f"127.0.0.1:{port}").geturl(), options
    else:
        netloc = f"[{address}]:{_port(parts)}" if ":" in address else f"{address}:{_port(parts)}"
        yield parts._replace(netloc=netloc).geturl(), options


def _connect_tls(camera: Camera, address: str) -> ssl.SSLSocket:
    parts, context = urlsplit(camera.url), tls_context(camera.verify_tls, camera.ca_file)
    with socket.create_connection((address, _port(parts)), TIMEOUT_S) as connection:
        return context.wrap_socket(connection, server_hostname=parts.hostname)


@contextmanager
def _relay(camera: ssl.SSLSocket) -> Iterator[int]:
    """A loopback port that leads into this connection. Given an address, FFmpeg sends no server name."""

    def pass_on() -> None:
        with (
            suppress(OSError),
            camera,
            listener.accept()[0] as reader,
            selectors.DefaultSelector() as selector,
        ):
            listener.close()
            camera.setblocking(False)  # What TLS receives is not always data.
            selector.register(camera, selectors.EVENT_READ, (camera, reader))
            selector.register(reader, selectors.EVENT_READ, (reader, camera))
            while True:
                for source, destination in (key.data for key, _ in selector.select()):
                    with suppress(ssl.SSLWantReadError):
                        if not (data := source.recv(2**16)):
                            return
                        destination.sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT_S)
        port = listener.getsockname()[1]
        threading.Thread(target=pass_on, daemon=True).start()
        yield port


def _port(parts: SplitResult) -> int:
    return parts.port or _DEFAULT_PORTS[parts.scheme]


def _answering_address(parts: SplitResult) -> str:
    *others, last = resolve(parts.hostname or "")
    for address in others:
        try:
            socket.create_connection((address, _port(parts)), 2).close()
        except OSError:
            continue
        return address
    return last


def _cause(camera: Camera, error: av.FFmpegError, timed_out: bool) -> CaptureError:
    """FFmpeg's errors do not tell a hung camera from a cut cable, nor name a bad certificate."""
    parts = urlsplit(camera.url)
    if error.errno == errno.EINVAL and not camera.trusted:
        return CaptureError(
            "offline", "the camera redirects or its answer is invalid: give its final address"
        )
    if not timed_out and parts.scheme != "rtsps":
        return unreachable(error)
    try:
        if timed_out:
            socket.create_connection((_answering_address(parts), _port(parts)), 2).close()
            return CaptureError("stale", "the camera accepts connections but sends no video")
        _connect_tls(camera, _answering_address(parts)).close()
    except OSError as found:
        return unreachable(found)
    return unreachable(error)
