"""Sources at URLs give what the same files on disk give. All servers are the tests' own."""

import base64
import bz2
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import traceback
import zipfile
from random import Random

import manual
import pyarrow.parquet
import pytest
import servers
import sites
from helpers import CASES, COMMAND, cli, cli_json, dump, jsonl, program, tweet
from packing import lines, tarred, zipped, zstd
from ranks import launch

import postcrunch
from postcrunch.dialects.tables import csv_files
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.sources import files
from postcrunch.sources.chunks import viewed
from postcrunch.sources.entries import entries_of
from postcrunch.sources.remote import clients, objects
from postcrunch.sources.urls import name_of

SECRET = "s3cr3t"
SMALL_TASKS = {"chunk_size": 40_000}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    (folder := root / "bucket" / "formats").mkdir(parents=True)
    data = dump(folder / "lines.jsonl", count=150).read_bytes()
    dump(folder / "array.json", "pretty", 150, seed=1)
    dump(folder / "chat.json", "telegram", 300, seed=2)
    source = postcrunch.open(folder / "lines.jsonl")
    for ending in "csv", "xlsx":
        source.write("posts", folder / f"table.{ending}")
    pyarrow.parquet.write_table(source.posts(), folder / "table.parquet", row_group_size=40)
    members = {"a.jsonl": data, "b/c.gz": gzip.compress(lines(1, 9))}
    packed = {"gz": gzip.compress(data), "zst": zstd.compress(data), "bz2": bz2.compress(data)}
    packed |= {"zip": zipped(members), "tar": tarred(members), "cut": data[:-99]}
    for ending, content in packed.items():
        (folder / f"packed.{ending}").write_bytes(content)
    (folder / "empty").touch()
    shutil.copy(CASES / "archive-parts.zip", folder)
    with servers.serving(servers.Web(root)) as found:
        yield found


@pytest.fixture
def web(server, monkeypatch):
    server.reset()
    servers.confine(monkeypatch, server)
    return server


@pytest.fixture
def own(web, tmp_path):
    """A bucket for one test, whose name is that of its folder."""
    (folder := web.folder / tmp_path.name.lower()).mkdir()
    return folder


@pytest.fixture
def impatient(monkeypatch):
    """Ten more tries take seconds."""
    store = clients.HTTPStore
    quick = lambda *x, **y: store(*x, **y, retry_config={"max_retries": 1})  # noqa: E731
    monkeypatch.setattr(clients, "HTTPStore", quick)


def answer(*sources, **options):
    dataset = postcrunch.open(*sources, **options)
    return dataset.posts().to_pylist(), dataset.ledger.counts()


def at(web, path):
    return f"{web.url}/{path.relative_to(web.folder).as_posix()}"


def formats(web, name=""):
    return web.folder / "bucket" / "formats" / name


def failure(*sources, kind=InputError, **options):
    with pytest.raises(PostcrunchError) as caught:
        answer(*sources, **options)
    assert isinstance(caught.value, InputError) == (kind is InputError)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize(
    "name",
    [
        *("lines.jsonl", "array.json", "chat.json", "archive-parts.zip", "empty"),
        *(f"table.{x}" for x in ("csv", "parquet", "xlsx")),
        *(f"packed.{x}" for x in ("gz", "zst", "bz2", "zip", "tar", "cut")),
    ],
)
def test_each_format_whole_and_in_short_ranges(web, name, monkeypatch):
    paths = formats(web, name), formats(web, "packed.gz")
    expected = answer(*paths)
    assert answer(*(at(web, x) for x in paths)) == expected
    monkeypatch.setattr(objects, "RANGE_BYTES", 30_011)
    assert (
        answer(*(at(web, x) for x in paths), chunk_size=12_000 + paths[0].stat().st_size // 3)
        == expected
    )


@pytest.mark.parametrize("name", ["gz", "zip", "tar", "csv"])
def test_a_file_that_is_longer_than_its_head(web, own, name):
    data = b"".join(
        json.dumps(tweet(x, padding=Random(x).randbytes(20_000).hex())).encode() + b"\n"
        for x in range(90)
    )
    content = {
        "gz": lambda: gzip.compress(data, 1),
        "zip": lambda: zipped({"a": data, "b": lines(500, 3)}, zipfile.ZIP_STORED),
        "tar": lambda: tarred({"a": data, "b": lines(500, 3)}),
        "csv": lambda: b"id,text,padding\n" + re.sub(rb'.*?"(\d+)".*"(\w+)"}', rb"\1,hi,\2", data),
    }
    (path := own / name).write_bytes(content[name]())
    assert answer(at(web, path), workers=1) == answer(path)
    assert 1 << 20 < path.stat().st_size <= web.sent < path.stat().st_size + (4 << 20)


@pytest.mark.parametrize(
    "quirks",
    ["no ranges", "no length", "gzip", "weak etag", "no etag", "no etag,no date", "drops once"],
)
def test_servers_as_they_are(web, quirks, tmp_path):
    paths = formats(web, "lines.jsonl"), formats(web, "table.parquet")
    web.quirks = set(quirks.split(","))
    urls = [at(web, x) for x in paths]
    assert answer(*urls, temp_dir=tmp_path, **SMALL_TASKS) == answer(*paths)
    whole = [path for path, headers in web.requests if not headers["Range"]]
    assert len(whole) == (0 if quirks in ("weak etag", "no etag", "drops once") else 2)


def test_a_file_gives_the_bytes_at_any_place_in_any_order(web, own, random, monkeypatch):
    monkeypatch.setattr(files, "LEAST_AHEAD_BYTES", 1000)
    monkeypatch.setattr(files, "MOST_AHEAD_BYTES", 6000)
    (path := own / "bytes").write_bytes(data := random.randbytes(30_001))
    [entry] = entries_of(at(web, path), bool)
    with viewed(entry.path, len(data), entry.stamp) as view:
        file, start = files.opened(entry.path, entry.stamp), 0
        for _ in range(100):
            size = random.choice([0, 1, 300, 999, 1000, 2500, 7000])
            assert (file.seek(start), file.read(size)) == (start, data[start : start + size])
            assert view.view(start, start + size)[0].tobytes() == data[start : start + size]
            start = random.choice([start + size, start + size // 2, random.randrange(31_000)])


def test_a_csv_task_fetches_little_past_its_end(web, own, monkeypatch):
    monkeypatch.setattr(csv_files, "LINES_COUNTED_BYTES", 1000)
    rows = (f"{x},{'kelp ' * 400},u{x % 7}\n" for x in range(1, 6000))
    (path := own / "a.csv").write_text("id,text,user\n" + "".join(rows))
    found = postcrunch.open(at(web, path), chunk_size="3MB").authors()
    assert found == postcrunch.open(path).authors()
    assert web.sent < 1.5 * path.stat().st_size


def test_parquet_is_fetched_by_column(web, own):
    rows = {"id": range(1, 16_001), "text": ["hi"] * 16_000}
    rows["blob"] = [Random(x).randbytes(1000) for x in range(16_000)]
    pyarrow.parquet.write_table(pyarrow.table(rows), path := own / "wide.parquet")
    assert postcrunch.open(at(web, path)).count()["posts"].to_pylist() == [16_000]
    assert web.sent < path.stat().st_size / 2


@pytest.mark.parametrize("quirk", ["", "no ranges"])
def test_a_login_goes_to_its_own_host_and_not_where_that_redirects(web, quirk):
    path, web.quirks = formats(web, "packed.gz"), {quirk}
    with servers.serving(servers.Web(web.folder)) as first:
        first.before = lambda _: (302, {"Location": at(web, path)})
        assert answer(f"http://ann:{SECRET}%2F@{first.host}/get?a=%2F+b") == answer(path)
    login = "Basic " + base64.b64encode(f"ann:{SECRET}/".encode()).decode()
    assert {(x, y["Authorization"]) for x, y in first.requests} == {("/get?a=%2F+b", login)}
    assert {headers["Authorization"] for _, headers in web.requests} == {None}


def test_a_name_tells_files_apart_and_outlasts_a_signature():
    base = "https://example.org/get"
    signed = f"{base}?X-Amz-Date=1&X-Amz-Signature={SECRET}", f"{base}?Expires=2&Signature=x#y"
    assert set(map(name_of, signed)) == {base}
    others = f"{base}?id=1", f"{base}?id=2", f"{base}?token={SECRET}", "https://ann@example.org/get"
    assert len({base, *map(name_of, others)}) == 5
    assert name_of(f"{base}?id=1&sig=a") == name_of(f"{base}?id=1&sig=b")
    odd = f"https://a:{SECRET}/x@h/", f"s3://key:{SECRET}/x@bucket/", f"s3://b/k?sig={SECRET}"
    assert SECRET not in "".join(map(name_of, (*others, *odd)))


@pytest.mark.parametrize(
    ("status", "kind", "said"),
    [
        (403, InputError, "access is denied (HTTP 403). If the link is signed, it may have"),
        (404, InputError, "is not found (HTTP 404)"),
        (503, PostcrunchError, "the request failed (HTTP 503)"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(web, impatient, status, kind, said):
    web.before = lambda _: (status, {})
    message = failure(f"http://ann:{SECRET}@{web.host}/{status}?sig={SECRET}", kind=kind)
    assert message.startswith(f"{web.url}/{status}") and said in message


@pytest.mark.parametrize("quirk", ["", "no ranges", "no length"])
def test_a_connection_that_keeps_dropping(web, impatient, quirk):
    web.quirks = {quirk, "drops"}
    url = f"{at(web, formats(web, 'lines.jsonl'))}?drops&sig={SECRET}"
    assert failure(url, kind=PostcrunchError).endswith(": the connection was lost")


@pytest.mark.parametrize("name", ["parquet", "zip"])
def test_a_failure_inside_a_library_s_read_is_no_damage(web, own, impatient, name):
    rows = [{"id": x, "text": Random(x).randbytes(9000).hex()} for x in range(1, 150)]
    if name == "zip":
        (own / name).write_bytes(zipped({"a": json.dumps(rows)}, zipfile.ZIP_STORED))
    else:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), own / name)
    inside = range(1, 1 << 20)  # not the head, and not the index at the end
    start = lambda x: int(re.search(r"\d+", x.headers["Range"])[0])  # noqa: E731
    web.before = lambda x: (503, {}) if start(x) in inside else None
    assert "(HTTP 503)" in failure(at(web, own / name), kind=PostcrunchError)


def test_a_server_that_has_gone(web, impatient):
    (gone := servers.Web(web.folder)).server_close()
    assert "connection was refused" in failure(f"{gone.url}/x?sig={SECRET}", kind=PostcrunchError)


def test_an_encoding_that_cannot_be_unpacked(web):
    web.before = lambda _: (200, {"Content-Encoding": "br"}, b"\x1b\0\0")
    assert "Content-Encoding br" in failure(f"{web.url}/x")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("ftp://{host}/x", "a URL must start with s3, gs, https or http"),
        ("http://a:{secret}/b@{host}/x", "is no valid URL"),
        ("s3://key:{secret}@bucket/x", "names no bucket"),
        ("http://{host}/bucket/*.json", "A web server cannot be listed"),
        ("gs://bucket/nothing", "no such object or prefix"),
        ("gs://bucket/formats/*.none", "no such object or prefix"),
        ("gs://no-bucket/x", "is not found (HTTP 404)"),
    ],
)
def test_a_url_that_leads_nowhere(web, source, said):
    assert said in failure(source.format(host=web.host, secret=SECRET))


@pytest.mark.parametrize("quirks", ["", "weak etag", "no etag"])
@pytest.mark.parametrize("change", ["was replaced", "was deleted", "shrank"])
def test_an_object_that_changes_during_a_run(web, own, quirks, change):
    (path := own / "a.jsonl").write_bytes(lines(1000, 900))
    os.utime(path, (1e9, 1e9))
    changes = {
        "was replaced": lambda: path.write_bytes(lines(2000, 900)),
        "was deleted": path.unlink,
        "shrank": lambda: path.write_bytes(b""),
    }
    web.quirks = {quirks}
    web.before = lambda _: changes[change]() and None if len(web.requests) == 4 else None
    assert f"a.jsonl {change}" in failure(at(web, path), workers=1, **SMALL_TASKS)


def test_an_object_that_changes_before_it_is_read_again(web, own):
    """A short listing finds its posts first, and then reads their other columns."""
    (path := own / "a.jsonl").write_bytes(lines(1000, 400))

    def progress(done, total):
        if done == total:
            path.write_bytes(path.read_bytes().replace(b"hello", b"hallo"))

    dataset = postcrunch.open(at(web, path), workers=1, progress=progress, **SMALL_TASKS)
    with pytest.raises(InputError, match="was replaced while it was being read"):
        dataset.posts(top=1)


TREE = "a/1.json", "a/2 %.json", "a/[3].json", "a/b/4.json", "a-b/5.json", "a.json", "c/b/6.json"


@pytest.mark.parametrize(
    "pattern",
    ["", "a", "a/", "*", "a/*.json", "*/b", "**/*.json", "a*/", "?/b/[45].json", "a/[3].json"],
)
def test_prefixes_and_globs_are_as_on_disk(web, own, pattern):
    for number, name in enumerate((*TREE, "a/.hidden", ".d/7.json")):
        (own / name).parent.mkdir(exist_ok=True, parents=True)
        jsonl(own / name, [tweet(number + 1), tweet(99, text=name)])  # the first copy counts
    assert answer(f"gs://{own.name}/{pattern}") == answer(f"{own}/{pattern}")
    assert {x["Authorization"] for _, x in web.requests} == {f"Bearer {servers.TOKEN}"}


@pytest.mark.slow
def test_many_small_tables_are_fetched_once_to_bind_and_once_to_read(web, own):
    for number in range(70):
        (own / f"{number}.csv").write_text(f"id,text,user\n{number},hi there,u{number % 3}\n")
    assert answer(f"gs://{own.name}", workers=1) == answer(own)
    assert len(web.requests) == 1 + 64 + 70


def test_what_google_stores_as_gzip(web):
    web.quirks = {"stored gzip"}
    assert answer("gs://bucket/formats/packed.gz") == answer(formats(web, "packed.gz"))


@pytest.mark.slow
def test_a_script_finds_only_the_siblings_that_are_among_the_sources(web, own):
    zipfile.ZipFile(CASES / "archive-parts.zip").extractall(own)
    assert answer(f"gs://{own.name}/data") == answer(own)
    paths = own / "data/tweets.js", own / "data/account.js"
    assert answer(*(at(web, x) for x in paths)) == answer(*paths)
    web.reset()
    assert {x["author_id"] for x in answer(at(web, paths[0]))[0]} == {None}
    assert {path for path, _ in web.requests} == {f"/{own.name}/data/tweets.js"}


@pytest.fixture
def keyless(web, monkeypatch, tmp_path):
    for name in "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "EC2_METADATA_DISABLED":
        monkeypatch.delenv(f"AWS_{name}")
    for name in "SERVICE_ACCOUNT_KEY", "BEARER_TOKEN":
        monkeypatch.delenv(f"GOOGLE_{name}")
    for name in "HOME", "APPDATA":  # where gcloud keeps a login
        monkeypatch.setenv(name, str(tmp_path))


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_public_bucket_needs_no_credentials_and_looks_for_none(web, keyless, scheme):
    assert answer(f"{scheme}://bucket/formats/*.gz") == answer(formats(web, "packed.gz"))
    assert all(x.startswith("/bucket") and not y["Authorization"] for x, y in web.requests)


@pytest.mark.parametrize("scheme", ["s3", "gs"])
@pytest.mark.parametrize("has_role", [True, False])
def test_a_private_bucket_is_read_with_the_machine_s_role(web, keyless, scheme, has_role):
    role = {"AccessKeyId": "dummy", "SecretAccessKey": "dummy", "Token": "dummy"}
    role |= {"Expiration": "2999-01-01T00:00:00Z", "access_token": "dummy", "expires_in": 9999}

    def guard(request):
        if request.path.startswith("/bucket"):
            return None if request.headers["Authorization"] else (403, {})
        is_name = request.path.endswith(("api/token", "credentials/"))
        return (200, {}, b"name" if is_name else json.dumps(role).encode()) if has_role else None

    web.before, url = guard, f"{scheme}://bucket/formats/packed.gz"
    if has_role:
        assert answer(url) == answer(formats(web, "packed.gz"))
    else:
        assert re.search("denied .*(AWS_ACCESS_KEY_ID|gcloud auth)", failure(url))


def test_a_bucket_in_another_region(web):
    moved = 301, {"x-amz-bucket-region": "eu-west-2"}
    web.before = lambda x: None if "/eu-west-2/" in (x.headers["Authorization"] or "") else moved
    assert answer("s3://bucket/formats/packed.gz") == answer(formats(web, "packed.gz"))


@pytest.mark.slow
def test_a_real_s3_server(web, monkeypatch):
    with servers.moto(monkeypatch, web) as s3:
        s3.create_bucket(Bucket="dumps")
        s3.put_object(Bucket="dumps", Key="all/")  # as the console makes a folder
        for path in formats(web).iterdir():
            s3.put_object(Bucket="dumps", Key=f"all/{path.name}", Body=path.read_bytes())
        assert answer("s3://dumps/all", chunk_size=150_000) == answer(formats(web))
        assert answer("s3://dumps/*/t*") == answer(formats(web, "t*"))
        signed = s3.generate_presigned_url(
            "get_object", {"Bucket": "dumps", "Key": "all/packed.gz"}
        )
        assert answer(signed) == answer(formats(web, "packed.gz"))
        assert "NoSuchBucket" in failure("s3://other/x")

        def replace(done, _):
            if done:
                s3.put_object(Bucket="dumps", Key="all/lines.jsonl", Body=lines(1, 9000))

        how = {"workers": 1, "progress": replace, **SMALL_TASKS}
        assert "was replaced" in failure("s3://dumps/all/lines.jsonl", **how)
        monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")
        assert "access is denied" in failure(signed.partition("?")[0])


@pytest.mark.slow
@pytest.mark.parametrize("quirk", ["", "no length"])
def test_ranks_and_dask_workers_write_the_same_report(web, quirk, tmp_path):
    from distributed import Client, LocalCluster

    def report(name, run, *more):
        urls = [at(web, formats(web, x)) + "?sig=1" for x in ("array.json", "table.parquet")]
        run("report", *urls, "--only", "authors", "--out", tmp_path / name, *more)
        return {x.name: x.read_bytes() for x in (tmp_path / name).iterdir()}

    web.quirks, small = {quirk}, ("--chunk-size", 90_000)
    expected = report("alone", cli)
    assert report("ranks", lambda *x: launch(2, *COMMAND, *x), *small) == expected
    how = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=2, **how) as cluster, Client(cluster):
        assert report("dask", cli, "--scheduler", cluster.scheduler_address, *small) == expected


@pytest.mark.slow
@pytest.mark.parametrize("quirk", ["", "no ranges"])
def test_ingest_skips_what_is_unchanged_and_keeps_no_secret(web, own, tmp_path, quirk):
    (path := own / "a.jsonl").write_bytes(lines(1, 5) + b"{broken\n" + lines(6, 5))
    store, web.quirks = tmp_path / "store", {quirk}

    def ingest(signature, **more):
        url = f"http://ann:{SECRET}@{web.host}/{own.name}/a.jsonl?Signature={SECRET}{signature}"
        return postcrunch.open(url).ingest(store, **more)

    assert (ingest(1).posts, ingest(2).read) == (10, 0)
    assert ingest(3, refresh=True).read == 11
    path.write_bytes(path.read_bytes() + lines(11, 2))
    assert ingest(4).posts == 2
    assert answer(store)[0] == answer(path)[0]
    kept = str(postcrunch.open(store).rejected()) + (store / "manifest.json").read_text()
    assert f"{web.url}/{own.name}/a.jsonl" in kept and SECRET not in kept
    web.reset()
    (dataset := postcrunch.open()).ingest(store, refresh=True)
    assert "only a URL that is named" in dataset.notes[0] and not web.requests


def test_a_report_has_the_checksums_of_the_files_and_no_secret(web, tmp_path):
    def inputs(name, *sources):
        dataset = postcrunch.open(*sources, profile=tmp_path / f"{name}.json")
        made = dataset.report(tmp_path / name, only="authors")
        written = [x.read_text() for x in (*made, tmp_path / f"{name}.json")]
        assert SECRET not in "".join([*written, repr(dataset)])
        return json.loads((tmp_path / name / "methods.json").read_text())["inputs"]

    paths = [formats(web, x) for x in ("lines.jsonl", "packed.zip", "empty")]
    expected = [
        x | {"name": at(web, y)} for x, y in zip(inputs("disk", *paths), paths, strict=True)
    ]
    assert inputs("web", *(f"{at(web, x)}?sig={SECRET}" for x in paths)) == expected


def test_only_a_source_may_be_a_url(web, own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset, url = postcrunch.open(formats(web, "packed.gz")), f"{web.url}/x?sig={SECRET}"
    for attempt in (
        lambda: dataset.write("authors", url),
        lambda: dataset.report(url),
        lambda: dataset.flatten(url),
        lambda: dataset.ingest(url),
        lambda: dataset.grid(grid=url),
        lambda: dataset.summary(profile=url),
        lambda: postcrunch.open(url).info(),
    ):
        with pytest.raises(InputError, match=r"/x is a URL, and .* must be on this machine"):
            attempt()
    assert not web.requests and not list(tmp_path.iterdir())
    dataset.ingest(own / "store")
    assert "/store is a store, which is read only from a disk" in failure(f"gs://{own.name}/store")


@pytest.mark.slow
def test_the_commands_that_show_a_source(web):
    path = formats(web, "lines.jsonl")
    url = f"{at(web, path)}?sig={SECRET}"
    assert cli("posts", url, "--raw").stdout == cli("posts", path, "--raw").stdout
    expected = cli_json("explain", "source", path) | {"source": at(web, path)}
    assert cli_json("explain", "source", url) == expected
    assert SECRET not in cli("explain", "source", url, url, code=2).errors


@pytest.mark.slow
def test_a_server_reads_its_url_once_and_takes_none_from_a_visitor(web):
    import httpx

    with sites.serving(f"{at(web, formats(web, 'lines.jsonl'))}?sig={SECRET}") as address:
        web.reset()
        page = httpx.get(f"{address}/data").text
        assert "lines.jsonl" in page and SECRET not in page
        for name in "source", "grid", "gazetteer":
            assert httpx.get(f"{address}/api/grid", params={name: web.url}).is_client_error
    assert not web.requests


@pytest.mark.slow
def test_a_slurm_script_takes_a_secret_url_from_its_environment(tmp_path):
    url = f"https://example.org/$(x)?a=1&sig={SECRET}"
    done = cli("slurm", "--", "authors", url, "s3://bucket/?.json")
    assert SECRET not in done.stdout.decode() + done.errors and "POSTCRUNCH_URL_1" in done.errors
    env = program(tmp_path, "srun", "print(json.dumps(sys.argv[-2:]))")
    unset = subprocess.run(["bash", "-c", done.stdout], env=env, capture_output=True)
    assert (unset.returncode, unset.stdout) == (2, b"")
    program(tmp_path, "sbatch", "import os; os.execvp('bash', ['bash'])")
    submitted = cli("slurm", "--submit", "--", "authors", url, "s3://bucket/?.json", env=env)
    assert json.loads(submitted.stdout) == [url, "s3://bucket/?.json"]


@pytest.mark.slow
def test_without_the_extra_files_are_read_and_a_url_says_what_to_install(web):
    script = """if True:
        import sys, postcrunch
        sys.modules["obstore"] = None
        postcrunch.open(sys.argv[1]).summary()
        print([x for x in sys.modules if "sources.remote" in x or x == "urllib.request"])
        postcrunch.open(sys.argv[2]).summary()"""
    words = [sys.executable, "-c", script, formats(web, "packed.gz"), web.url]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.stdout == "[]\n"
    assert done.stderr.endswith('pip install "postcrunch[remote]"\n')


@pytest.mark.slow
def test_the_examples_of_the_manual(web, tmp_path, monkeypatch):
    """Each prints what it does for the same file on disk."""
    (folder := web.folder / "my-bucket" / "dumps").mkdir(parents=True)
    data = dump(folder / "tweets.jsonl", count=50).read_bytes()
    page = (manual.ROOT / "docs/urls.md").read_text()
    examples = manual.examples(page)
    assert len(examples) == len(re.findall(r"postcrunch \w+ '?\w+://", page)) > 3
    (tmp_path / "config").write_text(*manual.fenced(page, "ini"))
    shutil.copytree(folder.parent, tmp_path / "my-bucket")
    (tmp_path / "disk").mkdir()
    with servers.moto(monkeypatch, web) as s3:
        s3.create_bucket(Bucket="my-bucket")
        s3.put_object(Bucket="my-bucket", Key="dumps/tweets.jsonl", Body=data)
        for line, _ in examples:
            before, _, after = line.partition("postcrunch ")
            if env := dict(x.split("=") for x in before.split()):  # the profile alone has keys
                monkeypatch.delenv("AWS_ACCESS_KEY_ID")
                monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
                env["AWS_CONFIG_FILE"] = str(tmp_path / "config")
            words = shlex.split(after.replace("https://example.org", at(web, folder.parent)))
            done = cli(*words, env=env, cwd=tmp_path)
            on_disk = (re.sub(r".*://.*my-bucket", "../my-bucket", x) for x in words)
            assert done.stdout == cli(*on_disk, cwd=tmp_path / "disk").stdout
            assert "50 posts" in done.errors
    assert answer(tmp_path / "store")[0] == answer(folder)[0]
