"""One question's use of a server's codings: it makes what they lack, and finds its posts there."""

import itertools
import operator
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.engine.coding import Coding, Names
from postcrunch.engine.partitions import Partition
from postcrunch.engine.residence import NoRoom, identity_of
from postcrunch.engine.resident import SPARSE
from postcrunch.engine.tables import Tables
from postcrunch.native import Bools, Int64s
from postcrunch.sources.threads import in_order

BATCH_POSTS = 1 << 15  # more would not stay in the cache
MOST_BYTES_OF_CODERS = 1 << 31  # so that no coder's names reach their limit


class Recipe(NamedTuple):
    """`compute` gives a row for each of a batch of these `columns` of posts."""

    name: str
    columns: str
    compute: Callable[[pa.RecordBatch, Coding], pa.RecordBatch]


class CodedPosts(NamedTuple):
    """A row for each NUMBER of one question."""

    pieces: list[pa.RecordBatch]
    names: Names
    coding: Coding  # as a key: another gives the names other codes

    def among(self, chosen: Bools) -> Iterator[tuple[pa.RecordBatch, Int64s]]:
        """Each piece, and its rows that are chosen."""
        start = 0
        for piece in self.pieces:
            yield piece, np.flatnonzero(chosen[start : (start := start + len(piece))])


def coded_posts(db: Tables, recipe: Recipe, wanted: int) -> CodedPosts | None:
    """None if there is no room, or if too few posts are `wanted` for what is still to be made."""
    assert db.resident
    codings = db.resident.codings
    parts = {identity_of(part): rows for part, rows in db.resident.each_part()}
    if not (parts and (coding := codings.setdefault(recipe.name, Coding()))):
        return None
    pieces = coding.pieces.copy()
    if lacking := sum(x.count for part, x in parts.items() if part not in pieces):
        if wanted * SPARSE < lacking and not db.is_preparing:
            return None
        with coding.lock:
            if not codings[recipe.name]:  # it was given up while this waited
                return None
            try:
                pieces = _completed(db, recipe, coding, parts)
            except NoRoom:
                codings[recipe.name] = None
                return None
            finally:
                if codings[recipe.name]:
                    coding.settle(db.options.temp_dir)
    return CodedPosts([pieces[x] for x in parts], coding.names(), coding)


def _completed(
    db: Tables, recipe: Recipe, coding: Coding, parts: dict[Hashable, Partition]
) -> dict[Hashable, pa.RecordBatch]:
    """Each part is kept as soon as it is made, so a question that is stopped loses little."""

    def batches() -> Iterator[tuple[Hashable, pa.RecordBatch]]:
        for part in [x for x in parts if x not in pieces]:
            query = f"select {recipe.columns} from {db.posts_in(parts[part])}"
            yield from ((part, x) for x in db.stream(query, BATCH_POSTS))

    def compute(given: tuple[Hashable, pa.RecordBatch]) -> tuple[Hashable, pa.RecordBatch]:
        if coding.size_of_coders > min(db.budget.database // 2, MOST_BYTES_OF_CODERS):
            raise NoRoom
        return given[0], recipe.compute(given[1], coding)

    assert db.resident
    pieces = coding.pieces.copy()
    made = in_order(compute, batches(), db.budget.workers)
    for part, its in itertools.groupby(made, operator.itemgetter(0)):
        pieces[part] = pa.concat_batches([x for _, x in its])
        db.resident.check_room(pieces[part].nbytes)
        coding.pieces[part] = pieces[part]
    return pieces
