"""Which dialect each record goes to, and which keys the scan must look for to read it.

Every wanted key costs time in each record that has it. So the scan looks only for the keys of the
dialects met so far, and a tape that holds any other is scanned again. It also drops the keys that
records have and no path has come to yet, such as `id` beside `id_str`.
"""

import functools
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from postcrunch.dialects import Broken, Dialect, Page, Table, Unread
from postcrunch.dialects.base import ENVELOPES, WRAPPERS, Reading, registered, usual_dialects
from postcrunch.dialects.kept_columns import keeping, kept_column
from postcrunch.dialects.normalise import column_of
from postcrunch.dialects.searched import searched_columns
from postcrunch.dialects.tables import flat
from postcrunch.dialects.tables.flat import has_column, with_named_columns
from postcrunch.dialects.toned import tone_columns
from postcrunch.engine.projection import Projection
from postcrunch.engine.raw_records import raw_column
from postcrunch.engine.sieve import Sifted, sifted
from postcrunch.model import RAW
from postcrunch.model.kept import KEPT
from postcrunch.native import Bytes, Int32s, Int64s
from postcrunch.scan import RECORD, Column, Keys, Path, Tape, Term, Test, places
from postcrunch.scan.inner import Inner
from postcrunch.scan.keys import Place

MAX_NESTING = 4  # of records that stand for others


@dataclass
class Parts:
    """What a dialect makes of its records, as far as the projection needs it."""

    pages: list[Page] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    named: list[tuple[str, Test]] = field(default_factory=list)  # --column, in the posts
    broken: list[Broken] = field(default_factory=list)
    tables: list[tuple[Table, dict[str, Column]]] = field(default_factory=list)
    sifted: Sifted | None = None

    def terms(self) -> Iterator[Term]:
        yield from (page.items for page in self.pages)
        yield from (unread.records for unread in self.unread)
        yield from (test for _, test in self.named)
        yield from (term for broken in self.broken for term in (broken.rows, broken.test))
        for table, columns in self.tables:
            yield from (table.rows, *columns.values())
            yield from () if isinstance(table.platform, str) else (table.platform,)


class Route:
    """One dialect's share of the `offered` records. The `rest` go on to the next."""

    def __init__(self, dialect: Dialect, offered: Path, projection: Projection) -> None:
        self.dialect, self._projection = dialect, projection
        test = dialect.claims(offered, projection.hints)
        if dialect.doubts and (binding := projection.hints.binding) and binding.overrules:
            test &= ~dialect.doubts(offered)
        self.records, self.rest = offered.keep(test), offered.keep(~test)
        self.documents: Term | None = None  # that stand for the records, and are read instead
        if dialect.encoded:
            self.documents = dialect.encoded(self.records).documents()
        elif dialect.rewrite:
            self.documents = _rewritten(
                self.records, keeping(dialect.rewrite, projection.hints.keep)
            )

    @functools.cached_property
    def parts(self) -> Parts:
        def tables(records: Path) -> Iterable[Reading]:
            return self.dialect.tables(records, self._projection.hints)

        if not (self.dialect.can_sift and self._projection.sieve):
            return parts_of(tables(self.records), self._projection, self.records)
        found = sifted(self.records, tables, self._projection)
        return replace(parts_of(tables(found.kept), self._projection, found.kept), sifted=found)

    @functools.cached_property
    def doubted(self) -> Path | None:
        doubts = self.dialect.doubts
        return self.records.keep(doubts(self.records)) if doubts else None


def parts_of(readings: Iterable[Reading], projection: Projection, records: Path | None) -> Parts:
    """Kept columns are looked for in the `records`. A sheet's tables bring their own."""
    parts, needs = Parts(), dict(projection.needs)
    for part in readings:
        if isinstance(part, Page):
            parts.pages.append(part)
        elif isinstance(part, Unread):
            parts.unread.append(part)
        elif isinstance(part, Broken):
            parts.broken.append(part)
        elif part.name in needs:
            part = with_named_columns(part, projection.hints)
            if records and part.name == "posts":
                parts.named += ((x, has_column(part.rows, x)) for _, x in projection.hints.column)
            found = {
                x: kept_column(x.removeprefix(KEPT), part.rows, records)
                if x.startswith(KEPT) and records
                else column_of(part, x, projection.tag_rule)
                for x in needs[part.name]
            }
            found |= searched_columns(part, needs[part.name]) | tone_columns(part, needs[part.name])
            parts.tables.append((part, {name: x for name, x in found.items() if x}))
    for table, columns in parts.tables:
        if records and RAW in needs[table.name]:
            columns[RAW] = raw_column(table.rows, records, parts.pages)
    return parts


class Dispatcher:
    """All dialects, by rank. Threads may share it."""

    def __init__(self, projection: Projection, envelope: str | None) -> None:
        self._usual, self._projection, self._routes = usual_dialects(), projection, list[Route]()
        self.named_columns = {x: has_column(RECORD, x) for _, x in projection.hints.column}
        self._envelopes = (*ENVELOPES, *filter(None, [envelope]))
        self._lock = threading.RLock()
        # Dialects go by their index. One past the last stands for records that none claims.
        self._covered: dict[Keys, frozenset[int]] = {}
        self._asked: dict[Keys, list[Route]] = {}
        self.usual_keys = self._keys = self._keys_for(frozenset(), len(self._usual))
        self._lean, self._seen, self._used = self._keys, set[Place](), set[Place]()

    def keys(self) -> Keys:
        """For the dialects met so far. The `usual_keys` only tell the commonest records apart."""
        return self._keys

    def lean_keys(self) -> Keys:
        """`keys`, less those that have been of no use. Reading their tape may raise `LeftOut`."""
        return self._lean

    def learn(self, tape: Tape) -> None:
        """Which keys are of use, from a tape that has been read to the end."""
        with self._lock:
            self._seen |= tape.held()
            self._used |= tape.asked
            idle = frozenset((self._seen - self._used) & self._keys.nodes.keys())
            if idle != self._lean.left_out:
                lean = self._keys.without(idle)
                self._covered[lean] = self._covered[self._keys]
                self._asked[lean] = self._asked[self._keys]
                self._lean = lean

    @functools.cached_property
    def _telling_keys(self) -> Keys:
        return self._keys_for(frozenset(), len(registered()[0]))

    def _first(self, count: int) -> list[Route]:
        """Most runs never ask the later dialects, so those are not even built."""
        with self._lock:
            dialects = self._usual if count <= len(self._usual) else registered()[0]
            for dialect in dialects[len(self._routes) : count]:
                offered = self._routes[-1].rest if self._routes else RECORD
                self._routes.append(Route(dialect, offered, self._projection))
            return self._routes[:count]

    def _keys_for(self, met: frozenset[int], count: int) -> Keys:
        asked = self._first(count)
        terms: list[Term] = [route.records for route in asked]
        terms += (x for i, route in enumerate(asked) if i in met for x in route.parts.terms())
        terms += (x.documents for i, x in enumerate(asked) if i in met and x.documents)
        terms += self.named_columns.values()
        keys = Keys(places(terms), WRAPPERS, self._envelopes)
        self._covered[keys], self._asked[keys] = met, asked
        return keys

    def _met_on(self, tape: Tape) -> Iterator[int]:
        """Records that the tape's keys cannot tell count for the first dialect not asked."""
        asked = self._asked[tape.keys]
        for index, route in enumerate(asked):
            if len(tape[route.records]):
                yield index
            if not len(tape[route.rest]):
                return
        yield len(asked)

    def told(self, tape: Tape) -> Tape:
        """The same records, on a tape whose keys tell the dialect of each."""
        count = len(self._asked[tape.keys])
        is_told = count not in self._met_on(tape) or count == len(registered()[0])
        return tape if is_told else tape.again(self._telling_keys)

    def meet(self, tape: Tape) -> None:
        """Look for the keys of this tape's dialects from now on. It is `told`."""
        with self._lock:
            before = self._covered[self._keys]
            if (met := before.union(self._met_on(tape))) != before:
                self._lean = self._keys = self._keys_for(met, max(met) + 1)

    def fitted(self, tape: Tape) -> Tape:
        """The same records, on a tape with all that their dialects read."""
        if self._covered[tape.keys].issuperset(self._met_on(tape)):
            return tape
        self.meet(self.told(tape))
        return tape.again(self._keys)

    def on(self, tape: Tape) -> list[Route]:
        """Those that have records on a tape, which is fitted or `told`."""
        return [self._routes[x] for x in self._met_on(tape) if x < len(self._asked[tape.keys])]

    def inner(self, tape: Tape, route: Route) -> Inner:
        """The documents that stand for a route's records, scanned and fitted. `tape` is fitted."""
        if (route,) not in tape.memo:
            assert route.documents
            data, ends = tape[route.documents]
            inner = Inner(tape, tape[route.records], data, ends, self._keys)
            inner.tape = self.fitted(inner.tape)
            tape.memo[route,] = inner
        return tape.memo[route,]

    def known(self, tape: Tape, depth: int = 0) -> Int32s:
        """Where the records of a known format start, or those that stand for one."""
        found = [tape.nothing(0)]
        for route in self.on(tape):
            if route.documents and depth < MAX_NESTING:
                inner = self.inner(tape := self.fitted(tape), route)
                found.append(inner.starts(self.known(inner.tape, depth + 1)))
            elif not route.documents and not route.dialect.refuses:
                found.append(tape.positions(tape[route.records]))
        return np.concatenate(found)

    def unsettled(self, tape: Tape) -> tuple[Int32s, Int32s]:
        """The records that a table's layout may fit: those of no platform, and those in doubt."""
        free, doubted = [tape.nothing(0)], [tape.nothing(0)]
        for index in self._met_on(tape):
            if index == len(self._asked[tape.keys]):
                free.append(tape[self._routes[index - 1].rest])
            elif (route := self._routes[index]).dialect in (flat.FIRST_DIALECT, flat.LAST_DIALECT):
                free.append(tape[route.records])
            elif route.doubted:
                doubted.append(tape[route.doubted])
        return np.concatenate(free), np.concatenate(doubted)

    def refusal(self, tape: Tape, depth: int = 0) -> str | None:
        """Why records on this tape are refused, if a dialect gives a cause."""
        for route in self.on(tape):
            if route.dialect.refuses:
                tape = self.fitted(tape)
                if causes := [
                    cause for _, test, cause, _ in route.parts.broken if tape[test].any()
                ]:
                    return causes[0]
            elif route.documents and depth < MAX_NESTING:
                inner = self.inner(tape := self.fitted(tape), route)
                if cause := self.refusal(inner.tape, depth + 1):
                    return cause
        return None


def _rewritten(records: Path, rewrite: Callable[[Any], Iterable[Any]]) -> Term:
    """Each record's replacements as JSON lines, in the form of `Path.documents`."""

    def replacements(text: str | None) -> bytes:
        try:
            record = json.loads(text or "", strict=False)
        except ValueError:
            return b"no JSON"  # so the scan rejects it
        return "\n".join(map(json.dumps, rewrite(record))).encode()

    def compute(_: Tape, raws: Any) -> tuple[Bytes, Int64s]:
        documents = [replacements(text) for text in raws.to_pylist()]
        ends = np.cumsum([len(x) + 1 for x in documents]) - 1
        return np.frombuffer(b"\n".join(documents), np.uint8), ends

    return Term(compute, records.raw())
