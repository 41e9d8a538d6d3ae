"""Damaged camera files, under the running service."""

import pytest

from fogline.alerts.policy import AlertPolicy
from fogline.config.settings import load_settings
from tests.support.staging import stage
from tests.support.waiting import eventually

IDS = ["k1", "k2", "k3", "k4"]
INVENTORY = "id,url\n" + "".join(f"{each},rtsp://127.0.0.1/{each}\n" for each in IDS)
TOML = "".join(f'[[cameras]]\nid = "{each}"\nurl = "rtsp://127.0.0.1/{each}"\n' for each in IDS)


def ids(api):
    return [camera["id"] for camera in api.get("/v1/cameras").json()]


def missing(api):
    return api.get("/v1/camera-list").json()["missing"]


@pytest.mark.parametrize(
    ("name", "whole", "damaged", "lost"),
    [
        ("cameras.csv", INVENTORY, "id,url\n", IDS),
        ("cameras.csv", INVENTORY, INVENTORY[: INVENTORY.index("k3")], IDS[2:]),
        ("fogline.toml", TOML, "", IDS),
    ],
    ids=["only a header", "cut short", "emptied settings"],
)
def test_a_large_loss_waits_for_an_admin_across_a_restart_and_ends_no_alert(
    serve, redis_server, tmp_path, name, whole, damaged, lost
):
    redis_server.client.flushall()
    (file := tmp_path / name).write_text(whole)

    def start():
        if name == "cameras.csv":
            return serve(inventory=file)
        return serve(config=file, cameras=load_settings(file).cameras)

    with start() as api:
        stage(api.service.store, AlertPolicy(raise_after_s=0), "k4", 80, b"jpeg")
        file.write_text(damaged)
        assert (eventually(lambda: missing(api)), ids(api)) == (lost, IDS)
    with start() as api:
        assert (missing(api), ids(api)) == (lost, IDS)
        for path in ("/readyz", "/console/overview"):
            warnings = " ".join(api.get(path).json()["warnings"])
            assert f"missing from the camera files: {len(lost)}" in warnings
            assert "k4" not in warnings
        assert api.post("/v1/camera-list/accept", json={"missing": 1}).status_code == 409
        accepted = api.post("/v1/camera-list/accept", json={"missing": len(lost)})
        assert accepted.json() == {"missing": [], "leaving": ["k4"]}
        assert "watched until their alerts end: 1" in api.get("/readyz").text
        (alert,) = api.get("/v1/alerts").json()
        assert (alert["camera"], alert["sequence"]) == ("k4", 1)
        api.post(f"/v1/alerts/{alert['id']}/clear", json={"reason": "a patrol has looked"}).raise_for_status()
        eventually(lambda: ids(api) == [each for each in IDS if each not in lost])
