"""Three weeks after a pile-up at km 14: what did each camera within 5 km see from 05:00 to 06:00?"""

import hashlib
import json
import re
from contextlib import contextmanager
from datetime import datetime, timedelta

import httpx
import pytest

from fogline.config.settings import Settings
from fogline.server import running
from tests.support.past import at, fogline, jpeg_of, publish, rows_of, unzip
from tests.support.people import add_users, signed_in
from tests.support.reports import offline

KMS = {"k10": 10, "k12": 12, "k14": 14, "k16": 16, "k25": 25}
THE_HOUR = {"since": at(5).isoformat(), "until": at(6).isoformat()}
NOTE = "=signs set <script>"


def weather(time):
    seen = dict.fromkeys(KMS, 2000)
    if at(4, 55) <= time < at(5, 40):
        seen["k12"] = 150
    if at(5, 10) <= time < at(5, 50):
        seen["k14"] = 80 if time < at(5, 20) else offline(time, "k14") if time < at(5, 30) else 40
    if at(5, 35) < time < at(5, 45):
        del seen["k16"]  # It is paused.
    if at(5, 5) < time < at(5, 10):
        del seen["k10"]  # Its worker has gone without a word.
    return seen


@contextmanager
def serving(**values):
    with (
        running(Settings(port=0, workers=0, device="cpu", **values)) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as api,
    ):
        api.service = server.service
        yield api


def live_the_morning(api, archive, clock):
    clock.now = at(4, 50)
    for name, km in KMS.items():
        camera = {"id": name, "url": "rtsp://cam:hunter2@127.0.0.1:9/a", "route": "A7", "km": km}
        api.post("/v1/cameras", json=camera).raise_for_status()
    add_users(api, ana="operator", ben="admin")
    ana, ben = signed_in(api, "ana"), signed_in(api, "ben")

    def acknowledge(camera):
        (alert,) = ana.get("/v1/alerts", params={"camera": camera}).json()
        return ana.post(f"/v1/alerts/{alert['id']}/acknowledge", json={"note": NOTE})

    acts = {
        at(5, 12): lambda: acknowledge("k14"),
        at(5, 35): lambda: ben.patch("/v1/cameras/k16", json={"paused": True, "reason": "lens cleaning"}),
        at(5, 44, 30): lambda: ben.patch("/v1/cameras/k16", json={"paused": False}),
        at(6, 2): lambda: ben.patch("/v1/cameras/k12", json={"km": 40}),
    }
    while clock.now < at(6, 5):
        publish(api.service.store, clock.now, weather(clock.now))
        if clock.now in acts:
            acts[clock.now]().raise_for_status()
        if not clock.now.second:
            archive.step(clock.now)  # A second API's, beside the service's own.
        clock.now += timedelta(seconds=30)
    publish(api.service.store, clock.now, {"k25": 60})
    clock.now += timedelta(seconds=10)
    publish(api.service.store, clock.now, {"k25": 60})
    return ben


def check_the_answer(files):
    listed = dict(reversed(line.split("  ")) for line in files.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert not any(b"hunter2" in content for content in files.values())
    places = [(row["camera"], row["km"]) for row in rows_of(files["cameras.csv"])]
    assert places == [("k10", "10.0"), ("k12", "12.0"), ("k14", "14.0"), ("k16", "16.0")]
    rows = rows_of(files["timeline.csv"])

    def seconds(camera):
        totals = {}
        for row in rows:
            if row["camera"] == camera and row["readings"]:
                length = datetime.fromisoformat(row["until"]) - datetime.fromisoformat(row["time"])
                totals[row["type"]] = totals.get(row["type"], 0) + length.total_seconds()
        return totals

    assert seconds("k10") == {"clear": 3335, "blind": 265}
    assert seconds("k12") == {"fog": 2400, "clear": 1200}
    assert seconds("k14") == {"clear": 1200, "fog": 1800, "blind": 600}
    assert seconds("k16") == {"clear": 3000, "paused": 570, "blind": 30}
    in_full = [
        row for row in rows_of(files["readings.csv"]) if row["camera"] == "k14" and row["type"] == "fog"
    ]
    assert [row["least_m"] for row in in_full] == ["80"] * 20 + ["40"] * 40

    def told(kind, camera, *columns):
        mine = [row for row in rows if (row["type"], row["camera"]) == (kind, camera)]
        return [(row["time"][11:19], *(row[column] for column in columns)) for row in mine]

    assert told("alert", "k12", "advice") == [("04:55:30", "Limit speed to 60 km/h"), ("05:41:00", "")]
    assert told("alert", "k14", "advice", "who") == [
        ("05:10:30", "Limit speed to 40 km/h", ""),
        ("05:12:00", "Limit speed to 40 km/h", "ana"),
        ("05:20:00", "Limit speed to 40 km/h", ""),
        ("05:30:00", "Limit speed to 40 km/h", ""),
        ("05:30:30", "Limit speed to 20 km/h", ""),
        ("05:51:00", "", ""),
    ]
    assert "unconfirmed; offline" in told("alert", "k14", "text")[2][1]
    figures = [re.findall(r"seen at (\d+) m", text) for _, text in told("alert", "k14", "text")]
    assert figures[:3] + figures[4:] == [["80"], [], [], ["40"], []]
    assert told("action", "k16", "who") == [("05:35:00", "ben"), ("05:44:30", "ben")]
    assert told("action", "k16", "text")[0][1].startswith("camera.pause; lens cleaning")
    sent = [json.loads(line) for line in files["events.jsonl"].splitlines()]
    assert {(each["model"], each["limits"]["steps"][0]["below_m"]) for each in sent} == {("test", 500)}

    page = files["timeline.html"].decode()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "8 alert events from 04:55:30 to 05:51:00 were\njudged by the model test, against these" in page
    for camera, minutes in [("k14", [*range(20), *range(30, 51)]), ("k10", [*range(6), *range(10, 41)])]:
        pictures = told("picture", camera, "picture")
        assert {int(time[3:5]) for time, _ in pictures} >= set(minutes)
        for time, name in pictures:
            assert files[name] == jpeg_of(camera, datetime.strptime(time + "Z", "%H:%M:%S%z"))
            assert f'<img src="{name}"' in page


def check_the_report(folder):
    rows = {row["camera"]: row for row in rows_of((folder / "report.csv").read_bytes())}
    columns = ["alert_under_100_m_h", "alert_under_50_m_h", "alert_unconfirmed_h", "availability_percent"]
    assert [rows["k14"][name] for name in columns] == ["0.333", "0.342", "0.167", "83.33"]
    assert [rows["k14"][name] for name in ("alerts", "acknowledged", "median_acknowledge_s")] == [
        "1",
        "1",
        "90",
    ]
    assert (rows["k12"]["alert_under_200_m_h"], rows["k12"]["alerts"]) == ("0.683", "0")
    assert (rows["k16"]["paused_h"], rows["k25"]["availability_percent"]) == ("0.158", "100.0")
    assert {row["counted_h"] for row in rows.values()} == {"1.0"}
    assert "Time to acknowledge" in (folder / "report.html").read_text()


def test_the_question_is_answered_from_a_restored_backup(
    request, tmp_path, clock, database_url, open_archive
):
    here, there, backup = tmp_path / "here", tmp_path / "there", tmp_path / "fog.backup"
    with serving(data_dir=here, database_url=database_url) as api:
        redis_url = f"unix://{here}/redis.sock"
        second, _ = open_archive(data_dir=here, database_url=database_url, redis_url=redis_url)
        ben = live_the_morning(api, second, clock)
        clock.now += timedelta(weeks=3)
        second.step(clock.now)
        assert second.warnings() == []
        served = unzip(ben.get("/v1/evidence.zip", params={"camera": "k14", **THE_HOUR}).content)
        fogline("backup", backup, "--data-dir", here, database_url=database_url)
        (alert,) = ben.get("/v1/alerts").json()
        unsaved = ben.post(f"/v1/alerts/{alert['id']}/acknowledge").json()
        past = ben.get("/v1/alerts", params=THE_HOUR).json()

    clock.now += timedelta(hours=1)
    new_url = database_url and request.getfixturevalue("postgres").create_database()
    fogline("restore", backup, "--data-dir", there, database_url=new_url)
    with pytest.raises(Exception, match="is not empty"):
        fogline("restore", backup, "--data-dir", there, database_url=new_url)
    when = ["--since", THE_HOUR["since"], "--until", THE_HOUR["until"], "--data-dir", there]
    where = ["--route", "A7", "--from-km", 9, "--to-km", 19]
    fogline("evidence", *where, *when, "--out", tmp_path / "evidence.zip", database_url=new_url)
    files = unzip((tmp_path / "evidence.zip").read_bytes())
    check_the_answer(files)
    assert rows_of(served["timeline.csv"])[0] in rows_of(files["timeline.csv"])
    fogline("report", *when, "--out", tmp_path / "report", database_url=new_url)
    check_the_report(tmp_path / "report")

    with serving(data_dir=there, database_url=new_url) as api:
        ben = signed_in(api, "ben")
        assert ben.get("/v1/alerts", params=THE_HOUR).json() == past
        (resumed,) = ben.get("/v1/alerts").json()
        assert (resumed["id"], resumed["confirmed"], resumed["acknowledged"]) == (alert["id"], False, None)
        assert resumed["sequence"] > unsaved["sequence"] + 1000
        assert ben.get(f"/v1/alerts/{alert['id']}/events").json()[-1]["sequence"] == resumed["sequence"]
        (gap,) = ben.get("/v1/gaps", params={"since": at(0).isoformat()}).json()
        assert gap["why"] == "restored from a backup"
        assert api.service.store.registry.get("k12").password == "hunter2"
        ben.post("/v1/holds", json={"route": "A7", "reason": "inquest", **THE_HOUR}).raise_for_status()
        assert [each["action"] for each in ben.get("/v1/audit?action=hold").json()] == ["hold.add"]


def test_a_snooze_from_before_the_time_is_shown_for_as_long_as_it_lasts(tmp_path, clock):
    with serving(data_dir=tmp_path / "data") as api:
        api.post("/v1/cameras", json={"id": "k1", "url": "rtsp://127.0.0.1:9/a"})
        for second in (0, 10):
            publish(api.service.store, at(0, 0, second), {"k1": 80})
        clock.now, (alert,) = at(0, 1), api.get("/v1/alerts").json()
        api.post(f"/v1/alerts/{alert['id']}/clear", json={"reason": "steam", "snooze_s": 3600})
        clock.now = at(3)
        for since, expected in [(at(1), [["alert.snooze", "steam"]]), (at(1, 1), [])]:
            query = {"camera": "k1", "since": since.isoformat(), "until": at(2).isoformat()}
            rows = rows_of(unzip(api.get("/v1/evidence.zip", params=query).content)["timeline.csv"])
            assert [row["text"].split("; ")[:2] for row in rows if row["type"] == "action"] == expected
