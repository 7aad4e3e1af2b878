"""One name in any case, one post across tables, and no id that reaches another platform."""

import hashlib
import re
import sys
import unicodedata

import pytest
from helpers import jsonl, tweet

import postcrunch
from postcrunch.errors import InputError
from postcrunch.model import sql
from postcrunch.store import Store

HEADER, WHEN = "id,username,created_at,text\n", "2021-03-01 10:00:00"
SPELLINGS = [
    ("İpek", "İPEK"),
    ("ΝΙΚΟΣ", "νικος"),
    ("Straße", "STRASSE"),
    ("ﬁnn", "FINN"),
    ("µ", "Μ"),
]


def table(path, *rows, header=HEADER):
    path.write_text(header + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def stored(tmp_path, *sources):
    for source in sources:
        postcrunch.open(source).ingest(tmp_path / "store")
    return postcrunch.open(tmp_path / "store")


def texts(dataset, **options):
    return sorted(dataset.posts(**options)["text"].to_pylist())


def test_sql_folds_every_character_as_python_does():
    assigned = (chr(x) for x in range(1, sys.maxunicode) if unicodedata.category(chr(x))[0] != "C")
    cased = [x for x in assigned if x.lower() != x or x.upper() != x]
    words = [before + x for x in cased for before in ("A", "ß", "ǰ\n")]
    query = f"select fold(unnest([{sql.literals(words)}]))"
    assert [x for (x,) in sql.connect().execute(query).fetchall()] == [x.casefold() for x in words]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "typed"), SPELLINGS)
def test_every_command_folds_a_name_alike(tmp_path, name, typed):
    rows = (1, name, WHEN, f"by {name}"), (2, typed, WHEN, "again"), (3, "bo", WHEN, "other")
    dataset = stored(tmp_path, table(tmp_path / "a.csv", *rows))
    assert dataset.authors()["posts"].to_pylist() == [2, 1]
    assert len(dataset.posts(author=typed)) == len(dataset.posts(poster=f"other:@{typed}")) == 2
    assert texts(dataset, match=f"BY {typed}") == [f"by {name}"]
    dataset.forget(author=typed)
    assert texts(dataset) == ["other"]


@pytest.mark.slow
@pytest.mark.parametrize("through", ["files", "a store", "a store and files"])
def test_an_unknown_platform_s_id_needs_its_author_and_text(tmp_path, through):
    one = table(tmp_path / "a.csv", (1, "ann", WHEN, "kelp"), (2, "ann", WHEN, "reef"))
    two = table(
        tmp_path / "b.csv", (1, "ANN", "", "kelp"), (2, "bo", WHEN, "reef"), (1, "ann", "", "x")
    )
    dataset = stored(tmp_path, one, two) if through == "a store" else postcrunch.open(one, two)
    if through == "a store and files":
        dataset = postcrunch.open(*stored(tmp_path, one).sources, two)
    assert texts(dataset) == ["kelp", "reef", "reef", "x"]
    assert dataset.ledger.duplicates == 1


@pytest.mark.slow
def test_rows_with_no_id_are_one_post_if_author_time_and_text_agree(tmp_path):
    header, same = "username,created_at,text\n", ("ann", WHEN, "kelp")
    one = table(tmp_path / "a.csv", same, ("ann", "", "lol"), ("ann", "", "lol"), header=header)
    others = ("bo", WHEN, "kelp"), ("ann", "2021-03-02", "kelp"), ("ann", WHEN, "Kelp")
    two = table(
        tmp_path / "b.csv", *others, ("ANN", "2021-03-01T11:00:00+01:00", "kelp"), header=header
    )
    forwards, backwards = postcrunch.open(one, two), postcrunch.open(two, one)
    assert (
        forwards.posts()["id"]
        == backwards.posts()["id"]
        == stored(tmp_path, one, two).posts()["id"]
    )
    assert (forwards.ledger.posts, forwards.ledger.duplicates) == (6, 1)


def test_an_ambiguous_date_stops_only_a_question_that_reads_it(tmp_path):
    row = "ann", "03/04/2021", "#kelp"
    dataset = postcrunch.open(table(tmp_path / "a", row, row, header="username,date,text\n"))
    assert dataset.tags()["posts"].to_pylist() == [1]
    with pytest.raises(InputError, match="--date-format"):
        dataset.timeline()


def test_a_row_that_a_version_1_store_named_by_its_place_is_not_stored_again(tmp_path):
    old = table(tmp_path / "a.csv", ("row-1-0badf00d", "ann", WHEN, "kelp"))
    new = table(tmp_path / "b.csv", ("ann", WHEN, "kelp"), header="username,created_at,text\n")
    assert texts(stored(tmp_path, old, new)) == ["kelp"]


@pytest.fixture
def two_platforms(tmp_path):
    header = "id,user_id,username,created_at,text\n"
    other = table(tmp_path / "a.csv", (5, 7, "cy", WHEN, "@shop row"), header=header)
    return stored(tmp_path, other, jsonl(tmp_path / "b", [tweet(5, 7, "@shop tweet")]))


@pytest.mark.slow
@pytest.mark.parametrize("names", [{"post": "5"}, {"author": "7"}, {"post": "99"}])
def test_forget_asks_for_the_platform(two_platforms, names):
    with pytest.raises(InputError, match=r"PLATFORM:ID, such as other:\d+ or twitter:\d+"):
        two_platforms.forget(**names)
    assert len(two_platforms.posts()) == 2


@pytest.mark.slow
@pytest.mark.parametrize("names", [{"post": "other:5"}, {"author": "other:7"}, {"author": "cy"}])
def test_forget_stays_on_its_platform(two_platforms, tmp_path, names):
    two_platforms.forget(**names)
    dataset = stored(tmp_path, jsonl(tmp_path / "c", [tweet(6, 7, "later")]))
    assert texts(dataset) == ["@shop tweet", "later"]


@pytest.mark.slow
def test_filters_and_trends_keep_platforms_apart(two_platforms):
    assert texts(two_platforms, author="twitter:7") == ["@shop tweet"]
    assert texts(two_platforms, author="cy") == ["@shop row"]
    [people] = two_platforms.trends("shop")["mentioned_by"].to_pylist()
    assert [(x["handle"], x["person"]) for x in people] == [
        ("cy", "other:7"),
        ("user_7", "twitter:7"),
    ]
    for person in ("other:7", "cy"):
        assert two_platforms.trends("shop", person=person)["text"].to_pylist() == ["@shop row"]


def test_a_forgotten_account_s_old_handle_is_free_for_another(tmp_path):
    stored(tmp_path, jsonl(tmp_path / "a", [tweet(1, 7)])).forget(author="7")
    taken = tweet(2, text="mine now", user={"id_str": "8", "screen_name": "user_7"})
    assert texts(stored(tmp_path, jsonl(tmp_path / "b", [taken]))) == ["mine now"]


@pytest.mark.slow
def test_a_handle_that_a_version_1_store_forgot_stays_forgotten(tmp_path):
    stored(tmp_path, table(tmp_path / "a.csv", (1, "bo", WHEN, "kept")))
    with Store.writing(str(tmp_path / "store")) as store:
        store.manifest.forgotten = {"handles": [hashlib.sha256("straße".encode()).hexdigest()[:16]]}
        store.commit(store.manifest)
    assert texts(stored(tmp_path, table(tmp_path / "b.csv", (2, "Straße", WHEN, "x")))) == ["kept"]


def test_a_handle_is_the_same_with_an_at_sign(tmp_path):
    source = table(tmp_path / "a.csv", (1, "@Ana", WHEN, "x"), (2, "ana", WHEN, "y"))
    assert postcrunch.open(source).authors()["posts"].to_pylist() == [2]
    assert stored(tmp_path, source).forget(author="@ana")["posts"].to_pylist() == [2]


def test_forget_tells_apart_the_posts_of_tables_that_share_an_id(tmp_path):
    one, two, three = (table(tmp_path / f"{x}.csv", (1, x, WHEN, x)) for x in ("ana", "bo", "cy"))
    store = stored(tmp_path, one, two)
    with pytest.raises(InputError, match="2 different posts") as refusal:
        store.forget(post="1")
    store.forget(post=re.search(r"(other:\w+) \(by bo\)", str(refusal.value))[1])
    assert store.posts()["text"].to_pylist() == ["ana"]
    for removed in 1, 0:
        assert store.forget(post="other:1")["posts"].to_pylist() == [removed]
    assert stored(tmp_path, one, two, three).posts()["text"].to_pylist() == ["cy"]


@pytest.mark.parametrize(("name", "left"), [("7", "2"), ("@7", "1")])
def test_a_number_is_an_id_before_it_is_a_handle(tmp_path, name, left):
    posts = [tweet(1, 7), tweet(2, user={"id_str": "9", "screen_name": "7"})]
    store = stored(tmp_path, jsonl(tmp_path / "a.jsonl", posts))
    store.forget(author=name)
    assert store.posts()["id"].to_pylist() == [left]
