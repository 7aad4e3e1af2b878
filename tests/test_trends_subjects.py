"""Trends on any subject, several side by side, and what a typical post may give away."""

import json

import pyarrow as pa
import pytest
from helpers import cli, deletion, dump, jsonl, truth, tweet
from trend_rules import Subject, report_on, topics_of

import postcrunch
from postcrunch.analyses.trends import layout

POSTS = truth(1500)
BRANDS = "example_air", "example_rail", "example_cafe"
GROUPS = {name: f"@{name}" for name in BRANDS}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("subjects") / "raw", "pages", 1500)


def of_texts(texts):
    rows = [{"id": x, "author_handle": f"user_{x}", "text": y} for x, y in enumerate(texts)]
    return postcrunch.open(pa.Table.from_pylist(rows))


def listed(report, name="topics"):
    return {next(iter(x.values())) for x in report[name][0].as_py()}


@pytest.mark.slow
def test_a_query_s_report_is_exact_and_its_numbers_have_their_posts(source):
    dataset = postcrunch.open(source, query="#travel", month="2021-02")
    mine = [x for x in POSTS if "travel" in map(str.casefold, x.tags)]
    [report] = dataset.trends(top=3).to_pylist()
    assert "the posts that pass the filters span only" in report["comparison"]
    wanted = report_on(mine, mine, "UTC", 3, ["travel"])
    assert report == wanted | {"handle": None, "comparison": report["comparison"]}
    topic = report["topics"][0]
    assert len(dataset.trends(topic=topic["topic"])) == topic["posts"]
    assert len(dataset.trends(topic=topic["topic"], tone="neutral")) == topic["neutral"]


SAID = (
    "The customer service at Acme is slow, and my bags are lost #Acme #delays @acme",
    "Acme gave me a bag, a bag fee and a delay at the gate #help @bob",
)


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ({"query": "acme"}, {"acme", "#acme", "@acme"}),
        ({"query": "bags OR gate"}, {"bag", "gate"}),
        ({"query": '"customer service" OR gate'}, {"customer service", "gate"}),
        ({"query": "#*"}, set()),
        ({"query": "delay*"}, {"delay", "#delays"}),
        ({"query": "bag* (fee OR lost)"}, {"bag", "bag fee"}),
        ({"query": "bag* -zzz -(gate lost)"}, {"bag"}),
        ({"with_tag": ["acme", "help"]}, {"acme", "#acme", "#help"}),
        ({"match": "acme", "ignore": "Gates"}, {"acme", "#acme", "@acme", "gate"}),
    ],
)
def test_a_subject_s_own_words_are_not_its_topics(options, gone):
    def terms(**asked):
        report = of_texts(SAID).trends(**asked)
        lists = {"": "topics", "#": "hashtags", "@": "mentioned_with"}
        return {sign + x for sign, name in lists.items() for x in listed(report, name)}

    assert terms(query="-zzz") - terms(**options) == gone


@pytest.mark.parametrize(
    ("handle", "name", "is_own"),
    [
        ("AcmeCorp", "Acme Corp", True),
        ("blue_jet", "BlueJet", True),
        ("NorthwindAir", "Northwind", True),
        ("NorthwindAir", "Northwind Airlines", True),
        ("AcmeSupport", "Acme", True),
        ("AskAcme", "Acme", True),
        ("PizzaPlace", "pizza", False),
        ("Acme", "Acme ticket", False),
        ("bag", "baggage", False),
    ],
)
def test_a_brand_s_name_is_known_in_other_spellings(handle, name, is_own):
    dataset = of_texts([f"@{handle} I wrote a letter about {name} today"])
    for report in dataset.trends(handle), dataset.trends(all=True):
        assert len(listed(report)) == 2 - is_own and "letter" in listed(report)


def test_a_query_beside_a_handle_only_narrows_it():
    report = of_texts(["@acme my bag", "@acme my seat", "a bag"]).trends("acme", query="bag")
    assert (report["posts"].to_pylist(), listed(report)) == ([1], {"bag"})


@pytest.mark.parametrize("options", [{}, {"month": "2021-02"}, {"all": True, "group_by": "lang"}])
def test_no_subject_is_refused_before_reading(options):
    with pytest.raises(postcrunch.InputError, match="--all"):
        postcrunch.open("no such file").trends(**options)


@pytest.mark.slow
def test_a_subject_too_large_for_the_memory_is_refused():
    dataset = of_texts(["a seat" + " " * 100_000] * 700)
    with pytest.raises(postcrunch.PostcrunchError, match="raise --memory"):
        dataset.trends(query="seat", memory="200MB")


@pytest.mark.slow
def test_brands_side_by_side_are_weighed_against_each_other(source):
    dataset = postcrunch.open(source, month="2021-02")
    found = dataset.trends(group=GROUPS, top=3).to_pylist()
    now = [[x for x in POSTS if y in x.mentions and x.created_at.month == 2] for y in BRANDS]
    for at, (name, row) in enumerate(zip(BRANDS, found, strict=True)):
        mine = [x for x in POSTS if name in x.mentions]
        alone = {"group": name, "handle": None} | report_on(mine, POSTS, "UTC", 3, [name])
        sides = [now[at], *now[:at], *now[at + 1 :]]
        assert row == alone | {
            "share_of_voice": len(now[at]) / sum(map(len, now)),
            "share_of_voice_before": row["posts_before"] / sum(x["posts_before"] for x in found),
            "distinctive_topics": Subject(3).contrasted(sides, "topic", topics_of, "elsewhere"),
        }
    behind = dataset.trends(group=GROUPS, tone="positive")["group"].to_pylist()
    assert behind == [x["group"] for x in found for _ in range(x["positive"])]


@pytest.fixture(scope="module")
def rivals():
    ours = ["@BlueJet my refund is late", "@BlueJet thanks for the seat on BJ"] * 20
    return of_texts([*ours, *["@rival the seat", "@rival the lounge, not a Rival ticket"] * 30])


def test_a_brand_s_own_names_do_not_set_it_apart(rivals):
    found = rivals.trends(group_by="mention").to_pylist()
    apart = {x["group"]: [y["topic"] for y in x["distinctive_topics"]] for x in found}
    assert apart == {"rival": ["lounge"], "bluejet": ["refund"]}
    assert [x["share_of_voice"] for x in found] == [0.6, 0.4]


def test_a_terminal_and_a_page_show_brands_side_by_side(rivals, tmp_path):
    groups = {"Us": "@bluejet", "Them": "@rival", "Nobody": "zzz"}
    rivals.write("trends", tmp_path / "a.txt", group=groups)
    lines = [line.split() for line in (tmp_path / "a.txt").read_text().splitlines()]
    assert [x[:3] for x in lines[2:4]] == [["Us", "40", "40.0%"], ["Them", "60", "60.0%"]]
    assert ["refund", "20", "50.0%", "0.0%"] in [x[:4] for x in lines]
    rivals.report(tmp_path / "out", only="trends", group=groups)
    page = (tmp_path / "out/index.html").read_text()
    assert all(x in page for x in ("Share of voice", "<h3><bdi>Them", "my refund is late"))


def test_a_post_in_another_language_has_no_tone_and_can_be_typical(tmp_path):
    path = jsonl(tmp_path / "a", [tweet(1, text="@brand j'adore #thé", lang="fr")])
    [tag] = postcrunch.open(path).trends("brand")["hashtags"][0].as_py()
    assert (tag["negative"], tag["neutral"], tag["positive"]) == (0, 0, 0)
    assert (tag["typical_id"], tag["typical_text"]) == ("1", "@brand j'adore #thé")


def test_of_equal_posts_the_lowest_id_is_typical(tmp_path):
    path = jsonl(tmp_path / "a", [tweet(x, text="@brand a seat") for x in (100, 99, 98, 1000)])
    assert postcrunch.open(path).trends("brand")["typical_id"].to_pylist() == ["98"]


SECRET = "@brand I hate this awful, horrible seat, and that is my secret #seat"


def quoted(store, **options):
    reports = (
        postcrunch.open(store, **options).trends(**x) for x in ({"handle": "brand"}, {"all": True})
    )
    return json.dumps([x.to_pylist() for x in reports])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["deleted", "forgotten", "protected"])
def test_a_stored_typical_post_goes_with_its_post(tmp_path, how):
    other = SECRET.replace("secret", "own view")
    store, posts = tmp_path / "store", [tweet(1, 7, SECRET), tweet(2, 8, other)]
    postcrunch.open(jsonl(tmp_path / "a", posts)).ingest(store, topics=True)
    assert "my secret" in quoted(store)
    user = {"id_str": "7", "screen_name": "user_7", "protected": True}
    later = {
        "deleted": deletion(1, 7),
        "protected": tweet(3, user=user, created_at="Wed Oct 20 10:00:00 +0000 2021"),
    }
    if how == "forgotten":
        cli("store", "forget", store, "--author", "7")
    else:
        postcrunch.open(jsonl(tmp_path / "b", [later[how]])).ingest(store)
    shown = quoted(store, include_private=False)
    assert "secret" not in shown and "my own" in shown
    cached = (x.read_bytes() for x in store.glob("cache/topics-*/*"))
    assert how == "protected" or not any(b"secret" in x for x in cached)


@pytest.mark.slow
def test_a_typical_post_names_nobody_under_pseudonyms(tmp_path):
    text = "@brand I am user_7654 and so is @friend_of_mine, with a seat #seat"
    dataset = postcrunch.open(jsonl(tmp_path / "a", [tweet(123456789, 7654, text)]))
    for asked in {"handle": "brand"}, {"query": "seat OR user_7654"}, {"group_by": "author"}:
        [report] = dataset.trends(**asked, pseudonymise=True).to_pylist()
        assert "with a seat" in report["days"][0]["typical_text"]
        assert not any(x in json.dumps(report) for x in ("user_7654", "friend_of", "123456789"))
    saved = of_texts(['Ann Lee (@ann) on X: "a seat"']).trends(query="seat", pseudonymise=True)
    assert "ann lee" not in json.dumps(saved.to_pylist()).lower()


@pytest.mark.slow
def test_topics_of_another_tone_model_are_passed_over_and_made_again(source, tmp_path, monkeypatch):
    store, asked = tmp_path / "store", ("example_air", "2021-02")
    with monkeypatch.context() as older:
        older.setattr(layout.tones, "VERSION", 0)
        postcrunch.open(source).ingest(store, topics=True)
    [older_folder] = store.glob("cache/topics-*")
    for file in older_folder.iterdir():
        file.write_bytes(b"not to be read")
    assert postcrunch.open(store).trends(*asked).equals(postcrunch.open(source).trends(*asked))
    postcrunch.open(source).ingest(store, topics=True)
    assert not older_folder.exists() and len(list(store.glob("cache/topics-*"))) == 1
