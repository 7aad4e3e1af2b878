"""One question's rows from the columns that a server holds, and choices among its posts."""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.dialects.normalise import TAG_RULES
from postcrunch.engine import name_index, stored
from postcrunch.engine.coding import Coding
from postcrunch.engine.database import Database
from postcrunch.engine.partitions import Partition
from postcrunch.engine.projection import Projection
from postcrunch.engine.residence import NoRoom, Once, Residence
from postcrunch.engine.stored_tones import tones_of
from postcrunch.model import sql, terms, tones
from postcrunch.native import Bools, Bytes, Int32s, Int64s
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.sources.threads import in_order
from postcrunch.stopping import check_running
from postcrunch.store import Part, Store
from postcrunch.store.parts import read_part

NUMBER = "resident_number"  # a post's place among those of the question, from 0
CHOSEN = "is_chosen"
NAMES = "index of names"
RENAMING = "actors", "local_ids"  # by these tables, posts give other names than the stored ones
SPARSE = 16  # one row in so many is cheaper to copy out than to find again in each query
FEW_ROWS = 1 << 16  # any number of which are quick to copy
LATEST = 2  # of the large things that a page's cards share: it makes two groups at once


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Item = TypeVar("Item")
Large = TypeVar("Large", bound=Sized)


class Resident:
    """Each of its partitions is all the parts that have the same table, platform and columns."""

    def __init__(self, db: Database, residence: Residence, store: Store) -> None:
        self._db, self._residence, self._store = db, residence, store
        self.partitions: list[Partition] = []
        self._post_parts: list[Part] = []  # in the order of NUMBER
        self._parts: list[list[Part]] = []  # of each partition

    def load(self, parts: Sequence[Part], projection: Projection) -> None:
        needs, groups, residence = dict(projection.needs), defaultdict(list), self._residence
        for part in (x for x in parts if x.table in needs and x.rows):
            wanted = {*needs[part.table], model.ORDER}
            partition, columns = stored.as_needed(self._store, part, wanted, typed=True)
            shown = tuple(x for x in partition.columns if x[0] in wanted)
            groups[part.table, part.platform, shown, tuple(sorted(columns))].append(part)
        residence.follow(self._store)
        residence.check_room(sum(residence.lacking(x, y[3]) for y in groups for x in groups[y]))
        for (table, platform, shown, names), alike in groups.items():
            held = self._held(alike, names, self._read)
            added = self._beside(alike, needs[table]) if table == "posts" else {}
            shown += tuple((x, sql.name(x)) for x in added)
            rows = table_of(**held, **added)
            self.partitions.append(Partition(table, platform, rows, len(rows), shown, True))
            self._parts.append(alike)

    def _beside(self, parts: list[Part], wanted: Collection[str]) -> dict[str, Any]:
        """The columns of these posts that are not stored. It gives them the next numbers."""
        start = self._posts()
        self._post_parts += parts
        found = {NUMBER: _numbers(self._store.manifest.rows("posts"))[start : self._posts()]}
        for name in terms.among(wanted):
            key = name, *(x.path for x in parts)
            found[name] = self.remembered(key, functools.partial(self._has, parts, name))
        return found | (
            self._held(parts, tones.COLUMNS, self._tones) if tones.among(wanted) else {}
        )

    @property
    def codings(self) -> dict[str, Coding | None]:
        return self._residence.codings

    def remembered(self, key: Hashable, make: Callable[[], Item]) -> Item:
        """For the next few questions about this commit."""
        return self._residence.recent(self._store, key, make)

    def keep(self, key: Hashable, make: Callable[[], Sized]) -> None:
        """For this commit, if there is room. `make` may raise `NoRoom` too."""
        with contextlib.suppress(NoRoom):
            self._residence.keep(self._store, key, made := make(), made.nbytes)

    def kept(self, key: Hashable) -> Any:
        return self._residence.kept(self._store, key)

    def latest(self, name: Hashable, key: Hashable, make: Callable[[], Large]) -> Large:
        """Only the LATEST of a name are kept. All who wait for one get it, even with no room."""

        def kept_or_made() -> Large:
            if key in (known := self.kept(name) or {}):
                return known[key]
            made = make()
            last = dict([*(self.kept(name) or {}).items(), (key, made)][-LATEST:])
            with contextlib.suppress(NoRoom):
                self._residence.keep(self._store, name, last, sum(x.nbytes for x in last.values()))
            return made

        awaited: dict[Hashable, Once[Large]] = self.remembered("awaited", dict)
        try:
            return awaited.setdefault((name, key), Once()).get(kept_or_made)
        finally:
            awaited.pop((name, key), None)

    def check_room(self, size: int) -> None:
        self._residence.check_room(size)

    @property
    def numbering(self) -> dict[str, int]:
        """The posts of each part's path, in the order of NUMBER."""
        return {x.path: x.rows for x in self._post_parts}

    def bits(self, flags: pa.Array, numbering: Mapping[str, int]) -> Bytes:
        """A flag for each NUMBER, as a bit for each post by another question's numbering."""
        starts = itertools.accumulate(self.numbering.values(), initial=0)
        own = dict(zip(self.numbering, starts, strict=False))
        each = (
            flags.slice(own[path], size) if path in own else to_arrow(np.zeros(size, bool))
            for path, size in numbering.items()
        )
        return np.frombuffer(pa.concat_arrays(list(each)).buffers()[1], np.uint8)

    def _posts(self) -> int:
        return sum(part.rows for part in self._post_parts)

    def _path(self, part: Part) -> Path:
        return self._store.folder / part.path

    def _read(self, part: Part, names: list[str]) -> pa.Table:
        return read_part(self._store.checked(part, names), names)

    def _tones(self, part: Part, names: list[str]) -> pa.Table:
        found = tones_of(self._path(part), part, self._db.budget.batch, self._store)
        tone = found[tones.TONE].cast(pa.dictionary(pa.int8(), pa.string()))
        return table_of(tone=tone, tone_score=found[tones.SCORE]).select(names)

    def _has(self, parts: list[Part], term: str) -> pa.Array:
        from postcrunch.engine.stored_search import matches

        def search(part: Part) -> Bools:
            _, [found] = matches(
                self._path(part), part, (term,), self._db.budget.batch, self._store
            )
            return found

        return to_arrow(np.concatenate(self._on_workers(search, parts)))

    def _held(
        self, parts: list[Part], names: Sequence[str], read: Callable[[Part, list[str]], pa.Table]
    ) -> dict[str, pa.ChunkedArray]:
        def of_part(part: Part) -> list[pa.ChunkedArray]:
            return self._residence.columns(part, names, functools.partial(read, part))

        is_quick = not any(self._residence.lacking(part, names) for part in parts)
        each = map(of_part, parts) if is_quick else self._on_workers(of_part, parts)
        return {
            name: pa.chunked_array([chunk for x in pieces for chunk in x.chunks])
            for name, pieces in zip(names, zip(*each, strict=True), strict=True)
        }

    def _on_workers(self, work: Callable[[Part], Any], parts: list[Part]) -> list[Any]:
        return list(in_order(work, parts, self._db.budget.workers, ahead=len(parts)))

    def each_part(self) -> Iterator[tuple[Part, Partition]]:
        """Of posts, in the order of NUMBER."""
        for partition, parts in zip(self.partitions, self._parts, strict=True):
            start = 0
            for part in parts if partition.name == "posts" else ():
                rows = partition.rows[start : (start := start + part.rows)]
                yield part, partition._replace(rows=rows, count=part.rows)

    def naming(
        self, table: str, hashes: np.ndarray, among: pa.Array | None = None
    ) -> list[Partition] | None:
        """No fewer rows than name a key with one of these hashes, and of posts only those `among`
        some. None if all must be searched.
        """
        renamed = {x.platform for x in self._store.manifest.parts if x.table in RENAMING}
        found, first = [], 0
        for partition, parts in zip(self.partitions, self._parts, strict=True):
            if partition.name != table:
                continue
            is_renamed, start = table == "posts" and partition.platform in renamed, 0
            flags = np.full(partition.count, is_renamed)
            for part in parts * (not is_renamed):
                try:
                    flags[start + name_index.rows_with(self._names_in(part), hashes)] = True
                except NoRoom:
                    return None
                start += part.rows
            if among is not None:
                flags &= to_numpy(among[first : (first := first + partition.count)])
            rows = partition.rows
            assert isinstance(rows, pa.Table)
            if np.count_nonzero(flags) * SPARSE < max(len(rows), FEW_ROWS):
                rows = _copied(rows, to_arrow(flags))
            elif among is not None:
                return None
            found.append(partition._replace(rows=rows, count=len(rows)))
        return [x for x in found if x.count]

    def _names_in(self, part: Part) -> pa.Array:
        columns = [x for x in name_index.COLUMNS if x in part.checks]

        def read(_: list[str]) -> pa.Table:
            self._residence.check_room(self._residence.lacking(part, [NAMES], like=columns))
            rows = self._residence.columns(part, columns, functools.partial(self._read, part))
            entries = name_index.entries_of(
                self._db, table_of(**dict(zip(columns, rows, strict=True)))
            )
            return table_of(**{NAMES: entries})

        return self._residence.columns(part, [NAMES], read)[0].chunk(0)

    def marked(self, numbers: Sequence[int] | Int32s | Int64s) -> Bools:
        """For each NUMBER, whether it is one of these."""
        flags = np.zeros(self._posts(), bool)
        flags[numbers] = True
        return flags

    def flags(self, numbers: Callable[[], str], key: Hashable = None) -> pa.Array:
        """For each NUMBER, whether a query gives it.

        The query is not even made if the choice is remembered under its `key`.
        """

        def choose() -> pa.Array:
            flags = np.zeros(self._posts(), bool)
            for batch in self._db.stream(numbers()):
                flags[to_numpy(batch[0])] = True
            check_running()
            return to_arrow(flags)

        paths = (x.path for x in self._post_parts)
        return choose() if key is None else self.remembered((key, *paths), choose)

    def chosen(self, flags: pa.Array) -> list[Partition]:
        """No fewer posts than have their flag set, with whether each is CHOSEN."""
        start, found = 0, []
        for partition in (x for x in self.partitions if x.name == "posts"):
            assert isinstance(partition.rows, pa.Table)
            own = flags[start : (start := start + partition.count)]
            rows = partition.rows.append_column(CHOSEN, own)
            rows = _copied(rows, own) if own.true_count * SPARSE < len(rows) else rows
            columns = *partition.columns, (CHOSEN, CHOSEN)
            found.append(partition._replace(rows=rows, count=len(rows), columns=columns))
        return [x for x in found if x.count]


def resident(
    db: Database, residence: Residence, store: Store, parts: Sequence[Part], projection: Projection
) -> Resident | None:
    """None if the parts must be read from their files."""
    if projection.tag_rule in TAG_RULES and "tags" in projection.of_posts:
        return None
    found = Resident(db, residence, store)
    try:
        found.load(parts, projection)
    except NoRoom:
        return None
    return found


def _copied(rows: pa.Table, flags: pa.Array) -> pa.Table:
    """`Table.filter` spends as long on a chunk that has none of them."""
    found, start = [], 0
    for batch in rows.to_batches():
        if (own := flags[start : (start := start + len(batch))]).true_count:
            found.append(batch.filter(own))
    return pa.Table.from_batches(found, rows.schema)


@functools.lru_cache(1)
def _numbers(count: int) -> pa.Array:
    return to_arrow(np.arange(count, dtype=np.uint32))
