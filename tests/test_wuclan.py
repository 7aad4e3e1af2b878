import json

import pytest
from helpers import cli, dump, jsonl, truth
from reading import counts, edges_in, holds, pick, read

import postcrunch

AT, WHEN = "20090119052712", "Fri May 16 17:43:31 +0000 2008"
PARTIAL = {"id": 2, "screen_name": "otto", "followers_count": 5, "name": "Ötto", "protected": False}
FULL = PARTIAL | {"friends_count": 6, "statuses_count": 7, "favourites_count": 8}
FULL |= {"created_at": WHEN, "utc_offset": -3600, "profile_background_tile": True}
FULL |= {"url": "http://a.org", "profile_text_color": "000000"}
STATUS = {"id": 9, "created_at": WHEN, "text": "hi", "source": "web", "truncated": True}
TWEET = STATUS | {"user": PARTIAL}
RESULT = STATUS | {"from_user": "otto", "from_user_id": 2}

TWEET_LINE = "tweet\t0000000009\t20080516174331\t0000000002\t0\t1\t\t\thi\tweb\t"
PARTIAL_LINE = f"twitter_user_partial\t0000000002\t{AT}\totto\t0\t5\t&#214;tto\t\t\t\t"
USER_LINES = [
    f"twitter_user\t0000000002\t{AT}\totto\t0\t5\t6\t7\t8\t20080516174331",
    f"twitter_user_profile\t0000000002\t{AT}\t&#214;tto\thttp://a.org\t\t\t\t-3600",
    f"twitter_user_style\t0000000002\t{AT}\t\t000000\t\t\t\t1\t\t",
]
INWARD, OUTWARD = "a_follows_b\t0000000002\t0000000001", "a_follows_b\t0000000001\t0000000002"
LIKE = "a_favorites_b\t0000000001\t0000000002\t0000000009"
LISTED = [PARTIAL | {"status": STATUS}]
REQUESTS = {
    "user": ("users/show", FULL | {"status": STATUS}, [*USER_LINES, TWEET_LINE]),
    "followers": ("statuses/followers", LISTED, [PARTIAL_LINE, INWARD, TWEET_LINE]),
    "friends": ("statuses/friends", LISTED, [PARTIAL_LINE, OUTWARD, TWEET_LINE]),
    "favorites": ("favorites", [TWEET], [TWEET_LINE, LIKE, PARTIAL_LINE]),
    "followers_ids": ("followers/ids", [2], [INWARD]),
    "follower_ids": ("followers/ids", [2], [INWARD]),
    "friends_ids": ("friends/ids", [2], [OUTWARD]),
    "friend_ids": ("friends/ids", {"ids": [2]}, [OUTWARD]),
    "user_timeline": ("statuses/user_timeline", [TWEET], [TWEET_LINE, PARTIAL_LINE]),
    "public_timeline": ("statuses/public_timeline", [TWEET], [TWEET_LINE, PARTIAL_LINE]),
    "search": ("search.json?q=", {"results": [RESULT]}, [TWEET_LINE]),
}
LAYOUTS = (
    "",
    "twitter_{}_request-0001\t",
    "twitter_{}_request\t0000000001\t3\twren\t",
    "{}  \t11\t0000000001\t3\twren\t",
)


def request(kind, contents=None, layout=LAYOUTS[2]):
    path, usual, _ = REQUESTS[kind]
    contents = contents if isinstance(contents, str) else json.dumps(contents or usual)
    url = f"http://twitter.com/{path}/0000000001.json?page=3   "
    return f"{layout.format(kind)}{url}\t{AT}\t200\tOK\t{contents}\n"


@pytest.fixture
def scrape(tmp_path):
    def saved(*lines):
        (tmp_path / "scrape.tsv").write_text("".join(lines))
        return tmp_path / "scrape.tsv"

    return saved


@pytest.fixture
def flatten(capsysbinary):
    def lines(source, **options):
        postcrunch.open(source, **options).flatten()
        return capsysbinary.readouterr().out.decode("ascii").split("\n")[:-1]

    return lines


@pytest.mark.parametrize("kind", REQUESTS)
def test_each_request_in_each_layout(scrape, flatten, kind):
    source = scrape(*(request(kind, layout=layout) for layout in LAYOUTS))
    assert flatten(source) == REQUESTS[kind][2] * len(LAYOUTS)


def test_a_scrape_is_a_source(scrape):
    source = scrape(request("followers"), request("friends_ids", [3]), request("favorites"))
    assert edges_in(source) == [
        ("follows", "1", "3", 1),
        ("follows", "2", "1", 1),
        ("likes", "1", "2", 1),
    ]
    [row], ledger = read(source)
    holds(row, id="9", author_handle="otto", text="hi")
    assert counts(ledger) == {"read": 3, "posts": 1, "duplicates": 1, "other": 1}


def test_an_unhealthy_request_costs_no_other(scrape, flatten):
    bad = ["", "<html>Over capacity</html>", '{"error":"Not found"}', json.dumps([TWEET])[:-9]]
    source = scrape(*(request("favorites", x) for x in bad), "junk\n", request("friends_ids"))
    assert flatten(source) == [OUTWARD]
    assert counts(read(source)[1]) == {"read": 6, "other": 1, "rejected": 5}


def test_an_unhealthy_item_costs_no_other(scrape, flatten):
    source = scrape(
        request("followers", ["x", {"id": 7, "status": "x"}, [], PARTIAL]),
        request("user_timeline", [3, TWEET]),
        request("friends_ids", ["x", 2, {"id": 4}]),
    )
    assert flatten(source) == [PARTIAL_LINE, INWARD, TWEET_LINE, PARTIAL_LINE, OUTWARD]
    assert counts(read(source)[1]) == {"read": 9, "posts": 1, "other": 2, "rejected": 6}


def test_text_is_ascii_and_reads_back(scrape, flatten):
    contents = json.dumps([TWEET | {"text": "é🙂 &lt;\\\"'\x7f\U0010fffd BREAK."}])
    [line, _] = flatten(scrape(request("user_timeline", contents.replace("BREAK", "&#10;&#9;"))))
    text = "&#233;&#128578; &amp;lt;&#92;&quot;&apos;&#127;&#1114109; &#10;&#9;."
    assert line.split("\t")[8] == text
    assert pick(read(scrape(line))[0], "text") == ["é🙂 <\\\"'\x7f\U0010fffd \n\t."]


def test_flat_records_read_back(scrape, flatten):
    lines = [TWEET_LINE, *USER_LINES, PARTIAL_LINE, INWARD, LIKE]
    source = scrape(*(line + "\n" for line in lines))
    assert flatten(source) == lines
    assert edges_in(source) == [("follows", "2", "1", 1), ("likes", "1", "2", 1)]
    [account], ledger = read(source, "accounts")
    holds(account, id="2", handle="otto", name="Ötto", url="http://a.org", following=6, posts=7)
    assert not ledger.warnings()


def test_flatten_is_a_filter():
    done = cli("flatten", stdin=(request("friends_ids") + request("user", "")).encode())
    assert done.stdout.decode() == OUTWARD + "\n"
    assert "1 rejected" in done.errors
    assert cli("flatten", stdin=b"").stdout == b""


@pytest.mark.parametrize("shape", ["lines", "pages"])
def test_flatten_gives_the_same_bytes_however_it_is_split(tmp_path, flatten, shape):
    source = dump(tmp_path / "dump", shape, 120 if shape == "pages" else 20)
    lines = flatten(source, workers=1)
    ids = [int(line.split("\t")[1]) for line in lines if line.startswith("tweet\t")]
    assert len(ids) >= 20 and ids == [post.id for post in truth(len(ids))]
    assert flatten(source, workers=3, chunk_size=2999) == lines


def test_flatten_writes_a_file_for_each_type(scrape, tmp_path):
    postcrunch.open(scrape(request("friends"))).flatten(tmp_path / "flat")
    assert {x.name: x.read_text() for x in (tmp_path / "flat").iterdir()} == {
        line.partition("\t")[0] + ".tsv": line + "\n" for line in REQUESTS["friends"][2]
    }


def test_flatten_keeps_the_text_of_tables_and_passes_over_other_platforms(tmp_path, flatten):
    records = [{"tweet_id": 1, "text": "hi"}, {"href": "https://a.org", "tags": ""}]
    assert flatten(jsonl(tmp_path / "mixed", records)) == [
        "tweet\t0000000001\t\t\t0\t0\t\t\thi\t\t"
    ]
