"""The console and the API reference: their pages, their files, and what they ask for."""

from pathlib import Path

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from fogline.api.callers import TheCaller
from fogline.api.context import TheService
from fogline.api.overview import SharedOverview

_FILES = Path(__file__).parents[1] / "console"
_OVERVIEWS_AT_ONCE = 16

_router = APIRouter(include_in_schema=False)


def add_console(app: FastAPI) -> None:
    app.state.overview = SharedOverview()
    # Apart from the other routes' threads, which may all be waiting for a database that hangs.
    app.state.overview_threads = CapacityLimiter(_OVERVIEWS_AT_ONCE)
    app.include_router(_router)
    app.mount("/console", StaticFiles(directory=_FILES))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))


@_router.api_route("/", methods=["GET", "HEAD"])
async def console_page() -> FileResponse:
    return FileResponse(_FILES / "index.html")


@_router.get("/docs")
async def reference_page() -> FileResponse:
    return FileResponse(_FILES / "reference.html")


@_router.get("/sign-in")
async def sign_in_page(service: TheService) -> Response:
    """With no account to sign in to, the browser has been asked for the admin key, or needs none."""
    return FileResponse(_FILES / "sign-in.html") if service.accounts.exist else RedirectResponse("./")


@_router.get("/console/overview")
async def console_overview(request: Request, service: TheService, caller: TheCaller) -> Response:
    state = request.app.state
    text = await to_thread.run_sync(state.overview.json, service, caller, limiter=state.overview_threads)
    return Response(text, media_type="application/json")
