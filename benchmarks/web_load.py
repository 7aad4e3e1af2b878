"""How long pages take, first and again, and whether 20 clients see errors during an ingest.

    python -m benchmarks.web_load STORE [--ingest FILE]

It starts its own server on loopback, and asks no other. `--ingest` adds FILE to STORE for good.
"""

import argparse
import contextlib
import html
import itertools
import math
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException

COMMAND = [sys.executable, "-m", "postcrunch"]
PAGES = "/", "/places", "/tags", "/trends", "/posts", "/run"
FILTER = "no_reposts=true&tz=Australia/Melbourne"  # which the server has not prepared for
CLIENTS, REPEATS = 20, 100
PAUSE_SECONDS, LONGEST_SECONDS = 0.2, 300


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


def fetch(port: int, path: str) -> tuple[int, float, str]:
    """The status, or 0 for no response; milliseconds; and the body."""
    began, status, body = time.perf_counter(), 0, ""
    connection = HTTPConnection("127.0.0.1", port, timeout=LONGEST_SECONDS)
    with contextlib.suppress(OSError, HTTPException), contextlib.closing(connection):
        connection.request("GET", path)
        response = connection.getresponse()
        body, status = response.read().decode(), response.status
    return status, 1000 * (time.perf_counter() - began), body


def checked(port: int, path: str) -> tuple[float, str]:
    status, took, body = fetch(port, path)
    if status != 200:
        sys.exit(f"{path} gave status {status}")
    return took, body


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def time_pages(port: int) -> None:
    print(f"Default pages were ready after {sum(checked(port, x)[0] for x in PAGES):,.0f} ms")
    print(f"{'page':<10}{'again, p95':>12}{'new filter':>12}{'new drill-down':>16}  (ms)")
    for page in PAGES:
        again = [checked(port, page)[0] for _ in range(REPEATS)]
        # The overview's drill-down is the list of all posts, which must be new here too.
        first, body = checked(port, f"{page}?{FILTER}" + "&sort=likes" * (page == "/posts"))
        drill = "-"
        if counts := re.findall(r'href="([^"]+)" data-posts="(\d+)"', body):
            link, count = counts[-1]
            took, posts = checked(port, html.unescape(link))
            if f'id="total">{int(count):,}<' not in posts:
                sys.exit(f"{link} does not hold {count} posts")
            drill = f"{took:,.0f}"
        print(f"{page:<10}{percentile(again, 0.95):>12,.0f}{first:>12,.0f}{drill:>16}", flush=True)


def crowd(port: int, store: str, source: str) -> bool:
    """Each client goes on until it has seen every page of the new commit."""
    before, deadline = checked(port, "/api/summary")[1], time.monotonic() + LONGEST_SECONDS
    ingest = subprocess.Popen([*COMMAND, "ingest", source, "--store", store, "--topics"])

    def browse(client: int) -> list[tuple[int, float]]:
        seen, left = [], len(PAGES)
        for page in itertools.islice(itertools.cycle(PAGES), client, None):
            left -= ingest.poll() is not None
            seen.append(fetch(port, page)[:2])
            if not left or time.monotonic() > deadline:
                break
            time.sleep(PAUSE_SECONDS)
        return seen

    with ingest, ThreadPoolExecutor(CLIENTS) as pool:
        statuses, times = zip(*itertools.chain(*pool.map(browse, range(CLIENTS))), strict=True)
    shown = checked(port, "/api/summary")[1] != before
    spread = ", ".join(f"p{x} {percentile(list(times), x / 100):,.0f}" for x in (50, 95, 100))
    print(f"{CLIENTS} clients during an ingest: statuses {dict(Counter(statuses))}; {spread} ms")
    print("The new posts show." if shown else "The new posts do not show.")
    return shown and set(statuses) == {200} and ingest.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--ingest", metavar="FILE", help="posts that the store does not have yet")
    given = parser.parse_args()
    with server(given.store) as port:
        time_pages(port)
        if given.ingest and not crowd(port, given.store, given.ingest):
            sys.exit(1)


if __name__ == "__main__":
    main()
