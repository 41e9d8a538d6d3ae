"""Files that a kill cannot leave half written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a name to write under, which takes the real one once the writing is done."""
    partial = path.with_name(f"{path.name}.partial")
    yield partial
    partial.replace(path)
