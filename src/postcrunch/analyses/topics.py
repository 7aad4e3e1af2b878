"""Each post's topics, with the words that describe them, as they were typed."""

from dataclasses import dataclass

import pyarrow as pa

from postcrunch.analyses.base import Ranking, of_posts
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.native.arrays import table_of

# Twitter's und, zxx and q-codes name no language.
FOREIGN = """(
    not list_bool_or(list_transform(langs, lambda lang: split_part(lang, '-', 1) = 'en'))
    and list_bool_or(list_transform(
        langs, lambda lang: not regexp_full_match(lang, 'und|zxx|art|q[a-t][a-z]')))) is true"""
ENGLISH_TEXT = f"if({FOREIGN}, null, text) as text"
BATCH_POSTS = 1 << 15


@dataclass
class Topics(Ranking):
    name = "topics"
    top: int = 0

    def needs(self) -> Needs:
        return of_posts("text", "langs", "created_at")

    def query(self, run: Run) -> Ordered:
        from postcrunch.text.topics import find_topics

        def tag(batch: pa.RecordBatch) -> pa.Table:
            kept = {name: batch[name] for name in ("platform", "id", "created_at", "position")}
            return table_of(**kept, topics=find_topics(batch["text"], folded=False))

        if foreign := run.total(f"select count(*) from posts where {FOREIGN}")[0]:
            run.notes.append(f"topics: {foreign:,} posts are in another language, and have none")
        tagged = run.derive(
            f"select platform, id, created_at, position, {ENGLISH_TEXT} from posts",
            tag,
            BATCH_POSTS,
        )
        order = f"created_at, {run.by_id('t.id')}, platform, position"
        return Ordered("id::varchar as id, topics", tagged, "t", order, self.top)
