"""Mention rows: one for each handle that a post mentions, with all that a report counts of it.

A report on another subject has the same rows, with the subject's number in the place of a handle.
"""

import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.people import MENTIONED
from postcrunch.analyses.topics import BATCH_POSTS
from postcrunch.analyses.trends.period import TIME
from postcrunch.counting.coder import distinct
from postcrunch.counting.firsts import fill_keys
from postcrunch.engine.batches import pages
from postcrunch.engine.tables import Tables
from postcrunch.errors import LimitError
from postcrunch.model.languages import FOREIGN
from postcrunch.native.arrays import string, table_of, to_arrow, to_numpy, whole
from postcrunch.sources.threads import in_order

BUCKETS = 256
COLUMNS = frozenset({"created_at", "kind", "mentions", "tags", "text", "langs"})
# An author is an id or a folded handle, then this, then the platform.
BEFORE_PLATFORM = "\x1f"
_AUTHOR = f"coalesce(author_id::varchar, fold(handle_as_id)) || '{BEFORE_PLATFORM}' || platform"
COUNTED = f"""
    {TIME} as time, (kind = 'repost') is true as repost, {FOREIGN} as is_foreign,
    coalesce({_AUTHOR}, '') as author, coalesce({MENTIONED}, []) as people,
    coalesce(tags, []) as tags, text"""
_COLUMNS = f"position, id::varchar as id, {COUNTED}"


def bucket_of(key: str) -> int:
    return zlib.crc32(key.encode()) % BUCKETS


def tagged(batch: pa.RecordBatch) -> pa.Table:
    from postcrunch.text.gist import gists_of

    columns, text = dict(zip(batch.schema.names, batch.columns, strict=True)), batch["text"]
    is_foreign = batch["is_foreign"]
    gists = gists_of(pc.if_else(is_foreign, string(None), text) if is_foreign.true_count else text)
    fill_keys(pa.chunked_array([text]), digests := np.empty(len(text), np.int64))
    columns["text"] = text.cast(pa.large_string())  # one handle may have over 2 GB
    columns["digest"] = to_arrow(digests)
    return table_of(**columns, **{name: whole(gists[name]) for name in gists.column_names})


def _exploded(batches: list[pa.RecordBatch], keys: pa.Array | None) -> pa.Table:
    """Sorted by bucket."""
    batch = pa.concat_batches(batches)
    handles, owners = batch["people"].flatten(), pc.list_parent_indices(batch["people"])
    if keys is not None:
        wanted = pc.is_in(handles, keys)
        handles, owners = handles.filter(wanted), owners.filter(wanted)
    codes, names = distinct(handles)
    buckets = np.array([bucket_of(x) for x in names.to_pylist()], np.uint8).take(codes)
    order = to_arrow(np.argsort(buckets, kind="stable"))
    rows = tagged(batch).take(owners.take(order)).append_column("handle", handles.take(order))
    return rows.append_column("bucket", to_arrow(buckets).take(order))


def mention_rows(db: Tables, where: str, keys: pa.Array | None = None) -> Iterator[pa.Table]:
    """The posts that pass `where` are tagged. With `keys`, only those rows are kept."""
    query = f"select {_COLUMNS} from posts_of_any_time where len(mentions) > 0 and {where}"
    # Each table is cut into all the buckets, and each piece costs as much as a hundred rows.
    shares = pages(db.stream(query), db.budget.batch * (1 if db.budget.tight else 2))
    yield from in_order(lambda share: _exploded(share, keys), shares, db.budget.workers)


def subject_rows(db: Tables, posts: str, number: str) -> list[pa.Table]:
    """A row for each of all ranks' `posts`, on the first. `number` is SQL for its subject's."""
    batches = db.stream(f"select {_COLUMNS}, {number}::varchar as handle from {posts}", BATCH_POSTS)
    own, size = [], 0
    for table in in_order(tagged, batches, db.budget.workers):
        own.append(table)
        if (size := size + table.nbytes) > _room(db):
            break
    check_room(db, sum(db.comm.allgather(size)))
    return db.collect(own)


def _room(db: Tables) -> int:
    """For a subject's rows. Counting them takes as much memory again."""
    return db.budget.for_arrays // 2


def check_room(db: Tables, size: int) -> None:
    if size > _room(db):
        raise LimitError(
            "trends holds a subject's posts in memory, and these are too many: "
            "narrow the query or the period, or raise --memory"
        )


def no_rows() -> pa.Table:
    from postcrunch.text.topics import TOPIC

    names = pa.list_(pa.string())
    kinds = {"position": pa.int64(), "time": pa.int64(), "repost": pa.bool_()}
    kinds |= {"is_foreign": pa.bool_(), "author": pa.string(), "people": names, "tags": names}
    kinds |= {"id": pa.string(), "text": pa.large_string(), "digest": pa.int64()}
    kinds |= {"topics": pa.list_(TOPIC), "tone": pa.uint8(), "grade": pa.uint8()}
    kinds |= {"handle": pa.string()}
    return table_of(**{name: pa.nulls(0, kind) for name, kind in kinds.items()})


def by_bucket(rows: pa.Table) -> list[pa.Table]:
    cuts = np.searchsorted(to_numpy(whole(rows["bucket"])), np.arange(BUCKETS + 1))
    rows = rows.drop_columns("bucket")
    return [rows.slice(cuts[x], cuts[x + 1] - cuts[x]) for x in range(BUCKETS)]
