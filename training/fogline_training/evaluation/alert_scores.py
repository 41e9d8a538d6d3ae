"""Scores alerts, as they stood at each picture of an archive, against its labels."""

import itertools
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fogline_training.data.label import Span

FRAMES_IN_AN_EVENT = 3
CLEAR_OVER_M, MIST_UNDER_M, CLEAR_OF_MIST_S = 2000, 1000, 600
_LONGEST_GAP_S = 1800  # Beyond it, the camera was not being watched.


class Watched(NamedTuple):
    time_s: float
    span_m: Span | None
    alert_id: str | None


@dataclass
class AlertScores:
    events: int = 0
    delays_s: list[float] = field(default_factory=list)  # Of each event that was caught.
    event_frames: int = 0
    event_frames_alerted: int = 0
    clear_frames: int = 0
    clear_frames_alerted: int = 0
    alerts: int = 0
    false_alerts: int = 0
    camera_days: float = 0


def alert_scores(cameras: Iterable[Sequence[Watched]], fog_under_m: int) -> AlertScores:
    """Each camera's frames come in order of time."""
    scores = AlertScores()
    for frames in cameras:
        for spell in _spells(frames):
            scores.camera_days += (spell[-1].time_s - spell[0].time_s) / 86_400
            for is_fog, run in itertools.groupby(spell, lambda frame: _is_under(frame, fog_under_m)):
                if is_fog and len(event := list(run)) >= FRAMES_IN_AN_EVENT:
                    _add_event(scores, event)
        _add_false_alerts(scores, frames, max(MIST_UNDER_M, fog_under_m))
    return scores


def _spells(frames: Sequence[Watched]) -> Iterator[Sequence[Watched]]:
    gaps_s = (later.time_s - earlier.time_s for earlier, later in itertools.pairwise(frames))
    starts = [place for place, gap_s in enumerate(gaps_s, 1) if gap_s > _LONGEST_GAP_S]
    return (frames[start:end] for start, end in itertools.pairwise([0, *starts, len(frames)]))


def _is_under(frame: Watched, limit_m: int) -> bool:
    return frame.span_m is not None and frame.span_m[0] < limit_m and frame.span_m[1] <= limit_m


def _add_event(scores: AlertScores, event: Sequence[Watched]) -> None:
    alerted = [frame for frame in event if frame.alert_id]
    scores.events += 1
    scores.event_frames += len(event)
    scores.event_frames_alerted += len(alerted)
    scores.delays_s += [frame.time_s - event[0].time_s for frame in alerted[:1]]


def _add_false_alerts(scores: AlertScores, frames: Sequence[Watched], mist_under_m: int) -> None:
    misty_s = [frame.time_s for frame in frames if _is_under(frame, mist_under_m)]
    labelled, justified = set(), set()
    for frame in frames:
        next_misty = bisect_left(misty_s, frame.time_s - CLEAR_OF_MIST_S)
        if next_misty < len(misty_s) and misty_s[next_misty] <= frame.time_s + CLEAR_OF_MIST_S:
            justified.add(frame.alert_id)
        elif frame.span_m:
            labelled.add(frame.alert_id)
            if frame.span_m[0] > CLEAR_OVER_M:
                scores.clear_frames += 1
                scores.clear_frames_alerted += frame.alert_id is not None
    scores.alerts += len({frame.alert_id for frame in frames} - {None})
    scores.false_alerts += len(labelled - justified - {None})
