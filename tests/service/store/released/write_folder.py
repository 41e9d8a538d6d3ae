"""Has a released fogline write a data folder, and records what its API then answered.

Run it from a checkout of that release, with that release installed:

    PYTHONPATH=. python PATH/TO/write_folder.py PATH/TO/0.2.0.tar.xz
"""

import hashlib
import io
import json
import sys
import tarfile
import tempfile
import time
from base64 import b64encode
from contextlib import chdir
from pathlib import Path

import redis
from PIL import Image

from tests.support import clips
from tests.support.receiver import Receiver
from tests.support.service import Serve
from tests.support.waiting import eventually
from tests.support.web import Reply, WebServer

CAMERAS = {
    "foggy": {"name": "Brücke Süd", "route": "A7", "km": 12.5, "latitude": 47.25, "longitude": 9.5},
    "lifted": {"route": "A7", "km": 14, "masks": [[0, 0, 0.25, 0.05]], "username": "cam", "password": "pw"},
    "dismissed": {"roi": [0, 0.1, 1, 1]},
}


def live_through_fog(serve, web, receiver):
    weather = dict.fromkeys(CAMERAS, clips.CLEAR_M)

    def picture_of(camera):
        small = io.BytesIO()
        Image.fromarray(clips.noisy(clips.road(weather[camera]), None)).resize((360, 204)).save(small, "JPEG")
        return Reply(small.getvalue())

    def post(path, **body):
        return serve.api.post(path, json=body).raise_for_status()

    def get_camera(camera):
        return serve.get(f"/v1/cameras/{camera}")

    def alert_of(camera):
        return get_camera(camera)["alert"]

    for camera, options in CAMERAS.items():
        web.routes[f"/{camera}"] = lambda _, camera=camera: picture_of(camera)
        post("/v1/cameras", id=camera, url=web.url(f"/{camera}"), interval_s=2, **options)
    eventually(lambda: all(get_camera(each)["reference"] == "ready" for each in ("foggy", "lifted")))

    weather["lifted"] = clips.FOG_M
    eventually(lambda: receiver.posts)
    receiver.answer = lambda _: Reply(status=503)  # Every later event is still owed to the webhook.
    weather.update(foggy=clips.FOG_M, dismissed=clips.FOG_M, lifted=clips.CLEAR_M)
    post(
        f"/v1/alerts/{eventually(lambda: alert_of('foggy'))['id']}/acknowledge", by="desk 2", note="signs set"
    )
    post(f"/v1/alerts/{eventually(lambda: alert_of('dismissed'))['id']}/clear", reason="steam from a vent")
    serve.api.patch("/v1/cameras/dismissed", json={"paused": True}).raise_for_status()
    eventually(lambda: not alert_of("lifted"))

    picture = serve.api.get("/v1/cameras/foggy/snapshot").raise_for_status()
    reading = json.loads(picture.headers["Fogline-Reading"])
    shown = {"time": reading["time"], "reading": reading, "jpeg": b64encode(picture.content).decode()}
    post("/v1/corrections", camera="foggy", visibility_m=75, by="desk 2", note="by the posts", **shown)


def record_answers(serve):
    alerts, corrections = serve.get("/v1/alerts?active=false"), serve.get("/v1/corrections")
    pictures = [f"/v1/cameras/{camera}/{kind}" for camera in CAMERAS for kind in ("snapshot", "reference")]
    pictures += [f"/v1/alerts/{each['id']}/picture" for each in alerts]
    pictures += [f"/v1/corrections/{each['id']}/picture" for each in corrections]
    answers = {path: serve.api.get(path) for path in pictures}
    return {
        "cameras": serve.get("/v1/cameras"),
        "alerts": alerts,
        "corrections": corrections,
        "history": {camera: serve.get(f"/v1/cameras/{camera}/readings") for camera in CAMERAS},
        "pictures": {
            path: hashlib.sha256(answer.content).hexdigest()
            for path, answer in answers.items()
            if answer.is_success
        },
    }


def read_events(folder):
    with chdir(folder), redis.Redis(unix_socket_path="redis.sock") as client:
        return [json.loads(fields[b"data"]) for _, fields in client.xrange("fogline:alerts")]


def main(archive):
    with tempfile.TemporaryDirectory() as scratch, WebServer() as web, Receiver() as receiver:
        folder = Path(scratch)
        settings = {
            "alerts__raise_after_s": 1,
            "alerts__clear_after_s": 2,
            "webhooks__signs__url": receiver.url,
            "webhooks__signs__secret": "whsec_" + "A" * 32,
        }
        with Serve(folder, **settings) as serve:
            live_through_fog(serve, web, receiver)
        # With no worker, nothing changes while the answers are read.
        with Serve(folder, "--workers", 0, **settings) as serve:
            record = record_answers(serve) | {"undelivered": read_events(serve.data_dir)[1:]}
        record |= {"written_at_s": int(time.time()), "camera_site": web.url("/")}
        with tarfile.open(archive, "w:xz") as tar:
            files = {
                str(path.relative_to(folder)): path.read_bytes()
                for path in sorted(serve.data_dir.rglob("*"))
                if path.is_file() and path.suffix != ".log"
            }
            for name, content in (files | {"record.json": json.dumps(record, indent=1).encode()}).items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
