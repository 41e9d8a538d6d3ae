import json

import pytest
from typer.testing import CliRunner

from fogline.cli import app
from fogline_models.errors import FoglineError
from fogline_training.evaluation.alert_scores import Watched, alert_scores
from tests.support import clips

STORY_M = [clips.CLEAR_M] * 4 + [clips.FOG_M] * 3 + [clips.CLEAR_M] * 5


@pytest.fixture
def replay(tmp_path):
    for metres in set(STORY_M):
        (tmp_path / f"{metres}.jpg").write_bytes(clips.road_jpeg(metres))

    def run(rows, *flags):
        (tmp_path / "labels.csv").write_text("\n".join(["file,camera,time,visibility_m", *rows]))
        return CliRunner().invoke(
            app, ["replay", str(tmp_path / "labels.csv"), *flags], catch_exceptions=False
        )

    return run


def rows(label=str, camera="k1"):
    times = (f"2026-12-03 {5 + number // 6:02}:{number % 6}0" for number in range(len(STORY_M)))
    return [f"{each}.jpg,{camera},{time},{label(each)}" for each, time in zip(STORY_M, times, strict=True)]


def alerts(result):
    return [json.loads(line)["alert"] is not None for line in result.stdout.splitlines()]


def test_ten_minute_snapshots_raise_on_the_first_foggy_one_and_clear_on_the_second_clear_one(replay):
    result = replay(rows()[::-1], "--json")
    assert alerts(result) == [False] * 4 + [True] * 4 + [False] * 4
    assert "1 of 1 (100.0%)" in result.stderr
    assert "alert" not in replay(rows()[:4]).stdout.split("Pictures")[0]
    assert "cleared" in replay(rows()).stdout


def test_labels_change_nothing_but_the_score(replay):
    honest, lying, blank = (replay(rows(label), "--json") for label in (str, lambda _: 30, lambda _: ""))
    assert honest.stdout == lying.stdout == blank.stdout
    assert len({honest.stderr, lying.stderr, blank.stderr}) == 3


def test_cameras_are_kept_apart(replay):
    clear = [row.replace(f"{clips.FOG_M}.jpg", f"{clips.CLEAR_M}.jpg") for row in rows(camera="k2")]
    both = alerts(replay(rows() + clear, "--json"))
    assert (both[::2], any(both[1::2])) == (alerts(replay(rows(), "--json")), False)


def test_a_bad_row_costs_only_itself(replay):
    result = replay([*rows(), rows()[0], "lost.jpg,k1,2026-12-03 09:00,", "60.jpg,k1,,60"], "--json")
    assert (result.exit_code, len(alerts(result))) == (1, len(STORY_M))
    assert all(cause in result.stderr for cause in ("this time above", "lost.jpg", "time is blank"))


def test_times_with_and_without_a_zone_are_refused(replay):
    with pytest.raises(FoglineError, match="some times have a zone"):
        replay([*rows(), "60.jpg,k1,2026-12-03T09:00:00Z,60"])


def test_the_score_counts_events_delays_and_false_alerts():
    story = [(9000, "false"), *[(9000, None)] * 2, (300, None), (300, "true"), (300, "true")]
    story += [(9000, "true"), (9000, "true"), *[(400, None)] * 3, (9000, None), (300, None), (300, None)]
    scores = alert_scores([[Watched(600 * n, (m, m), alert) for n, (m, alert) in enumerate(story)]], 500)
    assert (scores.events, scores.delays_s, scores.event_frames, scores.event_frames_alerted) == (
        2,
        [600],
        6,
        2,
    )
    assert (scores.alerts, scores.false_alerts, scores.clear_frames, scores.clear_frames_alerted) == (
        2,
        1,
        2,
        1,
    )
