"""The options that choose posts. A new filter is one more field of `Filters`."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from postcrunch import model
from postcrunch.errors import InputError
from postcrunch.model import fields, sql
from postcrunch.model.identity import Name, community_names, fold, fold_tag
from postcrunch.options.declaration import Declaration, Names, Option, declared


@dataclass(frozen=True)
class Filter(Option):
    """An option whose value becomes a test in SQL."""

    _: KW_ONLY
    columns: tuple[str, ...]  # the columns of posts that `test` reads
    test: Callable[[Any], str]
    relies_on: fields.Field | None = None  # no post passes without it
    account_test: Callable[[Any], str] | None = None  # for an account with no posts
    names_accounts: bool = False  # the posts of the accounts that pass that test pass too
    keeps_postless_accounts: bool = False  # an account with no posts is not ruled out by it
    is_personal: bool = True  # its value may name someone, so pseudonymised pages withhold it


def _in_language(given: Names) -> str:
    wanted = sql.literals(x.strip().lower() for names in given for x in names.split(","))
    spellings = "list_transform(langs, lambda lang: [lower(lang), split_part(lang, '-', 1)])"
    return f"list_has_any(flatten({spellings}), [{wanted}])"


def _named(given: Names, id: str, handle: str) -> str:
    names, tests = list(map(Name.of, given)), []
    for platform in dict.fromkeys(name.platform for name in names):
        ids = [name.text for name in names if name.platform == platform]
        known = f"{id}::varchar in ({sql.literals(ids)})"
        known += f" or fold({handle}) in ({sql.literals(map(fold, ids))})"
        tests.append(f"platform = {sql.literal(platform)} and ({known})" if platform else known)
    return " or ".join(tests)


def _in_community(given: Names) -> str:
    return f"fold(community) in ({sql.literals(sorted(communities_of(given)))})"


def communities_of(given: Names) -> frozenset[str]:
    return frozenset().union(*map(community_names, given))


def platforms_of(given: Names) -> frozenset[str]:
    return frozenset(fold(x.strip()) for names in given for x in names.split(","))


def _on_platform(given: Names) -> str:
    return f"lower(platform) in ({sql.literals(sorted(platforms_of(given)))})"


def _holding_any(texts: Names) -> str:
    return " or ".join(f"contains(fold(text), {sql.literal(fold(text))})" for text in texts)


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


@dataclass(frozen=True, kw_only=True)
class Filters(Declaration):
    since: Annotated[
        str | date | None, Option("Posts from this date or time on.", "DATE", example="2021-01-15")
    ] = None
    until: Annotated[
        str | date | None, Option("Posts before this date or time.", "DATE", example="2021-02-15")
    ] = None
    month: Annotated[
        str | None,
        Option("Posts in this month, instead of since and until.", "YYYY-MM", example="2021-02"),
    ] = None
    tz: Annotated[str, Option("An IANA time zone.", "ZONE", example="Australia/Melbourne")] = "UTC"
    lang: Annotated[
        Names,
        Filter(
            "Posts in this language.",
            "CODE",
            example="en",
            columns=("langs",),
            test=_in_language,
            relies_on=fields.LANGUAGE,
            is_personal=False,
        ),
    ] = ()
    author: Annotated[
        Names,
        Filter(
            "Posts by this id or handle, or PLATFORM:ID.",
            "WHO",
            columns=model.AUTHOR,
            test=lambda given: _named(given, "author_id", model.HANDLE_AS_ID),
            relies_on=fields.AUTHOR,
            account_test=lambda given: _named(given, "id", "handle"),
            names_accounts=True,
            keeps_postless_accounts=True,
        ),
    ] = ()
    community: Annotated[
        Names,
        Filter(
            "Posts in this subreddit, channel, group or page.",
            "NAME",
            example="AskHistorians",
            columns=("community",),
            test=_in_community,
            relies_on=fields.COMMUNITY,
        ),
    ] = ()
    platform: Annotated[
        Names,
        Filter(
            "Posts on this platform.",
            "NAME",
            example="reddit",
            columns=(),
            test=_on_platform,
            account_test=_on_platform,
            keeps_postless_accounts=True,
            is_personal=False,
        ),
    ] = ()
    with_tag: Annotated[
        Names,
        Filter(
            "Posts with this tag.",
            "TAG",
            columns=("tags",),
            test=lambda tags: f"list_has_any(tags, [{sql.literals(map(fold_tag, tags))}])",
            relies_on=fields.TAG,
        ),
    ] = ()
    match: Annotated[
        Names,
        Filter(
            "Posts whose text holds this, in any case.",
            "TEXT",
            columns=("text",),
            test=_holding_any,
            relies_on=fields.TEXT,
        ),
    ] = ()
    no_reposts: Annotated[
        bool,
        Filter(
            "Leave reposts out.",
            columns=("kind",),
            test=lambda _: "kind is distinct from 'repost'",
            keeps_postless_accounts=True,
            is_personal=False,
        ),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        since, until = Filters.period(self)
        if since and until and since > until:
            raise InputError("--since is after --until")

    def active(self) -> list[tuple[Filter, Any]]:
        """Each filter that is set, with its value. The period is not among them."""
        found = ((declared(type(self))[name].option, x) for name, x in self.chosen().items())
        return [(option, value) for option, value in found if isinstance(option, Filter)]

    def period(self) -> Period:
        zone = _zone(self.tz)
        if self.month is None:
            return Period(_moment(self.since, zone), _moment(self.until, zone))
        if self.since or self.until:
            raise InputError("give either --month, or --since and --until")
        if not re.fullmatch(r"(19|2\d)\d\d-(0[1-9]|1[0-2])", self.month):
            raise InputError(f'"{self.month}" is no month like 2021-01')
        first = datetime(int(self.month[:4]), int(self.month[5:]), 1, tzinfo=zone)
        return Period(first, next_month(first))


def next_month(moment: datetime) -> datetime:
    return (moment.replace(day=1) + timedelta(32)).replace(day=1)


def _zone(name: str) -> ZoneInfo:
    try:
        if name not in ("localtime", "Factory"):
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    raise InputError(f'"{name}" is no IANA time zone, such as Australia/Melbourne')


def _moment(given: str | date | None, zone: ZoneInfo) -> datetime | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"^\d{4}-\d\d$", r"\g<0>-01", str(given)))
    except ValueError:
        raise InputError(f'"{given}" is no date like 2021-06-21 or 2021-06-21T09:30') from None
    return moment.replace(tzinfo=moment.tzinfo or zone)
