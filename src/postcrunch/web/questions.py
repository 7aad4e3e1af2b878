"""The parameters that each command takes over HTTP, derived from its options in the library."""

import dataclasses
from collections.abc import Mapping
from typing import Any, get_args

import pydantic

from postcrunch.analyses import ANALYSES, authors, edges, posts, timeline
from postcrunch.analyses.base import USUAL
from postcrunch.engine.options import Names, Options

MOST_ROWS = 10_000
SHARED = "since", "until", "tz", "lang", "author", "with_tag", "match", "no_reposts"
WITHHELD = "gazetteer", "grid", "id_property", "all"  # files are the server's to choose
COMMANDS = [name for name in ANALYSES if name != "sql"]

# For the schema alone: the library does the checking.
SORTS = {"posts": posts.ORDERS, "authors": authors.ORDERS, "timeline": timeline.ORDERS}
CHOICES: dict[str, Any] = {
    "by": timeline.PERIODS,
    "kind": edges.NEEDS,
    "level": ("city", "country"),
    "border": ("left-up", "left-down"),
    "locate": ("point", "place"),
    "per": ("post", "link"),
    "score": ("count", "jaccard", "npmi"),
    "role": ("by", "with"),
}
EXAMPLES: dict[str, Any] = {
    "since": "2021-01-15",
    "until": "2021-02-15",
    "tz": "Australia/Melbourne",
    "lang": ["en"],
    "handle": ["example_air"],
    "month": "2021-02",
    "day": "2021-02-14",
    "period": "2021-02-14",
    "poster": "twitter:12",
    "tag": "kelp",
    "cell_size": 0.5,
}


def _parameter(command: str, option: dataclasses.Field[Any]) -> tuple[Any, Any]:
    name, kinds = option.name, get_args(option.type) or (option.type,)
    details: dict[str, Any] = {"examples": [EXAMPLES[name]]} if name in EXAMPLES else {}
    if option.type == Names:
        return list[str], pydantic.Field([], max_length=1000, **details)
    if choices := SORTS[command] if name == "sort" else CHOICES.get(name):
        details["json_schema_extra"] = {"enum": list(choices)}
    if kinds[0] is int:
        details |= {"ge": 0, "le": MOST_ROWS if name in ("top", "page_size") else 1 << 30}
    default = None if option.default == USUAL else option.default
    return (kinds[0] if default is not None else kinds[0] | None), pydantic.Field(
        default, **details
    )


def _model(command: str) -> type[pydantic.BaseModel]:
    own = [x for x in dataclasses.fields(ANALYSES[command]) if x.name not in WITHHELD]  # type: ignore[arg-type]
    shared = [x for x in dataclasses.fields(Options) if x.name in SHARED]
    fields: dict[str, Any] = {x.name: _parameter(command, x) for x in own + shared}
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=4000)
    return pydantic.create_model(command.title(), __config__=config, **fields)


MODELS = {command: _model(command) for command in COMMANDS}


def checked(command: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Typed, and without defaults, so that one question has one spelling."""
    model = MODELS[command]
    lists = {name for name, x in model.model_fields.items() if x.annotation == list[str]}

    def shaped(name: str, value: Any) -> Any:
        values = value if isinstance(value, list) else [value]
        return values if name in lists else values[-1]

    question = model(**{name: shaped(name, value) for name, value in given.items()})
    return question.model_dump(exclude_defaults=True)
