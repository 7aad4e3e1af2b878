"""What many test files share."""

import csv
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from postcrunch.synthetic import write_dump
from postcrunch.synthetic.world import invent_posts

COMMAND = [sys.executable, "-m", "postcrunch"]
CASES, DATA = Path(__file__).with_name("cases"), Path(__file__).with_name("data")


def without_compiling(errors):
    """A run says so when it misses a kernel, and which runs do depends on the tests before."""
    return re.sub("compiling kernels.*\n", "", errors)


def cli(*arguments, stdin=None, code=0, env=None, **how):
    """Run the real command. Its exit code must be `code`, and it never shows a traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        stdin=subprocess.DEVNULL if stdin is None else None,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=180,
        **how,
    )
    done.errors = without_compiling(done.stderr.decode())
    assert done.returncode == code, done.errors
    assert "Traceback" not in done.errors
    return done


def program(folder, name, body):
    """A stand-in on the PATH. Returns the environment that finds it."""
    (folder / name).write_text(f"#!{sys.executable}\nimport json, sys\n{body}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def default_signals():
    """A shell ignores SIGINT in what it starts in the background, and children inherit that."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def cli_json(*arguments, **how):
    return json.loads(cli(*arguments, "--format", "json", **how).stdout)


def truth(count, seed=0):
    """The posts that `dump` writes, as plain objects."""
    return list(itertools.islice(invent_posts(seed), count))


def dump(path, shape="lines", count=500, seed=0):
    with path.open("wb") as file:
        write_dump(file, shape, seed=seed, posts=count)
    return path


def tweet(id, author=1, text="hello", **more):
    """A small API v1.1 tweet."""
    user = {"id_str": str(author), "screen_name": f"user_{author}"}
    when = "Tue Oct 19 10:00:00 +0000 2021"
    return {"id_str": str(id), "created_at": when, "text": text, "user": user} | more


def deletion(id, author=None):
    """The notice of a deleted tweet."""
    by = {"user_id_str": str(author)} if author else {}
    return {"delete": {"status": {"id_str": str(id)} | by}}


def burst(path):
    """Thirty posts at one moment, and one on each of the ten days before."""
    days = [*range(9, 19), *[19] * 30]
    times = (f"2021-10-{day:02}T10:00:00Z" for day in days)
    return jsonl(path, (tweet(id, created_at=x) for id, x in enumerate(times, 1)))


def ring(path):
    """Three accounts that repost three posts at one moment, and say three things with a link."""
    said = [(author, f"see https://example.org/{x}") for author in (1, 2, 3) for x in range(3)]
    posts = [tweet(id, *x) for id, x in enumerate(said, 1)]
    posts += [
        tweet(id, x, retweeted_status=tweet(90 + id % 3, 9)) for id, (x, _) in enumerate(said, 11)
    ]
    return jsonl(path, posts)


def jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def csv_file(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def spill_everything(patch):
    """From now on, rows that would be held in memory go to files."""
    patch.setattr("postcrunch.engine.resources.DEFAULT_HELD_BYTES", 0)
    patch.setattr("postcrunch.engine.partitions.CHEAP_TO_WRITE", 0)


def takes_linear_time(work, size):
    """A sixteenth of the work sets the limit, so it is as wide on a slow machine as on a fast one.

    It is four times what linear growth takes, and a quarter of what quadratic growth does.
    """

    def seconds(size):
        began = time.process_time()
        work(size)
        return time.process_time() - began

    work(1)  # which loads the kernels
    return 64 * max(seconds(size // 16), 0.02) > seconds(size)
