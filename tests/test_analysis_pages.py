"""Spikes, Words, Tone, Network, Coordination and Trends, on posts with all of these planted."""

import html
import io
import itertools
import json
import re
from collections import Counter
from datetime import datetime, timedelta

import networkx as nx
import pytest
from clients import client_on, words_on
from helpers import jsonl, tweet
from sites import elements, total_on

import postcrunch
from postcrunch.pages.parts import graph_layout

pytestmark = pytest.mark.slow
START, CAMPS, RING = datetime(2021, 1, 1, 12), (range(1, 13), range(21, 29)), (41, 42, 43)
PRAISE = "good great lovely new old cheap warm soft clean wide blue red small large".split()  # noqa: SIM905


def posts():
    ids = itertools.count(1)

    def post(author, text, day, *named, seconds=0, **more):
        when = f"{START + timedelta(day, seconds):%a %b %d %H:%M:%S +0000 %Y}"
        entities = {"user_mentions": [{"screen_name": x} for x in named]}
        found = tweet(next(ids), author, text, entities=entities, lang="en")
        return found | {"created_at": when} | more

    for camp, text in zip(CAMPS, ("I love the kelp", "I hate this awful fog"), strict=True):
        for day, (one, other) in enumerate(itertools.combinations(camp, 2)):
            yield post(other, text, day % 59, f"user_{one}", seconds=300 * other)
    yield post(1, "die Katze won't go", 3, "user_21", lang="de")
    yield post(2, "never die, we won", 4)
    yield post(2, "北京大学", 5, lang="zh")
    yield from (post(100 + x, "earthquake here", 20, seconds=100 * x) for x in range(60))
    for day, member in itertools.product((1, 2, 3), RING):
        yield post(member, f"buy coin{day}", day, seconds=member)
    for day, word in enumerate(PRAISE * 2):  # in February, when little else is said
        yield post(200 + day, f"The seat was {word}", 31 + day % 20, "air", seconds=100 * day)
    yield post(300, "Lost my bag", 40, "air_help")
    yield post(301, "Lost my bag again", 41, "air", "air_help")


def client_for(folder, source):
    postcrunch.open(source).ingest(folder / "store")
    return client_on(folder / "store")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return jsonl(tmp_path_factory.mktemp("planted") / "a.jsonl", posts())


@pytest.fixture(scope="module")
def get(source):
    client = client_for(source.parent, source)

    def get(address):
        response = client.get(address)
        assert response.status_code == 200 and not re.search(
            r'class="card [^"]*failed', response.text
        )
        return response.text

    return get


def card(page, title):
    return page.partition(f"<h2>{title}</h2>")[2].partition("<h2>")[0]


def counts(page):
    return [(x["href"], int(x["data-posts"])) for x in elements(page, "a") if "data-posts" in x]


def link(page, text):
    found = re.search(rf'href="([^"]*)"[^>]*(aria-label="{text}"|>(<bdi>)?{text}<)', page)
    return html.unescape(found[1])


def test_a_spike_is_marked_says_what_it_was_about_and_opens(get):
    page, day = get("/"), [x for x in posts() if "Jan 21" in x["created_at"]]
    [mark] = elements(page.partition('class="marks"')[2].partition("</div>")[0], "a")
    assert mark["title"].startswith(f"21 Jan 2021: {len(day)} posts about earthquake")
    assert total_on(get(mark["href"])) == len(day)
    assert total_on(get(link(card(page, "Spikes"), "earthquake"))) == 60


def test_a_word_opens_the_posts_that_counted_and_not_all_that_a_search_finds(source):
    data = postcrunch.open(source)
    for word, ngram in ("die", 1), ("won't", 1), ("buy coin1", 2), ("北京", 1), ("北京大", 2):
        [row] = [x for x in data.words(ngram=ngram, top=0).to_pylist() if x["word"] == word]
        assert len(data.posts(has_word=word)) == row["posts"]
    assert (len(data.posts(has_word="DIE")), len(data.posts(query="die"))) == (1, 2)


@pytest.mark.parametrize(
    ("asked", "first", "others"),
    [
        ("query=kelp OR die", "kelp 66 0", lambda x: not re.search("kelp|die", x)),
        ("query=bag&against=again OR seat", "bag 2 1", lambda x: re.search("again|seat", x)),
        ("query=love OR hate&within=a=fog", "awful 28 0", lambda x: "love " in x),
    ],
)
def test_words_set_posts_apart_from_the_other_side(get, asked, first, others):
    apart = card(get(f"/words?{asked}"), "What sets these posts apart")
    size = sum(bool(others(x["text"])) for x in posts())
    assert f"As common {first}" in words_on(apart) and f"other side has {size} posts" in words_on(
        apart
    )
    assert all(total_on(get(href)) == count for href, count in counts(apart)[:2])


def test_tones_are_shared_out_stacked_and_ranked(get, source):
    judged = postcrunch.open(source).sentiment().to_pylist()
    tones, page = Counter(x["tone"] for x in judged), get("/tone?by=month")
    shown = counts(card(page, "Tones"))
    assert [x for _, x in shown] == [tones[x] for x in ("negative", "neutral", "positive")]
    for href, count in shown[0], counts(card(page, "Tone over time"))[-1]:
        assert total_on(get(href)) == count
    heights = re.findall(r"M(\d+) [\d.]+v-([\d.]+)", page)
    for _, bar in itertools.groupby(sorted(heights), lambda x: x[0]):
        assert sum(float(x) for _, x in bar) == pytest.approx(1000, abs=0.2)
    least = min(x["tone_score"] for x in judged if x["tone"])
    assert heights and f"awful fog −{-least:.3f}" in words_on(card(page, "Most negative"))
    assert f"5 of {tones['negative']}" in words_on(card(page, "Most negative"))


def test_the_network_draws_each_camp_apart_and_is_taken_away_whole(get):
    page = get("/network?query=kelp OR fog OR Katze")
    places = {
        int(number): complex(int(x), int(y))
        for x, y, number in re.findall(r'cx="(\d+)" cy="(\d+)"[^>]*><title>@user_(\d+)', page)
    }
    assert "Drawn: 20 of 20 accounts, and the 95 ties among them" in page
    middles = [sum(places[x] for x in camp) / len(camp) for camp in CAMPS]
    for camp, own, other in zip(CAMPS, middles, middles[::-1], strict=True):
        assert all(abs(places[x] - own) < abs(places[x] - other) for x in camp)
    assert re.search("Cluster 1 12 accounts.* kelp .*Cluster 2 8 accounts.* fog ", words_on(page))
    for shown, members in (page, [*CAMPS[0], *CAMPS[1]]), (get(link(page, "8 accounts")), CAMPS[1]):
        graph = nx.read_gexf(io.StringIO(get(link(shown, "GEXF"))))
        assert {x for _, x in graph.nodes(data="label")} == {f"user_{x}" for x in members}
        assert shown.count(", in cluster ") == len(members)
    assert "post that it reposts.<" in get("/network?kind=reposts")


def test_leaders_with_no_ties_to_each_other_are_drawn_with_their_audiences(tmp_path):
    fans = [(star, fan) for star in range(310) for fan in range(12 if star < 5 else 2)]
    rows = (f"{at},fan{star}_{fan},@star{star} hi\n" for at, (star, fan) in enumerate(fans))
    (tmp_path / "a.csv").write_text("id,username,text\n" + "".join(rows))
    page = client_for(tmp_path, tmp_path / "a.csv").get("/network").text
    names = re.findall("<title>([^<]*), in cluster", page)
    ties = json.loads(html.unescape(re.search('data-ties="([^"]*)"', page)[1]))
    assert {x for tie in ties for x in tie} == set(range(len(names))) and len(names) > 290
    audiences = Counter(names[star] for _, star in ties)
    assert [audiences.pop(f"@star{x}") for x in range(5)] == [10] * 5
    assert set(audiences.values()) == {2}


@pytest.mark.parametrize("count", [1, 2, 300])
def test_a_layout_keeps_circles_apart_and_inside(count):
    clusters, radii = (
        tuple(x % 7 for x in range(count)),
        tuple(20 / (1 + x) ** 0.4 for x in range(count)),
    )
    ties = tuple((x, x // 2, 1 + x % 3) for x in range(1, count))
    places = graph_layout.places_of(clusters, radii, ties)
    assert places == graph_layout.places_of.__wrapped__(clusters, radii, ties)
    assert all(0 < x.real < graph_layout.WIDTH and 0 < x.imag < graph_layout.HEIGHT for x in places)
    for (one, own), (other, its) in itertools.combinations(zip(places, radii, strict=True), 2):
        assert abs(one - other) > own + its


def test_a_ring_is_listed_and_a_pair_opens_to_its_posts(get):
    page = get("/coordination?by=text&window_seconds=5&min_count=3")
    assert "no proof of intent" in page
    assert "3 6 @user_41 @user_42 @user_43" in words_on(card(page, "Groups that coincide"))
    assert [x for _, x in counts(page)] == [3] * 6
    behind = get(counts(page)[0][0])
    assert total_on(behind) == 3 and words_on(behind).count("@user_42 1 second later buy coin") == 3
    empty = words_on(card(get("/coordination?by=text&window_seconds=0"), "Pairs that coincide"))
    assert "Try a longer window" in empty and "--" not in empty


def test_trends_open_on_the_subjects_own_month_and_keep_it(get):
    page = get("/trends?handle=air")
    assert '"2021-02" selected' in page and counts(page)[0][1] == 29
    assert "month=2021-02" in link(page, "@user_1")
    assert link(card(page, "Mentioned with"), "@air_help") == "/account?who=%40air_help"
    empty = get("/trends?handle=air&month=2021-01")
    assert "No post mentions @air in January 2021" in empty
    assert counts(get(link(empty, "February 2021")))[0][1] == 29


def test_trends_take_a_brands_several_handles_and_so_do_its_rivals(get):
    href, count = counts(get("/trends?handle=@air, air_help"))[0]
    assert count == 30 == total_on(get(href))
    beside = card(get("/trends?handle=user_1&month=all&beside=air %2B air_help"), "Side by side")
    assert [(total_on(get(x)), y) for x, y in counts(beside)] == [(11, 11), (30, 30)]


def test_a_list_and_a_cloud_of_trends_say_their_size_and_open_whole(get, source):
    [whole] = postcrunch.open(source).trends("air", top=0).to_pylist()
    words, page = whole["topics"][0]["words"], get("/trends?handle=air")
    assert f"12 of {len(words)}" in card(page, "Topics") and "12 of 29" in card(
        page, "Mentioned by"
    )
    opened = get(link(page, "Show all: words about seat"))
    assert [x for _, x in counts(opened)] == [x["posts"] for x in words]
    assert len(counts(get(link(page, "Show all: Mentioned by")))) == 29


def test_trends_say_that_authors_are_unknown(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,@air bad seat\n2,@air late\n")
    page = client_for(tmp_path, tmp_path / "a.csv").get("/trends").text
    assert "does not say who wrote these posts" in card(page, "Mentioned by")


def test_trends_quote_a_replys_words_and_take_no_id_for_a_handle(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,author_id,created_at,text\n1,77,2021-02-03T10:00:00Z,@air @b @c @d bad seat\n"
    )
    page = client_for(tmp_path, tmp_path / "a.csv").get("/trends?handle=air").text
    assert "“@air … bad seat”" in words_on(page) and "Month before No data" in words_on(page)
    assert link(card(page, "Mentioned by"), "Account 77") == "/account?who=77"


def test_a_report_draws_the_same_cards(source, tmp_path):
    echoes = (tweet(900 + x, 41 + x % 2, retweeted_status=tweet(800 + x // 2)) for x in range(4))
    when = {"created_at": "Mon Jan 04 10:00:00 +0000 2021"}
    data = postcrunch.open(source, jsonl(tmp_path / "b.jsonl", (x | when for x in echoes)))
    data.report(tmp_path / "out", "spikes,words,network,coordination", "json", by="day")
    page = (tmp_path / "out" / "index.html").read_text()
    assert "21 Jan 2021" in card(page, "Spikes") and "kelp 66" in words_on(card(page, "Words"))
    assert re.search(r"Drawn: (\d+) of \1 ", page) and "no proof of intent" in page
