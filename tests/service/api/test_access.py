import pytest

from fogline.runtime.errors import SettingsError

CAMERA = {"id": "k1", "url": "rtsp://camera.example/a"}
READABLE = ["/v1/cameras", "/v1/alerts", "/v1/events", "/metrics", "/openapi.json"]


@pytest.fixture(scope="module")
def keyed(serve):
    with serve(api_key="admin-key", read_key="read-key") as client:
        yield client


def status(client, path, **options):
    with client.stream("GET", path, **options) as response:
        return response.status_code


@pytest.mark.parametrize("path", [*READABLE, "/v1/cameras/k1/snapshot", "/anything"])
def test_without_the_key_nothing_is_shown_and_a_key_in_the_url_does_not_count(keyed, path):
    assert status(keyed, f"{path}?key=admin-key&api_key=admin-key&access_token=admin-key") == 401
    assert status(keyed, path, headers={"Authorization": "Bearer admin-ke"}) == 401
    assert status(keyed, path, headers={"Authorization": "Basic !"}) == 401


@pytest.mark.parametrize(
    "credentials",
    [
        {"headers": {"Authorization": "Bearer read-key"}},
        {"headers": {"X-API-Key": "read-key"}},
        {"auth": ("", "read-key")},
    ],
)
def test_the_read_key_reads_and_grades_but_changes_nothing(keyed, credentials):
    assert [status(keyed, path, **credentials) for path in READABLE] == [200] * len(READABLE)
    assert keyed.post("/v1/grade", content=b"x", **credentials).status_code == 415
    assert keyed.post("/v1/cameras", json=CAMERA, **credentials).status_code == 403
    assert keyed.delete("/v1/cameras/k1", **credentials).status_code == 403


def test_the_admin_key_changes_things_but_not_from_another_sites_page(keyed):
    admin = {"auth": ("operator", "admin-key")}
    assert (
        keyed.post(
            "/v1/cameras", json=CAMERA, headers={"Origin": "https://evil.example"}, **admin
        ).status_code
        == 403
    )
    assert keyed.post("/v1/cameras", json=CAMERA, **admin).status_code == 201


def test_health_needs_no_key(keyed):
    assert (status(keyed, "/healthz"), status(keyed, "/readyz")) == (200, 200)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "127.0.0.1.evil.example:8000", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "https://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
)
def test_with_no_key_a_page_in_the_operators_browser_can_neither_read_nor_change(api, headers):
    assert status(api, "/v1/cameras", headers=headers) == 403
    assert api.post("/v1/cameras", json=CAMERA, headers=headers).status_code == 403


def test_with_no_key_our_own_pages_and_links_to_them_work(api):
    assert status(api, "/v1/cameras", headers={"Origin": str(api.base_url).rstrip("/")}) == 200
    assert status(api, "/v1/cameras", headers={"Host": "localhost:8000"}) == 200
    assert (
        status(api, "/v1/cameras", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
        == 200
    )


def test_any_address_but_loopback_needs_a_key(serve):
    with pytest.raises(SettingsError, match="needs an API key"), serve(host="0.0.0.0"):
        pass
