import json
import threading

import pytest
from pydantic import SecretStr

from fogline.cameras.inventory import read_inventory
from fogline.cameras.reloading import CameraFiles
from fogline.config.settings import Settings, load_settings
from fogline_models.errors import TableError
from tests.support.waiting import eventually
from tests.support.web import Reply, WebServer

ONE = b"id,url\nk1,rtsp://127.0.0.1/a\n"
TWO = ONE + b"k2,rtsp://127.0.0.1/b\n"


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


def test_an_edit_is_picked_up_once_it_is_finished_and_a_bad_one_removes_nothing(tmp_path):
    (path := tmp_path / "cameras.csv").write_text("id,url\nk1,rtsp://host/a\n")
    files = CameraFiles(Settings(inventory=path))
    path.write_text("id,url\nk1,rtsp://host/a\nk2,rtsp://host/b\n")
    assert [files.refresh() for _ in range(3)] == [False, True, False]
    assert (list(files.cameras), files.complete) == (["k1", "k2"], {"inventory", "inventory_url"})
    path.write_text("")
    assert not any(files.refresh() for _ in range(3))
    assert len(files.cameras) == 2
    path.write_text("id,url\nk1,rtsp://host/a\nk2,oops\n")
    assert any(files.refresh() for _ in range(2))
    assert files.complete == set()


def test_cameras_in_the_settings_file_are_read_again_too(tmp_path):
    (path := tmp_path / "fogline.toml").write_text("")
    files = CameraFiles(load_settings(path))
    path.write_text("[[cameras]]\nid = 'k1'\nurl = 'rtsp://host/a'")
    assert any(files.refresh() for _ in range(2))
    assert list(files.cameras) == ["k1"]


def test_a_list_is_fetched_again_and_a_failure_keeps_the_last(web, caplog):
    web.routes["/old"] = Reply(status=302, headers={"Location": "/list"})
    web.routes["/list"] = Reply(ONE)
    files = CameraFiles(Settings(inventory=web.url("/old?key=hunter2"), inventory_refresh_s=1))
    assert (list(files.cameras), files.cameras["k1"].trusted) == (["k1"], False)
    web.routes["/list"] = Reply(status=503)
    eventually(lambda: files.refresh() or files.faults)
    assert list(files.cameras) == ["k1"]
    assert "HTTP status 503" in files.faults[0]
    web.routes["/list"] = Reply(TWO)
    eventually(files.refresh)
    assert (list(files.cameras), files.faults, "inventory_url" in files.complete) == (["k1", "k2"], [], True)
    assert "hunter2" not in caplog.text


def test_the_service_starts_without_its_list_and_never_waits_for_it(web):
    files = CameraFiles(Settings(inventory=web.url("/list"), inventory_refresh_s=1))
    assert (files.cameras, files.complete, len(files.faults)) == ({}, set(), 1)
    answer = threading.Event()
    web.routes["/list"] = lambda _: answer.wait(60) and Reply(ONE)
    eventually(lambda: files.refresh() or len(web.requests) == 2)
    assert not files.refresh()
    answer.set()
    eventually(files.refresh)
    assert list(files.cameras) == ["k1"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"[]", "is empty"),
        (b"<!DOCTYPE html><title>Sign in</title>", "is a web page"),
        (b'{"error": {"code": 499, "message": "Token Required"}}', "Token Required"),
    ],
)
def test_an_answer_that_is_no_list_is_a_failure(web, body, cause):
    web.routes["/list"] = Reply(body)
    with pytest.raises(TableError, match=cause):
        read_inventory(SecretStr(web.url("/list")))


@pytest.mark.parametrize(
    "extra",
    [
        {"url": __file__},
        {"url": f"file://{__file__}"},
        {"url": f"file://{__file__}", "reader": "opencv"},
        {"password_file": __file__},
        {"password_env": "HOME"},
        {"ca_file": __file__},
        {"proxy": "http://127.0.0.1:9"},
        {"reader": "opencv"},
        {"transport": "udp"},
        {"origin": "settings", "transport": "udp"},
    ],
    ids=lambda extra: "-".join(extra),
)
def test_a_fetched_list_may_say_only_what_rest_may(web, tmp_path, extra):
    plain = {"id": "a", "url": "rtsp://127.0.0.1/a", "headers": {"X-Key": "1"}}
    data = json.dumps([plain, plain | {"id": "b"} | extra]).encode()
    web.routes["/list"] = Reply(data)
    (tmp_path / "list.json").write_bytes(data)
    assert list(read_inventory(tmp_path / "list.json").cameras) == ["a", "b"]
    fetched = read_inventory(SecretStr(web.url("/list")))
    assert (list(fetched.cameras), len(fetched.faults)) == (["a"], 1)


@pytest.mark.parametrize(("can_page", "ids", "faults"), [(True, ["0", "1", "2"], 0), (False, ["0"], 1)])
def test_arcgis_is_asked_for_every_page(web, can_page, ids, faults):
    def page(_):
        offset = int(web.requests[-1][0].partition("resultOffset=")[2] or 0) * can_page
        feature = {"attributes": {"OBJECTID": offset, "ImageURL": f"http://127.0.0.1/{offset}.jpg"}}
        return Reply(json.dumps({"features": [feature], "exceededTransferLimit": offset < 2}).encode())

    web.routes["/query"] = page
    inventory = read_inventory(SecretStr(web.url("/query?where=1%3D1&f=json")))
    assert (list(inventory.cameras), len(inventory.faults)) == (ids, faults)
