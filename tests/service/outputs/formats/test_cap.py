"""CAP messages, each checked against the OASIS schema."""

from datetime import datetime, timedelta
from xml.etree import ElementTree

import capvalidator
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.outputs.formats import cap
from tests.support.events import raised

NOON = datetime.fromisoformat("2026-12-03T20:00:00.839+08:00")
FIRST = raised(id="a1", time=NOON, raised_at=NOON)
CAMERA = Camera(id="k1", url="rtsp://127.0.0.1/a", route="G42", km=118.5, latitude=31.5, longitude=-0.00001)


def fields(event, life=(), camera=CAMERA, **chosen):
    text = cap.alert(event, life, camera, Settings(**chosen))
    check = capvalidator.check_schema(text)
    assert check.passed, check.message
    return {each.tag.partition("}")[2]: each.text for each in ElementTree.fromstring(text).iter()}


def lived(*kinds):
    life = [FIRST]
    for kind in kinds:
        life.append(life[-1].followed_by(kind, life[-1].time + timedelta(seconds=1)))
    return life


def test_an_alert_is_raised_updated_and_cancelled_with_references():
    life = lived("changed", "cleared")
    first, update, cancel = (fields(event, life, cap={"sender": "fog@roads.example"}) for event in life)
    assert [each["msgType"] for each in (first, update, cancel)] == ["Alert", "Update", "Cancel"]
    assert (first["status"], first["sent"]) == ("Actual", "2026-12-03T12:00:00-00:00")
    assert (first["areaDesc"], first["circle"]) == ("G42 km 118.5, k1", "31.500000,-0.000010 1")
    assert (first["instruction"], first["certainty"]) == ("Limit speed to 40 km/h", "Observed")
    assert "references" not in first
    assert cancel["references"].split() == [
        f"fog@roads.example,{each['identifier']},{each['sent']}" for each in (first, update)
    ]
    assert (cancel["responseType"], cancel["urgency"]) == ("AllClear", "Past")
    assert "instruction" not in cancel


def test_references_are_bounded_and_keep_the_first_message_even_if_the_stream_has_not():
    life = lived(*["changed"] * 300)
    references = [each.split(",")[1] for each in fields(life[-1], life[5:])["references"].split()]
    assert references == ["a1_1", *(f"a1_{number}" for number in range(201, 301))]


def test_a_blind_camera_lowers_the_certainty_and_an_unconfirmed_end_is_no_all_clear():
    blind = FIRST.followed_by("changed", NOON, confirmed=False, reason="offline: 10.0.0.5")
    ended = blind.followed_by("cleared", NOON, reason="cleared by hand: says Wei")
    held, withdrawn = fields(blind), fields(ended)
    assert (held["certainty"], held["instruction"]) == ("Likely", FIRST.advice)
    assert (withdrawn["responseType"], withdrawn["certainty"]) == ("Monitor", "Unknown")
    assert withdrawn["headline"].startswith("Fog alert withdrawn, visibility unknown")
    assert "fog may remain" in withdrawn["description"]
    assert not any(private in str([held, withdrawn]) for private in ("Wei", "10.0.0.5"))


def test_a_simulated_camera_is_never_actual_even_once_it_is_removed():
    message = fields(raised("simulated-km3"), camera=None)
    assert message["status"] == "Test"
    assert message["headline"].startswith("SIMULATED")


@pytest.mark.parametrize(
    ("names", "chosen", "expected"),
    [
        ("abc", {}, "Moderate Severe Extreme"),
        ("ab", {}, "Moderate Severe"),
        ("abcde", {"a": "Minor"}, "Minor Severe Severe Severe Extreme"),
    ],
)
def test_an_authoritys_own_severities_are_mapped(names, chosen, expected):
    steps = [{"below_m": 500 - 50 * index, "severity": name} for index, name in enumerate(names)]
    events = [raised(severity=name, severity_number=number) for number, name in enumerate(names, 1)]
    messages = [fields(each, alerts={"steps": steps}, cap={"severities": chosen}) for each in events]
    assert [each["severity"] for each in messages] == expected.split()


@settings(max_examples=30)
@given(st.text(st.sampled_from("<>&\"']\x00\x1b\uffff\n雾a"), max_size=200))
def test_any_name_or_advice_stays_text(text):
    message = fields(raised(advice=text), camera=CAMERA.model_copy(update={"name": text}))
    assert len(message["headline"]) <= 160
    assert (message["instruction"] or "") == text.translate(dict.fromkeys([0, 0x1B, 0xFFFF], "\ufffd"))
