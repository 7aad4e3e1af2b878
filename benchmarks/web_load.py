"""How long each page takes to its first card and to its last, after a query never asked before.

    python -m benchmarks.web_load STORE [--page PATH] [--ingest FILE]

It starts its own server on loopback, and asks no other. The store's cached answers are deleted.
`--ingest` adds FILE to STORE for good, and shows whether 20 clients see errors meanwhile.
"""

import argparse
import contextlib
import html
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
from urllib.parse import parse_qs, urlencode

from postcrunch.pages.routes import ROUTES
from postcrunch.store.cache import ANSWERS
from postcrunch.web.server import WARMING

COMMAND = [sys.executable, "-m", "postcrunch"]
CARD, FAILED = rb'<section class="card |<div class="bare">', r'class="card [^"]*failed'
CLIENTS, REPEATS, SAMPLED_POSTS = 20, 20, 5000
PAUSE_SECONDS, LONGEST_SECONDS = 0.2, 300
Parameters = Mapping[str, Any]


class Fetched(NamedTuple):
    status: int  # 0 for no response, and 500 for a page with a card that failed
    body: str
    cards: list[float]  # the milliseconds until each had come
    last: float


@contextlib.contextmanager
def server(store: str) -> Iterator[int]:
    command = [*COMMAND, "serve", store, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            line = next((x for x in process.stderr if x.startswith(("Serving", "error"))), "")
            found = re.search(r"127\.0\.0\.1:(\d+)", line)
            if not found or "Ready\n" not in process.stderr:
                sys.exit(f"the server did not start: {line}")
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr]).start()
            yield int(found[1])
        finally:
            process.terminate()
            process.wait()


def fetch(port: int, path: str) -> Fetched:
    began, status, body, cards = time.perf_counter(), 0, b"", list[float]()
    connection = HTTPConnection("127.0.0.1", port, timeout=LONGEST_SECONDS)
    with contextlib.suppress(OSError, HTTPException), contextlib.closing(connection):
        connection.request("GET", path)
        response = connection.getresponse()
        while piece := response.read1():
            body += piece
            new = len(re.findall(CARD, body)) - len(cards)
            cards += [1000 * (time.perf_counter() - began)] * new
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


def opened_pages(port: int) -> dict[str, Parameters]:
    """Each with the parameters that it needs: those of an earlier page's link to it, if any."""
    pages, seen = {}, ""
    for route in ROUTES:
        link = route.example and re.search(rf'href="{re.escape(route.path)}\?([^"#]+)', seen)
        pages[route.path] = parse_qs(html.unescape(link[1])) if link else route.example
        seen += checked(port, route.path, pages[route.path]).body
    return pages


def time_pages(port: int, only: list[str]) -> None:
    began, pages = time.perf_counter(), opened_pages(port)
    for command, parameters in WARMING:  # as the server does when it is left alone
        checked(port, f"/api/{command}", parameters)
    print(f"The server was warm after {time.perf_counter() - began:.1f} s.")
    queries = fresh_queries(port)
    print("Milliseconds to the first card / to the last.\n")
    print(f"| Page | kept | {' | '.join(queries)} |\n|---|{'--:|' * (len(queries) + 1)}")
    for path in only or [x.path for x in ROUTES if x.is_about_posts]:
        again = [checked(port, path, pages[path]).last for _ in range(REPEATS)]
        cells = [f"{percentile(again, 0.5):,.0f}"]
        for fresh in map(next, queries.values()):
            page = checked(port, path, {**pages[path], **fresh})
            cards = page.cards["group" in fresh :] or [page.last]  # a legend asks nothing
            cells.append(f"{cards[0]:,.0f} / {page.last:,.0f}")
        print(f"| `{path}` | {' | '.join(cells)} |", flush=True)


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
    parser.add_argument("--page", action="append", metavar="PATH", help="only this one")
    parser.add_argument("--ingest", metavar="FILE", help="posts that the store does not have yet")
    given = parser.parse_args()
    shutil.rmtree(Path(given.store, "cache", ANSWERS), ignore_errors=True)
    with server(given.store) as port:
        time_pages(port, given.page)
        pages = [x.path for x in ROUTES if not x.example]
        if given.ingest and not crowd(port, given.store, given.ingest, pages):
            sys.exit(1)


if __name__ == "__main__":
    main()
