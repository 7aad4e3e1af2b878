"""Each account as last seen."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses.base import Ranking, best
from postcrunch.analyses.people import RECENCY
from postcrunch.analyses.posts import as_modelled
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run

DETAILS = model.SCHEMAS["accounts"].names[2:]


def last_seen(sightings: str) -> str:
    """Sightings are often partial, so each column has the last value that any of them gave."""
    latest = (f"arg_max({name}, recency) as {name}" for name in DETAILS)
    rows = f"select *, {RECENCY} as recency from {sightings}"
    return f"select platform, id, {', '.join(latest)} from ({rows}) group by platform, id"


def merged_accounts(run: Run) -> str:
    return run.in_passes(run.spread("from sightings", "id"), "id", last_seen, bytes_per_row=1500)


@dataclass
class Accounts(Ranking):
    name = "accounts"
    top: int = 0

    def needs(self) -> Needs:
        return {"accounts": frozenset(DETAILS)}

    def query(self, run: Run) -> str:
        accounts, order = merged_accounts(run), f"a.platform, {run.by_id('a.id')}"
        return f"select {as_modelled('accounts', 'a')} {best(run, accounts, order, self.top, 'a')}"
