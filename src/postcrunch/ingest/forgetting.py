"""`store forget`: remove posts and authors, and keep later ingests from bringing them back.

The manifest remembers digests of their ids, so that the ids themselves are gone.
"""

import dataclasses
import hashlib
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import sql
from postcrunch.engine.parcels import parquet_source
from postcrunch.ingest.upkeep import PATIENCE_SECONDS, part_name
from postcrunch.store import Store
from postcrunch.store.parts import read_part, write_part

# Where each kind of name can stand. A repost holds its original's text, so it goes too.
_PLACES: dict[str, dict[str, tuple[str, ...]]] = {
    "posts": {
        "posts": ("id", "repost_of_id"),
        "authors": ("author_id", "repost_of_author_id"),
        "handles": ("case when author_id is null then lower(author_handle) end",),
    },
    "accounts": {"authors": ("id",)},
    "edges": {"posts": ("post_id",), "authors": ("source_id", "target_id")},
    "deletions": {"posts": ("id",)},
}


def _digest(name: str) -> int:
    """Sixty bits of SHA-256, as `without_forgotten` computes them in SQL."""
    return int(hashlib.sha256(name.encode()).hexdigest()[:15], 16)


def without_forgotten(table: str, rows: pa.Table, forgotten: dict[str, list[int]]) -> pa.Table:
    tests = [
        f"('0x' || sha256({place})[:15])::bigint in ({', '.join(map(str, forgotten[kind]))})"
        for kind, places in _PLACES.get(table, {}).items()
        for place in places
        if forgotten.get(kind)
    ]
    return (
        rows.filter(sql.select(f"({' or '.join(tests)}) is not true", rows)[0]) if tests else rows
    )


def _ids_of(store: Store, handles: list[str]) -> list[str]:
    paths = [str(store.checked(part, ["id", "handle"])) for part in store.manifest.of("accounts")]
    if not paths or not handles:
        return []
    named = f"lower(handle) in ({sql.literals(handles)})"
    query = f"select distinct id from {parquet_source(paths)} where {named}"
    with sql.connect() as connection:
        return [id for (id,) in connection.execute(query).fetchall()]


def forget(folder: str, posts: Sequence[str] = (), authors: Sequence[str] = ()) -> dict[str, int]:
    """Authors go by id or handle. Returns how many rows left each table."""
    with Store.writing(folder) as store:
        old, handles = store.manifest, [name.removeprefix("@").lower() for name in authors]
        names = {
            "posts": [*posts],
            "authors": [*authors, *_ids_of(store, handles)],
            "handles": handles,
        }
        digests = {kind: sorted(set(map(_digest, found))) for kind, found in names.items()}
        parts, removed = (
            [],
            dict.fromkeys(("posts", "accounts", "edges", "deletions", "rejected"), 0),
        )
        for number, part in enumerate(old.parts):
            rows = without_forgotten(part.table, read_part(store.checked(part)), digests)
            for name in (x for found in names.values() for x in found if part.table == "rejected"):
                named = pc.match_substring_regex(rows["raw"], rf"(?i)(^|\W)\Q{name}\E(\W|$)")
                rows = rows.filter(pc.invert(named))
            removed[part.table] += part.rows - len(rows)
            if 0 < len(rows) < part.rows:
                part = write_part(
                    store.staging, part_name(store, number), part.table, part.platform, rows
                )
            parts += [part] if len(rows) else []
        ledger = dict(old.ledger)
        ledger["posts"] = ledger.get("posts", 0) - removed["posts"]
        ledger["filtered"] = ledger.get("filtered", 0) + removed["posts"]
        forgotten = {
            kind: sorted({*old.forgotten.get(kind, ()), *x}) for kind, x in digests.items()
        }
        store.commit(
            dataclasses.replace(old, parts=parts, ledger=ledger, forgotten=forgotten),
            PATIENCE_SECONDS,
        )
    return removed
