"""Values on a tape to Arrow arrays. A bad value becomes null and is counted under its label."""

import numpy as np
import pyarrow as pa

from postcrunch.errors import NOT_UTF8, InputError
from postcrunch.native import Bools, Bytes, Int32s, Int64s
from postcrunch.native.arrays import pooled, to_arrow, to_numpy, to_strings
from postcrunch.native.primitives import SPAN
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
    decode.read_integers(tape.values, values, out, verdicts)
    return to_arrow(out, _good(tape, verdicts, label))


def times(tape: Tape, values: Int32s, label: str, zoned: bool) -> pa.Array:
    if tape.is_nothing(values):
        return pa.nulls(len(values), TIME)
    out, verdicts = np.empty(len(values), np.int64), np.empty(len(values), np.uint8)
    read_times(tape.values, values, zoned, out, verdicts)
    return to_arrow(out, _good(tape, verdicts, label)).view(TIME)


def texts(tape: Tape, values: Int32s, label: str, only_numbers: bool = False) -> pa.Array:
    if tape.is_nothing(values):
        return pa.nulls(len(values), pa.string())
    offsets, verdicts = np.zeros(len(values) + 1, np.int32), np.empty(len(values), np.uint8)
    out = _buffer(decode.room_for_texts(tape.values, values), label)
    used = decode.read_texts(tape.values, values, only_numbers, offsets, out, verdicts)
    return _checked(tape, offsets, out[:used], verdicts, label)


def documents(tape: Tape, values: Int32s) -> tuple[Bytes, Int64s]:
    """The strings' contents, a newline apart, and where each ends. A scan checks what it reads."""
    out = _buffer(decode.room_for_texts(tape.values, values) + len(values), "encoded records")
    ends = np.empty(len(values), np.int64)
    return out[: max(decode.read_documents(tape.values, values, ends, out) - 1, 0)], ends


def raws(tape: Tape, values: Int32s, label: str) -> pa.Array:
    if tape.is_nothing(values):
        return pa.nulls(len(values), pa.string())
    offsets, data = _copied(tape, values, label)
    return _checked(tape, offsets, data, (values != 0) * np.uint8(decode.GOOD), label)


def raw_bytes(tape: Tape, values: Int32s) -> pa.Array:
    """Whether or not they are UTF-8. A missing value is empty."""
    return to_strings(*_copied(tape, values, "records")).view(pa.binary())


def _copied(tape: Tape, values: Int32s, label: str) -> tuple[Int32s, Bytes]:
    starts, sizes, there = tape.positions(values), np.zeros(len(values), np.int64), values != 0
    sizes[there] = tape.ends(values[there]) - starts[there]
    _check_size(int(sizes.sum()), label)
    return decode.cut_out(tape.data, starts, sizes)


def _buffer(size: int, label: str) -> Bytes:
    _check_size(size, label)
    return pooled(size + SPAN, np.uint8)


def _check_size(size: int, label: str) -> None:
    if size > MAX_BUFFER_BYTES:
        raise InputError(f"over 2 GB of {label} in one chunk: lower --chunk-size")


def _checked(tape: Tape, offsets: Int32s, out: Bytes, verdicts: Bytes, label: str) -> pa.Array:
    if not _is_utf8(offsets, out):
        for row in np.unique(np.searchsorted(offsets, np.flatnonzero(out > 127), "right") - 1):
            text = out[offsets[row] : offsets[row + 1]]
            try:
                text.tobytes().decode()
            except UnicodeDecodeError:
                verdicts[row], text[:] = decode.BAD, 0
                tape.bad_values[f"of the unreadable values held bytes that are {NOT_UTF8}"] += 1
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
    found = texts(tape, values, label, only_numbers=True).cast(pa.float64())
    valid = to_numpy(found.is_valid())
    finite = np.isfinite(to_numpy(found))
    return to_arrow(to_numpy(found), _good(tape, valid * (decode.BAD - finite), label))


def flags(tape: Tape, values: Int32s, label: str) -> pa.Array:
    yes, no = (begins(tape, values, word) for word in (b"true", b"false"))
    return to_arrow(yes, _good(tape, (values != 0) * (decode.BAD - (yes | no)), label))


def begins(tape: Tape, values: Int32s, prefix: bytes) -> Bools:
    if tape.is_nothing(values):
        return tape.uniform(len(values), False)
    if (key := (id(values), prefix)) not in tape.memo:
        out, padded = np.empty(len(values), np.uint8), np.frombuffer(prefix + bytes(7), np.uint8)
        starts_with(tape.values, values, padded, len(prefix), out)
        tape.memo[key] = values, tape.settled(out.view(bool))  # `values` keeps its identity
    return tape.memo[key][1]
