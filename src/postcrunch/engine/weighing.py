"""When a server makes postings, and when a question is counted from them."""

import functools
from collections.abc import Callable, Hashable

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.engine.exchange import GROUP
from postcrunch.engine.postings import Postings, postings_of
from postcrunch.engine.resident import NUMBER, SPARSE
from postcrunch.engine.tables import Tables
from postcrunch.model import WEIGHT

# Makes each of its rows from one of `posts`. It is given what must go before any list of columns
# that it keeps.
Source = Callable[[str], str]


def postings_for(db: Tables, name: Hashable, source: Source, columns: str) -> Postings | None:
    """Of some columns of a source that is known by its name. They are made only while preparing.

    None if none are kept, or if so few posts are chosen that it is quicker to count those.
    """
    if not (resident := db.resident):
        return None
    key = "postings", name, columns, db.choice[1]

    def make() -> Postings:
        query = f"select {columns}, {NUMBER} as number from {source(f'{NUMBER}, ')}"
        return postings_of(db, query, resident.numbering, resident.check_room)

    if db.is_preparing and not db.is_narrowed and resident.numbering and not resident.kept(key):
        resident.keep(key, make)
    found: Postings | None = resident.kept(key)
    return found if found and db.ledger.posts * SPARSE >= sum(found.parts.values()) else None


def weighed(db: Tables, name: Hashable, source: Source, columns: str) -> str | None:
    """The distinct values of those columns, each with the WEIGHT of its chosen posts."""
    if not (resident := db.resident) or (db.is_narrowed and not db.group_tests):
        return None
    if not (postings := postings_for(db, name, source, columns)):
        return None
    chosen = db.flags_of_posts()

    def rows(flags: pa.Array) -> str:
        return db.register(postings.weighed(resident.bits(flags, postings.parts)))

    def of_group(number: int, test: str) -> str:
        """Which posts pass its test is remembered, whatever the filters."""
        numbers = functools.partial(str, f"select {NUMBER} from {db.unfiltered} where {test}")
        passing = resident.flags(numbers, (test, db.choice[1]))
        return f"select {number} as {GROUP}, * from {rows(pc.and_(passing, chosen))}"

    groups = " union all ".join(of_group(*x) for x in enumerate(db.group_tests))
    return f"(from {f'({groups})' if groups else rows(chosen)} where {WEIGHT} > 0)"
