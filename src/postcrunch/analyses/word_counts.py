"""Counting the posts that have each word: from their texts, or from a server's codes."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from postcrunch.analyses.base import Size, sized
from postcrunch.engine.batches import pages
from postcrunch.engine.coded_posts import CodedPosts, Recipe, coded_posts
from postcrunch.engine.coding import Coding
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.resident import NUMBER
from postcrunch.engine.tables import Tables
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.stopping import check_running
from postcrunch.text.word_uses import Uses, add_uses

COLUMNS = "text", "langs"
MOST_CODED_SETS = 100  # each takes a counter for every word of the store
EARLY_CODES = 1 << 16  # the first words that were met, among which are the commonest
IS_NO_NAME = "2 * in_names < posts"  # else it is mostly part of mentions or addresses


def is_no_name(counts: pa.Table) -> Bools:
    """IS_NO_NAME for a server's counts, which are too many to pass through SQL."""
    return 2 * to_numpy(counts["in_names"]) < to_numpy(counts["posts"])


def word_counts(
    db: Tables, posts: str = "posts", sets: str = "", size: int = 1, keep_stop_words: bool = False
) -> str:
    """For each `set` and `word`, its `posts`, and those that have it only `in_names`.

    `sets` is SQL for the number of a post's set, which is else 0. A word's rows share a rank.
    """
    if keep_stop_words or not (counted := _from_codes(db, posts, sets, size)):
        return _from_texts(db, posts, sets, size, keep_stop_words)
    return _held(db, {x: _where(rows, to_numpy(rows["posts"]) > 0) for x, rows in counted})


def most_used(db: Tables, top: int, size: int, keep_stop_words: bool) -> tuple[str, Size]:
    """No fewer than each group's `top` words with their `posts`, and how many words there are."""
    sets, shown = GROUP * db.by_group, f"{set_as_group(db)}word, posts"
    if keep_stop_words or not (counted := _from_codes(db, "posts", sets, size)):
        counts = _from_texts(db, "posts", sets, size, keep_stop_words)
        return sized(db, f"(select {shown} from {counts} where {IS_NO_NAME})")
    leading, sizes = {}, []
    for number, rows in counted:  # DuckDB would take ten times as long over a store's phrases
        posts, is_listed = to_numpy(rows["posts"]), is_no_name(rows)
        early = np.sort(posts[:EARLY_CODES][is_listed[:EARLY_CODES]])
        least = early[-top] if 0 < top <= len(early) else 1
        leading[number] = _where(rows, is_listed & (posts >= least))
        sizes.append(int(np.count_nonzero(is_listed)))
    ranked = list(filter(None, sizes)) if db.by_group else sizes[0]
    return f"(select {shown} from {_held(db, leading)})", ranked


def set_as_group(db: Tables) -> str:
    """What goes before an answer's columns, where its sets are the groups."""
    return f"set::bigint as {GROUP}, " * db.by_group


def _where(rows: pa.Table, chosen: Bools) -> pa.Table:
    return rows.take(to_arrow(np.flatnonzero(chosen)))


def _held(db: Tables, counted: dict[int, pa.Table]) -> str:
    counts = "posts::bigint as posts, in_names::bigint as in_names"
    each = (f"select {x} as set, word, {counts} from {db.register(y)}" for x, y in counted.items())
    return f"({' union all '.join(each)})"


def _from_texts(db: Tables, posts: str, sets: str, size: int, keep_stop_words: bool) -> str:
    def counted(batch: pa.RecordBatch) -> pa.Table:
        numbers = to_numpy(batch["set"]) if sets else np.zeros(len(batch), np.int64)
        return Uses.of(batch, size, keep_stop_words).counted(numbers)

    def compute(batch: pa.RecordBatch) -> pa.Table:
        small = [x for [x] in pages([batch], db.budget.batch)] or [batch]
        return pa.concat_tables(map(counted, small))

    if posts == "posts" and not sets:
        partial = db.derive_from_posts(COLUMNS, compute)
    else:
        query = f"select text, langs, ({sets or 0})::bigint as set from {posts}"
        partial = db.derive(query, compute)
    sums = {x: f"sum({x})::bigint" for x in ("posts", "in_names")}
    return db.aggregate_ungrouped(partial, "set, word", "word", sums)


def _coded(size: int, batch: pa.RecordBatch, coding: Coding) -> pa.RecordBatch:
    uses = Uses.of(batch, size)
    return pa.RecordBatch.from_arrays([uses.recoded(coding.codes("word", uses.names))], ["uses"])


def _recipe(size: int) -> Recipe:
    return Recipe(f"{size} words", ", ".join(COLUMNS), functools.partial(_coded, size))


def word_counter(db: Tables) -> Callable[[Bools], pa.Table] | None:
    """On a server that has the codes: for any choice of posts, a row for each word of the store."""
    coded = coded_posts(db, _recipe(1), db.count("posts"))
    return coded and functools.partial(_counted, coded)


def _from_codes(
    db: Tables, posts: str, sets: str, size: int
) -> Iterator[tuple[int, pa.Table]] | None:
    """Each set, with a row for every word of the store. None if the texts must be split."""
    if not (resident := db.resident):
        return None
    recipe = _recipe(size)
    if not sets:
        is_all = posts == "posts" and not db.is_narrowed
        numbers = f"select {NUMBER} from {posts}"
        chosen = to_numpy(db.flags_of_posts() if is_all else resident.flags(lambda: numbers))
        coded = coded_posts(db, recipe, int(np.count_nonzero(chosen)))
        return coded and iter([(0, _counted(coded, chosen))])
    keys = np.sort(to_numpy(db.table(f"select ({sets})::bigint << 32 | {NUMBER} from {posts}")[0]))
    firsts = np.flatnonzero(np.diff(keys >> 32, prepend=-1))
    if len(firsts) > MOST_CODED_SETS or not (coded := coded_posts(db, recipe, len(keys))):
        return None

    def of_set(keys: Int64s) -> tuple[int, pa.Table]:
        return int(keys[0] >> 32), _counted(coded, resident.marked(keys & 0xFFFFFFFF))

    return map(of_set, np.split(keys, firsts[1:])) if len(keys) else None


def _counted(coded: CodedPosts, chosen: Bools) -> pa.Table:
    names = coded.names["word"]
    posts, in_names = np.zeros((2, len(names)), np.int32)
    for piece, rows in coded.among(chosen):
        check_running()
        add_uses(piece["uses"], rows, posts, in_names)
    return table_of(word=names, posts=to_arrow(posts), in_names=to_arrow(in_names))
