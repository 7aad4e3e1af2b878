"""Inputs that `postcrunch generate` does not write: `python -m benchmarks.grow NAME ... OUT`."""

import csv
import itertools
import json
import random
import re
import sys
from pathlib import Path

from benchmarks.peers.job import TABLE_COLUMNS
from benchmarks.peers.texts import BOTH, FIRST_ASKED, GROUPS

AUTHORS = 120_000


def table(gigabytes: str, out: str) -> None:
    """Made-up tweets as CSV, with quotes and line breaks in their cells."""
    from postcrunch.synthetic.world import account_id, handle, invent_posts

    with Path(out).open("w", newline="", encoding="utf-8") as file:
        writer, size = csv.writer(file, lineterminator="\n"), 0
        writer.writerow(TABLE_COLUMNS)
        for post in invent_posts(0):
            name, time = handle(post.author), post.created_at.strftime("%Y-%m-%dT%H:%M:%SZ")
            about = f'Account {post.author}, which is "made up".\nIt posts about the weather.'
            row = post.id, time, account_id(name), name, post.text, post.lang, ",".join(post.tags)
            size += writer.writerow((*row, post.likes, post.likes // 4, "Example App", about))
            if size >= float(gigabytes) * 1e9:
                return


def mentions(gigabytes: str, out: str) -> None:
    """API v2 tweets of 17 words, which follow a power law."""
    rng, asked = random.Random(0), [*BOTH, *FIRST_ASKED, *itertools.chain(*GROUPS.values())]
    words = [f"w{rank}" for rank in range(200_000)]
    words[50 : 50 + len(asked)] = asked
    weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(words))))
    with Path(out).open("w") as file:
        size, post = 0, 10**18
        while size < float(gigabytes) * 1e9:
            author, post = str(rng.randrange(AUTHORS) + 1), post + 1
            text = " ".join(rng.choices(words, cum_weights=weights, k=17))
            record = {"id": str(post), "author_id": author, "created_at": "2021-01-01T00:00:00Z"}
            size += file.write(json.dumps(record | {"lang": "en", "text": text}) + "\n")


def captures(sample: str, gigabytes: str, out: str) -> None:
    """A real Zeeschuimer capture, repeated under new ids by authors who follow a power law."""
    rng, templates = random.Random(0), []
    for line in Path(sample).read_bytes().splitlines():
        post, author = re.findall(rb'"rest_id": ?("\d+")', line)[:2]
        line = re.sub(rb'"edit_tweet_ids": ?\[.*?\]', b'"edit_tweet_ids":[%b]' % post, line)
        templates.append(line.replace(post, b"<post>").replace(author, b"<author>") + b"\n")
    weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(AUTHORS)))
    with Path(out).open("wb") as file:
        for post in itertools.count(2 * 10**18, 1 << 32):
            (rank,) = rng.choices(range(AUTHORS), cum_weights=weights)
            line = rng.choice(templates).replace(b"<post>", b'"%d"' % post)
            file.write(line.replace(b"<author>", b'"%d"' % (10**9 + rank * 7919)))
            if file.tell() >= float(gigabytes) * 1e9:
                return


if __name__ == "__main__":
    {"table": table, "mentions": mentions, "captures": captures}[sys.argv[1]](*sys.argv[2:])
