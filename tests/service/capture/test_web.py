"""Servers as cameras and agencies really have them."""

import base64
import hashlib
import itertools
import queue
import ssl
import subprocess
import time
from urllib.request import parse_http_list, parse_keqv_list

import httpx
import pytest
import trustme

from fogline.alerts.reports import Sample
from fogline.cameras.camera import Camera
from fogline.capture import network, transfers
from fogline.capture.feed import Feed
from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError, LoginRefusedError
from fogline.capture.web import Web
from tests.support import clips
from tests.support.servers import PASSWORD, free_port, program
from tests.support.web import Reply, WebServer

LOGIN = {"username": "cam", "password": PASSWORD}
BASIC = "Basic " + base64.b64encode(f"cam:{PASSWORD}".encode()).decode()


def jpeg(seed=0):
    return clips.road_jpeg(clips.CLEAR_M, seed)


def read(web, url):
    with web.get(url) as answer:
        return answer.read_body()


def fetch(url, **options):
    """The body, or the error."""
    with Web(Camera(id="k1", url=url, **options)) as web:
        try:
            return read(web, url)
        except CaptureError as error:
            return error


@pytest.mark.parametrize(
    "head",
    [
        "HTTP/1.1 200 OK\r\nTue, 05 Jan 2027 05:41:00 GMT\r\nContent-Length: {length}\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: {too_long}\r\n\r\n",
        "HTTP/1.0 200\nContent-Type : image/jpeg\nServer: \xe9\n\n",
    ],
)
def test_sloppy_headers_do_not_cost_the_picture(web, watch, head):
    head = head.format(length=len(jpeg()), too_long=len(jpeg()) + 48)
    web.routes["/a.jpg"] = Reply(head.encode("latin-1") + jpeg(), is_raw=True)
    assert isinstance(watch(web.url("/a.jpg")).next(), Sample)


def test_a_picture_that_really_is_cut_short_is_refused(web, watch):
    head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(jpeg())}\r\n\r\n"
    web.routes["/a.jpg"] = Reply(head.encode() + jpeg()[:9000], is_raw=True)
    assert "truncated" in watch(web.url("/a.jpg")).next().detail


PART = "--frame\r\nContent-Type: image/jpeg\r\n\r\n"


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (PART, PART),
        ("--frame\r\n" + PART, PART),
        (PART.removeprefix("--frame\r\n"), PART),
        *(
            (part, part)
            for part in [PART.replace("jpeg", "jpg"), PART.replace("jpeg", "jpeg; charset=binary")]
        ),
        (PART.replace("\r", ""), PART.replace("\r", "")),
        ("", "--other\r\nContent-Length: 5\r\n\r\n"),
    ],
)
def test_mjpeg_is_read_however_its_parts_are_marked(web, watch, first, later):
    def parts():
        for seed in itertools.count():
            yield (later if seed else first).encode() + jpeg(seed) + (b"\r\n" if "\r" in later else b"\n")
            time.sleep(0.1)

    web.routes["/video"] = Reply(
        parts(), headers={"Content-Type": "multipart/x-mixed-replace; boundary=frame"}
    )
    camera = watch(web.url("/video"), interval_s=0.2)
    assert [type(camera.next()) for _ in range(3)] == [Sample] * 3
    assert (camera.facts.codec, camera.facts.size, len(web.requests)) == ("mjpeg", "480x272", 1)


def test_mjpeg_that_stops_is_stale(web, watch, monkeypatch):
    def parts():
        yield PART.encode() + jpeg()
        time.sleep(5)

    monkeypatch.setattr(transfers, "TIMEOUT_S", 0.5)
    web.routes["/video"] = Reply(parts(), headers={"Content-Type": "multipart/x-mixed-replace"})
    assert watch(web.url("/video")).next().detail == "the camera has stopped sending pictures"


def test_a_server_that_wants_a_header_is_not_said_to_refuse_a_login(web):
    web.routes["/a.jpg"] = lambda headers: Reply(jpeg()) if headers["Referer"] else Reply(status=401)
    refusal = fetch(web.url("/a.jpg"))
    assert (refusal.state, "Referer" in str(refusal)) == ("offline", True)
    assert fetch(web.url("/a.jpg"), headers={"Referer": "https://roads.example/"}) == jpeg()


def test_headers_and_a_login_that_has_worked_stay_with_the_cameras_own_origin(web):
    with WebServer() as elsewhere:
        moved = Reply(status=302, headers={"Location": elsewhere.url("/b c.jpg")})
        challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
        web.routes["/a.jpg"] = lambda headers: moved if headers["Authorization"] == BASIC else challenge
        elsewhere.routes["/b%20c.jpg"] = challenge
        refusal = fetch(web.url("/a.jpg"), headers={"X-Key": "k3y"}, **LOGIN)
    assert "on another host" in str(refusal)
    assert not isinstance(refusal, LoginRefusedError)
    assert web.requests[0][1]["X-Key"] == "k3y"
    assert [(headers["X-Key"], headers["Authorization"]) for _, headers in elsewhere.requests] == [
        (None, None)
    ]


def digest_guard(algorithm, hash_name, also=""):
    def hashed(text):
        return hashlib.new(hash_name, text.encode()).hexdigest()

    def guard(headers):
        given = parse_keqv_list(parse_http_list(headers.get("Authorization", "Digest a=b")[7:]))
        counted = f"{given.get('nc')}:{given.get('cnonce')}:auth"
        if given.get("response") == hashed(
            f"{hashed(f'cam:r:{PASSWORD}')}:n:{counted}:{hashed('GET:/a.jpg')}"
        ):
            return Reply(jpeg())
        challenge = f'{also}Digest realm="r", nonce="n", qop="auth", algorithm={algorithm}'
        return Reply(b"Log in", 401, {"WWW-Authenticate": challenge})

    return guard


def basic_guard(status=401, challenge='Basic realm="r"'):
    def guard(headers):
        if headers["Authorization"] == BASIC:
            return Reply(jpeg())
        asking = {"WWW-Authenticate": challenge} if challenge else {}
        return Reply(b"Log in", status if headers["Authorization"] else 401, asking)

    return guard


GUARDS = {
    "basic": basic_guard(),
    "basic, refusing with 403": basic_guard(403),
    "basic with no challenge": basic_guard(challenge=None),
    "basic and digest in one header": digest_guard("MD5", "md5", 'Basic realm="r", '),
    "SHA-256": digest_guard("SHA-256", "sha256"),
    "SHA-512-256": digest_guard("SHA-512-256", "sha512_256"),
}


@pytest.mark.parametrize("guard", GUARDS)
def test_a_login_is_kept_for_later_polls_on_one_connection_and_a_wrong_one_is_tried_once(guard):
    with WebServer(keep_alive=True) as server:
        server.routes["/a.jpg"], url = GUARDS[guard], server.url("/a.jpg")
        with Web(Camera(id="k1", url=url, **LOGIN)) as web:
            assert [read(web, url) for _ in range(4)] == [jpeg()] * 4
            assert (server.connections, len(server.requests)) == (1, 5)
            server.routes["/a.jpg"] = lambda _: GUARDS[guard]({"Authorization": "Digest a=b"})
            with pytest.raises(LoginRefusedError):
                read(web, url)
        server.routes["/a.jpg"], server.requests[:] = GUARDS[guard], []
        assert isinstance(fetch(url, username="cam", password="wrong"), LoginRefusedError)
        assert sum("Authorization" in headers for _, headers in server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "login", "words"),
    [
        (Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'}), {}, "none is set"),
        (Reply(status=401, headers={"WWW-Authenticate": "Bearer"}), LOGIN, "not basic or digest"),
        (Reply(status=403), LOGIN, "status 403 and asks for no login"),
        (Reply(b"RTSP/1.0 400 Bad Request\r\n\r\n", is_raw=True), LOGIN, "not HTTP"),
        (Reply(b"", is_raw=True), LOGIN, "without answering"),
    ],
)
def test_nothing_but_a_refused_login_is_taken_for_one(web, reply, login, words):
    web.routes["/a.jpg"] = reply
    failure = fetch(web.url("/a.jpg"), **login)
    assert words in str(failure)
    assert not isinstance(failure, LoginRefusedError)


def test_a_closed_port_is_named():
    assert (
        str(fetch(f"http://127.0.0.1:{free_port()}/a")) == "cannot read from the camera: Connection refused"
    )


def test_a_server_that_asks_for_a_pause_gets_it(web, watch):
    replies = iter([Reply(jpeg())])
    web.routes["/a.jpg"] = lambda _: next(replies, Reply(status=429, headers={"Retry-After": "300"}))
    camera = watch(web.url("/a.jpg"), interval_s=0.1)
    assert isinstance(camera.next(), Sample)
    assert "429, and is left alone for 300 s" in camera.next().detail
    with pytest.raises(queue.Empty):  # Any other failure is tried again within a second.
        camera.messages.get(timeout=1.5)
    assert len(web.requests) == 2


def test_a_server_that_drips_its_headers_is_given_up_on(web, watch, monkeypatch):
    def drip():
        yield b"HTTP/1.1 200 OK\r\n"
        while True:
            time.sleep(0.1)
            yield b"x"

    monkeypatch.setattr(transfers, "_ANSWER_S", 2)
    web.routes["/a.jpg"] = lambda _: Reply(drip(), is_raw=True)
    assert "does not finish its answer" in watch(web.url("/a.jpg")).next().detail


@pytest.fixture(scope="module")
def plain_authority(tmp_path_factory):
    """Made as most guides say, and so without the key usage that strict checks want."""
    folder = tmp_path_factory.mktemp("authority")
    request = "req -x509 -newkey rsa:2048 -nodes"
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost"
    for command in (
        f"{request} -subj /CN=roads -keyout ca.key -out ca.pem",
        f"{request} -subj /CN=localhost -keyout camera.key -out camera.pem {signed}",
    ):
        subprocess.run([program("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


def tls_server(folder, ciphers=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "camera.pem", folder / "camera.key")
    if ciphers:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(ciphers)
    server = WebServer(context, keep_alive=True)
    server.routes["/a.jpg"] = Reply(jpeg())
    return server


def test_an_own_authority_is_trusted_through_ca_file_or_ssl_cert_file(plain_authority, monkeypatch):
    ca_file = plain_authority / "ca.pem"
    with tls_server(plain_authority) as server:
        url = server.url("/a.jpg?token=t0ken")
        assert fetch(url, verify_tls=False) == fetch(url, ca_file=ca_file) == jpeg()
        assert "not trusted (unable to get local issuer" in str(fetch(url))  # Though a connection is open.
        assert "for another name" in str(fetch(url.replace("localhost", "127.0.0.1"), ca_file=ca_file))
        monkeypatch.setenv("SSL_CERT_FILE", str(ca_file))
        assert fetch(url) == jpeg()
        assert httpx.get(url, verify=network.tls_context(), trust_env=False).content == jpeg()


def test_ssl_cert_file_adds_to_the_public_authorities(tmp_path, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    public = network.tls_context().cert_store_stats()["x509"]
    trustme.CA().cert_pem.write_to_path(tmp_path / "own.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    assert network.tls_context().cert_store_stats()["x509"] == public + 1 > 50
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert network.tls_context().cert_store_stats()["x509"] == public


def test_a_ca_file_that_is_missing_is_named(web, watch, tmp_path):
    assert "ca_file names cannot be read" in watch(web.url("/a"), ca_file=tmp_path / "none").next().detail


@pytest.mark.parametrize("ciphers", ["AES128-GCM-SHA256", "AES128-SHA"])
def test_old_ciphers_are_allowed_only_without_verification(plain_authority, ciphers):
    with tls_server(plain_authority, ciphers) as server:
        assert fetch(server.url("/a.jpg"), verify_tls=False) == jpeg()
        assert "old ciphers" in str(fetch(server.url("/a.jpg"), ca_file=plain_authority / "ca.pem"))


def test_a_proxy_is_used_with_its_login_only_where_it_is_set(web, monkeypatch):
    with WebServer() as proxy:
        url, web.routes["/a.jpg"] = web.url("/a.jpg"), Reply(jpeg(1))
        proxy.routes[url] = lambda headers: (
            Reply(jpeg(2)) if headers["Proxy-Authorization"] == BASIC else Reply(status=407)
        )
        monkeypatch.setenv("http_proxy", proxy.url(""))
        monkeypatch.setenv("no_proxy", "*")
        assert fetch(url, proxy=proxy.url("").replace("//", f"//cam:{PASSWORD}@")) == jpeg(2)
        assert "proxy wants a login" in str(fetch(url, proxy=proxy.url("")))
        assert "proxy answered" in str(fetch(url.replace("http", "https"), proxy=proxy.url("")))
        monkeypatch.delenv("no_proxy")
        assert fetch(url) == jpeg(1)


def test_a_redirect_through_a_proxy_is_checked_too(web, watch, monkeypatch):
    """127.0.0.2 stands in for a link-local address, and the proxy connects to nothing."""
    monkeypatch.setattr(
        "ipaddress.IPv4Address.is_link_local", property(lambda self: str(self) == "127.0.0.2")
    )
    url = web.url("/a.jpg")
    web.routes[url] = Reply(status=302, headers={"Location": url.replace("127.0.0.1", "127.0.0.2")})
    assert watch(url, proxy=web.url("")).next().detail == "link-local addresses are not allowed"


def test_a_stored_camera_whose_login_reads_as_its_host_loads_but_is_not_connected_to(web):
    url = web.url("/xyz@localhost/s").replace("127.0.0.1", "0x7f000001")  # A name that leads to loopback.
    camera, messages = Camera.model_validate_json(f'{{"id": "k1", "url": "{url}"}}'), queue.Queue()
    feed = Feed(Sampling(camera, 64), messages.put)
    feed.start()
    assert "may end a login" in messages.get(timeout=60).detail
    feed.stop()
    assert web.connections == 0
