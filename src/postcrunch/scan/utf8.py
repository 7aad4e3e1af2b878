"""Code points to UTF-8 and back, for kernels."""

from postcrunch.native import Bytes, inline
from postcrunch.native.primitives import get, put


@inline
def is_continuation(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@inline
def read_wide(data: Bytes, at: int) -> tuple[int, int]:
    """The code point beyond ASCII that starts at `at`, and its end.

    A broken one is some number of 21 bits, and never takes in the character after it.
    """
    code, end, limit = get(data, at), at + 1, min(at + 4, len(data))
    while end < limit and is_continuation(get(data, end)):
        code, end = code << 6 | get(data, end) & 0x3F, end + 1
    return code & (1 << 5 * (end - at) + 1) - 1, end


@inline
def start_before(data: Bytes, first: int, at: int) -> int:
    """Where the character starts that ends at `at`, which is past `first`."""
    start = at - 1
    while start > max(first, at - 4) and is_continuation(get(data, start)):
        start -= 1
    return start


@inline
def put_utf8(out: Bytes, used: int, code: int) -> int:
    extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    put(out, used, code >> 6 * extra | (0xF0E0C000 >> 8 * extra))
    for i in range(1, extra + 1):
        put(out, used + i, 0x80 | code >> 6 * (extra - i) & 0x3F)
    return used + extra + 1
