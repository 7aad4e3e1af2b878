"""The pages of accounts, posts, tags, domains and communities, and the questions behind them."""

import re
from collections import Counter

import pyarrow as pa
import pytest
from clients import client_of, client_on, site_on, words_on
from helpers import dump, jsonl, tweet
from sites import elements, total_on

import postcrunch
from postcrunch.model.terms import column_for, searchable
from postcrunch.pages.parts.marking import Marker
from postcrunch.text.search import Search


def answer(id, author, text, parent):
    return tweet(id, author, text, in_reply_to_status_id_str=str(parent))


def linking(id, *urls):
    return tweet(id, 9, entities={"urls": [{"expanded_url": x} for x in urls]})


ROOT = tweet(1, 1, "I love this wonderful ferry")
SHY = tweet(6, user={"id_str": "66", "screen_name": "shy", "protected": True}, text="hush")
RECORDS = [
    ROOT,
    answer(2, 2, "Which Straße is it on?", 1) | {"created_at": "Wed Oct 20 10:00:00 +0000 2021"},
    answer(3, 1, "The last", 2) | {"created_at": "Wed Oct 20 10:05:00 +0000 2021"},
    answer(4, 3, "Me too", 99),
    tweet(5, 4, "RT @user_1: " + ROOT["text"], retweeted_status=ROOT),
    SHY,
    answer(7, 2, "Quite so, @ghost", 6),
    tweet(8, 5, "Look", quoted_status_id_str="1", is_quote_status=True),
    tweet(9, 4, "RT @user_7: gone", retweeted_status=tweet(98, 7, "gone")),
    linking(10, "https://news.bbc.co.uk/a", "https://ann.github.io/"),
    linking(11, "http://BBC.co.uk/b", "https://github.io/"),
    linking(12, "https://example.org/bbc.co.uk"),
    *(answer(id, 8, f"turn {id}", id - 1) for id in range(201, 261)),
]
TABLE = (
    "id,username,text,permalink,community\n"
    'a,Ann,first,javascript:alert(1),"The ""Quay"""\n'
    'b,ann,second,https://example.org/b,"the ""quay"""\n'
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("things")
    (folder / "b.csv").write_text(TABLE)
    postcrunch.open(jsonl(folder / "a.jsonl", RECORDS), folder / "b.csv").ingest(folder / "store")
    return str(folder / "store")


@pytest.fixture(scope="module")
def get(store):
    client = client_of(site_on(store, is_shared=True))

    def get(address):
        response = client.get(address)
        assert response.status_code == 200 and "could not be shown" not in response.text
        return response.text

    return get


def posts_on(page):
    return [words_on(x) for x in re.findall(r"(?s)<article.*?</article>", page)]


@pytest.mark.slow
def test_a_post_has_a_parent_that_the_search_leaves_out(get):
    page = get("/posts?query=strasse&tz=Asia/Tokyo")
    [post] = posts_on(page)
    assert "Replying to @user_1 Open I love this wonderful ferry" in post
    assert "20 Oct 2021, 19:00 JST" in post and "Which <mark>Straße</mark> is" in page


@pytest.mark.slow
def test_a_private_parent_is_as_one_that_was_never_collected(get):
    private, absent = posts_on(get("/posts?query=quite OR too"))
    assert all("Replying to a post It is not here" in x for x in (private, absent))
    assert "hush" not in private + absent + get("/post?id=twitter:6") + get("/post?id=twitter:7")


@pytest.mark.slow
def test_an_account_reached_by_id_is_titled_by_its_handle_if_that_may_be_shown(get):
    pages = [get(f"/account?who=twitter:{x}") for x in (1, 7, 66)]
    titles = [words_on(re.search("<h1>.*</h1>", x)[0]) for x in pages]
    assert titles == ["@user_1", "@user_7", "Account 66 on X (Twitter)"]


@pytest.mark.slow
def test_a_repost_is_credited_to_its_originals_author(get):
    present, absent = posts_on(get("/posts?query=is:repost"))
    assert re.match(r"Reposted by @user_4 .* @user_1 .* Positive I love this", present)
    assert re.match(r"Reposted by @user_4 .* @user_7 Open the post .*gone", absent)
    assert "what its first repost says" in get("/post?id=twitter:98")


@pytest.mark.slow
def test_the_reposts_of_an_original_with_no_id_open(tmp_path):
    texts = "RT @Eve: a & b", "RT @eve: a & b", "RT @eve: other", "RT @bo: a & b"
    (tmp_path / "a.csv").write_text(
        "id,text\n" + "".join(f"{x},{y}\n" for x, y in enumerate(texts))
    )
    postcrunch.open(tmp_path / "a.csv").ingest(tmp_path / "store")
    client = client_on(tmp_path / "store")
    counts = elements(client.get("/?list=most-reposted.most-reposted").text, "a")
    pages = {x["href"]: x["data-posts"] for x in counts if "data-posts" in x}
    assert list(pages.values()) == ["2", "1", "1"]
    assert [total_on(client.get(x).text) for x in pages] == [2, 1, 1]


@pytest.mark.slow
def test_a_post_stands_in_its_thread_with_its_reposts_and_quotes(get):
    page = get("/post?id=twitter:1")
    assert re.findall(r"--depth:(\d+)", page) == ["0", "1", "2"]
    assert "@user_4" in page.partition("Reposted by")[2]
    assert "Look" in posts_on(page.partition("<h2>Quotes")[2])[0]
    assert "A post is missing here" in get("/post?id=twitter:4")


@pytest.mark.slow
def test_a_long_thread_opens_at_the_posts_page(get):
    later, first = get("/post?id=twitter:255"), get("/post?id=twitter:255&page=1")
    assert "51–61 of 61" in later and "55 replies deep" in later and "1–50 of 61" in first
    listed = posts_on(first)[1:] + posts_on(later)[1:]
    assert [int(re.findall(r"turn (\d+)", x)[-1]) for x in listed] == list(range(201, 261))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("/account?who=twitter:1", "Half of those within 5 minutes"),
        ("/account?who=other:@ANN", "Posts 2 "),
        ("/account?who=twitter:ghost", "Posts to it"),
        ("/account?who=twitter:7", "Hears from"),
        ("/account?who=twitter:1&author=user_1&author=user_2", "Posts 2 "),
        ("/domain?name=bbc.co.uk&domain=github.io", "Posts 1 "),
        ("/community?name=THE %22QUAY%22&on=other", "Posts 2 "),
    ],
)
def test_a_things_page_is_about_it_and_each_count_opens(get, address, expected):
    page = get(address)
    assert expected in words_on(page) and 'href="javascript' not in page
    counts = {x["href"]: int(x["data-posts"]) for x in elements(page, "a") if "data-posts" in x}
    assert counts and {x: total_on(get(x)) for x in counts} == counts


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("domain:bbc.co.uk", ["10", "11"]),
        ("domain:github.io", ["11"]),
        ("has:links -domain:www.bbc.co.uk", ["12"]),
    ],
)
def test_a_domain_is_what_can_be_registered(tmp_path, query, ids):
    dataset = postcrunch.open(jsonl(tmp_path / "a.jsonl", RECORDS))
    assert dataset.posts(query=query)["id"].to_pylist() == ids


@pytest.mark.slow
@pytest.mark.parametrize(("direction", "own", "other"), [("out", 0, 1), ("in", 1, 0)])
def test_contacts_are_an_accounts_edges(tmp_path, direction, own, other):
    dataset, expected = postcrunch.open(dump(tmp_path / "a.json", count=400)), Counter()
    for x in dataset.edges().to_pylist():
        ends = (x["source_handle"], x["source_id"]), (x["target_handle"], x["target_id"])
        if ends[own][0] == "example_air" != ends[other][0]:
            expected[ends[other][1], x["kind"]] = x["count"]
    rows = dataset.contacts("example_air", direction, top=0).to_pylist()
    ways = "mentions", "replies", "reposts", "quotes"
    assert expected and {(x["id"], y): x[y] for x in rows for y in ways if x[y]} == expected


@pytest.mark.slow
def test_a_few_posts_have_the_tones_that_all_have(store):
    posts = postcrunch.open(store).posts
    every = posts(fields="id,tone,tone_score").to_pylist()
    few = posts(id=["twitter:1", "3", "b"], fields="id,tone,tone_score").to_pylist()
    assert len(few) == 3 and few == [x for x in every if x["id"] in ("1", "3", "b")]


def test_a_text_is_marked_if_the_search_finds_it(random):
    parts = (
        *["ab", "AB", "abc", "ß", "ss", "東京", "😀", "don’t", "_", ",", "https://a.b/ab"],
        " ",
        " ",
    )
    texts = ["".join(random.choices(parts, k=random.randrange(6))) for _ in range(400)]
    for term in "ab", "ab*", "ab ss", "東京", "😀", "don't":
        [found], mark = Search([column_for([term])])(pa.array(texts)), Marker([term])
        for text, is_found in zip(texts, found, strict=True):
            marked = [searchable(x.text) for x in mark(text) if x.is_marked]
            assert bool(marked) == is_found, (term, text)
            assert all(x.startswith(term[:2]) for x in marked)
            assert "".join(x.text for x in mark(text)) == text
