"""YouTube, TikTok, Instagram, Threads and Facebook, and what holds for Telegram too."""

import json
from collections import Counter

import pytest
from helpers import CASES, cli, cli_json, dump, jsonl, truth
from reading import counts, edges_in, holds, pick, read, rows_of

import postcrunch
from postcrunch import InputError
from postcrunch.synthetic.world import handle

FILES = CASES / "platforms"
SHAPES = "telegram", "telethon", "tiktok", "tiktok-captures", "instagram", "youtube"
TOP = "UgzDemo1xxxxxxxxxxx4AaABAg"
LEDGERS = {
    "youtube-threads.jsonl": {"read": 5, "posts": 4, "duplicates": 1},
    "youtube-ytdlp.info.json": {"read": 4, "posts": 4},
    "youtube-downloader.jsonl": {"read": 4, "posts": 4},
    "tiktok-research-videos.jsonl": {"read": 5, "posts": 3, "duplicates": 1, "other": 1},
    "tiktok-zeeschuimer.ndjson": {"read": 4, "posts": 3, "duplicates": 1},
    "threads-zeeschuimer.ndjson": {"read": 4, "posts": 4},
    "crowdtangle-facebook.csv": {"read": 4, "posts": 3, "duplicates": 1},
}


def column(name, *columns):
    return pick(read(FILES / name)[0], *columns)


def records(name):
    return [json.loads(line) for line in (FILES / name).read_text().splitlines()]


@pytest.mark.parametrize("name", LEDGERS)
def test_ledgers(name):
    assert counts(read(FILES / name)[1]) == LEDGERS[name]


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_made_up_dumps(tmp_path, shape):
    source, posts = dump(tmp_path / "dump", shape, 300), truth(300)
    rows, ledger = read(source, chunk_size=20_000, workers=3)
    assert (counts(ledger), ledger.warnings()) == ({"read": 300, "posts": 300}, [])
    rows.sort(key=lambda row: row["id"])  # all have as many digits
    for row, post in zip(rows, posts, strict=True):
        holds(row, text=post.text, tags=[x.casefold() for x in post.tags])
        assert row["created_at"] == post.created_at.replace(microsecond=0)
        assert set(pick(row["mentions"], "handle")) == set(post.mentions)
        assert pick(row["links"], "url") == [post.link] * bool(post.link)
        assert (row["likes"] or 0) == post.likes
        assert row["author_handle"] == (None if shape == "telethon" else handle(post.author))
    authors = postcrunch.open(source).authors(top=0)["posts"].to_pylist()
    assert authors == sorted(Counter(x.author for x in posts).values(), reverse=True)


def test_youtube_threads():
    top, reply, *_, unsigned = read(FILES / "youtube-threads.jsonl")[0]
    holds(top, text="It's low tide\n#Kelp at 1:05", reply_to_id="demoVideo01", replies=7)
    holds(reply, reply_to_id=TOP, conversation_id="demoVideo01", author_handle="otto_demo")
    holds(unsigned, author_id=None, author_handle=None)
    assert reply["reply_to_author_id"] == top["author_id"]


def test_youtube_items_out_of_their_pages(tmp_path):
    thread = records("youtube-threads.jsonl")[0]["items"][0]
    comment = thread["snippet"]["topLevelComment"]
    del comment["snippet"]["textOriginal"]
    about = {"title": "Salt &amp; kelp", "description": "", "channelId": "UC1", "channelTitle": "A"}
    video = {"kind": "youtube#video", "id": "v", "snippet": about, "statistics": {"viewCount": "7"}}
    found = {"kind": "youtube#searchResult", "id": {"videoId": "w"}, "snippet": about}
    rows = rows_of(tmp_path, [thread, comment | {"id": "Ug2"}, video, found])
    assert sorted(pick(rows, "text", "views")) == [
        *[("It's low tide\n#Kelp at 1:05", None)] * 2,
        ("Salt & kelp", None),
        ("Salt &amp; kelp", 7),
        ("So it is", None),
    ]


@pytest.mark.slow
def test_a_ytdlp_file_longer_than_its_head(tmp_path):
    info = json.loads((FILES / "youtube-ytdlp.info.json").read_text())
    info["comments"] = [info["comments"][0] | {"id": f"Ug{x}"} for x in range(5000)]
    rows = rows_of(tmp_path, [info], chunk_size=300_000)
    assert Counter(pick(rows, "platform", "kind", "conversation_id")) == {
        ("youtube", "post", "demoVideo01"): 1,
        ("youtube", "reply", "demoVideo01"): 5000,
    }
    assert pick(rows_of(tmp_path, info["comments"][:1]), "platform") == ["youtube"]


def test_the_downloader(tmp_path):
    (tmp_path / "a").write_text(json.dumps({"comments": records("youtube-downloader.jsonl")}))
    rows, ledger = read(tmp_path / "a")
    assert pick(rows, "likes", "reply_to_id") == [(1200, None), (12, TOP), (0, None), (4, None)]
    assert "2 weeks ago" in ledger.warnings()[0]


def test_a_reply_is_an_edge_to_its_parents_author():
    otto, wren = "UCotto" + "0" * 18, "UCwren" + "0" * 18
    assert edges_in(FILES / "youtube-downloader.jsonl") == [("replies", otto, wren, 1)]
    assert edges_in(FILES / "telegram-chat-2021.json") == [
        ("replies", "user7000000009", "user7000000001", 1)
    ]


def test_a_quoted_empty_cell_is_filled_by_the_next_column(tmp_path):
    text = (FILES / "youtube-datatools-videos.csv").read_text().replace(",,en,", ',"",en,')
    (tmp_path / "a").write_text(text)
    assert pick(read(tmp_path / "a")[0], "langs") == [["en"]] * 3


def test_data_tools():
    assert column("youtube-datatools-comments.csv", "kind", "reply_to_id", "text")[:2] == [
        ("reply", None, "It's low tide, salt & #Kelp"),
        ("reply", TOP, 'So "it" is'),
    ]
    assert column("youtube-datatools-videos.csv", "id", "text", "likes", "tags")[1] == (
        "-demoVideo2",
        "An id that starts with a dash\n\nA walk on the shore.",
        None,
        [],
    )


def test_tiktok_research(tmp_path):
    page = records("tiktok-research-videos.jsonl")[0]
    bare = rows_of(tmp_path, page["data"]["videos"])
    assert bare == rows_of(tmp_path, [page])
    holds(bare[0], id="7340000000000000001", tags=["kelp", "tides"], views=3000000123)
    parents = column("tiktok-research-comments.json", "reply_to_id")
    assert [x[-3:] for x in parents] == ["001", "101", "001"]


def test_tiktok_captures(tmp_path):
    first, second, *_ = records("tiktok-zeeschuimer.ndjson")
    first["data"]["author"]["privateAccount"] = True
    assert pick(rows_of(tmp_path, [first, second]), "author_handle", "author_id", "public") == [
        ("wren_demo", "6800000000000000009", False),
        ("otto.demo2", "6800000000000000010", True),
    ]
    del first["data"]["textExtra"]
    assert pick(rows_of(tmp_path, [first]), "tags") == [["kelp", "tides"]]
    parents = column("tiktok-zeeschuimer-comments.ndjson", "reply_to_id")
    assert [x[-3:] for x in parents] == ["011", "201", "011"]


def test_instagram():
    assert column("instagram-zeeschuimer.ndjson", "id", "likes", "public", "text")[1:] == [
        ("C4DemoPostC", 20, True, None),
        ("C4DemoPostD", None, True, "A reel #kelp"),
        ("C4DemoPostE", 40, False, "From a private account"),
        ("C4DemoPostF", 50, None, "The older layout #kelp"),
    ]


def test_handles_with_dots(tmp_path):
    post = records("instagram-zeeschuimer.ndjson")[0]
    post["data"]["caption"]["text"] = "@otto.demo. (@a_b)@c me@example.org example.org/@d @ @"
    assert pick(rows_of(tmp_path, [post])[0]["mentions"], "handle") == ["otto.demo", "a_b", "c"]


def test_threads(tmp_path):
    assert column("threads-zeeschuimer.ndjson", "kind") == ["post", "reply", "quote", "repost"]
    assert edges_in(FILES / "threads-zeeschuimer.ndjson") == [
        ("quotes", "90000000001", "90000000004", 1),
        ("replies", "90000000002", "90000000001", 1),
        ("reposts", "90000000003", "90000000004", 1),
    ]
    *_, repost = records("threads-zeeschuimer.ndjson")
    original = repost["data"]["text_post_app_info"]["share_info"]["reposted_post"]
    original["user"]["text_post_app_is_private"] = True
    card = {"url": "https://l.threads.com/?u=https%3A%2F%2Fexample.org%2Fa&e=1", "title": "A"}
    original["text_post_app_info"]["link_preview_attachment"] = card
    links = [{"url": "https://example.org/a", "title": "A"}]
    holds(rows_of(tmp_path, [repost])[0], public=False, links=links)


@pytest.mark.slow
def test_the_collectors_request_never_comes_out(tmp_path):
    captures = records("tiktok-zeeschuimer.ndjson")
    source = jsonl(tmp_path / "a", [x | {"source_url": "https://a/?t=hush"} for x in captures])
    source.write_text(source.read_text()[:-40])
    cli("ingest", source, "--store", tmp_path / "store")
    shown = [
        cli("store", "rejected", tmp_path / "store", "--format", "json"),
        cli("explain", "scan", source),
        cli("posts", source, "--raw"),
        cli("posts", source, "--keep", "source_url", code=2),
        cli("posts", source, "--column", "text=source_url", "--format", "json"),
    ]
    assert not any(b"hush" in x.stdout + x.stderr for x in shown)


def test_crowdtangle():
    assert [str(x)[:16] for x in column("crowdtangle-facebook.csv", "created_at")] == [
        *("2021-11-07 05:30", "2021-11-07 06:30", "2022-01-01 03:00")
    ]
    group = column("crowdtangle-groups-2020.csv", "id", "community", "author_id")[0]
    assert group == ("90000000000000011", "Shore Crew Demo", None)
    picture = column("crowdtangle-instagram.csv", "platform", "id", "tags")[0]
    assert picture == ("instagram", "C4DemoPostH", ["kelp", "tides"])


def test_a_layout_that_only_says_which_zone(tmp_path):
    source, layout = tmp_path / "a.csv", tmp_path / "zones.toml"
    source.write_bytes((FILES / "crowdtangle-instagram.csv").read_bytes().replace(b"CEST", b"IST"))
    with pytest.raises(InputError, match="--layout"):
        read(source)
    layout.write_text('zones = { IST = "+05:30" }')
    row = read(source, layout=str(layout))[0][0]
    assert (row["platform"], str(row["created_at"])[:16]) == ("instagram", "2022-06-30 19:00")


def test_content_library(tmp_path):
    text = (FILES / "content-library-facebook.csv").read_text().rstrip("\r\n")
    for words, wanted in (("", ("repost", True, False)), ("Look", ("quote", False, True))):
        (tmp_path / "a").write_text(f"{text}{words}\n")
        row = read(tmp_path / "a")[0][2]
        assert (row["kind"], bool(row["repost_of_id"]), bool(row["quote_of_id"])) == wanted
    assert set(column("content-library-instagram.csv", "platform")) == {"instagram"}


@pytest.mark.slow
def test_all_in_one_run_and_in_a_store(tmp_path):
    whole = cli_json("posts", FILES)
    assert cli_json("posts", FILES, "--workers", 3, "--chunk-size", 997) == whole
    cli("ingest", FILES, "--store", tmp_path / "store")
    stored = cli_json("posts", tmp_path / "store")
    assert sorted(stored, key=str) == sorted(whole, key=str)
    cli("report", FILES, "--out", tmp_path / "report")
    pages = b"".join(x.read_bytes() for x in (tmp_path / "report").rglob("*.*"))
    assert b"Kelp Watch Demo" in pages
    assert not any(x in pages for x in (b"hushhush", b"Family Demo", b"From a private account"))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["posts", "authors", "mentions", "edges", "links"])
def test_pseudonyms(tmp_path, command):
    links = "youtu.be/wrenVideo01 youtube.com/channel/UCwren0 youtube.com/watch?t=1&v=wrenVideo01"
    links += " t.me/wren_demo/3 tiktok.com/@otto.demo fb.com/wren_demo"
    text = " ".join(f"https://{x}" for x in links.split()) + " @otto.demo"
    extra = jsonl(tmp_path / "a", [{"cid": "Ug9", "votes": 1, "text": text}])
    shown = cli(command, FILES, extra, "--pseudonymise", "--format", "json").stdout.lower()
    names = b"wren", b"otto", b"1900000001", b"700000000", b"c4demo", b"demovideo", b"734000000"
    assert [x for x in names if x in shown] == []
