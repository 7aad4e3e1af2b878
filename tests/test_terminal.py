"""What a person sees, on a real terminal."""

import contextlib
import fcntl
import importlib
import logging
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from helpers import COMMAND, jsonl, tweet
from rich.cells import cell_len

pytestmark = pytest.mark.slow


def on_terminal(width, *arguments):
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    env = {x: y for x, y in os.environ.items() if x not in ("COLUMNS", "LINES")} | {"TERM": "xterm"}
    how = {"stdin": subprocess.DEVNULL, "stdout": device, "stderr": subprocess.DEVNULL, "env": env}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **how) as process:
        os.close(device)
        shown = b""
        with contextlib.suppress(OSError):  # Linux says so once the other end is closed
            while block := os.read(screen, 4096):
                shown += block
    os.close(screen)
    assert process.returncode == 0
    lines = re.sub(r"\x1b\[\d+m", "", shown.decode()).split("\r\n")[:-1]
    assert max(map(cell_len, lines)) <= width
    return lines


def test_posts_are_read_one_under_another(tmp_path):
    text = "[bold]first\n東京 " + "word " * 10 + "\x1b[2J"
    records = [tweet(1, 7, text, favorite_count=1200), tweet(2, 8, retweeted_status=tweet(3, 5))]
    path = jsonl(tmp_path / "a.json", records)
    assert on_terminal(56, "posts", path, "--tz", "Asia/Tokyo") == [
        "2021-10-19 19:00 JST  @user_7",
        "  [bold]first",
        "  東京" + " word" * 10,
        "  \ufffd[2J",
        "  1,200 likes · 1",
        "",
        "2021-10-19 19:00 JST  @user_8  reposted @user_5",
        "  hello",
        "  2",
        "",
    ]


def test_bars_fill_the_width_on_one_scale(tmp_path):
    days = [(1, "tea"), (1, "tea"), (3, "tea"), (3, "rum")]
    records = [
        tweet(x, text=text, created_at=f"2021-01-0{day}T00:00:00Z", sentiment=0.5)
        for x, (day, text) in enumerate(days, 1)
    ]
    path, groups = jsonl(tmp_path / "a.json", records), ["--group", "T=tea", "--group", "R=rum"]
    assert on_terminal(41, "timeline", path, "--fill", *groups) == [
        "period       posts",
        "─" * 41,
        "T",
        "2021-01-01       2   " + "█" * 20,
        "2021-01-02       0",
        "2021-01-03       1   " + "█" * 10,
        "",
        "R",
        "2021-01-01       0",
        "2021-01-02       0",
        "2021-01-03       1   " + "█" * 10,
    ]


def test_words_are_wrapped_so_that_times_and_ids_stay_whole(tmp_path):
    id, text = 1345000006156234501, "the harbour tunnel debate promised nothing"
    days = enumerate([*range(9, 19), *[19] * 30], id)
    posts = (
        tweet(x, text=text * (y == 19), created_at=f"2021-10-{y:02}T10:00:00Z") for x, y in days
    )
    lines = on_terminal(66, "spikes", jsonl(tmp_path / "a.json", posts), "--by", "day")
    assert lines[2].split()[0] == "2021-10-19"
    assert lines[2].split()[-1] == str(id + 10)
    assert "promised" in "".join(lines[2:])


def test_a_warning_of_a_fault_names_it(capsys):
    importlib.import_module("postcrunch.cli.messages")
    logging.getLogger("postcrunch").error("Spikes failed", exc_info=KeyError("period"))
    assert capsys.readouterr().err == "warning: Spikes failed: KeyError('period')\n"
