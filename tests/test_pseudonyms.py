import re

import pytest
from helpers import cli, cli_json, dump, jsonl, truth, tweet

import postcrunch
from postcrunch.errors import InputError
from postcrunch.output.pseudonyms import Pseudonyms
from postcrunch.output.pseudonyms.shapes import Shapes
from postcrunch.synthetic.world import account_id, handle

POSTS = 300
ANALYSES = "posts,accounts,edges,authors,mentions,travellers,links,topics,trends"
name = Pseudonyms(b"a key for these tests").name
text = Shapes(name).text


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("dump") / "example_air.jsonl", count=POSTS)


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key").write_text("a key for these tests\n")
    return str(tmp_path / "key")


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("RT @Ann: hi ＠ann.", "RT @{ann}: hi ＠{ann}."),
        ("RT@ann @annさん", "RT@{ann} @{ann}さん"),
        ("@ann@example.social or ann@example.social", "@{remote} or {remote}"),
        ("(https://x.com/Ann/status/1234567?s=ann)", "(https://x.com/{ann}/status/{post})"),
        ("pic.twitter.com/ann", "pic.twitter.com/{ann}"),
        ("https://twitter.com/#!/ann", "https://twitter.com/#!/{ann}"),
        ("https://bsky.app/profile/ann/post/1234567", "https://bsky.app/profile/{ann}/post/{post}"),
        ("https://a.example/@ann/1234567", "https://a.example/@{ann}/{post}"),
        ("https://a.example/web/https://x.com/ann", "https://a.example/web/https://x.com/{ann}"),
        ("https://a.example/news?via=ann&p=2", "https://a.example/news?via={ann}&p=2"),
        ("https://a.example/x\u3000@ann", "https://a.example/x\u3000@{ann}"),
        (
            "http://a.b/?u=http%3A%2F%2Fx.com%2Fann&p=2",
            "http://a.b/?u=http%3A%2F%2Fx.com%2F{ann}&p=2",
        ),
        ("https://a.example/x,@ann", "https://a.example/x,@{ann}"),
        ("https://x.com/ann\xa0good day", "https://x.com/{ann}\xa0good day"),
        ("https://a.example/logo@2x.png", "https://a.example/logo@2x.png"),
        ("@JÓZEF, @Аня and @あん", "@{jozef}, @{anya} and @{kana}"),
        ("https://a.example/@%E3%81%82%E3%82%93", "https://a.example/@{kana}"),
        ("https://x.com/あん", "https://x.com/{kana}"),
        ("https://a.example/img/did:plc:abc/1.png", "https://a.example/img/{did}/1.png"),
        ("https://a.example/?r=did%253Aplc%253Aabc", "https://a.example/?r={did}"),
        ("https://a.b/profile/did:plc:abc/post/ann", "https://a.b/profile/{did}/post/{ann}"),
        ("https://a.b/?to=acct:ann@example.social", "https://a.b/?to=acct:{remote}"),
        ("https://a.b/#ann%40example.social", "https://a.b/#{remote}"),
        ("https://a.b/t/1366000000000000001.html", "https://a.b/t/{long}.html"),
        ("https://ann.tumblr.com/ or Ann.bsky.social", "https://{ann}.tumblr.com/ or {sky}"),
        ("https://a.b/20210301/caf%C3%A9?p=2", "https://a.b/20210301/caf%C3%A9?p=2"),
        ("meet @ 5, https://box.com/menu #ann", "meet @ 5, https://box.com/menu #ann"),
    ],
)
def test_names_in_text_and_links(given, wanted):
    names = {"ann": name("ann"), "remote": name("ann@example.social"), "post": name("1234567")}
    more = {"jozef": "józef", "anya": "аня", "kana": "あん", "did": "did:plc:abc"}
    more |= {"long": "1366000000000000001", "sky": "ann.bsky.social"}
    names |= {label: name(plain) for label, plain in more.items()}
    assert text(given) == wanted.format(**names)


@pytest.mark.slow
def test_no_id_or_handle_is_left_in_a_report(source, tmp_path):
    posts = truth(POSTS)
    handles = {handle(x.author) for x in posts} | {who for x in posts for who in x.mentions}
    secrets = handles | {str(account_id(x)) for x in handles} | {str(x.id) for x in posts}

    def found(**options):
        dataset = postcrunch.open(source, match="@", author=sorted(handles), **options)
        files = dataset.report(tmp_path, ANALYSES, handle=["example_air", "example_rail"])
        dataset.write("edges", tmp_path / "edges.gexf")
        texts = (path.read_text() for path in (*files, tmp_path / "edges.gexf"))
        return secrets & {word for x in texts for word in re.findall(r"\w+", x)}

    assert len(found()) > POSTS
    assert found(pseudonymise=True) == set()


def test_a_handle_goes_whole_whatever_its_letters():
    letters = [x for x in map(chr, range(0x30, 0x530)) if x.isalnum()]
    assert [x for x in letters if text(f"@a{x}z hi") != f"@{name(f'a{x}z')} hi"] == []


def test_the_same_person_has_the_same_pseudonym_everywhere(source, key):
    plain = postcrunch.open(source).posts().to_pylist()
    disguised = cli_json("posts", source, "--pseudonymise", "--key-file", key)
    assert len(disguised) == POSTS
    for before, after in zip(plain, disguised, strict=True):
        assert (after["id"], after["tags"]) == (name(before["id"]), before["tags"])
        assert after["reply_to_id"] == (before["reply_to_id"] and name(before["reply_to_id"]))
        assert [x["handle"] for x in after["mentions"]] == [
            name(x["handle"]) for x in before["mentions"]
        ]
        assert all(f"@{x['handle']}" in after["text"] for x in after["mentions"])


def test_without_a_key_file_each_run_has_its_own(source, tmp_path):
    dataset = postcrunch.open(source, pseudonymise=True)
    first, second = dataset.authors(), dataset.authors()
    assert first["posts"] == second["posts"]
    assert not set(first["handle"].to_pylist()) & set(second["handle"].to_pylist())
    dataset.report(tmp_path, "authors,posts")
    leader = (tmp_path / "authors.csv").read_text().splitlines()[1].split(",")[2]
    assert leader in (tmp_path / "posts.csv").read_text()


def test_rankings_lose_the_names_that_posts_spell_out(tmp_path, key):
    posts = [
        tweet(1, 7, "#User_7 #coffee https://user-7.example.org/ I love user_7 @coffee_fan"),
        tweet(2, 8, "#coffee https://example.org/news", user={"screen_name": "love", "id": 8}),
    ]
    source = jsonl(tmp_path / "posts.jsonl", posts)
    dataset = postcrunch.open(source, pseudonymise=True, key_file=key)
    assert dataset.tags()["tag"].to_pylist() == ["coffee", name("user_7")]
    links = ["https://example.org/news", f"https://{name('user-7')}.example.org/"]
    assert dataset.links()["url"].to_pylist() == links
    files = dataset.report(tmp_path / "out", "tags,links,related,topics,posts")
    assert not [x.name for x in files if re.search("user.7", x.read_text(), re.IGNORECASE)]


def test_rankings_lose_the_names_of_those_replied_to_or_quoted(tmp_path, key):
    posts = [
        tweet(1, text="#ann_lee", in_reply_to_screen_name="Ann_Lee"),
        tweet(2, text="#user_8", quoted_status=tweet(9, 8)),
    ]
    dataset = postcrunch.open(jsonl(tmp_path / "a.jsonl", posts), pseudonymise=True, key_file=key)
    assert set(dataset.tags()["tag"].to_pylist()) == {name("ann_lee"), name("user_8")}


def test_profiles_are_emptied(source):
    accounts = postcrunch.open(source).accounts(pseudonymise=True)
    assert accounts["name"].null_count == len(accounts) > 0


def test_what_cannot_be_disguised_is_refused(source, tmp_path):
    dataset = postcrunch.open(source, pseudonymise=True)
    for attempt in (lambda: dataset.sql("from posts"), lambda: dataset.ingest(tmp_path / "store")):
        with pytest.raises(InputError, match="cannot pseudonymise"):
            attempt()
    (tmp_path / "short").write_text("secret")
    done = cli("posts", source, "--pseudonymise", "--key-file", tmp_path / "short", code=2)
    assert "too short" in done.errors


def test_a_reddit_profile_is_no_community(tmp_path):
    (table := tmp_path / "a.csv").write_text("id,text,subreddit\n1,a,u_wren-bird\n2,b,kelp\n")
    profile, community = postcrunch.open(table).posts(pseudonymise=True)["community"].to_pylist()
    assert ("wren" in profile, "bird" in profile, community) == (False, False, "kelp")
