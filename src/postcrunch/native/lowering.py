"""The primitives as portable LLVM code, with special cases for Arm and for x86-64."""

import functools
from typing import Any

from llvmlite import ir

from postcrunch.native import primitives
from postcrunch.native.numba_bridge import FLAG, NOTHING, THREE_INTEGERS, Call, lowers, vector
from postcrunch.native.target import processor

I1, I8, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
BLOCK, LANE = ir.VectorType(I8, 64), ir.VectorType(I8, 16)


@lowers(primitives.get)
def _get(call: Call) -> Any:
    return call.from_item(call.builder.load(call.address()))


@lowers(primitives.put, NOTHING)
def _put(call: Call) -> None:
    call.builder.store(call.to_item(call.values[2]), call.address())


@lowers(primitives.prefetch, NOTHING)
def _prefetch(call: Call) -> None:
    address = call.builder.bitcast(call.address(0), I8.as_pointer())
    call.intrinsic("llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))


@lowers(primitives.call_c)
def _call_c(call: Call) -> Any:
    builder, first = call.builder, call.address(8)
    address, *arguments = (builder.load(builder.gep(first, [I64(x)])) for x in range(8))
    function = builder.inttoptr(address, ir.FunctionType(I32, [I64] * 7).as_pointer())
    return builder.sext(builder.call(function, arguments), I64)


@lowers(primitives.classify, THREE_INTEGERS)
def _classify(call: Call) -> Any:
    return _arm_masks(call) if processor().is_arm else _portable_masks(call)


def _movemask(builder: Any, hits: Any) -> Any:
    """A bit for each lane, in an integer that is as wide."""
    return builder.bitcast(hits, ir.IntType(hits.type.count))


def _portable_masks(call: Call) -> list[Any]:
    builder = call.builder
    block = builder.load(call.bytes_as(BLOCK, 64), align=1)
    masks = []
    for members in primitives.CLASSES:
        hits = [builder.icmp_unsigned("==", block, BLOCK([byte] * 64)) for byte in members]
        masks.append(_movemask(builder, functools.reduce(builder.or_, hits)))
    return masks


def _first_lane(call: Call, hits: Any) -> Any:
    """The index of the first that is true, or else how many there are."""
    builder, count = call.builder, hits.type.count
    if not processor().is_arm:
        return builder.zext(builder.cttz(_movemask(builder, hits), I1(0)), I64)
    kind = ir.VectorType(I8, count)
    places = builder.select(hits, kind(list(range(count))), kind([count] * count))
    return builder.zext(call.intrinsic(f"llvm.vector.reduce.umin.v{count}i8", I8, places), I64)


def _neon(call: Call, name: str, *arguments: Any) -> Any:
    return call.intrinsic(f"llvm.aarch64.neon.{name}.v16i8", LANE, *arguments)


def _interleaved(call: Call) -> list[Any]:
    """Byte 4i + k of a block is in lane i of vector k."""
    kind, address = ir.LiteralStructType([LANE] * 4), call.bytes_as(I8, 64)
    loaded = call.intrinsic("llvm.aarch64.neon.ld4.v16i8.p0", kind, address)
    return [call.builder.extract_value(loaded, k) for k in range(4)]


@lowers(primitives.byte_mask)
def _byte_mask(call: Call) -> Any:
    builder, byte = call.builder, call.values[2]
    if not processor().is_arm:
        block = builder.load(call.bytes_as(BLOCK, 64), align=1)
        return _movemask(builder, builder.icmp_unsigned("==", block, _spread(builder, byte, BLOCK)))
    wanted, neon = _spread(builder, byte, LANE), functools.partial(_neon, call, "vsri")
    a, b, c, d = (
        builder.sext(builder.icmp_unsigned("==", x, wanted), LANE) for x in _interleaved(call)
    )
    # Each lane gets its four bits twice, so that narrowing pairs of lanes leaves a nibble of each.
    nibbles = neon(neon(d, c, I32(1)), neon(b, a, I32(1)), I32(2))
    shorts = ir.VectorType(ir.IntType(16), 8)
    pairs = builder.lshr(builder.bitcast(neon(nibbles, nibbles, I32(4)), shorts), shorts([4] * 8))
    return builder.bitcast(builder.trunc(pairs, ir.VectorType(I8, 8)), I64)


@lowers(primitives.is_ascii, FLAG)
def _is_ascii(call: Call) -> Any:
    builder = call.builder
    block = builder.load(call.bytes_as(BLOCK, 64), align=1)
    if not processor().is_arm:
        others = _movemask(builder, builder.icmp_signed("<=", block, BLOCK(None)))
        return builder.icmp_unsigned("==", others, I64(0))
    least = call.intrinsic("llvm.vector.reduce.smin.v64i8", I8, block)
    return builder.icmp_signed(">", least, I8(0))


@lowers(primitives.running_xor)
def _running_xor(call: Call) -> Any:
    builder, bits = call.builder, call.values[0]
    if "pclmul" in processor().present:  # a carry-less product with all ones
        pair = ir.VectorType(I64, 2)
        factors = builder.insert_element(pair(None), bits, I32(0)), pair([-1, -1])
        product = call.intrinsic("llvm.x86.pclmulqdq", pair, *factors, I8(0))
        return builder.extract_element(product, I32(0))
    for shift in (1, 2, 4, 8, 16, 32):  # on Arm, each is one instruction
        bits = builder.xor(bits, builder.shl(bits, I64(shift)))
    return bits


def _arm_masks(call: Call) -> list[Any]:
    """Arm has no movemask, and its vector units are the scan's bottleneck.

    Each byte becomes a bit for each class, placed so that merging the interleaved vectors leaves a
    nibble for each class and lane.
    """
    builder, neon = call.builder, functools.partial(_neon, call)

    def look_up(table: list[int], indexes: Any) -> Any:
        return neon("tbl2", LANE(table[:16]), LANE(table[16:]), indexes)

    def class_bits(lane: Any, places: tuple[int, int, int]) -> Any:
        # Four neighbouring bytes that include a member move to a table's four; all others, past it.
        members = b"".join(primitives.CLASSES)
        fours = sorted({byte >> 2 for byte in members})
        moves = [4 * (fours.index(x) - x) % 256 if x in fours else 128 for x in range(32)]
        codes = [
            sum((byte in x) << place for x, place in zip(primitives.CLASSES, places, strict=True))
            for four in fours
            for byte in range(4 * four, 4 * four + 4)
        ]
        moved = builder.add(lane, look_up(moves, builder.lshr(lane, LANE([2] * 16))))
        return look_up(codes + [0] * (32 - len(codes)), moved)

    places = (0, 4, 6), (1, 5, 7), (2, 6, 0), (3, 7, 1)
    a, b, c, d = map(class_bits, _interleaved(call), places)
    low, high = builder.or_(a, b), builder.or_(c, d)
    nibbles = (
        builder.or_(builder.and_(low, LANE([0x33] * 16)), builder.and_(high, LANE([0xCC] * 16))),
        neon("vsli", builder.lshr(low, LANE([6] * 16)), high, I32(2)),
    )
    even, odd = (
        builder.shuffle_vector(*nibbles, ir.VectorType(I32, 16)(list(range(first, 32, 2))))
        for first in (0, 1)
    )
    lower, upper = (
        builder.bitcast(x, ir.VectorType(I64, 2))
        for x in (neon("vsli", even, odd, I32(4)), neon("vsri", odd, even, I32(4)))
    )
    return [builder.extract_element(x, I32(i)) for x, i in ((lower, 0), (upper, 0), (lower, 1))]


@lowers(primitives.first_among)
def _first_among(call: Call) -> Any:
    builder, span = call.builder, primitives.SPAN
    kind = ir.VectorType(I8, span)
    found, hits = builder.load(call.bytes_as(kind, span), align=1), []
    for shift in range(0, 64, 8):  # `members` is a constant, so repeated bytes cost nothing
        member = builder.trunc(builder.lshr(call.values[2], I64(shift)), I8)
        hits.append(builder.icmp_unsigned("==", found, _spread(builder, member, kind)))
    return _first_lane(call, functools.reduce(builder.or_, hits))


lowers(primitives.load_word)(lambda call: call.builder.load(call.bytes_as(I64, 8), align=1))
lowers(primitives.store_word, NOTHING)(
    lambda call: call.builder.store(call.values[2], call.bytes_as(I64, 8), align=1)
)
lowers(primitives.lowest_bit)(lambda call: call.builder.cttz(*call.values, I1(0)))
lowers(primitives.leading_zeros)(lambda call: call.builder.ctlz(*call.values, I1(0)))
lowers(primitives.count_bits)(lambda call: call.builder.ctpop(*call.values))
lowers(primitives.shift_down)(lambda call: call.builder.lshr(*call.values))
lowers(primitives.wrapping_sub)(lambda call: call.builder.sub(*call.values))
lowers(primitives.wrapping_mul)(lambda call: call.builder.mul(*call.values))
lowers(primitives.rarely, FLAG)(
    lambda call: call.intrinsic(
        "llvm.expect.i1", I1, call.builder.icmp_signed("!=", *call.values, I64(0)), I1(0)
    )
)
lowers(primitives.out_of_line, NOTHING)(
    lambda call: call.builder.function.attributes.add("noinline")
)


SHORTS = ir.VectorType(ir.IntType(16), 16)
LANES = vector(SHORTS)


@lowers(primitives.load_lanes, LANES)
def _load_lanes(call: Call) -> Any:
    stored = ir.VectorType(ir.IntType(call.item_bits()), 16)
    lanes = call.builder.load(call.bytes_as(stored, 16), align=1)
    return lanes if stored == SHORTS else call.builder.sext(lanes, SHORTS)


def _spread(builder: Any, value: Any, kind: Any = SHORTS) -> Any:
    first = builder.insert_element(kind(None), builder.trunc(value, kind.element), I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, kind.count)(None))


@lowers(primitives.best_lane)
def _best_lane(call: Call) -> Any:
    builder, lanes = call.builder, call.values[0]
    largest = call.intrinsic("llvm.vector.reduce.smax.v16i16", SHORTS.element, lanes)
    return _first_lane(call, builder.icmp_signed("==", lanes, _spread(builder, largest)))


@lowers(primitives.dot_lanes)
def _dot_lanes(call: Call) -> Any:
    builder, wide = call.builder, ir.VectorType(I32, 16)
    products = builder.mul(*(builder.sext(x, wide) for x in call.values))
    return builder.sext(call.intrinsic("llvm.vector.reduce.add.v16i32", I32, products), I64)


lowers(primitives.store_lanes, NOTHING)(
    lambda call: call.builder.store(call.values[2], call.bytes_as(SHORTS, 16), align=1)
)
lowers(primitives.same_lanes, LANES)(lambda call: _spread(call.builder, *call.values))
lowers(primitives.add_lanes, LANES)(lambda call: call.builder.add(*call.values))
lowers(primitives.max_lanes, LANES)(
    lambda call: call.intrinsic("llvm.smax.v16i16", SHORTS, *call.values)
)
