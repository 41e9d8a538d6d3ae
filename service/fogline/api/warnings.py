"""What needs an admin's attention while the service goes on working."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from fogline.config.settings import Settings
from fogline.store.store import Store
from fogline_models.grader import Grader

_MOST_NAMES = 20


class Notice(NamedTuple):
    """Readiness needs no key, so the names of cameras, workers and webhooks go only to the log."""

    text: str
    names: Collection[str] = ()

    @property
    def with_names(self) -> str:
        more = ", ..." if len(self.names) > _MOST_NAMES else ""
        names = ", ".join(islice(sorted(self.names), _MOST_NAMES))
        return f"{self.text} ({names}{more})" if names else self.text


def find_warnings(store: Store, settings: Settings, grader: Grader) -> Iterator[Notice]:
    if lost_at := store.data_lost_at():
        yield Notice(
            f"Redis was found empty at {lost_at:%Y-%m-%d %H:%M} UTC, flushed or restarted without its data: "
            "alerts in force, clear views and cameras added over REST are lost"
        )
    yield from _about_camera_list(store)
    yield from _about_models(store, grader)
    if refused := {name: n for name, n in store.deliveries.count_refused(settings.webhooks).items() if n}:
        count = sum(refused.values())
        yield Notice(f"alert events that a webhook refused are set aside: {count}; see /v1/webhooks", refused)


def _about_camera_list(store: Store) -> Iterator[Notice]:
    if missing := store.registry.missing():
        yield Notice(
            f"cameras missing from the camera files: {len(missing)}; they are watched until the file is "
            "mended, or an admin accepts the loss with POST /v1/camera-list/accept",
            missing,
        )
    if leaving := store.registry.leaving():
        yield Notice(
            f"cameras that the camera files remove or stop, watched until their alerts end: {len(leaving)}",
            leaving,
        )


def _about_models(store: Store, grader: Grader) -> Iterator[Notice]:
    alive, _ = store.fleet.members()
    if others := {worker.id: worker.model for worker in alive if worker.model not in (None, grader.model)}:
        models = ", ".join(sorted(set(map(str, others.values()))))
        yield Notice(f"workers that grade with {models}, not the API's {grader.model}: {len(others)}", others)
    cameras = store.registry.all()
    # An unnamed one is found by its view.
    if unmatched := [site for site in grader.sites if site and site not in cameras]:
        yield Notice(
            f"cameras that the model is calibrated for, but whose ids match no camera: {len(unmatched)}; "
            "see the log",
            unmatched,
        )
