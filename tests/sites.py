"""What the tests of the web share: a small store with markup in every field, and its server."""

import contextlib
import json
import re
import signal
import subprocess
from html.parser import HTMLParser

from helpers import CASES, COMMAND, dump, jsonl, tweet
from reddit_records import comment, submission

from postcrunch.pages.frame.visit import address
from postcrunch.pages.routes import ROUTES
from postcrunch.synthetic import world

PAGES = {address(x.path, x.example): x for x in ROUTES}  # so that a new page is tested at once
MARKUP = "<img src=x onerror=alert(1)>\"'</script><script>alert(2)</script>{{7*7}}"
HOSTILE = {
    "created_at": "Sun Feb 14 10:00:00 +0000 2021",
    "lang": "<i>xx</i>",
    "source": MARKUP,
    "community_id_str": "77",
    "user": {"id_str": "666", "screen_name": MARKUP, "name": MARKUP},
    "place": {"full_name": f"{MARKUP}, Victoria", "country_code": "AU", "place_type": "city"},
    "coordinates": {"type": "Point", "coordinates": [144.75, -37.55]},
    "entities": {
        "hashtags": [{"text": MARKUP}, {"text": "kelp"}],
        "user_mentions": [{"screen_name": "example_air"}, {"screen_name": MARKUP}],
        "urls": [{"expanded_url": "javascript:alert(3)"}, {"expanded_url": f"http://a.b/{MARKUP}"}],
    },
}


def write_sources(folder):
    """The dumps, with the hostile one first so that it is the Run page's sample."""
    cells = world.grid()
    cells["features"][0]["properties"]["id"] = MARKUP
    (folder / "grid.json").write_text(json.dumps(cells))
    (folder / "sal.json").write_text(json.dumps(world.gazetteer()))
    hostile = [tweet(x, text=f"@example_air {MARKUP} bad seat") | HOSTILE for x in range(1, 120)]
    return [jsonl(folder / "<b>odd.jsonl", hostile), dump(folder / "plain.jsonl", count=1200)]


def write_mixed(folder):
    """A few posts of each of many platforms. On Reddit, two accounts say the same three times."""
    start = 1_613_000_000
    echoes = [
        comment(
            f"{who}{x}", author=who, body=f"Buy kelp coin{x}", created_utc=start + 999 * x + lag
        )
        for x in range(3)
        for lag, who in enumerate(("otto", "wren"))
    ]
    asked = submission("s1", author="ida", title="Which kelp?", created_utc=start - 60)
    names = "mastodon-context.json", "bsky-list-records.jsonl", "platforms/youtube-threads.jsonl"
    names += "platforms/tiktok-research-videos.jsonl", "platforms/crowdtangle-facebook.csv"
    own = jsonl(folder / "reddit.jsonl", [asked, *echoes]), dump(folder / "x.jsonl", count=12)
    return [*own, *(CASES / x for x in (*names, "platforms/telegram-chat.json"))]


@contextlib.contextmanager
def serving(*arguments, on_end=lambda errors: None):
    """The real command, on a free port of loopback. Gives its address.

    `on_end` gets what it said once it was ready.
    """
    command = [*COMMAND, "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(x for x in server.stderr if x.startswith("Serving")).split()[2][:-1]
            assert "Ready\n" in server.stderr
            yield address
        finally:
            server.send_signal(signal.SIGTERM)
            errors = server.communicate(timeout=30)[1]
            on_end(errors)
    assert server.returncode == 0 and "Traceback" not in errors, errors


def total_on(html):
    """Of a page of posts."""
    return int(re.search(r'class="posts-total">([\d,]+)', html)[1].replace(",", ""))


def elements(html, tag):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda name, attributes: name == tag and found.append(dict(attributes))
    parser.feed(html)
    return found
