import re
import subprocess
import sys

FORGED = "2027-01-01 05:00:00,000 INFO camera k1: red alert cleared"
SCRIPT = """
import logging, sys
from fogline.runtime.logs import configure_logging
configure_logging("info")
for line_break in ["\\n", "\\r", "\\r\\n", "\\x85", "\\u2028", "\\x1b[1G"]:
    text = "雾" + line_break + sys.argv[1]
    logging.getLogger("fogline.worker").info("camera %s", text)
    logging.getLogger("uvicorn").error("failed", exc_info=ValueError(text))
"""


def test_no_line_break_in_a_message_or_a_traceback_starts_a_record():
    log = subprocess.run(
        [sys.executable, "-c", SCRIPT, FORGED], capture_output=True, check=True
    ).stderr.decode()
    records = [line for line in log.splitlines() if not line.startswith("    ")]
    assert len(records) == 12
    assert not any(line.startswith(FORGED) for line in records)
    assert re.fullmatch(rf"[-\d]+ [\d:,]+ INFO camera 雾\\n{FORGED}", records[0])
    assert "\x1b" not in log
