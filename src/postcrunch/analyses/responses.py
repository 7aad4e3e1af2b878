"""How many of the posts addressed to an account it answered, and how fast."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch.analyses import nodes
from postcrunch.analyses.base import Ranking, Result, Top, of_posts, size_of
from postcrunch.analyses.groups import Counting, Groups
from postcrunch.analyses.originals import IS_REPOST
from postcrunch.analyses.periods import Lengths, Periods
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields, sql
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Names, Option
from postcrunch.output.notes import Note

MOST_HANDLES = 100
_TIMED = "filter (wait_us >= 0) / 1e6"
_MEASURES = f"""
    count(is_answered) as asked, count(*) filter (is_answered) as answered,
    quantile_cont(wait_us, 0.5) {_TIMED} as median_seconds,
    quantile_cont(wait_us, 0.9) {_TIMED} as p90_seconds, answered / nullif(asked, 0) as share"""


@dataclass(frozen=True, kw_only=True)
class Responses(Counting, Ranking):
    """Another's post is addressed to it by a mention or a reply, and is answered by a direct reply.

    Filters and groups choose the posts that asked. An answer counts whatever they say of it.

    Example: postcrunch responses tweets.jsonl --handle example_air --by week

    >>> tweets.responses("example_air").select(["handle", "asked"]).to_pylist()
    [{'handle': 'example_air', 'asked': 252}]
    """

    positional, roles = ("handle", "by"), roles_of(handle="handle", harmless="period")
    groups_at_once = looks_back = looks_past_filters = True
    handle: Annotated[
        Names,
        Option(
            "A handle or id, or several as A,B that answer as one.", "WHO", example="example_air"
        ),
    ] = ()
    by: Annotated[Lengths | None, Option("A row for each period in which posts asked.")] = None
    top: Top = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < len(self.handle) <= MOST_HANDLES or not all(map(names_in, self.handle)):
            raise InputError(
                f"give --handle H for the account that answers, {MOST_HANDLES} at most"
            )

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, fields.TIME, fields.PARENT]

    def why_empty(self) -> Note:
        return Note(
            "no post that counts mentions it or replies to it", "`mentions` lists the handles"
        )

    def needs(self) -> Needs:
        return combined(nodes.NEEDS, of_posts("kind", "reply_to_id"))

    def answer(self, db: Tables) -> Result:
        return self._answer(db, "")

    def answer_groups(self, db: Tables, groups: Groups) -> Result:
        """A named group has its rows even if none of its posts asked."""
        return self._answer(db, f", range({len(self.group or ())}) g({GROUP})")

    def _answer(self, db: Tables, every_group: str) -> Result:
        teams = list(dict.fromkeys(map(names_in, self.handle)))
        each = (f"select {x} as team, * from {asking(db, y)}" for x, y in enumerate(teams))
        asked = db.materialized(f"from {db.gather(' union all '.join(each))}")
        handle = f"[{sql.literals(map(', '.join, teams))}][team + 1] as handle"
        if self.by:
            periods = Periods(self.by)
            ticks = f"select *, {periods.tick} as tick from {asked} where created_at not null"
            named = f"select tick, {periods.name()} as period from (select distinct tick from t)"
            source = f"(with t as ({ticks}) from t join ({named}) using (tick))"
            keys, start = "period,", "min(tick)"
        else:  # an account that nobody asked has its row too
            every = f"from range({len(teams) * (db.comm.rank == 0)}) t(team){every_group}"
            source, keys, start = f"({every} union all by name from {asked})", "", "0"
        rows = f"""(
            select {db.group_key} team, {handle}, {keys} {start} as start, {_MEASURES}
            from {source} group by {db.group_key} {keys} team)"""
        [count] = db.total(f"select count(*) from {asked}")
        query = f"select * exclude (team, start) {db.first(rows, 'team, start', self.top)}"
        size = size_of(db, rows) if self.top else None
        return Result(query, self._notes(db, asked), ranked=size, is_blank=not count)

    def _notes(self, db: Tables, asked: str) -> list[str]:
        notes = {
            "is_answered and wait_us is null": "answered, with a time missing, so in no median",
            "wait_us < 0": "dated after their answer, so answered but in no median",
        }
        notes |= {"created_at is null": "left out for having no time"} if self.by else {}
        counts = ", ".join(f"count(*) filter ({test})" for test in notes)
        found = zip(notes.values(), db.total(f"select {counts} from {asked}"), strict=True)
        scope = " (once for each of their groups)" * db.by_group
        return [f"posts{scope} {which}: {count:,}" for which, count in found if count]


def names_in(given: str) -> Names:
    return tuple(filter(None, (name.strip().removeprefix("@") for name in given.split(","))))


def asking(db: Tables, names: Names) -> str:
    """The posts addressed to these accounts, each with the wait for its first answer."""
    team = nodes.known_as(db, names)
    is_own = team.test(nodes.AUTHOR)
    is_named = f"{team.test(nodes.REPLIED_TO)} or {nodes.is_mentioning(db, team)}"
    written = f"""
        select platform, id, if({IS_REPOST}, null, reply_to_id) as reply_to_id, created_at
        from {db.naming(db.unfiltered, team.keys)} where {is_own}"""
    own = db.materialized(f"from {db.broadcast(written)}")
    answers = f"""
        select platform, reply_to_id as id, min(created_at) as answered_at, true as has_answer
        from {own} where reply_to_id not null group by all"""
    parents = f"select distinct platform, id as reply_to_id, true as is_to_own from {own}"
    near = db.naming("posts", f"{team.keys} union all select id::varchar from {own}")
    return f"""(
        select {db.group_key} position, created_at, has_answer is true as is_answered,
            epoch_us(answered_at) - epoch_us(created_at) as wait_us
        from (
            from {near} left join ({parents}) using (platform, reply_to_id)
            where not ({IS_REPOST}) and ({is_own}) is not true and (is_to_own or {is_named}))
        left join ({answers}) using (platform, id))"""
