"""The API, the pages' links and the guards, with no browser."""

import csv
import io
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import httpx
import pyarrow as pa
import pytest
from clients import client_of
from helpers import cli, dump, jsonl, tweet
from questions import OWN_OPTIONS
from sites import MARKUP, PAGES, elements, serving, total_on, write_sources

import postcrunch
from postcrunch.analyses import analysis_class
from postcrunch.errors import InputError, LimitError
from postcrunch.options.declaration import declared
from postcrunch.options.filters import Filters
from postcrunch.output.reply import Reply
from postcrunch.web import server
from postcrunch.web.memory import Memory
from postcrunch.web.questions import COMMANDS
from postcrunch.web.site import Site

TOKEN = "a-token-for-these-tests"
ABOUT_POSTS = [path for path, route in PAGES.items() if route.is_about_posts]


def store_of(folder, records):
    postcrunch.open(jsonl(folder / "posts.jsonl", records)).ingest(folder / "store", topics=True)
    return str(folder / "store")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    postcrunch.open(*write_sources(folder)).ingest(folder / "store", topics=True)
    return Site(
        [str(folder / "store")],
        {},
        {"gazetteer": str(folder / "sal.json"), "grid": str(folder / "grid.json")},
    )


@pytest.fixture(scope="module")
def client(site):
    with client_of(site) as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ("summary?no_reposts=true", "summary --no-reposts"),
        ("timeline?by=week&tz=Asia/Tokyo", "timeline --by week --tz Asia/Tokyo"),
        ("posts?lang=es&lang=de", "posts --lang es --lang de"),
        ("posts?has_tag=kelp&page=2&page_size=7", "posts --has-tag kelp --page 2 --page-size 7"),
        ("trends?handle=example_air&month=2021-02", "trends --handle example_air --month 2021-02"),
    ],
)
def test_the_api_gives_the_commands_bytes(site, client, query, flags):
    printed = cli(*flags.split(), *site.stores, "--format", "json").stdout
    assert len(printed) > 100
    assert client.get(f"/api/{query}").content == printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        "/?tz=America/New_York&no_reposts=true",
        "/?by=month&lang=en&since=2021-01-20",
        "/?by=hour&tz=Asia/Kathmandu&since=2021-02-10&until=2021-02-12",
        "/?by=week",
        "/places?until=2021-02-15",
        "/places?cell_size=10&all_regions=true",
        "/places?name=Melbourne",
        "/tags?tag=KELP",
        "/tags?tag=kelp&with_tag=beach&with_tag=coffee&group_by=kind",
        "/account?who=twitter:@example_air&since=2021-02-01",
        "/trends?tz=Australia/Perth",
        "/trends?handle=example_rail&since=2021-02-01&until=2021-02-20&no_reposts=true",
        "/trends?query=coffee&beside=example_air,example_cafe",
        *ABOUT_POSTS,
        *(
            f"{x}{'&' if '?' in x else '?'}group=hot=coffee OR tea&group=talk=is:reply"
            for x in ABOUT_POSTS
        ),
    ],
)
def test_each_kind_of_count_opens_as_many_posts(client, page):
    kinds = {}
    for link in elements(client.get(page).text, "a"):
        if "data-posts" in link:
            query = parse_qs(urlsplit(link["href"]).query)
            kind = tuple(query), *query.get("role", ()), *query.get("month", ())
            kinds.setdefault(kind, []).append(link)
    # The network counts no posts, and none of the community's is in a group.
    assert kinds or re.match(r"/post|/network|/community.*group=", page)
    for links in kinds.values():
        for link in links[: "group=" not in page] + links[-1:]:
            assert total_on(client.get(link["href"]).text) == int(link["data-posts"]), link["href"]


def test_pages_of_posts_add_up_to_the_whole_list(site):
    posts = postcrunch.open(*site.stores).posts
    whole = posts("likes", region="2gmel", gazetteer=site.files["gazetteer"])
    choice = {
        "region": "2gmel",
        "gazetteer": site.files["gazetteer"],
        "page_size": len(whole) // 3 + 1,
    }
    pages = [posts("likes", page=number, **choice) for number in (1, 2, 3, 4)]
    assert len(whole) > 50
    assert pa.concat_tables(pages).equals(whole)


def test_an_author_with_no_id_has_posts_too(tmp_path):
    (tmp_path / "a.csv").write_text("id,author_handle,text\n1,Ann,a\n2,ann,b\n3,bob,c\n")
    postcrunch.open(tmp_path / "a.csv").ingest(tmp_path / "store")
    client = client_of(Site([str(tmp_path / "store")]))
    ann = next(x for x in elements(client.get("/").text, "a") if x.get("data-posts") == "2")
    assert total_on(client.get(ann["href"]).text) == 2


@pytest.mark.slow
@pytest.mark.parametrize("page", ABOUT_POSTS)
def test_every_table_downloads(client, page):
    html = client.get(page).text
    downloads = [x["href"] for x in elements(html, "a") if ".csv?" in x["href"] + "?"]
    assert len(downloads) >= max(len(elements(html, "table")), 1)
    for address in downloads:
        rows = list(csv.reader(io.StringIO(client.get(address).text)))
        assert len(rows) > 1 and len({len(row) for row in rows}) == 1, address


@pytest.mark.slow
@pytest.mark.parametrize("page", [*PAGES, "/places?layer=cities", "/?group_by=client"])
def test_a_page_has_no_markup_of_its_users_and_loads_nothing_from_elsewhere(client, page):
    response = client.get(page)
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert not elements(response.text, "img") and "<script>alert" not in response.text
    loaded = [x["src"] for x in elements(response.text, "script")]
    loaded += [x["href"] for x in elements(response.text, "link")]
    assert loaded and all(x.startswith(("/static/", "data:")) for x in loaded)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["posts.csv", "posts.xlsx", "network.gexf"])
def test_a_download_is_never_taken_for_a_page(client, name):
    response = client.get(f"/download/{name}")
    assert response.headers["content-disposition"].startswith("attachment")
    assert response.headers["x-content-type-options"] == "nosniff"
    if name.endswith("gexf"):
        assert MARKUP in {x.get("label") for x in ElementTree.fromstring(response.content).iter()}


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/tags?top=many", 422, "top"),
        ("/api/tags?top=10001", 422, "top"),
        ("/api/tags?tz=Mars/Olympus", 422, "Mars/Olympus"),
        ("/api/tags?since=yesterday", 422, "yesterday"),
        ("/api/posts?page=0", 422, "page"),
        ("/api/trends?handle=a&part=nothing", 422, "nothing"),
        ("/api/places?gazetteer=sal.json", 422, "gazetteer: there is no such parameter"),
        ("/api/grid?grid=grid.json", 422, "grid: there is no such parameter"),
        ("/api/tags?out=tags.csv", 422, "out: there is no such parameter"),
        ("/api/sql?text=select+1", 404, "Not Found"),
        ("/static/render.py", 404, "No such page"),
        ("/?until=soon", 422, "soon"),
        ("/posts?page=last", 422, "a whole number"),
        ("/trends?month=May", 422, "May"),
    ],
)
def test_a_bad_request_is_told_its_cause(client, address, status, cause):
    response = client.get(address)
    assert response.status_code == status
    assert cause in response.text


@pytest.mark.parametrize("page", [x for x in PAGES if x != "/data"])  # which no filter empties
def test_a_page_with_nothing_to_show_says_so(client, page):
    response = client.get(PAGES[page].path, params={"since": "2030-01-01", **PAGES[page].example})
    assert response.status_code == 200
    assert re.search(r"No run|The filters left out all|None passes|always whole", response.text)


def test_nothing_writes(client):
    assert {client.request(x, "/api/tags").status_code for x in ("POST", "PUT", "DELETE")} == {405}


def test_a_foreign_host_is_refused(client):
    hosts = {"localhost:8000": 200, "[::1]:1": 200, "127.0.0.1": 200, "localhost.example": 400}
    hosts |= {"example.org": 400, "a@localhost": 400, "[": 400}
    assert {x: client.get("/run", headers={"host": x}).status_code for x in hosts} == hosts


def test_beyond_loopback_there_is_always_a_token(site):
    assert server.token_for("127.0.0.1", None) is None
    assert len(server.token_for("0.0.0.0", None)) >= 32
    with pytest.raises(InputError, match="at least 16"):
        server.token_for("0.0.0.0", "")
    client = client_of(site, TOKEN)
    for address in ("/", "/api/tags", "/static/forms.js", "/?token=wrong", "/?token=é"):
        assert client.get(address).status_code == 401
    assert client.get("/api/tags", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert client.get(f"/?token={TOKEN}").url == "http://localhost/"
    assert client.get("/api/tags").status_code == 200


@pytest.mark.slow
def test_private_posts_stay_out_of_what_is_shared(tmp_path):
    def saying(word):
        return {"hashtags": [{"text": word}], "user_mentions": [{"screen_name": "shop"}]}

    secret = tweet(2, 2, "hush", entities=saying("hush"))
    secret["user"]["protected"] = True
    store = store_of(tmp_path, [tweet(1, entities=saying("open")), secret])

    def shows_it(host, **options):
        site = server.site_for(bool(server.token_for(host, None)), **options)
        site.stores, site.pending = [store], None
        pages = "/", "/posts", "/trends", "/posts?handle=shop", "/api/posts", "/api/related"
        return any("hush" in client_of(site).get(page).text for page in pages)

    assert shows_it("127.0.0.1") and shows_it("0.0.0.0", include_private=True)
    assert not shows_it("0.0.0.0")
    for options, shown in (({}, False), ({"include_private": True}, True)):
        postcrunch.open(store).report(tmp_path / "report", "tags", **options)
        assert ("hush" in (tmp_path / "report" / "index.html").read_text()) == shown


def test_an_ingest_shows_with_no_restart(tmp_path):
    client = client_of(Site([store_of(tmp_path, [tweet(1)])]))
    assert client.get("/api/summary").json()["posts"] == 1
    postcrunch.open(jsonl(tmp_path / "more.jsonl", [tweet(2)])).ingest(tmp_path / "store")
    assert client.get("/api/summary").json()["posts"] == 2


def test_progress_shows_until_the_data_is_ready():
    client = client_of(Site([], pending=("Reading the sources", 0.25)))
    assert elements(client.get("/tags").text, "progress")[0]["value"] == "0.25"
    assert client.get("/api/tags").status_code == 503


@pytest.mark.slow
def test_the_temporary_store_goes_with_the_server(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with serving(dump(tmp_path / "a.jsonl", count=20), "--temp-dir", temporary):
        assert list(temporary.glob("*/open/store-0/manifest.json"))
    assert not list(temporary.iterdir())


@pytest.mark.slow
def test_too_many_rows_are_refused_by_the_api_and_stated_on_a_page(tmp_path):
    rows = "".join(f"{x},tied_{x},hello\n" for x in range(1, 10_002))
    (tmp_path / "a.csv").write_text(f"id,author_handle,text\n{rows}")
    postcrunch.open(tmp_path / "a.csv").ingest(tmp_path / "store")
    client = client_of(Site([str(tmp_path / "store")]))
    for address in ("/api/posts", "/api/authors"):
        assert "over 10,000 rows" in client.get(address).json()["error"]
    assert client.get("/api/posts?page=2").headers["x-total-count"] == "10001"
    assert "10 of 10,001" in client.get("/").text
    assert client.get("/download/authors.csv").text.count("\n") == 10_002


def test_the_calendars_ends_are_dates_too(client):
    report = client.get("/api/trends?handle=example_air&since=0001-01-01&tz=Asia/Tokyo").json()
    assert report["posts"] > 100


def test_the_time_limit_interrupts_a_query(site):
    dataset = postcrunch.open(*site.stores)
    with pytest.raises(LimitError, match="time limit"):  # left alone, it would run for days
        dataset.sql("select max(hash(x)) from range(1e15::bigint) t(x)", time_limit_seconds=0.2)


def test_one_question_is_answered_once():
    memory, made, asked = Memory(), [], threading.Barrier(8)

    def make(_):
        made.append(Reply("tags", pa.table({"tag": ["a"]})))
        return made[-1]

    def ask(_):
        asked.wait()
        return memory.get("key", make)

    with ThreadPoolExecutor(8) as pool:
        assert {id(reply) for reply in pool.map(ask, range(8))} == {id(made[0])}
    assert len(made) == 1


def test_other_commands_load_none_of_this(site, tmp_path):
    program = f"""if True:
        import sys, postcrunch.cli
        for command in ["--help"], ["tags"], ["report", "--format=course", "--out={tmp_path}"]:
            postcrunch.cli.postcrunch.main(command + {site.stores}, standalone_mode=False)
        print({{"fastapi", "jinja2", "postcrunch.web", "postcrunch.pages"}} & sys.modules.keys())"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.endswith("set()\n"), done.stderr
    assert (tmp_path / "task1.csv").exists() and not (tmp_path / "index.html").exists()


def test_a_report_shows_any_analysis(site, tmp_path):
    names = "accounts,edges,links,mentions,posts,related,topics,trends"
    postcrunch.open(*site.stores).report(tmp_path, names, "json", handle="example_air")
    html = (tmp_path / "index.html").read_text()
    titles = {"Accounts", "Who turns to whom", "Links", "Posts", "Related tags", "Hashtags"}
    assert titles <= set(re.findall(r"<h2>(.*?)</h2>", html))
    assert f"50 of {len(json.loads((tmp_path / 'posts.json').read_text())):,}<" in html


NEEDED = {x: OWN_OPTIONS[x] for x in ("trends", "responses", "contacts", "coordination")}


def parameters_of(client, command):
    """Each parameter in the API's own schema, with values that the schema says it takes."""
    route = client.get("/api/openapi.json").json()["paths"][f"/api/{command}"]["get"]
    for parameter in route["parameters"]:
        schema = parameter["schema"]
        kind = schema.get("anyOf", [schema])[0]["type"]
        plain = {"boolean": [True], "integer": [2], "number": [0.5]}.get(kind, [])
        name, values = parameter["name"], schema.get("enum") or schema.get("examples") or plain
        is_asked_elsewhere = name in declared(Filters) and command != "posts"
        if name not in ("format", "part") and not is_asked_elsewhere:
            yield name, values


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_each_parameter_is_answered_as_the_library_answers(site, client, command):
    needed = NEEDED.get(command, {})
    files = {x: path for x, path in site.files.items() if x in declared(analysis_class(command))}
    method, answered = getattr(postcrunch.open(*site.stores), command), 0
    for given in [{}, *({x: y} for x, values in parameters_of(client, command) for y in values)]:
        response = client.get(f"/api/{command}", params=needed | given | {"format": "jsonl"})
        try:
            has_files = "cell_size" not in given and given.get("level") != "country"
            table = method(**(files if has_files else {}) | needed | given)
        except InputError as refusal:
            assert (response.status_code, response.json()) == (422, {"error": str(refusal)})
            continue
        rows = [json.loads(line) for line in response.content.splitlines()]
        assert (response.status_code, len(rows)) == (200, len(table)), given
        for name, column in zip(table.column_names, table.columns, strict=True):
            if pa.types.is_integer(column.type) or pa.types.is_string(column.type):
                assert [row[name] for row in rows] == column.to_pylist(), given
        answered += bool(rows)
    assert answered


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_an_awkward_value_is_answered_or_refused_in_words(site, client, command):
    needed = NEEDED.get(command, {})
    for name, _ in parameters_of(client, command):
        for value in "", "x'\"); --", "\0", "-1", "1e999", "(", "9" * 30, "\U0001f4a5":
            response = client.get(f"/api/{command}", params=needed | {name: value})
            assert response.status_code in (200, 422), (name, value)
            assert not re.search(r"(Parser|Binder|Conversion) Error", response.text), (name, value)


@pytest.mark.slow
def test_a_page_takes_every_filter_from_its_address(tmp_path):
    texts = ["low tide", "high tide", "fog", "rain"]
    store = store_of(tmp_path, [tweet(id, id, text) for id, text in enumerate(texts, 1)])
    client = client_of(Site([store], {}, {}))
    for path in "/", "/posts":
        page = client.get(f"{path}?match=low&match=fog&author=1&author=2&author=3").text
        cards = page.partition('<div class="cards">')[2]  # a filter's chip names its author too
        assert [id for id in range(1, 5) if f"user_{id}" in cards] == [1, 3]
        assert 'name="match" value="low"' in page and "match=low&amp;match=fog" in page
    for path in "/places", "/tags", "/trends":
        assert client.get(f"{path}?match=low&with_tag=none&author=1").status_code == 200


def test_the_run_page_shows_no_direct_message(tmp_path):
    def status(id, visibility):
        post = {"id": id, "created_at": "2021-01-01T00:00:00Z", "visibility": visibility}
        return post | {"content": f"{visibility} words", "account": {"id": "1", "acct": "wren"}}

    source = jsonl(tmp_path / "posts", [status("1", "direct"), status("2", "public")])
    site = server.site_for(is_shared=False)
    with server.stocked(site, [str(source)], True, {}):
        page = client_of(site).get("/run").text
    assert "public words" in page and "direct words" not in page


@pytest.mark.slow
def test_a_stores_faults_are_told_once_however_much_is_asked(tmp_path):
    path, said = jsonl(tmp_path / "posts.jsonl", map(tweet, range(1, 200))), []
    with (tmp_path / "posts.jsonl").open("a") as file:
        file.write(json.dumps(tweet(200))[:60])
    postcrunch.open(path).ingest(tmp_path / "store")
    with serving(tmp_path / "store", on_end=said.append) as address:
        for page in ("", "tags", "posts?query=this+or+that", "words?query=here+or+there"):
            httpx.get(f"{address}/{page}", timeout=60).raise_for_status()
    warnings = [x for x in said[0].splitlines() if x.startswith("warning")]
    assert any("rejected" in x for x in warnings) and any('"or"' in x for x in warnings)
    assert len(warnings) == len(set(warnings))
