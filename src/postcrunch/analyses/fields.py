"""Which of the fields that questions rely on the posts have."""

from dataclasses import dataclass

import pyarrow as pa

from postcrunch import model
from postcrunch.analyses.base import POSTS, Analysis, Result, of_posts
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields, sql
from postcrunch.model.roles import roles_of

FIELDS = {
    "time": fields.TIME,
    "author": fields.AUTHOR,
    "text": fields.TEXT,
    "language": fields.LANGUAGE,
    "tags": fields.TAG,
    "mentions": fields.MENTION,
    "links": fields.LINK,
    "community": fields.COMMUNITY,
    "parent": fields.PARENT,
    "original": fields.ORIGINAL,
    "likes": fields.LIKES,
    "reposts": fields.REPOSTS,
    "place": fields.PLACE,
    "point": fields.POINT,
    "sentiment": fields.SENTIMENT,
}
COLUMNS = {y for x in FIELDS.values() for y in x.columns} - {"author_handle", "repost_of_id"}


@dataclass(frozen=True, kw_only=True)
class Fields(Analysis):
    """A share is of the platform's posts. `parent` is a reply's, and `original` a repost's.

    Example: postcrunch fields tweets.jsonl

    >>> tweets.fields().to_pylist()[0]
    {'platform': 'twitter', 'field': 'time', 'posts': 1000, 'share': 1.0}
    """

    roles = roles_of(harmless="platform field")

    def needs(self) -> Needs:
        return of_posts(*COLUMNS, *model.AUTHOR, "kind", "place_country")

    def answer(self, db: Tables) -> Result:
        def count() -> list[pa.Table]:
            having = {f"has_{name}": f"count(if({x.test}, 1, null))" for name, x in FIELDS.items()}
            counts = db.aggregate("posts", "platform", total=POSTS, **having)
            return [db.table(f"from {db.broadcast(f'from {counts}')}")]

        [counts] = db.cached(("fields", *FIELDS), 1, count)
        rows = f"""
            select platform, total, unnest(range({len(FIELDS)})) as place,
                unnest([{sql.literals(FIELDS)}]) as field,
                unnest([{", ".join(f"has_{x}" for x in FIELDS)}])::bigint as posts
            from {db.register(counts)}"""
        return Result(f"""
            select platform, field, posts, posts / total as share from ({rows})
            order by total desc, platform, place""")
