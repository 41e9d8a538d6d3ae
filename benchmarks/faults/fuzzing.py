"""schemathesis against the API. No worker runs, so nothing connects to the URLs that it makes up."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.faults.trial import API_KEY, TOKEN, Result, keep_output
from tests.support.servers import PASSWORD
from tests.support.service import Serve, write_inventory


def trial(folder: Path, size: float) -> Iterator[Result]:
    inventory = write_inventory(folder, {"k1": f"rtsp://cam:{PASSWORD}@127.0.0.1:1/road?token={TOKEN}"})
    with Serve(folder, "--cameras", inventory, workers=0, api_key=API_KEY) as serve:
        command = [str(Path(sys.executable).with_name("schemathesis")), "run", f"{serve.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {API_KEY}", "--max-examples", str(round(100 * size))]
        command += ["--checks", "not_a_server_error,response_schema_conformance,status_code_conformance"]
        command += ["--exclude-path", "/v1/events", "--seed", "0"]  # An event stream never ends.
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        keep_output(serve, folder)
    if run.returncode:
        print(run.stdout, run.stderr, file=sys.stderr)
    summary = re.search(r"\d+ generated.*", run.stdout)
    yield Result(
        "schemathesis: 5xx or undocumented answers",
        summary[0] if summary else "no summary",
        run.returncode == 0,
    )
