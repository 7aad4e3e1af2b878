"""What a report is on: a brand's handles, the posts that pass the filters, or each group."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.trends import mentions
from postcrunch.analyses.trends.layout import is_among
from postcrunch.analyses.trends.own import Own
from postcrunch.analyses.trends.period import Period
from postcrunch.analyses.trends.reports import Subjects
from postcrunch.analyses.trends.resident_rows import resident_rows
from postcrunch.analyses.trends.rows import Rows
from postcrunch.analyses.trends.source import Source, mentioning
from postcrunch.engine.tables import Tables
from postcrunch.model.identity import fold
from postcrunch.native import Bools, Int32s, Int64s
from postcrunch.native.arrays import to_numpy

Sought = frozenset[str]  # as a `Condition` has it
FEWEST_LETTERS = 4  # of a word that begins a name
_ABBREVIATION = re.compile("[a-z]{2}|[^aeiou]{2}[a-z]{1,2}")


def each_handle(tables: list[pa.Table], live: Int64s | None) -> Subjects:
    rows = Rows.of([mentions.no_rows(), *tables])
    (_, owners), handles = rows.handle
    return Subjects(rows, owners, is_among(rows.position, live), Own.of_each(handles))


def of_brand(db: Tables, source: Source, keys: pa.Array, sought: Sought) -> Subjects:
    tables, live = source.rows_of(keys)
    rows = Rows.of(tables, db.budget.workers)
    once = np.ones(len(rows.position), bool)
    if len(rows.handle.names) > 1:  # a post may mention two of the brand's accounts
        once[:] = False
        once[np.unique(rows.position, return_index=True)[1]] = True
    owners, own = np.zeros(len(once), np.int32), Own.of([sought])
    return Subjects(rows, owners, once & is_among(rows.position, live), own)


def of_posts(
    db: Tables, period: Period, posts: str, number: str, keys: pa.Array, sought: Sequence[Sought]
) -> Subjects:
    """Those of `posts` that mention one of the `keys`, if there are any.

    `number` is SQL for a post's subject, of which each has sought something.
    """
    tests = [period.with_before(), *([mentioning(keys)] if len(keys) else [])]
    posts += f" where {' and '.join(tests)}"
    if not (rows := resident_rows(db, posts, number)):
        with db.timed("tag"):
            tagged = mentions.subject_rows(db, posts, number)
        rows = Rows.of([mentions.no_rows(), *tagged], db.budget.workers)
    owners = to_numpy(pc.cast(rows.handle.names, pa.int32())).take(rows.handle.lists.values)
    return Subjects(rows, owners, np.ones(len(owners), bool), Own.of(sought))


class Namesakes:
    """Topics that hold a subject's name, or begin or abbreviate it, set it apart from nobody.

    A report's other lists keep them: "pizza" is a fair topic for @pizzaplace.
    """

    def __init__(self, sought: Sequence[Sought], names: Sequence[str]) -> None:
        self._names = [
            {_letters(x) for x in (*own, name)} - {""}
            for own, name in zip(sought, names, strict=True)
        ]

    def _is_one(self, owner: int, topic: str) -> bool:
        words, names = list(map(_letters, topic.split())), self._names[owner]
        spelled = "".join(words)
        pattern = ".*".join(spelled) if _ABBREVIATION.fullmatch(spelled) else spelled
        is_long = len(spelled) >= FEWEST_LETTERS or _ABBREVIATION.fullmatch(spelled)
        is_begun = is_long and any(re.match(pattern, x) for x in names)
        return bool(is_begun) or not names.isdisjoint(words)

    def hold(self, owners: Int32s, codes: Int32s, names: pa.Array) -> Bools:
        topics = (names[code].as_py() for code in codes.tolist())
        return np.array(list(map(self._is_one, owners.tolist(), topics)), bool)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))
