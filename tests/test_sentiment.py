"""Tones as columns, on files and stores, and their comparison with the user's labels."""

import collections

import pyarrow as pa
import pytest
from helpers import cli, csv_file, jsonl, tweet

import postcrunch
from postcrunch.errors import InputError, LimitError
from postcrunch.model import tones
from postcrunch.text import tone
from postcrunch.text.tone import find_tones

GOOD, BAD, FLAT = (
    "I love this, thank you!",
    "This is terrible, I hate it",
    "The meeting is on Tuesday",
)
TEXTS = [GOOD, BAD, FLAT, BAD + " :(", "", GOOD]
SCORES = [x and x["tone_score"] for x in find_tones(pa.array(TEXTS[:5])).to_pylist()] + [None]
TONES = ["positive", "negative", "neutral", "negative", None, None]


def posts():
    made = [tweet(at + 1, at % 2 + 1, text, lang="en") for at, text in enumerate(TEXTS)]
    made[1]["sentiment"], made[5]["lang"] = 7, "de"
    return [x | {"geo": {"type": "Point", "coordinates": [1.5, 1.5]}} for x in made]


@pytest.fixture(params=["file", "store", "both"])
def data(request, tmp_path):
    path = jsonl(tmp_path / "a.json", posts())
    if request.param != "file":
        postcrunch.open(path).ingest(tmp_path / "store")
    sources = {"file": [path], "store": [tmp_path / "store"], "both": [tmp_path / "store", path]}
    return postcrunch.open(*sources[request.param])


def ids(table):
    return [int(x) for x in table["id"].to_pylist()]


def table(path, labels, texts, name="label"):
    rows = ((at + 1, *x) for at, x in enumerate(zip(texts, labels, strict=True)))
    return postcrunch.open(csv_file(path, ("id", "text", name), rows))


def test_every_post_is_listed(data):
    found = data.sentiment().to_pydict()
    assert (found["id"], found["tone"], found["tone_score"]) == (list("123456"), TONES, SCORES)
    assert data.notes == ["sentiment: no tone for 2 posts, with no text in English"]
    assert data.posts(fields="tone_score,TONE").to_pydict() == {"tone_score": SCORES, "tone": TONES}
    assert "tone" not in data.posts().column_names


def test_queries_and_groups(data):
    assert ids(data.posts(query="tone:Negative")) == [2, 4]
    assert ids(data.posts(query="love -tone:positive")) == [6]
    assert ids(data.posts(query="-has:tone")) == [5, 6]
    assert ids(data.posts(query=f"tone_score:>={SCORES[2]}")) == [1, 3]
    counts = data.count(group_by="tone").to_pydict()
    assert (counts["group"], counts["posts"]) == (["negative", "neutral", "positive"], [2, 1, 1])
    assert data.count(group_by="tone", pseudonymise=True)["group"].to_pylist() == counts["group"]
    with pytest.raises(InputError, match="none of negative, neutral, positive"):
        data.count(query="tone:angry")


def test_sql_has_them_if_it_names_them(data):
    assert data.sql("select Tone from posts order by id")[0].to_pylist() == TONES
    assert data.sql("select max(p.tone_score) from posts p")[0].to_pylist() == [SCORES[0]]
    usual = data.sql("from posts").column_names
    assert data.sql("from posts where text like '%tone%'").column_names == usual
    assert data.sql("select *, 1 as tone from posts order by tone").column_names == [*usual, "tone"]


def test_the_score_stands_in_only_where_there_is_no_sentiment(data):
    felt = [SCORES[0], 7, *SCORES[2:4]]
    for _ in range(2):  # what a store has cached for one must not answer the other
        assert ids(data.posts(query="sentiment:<-0.1 OR sentiment:>0.3", fields="id")) == [2]
        assert data.count(query="has:sentiment")["posts"].to_pylist() == [1]
        assert data.count(query="has:sentiment", score_text=True)["posts"].to_pylist() == [4]
    authors = data.authors(sort="saddest", score_text=True)["sentiment"].to_pylist()
    assert authors == pytest.approx([felt[0] + felt[2], felt[1] + felt[3]])
    for found in data.timeline(score_text=True), data.grid(cell_size=1, score_text=True):
        assert found["mean_sentiment"].to_pylist() == pytest.approx([sum(felt) / 4])
    assert data.timeline()["sentiment"].to_pylist() == [7]


def test_a_store_finds_each_tone_once_and_only_if_asked(tmp_path, monkeypatch):
    store, judged, judge = tmp_path / "store", [], tone.judge_posts
    monkeypatch.setattr(tone, "judge_posts", lambda x, *y: judged.append(len(x)) or judge(x, *y))
    first = postcrunch.open(jsonl(tmp_path / "a.json", posts()))
    first.ingest(store), first.authors(), first.posts(), postcrunch.open(store).sql("from posts")
    assert not judged
    assert [postcrunch.open(store).sentiment()["tone"].to_pylist() for _ in "ab"] == [TONES] * 2
    assert judged == [6]
    postcrunch.open(jsonl(tmp_path / "b.json", [tweet(9, text=BAD)])).ingest(store, tones=True)
    assert judged == [6, 1]
    assert postcrunch.open(store).sentiment()["tone"].to_pylist() == [*TONES, "negative"]
    assert judged == [6, 1]
    for path in store.glob("cache/parts/*"):
        path.write_bytes(path.read_bytes()[:-40])
    assert ids(postcrunch.open(store).posts(query="tone:negative")) == [2, 4, 9]
    monkeypatch.setattr(tones, "VERSION", "next")
    postcrunch.open(store).sentiment()
    assert sum(judged) == 21


def test_an_ingest_can_choose_by_tone(tmp_path):
    source = postcrunch.open(jsonl(tmp_path / "a.json", posts()))
    source.ingest(tmp_path / "store", query="tone:negative", score_text=True)
    stored = postcrunch.open(tmp_path / "store").posts(fields="id,sentiment").to_pydict()
    assert stored == {"id": ["2", "4"], "sentiment": [7, None]}


def test_a_column_of_the_users_called_tone_stays_apart(tmp_path):
    data = table(tmp_path / "a.csv", ["sour", "sweet"], [GOOD, BAD], "tone")
    found = data.posts(fields="tone,kept_tone", query="kept_tone:sour").to_pylist()
    assert found == [{"tone": "positive", "kept_tone": "sour"}]
    assert data.count(group_by="kept_tone")["group"].to_pylist() == ["sour", "sweet"]


@pytest.mark.parametrize(
    ("name", "spellings", "label"),
    [
        ("sentiment", ("Negative", " neutral", "POSITIVE"), {}),
        ("sentiment", (-1, 0, 1), {}),
        ("tone", ("neg", "neu", "pos"), {}),
        ("Stars", (1.0, 3.0, 5.0), {"negative": "1,2", "neutral": "3", "pos": "4, 5"}),
        ("gold", ("bad", "neutral", "good"), {"negative": "Bad", "positive": "good"}),
    ],
)
def test_the_confusion_table(tmp_path, name, spellings, label):
    pairs = [(0, 0)] * 4 + [(0, 1), (1, 1), (1, 1), (1, 2), (1, 0), (2, 2), (2, 2), (2, 2), (2, 1)]
    labels = [spellings[x] for x, _ in pairs] + ["", spellings[0]]
    texts = [[BAD, FLAT, GOOD][x] for _, x in pairs] + [GOOD, "今日はいい天気ですね"]
    data = table(tmp_path / "a.csv", labels, texts, name)
    *rows, total = data.sentiment(check=name, label=label).to_pylist()
    counts = collections.Counter(pairs)
    for at, row in enumerate(rows):
        assert [row[x] for x in tones.TONES] == [counts[at, x] for x in range(3)]
    assert [x["recall"] for x in rows] == [4 / 5, 2 / 4, 3 / 4]
    assert [x["precision"] for x in rows] == [4 / 5, 2 / 4, 3 / 4]
    assert (total["posts"], total["f1"]) == (13, pytest.approx((0.8 + 0.5 + 0.75) / 3))
    assert data.notes == [
        "the tone is the label of 69.2% of 13 posts, and Cohen's kappa is 0.536",
        "left out: 1 post with no label that is a tone",
        "left out: 1 post with no tone",
    ]


def test_two_labels_are_averaged_over_two(tmp_path):
    labels, texts = ["neg", "neg", "pos", "pos", "mixed"], [BAD, FLAT, GOOD, BAD, BAD]
    data = table(tmp_path / "a.csv", labels, texts)
    found = data.sentiment(check="label").to_pydict()
    assert (found["recall"], found["precision"]) == ([0.5, None, 0.5, 0.5], [0.5, None, 1, 0.75])
    assert '"mixed"' in data.notes[-1]
    data.sentiment(check="label", pseudonymise=True)
    assert "mixed" not in str(data.notes)


def test_labels_are_never_guessed(tmp_path):
    data = table(tmp_path / "a.csv", [0, 1, 2], [BAD, FLAT, GOOD])
    with pytest.raises(InputError, match="say what the labels 0, 1, 2 mean"):
        data.sentiment(check="label")
    with pytest.raises(InputError, match="two tones"):
        data.sentiment(check="label", label={"neg": "0,1", "pos": "1.0"})
    with pytest.raises(InputError, match="no post has a value"):
        data.sentiment(check="verdict")
    with pytest.raises(LimitError, match="different labels"):
        table(tmp_path / "b.csv", range(-1, 1001), [BAD] * 1002).sentiment(check="label")


@pytest.mark.slow
def test_the_command(tmp_path):
    table(tmp_path / "a.csv", [0, 4], [BAD, GOOD])
    meanings = "--label", "negative=0", "--label", "positive=4"
    done = cli("sentiment", tmp_path / "a.csv", "--check", "label", *meanings, "--format", "csv")
    assert done.stdout.decode().splitlines()[1].startswith("negative,1,1,0,0,1")
    assert "--score-text" in cli("authors", tmp_path / "a.csv", "--sort", "happiest").errors
