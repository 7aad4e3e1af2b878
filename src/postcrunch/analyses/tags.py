"""The most used tags."""

from dataclasses import dataclass

from postcrunch.analyses.base import Ranking, counted, of_posts
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run


@dataclass
class Tags(Ranking):
    name = "tags"

    def needs(self) -> Needs:
        return of_posts("tags")

    def query(self, run: Run) -> str:
        return counted(run, "tags", "tag", self.top)
