"""The reports of many subjects at once. Every list in them comes from the related-tags counter."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends.aliases import Aliases
from postcrunch.analyses.trends.contrast import Sets, contrast
from postcrunch.analyses.trends.coverage import Coverage
from postcrunch.analyses.trends.own import Keys, Own, without
from postcrunch.analyses.trends.period import UNDATED, Period
from postcrunch.analyses.trends.portraits import Portraits, uses_of
from postcrunch.analyses.trends.rows import Rows, Terms
from postcrunch.counting import Best, Lists, best_companions, grouped
from postcrunch.counting.coder import once_per_list
from postcrunch.counting.codes import tally
from postcrunch.counting.counter import ASIDE_BITS
from postcrunch.model.tones import TONES
from postcrunch.native import Bools, Int32s, Int64s
from postcrunch.native.arrays import string, table_of, to_arrow, to_lists
from postcrunch.sources.threads import together

ONE = 1 << ASIDE_BITS
Column: TypeAlias = pa.Array | np.ndarray


class Subjects(NamedTuple):
    """Each row belongs to the report that `owners` gives it.

    `eligible` rows count, if they are in the period or, for what rose, in the one before.
    """

    rows: Rows
    owners: Int32s
    eligible: Bools
    own: Own


def _lists(offsets: Int64s, **fields: Column) -> pa.Array:
    arrays = [to_arrow(x) if isinstance(x, np.ndarray) else x for x in fields.values()]
    return to_lists(offsets.astype(np.int32), pa.StructArray.from_arrays(arrays, list(fields)))


def _named(terms: Terms, codes: Lists, key: str) -> dict[str, pa.Array]:
    return {key: terms.names.take(to_arrow(codes.values))}


class Reports:
    def __init__(self, subjects: Subjects, period: Period, top: int, workers: int = 1) -> None:
        rows, owners, eligible, own = subjects
        self.rows, self.owners, self.own, self.count = rows, owners, own, own.size
        self.period, self.top, self._workers = period, top, workers
        # For a page: how many entries a list, or each of its clouds, has before `top`.
        self._sizes: dict[str, Int64s] = {}  # for each subject
        self._cloud_sizes: dict[str, tuple[Int64s, Int64s]] = {}  # with each subject's offset
        self.now = eligible & (rows.time >= period.start) & (rows.time < period.end)
        self.earlier = eligible & (rows.time >= period.before) & (rows.time < period.start)
        made = together(
            workers,
            words=self._words,
            topics=self._topics,
            members=lambda: grouped(owners, self.count, self.now),
            people=lambda: without(rows.people, own.people.among(rows.people, owners)),
            tags=lambda: without(rows.tags, own.tags.among(rows.tags, owners)),
        )
        self.members, self.people, self.tags = made["members"], made["people"], made["tags"]
        self._member_weights = self._weights(self.members)
        self.words, self._post_words = made["words"]
        self.topics, self._gaps = made["topics"]
        self._portraits = Portraits(rows, self.topics, self._post_words)

    def _topics(self) -> tuple[Terms, Int64s]:
        """Those that are not the subject's own, and before which of them each own one stood."""
        is_own = self.own.words.among(self.rows.topics, self.owners)
        dropped = np.flatnonzero(is_own)
        return without(self.rows.topics, is_own), dropped - np.arange(len(dropped))

    def _words(self) -> tuple[Terms, Terms]:
        """Each topic's cloud words. And each row's, once each: a hashtag has none."""
        words, topics = self.rows.words, self.rows.topics.lists
        by_row = Lists(words.lists.offsets.take(topics.offsets), words.lists.values)
        is_own = self.own.words.among(each := words._replace(lists=by_row), self.owners)
        each = without(each, is_own)
        return without(words, is_own), without(each, ~once_per_list(*each.lists))

    def _weights(self, rows: Lists) -> Int64s:
        """Each is one post, with its being a repost on the side."""
        return self.rows.repost[rows.values] + np.int64(ONE)

    def sizes(self, subject: int) -> dict[str, Any]:
        """Once the table is made."""
        found: dict[str, Any] = {name: int(x[subject]) for name, x in self._sizes.items()}
        for name, (offsets, sizes) in self._cloud_sizes.items():
            found[f"{name}.words"] = sizes[offsets[subject] : offsets[subject + 1]].tolist()
        return found

    def _best(self, terms: Terms, top: int) -> Best:
        return best_companions(
            self.members, terms.lists, len(terms.names), top, weights=self._member_weights
        )

    def _leading(self, name: str, terms: Terms) -> Best:
        best = self._best(terms, self.top)
        self._sizes[name] = best.totals
        return best

    def _clouds(self, name: str, terms: Terms, key: str) -> pa.Array:
        best = self._leading(name, terms)
        rows, places = uses_of(self.members, terms, best.codes, best.counts)
        if terms is self.topics:
            spots = places.values + self._gaps.searchsorted(places.values, "right")
            groups, items = places._replace(values=spots.astype(np.int32)), self.words.lists
        else:
            groups, items = rows, self._post_words.lists
        weights = self._weights(rows)
        words = best_companions(groups, items, len(self.words.names), self.top, weights=weights)
        self._cloud_sizes[name] = best.codes.offsets, words.totals
        cloud = _named(self.words, words.codes, "word") | {"posts": words.counts}
        cloud_lists = _lists(words.codes.offsets, **cloud, reposts=words.asides)
        return self._entries(terms, best.codes, key, rows, words=cloud_lists)

    def _entries(
        self, terms: Terms, codes: Lists, key: str, rows: Lists, **more: Column
    ) -> pa.Array:
        """`rows` are each entry's."""
        portrait = self._portraits.of(rows)
        counts = {"posts": np.diff(rows.offsets), "reposts": portrait.pop("reposts")}
        return _lists(codes.offsets, **_named(terms, codes, key), **counts, **more, **portrait)

    def _persons(self, name: str, terms: Terms, aliases: Aliases) -> pa.Array:
        best = self._leading(name, terms)
        keys = terms.names.take(to_arrow(best.codes.values))
        fields = {"handle": aliases.handles_of(keys), "person": aliases.persons_of(keys)}
        return _lists(best.codes.offsets, **fields, posts=best.counts, reposts=best.asides)

    def _standing_out(
        self, name: str, key: str, sets: Sets, is_own: Callable[..., Bools], others: str
    ) -> pa.Array:
        """A subject's own words stay in the count, for they may be another's topics."""
        is_topic, rows = key == "topic", self.rows
        terms = rows.topics if is_topic else rows.tags
        may_speak = ~(rows.is_foreign & is_topic)
        is_own = functools.partial(is_own, names=terms.names)
        found = contrast(rows, terms, sets, may_speak, is_own, self.top)
        self._sizes[name] = found.totals
        more = {others: found.others, "share": found.share, f"share_{others}": found.others_share}
        uses = uses_of(self.members, terms, found.codes, found.posts)
        return self._entries(terms, found.codes, key, uses.rows, **more, p_value=found.chance)

    def _rising(self, name: str, key: str, own: Keys, is_compared: Bools) -> pa.Array:
        chosen = (self.now | self.earlier) & is_compared[self.owners]
        of_rows = self.owners + np.int32(self.count) * self.earlier
        pools = np.tile(np.arange(self.count, dtype=np.int32), 2)
        sets = Sets(of_rows, chosen, pools, self.count)
        return self._standing_out(name, key, sets, own.hold, "before")

    def _days(self) -> pa.Array:
        dated = self.now & (self.rows.time > UNDATED)
        codes, names = self.period.days(self.rows.time[dated])
        days = Terms(Lists(np.append(0, np.cumsum(dated)), codes), names)
        best = self._best(days, 0)
        order = np.lexsort((best.codes.values, best.codes.owners()))
        in_order = best.codes._replace(values=best.codes.values[order])
        uses = uses_of(self.members, days, in_order, best.counts[order])
        return self._entries(days, in_order, "day", uses.rows)

    def _total(self, chosen: Bools) -> Int64s:
        if self.count == 1:
            return np.array([np.count_nonzero(chosen)], np.int64)
        return tally(self.owners[chosen], self.count)

    def table(self, handles: pa.Array, aliases: Aliases, coverage: Coverage) -> pa.Table:
        period, rows, before = self.period, self.rows, self._total(self.earlier)
        posts, portraits = np.diff(self.members.offsets), self._portraits
        is_compared = coverage.compares(posts, before)
        makers: dict[str, Callable[[str], pa.Array]] = {
            "topics": lambda x: self._clouds(x, self.topics, "topic"),
            "hashtags": lambda x: self._clouds(x, self.tags, "tag"),
            "mentioned_by": lambda x: self._persons(
                x, without(rows.author, ~rows.is_signed()), aliases
            ),
            "mentioned_with": lambda x: self._persons(x, self.people, aliases),
            "rising_topics": lambda x: self._rising(x, "topic", self.own.words, is_compared),
            "rising_hashtags": lambda x: self._rising(x, "tag", self.own.tags, is_compared),
        }
        jobs = {name: functools.partial(make, name) for name, make in makers.items()}
        lists = together(
            self._workers, whole=lambda: portraits.of(self.members), **jobs, days=self._days
        )
        self._sizes["unsigned"] = self._total(self.now & ~rows.is_signed())
        whole = lists.pop("whole")
        tones_before = (self._total(self.earlier & (rows.tone == x)) for x in range(len(TONES)))
        return table_of(
            handle=handles,
            since=pa.repeat(string(period.spelled(period.start)), self.count),
            until=pa.repeat(string(period.spelled(period.end)), self.count),
            posts=to_arrow(posts),
            reposts=whole.pop("reposts"),
            posts_before=to_arrow(before),
            other_language=to_arrow(self._total(self.now & rows.is_foreign)),
            **lists,
            **whole,
            **{f"{x}_before": to_arrow(y) for x, y in zip(TONES, tones_before, strict=True)},
            **coverage.fields(posts, before),
        )

    def side_by_side(self, is_named: Callable[..., Bools]) -> dict[str, pa.Array]:
        """The fields that weigh each report against the others. See `Keys.hold` for `is_named`."""

        def share(chosen: Bools) -> pa.Array:
            posts = self._total(chosen)
            return to_arrow(posts / max(posts.sum(), 1), np.full(self.count, posts.any()))

        def is_own(owners: Int32s, codes: Int32s, names: pa.Array) -> Bools:
            return self.own.words.hold(owners, codes, names) | is_named(owners, codes, names)

        sets = Sets(self.owners, self.now, np.zeros(self.count, np.int32), self.count)
        return {
            "share_of_voice": share(self.now),
            "share_of_voice_before": share(self.earlier),
            "distinctive_topics": self._standing_out(
                "distinctive_topics", "topic", sets, is_own, "elsewhere"
            ),
        }
