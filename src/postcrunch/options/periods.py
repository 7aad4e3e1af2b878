"""Zones, dates and periods as users write them."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from postcrunch.errors import InputError
from postcrunch.model import sql


class Period(NamedTuple):
    """From `since` up to, and not including, `until`."""

    since: datetime | None = None
    until: datetime | None = None

    def __and__(self, other: "Period") -> "Period":
        starts, ends = (filter(None, pair) for pair in zip(self, other, strict=True))
        return Period(max(starts, default=None), min(ends, default=None))

    def tests(self) -> list[str]:
        signs = zip((">=", "<"), self, strict=True)
        return [f"created_at {sign} {sql.instant(moment)}" for sign, moment in signs if moment]


def next_month(moment: datetime) -> datetime:
    return (moment.replace(day=1) + timedelta(32)).replace(day=1)


def zone_of(name: str) -> ZoneInfo:
    try:
        if name not in ("localtime", "Factory"):
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    raise InputError(f'"{name}" is no IANA time zone, such as Australia/Melbourne')


def moment_of(given: str | date | None, zone: ZoneInfo) -> datetime | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"^\d{4}-\d\d$", r"\g<0>-01", str(given)))
    except ValueError:
        raise InputError(f'"{given}" is no date like 2021-06-21 or 2021-06-21T09:30') from None
    return moment.replace(tzinfo=moment.tzinfo or zone)
