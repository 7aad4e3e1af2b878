"""Writes a word as reports show it: in lower case, and in the singular."""

from postcrunch.native import Bytes, Int32s, helper, inline
from postcrunch.native.primitives import get, put
from postcrunch.scan.utf8 import put_utf8
from postcrunch.text.characters import read, spelled, spelling
from postcrunch.text.lexicon import KEEPS_ENDING, SINGULAR_SHIFT
from postcrunch.text.tokens import BLANK

LETTER_S, LETTER_Y = b"sy"
SINGULAR_ENDINGS = spelled("ss us is")
HISSING_ENDINGS = spelled("sses shes ches zzes")
IES, XES = spelled("ies xes")


@helper
def write_lower(data: Bytes, at: int, end: int, table: Int32s, out: Bytes, to: int) -> int:
    """Write at `out[to]`, never more bytes than are read. Gives where the writing ends."""
    while at < end:
        code, _, at = read(data, at, table)
        if code < 0x80:
            put(out, to, code)
            to += 1
        else:
            to = put_utf8(out, to, code)
    return to


@inline
def make_singular(out: Bytes, start: int, end: int, traits: int, singulars: Bytes) -> int:
    """Change the word just written, which grows by one byte at most. Gives its new end."""
    listed = traits >> SINGULAR_SHIFT
    if traits & KEEPS_ENDING:
        return end
    if listed:
        while get(singulars, listed) != BLANK:
            put(out, start, get(singulars, listed))
            start, listed = start + 1, listed + 1
        return start
    if end - start < 4 or get(out, end - 1) != LETTER_S:
        return end
    if get(out, end - 2) < ord("a") or spelling(out, end - 2, end) in SINGULAR_ENDINGS:
        return end
    if spelling(out, end - 3, end) == IES and end - start > 4:
        put(out, end - 3, LETTER_Y)
        return end - 2
    if spelling(out, end - 3, end) == XES or spelling(out, end - 4, end) in HISSING_ENDINGS:
        return end - 2
    return end - 1
