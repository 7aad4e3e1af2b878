"""Periods of every length, against Python's own clocks."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from statistics import fmean
from zoneinfo import ZoneInfo

import pytest
from helpers import dump, jsonl, truth, tweet
from reading import values

import postcrunch
from postcrunch.errors import LimitError

MINUTES = {"minute": 1, "5min": 5, "15min": 15, "hour": 60}
LENGTHS = *MINUTES, "day", "week", "month", "year"
# Clocks that go back, by an hour or a half, that skip a midnight or a day, and an odd offset.
CHANGES = [
    ("America/New_York", "2021-11-07T06:00"),
    ("Australia/Lord_Howe", "2021-04-03T15:00"),
    ("Australia/Lord_Howe", "2021-10-02T15:30"),
    ("America/Sao_Paulo", "2017-10-15T03:00"),
    ("Pacific/Apia", "2011-12-30T10:00"),
    ("Asia/Kathmandu", "2020-12-31T18:15"),
    ("UTC", "1970-01-01T00:00"),
]


def period_of(moment, by, zone):
    time = moment.astimezone(ZoneInfo(zone))
    if by in MINUTES:
        minute = time.minute // MINUTES[by] * MINUTES[by]
        return f"{time:%Y-%m-%dT%H}:{minute:02}:00{time.isoformat()[-6:]}"
    day = time.date()
    starts = {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
    return str(starts.get(by, day.replace(month=1, day=1)))


def posted(path, times, texts=None):
    pairs = zip(times, texts or ["hello"] * len(times), strict=True)
    return jsonl(
        path, [tweet(i, text=x, created_at=at.isoformat()) for i, (at, x) in enumerate(pairs, 1)]
    )


def counts(table, *keys):
    return values(table, *keys, "period", "posts")


@pytest.mark.slow
@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_periods_across_clock_changes(tmp_path, zone, change):
    change = datetime.fromisoformat(change).replace(tzinfo=UTC)
    offsets = [-3000, *range(-100, 100, 7), 2900]
    times = [change + timedelta(minutes=x, seconds=30) for x in offsets]
    minutes = [times[0] + timedelta(minutes=x) for x in range(5901)]
    dataset = postcrunch.open(posted(tmp_path / "a", times), tz=zone)
    for by in LENGTHS:
        expected = Counter(period_of(x, by, zone) for x in times)
        assert counts(dataset.timeline(by)) == list(expected.items())
        every = {period_of(x, by, zone): 0 for x in minutes} | expected
        assert counts(dataset.timeline(by, fill=True)) == list(every.items())
        for period in {period_of(change + timedelta(minutes=x), by, zone) for x in (-2, 5)}:
            assert len(dataset.posts(period=period, by=by)) == expected[period], (by, period)


def test_groups_are_filled_over_one_span(tmp_path):
    times = [datetime(2021, month, 5, tzinfo=UTC) for month in (1, 2, 2, 4)]
    dataset = postcrunch.open(posted(tmp_path / "a", times, ["tea", "tea", "milk", "rum"]))
    groups = {"t": "tea", "m": "milk", "none": "zzz"}
    months = [f"2021-0{x}-01" for x in range(1, 5)]
    wanted = {"t": [1, 1, 0, 0], "m": [0, 1, 0, 0], "none": [0] * 4}
    assert counts(dataset.timeline("month", fill=True, group=groups), "group") == [
        (name, *row) for name, posts in wanted.items() for row in zip(months, posts, strict=True)
    ]
    assert counts(dataset.timeline("month", "posts", 1, group=groups), "group") == [
        ("t", months[0], 1),
        ("m", months[1], 1),
    ]
    assert not dataset.timeline(fill=True, query="zzz")


def test_any_number_of_groups(tmp_path):
    path = jsonl(tmp_path / "a", [tweet(x, author=x) for x in range(1, 1101)])
    assert len(postcrunch.open(path).timeline(group_by="author_id")) == 1100


def test_one_bad_date_is_not_filled_up_to(tmp_path):
    times = [datetime(year, 1, 1, tzinfo=UTC) for year in (1970, 2021)]
    dataset = postcrunch.open(posted(tmp_path / "a", times))
    with pytest.raises(LimitError, match=r"from 1970-01-01T00:00.* to 2021-01-01.*--since"):
        dataset.timeline("minute", fill=True)
    assert len(dataset.timeline("minute", fill=True, since="2000-01-01")) == 1


def test_a_mean_is_over_the_posts_that_have_a_sentiment(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,username,text,created_at,sentiment,lon,lat\n"
        "1,ann,a,2021-01-01T00:00Z,0.5,1,1\n2,ann,b,2021-01-01T00:00Z,,1,1\n"
        "3,ann,c,2021-01-01T00:00Z,0.25,1,1\n4,bob,d,2021-01-03T00:00Z,,50,50\n"
    )
    dataset = postcrunch.open(tmp_path / "a.csv")
    for table in dataset.timeline(), dataset.authors(), dataset.grid(cell_size=10):
        assert table.column_names[-2:] == ["sentiment", "mean_sentiment"]
        assert table["mean_sentiment"].to_pylist() == [0.375, None]


@pytest.mark.slow
def test_a_store_answers_as_its_files_do(tmp_path):
    postcrunch.open(dump(tmp_path / "a", count=300)).ingest(tmp_path / "store")
    for by in "minute", "5min", "15min", "year":
        moods = {}
        for post in sorted(truth(300), key=lambda x: x.created_at):
            moods.setdefault(period_of(post.created_at, by, "UTC"), []).append(post.sentiment)
        table = postcrunch.open(tmp_path / "store").timeline(by)
        assert counts(table) == [(x, len(y)) for x, y in moods.items()]
        assert table["mean_sentiment"].to_pylist() == pytest.approx([*map(fmean, moods.values())])
