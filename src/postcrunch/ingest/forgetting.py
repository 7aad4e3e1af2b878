"""`store forget`: remove posts and authors, and keep later ingests from bringing them back."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from postcrunch.engine import stored
from postcrunch.engine.execution import Execution
from postcrunch.engine.projection import Projection
from postcrunch.engine.tables import AS_READ, Tables
from postcrunch.errors import InputError
from postcrunch.ingest import forgotten
from postcrunch.ingest.revision import Revision, rejected_revised
from postcrunch.ingest.upkeep import PATIENCE_SECONDS
from postcrunch.model import sql
from postcrunch.model.identity import Name, fold
from postcrunch.store import Store
from postcrunch.store.manifest import TABLES


def forget(
    run: Execution, folder: str, posts: Sequence[str], authors: Sequence[str]
) -> dict[str, int]:
    """Authors go by id or handle. Returns how many rows left each table."""
    if run.comm.size > 1:
        raise InputError("forget runs in one process: start it without mpiexec or srun")
    store, db = run.cleanup.enter_context(Store.writing(folder)), run.db
    old, projection = store.manifest, Projection.of(forgotten.NEEDS, run.options.hints, "entities")
    db.define(stored.partitions(db, stored.Source(store, 0), old.parts, projection), projection)
    named = [
        *_digests(db, store, posts, "posts"),
        *_digests(db, store, authors, "authors", "handles"),
    ]
    digests = forgotten.joined(old.forgotten, *named)
    digests = forgotten.joined(digests, forgotten.learnt(db, digests))
    revision = Revision(store)
    for table, query in forgotten.rows_reached(db, digests):
        revision.add_found(db, table, query)
    cleaned = functools.partial(
        forgotten.rejected_without, digests=digests, platforms=old.platforms
    )
    parts = []
    for part in old.parts:
        if part.table == "rejected":
            parts += rejected_revised(store, part, store.checked(part), cleaned)
        else:
            parts += revision.applied(part, store.checked)
    new = dataclasses.replace(old, parts=parts, forgotten=digests, ledger=dict(old.ledger))
    removed = {table: old.rows(table) - new.rows(table) for table in TABLES}
    new.ledger["posts"] = new.rows("posts")
    new.ledger["filtered"] = old.ledger.get("filtered", 0) + removed["posts"]
    store.commit_erasing(new, PATIENCE_SECONDS)
    return removed


def _digests(
    db: Tables, store: Store, given: Sequence[str], *kinds: str
) -> Iterator[forgotten.Digests]:
    for name in map(Name.of, given):
        if not name.text:
            raise InputError("an id or handle to forget cannot be empty")
        spellings = {kind: fold(name.text) if kind == "handles" else name.text for kind in kinds}
        platform = name.platform or _platform_of(db, store, name.text, spellings)
        yield {kind: [forgotten.digest(platform, x)] for kind, x in spellings.items()}


def _platform_of(db: Tables, store: Store, name: str, spellings: dict[str, str]) -> str | None:
    """None for a handle or address that the store has not seen: it then holds on any platform."""
    found = set()
    for table, kinds in forgotten.PLACES.items():
        tests = [
            f"{place} = {sql.literal(spelled)}"
            for kind, spelled in spellings.items()
            for place in kinds.get(kind, ())
        ]
        query = f"select distinct platform from {AS_READ[table]} where {' or '.join(tests)}"
        found |= {platform for (platform,) in (db.rows(query) if tests else ())}
    if not found and not name.isdigit():
        return None
    if len(candidates := sorted(found or store.manifest.platforms)) == 1:
        return candidates[0]
    choices = " or ".join(f"{platform}:{name}" for platform in candidates or ["twitter"])
    where = (
        "on more than one platform" if found else "not in the store, and could be on any platform"
    )
    raise InputError(f'"{name}" is {where}: write it as PLATFORM:ID, such as {choices}')
