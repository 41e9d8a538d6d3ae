import base64
import hashlib
import itertools
import re
import time
from datetime import timedelta
from email.utils import format_datetime
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import httpx
import pytest

from fogline.alerts.reports import LastSnapshot, Sample, Trouble, Unchanged
from fogline.cameras.camera import Camera
from fogline.capture.sampling import Sampling
from fogline.capture.snapshots import Snapshots
from fogline.capture.source import CaptureError, Picture, SamePicture
from fogline.runtime.clock import utc_now
from fogline_models.media.frames import Frame
from tests.support import clips
from tests.support.reports import at
from tests.support.servers import PASSWORD, MediaMtx, free_port
from tests.support.web import Reply, WebServer

LOGIN = {"username": "cam", "password": PASSWORD}


def jpeg(seed=0):
    return clips.road_jpeg(clips.CLEAR_M, seed)


def http_date(time):
    return format_datetime(time, usegmt=True)


def basic(headers):
    if headers["Authorization"] == "Basic " + base64.b64encode(f"cam:{PASSWORD}".encode()).decode():
        return Reply(jpeg())
    return Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})


def digest(headers):
    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    given = parse_keqv_list(parse_http_list(headers.get("Authorization", "Digest a=b")[7:]))
    if given.get("response") == md5(f"{md5(f'cam:r:{PASSWORD}')}:n:{md5('GET:/a.jpg')}"):
        return Reply(jpeg())
    return Reply(status=401, headers={"WWW-Authenticate": 'Digest realm="r", nonce="n"'})


def test_a_snapshot_is_asked_for_conditionally_and_graded_only_when_it_changes(web, watch):
    taken = utc_now().replace(microsecond=0) - timedelta(minutes=9)
    validators = {"ETag": '"1"', "Last-Modified": http_date(taken)}
    web.routes["/a.jpg"] = lambda headers: (
        Reply(status=304) if headers["If-None-Match"] == '"1"' else Reply(jpeg(), headers=validators)
    )
    camera = watch(web.url("/a.jpg"), interval_s=0.2)
    first, second = camera.next(), camera.next()
    assert (type(first), first.captured_at, first.reader) == (Sample, taken, "snapshot")
    assert (type(second), second.captured_at) == (Unchanged, taken)
    assert web.requests[1][1]["If-Modified-Since"] == http_date(taken)
    web.routes["/a.jpg"] = Reply(jpeg(1))
    assert camera.until(Sample).captured_at > taken


@pytest.mark.parametrize("guard", [basic, digest])
def test_a_login_is_answered_and_a_wrong_one_is_unauthorized(web, watch, guard):
    web.routes["/a.jpg"] = guard
    assert isinstance(watch(web.url("/a.jpg"), **LOGIN).next(), Sample)
    assert watch(web.url("/a.jpg"), username="cam", password="wrong").next().state == "unauthorized"


def test_a_redirect_is_followed_but_the_login_stays_at_home(web, watch):
    with WebServer() as elsewhere:
        web.routes["/a.jpg"] = Reply(status=302, headers={"Location": elsewhere.url("/b.jpg")})
        elsewhere.routes["/b.jpg"] = basic
        assert "status 401" in watch(web.url("/a.jpg"), **LOGIN).next().detail
        assert not any(headers["Authorization"] for _, headers in elsewhere.requests)
        elsewhere.routes["/b.jpg"] = Reply(jpeg())
        assert isinstance(watch(web.url("/a.jpg")).next(), Sample)


def playlist(segment):
    return Reply(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segment}\n".encode())


@pytest.mark.parametrize("target", ["file://localhost{clip}", "concat:{clip}", "rtsp://127.0.0.1:1/a"])
def test_neither_a_redirect_nor_a_playlist_reaches_a_file_or_another_protocol(web, watch, clear_clip, target):
    target = target.format(clip=clear_clip)
    web.routes["/moved"] = Reply(status=302, headers={"Location": target})
    web.routes["/list"] = playlist(target)
    for path in ("/moved", "/list"):
        assert watch(web.url(path), origin="api").next().state == "offline"


def test_a_segment_that_is_itself_a_list_of_files_is_not_opened(web, watch, clear_clip):
    web.routes["/list"] = playlist("inner")
    for inner in (playlist(clear_clip), Reply(f"ffconcat version 1.0\nfile {clear_clip}\n".encode())):
        web.routes["/inner"] = inner
        assert watch(web.url("/list"), origin="api").next().state == "unusable"


def test_every_hop_goes_through_the_address_check(web, watch, monkeypatch):
    """127.0.0.2 stands in for a link-local address, so that a fault here could reach nothing real."""
    monkeypatch.setattr(
        "ipaddress.IPv4Address.is_link_local", property(lambda self: str(self) == "127.0.0.2")
    )
    target = web.url("/a.jpg").replace("127.0.0.1", "127.0.0.2")
    web.routes["/moved"] = Reply(status=302, headers={"Location": target})
    web.routes["/list"] = playlist(target)
    web.routes["/variants"] = Reply(f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{target}\n".encode())
    for path in web.routes:
        assert watch(web.url(path), origin="api").next().detail == "link-local addresses are not allowed"


@pytest.mark.parametrize(
    ("reply", "state", "words"),
    [
        (Reply(b"<html>Log in</html>"), "unusable", "not a JPEG"),
        (Reply(b""), "unusable", "empty"),
        (Reply(status=500), "offline", "status 500"),
        (Reply(status=302, headers={"Location": "/a.jpg"}), "offline", "too many times"),
        (Reply(itertools.repeat(bytes(2**20), 70)), "offline", "over the limit of 64 MiB"),
    ],
)
def test_a_bad_answer_is_named(web, watch, reply, state, words):
    web.routes["/a.jpg"] = reply
    trouble = watch(web.url("/a.jpg?token=t0ken")).next()
    assert trouble.state == state
    assert words in trouble.detail
    assert "t0ken" not in trouble.detail


def test_http_mjpeg(web, watch):
    def parts():
        for seed in itertools.count():
            yield b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg(seed) + b"\r\n"
            time.sleep(0.1)

    web.routes["/video"] = Reply(
        parts(), headers={"Content-Type": "multipart/x-mixed-replace; boundary=frame"}
    )
    camera = watch(web.url("/video"), interval_s=0.5)
    assert [type(camera.next()) for _ in range(3)] == [Sample] * 3
    assert (camera.facts.codec, camera.facts.size, len(web.requests)) == ("mjpeg", "480x272", 1)


@pytest.mark.parametrize("variant", ["mpegts", "lowLatency"])
def test_hls(tmp_path, clear_clip, watch, variant):
    port = free_port()
    hls = {"hls": True, "hlsAddress": f"127.0.0.1:{port}", "hlsVariant": variant, "hlsAlwaysRemux": True}
    with MediaMtx(tmp_path, {"road": clear_clip}, **hls):
        camera = watch(f"http://127.0.0.1:{port}/road/index.m3u8", **LOGIN)
        assert camera.until(Sample, most=5).reader == "hls"
        assert isinstance(camera.next(), Sample)
        assert camera.facts.size == "480x272"


def test_a_playlist_that_stops_advancing_is_stale(web, watch, clear_clip):
    web.routes |= {"/list": playlist("one.mp4"), "/one.mp4": Reply(clear_clip.read_bytes())}
    camera = watch(web.url("/list"))
    assert isinstance(camera.next(), Sample)
    assert isinstance(stale := camera.next(), Trouble)
    assert stale.state == "stale"


def new_snapshots():
    return Snapshots(Sampling(Camera(id="k1", url="http://127.0.0.1/a.jpg"), 64))


def judged(snapshots, seconds, seed, **headers):
    headers = {name.replace("_", "-"): http_date(value) for name, value in headers.items()}
    return snapshots.judge(httpx.Response(200, headers=headers), jpeg(seed), at(seconds))


def test_a_snapshot_may_stand_for_ten_minutes_but_not_for_thirty():
    snapshots = new_snapshots()
    assert isinstance(judged(snapshots, 0, 0), Picture)
    assert judged(snapshots, 660, 0) == SamePicture(at(0))
    assert judged(snapshots, 1800, 0).state == "stale"
    assert isinstance(judged(snapshots, 1810, 1), Picture)


def test_a_dead_snapshot_is_not_made_new_by_a_change_of_worker():
    first = judged(new_snapshots(), 0, 0)
    last = LastSnapshot(first.digest, first.captured_at)
    for seed, expected in [(0, CaptureError), (1, Picture)]:
        sampling = Sampling(Camera(id="k1", url="http://127.0.0.1/a.jpg"), 64, last_snapshot=last)
        assert isinstance(judged(Snapshots(sampling), 1800, seed), expected)


def test_a_snapshot_that_always_changed_is_stale_soon_after_it_stops():
    snapshots = new_snapshots()
    for number in range(6):
        judged(snapshots, 10 * number, number)
    assert isinstance(judged(snapshots, 70, 5), SamePicture)
    assert judged(snapshots, 140, 5).state == "stale"


def test_an_old_picture_is_stale_at_first_sight_but_a_wrong_clock_is_not():
    day = 86_400
    assert re.match(
        "the picture has not changed", str(judged(new_snapshots(), 0, 0, Last_Modified=at(-day), Date=at(0)))
    )
    picture = judged(new_snapshots(), 0, 0, Last_Modified=at(-day - 60), Date=at(-day))
    assert picture.captured_at == at(-60)


def test_an_older_picture_from_a_cache_is_not_new():
    snapshots = new_snapshots()
    judged(snapshots, 0, 0)
    judged(snapshots, 60, 1)
    assert judged(snapshots, 70, 0) == SamePicture(at(60))


def test_a_card_that_comes_back_does_not_keep_the_last_picture_current():
    snapshots, card = new_snapshots(), 0
    judged(snapshots, 0, card)
    judged(snapshots, 600, 1)
    judged(snapshots, 1200, card)
    snapshots.judge(httpx.Response(304), b"", at(1210))
    assert snapshots.judge(httpx.Response(304), b"", at(1220)).state == "stale"
    assert judged(snapshots, 1230, 1) == SamePicture(at(600))


@pytest.mark.parametrize("date_s", [-900, 0], ids=["the origin's date", "the cache's date"])
def test_time_spent_in_a_cache_is_not_taken_for_a_slow_clock(date_s):
    now = utc_now().replace(microsecond=0)
    modified, date = now - timedelta(seconds=960), now + timedelta(seconds=date_s)
    headers = {"Last-Modified": http_date(modified), "Date": http_date(date), "Age": "900"}
    assert new_snapshots().judge(httpx.Response(200, headers=headers), jpeg(), now).captured_at == modified


def test_a_frozen_snapshot_is_stale_though_a_masked_clock_changes_its_bytes():
    camera = Camera(id="k1", url="http://127.0.0.1/a.jpg", masks=[(0, 0, 0.4, 0.2)], refresh_s=10)
    snapshots, outcomes = Snapshots(Sampling(camera, 64)), []
    for seconds in (0, 10, 30):
        pixels = Frame.from_bytes(jpeg()).fitted(480).copy()
        cv2.putText(pixels, f"05:41:{seconds:02}", (6, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0))
        outcomes.append(snapshots.judge(httpx.Response(200), Frame.from_rgb(pixels).jpeg(480), at(seconds)))
    assert outcomes[1] == SamePicture(at(0))
    assert outcomes[2].state == "stale"
