"""Each post's topics, with the words that describe them, as they were typed."""

from dataclasses import dataclass

import pyarrow as pa

from postcrunch.analyses.base import Ranking, Result, Top, of_posts, size_of
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.languages import FOREIGN
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import table_of
from postcrunch.output.notes import Note
from postcrunch.output.readable import agreeing

BATCH_POSTS = 1 << 15


@dataclass(frozen=True, kw_only=True)
class Topics(Ranking):
    """A post that is known to be in another language has none.

    Example: postcrunch topics tweets.jsonl --out topics.jsonl

    >>> tweets.topics(top=1, lang="en")["topics"].to_pylist()
    [[{'topic': 'customer service', 'words': ['awesome']}]]
    """

    positional, roles = (), roles_of(id="id", text="topics.topic topics.words")
    top: Top = 0

    def relies_on(self) -> list[fields.Field]:
        return [fields.TEXT]

    def needs(self) -> Needs:
        return of_posts("text", "langs", "created_at", FINGERPRINT)

    def answer(self, db: Tables) -> Result:
        from postcrunch.text.topics import find_topics

        def tag(batch: pa.RecordBatch) -> pa.Table:
            kept = {name: batch[name] for name in ("platform", "id", "created_at", FINGERPRINT)}
            return table_of(**kept, topics=find_topics(batch["text"], folded=False))

        [foreign] = db.total(f"select count(*) from posts where {FOREIGN}")
        fact = agreeing(foreign, "post/posts is/are in another language, and has/have none")
        notes = [Note(fact, command=self.name)] * bool(foreign)
        read = f"platform, id, created_at, {FINGERPRINT}, if({FOREIGN}, null, text) as text"
        tagged = db.derive(f"select {read} from posts", tag, BATCH_POSTS)
        order = f"created_at, {db.by_id('t.id')}, platform, {FINGERPRINT}"
        listed = Ordered("id::varchar as id, topics", tagged, "t", order, self.top)
        return Result(listed, notes, ranked=size_of(db, tagged))
