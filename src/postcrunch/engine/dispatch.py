"""Which dialect each record goes to, and which keys the scan must look for to read it.

Every wanted key costs time in each record that has it. So the scan looks only for the keys of the
dialects met so far, and a tape that holds any other is scanned again.
"""

import functools
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from postcrunch.dialects import Broken, Dialect, Page, Table
from postcrunch.dialects.base import ENVELOPES, WRAPPERS, registered
from postcrunch.dialects.kept_columns import kept_column
from postcrunch.dialects.named_columns import has_column, with_named_columns
from postcrunch.dialects.normalise import column_of
from postcrunch.engine.projection import Projection
from postcrunch.model.kept import KEPT
from postcrunch.native import Int32s
from postcrunch.scan import RECORD, Column, Keys, Path, Tape, Term, places


@dataclass
class Parts:
    """What a dialect makes of its records, as far as the projection needs it."""

    pages: list[Page] = field(default_factory=list)
    broken: list[Broken] = field(default_factory=list)
    tables: list[tuple[Table, dict[str, Column]]] = field(default_factory=list)

    def terms(self) -> Iterator[Term]:
        yield from (page.items for page in self.pages)
        yield from (term for broken in self.broken for term in (broken.rows, broken.test))
        for table, columns in self.tables:
            yield from (table.rows, *columns.values())
            yield from () if isinstance(table.platform, str) else (table.platform,)


class Route:
    """One dialect's share of the `offered` records. The `rest` go on to the next."""

    def __init__(self, dialect: Dialect, offered: Path, projection: Projection) -> None:
        self.dialect, self._projection = dialect, projection
        test = dialect.claims(offered, projection.hints)
        self.records, self.rest = offered.keep(test), offered.keep(~test)
        self.rewritten = dialect.rewrite and _rewritten(self.records, dialect.rewrite)

    @functools.cached_property
    def parts(self) -> Parts:
        parts, needs, tag_rule = Parts(), dict(self._projection.needs), self._projection.tag_rule
        for part in self.dialect.tables(self.records, self._projection.hints):
            if isinstance(part, Page):
                parts.pages.append(part)
            elif isinstance(part, Broken):
                parts.broken.append(part)
            elif part.name in needs:
                part = with_named_columns(part, self._projection.hints)
                found = {
                    x: kept_column(x.removeprefix(KEPT), part.rows, self.records)
                    if x.startswith(KEPT)
                    else column_of(part, x, tag_rule)
                    for x in needs[part.name]
                }
                parts.tables.append((part, {name: x for name, x in found.items() if x}))
        return parts


class Dispatcher:
    """All dialects, by rank. Threads may share it."""

    def __init__(self, projection: Projection, envelope: str | None) -> None:
        self._all: list[Route] = []
        for dialect in registered()[0]:
            self._all.append(
                Route(dialect, self._all[-1].rest if self._all else RECORD, projection)
            )
        self.named_columns = {x: has_column(RECORD, x) for _, x in projection.hints.column}
        self._envelopes = (*ENVELOPES, *filter(None, [envelope]))
        self._lock = threading.Lock()
        # Dialects go by their index. One past the last stands for records that none claims.
        self._covered: dict[Keys, frozenset[int]] = {}
        self.telling_keys = self._keys = self._keys_for(frozenset())

    def keys(self) -> Keys:
        """For the dialects met so far. Those of `telling_keys` only tell records apart."""
        return self._keys

    def _asked(self, met: frozenset[int]) -> list[Route]:
        return self._all[: max(met, default=len(self._all)) + 1]

    def _keys_for(self, met: frozenset[int]) -> Keys:
        terms: list[Term] = [route.records for route in self._asked(met)]
        terms += (x for i, route in enumerate(self._all) if i in met for x in route.parts.terms())
        terms += self.named_columns.values()
        keys = Keys(places(terms), WRAPPERS, self._envelopes)
        self._covered[keys] = met
        return keys

    def _met_on(self, tape: Tape) -> Iterator[int]:
        """Records that the tape's keys cannot tell count for the first dialect not asked."""
        asked = self._asked(self._covered[tape.keys])
        for index, route in enumerate(asked):
            if len(tape[route.records]):
                yield index
            if not len(tape[route.rest]):
                return
        yield len(asked)

    def meet(self, tape: Tape) -> None:
        """Look for the keys of this tape's dialects from now on. It has the `telling_keys`."""
        with self._lock:
            before = self._covered[self._keys]
            if (met := before.union(self._met_on(tape))) != before:
                self._keys = self._keys_for(met)

    def fitted(self, tape: Tape) -> Tape:
        """The same records, on a tape with all that their dialects read."""
        if self._covered[tape.keys].issuperset(self._met_on(tape)):
            return tape
        self.meet(tape if tape.keys is self.telling_keys else tape.again(self.telling_keys))
        return tape.again(self._keys)

    def on(self, tape: Tape) -> list[Route]:
        """Those that have records on a tape, which is fitted or has the `telling_keys`."""
        return [self._all[index] for index in self._met_on(tape) if index < len(self._all)]

    def known(self, tape: Tape) -> Int32s:
        """Where the records of a known format start."""
        found = [tape.nothing(0)]
        for route in self.on(tape):
            records = tape[route.records]
            if route.rewritten:
                records = records[[bool(x) for x in tape[route.rewritten]]]
            found.append(tape.positions(records))
        return np.concatenate(found)


def _rewritten(records: Path, rewrite: Callable[[Any], Iterable[Any]]) -> Term:
    """Each record's replacements as JSON, or None if it cannot be parsed."""

    def replace(text: str | None) -> list[bytes] | None:
        try:
            record = json.loads(text or "", strict=False)
        except ValueError:
            return None
        return [json.dumps(item).encode() for item in rewrite(record)]

    return Term(lambda _, raws: [replace(text) for text in raws.to_pylist()], records.raw())
