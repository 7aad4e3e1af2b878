"""The wanted paths as a tree of keys, and its look-up from the colon after a key."""

import itertools
import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Bytes, Int32s, inline
from postcrunch.native.primitives import get, load_word, shift_down, wrapping_mul
from postcrunch.scan.syntax import BACKSLASH, QUOTE, peek_word

Place = tuple[str, ...]  # keys from the record down; arrays on the way take no key
Tables = tuple[NDArray[np.uint16], Int32s, Bytes]  # hash slots, spellings, their bytes

INSIDE = "\0"  # ends a place whose own entries are wanted, whatever keys they have
ROOT = 1  # node 0 is any subtree that nobody wants
SLOT_BITS = 15
MAX_KEYS = 4096
MIXER = 0x9E3779B97F4A7C15 - (1 << 64)

# A spelling's fields. NEXT is another in the same slot, and NAME and LENGTH locate its bytes.
NEXT, PARENT, NAME, LENGTH, NODE, ROLE = range(6)
FIELDS = 6
LEAF, BRANCH, WRAPPER, ENVELOPE = 0, 1, 2, 4  # roles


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
        for place in places:
            for depth in range(1, len(place) + (place[-1:] != (INSIDE,))):
                role = BRANCH if depth < len(place) else LEAF
                roles[place[:depth]] = roles.get(place[:depth], LEAF) | role
        if len(roles) > MAX_KEYS:
            raise ValueError(f"a scan takes at most {MAX_KEYS} keys")
        self.nodes = {place: node for node, place in enumerate([(), *roles], ROOT)}
        self.children: dict[Place, dict[str, int]] = {}
        slots = np.zeros(1 << SLOT_BITS, np.uint16)
        spellings, names = [0] * FIELDS, bytearray()
        for place, role in roles.items():
            parent, node = self.nodes[place[:-1]], self.nodes[place]
            self.children.setdefault(place[:-1], {})[place[-1]] = node
            for name in _spellings(place[-1]):
                for ending in _endings(name):
                    slot = (ending + parent) * MIXER % (1 << 64) >> 64 - SLOT_BITS
                    others, slots[slot] = int(slots[slot]), len(spellings) // FIELDS
                    spellings += (others, parent, len(names), len(name), node, role)
                names += name
        self.tables = (
            slots,
            np.array(spellings, np.int32),
            np.frombuffer(names + bytes(8), np.uint8),
        )


def _spellings(key: str) -> set[bytes]:
    """A key in its quotes, as encoders write it."""
    if key.isascii() and key.isidentifier():
        return {f'"{key}"'.encode()}
    forms = [json.dumps(key, ensure_ascii=escape) for escape in (False, True)]
    return {form.replace("/", slash).encode() for form in forms for slash in ("/", "\\/")}


def _endings(name: bytes) -> list[int]:
    """The last four bytes. Before a key of one letter comes a brace, a comma or white space."""
    starts = itertools.product(b"{, \t\r\n", repeat=max(4 - len(name), 0))
    return [int.from_bytes((bytes(start) + name)[-4:], "little") for start in starts]


@inline
def _first_like(word: int, parent: int, tables: Tables) -> int:
    """The first spelling that ends as `word` does, with a key's closing quote. Most keys give 0.

    The hash is of a key's end, so finding where it starts is never needed.
    """
    return get(
        tables[0], shift_down(wrapping_mul(shift_down(word, 32) + parent, MIXER), 64 - SLOT_BITS)
    )


@inline
def may_be_wanted(data: Bytes, colon: int, parent: int, tables: Tables) -> bool:
    """A quick and certain no for most keys. `colon` must be at least 8."""
    word = load_word(data, colon - 8)
    return word >> 56 != QUOTE or _first_like(word, parent, tables) > 0


@inline
def find_key(data: Bytes, end: int, parent: int, tables: Tables) -> int:
    """Where the spelling is of the key under `parent` whose closing quote is before `end`, or 0."""
    _, spellings, names = tables
    found = FIELDS * _first_like(peek_word(data, end - 8), parent, tables)
    while found:
        name, length = get(spellings, found + NAME), get(spellings, found + LENGTH)
        if get(spellings, found + PARENT) == parent and _is_spelled(
            data, end - length, names, name, length
        ):
            break
        found = FIELDS * get(spellings, found + NEXT)
    return found


@inline
def _is_spelled(data: Bytes, start: int, names: Bytes, name: int, length: int) -> bool:
    """The opening quote must not be an escaped one."""
    if start < 1:
        return False
    done = 0
    while done + 8 < length:
        if load_word(data, start + done) != load_word(names, name + done):
            return False
        done += 8
    differing = peek_word(data, start + done) ^ load_word(names, name + done)
    return differing << 8 * (done + 8 - length) == 0 and get(data, start - 1) != BACKSLASH
