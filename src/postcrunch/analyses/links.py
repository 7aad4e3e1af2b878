"""The most shared links, each with its title and the tags that people gave it."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch.analyses.base import Ranking, Result, limit, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.urls import link_rows
from postcrunch.engine.linked_domains import links_at
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields, sql
from postcrunch.model.identity import fold_tag
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option
from postcrunch.output.notes import Note

ORDER = "posts desc, url"


def _described(rows: str) -> str:
    """A link's title is the one it was given most."""
    return f"""
        select url, title, posts, coalesce(tags, []) as tags
        from (select url, count(*) as posts from {rows} group by url)
        left join (
            select url, first(title order by uses desc, title) as title
            from (select url, title, count(*) as uses from {rows} where title <> '' group by all)
            group by url) using (url)
        left join (
            select url, list({{tag: tag, posts: posts}} order by posts desc, tag) as tags
            from (
                select url, tag, count(*) as posts
                from (select url, unnest(tags) as tag from {rows}) group by all)
            group by url) using (url)"""


@dataclass(frozen=True, kw_only=True)
class Links(Counting, Ranking):
    """Two spellings of a link are one if browsers read them alike, tracking parameters aside.

    Example: postcrunch links bookmarks.json --tag beach

    >>> tweets.links(top=1).select(["url", "posts"]).to_pylist()
    [{'url': 'https://example.org/4/1', 'posts': 24}]
    """

    positional, roles = ("tag", "top"), roles_of(link="url", title="title", text="tags.tag")
    tag: Annotated[str | None, Option("Only for this tag.", "TAG", example="kelp")] = None
    has_tag: Annotated[
        str | None,
        Option("Count only the posts with this tag.", "TAG", example="kelp", in_report=False),
    ] = None
    at_domain: Annotated[
        str | None,
        Option("Only the links to this site.", "DOMAIN", example="example.org", in_report=False),
    ] = None

    def relies_on(self) -> list[fields.Field]:
        return [fields.LINK] + [fields.TAG] * bool(self.tag is not None or self.has_tag)

    def why_empty(self) -> str | Note:
        if self.tag is None and self.has_tag is None:
            return "no link leads to that site" if self.at_domain else super().why_empty()
        return Note("no link has that tag", "`tags` lists them")

    def needs(self) -> Needs:
        return of_posts("links", "tags")

    def answer(self, db: Tables) -> Result:
        posts = "posts" if self.has_tag is None else f"(from posts where {_has(self.has_tag)})"
        rows, size = link_rows(db, posts), None
        rows = rows if self.at_domain is None else links_at(db, rows, (self.at_domain,))
        if self.tag is not None or self.top:
            tagged = "" if self.tag is None else f"having bool_or({_has(self.tag)})"
            counts = f"(select url, count(*) as posts from {rows} group by url {tagged})"
            counts, size = sized(db, counts)
            leaders = db.materialized(f"from {counts} order by {ORDER} {limit(self.top)}")
            rows = f"(from {rows} semi join {leaders} using (url))"
        best = db.first(db.in_passes(rows, "url", _described, 2000), ORDER, self.top)
        return Result(best, ranked=size)


def _has(tag: str) -> str:
    return f"list_contains(tags, {sql.literal(fold_tag(tag))})"
