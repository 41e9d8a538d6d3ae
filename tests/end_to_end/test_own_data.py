"""From an archive and a sensor's log to a better bundle in service. The pictures are synthetic."""

import json
import subprocess
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_training.synthetic.road_view import RoadView
from tests.support.service import COMMAND, Serve

# A long lens: this camera's pictures look twice as foggy as its sensor says.
VIEW, SENSOR_PER_RENDERED = RoadView(5, 256, 144), 2
RECIPE = """
extends = "own-data"
procedural_scenes = 4
calibration_pictures = 16
networks.dual_branch = { batch_size = 8, pictures_per_epoch = 16, int8 = false }
networks.efficientnet = { batch_size = 16, pictures_per_epoch = 32, int8 = false }
"""


def fogline(folder, *arguments):
    result = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("archive"), np.random.default_rng(0)
    (folder / "frames" / "k118").mkdir(parents=True)
    log = ["Zeitreihe;", "Timestamp;Visibility (km)"]
    for number in range(72):
        time = datetime.fromisoformat("2026-12-11 05:00") + timedelta(days=number // 12, hours=number % 12)
        visibility_m = 60 * 1.4 ** (number % 12) * rng.uniform(0.85, 1.15)
        Image.fromarray(VIEW.render(number, visibility_m)).save(
            folder / "frames" / "k118" / f"{time:%Y%m%d_%H%M%S}.jpg", quality=90
        )
        log.append(
            f"{time:%d.%m.%Y %H:%M};" + f"{visibility_m * SENSOR_PER_RENDERED / 1000:.4f}".replace(".", ",")
        )
    (folder / "sensor.csv").write_text("\n".join(log))
    (folder / "frames" / "k118" / "20261211_060100.jpg").touch()
    assert "73 frames labelled" in fogline(folder, "label", "frames", "sensor.csv", "--camera", "<b>k118")
    return folder


def test_label_train_evaluate_serve(archive):
    (archive / "quick.toml").write_text(RECIPE)
    said = fogline(archive, "train", "frames", "--out", "site", "--epochs", "1", "--recipe", "quick.toml")
    assert (
        said.index("060100.jpg: the picture is empty")
        < said.index("split by day")
        < said.index("epoch 1 of 1")
    )
    assert list((archive / "site" / "work" / "curves" / "efficientnet").glob("events.*"))

    fogline(archive, "evaluate", "site/test.csv", "--model", "site", "--compare", "shipped")
    trained, shipped = json.loads((archive / "evaluation" / "report.json").read_text())["bundles"]
    assert trained["model"] != shipped["model"]
    assert trained["overall"]["pictures"] == 12
    assert trained["overall"]["within_one_grade"]["share"] > 0.7  # It began from the shipped networks.
    assert trained["fitted_on"] == {"pictures": 0, "same_day": 0}
    page = (archive / "evaluation" / "report.html").read_text()
    assert all(part in page for part in ("data:image/jpeg", "<circle", "&lt;b&gt;k118"))
    said = fogline(archive, "evaluate", "frames/labels.csv", "--model", "site")
    assert "trained or calibrated on 60 of these 72 pictures" in said

    with Serve(archive, "--model", "site", "--workers", 0) as service:
        reading = service.api.post("/v1/grade", content=Frame.from_rgb(VIEW.render(0, 50)).jpeg(256)).json()
    assert (reading["model"], reading["level"]) == (trained["model"], "poor")


def test_calibration_keeps_the_original_where_it_is_no_better(archive):
    rows = [line.split(",") for line in (archive / "frames" / "labels.csv").read_text().splitlines()[1:]]
    readings = map(
        json.loads,
        fogline(
            archive, "grade", "--json", *(f"frames/{row[0]}" for row in rows if "060100" not in row[0])
        ).splitlines(),
    )
    lines = [
        f"{each['source']},{each['visibility_m']},{row[3]}"
        for row, each in zip((row for row in rows if "060100" not in row[0]), readings, strict=True)
    ]
    (archive / "agreeing.csv").write_text("\n".join(["file,visibility_m,time", *lines]))
    assert "left as it was" in fogline(archive, "calibrate", "agreeing.csv", "--out", "same")
    assert Grader(archive / "same").model == Grader().model
