"""Which of an ingest's new rows the store takes, and what they change in the rows that it holds."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from postcrunch import model
from postcrunch.dialects import tweets
from postcrunch.engine import forgotten, own_columns, selection, stored, visibility
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.duplicates import COUNTS, EVIDENCE, Copies, inheritable, ranked_copies
from postcrunch.engine.projection import Needs, Projection, combined
from postcrunch.engine.references import with_every_version
from postcrunch.engine.tables import Tables
from postcrunch.ingest.revision import Revision, emptied, filled_from, made_private
from postcrunch.model import kept, sql
from postcrunch.model.identity import FINGERPRINT, MADE_ID
from postcrunch.native.arrays import to_numpy
from postcrunch.store import Part, Store

SMALL_ADDITION = 20  # times fewer posts than are stored: then one pass finds their few copies
PROFILE = [x for x in model.SCHEMAS["accounts"].names if x not in model.PROTECTION]


class Stale(NamedTuple):
    """Which stored rows give way to their rereading."""

    withdrawn: list[int]  # these positions, whatever is read
    on_a_tie: bool  # a post, to a new copy that is no worse
    all: bool


class Sifted(NamedTuple):
    revision: Revision
    duplicates: int  # among the new posts
    replacing: int  # how many of those take a stored copy's place
    learnt: forgotten.Digests  # names of what was forgotten earlier


def sift(db: Tables, store: Store, staged: list[Part], own: Sequence[str], stale: Stale) -> Sifted:
    """`own` are the user's columns."""
    options, old, revision = db.options, store.manifest, Revision(store)
    filtering = options.is_filtered or not options.include_private
    kinds = {(part.table, part.platform) for part in (*staged, *old.parts)}
    may_scrub = db.anywhere(("notices", tweets.PLATFORM) in kinds)
    needs = _needs(db, store, filtering, may_scrub)
    ranked_by = {*EVIDENCE, *own_columns.needs_of(own)["posts"]}
    needs = own_columns.spelled_as(combined(needs, {"posts": frozenset(ranked_by)}), own)
    _define(db, store, staged, Projection.of(needs, options.hints, "entities"))
    is_new = f"position >= {old.tasks << TASK_BITS}"
    revision.types = _types(db, own, old.kept, is_new)
    heirs = _heirs_among(db, stale.withdrawn)
    withdrawn = [x for x in stale.withdrawn if x not in heirs]
    for table in model.SCHEMAS:
        revision.add(table, np.array(withdrawn, np.int64))
    rivals = _possible_copies(db, store, is_new, withdrawn, ranked_by)
    preferred = is_new if stale.on_a_tie else f"not {_is_at(heirs)}"
    copies = ranked_copies(db, rivals, ranked_by, is_new * stale.all, preferred)
    _pass_on(db, revision, copies, rivals, ranked_by)
    refused = "select 0::bigint as position limit 0"
    if filtering:
        losers = db.materialized(copies.positions("place > 1"))
        db.own_types = revision.types
        winners = f"(from copies anti join {losers} using (position))"
        selection.choose(db, own_columns.typed(winners, db.own_types), needs)
        refused = _filter(db, revision, is_new)
    duplicates, replacing = _replace(db, revision, copies, refused, is_new)
    if stale.all:
        revision.dropped = {part.path for part in old.parts}
    if may_scrub:
        _scrub(db, revision, is_new)
    return Sifted(revision, duplicates, replacing, _forget(db, revision, old.forgotten, is_new))


def _is_at(positions: Collection[int]) -> str:
    return f"position in ({', '.join(map(str, positions))})" if positions else "false"


def _heirs_among(db: Tables, positions: list[int]) -> set[int]:
    """Posts that hold what dropped copies said. They must meet their rereading, to pass it on."""
    heirs = f"select position from copies where {_is_at(positions)} and {model.LENDERS} not null"
    return {x for (x,) in db.rows(f"from {db.broadcast(heirs)}")} if positions else set()


def _needs(db: Tables, store: Store, filtering: bool, may_scrub: bool) -> Needs:
    needs: list[Needs] = [{"posts": frozenset({FINGERPRINT, "public"})}]
    if filtering:
        asked = {
            "posts": frozenset({"public", "reply_to_id", "repost_of_id", "author_id"}),
            "accounts": frozenset({"protected"}),
            "edges": frozenset({"target_id"}),
        }
        needs += [asked, selection.needs(db.options, asked)]
    if may_scrub:
        needs.append({"posts": frozenset({"author_id", *visibility.PLACE})})
    return combined(*needs, forgotten.NEEDS if any(store.manifest.forgotten.values()) else {})


def _types(db: Tables, own: Sequence[str], held: kept.Types, is_new: str) -> kept.Types:
    """Stored values are looked at only if the new ones do not fit their type."""
    types = own_columns.types_of(db, own, f"(from copies where {is_new})", held)
    return types | own_columns.types_of(db, [x for x in held if types[x] != held[x]], "copies")


def _pass_on(
    db: Tables, revision: Revision, copies: Copies, rivals: str, columns: set[str]
) -> None:
    """What a dropped copy says must outlast it."""
    if copies.losers:
        private = visibility.with_a_private_copy(db, rivals)
        public = f"select position from {rivals} where public is not false"
        revision.add_found(db, "posts", f"{private} intersect {public}", made_private)
    if copies.rivals:
        found = own_columns.typed(f"({copies.inherited(inheritable(columns))})", revision.types)
        own = (f"{kept.inside(x)} as {sql.name(kept.outside(x))}" for x in revision.types)
        names = ", ".join(["position", model.LENDERS, *COUNTS, *own])
        values = db.table(f"select {names} from {found}")
        revision.add("posts", to_numpy(values[0]), filled_from(values))


def _replace(
    db: Tables, revision: Revision, copies: Copies, refused: str, is_new: str
) -> tuple[int, int]:
    """Drop the copies that lost. Returns the new duplicates, and how many of them are stored.

    If the filters have refused a winner, the stored copy stays, so that no post is lost.
    """
    if not copies.losers:
        return 0, 0
    held = f"from {copies.places} where not {is_new}"
    new_winners = f"from {copies.places} where {is_new} and place = 1"
    replacing = db.materialized(
        f"{new_winners} and (platform, key) in (select (platform, key) {held})"
    )
    back = db.send(f"select position, owner, {db.comm.rank} as judge from {replacing}", "owner")
    turned_down = db.send(f"from {back} where position in (from ({refused}))", "judge")
    stay = db.materialized(
        f"select platform, key from {replacing} semi join {turned_down} using (position)"
    )
    stays = f"not {is_new} and (platform, key) in (select (platform, key) from {stay})"
    revision.add_found(db, "posts", copies.positions(f"place > 1 and not ({stays})"))
    counts = (f"{copies.places} where {is_new} and place > 1", replacing, stay)
    lost, won, stayed = db.total(
        "select " + ", ".join(f"(select count(*) from {x})" for x in counts)
    )
    return lost + won, won - stayed


def _define(db: Tables, store: Store, staged: list[Part], projection: Projection) -> None:
    partitions = stored.partitions(db, stored.Source(store, 0), store.manifest.parts, projection)
    for part in staged:
        doubtful = stored.needs_fingerprint(path := store.staged(part), part)
        partition = stored.partition_at(str(path), part, 0, doubtful)
        partitions.append(
            stored.with_computed(partition, part, projection.of_posts, db.budget.batch)
        )
    db.define(partitions, projection)


def _possible_copies(
    db: Tables, store: Store, is_new: str, withdrawn: list[int], ranked_by: set[str]
) -> str:
    """The new posts, and those stored ones that they may repeat."""
    counting = f"not {_is_at(withdrawn)}"
    if not (held := store.manifest.rows("posts")):
        return f"(from copies where {counting})"
    ids = f"select id from copies where {is_new}"
    if edited := "versions" in db.holds:
        named = " union all ".join(
            f"select platform, id from {x} where {is_new}" for x in ("copies", "versions")
        )
        ids = f"select id from {db.materialized(with_every_version(db, named))}"
    ends = db.broadcast(f"select min(id) as low, max(id) as high from ({ids})")
    [(low, high)] = db.rows(f"select coalesce(min(low), ''), coalesce(max(high), '') from {ends}")
    [added] = db.total(f"select count(*) from ({ids})")
    # One row may have had two ids made for it.
    made = low[: len(MADE_ID)] <= MADE_ID <= high
    low, high = (min(low, MADE_ID), max(high, MADE_ID + "~")) if made else (low, high)
    near = f"{counting} and id between {sql.literal(low)} and {sql.literal(high)}"  # spares parts
    if added * SMALL_ADDITION >= held or made:
        return f"(from copies where {near})"
    columns = ["platform", "id", FINGERPRINT, "public", "position", *ranked_by]
    columns += ["first_id"] * edited
    return db.materialized(f"""
        select {", ".join(map(sql.name, columns))} from copies
        where {near} and id in (from {db.broadcast(ids)})""")


def _filter(db: Tables, revision: Revision, is_new: str) -> str:
    """Returns a query for the new posts that are not taken."""

    def outside(rows: str, chosen: str, test: str = "true") -> str:
        others = f"{rows} anti join (select position from {chosen}) using (position)"
        return f"select position from {others} where {is_new} and {test}"

    accounts = db.materialized(f"select position from {selection.chosen_sightings(db)}")
    refused = "from " + db.materialized(outside("copies", "posts"))
    revision.add_found(db, "posts", refused)
    if "local_ids" in db.holds:  # an address tells whose a post is
        names = "select platform, unnest([id, repost_of_id, reply_to_id]) as id from posts"
        named = (db.positions_with("local_ids", x, names) for x in ("id", "local_id"))
        revision.add_found(db, "local_ids", outside("local_ids", f"({' union '.join(named)})"))
    if "actors" in db.holds:
        writers = db.positions_with("actors", "id", "select platform, author_id as id from posts")
        revision.add_found(db, "actors", outside("actors", f"({writers})"))
    revision.add_found(db, "edges", outside("all_edges", selection.chosen_edges(db)))
    revision.add_found(db, "accounts", outside("all_sightings", accounts, "protected is not true"))
    # That an account is protected decides whether its posts, and reposts of them, are public.
    protected = outside("all_sightings", accounts, "protected")
    revision.add_found(db, "accounts", protected, emptied(*PROFILE))
    # These may be private only by an original or a handle that the store does not take.
    names = f"repost_of_id, repost_of_author_handle, {model.HANDLE_AS_ID}"
    indirect = f"public is false and concat({names}) <> ''"
    revision.add_found(db, "posts", f"select position from posts where {indirect}", made_private)
    return refused


def _scrub(db: Tables, revision: Revision, is_new: str) -> None:
    """A scrubbed place leaves the disk. Stored posts are looked at only for a new notice."""
    [fresh] = db.total(f"select count(scrubbed_id) from notices where {is_new}")
    has_place = " or ".join(f"{x} not null" for x in visibility.PLACE)
    placed = f"(from copies where {'true' if fresh else is_new} and ({has_place}))"
    revision.add_found(
        db, "posts", visibility.scrubbed_posts(db, placed), emptied(*visibility.PLACE)
    )


def _forget(
    db: Tables, revision: Revision, known: forgotten.Digests, is_new: str
) -> forgotten.Digests:
    """New rows may show whose a forgotten handle is, and so reach stored rows too."""
    learnt = forgotten.learnt(db, known, is_new)
    if "authors" in learnt:
        learnt = forgotten.joined(learnt, forgotten.learnt(db, forgotten.joined(known, learnt)))
    for digests, where in ((known, is_new), (learnt, "true")):
        for table, query in forgotten.rows_reached(db, digests, where):
            revision.add_found(db, table, query)
    return learnt
