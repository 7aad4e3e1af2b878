"""A page as HTML, piece by piece. Every value is escaped, and only a report has inline script."""

import base64
import contextlib
import contextvars
import dataclasses
import functools
import hashlib
import itertools
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from postcrunch.errors import PostcrunchError
from postcrunch.output.readable import amount
from postcrunch.pages.frame import comparing, names, parameters
from postcrunch.pages.frame.cards import Card, Name, Notice, Panels, Prose, cause_of, sentence
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import PAGING, Visit, slug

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


_TEMPLATES.filters |= {"number": "{:,}".format, "kind": _kind, "slug": slug, "amount": amount}
_TEMPLATES.filters["percent"] = lambda share: f"{100 * share:.2f}%"
_TEMPLATES.filters["language"] = names.language_name
_TEMPLATES.tests["day"] = _is_day
_TEMPLATES.globals |= {"body_of": _body, "names": names, "comparing": comparing}
_TEMPLATES.globals |= {"flush": FLUSH, "policy": POLICY, "paging": PAGING}


def compile_templates() -> None:
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def assets_of(card: Card) -> list[str]:
    inner = (card.groups or {}).values() if isinstance(card, Panels) else ()
    return [*card.assets, *(name for x in inner if x for name in x.assets)]


def drawn(card: Card, visit: Visit | None, anchor: str = "") -> Markup:
    return Markup(_TEMPLATES.get_template("card.html").render(it=card, visit=visit, anchor=anchor))


def cards_of(page: Page, visit: Visit) -> Iterator[tuple[Card, Markup]]:
    """In order, each as soon as it is made."""
    for card, html in _of_sections(page, visit):
        yield card, html
        if isinstance(card, Notice) and card.ends_page:
            return


def _of_sections(page: Page, visit: Visit) -> Iterator[tuple[Card, Markup]]:
    """The first has the machine to itself."""
    chosen, visit = (visit.get("list") or "").partition(".")[0], visit.about(**page.subject)
    sections = [x for x in page.sections if chosen in ("", slug(x.title))]
    each = [_cards(x, visit, page.needs_posts) for x in sections]
    yield from itertools.chain(*each[:1])
    later, pool = range(1, len(each)), ThreadPoolExecutor(SECTIONS_AT_ONCE, "section")
    made: dict[int, Future[list[tuple[Card, Markup]]]] = {}
    try:
        for at in sorted(later, key=lambda at: not sections[at].starts_early):
            # Each takes along who is asking.
            made[at] = pool.submit(
                functools.partial(contextvars.copy_context().run, list, each[at])
            )
        for at in later:
            yield from made[at].result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _without_posts(visit: Visit) -> Notice | None:
    """Why there are none, if so."""
    if (reply := visit.ask("summary")).ledger.posts:
        return None
    notice = Notice("No posts match", empty=cause_of(reply), ends_page=True)
    if not visit.is_filtered:
        notice.title, notice.ways_on = "There are no posts", [Name("See what was read", "/data")]
    return notice


def _cards(section: Section, visit: Visit, needs_posts: bool) -> Iterator[tuple[Card, Markup]]:
    """A section that fails says so in its place."""
    chosen, _, title = (visit.get("list") or "").partition(".")
    own, found = dataclasses.replace(visit, section=slug(section.title)), False
    try:
        for card in comparing.cards_of(section, own):
            if title in ("", slug(card.title)):
                found = True
                card = (needs_posts and card.is_blank and _without_posts(visit)) or card
                yield card, drawn(card, own)
        last: Card | None = None if found or not chosen else Notice("There is no such list")
    except Exception as error:
        cause = f"This could not be shown: {error}"
        if not isinstance(error, PostcrunchError):
            logging.getLogger("postcrunch").exception("%s failed", section.title)
            cause = "This could not be shown, for a fault that the server’s terminal describes"
        last = Prose(section.title, section.width, empty=sentence(cause), look="failed")
    if last:
        yield last, drawn(last, own)


def _with_assets(page: Page, visit: Visit) -> Iterator[tuple[list[str], Markup]]:
    sent: set[str] = set()
    for card, html in cards_of(page, visit):
        yield [x for x in dict.fromkeys(assets_of(card)) if x not in sent], html
        sent.update(assets_of(card))


def stream(page: Page, visit: Visit, route: Route | None, **more: Any) -> Iterator[str]:
    """Nothing but its title is asked until the page's shell has been taken."""
    if page.find_title:
        with contextlib.suppress(PostcrunchError):  # its first card will say why
            page = dataclasses.replace(page, title=page.find_title(visit))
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


def standalone(page: Page, cards: Sequence[Card]) -> str:
    """With no server behind it. Card N is at `#card-N`."""
    html = [((), drawn(card, None, f"card-{at}")) for at, card in enumerate(cards)]
    template = _TEMPLATES.get_template(f"{page.template}.html")
    text = template.render(
        page=page, visit=None, route=None, cards=html, inline=_inline(cards), **page.more
    )
    return text.replace(FLUSH, "")


def _inline(cards: Sequence[Card]) -> dict[str, Any]:
    """The styles and scripts that these cards need, and the policy that lets only those run."""
    needed = dict.fromkeys([*STYLES, *(x for card in cards for x in assets_of(card)), "report.css"])
    styles, scripts = (
        [ASSETS[name].read_text("utf-8") for name in needed if name.endswith(ending)]
        for ending in (".css", ".js")
    )
    digests = (base64.b64encode(hashlib.sha256(x.encode()).digest()).decode() for x in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return {"style": "".join(styles), "scripts": scripts, "allowed": allowed}
