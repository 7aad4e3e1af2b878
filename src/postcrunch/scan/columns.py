"""Values on a tape to Arrow arrays. A bad value becomes null and is counted under its label."""

import numpy as np
import pyarrow as pa

from postcrunch.errors import InputError
from postcrunch.native import Bools, Bytes, Int32s
from postcrunch.native.arrays import to_arrow, to_numpy, to_strings
from postcrunch.scan import decode
from postcrunch.scan.navigate import starts_with
from postcrunch.scan.tape import MAX_BUFFER_BYTES, Tape
from postcrunch.scan.times import read_times

TIME = pa.timestamp("us", "UTC")


def _good(tape: Tape, verdicts: Bytes, label: str) -> Bools:
    if label and (bad := np.count_nonzero(verdicts == decode.BAD)):
        tape.bad_values[label] += int(bad)
    return verdicts == decode.GOOD


def integers(tape: Tape, values: Int32s, label: str) -> pa.Array:
    if tape.is_nothing(values):
        return pa.nulls(len(values), pa.int64())
    out, verdicts = np.empty(len(values), np.int64), np.empty(len(values), np.uint8)
    decode.read_integers(*tape.buffers, values, out, verdicts)
    return to_arrow(out, _good(tape, verdicts, label))


def times(tape: Tape, values: Int32s, label: str, zoned: bool) -> pa.Array:
    if tape.is_nothing(values):
        return pa.nulls(len(values), TIME)
    out, verdicts = np.empty(len(values), np.int64), np.empty(len(values), np.uint8)
    read_times(*tape.buffers, values, zoned, out, verdicts)
    return to_arrow(out, _good(tape, verdicts, label)).view(TIME)


def texts(tape: Tape, values: Int32s, label: str, accept: int = decode.STRINGS) -> pa.Array:
    if tape.is_nothing(values):
        return pa.nulls(len(values), pa.string())
    offsets, verdicts = np.zeros(len(values) + 1, np.int32), np.empty(len(values), np.uint8)
    out, done = np.empty(24 * len(values) + 64, np.uint8), 0
    source = *tape.buffers, values, accept
    while (done := decode.read_texts(*source, done, offsets, out, verdicts)) < len(values):
        if len(out) == MAX_BUFFER_BYTES:
            raise InputError(f"over 2 GB of {label} in one chunk: lower --chunk-size")
        expected = min(int(offsets[done]) * len(values) // (done + 1) * 9 // 8, 16 * len(out))
        larger = np.empty(min(max(expected, 2 * len(out)), MAX_BUFFER_BYTES), np.uint8)
        larger[: offsets[done]] = out[: offsets[done]]
        out = larger
    out = out[: offsets[-1]]
    if not _is_utf8(offsets, out):
        for row in np.unique(np.searchsorted(offsets, np.flatnonzero(out > 127), "right") - 1):
            text = out[offsets[row] : offsets[row + 1]]
            try:
                text.tobytes().decode()
            except UnicodeDecodeError:
                verdicts[row], text[:] = decode.BAD, 0
    return to_strings(offsets, out, _good(tape, verdicts, label))


def _is_utf8(offsets: Int32s, data: Bytes) -> bool:
    try:
        if data.max(initial=0) > 127:
            to_strings(offsets, data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def numbers(tape: Tape, values: Int32s, label: str) -> pa.Array:
    """Arrow rounds each to the nearest float, as `json.loads` does."""
    if tape.is_nothing(values):
        return pa.nulls(len(values), pa.float64())
    found = texts(tape, values, label, decode.NUMBERS).cast(pa.float64())
    valid = to_numpy(found.is_valid())
    finite = np.isfinite(to_numpy(found))
    return to_arrow(to_numpy(found), _good(tape, valid * (decode.BAD - finite), label))


def flags(tape: Tape, values: Int32s, label: str) -> pa.Array:
    yes, no = (begins(tape, values, word) for word in (b"true", b"false"))
    return to_arrow(yes, _good(tape, (values != 0) * (decode.BAD - (yes | no)), label))


def begins(tape: Tape, values: Int32s, prefix: bytes) -> Bools:
    out = np.zeros(len(values), np.uint8)
    if not tape.is_nothing(values):
        starts_with(*tape.buffers, values, np.frombuffer(prefix, np.uint8), out)
    return out.view(bool)
