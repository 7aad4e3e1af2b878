"""The authors who posted from the most regions, rural ones aside."""

from dataclasses import dataclass

from postcrunch.analyses import people
from postcrunch.analyses.base import POSTS, limit, of_posts
from postcrunch.analyses.regions import Regional
from postcrunch.engine.filters import combined
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run


@dataclass
class Travellers(Regional):
    name = "travellers"

    def needs(self) -> Needs:
        return combined(people.HANDLES, of_posts(*self.place))

    def query(self, run: Run) -> str:
        resolved = self.resolved(run)
        found = f"(select * exclude (posts) from {resolved} where status = 'found')"
        # Often only the name is ever given, and a column that is always null need not be compared.
        filled = run.rows(f"select {', '.join(f'count({x})' for x in self.place)} from {resolved}")[
            0
        ]
        compared = [x for x, count in zip(self.place, filled, strict=True) if count]
        same = " and ".join(f"p.{x} is not distinct from f.{x}" for x in compared) or "false"
        placed = f"(from posts p join {found} f on {same} where {people.HAS_AUTHOR})"
        stays = run.saved("from " + run.tally(
            placed,
            f"{people.AUTHOR_KEY}, region",
            together="author_id, unnamed",
            posts=POSTS,
            spelling=people.SPELLING,
        ))  # fmt: skip
        order = f"regions desc, posts desc, {people.by_author(run, 'a')}"
        totals = f"""
            from (
                select platform, author_id, unnamed, count(*) as regions,
                    sum(posts)::bigint as posts, min(spelling) as spelling
                from {stays} group by all) a
            order by {order} {limit(self.top)}"""
        leaders = run.saved(f"from {run.share(totals)} a order by {order} {limit(self.top)}")
        author = " and ".join(
            f"a.{x} is not distinct from s.{x}" for x in ("platform", "author_id", "unnamed")
        )
        lists = run.gather(f"""
            select platform, author_id, unnamed,
                list({{region: region, posts: posts}} order by posts desc, region) as by_region
            from (from {stays} s semi join {leaders} a on {author}) group by all""")
        return f"""
            select row_number() over (order by {order}) as rank, platform,
                author_id::varchar as author_id, handle, regions, posts, by_region
            from (
                select a.*, by_region
                from {people.with_handles(run, leaders)} a join {lists} s on {author}) a
            order by rank"""
