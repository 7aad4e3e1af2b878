"""What every page has: streaming, a checked address, chips, groups, whole lists and downloads."""

import codecs
import csv
import html
import io
import re
import threading
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import openpyxl
import pyarrow as pa
import pytest
from clients import client_of
from helpers import jsonl, tweet
from sites import PAGES, elements, total_on

import postcrunch
from postcrunch.analyses.timeline import Timeline
from postcrunch.errors import LimitError
from postcrunch.options.declaration import declared
from postcrunch.options.shared import Options
from postcrunch.output import workbooks
from postcrunch.output.reply import Reply
from postcrunch.pages.frame import render
from postcrunch.pages.frame.cards import Facts, Share
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import Links
from postcrunch.pages.parts import timeline
from postcrunch.web.pages import visit_of
from postcrunch.web.site import Site

FIRST_ID, COUNT = 1450000000000000001, 120


def tags_of(number):
    return [f"own{number}", *(f"by{x}" for x in (2, 3) if number % x == 0)]


def post(number):
    """Each has an author and a tag of its own, and all have one link."""
    entities = {
        "hashtags": [{"text": x} for x in tags_of(number)],
        "urls": [{"expanded_url": "https://example.org/"}],
    }
    text = "=1+1 café" if number % 4 else "tea"
    found = tweet(FIRST_ID + number, number + 1, text, entities=entities)
    return found | {"lang": "de" if number % 5 else "fr"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    postcrunch.open(jsonl(folder / "a.jsonl", map(post, range(COUNT)))).ingest(folder / "store")
    return Site([str(folder / "store")])


@pytest.fixture(scope="module")
def client(site):
    return client_of(site)


def link(page, text):
    """The address of the first link with this label or text."""
    found = re.search(rf'href="([^"]*)"[^>]*(aria-label="{text}"|>{text}<)', page)
    return html.unescape(found[1])


def rows_of(page):
    return re.findall(r'<tr[^>]*><td[^>]*>.*?<bdi>(.*?)</bdi>.*?data-posts="(\d+)"', page)


def test_a_card_does_not_wait_for_later_ones_and_one_may_fail():
    made, second_is_sent = [], threading.Event()

    def section(title):
        def make(_):
            assert title != "Third" or second_is_sent.wait(30)
            made.append(title)
            if title == "Second":
                raise LimitError("it took <too> long")
            return Facts(title)

        return Section(title, make)

    page = Page("Test", "", list(map(section, ("First", "Second", "Third"))))
    pieces = render.stream(page, visit_of(Site([]), "/"), Route("/", lambda _: page), navigation={})
    assert 'type="search"' in next(pieces) and not made
    cards = (piece for piece in pieces if "<h2>" in piece)
    assert "First</h2>" in next(cards) and made == ["First"]
    assert "Second</h2>" in (second := next(cards)) and "it took &lt;too&gt; long" in second
    second_is_sent.set()
    assert "Third</h2>" in next(cards) and made == ["First", "Second", "Third"]


@pytest.mark.parametrize("route", PAGES.values(), ids=PAGES)
def test_no_page_ignores_a_parameter(client, route):
    response = client.get(route.path, params={**route.example, "lang": "de", "qery": "tea"})
    assert response.status_code == 422 and "Did you mean &#34;query" in response.text
    instead = link(response.text, "Show the page without “qery”")
    assert "lang=de" in instead and "qery" not in instead and "data-posts" not in response.text


@pytest.mark.parametrize(
    "bad",
    [
        *("/?since=soon", "/?tz=Mars", "/?no_reposts=perhaps", "/?by=decade", "/?month=2021-02"),
        *("/?group=a=(b", "/?group=a", "/?group_by=text", "/?within=a", "/?list=none", "/?page=2"),
        *("/?query=a&query=b", "/posts?period=noon", "/posts?poster=ann", "/posts?topic=tea"),
        *("/posts?sort=luck", "/trends?month=May", "/places?cell_size=big", "/?self=1"),
        *("/?query=form:jack", "/?group=a=form:jack", "/network?kind=x", "/words?ngram=x"),
    ],
)
def test_a_malformed_parameter_is_refused_with_a_way_on(client, bad):
    response = client.get(f"{bad}&lang=de")
    assert response.status_code == 422 and not re.search(r"[ >]--[a-z]", response.text)
    assert link(response.text, "Show the page without [^<]*") == f"{bad.partition('?')[0]}?lang=de"


def test_a_bad_group_costs_no_other_and_stays_to_be_mended(client):
    page = client.get("/?group=a=tea&group_name=b&group_query=(coffee").text
    assert link(page, "Show the page without this group") == "/?group=a%3Dtea"
    assert 'name="group_query" value="(coffee"' in page and "b=(coffee" not in page


def test_chips_are_words_and_each_removes_itself(client):
    page = client.get("/posts?lang=de&lang=fr&poster=twitter:3&since=2020-01-02&no_reposts=1").text
    chips = {
        x["aria-label"]: x["href"] for x in elements(page, "a") if "removable" in x.get("class", "")
    }
    words = "In German", "In French", "By @user_3", "From 2 Jan 2020", "Without reposts"
    assert set(chips) == {f"Remove: {x}" for x in words}
    assert (
        chips["Remove: In German"]
        == "/posts?lang=fr&poster=twitter%3A3&since=2020-01-02&no_reposts=1"
    )
    assert link(page, "Clear all") == "/posts"


@pytest.mark.slow
def test_a_list_says_its_size_and_opens_whole(client):
    expected = Counter(f"#{tag}" for number in range(COUNT) for tag in tags_of(number))
    overview = client.get("/").text
    assert f"10 of {len(expected)}" in overview and f"10 of {COUNT}" in overview
    first = client.get(link(overview, "Show all: Top tags")).text
    second = client.get(link(first, "Next")).text
    assert f"101–{len(expected)} of {len(expected)}" in second
    assert sorted(rows_of(first) + rows_of(second)) == sorted(
        (x, str(y)) for x, y in expected.items()
    )


@pytest.mark.slow
def test_a_tags_links_count_only_its_posts_and_their_chips_open_whole(client):
    others = Counter(
        f"#{x}" for number in range(0, COUNT, 3) for x in tags_of(number) if x != "by3"
    )
    page = client.get("/tags?tag=by3").text
    assert ("https://example.org/", str(COUNT // 3)) in rows_of(page)
    whole = client.get(link(page, f"3 of {len(others)}")).text
    assert dict(rows_of(whole)) == {x: str(y) for x, y in others.items()}


@pytest.mark.slow
def test_groups_hold_together_with_the_search(client):
    page = client.get("/?query=tea OR none&group_by=lang&list=top-tags.top-tags").text
    panels = re.findall(r'(?s)<section class="series\d">.*?<bdi>(.*?)</bdi>(.*?)</section>', page)
    assert [name for name, _ in panels] == ["German", "French"]
    for (name, panel), is_french in zip(panels, (False, True), strict=True):
        numbers = [x for x in range(0, COUNT, 4) if (x % 5 == 0) == is_french]
        expected = Counter(f"#{tag}" for x in numbers for tag in tags_of(x))
        assert dict(rows_of(panel)) == {x: str(y) for x, y in expected.items()}, name
        count = next(x for x in elements(panel, "a") if "data-posts" in x)
        assert total_on(client.get(count["href"]).text) == len(numbers)


@pytest.mark.slow
def test_a_download_has_every_row_and_suits_excel(client):
    page, ids = client.get("/posts?page=2").text, {str(FIRST_ID + x) for x in range(COUNT)}
    text = client.get(link(page, "Download Posts as CSV")).content
    rows = list(csv.DictReader(io.StringIO(text.decode("utf-8-sig"))))
    assert text.startswith(codecs.BOM_UTF8) and {x["id"] for x in rows} == ids
    assert {x["text"] for x in rows} == {"'=1+1 café", "tea"}
    book = openpyxl.load_workbook(
        io.BytesIO(client.get(link(page, "Download Posts as Excel")).content)
    )
    columns = {x[0].value: x[1:] for x in book.active.columns}
    assert {x.value for x in columns["id"]} == ids
    assert {(x.data_type, x.value) for x in columns["text"]} == {("s", "=1+1 café"), ("s", "tea")}
    assert client.get("/download/tags.csv?qery=tea").status_code == 422


@pytest.mark.parametrize("command", ["posts", "tags"])
def test_a_list_too_long_for_a_sheet_is_refused_before_it_is_written(client, monkeypatch, command):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", COUNT - 1)
    monkeypatch.setattr(workbooks, "_write_cell", None)
    response = client.get(f"/download/{command}.xlsx")
    assert response.status_code == 422 and "sheet holds 119 rows" in response.text


def chart_of(periods, by, zone="UTC"):
    table = pa.table({"period": periods, "posts": [1] * len(periods)})
    reply = Reply("timeline", table, total=len(table), asked={"by": by})
    reply.options = declared(Timeline)
    return timeline.timeline(reply, Links(Options(tz=zone)))


@pytest.mark.parametrize(
    ("by", "periods", "hours"),
    [
        ("day", ["2021-03-13", "2021-03-14", "2021-03-17"], [0, 24, 24, 47, 95, 119]),
        ("day", ["2021-11-07", "2021-11-08"], [0, 25, 25, 49]),
        ("hour", ["2021-11-07T01:00:00-04:00", "2021-11-07T01:00:00-05:00"], [0, 1, 1, 2]),
        ("month", ["2021-02-01", "2021-05-01"], [0, 28 * 24, 89 * 24 - 1, 120 * 24 - 1]),
    ],
)
def test_bars_have_the_widths_of_their_periods(by, periods, hours):
    drawing = chart_of(periods, by, "America/New_York").drawing()
    edges = [x for period in drawing.data["periods"] for x in period[:2]]
    assert edges == [round(timeline.WIDTH * x / hours[-1]) for x in hours]
    bars = re.findall(r"M(\d+) \d+v-\d+h(\d+)", drawing.paths[0])
    for (left, width), start, end in zip(bars, edges[::2], edges[1::2], strict=True):
        assert int(left) - start == pytest.approx(end - int(left) - int(width), abs=2)


def test_an_axis_is_labelled_on_the_zones_clock_over_any_span():
    chart = chart_of(["2021-03-13", "2021-03-16"], "day", "America/New_York")
    start = datetime(2021, 3, 13, tzinfo=ZoneInfo("America/New_York")).timestamp()
    noon = next(at for at, label in chart.drawing().times if label == "15 Mar")
    assert noon == pytest.approx((1615824000 - start) / (95 * 3600))  # 16:00 UTC
    assert chart_of(["2021-03-15"], "week").drawing().times == [(0.5, "Week of 15 Mar 2021")]
    assert (
        2 < len(chart_of(["0001-01-01", "9999-01-01"], "year", "Asia/Tokyo").drawing().times) < 10
    )


def test_a_mark_stands_over_its_period_and_keeps_its_number():
    chart = chart_of(["2021-01-01", "2021-01-04"], "day")
    chart.marks = [timeline.Mark("2020-01-01", "Not drawn"), timeline.Mark("2021-01-04", "<b>")]
    [(place, number, _)] = chart.drawing().marks
    assert (set(re.findall(r"[\d.]+%", place)), number) == ({"87.50%", "100%"}, 2)
    assert 'aria-label="&lt;b&gt;">2</a>' in render.drawn(chart, None)


def test_a_share_is_never_rounded_to_none_or_all():
    shown = [Share(x).text for x in (0, 0.0001, 0.0006, 0.5, 0.9994, 0.9999, 1)]
    assert shown == ["0.0%", "<0.1%", "0.1%", "50.0%", "99.9%", ">99.9%", "100.0%"]
