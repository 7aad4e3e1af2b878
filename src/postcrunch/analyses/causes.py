"""Why an answer is empty or all zeros, and the option that mends it.

Every process takes these steps before the answer's own, whose rows may still be moving between
ranks when the first of them is written.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from postcrunch.analyses.base import Analysis
from postcrunch.engine import visibility
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.fields import Field
from postcrunch.native.arrays import table_of, to_arrow
from postcrunch.options.declaration import declared
from postcrunch.options.filters import Filters
from postcrunch.output.notes import Note
from postcrunch.output.readable import amount


def lacks(db: Tables, analysis: Analysis) -> list[Note]:
    """A note for each thing that the analysis relies on and does not have."""
    if db.ledger.posts:
        # Under OR or NOT, a term may find nothing in any post while others pass.
        conditions = [*analysis.conditions(), *(() if db.is_sifted else db.options.active())]
        wanted = [*analysis.relies_on(), *(y for x in conditions for y in x.relies_on)]
        return _missing(db, wanted, db.options.period().tests())
    if db.ledger.filtered and db.options.is_filtered:
        return [_all_filtered(db)]
    if not analysis.is_about_posts:
        return []
    return [_all_hidden(db) if db.ledger.filtered else _no_posts(db)]


def _exists(db: Tables, tests: list[str]) -> bool:
    """Among the posts as they were read: behind a filter, the first might be a whole pass away."""
    query = f"select 1 from copies where ({') and ('.join(tests)}) limit 1"

    def probe() -> list[pa.Table]:
        return [table_of(found=to_arrow(np.array([db.anywhere(bool(db.rows(query)))], np.int64)))]

    key = query, db.column_rules
    return bool(db.memo(key, lambda: db.cached(key, 1, probe, filtered=False))[0][0][0].as_py())


def _missing(db: Tables, wanted: Iterable[Field], period: list[str]) -> list[Note]:
    """Within the period, since a store's other parts are not opened."""
    absent = [x for x in dict.fromkeys(wanted) if not _exists(db, [x.test, *period])]
    scope = " that passes the filters" if db.is_sifted else " in the period" * bool(period)
    return [_said(db, x, scope) for x in absent]


def _said(db: Tables, field: Field, scope: str = "") -> Note:
    fact = f"no post{scope} has {field.noun}"
    options = " ".join(f"--column {x}=NAME" for x in field.columns)
    options += ", --column text=NAME" * field.is_in_text + " or --layout FILE"
    if db.store:
        advice = f"if the store's files have one, ingest them with --refresh and {options}"
    else:
        advice = f"if the input has one, name it with {options}. "
        advice += "`postcrunch explain source FILE` shows what was read"
    if field == fields.SENTIMENT and not db.options.score_text:
        return Note(fact, line=f"{fact} (--score-text takes one from its text): {advice}")
    return Note(fact, advice)


def _every_post(db: Tables) -> str:
    count = db.ledger.filtered
    return "the only post" if count == 1 else f"all {count:,} posts"


def _all_filtered(db: Tables) -> Note:
    """It names no filter's value, which may be someone's name."""
    filters, layers = declared(Filters), (db.options, *db.options.narrowed_by)
    chosen = {name for layer in layers for name in layer.chosen()} - {"tz"}
    flags = " and ".join(x.flag for name, x in filters.items() if name in chosen)
    fact, line = (f"{x} left out {_every_post(db)}" for x in ("the filters", flags))
    if lacking := _lacking_for_filters(db):
        return Note(f"{fact}, as {lacking[0].fact}", line=f"{line}, as {lacking[0]}")
    return Note(fact, line=f"{line}: widen or drop a filter")


def _all_hidden(db: Tables) -> Note:
    has_deleted = db.holds & visibility.NEEDS_BESIDE.keys() and not db.options.keep_deleted
    reasons = [("deleted", "--keep-deleted")] * bool(has_deleted)
    reasons += [("not public", "--include-private")] * db.hides_posts
    posts = f"{_every_post(db)} {'was' if db.ledger.filtered == 1 else 'were'}"
    if not reasons:
        fact = f"{posts} forgotten, or not chosen when the files were read"
        return Note(fact, line=f"{posts} forgotten, or filtered by `ingest`")
    advised = " or ".join(f"{why} (see {flag})" for why, flag in reasons)
    return Note(f"{posts} {' or '.join(why for why, _ in reasons)}", line=f"{posts} {advised}")


def _lacking_for_filters(db: Tables) -> list[Note]:
    if db.is_sifted:
        return []
    if period := db.options.period().tests():
        if db.store:
            has_times = any(x.first is not None for x in db.store.manifest.of("posts"))
        else:
            has_times = _exists(db, [fields.TIME.test])
        if not has_times:
            return [_said(db, fields.TIME)]
        if not _exists(db, period):
            return [
                Note("none is in the period", "`summary` without it shows the first and last time")
            ]
    return _missing(db, (y for x in db.options.active() for y in x.relies_on), period)


def _no_posts(db: Tables) -> Note:
    """Accounts can be counted only if this run has read them."""
    held, ledger = dict[str, str](), db.ledger  # with any advice
    if "accounts" in db.holds:
        each = db.aggregate("all_sightings", "platform, id", sightings="count(*)")
        held[amount(db.count(each), "account")] = ""
    elif ledger.other:
        held[amount(ledger.other, "other record")] = " (try `accounts` or `edges`)"
    if ledger.rejected:
        held[amount(ledger.rejected, "rejected record")] = ""

    def only(things: list[str]) -> str:
        return "the input holds no posts" + f", only {' and '.join(things)}" * bool(things)

    return Note(only(list(held)), line=only([x + advice for x, advice in held.items()]))
