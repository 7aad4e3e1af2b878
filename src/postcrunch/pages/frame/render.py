"""A page as HTML, piece by piece. Every value is escaped, and only a report has inline script."""

import contextvars
import dataclasses
import functools
import itertools
import logging
import operator
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from postcrunch.errors import PostcrunchError
from postcrunch.pages.frame import comparing, names, parameters
from postcrunch.pages.frame.cards import Card, Notice, Panels, Table, sentence
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import PAGING, Visit, slug
from postcrunch.sources.threads import in_order

HERE = Path(__file__).parent.parent
ASSETS = {x.name: x for x in (HERE / "static").iterdir()}
# Every page has these. A card names any others that it needs.
STYLES, SERVED = ("theme.css", "frame.css", "cards.css"), ("forms.css", "forms.js")
# Bars and labels are placed by inline styles. Scripts get no such leave.
POLICY = (
    "default-src 'none'; script-src {}; style-src 'self' 'unsafe-inline'; img-src data:; "
    "form-action 'self'; base-uri 'none'"
)
FLUSH = Markup("<!-- send -->")  # in a template: what follows may take a while
SECTIONS_AT_ONCE = 2  # so that one's Python runs beside the other's query

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def _kind(value: object) -> str:
    return type(value).__name__.lower()


def _is_day(value: str) -> bool:
    """A date field drops any other value, and would then contradict the address."""
    try:
        return not value or date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False


def _body(card: Card, visit: Visit | None) -> Markup:
    template = _TEMPLATES.get_template(f"cards/{_kind(card)}.html")
    return Markup(template.render(it=card, visit=visit).strip())


_TEMPLATES.filters |= {"number": "{:,}".format, "kind": _kind, "slug": slug}
_TEMPLATES.filters["percent"] = lambda share: f"{100 * share:.2f}%"
_TEMPLATES.filters["language"] = names.language_name
_TEMPLATES.tests["day"] = _is_day
_TEMPLATES.globals |= {"body_of": _body, "names": names, "comparing": comparing}
_TEMPLATES.globals |= {"flush": FLUSH, "policy": POLICY, "paging": PAGING}


def assets_of(card: Card) -> list[str]:
    inner = (card.groups or {}).values() if isinstance(card, Panels) else ()
    return [*card.assets, *(name for x in inner if x for name in x.assets)]


def drawn(card: Card, visit: Visit | None, anchor: str = "") -> Markup:
    return Markup(_TEMPLATES.get_template("card.html").render(it=card, visit=visit, anchor=anchor))


def cards_of(page: Page, visit: Visit) -> Iterator[tuple[Card, Markup]]:
    """In order, each as soon as it is made. The first section has the machine to itself."""
    chosen, visit = (visit.get("list") or "").partition(".")[0], visit.about(**page.subject)
    each = [_cards(x, visit) for x in page.sections if chosen in ("", slug(x.title))]
    yield from itertools.chain(*each[:1])
    # Each takes along who is asking.
    later = [functools.partial(contextvars.copy_context().run, list, x) for x in each[1:]]
    for cards in in_order(operator.call, later, SECTIONS_AT_ONCE, ahead=len(later)):
        yield from cards


def _cards(section: Section, visit: Visit) -> Iterator[tuple[Card, Markup]]:
    """A section that fails says so in its place."""
    chosen, _, title = (visit.get("list") or "").partition(".")
    own, found = dataclasses.replace(visit, section=slug(section.title)), False
    try:
        for card in comparing.cards_of(section, own):
            if title in ("", slug(card.title)):
                found = True
                yield card, drawn(card, own)
        last: Card | None = None if found or not chosen else Notice("There is no such list")
    except Exception as error:
        cause = f"This could not be shown: {error}"
        if not isinstance(error, PostcrunchError):
            logging.getLogger("postcrunch").exception("%s failed", section.title)
            cause = "This could not be shown, for a fault that the server’s terminal describes"
        last = Table(section.title, f"{section.width} failed", empty=sentence(cause))
    if last:
        yield last, drawn(last, own)


def _with_assets(page: Page, visit: Visit) -> Iterator[tuple[list[str], Markup]]:
    sent: set[str] = set()
    for card, html in cards_of(page, visit):
        yield [x for x in dict.fromkeys(assets_of(card)) if x not in sent], html
        sent.update(assets_of(card))


def stream(page: Page, visit: Visit, route: Route | None, **more: Any) -> Iterator[str]:
    """Nothing is asked until the page's shell has been taken."""
    pieces = _TEMPLATES.get_template(f"{page.template}.html").generate(
        page=page,
        visit=visit,
        route=route,
        assets=[*STYLES, *SERVED],
        cards=_with_assets(page, visit),
        chips=functools.partial(parameters.chips, route, visit) if route else None,
        cleared=parameters.cleared(route, visit) if route else None,
        **{"refusal": None} | page.more | more,
    )
    held: list[str] = []
    for piece in pieces:
        if piece == FLUSH:
            yield "".join(held)
            held.clear()
        else:
            held.append(piece)
    yield "".join(held)


def standalone(page: Page, cards: list[Card], inline: dict[str, Any]) -> str:
    """With no server behind it. `inline` holds its style and scripts. Card N is at `#card-N`."""
    html = [((), drawn(card, None, f"card-{at}")) for at, card in enumerate(cards)]
    template = _TEMPLATES.get_template(f"{page.template}.html")
    text = template.render(
        page=page, visit=None, route=None, cards=html, inline=inline, **page.more
    )
    return text.replace(FLUSH, "")
