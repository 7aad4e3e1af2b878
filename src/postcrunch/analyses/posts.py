"""The posts themselves."""

import functools
from dataclasses import dataclass
from typing import Annotated, Literal

import pyarrow as pa

from postcrunch import model
from postcrunch.analyses import contacts, originals
from postcrunch.analyses.base import Ranking, Result, Top, of_posts
from postcrunch.analyses.choice import Choice
from postcrunch.analyses.paging import EVERY_COLUMN, MEASURES, Paging, leading_order, ranked
from postcrunch.engine.duplicates import COUNTS
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields as known
from postcrunch.model import kept, sql, tones
from postcrunch.model.identity import FINGERPRINT, fold
from postcrunch.model.roles import ROLES
from postcrunch.native.arrays import table_of
from postcrunch.options.declaration import Names, Option
from postcrunch.options.shared import MAX_KEPT

SORTED_BY = {"time": known.TIME, "likes": known.LIKES, "reposts": known.REPOSTS}
MODELLED = model.SCHEMAS["posts"].names


@dataclass(frozen=True, kw_only=True)
class Posts(Choice, Paging, Ranking):
    """All of them, a sample, or those behind a count of another analysis.

    Sorted by a count, a post and its reposts take one place, and the other copies come last.

    Example: postcrunch posts tweets.jsonl --with-tag kelp --out kelp.csv

    >>> tweets.posts(sort="likes", top=1, fields="author_handle,likes").to_pylist()
    [{'author_handle': 'user_15', 'likes': 297}]
    """

    positional, roles = ("sort", "top"), ROLES["posts"]
    top: Top = 0
    sort: Annotated[Literal["time", "likes", "reposts"], Option("The order.", in_report=False)] = (
        "time"
    )
    fields: Annotated[
        Names, Option("Only these columns, yours too, in this order.", "A,B", example="id,text")
    ] = ()
    sample: Annotated[
        int | None, Option("So many posts, chosen by a hash of their ids.", "N", least=1)
    ] = None
    seed: Annotated[int, Option("Another gives another sample.", "N", most=(1 << 63) - 1)] = 0
    raw: Annotated[
        bool,
        Option(
            "The JSON records themselves, one on a line, in input order unless sorted by a count.",
            in_report=False,
            in_api=False,
        ),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.raw and self.page:
            raise InputError("--raw has no pages: use --top")
        if self.raw and self.fields:
            raise InputError("--raw writes whole records, so it takes no --fields")
        if self.seed and not self.sample:
            raise InputError("--seed is for --sample")
        _ = self._columns  # a mistake is refused before the sources are read

    @functools.cached_property
    def _columns(self) -> list[str]:
        """Those of `fields`, as a run's views call them."""
        names = [name.strip() for listed in self.fields for name in listed.split(",")]
        if len(names) > len(model.ASKABLE) + MAX_KEPT or not all(map(kept.is_name, names)):
            raise InputError("--fields takes names of columns, as in id,text")
        columns = list(map(kept.column_called, names))
        if len(set(map(fold, columns))) < len(columns):
            raise InputError("--fields names a column twice")
        return columns

    def relies_on(self) -> list[known.Field]:
        is_sorted = self.sort != "time" or not (self.raw or self.fields)
        return self.chosen_by() + [SORTED_BY[self.sort]] * is_sorted

    def why_empty(self) -> str:
        return "no post is in the row that was asked for"

    @property
    def looks_past_filters(self) -> bool:  # type: ignore[override]
        return self.refers_to_others

    looks_back = looks_past_filters

    @property
    def _late_tones(self) -> tuple[str, ...]:
        """A few posts' tones are found once they are chosen, and not for the whole input."""
        return tones.among(self._columns) if self.id and not self.page else ()

    def needs(self) -> Needs:
        of_accounts = contacts.NEEDS if self.contacts_of or self.asked else {}
        return combined(self._needs_of_posts(), of_accounts)

    def _needs_of_posts(self) -> Needs:
        whole = combined(EVERY_COLUMN, of_posts(*model.AUTHOR))
        if not (self.raw or self.fields):
            return whole
        asked = {model.RAW, *COUNTS} if self.raw else {*self._columns, MEASURES[self.sort]}
        asked |= originals.COLUMNS if self.sort != "time" else set()
        asked |= whole["posts"] - {kept.KEPT} if self.chosen_by() else set()
        return of_posts(*asked - {"platform", *self._late_tones}, FINGERPRINT)

    def shortlist(self) -> tuple[int, frozenset[str]]:
        is_plain = not (self.raw or self.page or self.chosen_by())
        early = {MEASURES[self.sort], *(originals.BY_ID if self.sort != "time" else ())}
        return self._most * is_plain, frozenset(early)

    @property
    def _most(self) -> int:
        return min(filter(None, (self.top, self.sample)), default=0)

    def answer(self, db: Tables) -> Result:
        posts, notes = self.chosen_posts(db), []
        if self._late_tones:
            posts = _with_tones(db, posts)
        if self.sample:
            posts, count = _sampled(db, posts, self.sample, self.seed)
            notes = [f"the sample is all {count:,} posts"] * (0 < count < self.sample)
        if self.raw and self.sort == "time":
            return Result(Ordered(f"p.{model.RAW}", posts, "p", "p.position", self._most), notes)
        if self.raw:
            posts = ranked(db, posts, self.sort, self._most)
            order = f"{leading_order(self.sort)}, p.position"
            return Result(Ordered(f"p.{model.RAW}", posts, "p", order, self._most), notes)
        # Pseudonyms hide in each column the names that the others give, so they see them all.
        beside = MODELLED if self.fields and db.options.pseudonymise else []
        only = list(dict.fromkeys([*self._columns, *beside]))
        result = self.listing(db, posts, self.sort, self._most, only)
        return result._replace(notes=[*notes, *result.notes], chosen=len(self._columns))


def _with_tones(db: Tables, posts: str) -> str:
    from postcrunch.text.tone import judge_posts

    def judged(batch: pa.RecordBatch) -> pa.Table:
        found = judge_posts(batch["text"], batch["langs"])
        return table_of(position=batch["position"], **{x: found.column(x) for x in tones.COLUMNS})

    others = f"columns(lambda name: name not in ({sql.literals(tones.COLUMNS)}))"
    few = db.materialized(f"select {others} from {posts}")
    scores = db.derive(f"select position, text, langs from {few}", judged)
    return f"(from {few} join {scores} using (position))"


def _sampled(db: Tables, posts: str, count: int, seed: int) -> tuple[str, int]:
    """The posts with the lowest hashes, and their number. Papers cite this rule: it must stay."""
    keys = f"""(
        select md5('{seed}:' || id::varchar) as lot, platform as site, id::varchar as name,
            {FINGERPRINT}::varchar as mark
        from {posts})"""
    first = db.first(keys, "lot, name, site, mark", count)
    drawn = db.materialized(f"from {db.broadcast(first)}")
    sample = f"""(
        from {posts} semi join {drawn} on platform = site and id::varchar = name
            and {FINGERPRINT}::varchar is not distinct from mark)"""
    return sample, db.rows(f"select count(*) from {drawn}")[0][0]
