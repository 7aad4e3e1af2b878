"""How many posts and authors there are, in all or in each group."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import Result, of_posts
from postcrunch.analyses.groups import Counting, Groups
from postcrunch.analyses.post_counts import count_posts
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.options.declaration import Option
from postcrunch.output.notes import cut_short


@dataclass(frozen=True, kw_only=True)
class Count(Counting):
    """A share is of the posts that pass the filters. A post may be in several groups, or in none.

    Example: postcrunch count tweets.jsonl --group "hot=coffee OR tea" --group "late=delay*"

    >>> tweets.count(group={"hot": "coffee", "replies": "is:reply"}).to_pylist()[1]
    {'group': 'replies', 'posts': 153, 'authors': 118, 'share': 0.153}
    """

    groups_at_once, in_report = True, ("group", "group_by")
    top: Annotated[int, Option("How many groups of --group-by; 0 for all.", "N")] = 10

    def needs(self) -> Needs:
        return of_posts(*model.AUTHOR)

    def answer(self, db: Tables) -> Result:
        return Result(f"select {_measures(db)} from {_totals(db)}")

    def answer_groups(self, db: Tables, groups: Groups) -> Result:
        """A named group with no posts has its row too."""
        count = len(groups.names)
        shown = min(self.top or count, count) if self.group_by else count
        notes = [cut_short(shown, count, "groups")] * (shown < count)
        query = f"""
            select {GROUP}, {_measures(db)}
            from range({shown}) g({GROUP}) left join {_totals(db)} using ({GROUP})
            group by {GROUP} order by {GROUP}"""
        return Result(query, notes, total=count)


def _totals(db: Tables) -> str:
    each = count_posts(db, "posts", people.author_key(db))
    totals = db.aggregate(each, "platform", posts="sum(posts)", authors=people.KNOWN)
    return db.gather(f"from {totals}")


def _measures(db: Tables) -> str:
    return f"""
        coalesce(sum(posts), 0)::bigint as posts, coalesce(sum(authors), 0)::bigint as authors,
        coalesce(sum(posts), 0) / {db.ledger.posts or 1} as share"""
