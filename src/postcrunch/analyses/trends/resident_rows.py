"""A subject's rows on a server, which tags each post once and keeps its strings as codes."""

import functools

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends import mentions
from postcrunch.analyses.trends.rows import NUMBERS, Rows, Terms, together
from postcrunch.counting import Lists
from postcrunch.counting.codes import running_total, sorted_names
from postcrunch.engine.coded_posts import Recipe, coded_posts
from postcrunch.engine.coding import Coding
from postcrunch.engine.resident import NUMBER
from postcrunch.engine.tables import Tables
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.arrays import (
    list_offsets,
    strings,
    table_of,
    to_arrow,
    to_lists,
    to_numpy,
    whole,
)
from postcrunch.native.primitives import get, put
from postcrunch.sources.threads import in_order

ROW_BYTES = 200  # of `Rows`, for a short post
AT_ONCE = 8  # places written for a list of any length, so that its end is no branch
LISTS = "people", "tags", "topics"
KINDS = "author", *LISTS, "words"
STORED = "position", "id", "text"  # which a server holds anyway
FIGURES = [x for x in NUMBERS if x not in STORED]


def _coded(batch: pa.RecordBatch, coding: Coding) -> pa.RecordBatch:
    """`words` has a list for each of a post's topics."""
    tagged = mentions.tagged(batch)

    def codes(kind: str, names: pa.Array) -> pa.Array:
        return to_arrow(coding.codes(kind, names))

    def like(lists: pa.Array, values: pa.Array) -> pa.Array:
        return to_lists(list_offsets(lists) - list_offsets(lists)[0], values)

    people, tags, topics = (whole(tagged[x]) for x in LISTS)
    names, words = topics.flatten().flatten()
    columns = {x: whole(tagged[x]) for x in FIGURES} | {
        "author": codes("author", whole(tagged["author"])),
        "people": like(people, codes("people", people.flatten())),
        "tags": like(tags, codes("tags", tags.flatten())),
        "topics": like(topics, codes("topics", names)),
        "words": like(topics, like(words, codes("words", words.flatten()))),
    }
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


RECIPE = Recipe("trends", mentions.COUNTED, _coded)


def resident_rows(db: Tables, posts: str, number: str) -> Rows | None:
    """As `mentions.subject_rows` gives them. None if the posts must be tagged."""
    if not db.resident or "actors" in db.holds:  # which may rename any author
        return None
    keys = db.table(f"select {NUMBER}::bigint << 32 | {number} from {posts}")[0]
    keys = np.sort(to_numpy(keys), kind="stable")  # which is quick, since most are in order
    numbers, subjects = keys >> 32, keys.astype(np.int32)
    if not (coded := coded_posts(db, RECIPE, len(numbers))):
        return None
    mentions.check_room(db, ROW_BYTES * len(numbers))
    orders = {x: coded.summary(db, x, functools.partial(_in_order, coded.names[x])) for x in KINDS}
    ranks = {kind: to_numpy(x["rank"]) for kind, x in orders.items()}
    names = {kind: whole(x["name"]) for kind, x in orders.items()}
    stored = [x.rows.select(STORED) for _, x in db.resident.each_part()]  # type: ignore[union-attr]
    starts = running_total(np.array(list(map(len, stored))))
    each = np.split(numbers, np.searchsorted(numbers, starts[1:-1]))

    def of_part(at: int) -> dict[str, np.ndarray]:
        rows = each[at] - starts[at]
        found = _taken(coded.pieces[at], rows, ranks)
        ids = stored[at]["id"].take(to_arrow(rows))
        return found | {"position": to_numpy(stored[at]["position"]).take(rows), "id": whole(ids)}

    used = [at for at, some in enumerate(each) if len(some)] or [0]
    parts = list(in_order(db.stoppable(of_part), used, db.budget.workers, ahead=len(used)))

    def joined(name: str) -> np.ndarray:
        return np.concatenate([x.pop(name) for x in parts])

    def terms(kind: str) -> Terms:
        return Terms(Lists(running_total(joined(f"{kind} sizes")), joined(kind)), names[kind])

    columns = together(
        db.budget.workers,
        id=lambda: pa.concat_arrays([x.pop("id") for x in parts]),
        author=lambda: Terms.one_each(joined("author"), names["author"]),
        **{x: functools.partial(terms, x) for x in (*LISTS, "words")},
        **{x: functools.partial(joined, x) for x in NUMBERS},
    )
    texts = pa.chunked_array([chunk for x in stored for chunk in x["text"].chunks])
    handle = Terms.one_each(subjects, strings(map(str, range(subjects.max(initial=0) + 1))))
    return Rows(**columns, handle=handle, text=texts, text_places=numbers)


def _in_order(names: pa.Array) -> pa.Table:
    """Each code's `rank`, and each rank's `name`: a report's codes sort as their names do."""
    ranks, names = sorted_names(names)
    return table_of(rank=to_arrow(ranks), name=names)


def _taken(piece: pa.RecordBatch, rows: Int64s, ranks: dict[str, Int32s]) -> dict[str, np.ndarray]:
    found = {x: to_numpy(piece[x]).take(rows) for x in FIGURES}
    found["author"] = ranks["author"].take(to_numpy(piece["author"]).take(rows))

    def take(kind: str, lists: pa.Array, rows: Int64s) -> Int64s:
        offsets, sizes = list_offsets(lists), np.empty(len(rows), np.int32)
        places = np.empty(_list_sizes(offsets, rows, sizes) + AT_ONCE, np.int64)
        places = places[: _list_places(offsets, rows, places)]
        found[f"{kind} sizes"] = sizes
        found[kind] = ranks[kind].take(to_numpy(lists.values).take(places))
        return places

    take("people", piece["people"], rows)
    take("tags", piece["tags"], rows)
    take("words", piece["words"].values, take("topics", piece["topics"], rows))
    return found


@kernel
def _list_sizes(offsets: Int32s, rows: Int64s, out: Int32s) -> int:
    total = 0
    for at in range(len(rows)):
        put(out, at, get(offsets, get(rows, at) + 1) - get(offsets, get(rows, at)))
        total += get(out, at)
    return total


@kernel
def _list_places(offsets: Int32s, rows: Int64s, out: Int64s) -> int:
    filled = 0
    for at in range(len(rows)):
        first, size = get(offsets, get(rows, at)), get(offsets, get(rows, at) + 1)
        size -= first
        for step in range(AT_ONCE):
            put(out, filled + step, first + step)
        for step in range(AT_ONCE, size):
            put(out, filled + step, first + step)
        filled += size
    return filled
