"""What shows a post to be private, deleted or forgotten holds however the post is read."""

import json
from pathlib import Path

import pytest
from helpers import deletion, jsonl, tweet

import postcrunch

PROTECTED = {"id_str": "3", "screen_name": "cy", "protected": True}
HEADER = "tweet_id,username,created_at,text"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shared(*sources, **options):
    rows = postcrunch.open(*sources, **options).posts(include_private=False)
    return rows["text"].to_pylist()


def test_a_named_column_replaces_one_field_of_a_tweet():
    records = [
        tweet(2, 2, retweeted_status=tweet(1), note="repost of a deleted post"),
        deletion(1, 1),
        tweet(3, user=PROTECTED, note="protected"),
        tweet(4, 4, note="named", code="14"),
        tweet(5, 4, "own"),
    ]
    source = jsonl(Path("a.jsonl"), records)
    assert shared(source, column={"text": "note"}) == ["named", "own"]
    rows = postcrunch.open(source, column={"id": "code", "tags": "note"}).posts(author="user_4")
    assert sorted(rows.select(["platform", "id", "tags"]).to_pylist(), key=str) == [
        {"platform": "twitter", "id": "14", "tags": ["named"]},
        {"platform": "twitter", "id": "5", "tags": []},
    ]


def test_a_record_that_only_resembles_a_tweet_is_read_by_its_names():
    record = {"id": "9abc", "user": {"id": "u1"}, "text": "a", "ts": "2021-03-01"}
    rows = postcrunch.open(jsonl(Path("a"), [record]), column={"created_at": "ts"}).posts()
    assert (rows["platform"][0].as_py(), rows["created_at"][0].as_py().month) == ("other", 3)


@pytest.mark.parametrize("name", ["protected", "user_protected", "user.protected"])
def test_a_table_says_who_is_protected(name):
    rows = "1,ana,2021-03-01,hidden,TRUE\n2,bo,2021-03-01,shown,FALSE\n"
    Path("a.csv").write_text(f"{HEADER},{name}\n{rows}")
    assert shared("a.csv") == ["shown"]


def test_a_filtered_ingest_keeps_private_what_the_dropped_rows_made_private():
    rows = "1,ana,2021-03-01,sand,false\n7,cy,2021-03-01,kelp by cy,\n8,di,2021-03-01,kelp,\n"
    Path("a.csv").write_text(f"{HEADER},public\n{rows}")
    repost = tweet(2, 2, retweeted_status=tweet(1, text="kelp of ana"))
    sources = "a.csv", jsonl(Path("b.jsonl"), [repost, tweet(3, user=PROTECTED)])
    postcrunch.open(*sources, match="kelp").ingest("store")
    assert len(postcrunch.open("store").posts()) == 3
    assert shared("store") == shared(*sources, match="kelp") == ["kelp"]


@pytest.mark.slow
def test_what_a_store_forgot_stays_out_of_the_sources_beside_it():
    first = jsonl(Path("a.jsonl"), [tweet(1, 1, "gone"), tweet(2, 2, "kept")])
    later = jsonl(Path("b.jsonl"), [tweet(3, 3, retweeted_status=tweet(1, 1, "gone"))])
    postcrunch.open(first).ingest("store")
    postcrunch.open(later).ingest("other")
    postcrunch.open("store").forget(author="user_1")
    for beside in (first, later), ("other",):
        dataset = postcrunch.open("store", *beside)
        assert dataset.posts()["text"].to_pylist() == ["kept"]
        assert "1" not in dataset.accounts()["id"].to_pylist()
        [counts] = dataset.summary().to_pylist()
        assert counts["read"] == sum(counts[x] for x in ("posts", "duplicates", "filtered"))


def test_forget_reaches_a_rejected_row_whatever_its_separator():
    rows = "1;ana.b;2021-03-01;a\n2;@ana.b;2021-03-01;b;c;d\n3;bo;2021-03-01;c\n"
    Path("a.csv").write_text(f"{HEADER.replace(',', ';')}\n{rows}")
    postcrunch.open("a.csv").ingest("store")
    assert postcrunch.open("store").forget(author="ana.b")["rejected"].to_pylist() == [1]


@pytest.mark.parametrize("analysis", ["posts", "tags", "links"])
def test_pseudonyms_hide_the_author_who_is_reposted(analysis):
    original = tweet(7, 7, "see user_7 at https://example.org/user_7 #user_7")
    source = jsonl(Path("a.jsonl"), [tweet(2, 2, retweeted_status=original)])
    for hides in False, True:
        rows = getattr(postcrunch.open(source), analysis)(pseudonymise=hides).to_pylist()
        assert ("user_7" in json.dumps(rows, default=str)) is not hides
