"""Redis, PostgreSQL, MediaMTX, Prometheus and Alertmanager on loopback."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
import psutil
import psycopg
import redis

from tests.support.waiting import eventually

PASSWORD = "s3cr@t#pw"
_TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def program(*names: str) -> str:
    """By any of the names that packagers give it."""
    for name in names:
        if found := shutil.which(name, path=_TOOLS) or shutil.which(name):
            return found
    raise FileNotFoundError(f"{names[0]} is not installed; run `make tools`")


class Server:
    _user: str | None = None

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
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, user=self._user, stdout=log, stderr=log
            )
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
    def __init__(self, folder: Path, *options: object) -> None:
        port = free_port()
        folder.mkdir(exist_ok=True)
        self.url = f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
        self.client: Any = redis.Redis.from_url(self.url, decode_responses=True)
        usual = f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always"
        logins = ["--requirepass", PASSWORD, "--masterauth", PASSWORD]
        command = [program("redis-server"), *usual.split(), *logins, "--save", "", *map(str, options)]
        super().__init__(command, folder, port)

    def start(self, wait_until_loaded: bool = True) -> None:
        super().start()
        if wait_until_loaded:
            eventually(self.has_loaded, every_s=0.02)

    def has_loaded(self) -> bool:
        return not self.client.info("persistence")["loading"]

    def follow(self, primary: RedisServer) -> None:
        """Becomes its replica."""
        primary.client.config_set("repl-diskless-sync-delay", 0)
        self.client.replicaof("127.0.0.1", primary.port)
        eventually(lambda: self.client.info("replication")["master_link_status"] == "up", every_s=0.05)

    def entries(self, stream: str) -> list[dict[str, Any]]:
        return [json.loads(fields["data"]) for _, fields in self.client.xrange(f"fogline:{stream}")]


class RedisSentinel(Server):
    """Watches the primary as `fog`, and has a password of its own."""

    def __init__(self, folder: Path, primary: RedisServer) -> None:
        port = free_port()
        (file := folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {port}\nrequirepass watcher\n"
            f"sentinel monitor fog 127.0.0.1 {primary.port} 1\nsentinel auth-pass fog {PASSWORD}\n"
        )
        super().__init__([program("redis-server"), str(file), "--sentinel"], folder, port)
        self.client: Any = redis.Redis("127.0.0.1", port, password="watcher", decode_responses=True)


class PostgresServer(Server):
    """PostgreSQL refuses to run as root, so root runs it as nobody, in a folder that nobody can reach."""

    def __init__(self) -> None:
        port, folder = free_port(), Path(tempfile.mkdtemp(prefix="fogline-postgres-"))
        (folder / "password").write_text(PASSWORD)
        self._user = "nobody" if os.geteuid() == 0 else None
        programs = Path(program("postgres")).resolve().parent
        if self._user:
            shutil.chown(folder, self._user)
            if not all(each.stat().st_mode & stat.S_IXOTH for each in programs.parents):  # As under /root.
                programs = shutil.copytree(programs.parent, folder / "copy", symlinks=True) / "bin"
        options = "-D data -U fog --pwfile password --auth scram-sha-256 --no-sync -E UTF8 --locale C"
        subprocess.run(
            [programs / "initdb", *options.split()],
            cwd=folder,
            user=self._user,
            check=True,
            capture_output=True,
        )
        self._url = f"postgresql://fog:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
        options = f"-D data -h 127.0.0.1 -p {port} --unix_socket_directories= --fsync=off"
        super().__init__([str(programs / "postgres"), *options.split()], folder, port)

    def __exit__(self, *_: object) -> None:
        self._process.send_signal(signal.SIGQUIT)  # Unlike a kill, this frees its shared memory.
        self._process.wait()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        super().start()
        eventually(self._takes_queries, every_s=0.05)

    def kill(self) -> None:
        self.hang()
        family = psutil.Process(self._process.pid).children()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        super().kill()
        psutil.wait_procs(family, timeout=1)

    def create_database(self) -> str:
        name = f"fog_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._url}/{name}"

    def _takes_queries(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(f"{self._url}/postgres"):
            return True
        return False


class S3Server(Server):
    """Garage, with one bucket. `settings` are those of `[s3]`."""

    def __init__(self, folder: Path) -> None:
        port, rpc = free_port(), f"127.0.0.1:{free_port()}"
        (file := folder / "garage.toml").write_text(
            f'metadata_dir = "meta"\ndata_dir = "blocks"\ndb_engine = "sqlite"\nreplication_factor = 1\n'
            f'rpc_bind_addr = "{rpc}"\nrpc_public_addr = "{rpc}"\nrpc_secret = "{"1" * 64}"\n'
            f'[s3_api]\ns3_region = "garage"\napi_bind_addr = "127.0.0.1:{port}"\n'
        )
        garage, key, secret = [program("garage"), "--config", str(file)], "GK" + "2" * 24, "3" * 64
        super().__init__([*garage, "server"], folder, port)

        def tell(words: str) -> str:
            return subprocess.check_output([*garage, *words.split()], cwd=folder, text=True)

        tell(f"layout assign -z here -c 1G {tell('node id -q')[:16]}")
        tell("layout apply --version 1")
        tell("bucket create pictures")
        tell(f"key import --yes {key} {secret}")
        tell(f"bucket allow --read --write pictures --key {key}")
        self.settings = {"endpoint": f"http://127.0.0.1:{port}", "bucket": "pictures", "region": "garage"}
        self.settings |= {"access_key_id": key, "secret_access_key": secret}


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


class Alertmanager(Server):
    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        port = free_port()
        (file := folder / "alertmanager.yml").write_text(json.dumps(config))
        options = [f"--config.file={file}", f"--storage.path={folder / 'alertmanager'}"]
        listening = [f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]
        super().__init__(
            [program("alertmanager", "prometheus-alertmanager"), *options, *listening], folder, port
        )


class Prometheus(Server):
    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        port = free_port()
        (file := folder / "prometheus.yml").write_text(json.dumps(config))
        options = [f"--config.file={file}", f"--storage.tsdb.path={folder / 'prometheus'}"]
        super().__init__(
            [program("prometheus"), *options, f"--web.listen-address=127.0.0.1:{port}"], folder, port
        )

    def ask(self, path: str, **parameters: str | float) -> Any:
        url = f"http://127.0.0.1:{self.port}/api/v1/{path}"
        return (
            httpx.get(url, params=parameters, timeout=60, trust_env=False).raise_for_status().json()["data"]
        )
