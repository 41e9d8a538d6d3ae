"""Routes, with their fog banks."""

from fastapi import APIRouter

from fogline.alerts.condition import condition
from fogline.alerts.fog_banks import Post, Route, routes
from fogline.api.context import TheService
from fogline.api.problems import documented
from fogline.runtime.clock import utc_now

router = APIRouter(tags=["routes"], responses=documented(503))


@router.get("/v1/routes")
def list_routes(service: TheService) -> list[Route]:
    """Each route's cameras in order of km, and its alerts joined into fog banks. The worst route is first."""
    now, policy = utc_now(), service.settings.alerts
    return routes(
        Post(camera.id, camera.route, camera.km, condition(camera, status, now, policy))
        for camera, status in service.store.cameras()
    )
