from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from fogline.cameras.address import Login, shown, split_login, with_login
from fogline.cameras.camera import Camera
from fogline.runtime.errors import SettingsError


@pytest.mark.parametrize(
    "password", ["plain", "a@b", "a#b", "a/b", "a@b#c/d", "100%", "a:b?c", "12345#", "2024#a", "#a", "/a"]
)
def test_an_unquoted_password_is_taken_out_of_the_url(password):
    assert split_login(f"RTSP://cam:{password}@host:554/a?b=c") == (
        "rtsp://host:554/a?b=c",
        Login("cam", password),
    )


def test_an_at_sign_in_the_path_is_no_login():
    assert split_login("http://host:8080/road@2x.jpg") == ("http://host:8080/road@2x.jpg", None)


@given(st.text(st.characters(codec="utf-8")), st.text(st.characters(codec="utf-8")))
def test_a_login_is_quoted_exactly_once(username, password):
    url = with_login("rtsp://host/a", Login(username, password))
    assert (urlsplit(url).hostname, unquote(urlsplit(url).password)) == ("host", password)
    assert split_login(url) == ("rtsp://host/a", Login(username, password))


def test_nothing_shown_of_a_camera_holds_its_password_or_token():
    camera = Camera(id="k1", url="rtsp://cam:hunter2@host:554/user=a&password=hunter2?token=hunter2")
    assert (shown(camera.url), camera.login()) == ("rtsp://host:554", ("cam", "hunter2"))
    assert "hunter2" not in repr(camera)


@pytest.mark.parametrize(
    "url",
    [
        "/etc/passwd",
        "file:///etc/passwd",
        "concat:a|b",
        "subfile,,start,0,end,9,,:/etc/passwd",
        "tcp://127.0.0.1:6379",
        "hls+file://a",
        "http://169.254.169.254/latest",
        "rtsp://cam:hunter2@169.254.0.1/",
        "http://2852039166/",
        "http://0xa9fea9fe/",
        "http://0251.0376.0251.0376/",
        "http://169.254.43518/",
        "http://[fe80::1]/",
        "http://[::ffff:169.254.169.254]/",
        "http://[fd00:ec2::254]/",
        "http://host\\@169.254.169.254/",
        "rtsp://cam:hunter2@host/a\r\nX: y",
        "rtsp://cam:hunter2@a/b@host/",
        "rtsp://host:99999/",
        "rtsp:///a",
    ],
)
def test_the_url_check_alone_refuses_what_rest_may_not_name(url):
    with pytest.raises(ValidationError) as refusal:
        Camera(id="k1", url=url, origin="api")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("option", [{"reader": "opencv"}, {"transport": "udp"}])
def test_readers_that_cannot_be_held_to_one_address_are_not_for_rest(option):
    assert Camera(id="k1", url="rtsp://host/a", **option)
    with pytest.raises(ValidationError, match="only for cameras in the settings or the inventory"):
        Camera(id="k1", url="rtsp://host/a", origin="api", **option)


def test_a_password_can_come_from_a_variable_or_a_file(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("from file\n")
    camera = {"id": "k1", "url": "rtsp://host/a", "username": "cam"}
    assert Camera(**camera, password_file=tmp_path / "secret").login() == ("cam", "from file")
    with pytest.raises(SettingsError, match="not set"):
        Camera(**camera, password_env="ROAD_PASSWORD").login()
    monkeypatch.setenv("ROAD_PASSWORD", "from variable")
    assert Camera(**camera, password_env="ROAD_PASSWORD").login() == ("cam", "from variable")


@pytest.mark.parametrize("origin", ["settings", "api"])
@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:2024/xyz@host/s",
        "rtsp://admin:2024?xyz@camera.example",
        "rtsp://road.crew:2024/xyz@10.0.0.5:554/s",
        "http://admin:2024/x@yz@[::1]/road@2x.jpg",
        "http://roads/crew:2024xyz@camera.example/a.jpg",
    ],
)
def test_a_login_that_reads_as_a_host_is_refused(url, origin):
    with pytest.raises(ValidationError, match="may end a login") as refusal:
        Camera(id="k1", url=url, origin=origin)
    assert "2024" not in str(refusal.value) + shown(url)


@pytest.mark.parametrize(
    "url",
    [
        "http://host:8080/road@2x.jpg?a=b",
        "http://10.0.0.5:8080/a.cgi?user=cam&pwd=p@ss",
        "https://cameras.example/a?contact=crew@roads.example",
        "rtsp://host:554/a%40b/c",
    ],
)
def test_an_at_sign_that_cannot_end_a_login_is_kept(url):
    assert Camera(id="k1", url=url).url == url


def test_headers_come_as_a_table_or_a_cell_and_are_never_shown():
    camera = Camera(id="k1", url="http://host/a", headers="Referer: http://host/ | X-Key: hunter2")
    assert camera.headers == {"Referer": "http://host/", "X-Key": "hunter2"}
    assert Camera.model_validate_json(camera.model_dump_json()).headers == camera.headers
    assert "hunter2" not in repr(camera.model_copy(update={"proxy": "http://a:hunter2@host"}))


@pytest.mark.parametrize(
    "option",
    [
        {"headers": {"X-Key": "hunter2\r\nX-Other: 1"}},
        {"headers": {"X-Key: hunter2": ""}},
        {"headers": "X-Key hunter2"},
        {"headers": {"Content-Length": "5"}},
        {"proxy": "ftp://a:hunter2@host"},
    ],
)
def test_a_bad_header_or_proxy_is_refused_without_quoting_it(option):
    with pytest.raises(ValidationError) as refusal:
        Camera(id="k1", url="http://host/a", **option)
    assert "hunter2" not in str(refusal.value)
