"""Runs the embedded server for exactly as long as fogline runs, even if fogline is killed."""

import subprocess
import sys
import threading

from fogline.runtime.processes import Parent


def main() -> int:
    parent = Parent()
    command, lock_fd = parent.receive()
    server = subprocess.Popen(command, pass_fds=[lock_fd], umask=0o077)

    def stop_with_parent() -> None:
        parent.receive()
        server.terminate()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    return server.wait()


if __name__ == "__main__":
    sys.exit(main())
