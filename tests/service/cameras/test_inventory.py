import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline.cameras.inventory import read_inventory
from fogline_models.media.tables import TableError

CALTRANS = """\
index,district,locationName,longitude,latitude,route,postmile,inService,streamingVideoURL,\
currentImageUpdateFrequency,currentImageURL
1,3,"Hwy 5, north",-121.5,38.5,I-5,10.00,true,https://video.example/1/playlist.m3u8,2,https://still.example/1.jpg
2,3,Bridge,-121.6,38.6,I-5,Not Reported,false,Not Reported,15,https://still.example/2.jpg
1,4,Tunnel,-122.2,37.8,SR-24,5.5,true,Not Reported,Not Reported,Not Reported
"""


def read(tmp_path, text, name="cameras.csv", **columns):
    (tmp_path / name).write_text(text)
    return read_inventory(tmp_path / name, columns)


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


STILL = "https://still.example/7.jpg"
POINT = {"type": "Point", "coordinates": [-105.25, 39.75]}
# Each describes one camera: number 7, Quarry Hill, at 39.75 N, 105.25 W.
LISTS = {
    "ArcGIS CSV": f"X,Y,FID,Desc_,ImageName,ImageURL,VideoURL\n-105.25,39.75,7,Quarry Hill,Q1,{STILL},\n",
    "ArcGIS CSV on a grid": "X,Y,OBJECTID,CameraTitle,Picture,Thumbnail,Lat,Long\n"
    f"-11716376,4829681,7,Quarry Hill,{STILL},https://still.example/t.jpg,39.75,-105.25\n",
    "Socrata with WKT": "Camera ID,Location Name,Camera Status,Screenshot Address,Location\n"
    f"7,Quarry Hill,TURNED_ON,{STILL},POINT (-105.25 39.75)\n",
    "Socrata with links": "Cam No,Camera Label,Video,Web URL,Feed,Location\n"
    f'7,Quarry Hill,rtmp://v.example/7,https://w.example/7.htm,Camera 7 ({STILL}),"(39.75, -105.25)"\n',
    "pasted from a map": f'id,name,url,Position\n7,Quarry Hill,{STILL},"39.75, -105.25"\n',
    "compass letters": f"id,name,url,Lat,Long\n7,Quarry Hill,{STILL},39.75 N,W105.25\n",
    "minutes and seconds": "id;Nombre;url;Latitud;Longitud\n"
    f"7;Quarry Hill;{STILL};39°45'N;105° 14' 59.9\" W\n",
    "REST with links to itself": {
        "links": [{"href": "https://api.example/"}],
        "results": [
            {
                "links": [{"href": "https://api.example/7"}],
                "id": 7,
                "name": "Quarry Hill",
                "lat": 39.75,
                "lon": -105.25,
                "views": [{"image": STILL}],
            }
        ],
    },
    "device ids": f"OBJECTID,Device ID,Title,Link,YPOS,XPOS\n1,7,Quarry Hill,{STILL},39.75,-105.25\n",
    "details above": f"Name;Road cameras\nSource;https://agency.example\n\n"
    f"Camera;Site name;Adresse;GPS Lat;GPS Lon\n7;Quarry Hill;{STILL};39,75;-105,25\n",
    "Chinese": f"设备编号,点位名称,地址,经度,纬度\n7,Quarry Hill,{STILL},-105.25,39.75\n",
    "511": [{"ID": 7, "Name": "Quarry Hill", "Latitude": 39.75, "Longitude": -105.25, "Url": STILL}],
    "511 with views": [
        {"Id": 7, "SourceId": "x9", "Location": "Quarry Hill", "Latitude": 39.75, "Longitude": -105.25}
        | {"Views": [{"Id": 90, "Url": STILL, "Status": "Enabled", "Description": "North"}]}
    ],
    "nested": {
        "links": [],
        "results": [
            {"CameraID": 7, "Title": "Quarry Hill", "ImageURL": STILL, "OwnerURL": "https://agency.example"}
            | {"Owner": {"Id": 1, "Name": "DOT"}, "CameraLocation": {"Latitude": 39.75, "Longitude": -105.25}}
        ],
    },
    "Socrata JSON": [
        {"camera_id": "7", "camera_location": "Quarry Hill", "point": POINT}
        | {"camera_url": {"url": STILL, "description": "Camera 7"}}
    ],
    "key and value pairs": [
        {"id": 7, "url": "/Place/7", "commonName": "Quarry Hill", "lat": 39.75, "lon": -105.25}
        | {
            "additionalProperties": [
                {"key": "videoUrl", "value": "https://v.example/7.mp4"},
                {"key": "imageUrl", "value": STILL},
            ]
        }
    ],
    "ArcGIS JSON": {
        "spatialReference": {"wkid": 102100},
        "fields": [{"name": "a"}, {"name": "b"}],
        "features": [
            {
                "attributes": {
                    "OBJECTID": 7,
                    "DESCRIPTION": "Quarry Hill",
                    "SNAPSHOT": f'<img src="{STILL}">',
                },
                "geometry": {"x": -11716376.406, "y": 4829679.244},
            }
        ],
    },
    "GeoJSON": {
        "features": [{"id": 7, "properties": {"label": "Quarry Hill", "href": STILL}, "geometry": POINT}]
    },
}


@pytest.mark.parametrize("kind", LISTS)
def test_columns_are_found_by_name_and_content(tmp_path, kind):
    inventory = read(tmp_path, text if isinstance(text := LISTS[kind], str) else json.dumps(text), "list")
    [camera] = inventory.cameras.values()
    assert (camera.id, camera.name, camera.url, camera.active) == ("7", "Quarry Hill", STILL, True)
    assert (camera.latitude, camera.longitude) == pytest.approx((39.75, -105.25), abs=1e-4)
    assert inventory.faults + inventory.warnings == []


def test_caltrans_json_takes_the_milepost_not_the_countys_postmile(tmp_path):
    location = {"district": "9", "route": "US-6", "direction": "East", "postmile": "4.1", "milepost": "50"}
    pictures = {"streamingVideoURL": "", "static": {"currentImageURL": STILL}}
    record = {"cctv": {"index": "2", "location": location, "inService": "true", "imageData": pictures}}
    camera = read(tmp_path, json.dumps({"data": [record]})).cameras["d9-2"]
    assert (camera.route, camera.km, camera.direction, camera.url) == ("US-6", 80.467, "East", STILL)


def test_each_view_of_a_511_site_is_a_camera_whatever_their_order(tmp_path):
    views = [
        {"Id": 31, "Url": f"{STILL}?b", "Status": "Disabled"},
        {"Id": 8, "Url": STILL, "Status": "Enabled"},
    ]
    cameras = read(tmp_path, json.dumps([{"Id": 7, "Direction": "Unknown", "Views": views}])).cameras
    found = {key: (each.url, each.active, each.direction) for key, each in cameras.items()}
    assert found == {"7": (STILL, True, None), "7-31": (f"{STILL}?b", False, None)}


def test_a_workbook_with_a_title_a_cover_and_a_sheet_for_each_district(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Issued by the camera office"])
    for name, row in {"North": [7, STILL, 1.234, True], "South": [8, None, 2, False]}.items():
        sheet = workbook.create_sheet(name)
        sheet["B3"] = "Camera list"
        for each in (["Camera No.", "Stream", "km", "Paused"], row):
            sheet.append([None, *each])
    workbook.save(tmp_path / "list.xlsx")
    inventory = read_inventory(tmp_path / "list.xlsx")
    assert [(each.id, each.km, each.paused) for each in inventory.cameras.values()] == [("7", 1.234, True)]
    assert inventory.faults == [f"{tmp_path / 'list.xlsx'}, sheet South, row 5: it has no URL"]


def test_a_damaged_workbook_is_named(tmp_path):
    (tmp_path / "list.xlsx").write_bytes(b"PK\x03\x04" + bytes(200))
    with pytest.raises(TableError, match="not a workbook that can be read"):
        read_inventory(tmp_path / "list.xlsx")


@pytest.mark.parametrize(
    ("header", "cells", "km"),
    [
        ("Mile Marker", ["MP 20.5", "R10.0", "5L", ".5"], [32.992, 16.093, 8.047, 0.805]),
        ("km", ["2,345", "2,346.5", "K2347+050", "MP 10", "12 km"], [2345, 2346.5, 2347.05, 16.093, 12]),
        ("Milepost", ["1,200", "1,200.5"], [1931.213, 1932.017]),
        ("Where", ["MM 10", "K7+250", "8K+300"], [16.093, 7.25, 8.3]),
        ("Milepost", ["020+00.500", "21+450", "10"], [32.992, 16.093]),
        ("Chainage (m)", ["1200", "15350"], [1.2, 15.35]),
        ("Format", ["MP4"], [None]),
    ],
)
def test_distances_along_a_route(tmp_path, header, cells, km):
    text = f"id,url,{header}\n" + "".join(f'{n},{STILL},"{cell}"\n' for n, cell in enumerate(cells))
    assert [camera.km for camera in read(tmp_path, text).cameras.values()] == km


def test_a_distance_that_reads_two_ways_is_refused(tmp_path):
    inventory = read(tmp_path, f'id,url,km\na,{STILL},"2,345"\nb,{STILL},7\n')
    assert "km is '2,345', which is ambiguous" in inventory.faults[0]


@pytest.mark.parametrize(("km", "warnings"), [(11.5, 0), (14, 0), (7, 1), (900, 1)])
def test_km_that_disagrees_with_the_coordinates_draws_a_warning(tmp_path, km, warnings):
    text = f"id,url,route,km,lat,lon\na,{STILL},A1,0,50,8\nb,{STILL},A1,{km},50.1,8\nc,{STILL},A2,1,60,8\n"
    assert [each[:44] for each in read(tmp_path, text).warnings] == [
        "km disagrees with the coordinates on A1: a a"
    ] * warnings


def test_coordinates_on_a_local_grid_are_not_taken_for_degrees(tmp_path):
    inventory = read(tmp_path, f"X,Y,id,url\n3112000.5,1698000.5,a,{STILL}\n")
    assert inventory.cameras["a"].latitude is None
    assert "degrees were not found in X, Y" in inventory.warnings[0]


@pytest.mark.parametrize(("header", "cell"), [("Coordinates", "11.5,48.1"), ("Lon/Lat", "11.5, 48.1")])
def test_a_pair_that_may_have_its_longitude_first_is_not_taken(tmp_path, header, cell):
    assert read(tmp_path, f'id,url,{header}\na,{STILL},"{cell}"\n').cameras["a"].latitude is None


def test_rival_columns_are_named_and_the_user_chooses(tmp_path):
    text = f"Tag,Primary,Spare,Notes,Post\nq1,{STILL},{STILL}?2,new,10\n"
    with pytest.raises(TableError, match="'Primary' or 'Spare' could be url"):
        read(tmp_path, text)
    inventory = read(tmp_path, text, url="spare", id="Tag", milepost="Post")
    assert (inventory.cameras["q1"].url, inventory.cameras["q1"].km) == (f"{STILL}?2", 16.093)
    assert inventory.columns == ["url: Spare", "id: Tag", "milepost: Post", "unused: Primary, Notes"]
    with pytest.raises(TableError, match="has no column 'Third'"):
        read(tmp_path, text, url="Third")
    with pytest.raises(TableError, match="'link' is not a field"):
        read(tmp_path, text, link="Spare")


@pytest.mark.parametrize(("devices", "ids"), [("abb", ["a", "b"]), ("aabb", ["0", "1", "2", "3"])])
def test_a_repeated_device_id_is_a_bad_row_unless_it_is_the_rule(tmp_path, devices, ids):
    text = "OBJECTID,Device ID,URL\n" + "".join(f"{n},{each},{STILL}\n" for n, each in enumerate(devices))
    assert list(read(tmp_path, text).cameras) == ids


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.permutations(["Mill / 9 St", "Mill 9 St", "Côte d'Azur 1", "", "???"]))
def test_made_ids_do_not_depend_on_the_order_of_rows(tmp_path_factory, names):
    def ids(names):
        text = "Camera location,Camera URL\n" + "".join(f"{name},{STILL}?{len(name)}\n" for name in names)
        return {camera.url: key for key, camera in read(tmp_path_factory.mktemp("a"), text).cameras.items()}

    assert ids(names) == ids(sorted(names))
    assert (len(ids(names)), ids(names)[f"{STILL}?13"]) == (5, "côte-d-azur-1")


@pytest.mark.parametrize("row", ["stream1,rtsp://host/a,image test", "video1,video1.mp4,still"])
def test_a_row_that_sounds_like_a_header_is_a_row(tmp_path, row):
    (tmp_path / "video1.mp4").touch()
    assert len(read(tmp_path, f"id,url,notes\n{row}\n").cameras) == 1


@pytest.mark.parametrize(("name", "encoding"), [("Côte Süd", "cp1252"), ("京沪高速无锡段", "gb18030")])
def test_an_old_encoding_is_read_and_named(tmp_path, caplog, name, encoding):
    (path := tmp_path / "list.csv").write_text(f"id,url,name\na,{STILL},{name}\n", encoding)
    inventory = read_inventory(path)
    assert (inventory.cameras["a"].name, encoding in caplog.text) == (name, True)


def test_ids_that_a_spreadsheet_made_into_numbers_draw_a_warning(tmp_path):
    assert "ids such as 7.0" in read(tmp_path, f"id,url\n7.0,{STILL}\n").warnings[0]


@pytest.mark.parametrize(("other", "login"), [("Pwd", ("ana", "x")), ("Pass", None)])
def test_a_user_is_a_login_only_beside_a_password(tmp_path, other, login):
    assert read(tmp_path, f"id,url,User,{other}\na,{STILL},ana,x\n").cameras["a"].login() == login


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_password_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "secret").write_text("clé 7\r\n", encoding)
    inventory = read(tmp_path, f"id,url,username,password_file\na,{STILL},ana,secret\n")
    assert inventory.cameras["a"].login() == ("ana", "clé 7")


def test_files_and_headers_from_a_list(tmp_path):
    text = f"id,url,ca_file,headers,alerts,simulated\na,{STILL},ca.pem,Referer: x | X-Key: y,No,TRUE\n"
    camera = read(tmp_path, text).cameras["a"]
    assert (camera.ca_file, camera.headers) == (tmp_path / "ca.pem", {"Referer": "x", "X-Key": "y"})
    assert (camera.alerts, camera.simulated) == (False, True)


def test_a_list_over_a_limit_is_refused_without_reading_on(tmp_path):
    with pytest.raises(TableError, match="limit of 50000 cameras"):
        read(tmp_path, "id,url\n" + "a,b\n" * 50_001 + '"never closed')
    with (path := tmp_path / "big.csv").open("wb") as file:
        file.truncate(10**8)
    with pytest.raises(TableError, match="limit of 64 MiB"):
        read_inventory(path)
