import itertools

import av
import pytest

from fogline.alerts.reports import Sample, Trouble
from fogline.capture import hls
from tests.support import clips
from tests.support.servers import PASSWORD, MediaMtx, free_port
from tests.support.web import Reply

MASTER = "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{}\n"


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    """Twelve of half a keyframe gap each, so that every second one has no keyframe."""
    folder = tmp_path_factory.mktemp("hls")
    pictures = (clips.noisy(clips.road(clips.CLEAR_M, n // 4 % 3), n) for n in range(24))
    with av.open(clips.write_clip(folder / "all.ts", pictures, tuning="keyint=4")) as whole:
        packets = [packet for packet in whole.demux() if packet.size]
        for number, part in enumerate(itertools.batched(packets, 2, strict=True)):
            with av.open(folder / f"{number}.ts", "w") as segment:
                stream = segment.add_stream_from_template(whole.streams.video[0])
                for packet in part:
                    packet.stream = stream
                    segment.mux(packet)
    return [(folder / f"{number}.ts").read_bytes() for number in range(12)]


@pytest.fixture
def playlist(web, segments, monkeypatch):
    monkeypatch.setattr(hls, "_STALLED_AFTER_SEGMENTS", -2.5)  # 2.5 s

    def serve(sequence, step=2, session=0, before="", after=""):
        name = f"s{session}-{sequence}.ts"
        web.routes[f"/{name}"] = Reply(segments[sequence * step % 12])
        head = f"#EXTM3U\n#EXT-X-TARGETDURATION:1.0\n#EXT-X-MEDIA-SEQUENCE:{sequence}\n"
        return Reply(f"{head}{before}#EXTINF:1.0,\n{name}\n{after}".encode())

    return serve


@pytest.mark.parametrize("variant", ["mpegts", "lowLatency"])
def test_hls(tmp_path, clear_clip, watch, variant):
    port = free_port()
    served = {"hls": True, "hlsAddress": f"127.0.0.1:{port}", "hlsVariant": variant, "hlsAlwaysRemux": True}
    with MediaMtx(tmp_path, {"road": clear_clip}, **served):
        camera = watch(f"http://127.0.0.1:{port}/road/index.m3u8", username="cam", password=PASSWORD)
        assert camera.until(Sample, most=5).reader == "hls"
        assert isinstance(camera.next(), Sample)
        assert camera.facts.size == "480x272"


def test_segments_without_a_keyframe_and_a_fractional_target_duration_are_no_trouble(web, watch, playlist):
    sequences = itertools.count()
    web.routes["/list"] = lambda _: playlist(next(sequences), step=1)
    camera = watch(web.url("/list"), interval_s=0.2)
    assert [type(camera.next()) for _ in range(3)] == [Sample] * 3


def test_a_session_that_ends_is_started_again_with_no_trouble(web, watch, playlist):
    sequences, sessions = itertools.count(), itertools.count()

    def master(_):
        answers, name = itertools.count(), f"chunklist_w{next(sessions)}"
        web.routes[f"/{name}"] = lambda _: (
            playlist(next(sequences)) if next(answers) < 2 else Reply(status=403)
        )
        return Reply(MASTER.format(name).encode())

    web.routes["/master"] = master
    camera = watch(web.url("/master"), interval_s=0.2, username="cam", password=PASSWORD)
    assert [type(camera.next()) for _ in range(5)] == [Sample] * 5
    assert next(sessions) >= 3


def test_no_kind_of_dead_stream_gives_a_picture(web, watch, playlist):
    caches, sessions = itertools.cycle([7, 8]), itertools.count()
    ended = {"before": "#EXT-X-PROGRAM-DATE-TIME:2026-11-02T05:00:00Z\n", "after": "#EXT-X-ENDLIST\n"}
    web.routes["/stopped"] = lambda _: playlist(7)
    web.routes["/caches"] = lambda _: playlist(next(caches))
    web.routes["/sessions"] = lambda _: playlist(7, session=next(sessions))
    web.routes["/ended"] = lambda _: playlist(7, **ended)
    for camera in [watch(web.url(path)) for path in list(web.routes)]:
        assert isinstance(first := camera.next(), Trouble)
        assert (first.state, first.detail[:12]) == ("stale", "the playlist")


def test_a_stream_that_dies_stays_dead_through_a_restart_and_returns_when_it_advances(web, watch, playlist):
    sequences = itertools.chain(range(5), itertools.cycle([3, 4]))
    web.routes["/list"] = lambda _: playlist(next(sequences))
    before = watch(web.url("/list"), interval_s=0.2)
    before.until(Sample)
    before.until(Trouble, state="stale")
    before.feed.stop()
    after = watch(web.url("/list"), interval_s=0.2, record=before.feed.record)
    assert isinstance(after.next(), Trouble)
    sequences = itertools.count()  # As when its encoder restarts.
    assert after.until(Sample).reader == "hls"
