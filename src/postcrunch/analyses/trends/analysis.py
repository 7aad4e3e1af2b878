"""One brand's report, the posts behind one of its numbers, or every handle's report."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pyarrow as pa

from postcrunch.analyses import people
from postcrunch.analyses.base import Analysis, Result
from postcrunch.analyses.paging import EVERY_COLUMN, Paging
from postcrunch.analyses.trends import mentions
from postcrunch.analyses.trends.aliases import Aliases
from postcrunch.analyses.trends.behind import Selection, positions_behind
from postcrunch.analyses.trends.period import Period
from postcrunch.analyses.trends.reports import Reports
from postcrunch.analyses.trends.rows import Rows, Terms
from postcrunch.analyses.trends.source import Source
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.identity import fold_tag
from postcrunch.model.roles import ROLES, roles_of
from postcrunch.native.arrays import strings, table_of, to_arrow, to_numpy
from postcrunch.options.declaration import Names, Option
from postcrunch.text.characters import lower_case

NEEDS = combined(people.HANDLES, {"posts": mentions.COLUMNS})
Behind = functools.partial(Option, in_report=False)  # it asks for the posts behind a number


@dataclass(frozen=True, kw_only=True)
class Trends(Paging, Analysis):
    """On a store that was ingested with topics, it answers at once.

    Example: postcrunch trends store/ --handle example_air --month 2021-02 --tz America/New_York

    >>> tweets.trends("example_air", "2021-01")["posts"].to_pylist()
    [116]
    """

    positional, in_report, looks_back = ("handle", "month"), ("handle",), True
    roles = ROLES["posts"] | roles_of(
        id="mentioned_by.person mentioned_with.person",
        handle="handle mentioned_by.handle mentioned_with.handle",
        text="topics.topic topics.words.word hashtags.tag hashtags.words.word "
        "rising_topics.topic rising_hashtags.tag",
        harmless="since until days.day",
    )
    handle: Annotated[
        Names, Option("The handle or id whose trends to report.", "WHO", example="example_air")
    ] = ()
    all: Annotated[
        bool,
        Behind("Every handle's report. The command writes trends.jsonl in --out.", in_api=False),
    ] = False
    top: Annotated[int, Option("How many in each list; 0 for all.", "N")] = 15
    topic: Annotated[str | None, Behind("List the posts with this topic.", "TEXT")] = None
    hashtag: Annotated[str | None, Behind("List the posts with this hashtag.", "TAG")] = None
    word: Annotated[str | None, Behind("List the posts with this cloud word.", "TEXT")] = None
    person: Annotated[
        str | None, Behind("List the posts by, or else also mentioning, this person.", "WHO")
    ] = None
    role: Annotated[
        Literal["by", "with"] | None, Behind("Which of the two, for a person in both lists.")
    ] = None
    day: Annotated[
        str | None, Behind("List the posts of this day.", "DATE", example="2021-02-14")
    ] = None
    list_posts: Annotated[bool, Behind("List all the posts of the report.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.handle) == self.all or (self.all and self.drills):
            raise InputError("give --handle H, or --all alone for every handle's report")
        if self.role and self.person is None:
            raise InputError("--role goes with --person")
        if self.day is not None and not re.fullmatch(r"\d{4}-\d\d-\d\d", self.day):
            raise InputError(f'"{self.day}" is no day like 2021-01-31')

    @property
    def drills(self) -> bool:
        asked = self.topic, self.hashtag, self.word, self.person, self.day
        return self.list_posts or any(x is not None for x in asked)

    @property
    def single(self) -> bool:
        return not self.all and not self.drills

    @staticmethod
    def command_output(
        given: Mapping[str, Any], out: str | None, format: str | None
    ) -> tuple[str | None, str | None]:
        if not given.get("all") or out == "-":
            return out, format
        format = format or "jsonl"
        return out and str(Path(out, f"trends.{format}")), format

    def relies_on(self) -> list[fields.Field]:
        return [fields.MENTION]

    def why_empty(self) -> str:
        if self.drills:
            return "trends: no post of the report is behind that number"
        whom = "a handle" if self.all else "it. `mentions` lists the handles"
        return f"trends: no post in the period mentions {whom}"

    def needs(self) -> Needs:
        return combined(NEEDS, EVERY_COLUMN) if self.drills else NEEDS

    def answer(self, db: Tables) -> Result:
        source, aliases = Source(db, Period.of(db.options)), Aliases(db)
        if self.all:
            return self._every_report(source, aliases)
        reports = self._of_brand(db, source, aliases.keys_of(self.handle))
        if self.drills:
            return self._behind(db, reports, aliases)
        brand = ", ".join(name.strip().removeprefix("@") for name in self.handle)
        table, notes = reports.table(strings([brand]), aliases, db.budget.workers), []
        if foreign := table["other_language"][0].as_py():
            notes.append(f"trends: {foreign:,} posts are in another language, and give no topics")
        return Result(table.to_reader(), notes, is_blank=not table["posts"][0].as_py())

    def _of_brand(self, db: Tables, source: Source, keys: pa.Array) -> Reports:
        rows = Rows.of(source.rows_of(keys), db.budget.workers)
        once = np.ones(len(rows.position), bool)
        if len(rows.handle.names) > 1:  # a post may mention two of the brand's accounts
            once[:] = False
            once[np.unique(rows.position, return_index=True)[1]] = True
        owners, own = np.zeros(len(once), np.int32), np.zeros(len(keys), np.int32)
        eligible = once & source.counts(rows.position)
        return Reports(rows, owners, Terms.one_each(own, keys), eligible, source.period, self.top)

    def _behind(self, db: Tables, reports: Reports, aliases: Aliases) -> Result:
        topic, word = (x and lower_case(x.strip()) for x in (self.topic, self.word))
        person = None
        if self.person is not None:
            as_author = aliases.authors_among(reports.rows.author.names, self.person)
            person = as_author, aliases.keys_of([self.person])
        hashtag = self.hashtag and fold_tag(self.hashtag)
        selection = Selection(topic, hashtag, word, person, self.role, self.day)
        found = db.once(lambda: positions_behind(reports, selection))
        chosen = db.register(table_of(position=to_arrow(found)))
        return self.listing(db, f"(from posts semi join {chosen} using (position))")

    def _every_report(self, source: Source, aliases: Aliases) -> Result:
        def report(tables: list[pa.Table]) -> pa.Table:
            rows = Rows.of([mentions.no_rows(), *tables])
            names, owners = rows.handle.names, rows.handle.lists.values
            own = Terms.one_each(np.arange(len(names), dtype=np.int32), names)
            reports = Reports(
                rows, owners, own, source.counts(rows.position), source.period, self.top
            )
            table = reports.table(aliases.handles_of(names), aliases)
            return table.filter(to_arrow(to_numpy(table["posts"]) > 0))

        batches = (x for table in source.by_bucket(report) for x in table.to_batches(64))
        return Result(pa.RecordBatchReader.from_batches(report([]).schema, batches))
