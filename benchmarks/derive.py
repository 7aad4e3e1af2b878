"""Inputs made from v1.1 JSON Lines: `python -m benchmarks.derive NAME SOURCE OUT`."""

import itertools
import random
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from zlib_ng import gzip_ng

Tweet = dict[str, Any]
Lines = Iterable[bytes]
FILES = 50_000
COPIES = 4  # of each post in `slim`, so that 8 GB of real tweets give ten million posts
ID_STEP = 1 << 60  # beyond the span of a dump's ids, so that a shifted id is a new one
KANA = {x: chr(0x3041 + x % 83) for x in range(33, 127)}
decode, encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode


def _line(tweet: Tweet) -> bytes:
    return encode(tweet) + b"\n"


def _with_id(thing: Tweet, id: int) -> Tweet:
    return thing | {"id": id, "id_str": str(id)}


def reordered(lines: Lines) -> Iterator[bytes]:
    """Every tweet and its user have their keys in an order of their own."""
    rng = random.Random(0)

    def shuffled(thing: Tweet) -> Tweet:
        return {key: thing[key] for key in sorted(thing, key=lambda _: rng.random())}

    for tweet in map(decode, lines):
        yield _line(shuffled(tweet | {"user": shuffled(tweet["user"])}))


def _retyped(lines: Lines, spell: Callable[[str], Any]) -> Iterator[bytes]:
    for tweet in map(decode, lines):
        user = tweet["user"]
        for thing, key in ((tweet, "text"), (user, "name"), (user, "description")):
            thing[key] = spell(thing[key] or " ")
        yield _line(tweet)


def escaped(lines: Lines) -> Iterator[bytes]:
    def spell(text: str) -> msgspec.Raw:
        return msgspec.Raw('"\\u' + text.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u") + '"')

    return _retyped(lines, spell)


def japanese(lines: Lines) -> Iterator[bytes]:
    return _retyped(lines, lambda text: text.translate(KANA))


def minified(lines: Lines) -> Iterator[bytes]:
    for number, line in enumerate(lines):
        yield (b"," if number else b"[") + line.rstrip()
    yield b"]"


def damaged(lines: Lines) -> Iterator[bytes]:
    """One record in a hundred stops half way, as when a collector is interrupted."""
    for number, line in enumerate(lines, 1):
        half = b"" if number % 100 else line[: len(line) // 2].decode(errors="ignore").encode()
        yield half + b"\n" if half else line


def distinct(lines: Lines) -> Iterator[bytes]:
    for number, tweet in enumerate(map(decode, lines), 1):
        user = _with_id(tweet["user"], number * 7919) | {"screen_name": f"user{number}"}
        yield _line(tweet | {"user": user})


def slim(lines: Lines) -> Iterator[bytes]:
    """More posts in about as many bytes, with only what the analyses read."""

    def only(thing: Tweet | None, *keys: str) -> Tweet | None:
        return thing and {key: thing[key] for key in keys if key in thing}

    for tweet in map(decode, lines):
        post = only(tweet, "created_at", "text", "lang", "coordinates", "sentiment") or {}
        post["user"] = only(tweet["user"], "id", "screen_name")
        post["place"] = only(tweet["place"], "full_name", "place_type", "country_code")
        post["entities"] = only(tweet["entities"], "hashtags", "user_mentions", "urls")
        yield from (_line(_with_id(post, tweet["id"] + x * ID_STEP)) for x in range(COPIES))


def addition(lines: Lines) -> Iterator[bytes]:
    """A hundredth as many posts as `slim`, all of them new to it."""
    for post in map(decode, slim(itertools.islice(lines, 0, None, 100))):
        yield _line(_with_id(post, post["id"] + ID_STEP // 2))


REWRITES = {
    x.__name__: x
    for x in (reordered, escaped, japanese, minified, damaged, distinct, slim, addition)
}


def derive(name: str, source: Path, out: Path) -> None:
    size = source.stat().st_size
    with source.open("rb") as lines:
        if name == "files":
            out.mkdir()
            for number in range(1, FILES + 1):
                if some := lines.readlines(max(1, size * number // FILES - lines.tell())):
                    (out / f"{number:05}.json").write_bytes(b"".join(some))
            return
        with gzip_ng.open(out, "wb", 6) if name == "gzip" else out.open("wb") as file:
            if name == "gzip":
                shutil.copyfileobj(lines, file, 1 << 20)
            elif name == "duplicates":  # the first half twice, so that copies lie far apart
                for _ in range(2):
                    lines.seek(0)
                    file.writelines(itertools.takewhile(lambda _: lines.tell() <= size / 2, lines))
            else:
                file.writelines(REWRITES[name](lines))


if __name__ == "__main__":
    derive(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
