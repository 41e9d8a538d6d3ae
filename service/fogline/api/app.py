"""Puts the routes and the guards together."""

from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer

from fogline.api import (
    alerts,
    audit,
    camera_list,
    cameras,
    corrections,
    events,
    evidence,
    fog_banks,
    grade,
    health,
    history,
    metrics,
    outputs,
    webhooks,
)
from fogline.api.access import Access
from fogline.api.console import add_console
from fogline.api.context import Service
from fogline.api.limits import Limits
from fogline.api.problems import documented, handle_errors
from fogline.api.sign_in import add_sign_in


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="fogline",
        version=version("fogline"),
        summary="Visibility grades and fog alerts from highway cameras.",
        docs_url=None,  # Both would load their scripts from another site. The console has its own /docs.
        redoc_url=None,
        redirect_slashes=False,
        responses=documented(400, 403, 413, 429),
    )
    app.state.service = service
    # Access checks the key. This only describes it in the OpenAPI document.
    keyed = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses=documented(401, 422))
    for module in (
        grade,
        outputs,
        webhooks,
        cameras,
        camera_list,
        fog_banks,
        history,
        evidence,
        alerts,
        events,
        corrections,
        audit,
        metrics,
    ):
        keyed.include_router(module.router)
    app.include_router(keyed)
    app.include_router(health.router)
    add_sign_in(app)
    add_console(app)
    handle_errors(app)
    app.add_middleware(Limits, max_uploads=service.settings.max_waiting_uploads, counters=service.counters)
    app.add_middleware(Access, service=service)
    return app
