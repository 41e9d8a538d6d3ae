import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from fogline_training.synthetic.road_view import RoadView

FOGLINE = Path(sys.executable).with_name("fogline")
VIEW = RoadView(0, 320, 180)


def grade(*arguments):
    return subprocess.run([FOGLINE, "grade", *arguments], capture_output=True, text=True, check=False)


def readings(result):
    return {Path(each["source"]).name: each for each in map(json.loads, result.stdout.splitlines())}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "north").mkdir(parents=True)
    Image.fromarray(VIEW.render(0, 70)).save(tmp_path / "in" / "fog.JPG")
    Image.fromarray(VIEW.render(0, 20_000)).save(tmp_path / "in" / "north" / "clear.dat", "PNG")
    Image.new("RGB", (320, 180)).save(tmp_path / "in" / "off.png")
    (tmp_path / "in" / "notes.txt").write_text("BMW parked on the verge")
    return tmp_path / "in"


def test_a_folder_is_graded_whatever_its_pictures_are_called(folder):
    result = grade(folder, "--json")
    levels = {name: each["level"] or each["reason"] for name, each in readings(result).items()}
    assert levels == {"fog.JPG": "poor", "clear.dat": "good", "off.png": "blank"}
    assert result.returncode == 0
    assert "neither pictures nor videos: 1" in result.stderr


def test_bad_files_are_reported_and_the_rest_graded(folder):
    (folder / "cut.jpg").write_bytes((folder / "fog.JPG").read_bytes()[:1500])
    (folder / "empty.jpg").touch()
    (folder / "page.jpg").write_text("<html>Not found</html>")
    (folder / "nothing").mkdir()
    result = grade(folder, folder / "absent.jpg", folder / "nothing", "--json")
    assert set(readings(result)) == {"fog.JPG", "clear.dat", "off.png"}
    assert result.returncode == 1
    faults = {
        Path(name).name: cause
        for name, _, cause in (line.partition(": ") for line in result.stderr.splitlines())
    }
    for name, cause in {
        "cut.jpg": "truncated",
        "empty.jpg": "empty",
        "page.jpg": "not a picture",
        "absent.jpg": "No such file",
        "nothing": "no pictures",
    }.items():
        assert cause in faults[name]


def test_the_table_has_one_row_a_picture_whatever_its_name(folder):
    (folder / "fog.JPG").rename(folder / "[red]fog\n\x1b[2J.jpg")
    header, *rows = grade(folder).stdout.splitlines()
    assert header.split()[0] == "Visibility"
    assert "poor" in rows[0]
    assert rows[0].endswith(r"[red]fog\n\x1b[2J.jpg")
    assert [row.split()[0] for row in rows[1:]] == ["2000+", "unusable"]


def test_annotate_draws_the_region_and_overwrites_nothing(folder):
    original = (folder / "fog.JPG").read_bytes()
    (folder / "north" / "fog.JPG").write_bytes(original)
    left, top, right, _ = readings(grade(folder, "--json", "--annotate", folder))["fog.JPG"]["region"]
    assert (folder / "fog.JPG").read_bytes() == original
    assert len(list(folder.glob("*.annotated.jpg"))) == 4
    red, _, blue = np.asarray(Image.open(folder / "fog.JPG.annotated.jpg"), int)[
        int(top * 179), int((left + right) / 2 * 319)
    ]
    assert red - blue > 80


def test_a_video_is_graded_at_an_interval(tmp_path):
    with av.open(tmp_path / "road.mp4", "w") as container:
        stream = container.add_stream("libx264", 1, {"crf": "18"}, width=320, height=180)
        for second, visibility_m in enumerate([20_000, 20_000, 70, 70]):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(VIEW.render(second, visibility_m), "rgb24"))
            )
        container.mux(stream.encode())
    found = readings(grade(tmp_path / "road.mp4", "--json", "--every", "2"))
    assert {name: each["level"] for name, each in found.items()} == {
        "road.mp4#t=0.00": "good",
        "road.mp4#t=2.00": "poor",
    }


def test_grading_loads_no_torch(folder):
    command = [sys.executable, "-X", "importtime", FOGLINE, "grade", folder]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "onnxruntime" in imports
    assert " torch" not in imports
