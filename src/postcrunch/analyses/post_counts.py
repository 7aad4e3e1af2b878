"""Posts counted by some keys: one by one, or from rows that each stand for many.

Such rows are a store's tallies, and the postings that a server holds.
"""

import re
from collections.abc import Hashable

from postcrunch.analyses.base import POSTS, Result, sized
from postcrunch.engine.tables import Tables
from postcrunch.engine.weighing import Source, weighed
from postcrunch.model import WEIGHT

# The sum is in decimals, so that the order of adding cannot matter.
MOODS = {"sentiment": "sum(exactly(sentiment))", "felt": "count(sentiment)"}
# An answer's last two columns, from those measures.
MOOD = "sentiment::double as sentiment, sentiment::double / nullif(felt, 0) as mean_sentiment"
BY_MOOD = {"happiest": "sentiment desc", "saddest": "sentiment"}
_WEIGHT = f"coalesce({WEIGHT}, 1)::integer"


def _column_of(measure: str) -> str:
    return re.findall(r"\w+", measure)[-1]


def _weighed(measure: str) -> str:
    if measure == POSTS:
        return f"sum({_WEIGHT})::bigint"
    if measure.startswith("count"):
        return f"sum(if({_column_of(measure)} not null, {_WEIGHT}, 0))::bigint"
    return f"{measure[:-1]} * {_WEIGHT})" if measure.startswith("sum") else measure


def count_posts(db: Tables, source: str, keys: str, *, together: str = "", **measures: str) -> str:
    """`db.aggregate` with the number of `posts` too. Each other measure is of one column.

    The source names no table but `posts`, keeps its columns, and makes each row from one post.
    """
    return count_made(db, source, lambda _: source, keys, together=together, **measures)


def count_made(
    db: Tables,
    name: Hashable,
    make: Source,
    keys: str,
    *,
    together: str = "",
    **measures: str,
) -> str:
    """The same for a source that takes work, and is known by a name."""
    read = list(dict.fromkeys(map(_column_of, measures.values())))
    rows = weighed(db, name, make, ", ".join([keys, *read]))
    if rows and not measures:
        return f"(select * rename ({WEIGHT} as posts) from {rows})"
    measures = {"posts": POSTS, **measures}
    if rows or db.is_tallied:
        measures = {x: _weighed(measure) for x, measure in measures.items()}
    if not rows:
        return db.aggregate(make(db.group_key), keys, together=together, **measures)
    taken = ", ".join(f"{measure} as {x}" for x, measure in measures.items())
    return f"(select * exclude ({', '.join([*read, WEIGHT])}), {taken} from {rows} group by all)"


def count_here(db: Tables, columns: str) -> str:
    """These columns' distinct values in this process's share of `posts`, each with its `posts`."""
    if not db.by_group and (rows := weighed(db, "posts", lambda _: "posts", columns)):
        return f"(select * rename ({WEIGHT} as posts) from {rows})"
    return f"(select {columns}, {POSTS} as posts from posts group by all)"


def items_of(column: str, key: str, posts: str = "posts") -> str:
    """Each post once for each value of a list column."""
    return f"(select *, unnest({column}) as {key} from {posts})"


def counted(db: Tables, column: str, key: str, top: int) -> Result:
    """The values of a list column, by how many posts have each."""
    counts, size = sized(db, count_posts(db, items_of(column, key), key))
    return Result(db.first(counts, f"posts desc, {key}", top), ranked=size)
