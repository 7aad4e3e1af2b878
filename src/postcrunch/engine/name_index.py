"""Which rows of a part name a post, an account or a site, so that a server need not search all.

An entry is half the hash of an id, a folded handle or a link's `ORIGIN`, and then a row. So a
lookup may find too many rows.
"""

import numpy as np
import pyarrow as pa

from postcrunch.engine.database import Database
from postcrunch.native.arrays import to_arrow, to_numpy, whole

POSTS = "id", "conversation_id", "reply_to_id", "repost_of_id", "quote_of_id"
ACCOUNTS = "author_id", "reply_to_author_id", "repost_of_author_id", "quote_of_author_id"
HANDLES = "handle", "author_handle", "reply_to_author_handle", "repost_of_author_handle"
COLUMNS = *POSTS, *ACCOUNTS, *HANDLES, "mentions", "links"
# A link up to its path. Few of these differ, so each is parsed once.
ORIGIN = r"regexp_extract(url, '^(?:[^/?#]*://)?[^/?#]*')"
MOST_KEYS = 50_000  # looking up more takes as long as a search
ROW = np.uint64((1 << 32) - 1)


def _hashed(key: str) -> str:
    return f"hash({key}::varchar) & {(1 << 64) - 1 - int(ROW)}::ubigint"


def entries_of(db: Database, rows: pa.Table) -> pa.Array:
    """In order. The rows have some of the `COLUMNS`."""
    columns = rows.column_names
    part = db.register(rows.append_column("row", to_arrow(np.arange(len(rows), dtype=np.uint64))))
    keys = [(x, part) for x in (*POSTS, *ACCOUNTS) if x in columns]
    keys += ((f"fold({x})", part) for x in HANDLES if x in columns)
    mentions = f"(select row, unnest(mentions) as one from {part})"
    keys += [("one.id", mentions), ("fold(one.handle)", mentions)] * ("mentions" in columns)
    keys += [(ORIGIN, f"(select row, unnest(links).url as url from {part})")] * ("links" in columns)
    each = (f"select {_hashed(x)} | row from {source} where {x} not null" for x, source in keys)
    found = db.table(" union all ".join(each))
    return to_arrow(np.sort(to_numpy(whole(found[0]))))


def hashes_of(db: Database, keys: str) -> np.ndarray | None:
    """Of a query's one column, in order. None if there are too many."""
    query = f"select distinct {_hashed('key')} from ({keys}) t(key) where key not null"
    found = db.table(f"{query} limit {MOST_KEYS + 1}")
    return None if len(found) > MOST_KEYS else np.sort(to_numpy(whole(found[0])))


def rows_with(entries: pa.Array, hashes: np.ndarray) -> np.ndarray:
    listed = to_numpy(entries)
    starts, ends = listed.searchsorted(hashes), listed.searchsorted(hashes | ROW, "right")
    sizes = ends - starts
    return listed[np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())] & ROW
