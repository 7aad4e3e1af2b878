"""Running a plan's analyses, and making each result ready to be written."""

import contextlib
import dataclasses
import itertools
import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from postcrunch import output
from postcrunch.analyses import ANALYSES, analysis_class, causes
from postcrunch.analyses.base import Analysis, Result, Size
from postcrunch.engine import own_columns, selection
from postcrunch.engine.exchange import Rows
from postcrunch.engine.execution import Execution, executing
from postcrunch.engine.loading import load
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.overwriting import check_replacement
from postcrunch.engine.plan import Plan, Serving, Source
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.read_plan import Watch
from postcrunch.engine.sorting import Spell
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import RAW
from postcrunch.model.ledger import Ledger
from postcrunch.model.roles import ROLES, Role
from postcrunch.options.declaration import declared
from postcrunch.options.shared import Options
from postcrunch.output.files import check_writable, destination
from postcrunch.output.notes import Note, as_note
from postcrunch.output.reply import Head, Reply
from postcrunch.output.workbooks import check_fits_a_sheet
from postcrunch.sources.urls import on_disk
from postcrunch.stopping import check_running
from postcrunch.store import Store

ROWS_PER_BATCH, ROWS_BETWEEN_CHECKS = 16_384, 2048
Disguise = Callable[[output.Answer, Mapping[str, Role]], output.Answer]

log = logging.getLogger("postcrunch")


class Remarks(NamedTuple):
    """What a run has to say, beside its answers."""

    ledger: Ledger
    notes: list[str]


class Answered(NamedTuple):
    answer: output.Answer
    causes: list[Note]  # why it is empty, or what it lacks
    notes: list[Note]
    total: int | None
    ranked: Size
    asides: Mapping[str, Any]
    analysis: Analysis

    def remarks(self, ledger: Ledger) -> Remarks:
        return Remarks(ledger, [str(x) for x in (*self.causes, *self.notes)])

    def reply(self, head: Head, ledger: Ledger) -> Reply:
        """Once the rows have passed through `head`."""
        table, shapes = head.table(), self.answer.shapes
        total = head.count if self.total is None else self.total
        cells = shapes(table["cell"].to_pylist()) if shapes else {}
        name, single = self.answer.name, self.answer.single
        reply = Reply(name, table, single, ledger, self.notes, total, cells, causes=self.causes)
        reply.ranked = sum(self.ranked) if isinstance(self.ranked, list) else self.ranked
        reply.cut_at, reply.asides = self.analysis.cut_at, self.asides
        reply.options = declared(type(self.analysis))
        reply.group_sizes = self.ranked if isinstance(self.ranked, list) else ()
        reply.has_parts = self.answer.look.form == "reports"
        return reply


def question(name: str, given: Mapping[str, Any]) -> tuple[Analysis, Options]:
    if name not in ANALYSES:
        raise InputError(f'no analysis is called "{name}". Use {", ".join(ANALYSES)}')
    own, options = split(given)
    return analysis_class(name)(**own), options


def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], Options]:
    """The options that are the analyses' own, and those that every command shares."""
    own = {name: x for name, x in given.items() if name not in Options.__dataclass_fields__}
    return own, Options(**{name: x for name, x in given.items() if name not in own})


def is_raw(*analyses: Analysis) -> bool:
    return any(RAW in analysis.needs().get("posts", ()) for analysis in analyses)


@contextlib.contextmanager
def running(plan: Plan) -> Iterator[Execution]:
    """An execution that has found each of its outputs writable."""
    analyses: Sequence[Any] = plan.analyses
    if plan.options.pseudonymise and not (analyses and all(x.is_shareable for x in analyses)):
        raise InputError("sql, ingest and flatten cannot pseudonymise: export posts instead")
    if plan.options.pseudonymise and is_raw(*analyses):
        raise InputError("--raw writes records as they were, so it cannot --pseudonymise")
    for analysis in analyses:
        analysis.check_with(plan.options)
    with executing(plan) as run:
        if plan.outputs:
            run.db.once(lambda: list(map(check_writable, plan.outputs)))
        yield run


def warn(run: Execution, ledger: Ledger) -> None:
    for warning in filter(None, [ledger.guess(), *ledger.warnings()]):
        if run.comm.rank == 0:
            log.warning(warning)


def _peeked(rows: pa.RecordBatchReader) -> tuple[pa.RecordBatchReader, bool]:
    """The same rows, and whether there are any."""
    first = list(itertools.islice(filter(len, rows), 1))
    return pa.RecordBatchReader.from_batches(rows.schema, itertools.chain(first, rows)), bool(first)


def _check_fits_a_sheet(db: Tables, result: Result, is_uncut: bool) -> None:
    """Where the rows can be counted ahead, for sorting them and filling a sheet takes minutes."""
    if isinstance(rows := result.rows, Ordered) and not rows.top:
        check_fits_a_sheet(db.count(rows.source))
    elif is_uncut and isinstance(result.ranked, int):
        check_fits_a_sheet(result.ranked)


class Answerer:
    """Reads the sources for these analyses. Only the first process gets any rows."""

    def __init__(self, run: Execution, analyses: Sequence[Analysis], watch: Watch = list) -> None:
        self.is_writer, self._key, needs = run.comm.rank == 0, b"", run.plan.needs
        if run.options.pseudonymise:
            from postcrunch.output.pseudonyms import census, read_key

            self._key = read_key(run.options.key_file)
            needs = combined(needs, *(census.needs(x.all_roles()) for x in analyses))
        self.db = load(run, needs, watch)
        warn(run, self.db.ledger)

    def answer(
        self, analysis: Analysis, format: str = "json", spell: Spell | None = None
    ) -> Answered:
        """With `spell`, a whole listing may come as its lines and no rows."""
        db, disguise, roles = self.db, self._disguise(analysis), analysis.all_roles()
        lacks = causes.lacks(db, analysis)
        result = analysis.result(db)
        if format == "xlsx":
            _check_fits_a_sheet(db, result, getattr(analysis, "top", None) == 0)
        details: dict[str, Any] = {"look": analysis.look}
        if result.graph and format in output.GRAPH_FORMATS:
            graph = result.graph()
            rows, has_rows = _peeked(db.held(graph.nodes))
            details |= {"edges": self._rows(graph.edges), "is_directed": graph.is_directed}
            roles = {**roles, **graph.roles}
        elif spell and isinstance(query := result.rows, Ordered) and not (query.top or self._key):
            rows = db.table(query.headings()).to_reader()
            details["lines"], has_rows = _peeked(self._rows(query, spell))
        else:
            rows, has_rows = _peeked(self._rows(result.rows))
        answer = output.Answer(
            analysis.name, rows, analysis.single, db.budget.workers, result.shapes, **details
        )
        notes = [as_note(x) for x in (*result.notes, *(() if self._key else result.personal_notes))]
        if not self.is_writer:
            lacks = []
        elif result.is_blank or not (has_rows or result.total):
            lacks, notes = (lacks, []) if lacks else ([as_note(analysis.why_empty())], notes)
        elif not analysis.is_about_posts:
            lacks = []
        answer = disguise(answer, roles)
        answer = answer.with_first(result.chosen) if result.chosen else answer
        return Answered(answer, lacks, notes, result.total, result.ranked, result.asides, analysis)

    def _rows(self, query: Rows, spell: Spell | None = None) -> pa.RecordBatchReader:
        rows = self.db.reader(query, ROWS_PER_BATCH, spell)
        if not self.is_writer:
            rows.read_all()  # this process's part in making the answer
        return rows

    def _disguise(self, analysis: Analysis) -> Disguise:
        if not self._key:
            return lambda answer, _: answer
        from postcrunch.output.pseudonyms import Pseudonyms, census

        names: list[str] = []
        if census.needs(analysis.all_roles()):
            listing = analysis.all_roles() == ROLES["posts"]
            posts = self.db.unfiltered if analysis.looks_past_filters else "posts_of_any_time"
            names = self.db.memo(
                ("census", posts, listing), lambda: census.names_in(self.db, posts, listing)
            )
        return lambda answer, roles: Pseudonyms(self._key, names).answer(answer, roles)


@contextlib.contextmanager
def answering(
    sources: tuple[Source, ...],
    options: Options,
    *analyses: Analysis,
    out: str | None = None,
    serving: Serving | None = None,
) -> Iterator[Answerer]:
    """Only the answer can tell whether `out` is an earlier one: see `check_replacement`."""
    writes = () if out is None else (out,)
    with running(Plan(sources, options, analyses, writes, has_record=True, serving=serving)) as run:
        answerer = Answerer(run, analyses)
        with run.profile.phase("analyse"):
            yield answerer


def ask(
    sources: tuple[Source, ...], name: str, given: Mapping[str, Any]
) -> tuple[pa.Table, Remarks]:
    analysis, options = question(name, given)
    with answering(sources, options, analysis) as answerer:
        answered = answerer.answer(analysis)
        for cause in answered.causes:  # nobody looks for notes on a table that seems an answer
            log.warning(str(cause))
        return answered.answer.rows.read_all(), answered.remarks(answerer.db.ledger)


def write(
    sources: tuple[Source, ...],
    name: str,
    given: Mapping[str, Any],
    out: str | None,
    format: str | None,
) -> Remarks:
    analysis, options = question(name, given)
    out = None if out is None or out == "-" else on_disk(out, "an output")
    if is_raw(analysis):
        format = output.raw_format(format, out)
    else:
        asked = name + " with groups" * analysis.is_grouped
        format = output.checked_format(format, out, asked, analysis.own_formats)
    with answering(sources, options, analysis, out=out) as answerer:
        answered = answerer.answer(analysis, format, output.speller(format))
        answer = answered.answer
        if answerer.is_writer:
            with destination(out) as file:
                output.write(answer, format, file)
                if out is not None:
                    file.flush()
                    columns = answer.rows.schema.names
                    check_replacement(out, file.name, columns, sources, options.hints)
        return answered.remarks(answerer.db.ledger)


def _needs_of(analysis: Analysis, options: Options) -> Needs:
    return combined(analysis.all_needs(), selection.needs_of(options.active()))


def served_question(name: str, given: Mapping[str, Any]) -> tuple[Analysis, Options]:
    analysis, options = question(name, given)
    if not options.include_private and (own := own_columns.among(_needs_of(analysis, options))):
        raise InputError(f'"{own[0]}" is no operator or column. A shared site has no kept columns')
    return analysis, options


def check_served(stores: Sequence[str], name: str, given: Mapping[str, Any]) -> None:
    """Refuse what can be refused without reading any post."""
    analysis, options = served_question(name, given)
    analysis.check_with(options)
    if own_columns.among(needs := _needs_of(analysis, options)):
        with contextlib.ExitStack() as stack:
            own_columns.check_kept([stack.enter_context(Store.reading(x)) for x in stores], needs)


def export(
    sources: tuple[Source, ...],
    name: str,
    given: Mapping[str, Any],
    format: str,
    file: BinaryIO,
    part: str | None,
    serving: Serving,
) -> None:
    """A served question's answer, or one list of it, written as its rows come."""
    analysis, options = served_question(name, given)
    if not output.fits(format, () if part else analysis.own_formats):
        raise InputError(f"this answer cannot be written as {format}")
    with answering(sources, options, analysis, serving=serving) as answerer:
        answerer.db.sizes_rankings = format == "xlsx"
        answered = answerer.answer(analysis, format, None if part else output.speller(format))
        answer = answered.answer
        if part:
            head = Head(answer.rows, sys.maxsize)
            head.rows.read_all()
            rows = answered.reply(head, answerer.db.ledger).part(part).table
            answer = output.Answer(name, rows.to_reader(), False)
        if format == "xlsx":  # which is written slowly, long after its query has ended
            answer = answer._replace(rows=_while_wanted(answer.rows))
        output.write(answer, format, file)


def _while_wanted(rows: pa.RecordBatchReader) -> pa.RecordBatchReader:
    def batches() -> Iterator[pa.RecordBatch]:
        for batch in rows:
            for start in range(0, len(batch), ROWS_BETWEEN_CHECKS):
                check_running()
                yield batch.slice(start, ROWS_BETWEEN_CHECKS)

    return pa.RecordBatchReader.from_batches(rows.schema, batches())


def reply(
    sources: tuple[Source, ...],
    name: str,
    given: Mapping[str, Any],
    most_rows: int,
    serving: Serving | None = None,
) -> Reply:
    """An answer with its ledger and notes. One that is too long is marked as `cut`."""
    top = declared(analysis_class(name)).get("top")
    if top and top.default == 0 and not given.get("top") and not given.get("page"):
        given = {**given, "top": most_rows + 1}  # so that no more than that are sorted
    analysis, options = served_question(name, given)
    with answering(sources, options, analysis, serving=serving) as answerer:
        answerer.db.sizes_rankings = True
        answered = answerer.answer(analysis)
        head = Head(answered.answer.rows, most_rows)
        cut = any(head.count > most_rows for _ in head.rows)
        return dataclasses.replace(answered.reply(head, answerer.db.ledger), cut=cut)
