"""Posts for each cell of a grid, with each cell's tags, languages and sentiment."""

import functools
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pyarrow as pa

from postcrunch.analyses.base import Ranking, Result, of_posts
from postcrunch.analyses.cells import OUTSIDE, SWAPPED, Cells
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.post_counts import MOOD, MOODS
from postcrunch.counting.coder import distinct, distinct_numbers
from postcrunch.dialects.values import packed
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.arrays import list_offsets, strings, table_of, to_arrow, to_numpy
from postcrunch.native.primitives import get, put
from postcrunch.options.declaration import Option
from postcrunch.output.notes import Note, left_out

LISTED = {"tags": "tag", "langs": "lang"}
SUM = "sum(posts)"
SMALL = 1 << 18  # numbers below this are counted in an array


@kernel
def _pair(cells: Int64s, offsets: Int32s, keys: Int32s, width: int, out: Int64s) -> int:
    """One number for each item's cell and key. No loop depends on a list's length."""
    for row in range(len(cells)):
        put(out, get(offsets, row), row)  # the last of the lists that start there holds the item
    row = 0
    for item in range(len(keys)):
        row = max(row, get(out, item))
        put(out, item, get(cells, row) * width + get(keys, item))
    return 0


def _numbered(codes: Int64s) -> tuple[Int64s, Int64s]:
    """Small numbers for the codes, and each number's code."""
    if (highest := codes.max(initial=0)) < 1 << 8:
        return codes - SWAPPED, np.arange(SWAPPED, highest + 1)
    numbers, names = distinct_numbers(codes)
    return numbers.astype(np.int64), names


def _counts(numbers: Int64s) -> tuple[Int64s, Int64s]:
    """Each number once, and how often it occurs."""
    if numbers.max(initial=0) >= SMALL:
        return np.unique(numbers, return_counts=True)
    held = np.flatnonzero(counts := np.bincount(numbers))
    return held, counts[held]


@dataclass(frozen=True, kw_only=True)
class Grid(Cells, Counting, Ranking):
    """Give either polygons or the size of a square.

    Example: postcrunch grid tweets.json --grid melbGrid.json

    >>> tweets.grid(cell_size=10).select(["cell", "posts"]).to_pylist()[0]
    {'cell': '40S 140E', 'posts': 118}
    """

    positional, formats, in_report = ("grid", "top"), ("geojson", "course"), ("grid", "cell_size")
    roles = roles_of(text="tags.tag", harmless="cell languages.lang")
    top: Annotated[int, Option("How many tags for each cell; 0 for all.", "N")] = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.cells  # a wrong file is refused before the sources are read

    @property
    def cut_at(self) -> int:
        """`top` cuts the lists of a cell, and not the cells."""
        return 0

    def relies_on(self) -> list[fields.Field]:
        return [self.position]

    def why_empty(self) -> str:
        return "no post is inside the grid"

    def needs(self) -> Needs:
        return of_posts(*self.location, "tags", "langs", "sentiment")

    def _shapes(self, codes: dict[str, int], cells: Sequence[str]) -> dict[str, Any]:
        """Of these cells of the answer, and of all a file's other cells too."""
        held = (codes[x] for x in cells if x in codes)  # the others are another group's
        wanted = range(len(self.cells)) if isinstance(self.cells, Sized) else held
        return {self.cells.name(code): self.cells.geometry(code) for code in wanted}

    def _counted(self, batch: pa.RecordBatch) -> pa.Table:
        """Posts by cell, and by each cell's tags and languages. Sentiments pass one by one."""
        if 2 * (placed := self.has_position(batch)).true_count < len(batch):
            batch = batch.filter(placed)
        codes = self.codes_of(batch)
        cells, names = _numbered(codes)
        felt, (held, posts) = batch["sentiment"].is_valid(), _counts(cells)
        parts = [
            table_of(code=to_arrow(names[held]), posts=to_arrow(posts)),
            table_of(code=to_arrow(codes), sentiment=batch["sentiment"]).filter(felt),
        ]
        for column, key in LISTED.items():
            lists = packed(batch[column])
            if pa.types.is_dictionary((items := lists.values).type):
                keys, spellings = to_numpy(items.indices), items.dictionary
            else:
                keys, spellings = distinct(items)
            pairs = np.zeros(len(keys) + 1, np.int64)
            _pair(cells, list_offsets(lists), keys, len(spellings), pairs)
            pairs, posts = _counts(pairs[:-1])
            owners, keys = np.divmod(pairs, len(spellings))
            inside = np.flatnonzero(names[owners] >= 0)
            found = {"code": to_arrow(names[owners[inside]]), "posts": to_arrow(posts[inside])}
            parts.append(table_of(**found, **{key: spellings.take(to_arrow(keys[inside]))}))
        return pa.concat_tables(parts, promote_options="default")

    def answer(self, db: Tables) -> Result:
        counts = db.derive_from_posts(self.needs()["posts"], self._counted, self.position.test)
        whole = f"(from {counts} where tag is null and lang is null)"
        totals = db.aggregate(whole, "code", posts=SUM, **MOODS)
        cells = db.materialized(f"from {db.gather(f'from {totals}')}")
        posts = dict(db.rows(f"select code, posts from {cells}"))
        note = self._the_rest(posts, db.count("posts"))
        codes = {self.cells.name(code): code for code in sorted(posts) if code >= 0}
        names = table_of(cell=strings(codes), code=to_arrow(np.array([*codes.values()], np.int64)))

        def counted(key: str) -> str:
            each = f"(from {counts} where code >= 0 and {key} not null)"
            return db.aggregate(each, f"code, {key}", together="code", posts=SUM)

        def listed(key: str, source: str, top: int) -> str:
            order = f"order by posts desc, {key}"
            cut = f"qualify row_number() over (partition by code {order}) <= {top}" if top else ""
            return db.gather(f"""
                select code, list({{{key}: {key}, posts: posts::bigint}} {order}) as items
                from (from {source} {cut}) group by all""")

        tags, sizes = counted("tag"), {}
        if db.sizes_rankings:  # a page says "3 of 214"
            tags = db.materialized(f"from {tags}")
            each = db.gather(f"select code, count(*) as tags from {tags} group by code")
            known = dict(db.rows(f"from {each}"))
            sizes = {name: known.get(code, 0) for name, code in codes.items()}
        query = f"""
            select cell, posts::bigint as posts, coalesce(t.items, []) as tags,
                coalesce(l.items, []) as languages, {MOOD}
            from {cells} join {db.register(names)} using (code)
                left join {listed("tag", tags, self.top)} t using (code)
                left join {listed("lang", counted("lang"), 0)} l using (code)
            order by posts desc, by_number(cell), cell"""
        shapes = functools.partial(self._shapes, codes)
        return Result(query, [note], ranked=len(codes), shapes=shapes, asides=sizes)

    def _the_rest(self, counts: dict[int, int], total: int) -> Note:
        outside, swapped = counts.get(OUTSIDE, 0), counts.get(SWAPPED, 0)
        inside = sum(posts for code, posts in counts.items() if code >= 0)
        if swapped and not inside:
            raise InputError(
                f"{self.grid}: no post is in the grid, but {swapped:,} would be with latitude and "
                "longitude swapped. GeoJSON puts longitude first"
            )
        lacking = "no point" + " and no place within one cell" * (self.locate == "place")
        outside, unplaced = outside + swapped, total - inside - outside - swapped
        fact = left_out({"outside the grid": outside, f"with {lacking}": unplaced})
        line = f"{outside:,} posts are outside it, and {unplaced:,} have {lacking}"
        return Note(fact, command=self.name, line=line)
