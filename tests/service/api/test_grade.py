import io
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.support import clips
from tests.support.service import metric
from tests.support.waiting import eventually


def test_a_picture_grades_alike_as_the_body_or_as_a_file_of_any_name(api):
    fog = clips.road_jpeg(clips.FOG_M)
    as_body = api.post("/v1/grade", content=fog).json()
    as_file = api.post("/v1/grade", files={"file": ("notes.txt", fog, "text/plain")}).json()
    assert as_file == as_body | {"source": "notes.txt"}
    assert as_body["visibility_m"] < 500


def test_each_of_many_clients_gets_its_own_answer_and_a_bad_picture_spoils_no_other(api):
    bodies = [clips.road_jpeg(clips.FOG_M), b"junk", clips.road_jpeg(clips.CLEAR_M)] * 4
    with ThreadPoolExecutor(12) as clients:
        answers = list(clients.map(lambda body: api.post("/v1/grade", content=body), bodies))
    assert [each.is_success and each.json()["visibility_m"] for each in answers[1::3]] == [False] * 4
    assert all(each.json()["visibility_m"] < 500 for each in answers[::3])
    assert all(each.json()["visibility_m"] > 500 for each in answers[2::3])


def too_many_pixels():
    Image.new("1", (10_000, 6000)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        (lambda: {"content": b""}, 422, "empty"),
        (lambda: {"content": b"%PDF-1.7"}, 415, "not a JPEG"),
        (lambda: {"content": clips.road_jpeg(clips.FOG_M)[:3000]}, 422, "truncated"),
        (lambda: {"content": too_many_pixels()}, 413, "megapixels"),
        (lambda: {"files": {"picture": b"x"}}, 422, "no file in the field `file`"),
        (lambda: {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        (lambda: {"content": b"x", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, 400, ""),
        (lambda: {"content": (bytes(2**20) for _ in range(65))}, 413, "64 MiB"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(api, request_, status, words):
    response = api.post("/v1/grade", **request_())
    assert response.status_code == status
    assert words in response.json()["detail"]


def begin_upload(api, length):
    connection = socket.create_connection((api.base_url.host, api.base_url.port), timeout=60)
    connection.sendall(
        f"POST /v1/grade HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def test_a_huge_upload_is_refused_before_it_is_sent(api):
    with begin_upload(api, 10**10) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_too_many_uploads_get_429_while_everything_else_answers(serve):
    with serve(max_waiting_uploads=1) as api:
        eventually(lambda: api.get("/healthz").is_success)
        with begin_upload(api, 100):
            assert api.get("/v1/cameras").is_success
            refused = api.post("/v1/grade", content=b"x")
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
            assert metric(api, "fogline_requests_refused_total") == {"": 1}
        eventually(lambda: api.post("/v1/grade", content=b"x").status_code == 415)


def test_without_redis_grading_goes_on_and_readiness_says_what_is_wrong(api, redis_server):
    assert api.get("/readyz").json().items() >= {"ready": True, "warnings": ["no worker is running"]}.items()
    redis_server.kill()
    try:
        assert api.post("/v1/grade", content=clips.road_jpeg(clips.FOG_M)).is_success
        assert api.get("/healthz").is_success
        assert metric(api, "fogline_store_up") == {"": 0}
        for path in ("/readyz", "/v1/cameras", "/v1/alerts", "/v1/events"):
            response = api.get(path)
            assert (response.status_code, response.headers["Retry-After"]) == (503, "2")
            assert "Redis is unavailable" in response.text
    finally:
        redis_server.start()
    assert api.get("/readyz").is_success
