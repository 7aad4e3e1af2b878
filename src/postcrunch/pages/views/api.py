"""API: a form for each route, made from the schema."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from postcrunch.pages.frame.cards import Card, Row
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import FILTERS


@dataclass
class Endpoints(Card):
    items: Sequence[Row] = ()
    assets = ("api.css",)


def _field(parameter: Row) -> Row:
    schema = parameter["schema"]
    kinds = [schema, *schema.get("anyOf", ())]
    choices = next((x["enum"] for x in kinds if "enum" in x), None)
    example, default = next(iter(schema.get("examples", ())), ""), schema.get("default")
    about = [parameter.get("description", "")]
    about += [f"Default: {default}."] * (type(default) in (str, int, float))
    about += ["Repeatable."] * (schema.get("type") == "array")
    return {
        "name": parameter["name"],
        "about": " ".join(about),
        "choices": choices or ["true", "false"] * (schema.get("type") == "boolean"),
        "example": example[0] if isinstance(example, list) else example,
        "required": parameter["required"],
    }


def _endpoint(path: str, operation: Row) -> Row:
    fields = list(map(_field, operation["parameters"]))
    return {
        "path": path,
        "summary": operation["summary"],
        "own": [x for x in fields if x["name"] not in (*FILTERS, "month")],
        "filters": [x for x in fields if x["name"] in (*FILTERS, "month")],
    }


def route(schema: Callable[[], Row]) -> Route:
    def make(_: object) -> Card:
        items = [_endpoint(path, x["get"]) for path, x in schema()["paths"].items()]
        return Endpoints("Routes", "whole", items=items)

    def build(_: object) -> Page:
        lead = "Each command, with its options as query parameters."
        return Page("API", lead, [Section("Routes", make, compared=False)])

    return Route("/api", build, "API", is_about_posts=False)
