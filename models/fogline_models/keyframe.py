"""Decodes a keyframe without its neighbours."""

from typing import Any

import av


def decoded_alone(codec: av.VideoCodecContext, keyframe: "av.Packet[Any]") -> av.VideoFrame | None:
    """The codec is left ready for any other keyframe, even after an FFmpegError."""
    try:
        frames = codec.decode(keyframe) + codec.decode(None)  # A codec may hold a frame back until drained.
    finally:
        codec.flush_buffers()
    return frames[-1] if frames else None
