"""Finds the words that may hold a link: skip to each dot, then look at the bytes around it."""

from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.primitives import byte_set, get, put
from postcrunch.scan.syntax import DOT, SPACE, find, is_digit, is_letter, peek_word

ROW, START, END, IS_SHORT_LINK, HIT_SIZE = range(5)  # the fields of a hit
LONGEST_SLUG = 40
_DOTS = byte_set(b".")
_SECURE, _PLAIN, _HOST = (
    int.from_bytes(x, "little") for x in (b"https://", b"http://t", b"//t.co/")
)


@inline
def _may_be_letter(byte: int) -> bool:
    return is_letter(byte) or byte > 127


@inline
def _is_in_a_host(data: Bytes, dot: int) -> bool:
    """Perhaps: a top-level domain has at least two letters."""
    if not (_may_be_letter(get(data, dot + 1)) and _may_be_letter(get(data, dot + 2))):
        return False
    return get(data, dot - 1) > SPACE and get(data, dot - 1) != DOT


@inline
def _is_short_link(data: Bytes, start: int, dot: int, end: int) -> bool:
    """Whether the whole word is one of Twitter's, as most links in tweets are."""
    scheme, slug = peek_word(data, start), dot + 4
    if not ((scheme == _SECURE and dot == start + 9) or (scheme == _PLAIN and dot == start + 8)):
        return False
    is_link = peek_word(data, dot - 3) & ~(-1 << 56) == _HOST and 0 < end - slug <= LONGEST_SLUG
    for at in range(slug, end):
        is_link &= is_digit(get(data, at)) or is_letter(get(data, at))
    return is_link


@kernel
def find_dotted_words(offsets: Int32s, data: Bytes, hits: Int32s) -> int:
    """Counts every hit, and records those that fit. No link reaches across a space."""
    limit, count, row = get(offsets, len(offsets) - 1), 0, 0
    dot = find(data, get(offsets, 0), _DOTS)
    while dot + 2 < limit:
        end = dot + 1
        while get(offsets, row + 1) <= dot:
            row += 1
        first, last = get(offsets, row), get(offsets, row + 1)
        if first < dot < last - 2 and _is_in_a_host(data, dot):
            start = dot
            while start > first and get(data, start - 1) > SPACE:
                start -= 1
            while end < last and get(data, end) > SPACE:
                end += 1
            if (count + 1) * HIT_SIZE <= len(hits):
                put(hits, count * HIT_SIZE + ROW, row)
                put(hits, count * HIT_SIZE + START, start)
                put(hits, count * HIT_SIZE + END, end)
                put(hits, count * HIT_SIZE + IS_SHORT_LINK, _is_short_link(data, start, dot, end))
            count += 1
        dot = find(data, end, _DOTS)
    return count
