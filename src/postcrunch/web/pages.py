"""The pages' routes: an address is checked, and then its page is sent card by card."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse

from postcrunch.pages.frame import render
from postcrunch.pages.frame.page import Page, Route
from postcrunch.pages.frame.parameters import Refused, opened
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.routes import ROUTES
from postcrunch.pages.views import api
from postcrunch.web.site import Site

NAVIGATION = {x.label: x.path for x in ROUTES if x.label} | {"API": "/api"}


def visit_of(site: Site, path: str, pairs: Iterable[tuple[str, str]] = ()) -> Visit:
    """A form with no script sends its empty fields too."""
    params: dict[str, list[str]] = {}
    for name, value in pairs:
        if value.strip():
            params.setdefault(name, []).append(value)
    return Visit(path, params, site)


def add_pages(app: FastAPI, site: Site) -> None:
    def add(route: Route) -> None:
        @app.get(route.path, include_in_schema=False)
        def page(request: Request) -> Response:
            site.check_ready()
            return _response(route, visit_of(site, route.path, request.query_params.multi_items()))

    for route in *ROUTES, api.route(app.openapi):
        add(route)


def _response(route: Route, visit: Visit) -> Response:
    if visit.given("group_name", "group_query"):
        return RedirectResponse(_with_new_group(visit), 303)
    try:
        page = opened(route, visit)
    except Refused as refusal:
        return _refused(route, visit, refusal)
    # A proxy that held the response back would hold back the first cards.
    return StreamingResponse(
        _stream(page, visit, route), media_type="text/html", headers={"X-Accel-Buffering": "no"}
    )


def _refused(route: Route, visit: Visit, refusal: Refused) -> Response:
    """The forms keep what was typed, so that it can be mended, and no other fault."""
    details = {"name": refusal.name, "instead": refusal.rest.here()}
    details |= {"cause": refusal.cause, "pointer": refusal.pointer}
    details["group"] = visit.get("group") if refusal.name == "group" else None
    typed = refusal.rest.changed(**visit.given("query", "since", "until"))
    page = Page(route.label or "That did not work")
    return HTMLResponse("".join(_stream(page, typed, route, refusal=details)), 422)


def _with_new_group(visit: Visit) -> str:
    """The form has two fields for what the address has as NAME=QUERY."""
    query = visit.get("group_query") or visit.get("group_name") or ""
    name = (visit.get("group_name") or query).replace("=", " ").strip()
    others = [x for x in visit.params.get("group", []) if x.partition("=")[0].strip() != name]
    gone = dict.fromkeys(("group_name", "group_query", "group_by", "within"))
    return visit.here(**gone, group=[*others, f"{name}={query}"])


def _stream(page: Page, visit: Visit, route: Route | None, **more: Any) -> Iterator[str]:
    return render.stream(page, visit, route, navigation=NAVIGATION, **more)


def plain(site: Site, page: Page, status: int, headers: Mapping[str, str] | None) -> Response:
    """A page that says why there is no other."""
    return HTMLResponse("".join(_stream(page, visit_of(site, "/"), None)), status, headers)


def prepare(site: Site, route: Route) -> None:
    """Ask what the page asks when its address has no parameters."""
    if route.is_prepared and route.label:
        visit = visit_of(site, route.path)
        for _ in render.cards_of(opened(route, visit), visit):
            pass
