"""A subject's rows on a server, which tags each post once and keeps its strings as codes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends import mentions
from postcrunch.analyses.trends.packed_terms import KINDS, Unpacker, packed, sizes_of
from postcrunch.analyses.trends.period import UNDATED
from postcrunch.analyses.trends.rows import NUMBERS, Rows, Terms
from postcrunch.counting import Lists
from postcrunch.counting.codes import running_total, sorted_names
from postcrunch.engine.coded_posts import CodedPosts, Recipe, coded_posts
from postcrunch.engine.coding import Coding
from postcrunch.engine.resident import NUMBER
from postcrunch.engine.tables import Tables
from postcrunch.native import Int64s
from postcrunch.native.arrays import pooled, strings, table_of, to_arrow, to_numpy, whole
from postcrunch.sources.threads import in_order

ROW_BYTES = 170  # of `Rows`, for a short post
KEPT = "repost", "is_foreign", "tone", "grade", "digest"  # a server holds the rest as columns


def _coded(batch: pa.RecordBatch, coding: Coding) -> pa.RecordBatch:
    tagged = mentions.tagged(batch)
    people, tags, topics = (whole(tagged[x]) for x in ("people", "tags", "topics"))
    names, words = topics.flatten().flatten()

    def coded(kind: str, lists: pa.Array, values: pa.Array) -> Lists:
        return Lists(running_total(to_numpy(lists.value_lengths())), coding.codes(kind, values))

    terms = (
        Lists(np.arange(len(batch) + 1), coding.codes("author", batch["author"])),
        coded("people", people, people.flatten()),
        coded("tags", tags, tags.flatten()),
        coded("topics", topics, names),
        coded("words", words, words.flatten()),
    )
    columns = {x: whole(tagged[x]) for x in KEPT} | {"terms": packed(terms)}
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def resident_rows(db: Tables, posts: str, number: str) -> Rows | None:
    """Those of `mentions.subject_rows`. None if the posts must be tagged."""
    if not db.resident or "actors" in db.holds:  # which may rename any author
        return None
    keys = db.table(f"select {NUMBER}::bigint << 32 | {number} from {posts}")[0]
    keys = np.sort(to_numpy(keys), kind="stable")  # which is quick, since most are in order
    if not (coded := coded_posts(db, Recipe("trends", mentions.COUNTED, _coded), len(keys))):
        return None
    mentions.check_room(db, ROW_BYTES * len(keys))
    subjects = keys.astype(np.int32)
    handle = Terms.one_each(subjects, strings(map(str, range(subjects.max(initial=0) + 1))))
    return _taken(db, coded, [x.rows for _, x in db.resident.each_part()], keys >> 32, handle)


def _taken(
    db: Tables, coded: CodedPosts, parts: list[pa.Table], numbers: Int64s, handle: Terms
) -> Rows:
    starts = running_total(np.array(list(map(len, parts))))
    cuts = np.searchsorted(numbers, starts)
    used = np.flatnonzero(np.diff(cuts)).tolist() or [0]
    shares = [numbers[cuts[x] : cuts[x + 1]] - starts[x] for x in used]
    lists = [coded.pieces[x]["terms"] for x in used]

    def each_share(work: Callable[[int], Any]) -> list[Any]:
        return list(in_order(work, range(len(used)), db.budget.workers, ahead=len(used)))

    orders = {x: _in_order(db, coded, x) for x in KINDS}
    unpacker = Unpacker(each_share(lambda at: sizes_of(lists[at], shares[at])), orders)
    kinds = mentions.no_rows()
    columns: dict[str, Any] = {x: pooled(len(numbers), to_numpy(kinds[x]).dtype) for x in NUMBERS}

    def fill(at: int) -> pa.Array:
        """Gives the share's ids."""
        part, rows, own = parts[used[at]], to_arrow(shares[at]), slice(*cuts[used[at] :][:2])
        unpacker.add(at, lists[at], shares[at])
        for name in KEPT:
            columns[name][own] = to_numpy(coded.pieces[used[at]][name].take(rows))
        columns["position"][own] = to_numpy(part["position"].take(rows))
        times = part["created_at"].take(rows)
        columns["time"][own] = np.where(to_numpy(times.is_valid()), to_numpy(times), UNDATED)
        return whole(part["id"].take(rows))

    ids = pa.concat_arrays(each_share(fill))
    texts = pa.chunked_array([chunk for x in parts for chunk in x["text"].chunks])
    columns |= unpacker.terms()
    return Rows(**columns, handle=handle, id=ids, text=texts, text_places=numbers)


def _in_order(db: Tables, coded: CodedPosts, kind: str) -> pa.Table:
    """Each code's `rank`, and each rank's `name`: a report's codes sort as their names do."""

    def make() -> pa.Table:
        ranks, names = sorted_names(coded.names[kind])
        return table_of(rank=to_arrow(ranks), name=names)

    assert db.resident
    return db.resident.latest((coded.coding, kind), len(coded.names[kind]), make)
