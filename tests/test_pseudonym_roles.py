"""What each role does to a column, and that every text column has one."""

import pyarrow as pa
import pytest
from helpers import dump
from questions import EVERY_ANALYSIS, OTHER_SHAPES

import postcrunch
from postcrunch import model
from postcrunch.analyses import analysis_class, shareable
from postcrunch.model.roles import ROLES
from postcrunch.output import Answer
from postcrunch.output.pseudonyms import Pseudonyms

PSEUDONYMS = Pseudonyms(b"a key for these tests")
name = PSEUDONYMS.name


def text_paths(fields, prefix=""):
    for field in fields:
        kind = field.type
        while hasattr(kind, "value_type"):
            kind = kind.value_type
        if pa.types.is_struct(kind):
            yield from text_paths(kind, f"{prefix}{field.name}.")
        elif "string" in str(kind):
            yield prefix + field.name


def disguised(table, analysis="posts"):
    roles = analysis_class(analysis).roles
    return PSEUDONYMS.answer(Answer(analysis, table.to_reader()), roles).rows.read_all().to_pylist()


def post(**columns):
    return disguised(pa.Table.from_pylist([{}, columns], model.SCHEMAS["posts"]).slice(1))[0]


@pytest.mark.slow
def test_every_text_column_has_a_role_and_every_role_a_column(tmp_path):
    dataset = postcrunch.open(dump(tmp_path / "posts.jsonl", count=50))
    questions = [*EVERY_ANALYSIS, ("trends", {"handle": "example_air", "list_posts": True})]
    questions += [*OTHER_SHAPES, ("trends", {"group_by": "kind"}), ("posts", {"fields": "tone"})]
    questions += [("sentiment", {"check": "lang", "label": {"neutral": "en"}})]
    questions += [("sentiment", {"most": "positive"})]
    schemas = [(x, dataset.ask(x, **own).schema) for x, own in questions if x != "sql"]
    found = {(name, path) for name, schema in schemas for path in text_paths(schema)}
    assert found - {("trends", "group")} | {("trends", "tone")} == {
        (kind.name, path) for kind in shareable() for path in kind.roles
    }
    for table, roles in ROLES.items():  # the others are in no answer
        assert set(text_paths((model.SCHEMAS | {"posts": model.ASKABLE})[table])) == set(roles)


def test_a_column_with_no_role_is_hashed_whole():
    columns = {
        "lang": ["en"],
        "nick": pa.array(["Ann"]).dictionary_encode(),
        "seen": [[{"by": "Ann", "times": 2}]],
        "owner_id": [12],
        "raw": [b"Ann"],
    }
    assert disguised(pa.table(columns), "languages") == [
        {
            "lang": "en",
            "nick": name("ann"),
            "seen": [{"by": name("ann"), "times": 2}],
            "owner_id": name("12"),
            "raw": None,
        }
    ]


def test_a_key_gives_the_pseudonyms_that_it_always_gave():
    row = post(id="1234567", author_handle="Ann")
    assert (row["id"], row["author_handle"]) == ("p67ueram367mpot", "pnt7nbmxrd4yto4")


@pytest.mark.parametrize(
    ("handle", "given", "wanted", "hidden"),
    [
        ("Ann", "https://a.example/ANN/planning", "https://a.example/{}/planning", "ann"),
        (
            "ann",
            "https://ann.example.org/?by=ann#ann",
            "https://{0}.example.org/?by={0}#{0}",
            "ann",
        ),
        ("ann", "https://a.b/?u=c.d%2Fann", "https://a.b/?u=c.d%2F{}", "ann"),
        ("ann_lee", "https://ann-lee.example.org", "https://{}.example.org", "ann-lee"),
        ("ann_lee", "https://a.b/theann_leeshow", "https://a.b/the{}show", "ann_lee"),
        ("ann@example.social", "https://a.b/ann.rss", "https://a.b/{}.rss", "ann"),
        ("ann.example.org", "https://ann.example.org/cv", "https://{}/cv", "ann.example.org"),
        ("Аня", "https://a.b/%D0%90%D0%9D%D0%AF", "https://a.b/{}", "аня"),
        ("Straße", "https://a.b/ß/STRASSE/straße", "https://a.b/ß/{0}/{0}", "strasse"),
        ("bob", "https://a.b/12/2012?n=123", "https://a.b/{}/2012?n=123", "12"),
    ],
)
def test_a_rows_own_names_leave_its_links(handle, given, wanted, hidden):
    wanted = wanted.format(name(hidden))
    for who in ({"author_handle": handle}, {"mentions": [{"handle": handle}]}):
        row = post(author_id="12", text=f"see {given}", links=[{"url": given}], **who)
        assert (row["text"], row["links"][0]["url"]) == (f"see {wanted}", wanted)


def test_a_rows_own_handle_leaves_its_words():
    row = post(author_id="12", author_handle="Ann", text="#ANN: 12 plans", tags=["ann", "annual"])
    assert (row["text"], row["tags"]) == (f"#{name('ann')}: 12 plans", [name("ann"), "annual"])


def test_no_address_or_handle_of_another_account_stays():
    row = post(
        url="https://x.com/ann/status/1234567",
        media=[{"type": "photo", "url": "https://a.example/ann.jpg"}],
        reply_to_author_handle="Bob",
        repost_of_author_handle="Cleo",
        community="cleo's kitchen",
        text="thanks bob",
    )
    assert (row["url"], row["media"]) == (None, [{"type": "photo", "url": None}])
    assert (row["text"], row["repost_of_author_handle"]) == (f"thanks {name('bob')}", name("cleo"))
    assert row["community"] == f"{name('cleo')}'s kitchen"


def test_a_title_loses_its_display_name():
    title = 'Ann Lee (@ann) on X: "hello"'
    row = post(text=title, links=[{"title": title}, {"title": "Notes on X-rays"}])
    wanted = f'{name("Ann Lee")} (@{name("ann")}) on X: "hello"'
    assert [row["text"], *(x["title"] for x in row["links"])] == [wanted, wanted, "Notes on X-rays"]


def test_only_well_known_clients_stay():
    assert post(client="Twitter for iPhone")["client"] == "Twitter for iPhone"
    assert post(client="Twitter for Ann")["client"] == name("Twitter for Ann")


def test_a_point_of_interest_is_hashed_and_a_city_stays():
    assert post(place_name="Lee's flat", place_type="poi")["place_name"] == name("Lee's flat")
    assert post(place_name="Perth", place_type="city")["place_name"] == "Perth"
    assert post(place_name="Perth")["place_name"] == "Perth"


def test_given_names_leave_rows_that_have_none_of_their_own():
    rows = pa.table({"tag": ["ann", "annual", "ann_lee4ever"]}).to_reader()
    pseudonyms = Pseudonyms(b"a key for these tests", ["Ann", "ann_lee"])
    hidden = pseudonyms.answer(Answer("tags", rows), analysis_class("tags").roles)
    wanted = [name("ann"), "annual", f"{name('ann_lee')}4ever"]
    assert hidden.rows.read_all()["tag"].to_pylist() == wanted
