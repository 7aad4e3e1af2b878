"""Filters that are applied while reading, and `posts --raw`."""

import gzip
import json

import pytest
from helpers import COMMAND, cli, deletion, dump, jsonl, tweet
from ranks import launch
from reddit_records import NOON, comment, listing, submission, thing

import postcrunch
from postcrunch.errors import InputError
from postcrunch.synthetic.shapes import CAPTURED_URL

FILTERS = [
    {"community": "r/KELP"},
    {"author": "otto"},
    {"match": "low"},
    {"since": "2024-03-02", "no_reposts": True},
    {"platform": "twitter"},
]


def month(random, may_disagree):
    """With copies that were seen at different times, and crossposts of what is private."""

    def words():
        names = {"subreddit": ["Kelp", "Tides", None], "author": ["wren", "otto", "[deleted]"]}
        names |= {"title": ["Low tide", "High"], "created_utc": [NOON, NOON + 90_000, None]}
        return {key: random.choice(x) for key, x in names.items()}

    records = [tweet(1)]
    for number in range(60):
        post = submission(f"s{number}", **words())
        post |= {"subreddit_type": random.choice(["public"] * 4 + ["private"])}
        post |= {"crosspost_parent": f"t3_s{random.randrange(60)}"} if number % 3 == 0 else {}
        for seen in range(random.randint(1, 3)):
            changes = words() if may_disagree else {}
            records.append(post | changes | {"retrieved_on": NOON + seen, "score": seen})
    random.shuffle(records)
    return records


@pytest.mark.slow
@pytest.mark.parametrize("may_disagree", [False, True])
def test_dropping_early_changes_no_answer(tmp_path, random, may_disagree):
    source = jsonl(tmp_path / "month", month(random, may_disagree))
    postcrunch.open(source).ingest(tmp_path / "store")  # which is filtered only afterwards
    for filters in FILTERS:
        options = filters | {"include_private": random.random() < 0.5}
        expected = postcrunch.open(tmp_path / "store", **options).posts()
        whole, split = (postcrunch.open(source, chunk_size=x, **options) for x in (None, 12_000))
        assert whole.posts() == split.posts() == expected
        read, *parts = whole.ledger.counts().values()
        assert read == sum(parts) and whole.ledger.counts() == split.ledger.counts()


@pytest.mark.slow
@pytest.mark.parametrize("may_disagree", [False, True])
def test_ranks_drop_alike(tmp_path, random, may_disagree):
    source = jsonl(tmp_path / "month", month(random, may_disagree))
    for question in (["posts", "--raw"], ["communities"]):
        arguments = *question, source, "--match", "low", "--chunk-size", 5000
        alone, ranks = cli(*arguments), launch(3, *COMMAND, *arguments)
        assert (ranks.stdout, ranks.errors) == (alone.stdout.decode(), alone.errors)


def test_each_dropped_copy_is_filtered_and_the_rest_of_it_is_not_decoded(tmp_path):
    dropped = comment("c2", subreddit="Tides", score="many")
    records = comment("c1"), comment("c1"), dropped, dropped, comment([], subreddit="Tides")
    dataset = postcrunch.open(jsonl(tmp_path / "month", records), community="kelp")
    dataset.posts()
    assert list(dataset.ledger.counts().values()) == [5, 1, 1, 2, 0, 1]
    assert "score" not in dataset.ledger.bad_values


def test_a_filter_that_drops_all_is_named(tmp_path):
    dataset = postcrunch.open(jsonl(tmp_path / "month", [comment("c1")]), community="Tides")
    assert not dataset.posts(keep="gilded")
    assert dataset.notes == ["--community left out the only post: widen or drop a filter"]


@pytest.mark.slow
def test_a_pipe_tells_of_copies_that_disagree(tmp_path):
    source = jsonl(tmp_path / "month", [comment("c1"), comment("c1", subreddit="Tides")])
    done = cli("posts", "-", "--community", "kelp", "--raw", stdin=source.read_bytes())
    assert done.stdout == source.read_bytes().splitlines(True)[0]
    assert "a pipe cannot be read again" in done.errors


def raw(source, **options):
    postcrunch.open(source).write("posts", out := source.with_name("out.json"), raw=True, **options)
    return out.read_bytes()


def test_raw_records_keep_their_bytes_and_order(tmp_path):
    line = b'{"id":"%b" , "subreddit":"%b","body":"\\u00e9\\/ \xff","created_utc":%d.0,"x":1E2}\n'
    lines = [line % x for x in ((b"z", b"Kelp", 9), (b"b", b"Tides", 8), (b"a", b"Kelp", 7))]
    (source := tmp_path / "month.gz").write_bytes(gzip.compress(b"".join(lines * 2)))
    assert raw(source, community="kelp") == lines[0] + lines[2]


def test_raw_gives_the_copy_that_counts_and_nothing_deleted(tmp_path):
    records = [comment("c1", retrieved_on=NOON + x) for x in (1, 3, 2)]
    records += [tweet(1), deletion(1)]
    assert json.loads(raw(jsonl(tmp_path / "dump", records))) == records[1]


def test_raw_puts_a_pretty_record_on_one_line(tmp_path):
    records = [comment("c1", body="two\n  lines"), comment("c2", gildings={"a": [1]})]
    (source := tmp_path / "dump").write_text(json.dumps(records, indent=2), newline="\r\n")
    assert list(map(json.loads, raw(source).splitlines())) == records


def test_raw_gives_a_pages_items(tmp_path):
    items = [{"id": str(x), "text": y, "author_id": "7"} for x, y in enumerate(("low", "high"), 1)]
    nested = comment("c1", body="low", replies=listing(thing("t1", comment("c2"))))
    source = jsonl(tmp_path / "dump", [{"data": items, "meta": {}}, listing(thing("t1", nested))])
    expected = [items[0], comment("c1", body="low")]
    assert list(map(json.loads, raw(source, match="low").splitlines())) == expected


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["lines", "captures", "mastodon", "jetstream", "reddit"])
def test_raw_lines_read_back_as_the_posts_that_matched(tmp_path, shape):
    source = dump(tmp_path / "dump", shape, 200)
    lines = raw(source, match="coffee", chunk_size=20_000).splitlines()
    written = source.read_bytes().replace(CAPTURED_URL.encode(), b"")  # it may hold tokens
    assert lines and set(lines) <= set(written.splitlines())
    expected = postcrunch.open(source).posts(match="coffee").select(["id", "text"])
    assert postcrunch.open(tmp_path / "out.json").posts().select(["id", "text"]) == expected


def test_what_raw_refuses(tmp_path):
    source = jsonl(tmp_path / "dump", [comment("c1")])
    postcrunch.open(source).ingest(tmp_path / "store")
    (tmp_path / "table.csv").write_text("id,text\n1,hello\n")
    for given, options, cause in (
        (source, {"pseudonymise": True}, "cannot --pseudonymise"),
        (source, {"format": "csv"}, "no other format"),
        (tmp_path / "store", {}, "a store does not keep them"),
        (tmp_path / "table.csv", {}, "table.csv is no JSON"),
    ):
        with pytest.raises(InputError, match=cause):
            raw(given, **options)
    with pytest.raises(InputError, match="would be overwritten"):
        postcrunch.open(source).write("posts", source, raw=True)
