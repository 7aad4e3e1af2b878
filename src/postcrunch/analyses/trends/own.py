"""A subject's own words, tags and accounts, which say nothing about it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.trends.rows import Terms
from postcrunch.counting.codes import running_total
from postcrunch.model.terms import PREFIX
from postcrunch.native import Bools, Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.arrays import string, string_buffers, strings, to_arrow
from postcrunch.native.primitives import get, put
from postcrunch.text.characters import lower_case

_SIGNS = " -_*@"  # a key of nothing else would match any word
BLANK, HYPHEN, UNDERSCORE, STAR, AT = _SIGNS.encode()
AS_SPELLED, AS_WORDS = range(2)
FEWEST_BEGUN = 3  # letters of a name's later word, where a handle stops short in it
MOST_OF, TENTHS = 7, 10  # a name that spells so much of a handle's start is that handle
# What a brand adds to its name for the handle of its service desk.
_DESK = "^ask_?(.{3,})$|^(.{3,}?)_?(?:support|helps?|cares|assist|official)$"


class Keys(NamedTuple):
    """Some strings for each report. One that ends with a star is a prefix."""

    offsets: Int64s
    names: pa.Array
    rule: int

    @classmethod
    def of(cls, each: Sequence[Iterable[str]], rule: int) -> "Keys":
        blank = _SIGNS if rule == AS_WORDS else PREFIX
        lists = [sorted({x for x in keys if x.strip(blank)}) for keys in each]
        sizes = np.array(list(map(len, lists)), np.int64)
        return cls(running_total(sizes), strings(x for keys in lists for x in keys), rule)

    def hold(self, owners: Int32s, codes: Int32s, names: pa.Array) -> Bools:
        """For each of the codes, whether its name is among the keys of its owner's report."""
        verdicts, out = np.zeros(len(names), np.int32), np.empty(len(codes), np.uint8)
        offsets, data = string_buffers(names)
        keys = self.offsets, *string_buffers(self.names), self.rule
        _mark_own(owners, codes, offsets, data, *keys, verdicts, out)
        return out.view(bool)

    def among(self, terms: Terms, owners: Int32s) -> Bools:
        """For each value of the lists, which have these owners."""
        lists, is_alone = terms.lists, len(self.offsets) == 2
        owners = np.zeros(len(lists.values), np.int32) if is_alone else owners.take(lists.owners())
        return self.hold(owners, lists.values, terms.names)


class Own(NamedTuple):
    words: Keys
    tags: Keys
    people: Keys

    @classmethod
    def of_each(cls, handles: pa.Array) -> "Own":
        """A report for each handle: as `of`, with no Python for each."""
        each = np.arange(len(handles) + 1)
        words, tags = (
            Keys(2 * each, _as_words(handles), AS_WORDS),
            Keys(0 * each, handles, AS_SPELLED),
        )
        return cls(words, tags, Keys(each, handles, AS_SPELLED))

    @classmethod
    def of(cls, subjects: Sequence[frozenset[str]]) -> "Own":
        """Each subject is what a `Condition` seeks: words, #tags and @accounts."""
        tags = ([x.lstrip("#").replace(" ", "") for x in one if x[0] != "@"] for one in subjects)
        people = ([x.lstrip("@") for x in one if x[0] != "#"] for one in subjects)
        return cls(
            Keys.of(list(map(_words_of, subjects)), AS_WORDS),
            Keys.of(list(tags), AS_SPELLED),
            Keys.of(list(people), AS_SPELLED),
        )

    @property
    def size(self) -> int:
        return len(self.words.offsets) - 1


def _as_words(handles: pa.Array) -> pa.Array:
    """Two keys for each handle, which start with an @: its own, and its brand's."""
    both = pa.concat_arrays([handles, pc.replace_substring_regex(handles, _DESK, r"\1\2")])
    in_pairs = both.take(to_arrow(np.arange(len(both)).reshape(2, -1).T.ravel()))
    return pc.binary_join_element_wise(string("@"), in_pairs, string(""))


def _words_of(sought: frozenset[str]) -> list[str]:
    """A topic is in the singular, and may be only a part of a phrase."""
    words = [lower_case(word) for x in sought if x[0] != "@" for word in x.lstrip("#").split()]
    names = _as_words(strings(x[1:] for x in sought if x[0] == "@")).to_pylist()
    if not words:
        return names
    from postcrunch.text.topics import singulars_of

    return [*names, *words, *singulars_of([x for x in words if not x.endswith(PREFIX)])]


def without(terms: Terms, dropped: Bools) -> Terms:
    return terms._replace(lists=terms.lists.keeping(~dropped)) if dropped.any() else terms


@inline
def _is_gap(byte: int) -> bool:
    return byte in (BLANK, HYPHEN, UNDERSCORE)


@inline
def _spelled_end(name: Bytes, at: int, end: int, key: Bytes, step: int, last: int) -> int:
    """`end` if the name is the key, and otherwise 0."""
    while at < end and step < last and get(name, at) == get(key, step):
        at, step = at + 1, step + 1
    is_prefix = step == last - 1 and get(key, step) == STAR
    return end if is_prefix or (at == end and step == last) else 0


@inline
def _words_end(name: Bytes, at: int, end: int, key: Bytes, step: int, last: int) -> int:
    """Where the words that spell the key end, whatever their gaps, or 0.

    Words may go on past a handle, as "example airlines" past @exampleair, or stop short of its
    end, as "example" does.
    """
    is_handle, is_prefix, begun = get(key, step) == AT, get(key, last - 1) == STAR, -1
    step += is_handle
    for place in range(step, last - is_prefix):
        if _is_gap(get(key, place)):
            continue
        while at < end and _is_gap(get(name, at)):
            at, begun = at + 1, 0
        if at == end:
            return end if is_handle and TENTHS * (place - step) >= MOST_OF * (last - step) else 0
        if get(name, at) != get(key, place):
            return 0
        at, begun = at + 1, begun + (begun >= 0)
    while at < end and get(name, at) != BLANK:
        if not (is_prefix or (is_handle and begun >= FEWEST_BEGUN)):
            return 0
        at += 1
    return at


@helper
def _is_own(
    name: Bytes, at: int, end: int, keys: tuple[Int32s, Bytes], first: int, last: int, rule: int
) -> bool:
    """By words, a name may be several keys in a row."""
    offsets, data = keys
    while at < end:
        reached = 0
        for key in range(first, last):
            span = get(offsets, key), get(offsets, key + 1)
            if rule == AS_WORDS:
                reached = max(reached, _words_end(name, at, end, data, *span))
            else:
                reached = max(reached, _spelled_end(name, at, end, data, *span))
        if reached <= at:
            return False
        at = reached + 1
    return True


@kernel
def _mark_own(
    owners: Int32s,
    codes: Int32s,
    offsets: Int32s,
    data: Bytes,
    key_lists: Int64s,
    key_offsets: Int32s,
    key_data: Bytes,
    rule: int,
    verdicts: Int32s,
    out: Bytes,
) -> int:
    """A code's verdict is the last owner that asked about it, from 1, and then the answer."""
    for at in range(len(codes)):
        owner, code = get(owners, at), get(codes, at)
        if get(verdicts, code) >> 1 != owner + 1:
            name = data, get(offsets, code), get(offsets, code + 1)
            keys = (key_offsets, key_data), get(key_lists, owner), get(key_lists, owner + 1)
            put(verdicts, code, owner + 1 << 1 | _is_own(*name, *keys, rule))
        put(out, at, get(verdicts, code) & 1)
    return 0
