"""The sites that posts link to most."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import Ranking, Result, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.post_counts import count_made
from postcrunch.engine.linked_domains import linked_domains
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of

SHORTENED = "links to t.co hide the site that they lead to, which this input does not give"


@dataclass(frozen=True, kw_only=True)
class Domains(Counting, Ranking):
    """A domain is what can be registered, as bbc.co.uk for news.bbc.co.uk. It counts once a post.

    Example: postcrunch domains tweets.jsonl --no-reposts

    >>> tweets.domains(top=1).select(["domain"]).to_pylist()
    [{'domain': 'example.org'}]
    """

    roles, groups_at_once = roles_of(link="domain"), True

    def relies_on(self) -> list[fields.Field]:
        return [fields.LINK]

    def why_empty(self) -> str:
        return "no post that counts links to a site"

    def needs(self) -> Needs:
        return of_posts("links", *model.AUTHOR)

    def answer(self, db: Tables) -> Result:
        def linked(kept: str) -> str:
            return linked_domains(db, "posts", kept + people.author_key(db))

        by_author = count_made(db, "domains", linked, "domain, platform, author_id, unnamed")
        counts = db.aggregate(by_author, "domain", posts="sum(posts)::bigint", authors=people.KNOWN)
        counts, size = sized(db, counts)
        best = db.materialized(db.first(counts, "posts desc, domain", self.top))
        [shortened] = db.total(f"select count(*) from {best} where domain = 't.co'")
        notes = [SHORTENED] * bool(shortened)
        return Result(f"from {best} order by {db.group_key} posts desc, domain", notes, ranked=size)
