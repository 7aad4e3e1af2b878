"""How long each page takes to its first card and to its last, after a query never asked before.

    python -m benchmarks.web_load STORE [--page PATH] [--kind NAME] [--patience SECONDS]

It starts its own server on loopback, and asks no other. The store's cached answers are deleted.
`--ingest FILE` adds FILE to STORE for good, and shows whether 20 clients see errors meanwhile.
"""

import argparse
import contextlib
import itertools
import json
import math
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from postcrunch.pages.routes import ROUTES
from postcrunch.store.cache import ANSWERS

COMMAND = [sys.executable, "-m", "postcrunch"]
CARD, FAILED = rb'<section class="card |<div class="bare">', r'class="card [^"]*failed'
CLIENTS, SUBJECTS, SAMPLED_POSTS = 20, 100, 5000
PAUSE_SECONDS, LONGEST_SECONDS = 0.2, 300
Parameters = Mapping[str, Any]


class Fetched(NamedTuple):
    status: int  # 0 for no response, and 500 for a page with a card that failed
    body: str
    cards: list[float]  # the milliseconds until each had come
    last: float


@contextlib.contextmanager
def server(source: str, *options: str, once: str = "Prepared") -> Iterator[int]:
    """Its port, `once` it has said so."""
    command = [*COMMAND, "serve", source, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            line = next((x for x in process.stderr if x.startswith(("Serving", "error"))), "")
            found = re.search(r"127\.0\.0\.1:(\d+)", line)
            if not found or not any(x.startswith(once) for x in process.stderr):
                sys.exit(f"the server did not start: {line}")
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr]).start()
            yield int(found[1])
        finally:
            process.terminate()
            process.wait()


def fetch(port: int, path: str, patience: float = LONGEST_SECONDS) -> Fetched:
    """Leaving after `patience` seconds stops the page's questions."""
    began, status, body, cards = time.perf_counter(), 0, b"", list[float]()
    connection = HTTPConnection("127.0.0.1", port, timeout=patience)
    with contextlib.suppress(OSError, HTTPException), contextlib.closing(connection):
        connection.request("GET", path)
        line, response = connection.sock, connection.getresponse()
        while piece := response.read1():
            body += piece
            new = len(re.findall(CARD, body)) - len(cards)
            cards += [1000 * (time.perf_counter() - began)] * new
            line.settimeout(max(began + patience - time.perf_counter(), 0.001))
        status = 500 if re.search(FAILED, body.decode()) else response.status
    return Fetched(
        status, body.decode(errors="replace"), cards, 1000 * (time.perf_counter() - began)
    )


def checked(port: int, path: str, parameters: Parameters | None = None) -> Fetched:
    path += f"?{urlencode(parameters, doseq=True)}" if parameters else ""
    if (fetched := fetch(port, path)).status != 200:
        sys.exit(f"{path} gave status {fetched.status}")
    return fetched


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def fresh_queries(port: int) -> dict[str, Iterator[Parameters]]:
    """Of each kind, enough for every page to have its own. They come from the store's posts."""

    def rows(command: str, **parameters: Any) -> Any:
        return json.loads(checked(port, f"/api/{command}", parameters).body)

    texts = (x["text"] or "" for x in rows("posts", top=SAMPLED_POSTS, fields="text"))
    each = (dict.fromkeys(x.lower().split()) for x in texts)
    counts = Counter(x for some in each for x in some if x.isascii() and x.isalpha() and x != "or")
    words = [word for word, _ in counts.most_common()]
    usual = (x for x in words if counts[x] <= SAMPLED_POSTS // 100)
    summary = rows("summary")
    first, last = (datetime.fromisoformat(summary[x]) for x in ("first", "last"))
    starts = (first + (last - first) * x / 100 for x in itertools.count(40))
    return {
        "rare word": ({"query": x} for x in words if counts[x] == 2),
        "1% word": ({"query": x} for x in usual),
        "top word": ({"query": x} for x in words),
        "top tag": ({"query": f"#{x['tag']}"} for x in rows("tags", top=100)),
        "top author": ({"query": f"from:{x['handle']}"} for x in rows("authors", top=100)),
        "1/7 of dates": (
            {"since": x.isoformat(), "until": (x + (last - first) / 7).isoformat()} for x in starts
        ),
        "negation": ({"query": f"-{x}"} for x in usual),
        "two groups": ({"group": [f"a={x}", f"b={next(usual)}"]} for x in usual),
    }


def fresh_subjects(port: int) -> dict[str, list[Parameters]]:
    """For each page of a thing, those with the most posts, the busiest first."""

    def top(command: str) -> Any:
        return json.loads(checked(port, f"/api/{command}", {"top": SUBJECTS}).body)

    def who(author: Any) -> str:
        return f"{author['platform']}:{author['author_id'] or '@' + author['handle']}"

    return {
        "/account": [{"who": who(x)} for x in top("authors")],
        "/post": [{"id": f"{x['platform']}:{x['id']}"} for x in top("reposted")],
        "/tags": [{"tag": x["tag"]} for x in top("tags")],
        "/domain": [{"name": x["domain"]} for x in top("domains")],
        "/community": [{"name": x["community"], "on": x["platform"]} for x in top("communities")],
    }


def time_pages(port: int, only: list[str], kinds: list[str] | None, patience: float) -> None:
    def cell(path: str, parameters: Parameters) -> str:
        page = fetch(port, path + "?" + urlencode(parameters, doseq=True), patience)
        cards = page.cards["group" in parameters :] or [page.last]  # a legend asks nothing
        ends = {200: f"{page.last:,.0f}", 0: f"over {page.last:,.0f}"}
        return f"{cards[0]:,.0f} / {ends.get(page.status, f'status {page.status}')}"

    def heading(*columns: str) -> None:
        print(f"\n| Page | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")

    print("Milliseconds to the first card / to the last.")
    queries, subjects = fresh_queries(port), fresh_subjects(port)
    heading("100th busiest", "10th busiest", "busiest")
    for path in (x for x in subjects if x in (only or subjects)):
        each = (subjects[path][x - 1 : x] for x in (SUBJECTS, 10, 1))
        cells = (cell(path, x[0]) if x else "none" for x in each)
        print(f"| `{path}` | {' | '.join(cells)} |", flush=True)
    routes = [x for x in ROUTES if x.label or x.path not in subjects]
    routes = [x for x in routes if x.path in only or not only]
    heading(*(kinds := kinds or list(queries)))
    for route in (x for x in routes if x.is_about_posts):
        cells = (cell(route.path, {**route.example, **next(queries[x])}) for x in kinds)
        print(f"| `{route.path}` | {' | '.join(cells)} |", flush=True)
    heading("no filter")
    for route in routes:
        plain = {} if route.label else route.example
        print(f"| `{route.path}` | {cell(route.path, plain)} |", flush=True)


def crowd(port: int, store: str, source: str, pages: list[str]) -> bool:
    """Each client goes on until it has seen every page of the new commit."""
    before, deadline = checked(port, "/api/summary").body, time.monotonic() + LONGEST_SECONDS
    ingest = subprocess.Popen([*COMMAND, "ingest", source, "--store", store, "--topics"])

    def browse(client: int) -> list[Fetched]:
        seen, left = [], len(pages)
        for page in itertools.islice(itertools.cycle(pages), client, None):
            left -= ingest.poll() is not None
            seen.append(fetch(port, page))
            if not left or time.monotonic() > deadline:
                break
            time.sleep(PAUSE_SECONDS)
        return seen

    with ingest, ThreadPoolExecutor(CLIENTS) as pool:
        seen = list(itertools.chain(*pool.map(browse, range(CLIENTS))))
    statuses, times = [x.status for x in seen], [x.last for x in seen]
    shown = checked(port, "/api/summary").body != before
    spread = ", ".join(f"p{x} {percentile(times, x / 100):,.0f}" for x in (50, 95, 100))
    print(f"{CLIENTS} clients during an ingest: statuses {dict(Counter(statuses))}; {spread} ms")
    print("The new posts show." if shown else "The new posts do not show.")
    return shown and set(statuses) == {200} and ingest.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--page", action="append", default=[], metavar="PATH", help="only this one")
    parser.add_argument("--kind", action="append", metavar="NAME", help="only this column")
    parser.add_argument("--patience", type=float, default=30, metavar="SECONDS", help="for a page")
    parser.add_argument("--ingest", metavar="FILE", help="posts that the store does not have yet")
    given = parser.parse_args()
    shutil.rmtree(Path(given.store, "cache", ANSWERS), ignore_errors=True)
    began = time.perf_counter()
    with server(given.store) as port:
        print(f"The server was warm after {time.perf_counter() - began:.1f} s.")
        time_pages(port, given.page, given.kind, given.patience)
        pages = [x.path for x in ROUTES if not x.example]
        if given.ingest and not crowd(port, given.store, given.ingest, pages):
            sys.exit(1)


if __name__ == "__main__":
    main()
