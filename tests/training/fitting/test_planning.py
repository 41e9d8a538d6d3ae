import pytest
from PIL import Image

from fogline_training.errors import TrainingError
from fogline_training.fitting.planning import Request, make_plan
from fogline_training.fitting.run import Run


def pictures(folder, count, header=None, cell=None):
    folder.mkdir()
    for number in range(count):
        Image.new("RGB", (64, 64), (number * 9, 80, 120)).save(folder / f"p{number}.png")
    if header:
        rows = "".join(f"p{number}.png,{cell(number)}\n" for number in range(count))
        (folder / "labels.csv").write_text(f"file,{header}\n{rows}")
    return folder


@pytest.mark.parametrize("header", [None, "camera"])
def test_pictures_without_labels_are_not_taken_for_clear_air(tmp_path, header):
    judged = pictures(tmp_path / "judged", 5, "visibility_m", lambda _: "80-300 m")
    unknown = pictures(tmp_path / "unknown", 3, header, str)
    for labelled in ([unknown], [judged, unknown]):
        with pytest.raises(TrainingError, match=r"unknown has no labels.* --clear"):
            make_plan(Request(labelled))
    assert len(make_plan(Request(clear=[unknown])).stills) == 3


def test_labelled_pictures_cannot_be_given_as_clear(tmp_path):
    with pytest.raises(TrainingError, match="may show fog"):
        make_plan(Request(clear=[pictures(tmp_path / "judged", 3, "visibility_m", lambda _: 120)]))


def test_a_run_needs_pictures():
    with pytest.raises(TrainingError, match="give labelled pictures"):
        make_plan(Request())


def test_several_sources_train_together_and_each_picture_is_on_one_side(tmp_path):
    fog = pictures(tmp_path / "fog", 14, "visibility_m", lambda _: "80-300 m")
    haze = pictures(tmp_path / "haze", 6, "visibility_m,camera", lambda number: f"900-9000 m,k{number // 2}")
    stills = pictures(tmp_path / "stills", 6, "split", lambda number: ("train", "test", "skip")[number % 3])
    plan = make_plan(Request([fog, haze, fog], [stills]))
    assert [still.path.name for still in plan.stills] == ["p0.png", "p3.png"]
    paths = [label.path for label in plan.labelled.training + plan.labelled.calibration]
    assert plan.labelled.calibration
    assert len(paths) == len(set(paths)) == 20
    assert Run.open(Run.start(tmp_path / "out", plan).out).plan == plan
