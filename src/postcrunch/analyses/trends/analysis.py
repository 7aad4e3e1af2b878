"""One brand's report, the posts behind one of its numbers, or every handle's report."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from postcrunch.analyses import people, posts
from postcrunch.analyses.base import of_posts
from postcrunch.analyses.trends import layout, mentions
from postcrunch.analyses.trends.aliases import Aliases
from postcrunch.analyses.trends.behind import Selection, positions_behind
from postcrunch.analyses.trends.period import Period
from postcrunch.analyses.trends.reports import Reports
from postcrunch.analyses.trends.rows import Rows, Terms
from postcrunch.analyses.trends.source import Source
from postcrunch.dialects.normalise import fold_tag
from postcrunch.engine.executors import in_order
from postcrunch.engine.filters import combined
from postcrunch.engine.options import Names, Options, names_in, one_of
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.errors import InputError
from postcrunch.native.arrays import strings, table_of, to_arrow, to_numpy
from postcrunch.store import Store
from postcrunch.text.characters import lower_case

NEEDS = combined(people.HANDLES, {"posts": mentions.COLUMNS})


def prepare(run: Run, folder: str) -> None:
    """Tag a store's new posts, and lay them out by handle."""
    if run.team.rank == 0:
        run.cleanup.enter_context(Store.writing(folder))
    run.load([folder], NEEDS)
    assert run.store
    layout.lay_out(run, run.store)
    Aliases(run)


@dataclass
class Trends(posts.Listing):
    name = "trends"
    top: int = 15
    handle: Names = ()
    month: str | None = None
    all: bool = False
    # Any of these asks for the posts behind a number.
    topic: str | None = None
    hashtag: str | None = None
    word: str | None = None
    person: str | None = None
    role: str | None = None
    day: str | None = None
    list_posts: bool = False

    def __post_init__(self) -> None:
        self.handles = [name.strip().removeprefix("@") for name in names_in(self.handle)]
        asked = self.topic, self.hashtag, self.word, self.person, self.day
        self.drills = self.list_posts or any(x is not None for x in asked)
        if bool(self.handles) == self.all or (self.all and self.drills):
            raise InputError("give --handle H, or --all alone for every handle's report")
        one_of("role", self.role or "by", "by", "with")
        if self.role and self.person is None:
            raise InputError("--role goes with --person")
        if self.day is not None and not re.fullmatch(r"\d{4}-\d\d-\d\d", self.day):
            raise InputError(f'"{self.day}" is no day like 2021-01-31')
        super().__post_init__()
        self.single = not self.all and not self.drills
        self._period: Period | None = None

    def narrow(self, options: Options) -> Options:
        """The period before is read too, to see what rose."""
        self._period = Period.of(self.month, options)
        return dataclasses.replace(options, since=None, until=None)

    def needs(self) -> Needs:
        return combined(NEEDS, of_posts(*posts.COLUMNS[1:])) if self.drills else NEEDS

    def answer(self, run: Run) -> pa.RecordBatchReader:
        period = self._period or Period.of(self.month, run.options)
        if not self._period and any(run.options.period()):  # the period before has not been read
            period = period._replace(before=period.start)
        source, aliases = Source(run, period), Aliases(run)
        if self.all:
            tables = self._every_report(run, source, aliases)
            first = next(tables)
            batches = (x for table in tables for x in table.to_batches(64))
            return pa.RecordBatchReader.from_batches(first.schema, batches)
        keys = aliases.keys_of(self.handles)
        rows = Rows.of(source.rows_of(keys), run.budget.workers)
        once = np.ones(len(rows.position), bool)
        if len(rows.handle.names) > 1:  # a post may mention two of the brand's accounts
            once[:] = False
            once[np.unique(rows.position, return_index=True)[1]] = True
        owners, own = (
            np.zeros(len(once), np.int32),
            Terms.one_each(np.zeros(len(keys), np.int32), keys),
        )
        reports = Reports(rows, owners, own, once & source.counts(rows.position), period, self.top)
        if self.drills:
            return self._behind(run, reports, aliases)
        table = reports.table(
            strings([", ".join(self.handles)]), aliases.handles_of, run.budget.workers
        )
        if not table["posts"][0].as_py():
            run.notes.append(
                "trends: no post in the period mentions it. `mentions` lists the handles"
            )
        if foreign := table["other_language"][0].as_py():
            run.notes.append(
                f"trends: {foreign:,} posts are in another language, and give no topics"
            )
        return table.slice(0, not run.team.rank).to_reader()

    def _behind(self, run: Run, reports: Reports, aliases: Aliases) -> pa.RecordBatchReader:
        topic, word = (x and lower_case(x.strip()) for x in (self.topic, self.word))
        person = None if self.person is None else aliases.keys_of([self.person])
        selection = Selection(
            topic, self.hashtag and fold_tag(self.hashtag), word, person, self.role, self.day
        )
        found = run.team.from_first(positions_behind(reports, selection))
        chosen = run.register(table_of(position=to_arrow(found)))
        return run.stream(self.listing(run, f"(from posts semi join {chosen} using (position))"))

    def _every_report(self, run: Run, source: Source, aliases: Aliases) -> Iterator[pa.Table]:
        """An empty table, and then on the first rank each bucket's reports."""

        def report(tables: list[pa.Table]) -> pa.Table:
            rows = Rows.of([mentions.no_rows(), *tables])
            names = rows.handle.names
            own = Terms.one_each(np.arange(len(names), dtype=np.int32), names)
            eligible = source.counts(rows.position)
            reports = Reports(
                rows, rows.handle.lists.values, own, eligible, source.period, self.top
            )
            table = reports.table(aliases.handles_of(names), aliases.handles_of)
            return table.filter(to_arrow(to_numpy(table["posts"]) > 0))

        yield report([])
        for table in in_order(report, source.buckets(), run.budget.workers):
            yield from run.team.to_first(table)
