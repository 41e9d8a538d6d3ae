from PIL import Image

from fogline_training.data.stills import find_stills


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
