"""`words` against regular expressions, and against the queries for its rows."""

import csv
import io
import math
import random as random_module
import re
from collections import Counter

import pyarrow as pa
import pytest
from helpers import cli, jsonl, tweet
from searching import GAPS, WORDS, says

import postcrunch
from postcrunch.analyses.word_counts import IS_NO_NAME, is_no_name
from postcrunch.model import sql

PLAIN = ["bag", "Lost", "late", "Gate", "crew", "café", "Straße", "the", "of", "was", "7", "q"]
STOP, MINOR = {"the", "of", "was"}, {"7", "q"}


def counts(dataset, **options):
    return {x["word"]: x["posts"] for x in dataset.words(top=0, **options).to_pylist()}


def opened(folder, texts, lang="en", **options):
    posts = [tweet(id, text=text, lang=lang) for id, text in enumerate(texts, 1)]
    return postcrunch.open(jsonl(folder / "posts.json", posts), **options)


def phrases(text, size, keeps=False):
    found = set()
    for piece in re.split(r"https://\S+", text.casefold()):
        words = re.findall(r"\w+", piece)
        for some in zip(*(words[at:] for at in range(size)), strict=False):
            if keeps or ({*some} - STOP - MINOR and STOP.isdisjoint([some[0], some[-1]])):
                found.add(" ".join(some))
    return found


def tally(posts, size, keeps=False):
    return Counter(x for post in posts for x in phrases(post["text"], size, keeps))


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("words"), random_module.Random(1)
    gaps = [" ", " ", " ", ", ", " #", "\n", "😀", " https://t.co/bag "]

    def one(id):
        text = "".join(random.choice(PLAIN) + random.choice(gaps) for _ in range(id % 9))
        return tweet(id, id % 3 + 1, text, lang="en", favorite_count=id % 4)

    posts = [one(id) for id in range(1, 400)]
    source = jsonl(folder / "posts.json", posts + posts[:50])
    postcrunch.open(source).ingest(folder / "store")
    return posts, source, folder / "store"


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("keeps", [False, True])
def test_words_and_phrases_count_once_for_each_post(collection, size, keeps):
    posts, source, store = collection
    expected = sorted(tally(posts, size, keeps).items(), key=lambda x: (-x[1], x[0]))
    for dataset in postcrunch.open(source, chunk_size=9000), postcrunch.open(store):
        assert list(counts(dataset, ngram=size, keep_stop_words=keeps).items()) == expected


def test_each_group_has_its_own_top(collection):
    posts, source, _ = collection
    rows = postcrunch.open(source).words(2, ngram=2, group_by="author_id").to_pylist()
    expected = []
    for author in "123":
        theirs = tally([x for x in posts if x["user"]["id_str"] == author], 2)
        best = sorted(theirs.items(), key=lambda x: (-x[1], x[0]))[:2]
        expected += [{"group": author, "word": x, "posts": y} for x, y in best]
    assert rows == expected


def keyness(a, n, b, m):
    def likelihood(k, size, p):
        return sum(x * math.log(y) for x, y in ((k, p), (size - k, 1 - p)) if x)

    apart = likelihood(a, n, a / n) + likelihood(b, m, b / m)
    return math.log2(a / n / ((b or 0.5) / m)), 2 * (
        apart - likelihood(a + b, n + m, (a + b) / (n + m))
    )


@pytest.mark.parametrize("where", [1, 2])
def test_against_is_limited_by_every_filter_but_the_query(collection, where):
    dataset = postcrunch.open(collection[where], query="bag", author=["1", "2"])
    rows = dataset.words(0, ngram=2, against="late OR likes:3").to_pylist()
    posts = [x for x in collection[0] if x["user"]["id_str"] != "3"]
    here = [x for x in posts if says(x["text"], ["bag"])]
    there = [x for x in posts if says(x["text"], ["late"]) or x["favorite_count"] == 3]
    a, b, n, m = tally(here, 2), tally(there, 2), len(here), len(there)
    assert {x["word"] for x in rows} == {x for x in a if a[x] * m > (b[x] or 0.5) * n}
    for word, *numbers in (row.values() for row in rows):
        assert numbers == pytest.approx([a[word], b[word], *keyness(a[word], n, b[word], m)])
    assert rows == sorted(rows, key=lambda x: (-x["g2"], x["word"]))
    assert any(x["against_posts"] == 0 for x in rows)
    shared = sum(x in there for x in here)
    assert dataset.notes == [
        f"--against chooses {m} posts, and {shared} of them count on both sides"
    ]
    assert dataset.ledger.posts == n


def test_a_group_is_held_against_posts_outside_it_too(collection):
    dataset = postcrunch.open(collection[1])
    grouped = dataset.words(group={"none": "zzz", "bags": "bag"}, against="from:1").to_pylist()
    alone = dataset.words(query="bag", against="from:1").to_pylist()
    assert alone and grouped == [{"group": "bags"} | row for row in alone]


def test_against_no_posts_has_no_rows_and_a_mistake_is_refused(collection):
    done = cli("words", collection[1], "--against", "zzz", "--format", "json")
    assert done.stdout.strip() == b"[]" and "--against chooses 0 posts" in done.errors
    with pytest.raises(postcrunch.InputError, match="--against: this quotation mark"):
        postcrunch.open("missing.json").words(against='"bag')


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_row_has_the_posts_that_its_query_finds(tmp_path, random, size):
    words = [x for x in WORDS if not re.search("[東の𠮷]", x)] + ["@bag", "a.b.c"]
    texts = [
        "".join(random.choice(words) + random.choice(GAPS) for _ in range(random.randrange(7)))
        for _ in range(80)
    ]
    found = counts(opened(tmp_path, texts), ngram=size, keep_stop_words=True)
    assert len(found) > 20
    for phrase, posts in found.items():
        assert posts == sum(says(text, phrase.split(" ")) for text in texts), phrase


@pytest.mark.parametrize(
    ("text", "size", "expected"),
    [
        ("RT @Ann: #SNP won't say SNP’s plan won", 1, "plan,say,snp,won"),
        ("I'm at O'Hare, it isn't 10:30 or £1,000 😀", 1, "o'hare"),
        ("@ann.bsky.social @bob@mas.to ＠cy u/dee eve@example.org hi", 1, "hi"),
        ("see pic.twitter.com/abc www.example.org bag/gate end.Next", 1, "bag,end,gate,next,see"),
        ("@ann covid-19 lack of bags 7 8", 2, "19 lack,bags 7,covid 19"),
        ("lack of bags https://t.co/x and gates", 3, "lack of bags"),
        ("東京都のコーヒーです。猫とiPhoneを", 1, "コーヒー,京都,東京,猫"),
        ("我的北京大学 สวัสดี", 1, "สวัสดี,京大,北京,大学,我"),
        ("北京大学", 2, "京大学,北京大"),
    ],
)
def test_what_a_word_is(tmp_path, text, size, expected):
    assert ",".join(counts(opened(tmp_path, [text]), ngram=size)) == expected


def test_a_name_is_listed_only_if_it_mostly_stands_as_a_word(tmp_path):
    texts = ["@delta gate", "@delta @gate", "delta @gate gate", "@delta"]
    assert counts(opened(tmp_path, texts)) == {"gate": 3}


def test_a_server_tells_a_name_as_sql_does():
    rows = [{"posts": x, "in_names": y} for x in range(6) for y in range(x + 1)]
    [expected] = sql.select(IS_NO_NAME, table := pa.Table.from_pylist(rows))
    assert is_no_name(table).tolist() == expected.to_pylist()


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "the war will die", "die,war"),
        ("de-AT", "die Bank war an the", "bank,the"),
        ("fr", "l'or et le but", "but,or"),
        ("tl", "the ang", "ang,the"),
        ("in", "yang kopi", "kopi"),
        (None, "the war", "war"),
        ("und", "die hard, die hard, die", "die,hard"),
        (None, "der Zug war nicht da", "zug"),
        ("en", "one go, ten", "go,one,ten"),
        ("en", "der Zug war nicht da", "zug"),
    ],
)
def test_stop_words_are_those_of_the_posts_language(tmp_path, lang, text, expected):
    assert ",".join(counts(opened(tmp_path, [text], lang))) == expected


def test_pseudonyms_leave_no_name_among_the_words(tmp_path):
    text = "user_5 says hi to @zelda x.com/yuri/1 did:plc:xavier and r/u_wanda too"
    source = jsonl(tmp_path / "posts.json", [tweet(1, 5, text)])
    (key := tmp_path / "key").write_text("a secret of some length, 0123456789")
    for size in 1, 2:
        words = counts(postcrunch.open(source, pseudonymise=True, key_file=key), ngram=size)
        assert words and not re.search("user_5|zelda|yuri|xavier|wanda", " ".join(words))


@pytest.mark.slow
def test_many_words_under_little_memory(tmp_path):
    texts = [" ".join(f"w{(id * 31 + x * x) % 50_000}" for x in range(60)) for id in range(9000)]
    source = opened(tmp_path, texts).sources[0]
    done = cli("words", source, "--ngram=2", "--top=0", "--memory=200MB", "--format=csv")
    found = {x: int(y) for x, y in list(csv.reader(io.StringIO(done.stdout.decode())))[1:]}
    assert found == tally([{"text": x} for x in texts], 2)
