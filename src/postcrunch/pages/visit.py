"""What a page is given: a way to ask questions, and to link to other pages."""

import base64
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from postcrunch.options.declaration import declared
from postcrunch.options.filters import Filters
from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply

# Every link carries these on. The month is left to the pages that choose one themselves.
FILTERS = {name: x for name, x in declared(Filters).items() if name != "month" and not x.is_path}


def address(path: str, params: Mapping[str, Any]) -> str:
    query = urlencode({key: x for key, x in params.items() if x is not None}, doseq=True)
    return f"{path}?{query}" if query else path


class Links:
    """Those of a page with no server behind it: counts lead nowhere, and downloads are inside."""

    def to(self, path: str, **params: Any) -> str | None:
        return None

    def posts(self, **choice: Any) -> str | None:
        return self.to("/posts", **choice)

    def download(self, reply: Reply) -> str | None:
        if len(reply.table) < reply.total:
            return None
        return "data:text/csv;base64," + base64.b64encode(reply.encoded("csv")).decode()


@dataclasses.dataclass
class Visit(Links):
    params: Mapping[str, list[str]]  # of the address, without the empty ones
    answer: Callable[[str, Mapping[str, Any]], Reply]
    settings: Options  # the server's

    def get(self, name: str) -> str | None:
        return self.params[name][-1] if name in self.params else None

    @property
    def filters(self) -> dict[str, Any]:
        given = ((name, x) for name, x in FILTERS.items() if name in self.params)
        return {name: self.params[name] if x.repeats else self.get(name) for name, x in given}

    def is_on(self, name: str) -> bool:
        return (self.get(name) or "").lower() in ("1", "on", "t", "true", "y", "yes")

    @property
    def options(self) -> Options:
        switches = {name: self.is_on(name) for name in self.filters if FILTERS[name].type is bool}
        filters: dict[str, Any] = self.filters | switches
        return dataclasses.replace(self.settings, **filters)

    def ask(self, name: str, /, **options: Any) -> Reply:
        asked = {key: x for key, x in (self.filters | options).items() if x is not None}
        return self.answer(name, asked)

    def to(self, path: str, **params: Any) -> str:
        return address(path, self.filters | params)

    def download(self, reply: Reply) -> str | None:
        params = {**reply.asked, "format": "csv"}
        return None if reply.cut else address(f"/api/{reply.name}", params)
