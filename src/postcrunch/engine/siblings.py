"""Many small tables with the same names are one table, bound once by the first of them.

Binding takes far longer than reading a few rows, and a few rows are little evidence. Every worker
looks at the same first files, so the answer does not depend on which files it was given.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from postcrunch.dialects.base import TableFormat
from postcrunch.dialects.tables.csv_files import Csv
from postcrunch.engine.identify import Json, identify, opens_like_json
from postcrunch.engine.projection import Projection
from postcrunch.errors import InputError
from postcrunch.sources.containers import Document, Opener
from postcrunch.sources.entries import Entry, any_remote
from postcrunch.sources.files import fetched_ahead
from postcrunch.sources.streams import HEAD_BYTES, Stream

SAMPLED, FEWEST = 64, 32
_KEY = re.compile(rb'"[^"\\]{1,64}"(?=\s*:)')


class Siblings(NamedTuple):
    layout: Json | None = None
    keys: frozenset[bytes] = frozenset()  # that all the JSON files have
    table: Csv | None = None
    header: bytes = b""

    def layout_of(self, document: Document) -> Json | None:
        head = document.stream.head
        return self.layout if self.layout and all(key in head for key in self.keys) else None

    def table_of(self, document: Document) -> Csv | None:
        return self.table if document.stream.head.startswith(self.header) else None


@functools.lru_cache(8)
def siblings(first: tuple[Entry, ...], projection: Projection) -> Siblings:
    with contextlib.suppress(InputError, OSError):  # a file's own reading will say what is wrong
        heads = list(itertools.islice(_short_documents(first, projection), SAMPLED))
        records = [x for x in heads if opens_like_json(x)]
        if len(records) >= FEWEST:
            layout = identify(*_joined(records), projection)
            if isinstance(layout, Json) and layout.binding:
                keys = frozenset.intersection(*(frozenset(_KEY.findall(x)) for x in records))
                named = {f'"{x}"'.encode() for x in layout.binding.columns()}
                return Siblings(layout, keys) if len(keys & named) >= 2 else Siblings()
        elif len(heads) >= FEWEST and (table := _csv_in([heads[-1]], projection)):
            header = heads[-1][: table.start]
            bodies = [x[table.start :] for x in heads if x.startswith(header)]
            if header and len(bodies) >= FEWEST:
                return Siblings(
                    table=_csv_in([header + bodies[0], *bodies[1:]], projection), header=header
                )
    return Siblings()


def _short_documents(entries: tuple[Entry, ...], projection: Projection) -> Iterator[bytes]:
    opener = Opener(lambda _: None, lambda _: None, projection.hints.encoding)
    found = fetched_ahead(entries) if any_remote(entries) else entries
    documents = (x for entry in found for x in opener.documents(entry))
    return (x.stream.head for x in itertools.takewhile(lambda x: x.stream.is_short, documents))


def _joined(parts: list[bytes]) -> tuple[bytes, bool]:
    """The head of all of them, and whether that is all."""
    whole = b"\n".join(parts)
    return whole[:HEAD_BYTES], len(whole) <= HEAD_BYTES


def _csv_in(parts: list[bytes], projection: Projection) -> Csv | None:
    kind, stream = identify(*_joined(parts), projection), Stream([b"\n".join(parts)])
    if not isinstance(kind, TableFormat):
        return None
    table = kind.open(Document("", stream, named=False), projection.hints)
    return table if isinstance(table, Csv) else None
