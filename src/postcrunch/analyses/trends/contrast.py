"""The terms that are in a larger share of one set of posts than of the rest of its pool.

What rises is a period against the one before, and what sets a brand apart is it against the
others. docs/trends.md has the method.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from postcrunch.analyses.trends.rows import Rows, Terms
from postcrunch.analyses.trends.significance import FALSE_DISCOVERIES, discoveries, fisher
from postcrunch.counting import Lists, Scoring, best_companions, grouped
from postcrunch.counting.coder import distinct_numbers
from postcrunch.counting.codes import running_total, tally
from postcrunch.counting.counter import Doubles
from postcrunch.native import Bools, Int32s, Int64s, kernel
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.native.primitives import get, put
from postcrunch.stopping import check_running

FEWEST_POSTS = 5  # of a pool, for a term to be tested
LEAST_GROWTH = 1.2
POSTS_A_VOICE = 10


class Sets(NamedTuple):
    """The first so many sets are `reported` on. Any others are only there to be compared with."""

    of_rows: Int32s
    chosen: Bools  # the rows that are in any
    pools: Int32s  # of each set
    reported: int


class Contrast(NamedTuple):
    """Each set's codes, by the gain in share. The rest of its pool are the others."""

    codes: Lists
    posts: Int64s
    others: Int64s
    share: Doubles
    others_share: Doubles
    chance: Doubles
    totals: Int64s  # of each set's codes, before `top`


def _pairs(firsts: Int32s, seconds: Int32s) -> Int64s:
    return firsts.astype(np.int64) << 32 | seconds


def _found(wanted: Int64s, known: Int64s) -> tuple[Int32s, Bools]:
    """Where each is among the known, if it is."""
    places = pc.index_in(to_arrow(wanted), to_arrow(known))
    return to_numpy(places), to_numpy(places.is_valid())


def contrast(
    rows: Rows,
    terms: Terms,
    sets: Sets,
    may_speak: Bools,
    is_own: Callable[[Int32s, Int32s], Bools],
    top: int,
) -> Contrast:
    """`may_speak` are the rows that could have a term. `is_own` takes sets and codes."""
    if not sets.chosen.any():
        nothing, shares = np.empty(0, np.int64), np.empty(0)
        lists = Lists(np.zeros(sets.reported + 1, np.int64), np.empty(0, np.int32))
        return Contrast(
            lists, nothing, nothing, shares, shares, shares, np.zeros(sets.reported, int)
        )
    pool_of, pools, size = sets.pools, int(sets.pools.max(initial=-1)) + 1, len(terms.names)
    pool_rows = grouped(pool_of[sets.of_rows], pools, sets.chosen)
    set_rows = grouped(sets.of_rows, sets.reported, sets.chosen & (sets.of_rows < sets.reported))
    pooled = best_companions(pool_rows, terms.lists, size, 0, scoring=Scoring(least=FEWEST_POSTS))
    check_running()
    each = best_companions(set_rows, terms.lists, size, 0, scoring=Scoring(least=2))

    owners, codes = each.codes.owners(), each.codes.values
    tested = _pairs(pooled.codes.owners(), pooled.codes.values)
    places, is_tested = _found(_pairs(pool_of.take(owners), codes), tested)
    owners, codes, posts = owners[is_tested], codes[is_tested], each.counts[is_tested]
    others = pooled.counts.take(places[is_tested]) - posts
    sizes = np.diff(set_rows.offsets).take(owners)
    others_sizes = np.diff(pool_rows.offsets).take(pool_of.take(owners)) - sizes
    share, others_share = posts / sizes, others / np.maximum(others_sizes, 1)

    chance = np.ones(len(posts))
    at = np.flatnonzero(share >= LEAST_GROWTH * others_share)
    chance[at] = fisher(posts[at], sizes[at], others[at], others_sizes[at])
    at = np.flatnonzero(chance <= FALSE_DISCOVERIES)
    at, families = at[~is_own(owners[at], codes[at])], np.diff(pooled.codes.offsets).take(pool_of)
    # The second test is the dear one, and can only take discoveries away.
    if len(at := at[discoveries(chance[at], owners[at], families)]):
        check_running()
        speaking = sets._replace(chosen=sets.chosen & may_speak & ~rows.repost)
        by_voices = _Voices(rows, speaking).chances(terms, owners[at], codes[at])
        chance[at] = np.maximum(chance[at], by_voices)
    at = at[discoveries(chance[at], owners[at], families)]

    totals = np.bincount(owners[at], minlength=sets.reported)
    at = at[np.lexsort((codes[at], (others_share - share)[at], owners[at]))]
    at = at[np.arange(len(at)) - np.searchsorted(owners[at], owners[at]) < (top or len(at))]
    listed = Lists(running_total(np.bincount(owners[at], minlength=sets.reported)), codes[at])
    return Contrast(listed, posts[at], others[at], share[at], others_share[at], chance[at], totals)


class _Voices:
    """The same test with accounts for posts, so that no one account or post can make a trend.

    A speaker is an account within a set, or a post with no author. It has one voice, or more
    where a few accounts write all the posts: they would each use every term sooner or later.
    """

    def __init__(self, rows: Rows, sets: Sets) -> None:
        self._sets, members = sets, grouped(sets.of_rows, len(sets.pools), sets.chosen)
        self._speakers, firsts = np.empty(len(sets.chosen), np.int32), members.offsets.copy()
        posts, latest = (
            np.zeros(len(members.values), np.int32),
            np.zeros(len(rows.author.names), np.int32),
        )
        authors = rows.author.lists.values, rows.nobody
        posts = posts[: _number_speakers(*members, *authors, latest, self._speakers, posts, firsts)]
        self._set_of = np.repeat(np.arange(members.size, dtype=np.int32), np.diff(firsts))
        pools = sets.pools.take(self._set_of)
        ends = running_total(np.bincount(pools))
        middle = (ends[:-1] + ends[1:] - 1) // 2
        median = np.sort(_pairs(pools, posts)).take(middle.take(pools)) & 0xFFFFFFFF
        self._voices = np.minimum(posts, -(-median // POSTS_A_VOICE))

    def chances(self, terms: Terms, owners: Int32s, codes: Int32s) -> Doubles:
        """For each of these sets, with its code."""
        sets, pools = self._sets, self._sets.pools.take(owners)
        is_wanted = np.zeros(len(terms.names), bool)
        is_wanted[codes] = True
        used = np.flatnonzero(is_wanted[terms.lists.values])
        holders = np.searchsorted(terms.lists.offsets, used, "right") - 1
        speaks = sets.chosen.take(holders)
        said = _pairs(self._speakers.take(holders[speaks]), terms.lists.values.take(used[speaks]))
        numbers, keys = distinct_numbers(said)
        speakers, spoken = keys >> 32, keys.astype(np.int32)
        voices = np.minimum(np.bincount(numbers), self._voices.take(speakers))

        def within(of_speakers: Int32s, wanted: Int32s) -> tuple[Int64s, Int64s]:
            """The voices for each code in its wanted set or pool, and all the voices there."""
            numbers, distinct = distinct_numbers(_pairs(wanted, codes))
            places, found = _found(_pairs(of_speakers.take(speakers), spoken), distinct)
            totals = tally(of_speakers, len(sets.pools), self._voices)
            return tally(places[found], len(distinct), voices[found])[numbers], totals[wanted]

        ours, our_size = within(self._set_of, owners)
        pooled, pool_size = within(sets.pools.take(self._set_of), pools)
        return fisher(ours, our_size, pooled - ours, pool_size - our_size)


@kernel
def _number_speakers(
    offsets: Int64s,
    members: Int32s,
    authors: Int32s,
    nobody: int,
    latest: Int32s,
    speakers: Int32s,
    posts: Int32s,
    firsts: Int64s,
) -> int:
    """Set by set, from `firsts`. `latest` has each author's last number and 1. Gives the count."""
    count = 0
    for number in range(len(offsets) - 1):
        for at in range(get(offsets, number), get(offsets, number + 1)):
            row = get(members, at)
            author = get(authors, row)
            is_new = (get(latest, author) <= get(firsts, number)) | (author == nobody)
            count += is_new
            speaker = count - 1 if is_new else get(latest, author) - 1
            put(latest, author, speaker + 1)
            put(speakers, row, speaker)
            put(posts, speaker, get(posts, speaker) + 1)
        put(firsts, number + 1, count)
    return count
