"""Queries mean what regular expressions and plain Python say, wherever the posts are."""

import json
import random as random_module

import pyarrow as pa
import pytest
from helpers import COMMAND, cli, cli_json, dump, jsonl, tweet
from ranks import launch
from searching import WORDS, folded, posts_of, query_of, says, text_of

import postcrunch
from postcrunch.model import terms
from postcrunch.options.conditions import Scope
from postcrunch.options.query import conditions_of
from postcrunch.text.search import Search


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder, posts = tmp_path_factory.mktemp("query"), posts_of(random_module.Random(3), 300)
    source = jsonl(folder / "posts.json", posts + posts[:40])
    postcrunch.open(source, keep=["party", "rating"]).ingest(folder / "store")
    return posts, source, folder / "store"


def ids_of(dataset, query):
    return sorted(map(int, dataset.posts(query=query)["id"].to_pylist()))


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_finds_what_a_regular_expression_does(random, seed):
    texts = [None, "", *(text_of(random) for _ in range(300))]
    wanted = [
        [
            (random.choices(WORDS, k=random.choice([1, 1, 2, 3])), random.random() < 0.3)
            for _ in "ab"
        ]
        for _ in range(25)
    ]
    names = [terms.column_for(folded(" ".join(x)) + "*" * y for x, y in some) for some in wanted]
    found = Search(names)(pa.array(["cut off", *texts])[1:])
    assert found.tolist() == [[any(says(x, *y) for y in some) for x in texts] for some in wanted]
    assert 0.01 < found.mean() < 0.5


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        ("snp", ["#SNP", "SNP's", "the snp."], ["snps", "x_snp", "snp7", "https://t.co/snp"]),
        (
            '"lost bag"',
            ["Lost, BAG", "lost\n#bag"],
            ["lostbag", "lost my bag", "lost http://a bag"],
        ),
        ("“lost, bag*”", ["lost bags"], ["unlost bag"]),
        ("東京", ["私は東京都に", "http://t.co/x東京"], ["東 京"]),
        ("😀", ["so😀good"], ["😁"]),
        ("strasse", ["STRAẞE", "Straße"], ["strase"]),
        ("don't", ["Don’t"], ["dont"]),
        ("भारत", ["भारत में"], ["भारतीय"]),
    ],
)
def test_a_word(tmp_path, query, found, missed):
    source = jsonl(tmp_path / "a.json", [tweet(x, text=y) for x, y in enumerate(found + missed, 1)])
    assert ids_of(postcrunch.open(source), query) == list(range(1, len(found) + 1))


def test_a_text_that_triples_when_folded():
    assert Search([terms.column_for(["end"])])(pa.array(["ΐ" * 50 + " end"] * 99)).all()


@pytest.mark.parametrize("where", ["file", "store", "both"])
def test_generated_queries(collection, random, where):
    posts, source, store = collection
    sources = {"file": [source], "store": [store], "both": [store, source]}[where]
    queries = [query_of(random) for _ in range(40)]
    dataset = postcrunch.open(*sources, chunk_size=30_000)
    rows = dataset.count(group={str(at): text for at, (text, _) in enumerate(queries)})
    assert rows["posts"].to_pylist() == [sum(map(test, posts)) for _, test in queries]
    for text, test in queries[:3]:
        assert ids_of(dataset, text) == [int(x["id_str"]) for x in posts if test(x)], text


@pytest.mark.slow
def test_generated_queries_on_two_ranks(collection, random):
    posts, source, store = collection
    (narrow, passes), *queries = (query_of(random) for _ in range(20))
    flags = [f"--group={at}={text}" for at, (text, _) in enumerate(queries)]
    for given in (source, store):
        asked = "count", given, f"--query=-({narrow})", *flags, "--chunk-size=9999", "--format=json"
        rows = json.loads(launch(2, *COMMAND, *asked).stdout)
        left = [x for x in posts if not passes(x)]
        assert [x["posts"] for x in rows] == [sum(map(test, left)) for _, test in queries]


def test_ingest_stores_what_a_query_chooses(collection, tmp_path):
    posts, source, _ = collection
    (file := tmp_path / "query.txt").write_text("\ufeffbag\r\nOR rating:>=10")
    postcrunch.open(source, query_file=file).ingest(tmp_path / "store")
    wanted = [int(x["id_str"]) for x in posts if says(x["text"], ["bag"]) or x["rating"] == 10]
    assert ids_of(postcrunch.open(tmp_path / "store"), None) == wanted
    file.write_text("x")  # another query under the same name has not been read
    postcrunch.open(source, query_file=file).ingest(tmp_path / "store")
    assert len(ids_of(postcrunch.open(tmp_path / "store"), None)) == len(posts)


def test_posts_that_are_dropped_while_read_are_the_same(tmp_path):
    dataset = postcrunch.open(dump(tmp_path / "reddit.json", "reddit", 300))
    rows = dataset.posts().to_pylist()
    wanted = [x["id"] for x in rows if says(x["text"], ["coffee"]) and x["likes"] > 1]
    assert wanted and dataset.posts(query="coffee likes:>1")["id"].to_pylist() == wanted


def test_a_long_list_is_one_test(collection):
    posts, source, _ = collection
    query = " OR ".join(["bag", *(f"w{x}" for x in range(5000))])
    assert len(ids_of(postcrunch.open(source), query)) == sum(
        says(x["text"], ["bag"]) for x in posts
    )


@pytest.mark.parametrize("form", ["url:a{}", "@n{}*", "client:c{}*", "from:p{}:a"])
def test_a_long_list_is_not_folded_for_each_item(form):
    """Each use of the macro takes a millisecond to plan."""
    [condition] = conditions_of(" OR ".join(map(form.format, range(100))))
    assert condition.test(Scope()).count("fold(") < 5


def test_a_name_holds_only_on_its_own_platform(tmp_path):
    (source := tmp_path / "a.csv").write_text(
        "platform,id,text,username\nreddit,1,a,Ann\nreddit,2,a,Bob\ntiktok,3,a,Ann\ntiktok,4,a,Bob\n"
    )
    assert ids_of(postcrunch.open(source), "from:reddit:ann OR from:tiktok:BOB") == [1, 4]


def test_a_count_may_ask_what_is_public(tmp_path):
    """An account's later sighting makes its earlier post private."""
    shy = {"id_str": "1", "screen_name": "user_1", "protected": True}
    source = jsonl(tmp_path / "a.json", [tweet(1), tweet(2, user=shy), tweet(3, author=2)])
    postcrunch.open(source).ingest(store := tmp_path / "store")
    for given in (source, store):
        assert postcrunch.open(given).count(query="public:false")["posts"].to_pylist() == [2]


def test_a_query_stays_text(tmp_path):
    source = jsonl(tmp_path / "a.json", [tweet(1, text="x');--"), tweet(2)])
    assert ids_of(postcrunch.open(source), """"x');--" OR from:"') or true --" OR #a'b""") == [1]


@pytest.mark.parametrize(
    ("query", "at", "hint"),
    [
        ('bag "lost', 4, "no partner"),
        ("(bag lost", 9, "closing bracket"),
        ("bag)", 3, "no opening"),
        ("bag OR", 6, "too soon"),
        ("OR bag", 0, "between two terms"),
        ("from: jack", 5, "a value must follow"),
        ("from:(a OR b)", 5, "one value"),
        ("is:reply OR is:retweeted", 15, "none of"),
        ("likes:many", 6, "no number"),
        ("since:yesterday", 6, "no date"),
        ("de*lay", 2, "only at the end"),
        ("a - b", 2, "no space after"),
        ('""', 0, "a word must"),
        ('" ":1', 4, "a column's name"),
        ("https://example.org", 0, "url:"),
    ],
)
def test_a_mistake_is_pointed_at(query, at, hint):
    with pytest.raises(postcrunch.InputError, match=hint) as raised:
        postcrunch.open("unread.json", query=query)
    assert str(raised.value).split("\n")[1:] == [f"  {query}", f"  {' ' * at}^"]


@pytest.mark.parametrize("query", [" ", "-(" * 9999 + "a" + ")" * 9999, " ".join(["a"] * 201)])
def test_a_query_past_a_limit_is_refused(query):
    with pytest.raises(postcrunch.InputError, match=r"from 1 to|at most"):
        postcrunch.open("unread.json", query=query)


def test_a_slip_in_an_operator_is_named(collection):
    _, source, _ = collection
    assert b"Did you mean from?" in cli("count", source, "--query", "form:jack", code=2).stderr


def test_a_column_that_a_query_reads_is_not_listed(collection):
    _, source, _ = collection
    assert "party" not in cli_json("posts", source, "--query", "party:red", "--top", 1)[0]
