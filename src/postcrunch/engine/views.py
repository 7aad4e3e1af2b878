"""Views that are created only once a query names them. Each costs a millisecond or more."""

import re
from collections.abc import Collection
from typing import Any

import pyarrow as pa

# A path or a column may be called `posts` too. Our views name other views with no quotes.
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def _words(query: str) -> set[str]:
    return set(re.findall(r"\w+", query.lower()))


class Views:
    def __init__(self) -> None:
        self._named: dict[str, set[str]] = {}  # for each view, the words of its query
        self._pending: dict[str, str | pa.Table] = {}

    @property
    def names(self) -> Collection[str]:
        return self._named

    def define(self, name: str, rows: str | pa.Table) -> None:
        """In the place of any of that name, for the views that select from it too."""
        self._named[name] = _words(_QUOTED.sub(" ", rows)) if isinstance(rows, str) else set()
        self._pending[name] = rows

    def create_for(self, query: str, connection: Any) -> None:
        seen: set[str] = set()

        def create(words: set[str]) -> None:
            for name in sorted(words & self._named.keys()):
                if name in seen:
                    continue
                seen.add(name)
                create(self._named[name])
                if isinstance(rows := self._pending.pop(name, None), str):
                    connection.execute(f"create or replace temp view {name} as {rows}")
                elif rows is not None:
                    connection.register(name, rows)

        if self._pending:
            create(_words(query))
