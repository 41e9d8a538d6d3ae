"""Repairs the embedded server's append-only file after a power cut."""

import logging
import os
import shutil
from pathlib import Path

from fogline.runtime.clock import utc_now
from fogline.runtime.errors import StoreError

logger = logging.getLogger(__name__)

_BLOCK_BYTES = 2**16


def repair_zeroed_tail(data_dir: Path) -> None:
    """A file system may record a file's new length and lose the data, which then reads as zeros.

    No finished write ends in a zero. Once they are gone, the server drops a half-written command by itself.
    Damage anywhere else is left alone, since cutting there would lose alerts that were published.
    """
    for path in data_dir.glob("appendonlydir/*.incr.aof"):
        try:
            if zeros := _count_trailing_zeros(path):
                copy = data_dir / f"damaged-{utc_now():%Y%m%dT%H%M%SZ}-{path.name}"
                shutil.copy(path, copy)
                os.truncate(path, path.stat().st_size - zeros)
                logger.warning(
                    "%s ended in %d zero bytes, as after a power cut, and has been repaired; a copy is at %s",
                    *(path, zeros, copy),
                )
        except OSError as error:
            raise StoreError(f"{path} cannot be checked and repaired: {error.strerror}") from error


def _count_trailing_zeros(path: Path) -> int:
    with path.open("rb") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - _BLOCK_BYTES))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
    return size - end
