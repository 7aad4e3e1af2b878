"""Each post's tone, or how well the tones agree with the user's own labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from postcrunch.analyses import agreement
from postcrunch.analyses.base import POSTS, Ranking, Result, Top, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.originals import IS_REPOST
from postcrunch.analyses.post_counts import count_posts
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError, LimitError
from postcrunch.model import fields, kept, tones
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option
from postcrunch.output.notes import Note
from postcrunch.output.readable import amount

MOST_LABELS = 1000
POST_ROLES = roles_of(id="author_id", handle="author_handle", text="text")


@dataclass(frozen=True, kw_only=True)
class Sentiment(Counting, Ranking):
    """A post in another language than English has none. The score runs from -1 to 1.

    Example: postcrunch sentiment tweets.jsonl --out tones.csv

    >>> tweets.sentiment(top=1, lang="en")["tone"].to_pylist()
    ['positive']
    """

    positional, roles = (), roles_of(id="id", harmless="platform tone label") | POST_ROLES
    top: Top = 0
    most: Annotated[
        Literal["negative", "positive"] | None,
        Option("List the posts of this tone but reposts, the strongest first.", in_report=False),
    ] = None
    check: Annotated[
        str | None,
        Option("Compare with the labels in this column of yours.", "COLUMN", in_report=False),
    ] = None
    label: Annotated[
        Mapping[str, str],
        Option("What your labels mean, as in negative=1,2.", "TONE=A,B", in_report=False),
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.check is not None and not 0 < len(self.check.strip()) <= 200:
            raise InputError("--check takes the name of a column")
        if self.most and self.check:
            raise InputError("give either --most or --check")
        if self.label and self.check is None:
            raise InputError("--label goes with --check")
        agreement.stated_meanings(self.label)  # a mistake is refused before the sources are read

    def relies_on(self) -> list[fields.Field]:
        return [] if self.check else [fields.TONE]

    def why_empty(self) -> str | Note:
        return f"no post but reposts has a {self.most} tone" if self.most else super().why_empty()

    def unused_roles(self) -> Collection[str]:
        return () if self.most else POST_ROLES

    def needs(self) -> Needs:
        if self.check:
            return of_posts(tones.TONE, kept.KEPT + self.check)
        more = ("kind", "text", "author_id", "author_handle") if self.most else ()
        return of_posts(*tones.COLUMNS, "created_at", FINGERPRINT, *more)

    def answer(self, db: Tables) -> Result:
        if self.check:
            return self._checked(db, self.check)
        order = f"created_at, {db.by_id('p.id')}, platform, {FINGERPRINT}"
        columns = "platform, id::varchar as id, tone, tone_score"
        if self.most:
            posts, count = self._strongest(db)
            columns += ", created_at, author_id::varchar as author_id, author_handle, text"
            listed = Ordered(columns, posts, "p", f"abs(tone_score) desc, {order}", self.top)
            return Result(listed, ranked=count)
        each = ", ".join(f"count(*) filter (tone = '{x}')" for x in tones.TONES)
        lacking, *counts = db.total(f"select count(*) filter (tone is null), {each} from posts")
        fact = f"no tone for {amount(lacking, 'post')}, with no text in English"
        note = Note(fact, command=self.name)
        listed = Ordered(columns, "posts", "p", order, self.top)
        by_tone = dict(zip(tones.TONES, counts, strict=True))
        return Result(listed, [note][:lacking], ranked=lacking + sum(counts), asides=by_tone)

    def _strongest(self, db: Tables) -> tuple[str, int]:
        """No fewer posts than the `top` of the tone, and how many there are in all."""
        scores = count_posts(db, f"(from posts where not ({IS_REPOST}))", "tone, tone_score")
        own = db.broadcast(f"from {scores} where tone = '{self.most}'")
        count, weakest = 0, 0.0
        for score, posts in db.rows(f"select abs(tone_score), posts from {own} order by 1 desc"):
            weakest = weakest if 0 < self.top <= count else score
            count += posts
        strength = "-tone_score" if self.most == "negative" else "tone_score"
        strong = db.few_posts(f"{strength} >= '{weakest}'::double")
        return f"(from {strong} where tone = '{self.most}' and not ({IS_REPOST}))", count

    def _checked(self, db: Tables, column: str) -> Result:
        label = f"nullif(trim({kept.inside(column)}::varchar), '')"
        labels = db.memo(("labels", column), lambda: _labels(db, label, column), of_all_groups=True)
        counts = db.aggregate("posts", f"{label} as label, tone", posts=POSTS)
        return agreement.compared(
            db.rows(f"from {db.broadcast(f'from {counts}')}"), labels, self.label
        )


def _labels(db: Tables, label: str, column: str) -> list[str]:
    """Those of all groups, so that a label means the same in each."""
    some = f"select distinct {label} as x from ungrouped where x not null limit {MOST_LABELS + 1}"
    labels = [x for (x,) in db.rows(f"select distinct x from {db.broadcast(some)}")]
    if len(labels) > MOST_LABELS:
        raise LimitError(f'--check: "{column}" has over {MOST_LABELS:,} different labels')
    return labels
