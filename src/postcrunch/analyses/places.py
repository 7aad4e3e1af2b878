"""Posts for each region of a gazetteer, or for each city or country of the world."""

from dataclasses import dataclass

from postcrunch.analyses.base import USUAL, best
from postcrunch.analyses.regions import Regional
from postcrunch.engine.run import Run


@dataclass
class Places(Regional):
    name = "places"
    top: int = USUAL
    all_regions: bool = False

    def __post_init__(self) -> None:
        if self.top == USUAL:
            self.top = 0 if self.gazetteer else 10
        super().__post_init__()

    def query(self, run: Run) -> str:
        places = self.resolved(run)
        self._state_the_rest(run, places)
        shown = "region not null" if self.all_regions else "status = 'found'"
        counts = run.tally(
            f"(from {places} where {shown})", "region", name="min(name)", posts="sum(posts)"
        )
        ranked = best(run, counts, "posts desc, region", self.top)
        order = "region" if self.gazetteer else "posts desc, region"
        return f"select region, name, posts::bigint as posts from ({ranked}) order by {order}"

    def _state_the_rest(self, run: Run, places: str) -> None:
        statuses = ("none", "unknown", "ambiguous", "rural")
        sums = ", ".join(f"sum(posts) filter (status = '{status}')" for status in statuses)
        none, unknown, ambiguous, rural = run.total(f"select {sums} from {places}")
        note = f"places: {none:,} posts have no place, {unknown:,} an unknown one"
        note += f" and {ambiguous:,} an ambiguous one"
        if rural and not self.all_regions:
            note += f"; {rural:,} are in rural regions, which --all-regions shows"
        run.notes.append(note)
        if ambiguous:
            names = run.tally(
                f"(from {places} where status = 'ambiguous')", "place_name", posts="sum(posts)"
            )
            most = run.rows(best(run, names, "posts desc, place_name", 5))
            run.notes.append(
                "ambiguous: " + "; ".join(f"{name} ({posts:,})" for name, posts in most)
            )
