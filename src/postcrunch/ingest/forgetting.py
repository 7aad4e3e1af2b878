"""`store forget`: remove posts and authors, and keep later ingests from bringing them back.

The manifest remembers digests of their names, so that the names themselves are gone.
"""

import dataclasses
import hashlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from postcrunch import sql
from postcrunch.engine.parcels import parquet_source
from postcrunch.errors import InputError
from postcrunch.ingest.upkeep import PATIENCE_SECONDS
from postcrunch.native.arrays import to_arrow
from postcrunch.store import Store
from postcrunch.store.manifest import TABLES
from postcrunch.store.parts import read_part

Digests = dict[str, list[str]]  # of posts' ids, authors' ids and lower-case handles
DIGITS = 16

# Where each kind of name can stand. A repost holds its original's text, so it goes too.
_PLACES: dict[str, dict[str, tuple[str, ...]]] = {
    "posts": {
        "posts": ("id", "repost_of_id"),
        "authors": ("author_id", "repost_of_author_id"),
        "handles": ("lower(author_handle)",),
    },
    "accounts": {"authors": ("id",), "handles": ("lower(handle)",)},
    "edges": {"posts": ("post_id",), "authors": ("source_id", "target_id")},
    "deletions": {"posts": ("id",), "authors": ("regexp_extract(id, '^at://([^/]+)', 1)",)},
}


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:DIGITS]


def _names_any(raw: bytes, digests: set[str]) -> bool:
    """A rejected record has no fields, so each of its words and values is taken for a name."""
    text = raw.decode(errors="replace").replace("\\/", "/")
    words = {*re.findall(r"\w+", text), *re.findall(r'[^\s",]+', text)}
    return any(_digest(x) in digests for word in words for x in {word, word.lower()})


def without_forgotten(table: str, rows: pa.Table, forgotten: Digests) -> pa.Table:
    if table == "rejected" and (digests := {x for found in forgotten.values() for x in found}):
        kept = [not _names_any(raw, digests) for raw in rows["raw"].to_pylist()]
        return rows.filter(to_arrow(np.array(kept, bool)))
    tests = [
        f"sha256({place})[:{DIGITS}] in ({sql.literals(forgotten[kind])})"
        for kind, places in _PLACES.get(table, {}).items()
        for place in places
        if forgotten.get(kind)
    ]
    if not tests:
        return rows
    return rows.filter(sql.select(f"({' or '.join(tests)}) is not true", rows)[0])


def _ids_of(store: Store, handles: list[str]) -> list[str]:
    ids, named = [], sql.literals(handles)
    for table, *columns in (("accounts", "id", "handle"), ("posts", "author_id", "author_handle")):
        if handles and (
            paths := [str(store.checked(x, columns)) for x in store.manifest.of(table)]
        ):
            id, handle = columns
            query = f"select distinct {id} from {parquet_source(paths)} where lower({handle}) in"
            with sql.connect(temp_directory="") as connection:
                ids += [x for (x,) in connection.execute(f"{query} ({named})").fetchall() if x]
    return ids


def forget(folder: str, posts: Sequence[str] = (), authors: Sequence[str] = ()) -> dict[str, int]:
    """Authors go by id or handle. Returns how many rows left each table."""
    posts, authors = [x.strip() for x in posts], [x.strip().removeprefix("@") for x in authors]
    if not all([*posts, *authors]):
        raise InputError("an id or handle to forget cannot be empty")
    with Store.writing(folder) as store:
        old, handles = store.manifest, [name.lower() for name in authors]
        names = {"posts": posts, "authors": authors + _ids_of(store, handles), "handles": handles}
        forgotten = {
            kind: sorted({*old.forgotten.get(kind, ()), *map(_digest, found)})
            for kind, found in names.items()
        }
        parts, removed = [], dict.fromkeys(TABLES, 0)
        for part in old.parts:
            rows = without_forgotten(part.table, read_part(store.checked(part)), forgotten)
            removed[part.table] += part.rows - len(rows)
            parts += store.narrowed(part, rows)
        ledger = dict(old.ledger)
        ledger["posts"] = ledger.get("posts", 0) - removed["posts"]
        ledger["filtered"] = ledger.get("filtered", 0) + removed["posts"]
        store.commit(dataclasses.replace(old, parts=parts, ledger=ledger, forgotten=forgotten))
        store.tidy(PATIENCE_SECONDS, despite_readers=True)
        store.drop_cache()
    return removed
