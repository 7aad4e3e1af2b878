"""The reports of many handles at once. Every list in them comes from the related-tags counter."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.trends.aliases import Aliases
from postcrunch.analyses.trends.period import UNDATED, Period
from postcrunch.analyses.trends.rows import Rows, Terms, together
from postcrunch.counting import Best, Lists, Scoring, best_companions, inverted
from postcrunch.counting.coder import once_per_list
from postcrunch.counting.counter import ASIDE_BITS
from postcrunch.native import Bools, Int32s, Int64s
from postcrunch.native.arrays import list_offsets, string, table_of, to_arrow, to_lists, to_numpy

ONE = 1 << ASIDE_BITS


def _lists(offsets: Int64s, **fields: pa.Array | np.ndarray) -> pa.Array:
    arrays = [to_arrow(x) if isinstance(x, np.ndarray) else x for x in fields.values()]
    return to_lists(offsets.astype(np.int32), pa.StructArray.from_arrays(arrays, list(fields)))


def _grouped(groups: Int32s, chosen: Bools, count: int) -> Lists:
    """For each group, the chosen rows that are in it."""
    return inverted(Lists(np.arange(len(groups) + 1), groups).keeping(chosen), count)


def _is_own(terms: Terms, owners: Int32s, keys: Terms) -> Bools:
    """For each value, whether it is a key of the report that its list belongs to."""
    found = pc.index_in(terms.names, keys.names)
    valid = to_numpy(found.is_valid())
    if not valid.any():
        return np.zeros(len(terms.lists.values), bool)
    owner_of = np.where(valid, keys.lists.values.take(to_numpy(found) * valid), -1)
    return owner_of.take(terms.lists.values) == owners.take(terms.lists.owners())


def _without(terms: Terms, dropped: Bools) -> Terms:
    return terms._replace(lists=terms.lists.keeping(~dropped)) if dropped.any() else terms


class Reports:
    """Each row belongs to the report that `owners` gives it, and each of `keys` names one.

    `eligible` rows count, if they are in the period or, for what rose, in the one before.
    """

    def __init__(
        self, rows: Rows, owners: Int32s, keys: Terms, eligible: Bools, period: Period, top: int
    ) -> None:
        self.rows, self.owners, self.period, self.top = rows, owners, period, top
        self.count = int(keys.lists.values.max(initial=-1)) + 1
        self.now = eligible & (rows.time >= period.start) & (rows.time < period.end)
        self.earlier = eligible & (rows.time >= period.before) & (rows.time < period.start)
        self.members = _grouped(owners, self.now, self.count)
        self.weights = ONE + rows.repost.astype(np.int64)
        # A brand's own name is not one of its topics or words, nor mentioned along with it.
        self.people = _without(rows.people, _is_own(rows.people, owners, keys))
        topic_owners = owners.take(rows.topics.lists.owners())
        self.words = _without(rows.words, _is_own(rows.words, topic_owners, keys))
        own = _is_own(rows.topics, owners, keys)
        self.topics, self.spots = _without(rows.topics, own), np.flatnonzero(~own)

    def _best(self, terms: Terms, top: int) -> Best:
        return best_companions(
            self.members, terms.lists, len(terms.names), top, weights=self.weights
        )

    def _entries(self, terms: Terms, best: Best) -> tuple[Int32s, Int32s, Bools]:
        """For each value in `terms`: its row, its entry in `best`, and whether it counts there."""
        rows, size = terms.lists.owners(), max(len(terms.names), 1)
        wanted = best.codes.owners().astype(np.int64) * size + best.codes.values
        held = self.owners.take(rows).astype(np.int64) * size + terms.lists.values
        found = pc.index_in(to_arrow(held), to_arrow(wanted))
        return rows, to_numpy(found), to_numpy(found.is_valid()) & self.now.take(rows)

    def post_words(self) -> Lists:
        """All the cloud words of each row, once each: a hashtag has no words of its own."""
        offsets = self.words.lists.offsets.take(self.rows.topics.lists.offsets)
        words = Lists(offsets, self.words.lists.values)
        return words.keeping(once_per_list(offsets, words.values))  # type: ignore[arg-type]

    def _clouds(self, terms: Terms, key: str) -> pa.Array:
        best = self._best(terms, self.top)
        rows, entries, counted = self._entries(terms, best)
        uses = _grouped(entries, counted, len(best.counts))
        if terms is self.topics:
            groups = uses._replace(values=self.spots.take(uses.values).astype(np.int32))
            items, weights = self.words.lists, self.weights.take(self.rows.topics.lists.owners())
        else:
            groups = uses._replace(values=rows.take(uses.values))
            items, weights = self.post_words(), self.weights
        words = best_companions(groups, items, len(self.words.names), self.top, weights=weights)
        return self._listed(best, terms, key, words=self._listed(words, self.words, "word"))

    def _listed(self, best: Best, terms: Terms, key: str, **more: pa.Array) -> pa.Array:
        names = {key: terms.names.take(to_arrow(best.codes.values))}
        return _lists(best.codes.offsets, **names, posts=best.counts, reposts=best.asides, **more)

    def _persons(self, terms: Terms, aliases: Aliases) -> pa.Array:
        best = self._best(terms, self.top)
        keys = terms.names.take(to_arrow(best.codes.values))
        fields = {"handle": aliases.handles_of(keys), "person": aliases.persons_of(keys)}
        return _lists(best.codes.offsets, **fields, posts=best.counts, reposts=best.asides)

    def _rising(self, terms: Terms, key: str) -> pa.Array:
        # With no posts before, nothing can be said to have risen.
        has_past = np.bincount(self.owners[self.earlier], minlength=self.count) > 0
        compared = (self.now | self.earlier) & has_past.take(self.owners)
        groups, weights = _grouped(self.owners, compared, self.count), np.where(self.now, ONE, 1)
        best = best_companions(
            groups,
            terms.lists,
            len(terms.names),
            self.top,
            weights=weights,
            scoring=Scoring("rise"),
        )
        rows, entries, counted = self._entries(terms, best)
        reposts = np.bincount(
            entries[counted & self.rows.repost.take(rows)], minlength=len(best.counts)
        )
        return self._listed(best._replace(asides=reposts), terms, key, before=to_arrow(best.asides))

    def _days(self) -> pa.Array:
        dated = self.now & (self.rows.time > UNDATED)
        codes, names = self.period.days(self.rows.time[dated])
        days = Terms(Lists(np.append(0, np.cumsum(dated)), codes), names)
        best = self._best(days, 0)
        order = np.lexsort((best.codes.values, best.codes.owners()))
        in_order = best.codes._replace(values=best.codes.values[order])
        return self._listed(
            best._replace(codes=in_order, counts=best.counts[order], asides=best.asides[order]),
            days,
            "day",
        )

    def table(self, names: pa.Array, aliases: Aliases, workers: int = 1) -> pa.Table:
        def total(chosen: Bools) -> pa.Array:
            return to_arrow(np.bincount(self.owners[chosen], minlength=self.count))

        period, authors = self.period, self.rows.author
        unsigned = (np.diff(list_offsets(authors.names)) == 0).take(authors.lists.values)
        lists = together(
            workers,
            topics=lambda: self._clouds(self.topics, "topic"),
            hashtags=lambda: self._clouds(self.rows.tags, "tag"),
            mentioned_by=lambda: self._persons(_without(authors, unsigned), aliases),
            mentioned_with=lambda: self._persons(self.people, aliases),
            rising_topics=lambda: self._rising(self.topics, "topic"),
            rising_hashtags=lambda: self._rising(self.rows.tags, "tag"),
            days=self._days,
        )
        return table_of(
            handle=names,
            since=pa.repeat(string(period.spelled(period.start)), self.count),
            until=pa.repeat(string(period.spelled(period.end)), self.count),
            posts=total(self.now),
            reposts=total(self.now & self.rows.repost),
            posts_before=total(self.earlier),
            other_language=total(self.now & self.rows.is_foreign),
            **lists,
        )
