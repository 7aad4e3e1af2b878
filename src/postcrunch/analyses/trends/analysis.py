"""A subject's report, the posts behind a number in it, several side by side, or every handle's."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import pyarrow as pa

from postcrunch.analyses import people
from postcrunch.analyses.base import Result
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.paging import EVERY_COLUMN, Paging
from postcrunch.analyses.trends import mentions, subjects
from postcrunch.analyses.trends.aliases import Aliases
from postcrunch.analyses.trends.behind import Selection, positions_behind
from postcrunch.analyses.trends.coverage import Coverage
from postcrunch.analyses.trends.period import Period
from postcrunch.analyses.trends.reports import Reports
from postcrunch.analyses.trends.source import Source
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.identity import fold, fold_tag
from postcrunch.model.roles import ROLES, Role, roles_of
from postcrunch.native.arrays import string, table_of, to_arrow, to_numpy
from postcrunch.options.conditions import all_of
from postcrunch.options.declaration import Names, Option
from postcrunch.options.shared import Options
from postcrunch.output import Look
from postcrunch.output.notes import Note
from postcrunch.output.readable import agreeing
from postcrunch.text.characters import lower_case

NEEDS = combined(people.HANDLES, {"posts": mentions.COLUMNS})
Behind = functools.partial(Option, in_report=False)  # it asks for the posts behind a number


def _roles_of_entries(**keys: str) -> dict[str, Role]:
    """Of lists whose entries have this key, and a typical post. A bookmark's text is a title."""
    return roles_of(
        id=" ".join(f"{name}.typical_id" for name in keys),
        text=" ".join(f"{name}.{key}" for name, key in keys.items()),
        title=" ".join(f"{name}.typical_text" for name in keys),
    )


@dataclass(frozen=True, kw_only=True)
class Trends(Paging, Counting):
    """Give --handle, or --query for any other subject. Groups stand side by side. On a store that
    was ingested with topics, a handle's report comes at once.

    Example: postcrunch trends store/ --handle example_air --month 2021-02 --tz America/New_York

    >>> tweets.trends("example_air", "2021-01")["posts"].to_pylist()
    [116]
    """

    positional, in_report, looks_back = ("handle", "month"), ("handle",), True
    roles = (
        ROLES["posts"]
        | _roles_of_entries(topics="topic", rising_topics="topic", distinctive_topics="topic")
        | _roles_of_entries(hashtags="tag", rising_hashtags="tag")
        | roles_of(
            id="typical_id days.typical_id mentioned_by.person mentioned_with.person",
            handle="handle mentioned_by.handle mentioned_with.handle",
            title="typical_text days.typical_text",
            text="topics.words.word hashtags.words.word",
            harmless="since until days.day comparison",
        )
    )
    handle: Annotated[
        Names, Option("The handle or id whose trends to report.", "WHO", example="example_air")
    ] = ()
    all: Annotated[
        bool,
        Behind("Every handle's report. The command writes trends.jsonl in --out.", in_api=False),
    ] = False
    ignore: Annotated[
        Names, Option("Another name of the subject, which is then no topic.", "WORD", example="ea")
    ] = ()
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
    tone: Annotated[
        Literal["negative", "neutral", "positive"] | None, Behind("List the posts of this tone.")
    ] = None
    list_posts: Annotated[bool, Behind("List all the posts of the report.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.all and (self.handle or self.ignore or self.drills or self.is_grouped):
            raise InputError("give --all alone for every handle's report")
        if self.role and self.person is None:
            raise InputError("--role goes with --person")
        if self.day is not None and not re.fullmatch(r"\d{4}-\d\d-\d\d", self.day):
            raise InputError(f'"{self.day}" is no day like 2021-01-31')

    def check_with(self, options: Options) -> None:
        if not (self.handle or self.all or self.is_grouped or options.active()):
            raise InputError(
                "give --handle H or --query Q for one report, --group NAME=QUERY for several "
                "side by side, or --all for every handle's"
            )

    @property
    def drills(self) -> bool:
        asked = self.topic, self.hashtag, self.word, self.person, self.day, self.tone
        return self.list_posts or any(x is not None for x in asked)

    @property
    def single(self) -> bool:
        return not (self.all or self.drills or self.is_grouped)

    @property
    def look(self) -> Look:
        return super().look if self.drills else Look("reports")

    @staticmethod
    def command_output(
        given: Mapping[str, Any], out: str | None, format: str | None
    ) -> tuple[str | None, str | None]:
        if not given.get("all") or out == "-":
            return out, format
        format = format or "jsonl"
        return out and str(Path(out, f"trends.{format}")), format

    def relies_on(self) -> list[fields.Field]:
        return [fields.MENTION if self.handle or self.all else fields.TEXT]

    def why_empty(self) -> Note:
        if self.drills:
            return Note("no post of the report is behind that number", command=self.name)
        if self.is_grouped:
            return Note("no post in the period is in any group", command=self.name)
        fact = f"no post in the period mentions {'a handle' if self.all else 'it'}"
        line = fact if self.all else f"{fact}. `mentions` lists the handles"
        return Note(fact, command=self.name, line=line)

    def needs(self) -> Needs:
        return combined(NEEDS, EVERY_COLUMN) if self.drills else NEEDS

    def result(self, db: Tables) -> Result:
        return self._side_by_side(db) if self.is_grouped and not self.drills else super().result(db)

    def answer(self, db: Tables) -> Result:
        period, aliases = Period.of(db.options), Aliases.of(db)
        if self.all:
            return self._every_report(Source(db, period), aliases, Coverage.of(db, period))
        sought = self._sought(db, keys := aliases.keys_of(self.handle))
        if self.handle and not db.is_narrowed:
            subject = subjects.of_brand(db, Source(db, period), keys, sought)
        else:
            posts = "posts" if self.drills else "posts_of_any_time"
            subject = subjects.of_posts(db, period, posts, "0", keys, [sought])
        reports = Reports(subject, period, self.top, db.budget.workers)
        if self.drills:
            return self._behind(db, reports, aliases)
        return _answered(self._table(db, reports, aliases))._replace(asides=reports.sizes(0))

    def _sought(self, db: Tables, keys: pa.Array) -> subjects.Sought:
        """Beside a handle, which has these keys, the filters only narrow the subject."""
        named = (f"@{key}" for key in keys.to_pylist())
        sought = frozenset(named) if self.handle else all_of(db.options.active()).sought
        return sought.union(filter(None, (fold(x.strip()) for x in self.ignore)))

    def _table(self, db: Tables, reports: Reports, aliases: Aliases) -> pa.Table:
        brand = ", ".join(name.strip().removeprefix("@") for name in self.handle) or None
        handles, coverage = pa.repeat(string(brand), reports.count), Coverage.of(db, reports.period)
        return reports.table(handles, aliases, coverage)

    def _side_by_side(self, db: Tables) -> Result:
        period, aliases = Period.of(db.options), Aliases.of(db)
        groups = self.limited(self.groups(db, "posts_of_any_time"))
        common = self._sought(db, keys := aliases.keys_of(self.handle))
        sought = [common if self.handle else common | x for x in self.sought_by(groups)]
        posts = f"({groups.members})"
        each = subjects.of_posts(db, period, posts, GROUP, keys, sought)
        reports = Reports(each, period, self.top, db.budget.workers)
        table = self._table(db, reports, aliases).add_column(0, "group", groups.names)
        namesakes = subjects.Namesakes(sought, groups.names.to_pylist())
        for name, column in reports.side_by_side(namesakes.hold).items():
            table = table.append_column(name, column)
        answered = _answered(table)
        own = list(map(reports.sizes, range(reports.count)))
        sizes = {"distinctive_topics": sum(x["distinctive_topics"] for x in own), "groups": own}
        return answered._replace(notes=[*groups.notes, *answered.notes], asides=sizes)

    def _behind(self, db: Tables, reports: Reports, aliases: Aliases) -> Result:
        topic, word = (x and lower_case(x.strip()) for x in (self.topic, self.word))
        person = None
        if self.person is not None:
            as_author = aliases.authors_among(reports.rows.author.names, self.person)
            person = as_author, aliases.keys_of([self.person])
        hashtag = self.hashtag and fold_tag(self.hashtag)
        selection = Selection(topic, hashtag, word, person, self.role, self.day, self.tone)
        found = db.once(lambda: positions_behind(reports, selection))
        chosen = db.register(table_of(position=to_arrow(found)))
        return self.listing(db, f"(from posts semi join {chosen} using (position))")

    def _every_report(self, source: Source, aliases: Aliases, coverage: Coverage) -> Result:
        live = source.live()

        def report(tables: list[pa.Table]) -> pa.Table:
            reports = Reports(subjects.each_handle(tables, live), source.period, self.top)
            table = reports.table(aliases.handles_of(reports.rows.handle.names), aliases, coverage)
            return table.filter(to_arrow(to_numpy(table["posts"]) > 0))

        batches = (x for table in source.by_bucket(report) for x in table.to_batches(256))
        return Result(pa.RecordBatchReader.from_batches(report([]).schema, batches))


def _answered(reports: pa.Table) -> Result:
    foreign = int(to_numpy(reports["other_language"]).sum())
    fact = agreeing(
        foreign, "post/posts is/are in another language, and gives/give no topics or tones"
    )
    note = Note(fact, command=Trends.name)
    is_blank = not to_numpy(reports["posts"]).any()
    return Result(reports.to_reader(), [note] * bool(foreign), is_blank=is_blank)
