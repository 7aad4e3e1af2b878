"""The most used languages. Each language of a post counts."""

from dataclasses import dataclass

from postcrunch.analyses.base import Ranking, counted, of_posts
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run


@dataclass
class Languages(Ranking):
    name = "languages"

    def needs(self) -> Needs:
        return of_posts("langs")

    def query(self, run: Run) -> str:
        return counted(run, "langs", "lang", self.top)
