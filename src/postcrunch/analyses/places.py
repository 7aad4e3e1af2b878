"""Posts for each region of a gazetteer, or for each city or country of the world."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch.analyses.base import Result, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.regions import Regions
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option
from postcrunch.options.shared import Options
from postcrunch.output.notes import Note, left_out

# The middle of a post's place, whose box may cross the antimeridian, or else its own point.
_WEST, _SOUTH, _EAST, _NORTH = (f"place_box[{side}]" for side in range(1, 5))
_MIDDLE = f"({_WEST} + {_EAST}) / 2"
LON = f"coalesce({_MIDDLE} + if({_WEST} > {_EAST}, if({_MIDDLE} > 0, -180, 180), 0), lon)"
LAT = f"coalesce(({_SOUTH} + {_NORTH}) / 2, lat)"

IN_NO_ROW = {
    "none": "with no place",
    "unknown": "with an unknown place",
    "ambiguous": "with an ambiguous place",
    "rural": "in rural regions",
}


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
    centres: Annotated[bool, Option("Add lon and lat: where most of a row's posts are.")] = False
    explain: Annotated[
        str | None,
        Option(
            "List the posts' places of this name, and how each was resolved.",
            "NAME",
            example="Melbourne",
            in_report=False,
        ),
    ] = None

    @property
    def cut_at(self) -> int:
        return (0 if self.gazetteer else 10) if self.top is None else self.top

    @property
    def own_formats(self) -> tuple[str, ...]:
        return super().own_formats if self.explain is None else ()

    def check_with(self, options: Options) -> None:
        super().check_with(options)
        if self.explain is not None and options.pseudonymise:
            raise InputError("--explain quotes place names, so it cannot be pseudonymised")

    def relies_on(self) -> list[fields.Field]:
        return [fields.PLACE]

    def why_empty(self) -> str:
        return "no post names a place that is in a listed region"

    def needs(self) -> Needs:
        return of_posts(*self.place, *["lon", "lat", "place_box"] * self.centres)

    def answer(self, db: Tables) -> Result:
        if self.explain is not None:
            from postcrunch.analyses.place_names import explained

            order = "posts desc, place_name, place_country, place_type"
            return Result(db.first(explained(db, self, self.explain), order, self.top or 0))
        places = self.resolved(db)
        posts = self._posts_in_no_row(db, places)
        shown = "region not null" if self.all_regions else "status = 'found'"
        counts = db.aggregate(
            f"(from {places} where {shown})", "region", name="min(name)", posts="sum(posts)"
        )
        counts, size = sized(db, counts)
        order = "region" if self.gazetteer else "posts desc, region"
        ranked = db.first(counts, "posts desc, region", self.cut_at)
        rows = f"select region, name, posts::bigint as posts from ({ranked})"
        if self.centres:
            rows = f"from ({rows}) left join {self._centres(db, places)} using (region)"
        notes, names = [self._the_rest(posts)], _ambiguous(db, places) if posts["ambiguous"] else []
        return Result(f"{rows} order by {order}", notes, names, ranked=size, asides=posts)

    def _centres(self, db: Tables, places: str) -> str:
        """Each region's commonest position. A mean would be moved by one wrong point."""
        rounded = f"round({LON} * 100)::integer as x, round({LAT} * 100)::integer as y"
        spots = f"""(
            select {", ".join(self.place)}, {rounded}, count(*) as here from posts
            where abs({LON}) <= 180 and abs({LAT}) <= 90 group by all)"""
        placed = f"(from {spots} s join {places} f on {self.is_same_place('s', 'f')})"
        counts = db.aggregate(placed, "region, x, y", together="region", here="sum(here)")
        return db.gather(f"""
            select region, x / 100 as lon, y / 100 as lat from {counts}
            qualify row_number() over (partition by region order by here desc, x, y) = 1""")

    def _posts_in_no_row(self, db: Tables, places: str) -> dict[str, int]:
        """By the status of their place."""
        sums = ", ".join(f"sum(posts) filter (status = '{status}')" for status in IN_NO_ROW)
        posts = dict(zip(IN_NO_ROW, db.total(f"select {sums} from {places}"), strict=True))
        return posts | {"rural": 0} if self.all_regions else posts

    def _the_rest(self, posts: dict[str, int]) -> Note:
        line = "{none:,} posts have no place, {unknown:,} an unknown one and {ambiguous:,} "
        line += "an ambiguous one"
        line += "; {rural:,} are in rural regions, which --all-regions shows" * bool(posts["rural"])
        fact = left_out({why: posts[status] for status, why in IN_NO_ROW.items()})
        return Note(fact, command=self.name, line=line.format(**posts))


def _ambiguous(db: Tables, places: str) -> list[str]:
    """A note on the most used of such names."""
    names = db.aggregate(
        f"(from {places} where status = 'ambiguous')", "place_name", posts="sum(posts)"
    )
    most = db.rows(db.first(names, "posts desc, place_name", 5))
    return ["ambiguous: " + "; ".join(f"{name} ({posts:,})" for name, posts in most)]
