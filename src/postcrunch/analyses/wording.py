"""The posts that have a word, and weighing one count of posts against another."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.model.identity import fold
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import string, table_of, to_arrow
from postcrunch.text.word_uses import Uses

TELLING_WORDS, LONGEST_PHRASE = 5, 3


def positions_with_word(db: Tables, given: str) -> str:
    """Of the posts that count for a word or phrase. A query finds it as a stop word too."""
    word = " ".join(fold(given).split())
    least = word.count(" ") + 1
    sizes = range(least, LONGEST_PHRASE + 1)[: 1 if word.isascii() else None]  # 北京大 is a phrase

    def holders(batch: pa.RecordBatch) -> pa.Table:
        has_it = np.zeros(len(batch), bool)
        for uses in (Uses.of(batch, size) for size in sizes):
            has_it[uses.holders(pc.index(uses.names, string(word)).as_py())] = True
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


def contenders(posts: Int64s, against_posts: Int64s) -> Bools:
    """No fewer words than `most_telling` would list, of those that have these counts.

    One is out if enough others are in more of the set's posts, and in no more of the rest.
    """
    is_in, rest, least = np.ones(len(posts), bool), np.arange(len(posts)), 4
    while np.count_nonzero(is_above := posts[rest] >= least) >= TELLING_WORDS:
        below, rest, least = rest[~is_above], rest[is_above], 2 * least
        bar = np.partition(against_posts[rest], TELLING_WORDS - 1)[TELLING_WORDS - 1]
        is_in[below] = against_posts[below] < bar
    return is_in


def most_telling(
    db: Tables, counts: str, sizes: str, total: int, test: str = "true", totals: str = ""
) -> str:
    """On the first rank, each `set` of `sizes` and the `words` that most set it apart.

    It is compared with the rest of `total` posts. `counts` is as `word_counts` gives them, and so
    are the `totals` of all those posts, if some are in no set.
    """
    if not totals:
        counts = db.materialized(f"from {counts}")
        totals = f"(select word, sum(posts)::bigint as posts from {counts} group by word)"
    both = f"""(
        select c.*, size, t.posts - c.posts as against_posts, {total} - size as against_size
        from (from {counts} where posts > 1 and {test}) c
        join {sizes} using (set) join {totals} t using (word))"""
    best = f"qualify row_number() over (partition by set order by g2 desc, word) <= {TELLING_WORDS}"
    theirs = db.gather(f"from {keyness(both)} {best}")
    listed = "list(word order by g2 desc, word) as words"
    return f"(select set, {listed} from (from {theirs} {best}) group by set)"
