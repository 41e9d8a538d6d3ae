"""Listing, adding, changing, pausing and removing cameras."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field, ValidationError

from fogline.api.callers import TheCaller
from fogline.api.context import Jpeg, Service, TheService, answer
from fogline.api.problems import documented
from fogline.api.schemas import CameraView
from fogline.cameras import address
from fogline.cameras.camera import SECRETS, Camera, CameraOptions, CameraSpec, Headers, Text, Url
from fogline.runtime.clock import utc_now
from fogline_models.errors import FoglineError, describe_invalid

router = APIRouter(prefix="/v1/cameras", tags=["cameras"], responses=documented(404, 503))

_NO_LOGIN = dict.fromkeys(["username", "password", "password_env", "password_file"])


class CameraChange(CameraOptions):
    """Only the fields that are sent change."""

    url: Url | None = Field(None, repr=False)
    username: Text | None = Field(None, repr=False)
    password: Text | None = Field(None, repr=False)
    headers: Headers | None = Field(None, repr=False)
    reason: Text | None = Field(None, description="For the audit trail, and for an alert that a pause ends.")

    def applied_to(self, camera: Camera) -> Camera:
        changes = self.model_dump(exclude_unset=True, exclude={"reason"})
        fields = camera.model_dump() | {"revision": camera.revision + 1}
        if self.url or changes.keys() & {"reader", "transport"}:
            fields["origin"] = "api"
        if "password" in changes:
            fields |= _NO_LOGIN | {"username": camera.username}
        if self.url:
            bare = _validated({"id": camera.id, "url": self.url, "origin": "api"})
            # No secret follows the camera to another host, where it could be read.
            if address.origin(bare.url) != address.origin(camera.url):
                fields |= dict.fromkeys([*SECRETS, "ca_file"])
            elif bare.login():
                fields |= _NO_LOGIN
        return _validated(fields | changes)


@router.get("", response_model=list[CameraView])
def list_cameras(service: TheService) -> Response:
    """Every camera, with its state, its current reading and its alert."""
    cameras, now, policy = service.store.cameras(), utc_now(), service.settings.alerts
    views = ",".join(
        CameraView.of(camera, status, now, policy).model_dump_json() for camera, status in cameras
    )
    return Response(f"[{views}]", media_type="application/json")


@router.post("", status_code=201, responses=documented(409))
def add_camera(
    spec: CameraSpec, service: TheService, caller: TheCaller, reason: Text | None = None
) -> CameraView:
    service.store.registry.add(_validated(spec.model_dump() | {"origin": "api"}), caller.actor(), reason)
    return _view(spec.id, service)


@router.get("/{camera_id}")
def get_camera(camera_id: str, service: TheService) -> CameraView:
    return _view(camera_id, service)


@router.patch("/{camera_id}")
def change_camera(camera_id: str, change: CameraChange, service: TheService, caller: TheCaller) -> CameraView:
    """Change a camera, or pause it with `paused`. Pausing ends its alert."""
    service.store.registry.change(camera_id, change.applied_to, change.reason, caller.actor())
    return _view(camera_id, service)


@router.delete("/{camera_id}", status_code=204)
def remove_camera(camera_id: str, service: TheService, caller: TheCaller, reason: Text | None = None) -> None:
    """Remove a camera, which ends its alert."""
    service.store.registry.remove(camera_id, reason, caller.actor())


@router.get("/{camera_id}/snapshot", response_class=Jpeg, status_code=200)
def snapshot(camera_id: str, service: TheService) -> Jpeg:
    """The last picture that was stored, with its time in Last-Modified and its reading in Fogline-Reading."""
    return answer(service.store.history.picture(camera_id), "there is no picture from a camera with this id")


@router.get("/{camera_id}/reference", response_class=Jpeg, status_code=200)
def clear_view(camera_id: str, service: TheService) -> Jpeg:
    """How the camera's present view looked in clear air."""
    slot = next(service.store.statuses.read([camera_id])).insight.slot
    picture = None if slot is None else service.store.history.views.clear_picture(camera_id, slot)
    return answer(picture, "no camera with this id has seen its present view in clear air")


def _view(camera_id: str, service: Service) -> CameraView:
    camera = service.store.registry.get(camera_id)
    return CameraView.of(
        camera, next(service.store.statuses.read([camera_id])), utc_now(), service.settings.alerts
    )


def _validated(fields: dict[str, Any]) -> Camera:
    try:
        return Camera.model_validate(fields)
    except ValidationError as error:
        raise FoglineError(describe_invalid(error)) from None
