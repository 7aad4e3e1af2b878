"""The usual script for a Reddit dump: zstandard's stream reader, and `json.loads` on each line."""

import io
import json
import sys
from pathlib import Path

import zstandard

from benchmarks.peers.job import SUBREDDITS, asked

if __name__ == "__main__":
    wanted = {name.lower() for name in SUBREDDITS}
    with Path(asked().path).open("rb") as file:
        stream = zstandard.ZstdDecompressor(max_window_size=1 << 31).stream_reader(file)
        for line in io.TextIOWrapper(io.BufferedReader(stream, 1 << 20), "utf-8", newline="\n"):
            if json.loads(line)["subreddit"].lower() in wanted:
                sys.stdout.buffer.write(line.encode())
