"""The work of a run, cut into tasks: byte ranges of large plain files, and groups of the rest."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from postcrunch.dialects.base import FileFormat, Section, TableFormat
from postcrunch.dialects.tables.sheet import TableFile
from postcrunch.engine.identify import Json, identify
from postcrunch.engine.projection import Projection
from postcrunch.engine.siblings import SAMPLED
from postcrunch.model.ledger import Rejection
from postcrunch.sources.chunks import viewed
from postcrunch.sources.containers import Document, is_plain
from postcrunch.sources.entries import Entry, any_remote
from postcrunch.sources.files import head_of, overlapped
from postcrunch.sources.indexes import members
from postcrunch.sources.stamps import Stamp, unchanged
from postcrunch.sources.streams import HEAD_BYTES, Stream

FILE_COST_BYTES = 1 << 15  # opening a file takes about as long as scanning this much
UNPACKING_COST = 16  # a byte of a file that must be unpacked or converted, against a plain one
MEMBER_BYTES = 256  # about what an archive spends on naming one
MEMBER_CHUNKS = 4  # in a task of members: the chunk size went by their archive's size, not cost
SAMPLED_FILES = 256
LEAST_REMOTE_CHUNK_BYTES = 32 << 20  # a task also fetches what its last record may take


class Span(NamedTuple):
    """The records that start in a range of one file. Unless `exact`, the first must be guessed."""

    number: int
    path: str
    start: int
    stop: int
    size: int
    layout: Json | TableFile | Section
    exact: bool
    stamp: Stamp | None = None
    stands_for: str = ""

    @property
    def name(self) -> str:
        return self.stands_for or self.path

    @property
    def bytes(self) -> int:
        return max(self.stop - self.start, 0)

    @property
    def cost(self) -> int:
        return self.bytes


class Files(NamedTuple):
    """Entries that are each read from start to end."""

    number: int
    entries: tuple[Entry, ...]
    cost: int
    first: tuple[Entry, ...] = ()  # of the whole run: see siblings.py

    @property
    def bytes(self) -> int:
        return sum(entry.size or 0 for entry in self.entries)


Task = Span | Files


def paths_of(task: Task) -> list[str]:
    return [task.path] if isinstance(task, Span) else [x.path for x in task.entries]


def has_pipe(tasks: Sequence[Task]) -> bool:
    return any(x.size is None for task in tasks if isinstance(task, Files) for x in task.entries)


def chunk_size_for(entries: list[Entry], workers: int, largest: int) -> int:
    """Several tasks for each worker, so that all finish together."""
    total = sum((entry.size or 0) + FILE_COST_BYTES for entry in entries) - FILE_COST_BYTES
    least = LEAST_REMOTE_CHUNK_BYTES if any_remote(entries) else 4 << 20
    return max(min(total // (4 * workers), largest), min(total // workers + 1, least), 1 << 16)


def split_into_tasks(
    entries: Sequence[Entry],
    projection: Projection,
    chunk_size: int,
    resume: dict[str, int] | None = None,
) -> list[Task]:
    """In input order, numbered from 0. `resume` says where plain JSON files were left."""
    tasks: list[Task] = []
    group: list[Entry] = []
    cost, first = 0, tuple(itertools.islice((x for x in entries if x.size), SAMPLED))

    def close_group() -> None:
        nonlocal cost
        if group:
            tasks.append(Files(len(tasks), tuple(group), cost, first))
        group.clear()
        cost = 0

    def add(entry: Entry, more: int, most: int) -> None:
        nonlocal cost
        if cost + more > most:
            close_group()
        group.append(entry)
        cost += more

    small, resumed = min(chunk_size, HEAD_BYTES), {x: at for x, at in (resume or {}).items() if at}
    entries = _sampled(entries)
    are_large = [x.size and (x.size > small or x.path in resumed) for x in entries]
    large = list(itertools.compress(entries, are_large))
    heads = overlapped(head_of, large, any_remote(large))
    for entry, is_large in zip(entries, are_large, strict=True):
        if not is_large:
            size = chunk_size if entry.size is None else entry.size
            add(entry, FILE_COST_BYTES + size, chunk_size)
            continue
        for part in _parts(entry, next(heads), projection, chunk_size, resumed.get(entry.path, 0)):
            if isinstance(part, Span):
                close_group()
                tasks.append(part._replace(number=len(tasks)))
            else:
                add(*part, chunk_size * (MEMBER_CHUNKS if part[0].member else 1))
    close_group()
    return tasks


def _sampled(entries: Sequence[Entry]) -> list[Entry]:
    """Large and recent files get a checksum, so that they may grow while they are read.

    The rest get none: opening each of a million small files would be slow.
    """
    times = sorted([x.stamp.modified_ns for x in entries if x.stamp])  # most are in order already
    idle_ns = times[-SAMPLED_FILES - 1] if len(times) > SAMPLED_FILES else -math.inf
    return [
        entry._replace(stamp=stamp.sampled(entry.path))
        if (stamp := entry.stamp) and (stamp.size > HEAD_BYTES or stamp.modified_ns > idle_ns)
        else entry
        for entry in entries
    ]


def _parts(
    entry: Entry, head: bytes, projection: Projection, chunk_size: int, start: int
) -> Iterator[Span | tuple[Entry, int]]:
    """Spans, or entries with their costs."""
    size = entry.size or 0
    packed = not is_plain(head, projection.hints.encoding)
    layout = None if packed else identify(head, len(head) == size, projection)
    if isinstance(layout, Json):
        yield from spans_of(entry, layout, chunk_size, start)
    elif isinstance(layout, TableFormat):
        table = _opened(entry, head, layout, projection) if size > chunk_size else None
        if isinstance(table, TableFile) and table.can_split:
            yield from spans_of(entry, table, chunk_size)
        else:
            yield entry, FILE_COST_BYTES + size
    elif isinstance(layout, FileFormat) and layout.cut and size > chunk_size:
        with viewed(entry.path, size, entry.stamp) as view:
            sections = list(layout.cut(entry.name, view, size, chunk_size))
        for x in sections:
            yield Span(0, entry.path, x.start, x.stop, size, x, True, entry.stamp, entry.stands_for)
    else:
        with unchanged(entry.path, entry.stamp):
            inside = members(entry, head)
        for member in inside or [entry]:
            yield member, UNPACKING_COST * ((member.size or 0) + MEMBER_BYTES)


def _opened(
    entry: Entry, head: bytes, kind: TableFormat, projection: Projection
) -> TableFile | Rejection:
    stream = Stream([head, b"\n" * (len(head) != entry.size)])  # only its head is looked at
    document = Document(entry.name, stream, entry.named, path=entry.path, stamp=entry.stamp)
    with unchanged(entry.path, entry.stamp):
        return kind.open(document, projection.hints)


def spans_of(
    entry: Entry, layout: Json | TableFile, chunk_size: int, start: int = 0
) -> Iterator[Span]:
    size, about = entry.size or 0, (entry.stamp, entry.stands_for)
    for number, cuts in enumerate(itertools.pairwise([*range(start, size, chunk_size), size])):
        yield Span(number, entry.path, *cuts, size, layout, not number, *about)


def share(costs: list[int], rank: int, ranks: int) -> slice:
    """One rank's run of neighbouring tasks, of about equal cost."""
    total, ends = max(sum(costs), 1), itertools.accumulate(costs)
    owners = [
        (2 * end - cost) * ranks // (2 * total) for end, cost in zip(ends, costs, strict=True)
    ]
    owners = [min(owner, ranks - 1) for owner in owners]
    return slice(sum(x < rank for x in owners), sum(x <= rank for x in owners))
