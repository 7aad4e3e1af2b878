"""Dates as people and spreadsheets spell them, for the values that the scan cannot read."""

import contextlib
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.errors import InputError
from postcrunch.native.arrays import string, to_arrow, to_numpy
from postcrunch.scan import Column, Path, Tape
from postcrunch.scan.times import FIRST_YEAR, LAST_YEAR

_EPOCH, _SPREADSHEET_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1899, 12, 30)


class _Ambiguous(InputError):
    pass


def any_time(path: Path, date_format: str | None, *, quiet: bool = False) -> Column:
    """A format that the user has given goes before the usual spellings.

    If `quiet`, a time that is unreadable or ambiguous is just null.
    """
    text = path.text()

    def read(spelled: str) -> int:
        with contextlib.suppress(*[_Ambiguous] * quiet):
            return _micros(spelled, date_format)
        return 0

    def complete(tape: Tape, times: pa.Array, values: np.ndarray) -> pa.Array:
        unread = (values != 0) & (to_numpy(times.is_null()) | bool(date_format))
        if not unread.any():
            return times
        texts = pc.utf8_trim_whitespace(tape[text].filter(to_arrow(unread)).fill_null(string("?")))
        spelled = texts.dictionary_encode()
        micros = np.array([read(x) for x in spelled.dictionary.to_pylist()])
        found = to_arrow(micros, micros != 0).view(model.TIME).take(spelled.indices)
        found = pc.coalesce(found, times.filter(to_arrow(unread)))
        if not quiet and (bad := found.null_count - pc.equal(texts, string("")).true_count):
            tape.bad_values["created_at"] += bad
        return pc.replace_with_mask(times, to_arrow(unread), found)

    return Column(complete, path.time(quiet=True), path)


def _micros(text: str, date_format: str | None) -> int:
    """0 if the text is no time."""
    try:
        time = datetime.strptime(text, date_format) if date_format else _parse(text)
    except (ValueError, OverflowError, re.error):
        return 0
    if not FIRST_YEAR <= time.year <= LAST_YEAR:
        return 0
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def _zone(name: str | None, seconds: int | None) -> tzinfo:
    if name and seconds is None:
        raise ValueError(f"{name} is the name of more than one zone")
    return timezone(timedelta(seconds=seconds or 0))


def _parse(text: str) -> datetime:
    from dateutil.parser import parse

    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))
    # JavaScript's "GMT+0200 (CEST)" is east of Greenwich; dateutil would read it as POSIX does.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)|\s*\(.*\)$", "", text[:100])
    month_first, day_first = (
        parse(text, default=datetime.min, dayfirst=order, tzinfos=_zone) for order in (False, True)
    )
    if re.match(r"\d\d?\.\d\d?\.", text):
        return day_first
    if month_first != day_first and not re.match(r"\d{4}", text):
        raise _Ambiguous(
            f'the date "{text}" may have its day or its month first: say which, as in '
            "--date-format '%d/%m/%Y %H:%M'"
        )
    return month_first
