"""Keys exactly as fogline 0.1.0 wrote them."""

import json
from datetime import UTC, datetime

from fogline.alerts.events import Acknowledgement
from fogline.alerts.status import acknowledged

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
