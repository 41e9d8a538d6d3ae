import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from fogline_training.synthetic.road_view import RoadView
from tests.support.servers import free_port

RECIPE = """
input_size = 64
procedural_scenes = 3
depth_lessons = 2
stills_share = 0.5
rendered_share = 0.5
range_weight = 1
distinct_renders = 6
keep_test_pictures = false
fault_share = 0.1
calibration_pictures = 12
unusable_above = 1

[networks.dual_branch]
backbone = "test_resnet"
pretrained = false
cuts_m = [50, 100, 200, 500, 1000]
attention_maps = 2
crop_size = 64
epochs = 9
pictures_per_epoch = 8
batch_size = 4
learning_rate = 1e-3
int8 = true

[networks.efficientnet]
backbone = "test_efficientnet"
pretrained = false
cuts_m = [200, 1000]
epochs = 9
averaged_epochs = 3
pictures_per_epoch = 8
batch_size = 4
learning_rate = 1e-3
int8 = "pointwise"
"""


def fogline(*arguments):
    command = [Path(sys.executable).with_name("fogline"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    (folder / "stills").mkdir()
    for seed in range(3):
        Image.fromarray(RoadView(seed, 320, 180).render(0, 20_000)).save(folder / "stills" / f"{seed}.jpg")
    (folder / "judged").mkdir()
    for seed in range(3):
        Image.fromarray(RoadView(seed, 96, 64).render(0, 160)).save(folder / "judged" / f"{seed}.jpg")
    rows = "".join(f"{seed}.jpg,90-310 m\n" for seed in range(3))
    (folder / "judged" / "labels.csv").write_text(f"file,visibility_m\n{rows}")
    (folder / "recipe.toml").write_text(RECIPE)
    return folder


def train(folder, *options):
    return fogline(
        "train",
        folder / "judged" / "labels.csv",
        "--clear",
        folder / "stills",
        "--out",
        folder / "out",
        "--recipe",
        folder / "recipe.toml",
        "--epochs",
        "2",
        *options,
    )


@pytest.fixture(scope="module")
def trained(folder):
    result = train(folder)
    assert result.returncode == 0, result.stderr
    return result


def test_stills_and_judged_pictures_become_a_bundle_that_grades(folder, trained):
    assert "efficientnet: epoch 2 of 2" in trained.stderr
    manifest = json.loads((folder / "out" / "bundle.json").read_text())
    assert all("int8" in each["variants"] for each in manifest["networks"].values())
    reading = json.loads(
        fogline("grade", folder / "stills" / "0.jpg", "--json", "--model", folder / "out").stdout
    )
    assert (reading["status"], reading["model"]) == ("ok", manifest["model"])


def test_export_makes_the_same_bundle_again(folder, trained):
    (folder / "out" / "dual_branch.weights").unlink()
    assert fogline("export", folder / "out").stdout == trained.stdout
    assert (folder / "out" / "dual_branch.weights").exists()


def test_another_run_does_not_overwrite_this_one(folder, trained):
    result = train(folder, "--seed", "1")
    assert result.returncode == 2
    assert "differs in its seed" in result.stderr


def test_two_processes_train_together_under_torchrun(tmp_path):
    for number in range(12):
        pixels = RoadView(number % 2, 96, 64).render(number, (3000, 400, 80)[number % 3])
        Image.fromarray(pixels).save(tmp_path / f"{number} Level {1 + number % 3}.png")
    (tmp_path / "recipe.toml").write_text(
        RECIPE[: RECIPE.index("[networks.efficientnet]")]
        .replace("int8 = true", "")
        .replace("rendered_share = 0.5", "")
    )
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    command = ["-m", "fogline", "train", ".", "--out", "out", "--recipe", "recipe.toml", "--epochs", "1"]
    result = subprocess.run(launcher + command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("is ready") == result.stderr.count("epoch 1 of 1") == 1
