"""An S3-compatible bucket for pictures."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

from obstore import exceptions
from obstore.store import S3Store

from fogline.config.settings import S3
from fogline.runtime.errors import ArchiveError

_AT_ONCE = 8


class Bucket:
    def __init__(self, s3: S3) -> None:
        """The keys are always given, so the library never looks for any at a cloud's metadata address."""
        self._store = S3Store(
            s3.bucket,
            prefix=s3.prefix,
            endpoint=s3.endpoint,
            region=s3.region,
            access_key_id=s3.access_key_id,
            secret_access_key=s3.secret_access_key.get_secret_value().strip(),
            client_options={"allow_http": True, "connect_timeout": "4s", "timeout": "10s"},
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
        )

    def put(self, files: Mapping[str, bytes]) -> None:
        _each(lambda name: self._store.put(name, files[name]), files)

    def get(self, names: Sequence[str]) -> list[bytes | None]:
        return _each(self._get, names)

    def delete(self, names: Sequence[str]) -> None:
        if names:
            with _reaching_bucket():
                self._store.delete(names)

    def _get(self, name: str) -> bytes | None:
        try:
            return bytes(self._store.get(name).bytes())
        except FileNotFoundError:
            return None


def _each[T](call: Callable[[str], T], names: Iterable[str]) -> list[T]:
    with _reaching_bucket(), ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(call, names))


@contextmanager
def _reaching_bucket() -> Iterator[None]:
    """The library's words hold the address, and readiness needs no key."""
    try:
        yield
    except exceptions.PermissionDeniedError, exceptions.UnauthenticatedError:
        raise ArchiveError("the picture store refuses the keys") from None
    except FileNotFoundError:
        raise ArchiveError("the picture store has no such bucket") from None
    except exceptions.BaseError as error:
        raise ArchiveError("the picture store is unavailable, or s3.region is not its region") from error
