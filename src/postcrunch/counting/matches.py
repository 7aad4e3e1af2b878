"""Which posts match: they are close in time, share a key, and have enough words in common.

Posts are numbered in order of time. The posts that hold a key are then a sorted list, and those
that one post may match by that key are a stretch of it. No pair of posts is ever stored.
"""

from typing import NamedTuple

import numpy as np

from postcrunch.counting.codes import Lists, inverted, running_total
from postcrunch.native import Bools, Int32s, Int64s, helper, kernel
from postcrunch.native.primitives import get, put

WHOLE = 1_000_000  # a similarity is so many millionths
NONE = -1


class Likeness(NamedTuple):
    """Each post's distinct words, ascending, and the least Jaccard index of a match."""

    offsets: Int64s
    words: Int32s
    least: int


ANY_WORDS = Likeness(np.zeros(1, np.int64), np.empty(0, np.int32), 0)


class Acts(NamedTuple):
    keys: Lists  # each post's, distinct
    starts: Int32s  # the posts that are close to post i are from `starts[i]` up to `ends[i]`
    ends: Int32s
    likeness: Likeness = ANY_WORDS

    def holders(self, among: Bools | None = None) -> Lists:
        """For each key, the posts that have it."""
        keys = self.keys if among is None else self.keys.keeping(among[self.keys.owners()])
        return inverted(keys, int(self.keys.values.max(initial=NONE)) + 1)


class Stretches(NamedTuple):
    """Post i has those from `offsets[i]` up to `offsets[i + 1]`: one for each of its keys."""

    offsets: Int64s
    lows: Int32s  # a stretch is `holders[low:high]`
    highs: Int32s
    holders: Int32s

    def sizes(self) -> Int64s:
        """How many candidates each post has."""
        return np.diff(running_total(self.highs - self.lows)[self.offsets])


@kernel
def _find_close(scopes: Int32s, times: Int64s, window: int, starts: Int32s, ends: Int32s) -> int:
    start = end = 0
    for post in range(len(times)):
        scope, time = get(scopes, post), get(times, post)
        while get(scopes, start) != scope or get(times, start) < time - window:
            start += 1
        while end < len(times) and get(scopes, end) == scope and get(times, end) <= time + window:
            end += 1
        put(starts, post, start)
        put(ends, post, end)
    return 0


def close_in_time(scopes: Int32s, times: Int64s, window: int) -> tuple[Int32s, Int32s]:
    """`starts` and `ends`, for posts in order of scope and time. No window leaves its scope."""
    starts, ends = np.empty((2, len(times)), np.int32)
    _find_close(scopes, times, window, starts, ends)
    return starts, ends


def alike_by(words: Lists, least: int) -> tuple[Lists, Likeness]:
    """Keys and a likeness for posts with these distinct words.

    A post's keys are its rarest words: one more than it can lack of any post that it matches. So
    two that match have a key in common, which is the rarest of the words that they share.
    """
    uses = np.bincount(words.values)
    ranks = np.empty(len(uses), np.int32)
    ranks[np.argsort(uses, kind="stable")] = np.arange(len(uses))
    by_word = inverted(Lists(words.offsets, ranks[words.values]), len(ranks))
    ascending, sizes = inverted(by_word, words.size), np.diff(words.offsets)
    rare = np.minimum(sizes * (WHOLE - least) // WHOLE + 1, sizes)
    is_key = np.tile([True, False], len(sizes)).repeat(np.stack([rare, sizes - rare], 1).ravel())
    return Lists(running_total(rare), ascending.values[is_key]), Likeness(*ascending, least)


@helper
def are_alike(one: int, other: int, offsets: Int64s, words: Int32s, least: int) -> bool:
    at, end = get(offsets, one), get(offsets, one + 1)
    to, other_end = get(offsets, other), get(offsets, other + 1)
    # With s shared words of n in both lists, the index is s / (n - s).
    needed = ((end - at + other_end - to) * least + WHOLE + least - 1) // (WHOLE + least)
    while 0 < needed <= min(end - at, other_end - to):
        word, other_word = get(words, at), get(words, to)
        needed -= word == other_word
        at, to = at + (word <= other_word), to + (word >= other_word)
    return needed <= 0


@kernel
def _stretch(
    offsets: Int64s,
    keys: Int32s,
    bounds: Int32s,
    holders: Int32s,
    holders_ends: Int64s,
    cursors: Int64s,
    out: Int32s,
) -> int:
    """For each key of each post, where the key's holders reach the post's bound."""
    for post in range(len(bounds)):
        for at in range(get(offsets, post), get(offsets, post + 1)):
            key = get(keys, at)
            cursor = get(cursors, key)
            while cursor < get(holders_ends, key) and get(holders, cursor) < get(bounds, post):
                cursor += 1
            put(cursors, key, cursor)
            put(out, at, cursor)
    return 0


def stretches_of(acts: Acts, holders: Lists) -> Stretches:
    lows, highs = np.empty((2, len(acts.keys.values)), np.int32)
    firsts, ends = holders.offsets[:-1], holders.offsets[1:]
    for bounds, out in (acts.starts, lows), (acts.ends, highs):
        _stretch(*acts.keys, bounds, holders.values, ends, firsts.copy(), out)
    return Stretches(acts.keys.offsets, lows, highs, holders.values)


@kernel
def _find_first(
    offsets: Int64s,
    lows: Int32s,
    highs: Int32s,
    holders: Int32s,
    word_offsets: Int64s,
    words: Int32s,
    least: int,
    patience: int,
    out: Int32s,
) -> int:
    for post in range(len(out)):
        first, tried = len(out), 0
        for stretch in range(get(offsets, post), get(offsets, post + 1)):
            for at in range(get(lows, stretch), get(highs, stretch)):
                other, tried = get(holders, at), tried + 1
                if other != post and (
                    other >= first
                    or not least
                    or tried > patience
                    or are_alike(post, other, word_offsets, words, least)
                ):
                    first = min(first, other)
                    break
        put(out, post, first if first < len(out) else NONE)
    return 0


def first_matches(stretches: Stretches, likeness: Likeness, patience: int = 1 << 62) -> Int32s:
    """Each post's earliest match, or NONE. After so many candidates, any other will do."""
    found = np.empty(len(stretches.offsets) - 1, np.int32)
    _find_first(*stretches, *likeness, patience, found)
    return found
