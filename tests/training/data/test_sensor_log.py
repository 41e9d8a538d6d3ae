from datetime import datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from typer.testing import CliRunner

from fogline.cli import app
from fogline_models.errors import FoglineError
from fogline_training.data.joining import Joining, join_labels
from fogline_training.data.sensor_log import read_sensor_log
from fogline_training.data.sources import read_labels

SIX, SEVEN = datetime.fromisoformat("2026-01-14 06:00"), datetime.fromisoformat("2026-01-14 07:00")


def read(tmp_path, text, units=None, **given):
    (tmp_path / "log.txt").write_text(text)
    return read_sensor_log(tmp_path / "log.txt", units, None, given)


def metres(log):
    return [metres for _, metres in log.by_camera[None]]


LOGS = {
    "Campbell": (
        '"TOA5","Pass","CR300","77","CR300.Std.10","CPU:a.CR300","1","Hourly"\n'
        '"TIMESTAMP","RECORD","Batt_Min","PWD_Vis_Avg"\n"TS","RN","Volts","km"\n"","","Min","Avg"\n'
        '"2026-01-14 06:00:00",45001,12.9,0.32\n"2026-01-14 07:00:00",45002,12.9,4.8\n'
    ),
    "DWD": "STATIONS_ID;MESS_DATUM;QN_8;V_VV_I;V_VV;eor\n"
    " 7;2026011406; 1; I; 320;eor\n 7;2026011407; 1; I;4800;eor\n",
    "ISD": 'STATION,DATE,CIG,VIS\n1,2026-01-14T06:00:00,"00030,1,9,N","000320,1,N,1"\n'
    '1,2026-01-14T07:00:00,"22000,1,9,N","004800,5,9,9"\n',
    "METAR in a column": "station,valid,vsby,report\n"
    "EXAA,2026-01-14 06:00,0.2,EXAA 140600Z VRB01KT 0320 R09/0400 FG XYZ\n"
    "EXAA,2026-01-14 07:00,3,METAR EXAA 140700Z 27004KT 4800 0900N BR TEMPO 0300 RMK VIS 1/4\n",
    "METAR lines": "# Reports\n202601140600 METAR EXAA 140600Z 00000KT 0320 FG=\n"
    "2026/01/14 07:00\nEXAA 140700Z 00000KT 4800 BR\n",
    "a unit line under details": "# STATION: P1\n# LATITUDE: 44.1\nStation_ID,Date_Time,visibility_set_1\n"
    ",,Feet\nP1,01/14/2026 06:00,1050\nP1,01/14/2026 07:00,15748\n",
    "date and hhmm": "Day,Time,Visibility [m],Visibility flag\n20260114,600,320,1\n20260114,0700,4800,2\n",
    "parts of a date": "Year,Month,Day,Hour,Vis (km)\n2026,1,14,6,0.32\n2026,1,14,7,4.8\n",
    "German": "Datum;Uhrzeit;Sichtweite in km\n14.01.2026;06:00;0,32\n14.01.2026;7:00;4,8\n",
    "spaces": "Date       Time   MOR_1A\n2026-01-14 06:00   320\n2026-01-14 07:00  4800\n",
    "Chinese": "时间,能见度(米)\n2026年1月14日 06:00,320\n2026年1月14日7:00,4800\n",
    "units in cells": "When,Visibility\n2026-01-14 06:00,320 m\n2026-01-14 07:00,4.8 km\n",
    "a column of units": "time,visibility,unit\n2026-01-14 06:00,0.32,km\n2026-01-14 07:00,4.8,km\n",
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_is_read_as_its_logger_writes_it(tmp_path, kind):
    log = read(tmp_path, LOGS[kind])
    assert (log.by_camera[None], log.faults) == ([(SIX, 320), (SEVEN, 4800)], [])
    assert log.utc_by_format == kind.startswith(("DWD", "ISD", "METAR"))


def test_am_and_pm_in_a_column_of_their_own(tmp_path):
    log = read(tmp_path, "Date,Time,AM/PM,vis_m\n2026-01-14,12:10,AM,90\n2026-01-14,1:10,PM,900\n")
    assert [(time.hour, metres) for time, metres in log.by_camera[None]] == [(0, 90), (13, 900)]


@pytest.mark.parametrize(
    ("header", "cell", "offset_h"),
    [("Time,Time zone", "UTC", 0), ("Time,TZ", "GMT+8", 8), ("Time (Z),n", "", 0)],
)
def test_a_zone_in_a_column_or_as_z(tmp_path, header, cell, offset_h):
    log = read(tmp_path, f"{header},vis_m\n2026-01-14 06:00,{cell},90\n")
    assert log.zone.utcoffset(None).total_seconds() == offset_h * 3600


def test_a_workbook_with_a_title(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [
        ["Visibility at the pass"],
        [],
        ["Date", "Time", "MOR (km)"],
        [SIX.date(), SIX.time(), 1.234],
    ]:
        workbook.active.append(row)
    workbook.save(tmp_path / "log.xlsx")
    assert read_sensor_log(tmp_path / "log.xlsx", None, None).by_camera[None] == [(SIX, 1234)]


def test_rival_columns_are_named_and_the_user_chooses(tmp_path):
    log = "CREATEDATE\tLOCALDATE (X)\tST\tST\tMOR_1A\tMOR_RAW\n"
    log += "2026-01-13 22:00\t2026-01-14 06:00\t\t\t250\t262\n"
    with pytest.raises(FoglineError, match="'MOR_1A' or 'MOR_RAW' could be visibility"):
        read(tmp_path, log)
    with pytest.raises(FoglineError, match=r"'CREATEDATE' or 'LOCALDATE \(X\)' could be time"):
        read(tmp_path, log, visibility="MOR_1A")
    assert read(tmp_path, log, visibility="mor_1a", time="LOCALDATE (X)").by_camera[None] == [(SIX, 250)]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("time,range\n2026-01-14 06:00,5\n", "no column for visibility; .* Unused columns: range$"),
        ("count,vis_m\n45001,5\n", "no column for time; "),
        ("time,vis_m\n06:00,5\n", "no column for date"),
        ("time,MOR\n2026-01-14 06:00,20\n", "give --units"),
        ("time,Visibility (0.1 km)\n2026-01-14 06:00,5\n", "give --units"),
        ("time,Visibility (tenths of miles)\n2026-01-14 06:00,5\n", "give --units"),
        ("time,Visibility in hundreds of metres\n2026-01-14 06:00,5\n", "give --units"),
        ("time,Visibility (nautical miles)\n2026-01-14 06:00,5\n", "give --units"),
        ("time,vis_m\n,km\n2026-01-14 06:00,5\n", "more than one unit"),
    ],
)
def test_an_error_names_only_what_is_missing(tmp_path, log, cause):
    with pytest.raises(FoglineError, match=cause):
        read(tmp_path, log)


def minutes(header, *cells):
    return header + "\n" + "".join(f'2026-01-14 06:{n:02},"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("time,vis_statute_mi", ["3/4", "10+", "M1/4", "1 1/2", "M"], [1207, 16_093, 401, 2414, None]),
        ("time,vis_m", ["-999", "99999", "NAN", "9999", "999"], [None, None, None, 9999, 999]),
        ("time,vis", ["999999,9,9,9", "000200,3,9,9", "000200,1,9,9"], [None, None, 200]),
        (
            "time,metar",
            [f"EXAA 140600Z AUTO 00000KT {vis} 01/01" for vis in ("////", "0000", "M1/4SM", "CAVOK", "9999")],
            [None, 49, 401, 10_000, 10_000],
        ),
        ("time,vis_m", [100, 0, 0, 25], [100, 24, 24, 25]),
        ("time,vis_m", ["65535", "32767", "150", "1.200", "160.934"], [None, None, 150, None, 161]),
        ("time,vis_m", ["45.000", "1200.000"], [45, 1200]),
        ("time,MOR_RAW", [60, 0, 70], [60, 59, 70]),
        ("time,vis_m", [0, 0, 60], [59, 59, 60]),
        ("time,vis_m", [8000, 0, 9000, 50], [8000, None, 9000, 50]),
        ("time,vis_m", [50, 0, 0, 0, 9000], [50, 49, None, None, 9000]),
    ],
)
def test_codes_and_the_ends_of_a_sensors_range(tmp_path, header, cells, expected):
    log = read(tmp_path, minutes(header, *cells))
    assert metres(log) == expected
    assert len(log.faults) == expected.count(None)


def test_stations_may_follow_each_other_or_each_have_a_camera(tmp_path):
    log = "station,time,vis_m\nA,2026-01-14 06:00,90\nB,2026-01-14 07:00,700\n"
    assert metres(read(tmp_path, log)) == [90, 700]
    log += "A,2026-01-14 08:00,80\n"
    with pytest.raises(FoglineError, match="--column camera=station"):
        read(tmp_path, log)
    assert read(tmp_path, log, camera="station").by_camera["B"] == [(SEVEN, 700)]


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("MESS_DATUM", "2026070110"),
        ("timeUTC", "2026-07-01 10:00"),
        ('"Date Time, GMT-05:00"', "2026-07-01 05:00"),
        ("Date/Time (LST)", "2026-07-01 11:00"),
    ],
)
def test_a_logs_zone_comes_from_its_header(tmp_path, header, stamp):
    (tmp_path / "20260701_1200.jpg").touch()
    log = read(tmp_path, f"{header},vis_m\n{stamp},90\n")
    [label] = join_labels(tmp_path, log, Joining(60, ZoneInfo("Europe/Berlin"))).usable
    assert label.measured_m == 90


def test_the_command_takes_a_column_and_says_what_it_assumed(tmp_path):
    (tmp_path / "20260114_0600.jpg").touch()
    (log := tmp_path / "log.txt").write_text("MESS_DATUM;Range\n2026011406;75\n")
    result = CliRunner().invoke(
        app, ["label", str(tmp_path), str(log), "--units=m", "--column=visibility=Range"]
    )
    assert "visibility: Range; time: MESS_DATUM" in result.stderr
    assert "taken as UTC too" in result.stderr
    assert [label.measured_m for label in read_labels(tmp_path).usable] == [75]
