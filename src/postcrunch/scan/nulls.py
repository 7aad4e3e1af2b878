"""Members that are null. The tape leaves them out, so they are looked for in the bytes."""

import json

import numpy as np

from postcrunch.native import Bools, Bytes, Int32s, inline, kernel
from postcrunch.native.primitives import byte_mask, get, lowest_bit, put, wrapping_sub
from postcrunch.scan.paths import Path, Test
from postcrunch.scan.syntax import BACKSLASH, COLON, is_null, peek, same_bytes, skip_space
from postcrunch.scan.tape import Tape


@inline
def _is_null_member(data: Bytes, at: int, key: Bytes) -> bool:
    if not same_bytes(data, at, at + len(key), key, 0, len(key)) or peek(data, at - 1) == BACKSLASH:
        return False
    colon = skip_space(data, at + len(key))
    return peek(data, colon) == COLON and is_null(data, skip_space(data, colon + 1))


@kernel
def _find_null_members(data: Bytes, key: Bytes, out: Int32s) -> int:
    count, base, last = 0, 0, len(key) - 2
    while base < len(data):
        likely = -1
        if base + last + 64 <= len(data):
            likely = byte_mask(data, base + 1, get(key, 1))
            likely &= byte_mask(data, base + last, get(key, last))
        while likely:
            at, likely = base + lowest_bit(likely), likely & wrapping_sub(likely, 1)
            if _is_null_member(data, at, key):
                put(out, count, at)
                count += 1
        base += 64
    return count


def has_null(objects: Path, key: str) -> Test:
    """Whether each has this key with a null, at any depth. Its rows must be in input order."""
    spelled = np.frombuffer(json.dumps(key).encode(), np.uint8)

    def compute(tape: Tape, values: Int32s) -> Bools:
        flags, rows = np.zeros(len(values), bool), np.flatnonzero(values)
        found = np.empty(len(tape.data) // len(spelled) + 1, np.int32)
        found = found[: _find_null_members(tape.data, spelled, found)]
        before = np.searchsorted(tape.positions(values[rows]), found) - 1
        found, owners = found[before >= 0], rows[before[before >= 0]]
        flags[owners[found < tape.ends(values[owners])]] = True
        return flags

    return Test(compute, objects)
