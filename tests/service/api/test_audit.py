"""The audit trail, and what operators can do while the database is away."""

import base64

import pytest

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Insight
from fogline.archive import audit
from fogline.store import keys
from tests.support.clips import road_jpeg
from tests.support.people import TESTER, add_users, signed_in
from tests.support.service import metric
from tests.support.staging import stage
from tests.support.waiting import eventually

POLICY = AlertPolicy(raise_after_s=0)
SECRET_URL = "http://cam:s3cret-1@camera.example/s3cret-2/a.jpg?token=s3cret-3"


@pytest.fixture(autouse=True)
def empty_redis(redis_server):
    redis_server.client.flushall()


def trail(api, **query):
    return api.get("/v1/audit", params=query).raise_for_status().json()[::-1]


def alert_path(api):
    return f"/v1/alerts/{api.get('/v1/alerts').json()[0]['id']}"


def test_every_change_has_one_row_with_who_and_why_and_no_secret(serve, database_url, tmp_path):
    with serve(data_dir=tmp_path, database_url=database_url, alerts=POLICY) as api:
        add_users(api, ada="admin", olga="operator")
        ada, olga, store = signed_in(api, "ada"), signed_in(api, "olga"), api.service.store
        camera = {"id": "k1", "url": SECRET_URL, "headers": {"X-Key": "s3cret-4"}, "km": 4}
        ada.post("/v1/cameras?reason=new", json=camera)
        assert ada.post("/v1/cameras", json=camera).status_code == 409
        ada.patch("/v1/cameras/k1", json={"km": 5, "url": f"{SECRET_URL}5", "password": "s3cret-6"})
        stage(store, POLICY, "k1", 150, b"jpeg")
        for _ in range(2):
            olga.post(f"{alert_path(olga)}/acknowledge", json={"note": "雾\0"}).raise_for_status()
        olga.post(f"{alert_path(olga)}/clear", json={"reason": "spray", "snooze_s": 60})
        stage(store, POLICY, "k1", 40, b"jpeg", Insight(view="moved"))
        olga.post("/v1/alerts", json={"camera": "k1", "note": "seen"})
        olga.post(f"{alert_path(olga)}/clear", json={"reason": "patrol"})
        verdict = {"camera": "k1", "time": "2026-01-02T05:00:00Z", "grade": 1, "by": "The Minister"}
        verdict |= {"jpeg": base64.b64encode(road_jpeg(60)).decode(), "note": "thick"}
        made = olga.post("/v1/corrections", json=verdict).json()
        assert (made["by"], made["via"]) == ("olga", "password")
        ada.delete(f"/v1/corrections/{made['id']}?reason=wrong")
        ada.patch("/v1/cameras/k1", json={"paused": True, "reason": "works"})
        ada.patch("/v1/cameras/k1", json={"paused": False})
        ada.delete("/v1/cameras/k1?reason=gone")

        rows = trail(olga, camera="k1")
        assert [(row["who"], row["action"], row["why"]) for row in rows] == [
            ("ada", "camera.add", "new"),
            ("ada", "camera.edit", None),
            ("olga", "alert.acknowledge", "雾\0"),
            ("olga", "alert.snooze", "spray"),
            ("olga", "alert.confirm", "seen"),
            ("olga", "alert.clear", "patrol"),
            ("olga", "correction.add", "thick"),
            ("ada", "correction.remove", "wrong"),
            ("ada", "camera.pause", "works"),
            ("ada", "camera.resume", None),
            ("ada", "camera.remove", "gone"),
        ]
        assert rows[1]["details"] == {"km": {"from": 4, "to": 5}, "url": "changed", "password": "changed"}
        assert "s3cret" not in ada.get("/v1/audit").text
        assert [len(trail(each, action="session")) for each in (ada, olga)] == [2, 0]
        assert trail(ada, who="olga", action="alert") == rows[2:6]
        within = trail(ada, camera="k1", since=rows[2]["time"], until=rows[8]["time"])
        assert within == rows[2:8]
        for query in ("cameras=k1", "who=%00", "since=yesterday"):
            assert ada.get(f"/v1/audit?{query}").status_code == 422


def test_files_and_settings_leave_rows_only_when_they_change_and_pages_miss_none(serve, tmp_path):
    def write(*kms):
        rows = "".join(f"k{number},{SECRET_URL},{km}\n" for number, km in enumerate(kms))
        (tmp_path / "cameras.csv").write_text(f"id,url,km\n{rows}")

    write(*range(7))
    with serve(data_dir=tmp_path, inventory=tmp_path / "cameras.csv") as api:
        first, (model,) = trail(api), trail(api, action="settings.model")
        assert model["details"]["to"] == api.service.uploads.grader.model
    assert [row["action"] for row in first].count("camera.add") == 7
    write(9, 1)
    with serve(data_dir=tmp_path, inventory=tmp_path / "cameras.csv", alerts=POLICY) as api:
        api.post("/v1/camera-list/accept", json={"missing": 5, "reason": "road closed"}).raise_for_status()
        rows = trail(api)
        pages, url = [], api.base_url.join("/v1/audit?limit=3")
        while url:
            pages += (page := api.get(url)).json()
            url = page.links and url.join(page.links["next"]["url"])
    assert pages[::-1] == rows
    assert [(row["who"], row["action"]) for row in rows[len(first) :]] == [
        ("the settings", "settings.alerts"),
        ("the camera list", "camera.edit"),
        ("someone on this machine", "camera_list.accept_loss"),
        *[("the camera list", "camera.remove")] * 5,
    ]
    assert "s3cret" not in str(rows)


def test_operators_work_on_through_a_database_outage_and_a_restart_and_no_row_is_lost(
    serve, postgres, redis_server, tmp_path
):
    settings = {"data_dir": tmp_path, "database_url": postgres.create_database(), "alerts": POLICY}
    with serve(**settings) as first:
        first.post("/v1/cameras", json={"id": "k1", "url": SECRET_URL}).raise_for_status()
        stage(first.service.store, POLICY, "k1", 80, b"jpeg")
        add_users(first, olga="operator", ada="admin")
        olga = signed_in(first, "olga")
        assert metric(olga, "fogline_archive_up") == {"": 1}
        postgres.kill()
        try:
            eventually(lambda: "the archive is unavailable" in olga.get("/console/overview").text)
            assert metric(olga, "fogline_archive_up") == {"": 0}
            assert olga.get("/console/overview").json()["cameras"][0]["alert"]
            with serve(**settings) as second:
                olga.base_url = second.base_url
                olga.post(f"{alert_path(olga)}/acknowledge").raise_for_status()
                ada = signed_in(second, "ada")
                assert (second.get("/v1/alerts").status_code, ada.get("/v1/audit").status_code) == (401, 503)
        finally:
            postgres.start()
        eventually(lambda: redis_server.client.xlen(keys.AUDIT) == 0)
        ada.base_url = first.base_url
        assert [row["action"] for row in trail(ada, who="olga")] == ["session.sign_in", "alert.acknowledge"]


def test_accounts_that_cannot_be_read_leave_nothing_open(serve, tmp_path):
    (tmp_path / "archive.sqlite").write_text("This is not a database. " * 100)
    with serve(data_dir=tmp_path) as api:
        refused = api.get("/v1/alerts")
    assert (refused.status_code, "accounts cannot be read" in refused.text) == (503, True)


def test_an_entry_that_was_archived_just_before_a_crash_is_not_repeated(database):
    entry = TESTER.did("hold.add")
    for _ in range(2):
        with database.writing() as connection:
            audit.add(connection, entry)
    with database.reading() as connection:
        assert list(audit.search(connection, audit.AuditFilter())) == [entry]
