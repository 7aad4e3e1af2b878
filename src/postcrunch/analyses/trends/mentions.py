"""Mention rows: one for each handle that a post mentions, with all that a report counts of it."""

import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.people import MENTIONED
from postcrunch.analyses.topics import BATCH_POSTS, ENGLISH_TEXT
from postcrunch.analyses.trends.period import UNDATED
from postcrunch.counting.coder import distinct
from postcrunch.engine.tables import Tables
from postcrunch.model.languages import FOREIGN
from postcrunch.native.arrays import table_of, to_arrow, to_numpy, whole
from postcrunch.sources.threads import in_order

BUCKETS = 256
COLUMNS = frozenset({"created_at", "kind", "mentions", "tags", "text", "langs"})
# An author is an id or a folded handle, then this, then the platform.
BEFORE_PLATFORM = "\x1f"
_AUTHOR = f"coalesce(author_id::varchar, fold(handle_as_id)) || '{BEFORE_PLATFORM}' || platform"
TIME = f"coalesce(epoch_us(created_at), {UNDATED})"
_ROWS = f"""
    select position, {TIME} as time, (kind = 'repost') is true as repost,
        {FOREIGN} as is_foreign, coalesce({_AUTHOR}, '') as author,
        {MENTIONED} as people, coalesce(tags, []) as tags, {ENGLISH_TEXT}
    from posts_of_any_time where len(mentions) > 0"""


def bucket_of(key: str) -> int:
    return zlib.crc32(key.encode()) % BUCKETS


def _exploded(batch: pa.RecordBatch, keys: pa.Array | None) -> pa.Table:
    """Sorted by bucket."""
    from postcrunch.text.topics import find_topics

    columns = {name: batch[name] for name in batch.schema.names if name != "text"}
    posts = table_of(**columns, topics=find_topics(batch["text"], folded=True))
    handles, owners = batch["people"].flatten(), pc.list_parent_indices(batch["people"])
    if keys is not None:
        wanted = pc.is_in(handles, keys)
        handles, owners = handles.filter(wanted), owners.filter(wanted)
    codes, names = distinct(handles)
    buckets = np.array([bucket_of(x) for x in names.to_pylist()], np.uint8).take(codes)
    order = to_arrow(np.argsort(buckets, kind="stable"))
    rows = posts.take(owners.take(order)).append_column("handle", handles.take(order))
    return rows.append_column("bucket", to_arrow(buckets).take(order))


def mention_rows(db: Tables, where: str, keys: pa.Array | None = None) -> Iterator[pa.Table]:
    """The posts that pass `where` are tagged. With `keys`, only those rows are kept."""
    batches = db.stream(f"{_ROWS} and {where}", 4 * BATCH_POSTS)
    yield from in_order(lambda batch: _exploded(batch, keys), batches, db.budget.workers)


def no_rows() -> pa.Table:
    from postcrunch.text.topics import TOPIC

    names = pa.list_(pa.string())
    kinds = {"position": pa.int64(), "time": pa.int64(), "repost": pa.bool_()}
    kinds |= {"is_foreign": pa.bool_(), "author": pa.string(), "people": names, "tags": names}
    kinds |= {"topics": pa.list_(TOPIC), "handle": pa.string()}
    return table_of(**{name: pa.nulls(0, kind) for name, kind in kinds.items()})


def by_bucket(rows: pa.Table) -> list[pa.Table]:
    cuts = np.searchsorted(to_numpy(whole(rows["bucket"])), np.arange(BUCKETS + 1))
    rows = rows.drop_columns("bucket")
    return [rows.slice(cuts[x], cuts[x + 1] - cuts[x]) for x in range(BUCKETS)]
