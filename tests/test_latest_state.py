"""Whatever the order of the inputs, a post is as it was seen last."""

import gzip
import json
from collections import Counter

import duckdb
import pytest
from helpers import CASES, cli_json, jsonl, tweet
from histories import History

import postcrunch

NUMBERED_WREN = "https://social.example/ap/users/114000000000000101"


def files_of(history, folder, count=4):
    parts = history.shuffled_into(count)
    return [jsonl(folder / f"{at}.json", records) for at, records in enumerate(parts)]


def assert_replays(history, dataset):
    expected = history.shown()
    rows = dataset.posts().select(list(expected[0])).to_pylist()
    assert sorted(rows, key=lambda row: row["id"]) == expected
    tags = Counter(tag for row in expected for tag in row["tags"])
    assert {x["tag"]: x["posts"] for x in dataset.tags(top=0).to_pylist()} == tags
    assert sum(dataset.authors(top=0)["posts"].to_pylist()) == len(expected)
    ledger = dataset.ledger
    assert ledger.read == sum(list(ledger.counts().values())[1:])
    assert ledger.posts + ledger.filtered == len(history.posts)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_shuffled_history_gives_the_answer_of_a_replay(tmp_path, seed):
    history, store = History(seed), tmp_path / "store"
    files = files_of(history, tmp_path)
    assert_replays(history, postcrunch.open(*files, chunk_size=2000 if seed % 2 else None))
    for at, file in enumerate(files, 1):
        postcrunch.open(file).ingest(store)
        if at == 2:
            assert_replays(history, postcrunch.open(files[3], store, files[2]))
    assert_replays(history, postcrunch.open(store))
    assert duckdb.sql(f"select count(*) from '{store}/posts/*.parquet'").fetchall() == [
        (len(history.posts),)
    ]


def tagged(id, tag, likes, **more):
    return tweet(id, entities={"hashtags": [{"text": tag}]}, favorite_count=likes, **more)


@pytest.mark.parametrize("packed", [False, True])
def test_a_question_about_tags_ranks_copies_as_a_listing_does(tmp_path, packed):
    records = [
        tagged(1, "cut", 1),
        *(tagged(x, "same", 0) for x in range(2, 9)),
        tagged(1, "whole", 5),
    ]
    source = jsonl(tmp_path / "a.json", records)
    if packed:
        source.write_bytes(gzip.compress(source.read_bytes()))
    tags = postcrunch.open(source, chunk_size=500).tags()
    assert tags.to_pydict() == {"tag": ["same", "whole"], "posts": [7, 1]}


@pytest.mark.slow
def test_copies_in_a_pipe_are_ranked_without_reading_it_twice():
    lines = "".join(json.dumps(x) + "\n" for x in (tagged(1, "cut", 1), tagged(1, "whole", 5)))
    assert cli_json("tags", "-", stdin=lines.encode()) == [{"tag": "whole", "posts": 1}]


def test_with_equal_evidence_the_first_copy_wins(tmp_path):
    source = jsonl(tmp_path / "a.json", [tagged(1, "first", 3), tagged(1, "second", 3)])
    assert postcrunch.open(source).tags()["tag"].to_pylist() == ["first"]


def fetched(hour, wave=None, **counts):
    post = {"id": "1", "text": f"at {hour}", "public_metrics": counts, "a/b~": wave}
    return {"data": [post], "__twarc": {"retrieved_at": f"2025-03-13T{hour}:00:00Z"}}


@pytest.mark.slow
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 2, 1), (3, 0, 1, 2), (2, 1, 0, 3)])
def test_a_value_from_a_dropped_copy_gives_way_to_a_later_one(tmp_path, order):
    copies = [
        fetched(14),
        fetched(11, "first", like_count=50, reply_count=1, quote_count=4),
        fetched(12, "second", like_count=9, reply_count=2),
        fetched(13, like_count=7),
    ]
    files, store = [jsonl(tmp_path / f"{x}.json", [copies[x]]) for x in order], tmp_path / "store"
    expected = {"text": "at 14", "likes": 7, "replies": 2, "quotes": 4, "a/b~": "second"}

    def answer(*sources):
        return postcrunch.open(*sources, keep="a/b~").posts().select(list(expected)).to_pylist()

    for file in files[:3]:
        postcrunch.open(file).ingest(store)
    postcrunch.open(keep="a/b~").ingest(store, refresh=True)
    assert answer(*files) == answer(store, files[3]) == [expected]
    postcrunch.open(files[3]).ingest(store)
    assert answer(store) == [expected]


def test_a_streamed_post_takes_the_counts_of_a_fetched_copy(tmp_path):
    record = {"text": "hi", "createdAt": "2025-03-13T10:00:00Z"}
    commit = {
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": "k",
        "record": record,
    }
    event = {"did": "did:plc:a", "time_us": 1741860000000000, "commit": commit}
    uri, author = "at://did:plc:a/app.bsky.feed.post/k", {"did": "did:plc:a", "handle": "a.example"}
    view = {"uri": uri, "author": author, "record": record, "likeCount": 7}
    files = [jsonl(tmp_path / f"{at}.json", [x]) for at, x in enumerate((event, view))]
    for name, order in (("one", files), ("other", files[::-1])):
        for file in order:
            postcrunch.open(file).ingest(tmp_path / name)
        for sources in (order, [tmp_path / name]):
            assert postcrunch.open(*sources).posts()["likes"].to_pylist() == [7]


def test_a_filter_that_refuses_the_newer_copy_loses_no_stored_post(tmp_path):
    store = tmp_path / "store"
    postcrunch.open(jsonl(tmp_path / "a.json", [tagged(1, "a", 1), tagged(2, "b", 1)])).ingest(
        store
    )
    newer = jsonl(tmp_path / "b.json", [tagged(1, "a", 9), tagged(2, "b", 9), tagged(3, "b", 9)])
    ledger = postcrunch.open(newer, with_tag="a").ingest(store)
    assert (ledger.posts, ledger.duplicates, ledger.filtered) == (0, 2, 1)
    assert postcrunch.open(store).posts()["likes"].to_pylist() == [9, 1]


def edited(id, *history):
    return tweet(id, edit_history={"edit_tweet_ids": [str(x) for x in history]})


def test_forgetting_one_version_forgets_them_all(tmp_path):
    store = tmp_path / "store"
    postcrunch.open(jsonl(tmp_path / "a.json", [edited(2, 1, 2), tweet(9)])).ingest(store)
    assert postcrunch.open(store).forget(post="1")["posts"].to_pylist() == [1]
    postcrunch.open(jsonl(tmp_path / "b.json", [edited(3, 1, 2, 3), tweet(2)])).ingest(store)
    assert postcrunch.open(store).posts()["id"].to_pylist() == ["9"]
    assert not list(store.glob("versions/*"))


@pytest.mark.parametrize("who", ["https://social.example/@wren", NUMBERED_WREN])
def test_an_actor_is_forgotten_by_either_address(tmp_path, who):
    postcrunch.open(CASES / "mastodon-numeric-actor").ingest(store := tmp_path / "store")
    postcrunch.open(store).forget(author=who)
    assert not list(store.glob("*/*.parquet"))


@pytest.mark.slow
def test_a_repost_that_names_only_a_handle_goes_with_its_account(tmp_path):
    hidden, store = tweet(1, author=7), tmp_path / "store"
    hidden["user"]["protected"] = True
    rows = "tweet_id,username,text,retweeted_username", "2,otto,hello,USER_7", "3,otto,hi,pia"
    (table := tmp_path / "b.csv").write_text("\n".join(rows))
    postcrunch.open(jsonl(tmp_path / "a.json", [hidden]), table).ingest(store)
    assert postcrunch.open(store).posts()["public"].to_pylist() == [False, False, None]
    postcrunch.open(store).forget(author="7")
    assert postcrunch.open(store).posts()["id"].to_pylist() == ["3"]


def test_a_scrubbed_place_leaves_the_disk(tmp_path):
    placed = {"coordinates": {"type": "Point", "coordinates": [10.75, 59.91]}}
    notice = {"scrub_geo": {"user_id_str": "1", "up_to_status_id_str": "10"}}
    batches = [tweet(9, **placed)], [notice], [tweet(10, **placed), tweet(11, **placed)]
    for at, records in enumerate(batches):
        postcrunch.open(jsonl(tmp_path / f"{at}.json", records)).ingest(tmp_path / "store")
    query = f"select id from '{tmp_path}/store/posts/*.parquet' where lon not null"
    assert duckdb.sql(query).fetchall() == [("11",)]


def test_a_batch_job_scrubs_one_post(tmp_path):
    placed = {"coordinates": {"type": "Point", "coordinates": [10.75, 59.91]}}
    row = {"id": "10", "action": "delete", "reason": "scrub_geo"}
    source = jsonl(tmp_path / "a.json", [tweet(9, **placed), tweet(10, **placed), row])
    assert postcrunch.open(source).posts()["lon"].to_pylist() == [10.75, None]


def test_one_number_on_two_servers_names_the_parent_by_its_author(tmp_path):
    def status(host, number, **more):
        account = {"id": "5", "acct": "wren", "url": f"https://{host}/@wren"}
        uri = f"https://{host}/users/wren/statuses/{number}"
        return {"id": str(number), "uri": uri, "content": "hi", "account": account} | more

    reply = status("b.example", 8, in_reply_to_id="7", in_reply_to_account_id="5")
    orphan = status("b.example", 9, in_reply_to_id="6")
    source = jsonl(
        tmp_path / "a.json", [status("a.example", 7), status("b.example", 7), reply, orphan]
    )
    found = postcrunch.open(source).sql(
        "select reply_to_id from posts where kind = 'reply' order by id"
    )
    assert found[0].to_pylist() == ["https://b.example/users/wren/statuses/7", "6"]
