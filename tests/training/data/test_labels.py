from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from fogline_models.errors import FoglineError
from fogline_models.media.regions import Framing
from fogline_training.data.joining import Joining, join_labels
from fogline_training.data.label import Label
from fogline_training.data.sensor_log import read_sensor_log
from fogline_training.data.sources import is_labelled, read_labels, write_labels
from fogline_training.data.times import TimeColumn, time_in_name

at = datetime.fromisoformat


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def spans(data):
    return {label.path.name: label.span_m for label in read_labels(data).usable}


def test_a_csv_gives_metres_grades_or_levels_and_names_its_bad_rows(tmp_path):
    rows = "a,140,,\nb,,3,\nc,,,Poor\nd,,,1\ne,-999,,\nf,,7,\na,900,,\n"
    (tmp_path / "labels.csv").write_text("file,visibility_m,grade,level\n" + rows)
    assert spans(tmp_path) == {"a": (140, 140), "b": (100, 200), "c": (15, 200), "d": (1000, 20_000)}
    assert [fault.split(", ")[1][:6] for fault in read_labels(tmp_path).faults] == [
        "line 6",
        "line 7",
        "line 8",
    ]


def test_folders_and_the_papers_names_are_labels(tmp_path):
    touch(tmp_path, "1/a.jpg", "Grade 4/k9/b.jpg", "500-1000 m/c.jpg", "good/d.jpg", "435 Level 3.png")
    expected = {"a.jpg": (15, 50), "b.jpg": (200, 500), "c.jpg": (500, 1000), "d.jpg": (1000, 20_000)}
    assert spans(tmp_path) == expected | {"435 Level 3.png": (15, 200)}
    assert {label.camera for label in read_labels(tmp_path).usable} == {None, "k9"}


def test_folders_of_cameras_or_dates_are_not_labels(tmp_path):
    assert not is_labelled(touch(tmp_path, "k1/a.jpg", "03-12/b.jpg", "118/c.jpg"))


def test_folders_that_are_bare_numbers_may_be_cameras_so_it_asks(tmp_path):
    assert is_labelled(touch(tmp_path, "1/a.jpg", "2/b.jpg", "3/c.jpg"))
    with pytest.raises(FoglineError, match="are the folders 1, 2, 3 fog grades or cameras"):
        read_labels(tmp_path)


def test_a_number_inside_a_grade_is_a_camera(tmp_path):
    [label] = read_labels(touch(tmp_path, "grade 2/5/a.jpg")).usable
    assert (label.grade, label.camera) == (2, "5")


def test_framing_and_verdict_are_read_and_written_back(tmp_path):
    rows = "a,90,0 0.2 1 1,0 0 0.5 0.1|0 0.9 1 1,Confirmed\nb,90,,,\nc,90,0 0 2 1,,\n"
    (tmp_path / "labels.csv").write_text("file,visibility_m,roi,masks,verdict\n" + rows)
    labels = read_labels(tmp_path)
    framing = Framing((0, 0.2, 1, 1), ((0, 0, 0.5, 0.1), (0, 0.9, 1, 1)))
    assert [(each.framing, each.confirmed) for each in labels.usable] == [(framing, True), (Framing(), False)]
    assert "line 4: roi is not a box" in labels.faults[0]
    write_labels(tmp_path / "out.csv", labels.usable)
    assert read_labels(tmp_path / "out.csv").usable == labels.usable


def test_written_labels_read_back_and_hold_no_formula(tmp_path):
    labels = [
        Label(
            path=tmp_path / "=cmd().jpg", span_m=(140, 140), camera="@k1", time=at("2026-12-03T05:41+08:00")
        ),
        Label(path=tmp_path / "a, b.jpg", span_m=(200, 1000)),
    ]
    write_labels(tmp_path / "out.csv", labels)
    assert read_labels(tmp_path / "out.csv").usable == labels
    assert "./=cmd().jpg,140,'@k1," in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    "cell",
    [
        "2026-12-13 17:41",
        "13/12/2026 17:41:00",
        "12/13/26 5:41 PM",
        "13.12.2026 17:41",
        "2026/12/13 17:41",
        "13 Dec 2026 17:41",
        "202612131741",
        "46369.736806",
        "46369 17:41",
        "2026121317:41",
    ],
)
def test_times_as_spreadsheets_spell_them(cell):
    assert TimeColumn([cell], "log").read(cell) == at("2026-12-13 17:41")


def test_the_column_settles_day_and_month_or_says_that_it_cannot():
    assert TimeColumn(["03/04/2026 10:00", "13/04/2026 10:00"], "log").read("03/04/2026 10:00").month == 4
    assert TimeColumn(["03/04/2026 10:00"], "log", day_first=False).read("03/04/2026 10:00").month == 3
    with pytest.raises(FoglineError, match="03/04/2026 may have its day or its month first"):
        TimeColumn(["03/04/2026 10:00"], "log")


@pytest.mark.parametrize("cell", ["17:41", "2026-12-13", "13 Dec 17:41", "2026/12/13 17:41 CST", "soon"])
def test_half_a_time_is_not_guessed_at(cell):
    with pytest.raises(ValueError, match=r"not a date|no year|differs between countries"):
        TimeColumn([cell], "log").read(cell)


@given(
    st.datetimes(at("2002-01-01"), at("2032-01-01")).map(lambda each: each.replace(microsecond=0)),
    st.sampled_from(
        ["k118_%Y%m%d_%H%M%S.jpg", "cam2020_%Y-%m-%d %H.%M.%S.png", "%Y/%m/%d/%H%M%S.jpg", "%Y%m%dT%H%M%S"]
    ),
)
def test_a_time_is_found_in_a_name(time, pattern):
    assert time_in_name(time.strftime(pattern)) == time


def join(folder, log, units=None, **how):
    (folder / "log.csv").write_text(log)
    sensor = read_sensor_log(folder / "log.csv", units, None)
    labels = join_labels(folder, sensor, Joining(300, **how))
    return {label.path.name: label.measured_m for label in labels.usable}, sensor.faults + labels.faults


def test_frames_take_the_nearest_measurement_and_the_rest_are_reported(tmp_path):
    touch(tmp_path, "20261203_0541.jpg", "20261203_0549.jpg", "20261203_0700.jpg", "untimed.jpg")
    log = "Date;Time;MOR (km)\n03.12.2026;05:50;>2\n03.12.2026;05:40;0,14\n03.12.2026;05:45;-99\n"
    matched, faults = join(tmp_path, log)
    assert matched == {"20261203_0541.jpg": 140, "20261203_0549.jpg": 2000}
    assert [fault.rsplit(": ", 1)[1] for fault in faults] == [
        "MOR (km) is -99, which is no measurement",
        "the nearest measurement is 4200 s away",
        "no time in its name or its EXIF",
    ]


@pytest.mark.parametrize(("units", "metres"), [("m", 5), ("km", 5000), ("miles", 8047), ("feet", 2)])
def test_units(tmp_path, units, metres):
    matched, _ = join(touch(tmp_path, "20261203_0541.jpg"), "time,visibility\n2026-12-03 05:41,5\n", units)
    assert list(matched.values()) == [metres]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("time,visibility\n2026-12-03 05:41,5\n", "give --units"),
        ("time,vis_m\n2026-12-03 05:41Z,5\n", "give --timezone"),
    ],
)
def test_what_cannot_be_known_is_asked_for(tmp_path, log, cause):
    with pytest.raises(FoglineError, match=cause):
        join(touch(tmp_path, "20261203_0541.jpg"), log)


def test_local_exif_times_meet_a_log_in_utc_but_not_in_the_repeated_hour(tmp_path):
    for name, stamp in {"summer.jpg": "2026:07:01 07:00:00", "repeated.jpg": "2026:10:25 02:30:00"}.items():
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
        Image.new("RGB", (64, 64)).save(tmp_path / name, exif=exif)
    log = "Time (UTC),Visibility (m)\n2026-07-01 05:00,90\n2026-07-01 07:00,900\n2026-10-25 00:30,50\n"
    matched, [fault] = join(tmp_path, log, frames_zone=ZoneInfo("Europe/Berlin"))
    assert matched == {"summer.jpg": 90}
    assert "change of the clocks" in fault


def test_each_camera_takes_its_own_sensor(tmp_path):
    touch(tmp_path, "k1/a_20261203_0541.jpg", "K2/b_20261203_0541.jpg", "k3/c_20261203_0541.jpg")
    matched, [fault] = join(tmp_path, "camera,time,vis_m\nk1,2026-12-03 05:41,90\nk2,2026-12-03 05:41,900\n")
    assert matched == {"a_20261203_0541.jpg": 90, "b_20261203_0541.jpg": 900}
    assert "nothing for the camera k3" in fault


@pytest.mark.parametrize("cell", ['"2,500"', "2500 m", ">2500", "2 500", "2500.0"])
def test_metres_as_spreadsheets_spell_them(tmp_path, cell):
    (tmp_path / "labels.csv").write_text(f"file,visibility_m\na,{cell}\n")
    assert spans(tmp_path) == {"a": (2500, 2500)}


@pytest.mark.parametrize(
    ("cell", "units", "metres"), [("<50", "m", 49), ("M1/4", "miles", 401), ("1 1/2SM", "miles", 2414)]
)
def test_the_densest_fog_is_read_as_sensors_write_it(tmp_path, cell, units, metres):
    log = f"Date,Time (UTC),vis\n2026-12-03,05:36,9\n2026-12-03,05:40,{cell}\n"
    matched, _ = join(touch(tmp_path, "2026-12-03T004000-0500.jpg"), log, units)
    assert list(matched.values()) == [metres]


@pytest.mark.parametrize("rows", ["2026-12-03 05:40,0\n", "2026-12-03 05:40,80\n2026-12-03 05:40,700\n"])
def test_a_frame_beside_a_failed_measurement_borrows_no_other(tmp_path, rows):
    matched, faults = join(touch(tmp_path, "20261203_0540.jpg"), "time,vis_m\n2026-12-03 05:36,900\n" + rows)
    assert not matched
    assert "no single measurement" in faults[-1]


def test_several_stations_are_not_merged(tmp_path):
    with pytest.raises(FoglineError, match="more than one station"):
        join(tmp_path, "station,valid,vsby\nA,2026-12-03 05:40,10\nB,2026-12-03 05:41,0.12\n", "miles")


def test_a_name_that_is_not_text_is_reported(tmp_path):
    _, [fault] = join(touch(tmp_path, "stra\udcdfe_20261203_0540.jpg"), "time,vis_m\n2026-12-03 05:40,90\n")
    assert "not UTF-8" in fault


@pytest.mark.parametrize("name", ["fog/a.jpg", "labels.csv"])
def test_labels_that_are_not_understood_do_not_pass_for_clear_stills(tmp_path, name):
    (touch(tmp_path, name) / name).write_text("file,Visibility (km)\na.jpg,0.1\n")
    assert is_labelled(tmp_path)
    with pytest.raises(FoglineError, match=r"needs a header line|no labelled pictures"):
        read_labels(tmp_path)
