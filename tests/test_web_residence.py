"""What a server keeps between questions changes no answer."""

import itertools
import shutil

import pytest
from helpers import cli, dump, jsonl, tweet
from histories import History
from questions import EVERY_ANALYSIS, VARIATIONS, collection

import postcrunch
from postcrunch.engine import tables
from postcrunch.engine.resident import NAMES, Resident
from postcrunch.library import answering
from postcrunch.web.questions import COMMANDS, MOST_ROWS
from postcrunch.web.site import Site
from postcrunch.web.warming import COUNTED, PREPARED

WITH_POSTINGS = [command for command, _ in COUNTED]
# Few posts pass the first, so that they are copied out, and most pass the second.
FILTERS = [
    {"query": "awesome seat OR from:old_name"},
    {"query": "-#hpc", "since": "2021-01-20", "tz": "Asia/Tokyo"},
]
PAGES = [("posts", {"page": 2, "page_size": 3, "sort": x}) for x in ("time", "likes")]
# The first has the words of all posts kept, and the others count some of those.
WORDS = [
    ("words", {"query": "-#hpc", "top": 0}),
    ("words", {"query": "seat", "against": "coffee", "group": {"a": "is:reply", "b": "great"}}),
]


def assert_as_from_files(site, command, given):
    shutil.rmtree(f"{site.stores[0]}/cache/answers", ignore_errors=True)
    groups = [f"{name}={query}" for name, query in given.get("group", {}).items()]
    served = site.answer(command, given | ({"group": groups} if groups else {}))
    shutil.rmtree(f"{site.stores[0]}/cache/answers", ignore_errors=True)
    plain = answering.reply(tuple(site.stores), command, {**site.options, **given}, MOST_ROWS)
    for told in "ledger", "notes", "causes", "total", "ranked":
        assert getattr(served, told) == getattr(plain, told), (command, given)
    assert served.encoded("json") == plain.encoded("json"), (command, given)
    return served


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("residence")
    postcrunch.open(collection(folder / "files"), chunk_size=60_000).ingest(folder / "store")
    return Site([str(folder / "store")])


@pytest.mark.slow
def test_every_question_has_the_answer_that_the_files_give(site):
    questions = [x for x in (*EVERY_ANALYSIS, *VARIATIONS, *PAGES, *WORDS) if x[0] in COMMANDS]
    for number, (command, own) in enumerate(questions):
        if own.keys() & {"tag_rule", "keep_deleted", "score_text"}:
            continue
        is_filtered = own.keys() & {"query", "since", "month"}
        assert_as_from_files(site, command, own if is_filtered else own | FILTERS[number % 2])
    assert site._residence.size()


@pytest.fixture
def weighings(monkeypatch):
    """How many parts each use of postings was told of, and how many they cover."""
    found, bits = [], Resident.bits

    def spy(resident, flags, numbering):
        found.append((len(resident.numbering), len(numbering)))
        return bits(resident, flags, numbering)

    monkeypatch.setattr(Resident, "bits", spy)
    return found


@pytest.mark.slow
def test_postings_count_what_the_files_do(site, weighings):
    site = Site(site.stores)
    for command in WITH_POSTINGS:
        site.prepare_for(command)
    questions = [(x, {}) for x in (*WITH_POSTINGS, "count", "places")]
    questions += [("authors", {"sort": "happiest"}), ("timeline", {"by": "week", "fill": True})]
    for command, own in questions:
        weighings.clear()
        whole = {"top": 0} if command not in ("summary", "count") else {}
        assert_as_from_files(site, command, own | whole | FILTERS[1])
        assert weighings, command
        if command != "summary":
            assert_as_from_files(site, command, own | whole | FILTERS[1] | {"group_by": "tone"})


CODED = [
    ("words", {"ngram": 2, "top": 0}),
    ("words", {"ngram": 3, "top": 3, "group_by": "kind"}),
    ("words", {"ngram": 2, "against": "is:reply"}),
    ("spikes", {"by": "hour"}),
    ("trends", {"top": 0}),
    ("trends", {"group": {"a": "is:reply", "b": "great"}, "month": "2021-02", "since": None}),
    ("trends", {"tone": "negative", "hashtag": "coffee"}),
]


@pytest.mark.slow
def test_codes_and_postings_by_tone_count_what_the_files_do(site, weighings, monkeypatch):
    monkeypatch.setattr("postcrunch.engine.tables.FEW_ROWS", 0)
    site = Site(site.stores)
    for command, own in PREPARED[len(COUNTED) :]:
        site.prepare_for(command, **own)
    for command, own in PREPARED[-3:]:
        weighings.clear()
        assert assert_as_from_files(site, command, own | {"query": "-#hpc"}).ledger.posts
        assert weighings, command
    for (command, own), filters in itertools.product(CODED, FILTERS):
        given = {name: x for name, x in (filters | own).items() if x is not None}
        assert_as_from_files(site, command, given)
    codings = site._residence.codings
    assert all(codings[x].pieces for x in ("trends", "1 words", "2 words", "3 words"))


@pytest.mark.slow
def test_codes_grow_with_the_store_and_lose_what_is_forgotten(tmp_path):
    store = tmp_path / "store"
    site = Site([str(store)])

    def check():
        assert_as_from_files(site, "trends", {"query": "-sand", "top": 0})
        assert_as_from_files(site, "words", {"ngram": 2, "query": "-sand", "top": 0})
        return site._residence.codings["2 words"].names()["word"].to_pylist()

    for number, word in enumerate(("kelp", "coral")):
        texts = [f"The red {word} is on the {x} #{word}" for x in ("reef", "sand", "beach")]
        posts = [tweet(10 * number + x, x, text) for x, text in enumerate(texts, 1)]
        posts.append(tweet(10 * number + 9, 9, f"secret {word}"))
        postcrunch.open(jsonl(tmp_path / f"{word}.json", posts)).ingest(store)
        assert {"secret kelp", f"red {word}"} <= set(check())
    cli("store", "forget", store, "--post", 9)
    assert "secret kelp" not in check()


@pytest.mark.slow
def test_codes_that_do_not_fit_are_given_up(site):
    site = Site(site.stores)
    assert_as_from_files(site, "words", {"keep_stop_words": True})
    site._residence._room = site._residence.size() + site._residence._beside + 1000
    assert assert_as_from_files(site, "words", {"ngram": 2}).rows
    assert site._residence.codings == {"2 words": None}


@pytest.mark.slow
def test_postings_are_of_one_commit_and_serve_any_period(tmp_path, weighings):
    store = tmp_path / "store"
    site = Site([str(store)], {"include_private": False})
    for day in 11, 12, 13:
        time = f"Mon Oct {day} 10:00:00 +0000 2021"
        posts = [tweet(100 * day + x, x % day, f"kelp {x % 2}", created_at=time) for x in range(21)]
        posts[0]["user"]["protected"] = day == 12
        postcrunch.open(jsonl(tmp_path / f"{day}.json", posts)).ingest(store)
        weighings.clear()
        assert_as_from_files(site, "authors", {"query": "1"})
        assert not weighings
        site.prepare_for("authors")
    assert_as_from_files(site, "authors", {"query": "0", "top": 0})
    site = Site([str(store)])
    site.prepare_for("authors")
    for period in {"since": "2021-10-12"}, {"until": "2021-10-12"}:
        assert_as_from_files(site, "authors", {"query": "0", "top": 0, **period})
    assert weighings[-2:] == [(2, 3), (1, 3)]


@pytest.mark.slow
@pytest.mark.parametrize("include_private", [False, True])
def test_answers_follow_each_commit(tmp_path, include_private):
    """With edits, deletions and accounts that come and go."""
    store = tmp_path / "store"
    site = Site([str(store)], {"include_private": include_private, "score_text": True})
    for number, records in enumerate(History(3).shuffled_into(3)):
        postcrunch.open(jsonl(tmp_path / f"{number}.json", records)).ingest(store)
        for command, own in ("posts", {"page": 1}), ("timeline", {}):
            assert assert_as_from_files(site, command, own | {"query": "-is:quote"}).total


@pytest.mark.slow
@pytest.mark.parametrize("include_private", [False, True])
def test_masked_edges_give_the_network_of_the_files(tmp_path, weighings, include_private):
    """Reddit's replies lead to their parents' authors, if the parents are chosen too."""
    for shape in "lines", "reddit", "mastodon":
        postcrunch.open(dump(tmp_path / shape, shape, 200)).ingest(tmp_path / "store")
    site = Site([str(tmp_path / "store")], {"include_private": include_private})
    site.prepare_for("network", clusters=True)
    broad = {"query": "-coffee"}
    questions = [
        ("network", broad | {"top": 0}),
        ("network", broad | {"clusters": True}),
        ("network", {"top": 0, "kind": ["replies", "quotes"], "since": "2021-02-10"}),
    ]
    for kind in "replies", "reposts":
        [first] = site.answer("network", broad | {"kind": [kind], "top": 1}).rows
        questions.append(("contacts", broad | {"handle": [first["id"]], "direction": "in"}))
    for command, own in *questions, ("contacts", broad | {"handle": ["example_air"], "top": 0}):
        weighings.clear()
        assert assert_as_from_files(site, command, own).rows and weighings, (command, own)
    two = questions[2][1], {"query": "-tea"}
    site.answer("network", two[1])
    weighings.clear()
    for own in two:
        site.answer("network", own | {"cluster": 1})
    assert not weighings  # the questions about each of the latest two networks share it


@pytest.mark.slow
def test_a_handle_that_only_some_posts_explain_is_looked_up_among_those_chosen(tmp_path):
    def naming(id, text, **account):
        return tweet(id, id, text, entities={"user_mentions": [{"screen_name": "ann", **account}]})

    posts = [naming(1, "kelp"), naming(2, "sand", id_str="77")]
    postcrunch.open(jsonl(tmp_path / "a.json", posts)).ingest(tmp_path / "store")
    site = Site([str(tmp_path / "store")])
    site.prepare_for("network")
    for query, id in ("kelp", "ann"), ("kelp OR sand", "77"):
        assert assert_as_from_files(site, "network", {"query": query}).rows[0]["id"] == id


@pytest.mark.slow
def test_a_name_is_looked_up_among_a_broad_choice(site, monkeypatch):
    monkeypatch.setattr(tables, "FEW_ROWS", 0)
    for command in "contacts", "responses":
        assert_as_from_files(site, command, {"handle": ["example_air"], "query": "-delayed"})
    assert_as_from_files(site, "network", {"top": 0, "query": "-delayed"})


def assert_lookups_as_from_files(site, post):
    who, id = post["author_handle"] or post["author_id"], post["id"]
    for command, given in [
        ("accounts", {"author": [who]}),
        ("contacts", {"handle": [who]}),
        ("contacts", {"handle": [post["author_id"]], "direction": "in"}),
        ("responses", {"handle": [who]}),
        ("posts", {"id": [id], "fields": ["id,text,tone"]}),
        ("posts", {"query": f"to:{who.upper()}"}),
        *(("posts", {x: post[f"{x}_id"] or id}) for x in ("repost_of", "quote_of")),
        ("threads", {"show": id}),
    ]:
        assert_as_from_files(site, command, given)


@pytest.mark.slow
@pytest.mark.parametrize("include_private", [False, True])
def test_looking_up_a_name_finds_what_a_search_does(tmp_path, include_private):
    [records] = History(3).shuffled_into(1)
    postcrunch.open(jsonl(tmp_path / "a.json", records)).ingest(tmp_path / "store")
    site = Site([str(tmp_path / "store")], {"include_private": include_private})
    column = "reply_to_id" if include_private else "repost_of_id"
    posts = site.answer("posts", {}).rows
    assert_lookups_as_from_files(site, next((x for x in posts if x[column]), posts[0]))
    assert any(NAMES in x.arrays for x in site._residence._parts.values())


@pytest.mark.slow
def test_a_domain_is_looked_up(site):
    [row] = site.answer("domains", {"top": 1}).rows
    served = assert_as_from_files(site, "posts", {"domain": [row["domain"].upper()]})
    assert len(served.rows) == row["posts"]


@pytest.mark.slow
def test_a_reference_to_an_earlier_version_is_looked_up(tmp_path):
    edit = {"edit_history": {"initial_tweet_id": "1", "edit_tweet_ids": ["1", "2"]}}
    reply = tweet(3, 8, in_reply_to_status_id=1, in_reply_to_status_id_str="1")
    posts = [tweet(1, 7), tweet(2, 7, **edit), reply, tweet(4, 9)]
    postcrunch.open(jsonl(tmp_path / "a.json", posts)).ingest(tmp_path / "store")
    served = assert_as_from_files(Site([str(tmp_path / "store")]), "threads", {"show": "2"})
    assert [x["id"] for x in served.rows] == ["2", "3"]


@pytest.mark.slow
def test_what_becomes_private_or_is_forgotten_is_not_served_from_memory(tmp_path):
    store = tmp_path / "store"
    posts = [tweet(id, id, f"kelp by {id}" if id < 4 else "sand") for id in range(1, 100)]
    postcrunch.open(jsonl(tmp_path / "a.json", posts)).ingest(store)
    shared, own = (Site([str(store)], {"include_private": x}) for x in (False, True))

    def texts(site, **asked):
        return [x["text"][-1] for x in site.answer("posts", {"query": "kelp", **asked}).rows]

    assert texts(own) == texts(shared) == ["1", "2", "3"]
    locked = tweet(200, 2, created_at="Tue Oct 26 10:00:00 +0000 2021")
    locked["user"]["protected"] = True
    postcrunch.open(jsonl(tmp_path / "b.json", [locked])).ingest(store)
    assert texts(own) == ["1", "2", "3"]
    assert texts(shared) == texts(shared, page=1) == ["1", "3"]
    assert texts(own, author=["2"]) == texts(own, id=["2"]) == ["2"]
    assert texts(shared, author=["2"]) == texts(shared, id=["2"]) == []
    # Even with one memory for both, a choice is of one rule of visibility.
    shared._residence = own._residence
    assert texts(shared, top=5) == ["1", "3"]
    cli("store", "forget", store, "--post", 3)
    assert texts(own) == ["1", "2"] and texts(shared) == ["1"]
    held = (x.arrays.get("text") for x in own._residence._parts.values())
    assert "kelp by 3" not in [text for x in held if x for text in x.to_pylist()]


@pytest.mark.slow
def test_columns_that_do_not_fit_are_read_from_the_files(site):
    small = Site(site.stores, {"memory": 400_040_000})  # each of two questions has 200 MB
    assert_as_from_files(small, "posts", FILTERS[0])
    assert not small._residence.size()
    assert_as_from_files(small, "languages", {"no_reposts": True})
    assert 0 < small._residence.size() <= 40_000
    for command in "languages", *WITH_POSTINGS:
        small.prepare_for(command)
    assert small._residence.size() <= 40_000
    assert 0 < len(small._residence._kept) < len(WITH_POSTINGS)
