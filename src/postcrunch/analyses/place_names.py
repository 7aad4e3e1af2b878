"""`places --explain`: the places of one name that the posts have, and how each was resolved."""

import dataclasses

import pyarrow as pa

from postcrunch.analyses.regions import Regions
from postcrunch.engine.tables import Tables
from postcrunch.geo.names import key_of, parts_of
from postcrunch.model import TEXT

_CANDIDATE = pa.struct({"name": TEXT, "region": TEXT, "kept": pa.bool_(), "reason": TEXT})
SCHEMA = pa.schema(
    dict.fromkeys(("place_name", "place_country", "place_type"), TEXT)
    | {"posts": pa.int64()}
    | dict.fromkeys(("status", "region", "name"), TEXT)
    | {"steps": pa.list_(TEXT), "candidates": pa.list_(_CANDIDATE)}
)


def _is_called(place: str | None, key: str) -> bool:
    """In whole, or without its qualifiers."""
    return bool(place) and key in map(key_of, [place or "", *parts_of(place or "")[:1]])


def explained(db: Tables, regions: Regions, name: str) -> str:
    """One row for each country code and type that the name came with, since these count too.

    A name that no post has gets one row, with neither.
    """
    columns, key = ", ".join(regions.place), key_of(name)
    counts = db.aggregate(regions.resolved(db), columns, posts="sum(posts)")
    places = db.rows(f"select {columns}, posts from {db.gather(f'from {counts}')}")
    found = [x for x in places if _is_called(x[0], key)]
    rows = []
    for *place, posts in found or [(name, None, 0)] * (db.comm.rank == 0):
        verdict = regions.verdict(*place)
        candidates = [dataclasses.asdict(x) for x in verdict.candidates]
        row = dict(zip(regions.place, place, strict=False)) | verdict._asdict()
        rows.append(row | {"posts": posts, "candidates": candidates})
    return db.register(pa.Table.from_pylist(rows, SCHEMA))
