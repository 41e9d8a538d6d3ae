import queue

import pytest

from fogline.cameras.camera import Camera
from fogline.capture.feed import Feed
from fogline.capture.sampling import Sampling


class Watched:
    def __init__(self, url, interval_s=1, record=None, **options):
        self.messages = queue.Queue()
        camera = Camera(id="k1", url=str(url), interval_s=interval_s, **options)
        self.feed = Feed(Sampling(camera, 64, record=record), self.messages.put)
        self.facts = self.feed.sampling.facts
        self.feed.start()

    def next(self):
        return self.messages.get(timeout=90)

    def until(self, kind, most=60, **fields):
        """The next message of this kind with these fields."""
        seen = []
        for _ in range(most):
            seen.append(message := self.next())
            if isinstance(message, kind) and all(getattr(message, key) == fields[key] for key in fields):
                return message
        raise AssertionError([getattr(each, "detail", type(each).__name__) for each in seen])


@pytest.fixture
def watch():
    started = []

    def start(*arguments, **options):
        started.append(Watched(*arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.feed.stop()
    for each in started:
        each.feed.join(20)
