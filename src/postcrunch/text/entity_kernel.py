"""Finds tags and mentions in UTF-8 bytes: skip to each # or @, then read the characters near it."""

from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.primitives import byte_set, get
from postcrunch.scan.syntax import COLON, DOT, SPACE, find
from postcrunch.scan.utf8 import read_wide, start_before

TAGS, SPACED_TAGS, MENTIONS = range(3)
ROW, START, END, MAY_BE_IN_LINK, HIT_SIZE = range(5)  # the fields of a hit
KNOWN, LETTER, IN_TAG, IN_WORD, IN_HANDLE, ACCENT = (1 << bit for bit in range(6))
CODE_POINTS, BLOCK = 0x110000, 256

HASH, AT, AMPERSAND, SLASH, QUESTION, R, T = b"#@&/?rt"
WIDE = 0xFEE0  # from an ASCII character to its full-width form
HASHES, ATS = byte_set(b"#\xef"), byte_set(b"@\xef")  # with the first byte of a full-width form
TEXT_STYLE, EMOJI_STYLE, KEYCAP = 0xFE0E, 0xFE0F, 0x20E3
BARS_MENTION = (*b"!#$%&*@", AT + WIDE)
BARS_RT = tuple(b"+~.-")
LONGEST_HANDLE = 20
HAS_DOT, HAS_PATH = 1, 2

Classes = tuple[Bytes, Bytes]  # bits by code point, and a flag by block for those found missing


@kernel
def find_marked(
    offsets: Int32s, data: Bytes, rule: int, table: Bytes, unknown: Bytes, hits: Int32s
) -> int:
    """Counts every hit, and records those that fit. Valid only if no block is flagged unknown."""
    classes = (table, unknown)
    mark = AT if rule == MENTIONS else HASH
    limit = get(offsets, len(offsets) - 1)
    at = _next_mark(data, get(offsets, 0), limit, mark)
    count = row = examined = signs = 0
    while at < limit:
        while get(offsets, row + 1) <= at:
            row += 1
        first, end = get(offsets, row), get(offsets, row + 1)
        character, start = _read(data, at, end)
        stop = start
        if rule == SPACED_TAGS:
            if character == mark:
                stop = _spaced_tag_end(data, first, at, end, classes)
        elif character in (mark, mark + WIDE):
            if rule == TAGS:
                stop = _tag_end(data, first, at, start, end, classes)
            else:
                stop = _mention_end(data, first, at, start, end, classes)
        if stop > start:
            signs = _link_signs(data, max(first, examined), at, signs if examined > first else 0)
            examined = start
            if (count + 1) * HIT_SIZE <= len(hits):
                hit = count * HIT_SIZE
                hits[hit + ROW], hits[hit + START], hits[hit + END] = row, start, stop
                hits[hit + MAY_BE_IN_LINK] = signs == HAS_DOT | HAS_PATH
            count += 1
        at = _next_mark(data, stop, limit, mark)
    return count


@inline
def _next_mark(data: Bytes, at: int, limit: int, mark: int) -> int:
    return find(data[:limit], at, ATS) if mark == AT else find(data[:limit], at, HASHES)


@inline
def _tag_end(data: Bytes, first: int, at: int, start: int, end: int, classes: Classes) -> int:
    """Where the tag marked at `at` ends, or `start` if it is no tag."""
    before = _read_before(data, first, at)
    joined = before == AMPERSAND or _bits(before, classes) & IN_TAG != 0
    if joined and before not in (TEXT_STYLE, EMOJI_STYLE):  # those two end an emoji
        return start
    if _read(data, start, end)[0] in (EMOJI_STYLE, KEYCAP):
        return start
    stop, seen = _run(data, start, end, IN_TAG, classes)
    return stop if seen & LETTER and not _runs_on(data, stop, end, HASH) else start


@inline
def _spaced_tag_end(data: Bytes, first: int, at: int, end: int, classes: Classes) -> int:
    if at == first or get(data, at - 1) != SPACE:
        return at + 1
    stop, _ = _run(data, at + 1, end, IN_WORD, classes)
    return stop if stop < end and get(data, stop) == SPACE else at + 1


@inline
def _mention_end(data: Bytes, first: int, at: int, start: int, end: int, classes: Classes) -> int:
    before = _read_before(data, first, at)
    joined = before in BARS_MENTION or _bits(before, classes) & IN_HANDLE != 0
    if joined and not _follows_rt(data, first, at, classes):
        return start
    stop, _ = _run(data, start, min(end, start + LONGEST_HANDLE), IN_HANDLE, classes)
    if _runs_on(data, stop, end, AT) or _bits(_read(data, stop, end)[0], classes) & ACCENT:
        return start
    return stop


@inline
def _follows_rt(data: Bytes, first: int, at: int, classes: Classes) -> bool:
    """As in "RT@name", where the letters before the mark do not make an email address."""
    if at - 2 < first or get(data, at - 2) | 0x20 != R or get(data, at - 1) | 0x20 != T:
        return False
    before = _read_before(data, first, at - 2)
    return before not in BARS_RT and _bits(before, classes) & IN_HANDLE == 0


@inline
def _runs_on(data: Bytes, at: int, end: int, mark: int) -> bool:
    """Whether another mark or "://" comes next."""
    character, _ = _read(data, at, end)
    if character == COLON and at + 3 <= end:
        return get(data, at + 1) == SLASH and get(data, at + 2) == SLASH
    return character in (mark, mark + WIDE)


@inline
def _link_signs(data: Bytes, examined: int, at: int, earlier: int) -> int:
    """What the word before `at` holds of a link. `earlier` stands for all before `examined`."""
    signs = 0
    while at > examined:
        at -= 1
        byte = get(data, at)
        if byte <= SPACE:
            return signs
        signs |= HAS_DOT * (byte == DOT) | HAS_PATH * (byte in (SLASH, QUESTION))
    return signs | earlier


@inline
def _run(data: Bytes, at: int, end: int, wanted: int, classes: Classes) -> tuple[int, int]:
    """The end of the characters of class `wanted`, and all their class bits."""
    seen = 0
    while at < end:
        character, after = _read(data, at, end)
        bits = _bits(character, classes)
        if not bits & wanted:
            break
        at, seen = after, seen | bits
    return at, seen


@inline
def _bits(character: int, classes: Classes) -> int:
    bits = get(classes[0], character)
    if bits:
        return bits
    classes[1][character // BLOCK] = 1
    return IN_TAG | IN_WORD  # read on, to find the other missing blocks in the same pass


@inline
def _read(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The code point at `at` and the place after it. The end of a text reads as a space."""
    if at >= end:
        return SPACE, at
    lead = get(data, at)
    if lead < 0xC0:
        return lead, at + 1
    character, after = read_wide(data[:end], at)
    return min(character, CODE_POINTS - 1), after


@inline
def _read_before(data: Bytes, first: int, at: int) -> int:
    return _read(data, start_before(data, first, at), at)[0] if at > first else SPACE
