"""Bursts of posts, each with the words that set it apart and the post behind it."""

from dataclasses import dataclass

import numpy as np

from postcrunch.analyses.base import Ranking, Result, of_posts
from postcrunch.analyses.bursts import LEAST_PERIODS, Burst, bursts_in
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.periods import Length, Periods
from postcrunch.analyses.post_counts import count_posts
from postcrunch.analyses.word_counts import COLUMNS, IS_NO_NAME, word_counts
from postcrunch.analyses.wording import most_telling
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.output import Look
from postcrunch.output.notes import Note, cut_short
from postcrunch.output.readable import agreeing

_REFERENCES = "repost_of_id", "quote_of_id", "reply_to_id"


@dataclass(frozen=True, kw_only=True)
class Spikes(Counting, Ranking):
    """A burst is one row, for its highest period. The most posts above the expected come first.

    Example: postcrunch spikes stream.jsonl --by day --tz Australia/Melbourne

    >>> tweets.spikes(by="day").column_names
    ['period', 'posts', 'expected', 'words', 'top_post_id', 'first_period', 'last_period']
    """

    positional = ("by", "top")
    roles = roles_of(harmless="period first_period last_period", text="words", id="top_post_id")
    by: Length = "hour"

    def relies_on(self) -> list[fields.Field]:
        return [fields.TIME]

    def why_empty(self) -> Note:
        enough = f"It takes at least {LEAST_PERIODS} periods to tell"
        return Note(f"no {self.by} stands out from those around it. {enough}", "try another --by")

    @property
    def look(self) -> Look:
        return Look(columns=("group", "period", "posts", "expected", "words", "top_post_id"))

    def needs(self) -> Needs:
        return of_posts("created_at", "kind", "likes", "reposts", *_REFERENCES, *COLUMNS)

    def answer(self, db: Tables) -> Result:
        periods = Periods(self.by)
        counts = db.broadcast(f"from {count_posts(db, 'posts', f'{periods.tick} as tick')}")
        ticks = db.materialized(f"select *, {periods.name()} as period from {counts}")
        series = db.materialized(f"""
            select number, period, coalesce(sum(posts), 0)::bigint as posts
            from {periods.between(db, periods.span(db))} left join {ticks} using (period)
            group by all""")
        clock = "epoch(left(period, 19)::timestamp)::bigint"
        given = db.table(f"select posts, {clock} from {series} order by number")
        bursts = bursts_in(to_numpy(given[0]), to_numpy(given[1]), self.by)
        shown = bursts[: self.top or None]
        spikes = f"{_table_of(db, shown)} s join {series} p on p.number = s.peak"
        in_peaks = db.materialized(f"select tick, set from {spikes} join {ticks} using (period)")
        peaking = db.few_posts(f"{periods.tick} in (select tick from {in_peaks})")
        posts = f"(from {peaking} join {in_peaks} on tick = {periods.tick})"
        [(undated, total)] = db.rows(
            f"select sum(posts) filter (tick is null), coalesce(sum(posts), 0) from {ticks}"
        )
        sizes = f"(select set, posts as size from {spikes})"
        # Splitting the peaks' few texts again costs less than finding a set for every post.
        counts = word_counts(db, posts, "set")
        totals = word_counts(db) if shown else counts
        words = most_telling(db, counts, sizes, total, IS_NO_NAME, totals)
        query = f"""
            select p.period, p.posts, expected, coalesce(words, []) as words, top_post_id,
                f.period as first_period, l.period as last_period
            from {spikes} left join {words} using (set)
            left join {_top_posts(db, posts)} using (set)
            join {series} f on f.number = s.first join {series} l on l.number = s.last
            order by set"""
        fact = agreeing(undated or 0, "post/posts has/have no time, and is/are in no period")
        notes = [Note(fact)] if undated else []
        if len(shown) < len(bursts):
            notes.append(cut_short(len(shown), len(bursts), "spikes"))
        return Result(query, notes, ranked=len(bursts))


def _table_of(db: Tables, bursts: list[Burst]) -> str:
    """Each has its place in the answer, from 1, as its `set`."""
    columns = {
        name: to_arrow(np.array([getattr(burst, name) for burst in bursts], kind))
        for name, kind in Burst.__annotations__.items()
    }
    return db.register(table_of(set=to_arrow(np.arange(len(bursts)) + 1), **columns))


def _top_posts(db: Tables, posts: str) -> str:
    """The one that most of a set's posts refer to, if several do, and else the most liked."""
    own = f"""
        select set, platform, id::varchar as id, created_at, hash(text) as text,
            kind is not distinct from 'repost' as is_repost,
            coalesce({", ".join(_REFERENCES)})::varchar as subject,
            coalesce(likes, 0)::hugeint + coalesce(reposts, 0) as engagement
        from {posts}"""
    rows = db.materialized(f"from {db.repartition(own, 'set')}")
    # Where a repost does not name its original, the first with the same text stands for that.
    candidates = f"""
        select set, subject as id, count(*) as echoes from {rows} where subject not null
        group by set, platform, subject having echoes > 1
        union all by name
        select set, arg_min(id, (created_at, by_number(id), id)) as id, count(*) as echoes
        from {rows} where is_repost and subject is null group by set, platform, text
        having echoes > 1
        union all by name
        select set, if(is_repost, coalesce(subject, id), id) as id, engagement, created_at
        from {rows}"""
    order = "echoes desc, engagement desc, created_at, by_number(id), id"
    return db.gather(f"""
        select set, id as top_post_id from ({candidates})
        qualify row_number() over (partition by set order by {order}) = 1""")
