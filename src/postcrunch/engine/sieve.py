"""Dropping the posts that a filter rules out while they are read, before most of each is decoded.

Only a hash of each one's id is kept. It shows afterwards whether the post also has a copy that was
kept, in which case the two must be ranked after all: see `engine/sifting.py`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.dialects.base import Reading, Table
from postcrunch.dialects.normalise import column_of
from postcrunch.dialects.searched import searched_columns
from postcrunch.engine.projection import Projection
from postcrunch.model import sql, terms
from postcrunch.native import Bools
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.scan import Path, Tape, Term, Test

RULED_OUT = "ruled out"  # the name of the batches of hashes
HASH = "hash(id::varchar)"


class Sifted(NamedTuple):
    kept: Path  # the records that are to be read
    platform: str
    hashes: Term  # an Arrow table, of the others


def sifted(
    records: Path, tables: Callable[[Path], Iterable[Reading]], projection: Projection
) -> Sifted:
    """For a dialect that `can_sift`. A post that is not public stays, to hide its reposts."""
    sieve = projection.sieve
    assert sieve
    # Values are decoded once for each array of rows, and the bad ones counted only then.
    [table] = tables(Path(records.places, lambda _, rows: rows.copy(), records))
    assert isinstance(table, Table) and isinstance(table.platform, str)
    names = sorted({"id", *sieve.columns, *{"public"}.intersection(projection.of_posts)})
    columns = {x: column_of(table, x, projection.tag_rule) for x in names}
    columns |= searched_columns(table, names)
    stays = f"id is null or ({sieve.test}) is true" + " or public is false" * ("public" in names)
    platform = sql.literal(table.platform)
    query = f"{platform} as platform, {stays}, {HASH}"

    def judge(tape: Tape, rows: np.ndarray) -> tuple[Bools, pa.Table]:
        before, found = tape.bad_values.copy(), {}
        for name, column in columns.items():
            given = tape[column] if column else None
            found[name] = pa.nulls(len(rows), _type_of(name)) if given is None else given
        tape.bad_values = before  # those of the rows that stay are counted when they are read
        _, verdicts, hashes = sql.select(query, table_of(**found))
        kept = to_numpy(verdicts)
        return kept, table_of(hash=hashes.filter(to_arrow(~kept)))

    judged = Term(judge, table.rows)
    judged.may_use = tuple(filter(None, columns.values()))
    kept = records.keep(Test(lambda _, x: x[0], judged))
    return Sifted(kept, table.platform, Term(lambda _, x: x[1], judged))


def _type_of(column: str) -> pa.DataType:
    if column.startswith(terms.SAYS):
        return model.FLAG
    schema = model.SCHEMAS["posts"]
    return schema.field(column).type if column in schema.names else model.TEXT
