"""The posts that were reposted most within the input."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses import originals, people
from postcrunch.analyses.base import Ranking, Result, of_posts, size_of
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.originals import IS_REPOST
from postcrunch.analyses.post_counts import count_posts
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model.roles import roles_of
from postcrunch.output import Look

KEY = "platform, original_id, clue"
IS_KNOWN = "(original_id not null or clue not null)"
NOTES = {
    f"not {IS_KNOWN}": "left out for having neither their original's id nor its text",
    "is_hidden": "left out as their original is deleted or not public",
    "clue not null and not is_hidden": "whose original is known only by its author and text",
}
_WHOLE = "unbounded preceding and unbounded following"


@dataclass(frozen=True, kw_only=True)
class Reposted(Counting, Ranking):
    """Filters and groups choose the reposts. Their originals need not be in the input.

    Example: postcrunch reposted tweets.jsonl --top 20

    >>> tweets.reposted(top=1).column_names
    ['platform', 'id', 'author_id', 'author_handle', 'text', 'reposts']
    """

    roles = roles_of(id="id author_id", handle="author_handle", text="text", harmless="platform")
    groups_at_once = looks_back = looks_past_filters = True

    def why_empty(self) -> str:
        return "no post that counts is a repost of a known post"

    @property
    def look(self) -> Look:
        return Look(columns=("group", "reposts", "author_handle", "text", "id"))

    def needs(self) -> Needs:
        return combined(of_posts(*originals.COLUMNS), {"accounts": people.HANDLES["accounts"]})

    def answer(self, db: Tables) -> Result:
        reposts = originals.identified(db, _alike(db), originals.known_posts(db))
        counts = db.materialized(
            f"from {db.aggregate(reposts, f'{KEY}, is_hidden', times='sum(posts)::bigint')}"
        )
        order = f"times desc, {db.by_id('original_id')}, platform, clue"
        listed = f"(from {counts} where {IS_KNOWN} and not is_hidden)"
        best = db.first(listed, order, self.top)
        leaders = db.materialized(f"from {db.broadcast(best)}")
        group = db.group_key
        query = f"""
            select {group} platform, original_id::varchar as id, author_id::varchar as author_id,
                handle as author_handle, body as text, times as reposts
            from (
                select l.*, d.* exclude ({KEY}) from {leaders} l
                join {_described(db, leaders, reposts)} d on l.platform = d.platform
                    and l.original_id is not distinct from d.original_id
                    and l.clue is not distinct from d.clue)
            order by {group} {order}"""
        return Result(query, _notes(db, counts), ranked=size_of(db, listed))


def _alike(db: Tables) -> str:
    """Reposts that say the same of their original as one row, so that each text is read once."""
    said = f"platform, kind, {', '.join(model.REPOSTED)}, if(repost_of_id is null, text, null)"
    counts = count_posts(db, f"(from posts where {IS_REPOST})", f"{said} as text")
    rows = db.materialized(f"from {counts}")
    return f"(select *, null as id, null as author_id, null as author_handle from {rows})"


def _notes(db: Tables, counts: str) -> list[str]:
    sums = ", ".join(f"sum(times) filter ({test})" for test in NOTES)
    found = zip(db.total(f"select {sums} from {counts}"), NOTES.values(), strict=True)
    scope = " (once for each of their groups)" * db.by_group
    return [f"reposts{scope} {which}: {count:,}" for count, which in found if count]


def _described(db: Tables, leaders: str, reposts: str) -> str:
    """Each one's author and text: its own, or else the fullest that a repost gives."""
    columns = "is_repost, writer_id, writer, body"
    its_id = f"if({IS_REPOST}, repost_of_id, id)"
    ids = f"(select original_id from {leaders})"
    near = db.picked(
        db.unfiltered, lambda: f"id in {ids} or repost_of_id in {ids}", keys=lambda: ids
    )
    about = f"""(
        select p.* from {near} p
        semi join (select platform as site, original_id from {leaders})
        on platform = site and {its_id} = original_id)"""
    versions = db.broadcast(f"""
        select {KEY}, {columns} from {originals.told(about)}
        union select {KEY}, {columns} from {reposts} semi join {leaders} using (platform, clue)""")
    each = f"over (partition by {KEY} order by is_repost, {{}} rows between {_WHOLE})"
    best = db.materialized(f"""
        select {KEY}, body,
            first(writer_id ignore nulls) {each.format("writer_id")} as author_id,
            first(writer ignore nulls) {each.format("writer")} as spelling
        from {versions} qualify row_number() over (
            partition by {KEY} order by body is null, is_repost, length(body) desc, body) = 1""")
    return people.with_handles(db, best, db.rows(f"select count(*) from {best}")[0][0])
