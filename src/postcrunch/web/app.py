"""The routes, and what each kind of error looks like."""

import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from importlib.metadata import version
from typing import Any

import anyio.to_thread
import pydantic
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from postcrunch.errors import InputError, LimitError, PostcrunchError
from postcrunch.pages.cards import Page, sentence
from postcrunch.pages.overview import overview
from postcrunch.pages.places import places
from postcrunch.pages.posts import posts
from postcrunch.pages.render import ASSETS, render
from postcrunch.pages.run import run
from postcrunch.pages.tags import tags
from postcrunch.pages.trends import trends
from postcrunch.pages.visit import FILTERS, Visit
from postcrunch.web.api import api
from postcrunch.web.guard import Guard
from postcrunch.web.memory import Busy
from postcrunch.web.site import NotReady, Site

THREADS = 256  # most only wait their turn, and must not hold up answers that are remembered
STATUS = {InputError: 422, LimitError: 422, Busy: 429, NotReady: 503}


def pages_of(site: Site) -> dict[str, Callable[[Visit], Page]]:
    return {
        "/": overview,
        "/places": lambda visit: places(visit, "grid" in site.files, site.resolve),
        "/tags": tags,
        "/trends": trends,
        "/posts": posts,
        "/run": lambda _: run(site.profile, site.trace),
    }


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
    app.add_middleware(Guard, token=token)
    app.include_router(api(site))

    def add_page(path: str, build: Callable[[Visit], Page]) -> None:
        @app.get(path, include_in_schema=False)
        def page(request: Request) -> Response:
            site.check_ready()
            visit = _visit(site, request)
            return HTMLResponse(render(build(visit), visit))

    for path, build in pages_of(site).items():
        add_page(path, build)
    add_page("/api", lambda _: Page("api", "API", more={"paths": app.openapi()["paths"]}))

    @app.get("/static/{name}", include_in_schema=False)
    def static(name: str) -> Response:
        if name not in ASSETS:
            raise HTTPException(404)
        return FileResponse(ASSETS[name], headers={"Cache-Control": "private, max-age=3600"})

    for kind in PostcrunchError, RequestValidationError, pydantic.ValidationError, HTTPException:
        app.add_exception_handler(kind, lambda request, error: _refusal(site, request, error))
    return app


def _visit(site: Site, request: Request) -> Visit:
    query = request.query_params
    params = {name: [x for x in query.getlist(name) if x] for name in query}
    return Visit({name: x for name, x in params.items() if x}, site.answer, site.settings)


def _refusal(site: Site, request: Request, error: Exception) -> Response:
    status, cause, headers = STATUS.get(type(error), 500), str(error), None
    if isinstance(error, RequestValidationError | pydantic.ValidationError):
        status, cause = 422, "; ".join(map(_fault, error.errors()))
    elif isinstance(error, HTTPException):
        status, cause, headers = error.status_code, error.detail, error.headers
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": cause}, status, headers)
    visit = _visit(site, request)
    if isinstance(error, NotReady):  # not a failure for a person, who only has to wait
        page = Page("reading", "Getting ready", more={"step": cause, "share": error.share})
        return HTMLResponse(render(page, visit), 202)
    kept = {name: x for name, x in visit.params.items() if name not in FILTERS}
    title = "No such page" if status == 404 else "That did not work"
    page = Page("error", title, kept=kept, more={"cause": sentence(cause)})
    return HTMLResponse(render(page, visit, filtered=status == 422), status, headers)


def _fault(error: Mapping[str, Any]) -> str:
    name = next((x for x in reversed(error["loc"]) if isinstance(x, str)), "query")
    unknown = error["type"] == "extra_forbidden"
    return f"{name}: {'there is no such parameter' if unknown else error['msg']}"
