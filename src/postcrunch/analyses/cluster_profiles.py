"""What sets each cluster of accounts apart: the tags, words and domains of its members' posts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses import nodes, word_counts
from postcrunch.analyses.base import POSTS, of_posts
from postcrunch.analyses.post_counts import items_of
from postcrunch.analyses.resident_edges import resident_sets
from postcrunch.analyses.wording import contenders, most_telling
from postcrunch.counting.codes import Lists
from postcrunch.engine.linked_domains import linked_domains
from postcrunch.engine.tables import Tables
from postcrunch.engine.weighing import postings_for
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.sources.threads import in_order

NEEDS = of_posts("tags", "links", *word_counts.COLUMNS)
TRAITS = "tags", "words", "domains"
# For a choice of posts, a row for each `word` of a store: its `posts`, and perhaps its `in_names`.
Counter = Callable[[Bools], pa.Table]


def with_traits(db: Tables, clusters: str, members: str) -> str:
    """`clusters` with their `posts`, and a list for each of the `TRAITS`, against all other posts.

    Both have a `cluster` above 0, and their rows on the first rank. Members are nodes.
    """
    sets = _sets_of(db, members)

    def tags(posts: str, _: str) -> str:
        return items_of("tags", "tag", posts)

    def domains(posts: str, kept: str) -> str:
        return linked_domains(db, posts, f"{kept}platform")

    lists = (
        sets.telling("tag", tags("posts", ""), tags),
        sets.telling_words(),
        sets.telling("domain", "domains", domains),
    )
    each = list(zip(TRAITS, lists, strict=True))
    return f"""(
        select c.*, coalesce(s.size, 0) as posts,
            {", ".join(f"coalesce(of_{x}.words, []) as {x}" for x in TRAITS)}
        from {clusters} c left join {sets.sizes} s on s.set = cluster
        {" ".join(f"left join {found} of_{x} on of_{x}.set = cluster" for x, found in each)})"""


class _Sets(NamedTuple):
    """A post's `set` is its author's cluster, or else 0."""

    db: Tables
    posts: str
    sizes: str  # each `set` above 0 with its `size` in posts, on every rank
    numbers: Lists | None  # of each set's posts, if a server is to count them in turn

    def telling_words(self) -> str:
        if self.numbers and (counter := word_counts.word_counter(self.db)):
            return self._in_turn(counter)
        counts = word_counts.word_counts(self.db, self.posts, "set")
        return self._most_telling(counts, test=word_counts.IS_NO_NAME)

    def telling(self, key: str, name: str, source: Callable[[str, str], str]) -> str:
        """The source and its name are as for `postings_for`, but it is given the posts too."""
        db = self.db
        if self.numbers and (counter := _postings_counter(db, name, source, key)):
            return self._in_turn(counter)
        rows = f"(select set, {key} as word from {source(self.posts, 'set, ')})"
        return self._most_telling(db.aggregate(rows, "set, word", together="word", posts=POSTS))

    def _most_telling(self, counts: str, test: str = "true", totals: str = "") -> str:
        return most_telling(self.db, counts, self.sizes, self.db.count("posts"), test, totals)

    def _in_turn(self, counter: Counter) -> str:
        """Only the few words that may be listed go through SQL."""
        db, sets, resident = self.db, self.numbers, self.db.resident
        assert sets and resident

        def counted(number: int) -> pa.Table:
            return counter(resident.marked(sets.values[slice(*sets.offsets[number : number + 2])]))

        totals: Int64s = np.zeros(1, np.int64)
        listable = []
        for rows in in_order(counted, range(sets.size), db.budget.workers):
            totals = totals + (posts := to_numpy(rows["posts"]))
            is_word = "in_names" not in rows.column_names or word_counts.is_no_name(rows)
            at = np.flatnonzero((posts > 1) & is_word)
            listable.append((at, posts[at].astype(np.int64)))
        found = []
        for number, (at, posts) in enumerate(listable):
            is_in = contenders(posts, totals[at] - posts)
            at, posts = at[is_in], posts[is_in]
            columns = {"set": np.full(len(at), number), "posts": posts, "total": totals[at]}
            words = rows["word"].take(to_arrow(at))
            found.append(table_of(word=words, **{x: to_arrow(y) for x, y in columns.items()}))
        counts = db.register(pa.concat_tables(found))
        return self._most_telling(
            counts, totals=f"(select distinct word, total as posts from {counts})"
        )


def _postings_counter(
    db: Tables, name: str, source: Callable[[str, str], str], key: str
) -> Counter | None:
    resident = db.resident
    assert resident
    postings = postings_for(db, name, lambda kept: source("posts", kept), key)
    if not postings:
        return None

    def counted(chosen: Bools) -> pa.Table:
        rows = postings.weighed(resident.bits(to_arrow(chosen), postings.parts))
        return rows.rename_columns(["word", "posts"])

    return counted


def _sets_of(db: Tables, members: str) -> _Sets:
    known = db.materialized(f"""
        select platform, id as author, cluster as set
        from {db.broadcast(f"select platform, id, cluster from {members}")}""")
    posts = f"""(
        select * replace (coalesce(set, 0) as set)
        from {nodes.with_nodes(db, "posts", author=nodes.AUTHOR)}
        left join {known} using (platform, author))"""
    [(count,)] = db.rows(f"select coalesce(max(set), 0) + 1 from {known}")
    if count <= word_counts.MOST_CODED_SETS and (numbers := resident_sets(db, known, count)):
        sizes = table_of(set=to_arrow(np.arange(count)), size=to_arrow(np.diff(numbers.offsets)))
        return _Sets(db, posts, f"(from {db.register(sizes)} where set > 0)", numbers)
    counts = db.aggregate(posts, "set", size=POSTS)
    shown = db.materialized(f"from {db.broadcast(f'from {counts}')} where set > 0")
    return _Sets(db, posts, shown, None)
