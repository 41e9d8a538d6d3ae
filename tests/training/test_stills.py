import pytest
from PIL import Image

from fogline_models.errors import FoglineError
from fogline_training.scenery.stills import find_stills, require_readable


def found(data):
    return [(still.path.name, still.camera) for still in find_stills(data)]


def test_only_the_train_split_is_used(tmp_path):
    (tmp_path / "labels.csv").write_text(
        "Stills\nFile;Camera;Split\na.jpg;k1;Train\n\nb.jpg;k2;test\nc.jpg;k3;skip\n"
    )
    assert found(tmp_path) == found(tmp_path / "labels.csv") == [("a.jpg", "k1")]


def test_without_a_list_each_folder_is_a_camera(tmp_path):
    for name in ("k1/a.jpg", "k1/b", "k2/a.PNG"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (64, 64)).save(tmp_path / name, "PNG")
    (tmp_path / "k1" / "notes.txt").write_text("north")
    assert found(tmp_path) == [("a.jpg", "k1"), ("b", "k1"), ("a.PNG", "k2")]


def test_a_foggy_picture_is_not_taken_for_a_clear_still(tmp_path):
    (tmp_path / "labels.csv").write_text("file,visibility_m\na.jpg,9000\nb.jpg,120\n")
    with pytest.raises(FoglineError, match="line 3: visibility_m is 120"):
        find_stills(tmp_path)


def test_unreadable_pictures_are_listed_together(tmp_path):
    (tmp_path / "labels.csv").write_text("file\nempty.jpg\nabsent.jpg\n")
    (tmp_path / "empty.jpg").touch()
    with pytest.raises(FoglineError, match=r"(?s)2 of the pictures.*empty\.jpg.*absent\.jpg"):
        require_readable(find_stills(tmp_path))
