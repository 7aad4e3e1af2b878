"""The most used words and phrases, or those that set some posts apart from others."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch.analyses import wording
from postcrunch.analyses.base import Ranking, Result, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.word_counts import (
    COLUMNS,
    IS_NO_NAME,
    most_used,
    set_as_group,
    word_counts,
)
from postcrunch.engine import selection
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.conditions import Condition, all_of
from postcrunch.options.declaration import Option
from postcrunch.options.query import conditions_of
from postcrunch.output.notes import Note
from postcrunch.output.readable import amount


@dataclass(frozen=True, kw_only=True)
class Words(Counting, Ranking):
    """A word counts once for each post. Links, mentions, numbers and stop words are left out.

    Example: postcrunch words tweets.jsonl --ngram 2 --query is:reply --against is:original

    >>> tweets.words(top=1, ngram=2).to_pylist()
    [{'word': '5 minutes', 'posts': 183}]
    """

    roles, groups_at_once = roles_of(text="word"), True
    ngram: Annotated[
        int, Option("Count phrases of so many words.", "N", least=1, most=wording.LONGEST_PHRASE)
    ] = 1
    against: Annotated[
        str | None,
        Option(
            "Rank by what sets the posts apart from those of this query, which --query does "
            "not limit.",
            "QUERY",
            example="is:reply",
        ),
    ] = None
    keep_stop_words: Annotated[bool, Option("Count stop words and numbers too.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._against()

    def _against(self) -> list[Condition]:
        return [] if self.against is None else [all_of(conditions_of(self.against, "--against"))]

    @property
    def looks_past_query(self) -> bool:
        return self.against is not None

    def relies_on(self) -> list[fields.Field]:
        return [fields.TEXT, *(y for x in self._against() for y in x.relies_on)]

    def why_empty(self) -> str | Note:
        if self.against is not None:
            fact = "no word is in a larger share of these posts than of the others"
            return Note(fact, "change --against")
        return "the posts have only stop words, links and mentions, or too few words"

    def needs(self) -> Needs:
        return combined(of_posts(*COLUMNS), selection.needs_of(self._against()))

    def answer(self, db: Tables) -> Result:
        if self.against is None:
            rows, size = most_used(db, self.top, self.ngram, self.keep_stop_words)
            return Result(db.first(rows, "posts desc, word", self.top), ranked=size)
        counts = f"(from {self._counts(db, 'posts', GROUP * db.by_group)} where {IS_NO_NAME})"
        [against] = self._against()
        others = selection.posts_of_any_query(db, against)
        against_size = db.count(others)
        sizes = f"(select 0 as set, {db.count('posts')} as size)"
        if db.by_group:
            each = db.broadcast(f"select {GROUP} as set, count(*) as size from posts group by 1")
            sizes = f"(select set, sum(size) as size from {each} group by all)"
        both = f"""(
            select set, word, a.posts, size, coalesce(b.posts, 0) as against_posts,
                {against_size} as against_size
            from {counts} a join {sizes} using (set)
            left join (select word, posts from {self._counts(db, others)}) b using (word))"""
        shown = f"{set_as_group(db)}word, posts, against_posts, log_ratio, g2"
        rows, size = sized(db, f"(select {shown} from {wording.keyness(both)})")
        test = selection.test_of(db, against)
        once = "distinct position" if db.by_group else "*"
        [shared] = db.total(f"select count({once}) from posts where {test}")
        both = f", and {shared:,} of them count on both sides" * bool(shared)
        note = Note(
            f"the other side has {amount(against_size, 'post')}{both}",
            line=f"--against chooses {against_size:,} posts{both}",
        )
        return Result(db.first(rows, "g2 desc, word", self.top), [note], ranked=size)

    def _counts(self, db: Tables, posts: str, sets: str = "") -> str:
        return word_counts(db, posts, sets, self.ngram, self.keep_stop_words)
