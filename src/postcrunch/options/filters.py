"""The options that choose posts. A new filter is one more field of `Filters`."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

from postcrunch.errors import InputError
from postcrunch.options import operators
from postcrunch.options.conditions import Condition, negated
from postcrunch.options.declaration import Declaration, Names, Option, declared
from postcrunch.options.periods import Period, moment_of, next_month, zone_of
from postcrunch.options.query import MOST_CHARACTERS, conditions_of


@dataclass(frozen=True)
class Filter(Option):
    """An option whose value becomes a test of posts."""

    _: KW_ONLY
    condition: Callable[[Any], Condition | Sequence[Condition]]
    is_personal: bool = True  # its value may name someone, so pseudonymised pages withhold it


def _no_reposts(_: bool) -> Condition:
    return replace(negated(operators.KINDS["repost"]), keeps_postless_accounts=True)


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
    query: Annotated[
        str | None,
        Filter(
            "Posts that match this search, in the syntax of X.",
            "QUERY",
            example='(coffee OR "flat white") -is:repost',
            condition=conditions_of,
        ),
    ] = None
    query_file: Annotated[
        str | None,
        Filter(
            "The same, from a file.",
            "FILE",
            is_input=True,
            condition=lambda text: conditions_of(text, "--query-file"),
        ),
    ] = None
    lang: Annotated[
        Names,
        Filter(
            "Posts in this language.",
            "CODE",
            example="en",
            condition=operators.in_language,
            is_personal=False,
        ),
    ] = ()
    author: Annotated[
        Names,
        Filter("Posts by this id or handle, or PLATFORM:ID.", "WHO", condition=operators.by_author),
    ] = ()
    community: Annotated[
        Names,
        Filter(
            "Posts in this subreddit, channel, group or page.",
            "NAME",
            example="AskHistorians",
            condition=operators.in_community,
        ),
    ] = ()
    platform: Annotated[
        Names,
        Filter(
            "Posts on this platform.",
            "NAME",
            example="reddit",
            condition=operators.on_platform,
            is_personal=False,
        ),
    ] = ()
    with_tag: Annotated[
        Names, Filter("Posts with this tag.", "TAG", condition=operators.tagged)
    ] = ()
    domain: Annotated[
        Names,
        Filter(
            "Posts that link to this site, as `domains` names it.",
            "DOMAIN",
            example="example.org",
            condition=operators.in_domain,
        ),
    ] = ()
    match: Annotated[
        Names,
        Filter("Posts whose text holds this, in any case.", "TEXT", condition=operators.holding),
    ] = ()
    no_reposts: Annotated[
        bool, Filter("Leave reposts out.", condition=_no_reposts, is_personal=False)
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        since, until = Filters.period(self)
        if since and until and since > until:
            raise InputError("--since is after --until")
        Filters.active(self)  # a mistake is refused before the sources are read

    def stated(self) -> dict[str, Any]:
        """The options that are set, with a query file's text in the place of its name."""
        return self.chosen() | ({"query_file": self._filed_query} if self.query_file else {})

    @functools.cached_property
    def _filed_query(self) -> str:
        assert self.query_file
        try:
            with Path(self.query_file).open(encoding="utf-8-sig") as file:
                return file.read(MOST_CHARACTERS + 1)
        except (OSError, UnicodeError) as error:
            raise InputError(f"--query-file must be a UTF-8 text file: {error}") from error

    def active(self) -> list[Condition]:
        """What the filters that are set ask of a post. The period is not among them."""
        options = ((declared(type(self))[name].option, x) for name, x in self.stated().items())
        found = [x.condition(value) for x, value in options if isinstance(x, Filter)]
        return [x for some in found for x in ([some] if isinstance(some, Condition) else some)]

    def period(self) -> Period:
        zone = zone_of(self.tz)
        if self.month is None:
            return Period(moment_of(self.since, zone), moment_of(self.until, zone))
        if self.since or self.until:
            raise InputError("give either --month, or --since and --until")
        if not re.fullmatch(r"(19|2\d)\d\d-(0[1-9]|1[0-2])", self.month):
            raise InputError(f'"{self.month}" is no month like 2021-01')
        first = datetime(int(self.month[:4]), int(self.month[5:]), 1, tzinfo=zone)
        return Period(first, next_month(first))
