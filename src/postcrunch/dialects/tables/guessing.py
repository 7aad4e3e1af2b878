"""Binding a file to a layout, if it is a table of the model's."""

import dataclasses
import functools

from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables.binding import LISTS, SIGNS, Binding
from postcrunch.dialects.tables.conventions import binding_of
from postcrunch.dialects.tables.layout import Layout
from postcrunch.dialects.tables.matching import Matching
from postcrunch.dialects.tables.names import (
    NO_LAYOUT,
    is_usable,
    recognised,
)
from postcrunch.dialects.tables.sample import Sample, share
from postcrunch.errors import InputError


def bind(sample: Sample, hints: Hints) -> Binding | None:
    """None if the sample is no table of the model's."""
    layout = hints.layout or recognised(sample.names)
    if layout.zones and layout == Layout(layout.name, zones=layout.zones):  # it says no more
        known = recognised(sample.names)
        layout = dataclasses.replace(known, zones=known.zones + layout.zones)
    found = binding_of(Matching(sample, layout, layout.table, hints))
    if not layout.name and not found.has("text"):
        users = binding_of(Matching(sample, layout, "accounts", hints))
        if is_usable("accounts", set(users.seen())):
            return users
    return found if found.table != "posts" or is_usable("posts", set(found.seen())) else None


def bind_table(name: str, sample: Sample, hints: Hints) -> Binding:
    """A table, unlike a JSON record, must have each --column, and a --layout's main ones."""
    among = ", ".join(sample.names)
    unnamed = (x for x in ("id", *SIGNS) if x not in dict(hints.column))
    main = (hints.layout.sources(x) for x in unnamed if hints.layout)
    choices = ([x.column for x in sources] for sources in main if sources)
    for wanted in (*([x] for _, x in hints.column), *choices):
        if not any(sample.find(x) or "*" in x or sample.numbered(x, ()) for x in wanted):
            raise InputError(f'{name}: no column "{wanted[0]}" among {among}')
    found = bind(sample, hints)
    if found and hints.layout and not is_usable(found.table, set(found.seen())):
        raise InputError(f"{name}: its columns are not those of {found.table}: {among}")
    if not found:
        raise InputError(
            f"{name}: no column of text among {among}. Name it with --column text=NAME"
        )
    return found


def bind_doubted(sample: Sample, hints: Hints) -> Binding | None:
    """For records with a platform's keys, if they say something that its dialect would not read."""
    found = bind(sample, hints)
    if not found or not found.has("text"):
        return None
    seen = found.seen()
    has_lists = any(len(cell.places[0]) == 1 for x in LISTS for cell in seen.get(x, ()))
    is_numbered = any(share(sample.filled(x.places[0]), r"^\d+$") > 0.5 for x in seen.get("id", ()))
    if hints.layout or has_lists or found.has("author_handle") or not is_numbered:
        return dataclasses.replace(found, overrules=True)
    return None


@functools.lru_cache(32)
def unsampled(hints: Hints, layout: Layout = NO_LAYOUT) -> Binding:
    """For JSON records of which the start of their file showed none."""
    return binding_of(Matching(Sample.of_records([]), layout, layout.table, hints))
