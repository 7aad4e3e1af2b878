"""The posts behind a count of another analysis, chosen by the very rule that counted them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from postcrunch import sql
from postcrunch.analyses.grid import Grid
from postcrunch.analyses.regions import Regional
from postcrunch.analyses.timeline import PERIODS
from postcrunch.analyses.urls import positions_with_link
from postcrunch.dialects.normalise import fold_tag
from postcrunch.engine.filters import instant
from postcrunch.engine.options import Names, names_in, one_of
from postcrunch.engine.run import Run
from postcrunch.errors import InputError


@dataclass
class Choice:
    """Unlike the shared filters, these are exact, all must hold, and the ledger is untouched."""

    has_tag: Names = ()
    has_lang: str | None = None
    poster: str | None = None  # PLATFORM:ID, or PLATFORM:@HANDLE for an author with no id
    link: str | None = None
    period: str | None = None
    by: str = "day"
    region: Names = ()  # any of these
    gazetteer: str | None = None
    level: str = "city"
    cell: str | None = None
    grid: str | None = None
    cell_size: float | None = None
    id_property: str = "id"
    border: str = "left-up"
    locate: str = "point"

    def chosen(self, run: Run) -> str:
        tests = " and ".join(self._tests(run))
        return f"(from posts where {tests})" if tests else "posts"

    def _tests(self, run: Run) -> Iterator[str]:
        for tag in names_in(self.has_tag):
            yield f"list_contains(tags, {sql.literal(fold_tag(tag))})"
        if self.has_lang is not None:
            yield f"list_contains(langs, {sql.literal(self.has_lang)})"
        if self.poster is not None:
            yield _written_by(self.poster)
        if self.period is not None:
            start, end = _bounds(self.period, self.by, run.options.tz)
            yield f"created_at >= {instant(start)} and created_at < {instant(end)}"
        if self.link is not None:
            yield f"position in (from {positions_with_link(run, self.link)})"
        if regions := names_in(self.region):
            yield Regional(gazetteer=self.gazetteer, level=self.level).within(run, regions)
        if self.cell is not None:
            how = self.grid, self.cell_size, self.id_property, self.border, self.locate
            yield f"position in ({Grid(0, *how).positions_in(run, self.cell)})"


def _written_by(poster: str) -> str:
    platform, _, who = poster.partition(":")
    if not who:
        raise InputError(f'"{poster}" is no poster like twitter:12 or twitter:@jack')
    test = f"author_id::varchar = {sql.literal(who)}"
    if who.startswith("@"):
        test = f"fold(handle_as_id) = fold({sql.literal(who[1:])})"
    return f"platform = {sql.literal(platform)} and {test}"


def _bounds(period: str, by: str, zone: str) -> tuple[datetime, datetime]:
    one_of("period", by, *PERIODS)
    try:
        start = datetime.fromisoformat(period)
        start = start.replace(tzinfo=start.tzinfo or ZoneInfo(zone))
        if by == "hour":
            return start, start.astimezone(UTC) + timedelta(hours=1)
        if by == "month":
            return start, (start.replace(day=1) + timedelta(32)).replace(day=1)
        return start, start + timedelta(7 if by == "week" else 1)  # on the wall clock
    except (ValueError, OverflowError):
        raise InputError(f'"{period}" is no period of the timeline, like 2021-06-21') from None
