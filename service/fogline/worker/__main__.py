"""A worker as a child of `fogline serve`."""

import sys
import threading

from fogline.runtime.logs import configure_logging
from fogline.runtime.processes import Parent, stop_event
from fogline.worker.worker import Worker
from fogline_models.errors import FoglineError


def main() -> None:
    stop, parent = stop_event(), Parent()
    if (settings := parent.receive()) is None:
        return

    def stop_with_parent() -> None:
        parent.receive()
        stop.set()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    configure_logging(settings.log_level)
    try:
        Worker(settings).run(stop)
    except FoglineError as error:
        sys.exit(f"fogline worker: {error}")


if __name__ == "__main__":
    main()
