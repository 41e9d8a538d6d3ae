import queue
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager

import av
import cv2
import numpy as np
import pytest
import trustme

from fogline.alerts.reports import Sample, Trouble
from fogline.cameras.camera import Camera
from fogline.capture import freeze, opencv
from fogline.capture import rtsp as rtsp_module
from fogline.capture.decoder import Decoder
from fogline.capture.source import CaptureError
from fogline_models.media.pixels import resized
from tests.support import clips
from tests.support.servers import PASSWORD, MediaMtx, free_port


def shows_the_road(sample, visibility_m=clips.CLEAR_M):
    assert isinstance(sample, Sample), sample
    return np.abs(sample.pixels.astype(int) - resized(clips.road(visibility_m), 64, 64)).mean() < 6


@pytest.mark.parametrize(
    ("reader", "used", "origin"),
    [("auto", "keyframes", "settings"), ("auto", "keyframes", "api"), ("opencv", "opencv", "settings")],
)
def test_both_readers_give_the_cameras_picture_through_a_digest_login(rtsp, watch, reader, used, origin):
    sample = watch(
        rtsp.url("clear").replace("127.0.0.1", "localhost"), interval_s=5, reader=reader, origin=origin
    ).next()
    assert shows_the_road(sample)
    assert not shows_the_road(sample, clips.FOG_M)
    assert sample.reader == used


@pytest.mark.parametrize("reader", ["auto", "opencv"])
def test_a_wrong_password_is_unauthorized_and_is_not_tried_again_soon(rtsp, watch, reader, capfd):
    camera = watch(rtsp.url("clear", "wrong/one"), reader=reader)
    assert camera.next().state == "unauthorized"
    with pytest.raises(queue.Empty):  # Any other failure is tried again within a second, and refused in two.
        camera.messages.get(timeout=4)
    assert "wrong" not in "".join(capfd.readouterr())


def test_a_dead_camera_and_a_wrong_path_are_offline_with_the_cause(rtsp, watch):
    dead = watch(f"rtsp://cam:{PASSWORD}@127.0.0.1:{free_port()}/road?token=t0ken").next()
    assert (dead.state, dead.detail) == ("offline", "cannot read from the camera: Connection refused")
    assert "Server returned 40" in watch(rtsp.url("nowhere")).next().detail


def test_a_camera_that_hangs_is_stale_then_offline_when_gone_then_back(
    tmp_path, clear_clip, watch, monkeypatch
):
    monkeypatch.setattr(rtsp_module, "TIMEOUT_S", 2)
    with MediaMtx(tmp_path, {"open": clear_clip}) as server:
        camera = watch(server.url("open"))
        camera.until(Sample)
        server.hang()
        camera.until(Trouble, state="stale")
        server.kill()
        camera.until(Trouble, state="offline")
        server.start()
        assert shows_the_road(camera.until(Sample))


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    whiteout = clips.road(15)
    paths = {
        "open-h265": clips.write_clip(folder / "h265.mp4", clips.traffic(clips.CLEAR_M, 2), "libx265"),
        "open-rare": clips.write_clip(
            folder / "rare.mp4", clips.traffic(clips.CLEAR_M, 4), tuning="keyint=40"
        ),
        "open-refresh": clips.write_clip(
            folder / "refresh.mp4", clips.traffic(clips.CLEAR_M, 20), tuning="keyint=10:intra-refresh=1"
        ),
        "open-frozen": clips.write_clip(
            folder / "frozen.mp4", (clips.with_clock(clips.road(clips.CLEAR_M), n // 10) for n in range(200))
        ),
        "open-quiet": clips.write_clip(
            folder / "q.mp4", [clips.noisy(clips.road(2000), n) for n in range(30)]
        ),
        "open-whiteout": clips.write_clip(folder / "w.mp4", [clips.noisy(whiteout, n) for n in range(30)]),
        "open-mjpeg": None,
        "open-resized": None,
    }
    with MediaMtx(folder, paths) as server:
        yield server


def test_h265(odd, watch):
    camera = watch(odd.url("open-h265"), interval_s=5)
    assert shows_the_road(camera.next())
    assert (camera.facts.codec, camera.facts.reader) == ("hevc", "keyframes")


@pytest.mark.parametrize("path", ["open-rare", "open-refresh"])
def test_the_reader_decodes_every_frame_when_keyframes_are_rare_or_not_whole(odd, watch, path):
    camera = watch(odd.url(path), interval_s=1)
    assert shows_the_road(camera.until(Sample, reader="every frame"))
    assert shows_the_road(camera.until(Sample))


def test_a_frozen_picture_is_stale_but_a_quiet_road_and_a_whiteout_are_not(odd, watch, monkeypatch):
    monkeypatch.setattr(freeze, "FROZEN_AFTER_S", 4)
    still = [watch(odd.url(path)) for path in ("open-quiet", "open-whiteout")]
    options = [{}, {"reader": "opencv"}, {"masks": [(0, 0, 0.4, 0.08)]}]
    for frozen in [watch(odd.url("open-frozen"), **each) for each in options]:
        assert frozen.until(Trouble, most=40, state="stale").detail == "the picture is frozen"
    frozen.feed.stop()
    restarted = watch(odd.url("open-frozen"), record=frozen.feed.record)
    assert [restarted.next().detail for _ in range(2)] == ["the picture is frozen"] * 2
    assert all(isinstance(camera.next(), Sample) for camera in still for _ in range(8))


@contextmanager
def pushed(url, *files):
    """Plays these clips into the server as one stream, which MediaMTX itself cannot do for MJPEG."""
    stop = threading.Event()

    def push():
        with av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output, av.open(files[0]) as first:
            stream, number = output.add_stream_from_template(first.streams.video[0]), 0
            while not stop.is_set():
                for file in files:
                    with av.open(file) as clip:
                        for packet in filter(lambda packet: packet.size, clip.demux()):
                            packet.stream = stream
                            packet.pts = packet.dts = round(
                                (number := number + 1) / clips.FPS / packet.time_base
                            )
                            output.mux(packet)
                            stop.wait(1 / clips.FPS)

    thread = threading.Thread(target=push)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_mjpeg_over_rtsp(odd, watch, tmp_path):
    with pushed(
        odd.url("open-mjpeg"), clips.write_clip(tmp_path / "a.mov", clips.traffic(clips.CLEAR_M, 1), "mjpeg")
    ):
        camera = watch(odd.url("open-mjpeg"))
        assert shows_the_road(camera.until(Sample))
    assert camera.facts.codec == "mjpeg"


def test_the_resolution_may_change_in_mid_stream(odd, watch, tmp_path):
    files = [
        clips.write_clip(
            tmp_path / f"{width}.mp4",
            [resized(pixels, width, 272) for pixels in clips.traffic(clips.CLEAR_M, 1)],
            tuning="keyint=5:repeat-headers=1",
        )
        for width in (480, 320)
    ]
    with pushed(odd.url("open-resized"), *files):
        camera, sizes = watch(odd.url("open-resized"), interval_s=0.5), set()
        for _ in range(40):
            assert shows_the_road(camera.until(Sample))
            if len(sizes := sizes | {camera.facts.size}) == 2:
                break
    assert sizes == {"480x272", "320x272"}


def test_udp_with_a_basic_login(tmp_path, clear_clip, watch):
    port = free_port() // 2 * 2
    udp = {
        "rtspTransports": ["udp"],
        "rtpAddress": f"127.0.0.1:{port}",
        "rtcpAddress": f"127.0.0.1:{port + 1}",
    }
    with MediaMtx(tmp_path, {"road": clear_clip}, rtspAuthMethods=["basic"], **udp) as server:
        camera = watch(server.url("road"), transport="udp")
        assert shows_the_road(camera.next())
        camera.feed.stop()
        camera.feed.join()


def test_rtsps_checks_the_certificate_unless_told_not_to(tmp_path, clear_clip, watch, monkeypatch):
    authority, port, pem = trustme.CA(), free_port(), tmp_path / "camera.pem"
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = {"rtspsAddress": f"127.0.0.1:{port}", "rtspServerKey": str(pem), "rtspServerCert": str(pem)}
    url = f"rtsps://cam:{PASSWORD}@localhost:{port}/road"
    with MediaMtx(tmp_path, {"road": clear_clip}, rtspEncryption="optional", **tls):
        assert shows_the_road(watch(url, verify_tls=False).until(Sample, most=3))
        assert "certificate is not trusted" in watch(url).next().detail
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert shows_the_road(watch(url).next())
        assert shows_the_road(watch(url, origin="api").next())


@pytest.mark.parametrize("verify_tls", [True, False])
def test_rtsps_given_over_rest_names_the_server_that_it_wants(tmp_path, monkeypatch, verify_tls):
    authority, context, names, asked = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), [], []
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    context.sni_callback = lambda _, name, __: names.append(name)

    class Refuser(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline())
            self.wfile.write(b"RTSP/1.0 401 Unauthorized\r\nCSeq: 1\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refuser) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"rtsps://localhost:{server.server_address[1]}/road"
        camera = Camera(id="k1", url=url, origin="api", verify_tls=verify_tls)
        with pytest.raises(CaptureError, match="none is set"), rtsp_module.open_rtsp(camera):
            pass
        server.shutdown()
    assert (names, asked[0][:7]) == (["localhost"], b"OPTIONS")


@contextmanager
def redirecting(location):
    """An RTSP server that redirects to `location`, which may name its port. Gives its URL and requests."""
    asked = []

    class Redirector(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline())
            while self.rfile.readline().strip():
                pass
            self.wfile.write(
                f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: {location.format(port)}\r\n\r\n".encode()
            )

    with socketserver.TCPServer(("127.0.0.1", 0), Redirector) as server:
        port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"rtsp://127.0.0.1:{port}/road", asked
        server.shutdown()


def test_a_listed_camera_may_redirect(rtsp, watch):
    with redirecting(rtsp.url("open-clear")) as (url, _):
        assert shows_the_road(watch(url).next())


@pytest.mark.parametrize(
    "scheme", ["rtsp://", "rtsps://", "tcp://", "tls://", "rtp://", "satip://", "http://", "//", ""]
)
def test_a_camera_given_over_rest_may_not_redirect(scheme):
    with redirecting(scheme + "127.0.0.1:{}/elsewhere") as (url, asked):
        camera = Camera(id="k1", url=url, origin="api")
        with pytest.raises(CaptureError), rtsp_module.open_rtsp(camera):
            pass
    assert len(asked) == 1


@pytest.mark.parametrize("reader", ["auto", "opencv"])
def test_a_file_plays_as_a_camera_past_its_end(clear_clip, watch, reader):
    camera = watch(clear_clip, reader=reader)
    assert all(shows_the_road(camera.next()) for _ in range(5))


def test_a_camera_that_never_answers_does_not_hold_up_the_opening_of_another(rtsp, watch, monkeypatch):
    monkeypatch.setitem(opencv._PARAMETERS, cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 600_000)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        watch(f"rtsp://127.0.0.1:{listener.getsockname()[1]}/a", reader="opencv")
        with listener.accept()[0]:
            assert shows_the_road(watch(rtsp.url("clear"), reader="opencv").next())


def test_h265_that_has_lost_its_keyframe_gives_no_picture_rather_than_grey(tmp_path):
    with av.open(
        clips.write_clip(tmp_path / "a.mp4", clips.traffic(clips.CLEAR_M, 2), "libx265")
    ) as container:
        decoder = Decoder(container)
        packets = [packet for packet in container.demux() if packet.size]
        assert decoder.in_sequence(packets[1:10]) is None
        assert decoder.in_sequence(packets[10:]) is not None


def test_suspected_fog_does_not_wait_for_a_rare_keyframe(tmp_path, watch):
    ramp = (np.full((96, 96, 3), 2 * number, np.uint8) for number in range(10 * clips.FPS))
    camera = watch(clips.write_clip(tmp_path / "a.mp4", ramp, tuning="keyint=50"), interval_s=4.5)
    assert camera.next().pixels.mean() == pytest.approx(100, abs=3)  # The second keyframe.
    camera.feed.hurry()
    assert camera.next().pixels.mean() > 110
