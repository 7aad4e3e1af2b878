"""`postcrunch.open`, and the dataset that it returns."""

from __future__ import annotations

import html
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Unpack

import pyarrow as pa

from postcrunch.engine.plan import Plan, Source, source_name
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.library import answering
from postcrunch.library.answering import running, warn
from postcrunch.library.methods import Methods
from postcrunch.library.signatures import (
    describe,
    every_option,
    report_options,
    shared_options,
    takes,
)
from postcrunch.model.ledger import Ledger
from postcrunch.options.declaration import among, as_names, declared
from postcrunch.options.filters import Filters
from postcrunch.options.shared import Options, RunOptions
from postcrunch.sources.urls import on_disk

if TYPE_CHECKING:
    from postcrunch.library.methods import AnyKeywords, FilterKeywords, Keywords, ReportKeywords

File = str | os.PathLike[str]


class Frame(Protocol):
    """An Arrow table, a pandas or Polars frame, or anything else that gives an Arrow C stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def open(*sources: File | Frame, **options: Unpack[Keywords]) -> Dataset:
    """Files, folders, globs, URLs, `-`, stores or frames. None is read until it is asked about.

    >>> postcrunch.open("tweets.jsonl", lang="en").tags(top=1).to_pylist()
    [{'tag': 'foodie', 'posts': 61}]
    """
    return Dataset(tuple(map(_source, sources)), options)


describe(open, shared_options())


def _source(given: File | Frame) -> Source:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    if not hasattr(given, "__arrow_c_stream__"):
        raise TypeError(f"a source is a path, a table or a frame, not a {type(given).__name__}")
    return pa.RecordBatchReader.from_stream(given).read_all()  # a stream can be read only once


class Dataset(Methods):
    """Some sources, with a method for each command. Its keywords override those given to `open`.

    After a question, `ledger` accounts for every record, and `notes` says what was left out. Under
    MPI every rank makes the same calls, and the first gets the answer. In the examples, `tweets` is
    the file of `postcrunch generate --shape lines --posts 1000`, and `store` a store of it.
    """

    def __init__(self, sources: tuple[Source, ...], options: Mapping[str, Any]) -> None:
        self.sources, self.options, self._given = sources, Options(**options), dict(options)
        self.ledger, self.notes = Ledger(), list[str]()

    @takes(lambda: declared(Filters).values())
    def where(self, **options: Unpack[FilterKeywords]) -> Dataset:
        """A narrower dataset. These filters hold on top of any others, earlier or later.

        >>> tweets.where(lang="en").where(match="coffee").summary()["posts"].to_pylist()
        [199]
        """
        layers = *self.options.narrowed_by, Filters(**{"tz": self.options.tz, **options})  # type: ignore[arg-type]
        return Dataset(self.sources, self._given | {"narrowed_by": layers})

    @takes(every_option, shared_options)
    def ask(self, name: str, /, **options: Unpack[AnyKeywords]) -> pa.Table:
        """Any analysis by its command's name.

        >>> tweets.ask("languages", top=1).to_pylist()
        [{'lang': 'en', 'posts': 867}]
        """
        return self._ask(name, options)

    @takes(every_option, shared_options)
    def write(
        self,
        name: str,
        /,
        out: File | None = None,
        format: str | None = None,
        **options: Unpack[AnyKeywords],
    ) -> None:
        """Stream an answer to the file `out` or to standard output, without holding all of it.

        With no `format`, the file's ending decides.

        >>> tweets.write("posts", out="posts.parquet", no_reposts=True)
        """
        path, given = None if out is None else os.fspath(out), self._given | options
        self.ledger, self.notes = answering.write(self.sources, name, given, path, format)

    @takes(report_options, shared_options)
    def report(
        self,
        out: File,
        only: str | Sequence[str] | None = None,
        format: str | None = None,
        **options: Unpack[ReportKeywords],
    ) -> list[Path]:
        """Write the analyses named in `only`, or the usual ones, to the folder `out` in one pass.

        It replaces the folder's earlier report, and leaves out what was not public.

        >>> [path.name for path in tweets.report("results", only=["authors", "tags"])]
        ['authors.csv', 'tags.csv', 'index.html', 'methods.json', 'methods.txt']
        """
        from postcrunch.library.report import report

        names = [only] if isinstance(only, str) else only or ()
        given = {"include_private": False, **self._given, **options}
        files, (self.ledger, self.notes) = report(
            self.sources, Path(on_disk(out, "a report")), names, format or "csv", given
        )
        return files

    @takes(shared_options)
    def ingest(
        self,
        store: File,
        topics: bool = False,
        refresh: bool = False,
        tones: bool = False,
        **options: Unpack[Keywords],
    ) -> Ledger:
        """Add to `store` whatever it does not hold yet. `topics` prepares it for `trends`.

        `refresh` reads the sources again though the store knows them; with none, all that it knows.
        `tones` finds the new posts' tones now, and not at the first question about them.

        >>> tweets.ingest("another store").posts
        1000
        """
        from postcrunch.ingest.planning import ingest
        from postcrunch.library.tones import update_tones
        from postcrunch.library.topics import update_topics

        with running(self._plan(options)) as run:
            self.ledger, self.notes = ingest(run, on_disk(store, "a store"), refresh)
            warn(run, self.ledger)
        update_topics(os.fspath(store), run.options, topics)
        if tones:
            update_tones(os.fspath(store), run.options)
        return self.ledger

    @takes(shared_options)
    def flatten(self, out: File | None = None, **options: Unpack[Keywords]) -> Ledger:
        """Wuclan's flat records: to standard output, or a file for each type in the folder `out`.

        >>> tweets.flatten("flat").posts
        1000
        """
        from postcrunch.library.flatten import files_in, flatten

        folder = None if out is None else Path(on_disk(out, "an output"))
        with running(self._plan(options, files_in(folder))) as run:
            self.ledger, self.notes = flatten(run, folder), []
            warn(run, self.ledger)
        return self.ledger

    def info(self) -> pa.Table:
        """What a store holds, as one row.

        >>> store.info()["posts"].to_pylist()
        [1000]
        """
        from postcrunch.ingest import upkeep

        return pa.Table.from_pylist([upkeep.info(self._store())])

    def verify(self) -> pa.Table:
        """Check every byte of a store. A `PostcrunchError` names each damaged part.

        >>> store.verify().column_names
        ['sound_parts']
        """
        from postcrunch.ingest import upkeep

        if faults := upkeep.verify(folder := self._store()):
            raise PostcrunchError("\n".join([f"the store {folder} is damaged", *faults]))
        return self.info().select(["parts"]).rename_columns(["sound_parts"])

    def compact(self) -> pa.Table:
        """Join a store's small parts, and give all parts of a table the same columns.

        >>> store.compact()["old_parts_in_use"].to_pylist()
        [0]
        """
        from postcrunch.ingest import upkeep

        return pa.Table.from_pylist([upkeep.compact(self._store())])

    def forget(self, post: str | Sequence[str] = (), author: str | Sequence[str] = ()) -> pa.Table:
        """Remove from a store, for good, each `post` by its id and each `author` by id or handle.

        Write PLATFORM:ID where a name is on several platforms. Returns each table's lost rows.

        >>> store.forget(author="nobody_here")["posts"].to_pylist()
        [0]
        """
        from postcrunch.ingest.forgetting import forget

        posts, authors = as_names(post), as_names(author)
        if not posts and not authors:
            raise InputError("name what to forget, with --post or --author")
        with running(Plan(self.sources, Options(**among(RunOptions, self._given)))) as run:
            return pa.Table.from_pylist([forget(run, self._store(), posts, authors)])

    def rejected(self) -> pa.Table:
        """The rejected records of files or a store, each with its file, place, cause and text.

        >>> store.rejected().column_names
        ['source', 'place', 'cause', 'raw']
        """
        from postcrunch.ingest.upkeep import REJECTED_QUERY

        return self.sql(REJECTED_QUERY)

    def _ask(self, name: str, options: Mapping[str, Any]) -> pa.Table:
        rows, (self.ledger, self.notes) = answering.ask(
            self.sources, name, {**self._given, **options}
        )
        return rows

    def _plan(self, options: Mapping[str, Any], writes: Sequence[str] = ()) -> Plan:
        return Plan(self.sources, Options(**{**self._given, **options}), writes=tuple(writes))

    def _store(self) -> str:
        if len(self.sources) != 1 or not isinstance(self.sources[0], str):
            raise InputError("this needs a dataset whose only source is a store")
        return on_disk(self.sources[0], "a store")

    def _facts(self) -> dict[str, str]:
        names = map(source_name, self.sources)
        layers = (
            among(Filters, self.options.chosen()),
            *(x.chosen() for x in self.options.narrowed_by),
        )
        filters = (f"{name}={value!r}" for layer in layers for name, value in layer.items())
        ledger = str(self.ledger) if self.ledger.read else "nothing has been read yet"
        facts = {"sources": ", ".join(names), "filters": ", ".join(filters), "ledger": ledger}
        return {name: x for name, x in (facts | {"notes": "; ".join(self.notes)}).items() if x}

    def __repr__(self) -> str:
        return "\n".join(["postcrunch.Dataset", *(f"  {x}: {y}" for x, y in self._facts().items())])

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{x}</th><td>{html.escape(y)}</td></tr>" for x, y in self._facts().items())
        return f"<table><caption>postcrunch.Dataset</caption>{''.join(rows)}</table>"
