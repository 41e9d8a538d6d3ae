import base64
import hashlib
import itertools
from datetime import timedelta
from email.utils import format_datetime
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from fogline.alerts.reports import Sample, Unchanged
from fogline.runtime.clock import utc_now
from tests.support import clips
from tests.support.servers import PASSWORD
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
