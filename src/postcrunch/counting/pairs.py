"""For two accounts, how many of the source's posts match some post of the target.

One source is counted at a time. To reach a count of m, a target must match one of the source's
posts other than the m - 1 that have the most candidates. Those, the viral ones, are therefore only
asked about the targets that the others have found.
"""

import itertools
import threading
from typing import NamedTuple

import numpy as np

from postcrunch.counting.codes import Lists, grouped, running_total, tally
from postcrunch.counting.matches import NONE, WHOLE, Acts, are_alike, stretches_of
from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import pooled
from postcrunch.native.primitives import get, put

LOOKUP_STEPS = 8  # to ask whether one account is in a stretch, against 1 for a step along it
COUNT, MATCHED, SLOT = range(3)  # of a target: its count so far, and the post that last added to it


class Pairs(NamedTuple):
    sources: Int32s
    targets: Int32s
    counts: Int32s

    def best(self, top: int) -> "Pairs":
        """The first so many by count, source and target, in no order; or with 0, all."""
        if not 0 < top < len(self.counts):
            return self
        least = len(each := np.bincount(self.counts)) - 1 - each[::-1].cumsum().searchsorted(top)
        above, tied = np.flatnonzero(self.counts > least), np.flatnonzero(self.counts == least)
        room, sources = top - len(above), self.sources[tied]  # which ascend
        tied = tied[: sources.searchsorted(sources[room - 1], "right")]
        tied = tied[np.lexsort((self.targets[tied], self.sources[tied]))[:room]]
        return Pairs(*(x[np.concatenate([above, tied])] for x in self))


@kernel
def _mark_repeats(
    offsets: Int64s,
    holders: Int32s,
    accounts: Int32s,
    starts: Int32s,
    ends: Int32s,
    word_offsets: Int64s,
    words: Int32s,
    least: int,
    lasts: Int32s,
    earlier: Int32s,
    is_needed: Bytes,
) -> int:
    """As a target, a post adds nothing between two like it, by its account, whose windows meet."""
    for key in range(len(offsets) - 1):
        for at in range(get(offsets, key), get(offsets, key + 1)):
            post = get(holders, at)
            account = get(accounts, post)
            last, before = get(lasts, account), get(earlier, account)
            is_between = before >= get(offsets, key) and get(starts, post) <= get(
                ends, get(holders, before)
            )
            for other in last, before:
                if least and is_between:
                    is_between = are_alike(post, get(holders, other), word_offsets, words, WHOLE)
            if is_between:
                put(is_needed, last, 0)
            else:
                put(earlier, account, last)
            put(lasts, account, at)
    return 0


def _without_repeats(acts: Acts, accounts: Int32s, count: int) -> Lists:
    """Each key's holders. Else an account that says one thing very often would cost its square."""
    holders, (lasts, earlier) = acts.holders(), np.full((2, count), NONE, np.int32)
    is_needed = np.ones(len(holders.values), np.uint8)
    given = *holders, accounts, acts.starts, acts.ends, *acts.likeness
    _mark_repeats(*given, lasts, earlier, is_needed)
    return holders.keeping(is_needed.view(bool))


@inline
def _first_from(values: Int32s, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if get(values, middle) < wanted else (low, middle)
    return low


@inline
def _is_unmatched(tallies: Int32s, target: int, post: int) -> bool:
    return get(tallies, SLOT * target + MATCHED) != post


@inline
def _add(tallies: Int32s, target: int, post: int) -> None:
    put(tallies, SLOT * target + COUNT, get(tallies, SLOT * target + COUNT) + 1)
    put(tallies, SLOT * target + MATCHED, post)


@kernel
def _count(
    first: int,
    last: int,
    least_count: int,
    post_offsets: Int64s,
    posts: Int32s,
    offsets: Int64s,
    lows: Int32s,
    highs: Int32s,
    holders: Int32s,
    holders_accounts: Int32s,
    place_offsets: Int64s,
    places: Int32s,
    word_offsets: Int64s,
    words: Int32s,
    least: int,
    tallies: Int32s,
    sources: Int32s,
    targets: Int32s,
    counts: Int32s,
) -> int:
    """Returns the number of pairs. A source's candidates wait in `targets`, after those so far."""
    used = 0
    for source in range(first, last):
        found, end = used, get(post_offsets, source + 1)
        for turn in range(get(post_offsets, source), end):
            post, finds_new = get(posts, turn), end - turn >= least_count
            for stretch in range(get(offsets, post), get(offsets, post + 1)):
                low, high = get(lows, stretch), get(highs, stretch)
                if finds_new or high - low < LOOKUP_STEPS * (found - used):
                    for at in range(low, high):
                        target = get(holders_accounts, at)
                        is_new = not get(tallies, SLOT * target + COUNT)
                        if target == source or (is_new and not finds_new):
                            continue
                        if _is_unmatched(tallies, target, post) and (
                            not least
                            or are_alike(post, get(holders, at), word_offsets, words, least)
                        ):
                            _add(tallies, target, post)
                            put(targets, found, target)
                            found += is_new
                    continue
                for candidate in range(used, found):
                    target = get(targets, candidate)
                    stop = get(place_offsets, target + 1)
                    at = _first_from(places, get(place_offsets, target), stop, low)
                    while (
                        at < stop
                        and get(places, at) < high
                        and _is_unmatched(tallies, target, post)
                    ):
                        other, at = get(holders, get(places, at)), at + 1
                        if not least or are_alike(post, other, word_offsets, words, least):
                            _add(tallies, target, post)
        for candidate in range(used, found):
            target = get(targets, candidate)
            put(sources, used, source)
            put(targets, used, target)
            put(counts, used, get(tallies, SLOT * target + COUNT))
            used += get(counts, used) >= least_count
            put(tallies, SLOT * target + COUNT, 0)
    return used


class PairCounter:
    """Accounts are numbered up to `count`. Threads may share one, for different sources."""

    def __init__(self, acts: Acts, accounts: Int32s, count: int, least_count: int) -> None:
        stretches = stretches_of(acts, _without_repeats(acts, accounts, count))
        sizes, holders_accounts = stretches.sizes(), accounts[stretches.holders]
        enough = np.flatnonzero((tally(accounts, count) >= least_count)[accounts])
        posts = np.sort(sizes[enough] << 32 | enough).astype(np.int32)  # which keeps the low half
        offsets, turns = grouped(accounts[posts], count)
        posts = posts[turns]  # by source, and the viral ones last
        places = grouped(holders_accounts, count)
        by_source = least_count, offsets, posts
        self._given = *by_source, *stretches, holders_accounts, *places, *acts.likeness
        self._count, self._own = count, threading.local()

        sizes, viral = sizes[posts], np.maximum(offsets[1:] - (least_count - 1), offsets[:-1])
        before = running_total(sizes)
        self._most_targets = np.minimum(before[viral] - before[offsets[:-1]], count)
        lookups = LOOKUP_STEPS * self._most_targets[accounts[posts]]
        is_viral = np.arange(len(posts)) >= viral[accounts[posts]]
        self._steps = running_total(np.where(is_viral, np.minimum(sizes, lookups), sizes))[offsets]

    @property
    def steps(self) -> int:
        """About how many candidates all the counting will look at."""
        return int(self._steps[-1])

    def shares(self, steps: int) -> list[range]:
        """The sources in runs of about so many steps, which find no more pairs than that."""
        cuts = np.flatnonzero(np.diff(self._steps[:-1] // steps)) + 1
        return [*itertools.starmap(range, itertools.pairwise([0, *cuts.tolist(), self._count]))]

    def pairs(self, sources: range) -> Pairs:
        if not hasattr(self._own, "tallies"):
            self._own.tallies = np.tile(np.array([0, NONE], np.int32), self._count)
        room = int(self._most_targets[sources.start : sources.stop].sum()) + 1
        out = [pooled(room, np.int32) for _ in Pairs._fields]
        found = _count(sources.start, sources.stop, *self._given, self._own.tallies, *out)
        return Pairs(*(x[:found].copy() for x in out))
