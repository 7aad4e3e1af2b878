"""What the names of columns say, before any cell is looked at."""

import functools
import re
from collections.abc import Iterator, Sequence

from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables.binding import SIGNS, Place
from postcrunch.dialects.tables.layout import FIELDS, Layout, Source, exporters, general, plain

NO_LAYOUT = Layout("")
ONLY_IF_NAMED = "title", "shared_id"  # a column of that name may mean anything
_OF_OTHERS = re.compile(
    "repl|retw|repost|^rt|quot|parent|orig|source|root|thread|conversation|refer|target|pinned"
    "|expand|media|urls|links|user|author|account|profile|join|birth|collect|scrap|crawl|fetch"
    "|retriev|harvest|ingest|insert|extract|download|process|updat|edit|modif|delet|index|query"
)


def usual_sources(table: str, field: str) -> tuple[Source, ...]:
    listed = general(table).sources(field)
    if field in ONLY_IF_NAMED:
        return listed
    return listed if Source(field) in listed else (Source(field), *listed)


def usual_keys(field: str) -> list[str]:
    return [x.column for x in usual_sources("posts", field) if not (x.pattern or x.fits)]


def alike(wildcard: str, names: Sequence[str]) -> Iterator[str]:
    """The names that it matches, but for those of another post, a profile or the collecting."""
    pattern = re.compile(".*".join(map(plain, wildcard.split("*"))))
    return (x for x in names if pattern.fullmatch(plain(x)) and not _OF_OTHERS.search(plain(x)))


def recognised(names: Sequence[str]) -> Layout:
    """The layout with the longest sign that these names show."""
    present, best, most = set(map(plain, names)), NO_LAYOUT, 0
    for layout in exporters():
        for sign in layout.signs:
            if len(sign) > most and present.issuperset(map(plain, sign)):
                best, most = layout, len(sign)
    return best


@functools.lru_cache(8)
def _fields_by_name(hints: Hints) -> dict[str, set[tuple[str, str]]]:
    """For each name, and each name's first step, the tables and fields that it may be."""
    found: dict[str, set[tuple[str, str]]] = {}
    named = [("posts", field, name) for field, name in hints.column]
    for table, fields in FIELDS.items():
        sources = ((x, y) for x in fields for y in usual_sources(table, x))
        named += ((table, x, y.column) for x, y in sources if not y.fits)
    for layout in filter(None, [hints.layout]):
        named += ((layout.table, x, y.column) for x, sources in layout.columns for y in sources)
    for table, field, name in named:
        if "*" not in name:
            found.setdefault(plain(name), set()).add((table, field))
    for field, name in hints.column:
        found.setdefault(plain(name.partition(".")[0]), set()).add(("posts", field))
    return found


def known_names(hints: Hints) -> set[str]:
    return set(_fields_by_name(hints))


def fields_named(header: Sequence[str], hints: Hints) -> int:
    """How many of these cells name a field, or 0 if they cannot head a table."""
    known = _fields_by_name(hints)
    named = [known[x] for x in set(map(plain, header)) if x in known]
    found = {table: {y for x in named for kind, y in x if kind == table} for table in FIELDS}
    if any(is_usable(*x) for x in found.items()) or (len(header) > 2 and recognised(header).name):
        return max(len(named), 1)
    return 0


def is_usable(table: str, fields: set[str]) -> bool:
    if table == "posts":
        return "text" in fields or ("id" in fields and not fields.isdisjoint(SIGNS))
    if table == "accounts":
        return fields >= {"id", "handle", "followers"}
    return fields >= {"platform", "kind", "source_id"}


def spellings(name: str) -> tuple[Place, ...]:
    """A name in JSON is a key, or dotted keys."""
    return tuple(dict.fromkeys([(name,), tuple(name.split("."))]))
