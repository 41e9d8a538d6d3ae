"""CAP messages, each checked against the OASIS schema."""

from datetime import datetime, timedelta
from xml.etree import ElementTree

import capvalidator
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline.alerts.place import Place, PlacedEvent
from fogline.config.settings import Settings
from fogline.outputs.formats import cap
from tests.support.events import raised

NOON = datetime.fromisoformat("2026-12-03T20:00:00.839+08:00")
FIRST = raised(id="a1", time=NOON, raised_at=NOON)
PLACE = Place(route="G42", km=118.5, latitude=31.5, longitude=-0.00001)


def fields(event, life=(), place=PLACE, simulated=False, **chosen):
    text = cap.alert(PlacedEvent.of(event, place, simulated), life, Settings(**chosen))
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


def test_only_a_camera_marked_as_simulated_is_a_test():
    message = fields(FIRST, simulated=True)
    assert (message["status"], message["headline"][:9]) == ("Test", "SIMULATED")
    assert fields(raised("simulated-km3"))["status"] == "Actual"


@pytest.mark.parametrize(
    ("reason", "headline", "description"),
    [
        ("offline: it has moved", "when last reported", "about 67 m, and cannot see now."),
        ("no recent picture", "when last reported", "about 67 m, and cannot see now."),
        (
            "camera moved; fog confirmed by Wei",
            "(seen by an operator)",
            "suggests a visibility of about 67 m.",
        ),
        ("camera moved", "when last reported", "has since been turned to another view."),
        ("only one picture shows it", "(not yet confirmed)", "No second picture has confirmed it yet."),
        ("the view shows fog only under 300 m", "when last reported", "cannot show whether that has lifted."),
        ("something new", "(not confirmed)", "That is not confirmed now."),
    ],
)
def test_an_unconfirmed_alert_is_worded_by_its_reason(reason, headline, description):
    message = fields(raised(confirmed=False, reason=reason))
    assert (message["msgType"], message["certainty"]) == ("Alert", "Likely")
    assert message["headline"] == f"Fog, visibility under 100 m {headline}: G42 km 118.5, k1"
    assert message["description"].endswith(description)
    assert "Wei" not in str(message)


@given(
    st.sampled_from(["raised", "changed", "cleared"]),
    st.booleans(),
    st.sampled_from([40, 99, 100, 101, 2000]),
    st.sampled_from([None, "offline: x", "camera moved", "only one picture shows it", "cleared by hand"]),
)
def test_only_a_figure_under_the_limit_is_the_fogs_and_only_evidence_is_an_all_clear(
    kind, confirmed, visibility_m, reason
):
    event = raised(id="a1", kind=kind, confirmed=confirmed, visibility_m=visibility_m, reason=reason)
    text = cap.alert(PlacedEvent.of(event, None, False), [], Settings()).decode()
    is_the_fogs = kind != "cleared" and visibility_m < event.below_m
    assert (f"about {visibility_m} m" in text, f"<value>{visibility_m}<" in text) == (is_the_fogs,) * 2
    assert ("The camera shows fog" in text) == (is_the_fogs and confirmed)
    assert ("AllClear" in text) == ("has lifted:" in text) == (kind == "cleared" and confirmed)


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
    message = fields(raised(advice=text), place=PLACE.model_copy(update={"name": text}))
    assert len(message["headline"]) <= 160
    assert (message["instruction"] or "") == text.translate(dict.fromkeys([0, 0x1B, 0xFFFF], "\ufffd"))
