"""The most shared links, each with its title and the tags that people gave it."""

from dataclasses import dataclass

from postcrunch import sql
from postcrunch.analyses.base import Ranking, best, limit, of_posts
from postcrunch.analyses.urls import link_rows
from postcrunch.dialects.normalise import fold_tag
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run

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


@dataclass
class Links(Ranking):
    name = "links"
    tag: str | None = None

    def needs(self) -> Needs:
        return of_posts("links", "tags")

    def query(self, run: Run) -> str:
        rows = link_rows(run)
        if self.tag is not None or self.top:
            tagged = f"having bool_or(list_contains(tags, {sql.literal(fold_tag(self.tag or ''))}))"
            leaders = run.saved(f"""
                select url, count(*) as posts from {rows} group by url
                {tagged * (self.tag is not None)} order by {ORDER} {limit(self.top)}""")
            rows = f"(from {rows} semi join {leaders} using (url))"
        return best(run, run.in_passes(rows, "url", _described, 2000), ORDER, self.top)
