"""The wanted paths as a tree of keys, and its look-up from the colon after a key."""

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
from postcrunch.scan.syntax import BACKSLASH, ONES, peek_word

Place = tuple[str, ...]  # keys from the record down; arrays on the way take no key
Tables = tuple[NDArray[np.uint16], Int32s, Int64s]  # hash slots, spellings, their words

# A place may end in one of these: its items are wanted, whatever keys they have; or all its bytes.
INSIDE, BYTES = "\0inside", "\0bytes"
ROOT = 1  # node 0 is any subtree that nobody wants
SLOT_BITS = 15
SLOTS = 1 << SLOT_BITS  # as many for the sieve, and as many again for spellings
MAX_KEYS = 16_000  # a slot names a spelling in 16 bits, and a key has up to four
MIXER = 0x9E3779B97F4A7C15 - (1 << 64)

LETTER_BITS = 0x40 * ONES  # set in letters and the underscore, and clear in a quote

# A spelling's fields. NEXT is another in the same slot. From WORDS on are its bytes from the end,
# eight at a time, each followed by a mask of those that count.
NEXT, PARENT, WORDS, LENGTH, NODE, ROLE = range(6)
FIELDS = 8
LEAF, BRANCH, COPIED, WRAPPER, ENVELOPE = 0, 1, 2, 4, 8  # roles
OF_RECORD = FIELDS  # spelling 0 is that of no key, and the next gives the record itself a role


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
        record = 0, 0, 0, 0, ROOT, COPIED if (BYTES,) in places else LEAF, 0, 0
        spellings, words, endings = [(0,) * FIELDS, record], [0], [b"", b""]
        for place, role in roles.items():
            parent, node = self.nodes[place[:-1]], self.nodes[place]
            self.children.setdefault(place[:-1], {})[place[-1]] = node
            for name in _spellings(place[-1]):
                spellings.append((0, parent, len(words), len(name), node, role, 0, 0))
                words += _words(name)
                endings.append(name[-9:-1])
        slots, fields = np.zeros(2 * SLOTS, np.uint16), np.array(spellings, np.int32).ravel()
        _fill_slots(
            np.frombuffer(b"".join(x.rjust(8, b"\0") for x in endings), np.uint8), fields, slots
        )
        self.tables = slots, fields, np.array(words, np.int64)


def _spellings(key: str) -> set[bytes]:
    """A key in its quotes, as encoders write it."""
    if key.isascii() and key.isidentifier():
        return {f'"{key}"'.encode()}
    forms = [json.dumps(key, ensure_ascii=escape) for escape in (False, True)]
    return {form.replace("/", slash).encode() for form in forms for slash in ("/", "\\/")}


def _words(name: bytes) -> list[int]:
    size = max(-(-len(name) // 8), 2) * 8
    padded = [x.rjust(size, b"\0") for x in (name, b"\xff" * len(name))]
    ends = range(size, 0, -8)
    return [int.from_bytes(x[end - 8 : end], "little", signed=True) for end in ends for x in padded]


@inline
def _hashed(ending: int, parent: int) -> int:
    return shift_down(wrapping_mul(wrapping_sub(ending, -parent << 40), MIXER), 64 - SLOT_BITS)


@inline
def _sieve_slot(word: int, parent: int) -> int:
    """By a key's last three bytes. `word` is the eight before its closing quote."""
    return _hashed(shift_down(word, 40), parent)


@inline
def _spelling_slot(word: int, parent: int) -> int:
    """By the letters that a key ends in, so that its start need not be found."""
    letters = shift_down(word, leading_zeros(~word & LETTER_BITS | 1) ^ 63)
    return SLOTS + _hashed(letters, parent)


@kernel
def _fill_slots(endings: Bytes, spellings: Int32s, slots: NDArray[np.uint16]) -> int:
    for found in range(OF_RECORD + FIELDS, len(spellings), FIELDS):
        word, parent = load_word(endings, found // FIELDS * 8), get(spellings, found + PARENT)
        # Anything may come before the quote that opens a key of under two bytes.
        for unknown in range(1 << 8 * max(4 - get(spellings, found + LENGTH), 0)):
            put(slots, _sieve_slot(word | unknown << 40, parent), 1)
        slot = _spelling_slot(word, parent)
        put(spellings, found + NEXT, get(slots, slot))
        put(slots, slot, found // FIELDS)
    return 0


@inline
def may_be_wanted(word: int, parent: int, tables: Tables) -> bool:
    """A quick and certain no for most keys."""
    return get(tables[0], _sieve_slot(word, parent)) > 0


@inline
def first_like(word: int, parent: int, tables: Tables) -> int:
    """The first spelling that ends in the same letters, or 0."""
    return get(tables[0], _spelling_slot(word, parent))


@inline
def find_key(data: Bytes, end: int, like: int, parent: int, tables: Tables) -> int:
    """Where the spelling is of the key under `parent` whose closing quote is before `end`, or 0."""
    found = FIELDS * like
    while rarely(not _is_spelled(data, end, found, parent, tables)):
        found = FIELDS * get(tables[1], found + NEXT)
        if not found:
            break
    return found


@inline
def _is_spelled(data: Bytes, end: int, found: int, parent: int, tables: Tables) -> bool:
    """The opening quote must not be an escaped one."""
    _, spellings, words = tables
    at, length = get(spellings, found + WORDS), get(spellings, found + LENGTH)
    if rarely(end <= length):
        return False
    differing = get(spellings, found + PARENT) ^ parent
    differing |= get(data, end - length - 1) == BACKSLASH
    for back in (8, 16):
        differing |= _differs(data, end - back, words, at + back // 4 - 2)
    if rarely(length > 16):
        for back in range(24, length + 8, 8):
            differing |= _differs(data, end - back, words, at + back // 4 - 2)
    return differing == 0


@inline
def _differs(data: Bytes, start: int, words: Int64s, at: int) -> int:
    word = peek_word(data, start) if rarely(start < 0) else load_word(data, start)
    return (word ^ get(words, at)) & get(words, at + 1)
