import av

from fogline.cameras.camera import Camera
from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError
from fogline_models.media.frames import Frame
from tests.support import clips


def test_a_frozen_picture_with_vivid_lights_is_frozen():
    pixels = clips.road(clips.CLEAR_M).copy()
    for left in range(20, 460, 37):
        pixels[100:130, left : left + 14] = (0, 0, 255)
    frame = Frame.from_video(av.VideoFrame.from_ndarray(pixels).reformat(format="yuv420p"))
    sampling = Sampling(Camera(id="k1", url="rtsp://host/a", interval_s=2), 128)
    for now in range(0, 30, 2):
        sampling.see_keyframe(now, lambda: frame, 50_000)
        taken = sampling.take(frame, now)
    assert isinstance(taken, CaptureError)
