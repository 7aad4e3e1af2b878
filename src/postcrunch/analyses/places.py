"""Posts for each region of a gazetteer, or for each city or country of the world."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch.analyses.base import Result, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.regions import Regions
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option


@dataclass(frozen=True, kw_only=True)
class Places(Regions, Counting):
    """The regions are a gazetteer's, or else the world's cities or countries.

    Example: postcrunch places tweets.json --gazetteer sal.json

    >>> tweets.places(level="country", top=1).select(["name", "posts"]).to_pylist()
    [{'name': 'Australia', 'posts': 599}]
    """

    positional, formats, in_report = ("gazetteer", "all_regions"), ("course",), True
    roles = roles_of(harmless="region name")
    top: Annotated[
        int | None, Option("How many; 0 for all. Default: all with a gazetteer, else 10.", "N")
    ] = None
    all_regions: Annotated[bool, Option("Show rural regions too.")] = False

    def relies_on(self) -> list[fields.Field]:
        return [fields.PLACE]

    def why_empty(self) -> str:
        return "no post names a place that is in a listed region"

    def needs(self) -> Needs:
        return of_posts(*self.place)

    def answer(self, db: Tables) -> Result:
        places = self.resolved(db)
        notes, names = self._the_rest(db, places)
        shown = "region not null" if self.all_regions else "status = 'found'"
        counts = db.aggregate(
            f"(from {places} where {shown})", "region", name="min(name)", posts="sum(posts)"
        )
        usual, order = (0, "region") if self.gazetteer else (10, "posts desc, region")
        ranked = db.first(counts, "posts desc, region", usual if self.top is None else self.top)
        query = f"select region, name, posts::bigint as posts from ({ranked}) order by {order}"
        return Result(query, notes, names)

    def _the_rest(self, db: Tables, places: str) -> tuple[list[str], list[str]]:
        """Notes on the posts that are in no row, and on the most used ambiguous names."""
        statuses = ("none", "unknown", "ambiguous", "rural")
        sums = ", ".join(f"sum(posts) filter (status = '{status}')" for status in statuses)
        none, unknown, ambiguous, rural = db.total(f"select {sums} from {places}")
        note = f"places: {none:,} posts have no place, {unknown:,} an unknown one"
        note += f" and {ambiguous:,} an ambiguous one"
        if rural and not self.all_regions:
            note += f"; {rural:,} are in rural regions, which --all-regions shows"
        if not ambiguous:
            return [note], []
        names = db.aggregate(
            f"(from {places} where status = 'ambiguous')", "place_name", posts="sum(posts)"
        )
        most = db.rows(db.first(names, "posts desc, place_name", 5))
        return [note], ["ambiguous: " + "; ".join(f"{name} ({posts:,})" for name, posts in most)]
