"""A column of times: its order of day and month, its zones' names, and numbers that mean times."""

import functools
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import values
from postcrunch.dialects.tables import cells, date_kernel
from postcrunch.dialects.tables.cells import Read
from postcrunch.dialects.tables.date_kernel import AMBIGUOUS, DAY_WAS_FIRST, MONTH_WAS_FIRST, ORDERS
from postcrunch.dialects.tables.layout import general, minutes_east
from postcrunch.errors import InputError
from postcrunch.native import Bools, Bytes, Int64s
from postcrunch.native.arrays import pooled, string, string_buffers, to_arrow, to_numpy, to_strings
from postcrunch.scan.decode import BAD, MISSING
from postcrunch.scan.times import FIRST_YEAR, LAST_YEAR, MICROSECONDS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_DAYS = 25_569  # from its day 0 to 1970
_PLAIN_FORMAT = re.compile(
    r"%([dmYybB])[-/., ]+%([dmYybB])[-/., ]+%([dmYybB])"
    r"([-, T]+%[HI]:%M(:%S(\.%f)?)?( ?%p)?( ?(%[zZ]|Z))?)?"
)
_RESPELLINGS = {
    r"^(\d{16})\d{3}$": r"\1",  # nanoseconds
    r"^(\d{12})$": r"0\1",  # milliseconds before September 2001
    r"^((?:19|20)\d\d)(\d\d)(\d\d)$": r"\1-\2-\3",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)Z?$": r"\1-\2-\3 \4:\5:\6",
    r"^datetime\.datetime\((\d+), (\d+), (\d+), (\d+), (\d+)(?:, (\d+)(?:, \d+)?)?"
    r"(?:, tzinfo=.*(?i:utc).*)?\)$": r"\1-\2-\3 \4:\5:0\6",
}


class Calendar(NamedTuple):
    """How a table spells its times."""

    order: str = ""  # one of `date_kernel.ORDERS`
    format: str | None = None  # for strptime, if the order does not say all of it
    zones: tuple[tuple[str, tuple[int, ...]], ...] = ()  # beside the usual ones
    in_seconds: bool = False  # a number is seconds since 1970, however small

    def told(self, date_format: str | None) -> "Calendar":
        if found := _PLAIN_FORMAT.fullmatch(date_format or ""):
            order = "".join(found.groups()[:3]).lower().replace("b", "m")
            if order in ORDERS:
                return self._replace(order=order)
        return self._replace(format=date_format)


class _Parsed(NamedTuple):
    micros: Int64s
    verdicts: Bytes
    zones: pa.Array | None  # the names of those that gave no offset


def _parsed(texts: pa.Array, order: str) -> _Parsed:
    (offsets, data), size = string_buffers(texts), len(texts)
    micros, verdicts = pooled(size, np.int64), np.empty(size, np.uint8)
    ends, names = np.zeros(size + 1, np.int32), pooled(len(data), np.uint8)
    parts = np.empty(date_kernel.SLOTS, np.int64)
    used = date_kernel.read_times(
        offsets, data, ORDERS.index(order), parts, micros, verdicts, ends, names
    )
    if texts.null_count:
        verdicts *= cells.is_given(texts)
    return _Parsed(micros, verdicts, to_strings(ends, names[:used]) if used else None)


def order_shown(texts: pa.Array) -> str | None:
    """By the dates that can be read in one way only. None if only the others are there."""
    verdicts = set(_parsed(cells.as_text(texts), "").verdicts.tolist())
    shown = [x for x, y in (("dmy", DAY_WAS_FIRST), ("mdy", MONTH_WAS_FIRST)) if y in verdicts]
    if len(shown) == 1:
        return shown[0]
    return None if AMBIGUOUS in verdicts and not shown else ""


def times(
    given: pa.Array, calendar: Calendar, offsets: pa.Array | None = None, *, quiet: bool = False
) -> Read:
    """`offsets` say which zone a name means. Unless `quiet`, an ambiguous time is an error."""
    if pa.types.is_timestamp(given.type):
        return Read(given.cast(pa.timestamp("us", given.type.tz), safe=False).view(model.TIME))
    texts = cells.as_text(given)
    formatted = _formatted(texts, calendar.format) if calendar.format else None
    if formatted is not None:
        texts = cells.without(texts, cells.is_given(formatted))
    read = cells.mended(
        _read(texts, calendar, offsets, quiet), texts, lambda x: _unusual(x, calendar, quiet)
    )
    return read if formatted is None else Read(pc.coalesce(formatted, read.values), read.bad)


def _read(texts: pa.Array, calendar: Calendar, offsets: pa.Array | None, quiet: bool) -> Read:
    micros, verdicts, zones = _parsed(texts, calendar.order)
    if (unsure := verdicts == AMBIGUOUS).any() and not quiet:
        raise InputError(
            f'the date "{texts[int(unsure.argmax())]}" may have its day or its month first: '
            "say which, as in --date-format '%d/%m/%Y %H:%M'"
        )
    bad = unsure | (verdicts == BAD)
    if zones is not None:
        named = cells.without(zones, bad | (verdicts == MISSING))
        minutes, unknown = _zones(named, calendar, offsets, quiet)
        micros, bad = micros - minutes * 60 * MICROSECONDS, bad | unknown
    return Read(to_arrow(micros, ~bad & (verdicts != MISSING)).view(model.TIME), bad)


def _unusual(texts: pa.Array, calendar: Calendar, quiet: bool) -> Read:
    if texts.null_count == len(texts):
        return Read(pa.nulls(len(texts), model.TIME))
    shape = r"^-?\d{1,10}(\.\d+)?$" if calendar.in_seconds else r"^[3-6]\d{4}([.,]\d+)?$"
    are_counts = cells.has(texts, shape)  # of seconds, or of a spreadsheet's days
    counts = to_numpy(cells.numbers(values.masked(texts, are_counts)).values)
    seconds = np.where(are_counts, counts, 0)
    if not calendar.in_seconds:
        seconds = np.round((seconds - _SPREADSHEET_DAYS) * 86_400)
    micros = np.round(seconds * MICROSECONDS).astype(np.int64)
    texts = cells.without(texts, are_counts)
    for pattern, replacement in _RESPELLINGS.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    found, bad = _read(texts, calendar, None, quiet)
    return Read(pc.coalesce(found, to_arrow(micros, are_counts).view(model.TIME)), bad)


def _zones(
    names: pa.Array, calendar: Calendar, offsets: pa.Array | None, quiet: bool
) -> tuple[Int64s, Bools]:
    """Minutes east, and where they are not known."""
    hints = string("") if offsets is None else cells.as_text(offsets).fill_null(string(""))
    pairs = pc.binary_join_element_wise(names.fill_null(string("")), hints, string("\n"))
    coded, zones = pairs.dictionary_encode(), dict(general("posts").zones) | dict(calendar.zones)
    found = []
    for name, _, hint in (x.partition("\n") for x in coded.dictionary.to_pylist()):
        meant = _meant(name, minutes_east(hint), zones)
        if len(meant) > 1 and not quiet:
            spelled = [f"{'-' if x < 0 else '+'}{abs(x) // 60:02}:{abs(x) % 60:02}" for x in meant]
            raise InputError(
                f'the zone "{name}" may be {" or ".join(spelled)}: say which in a --layout file, '
                f'as in zones = {{ {name} = "{spelled[0]}" }}'
            )
        found.append(meant[0] if len(meant) == 1 else None)
    codes = to_numpy(coded.indices)
    return np.array([x or 0 for x in found])[codes], np.array([x is None for x in found])[codes]


def _meant(name: str, near: int | None, zones: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """`near` is the zone's offset on some other day, and so within an hour of the answer."""
    if not name:
        return (0,)
    if near is None:
        return zones.get(name) or zones.get(name.upper(), ())
    initials = "".join(x[0] for x in name.split())  # Windows spells the names out
    close = [x for x in zones.get(name, zones.get(initials, ())) if abs(x - near) <= 60]
    return (min(close, key=lambda x: abs(x - near), default=near),)


def _formatted(texts: pa.Array, date_format: str) -> pa.Array:
    def read(spellings: pa.Array) -> pa.Array:
        found = [_micros(x.strip(), date_format) for x in spellings.to_pylist()]
        known = np.array([x is not None for x in found], bool)
        return to_arrow(np.array([x or 0 for x in found], np.int64), known).view(model.TIME)

    return cells.by_spelling(texts, read)


@functools.lru_cache(1 << 16)
def _micros(text: str, date_format: str) -> int | None:
    try:
        time = datetime.strptime(text, date_format)
    except (ValueError, OverflowError, re.error):
        return None
    if not FIRST_YEAR <= time.year <= LAST_YEAR:
        return None
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def joined(days: pa.Array, *later: pa.Array) -> pa.Array:
    """Some tables have the day in one column, and the time of day and its zone in others."""
    texts = [cells.words(x) for x in (days, *later)]
    lacks_clock = ~to_numpy(pc.match_substring(texts[0], ":")) & cells.is_given(texts[1])
    if lacks_clock.any():
        lacks_clock &= ~cells.has(texts[0], r"^\d{9}")  # Unix time says it all
    whole = pc.binary_join_element_wise(*texts, string(" "), null_handling="replace")
    return pc.if_else(to_arrow(lacks_clock & cells.is_given(texts[0])), whole, texts[0])
