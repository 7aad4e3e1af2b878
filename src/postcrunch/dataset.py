"""The library: each command as a method that returns an Arrow table."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from postcrunch import output
from postcrunch.analyses import ANALYSES
from postcrunch.analyses.accounts import Accounts
from postcrunch.analyses.base import USUAL, Analysis
from postcrunch.analyses.edges import Edges
from postcrunch.analyses.grid import Grid
from postcrunch.analyses.posts import Posts
from postcrunch.analyses.topics import Topics
from postcrunch.analyses.trends import prepare
from postcrunch.engine.filters import combined
from postcrunch.engine.options import Names, Options
from postcrunch.engine.overwriting import check_not_a_source
from postcrunch.engine.run import Run, running
from postcrunch.errors import InputError
from postcrunch.model import Ledger
from postcrunch.output.reply import Head, Reply

File = str | os.PathLike[str]
OPTIONS = frozenset(field.name for field in dataclasses.fields(Options))
REPORTED = ("summary", "authors", "tags", "languages", "timeline", "places", "travellers", "grid")
LISTS = Posts, Accounts, Edges, Topics  # by default, these answer with a row for everything
ROWS_IN_PAGE = 10_000  # of each analysis, in a report's index.html

log = logging.getLogger("postcrunch")


def fields_of(name: str) -> set[str]:
    return {field.name for field in dataclasses.fields(ANALYSES[name])}  # type: ignore[arg-type]


class Dataset:
    """Every method also takes the shared options, which override those given to `open`.

    After a question, `ledger` accounts for every record, and `notes` says what was left out. Under
    MPI every rank makes the same calls, and the first gets the answer.
    """

    def __init__(self, sources: Iterable[File], options: Mapping[str, Any]) -> None:
        self.sources = [os.fspath(source) for source in sources]
        self.options = Options(**options)
        self.ledger, self.notes = Ledger(), list[str]()
        self._given = frozenset(options)

    def summary(self, **options: Any) -> pa.Table:
        return self.ask("summary", **options)

    def posts(self, sort: str = "time", top: int = 0, **options: Any) -> pa.Table:
        return self.ask("posts", sort=sort, top=top, **options)

    def accounts(self, top: int = 0, **options: Any) -> pa.Table:
        return self.ask("accounts", top=top, **options)

    def edges(self, kind: str | None = None, top: int = 0, **options: Any) -> pa.Table:
        return self.ask("edges", kind=kind, top=top, **options)

    def authors(self, top: int = 10, sort: str = "posts", **options: Any) -> pa.Table:
        return self.ask("authors", top=top, sort=sort, **options)

    def tags(self, top: int = 10, **options: Any) -> pa.Table:
        return self.ask("tags", top=top, **options)

    def languages(self, top: int = 10, **options: Any) -> pa.Table:
        return self.ask("languages", top=top, **options)

    def mentions(self, top: int = 10, **options: Any) -> pa.Table:
        return self.ask("mentions", top=top, **options)

    def timeline(
        self, by: str = "day", sort: str = "time", top: int = USUAL, **options: Any
    ) -> pa.Table:
        return self.ask("timeline", by=by, sort=sort, top=top, **options)

    def places(
        self, gazetteer: File | None = None, all_regions: bool = False, **options: Any
    ) -> pa.Table:
        return self.ask("places", gazetteer=gazetteer, all_regions=all_regions, **options)

    def travellers(self, gazetteer: File | None = None, top: int = 10, **options: Any) -> pa.Table:
        return self.ask("travellers", gazetteer=gazetteer, top=top, **options)

    def grid(self, grid: File | None = None, top: int = 5, **options: Any) -> pa.Table:
        return self.ask("grid", grid=grid, top=top, **options)

    def links(self, tag: str | None = None, top: int = 10, **options: Any) -> pa.Table:
        return self.ask("links", tag=tag, top=top, **options)

    def related(
        self, tag: str | None = None, per: str = "post", top: int = 10, **options: Any
    ) -> pa.Table:
        return self.ask("related", tag=tag, per=per, top=top, **options)

    def topics(self, **options: Any) -> pa.Table:
        return self.ask("topics", **options)

    def trends(self, handle: Names = (), month: str | None = None, **options: Any) -> pa.Table:
        return self.ask("trends", handle=handle, month=month, **options)

    def sql(self, text: str, **options: Any) -> pa.Table:
        return self.ask("sql", text=text, **options)

    def ask(self, name: str, /, **options: Any) -> pa.Table:
        """Any analysis by its command's name."""
        analysis, shared = self._question(name, options)
        with self._loaded([analysis], shared) as run:
            return _disguised(output.Answer(name, analysis.answer(run)), run).rows.read_all()

    def reply(self, name: str, /, most_rows: int, **options: Any) -> Reply:
        """An answer with its ledger and notes. One that is too long is marked as `cut`."""
        analysis, shared = self._question(name, options)
        if isinstance(analysis, LISTS) and not analysis.top and not options.get("page"):
            analysis.top = most_rows + 1  # so that no more than that are sorted
        with self._loaded([analysis], shared) as run:
            head = Head(_answer(analysis, run, "json").rows, most_rows)
            cut = any(head.count > most_rows for _ in head.rows)
            return dataclasses.replace(_reply(analysis, run, head, run.notes), cut=cut)

    def write(
        self, name: str, /, out: File | None = None, format: str | None = None, **options: Any
    ) -> None:
        """Stream an answer to a file or to standard output, without holding all of it."""
        out = None if out is None else os.fspath(out)
        format = output.format_for(format, out)
        output.check_format(format, name, out)
        analysis, shared = self._question(name, options)
        self._guard(out)
        with self._loaded([analysis], shared) as run:
            answer = _answer(analysis, run, format)
            if run.team.rank == 0:
                with output.destination(out) as file:
                    output.write(answer, format, file)

    def report(
        self,
        out: File,
        only: str | Sequence[str] | None = None,
        format: str | None = None,
        **options: Any,
    ) -> list[Path]:
        """Many analyses from one pass, each in a file of its own, and all in index.html.

        Private posts are left out.
        """
        format, folder, written = format or "csv", Path(out), []
        names = only.replace(",", " ").split() if isinstance(only, str) else list(only or ())
        gridded = options.get("grid") or options.get("cell_size")
        usual = (x for x in REPORTED if output.fits(format, x) and (x != "grid" or gridded))
        branded = ["trends"] if options.get("handle") else []
        names = list(dict.fromkeys(names or [*usual, *branded]))
        if unknown := [x for x in names if x not in ANALYSES or x == "sql"]:
            raise InputError(
                f'--only: no analysis is called "{unknown[0]}". Use {", ".join(REPORTED)}'
            )
        if not any(output.fits(format, name) for name in names):
            raise InputError(f"none of the report's analyses has the {format} format")
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{out} is a file: --out names the report's folder")
        if strange := options.keys() - OPTIONS - {x for name in ANALYSES for x in fields_of(name)}:
            raise TypeError(f"report takes no option {min(strange)}")
        shared = {} if "include_private" in self._given else {"include_private": False}
        shared |= {key: options[key] for key in OPTIONS & options.keys()}
        analyses = [_reported(name, options) for name in names]
        with self._loaded(analyses, shared) as run:
            replies = []
            _note_private_posts(run)
            for analysis in analyses:
                chosen = format if output.fits(format, analysis.name) else "csv"
                earlier_notes, answer = len(run.notes), _answer(analysis, run, chosen)
                if run.team.rank == 0:
                    head = Head(answer.rows, ROWS_IN_PAGE)
                    answer = answer._replace(rows=head.rows)
                    written += output.write_files(answer, chosen, folder, self._guard)
                    if format != "course":
                        replies.append(_reply(analysis, run, head, run.notes[earlier_notes:]))
            if replies:
                written.append(self._write_page(folder / "index.html", replies, run.options))
        return written

    def _write_page(self, path: Path, replies: list[Reply], options: Options) -> Path:
        from postcrunch.pages.report import report_page

        self._guard(path)
        with output.destination(path) as file:
            file.write(report_page(replies, self.sources, options).encode(errors="replace"))
        return path

    def ingest(self, store: File, topics: bool = False, **options: Any) -> Ledger:
        """Add to a store whatever it does not hold yet. `topics` prepares it for `trends`."""
        from postcrunch.ingest.adding import ingest

        with self._running(options) as run:
            ingest(run, self.sources, os.fspath(store))
        if topics:
            how = {x: getattr(run.options, x) for x in ("workers", "memory", "temp_dir")}
            with running(Options(keep_deleted=True, **how)) as run:
                prepare(run, os.fspath(store))
        return self.ledger

    def flatten(self, out: File | None = None, **options: Any) -> Ledger:
        """Wuclan's flat records: to standard output, or to a file for each type in a folder."""
        from postcrunch.flatten import flatten

        with self._running(options) as run:
            flatten(run, self.sources, None if out is None else Path(out), self._guard)
        return self.ledger

    def _question(self, name: str, options: dict[str, Any]) -> tuple[Analysis, dict[str, Any]]:
        own = {key: value for key, value in options.items() if key not in OPTIONS}
        return ANALYSES[name](**own), {key: options[key] for key in OPTIONS & options.keys()}

    def _guard(self, out: File | None) -> None:
        if out:
            check_not_a_source(Path(out), self.sources, self.options.hints)

    @contextlib.contextmanager
    def _running(
        self, overrides: Mapping[str, Any], analyses: Sequence[Analysis] = ()
    ) -> Iterator[Run]:
        options = dataclasses.replace(self.options, **overrides)
        if options.pseudonymise and (not analyses or analyses[0].name == "sql"):
            raise InputError("sql, ingest and flatten cannot pseudonymise: export posts instead")
        self._guard(options.profile)
        with running(analyses[0].narrow(options) if len(analyses) == 1 else options) as run:
            yield run
            self.ledger, self.notes = run.ledger, run.notes
            for warning in run.ledger.warnings() if run.team.rank == 0 else ():
                log.warning(warning)

    @contextlib.contextmanager
    def _loaded(self, analyses: Sequence[Analysis], overrides: Mapping[str, Any]) -> Iterator[Run]:
        with self._running(overrides, analyses) as run:
            run.load(self.sources, combined(*(analysis.needs() for analysis in analyses)))
            with run.profile.phase("analyse"):
                yield run


def _reported(name: str, options: Mapping[str, Any]) -> Analysis:
    own = {key: options[key] for key in fields_of(name) & options.keys()}
    if name == "timeline" and own.get("sort", "time") == "time":
        own.pop("top", None)  # it is for the rankings, and would keep only the earliest periods
    return ANALYSES[name](**own)


def _note_private_posts(run: Run) -> None:
    hiding = run.ledger.filtered and not run.options.include_private
    if hiding and run.total("select count(*) from copies where public is false")[0]:
        run.notes.append("posts that were not public are filtered: see --include-private")


def _disguised(answer: output.Answer, run: Run) -> output.Answer:
    if not run.options.pseudonymise:
        return answer
    from postcrunch.pseudonyms import Pseudonyms, read_key

    run.key = run.key or read_key(run.options.key_file)
    return Pseudonyms(run.key).answer(answer)


def _reply(analysis: Analysis, run: Run, head: Head, notes: list[str]) -> Reply:
    total = head.count if run.rows_in_all is None else run.rows_in_all
    table = head.table()
    shapes = analysis.shapes(table["cell"].to_pylist()) if isinstance(analysis, Grid) else {}
    return Reply(analysis.name, table, analysis.single, run.ledger, notes, total, shapes)


def _answer(analysis: Analysis, run: Run, format: str) -> output.Answer:
    labels, shape_of = None, None
    if isinstance(analysis, Edges) and format == "gexf":
        labels = run.table(analysis.labels(run))
    if isinstance(analysis, Grid):
        shape_of = analysis.shape_of
    rows = analysis.answer(run)
    if run.team.rank:
        rows.read_all()  # the other ranks' part in making the answer
    details = analysis.single, run.budget.workers, shape_of, labels
    return _disguised(output.Answer(analysis.name, rows, *details), run)
