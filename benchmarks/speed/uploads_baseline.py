"""The uploads' baseline, FastAPI + cv2.imdecode + fp32: uploads_baseline PORT DEVICE LANES

Its cores are shared out among LANES pictures at a time, which are served in order of arrival.
"""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import uvicorn
from fastapi import FastAPI, Request

from benchmarks.speed.baseline_networks import BaselineNetworks
from fogline_models.inference.devices import usable_cores


def main(port: int, device: str, lanes: int) -> None:
    threads = usable_cores() // lanes
    cv2.setNumThreads(threads)
    networks = BaselineNetworks(device, threads)
    app, pool = FastAPI(), ThreadPoolExecutor(lanes)

    def graded(data: bytes) -> int:
        bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        assert bgr is not None
        return networks.grade(bgr)

    @app.post("/v1/grade")
    async def grade(request: Request) -> int:
        return await asyncio.wrap_future(pool.submit(graded, await request.body()))

    uvicorn.run(app, port=port, log_level="warning")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
