"""The whole service: Redis, the API, webhooks and local workers, started and stopped in order."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

import uvicorn
from pydantic import SecretStr

from fogline.api.accounts import Accounts
from fogline.api.app import create_app
from fogline.api.callers import is_loopback
from fogline.api.context import Service
from fogline.api.housekeeping import Housekeeping
from fogline.api.uploads import UploadGrader
from fogline.archive.archive import Archive
from fogline.cameras.reloading import CameraFiles
from fogline.capture.network import tls_context
from fogline.config.settings import Settings
from fogline.outputs.delivery.dispatcher import Dispatcher
from fogline.outputs.delivery.webhooks import WebhookSender
from fogline.runtime.counters import Counters
from fogline.runtime.errors import SettingsError
from fogline.runtime.processes import Supervised
from fogline.store.embedded import embedded_redis
from fogline.store.store import Store
from fogline_models.errors import FoglineError
from fogline_models.grader import Grader

_FINISH_REQUESTS_S = 5
_FINISH_ARCHIVING_S = 3  # A database that hangs must not keep the service from stopping, and nothing is lost.


@dataclass(frozen=True)
class Running:
    url: str
    service: Service
    _threads: list[threading.Thread]

    def wait(self, stop: threading.Event, timeout_s: float = 1) -> bool:
        """Whether it is time to stop. A service that has lost a part ends, for its supervisor to restart."""
        if not all(thread.is_alive() for thread in self._threads):
            raise FoglineError("a part of the service has failed; see the log")
        return stop.wait(timeout_s)


@contextmanager
def running(settings: Settings) -> Iterator[Running]:
    with ExitStack() as stack:
        listener = stack.enter_context(_listener(settings))
        if settings.webhooks:
            tls_context()  # A bad SSL_CERT_FILE is named now, not in a webhook's thread.
        files = CameraFiles(settings)
        grader = Grader(settings.model, settings.device, settings.threads, batch_size=settings.batch_size)
        uploads = stack.enter_context(closing(UploadGrader(grader)))
        redis_url = settings.redis_url or SecretStr(stack.enter_context(embedded_redis(settings.data_dir)))
        store = stack.enter_context(closing(Store(redis_url.get_secret_value(), settings.retention)))
        archive = stack.enter_context(closing(Archive(settings, store)))
        accounts = Accounts(archive, store)
        accounts.reread()
        _check_guarded(settings, accounts)
        housekeeping = Housekeeping(store, files, settings, grader)
        housekeeping.step()
        for_workers = {
            "redis_url": redis_url,
            "cameras": (),
            "webhooks": {},
            "database_url": None,
            "s3": None,
        }
        _start_workers(stack, settings.model_copy(update=for_workers))
        service = Service(settings, store, archive, accounts, uploads, housekeeping, Counters())
        api = _api_server(service)
        stop_api = partial(setattr, api, "should_exit", True)
        threads = [
            _in_thread(
                stack, lambda: api.run([listener]), stop_api, _FINISH_REQUESTS_S + _FINISH_ARCHIVING_S
            ),
            _in_thread(stack, lambda: housekeeping.run(service.stopping), stop=service.stopping.set),
        ]
        for work in (accounts.run, accounts.archive_audit, archive.run):
            run = partial(work, service.stopping)
            threads.append(_in_thread(stack, run, service.stopping.set, _FINISH_ARCHIVING_S))
        for name, webhook in settings.webhooks.items():
            open_sender = partial(WebhookSender, name, settings, store.history)
            dispatcher = Dispatcher(
                name, open_sender, store, service.stopping, settings.lease_s, webhook.give_up_after_s
            )
            threads.append(_in_thread(stack, dispatcher.run, stop=service.stopping.set))
        host, port = listener.getsockname()[:2]
        yield Running(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}", service, threads)


def _check_guarded(settings: Settings, accounts: Accounts) -> None:
    if not (is_loopback(settings.host) or settings.api_key or settings.proxy_role or accounts.may_exist):
        raise SettingsError(
            f"listening on {settings.host} needs an API key or an account: "
            "set FOGLINE_API_KEY, run `fogline user add`, or use --host 127.0.0.1"
        )


def _listener(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SettingsError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def _start_workers(stack: ExitStack, settings: Settings) -> None:
    workers = [
        stack.enter_context(Supervised("a worker", "fogline.worker", settings))
        for _ in range(settings.workers)
    ]
    for worker in workers:  # All are asked before any is waited for, so that they drain together.
        stack.callback(worker.ask_to_stop)


def _api_server(service: Service) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(service),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # Access reads them, once it has seen who the peer really is.
        timeout_graceful_shutdown=_FINISH_REQUESTS_S,
    )
    return uvicorn.Server(config)


def _in_thread(
    stack: ExitStack, work: Callable[[], None], stop: Callable[[], None], wait_s: float | None = None
) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    stack.callback(thread.join, wait_s)
    stack.callback(stop)
    return thread
