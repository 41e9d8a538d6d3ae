import contextlib

import av
import numpy as np
import pytest

from fogline_models.errors import NotAPictureError, PictureError
from fogline_models.media.videos import sampled_frames


def counting_clip(path, keyframe_every, codec="libx264", **container_options):
    """Ten seconds at 10 frames a second; each frame's brightness is twice its number."""
    with av.open(path, "w", options=container_options) as container:
        options = {"g": str(keyframe_every), "keyint_min": str(keyframe_every), "sc_threshold": "0"}
        stream = container.add_stream(codec, 10, options, width=96, height=64)
        for number in range(100):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((64, 96, 3), 2 * number, np.uint8), "rgb24"))
            )
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts", "clip.h264", "12:30 clip.mp4"])
@pytest.mark.parametrize("keyframe_every", [10, 1000])
def test_frames_come_at_the_interval_however_rare_keyframes_are(name, keyframe_every, tmp_path):
    sampled = list(sampled_frames(counting_clip(tmp_path / name, keyframe_every), 2))
    assert [offset_s for offset_s, _ in sampled] == pytest.approx([0, 2, 4, 6, 8])
    assert [frame.rgb(32, 32).mean() for _, frame in sampled] == pytest.approx([0, 40, 80, 120, 160], abs=4)


@pytest.mark.parametrize("keyframe_every", [10, 1000])
def test_a_video_that_stops_short_is_reported(keyframe_every, tmp_path):
    path = counting_clip(tmp_path / "clip.mp4", keyframe_every, movflags="faststart")
    path.write_bytes(path.read_bytes()[:-600])
    with pytest.raises(PictureError, match="truncated"):
        list(sampled_frames(path, 2))


def test_a_playlist_is_not_followed(tmp_path):
    counting_clip(tmp_path / "clip.ts", 10)
    playlist = tmp_path / "list.m3u8"
    playlist.write_text("#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\nclip.ts\n#EXT-X-ENDLIST\n")
    with pytest.raises(NotAPictureError):
        list(sampled_frames(playlist, 2))


@pytest.mark.parametrize("keyframe_every", [10, 1000])
@pytest.mark.parametrize("starts_s", [(0, 0, 0), (500, 0, 9000)])
def test_joined_recordings_are_read_to_the_end(keyframe_every, starts_s, tmp_path):
    parts = [
        counting_clip(tmp_path / "part.ts", keyframe_every, output_ts_offset=str(start_s)).read_bytes()
        for start_s in starts_s
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    sampled = list(sampled_frames(path, 5))
    assert [offset_s for offset_s, _ in sampled] == pytest.approx([0, 5, 10, 15, 20, 25], abs=0.25)
    assert [frame.rgb(32, 32).mean() for _, frame in sampled] == pytest.approx([0, 100] * 3, abs=8)


def test_an_unknown_codec_is_named(tmp_path):
    path = counting_clip(tmp_path / "clip.avi", 10, "mpeg4")
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"QQQQ"))
    with pytest.raises(PictureError, match="codec"):
        list(sampled_frames(path, 2))


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts", "clip.avi"])
def test_a_damaged_video_gives_frames_or_a_picture_error(name, tmp_path):
    whole, random = counting_clip(tmp_path / name, 10).read_bytes(), np.random.default_rng(0)
    graded = 0
    for _ in range(25):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.integers(-700, 700, 4)] = random.integers(0, 256, 4)
        (tmp_path / name).write_bytes(data.tobytes())
        with contextlib.suppress(PictureError):
            graded += sum(
                frame.rgb(8, 8).shape == (8, 8, 3) for _, frame in sampled_frames(tmp_path / name, 5)
            )
    assert graded
