"""The most mentioned handles."""

from dataclasses import dataclass

from postcrunch.analyses.base import Ranking, counted, of_posts
from postcrunch.analyses.trends.mentions import KEYS
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run


@dataclass
class Mentions(Ranking):
    name = "mentions"

    def needs(self) -> Needs:
        return of_posts("mentions")

    def query(self, run: Run) -> str:
        return counted(run, KEYS, "handle", self.top)
