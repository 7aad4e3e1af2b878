"""The wanted paths as a tree of keys, and its look-up from the colon after a key."""

import json
from collections.abc import Iterable

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, inline
from postcrunch.native.primitives import get, leading_zeros, load_word, shift_down, wrapping_mul
from postcrunch.scan.syntax import BACKSLASH, QUOTE, bytes_equal_to, peek, peek_word

Place = tuple[str, ...]  # keys from the record down; arrays on the way take no key
Tables = tuple[Int32s, Int64s, Bytes, Bytes]  # hash slots, spellings, their bytes, the sieve

INSIDE = "\0"  # ends a place whose own entries are wanted, whatever keys they have
ROOT = 1  # node 0 is any subtree that nobody wants
SLOT_BITS = 14
SIEVE_BITS = 16
KEY_END = int.from_bytes(b'":', "little")
MIXER = 0x9E3779B97F4A7C15 - (1 << 64)

# A spelling's fields. NAME and LENGTH locate its bytes, which start with the opening quote.
PARENT, TAIL, NAME, LENGTH, NODE, ROLE = range(6)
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
        if len(roles) > 1 << SLOT_BITS - 2:
            raise ValueError(f"a scan takes at most {1 << SLOT_BITS - 2} keys")
        self.nodes = {place: node for node, place in enumerate([(), *roles], ROOT)}
        self.children: dict[Place, dict[str, int]] = {}
        slots = np.zeros(1 << SLOT_BITS, np.int32)
        sieve = np.zeros(1 << SIEVE_BITS, np.uint8)
        spellings, names = [0] * FIELDS, bytearray()
        for place, role in roles.items():
            parent, node = self.nodes[place[:-1]], self.nodes[place]
            self.children.setdefault(place[:-1], {})[place[-1]] = node
            for name in _spellings(place[-1]):
                tail = _tail_of(name)
                slot = ((tail + parent) * MIXER % (1 << 64)) >> 64 - SLOT_BITS
                while slots[slot]:
                    slot = (slot + 1) % len(slots)
                slots[slot] = len(spellings)
                spellings += (parent, tail, len(names), len(name), node, role)
                names += name
                for ending in _endings(name):
                    sieve[((ending + parent) * MIXER % (1 << 64)) >> 64 - SIEVE_BITS] = 1
        self.tables = (
            slots,
            np.array(spellings, np.int64),
            np.frombuffer(names + bytes(8), np.uint8),
            sieve,
        )


def _spellings(key: str) -> set[bytes]:
    """A key as encoders write it, without its closing quote."""
    if key.isascii() and key.isidentifier():
        return {f'"{key}'.encode()}
    forms = [json.dumps(key, ensure_ascii=escape)[:-1] for escape in (False, True)]
    return {form.replace("/", slash).encode() for form in forms for slash in ("/", "\\/")}


def _tail_of(name: bytes) -> int:
    tail = name.rpartition(b'"')[2][-8:]
    return int.from_bytes(tail.rjust(8, b"\0"), "little", signed=True) & ~1


def _endings(name: bytes) -> list[int]:
    """The five bytes that end at a key's colon. Before a key of one letter comes any byte."""
    starts = [b""] if len(name) > 2 else [bytes([byte]) for byte in range(256)]
    return [int.from_bytes((start + name + b'":')[-5:], "little") for start in starts]


@inline
def is_unwanted_key(data: Bytes, mark: int, parent: int, tables: Tables) -> bool:
    """A quick and certain no for most keys. `mark` must be at least 7."""
    ending = shift_down(load_word(data, mark - 7), 24)
    if ending >> 24 != KEY_END:
        return False
    return not get(tables[3], shift_down(wrapping_mul(ending + parent, MIXER), 64 - SIEVE_BITS))


@inline
def find_key(data: Bytes, quote: int, parent: int, tables: Tables) -> int:
    """The spelling of the key under `parent` that closes at `quote`, or 0.

    The hash is of the key's last eight bytes, so finding where the key starts is never needed.
    """
    slots, spellings, names, _ = tables
    word = peek_word(data, quote - 8)
    tail = word & ~shift_down(-1, leading_zeros(bytes_equal_to(word, QUOTE) | 1))
    slot = shift_down(wrapping_mul(tail + parent, MIXER), 64 - SLOT_BITS)
    while get(slots, slot):
        found = get(slots, slot)
        if get(spellings, found + TAIL) == tail and get(spellings, found + PARENT) == parent:
            name, length = get(spellings, found + NAME), get(spellings, found + LENGTH)
            if _is_spelled(data, quote - length, names, name, length):
                return found
        slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
    return 0


@inline
def _is_spelled(data: Bytes, start: int, names: Bytes, name: int, length: int) -> bool:
    """The opening quote must not be an escaped one."""
    if start < 1 or peek(data, start - 1) == BACKSLASH:
        return False
    done = 0
    while done + 8 < length:
        if load_word(data, start + done) != load_word(names, name + done):
            return False
        done += 8
    return (peek_word(data, start + done) ^ load_word(names, name + done)) << 8 * (
        done + 8 - length
    ) == 0
