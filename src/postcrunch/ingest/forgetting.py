"""`store forget`: remove posts and authors, and keep later ingests from bringing them back."""

import dataclasses
import functools
from collections.abc import Sequence

from postcrunch.engine import forgotten, stored
from postcrunch.engine.as_read import AS_READ
from postcrunch.engine.execution import Execution
from postcrunch.engine.projection import Projection
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.ingest.revision import Revision, rejected_revised
from postcrunch.ingest.tallying import retally
from postcrunch.ingest.upkeep import PATIENCE_SECONDS
from postcrunch.model import sql
from postcrunch.model.identity import FINGERPRINT, MADE_ID, UNKNOWN_PLATFORM, Name, fold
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
    named = [_post(db, store, x) for x in posts] + [_author(db, store, x) for x in authors]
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
    db.close()
    retally(store, run.budget, run.folder)
    return removed


def _name(given: str) -> Name:
    if not (name := Name.of(given)).text:
        raise InputError("an id or handle to forget cannot be empty")
    return name


def _post(db: Tables, store: Store, given: str) -> forgotten.Digests:
    """Where an id proves little, the post goes by its fingerprint: other tables may have the id."""
    platform, id = _name(given)
    platform = platform or _platform_of(db, store, id, {"posts": id})
    found = db.rows(f"""
        select {FINGERPRINT}, coalesce(author_handle, author_id), id from copies
        where platform = '{UNKNOWN_PLATFORM}' and not starts_with(id, '{MADE_ID}')
            and {sql.literal(id)} in (id, {FINGERPRINT}) order by position""")
    if platform != UNKNOWN_PLATFORM or not found:
        known = store.manifest.forgotten
        digest, earlier = forgotten.digest(platform, id), known.get("fingerprints", [])
        is_gone = earlier and digest in (*earlier, *known["originals"])
        return {} if is_gone and platform == UNKNOWN_PLATFORM else {"posts": [digest]}
    if len(found) > 1:
        choices = " or ".join(
            f"{platform}:{x} (by {who or 'nobody named'})" for x, who, _ in found[:10]
        )
        raise InputError(f'"{id}" is the id of {len(found):,} different posts: write {choices}')
    [(fingerprint, _, id)] = found
    names = {"fingerprints": fingerprint, "originals": id}
    return {kind: [forgotten.digest(platform, name)] for kind, name in names.items()}


def _author(db: Tables, store: Store, given: str) -> forgotten.Digests:
    """A number is a handle if it follows an @, or if it is no account's id."""
    platform, name = _name(given)
    spellings = {"authors": name, "handles": fold(name)}
    if name.isdigit() and "@" in given:
        del spellings["authors"]
    platform = platform or _platform_of(db, store, name, spellings)
    if name.isdigit() and "@" not in given and platform in _platforms_with(db, {"authors": name}):
        del spellings["handles"]
    return {kind: [forgotten.digest(platform, x)] for kind, x in spellings.items()}


def _platforms_with(db: Tables, spellings: dict[str, str]) -> set[str]:
    found = set()
    for table, kinds in forgotten.PLACES.items():
        tests = [
            f"{place} = {sql.literal(spelled)}"
            for kind, spelled in spellings.items()
            for place in kinds.get(kind, ())
        ]
        query = f"select distinct platform from {AS_READ[table]} where {' or '.join(tests)}"
        found |= {platform for (platform,) in (db.rows(query) if tests else ())}
    return found


def _platform_of(db: Tables, store: Store, name: str, spellings: dict[str, str]) -> str | None:
    """None for a handle or address that the store has not seen: it then holds on any platform."""
    found = _platforms_with(db, spellings)
    if not found and not name.isdigit():
        return None
    if len(candidates := sorted(found or store.manifest.platforms)) == 1:
        return candidates[0]
    choices = " or ".join(f"{platform}:{name}" for platform in candidates or ["twitter"])
    where = (
        "on more than one platform" if found else "not in the store, and could be on any platform"
    )
    raise InputError(f'"{name}" is {where}: write it as PLATFORM:ID, such as {choices}')
