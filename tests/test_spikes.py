"""Planted bursts are found, with their words and posts, and chance and rhythm make none."""

import json
import random as random_module
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from helpers import COMMAND, jsonl, tweet
from ranks import launch

import postcrunch
from postcrunch.analyses.bursts import bursts_in

START = datetime(2021, 3, 1, tzinfo=UTC)
SECONDS = {"minute": 60, "15min": 900, "hour": 3600, "day": 86_400}
SHAPES = {
    "flat": lambda phase: 1 + 0 * phase,
    "wave": lambda phase: 1 + 0.9 * np.sin(2 * np.pi * phase),
    "rush": lambda phase: 0.1 + 5 * np.exp(-(((phase - 0.75) / 0.06) ** 2)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("by", "days"), [("minute", 3), ("15min", 5), ("hour", 14), ("day", 70)])
def test_only_the_planted_burst_is_found(by, days, shape):
    random, clock = np.random.default_rng(5), np.arange(0, days * 86_400, SECONDS[by])
    cycle = 86_400 * (7 if by == "day" else 1)
    for rate in 0.05, 0.6, 20, 2000:
        means = rate * SHAPES[shape](clock / cycle % 1)
        counts = random.poisson(means)
        assert bursts_in(counts, clock, by) == []
        at = random.integers(len(counts))
        counts[at] += int(30 + 4 * means[at])
        [burst] = bursts_in(counts, clock, by)
        assert burst.peak == burst.first == burst.last == at
        assert abs(burst.expected - means[at]) < 1 + 3 * means[at] ** 0.5


def test_a_lasting_change_of_level_is_no_burst():
    assert bursts_in(np.repeat([5, 500], 30), np.arange(60) * 7 * 86_400, "week") == []


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Five days with a busy evening and an empty night, and three bursts."""
    random, posts = random_module.Random(2), []

    def add(hour, count, text, author=1, **more):
        for _ in range(count):
            when = START + timedelta(hours=hour, seconds=random.randrange(3600))
            spelled = when.strftime("%a %b %d %H:%M:%S +0000 %Y")
            posts.append(tweet(len(posts) + 1, author, text, created_at=spelled, **more))

    for hour in range(6, 120):
        add(hour, {18: 30, 19: 30}.get(hour % 24, 4 * (hour % 24 > 5)), "coffee and the weather")
    add(34, 40, "the volcano erupts @ann", 2)
    add(35, 59, "volcano ash and coffee", 2)
    add(35, 1, "volcano", 2, favorite_count=900)
    add(75, 45, "", retweeted_status=tweet(9000, 3, "a comet tonight"))
    add(106, 35, "RT @cy: strike called")
    posts.append(tweet(8000, created_at=None))
    folder = tmp_path_factory.mktemp("spikes")
    postcrunch.open(source := jsonl(folder / "posts.json", posts)).ingest(folder / "store")
    liked = next(x["id_str"] for x in posts if "favorite_count" in x)
    strike = min((x for x in posts if "strike" in x["text"]), key=lambda x: x["created_at"])

    def row(peak, count, expected, words, id, first=None):
        times = [(START + timedelta(hours=x)).isoformat() for x in (peak, first or peak)]
        found = {"period": times[0], "posts": count, "expected": expected, "words": words}
        return found | {"top_post_id": id, "first_period": times[1], "last_period": times[0]}

    rows = [
        row(35, 64, 4, ["ash", "volcano", "coffee"], liked, 34),
        row(75, 45, 0, ["comet", "tonight"], "9000"),
        row(106, 39, 4, ["called", "strike"], strike["id_str"]),
    ]
    return source, folder / "store", rows


@pytest.mark.parametrize("where", [0, 1])
def test_each_burst_has_its_words_and_its_post(planted, where):
    dataset = postcrunch.open(planted[where], chunk_size=20_000)
    assert dataset.spikes().to_pylist() == planted[2]
    assert dataset.notes == ["1 post has no time, and is in no period"]


def test_top_cuts_the_list_and_says_so(planted):
    dataset = postcrunch.open(planted[0])
    assert dataset.spikes(top=1).to_pylist() == planted[2][:1]
    assert "1 of 3 spikes are shown: --top 0 shows all" in dataset.notes


def test_groups_have_their_own_baselines_and_periods_follow_the_zone(planted):
    dataset = postcrunch.open(planted[0], tz="Asia/Tokyo")
    rows = dataset.spikes(group={"two": "from:2", "calm": "weather", "none": "zzz"}).to_pylist()
    assert [(x["group"], x["period"], x["posts"], x["expected"]) for x in rows] == [
        ("two", "2021-03-02T20:00:00+09:00", 60, 0)
    ]


def test_too_few_periods_are_said_to_be(planted):
    dataset = postcrunch.open(planted[0])
    assert not dataset.spikes(by="month") and "at least 5 periods" in dataset.notes[0]
    assert not dataset.spikes(query="zzz")


@pytest.mark.slow
def test_two_ranks_find_the_same(planted):
    done = launch(2, *COMMAND, "spikes", planted[0], "--chunk-size=20000", "--format=json")
    assert json.loads(done.stdout) == planted[2]
