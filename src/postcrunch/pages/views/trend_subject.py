"""What the Trends page is about: a brand's handles or a search, a month, and any rivals."""

import functools
import re

from postcrunch.pages.frame.cards import Card, Field, Name, Notice, Picker, cause_of
from postcrunch.pages.frame.names import month_name
from postcrunch.pages.frame.visit import Visit

SUGGESTED, ALL_MONTHS = 5, "all"
_FITS_A_QUERY = re.compile(r"\w[\w.@-]*")


def handles_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (x.lstrip("@") for x in re.split(r"[\s,+]+", text)))))


def mentioning(handles: list[str]) -> str:
    return " OR ".join(f"@{x}" for x in handles)


class Subject:
    """It is the same for every group. Its defaults take questions to find."""

    def __init__(self, page: Visit) -> None:
        self.page, self.is_dated = page, bool(page.given("since", "until"))
        self.is_searched = "query" in page.filters
        self.named = handles_in(" ".join(page.params.get("handle", [])))

    @functools.cached_property
    def handles(self) -> list[str]:
        """Unless they are named, the one that was mentioned most, in the month if that is."""
        if self.named or self.is_searched:
            return self.named
        month = None if self.is_dated else self.page.get("month")
        found = self.page.ask("mentions", month=month).rows if month != ALL_MONTHS else ()
        return [x["handle"] for x in (found or self.page.ask("mentions").rows)[:1]]

    @functools.cached_property
    def months(self) -> dict[str, int]:
        """Its own posts in each: the month in which others were busiest may have none."""
        filters = self.page.filters
        if not all(map(_FITS_A_QUERY.fullmatch, self.handles)):
            return {}
        parts = filter(None, [filters.get("query"), mentioning(self.handles)])
        query = " ".join(f"({x})" for x in parts) or None
        rows = self.page.ask("timeline", by="month", query=query).rows
        return {row["period"][:7]: row["posts"] for row in rows}

    @functools.cached_property
    def month(self) -> str | None:
        if self.is_dated:
            return None
        month = self.page.get("month") or max(self.months, key=self.months.__getitem__, default="")
        return None if month in ("", ALL_MONTHS) else month

    @property
    def chosen_month(self) -> str | None:
        """For a link to another subject in the same period."""
        return None if self.is_dated else self.month or ALL_MONTHS

    @property
    def rivals(self) -> list[list[str]]:
        """Commas or spaces stand between rivals, and a + joins one rival's handles."""
        text = re.sub(r"\s*\+\s*", "+", self.page.get("beside") or "")
        return list(filter(None, map(handles_in, re.split(r"[\s,]+", text))))

    def picker(self) -> list[Card]:
        page, mentions = self.page, self.page.ask("mentions")
        fields = [
            Field("handle", "A brand’s handles", ", ".join(self.handles), "Or search above"),
            Field("beside", "Beside", page.get("beside") or "", "rival, brand + its_help"),
        ]
        if not self.is_dated:
            known = sorted({*self.months, *filter(None, [self.month])})
            months = {x: f"{month_name(x)} ({self.months.get(x, 0):,})" for x in known}
            choices = {ALL_MONTHS: "All months"} | months
            fields.append(Field("month", "Month", self.month or ALL_MONTHS, "", choices))
        own = [x.lower() for x in self.handles]
        others = [
            Name(f"@{x}", None if [x] == own else page.here(handle=x, month=self.chosen_month))
            for x in (row["handle"] for row in mentions.rows[:SUGGESTED])
        ]
        picker = Picker("Subject", fields=fields, suggestions=others)
        if self.handles or self.is_searched:
            return [picker]
        advice = "Search above for any other subject."
        return [picker, Notice("No post mentions anyone", empty=cause_of(mentions, advice))]

    def nothing(self, cause: str) -> list[Card]:
        """With a way to the months that do have posts."""
        found = (
            f"mentions {' or '.join(f'@{x}' for x in self.handles)}" if self.handles else "matches"
        )
        when = f" in {month_name(self.month)}" if self.month else " in this period" * self.is_dated
        if not (self.month and self.months.keys() - {self.month}):
            return [Notice(f"No post {found}{when}", empty=cause)]
        busiest = max(self.months, key=self.months.__getitem__)
        ways = {month_name(busiest): busiest, "All months": ALL_MONTHS}.items()
        links = [Name(x, self.page.here(handle=self.handles, month=y)) for x, y in ways]
        return [Notice(f"No post {found}{when}", empty="Other months have some.", ways_on=links)]
