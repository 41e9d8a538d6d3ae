import gzip
import ssl

import pytest
import trustme

from fogline.cameras import address
from fogline.cameras.fetching import fetch_list
from fogline_models.errors import TableError
from tests.support.web import Reply, WebServer

LIST = b"id,url\nk1,rtsp://127.0.0.1/a\n"


@pytest.fixture
def web():
    with WebServer() as server:
        server.routes["/list"] = Reply(LIST)
        yield server


@pytest.fixture
def forbid_loopback(monkeypatch):
    """The test's own server stands in for a link-local address."""
    return lambda: monkeypatch.setattr("ipaddress.IPv4Address.is_link_local", True)


def test_the_address_that_is_connected_to_is_the_one_checked(web, forbid_loopback, monkeypatch):
    forbid_loopback()
    monkeypatch.setattr(address, "resolve", lambda *_: [])  # As if the name had first resolved elsewhere.
    with pytest.raises(TableError, match="link-local"):
        fetch_list(web.url("/list"), 1000)
    assert web.requests == []


def test_a_redirect_is_checked(web, forbid_loopback):
    web.routes["/old"] = lambda _: forbid_loopback() or Reply(status=302, headers={"Location": "/list"})
    with pytest.raises(TableError, match="link-local"):
        fetch_list(web.url("/old"), 1000)
    assert len(web.requests) == 1


def test_a_login_follows_no_redirect_to_another_server(web):
    with WebServer() as first:
        first.routes["/old"] = Reply(b"moved", status=302, headers={"Location": web.url("/list")})
        assert fetch_list(first.url("/old").replace("://", "://ana:p@ss@"), 1000) == LIST
    assert ["Authorization" in each.requests[0][1] for each in (first, web)] == [True, False]


def test_the_limit_holds_for_a_packed_answer_too(web):
    web.routes["/list"] = Reply(gzip.compress(LIST * 10_000), headers={"Content-Encoding": "gzip"})
    assert fetch_list(web.url("/list"), 2**20) == LIST * 10_000
    with pytest.raises(TableError, match="over the limit"):
        fetch_list(web.url("/list"), 100_000)


def test_an_own_authority_is_trusted_and_no_message_holds_the_key(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "own.pem")
    with WebServer(context) as server:
        server.routes["/list"] = Reply(LIST)
        with pytest.raises(TableError, match="certificate") as refused:
            fetch_list(server.url("/list?key=hunter2"), 1000)
        assert "hunter2" not in str(refused.value)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
        assert fetch_list(server.url("/list"), 1000) == LIST
