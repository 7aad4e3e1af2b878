"""The usual case of duplicates: there are none, or each equals its first copy in all that was read.

Nothing then needs ranking, and one hash table settles it. Any other case is for `duplicates.py`.
"""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.counting import firsts
from postcrunch.engine.partitions import Partition, have_distinct_ids
from postcrunch.engine.resources import Budget
from postcrunch.model.identity import FINGERPRINT
from postcrunch.native import Int32s
from postcrunch.native.arrays import pooled, to_arrow, to_numpy
from postcrunch.sources.threads import in_order
from postcrunch.store.parts import read_part

BYTES_PER_POST = 28  # its key, two slots and its first copy's row
MOST_COMPARED_BYTES = 1 << 30  # a column is joined into one array, whose offsets have 32 bits


class Distinct(NamedTuple):
    partitions: list[Partition]  # of all tables, with each post once
    repeats: int


def without_repeats(partitions: list[Partition], budget: Budget) -> Distinct | None:
    """None if copies must be ranked, or if there is no room to tell. These are all the rows."""
    if any(x.name == "versions" or FINGERPRINT in dict(x.columns) for x in partitions):
        return None  # a post is known by more than its id
    kept, repeats = [x for x in partitions if x.name != "posts"], 0
    platforms = defaultdict(list)
    for partition in (x for x in partitions if x.name == "posts"):
        platforms[partition.platform].append(partition)
    for posts in platforms.values():
        if not (found := _of_platform(posts, budget)):
            return None
        kept, repeats = kept + found.partitions, repeats + found.repeats
    return Distinct(kept, repeats)


def _of_platform(posts: list[Partition], budget: Budget) -> Distinct | None:
    if have_distinct_ids((x.platform, x.id_range) for x in posts):
        return Distinct(posts, 0)
    rows = sum(x.count for x in posts)
    if rows > min(budget.most_held // BYTES_PER_POST, firsts.MOST_ROWS):
        return None
    if (first_rows := _first_rows(posts, budget.workers)) is None:
        return None
    if not first_rows.any():
        return Distinct(posts, 0)
    if not _are_alike(posts, first_rows, budget):
        return None

    def thinned(pair: tuple[Partition, Int32s]) -> Partition:
        partition, repeats = pair
        table: pa.Table = partition.rows
        table = table.filter(to_arrow(repeats == 0)) if repeats.any() else table
        return partition._replace(rows=table, count=len(table))

    pairs = zip(posts, _by_partition(first_rows, posts), strict=True)
    left = [x for x in in_order(thinned, pairs, budget.workers, ahead=len(posts)) if x.count]
    return Distinct(left, int(np.count_nonzero(first_rows)))


def _by_partition(array: np.ndarray, posts: list[Partition]) -> list[np.ndarray]:
    return np.split(array, np.cumsum([x.count for x in posts[:-1]], dtype=np.int64))


def _first_rows(posts: list[Partition], workers: int) -> Int32s | None:
    """For a post whose id seems to have come before, one more than that row. For others 0."""
    keys = pooled(sum(x.count for x in posts), np.int64)
    found = np.zeros(len(keys), np.int32)

    def fill(pair: tuple[Partition, np.ndarray]) -> pa.DataType:
        rows = pair[0].rows
        ids = (read_part(Path(rows), ["id"]) if isinstance(rows, str) else rows)["id"]
        firsts.fill_keys(ids, pair[1])
        return ids.type

    def mark(share: int) -> int:
        table = np.zeros(2 * len(keys) // workers + firsts.STEP, np.int64)
        return firsts.mark_repeats(
            keys, share, workers, np.empty(firsts.STEP, np.int32), table, found
        )

    pairs = zip(posts, _by_partition(keys, posts), strict=True)
    if len(set(in_order(fill, pairs, workers, ahead=len(posts)))) > 1:
        return None  # a number and its spelling would get different keys
    return found if min(in_order(mark, range(workers), workers)) >= 0 else None


def _are_alike(posts: list[Partition], first_rows: Int32s, budget: Budget) -> bool:
    """Whether each repeat equals its first copy, in its id too, and comes later in the input."""
    tables = [x.rows for x in posts if not isinstance(x.rows, str)]
    size = sum(x.get_total_buffer_size() for x in tables)
    if len(tables) < len(posts) or size > min(budget.most_held, MOST_COMPARED_BYTES):
        return False
    try:
        table = pa.concat_tables(tables, promote_options="default")
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # authors' ids are numbers in only some
        return False
    is_repeat = first_rows > 0
    later, earlier = to_arrow(is_repeat), to_arrow(first_rows[is_repeat] - 1)

    def agrees(name: str) -> bool:
        repeats, originals = table[name].filter(later), table[name].take(earlier)
        if name == model.ORDER:
            return bool((to_numpy(originals) < to_numpy(repeats)).all())
        return repeats.equals(originals)

    return all(in_order(agrees, table.column_names, budget.workers))
