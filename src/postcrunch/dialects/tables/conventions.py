"""What a table's matched columns show of it: its platform, and how it spells its values."""

import dataclasses

from postcrunch.dialects import tweets
from postcrunch.dialects.tables import cells, dates, fitting
from postcrunch.dialects.tables.binding import LISTS, Binding
from postcrunch.dialects.tables.dates import Calendar
from postcrunch.dialects.tables.fields import kinds_of
from postcrunch.dialects.tables.layout import general, plain
from postcrunch.dialects.tables.literal_kernel import NULL_WORDS
from postcrunch.dialects.tables.matching import Matching
from postcrunch.dialects.tables.sample import share
from postcrunch.model.identity import UNKNOWN_PLATFORM

_ORDERS = {"day-first": "dmy", "month-first": "mdy"}


def binding_of(match: Matching) -> Binding:
    layout = match.layout
    prefix = layout.id_prefix or fitting.id_prefix(match.first("id"))
    calendar = _calendar(match, prefix)
    platform = layout.platform or _platform(match, prefix, calendar)
    form = "typed" if platform == "bluesky" else "entities"
    stated = (x for x in LISTS if match.found.get(x))
    found = Binding(
        layout=layout.name,
        table=match.table,
        platform=platform,
        fields=tuple((x, tuple(y)) for x in match.found if (y := match.with_unseen(x))),
        chosen=tuple(match.chosen),
        stated=tuple(x for x in stated if layout.name or _is_stated(match, x)),
        nulls=layout.nulls or _nulls(match),
        id_prefix=prefix,
        text=layout.text or fitting.text_form(match.first("text")) or form,
        line_break=layout.line_break * (not match.sample.is_open),
        calendar=calendar,
        text_marks_reposts=not _marks_reposts(match),
        ragged=layout.ragged,
        is_ours=layout.is_ours,
    )
    if layout.text_marks_reposts is None:
        return found
    return dataclasses.replace(found, text_marks_reposts=layout.text_marks_reposts)


def _is_stated(match: Matching, field: str) -> bool:
    return not match.sample.is_open and bool(len(match.first(field)))


def _nulls(match: Matching) -> tuple[str, ...]:
    """Someone may be called NA, so it is a null only in a table that uses it as one."""
    if match.layout.is_ours:
        return ()
    others = (y for x, y in match.found.items() if x not in ("text", "author_handle") and y)
    texts = (match.sample.at(x[0].places[0]) for x in others)
    used = {y for x in texts if cells.is_text(x) for y in x.unique().to_pylist()}
    return tuple(x for x in NULL_WORDS if x in used)


def _calendar(match: Matching, prefix: str) -> Calendar:
    said = match.layout.dates
    calendar = Calendar(_ORDERS.get(said, ""), None, match.layout.zones, said == "seconds")
    if match.hints.date_format or calendar.order or not len(match.first("created_at")):
        return calendar.told(match.hints.date_format)
    if (order := dates.order_shown(match.first("created_at"))) is None:
        tried = (calendar._replace(order=x) for x in ("dmy", "mdy"))
        fitted = [x.order for x in tried if _has_tweet_times(match, prefix, x)]
        order = fitted[0] if len(fitted) == 1 else ""
    return calendar._replace(order=order)


def _has_tweet_times(match: Matching, prefix: str, calendar: Calendar) -> bool:
    if not (match.found.get("id") and match.found.get("created_at")):
        return False
    times = dates.times(match.read("created_at"), calendar, quiet=True).values
    return fitting.are_tweet_times(cells.ids(match.read("id"), prefix).values, times)


def _platform(match: Matching, prefix: str, calendar: Calendar) -> str:
    if match.platforms:
        return match.platforms[0]
    present = set(map(plain, match.sample.names))
    if (
        any(present.issuperset(map(plain, x)) for x in general("posts").signs)
        or _has_tweet_times(match, prefix, calendar)
        or share(match.first("text"), r"https?://t\.co/") > 0.1
    ) and not fitting.are_no_tweet_ids(match.first("id")):
        return tweets.PLATFORM
    return UNKNOWN_PLATFORM


def _marks_reposts(match: Matching) -> bool:
    """A column that marks none, as Tweepy's `retweeted` does, is no evidence."""
    kinds = kinds_of(match.first("kind")).to_pylist()
    marked = cells.flags(match.first("is_repost")).true_count
    return bool(marked or "repost" in kinds or len(match.first("repost_of_id")))
