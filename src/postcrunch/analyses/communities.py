"""The busiest subreddits, channels, groups and pages."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import POSTS, Ranking, Result, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of


@dataclass(frozen=True, kw_only=True)
class Communities(Counting, Ranking):
    """Names that differ only in case are one community. Posts in none are left out.

    Example: postcrunch communities comments.csv --top 20

    >>> tweets.communities().column_names
    ['platform', 'community', 'posts', 'authors']
    """

    roles, in_report = roles_of(text="community", harmless="platform"), True

    def relies_on(self) -> list[fields.Field]:
        return [fields.COMMUNITY]

    def needs(self) -> Needs:
        return of_posts("community", *model.AUTHOR)

    def answer(self, db: Tables) -> Result:
        spellings = db.aggregate(
            f"(from posts where {fields.COMMUNITY.test})", "platform, community", posts=POSTS
        )
        spellings = db.materialized(f"select *, fold(community) as folded from {spellings}")
        counts = db.aggregate(
            spellings, "platform, folded", spelling="min(community)", total="sum(posts)"
        )
        counts, size = sized(db, counts)
        order = "total desc, spelling, platform"
        leaders = db.materialized(f"from {db.broadcast(db.first(counts, order, self.top))}")
        query = f"""
            select platform, spelling as community, total::bigint as posts, authors
            from {leaders} join {_authors(db, spellings, leaders)} using (platform, folded)
            order by {order}"""
        return Result(query, ranked=size)


def _authors(db: Tables, spellings: str, leaders: str) -> str:
    """Telling authors apart is the costly part, so it is done for the leaders alone."""
    names = db.broadcast(f"""
        select platform, community, folded
        from {spellings} semi join {leaders} using (platform, folded)""")
    theirs = f"(from posts join {names} using (platform, community))"
    members = db.aggregate(theirs, f"folded, {people.author_key(db)}", posts=POSTS)
    return db.gather(f"from {db.aggregate(members, 'platform, folded', authors=people.KNOWN)}")
