"""What rises and what only seems to, in posts that are made to have a known answer."""

import itertools
import random
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from trend_rules import fisher

import postcrunch
from postcrunch.analyses.trends import significance

USUAL = "flight", "seat", "gate", "bag", "meal"
_ids = itertools.count(1)


def posts(month, count, topics=USUAL, authors=None, days=range(1, 29), text="", **more):
    """Spread evenly over the topics, the days and the authors. With none, each has its own."""
    each = zip(range(count), *map(itertools.cycle, (topics, days, authors or [0])), strict=False)
    return [
        {
            "id": (id := str(next(_ids))),
            "author_handle": author if authors else f"user_{id}",
            "created_at": f"2021-{month:02}-{day:02}T10:00:00Z",
            "text": f"{text}@brand the {topic} is here #{topic}",
            "lang": "en",
            **more,
        }
        for _, topic, day, author in each
    ]


def report(*lists, **options):
    table = pa.Table.from_pylist([post for some in lists for post in some])
    asked = options or {"month": "2021-02"}
    return postcrunch.open(table).trends("brand", **asked).to_pylist()[0]


def risen(found):
    topics = [x["topic"] for x in found["rising_topics"]]
    assert topics == [x["tag"] for x in found["rising_hashtags"]]
    return topics


def test_more_posts_of_the_same_are_no_trend():
    found = report(posts(1, 100), posts(2, 1000))
    assert (found["compared"], risen(found)) == (True, [])


def test_a_share_rises_while_its_posts_fall():
    found = report(posts(1, 940), posts(1, 60, ["refund"]), posts(2, 60), posts(2, 40, ["refund"]))
    [row] = found["rising_topics"]
    assert (row["topic"], row["posts"], row["before"]) == ("refund", 40, 60)
    assert (row["share"], row["share_before"]) == (0.4, 0.06)
    assert row["p_value"] == pytest.approx(float(fisher(40, 100, 60, 1000)))


def test_a_few_posts_are_no_trend():
    assert risen(report(posts(1, 200), posts(2, 200), posts(2, 4, ["refund"]))) == []


def test_neither_one_account_nor_one_post_makes_a_trend_or_hides_one():
    spam = posts(2, 150, ["coin"], ["spammer"])
    viral = posts(2, 1, ["kitten"]) + posts(2, 150, ["kitten"], text="RT @ann: ")
    real = posts(2, 40, ["refund"]) + posts(2, 60, ["refund"], ["loud"])
    assert risen(report(posts(1, 300), posts(2, 300), spam, viral, real)) == ["refund"]


def test_the_end_of_spam_lifts_nothing():
    assert risen(report(posts(1, 300), posts(1, 900, ["coin"], ["spammer"]), posts(2, 300))) == []


def test_a_few_accounts_that_write_everything_can_make_a_trend():
    panel = [f"member_{x}" for x in range(7)]
    usual = (posts(month, 700, authors=panel) for month in (1, 2))
    budget = posts(1, 7, ["budget"], panel), posts(2, 140, ["budget"], panel)
    assert risen(report(*usual, *budget)) == ["budget"]


def test_posts_with_no_author_each_count():
    lists = posts(1, 100, authors=[None]), posts(2, 100, [*USUAL, "refund"], [None])
    assert risen(report(*lists)) == ["refund"]


def test_fewer_posts_in_other_languages_lift_no_topic():
    found = report(posts(1, 200), posts(1, 800, lang="fr"), posts(2, 200))
    assert found["rising_topics"] == []


@pytest.mark.slow
def test_chance_seldom_lifts_any_of_many_topics():
    rng, alarms = random.Random(3), 0
    tags = [f"t{x}" for x in range(150)]
    for _ in range(10):
        months = (posts(month, 1500, rng.choices(tags, k=1500)) for month in (1, 2))
        alarms += bool(report(*months)["rising_hashtags"])
    assert alarms <= 1


@pytest.mark.parametrize(
    ("before", "options", "compared", "said"),
    [
        ([], {}, False, "no posts in the period before"),
        ([30, 31], {}, False, "span only 2 of the 31 days of the period before"),
        (range(11, 32), {}, True, "span only 21 of the 31 days of that period"),
        (range(1, 32), {"since": "2021-02-01"}, False, "only --month"),
        (range(1, 32), {"top": 3}, False, "only --month"),
        (range(1, 32), {"month": "2021-03"}, False, "no posts in the period"),
    ],
)
def test_a_report_says_what_it_does_not_compare(before, options, compared, said):
    found = report(posts(1, 100, days=before), posts(2, 100, ["refund", "seat"]), **options)
    assert said in found["comparison"]
    assert (found["compared"], "refund" in risen(found)) == (compared, compared)


def test_coverage_is_the_input_s_and_not_the_subject_s():
    others = [x | {"text": "hello"} for x in posts(1, 31, days=range(1, 32))]
    found = report(others, posts(1, 50, days=[31]), posts(2, 50, ["refund"]))
    assert (found["coverage_before"], risen(found)) == (1, ["refund"])


def test_a_short_period_is_measured_in_hours():
    start = datetime(2021, 2, 1, 21)
    times = (f"{start + timedelta(hours=x):%Y-%m-%dT%H:%M:%SZ}" for x in range(27))
    timed = [x | {"created_at": y} for x, y in zip(posts(2, 27), times, strict=True)]
    found = report(timed, since="2021-02-02", until="2021-02-03")
    assert "3 of the 24 hours" in found["comparison"]


def test_fisher_s_test_is_exact():
    rng = random.Random(1)
    sizes = [(rng.randrange(10**x), rng.randrange(10**x)) for x in (1, 2, 3) for _ in range(40)]
    tables = [(rng.randint(0, x), x, rng.randint(0, y), y) for x, y in sizes]
    tables += [(0, 0, 0, 0), (30, 10**7, 5, 10**7), (900, 1000, 0, 1000), (0, 1000, 900, 1000)]
    found = significance.fisher(*np.array(tables).T.copy())
    assert found.tolist() == pytest.approx([float(fisher(*x)) for x in tables], 1e-9, 1e-280)


def test_each_family_has_its_own_discoveries():
    chances, families = np.array([0.03, 0.001, 0.024, 0.3, 0.02, 0.02]), [0, 0, 0, 0, 1, 2]
    found = significance.discoveries(chances, np.array(families), np.array([4, 3, 2]))
    assert found.tolist() == [True, True, True, False, False, True]
