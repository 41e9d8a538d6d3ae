"""What earlier releases stored opens whole. released/write_folder.py had 0.2.0 write the data folder."""

import hashlib
import json
import re
import tarfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

import redis

from fogline.alerts.events import Acknowledgement
from fogline.alerts.status import acknowledged
from fogline.archive import events
from fogline.archive.archive import Archive
from fogline.config.settings import Settings
from fogline.runtime.clock import to_ms
from tests.support import clips
from tests.support.receiver import Receiver
from tests.support.service import Serve
from tests.support.waiting import eventually
from tests.support.web import Reply

ARCHIVE = Path(__file__).parent / "released" / "0.2.0.tar.xz"
STOPPED_FOR_S = 600
YEAR_S = 365 * 86_400
LIVE_FIELDS = {"address", "state", "detail", "reading", "reading_with", "trend", "alert"}

# Keys exactly as 0.1.0 wrote them.
ALERT = json.loads("""{"id": "ec528b25-dec2-50a3-b36c-cd52e3d9f884", "sequence": 1, "kind": "raised",
    "camera": "k1", "time": "2026-12-03T05:41:10Z", "raised_at": "2026-12-03T05:41:10Z", "severity": "orange",
    "severity_number": 2, "below_m": 200, "advice": "Limit speed to 60 km/h", "visibility_m": 150,
    "confirmed": true}""")
STATUS = json.loads("""{"state": "online", "reader": "keyframes", "expires_at": "2026-12-03T05:41:45Z",
    "reading": {"camera": "k1", "time": "2026-12-03T05:41:10Z", "status": "ok", "visibility_m": 150,
    "frame_visibility_m": 150, "grade": 3, "model": "test"}}""")


def test_an_alert_and_a_picture_from_the_first_release_carry_on(store, redis_server):
    client, now = redis_server.client, datetime(2026, 12, 3, 5, 41, 20, tzinfo=UTC)
    client.set("fogline:format", 1)
    client.set("fogline:status:k1", json.dumps(STATUS | {"watch": {"alert": ALERT}}))
    client.xadd("fogline:alerts", {"data": json.dumps({"schema": 1, **ALERT, "reason": None})})
    client.hset("fogline:picture:k1", mapping={"jpeg": "jpeg", "time": now.isoformat()})
    store.check_format()
    assert next(store.statuses.read(["k1"])).at(now)[2].visibility_m == 150
    assert store.history.picture("k1") == (b"jpeg", now, None)
    store.statuses.amend("k1", lambda status: acknowledged(status, ALERT["id"], Acknowledgement(time=now)))
    assert [event.kind for event in store.history.alert_events(ALERT["id"])] == ["raised", "changed"]


def test_the_history_and_the_events_of_the_first_release_move_to_the_archive(store, redis_server, tmp_path):
    client, time = redis_server.client, datetime.fromisoformat(ALERT["time"])
    client.hset("fogline:cameras", "k1", json.dumps({"id": "k1", "url": "rtsp://127.0.0.1:9/road", "km": 4}))
    client.set("fogline:cameras-version", 1)
    client.xadd("fogline:alerts", {"data": json.dumps({"schema": 1, **ALERT, "reason": None})})
    points = [[to_ms(time) - 3_600_000, None, None, "covered"], [to_ms(time), 150, None, None]]
    for camera in ("k1", "removed"):
        client.zadd(f"fogline:history:{camera}", {json.dumps(point): point[0] for point in points})
    with closing(Archive(Settings(data_dir=tmp_path / "data"), store)) as archive:
        archive.catch_up(now := time + timedelta(days=1))
        assert not client.keys("fogline:history:*")
        past = archive.history.readings("k1", None, 10, now)
        assert [[each.captured_ms, each.least_m, each.sees_to_m, each.detail] for each in past] == points
        # That release thinned its history, so the time between two points is neither clear nor blind.
        spans = archive.history.spans("k1", time - timedelta(hours=1), time + timedelta(hours=1), False, now)
        assert [kind for kind, _ in groupby(each.kind for each in spans)] == [
            "blind",
            "unrecorded",
            "fog",
            "unrecorded",
        ]
        assert archive.history.readings("removed", None, 10, now) == []
        with archive.database.reading() as connection:
            (event,) = events.of_alert(connection, ALERT["id"])
    assert (event.advice, event.place.km, event.limits) == (ALERT["advice"], 4, None)


def unpack_data_folder(folder, camera_site):
    """Unpacks it as if it had stopped ten minutes ago, so that nothing has expired, and gives its record.

    Only times and the cameras' port change. Each keeps its length, which the append-only file states.
    """
    with tarfile.open(ARCHIVE) as tar:
        tar.extractall(folder, filter="data")
    record = json.loads((folder / "record.json").read_bytes())
    shift_s = int(time.time()) - STOPPED_FOR_S - record["written_at_s"]
    assert len(camera_site) == len(record["camera_site"])

    def shift_date(found):
        return (datetime.fromisoformat(found[0].decode()) + timedelta(seconds=shift_s)).isoformat().encode()

    def shift_epoch(found):
        is_a_time = abs(int(found[0]) - record["written_at_s"]) < YEAR_S
        return b"%d" % (int(found[0]) + shift_s) if is_a_time else found[0]

    for file in [folder / "record.json", *folder.glob("data/*/*.aof")]:
        content = file.read_bytes().replace(record["camera_site"].encode(), camera_site.encode())
        content = re.sub(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", shift_date, content)
        file.write_bytes(re.sub(rb"(?<![\w.])\d{10}(?=(\d{3})?\b)", shift_epoch, content))
    return json.loads((folder / "record.json").read_bytes())


def narrow(new, old):
    """Today's answer without the fields that have been added since the old one."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: narrow(new[name], old[name]) for name in old if name in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrow, new, old, strict=True))
    return new


def without(fields, rows):
    return [{name: value for name, value in row.items() if name not in fields} for row in rows]


def test_a_data_folder_from_0_2_0_opens_whole(tmp_path, web):
    record = unpack_data_folder(tmp_path, web.url("/"))
    webhook = {"webhooks__signs__secret": "whsec_" + "A" * 32}
    with (
        Receiver() as receiver,
        Serve(tmp_path, "--workers", 0, webhooks__signs__url=receiver.url, **webhook) as serve,
    ):
        expected = {
            "/v1/cameras": without(LIVE_FIELDS, record["cameras"]),
            "/v1/alerts?active=false": without({"confirmed"}, record["alerts"]),
            "/v1/corrections": record["corrections"],
        } | {f"/v1/cameras/{camera}/readings": past for camera, past in record["history"].items()}
        assert all(expected.values())
        assert {path: narrow(serve.get(path), old) for path, old in expected.items()} == expected

        (in_force,) = serve.get("/v1/alerts")
        assert (in_force["camera"], in_force["confirmed"]) == ("foggy", False)
        assert in_force["acknowledged"]["note"] == "signs set"
        assert "/v1/cameras/foggy/reference" in record["pictures"]
        for path, digest in record["pictures"].items():
            assert hashlib.sha256(serve.api.get(path).raise_for_status().content).hexdigest() == digest, path

        with closing(redis.Redis(unix_socket_path=str(serve.data_dir / "redis.sock"))) as client:
            eventually(lambda: not client.keys("fogline:history:*") + client.keys("fogline:correction*"))
            client.delete(*client.keys("fogline:alert-picture:*"))  # As they expire.
        del expected["/v1/alerts?active=false"]  # The alert has lapsed by now, or soon will.
        assert {path: narrow(serve.get(path), old) for path, old in expected.items()} == expected
        for path, digest in record["pictures"].items():
            assert hashlib.sha256(serve.api.get(path).content).hexdigest() == digest, path

        owed = record["undelivered"]
        eventually(lambda: len(receiver.posts) >= len(owed) > 0)
        assert narrow([json.loads(post.body)["data"] for post in receiver.posts[: len(owed)]], owed) == owed


def test_a_worker_takes_up_the_alert_the_clear_views_and_the_login_from_0_2_0(tmp_path, web):
    record = unpack_data_folder(tmp_path, web.url("/"))
    (alert,) = [each for each in record["alerts"] if each["kind"] != "cleared"]
    visibility_m = clips.FOG_M

    def picture(_):
        return Reply(clips.road_jpeg(visibility_m, seed=None))

    def picture_after_login(headers):
        is_known = headers["Authorization"] == "Basic Y2FtOnB3"  # cam:pw
        return picture(headers) if is_known else Reply(status=401, headers={"WWW-Authenticate": "Basic"})

    web.routes |= {"/foggy": picture, "/lifted": picture_after_login}
    with Serve(tmp_path, alerts__raise_after_s=1, alerts__clear_after_s=2) as serve:
        eventually(lambda: serve.states() == {"foggy": "online", "lifted": "online", "dismissed": "offline"})
        # Nothing is learnt in fog, so the view that it knows is the stored one.
        foggy = serve.get("/v1/cameras/foggy")
        assert (foggy["reference"], foggy["alert"]["id"]) == ("ready", alert["id"])

        visibility_m = clips.CLEAR_M
        eventually(lambda: not serve.get("/v1/cameras/foggy")["alert"])
        (ended,) = [each for each in serve.get("/v1/alerts?active=false") if each["camera"] == "foggy"]
    assert (ended["id"], ended["kind"], ended["reason"]) == (alert["id"], "cleared", None)
    assert ended["sequence"] > alert["sequence"]
