"""The routes, and what each kind of error looks like."""

import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version

import anyio.to_thread
import pydantic
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException

from postcrunch.errors import InputError, LimitError, PostcrunchError
from postcrunch.pages.frame.cards import sentence
from postcrunch.pages.frame.page import Page
from postcrunch.pages.frame.render import ASSETS
from postcrunch.web.api import api
from postcrunch.web.askers import Departures
from postcrunch.web.downloads import downloads
from postcrunch.web.guard import Guard
from postcrunch.web.memory import Busy
from postcrunch.web.pages import add_pages, plain
from postcrunch.web.questions import fault_of
from postcrunch.web.site import NotReady, Site

THREADS = 256  # most only wait their turn, and must not hold up answers that are remembered
STATUS = {InputError: 422, LimitError: 422, Busy: 429, NotReady: 503}


@contextlib.asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    anyio.to_thread.current_default_thread_limiter().total_tokens = THREADS
    yield


def create_app(site: Site, token: str | None = None) -> FastAPI:
    app = FastAPI(
        title="postcrunch",
        version=version("postcrunch"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"auto_configure": False},  # nothing calls the network
        lifespan=_lifespan,
    )
    app.add_middleware(Departures)
    app.add_middleware(Guard, token=token)
    app.include_router(api(site))
    app.include_router(downloads(site))
    add_pages(app, site)

    @app.get("/static/{name}", include_in_schema=False)
    def static(name: str) -> Response:
        if name not in ASSETS:
            raise HTTPException(404)
        return FileResponse(ASSETS[name], headers={"Cache-Control": "private, max-age=3600"})

    for kind in PostcrunchError, RequestValidationError, pydantic.ValidationError, HTTPException:
        app.add_exception_handler(kind, lambda request, error: _refusal(site, request, error))
    return app


def _refusal(site: Site, request: Request, error: Exception) -> Response:
    status, cause, headers = STATUS.get(type(error), 500), str(error), None
    if isinstance(error, RequestValidationError | pydantic.ValidationError):
        status, cause = 422, fault_of(error.errors())
    elif isinstance(error, HTTPException):
        status, cause, headers = error.status_code, error.detail, error.headers
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": cause}, status, headers)
    if isinstance(error, NotReady):  # not a failure for a person, who only has to wait
        waiting = {"step": cause, "share": error.share}
        return plain(site, Page("Getting ready", template="reading", more=waiting), 202, None)
    title = "That did not work"
    if status == 404:
        title, cause = "No such page", "there is nothing at this address"
    page = Page(title, template="error", more={"cause": sentence(cause)})
    return plain(site, page, status, headers)
