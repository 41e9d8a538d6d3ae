import re
import subprocess
import sys

import pytest

from tests.support.servers import PASSWORD
from tests.support.service import COMMAND, environment


def run(folder, *arguments, **settings):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment(**settings), capture_output=True, text=True, timeout=300
    )


def test_the_demo_opens_the_console_raises_an_alert_and_leaves_a_real_redis_alone(
    tmp_path, redis_server, monkeypatch
):
    monkeypatch.setenv("BROWSER", "echo")
    result = run(tmp_path, "demo", "--seconds", 25, redis_url=redis_server.url)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"simulated-km[02] +\w+ alert raised", result.stdout)
    assert re.search(
        r"The console is at (http://127.0.0.1:\d+)/.*\1$", result.stdout, re.DOTALL | re.MULTILINE
    )
    assert redis_server.client.keys() == []


def test_probe_describes_a_stream_and_shows_a_reading(tmp_path, rtsp):
    url = f"rtsp://127.0.0.1:{rtsp.port}/fog"
    result = run(tmp_path, "probe", url, "--username", "cam", "--interval", 3, camera_password=PASSWORD)
    lines = dict(line.split(maxsplit=1) for line in result.stdout.splitlines())
    assert (result.returncode, lines["picture"], lines["state"]) == (0, "h264 480x272", "online")
    assert int(lines["reading"].split()[0]) < 500
    assert {"keyframes", "reader", "cost"} <= lines.keys()


def test_probe_says_what_is_wrong_without_the_password(tmp_path, rtsp):
    result = run(tmp_path, "probe", rtsp.url("fog", "wr0ng"))
    assert (result.returncode, "refused the login" in result.stdout) == (1, True)
    assert "wr0ng" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["serve", "--port", 0, "--cameras", "missing.csv"], "missing.csv cannot be read"),
        (["worker"], "needs FOGLINE_REDIS_URL"),
    ],
)
def test_a_users_mistake_is_one_line_and_status_2(tmp_path, arguments, words):
    result = run(tmp_path, *arguments)
    assert (result.returncode, result.stderr.count("\n"), words in result.stderr) == (2, 1, True)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("fogline.cli", {"numpy", "fastapi", "redis", "av"}),
        ("fogline.worker.capture_process", {"onnxruntime", "redis"}),
    ],
)
def test_nothing_heavy_is_loaded_where_it_is_not_needed(module, heavy):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    )
    assert heavy.isdisjoint(loaded.split())
