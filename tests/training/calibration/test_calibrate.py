"""The pictures are synthetic. The sensors disagree with the renders far more than any networks would."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image
from typer.testing import CliRunner

from fogline.cli import app
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.bundle import Bundle
from fogline_models.inference.site import SiteCorrections
from fogline_models.media.regions import Framing, crop_and_mask
from fogline_training.data.label import Label
from fogline_training.data.sources import write_labels
from fogline_training.synthetic.road_view import RoadView

NORTH, SOUTH, OTHER, FRAMED = (RoadView(seed, 256, 144) for seed in (5, 7, 8, 9))
SENSOR_PER_RENDERED = {NORTH: 3, SOUTH: 0.3, FRAMED: 0.3}
FRAMING = Framing((0.3, 0.1, 0.9, 0.8), ((0.3, 0.7, 0.5, 0.8),))
START = datetime(2026, 12, 1, 8, tzinfo=UTC)


def fogline(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def is_about(read_m, sensor_m):
    """The renders are three times off, and the other view's sensor ten."""
    return 1 / 1.8 < read_m / sensor_m < 1.8


def archived(folder, view, camera, days=range(3), **fields):
    for day in days:
        for step in range(10):
            rendered_m, path = 70 * 1.45 ** (step + day % 3 / 3), folder / f"{id(view)}-{day}-{step}.png"
            Image.fromarray(view.render(day * 10 + step, rendered_m)).save(path)
            span_m = (round(rendered_m * SENSOR_PER_RENDERED[view]),) * 2
            yield Label(path=path, span_m=span_m, camera=camera, time=START + timedelta(day, step), **fields)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One camera tours two views. Another has a region and a mask in the settings."""
    folder = tmp_path_factory.mktemp("calibrated")
    cameras = {NORTH: "tour", SOUTH: "tour", FRAMED: "framed"}
    write_labels(
        folder / "labels.csv", [each for pair in cameras.items() for each in archived(folder, *pair)]
    )
    camera = f"id = 'framed'\nurl = 'rtsp://camera.example/'\nroi = {list(FRAMING.roi)}"
    (folder / "s.toml").write_text(f"[[cameras]]\n{camera}\nmasks = [{list(FRAMING.masks[0])}]")
    said = fogline(
        "calibrate", folder / "labels.csv", "--out", folder / "site", "--config", folder / "s.toml"
    )
    assert said.count("(30 pictures, such as") == 2, said
    assert said.count(": corrected") == 3, said
    return folder


@pytest.fixture(scope="module")
def read_m(folder):
    grader = Grader(folder / "site")

    def read(view, rendered_m, camera, roi=None, masks=()):
        picture = grader.prepare(Frame.from_rgb(view.render(77, rendered_m)), roi, masks)
        return grader.grade([picture], [camera])[0].visibility_m

    return read


@pytest.mark.parametrize("camera", ["tour", None])
@pytest.mark.parametrize(("view", "rendered_m"), [(NORTH, 120), (NORTH, 300), (SOUTH, 300), (SOUTH, 900)])
def test_each_view_of_a_camera_has_its_own_correction(read_m, view, rendered_m, camera):
    assert is_about(read_m(view, rendered_m, camera), rendered_m * SENSOR_PER_RENDERED[view])


@pytest.mark.parametrize("rendered_m", [100, 300, 5000])
@pytest.mark.parametrize(
    ("view", "camera", "roi"),
    [
        (OTHER, "tour", None),
        (OTHER, None, None),
        (NORTH, "tour", (0.25, 0.25, 0.75, 0.75)),
        (NORTH, "tour", (0.3, 0.6, 0.7, 1)),
        (NORTH, "another", None),
        (FRAMED, "framed", None),
    ],
    ids=["panned", "stranger", "zoomed", "near road", "other camera", "region removed"],
)
def test_any_other_view_gets_none(folder, view, camera, roi, rendered_m):
    picture = crop_and_mask(Frame.from_rgb(view.render(77, rendered_m)), 128, roi)
    assert SiteCorrections(Bundle.open(folder / "site")).find(picture, camera) is None


def test_a_whiteout_keeps_the_correction_of_a_camera_with_one_view(folder):
    sites = SiteCorrections(Bundle.open(folder / "site"))
    whiteout = crop_and_mask(Frame.from_rgb(FRAMED.render(0, 15)), 128, FRAMING.roi, FRAMING.masks)
    assert [bool(sites.find(whiteout, camera)) for camera in ("framed", "tour", None)] == [True, False, False]


def evaluated(folder, labels, *options):
    write_labels(folder / "new.csv", labels)
    said = fogline(
        "evaluate", folder / "new.csv", "--model", folder / "site", "--out", folder / "out", *options
    )
    return said, json.loads((folder / "out" / "report.json").read_text())


def test_it_is_applied_on_the_region_that_it_was_fitted_on(folder, read_m, tmp_path):
    assert is_about(read_m(FRAMED, 600, "framed", FRAMING.roi, FRAMING.masks), 180)
    labels = list(archived(tmp_path, FRAMED, "framed", [4]))
    said, report = evaluated(folder, labels, "--compare", "shipped")
    calibrated, shipped = report["bundles"]
    assert calibrated["overall"]["rmse_m"] < shipped["overall"]["rmse_m"] / 2
    assert (calibrated["fitted_on"], "flatter" in said) == ({"pictures": 0, "same_day": 0}, False)


def test_grade_and_replay_agree_on_a_calibrated_camera_with_a_region(folder, tmp_path):
    label = list(archived(tmp_path, FRAMED, "framed", [4]))[5]
    write_labels(tmp_path / "one.csv", [label])
    commands = [
        ["grade", label.path, "--camera", "framed"],
        ["replay", tmp_path / "one.csv", "--config", folder / "s.toml"],
    ]
    graded, replayed = (
        json.loads(fogline(*each, "--json", "--model", folder / "site").splitlines()[0]) for each in commands
    )
    assert is_about(graded["visibility_m"], label.measured_m)
    assert (graded["visibility_m"], graded["region"]) == (replayed["visibility_m"], replayed["region"])


def test_the_settings_region_wins_over_the_labels(folder, tmp_path):
    labels = list(archived(tmp_path, FRAMED, "framed", [4], framing=Framing()))
    whole, cropped = (
        evaluated(folder, labels, *options)[1]["bundles"][0]["overall"]["rmse_m"]
        for options in ([], ["--config", folder / "s.toml"])
    )
    assert cropped < whole / 2


def test_evaluate_says_what_the_bundle_has_seen_and_leaves_out_confirmations(folder, tmp_path):
    copies = [
        Label(path=path.copy(tmp_path / f"renamed{place}.png"), span_m=(100, 100))
        for place, path in enumerate(sorted(folder.glob("*.png"))[:3])
    ]
    confirmed = archived(tmp_path, SOUTH, "tour", [5], confirmed=True)
    same_day, new_day = (archived(tmp_path, NORTH, "tour", [day]) for day in (1, 4))
    said, report = evaluated(folder, [*copies, *confirmed, *same_day, *new_day])
    assert report["bundles"][0]["fitted_on"] == {"pictures": 3, "same_day": 10}
    for text in (said, (folder / "out" / "report.html").read_text()):
        assert "calibrated on 3 of these 23 pictures" in text
        assert "own figure: 10 left out" in text
