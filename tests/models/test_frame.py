import io
import re
import struct
import zlib

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from fogline_models.errors import NotAPictureError, PictureError, PictureTooLargeError
from fogline_models.frame import Frame
from fogline_models.media import pictures
from fogline_training.synthetic.road_view import RoadView

PLAIN = RoadView(1, 320, 200).render(0, 400)
GREY = np.asarray(Image.fromarray(PLAIN).convert("L"))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def difference(data, expected):
    frame = Frame.from_bytes(data)
    assert (frame.height, frame.width) == expected.shape[:2]
    return np.abs(frame.rgb(64, 64).astype(int) - Frame.from_rgb(expected).rgb(64, 64)).mean()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[(kind, "RGB") for kind in pictures.FORMATS],
        *[(kind, "RGBA") for kind in ("PNG", "WEBP", "TIFF", "BMP")],
        *[(kind, "P") for kind in ("PNG", "BMP", "TIFF")],
        *[(kind, "CMYK") for kind in ("JPEG", "TIFF")],
    ],
)
def test_every_colour_mode_gives_the_plain_picture(kind, mode, tmp_path):
    data = saved(Image.fromarray(PLAIN).convert(mode, palette=Image.Palette.ADAPTIVE), kind)
    assert difference(data, PLAIN) < 2
    (tmp_path / "frame").write_bytes(data)
    assert pictures.is_picture(tmp_path / "frame")


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("pixels", [GREY[..., None], PLAIN], ids=["grey", "colour"])
def test_sixteen_bits_are_scaled_not_clipped(suffix, pixels):
    data = cv2.imencode(suffix, pixels[..., ::-1].astype(np.uint16) * 257)[1].tobytes()
    assert difference(data, np.ascontiguousarray(np.broadcast_to(pixels, PLAIN.shape))) == 0


@pytest.mark.parametrize("kind", pictures.FORMATS)
def test_grey_gives_three_equal_channels(kind):
    assert difference(saved(Image.fromarray(GREY), kind), np.dstack([GREY] * 3)) < 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_undone(kind, orientation, quarter_turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert difference(saved(Image.fromarray(np.rot90(PLAIN, quarter_turns)), kind, exif=exif), PLAIN) < 2


@pytest.mark.parametrize("kind", pictures.FORMATS)
def test_a_truncated_picture_is_named_as_such(kind):
    data = saved(Image.fromarray(PLAIN), kind)
    with pytest.raises(PictureError, match="truncated"):
        Frame.from_bytes(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}], ids=str)
def test_a_jpeg_may_lack_its_end_marker_but_no_picture_data(options):
    data = saved(Image.fromarray(PLAIN), "JPEG", **options)
    assert np.array_equal(Frame.from_bytes(data[:-2]).fitted(320), Frame.from_bytes(data).fitted(320))
    scan_starts = [found.start() for found in re.finditer(rb"\xff\xda", data)]
    for length in [*range(700, len(data) - 100, 397), *scan_starts]:
        with pytest.raises(PictureError, match="truncated"):
            Frame.from_bytes(data[:length])


def test_an_animated_gif_gives_its_last_frame():
    data = saved(Image.new("RGB", (320, 200)), "GIF", save_all=True, append_images=[Image.fromarray(PLAIN)])
    assert difference(data, PLAIN) < 2


def test_heic_is_refused_by_name_and_not_taken_for_video(tmp_path):
    (path := tmp_path / "photo").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(100))
    assert pictures.is_picture(path)
    with pytest.raises(NotAPictureError, match="HEIC"):
        Frame.from_file(path)


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (b"", PictureError, "empty"),
        (b"<html>camera offline</html>", NotAPictureError, "not a JPEG"),
        (saved(Image.new("RGB", (1, 1)), "PNG"), PictureError, "too small"),
    ],
    ids=["empty", "text", "tiny"],
)
def test_bad_input_names_its_cause(data, error, cause):
    with pytest.raises(error, match=cause):
        Frame.from_bytes(data)


def test_too_many_bytes_are_refused():
    with pytest.raises(PictureTooLargeError, match="64 MiB"):
        Frame.from_bytes(bytes(pictures.MAX_BYTES + 1))


@pytest.mark.parametrize("side", [8000, 11_000, 60_000])
@pytest.mark.filterwarnings("ignore")
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = saved(Image.new("L", (64, 64)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(PictureTooLargeError, match="megapixels"):
        Frame.from_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(pictures.FORMATS),
    st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=4),
)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_decodes_or_raises_a_picture_error(kind, damage):
    data = bytearray(saved(Image.fromarray(PLAIN[:48, :48]), kind))
    for place, value in damage.items():
        data[place % len(data)] = value
    try:
        frame = Frame.from_bytes(bytes(data))
    except PictureError:
        return
    assert frame.rgb(40, 40).shape == (40, 40, 3)


def test_a_large_jpeg_is_sharp_when_asked_for_at_full_size():
    stripes = np.zeros((1080, 1920, 3), np.uint8)
    stripes[:, ::2] = 255
    assert Frame.from_bytes(saved(Image.fromarray(stripes), "JPEG")).fitted(1920).std() > 100


@pytest.mark.parametrize(
    ("codec", "layout"), [("libx264", "yuv420p"), ("libx264", "yuvj420p"), ("mjpeg", "yuvj420p")]
)
def test_video_decoders_agree_with_the_source(codec, layout, tmp_path):
    path = str(tmp_path / "clip.mkv")
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, width=320, height=200, pix_fmt=layout, bit_rate=20_000_000)
        frame = av.VideoFrame.from_ndarray(PLAIN, "rgb24").reformat(
            format=layout, dst_color_range=2 if "j" in layout else 1
        )
        container.mux(stream.encode(frame) + stream.encode())
    with av.open(path) as container:
        frames = [
            Frame.from_video(next(container.decode(video=0))),
            Frame.from_bgr(cv2.VideoCapture(path).read()[1]),
        ]
    for each in frames:
        assert np.abs(each.rgb(64, 64).astype(int) - Frame.from_rgb(PLAIN).rgb(64, 64)).mean() < 2.5


def test_a_large_png_is_averaged_when_small_and_whole_when_asked_for():
    pixels = np.zeros((600, 3840, 3), np.uint8)
    pixels[:, ::2] = 200
    packed = io.BytesIO()
    Image.fromarray(pixels).save(packed, "PNG")
    frame = Frame.from_bytes(packed.getvalue())
    assert (frame.rgb(128, 128) == 100).all()
    assert np.array_equal(frame.rgb(frame.width, frame.height), pixels)
