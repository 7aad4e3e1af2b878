"""The posts behind one pair of `coordination`, each beside the post that matched it."""

import numpy as np

from postcrunch.analyses import nodes
from postcrunch.analyses.base import Result
from postcrunch.analyses.coinciding import COMPARING, Rule
from postcrunch.counting.matches import NONE, first_matches, stretches_of
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.tables import Tables
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import table_of, to_arrow

EVIDENCE_ROLES = roles_of(
    id="source_id target_id post_id matched_id repost_of_id reply_to_id",
    text="text matched_text",
    handle="source_handle target_handle",
    link="urls",
    harmless="platform",
)


def _written_by(db: Tables, name: str) -> str:
    is_author = nodes.called(db, (name,)).test(nodes.AUTHOR)
    return db.materialized(f"select position, id, created_at from posts where {is_author}")


def evidence(db: Tables, rule: Rule, pair: list[str], top: int) -> Result:
    sources, targets = (_written_by(db, name) for name in pair)
    sides = db.materialized(f"""
        select *, 0::bigint as is_target from {sources}
        union all select *, 1 from {targets} anti join {sources} using (position)""")
    sifted = rule.sifted(db, f"position in (select position from {sides})")
    posts = db.materialized(
        f"from {db.gather(f'from {sifted}')} join {db.gather(f'from {sides}')} using (position)"
    )
    ties = f", {db.by_id('id')}, position"
    acts, (positions, is_target), size = rule.loaded(db, posts, "position", "is_target", ties=ties)
    with db.lending(size, COMPARING):
        found = first_matches(stretches_of(acts, acts.holders(is_target == 1)), acts.likeness)
    every = np.flatnonzero((found != NONE) & (is_target == 0))
    matched = every[: top or None]
    columns = {"place": matched, "position": positions[matched], "match": positions[found[matched]]}
    matches = db.register(table_of(**{name: to_arrow(x) for name, x in columns.items()}))
    wanted = db.broadcast(f"select unnest([position, match]) as position from {matches}")
    shown = f"{rule.way.shown}, " * bool(rule.way.shown)
    texts = db.gather(
        f"""select position, {shown} text, author_handle
            from posts semi join {wanted} using (position)"""
    )
    rows = f"""(
        select place, s.platform, s.account::varchar as source_id, t.account::varchar as target_id,
            s.id::varchar as post_id, t.id::varchar as matched_id, s.created_at,
            (t.time - s.time) / 1e6 as seconds, own.* exclude (position, author_handle),
            other.text as matched_text, own.author_handle as source_handle,
            other.author_handle as target_handle
        from {matches} m join {posts} s using (position) join {texts} own using (position)
        join {posts} t on t.position = match join {texts} other on other.position = match)"""
    return Result(Ordered("* exclude (place)", rows, "evidence", "place"), ranked=len(every))
