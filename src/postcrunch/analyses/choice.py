"""The posts behind a count of another analysis, chosen by the very rule that counted them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from postcrunch import model
from postcrunch.analyses.cells import Cells
from postcrunch.analyses.periods import Length, Periods
from postcrunch.analyses.regions import Regions
from postcrunch.analyses.urls import positions_with_link
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields, sql
from postcrunch.model.identity import fold, fold_tag
from postcrunch.options.declaration import Names, Option

Row = functools.partial(Option, in_report=False)


@dataclass(frozen=True, kw_only=True)
class Choice(Cells, Regions):
    """Unlike the shared filters, these are exact, all must hold, and the ledger is untouched."""

    has_tag: Annotated[Names, Row("A row of tags. The posts have all that are given.", "TAG")] = ()
    has_lang: Annotated[str | None, Row("A row of languages, spelled exactly.", "CODE")] = None
    poster: Annotated[
        str | None,
        Row("A row of authors. With no id: @HANDLE.", "PLATFORM:ID", example="twitter:12"),
    ] = None
    link: Annotated[str | None, Row("A row of links.", "URL")] = None
    period: Annotated[str | None, Row("A row of the timeline.", "START", example="2021-02-14")] = (
        None
    )
    by: Length = "day"
    region: Annotated[Names, Row("A row of places.", "CODE")] = ()
    cell: Annotated[str | None, Row("A row of the grid.", "NAME")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        # A mistake is refused before the sources are read.
        if self.poster is not None:
            _written_by(self.poster)
        if self.period is not None:
            Periods(self.by).tests(self.period, "UTC")

    def chosen_by(self) -> list[fields.Field]:
        given = {
            fields.TAG: self.has_tag,
            fields.LANGUAGE: self.has_lang,
            fields.AUTHOR: self.poster,
            fields.LINK: self.link,
            fields.TIME: self.period,
            fields.PLACE: self.region,
            self.position: self.cell,
        }
        return [field for field, value in given.items() if value]

    def chosen_posts(self, db: Tables) -> str:
        tests = " and ".join(self._tests(db))
        return f"(from posts where {tests})" if tests else "posts"

    def _tests(self, db: Tables) -> Iterator[str]:
        for tag in self.has_tag:
            yield f"list_contains(tags, {sql.literal(fold_tag(tag))})"
        if self.has_lang is not None:
            yield f"list_contains(langs, {sql.literal(self.has_lang)})"
        if self.poster is not None:
            yield _written_by(self.poster)
        if self.period is not None:
            yield from Periods(self.by).tests(self.period, db.options.tz)
        if self.link is not None:
            yield f"position in (from {positions_with_link(db, self.link)})"
        if self.region:
            yield self.within(db, self.region)
        if self.cell is not None:
            yield f"position in ({self.positions_in(db, self.cell)})"


def _written_by(poster: str) -> str:
    platform, _, who = poster.partition(":")
    if not who:
        raise InputError(f'"{poster}" is no poster like twitter:12 or twitter:@jack')
    test = f"author_id::varchar = {sql.literal(who)}"
    if who.startswith("@"):
        test = f"fold({model.HANDLE_AS_ID}) = {sql.literal(fold(who[1:]))}"
    return f"platform = {sql.literal(platform)} and {test}"
