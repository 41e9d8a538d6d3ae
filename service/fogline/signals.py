"""SIGTERM and Ctrl-C as an event."""

import signal
import threading


def stop_event() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # Set from a thread: the handler may interrupt the main thread while it holds the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
