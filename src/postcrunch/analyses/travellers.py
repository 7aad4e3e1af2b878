"""The authors who posted from the most regions, rural ones aside."""

from dataclasses import dataclass

from postcrunch.analyses import people
from postcrunch.analyses.base import Ranking, Result, limit, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.post_counts import count_made
from postcrunch.analyses.regions import Regions
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.output.notes import Note


@dataclass(frozen=True, kw_only=True)
class Travellers(Regions, Counting, Ranking):
    """Rural regions do not count.

    Example: postcrunch travellers tweets.json --gazetteer sal.json

    >>> tweets.travellers(top=1).select(["handle", "regions"]).to_pylist()
    [{'handle': 'example_air', 'regions': 4}]
    """

    positional, formats, in_report = ("gazetteer", "top"), ("course",), True
    roles = roles_of(id="author_id", handle="handle", harmless="platform by_region.region")

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, fields.PLACE]

    def why_empty(self) -> Note:
        return Note("no post with an author names a place in a region that counts", "see `places`")

    def needs(self) -> Needs:
        return combined(people.HANDLES, of_posts(*self.place))

    def answer(self, db: Tables) -> Result:
        resolved = self.resolved(db)
        found = f"(select * exclude (posts) from {resolved} where status = 'found')"
        # Often only the name is ever given, and a column that is always null need not be compared.
        counts = ", ".join(f"count({x})" for x in self.place)
        [filled] = db.rows(f"select {counts} from {resolved}")
        compared = [x for x, count in zip(self.place, filled, strict=True) if count]
        same = " and ".join(f"p.{x} is not distinct from f.{x}" for x in compared) or "false"
        placed = f"(from posts p join {found} f on {same} where {people.HAS_AUTHOR})"
        counts = count_made(
            db,
            ("stays", self._gazetteer, self.level),
            lambda _: placed,
            f"{people.author_key(db)}, region",
            together="author_id, unnamed",
            spelling=people.SPELLING,
        )
        stays = db.materialized(f"from {counts}")
        order = f"regions desc, posts desc, {people.by_author(db, 'a')}"
        totals = f"""
            from (
                select platform, author_id, unnamed, count(*) as regions,
                    sum(posts)::bigint as posts, min(spelling) as spelling
                from {stays} group by all) a
            order by {order} {limit(self.top)}"""
        leaders = db.materialized(
            f"from {db.broadcast(totals)} a order by {order} {limit(self.top)}"
        )
        author = " and ".join(
            f"a.{x} is not distinct from s.{x}" for x in ("platform", "author_id", "unnamed")
        )
        lists = db.gather(f"""
            select platform, author_id, unnamed,
                list({{region: region, posts: posts}} order by posts desc, region) as by_region
            from (from {stays} s semi join {leaders} a on {author}) group by all""")
        size, names = None, {}
        if db.sizes_rankings:
            authors = f"(select distinct platform, author_id, unnamed from {stays})"
            size = db.count(authors)
            named = db.aggregate(found, "region", name="min(name)")
            names = dict(db.rows(f"select region, name from {db.gather(f'from {named}')}"))
        query = f"""
            select row_number() over (order by {order}) as rank, platform,
                author_id::varchar as author_id, handle, regions, posts, by_region
            from (
                select a.*, by_region
                from {people.with_handles(db, leaders, self.top)} a join {lists} s on {author}) a
            order by rank"""
        return Result(query, ranked=size, asides=names)
