"""`/api/COMMAND`: the bytes that the command prints with `--format json`."""

import json
from typing import Annotated, Any, Literal

import pydantic
from fastapi import APIRouter, Query, Request, Response

from postcrunch.analyses import ANALYSES
from postcrunch.errors import LimitError
from postcrunch.pages.frame.visit import LONGEST_VALUE, MOST_ROWS
from postcrunch.web.questions import MODELS
from postcrunch.web.site import Site

MEDIA = {"json": "application/json", "jsonl": "application/jsonl", "csv": "text/csv"}


class Problem(pydantic.BaseModel):
    error: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The answer", "content": {media: {} for media in MEDIA.values()}},
    422: {"description": "A bad parameter, or a limit was reached", "model": Problem},
    429: {"description": "Too many questions are waiting", "model": Problem},
    503: {"description": "The sources are still being read", "model": Problem},
}


def api(site: Site) -> APIRouter:
    router = APIRouter(prefix="/api", responses=RESPONSES)
    for command in MODELS:
        _add(router, site, command)

    @router.get("/explain/place", summary="How a place name resolves.")
    def explain_place(
        name: Annotated[
            str, Query(max_length=LONGEST_VALUE, description="A place, as a post names it.")
        ],
    ) -> list[dict[str, Any]]:
        return [site.resolve(name)]

    return router


def _add(router: APIRouter, site: Site, command: str) -> None:
    form = pydantic.Field("json", description="How the answer is written.")
    one_list = pydantic.Field(None, description="Only this list of the report, such as topics.")
    more: dict[str, Any] = {"format": (Literal["json", "jsonl", "csv"], form)}
    more |= {"part": (str | None, one_list)} if command == "trends" else {}
    model = pydantic.create_model(f"{command.title()}Request", __base__=MODELS[command], **more)

    def endpoint(request: Request, query: Annotated[model, Query()]) -> Response:  # type: ignore[valid-type]
        given = query.model_dump(exclude_unset=True)  # type: ignore[attr-defined]
        format, part = given.pop("format", "json"), given.pop("part", None)
        repeated = {x: request.query_params.getlist(x) for x in request.query_params}
        reply = site.answer(command, given | {x: repeated[x] for x in given})
        if reply.cut:
            raise LimitError(f"the answer has over {MOST_ROWS:,} rows: ask for fewer, or a page")
        shown = reply if part is None else reply.part(part)
        headers = {"X-Total-Count": str(shown.total), "X-Ledger": str(reply.ledger)}
        if reply.causes:
            headers["X-Causes"] = json.dumps(list(map(str, reply.causes)))
        return Response(shown.encoded(format), headers=headers, media_type=MEDIA[format])

    router.add_api_route(f"/{command}", endpoint, summary=ANALYSES[command], operation_id=command)
