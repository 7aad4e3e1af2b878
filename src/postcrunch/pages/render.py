"""A page as HTML. Every value is escaped, and no script is inline but a report's own."""

import functools
import importlib.util
import zoneinfo
from pathlib import Path
from typing import Any

import jinja2

from postcrunch.pages.cards import Chart, Page
from postcrunch.pages.visit import Visit, address

HERE = Path(__file__).parent
_PLOTLY = importlib.util.find_spec(
    "plotly"
)  # its script is all that we need, so it is not imported
assert _PLOTLY and _PLOTLY.origin
ASSETS = {
    "site.css": HERE / "static" / "site.css",
    "site.js": HERE / "static" / "site.js",
    "plotly.js": Path(_PLOTLY.origin).parent / "package_data" / "plotly.min.js",
}
NAVIGATION = {"Overview": "/", "Places": "/places", "Trends": "/trends", "Tags": "/tags"}
NAVIGATION |= {"Run": "/run", "API": "/api"}
# Plotly styles its charts inline. Scripts get no such leave.
POLICY = (
    "default-src 'none'; script-src {}; style-src 'self' 'unsafe-inline'; img-src data:; "
    "form-action 'self'; base-uri 'none'"
)

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["query"] = lambda params: address("", params).lstrip("?")
_TEMPLATES.filters["kind"] = lambda value: type(value).__name__.lower()


@functools.cache
def _zones() -> list[str]:
    return ["UTC", *sorted(x for x in zoneinfo.available_timezones() if "/" in x)]


def render(page: Page, visit: Visit | None, **more: Any) -> str:
    """With no visit, the page stands alone, and `inline` holds its style and scripts."""
    return _TEMPLATES.get_template(f"{page.template}.html").render(
        page=page,
        visit=visit,
        navigation=NAVIGATION,
        policy=POLICY,
        zones=_zones,
        charted=any(isinstance(card, Chart) and card.rows for card in page.cards),
        **page.more,
        **more,
    )
