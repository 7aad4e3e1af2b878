"""Counting the posts that have each word, and weighing one count against another."""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.counting.coder import distinct
from postcrunch.counting.codes import Lists, running_total
from postcrunch.engine.batches import pages
from postcrunch.engine.resident import NUMBER
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.model.identity import fold
from postcrunch.native import Bytes, Int32s, Int64s, kernel
from postcrunch.native.arrays import (
    list_offsets,
    pooled,
    string,
    table_of,
    to_arrow,
    to_lists,
    to_numpy,
)
from postcrunch.native.primitives import get, put
from postcrunch.text.stop_words import mark_stop_words
from postcrunch.text.words import MINOR, NAMED, STOP, phrases_of, words_of

COLUMNS = "text", "langs"
TELLING_WORDS, LONGEST_PHRASE = 5, 3
NUMBERS_AT_ONCE = 1 << 19
IS_NO_NAME = "2 * unnamed > posts"  # else it is mostly part of mentions or addresses
# A count is of one word in one set of posts. It notes the last post that added to each number.
WORD, SET, POSTS, UNNAMED, LAST, LAST_UNNAMED, COUNT = range(7)


@kernel
def _count(
    order: Int64s,
    sets: Int64s,
    rows: Int32s,
    codes: Int32s,
    flags: Bytes,
    left_out: int,
    places: Int64s,
    counts: Int32s,
) -> int:
    """`order` lists the posts, each set's together. Returns how much of `counts` it has filled."""
    used = own = 0
    for step in range(len(order)):
        row = get(order, step)
        if step and get(sets, step) != get(sets, step - 1):
            own = used
        for word in range(get(rows, row), get(rows, row + 1)):
            if get(flags, word) & left_out:
                continue
            at = get(places, get(codes, word))
            if at < own:
                at, used = used, used + COUNT
                put(places, get(codes, word), at)
                put(counts, at + WORD, get(codes, word))
                put(counts, at + SET, get(sets, step))
                for field in range(POSTS, COUNT):
                    put(counts, at + field, 0)
            put(counts, at + POSTS, get(counts, at + POSTS) + (get(counts, at + LAST) <= step))
            put(counts, at + LAST, step + 1)
            if not get(flags, word) & NAMED and get(counts, at + LAST_UNNAMED) <= step:
                put(counts, at + UNNAMED, get(counts, at + UNNAMED) + 1)
                put(counts, at + LAST_UNNAMED, step + 1)
    return used


class Coded(NamedTuple):
    """Text i has the words from `rows[i]` to `rows[i + 1]`. Each is `names[code]`."""

    rows: Int32s
    codes: Int32s
    flags: Bytes
    names: pa.Array
    left_out: int = STOP | MINOR  # the flags of words that do not count

    @classmethod
    def of(cls, batch: pa.RecordBatch, size: int = 1, keep_stop_words: bool = False) -> "Coded":
        words, left_out = words_of(batch["text"]), 0 if keep_stop_words else STOP | MINOR
        codes, names = distinct(words.spellings)
        if not keep_stop_words:
            mark_stop_words(words, codes, names, batch["langs"])
        if size > 1:
            words = phrases_of(words, size, left_out)
            codes, names = distinct(words.spellings)
        return cls(words.rows, codes, words.flags, names, left_out)

    def packed(self) -> pa.Array:
        """Without the words that do not count, as a list for each text."""
        counts = self.flags & self.left_out == 0
        rows, codes = Lists(self.rows.astype(np.int64), self.codes).keeping(counts)
        words = pa.DictionaryArray.from_arrays(to_arrow(codes), self.names, safe=False)
        both = pa.StructArray.from_arrays([words, to_arrow(self.flags[counts])], ["word", "flags"])
        return to_lists(rows.astype(np.int32), both)

    @classmethod
    def unpacked(cls, lists: pa.Array) -> "Coded":
        words, flags = lists.values.flatten()
        return cls(list_offsets(lists), to_numpy(words.indices), to_numpy(flags), words.dictionary)

    def counted(self, texts: Int64s, sets: Int64s) -> pa.Table:
        """Of these texts, each in its set. One may be in several."""
        order, names = np.argsort(sets, kind="stable"), self.names
        texts, sets = texts[order], sets[order]
        said = int((self.rows[texts + 1] - self.rows[texts]).sum())
        most = min(said, len(names) * (1 + int(np.count_nonzero(np.diff(sets)))))
        places, counts = np.full(len(names), -1, np.int64), pooled(most * COUNT, np.int32)
        given = texts, sets, self.rows, self.codes, self.flags, self.left_out
        found = counts[: _count(*given, places, counts)].reshape(-1, COUNT).T
        word, number, posts, unnamed = map(to_arrow, found[:LAST])
        return table_of(set=number, word=names.take(word), posts=posts, unnamed=unnamed)


def _counted(batch: pa.RecordBatch, size: int, keep_stop_words: bool) -> pa.Table:
    has_sets = "set" in batch.schema.names
    sets = to_numpy(batch["set"]) if has_sets else np.zeros(len(batch), np.int64)
    return Coded.of(batch, size, keep_stop_words).counted(np.arange(len(batch)), sets)


def _resident_counts(db: Tables, posts: str, sets: str) -> str | None:
    """A server splits each text once, and keeps its words."""
    words = db.resident and db.resident.computed(
        "coded words", COLUMNS, lambda batch: Coded.of(batch).packed(), db.ledger.posts
    )
    if not words:
        return None
    chunks = list(map(Coded.unpacked, words.chunks))
    starts = running_total(np.array([len(x.rows) - 1 for x in chunks]))

    def compute(batch: pa.RecordBatch) -> pa.Table:
        order = np.argsort(numbers := to_numpy(batch[0]).astype(np.int64), kind="stable")
        numbers, sets = numbers[order], to_numpy(batch[1])[order]
        cuts = np.searchsorted(numbers, starts).tolist()
        spans = [(at, slice(*x)) for at, x in enumerate(itertools.pairwise(cuts)) if x[0] < x[1]]
        return pa.concat_tables(
            chunks[at].counted(numbers[x] - starts[at], sets[x])
            for at, x in spans or [(0, slice(0))]
        )

    query = f"select {NUMBER}, ({sets or 0})::bigint as set from {posts}"
    return db.derive(query, compute, NUMBERS_AT_ONCE)


def word_counts(
    db: Tables, posts: str = "posts", sets: str = "", size: int = 1, keep_stop_words: bool = False
) -> str:
    """For each `set` and `word`, its `posts`, and those in which it is not only part of a name.

    `sets` is SQL for the number of a post's set, which is else 0. A word's rows share a rank.
    """

    def compute(batch: pa.RecordBatch) -> pa.Table:
        small = [x for [x] in pages([batch], db.budget.batch)] or [batch]
        return pa.concat_tables(_counted(x, size, keep_stop_words) for x in small)

    if size == 1 and not keep_stop_words and (counts := _resident_counts(db, posts, sets)):
        partial = counts
    elif posts == "posts" and not sets:
        partial = db.derive_from_posts(COLUMNS, compute)
    else:
        partial = db.derive(
            f"select text, langs, ({sets or 0})::bigint as set from {posts}", compute
        )
    sums = "select set, word, sum(posts)::bigint as posts, sum(unnamed)::bigint as unnamed"
    own = f"{sums} from {partial} group by all"
    return (
        f"({sums} from {db.repartition(own, 'word')} group by all)"
        if db.comm.size > 1
        else f"({own})"
    )


def positions_with_word(db: Tables, given: str) -> str:
    """Of the posts that count for a word or phrase. A query finds it as a stop word too."""
    word = " ".join(fold(given).split())
    least = word.count(" ") + 1
    sizes = range(least, LONGEST_PHRASE + 1)[: 1 if word.isascii() else None]  # 北京大 is a phrase

    def holders(batch: pa.RecordBatch) -> pa.Table:
        has_it = np.zeros(len(batch), bool)
        for coded in (Coded.of(batch, size) for size in sizes):
            is_it = to_numpy(pc.equal(coded.names, string(word))).take(coded.codes)
            at = np.flatnonzero(is_it & (coded.flags & coded.left_out == 0))
            has_it[np.searchsorted(coded.rows, at, "right") - 1] = True
        return table_of(position=batch["position"].filter(to_arrow(has_it)))

    piece = sql.literal(max(re.findall(r"\w+", word), key=len, default=""))
    near = f"select position, text, langs from posts where contains(fold(text), {piece})"
    return db.derive(near, holders)


def keyness(counts: str) -> str:
    """Adds `log_ratio` and `g2`, and keeps the words whose ratio is above 0.

    The rows have `posts` out of `size`, and `against_posts` out of `against_size`.
    """
    cells = [("a", "n", "a + b"), ("n - a", "n", "n + m - a - b")]  # with their row and column
    cells += [("b", "m", "a + b"), ("m - b", "m", "n + m - a - b")]
    terms = (
        f"case when {x} > 0 then ({x}) * ln(({x}) * (n + m) / ({row} * ({column}))) else 0 end"
        for x, row, column in cells
    )
    return f"""(
        select * exclude (a, b, n, m), log2(a * m / (greatest(b, 0.5) * n)) as log_ratio,
            greatest(2 * ({" + ".join(terms)}), 0) as g2
        from (
            select *, posts::double as a, against_posts::double as b, size::double as n,
                against_size::double as m
            from {counts}
            where 2 * posts::hugeint * against_size > greatest(2 * against_posts, 1)::hugeint * size
        ))"""


def telling_words(db: Tables, posts: str, sets: str, sizes: str, total: int) -> str:
    """`most_telling` of the words in the posts' texts."""
    return most_telling(db, word_counts(db, posts, sets), sizes, total, IS_NO_NAME)


def most_telling(db: Tables, counts: str, sizes: str, total: int, test: str = "true") -> str:
    """On the first rank, each `set` of `sizes` and the `words` that most set it apart.

    It is compared with the rest of `total` posts. `counts` is as `word_counts` gives them.
    """
    counts = f"""(
        select *, (sum(posts) over (partition by word) - posts)::bigint as against_posts
        from {counts})"""
    both = f"""(
        select *, {total} - size as against_size from {counts} join {sizes} using (set)
        where posts > 1 and {test})"""
    best = f"qualify row_number() over (partition by set order by g2 desc, word) <= {TELLING_WORDS}"
    theirs = db.gather(f"from {keyness(both)} {best}")
    listed = "list(word order by g2 desc, word) as words"
    return f"(select set, {listed} from (from {theirs} {best}) group by set)"
