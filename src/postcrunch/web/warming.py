"""What a server prepares while no visitor waits: at the start, and after each commit."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

from postcrunch.pages.frame.render import compile_templates
from postcrunch.pages.routes import ROUTES
from postcrunch.web.pages import prepare
from postcrunch.web.site import Site

Question = tuple[str, dict[str, Any]]

POLL_SECONDS = 0.5
# The pages leave their columns in memory. These write the word index, and keep each post's words.
ASKED: list[Question] = [
    ("count", {"query": "a"}),
    ("words", {}),
    ("count", {"author": "a"}),
    ("count", {"domain": "a.org"}),
]
_PLAIN = "summary timeline authors tags languages reposted domains travellers mentions"
COUNTED: list[Question] = [(command, {}) for command in _PLAIN.split()]
_NO_POST: dict[str, Any] = {"group": {"none": "a -a"}}  # so that only its codes are made
# These have postings, edges or codes made. The last gain least, and go without if room is short.
PREPARED: list[Question] = [
    *COUNTED,
    ("network", {"clusters": True}),
    ("trends", _NO_POST),
    ("words", _NO_POST | {"ngram": 2}),
    ("words", _NO_POST | {"ngram": 3}),
    ("count", {"group_by": "tone"}),
    ("sentiment", {"most": "negative", "top": 1}),
    ("spikes", {"by": "day"}),
]
LAST_PAGES = "/network", "/coordination"  # they take longest, and gain from all of that


def warm(site: Site) -> None:
    steps: list[Callable[[], object]] = [
        functools.partial(prepare, site, x) for x in ROUTES if x.path not in LAST_PAGES
    ]
    steps += (functools.partial(site.answer, *question) for question in ASKED)
    if len(site.stores) == 1:  # several are read from their files
        steps += (functools.partial(site.prepare_for, x, **own) for x, own in PREPARED)
    steps += (functools.partial(prepare, site, x) for x in ROUTES if x.path in LAST_PAGES)
    compile_templates()
    with site.in_background():
        for step in steps:
            with contextlib.suppress(Exception):  # a visitor who asks the same will be told
                step()


def keep_warm(site: Site, when_warm: Callable[[], None]) -> NoReturn:
    """`when_warm` is called once, when the first commit has been prepared."""
    warmed, worker, untold = None, threading.Thread(), [when_warm]
    while True:
        if warmed is not None and untold and not worker.is_alive():
            untold.pop()()
        if (commit := site.commit()) != warmed and not worker.is_alive():
            warmed, worker = commit, threading.Thread(target=warm, args=(site,), daemon=True)
            worker.start()
        time.sleep(POLL_SECONDS)
