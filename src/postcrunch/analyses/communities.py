"""The busiest subreddits, channels, groups and pages."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import POSTS, Ranking, Result, of_posts
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of


@dataclass(frozen=True, kw_only=True)
class Communities(Ranking):
    """Names that differ only in case are one community. Posts in none are left out.

    Example: postcrunch communities tweets.jsonl --top 20

    >>> tweets.communities().column_names
    ['platform', 'community', 'posts', 'authors']
    """

    roles, in_report = roles_of(text="community", harmless="platform"), True

    def relies_on(self) -> list[fields.Field]:
        return [fields.COMMUNITY]

    def needs(self) -> Needs:
        return of_posts("community", *model.AUTHOR)

    def answer(self, db: Tables) -> Result:
        members = db.aggregate(
            f"(from posts where {fields.COMMUNITY.test})",
            f"fold(community) as folded, {people.AUTHOR_KEY}",
            spelling="min(community)",
            posts=POSTS,
        )
        counts = db.aggregate(
            members,
            "platform, folded",
            community="min(spelling)",
            posts="sum(posts)",
            authors="count(coalesce(author_id::varchar, unnamed))",
        )
        rows = f"(select platform, community, posts::bigint as posts, authors from {counts})"
        return Result(db.first(rows, "posts desc, community, platform", self.top))
