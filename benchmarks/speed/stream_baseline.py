"""The OpenCV loops that fogline's cameras are measured against, a thread for each camera."""

import itertools
import os
import random
import sys
import threading
import time

import cv2
import httpx
import numpy as np

from benchmarks.speed.baseline_networks import BaselineNetworks

_EARLY_S = 0.3  # Or a keyframe that comes a moment early would be passed over.


def watch(url: str, interval_s: float, keyframes_only: bool, networks: BaselineNetworks) -> None:
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    due_at = 0.0
    # Tuned, a picture is converted to BGR only when it is due.
    while capture.grab() if keyframes_only else capture.read()[0]:
        if (now := time.monotonic()) >= due_at - _EARLY_S * keyframes_only:
            due_at = now + interval_s
            networks.grade(capture.retrieve()[1])
            os.write(1, b".")


def poll(url: str, interval_s: float, networks: BaselineNetworks) -> None:
    time.sleep(random.uniform(0, interval_s))
    with httpx.Client(trust_env=False, verify=False, timeout=120) as client:
        etag = ""
        for due_at in itertools.count(time.monotonic() + interval_s, interval_s):
            if (answer := client.get(url, headers={"If-None-Match": etag})).status_code == 200:
                etag = answer.headers["ETag"]
                bgr = cv2.imdecode(np.frombuffer(answer.content, np.uint8), cv2.IMREAD_COLOR)
                assert bgr is not None
                networks.grade(bgr)
                os.write(1, b".")
            time.sleep(max(0, due_at - time.monotonic()))


def main(kind: str, device: str, interval_s: str, *urls: str) -> None:
    """Writes one byte for each reading."""
    discard = "|avdiscard;nonkey" if kind == "tuned" else ""
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = f"rtsp_transport;tcp{discard}"
    os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    cv2.setNumThreads(1)
    networks = BaselineNetworks(device)
    for url in urls:
        if url.startswith("http"):
            threading.Thread(target=poll, args=(url, float(interval_s), networks)).start()
        else:
            threading.Thread(target=watch, args=(url, float(interval_s), kind == "tuned", networks)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
