"""Whom an account talks to, and who talks to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from postcrunch.analyses import nodes
from postcrunch.analyses.base import POSTS, Ranking, Result, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.interactions import interactions
from postcrunch.analyses.nodes import Reference
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Names, Option
from postcrunch.output.notes import Note

Way = Literal["mentions", "replies", "reposts", "quotes"]
WAYS: tuple[Way, ...] = get_args(Way)
Direction = Literal["out", "in"]
_NONE = "null::varchar"
_PARENTS = "reply_to_id", "repost_of_id", "quote_of_id"
NEEDS = combined(nodes.NEEDS, of_posts("kind", "quote_of_author_id", *_PARENTS))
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
        links, near = links_of(db, self.handle, self.direction)
        order = f"posts desc, platform, {nodes.by_node('id')}"
        each = {x: f"sum((kind = '{x}')::integer)" for x in WAYS}
        by_post = db.aggregate(links, "platform, id, position", **each)
        sums = {x: f"sum({x})::bigint" for x in WAYS}
        counts, size = sized(db, db.aggregate(by_post, "platform, id", posts=POSTS, **sums))
        best = db.materialized(db.first(counts, order, self.top))
        with db.narrowed(f"from {near}"):
            named = db.materialized(f"from {nodes.with_handles(db, best, handle='id')}")
        columns = f"platform, id, handle, posts, {', '.join(WAYS)}"
        return Result(f"select {columns} {db.first(named, order, 0)}", ranked=size)


def links_of(db: Tables, names: Names, direction: Direction) -> tuple[str, str]:
    """Each link's `kind`, the `position` of its post and the other account's node as `id`.

    Edges are found among the few posts near the account, whose table comes second.
    """
    team = nodes.known_as(db, names)
    near = _from(db, team) if direction == "out" else _towards(db, team)
    own, other = ("source_id", "target_id")[:: 1 if direction == "out" else -1]
    counting = db.broadcast(f"select position from {near} where counts")

    def is_own(node: str) -> str:
        return f"({team.test(Reference(node, _NONE))} or {team.test(Reference(_NONE, node))})"

    with db.narrowed(f"from {near}"), interactions(db, WAYS, "position") as edges:
        return db.materialized(f"""
            select platform, kind, position, {other} as id from {edges}
            where {is_own(own)} and {is_own(other)} is not true and position in (from {counting})
        """), near


def _from(db: Tables, team: nodes.Called) -> str:
    """Its posts, and those that they refer to, which say whose they are."""
    own = _written(db, team)
    parents = db.broadcast(f"select unnest([{', '.join(_PARENTS)}]) from {own}")
    found = _picked(db, lambda: f"id in (from {parents})", f"from {parents}", "parents", team)
    return _together(db, own, found)


def _towards(db: Tables, team: nodes.Called) -> str:
    """No fewer posts than refer to it or to a post of its own, and those."""
    own = _written(db, team)

    def test() -> str:
        ids, quoted = db.broadcast(f"select id from {own}"), Reference("quote_of_author_id", _NONE)
        tests = [*map(team.test, (nodes.REPLIED_TO, nodes.REPOSTED, quoted))]
        tests += (f"{x} in (from {ids})" for x in _PARENTS)
        return f"({' or '.join([*tests, nodes.is_mentioning(db, team)])})"

    keys = f"{team.keys} union all select id::varchar from {own}"
    return _together(db, _picked(db, test, keys, "towards", team), own)


def _written(db: Tables, team: nodes.Called) -> str:
    return _picked(db, lambda: team.test(nodes.AUTHOR), team.keys, "written", team)


def _picked(db: Tables, test: Callable[[], str], keys: str, name: str, team: nodes.Called) -> str:
    """Whatever the filters, so that a server finds them once for all of a page's counts."""
    _, rules = db.choice
    chosen = db.picked(db.unfiltered, test, (name, team.names, rules), lambda: keys)
    return db.materialized(f"select {_COLUMNS} from {chosen}")


def _together(db: Tables, linking: str, others: str) -> str:
    """Each says whether its links `count`."""
    counting = db.materialized(f"select position from posts semi join {linking} using (position)")
    return db.materialized(f"""
        select *, position in (from {counting}) as counts
        from (from {linking} union all from {others} anti join {linking} using (position))""")
