"""Redis and MediaMTX on loopback."""

import json
import shutil
import signal
import socket
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import redis

from tests.support.waiting import eventually

PASSWORD = "s3cr@t#pw"
_TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def program(name: str) -> str:
    if not (found := shutil.which(name, path=_TOOLS) or shutil.which(name)):
        raise FileNotFoundError(f"{name} is not installed; `make tools` installs it")
    return found


class Server:
    def __init__(self, command: list[str], folder: Path, port: int) -> None:
        self._command, self._folder, self.port = command, folder, port
        self.log = folder / f"server-{port}.log"
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with self.log.open("a") as log:
            self._process = subprocess.Popen(self._command, cwd=self._folder, stdout=log, stderr=log)
        eventually(self._is_listening, every_s=0.02)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def hang(self) -> None:
        self._process.send_signal(signal.SIGSTOP)

    def _is_listening(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"{self._command[0]} did not start: {self.log.read_text()}")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class RedisServer(Server):
    def __init__(self, folder: Path) -> None:
        port = free_port()
        options = (
            f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always --requirepass {PASSWORD}"
        )
        super().__init__([program("redis-server"), *options.split(), "--save", ""], folder, port)
        self.url = f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
        self.client: Any = redis.Redis.from_url(self.url, decode_responses=True)

    def entries(self, stream: str) -> list[dict[str, Any]]:
        return [json.loads(fields["data"]) for _, fields in self.client.xrange(f"fogline:{stream}")]


class MediaMtx(Server):
    """Loops each clip at the path of its name. Paths not named `open*` need `cam` and PASSWORD."""

    def __init__(self, folder: Path, clips: Mapping[str, Path | None], **settings: Any) -> None:
        port = free_port()
        anyone = [{"action": "read", "path": "~^open"}, {"action": "publish"}]
        off = dict.fromkeys(["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"], False)
        config = off | {
            "rtspTransports": ["tcp"],
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspAuthMethods": ["digest"],
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {"user": "cam", "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {
                name: {"alwaysAvailable": True, "alwaysAvailableFile": str(clip)} if clip else {}
                for name, clip in clips.items()
            },
        }
        file = folder / f"mediamtx-{port}.yml"
        file.write_text(json.dumps(config | settings))
        super().__init__([program("mediamtx"), str(file)], folder, port)

    def url(self, path: str, password: str = PASSWORD) -> str:
        login = "" if path.startswith("open") else f"cam:{password}@"
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"
