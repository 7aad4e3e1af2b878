"""A marker word is planted in what may not be shown, and searched for in every byte written."""

import base64
import contextlib
import io
import json
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import click
import httpx
import pyarrow.parquet as pq
import pytest
from clients import client_of, site_on
from fastapi.routing import iter_route_contexts
from helpers import deletion, jsonl, tweet
from questions import OWN_OPTIONS
from sites import PAGES, serving

import postcrunch
from postcrunch import cli
from postcrunch.analyses import analysis_class, shareable
from postcrunch.library.inventory import LISTINGS
from postcrunch.output import TABLE_FORMATS
from postcrunch.store import disk
from postcrunch.web import server
from postcrunch.web.app import create_app
from postcrunch.web.downloads import MEDIA
from postcrunch.web.questions import COMMANDS

MARK = "zebrafish"
DID, ISO = "did:plc:shy", "2021-02-02T10:00:00Z"
ANA = {"id_str": "70", "screen_name": "ana", "protected": False}
ASKED = OWN_OPTIONS["grid"] | OWN_OPTIONS["trends"]

# What the server gives besides each page and each command, as JSON and as CSV.
OTHER_ADDRESSES = [
    "/posts?handle=example_air",
    "/places?layer=cities&name=Victoria",
    "/places?layer=countries&view=9,-37.8,145",
    "/download/posts.xlsx",
    "/download/network.gexf",
    "/static/map.js",
    *(f"/download/{x}.csv" for x in LISTINGS),
]


def day(number):
    return f"Mon Feb {number:02} 10:00:00 +0000 2021"


def marked(id, user=ANA):
    """The marker is its text, topic, tag, link, language, place and client."""
    entities = {
        "hashtags": [{"text": MARK}, {"text": "kelp"}],
        "user_mentions": [{"screen_name": "example_air"}, {"screen_name": f"{MARK}_friend"}],
        "urls": [{"expanded_url": f"https://example.org/{MARK}"}],
    }
    place = {"full_name": f"{MARK}, Victoria", "country_code": "AU", "place_type": "city"}
    point = {"coordinates": [144.9, -37.8]}
    text, more = f"@example_air my {MARK} is cold", {"place": place, "coordinates": point}
    more["community_id_str"] = "77"
    return tweet(id, text=text, user=user, entities=entities, created_at=day(2), source=MARK) | more


def repost(id, original):
    return tweet(
        id, 8, f"RT @ana: {original['text']}", retweeted_status=original, created_at=day(3)
    )


def bare_repost(id, original):
    """API v2 with no `includes`: only the id says whose words these are."""
    reference = [{"type": "retweeted", "id": original["id_str"]}]
    return {"id": str(id), "author_id": "9", "text": f"my {MARK}", "referenced_tweets": reference}


def with_reposts(original):
    return [original, repost(101, original), bare_repost(102, original)]


def event(collection, micros, did=DID, **record):
    commit = {"operation": "create", "collection": f"app.bsky.{collection}", "rkey": "r"}
    return {"did": did, "time_us": 1612260000000000 + micros, "commit": commit | {"record": record}}


def status(id, visibility, **more):
    account = {"id": "1", "acct": f"wren{id}", "url": f"https://a.example/@wren{id}"}
    about = {"uri": f"https://a.example/{id}", "created_at": ISO, "account": account}
    return about | {"content": "", "visibility": visibility} | more


SHY = ANA | {"protected": True, "description": f"{MARK} keeper"}
LABELS = {"values": [{"val": "!no-unauthenticated"}]}
BOOKMARK = {"href": "https://example.org/", "time": ISO, "description": MARK, "shared": "yes"}
PRIVATE = {
    "protected": with_reposts(marked(100, SHY)),
    "only reposted": [repost(101, marked(100, SHY))],
    "protected later": [*with_reposts(marked(100)), tweet(103, user=SHY, created_at=day(9))],
    "protected at the same moment": [marked(100), tweet(103, user=SHY, created_at=day(2))],
    "looked up": [*with_reposts(marked(100)), SHY | {"followers_count": 1}],
    "in a table": [
        {"tweet_id": "100", "username": "ANA", "text": f"#{MARK}", "created_at": ISO},
        tweet(103, user=SHY),
    ],
    "logged-in readers only": [
        event("feed.post", 1, text=MARK, tags=[MARK]),
        event("actor.profile", 2, description=MARK, labels=LABELS),
        event("graph.follow", 3, subject=f"did:plc:{MARK}"),
    ],
    "boosted": [status(1, "public", reblog=status(2, "private", content=MARK))],
    "bookmarked, then hidden": [BOOKMARK, BOOKMARK | {"shared": "no"}],
}
BIO = ANA | {"description": f"{MARK} keeper"}
GONE = {
    "deleted": ([*with_reposts(marked(100)), deletion(100)], {}),
    "a forgotten post": (with_reposts(marked(100)), {"post": "twitter:100"}),
    "a forgotten id": (with_reposts(marked(100, BIO)), {"author": "twitter:70"}),
    "a forgotten handle": (with_reposts(marked(100, BIO)), {"author": "ANA"}),
    "a repost by its text": ([tweet(100, 8, f"RT @Ana: {MARK}")], {"author": "ana"}),
}
# These show their raw input or a store's files, write their own, or start other processes.
NO_ANSWERS = {"flatten", "explain", "ingest", "store", "generate", "demo", "serve", "scaling"}


def decoded(data):
    if data.startswith(b"PAR1"):
        return repr(pq.read_table(io.BytesIO(data)).to_pylist()).encode()
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return b"".join(map(archive.read, archive.namelist()))
    return data + b"".join(map(base64.b64decode, re.findall(rb"text/csv;base64,([\w+/=]+)", data)))


def leaks(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [str(path) for path in files if MARK.encode() in decoded(path.read_bytes()).lower()]


def in_files(folder, records, random):
    """In any order, in up to three files, with a public post that answers and quotes 100."""
    public = marked(1, {"id_str": "2", "screen_name": "bo"})
    public |= {"in_reply_to_status_id_str": "100", "in_reply_to_user_id_str": "70"}
    public |= {"quoted_status_id_str": "100", "is_quote_status": True}
    records = [*records, json.loads(json.dumps(public).replace(MARK, "plankton"))]
    random.shuffle(records)
    groups = filter(None, (records[x::3] for x in range(3)))
    return [jsonl(folder / f"{number}.jsonl", x) for number, x in enumerate(groups)]


def write_reports(source, folder, random, **options):
    """Every analysis as CSV, in another format of tables, and in each of its own."""
    tables = "csv", random.choice([x for x in TABLE_FORMATS if x != "csv"])
    for format in {*tables, *(x for kind in shareable() for x in kind.formats)}:
        names = [kind.name for kind in shareable() if format in (*tables, *kind.formats)]
        postcrunch.open(*source).report(folder / format, names, format, **ASKED, **options)


def things_in(store):
    """The page of each post and account, by its id, whether or not it may be shown."""
    dataset = postcrunch.open(store, keep_deleted=True)
    posts = {f"{x['platform']}:{x['id']}" for x in dataset.posts().to_pylist()}
    accounts = {f"{x['platform']}:{x['id']}" for x in dataset.accounts().to_pylist()}
    yield from (("/post", {"id": x}) for x in sorted(posts | {"twitter:100"}))
    yield from (("/account", {"who": x}) for x in sorted(accounts - {"twitter:8"} | {"@ana"}))
    yield from (("/tags", {"tag": "kelp"}), ("/posts", {"repost_of": "twitter:100"}))


def paths_of(app):
    return {x.path for x in iter_route_contexts(app.routes)}


def test_no_route_is_passed_over():
    """A fixed path is asked for by itself. A pattern, or a format, needs an address above."""
    patterns = {x for x in paths_of(create_app(server.site_for(is_shared=True))) if "{" in x}
    assert patterns == {"/download/{command}.{format}", "/static/{name}"}
    assert set(MEDIA) <= {x.rpartition(".")[2] for x in OTHER_ADDRESSES}


def write_replies(store, folder, **options):
    """Every route of the server, as a visitor who has its token gets it."""
    client, replies = client_of(site_on(store, is_shared=True, **options)), []
    paths = paths_of(client.app)
    for path in sorted(x for x in paths - {x.path for x in PAGES.values()} if "{" not in x):
        own = OWN_OPTIONS.get(
            path.rpartition("/")[2], {"name": "Sydney"} if "explain" in path else {}
        )
        replies.append(client.get(path, params=own))
    for route in PAGES.values():
        for more in {}, {"group_by": "client"}:
            replies.append(client.get(route.path, params={**route.example, **more}))
    for command in COMMANDS:
        replies.append(client.get(f"/download/{command}.csv", params=OWN_OPTIONS.get(command, {})))
    replies += map(client.get, OTHER_ADDRESSES)
    replies += (client.get(path, params=x) for path, x in things_in(store))
    assert {reply.status_code for reply in replies} == {200}
    assert "could not be shown" not in "".join(x.text for x in replies)
    assert 'class="post"' not in client.get("/tags", params={"tag": MARK}).text
    folder.mkdir(exist_ok=True)
    (folder / "replies").write_bytes(b"".join(decoded(reply.content) for reply in replies))


def write_every_command(source, folder):
    """Each analysis, and each other command by the example in its help."""
    folder.mkdir()
    with contextlib.chdir(folder):
        Path("sal.json").write_text('{"sydney": {"ste": "1", "gcc": "1gsyd", "sal": "1"}}')
        for name in cli.COMMANDS.keys() - NO_ANSWERS:
            if name not in cli.TOOLS:
                dataset = postcrunch.open(*source)
                for format in ("jsonl", *analysis_class(name).formats):
                    dataset.write(name, f"{name}.{format}", format, **OWN_OPTIONS.get(name, {}))
                continue
            help = cli.postcrunch.get_command(click.Context(cli.postcrunch), name).help
            words = shlex.split(help.partition("Example: postcrunch")[2])
            arguments = [str(y) for x in words for y in (source if x == "big.json" else [x])]
            with Path(f"{name}.out").open("w") as out, contextlib.redirect_stdout(out):
                cli.postcrunch.main(arguments, standalone_mode=False)


@pytest.mark.slow
@pytest.mark.parametrize("kind", PRIVATE)
def test_nothing_private_is_in_what_is_made_for_sharing(tmp_path, kind, random):
    folder = tmp_path
    files, store, out = in_files(folder, PRIVATE[kind], random), folder / "store", folder / "out"
    for file in files:
        postcrunch.open(file).ingest(store, topics=True)
    postcrunch.open(store).write("posts", exported := folder / "posts.parquet")
    write_reports(random.choice([files, [store], [exported]]), out, random)
    write_replies(store, out)
    assert not leaks(out)
    assert "plankton" in (out / "csv" / "posts.csv").read_text()
    postcrunch.open(store).report(folder / "all", "posts", include_private=True)
    assert leaks(folder / "all")


@pytest.mark.slow
@pytest.mark.parametrize("kind", GONE)
def test_what_is_deleted_or_forgotten_is_in_no_answer_or_cache(tmp_path, kind, random):
    folder, (records, names) = tmp_path, GONE[kind]
    files, store, out = in_files(folder, records, random), folder / "store", folder / "out"
    stored, moment = postcrunch.open(store), random.randrange(len(files))
    for number, file in enumerate(files):
        postcrunch.open(file).ingest(store, topics=random.random() < 0.7)
        stored.related()  # which fills the cache
        if names and number == moment:
            stored.forget(**names)
    source = [store] if names else random.choice([files, [store]])
    write_reports(source, out, random, include_private=True)
    write_replies(store, out, include_private=True)
    write_every_command(source, out / "commands")
    assert not leaks(out) + leaks(store if names else store / "cache")
    postcrunch.open(*files).report(folder / "all", "posts", keep_deleted=True)
    assert leaks(folder / "all")


def shared_ids(source, tmp_path, **options):
    postcrunch.open(source).report(tmp_path / "report", "posts", "parquet", **options)
    return pq.read_table(tmp_path / "report" / "posts.parquet")["id"].to_pylist()


def test_an_account_that_opens_again_is_shown(tmp_path):
    records = [marked(100), tweet(103, user=SHY, created_at=day(4)), tweet(104, user=ANA)]
    assert shared_ids(jsonl(tmp_path / "a", records), tmp_path) == ["100", "104"]


def test_a_locked_mastodon_account_s_public_posts_are_public(tmp_path):
    locked = status(1, "public")
    locked["account"]["locked"] = True
    assert shared_ids(jsonl(tmp_path / "a", [locked]), tmp_path) == [locked["uri"]]


@pytest.mark.slow
@pytest.mark.parametrize("filters", [{"since": "2021-02-03"}, {"author": "user_8"}])
@pytest.mark.parametrize("when", ["ingest", "report"])
def test_a_filter_hides_no_evidence_of_protection(tmp_path, filters, when):
    source = jsonl(tmp_path / "a", PRIVATE["protected later"])
    postcrunch.open(source).ingest(
        store := tmp_path / "store", **filters if when == "ingest" else {}
    )
    assert "101" in postcrunch.open(store).posts()["id"].to_pylist()
    assert shared_ids(store, tmp_path, **filters) == []


def test_a_bookmark_s_dot_tags_are_no_tags(tmp_path):
    source = jsonl(tmp_path / "a", [BOOKMARK | {"tags": ".gifts node.js"}])
    assert postcrunch.open(source).posts()["tags"].to_pylist() == [["node.js"]]


@pytest.mark.slow
def test_a_token_on_loopback_means_sharing(tmp_path):
    token, source = "t" * 16, jsonl(tmp_path / "a", [*PRIVATE["protected"], tweet(1)])
    with serving(source, "--token", token) as address:
        base, headers = address.partition("?")[0].rstrip("/"), {"authorization": f"Bearer {token}"}
        pages = [
            httpx.get(base + x, headers=headers, trust_env=False) for x in ("/api/posts", "/run")
        ]
    assert [page.status_code for page in pages] == [200, 200]
    assert [post["id"] for post in pages[0].json()] == ["1"]
    assert MARK not in pages[1].text


@pytest.mark.slow
def test_an_interrupted_forget_leaves_no_word_in_the_cache(tmp_path, monkeypatch):
    postcrunch.open(jsonl(tmp_path / "a", [marked(100), tweet(1)])).ingest(tmp_path / "s", True)
    assert leaks(tmp_path / "s" / "cache")
    for stop in range(1, 100):
        store, syncs, sync = shutil.copytree(tmp_path / "s", tmp_path / str(stop)), [], disk.sync

        def failing(folder, syncs=syncs, stop=stop, sync=sync):
            syncs.append(sync(folder))
            if len(syncs) == stop:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(disk, "sync", failing)
            postcrunch.open(store).forget("100")
        is_there = "100" in postcrunch.open(store).posts()["id"].to_pylist()
        assert postcrunch.open(store).trends("example_air")["posts"][0].as_py() == is_there
        assert is_there or not leaks(store / "cache")
        if len(syncs) < stop:
            break
    assert stop > 3
