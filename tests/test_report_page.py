"""The page of a sent report: its subject, its groups, and downloads that are what they say."""

import base64
import html
import re

import pytest
from clients import words_on
from helpers import dump, jsonl, tweet
from sites import elements

import postcrunch
from postcrunch.library import answering, report


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Post N has the tag tN, and every third says "tea"."""

    def post(number):
        entities = {
            "hashtags": [{"text": f"t{number}"}],
            "user_mentions": [{"screen_name": "Shop"}],
        }
        found = tweet(number, number, "cake" if number % 3 else "tea", entities=entities)
        return found | {"created_at": "Sun Feb 14 10:00:00 +0000 2021"}

    return jsonl(tmp_path_factory.mktemp("sent") / "a.jsonl", map(post, range(1, 37)))


def page_of(source, out, only="tags", **options):
    postcrunch.open(source).report(out, only, **options)
    return html.unescape((out / "index.html").read_text())


def downloads(page):
    """The rows of each one that the page holds."""
    found = (x["href"].partition(",")[2] for x in elements(page, "a") if "download" in x)
    return [base64.b64decode(x).decode("utf-8-sig").splitlines()[1:] for x in found]


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({}, "Posts in a.jsonl"),
        ({"query": "tea", "month": "2021-02"}, "“tea”, February 2021"),
        ({"with_tag": "#t3", "since": "2021-02-03"}, "#t3, from 3 Feb 2021"),
        ({"group": {"Tea": "tea", "Cake": "cake"}}, "Tea and Cake compared"),
        ({"group_by": "lang"}, "Posts in a.jsonl, by language"),
        ({"only": "responses", "handle": "@Shop"}, "@Shop"),
        ({"query": "@shop", "pseudonymise": True}, "Chosen posts"),
        ({"only": "responses", "handle": "Shop", "pseudonymise": True}, r"@p\w{14}"),
    ],
)
def test_the_title_names_the_subject_and_the_methods_follow(source, tmp_path, options, title):
    page = page_of(source, tmp_path, **options)
    assert re.search(f"<h1><bdi>{title}</bdi>", page)
    assert (tmp_path / "methods.txt").read_text().strip() in page
    assert not (options.get("pseudonymise") and re.search(r"shop|a\.jsonl", page, re.I))


def test_groups_share_a_card_and_each_list_says_its_size_and_downloads_whole(source, tmp_path):
    page = page_of(source, tmp_path, group={"Tea": "tea", "None": "zzz", "Cake": "cake"})
    assert page.count("<h2>Top tags") == 1
    assert re.findall(r"<h3><bdi>(\w+)", page) == ["Tea", "None", "Cake"]
    assert re.findall(r"10 of \d+", page) == ["10 of 12", "10 of 24"]
    tea, cake = downloads(page)
    assert sorted(tea) == sorted(f"t{x},1" for x in range(3, 37, 3)) and len(cake) == 24


def test_a_list_too_long_to_hold_says_what_its_download_is(source, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "ROWS_IN_PAGE", 20)
    page = page_of(source, tmp_path, "tags,posts")
    assert "10 of 36" in page and "CSV of the first 10" in page
    assert "20 of 36" in page and re.search(r'href="posts.csv"[^>]*>All in posts.csv', page)


@pytest.mark.slow
def test_each_group_of_a_brands_report_has_its_own_totals(source, tmp_path):
    page = page_of(
        source, tmp_path, "trends", handle="shop", group={"T": "tea", "C": "cake"}, top=2
    )
    assert "first" not in page.partition("<main")[2].partition("Ledger</h2>")[0]
    assert re.findall(r">(2 of \d+)<", page) == ["2 of 12", "2 of 24"] * 2  # hashtags, authors
    assert {12, 24} <= set(map(len, downloads(page)))


@pytest.mark.slow
def test_every_ranking_knows_how_long_it_is_for_each_group(tmp_path):
    postcrunch.open(dump(tmp_path / "a", count=600)).ingest(store := str(tmp_path / "store"))
    grouped = {x: {} for x in ["authors", "mentions", "reposted", "edges", "threads", "links"]}
    grouped |= {"related": {"tag": "coffee"}, "responses": {"handle": "example_air", "by": "day"}}
    grouped |= {"timeline": {}}
    for name, own in (grouped | {"accounts": {}, "posts": {}, "topics": {}}).items():
        own |= {"group": {"a": "coffee", "b": "zzz", "c": "-coffee"}} if name in grouped else {}
        whole = postcrunch.open(store).ask(name, top=0, **own)
        reply = answering.reply((store,), name, own | {"top": 1}, 1000)
        assert reply.ranked == len(whole) > 1, name
        for group in "ac" * (name in grouped):
            size = whole["group"].to_pylist().count(group)
            assert (reply.of_group(group).ranked or 0) == size, name


def test_sentiment_gives_the_share_of_each_tone(tmp_path):
    texts = "I love this wonderful ferry", "I hate this awful fog", "I hate this terrible rain"
    source = jsonl(tmp_path / "a.jsonl", [tweet(x, x, y) for x, y in enumerate(texts, 1)])
    page = page_of(source, tmp_path / "out", "sentiment")
    said = words_on(page.partition("<h2>Tones</h2>")[2])
    assert "Negative 66.7% 2" in said and "Positive 33.3% 1" in said and "small model" in said
    assert len(downloads(page)[0]) == 3
    grouped = page_of(source, tmp_path / "two", "sentiment", group={"A": "love", "B": "hate"})
    assert re.findall(r"<b>([\d.]+)%", grouped) == ["0.0", "0.0", "100.0", "100.0", "0.0", "0.0"]


@pytest.mark.slow
@pytest.mark.parametrize("rows_in_page", [1000, 30])
def test_each_group_has_its_whole_network_drawn(source, tmp_path, monkeypatch, rows_in_page):
    monkeypatch.setattr(report, "ROWS_IN_PAGE", rows_in_page)
    page = page_of(source, tmp_path, "network", group={"T": "tea", "None": "zzz", "C": "cake"})
    drawn = re.findall(r"Drawn: (\d+) of (\d+)", page)
    assert drawn == [("13", "13"), ("25", "25")]
    assert page.count("<title>Another account") == (0 if rows_in_page > 38 else 8)
