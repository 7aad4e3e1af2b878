"""Strings to integer codes, in order of first appearance.

Arrow's `dictionary_encode` waits for memory on every string once there are many. This fetches
ahead, keeps short strings in the table itself, and can go on from one array to the next.
"""

import numpy as np
import pyarrow as pa

from postcrunch.errors import InputError
from postcrunch.native import Bools, Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import string, string_buffers, to_strings
from postcrunch.native.primitives import get, load_word, prefetch, put, shift_down, wrapping_mul
from postcrunch.scan.keys import MIXER
from postcrunch.scan.syntax import same_bytes, word_before

STEP = 1 << 15  # strings for which room is made at a time
AHEAD = 12


@inline
def key_of(data: Bytes, start: int, end: int) -> int:
    """Never 0. Up to seven bytes are their own key, and a longer string has a negative hash."""
    if end - start < 8:
        return word_before(data, start, end) | end - start + 1 << 56
    key = end - start
    for at in range(start, end, 8):
        key = wrapping_mul(key ^ load_word(data, min(at, end - 8)), MIXER)
        key ^= shift_down(key, 29)
    return key | -1 << 63


@inline
def _slot(table: Int64s, key: int) -> int:
    """A slot is a key and its code."""
    return shift_down(wrapping_mul(key ^ shift_down(key, 32), MIXER), 30) & len(table) - 2


@kernel
def _encode(
    offsets: Int32s,
    data: Bytes,
    keys: Int64s,
    table: Int64s,
    ends: Int32s,
    names: Bytes,
    count: int,
    out: Int32s,
) -> int:
    """Returns the new count of names. With a count of -1 none is added, and unknowns get -1."""
    for row in range(len(out)):
        put(keys, row, key_of(data, get(offsets, row), get(offsets, row + 1)))
    for row in range(len(out)):
        prefetch(table, _slot(table, get(keys, min(row + AHEAD, len(out) - 1))))
        key, start, end = get(keys, row), get(offsets, row), get(offsets, row + 1)
        slot = _slot(table, key)
        while get(table, slot):
            if get(table, slot) == key:
                code = get(table, slot + 1)
                if key > 0 or same_bytes(
                    data, start, end, names, get(ends, code), get(ends, code + 1)
                ):
                    break
            slot = slot + 2 & len(table) - 2
        if not get(table, slot) and count >= 0:
            put(table, slot, key)
            put(table, slot + 1, count)
            for i in range(end - start):
                put(names, get(ends, count) + i, get(data, start + i))
            put(ends, count + 1, get(ends, count) + end - start)
            count += 1
        put(out, row, get(table, slot + 1) if get(table, slot) else -1)
    return count


@kernel
def _move(old: Int64s, table: Int64s) -> int:
    for at in range(0, len(old), 2):
        if get(old, at):
            slot = _slot(table, get(old, at))
            while get(table, slot):
                slot = slot + 2 & len(table) - 2
            put(table, slot, get(old, at))
            put(table, slot + 1, get(old, at + 1))
    return 0


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


class Coder:
    def __init__(self) -> None:
        self._table, self._count = np.zeros(2, np.int64), 0
        self._ends, self._names = np.zeros(1, np.int32), np.empty(0, np.uint8)

    def codes(self, texts: pa.Array) -> Int32s:
        """There must be no nulls."""
        (offsets, data), out = string_buffers(texts), np.empty(len(texts), np.int32)
        for start in range(0, len(texts), STEP):
            some, codes = offsets[start : start + STEP + 1], out[start : start + STEP]
            self._make_room(len(codes), int(some[-1] - some[0]))
            state = self._table, self._ends, self._names, self._count
            self._count = _encode(some, data, np.empty(len(codes), np.int64), *state, codes)
        return out

    def find(self, texts: pa.Array) -> Int32s:
        """The codes of known strings, and -1 for others. Threads may share this."""
        keys, out = np.empty(len(texts), np.int64), np.empty(len(texts), np.int32)
        _encode(*string_buffers(texts), keys, self._table, self._ends, self._names, -1, out)
        return out

    @property
    def size(self) -> int:
        """The bytes that it holds."""
        return self._table.nbytes + self._ends.nbytes + self._names.nbytes

    def names(self) -> pa.Array:
        ends = self._ends[: self._count + 1]
        return to_strings(ends, self._names[: ends[-1]])

    def _make_room(self, rows: int, size: int) -> None:
        most, size = self._count + rows, int(self._ends[self._count]) + size
        if size >= 1 << 31:
            raise InputError("over 2 GB of distinct tags or words: narrow the run with filters")
        self._ends, self._names = _with_room(self._ends, most + 1), _with_room(self._names, size)
        if 3 * most > len(self._table):
            old, self._table = self._table, np.zeros(2 << (3 * most).bit_length(), np.int64)
            _move(old, self._table)


def distinct(texts: pa.Array) -> tuple[Int32s, pa.Array]:
    coder = Coder()
    return coder.codes(texts), coder.names()


@kernel
def _mark_firsts(
    lists: Int32s | Int64s, offsets: Int32s, data: Bytes, table: Int64s, out: Bytes
) -> int:
    """A slot holds an item's index and 1, so it is free to the lists that come after that item."""
    for row in range(len(lists) - 1):
        first, last = get(lists, row), get(lists, row + 1)
        for item in range(first, last):
            start, end = get(offsets, item), get(offsets, item + 1)
            is_new = start < end
            if last - first > 1:
                key = key_of(data, start, end)
                slot = _slot(table, key)
                while is_new and get(table, slot + 1) > first:
                    other = get(table, slot + 1) - 1
                    is_new = get(table, slot) != key or not same_bytes(
                        data, start, end, data, get(offsets, other), get(offsets, other + 1)
                    )
                    slot = slot + 2 & len(table) - 2
                if is_new:
                    put(table, slot, key)
                    put(table, slot + 1, item + 1)
            put(out, item, is_new)
    return 0


def first_in_lists(lists: Int32s | Int64s, texts: pa.Array) -> Bools:
    """The texts that are neither empty nor null, nor the same as an earlier one of their list."""
    texts = texts.fill_null(string("")) if texts.null_count else texts
    longest = int(np.diff(lists).max(initial=0))
    table, out = (
        np.zeros(512 << (longest // 64).bit_length(), np.int64),
        np.empty(len(texts), np.uint8),
    )
    _mark_firsts(lists, *string_buffers(texts), table, out)
    return out.view(bool)


def as_strings(numbers: np.ndarray) -> pa.Array:
    ends = np.arange(len(numbers) + 1, dtype=np.int32) * numbers.itemsize
    return to_strings(ends, np.ascontiguousarray(numbers).view(np.uint8))


def once_per_list(lists: Int32s | Int64s, codes: Int32s) -> Bools:
    return first_in_lists(lists, as_strings(codes))


def distinct_numbers(numbers: Int64s) -> tuple[Int32s, Int64s]:
    codes, names = distinct(as_strings(numbers))
    return codes, string_buffers(names)[1].view(np.int64)
