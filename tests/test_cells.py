"""Cells, against what Python's own libraries wrote into them."""

import json
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcrunch import InputError
from postcrunch.dialects.tables import cells, dates, nested
from postcrunch.dialects.tables.dates import Calendar

WORDS = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)
SCALARS = st.one_of(WORDS, st.integers(), st.none(), st.booleans())
VALUES = st.recursive(SCALARS, lambda x: st.lists(x) | st.dictionaries(WORDS, x), max_leaves=5)
PRINTERS = st.sampled_from([repr, ascii, json.dumps, lambda x: json.dumps(x, ensure_ascii=False)])
TIMES = st.datetimes(datetime(2002, 1, 1), datetime(2037, 1, 1), timezones=st.just(UTC))
SECONDS = TIMES.map(lambda x: x.replace(microsecond=0))


def column(*texts):
    return pa.array(texts, pa.string())


def times(text, order="", **options):
    return dates.times(column(text), Calendar(order), **options).values[0].as_py()


@given(st.lists(st.lists(WORDS, max_size=4), min_size=1, max_size=4), PRINTERS)
def test_lists_as_json_and_python_print_them(lists, printer):
    assert nested.items(column(*map(printer, lists))).to_pylist() == lists


@given(st.dictionaries(WORDS, VALUES, max_size=3), VALUES, WORDS, PRINTERS)
def test_a_member_among_any_others(before, after, value, printer):
    cell = column(printer(before | {"decoy": {"name": "no"}, "name": value, "last": after}))
    assert nested.member(cell, "name").to_pylist() == [value]


@pytest.mark.parametrize(
    "cell", ['c("a", "b")', "['a' 'b']", "[a, b]", "a b", "a,b", "a; b", "a|b", "[u'a', u'b']"]
)
def test_other_spellings_of_a_list(cell):
    found = nested.items(column(cell, "NA", "character(0)", "[]")).to_pylist()
    assert found == [["a", "b"], [], [], []]


@given(
    st.lists(st.integers(1, 2**70), min_size=1),
    st.sampled_from(["{}", " {} ", "'{}", '="{}"', '{{"$numberLong": "{}"}}', "NumberLong({})"]),
)
def test_ids_are_exact(ids, form):
    found = cells.ids(column(*map(form.format, ids))).values
    assert list(map(str, found.to_pylist())) == list(map(str, ids))


@given(st.integers(10**17, 2**63), st.sampled_from(["{:.5E}", "{!r}", "{:.1f}"]))
def test_an_id_that_went_through_a_float_is_no_id(id, form):
    found, ruined = cells.ids(column(form.format(float(id)), "7"))
    assert (found.to_pylist(), ruined.tolist()) == ([None, 7], [True, False])


@given(st.integers(0, 10**12), st.sampled_from(["{}", "{:,}", "{}.0", "{:.12e}"]))
def test_counts(count, form):
    assert cells.counts(column(form.format(count))).values.to_pylist() == [count]


def test_counts_as_a_page_shows_them():
    found, bad = cells.counts(column("1.2K", "3M", "NA", "many"))
    assert (found.to_pylist(), bad.tolist()) == ([1200, 3_000_000, None, None], [0, 0, 0, 1])


SPELLINGS = [
    str,
    datetime.isoformat,
    format_datetime,
    lambda x: x.strftime("%a %b %d %H:%M:%S %z %Y"),
    lambda x: x.strftime("%B %d, %Y %I:%M:%S %p %z"),
    lambda x: x.strftime("%Y-%m-%d %H:%M:%S %z"),
    lambda x: x.astimezone(UTC).strftime("%d-%b-%Y %H:%M:%S"),
    lambda x: repr(x.astimezone(UTC)),
    lambda x: json.dumps({"$date": x.isoformat()}),
    lambda x: str(x.timestamp() / 86_400 + 25_569),
    *(lambda x, unit=10**power: str(int(x.timestamp()) * unit) for power in (0, 3, 6, 9)),
]


@given(SECONDS, st.integers(-48, 56), st.sampled_from(SPELLINGS))
def test_a_time_at_any_offset(time, quarters, spell):
    assert times(spell(time.astimezone(timezone(timedelta(minutes=15 * quarters))))) == time


@given(
    SECONDS,
    st.sampled_from(
        ["America/Los_Angeles", "America/New_York", "Europe/Berlin", "Australia/Sydney", "Japan"]
    ),
)
def test_a_zone_s_name(time, zone):
    assert times(time.astimezone(ZoneInfo(zone)).strftime("%a %b %d %H:%M:%S %Z %Y")) == time


@given(SECONDS, st.sampled_from([("dmy", "%d/%m/%Y %X"), ("mdy", "%m-%d-%y %I:%M:%S %p")]))
def test_the_order_of_day_and_month(time, told):
    order, form = told
    assert times(time.strftime(form), order) == time
    if time.day > 12:
        assert dates.order_shown(column(time.strftime(form))) == order


def test_a_name_of_several_zones_needs_an_offset():
    with pytest.raises(InputError, match=r'"IST" may be \+05:30'):
        times("2021-03-15 10:00:00 IST")
    found = times("2021-03-15 10:00:00 IST", offsets=column("+0530"))
    assert found == datetime(2021, 3, 15, 10, tzinfo=ZoneInfo("Asia/Kolkata"))


@pytest.mark.parametrize("text", ["2021-02-30", "2021-03-15 25:00", "soon", "2021-03-15 10:00 XYZ"])
def test_what_is_no_time(text):
    assert times(text) is None
