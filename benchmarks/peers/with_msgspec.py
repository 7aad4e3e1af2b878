"""msgspec with typed Structs, in one process for each core wherever the input can be divided.

Every post becomes an id and a key, such as its author or its tags. The keys are counted first and
looked into afterwards, once each. A textual id is stood in for by its 64-bit hash.
"""

import contextlib
import csv
import gc
import heapq
import io
import itertools
import mmap
import multiprocessing
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks.peers.job import (
    CELL_TAGS,
    CORES,
    POSTED,
    TOP,
    Digits,
    Job,
    Schema,
    asked,
    read_boxes,
)

BLOCK, STREAMS = 1 << 20, (".gz", ".zst")
# What ends a record. Splitting `pretty` trusts its indentation, which no general reader may do.
ENDS = {"pretty": b"\n  },\n", "rows": b",\r\n"}
Records = list[Any]
Columns = tuple[list[int], list[Any]]  # ids and keys
Share = tuple[np.ndarray, np.ndarray, list[Any]]  # ids, codes of keys, and the keys by code


def type_of(schema: Schema) -> Any:
    if isinstance(schema, dict):
        fields = [(key, type_of(kind) | None, None) for key, kind in schema.items()]
        return msgspec.defstruct("Record", fields, gc=False)
    if isinstance(schema, list):
        return list[type_of(schema[0])]
    return int if schema is Digits else schema


def byte_range(job: Job, share: int) -> Iterator[memoryview]:
    """Blocks of whole records, from one core's part of a file."""
    with Path(job.path).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    end = ENDS.get(job.shape, b"\n")

    def boundary(offset: int) -> int:
        found = data.find(end, offset)
        return len(data) if found < 0 else found + len(end)

    first = data.find(b"[") + 1 if job.shape in ENDS else 0
    start, stop = (boundary(len(data) * x // CORES) if x else first for x in (share, share + 1))
    while start < stop:
        cut = min(boundary(start + BLOCK), stop)
        yield memoryview(data)[start : data.rfind(b"]") if first and cut == len(data) else cut]
        start = cut


def decompressed(path: Path) -> Iterator[bytes]:
    import zstandard
    from zlib_ng import gzip_ng_threaded

    with (
        gzip_ng_threaded.open(path)
        if path.suffix == ".gz"
        else io.BufferedReader(zstandard.open(path)) as file
    ):
        while block := file.read(BLOCK):
            yield block + file.readline()


def small_files(path: Path, share: int) -> Iterator[bytes]:
    if path.is_dir():
        files = sorted(path.iterdir())[share::CORES]
        contents = map(Path.read_bytes, files)
        if files[0].suffix != ".gz":
            return contents
        import deflate

        return map(deflate.gzip_decompress, contents)
    import zipfile

    from zlib_ng import zlib_ng

    zipfile.zlib, zipfile.crc32 = zlib_ng, zlib_ng.crc32
    archive = zipfile.ZipFile(path)
    return map(archive.read, archive.infolist()[share::CORES])


def batches(job: Job, share: int) -> Iterator[Records]:
    record, path = type_of(job.schema), Path(job.path)
    lines, array = (msgspec.json.Decoder(x, strict=False) for x in (record, list[record]))
    if job.shape == "minified":
        with path.open("rb") as file:
            yield array.decode(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
    elif job.shape in ENDS:
        for block in byte_range(job, share):
            comma = bytes(block[-3:]).rstrip().endswith(b",")
            kept = len(block) - (len(ENDS[job.shape].split(b",")[1]) + 1) * comma
            yield array.decode(b"".join((b"[", block[:kept], b"]")))
    elif job.shape == "damaged":
        yield from (undamaged(bytes(block), lines) for block in byte_range(job, share))
    elif path.is_dir() or path.suffix == ".zip":
        yield from map(lines.decode_lines, small_files(path, share))
    else:
        blocks = decompressed(path) if path.suffix in STREAMS else byte_range(job, share)
        yield from map(lines.decode_lines, blocks)


def undamaged(block: bytes, decoder: msgspec.json.Decoder) -> Records:
    records = []
    for line in block.split(b"\n"):
        with contextlib.suppress(msgspec.DecodeError):
            records.append(decoder.decode(line))
    return records


def tags_of(tweet: Any) -> tuple[str, ...]:
    body = tweet.retweeted_status or tweet
    tags = (body.extended_tweet or body).entities.hashtags
    return tuple([tag.text for tag in tags]) if tags else ()


def columns_of(job: Job, records: Records) -> Columns:
    if job.shape == "pretty":
        return [x._id for x in records], [x.data.author_id for x in records]
    if job.shape == "pages":
        posts = [post for page in records for post in page.data]
        return [x.id for x in posts], [x.author_id for x in posts]
    if job.shape == "captures":
        return [x.data.rest_id for x in records], [x.data.legacy.user_id_str for x in records]
    if job.shape == "mastodon":
        return [hash(x.uri) for x in records], [x.account.url for x in records]
    if job.shape == "reddit":
        return [hash(x.id) for x in records], [x.author for x in records]
    if job.shape == "jetstream":
        posts = [x for x in records if x.commit and x.commit.collection in POSTED]
        ids = [hash((x.did, x.commit.collection, x.commit.rkey)) for x in posts]
        return ids, [x.did for x in posts]
    if job.question == "grid":
        posts = [x.doc for x in records if x.doc.coordinates]
        cells = locate(np.array([x.coordinates.coordinates for x in posts]).reshape(-1, 2))
        return [x.id for x in posts], [*zip(cells, map(tags_of, posts), strict=True)]
    ids = [x.id for x in records]
    if job.question == "timeline":
        return ids, [x.created_at[4:11] + x.created_at[-4:] for x in records]
    return ids, [*map(tags_of, records)] if job.question == "tags" else [x.user.id for x in records]


def locator(grid: str) -> Callable[[np.ndarray], list[str]]:
    boxes = read_boxes(grid)
    names, sides = np.array([*boxes, ""], object), np.array([*boxes.values()])

    def cells_of(points: np.ndarray) -> list[str]:
        inside = ((sides[:, :2] <= points[:, None]) & (points[:, None] <= sides[:, 2:])).all(axis=2)
        return names[np.where(inside.any(axis=1), inside.argmax(axis=1), -1)].tolist()

    return cells_of


def read_share(job: Job, share: int) -> Share:
    ids, codes, code_of = [], [], defaultdict(itertools.count().__next__)
    for records in batches(job, share):
        some_ids, keys = columns_of(job, records)
        ids += some_ids
        codes += map(code_of.__getitem__, keys)
    return np.array(ids, np.int64), np.array(codes, np.int32), list(code_of)


def count_keys(job: Job) -> Counter[Any]:
    whole = job.shape == "minified" or job.path.endswith(STREAMS)
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        shares = pool.starmap(read_share, [(job, x) for x in range(1 if whole else CORES)])
    ids = np.concatenate([ids for ids, _, _ in shares])
    first, counts = np.zeros(len(ids), bool), Counter[Any]()
    first[np.unique(ids, return_index=True)[1]] = True
    for _, codes, keys in shares:
        kept, first = first[: len(codes)], first[len(codes) :]
        posts = np.bincount(codes[kept], minlength=len(keys)).tolist()
        counts.update(dict(zip(keys, posts, strict=True)))
    return counts


def read_members(job: Job, share: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Ids, authors, codes of communities, and the communities by code."""
    ids, authors, codes, code_of = [], [], [], defaultdict(itertools.count().__next__)
    for records in batches(job, share):
        ids += [hash(x.id) for x in records]
        authors += [hash(x.author) for x in records]
        codes += [code_of[x.subreddit] for x in records]
    return np.array(ids), np.array(authors), np.array(codes, np.int32), list(code_of)


def top_communities(job: Job) -> Iterator[tuple[Any, ...]]:
    """Only the leaders' authors are counted."""
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        shares = pool.starmap(read_members, [(job, x) for x in range(CORES)])
    code_of = defaultdict(itertools.count().__next__)
    codes = np.concatenate([np.array([code_of[x] for x in names])[y] for *_, y, names in shares])
    ids, authors = (np.concatenate([share[x] for share in shares]) for x in (0, 1))
    first = np.unique(ids, return_index=True)[1]
    codes, authors = codes[first], authors[first]
    posts = np.bincount(codes, minlength=len(code_of))
    yield "community", "posts", "authors"
    for name in heapq.nsmallest(TOP, code_of, key=lambda x: (-posts[code_of[x]], x)):
        yield name, posts[code_of[name]], len(np.unique(authors[codes == code_of[name]]))


def top_tags(lists: Counter[tuple[str, ...]], top: int) -> list[tuple[str, int]]:
    counts = Counter[str]()
    for tags, posts in lists.items():
        for tag in {tag.casefold() for tag in tags}:
            counts[tag] += posts
    return heapq.nsmallest(top, counts.items(), key=lambda row: (-row[1], row[0]))


def answer(question: str, counts: Counter[Any]) -> Iterator[tuple[Any, ...]]:
    if question == "authors":
        least = heapq.nlargest(TOP, counts.values())[-1]
        yield "author_id", "posts"
        yield from sorted((x for x in counts.items() if x[1] >= least), key=lambda x: -x[1])
    elif question == "timeline":
        yield "period", "posts"
        yield from sorted((datetime.strptime(x, "%b %d %Y").date(), y) for x, y in counts.items())
    elif question == "tags":
        yield "tag", "posts"
        yield from top_tags(counts, TOP)
    else:
        cells = defaultdict(Counter)
        for (cell, tags), posts in counts.items():
            cells[cell][tags] = posts
        cells.pop("", None)
        yield "cell", "tag", "posts"
        for cell, lists in cells.items():
            yield cell, "", lists.total()
            yield from ((cell, *row) for row in top_tags(lists, CELL_TAGS))


if __name__ == "__main__":
    gc.disable()
    job = asked()
    locate = locator(job.grid) if job.grid else None
    is_of_pairs = job.question == "communities"
    rows = top_communities(job) if is_of_pairs else answer(job.question, count_keys(job))
    csv.writer(sys.stdout).writerows(rows)
