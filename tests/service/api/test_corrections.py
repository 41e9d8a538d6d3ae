import base64
import csv
import io
import zipfile
from datetime import datetime

import pytest

from fogline.archive import corrections
from fogline_models.media.regions import Framing
from fogline_training.data.sources import read_labels
from tests.support.clips import road_jpeg
from tests.support.people import TESTER

TIME = "2026-12-03T05:41:10.839000+00:00"
READING = {"status": "ok", "visibility_m": 140, "model": "test"}
MOVED = {"status": "unusable", "reason": "moved", "model": "test"}


@pytest.fixture(autouse=True)
def camera(api, redis_server):
    redis_server.client.flushall()
    api.delete("/v1/corrections", params={"until": "2999-01-01T00:00:00Z"}).raise_for_status()
    add_camera(api, "k1")


def add_camera(api, camera, **fields):
    api.post("/v1/cameras", json={"id": camera, "url": "rtsp://camera.example/a"} | fields).raise_for_status()


def judge(api, seed=0, picture=None, **fields):
    jpeg = base64.b64encode(picture or road_jpeg(60, seed)).decode()
    verdict = {"camera": "k1", "time": TIME, "jpeg": jpeg, "reading": READING}
    return api.post("/v1/corrections", json=verdict | fields)


def exported(api, folder):
    with zipfile.ZipFile(io.BytesIO(api.get("/v1/corrections.zip").content)) as archive:
        archive.extractall(folder)
    labels = read_labels(folder)
    assert labels.faults == []
    return labels.usable


def test_the_export_is_labels_that_training_reads_with_the_very_pictures_that_were_judged(api, tmp_path):
    verdicts = [{}, {"visibility_m": 1200}, {"grade": 1, "reading": None}, {"grade": 6}]
    assert [judge(api, seed, **each).status_code for seed, each in enumerate(verdicts)] == [201] * 4
    labels = exported(api, tmp_path)
    spans = [(140, 140), (1200, 1200), (15, 50), (1000, 20_000)]
    assert {each.path.read_bytes(): each.span_m for each in labels} == {
        road_jpeg(60, seed): span for seed, span in enumerate(spans)
    }
    assert {(each.camera, each.time) for each in labels} == {("k1", datetime.fromisoformat(TIME))}
    assert [each.span_m for each in labels if each.confirmed] == [(140, 140)]
    assert {each.framing for each in labels} == {Framing()}


def test_the_export_has_the_region_and_masks_that_the_reading_came_from(api, redis_server, tmp_path):
    framing = Framing((0, 0.25, 1, 1), ((0, 0.9, 0.4, 1), (0.5, 0.5, 0.6, 0.625)))
    for camera in ("gone", "older"):
        add_camera(api, camera, roi=framing.roi, masks=framing.masks)
        made = judge(api, camera=camera).json()
    del made["framing"]  # As 0.2.0 stored it.
    jpeg = api.get(f"/v1/corrections/{made['id']}/picture").content
    api.service.archive.corrections.add(corrections.Correction.model_validate(made), jpeg, TESTER)
    api.delete("/v1/cameras/gone").raise_for_status()
    assert {each.camera: each.framing for each in exported(api, tmp_path)} == {
        "gone": framing,
        "older": framing,
    }


def test_a_reading_with_no_grade_can_be_corrected(api, tmp_path):
    short = READING | {"visibility_m": 1800, "sees_to_m": 300, "range": "at least 300 m"}
    for seed, reading in enumerate([short, MOVED]):
        assert judge(api, seed, reading=reading, visibility_m=90).json()["grade"] == 2
    exported(api, tmp_path)
    rows = csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    assert sorted(row["shown_m"] for row in rows) == ["", "300"]


def test_ids_and_notes_stay_text_and_never_reach_a_file_name(api, tmp_path):
    ids = ["=1+1", "'quoted", "-", "NULL", "007", '..\\a,"b";@c', "\u96fe k118"]
    for camera in ids:
        add_camera(api, camera)
        judge(api, camera=camera, by="@me", note='=HYPERLINK("x")').raise_for_status()
    labels = exported(api, tmp_path)
    assert sorted(each.camera for each in labels) == sorted(ids)
    assert all(each.path.stem.replace("-", "").isalnum() for each in labels)
    rows = csv.reader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@", "0"))]


def test_a_full_list_refuses_more_and_clearing_an_export_spares_what_came_after_it(api, monkeypatch):
    monkeypatch.setattr(corrections, "MAX_CORRECTIONS", 2)
    first, second = judge(api, 1).json(), judge(api, 2).json()
    refusal = judge(api, 3)
    assert (refusal.status_code, "limit of 2" in refusal.text) == (409, True)
    changed_mind = judge(api, 1, visibility_m=90).json()
    assert (changed_mind["id"], api.get("/v1/corrections").json()) == (first["id"], [changed_mind, second])
    api.delete("/v1/corrections", params={"until": second["made_at"]}).raise_for_status()
    assert api.get("/v1/corrections").json() == [changed_mind]
    assert api.get(f"/v1/corrections/{second['id']}/picture").status_code == 404
    assert [api.delete(f"/v1/corrections/{first['id']}").status_code for _ in range(2)] == [204, 404]


def test_a_correction_outlives_its_camera_and_the_data_in_redis(api, redis_server):
    made = judge(api).json()
    api.delete("/v1/cameras/k1")
    assert api.get(f"/v1/corrections/{made['id']}/picture").content == road_jpeg(60, 0)
    redis_server.client.flushall()
    assert len(api.get("/v1/corrections").json()) == 1


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"reading": None}, 422, "no figure to confirm"),
        ({"reading": MOVED | {"visibility_m": 140}}, 422, "no figure to confirm"),
        ({"reading": READING | {"visibility_m": 2000, "sees_to_m": 300}}, 422, "too short"),
        ({"grade": 2, "visibility_m": 70}, 422, "not both"),
        ({"visibility_m": 0}, 422, "visibility_m"),
        ({"time": "0001-01-01T00:00:00+08:00"}, 422, "time"),
        ({"note": "two\nlines"}, 422, "note"),
        ({"camera": "k2"}, 404, "no camera"),
        ({"picture": b"text"}, 415, "not a JPEG"),
        ({"picture": road_jpeg(60)[:2000]}, 422, "truncated"),
        ({"picture": bytes(400_000)}, 413, "512 KiB"),
    ],
)
def test_a_verdict_that_would_make_a_bad_label_is_refused(api, fields, status, words):
    refusal = judge(api, **fields)
    assert (refusal.status_code, words in refusal.text, api.get("/v1/corrections").json()) == (
        status,
        True,
        [],
    )
