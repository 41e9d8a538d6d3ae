"""Counts that workers add up in Redis and `/metrics` exports."""

import threading
from bisect import bisect_left
from collections import Counter

BUCKETS_S = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, float("inf"))


class Counters:
    """Whole numbers by name. A histogram is `name:BUCKET` for each bucket, and `name:sum_us`."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, name: str, count: int = 1) -> None:
        with self._lock:
            self._counts[name] += count

    def observe(self, name: str, seconds: float) -> None:
        self.add(f"{name}:{BUCKETS_S[bisect_left(BUCKETS_S, seconds)]}")
        self.add(f"{name}:sum_us", round(seconds * 1e6))

    def peek(self) -> Counter[str]:
        with self._lock:
            return +self._counts

    def handed_over(self, counts: Counter[str]) -> None:
        with self._lock:
            self._counts -= counts
