"""What a page is given: a way to ask questions, and to link to other pages."""

import base64
import codecs
import dataclasses
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, Self
from urllib.parse import urlencode

from postcrunch.errors import InputError
from postcrunch.options.declaration import Declared, declared
from postcrunch.options.filters import Filters
from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply
from postcrunch.output.workbooks import SHEET_ROWS

# The month is left to the pages that choose one themselves.
FILTERS = {name: x for name, x in declared(Filters).items() if name != "month" and not x.is_path}
GROUPING = "group", "group_by", "within"
CARRIED = *FILTERS, *GROUPING  # every link carries these on
PAGING = "list", "row", "page"  # they hold only until something else changes
QUOTES = frozenset('"“”„')  # a query cannot spell a value that has one
_OPERATORS = {"author": "from", "with_tag": "tag"}  # the others are called as their filters are
PAGE_ROWS, MOST_ROWS = 100, 10_000  # of a list that is opened whole
LONGEST_VALUE = 4000  # characters of a parameter


def address(path: str, params: Mapping[str, Any]) -> str:
    query = urlencode({key: x for key, x in params.items() if x is not None}, doseq=True)
    return f"{path}?{query}" if query else path


def slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


class Download(NamedTuple):
    label: str
    ending: str
    href: str


class Opened(NamedTuple):
    """A list that fills the page: a card's rows, or the chips in one of them."""

    page: int
    row: int | None = None

    @property
    def rows(self) -> range:
        return range((self.page - 1) * PAGE_ROWS, self.page * PAGE_ROWS)


class Links:
    """Those of a page with no server behind it: counts lead nowhere, and downloads are inside."""

    def __init__(self, options: Options) -> None:
        self._options = options

    @property
    def options(self) -> Options:
        return self._options

    def to(self, path: str, **params: Any) -> str | None:
        return None

    def posts(self, **choice: Any) -> str | None:
        return self.to("/posts", **choice)

    def matching(self, query: str, **choice: Any) -> str | None:
        """The `posts` that also match this."""
        return None

    def about(self, **subject: str) -> Self:
        """Its questions and its `posts` are narrowed by these filters too. Other links are not."""
        return self

    def whole(self, title: str, row: int | None = None, page: int | None = None) -> str | None:
        """Where the card of this title, or the chips of one of its rows, fill the page."""
        return None

    def opened(self, title: str) -> Opened | None:
        return None

    def download(self, reply: Reply) -> list[Download]:
        if len(reply.table) < reply.total:
            return []
        content = base64.b64encode(codecs.BOM_UTF8 + reply.encoded("csv")).decode()
        return [Download("CSV", "csv", f"data:text/csv;base64,{content}")]

    def graph_file(self, reply: Reply) -> list[Download]:
        return []


class Served(Protocol):
    """What pages know of the server."""

    settings: Options
    files: Mapping[str, str]
    profile: dict[str, Any] | None
    trace: dict[str, Any] | None
    is_shared: bool

    def check(self, command: str, given: Mapping[str, Any]) -> None: ...

    def answer(self, command: str, given: Mapping[str, Any]) -> Reply: ...

    def options_of(self, command: str) -> Mapping[str, Declared]: ...

    def listing(self, name: str, top: int) -> Reply: ...


@dataclasses.dataclass
class Visit(Links):
    path: str
    params: Mapping[str, list[str]]  # of the address, without the empty ones
    site: Served
    section: str = ""  # the one whose cards are being made
    subject: tuple[tuple[str, str], ...] = ()  # see `about`

    def get(self, name: str) -> str | None:
        return self.params[name][-1] if name in self.params else None

    def is_on(self, name: str) -> bool:
        return (self.get(name) or "").lower() in ("1", "on", "t", "true", "y", "yes")

    def given(self, *names: str) -> dict[str, list[str]]:
        return {name: self.params[name] for name in names if name in self.params}

    def changed(self, /, **params: str | list[str] | None) -> "Visit":
        given = {name: [x] if isinstance(x, str) else x for name, x in params.items()}
        merged = {name: x for name, x in {**self.params, **given}.items() if x}
        return dataclasses.replace(self, params=merged)

    def about(self, **subject: str) -> Self:
        return dataclasses.replace(self, subject=(*self.subject, *subject.items()))

    def without_subject(self) -> "Visit":
        return dataclasses.replace(self, subject=())

    def without_filters(self) -> "Visit":
        """For what is shown whatever they say, such as a profile or a post's parent."""
        return dataclasses.replace(self, params=self.given("tz"), subject=())

    @property
    def _narrowing(self) -> dict[str, list[str]]:
        """A repeated filter means any of its values, so a second one joins the query."""
        given = self.given(*FILTERS)
        for name, value in self.subject:
            if given.setdefault(name, [value]) != [value]:
                if QUOTES & set(value):
                    raise InputError(f"remove the filter that is of the same kind as {value}")
                term = f'{_OPERATORS.get(name, name)}:"{value}"'
                given["query"] = [f"({given['query'][-1]}) {term}" if "query" in given else term]
        return given

    @property
    def filters(self) -> dict[str, Any]:
        """As the library takes them: the group that the page is `within` is part of the query."""
        given = self._narrowing.items()
        filters = {name: x if FILTERS[name].repeats else x[-1] for name, x in given}
        if within := self.get("within"):
            query, group = filters.get("query"), within.partition("=")[2]
            filters["query"] = f"({query}) ({group})" if query else group
        return filters

    @property
    def is_filtered(self) -> bool:
        return bool(self.given(*FILTERS, "within").keys() - {"tz"})

    @property
    def options(self) -> Options:
        switches = {name: self.is_on(name) for name in self.filters if FILTERS[name].type is bool}
        filters: dict[str, Any] = self.filters | switches
        return dataclasses.replace(self.site.settings, **filters)

    def _question(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {key: x for key, x in {**self.filters, **options}.items() if x is not None}

    def ask(self, name: str, /, **options: Any) -> Reply:
        return self.site.answer(name, self._question(options))

    def check(self, name: str, /, **options: Any) -> None:
        """Raise what `ask` would for these options, and read nothing."""
        self.site.check(name, self._question(options))

    def top(self, usual: int = 10) -> int:
        """How many rows to ask for: more if the section's list is opened whole."""
        if not (opened := self._opened):
            return usual
        return min(opened.rows.stop if opened.row is None else opened.row + 1, MOST_ROWS)

    def to(self, path: str, **params: Any) -> str:
        return address(path, self.given(*CARRIED) | params)

    def posts(self, **choice: Any) -> str:
        """A count that is of no one group opens its posts as one list."""
        ungrouped = dict.fromkeys(() if self.get("within") else GROUPING)
        return self.to("/posts", **self._narrowing | ungrouped | choice)

    def matching(self, query: str, **choice: Any) -> str:
        search = self._narrowing.get("query", [""])[-1]
        return self.posts(query=f"({search}) ({query})" if search else query, **choice)

    def here(self, /, **changes: Any) -> str:
        """This page with some parameters changed, or left out by None."""
        return address(self.path, {**self.params, **dict.fromkeys(PAGING), **changes})

    def varied(self, /, **changes: Any) -> str:
        """The same, and any list stays open."""
        return self.here(list=self.get("list"), **changes)

    def whole(self, title: str, row: int | None = None, page: int | None = None) -> str:
        return self.here(list=f"{self.section}.{slug(title)}", row=row, page=page)

    @property
    def _opened(self) -> Opened | None:
        if not (self.get("list") or "").startswith(f"{self.section}."):
            return None
        row = self.get("row")
        return Opened(int(self.get("page") or 1), None if row is None else int(row))

    def opened(self, title: str) -> Opened | None:
        return self._opened if self.get("list") == f"{self.section}.{slug(title)}" else None

    def download(self, reply: Reply) -> list[Download]:
        fits_a_sheet = max(reply.total, reply.ranked or 0) <= SHEET_ROWS
        formats = [("Excel", "xlsx")] * fits_a_sheet + [("CSV", "csv")]
        return [_download(reply, *x) for x in formats]

    def graph_file(self, reply: Reply) -> list[Download]:
        return [_download(reply, "GEXF", "gexf")]


def _download(reply: Reply, label: str, ending: str) -> Download:
    whole = {x: y for x, y in reply.asked.items() if x not in ("top", "page", "page_size")}
    return Download(label, ending, address(f"/download/{reply.name}.{ending}", whole))
