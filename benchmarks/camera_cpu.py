"""CPU per 1080p camera, of all fogline's processes and of a plain loop: python -m benchmarks.camera_cpu"""

import subprocess
import tempfile
import time
from pathlib import Path
from typing import Annotated

import cv2
import typer

from fogline_models.bundle import INPUT_NAME, Bundle
from fogline_models.runtime import onnxruntime
from tests.support import clips
from tests.support.servers import MediaMtx, program
from tests.support.service import Serve, metric, write_inventory
from tests.support.waiting import eventually

_INTERVAL_S = 2
_AS_A_CAMERA = (
    "-t 10 -an -vf scale=1920:1080,noise=alls=4:allf=t,fps=25 -c:v libx264 -preset veryfast -profile:v main "
    "-pix_fmt yuv420p -bf 0 -g 50 -sc_threshold 0 -b:v 4M -maxrate 4M -bufsize 8M"
)


def camera_clip(video: Path | None, work: Path) -> Path:
    """1080p25 H.264 at 4 Mb/s, with a keyframe every 2 s. It is made once."""
    clip = work / f"{video.stem if video else 'rendered'}-1080p.mp4"
    if not clip.exists():
        video = video or clips.write_clip(work / "rendered.mp4", clips.traffic(clips.CLEAR_M))
        source = ["-v", "error", "-stream_loop", "-1", "-i", str(video)]
        subprocess.run([program("ffmpeg"), *source, *_AS_A_CAMERA.split(), str(clip)], check=True)
    return clip


def plain_loop_ms(url: str, seconds: float) -> float:
    """OpenCV reads every frame, and both networks run in fp32. One thread each, which costs it least."""
    bundle, options = Bundle.open(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graphs = [bundle.graph(name, "float32") for name in bundle.manifest.networks]
    sessions = [onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"]) for graph in graphs]
    size = (bundle.manifest.input_size,) * 2
    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])

    def run_for(duration_s: float) -> float:
        started_at, cpu_before_s = (due_at := time.monotonic()), time.process_time()
        while time.monotonic() < started_at + duration_s:
            has_frame, frame = capture.read()
            assert has_frame
            if time.monotonic() >= due_at:
                due_at += _INTERVAL_S
                rgb = cv2.cvtColor(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
                for session in sessions:
                    session.run(None, {INPUT_NAME: rgb[None]})
        return (time.process_time() - cpu_before_s) / (time.monotonic() - started_at) * 1000

    run_for(3)  # Works off the frames that were buffered while the stream opened.
    cost_ms = run_for(seconds)
    capture.release()
    return cost_ms


def fogline_row(url: str, cameras: int, seconds: float, plain_ms: float) -> str:
    with tempfile.TemporaryDirectory() as name:
        inventory = write_inventory(Path(name), {f"k{n}": f"{url}?cam={n}" for n in range(cameras)})
        with Serve(Path(name), "--cameras", inventory, interval_s=_INTERVAL_S, device="cpu") as serve:
            eventually(lambda: set(serve.states().values()) == {"online"})
            family = serve.family()

            def totals() -> tuple[float, float, float]:
                readings = sum(metric(serve.api, "fogline_readings_total").values())
                return time.monotonic(), sum(sum(each.cpu_times()[:2]) for each in family), readings

            before = totals()
            time.sleep(seconds)
            elapsed_s, cpu_s, readings = (end - start for start, end in zip(before, totals(), strict=True))
            readers = {camera["reading_with"] for camera in serve.get("/v1/cameras")}
            how = ", ".join([*readers, *map(" ".join, serve.get("/readyz")["variants"].items())])
    cost_ms = cpu_s / elapsed_s / cameras * 1000
    figures = f"{cost_ms:.1f} | {cost_ms / plain_ms:.3f} | {elapsed_s * cameras / readings:.1f} s"
    return f"| fogline, {cameras} cameras ({how}) | {figures} |"


def main(
    video: Annotated[Path | None, typer.Option(help="Road footage. By default, a rendered clip.")] = None,
    cameras: Annotated[list[int] | None, typer.Option(help="By default, 2 and 20.")] = None,
    seconds: float = 20,
    work: Annotated[Path, typer.Option(help="Where the 1080p clip is kept.")] = Path(".tools/clips"),
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    clip = camera_clip(video, work.absolute())
    with tempfile.TemporaryDirectory() as name, MediaMtx(Path(name), {"open": clip}) as server:
        plain_ms = plain_loop_ms(server.url("open"), seconds)
        print("| | CPU ms per camera-second | Of the plain loop | Between readings |\n|---|---|---|---|")
        print(f"| Plain loop | {plain_ms:.1f} | 1 | {_INTERVAL_S} s |")
        for count in cameras or [2, 20]:
            print(fogline_row(server.url("open"), count, seconds, plain_ms), flush=True)


if __name__ == "__main__":
    typer.run(main)
