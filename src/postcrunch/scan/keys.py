"""The wanted paths as a tree of keys, and its look-up from the colon after a key."""

import copy
import itertools
import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import (
    get,
    leading_zeros,
    load_word,
    put,
    rarely,
    shift_down,
    wrapping_mul,
    wrapping_sub,
)
from postcrunch.scan.syntax import BACKSLASH, ONES

Place = tuple[str, ...]  # keys from the record down; arrays on the way take no key
Tables = tuple[NDArray[np.uint16], Int32s, Int64s]  # hash slots, spellings, their words

# A place may end in one of these: its items are wanted, whatever keys they have; or all its bytes.
INSIDE, BYTES = "\0inside", "\0bytes"
ROOT = 1  # node 0 is any subtree that nobody wants
SLOT_BITS = 15
SLOTS = 1 << SLOT_BITS
MAX_KEYS = 16_000  # a slot names a spelling in 16 bits, and a key has up to four
MIXER = 0x9E3779B97F4A7C15 - (1 << 64)
PARENT_MIXER = 0x2545F4914F6CDD1D

LETTER_BITS = 0x40 * ONES  # set in letters and the underscore, and clear in a quote

# A spelling's fields. NEXT is another in the same slot. From WORDS on are its bytes from the end,
# eight at a time, each followed by a mask of those that count. The closing quote is left out.
NEXT, PARENT, WORDS, LENGTH, NODE, ROLE = range(6)
FIELDS = 8
LEAF, BRANCH, COPIED, WRAPPER, ENVELOPE = 0, 1, 2, 4, 8  # roles
OF_RECORD = FIELDS  # spelling 0 is that of no key, and the next gives the record itself a role


class LeftOut(Exception):
    """A value is asked for that the scan did not look for."""


class Keys:
    """What a scan looks for.

    A record that holds an object under one of `wrappers` is replaced by that object. One that
    holds an array of objects under one of `envelopes` is replaced by those objects.
    """

    def __init__(
        self, places: Iterable[Place], wrappers: Iterable[str] = (), envelopes: Iterable[str] = ()
    ) -> None:
        roles: dict[Place, int] = {(key,): WRAPPER for key in wrappers}
        roles |= {(key,): ENVELOPE for key in envelopes}
        places = list(places)
        for place in places:
            for depth, (key, below) in enumerate(itertools.zip_longest(place, place[1:]), 1):
                if key not in (INSIDE, BYTES):
                    role = LEAF if below is None else COPIED if below == BYTES else BRANCH
                    roles[place[:depth]] = roles.get(place[:depth], LEAF) | role
        if len(roles) > MAX_KEYS:
            raise ValueError(f"a scan takes at most {MAX_KEYS} keys")
        self.nodes = {place: node for node, place in enumerate([(), *roles], ROOT)}
        self.children: dict[Place, dict[str, int]] = {}
        for place in roles:
            self.children.setdefault(place[:-1], {})[place[-1]] = self.nodes[place]
        self.left_out: frozenset[Place] = frozenset()
        self._roles, self._record_role = roles, COPIED if (BYTES,) in places else LEAF
        self.tables = self._tables()

    def without(self, places: frozenset[Place]) -> "Keys":
        """A path that comes to one of these places on their tape raises `LeftOut`."""
        keys = copy.copy(self)
        keys.left_out = places
        keys.tables = keys._tables()
        return keys

    def _tables(self) -> Tables:
        record = 0, 0, 0, 0, ROOT, self._record_role, 0, 0
        spellings, words, endings = [(0,) * FIELDS, record], [0], [b"", b""]
        for place, role in self._roles.items():
            parent, node = self.nodes[place[:-1]], self.nodes[place]
            for name in () if place in self.left_out and role < WRAPPER else _spellings(place[-1]):
                spellings.append((0, parent, len(words), len(name), node, role, 0, 0))
                words += _words(name)
                endings.append(name[-8:])
        slots, fields = np.zeros(SLOTS, np.uint16), np.array(spellings, np.int32).ravel()
        _fill_slots(
            np.frombuffer(b"".join(x.rjust(8, b"\0") for x in endings), np.uint8), fields, slots
        )
        return slots, fields, np.array(words, np.int64)


def _spellings(key: str) -> set[bytes]:
    """A key and its opening quote, as encoders write it."""
    if key.isascii() and key.isidentifier():
        return {f'"{key}'.encode()}
    forms = [json.dumps(key, ensure_ascii=escape)[:-1] for escape in (False, True)]
    return {form.replace("/", slash).encode() for form in forms for slash in ("/", "\\/")}


def _words(name: bytes) -> list[int]:
    size = -(-len(name) // 8) * 8
    padded = [x.rjust(size, b"\0") for x in (name, b"\xff" * len(name))]
    ends = range(size, 0, -8)
    return [int.from_bytes(x[end - 8 : end], "little", signed=True) for end in ends for x in padded]


@inline
def _slot(word: int, parent: int) -> int:
    """By the letters that a key ends in, so that its start need not be found.

    `word` is the eight bytes before its closing quote.
    """
    letters = shift_down(word, leading_zeros(~word & LETTER_BITS | 1) ^ 63)
    mixed = wrapping_sub(wrapping_mul(parent, PARENT_MIXER), wrapping_mul(letters, MIXER))
    return shift_down(mixed, 64 - SLOT_BITS)


@kernel
def _fill_slots(endings: Bytes, spellings: Int32s, slots: NDArray[np.uint16]) -> int:
    for found in range(OF_RECORD + FIELDS, len(spellings), FIELDS):
        word, parent = load_word(endings, found // FIELDS * 8), get(spellings, found + PARENT)
        slot = _slot(word, parent)
        put(spellings, found + NEXT, get(slots, slot))
        put(slots, slot, found // FIELDS)
    return 0


@inline
def first_like(word: int, parent: int, tables: Tables) -> int:
    """The first spelling that ends in the same letters, or 0: a quick no for most keys."""
    return get(tables[0], _slot(word, parent))


@inline
def find_key(data: Bytes, quote: int, last: int, parent: int, tables: Tables) -> int:
    """Where the spelling is of the key under `parent` that has `last` before `quote`, or 0."""
    _, spellings, words = tables
    found = FIELDS * first_like(last, parent, tables)
    while found:
        at, start = get(spellings, found + WORDS), quote - get(spellings, found + LENGTH)
        differing = get(spellings, found + PARENT) ^ parent | _differs(last, words, at)
        if start > 0:
            end = quote - 8
            while end > start:
                at, end = at + 2, end - 8
                differing |= _differs(load_word(data, max(end, 0)) << 8 * max(-end, 0), words, at)
            # The opening quote must not be an escaped one.
            if not rarely((differing != 0) | (get(data, start - 1) == BACKSLASH)):
                break
        found = FIELDS * get(spellings, found + NEXT)
    return found


@inline
def _differs(word: int, words: Int64s, at: int) -> int:
    return (word ^ get(words, at)) & get(words, at + 1)
