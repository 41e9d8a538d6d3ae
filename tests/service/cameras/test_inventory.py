import json

import pytest

from fogline.cameras.inventory import read_inventory
from fogline.cameras.reloading import CameraFiles
from fogline.config.settings import Settings, load_settings
from fogline_models.media.tables import TableError

CALTRANS = """\
index,district,locationName,longitude,latitude,route,postmile,inService,streamingVideoURL,\
currentImageUpdateFrequency,currentImageURL
1,3,"Hwy 5, north",-121.5,38.5,I-5,10.00,true,https://video.example/1/playlist.m3u8,2,https://still.example/1.jpg
2,3,Bridge,-121.6,38.6,I-5,Not Reported,false,Not Reported,15,https://still.example/2.jpg
1,4,Tunnel,-122.2,37.8,SR-24,5.5,true,Not Reported,Not Reported,Not Reported
"""


def read(tmp_path, text, name="cameras.csv"):
    (tmp_path / name).write_text(text)
    return read_inventory(tmp_path / name)


def test_an_agencys_inventory_loads_as_published(tmp_path):
    inventory = read(tmp_path, CALTRANS)
    first, second = inventory.cameras.values()
    assert (first.id, first.name, first.km, first.latitude, first.active) == (
        "d3-1",
        "Hwy 5, north",
        16.093,
        38.5,
        True,
    )
    assert first.url.endswith("playlist.m3u8")
    assert (second.url, second.km, second.refresh_s, second.active) == (
        "https://still.example/2.jpg",
        None,
        900,
        False,
    )
    assert inventory.faults == [f"{tmp_path / 'cameras.csv'}, line 4: it has no URL"]


def test_every_column_of_our_own_from_a_european_spreadsheet(tmp_path):
    text = "ID;URL;Username;Password;km;Latitude;interval_s;reader;roi;masks\n"
    text += "k1;rtsp://host/a;cam;N/A;118,5;48,125;2;OpenCV;0 0.2 1 1;0 0 0.5 0.1|0 0.9 1 1\n"
    camera = read(tmp_path, text).cameras["k1"]
    assert (camera.login(), camera.km, camera.latitude, camera.interval_s) == (
        ("cam", "N/A"),
        118.5,
        48.125,
        2,
    )
    assert (camera.reader, camera.roi, len(camera.masks)) == ("opencv", (0, 0.2, 1, 1), 2)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("k1,rtsp://host/b,1", "the id 'k1' is used by an earlier row"),
        ("k2,rtsp://host/b,91", "latitude: Input should be less than or equal to 90"),
        ("k2,cam:hunter2@host/b,1", "does not start with rtsp://"),
        ("k2,rtsp://cam:hunter2@/b,1", "no valid host"),
        (",rtsp://cam:hunter2@host/b,1", "id: Field required"),
        ("k2,rtsp://cam:a,hunter2@host/b,1", "more cells than the header"),
        ("k2,rtsp://cam:a,hunter2@host/b", "not a number"),
    ],
)
def test_a_bad_row_is_named_by_line_and_the_rest_load(tmp_path, row, words):
    inventory = read(tmp_path, f"id,url,latitude\nk1,rtsp://host/a,1\n\n{row}\nk3,rtsp://host/c,\n")
    (fault,) = inventory.faults
    assert list(inventory.cameras) == ["k1", "k3"]
    assert "line 4: " in fault
    assert words in fault
    assert "hunter2" not in fault


def test_geojson(tmp_path):
    point = {"type": "Point", "coordinates": [-121.5, 38.5, 12]}
    properties = {
        "OBJECTID": 7,
        "inService": True,
        "currentImageURL": "https://a.example/",
        "masks": [[0, 0, 1, 0.1]],
    }
    features = [
        {"properties": properties, "geometry": point},
        {"id": "b", "properties": {"url": "rtsp://b/"}},
        3,
    ]
    inventory = read(tmp_path, json.dumps({"features": features}), "cameras.geojson")
    camera = inventory.cameras["7"]
    assert (camera.longitude, camera.latitude, camera.masks) == (-121.5, 38.5, ((0, 0, 1, 0.1),))
    assert "b" in inventory.cameras
    assert "item 3: it is not an object" in inventory.faults[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "name,address\n", "has no column for url; name it with --column url=NAME"),
        ("a.csv", "id,url\nk1,\n", "no row is a valid camera: .* line 2"),
        ("a.geojson", "{}", "needs one list of cameras"),
        ("a.geojson", "[" * 100_000, "not valid JSON"),
    ],
    ids=["columns", "rows", "shape", "nesting"],
)
def test_a_file_of_no_use_is_an_error(tmp_path, name, text, message):
    with pytest.raises(TableError, match=message):
        read(tmp_path, text, name)


def test_an_edit_is_picked_up_once_it_is_finished_and_a_bad_one_removes_nothing(tmp_path):
    (path := tmp_path / "cameras.csv").write_text("id,url\nk1,rtsp://host/a\n")
    files = CameraFiles(Settings(inventory=path))
    path.write_text("id,url\nk1,rtsp://host/a\nk2,rtsp://host/b\n")
    assert [files.refresh() for _ in range(3)] == [False, True, False]
    assert (list(files.cameras), files.complete) == (["k1", "k2"], {"inventory", "inventory_url"})
    path.write_text("")
    assert not any(files.refresh() for _ in range(3))
    assert len(files.cameras) == 2
    path.write_text("id,url\nk1,rtsp://host/a\nk2,oops\n")
    assert any(files.refresh() for _ in range(2))
    assert files.complete == set()


def test_cameras_in_the_settings_file_are_read_again_too(tmp_path):
    (path := tmp_path / "fogline.toml").write_text("")
    files = CameraFiles(load_settings(path))
    path.write_text("[[cameras]]\nid = 'k1'\nurl = 'rtsp://host/a'")
    assert any(files.refresh() for _ in range(2))
    assert list(files.cameras) == ["k1"]
