"""Generated JSON in every framing, and a small way to run the scan on it."""

import functools
import json

import numpy as np
from hypothesis import strategies as st

from postcrunch.scan import RECORD, Keys, Tape, places
from postcrunch.sources.chunks import Lost, windows

TRICKY = ['"', "\\", "{", "}", "[", "]", ":", ",", "\n", '{"a":', '"},{"', "\\\\", "é", "🙂", "\0"]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=40), max_size=6).map("".join)
KEYS = ["a", "id", "id_str", "user", "long_key_with_a_tail", "other_key_with_a_tail", "é/", 'x"id']
keys = st.sampled_from(KEYS) | texts.filter(lambda key: key not in ("rows", "doc", "\0"))
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts
)
values = st.recursive(
    scalars, lambda x: st.lists(x, max_size=4) | st.dictionaries(keys, x, max_size=4), max_leaves=12
)
records = st.dictionaries(keys, values, max_size=6)
styles = st.fixed_dictionaries(
    {
        "indent": st.sampled_from([None, None, 0, 2, "\t"]),
        "separators": st.sampled_from([(",", ":"), (", ", ": "), (" , ", " : ")]),
        "ensure_ascii": st.booleans(),
    }
)


def _each(items, style, opening, separator, closing):
    return opening + separator.join(json.dumps(item, **style) for item in items) + closing


FRAMINGS = {
    "lines": lambda items, style: _each(items, style, "", "\n", "\n"),
    "crlf with bom": lambda items, style: _each(items, style, "\ufeff", "\r\n\r\n", ""),
    "concatenated": lambda items, style: _each(items, style, "", "", ""),
    "array": lambda items, style: json.dumps(items, **style),
    "array of lines": lambda items, style: _each(items, style, "[", ",\n", "]"),
    "envelope": lambda items, style: json.dumps({"n": [1], "rows": items, "end": {}}, **style),
    "envelopes": lambda items, style: _each([{"rows": [x]} for x in items], style, "", "\n", ""),
    "wrapped": lambda items, style: _each(
        [{"id": "outer", "doc": x, "a": 1} for x in items], style, '{"rows":[\n', ",\n", "]}"
    ),
}


@st.composite
def documents(draw, items=records, most=6):
    """Bytes, and the records in them."""
    found = draw(st.lists(items, min_size=1, max_size=most))
    return FRAMINGS[draw(st.sampled_from(sorted(FRAMINGS)))](found, draw(styles)).encode(), found


@functools.lru_cache(8)
def keys_for(*terms):
    return Keys(places(terms), wrappers=["doc"], envelopes=["rows"])


def scanned(data, *terms):
    tape = Tape(np.frombuffer(data, np.uint8), keys_for(*terms))
    tape.walk()
    return tape


def column(data, term):
    return scanned(data, term)[term].to_pylist()


def starts(tape):
    """Where each whole and each damaged record starts."""
    return tape.positions(tape[RECORD]).tolist(), [damage.start for damage in tape.damage()]


class Exact:
    """A source that gives no byte more than it is asked for."""

    def __init__(self, data):
        self.data = np.frombuffer(data, np.uint8)

    def view(self, start, end):
        return self.data[start:end].copy(), end >= len(self.data)


def read_range(data, keys, start, stop, guess, window=1 << 20):
    """The first record's start, the next one's after the range, and all the starts between."""
    first, whole, damaged = None, [], []
    try:
        for chunk in windows(
            "", Exact(data), lambda: keys, start, stop, window=window, guess_indent=guess
        ):
            origin = chunk.starts[0]
            first = chunk.bounds[0] - origin if first is None else first
            end = chunk.bounds[1] - origin
            for found, positions in zip((whole, damaged), starts(chunk.tape), strict=True):
                found += [at - origin for at in positions]
    except Lost:
        return None, None, [], []
    return first, end, whole, damaged


@st.composite
def mutated(draw, sources):
    data = bytearray(draw(sources)[0])
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        junk = st.sampled_from([x.encode() for x in TRICKY] + [b"", b"\xff", b"\\u", b"null"])
        data[at : at + draw(st.sampled_from([0, 1, 1, 5, 60, 10**6]))] = draw(junk)
    return bytes(data)
