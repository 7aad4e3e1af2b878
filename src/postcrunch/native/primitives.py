"""Machine operations that Python cannot spell. They exist only inside kernels: see lowering.py.

Masks and words are signed 64-bit integers, because Numba turns mixed signs into floats.
"""

from typing import Any

from numpy.typing import NDArray

from postcrunch.native.arrays import Bytes

# The colon and the newline are in two classes each, which costs less than classes of their own.
CLASSES = (b'":', b"\\\n", b"{}[]:\n")
SPAN = 32


def get(array: NDArray[Any], at: int) -> int:
    """`array[at]` of an integer array as an int64, without the cost of negative indexes."""
    raise NotImplementedError


def put(array: NDArray[Any], at: int, value: int) -> None:
    """`array[at] = value` for an integer array, without the cost of negative indexes."""
    raise NotImplementedError


def load_word(data: Bytes, at: int) -> int:
    """Eight bytes as one little-endian word."""
    raise NotImplementedError


def store_word(data: Bytes, at: int, word: int) -> None:
    raise NotImplementedError


def prefetch(array: NDArray[Any], at: int) -> None:
    """Start loading `array[at]` into the cache. Safe at any index."""
    raise NotImplementedError


def classify(data: Bytes, at: int) -> tuple[int, int, int]:
    """A mask for each of CLASSES over 64 bytes. Bit i stands for `data[at + i]`."""
    raise NotImplementedError


def byte_mask(data: Bytes, at: int, byte: int) -> int:
    """Which of 64 bytes are this one, as `classify` gives it."""
    raise NotImplementedError


def is_ascii(data: Bytes, at: int) -> bool:
    """Whether 64 bytes are all from 1 to 127."""
    raise NotImplementedError


def byte_set(members: bytes) -> int:
    """For `first_among`: up to eight bytes, as one constant."""
    return int.from_bytes(members.ljust(8, members[:1]), "little", signed=True)


def first_among(data: Bytes, at: int, members: int) -> int:
    """How far from `at` the first byte of a `byte_set` is, or SPAN if it is not so near."""
    raise NotImplementedError


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit, or 64."""
    raise NotImplementedError


def leading_zeros(bits: int) -> int:
    raise NotImplementedError


def count_bits(bits: int) -> int:
    raise NotImplementedError


def running_xor(bits: int) -> int:
    """Bit i is the xor of bits 0 to i: of quotes, set from an opening one up to its closing."""
    raise NotImplementedError


def shift_down(bits: int, by: int) -> int:
    """A right shift by 0 to 63 that brings in zeros."""
    raise NotImplementedError


def wrapping_sub(left: int, right: int) -> int:
    """`left - right` modulo 2**64. Numba's own + and - assume that they never overflow."""
    raise NotImplementedError


def wrapping_mul(left: int, right: int) -> int:
    raise NotImplementedError


def call_c(words: NDArray[Any], at: int) -> int:
    """Call the C function whose address is `words[at]` with the next seven. It returns an int."""
    raise NotImplementedError


def rarely(condition: bool) -> bool:
    """The condition, with a hint to lay out the code and its registers for when it is false."""
    raise NotImplementedError


def out_of_line() -> None:
    """Keep the calling helper a function of its own, with the registers to itself."""
    raise NotImplementedError


class Lanes:
    """Sixteen 16-bit integers, held in vector registers."""


def load_lanes(array: NDArray[Any], at: int) -> Lanes:
    """Sixteen items of an int8 or int16 array."""
    raise NotImplementedError


def store_lanes(array: NDArray[Any], at: int, lanes: Lanes) -> None:
    """Set sixteen items of an int16 array."""
    raise NotImplementedError


def same_lanes(value: int) -> Lanes:
    raise NotImplementedError


def add_lanes(left: Lanes, right: Lanes) -> Lanes:
    raise NotImplementedError


def max_lanes(left: Lanes, right: Lanes) -> Lanes:
    raise NotImplementedError


def dot_lanes(left: Lanes, right: Lanes) -> int:
    """The sum of the lanes' products, which must fit in 32 bits."""
    raise NotImplementedError


def best_lane(lanes: Lanes) -> int:
    """The index of the first of the largest values."""
    raise NotImplementedError
