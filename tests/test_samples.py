"""`posts --sample` and `--fields`."""

import hashlib

import pytest
from helpers import cli, jsonl, tweet

import postcrunch
from postcrunch.engine import executors
from postcrunch.errors import InputError

IDS = [str(1408686883681484801 + x) for x in range(80)]


def drawn(ids, count, seed):
    """As the manual has it."""
    return sorted(sorted(ids, key=lambda x: hashlib.md5(f"{seed}:{x}".encode()).digest())[:count])


@pytest.fixture
def path(tmp_path):
    return jsonl(tmp_path / "a.json", [tweet(x, text=f"of {x}", stance=int(x) % 3) for x in IDS])


def test_a_sample_is_the_same_for_any_order_or_store(path, tmp_path):
    backwards = jsonl(tmp_path / "b.json", map(tweet, IDS[::-1] + IDS[:9]))
    postcrunch.open(backwards).ingest(tmp_path / "store")
    for source, seed in (path, 0), (backwards, 7), (tmp_path / "store", 7):
        sample = postcrunch.open(source, chunk_size=900).posts(sample=5, seed=seed)
        assert sample["id"].to_pylist() == drawn(IDS, 5, seed)
        assert not sample["text"].null_count


def test_a_sample_is_of_the_posts_that_pass_the_filters(path):
    dataset = postcrunch.open(path, query="stance:0")
    chosen = [x for x in IDS if int(x) % 3 == 0]
    assert dataset.posts(sample=6, top=4)["id"].to_pylist() == drawn(chosen, 6, 0)[:4]
    assert dataset.posts(sample=99)["id"].to_pylist() == chosen
    assert dataset.notes == [f"the sample is all {len(chosen)} posts"]


def test_fields_choose_and_order_columns_and_no_others_are_read(path, monkeypatch):
    read, perform = set(), executors.perform

    def noted(task, projection, *more, **how):
        read.update(projection.of_posts)
        return perform(task, projection, *more, **how)

    monkeypatch.setattr(executors, "perform", noted)
    rows = postcrunch.open(path).posts(fields=["stance, ID", "platform"]).to_pylist()
    assert [*rows[0].items()] == [
        ("stance", int(IDS[0]) % 3),
        ("id", IDS[0]),
        ("platform", "twitter"),
    ]
    assert len(rows) == len(IDS) and not read & {"text", "links", "author_handle"}


@pytest.mark.slow
def test_the_list_of_ids_is_exact_and_bare(path, tmp_path):
    cli("posts", path, "--fields", "id", "--out", tmp_path / "ids.txt")
    assert (tmp_path / "ids.txt").read_text().splitlines() == IDS
    assert cli("posts", path, "--fields", "id", "--format", "csv").stdout.decode().split() == [
        "id",
        *IDS,
    ]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"fields": "id,ID"}, "twice"),
        ({"fields": "id,"}, "names of columns"),
        ({"fields": "txet"}, "txet"),
        ({"fields": "id", "raw": True}, "no --fields"),
        ({"seed": 3}, "for --sample"),
    ],
)
def test_mistakes_are_refused(path, options, complaint):
    with pytest.raises(InputError, match=complaint):
        postcrunch.open(path).posts(**options)


def test_pseudonyms_know_the_names_in_columns_that_are_not_shown(tmp_path):
    home = {"full_name": "Ann's house", "place_type": "poi"}
    path = jsonl(tmp_path / "a.json", [tweet(1, 77, "I am user_77", place=home)])
    (tmp_path / "key").write_text("a key that is long enough for this")
    dataset = postcrunch.open(path, pseudonymise=True, key_file=tmp_path / "key")
    chosen = dataset.posts(fields="text,place_name")
    assert chosen == dataset.posts().select(["text", "place_name"])
    assert "user_77" not in str(chosen) and "house" not in str(chosen)
