"""A question stops when nobody waits for it. These use a real server, and close real sockets."""

import importlib
import io
import itertools
import queue
import socket
import threading
import time
from urllib.parse import urlsplit

import pyarrow as pa
import pytest
from helpers import jsonl, ring, tweet

import postcrunch
from postcrunch.analyses.languages import Languages
from postcrunch.errors import LimitError, PostcrunchError
from postcrunch.sources.threads import in_order
from postcrunch.stopping import stopped_by
from postcrunch.web import server
from postcrunch.web.site import Site

PATIENCE = 30  # seconds, after which a test has failed
ENDLESS = "select max(hash(x)) from range(1e15::bigint) t(x)"


class Slow:
    """Stands in for the work of `languages`, and tells when each run of it starts and ends."""

    def __init__(self, monkeypatch):
        self.started, self.ended, self.released = queue.Queue(), queue.Queue(), threading.Event()
        self.work, usual = lambda db: db.rows(ENDLESS), Languages.answer

        def answer(analysis, db):
            self.started.put(analysis.top)
            try:
                if not self.released.is_set():
                    self.work(db)
            finally:
                self.ended.put(analysis.top)
            return usual(analysis, db)

        monkeypatch.setattr(Languages, "answer", answer)

    def until_released(self, db):
        while not self.released.wait(0.005):
            db.rows("select 1")


@pytest.fixture
def slow(monkeypatch):
    return Slow(monkeypatch)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cancelling")
    english = jsonl(folder / "a.json", [tweet(100, lang="en")])
    postcrunch.open(english, ring(folder / "ring.json")).ingest(folder / "store")
    return str(folder / "store")


@pytest.fixture
def site(store):
    return Site([store], {"time_limit_seconds": 2 * PATIENCE})


@pytest.fixture
def ask(site):
    def ask(path):
        client = socket.create_connection(("127.0.0.1", urlsplit(address).port), PATIENCE)
        client.sendall(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        return client

    with server.listening(site, "127.0.0.1", 0, None) as address:
        yield ask


def response(client):
    with client:
        return b"".join(iter(lambda: client.recv(1 << 16), b"")).decode()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def askers(site):
    return [asker for job in list(site._memory._jobs.values()) for asker in job.askers]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/api/languages", "/", "/download/languages.csv"])
def test_leaving_interrupts_the_query_and_nothing_is_remembered(site, ask, slow, path):
    with ask(path):
        slow.started.get(timeout=PATIENCE)
    slow.ended.get(timeout=PATIENCE)
    wait_for(lambda: not askers(site))
    slow.released.set()
    again = response(ask(path))
    assert " 200 " in again[:16] and "could not be shown" not in again
    assert slow.started.qsize() == 1


@pytest.mark.slow
def test_leaving_stops_python_between_two_batches(ask, slow):
    batch = pa.record_batch({"x": [1]})
    endless = [itertools.repeat(batch)]
    slow.work = lambda db: db._derived(endless, batch.schema, lambda x: pa.table(x)[:0])
    with ask("/api/languages"):
        slow.started.get(timeout=PATIENCE)
    assert slow.ended.get(timeout=PATIENCE)


def never_settling(monkeypatch, module):
    """Returns the threads that take a step of the module's loop."""
    found, threads = importlib.import_module(f"postcrunch.graphs.{module}"), set()
    kernel, most = ("_sweep", "MOST_SWEEPS") if module == "leiden" else ("_step", "MOST_STEPS")

    def step(*_):
        threads.add(threading.current_thread())
        time.sleep(0.001)
        return 1 << 62

    monkeypatch.setattr(found, most, 1 << 62)
    monkeypatch.setattr(found, kernel, step)
    return threads


def has_worker(threads):
    """A request's own thread lives on, for the next."""
    return any(x.is_alive() and x.name.startswith("worker") for x in threads.copy())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "module"),
    [("network", "leiden"), ("network", "pagerank"), ("coordination?clusters=true", "leiden")],
)
def test_leaving_stops_the_measuring_of_a_graph(site, ask, monkeypatch, path, module):
    with monkeypatch.context() as patched:
        threads = never_settling(patched, module)
        with ask(f"/api/{path}"):
            wait_for(lambda: threads)
        wait_for(lambda: not askers(site) and not has_worker(threads))
    assert '"cluster"' in response(ask(f"/api/{path}"))


@pytest.mark.slow
def test_the_time_limit_stops_clustering_but_no_download(store, monkeypatch):
    site, file = Site([store], {"time_limit_seconds": 1e-9}), io.BytesIO()
    site.export("network", {}, "csv", file, None)
    assert b"pagerank" in file.getvalue()
    threads = never_settling(monkeypatch, "leiden")
    with pytest.raises(LimitError, match="time limit"):
        Site([store], {"time_limit_seconds": 0.5}).answer("network", {})
    wait_for(lambda: not has_worker(threads))


def test_workers_begin_no_item_of_a_stopped_run():
    stop, begun = threading.Event(), []
    with stopped_by(stop), pytest.raises(PostcrunchError, match="stopped"):
        list(in_order(lambda x: begun.append(x) or stop.set(), range(3), 1))
    assert begun == [0] and list(in_order(abs, [-1], 1)) == [1]


@pytest.mark.slow
def test_a_waiting_question_that_is_left_never_starts(site, ask, slow):
    slow.work = slow.until_released
    running = [ask(f"/api/languages?top={x}") for x in (1, 2)]
    assert {slow.started.get(timeout=PATIENCE) for _ in running} == {1, 2}
    with ask("/api/languages?top=3"):
        wait_for(lambda: len(askers(site)) == 3)
    wait_for(lambda: len(askers(site)) == 2)
    slow.released.set()
    assert all('"en"' in response(x) for x in running) and slow.started.empty()


@pytest.mark.slow
def test_a_question_goes_on_for_another_who_shares_it(site, ask, slow):
    slow.work = slow.until_released
    with ask("/api/languages"):
        slow.started.get(timeout=PATIENCE)
        second = ask("/api/languages")
        wait_for(lambda: len(askers(site)) == 2)
    wait_for(lambda: askers(site)[0].has_left())
    time.sleep(0.1)  # in which it would have been stopped
    slow.released.set()
    assert '"en"' in response(second) and slow.started.empty()


@pytest.mark.slow
def test_warming_gives_way_to_a_visitor_and_goes_on_afterwards(site, ask, slow):
    def warm():
        with site.in_background():
            site.answer("languages", {})

    (warming := threading.Thread(target=warm, daemon=True)).start()
    slow.started.get(timeout=PATIENCE)
    slow.released.set()  # for the next run: this one is endless
    assert '"posts"' in response(ask("/api/summary"))
    warming.join(PATIENCE)
    assert slow.ended.qsize() == 2
    assert '"en"' in response(ask("/api/languages")) and slow.ended.qsize() == 2
