"""Each account as last seen."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses.base import Ranking, Result, Top, sized
from postcrunch.engine.projection import Needs
from postcrunch.engine.selection import chosen_sightings
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.model.roles import ROLES
from postcrunch.model.sql import RECENCY
from postcrunch.output import Look
from postcrunch.output.notes import Note

DETAILS = model.SCHEMAS["accounts"].names[2:]
_HAS_PROFILE = " or ".join(f"{x} not null" for x in DETAILS if x not in model.PROTECTION)


def last_seen(sightings: str) -> str:
    """Sightings are often partial, so each column has the last value that any of them gave."""
    latest = (f"arg_max({name}, recency) as {name}" for name in DETAILS)
    rows = f"select *, {RECENCY} as recency from {sightings}"
    merged = f"select platform, id, {', '.join(latest)} from ({rows}) group by platform, id"
    return f"from ({merged}) where protected is null or {_HAS_PROFILE}"


def merged_accounts(db: Tables) -> str:
    sightings = db.repartition(f"from {chosen_sightings(db)}", "id")
    if db.options.is_filtered:  # they are read twice, and choosing them is the most of the work
        sightings = db.materialized(f"from {sightings}")
    return db.in_passes(sightings, "id", last_seen, bytes_per_row=1500)


@dataclass(frozen=True, kw_only=True)
class Accounts(Ranking):
    """With a filter, only the authors of the posts that it chooses.

    Example: postcrunch accounts tweets.jsonl --out accounts.csv

    >>> tweets.accounts(top=1).select(["platform", "handle"]).to_pylist()
    [{'platform': 'twitter', 'handle': 'example_rail'}]
    """

    roles = ROLES["accounts"]
    top: Top = 0

    @property
    def is_about_posts(self) -> bool:
        return False

    def why_empty(self) -> Note:
        return Note(
            "the input describes no account that counts", "`authors` lists who wrote its posts"
        )

    @property
    def look(self) -> Look:
        shown = "platform id handle name location followers following posts"
        return Look(columns=shown.split())

    def needs(self) -> Needs:
        return {"accounts": frozenset(DETAILS)}

    def answer(self, db: Tables) -> Result:
        every, size = sized(db, merged_accounts(db)) if self.top else (merged_accounts(db), None)
        accounts = db.first(every, f"a.platform, {db.by_id('a.id')}", self.top, "a")
        return Result(f"select {sql.as_modelled('accounts', 'a')} {accounts}", ranked=size)
