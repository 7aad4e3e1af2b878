"""Whom an account talks to, and who talks to it."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from postcrunch.analyses import nodes
from postcrunch.analyses.base import POSTS, Ranking, Result, sized
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.interactions import PARENTS, interactions, needs_of
from postcrunch.analyses.resident_edges import resident_links
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Names, Option
from postcrunch.output.notes import Note

Way = Literal["mentions", "replies", "reposts", "quotes"]
WAYS: tuple[Way, ...] = get_args(Way)
Direction = Literal["out", "in"]
_ENDS = {"out": ("source", "target"), "in": ("target", "source")}
NEEDS = needs_of(WAYS)
_PARENTS = [column for column, _ in PARENTS.values()]
_COLUMNS = ", ".join(["platform", "id", "position", *sorted(NEEDS["posts"])])


@dataclass(frozen=True, kw_only=True)
class Contacts(Counting, Ranking):
    """The columns count posts. One that both answers and mentions an account is once in `posts`.

    Filters and groups choose these posts, and not the ones that they answer, repost or quote.

    Example: postcrunch contacts tweets.jsonl --handle example_air --direction in

    >>> tweets.contacts("example_air", "in", top=1).column_names
    ['platform', 'id', 'handle', 'posts', 'mentions', 'replies', 'reposts', 'quotes']
    """

    positional = "handle", "direction", "top"
    roles = roles_of(id="id", handle="handle", harmless="platform")
    looks_back = looks_past_filters = True
    handle: Annotated[
        Names, Option("The account, by a handle or id.", "WHO", example="example_air")
    ] = ()
    direction: Annotated[
        Direction, Option("Whom it turns to, or who turns to it.", in_report=False)
    ] = "out"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.handle or not all(map(str.strip, self.handle)):
            raise InputError("give --handle H for the account")

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR]

    def why_empty(self) -> Note:
        return Note(
            "no post that counts links it to another account", "`edges` lists those that are"
        )

    def needs(self) -> Needs:
        return NEEDS

    def answer(self, db: Tables) -> Result:
        team, (own, _) = nodes.known_as(db, self.handle), _ENDS[self.direction]
        edges = resident_links(db, own, team.has_node("id")) or _edges(db, team, self.direction)
        links = _links(edges, team, self.direction)
        order = f"posts desc, platform, {nodes.by_node('id')}"
        each = {x: f"sum((kind = '{x}')::integer)" for x in WAYS}
        by_post = db.aggregate(links, "platform, id, position", **each)
        sums = {x: f"sum({x})::bigint" for x in WAYS}
        counts, size = sized(db, db.aggregate(by_post, "platform, id", posts=POSTS, **sums))
        best = db.materialized(db.first(counts, order, self.top))
        named = nodes.with_handles(db, best, db.unfiltered, handle="id")
        columns = f"platform, id, handle, posts, {', '.join(WAYS)}"
        return Result(f"select {columns} {db.first(named, order, 0)}", ranked=size)


def links_of(db: Tables, names: Names, direction: Direction) -> str:
    """Each link's `kind`, the `position` of its post and the other account's node as `id`."""
    team = nodes.known_as(db, names)
    return _links(_edges(db, team, direction), team, direction)


def _links(edges: str, team: nodes.Called, direction: Direction) -> str:
    own, other = (f"{x}_id" for x in _ENDS[direction])
    return f"""(
        select platform, kind, position, {other} as id from {edges}
        where {team.has_node(own)} and {team.has_node(other)} is not true)"""


def _edges(db: Tables, team: nodes.Called, direction: Direction) -> str:
    """No fewer than its links. They are found among the few posts near the account."""
    near = _from(db, team) if direction == "out" else _towards(db, team)
    counting = db.broadcast(f"select position from {near} where counts")
    with db.narrowed(f"from {near}"), interactions(db, WAYS) as edges:
        return db.materialized(f"from {edges} where position in (from {counting})")


def _from(db: Tables, team: nodes.Called) -> str:
    """Its posts, and those that they refer to, which say whose they are."""
    own = _written(db, team)
    parents = db.broadcast(f"select unnest([{', '.join(_PARENTS)}]) from {own}")
    return _together(db, own, _passing(db, f"id in (from {parents})", f"from {parents}"))


def _towards(db: Tables, team: nodes.Called) -> str:
    """No fewer posts than refer to it or to a post of its own, and those."""
    own = _written(db, team)
    ids, keys = db.broadcast(f"select id from {own}"), team.keys
    tests = [f"{team.test(x)} or {parent} in (from {ids})" for parent, x in PARENTS.values()]
    test = " or ".join([*tests, nodes.is_mentioning(db, team)])
    found = _passing(db, test, f"{keys} union all select id::varchar from {own}")
    return _together(db, found, own)


def _written(db: Tables, team: nodes.Called) -> str:
    return _passing(db, team.test(nodes.AUTHOR), team.keys)


def _passing(db: Tables, test: str, keys: str) -> str:
    """Whatever the filters. Only posts that name one of the keys pass."""
    return db.materialized(f"select {_COLUMNS} from {db.naming(db.unfiltered, keys)} where {test}")


def _together(db: Tables, linking: str, others: str) -> str:
    """Each says whether its links `count`."""
    counting = linking
    if db.is_narrowed or db.options.is_filtered:
        near = db.naming("posts", f"select id from {linking}")
        counting = db.materialized(
            f"select position from {near} semi join {linking} using (position)"
        )
    return db.materialized(f"""
        select *, position in (select position from {counting}) as counts
        from (from {linking} union all from {others} anti join {linking} using (position))""")
