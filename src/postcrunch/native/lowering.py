"""The primitives as portable LLVM code, with one special case for Arm."""

import functools
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from postcrunch.native import primitives

I1, I8, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
BLOCK, LANE, PAIRS = ir.VectorType(I8, 64), ir.VectorType(I8, 16), ir.VectorType(ir.IntType(16), 8)
ARM = platform.machine().lower() in ("aarch64", "arm64")


class LanesType(types.Type):  # type: ignore[misc]
    """Numba's name for `primitives.Lanes`."""


class Call:
    """One call of a primitive while it is compiled. Integer arguments are widened to 64 bits."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.types = context, builder, signature.args
        self.values = [
            value
            if isinstance(kind, types.Array | LanesType)
            else self.convert(value, kind, types.int64)
            for value, kind in zip(values, self.types, strict=True)
        ]

    def convert(self, value: Any, source: Any, target: Any) -> Any:
        return self.context.cast(self.builder, value, source, target)

    def address(self, span: int = 1) -> Any:
        """The address of `array[at]`, the first two arguments, where `span` items are accessed."""
        array = self.context.make_array(self.types[0])(self.context, self.builder, self.values[0])
        at = self.values[1]
        if span and self.context.enable_boundscheck:
            for index in (at, self.builder.add(at, I64(span - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, array.nitems)
        return self.builder.gep(array.data, [at])

    def bytes_as(self, kind: Any, span: int) -> Any:
        return self.builder.bitcast(self.address(span), kind.as_pointer())

    def intrinsic(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)


def lowers(primitive: Any, result: Any = types.int64) -> Callable[[Callable[[Call], Any]], None]:
    def register(generate: Callable[[Call], Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = generate(Call(context, builder, signature, values))
            return context.get_dummy_value() if result is types.none else value

        type_callable(primitive)(lambda _: lambda first=None, second=None, third=None: result)
        lower_builtin(primitive, types.VarArg(types.Any))(lower)

    return register


@lowers(primitives.get)
def _get(call: Call) -> Any:
    return call.convert(call.builder.load(call.address()), call.types[0].dtype, types.int64)


@lowers(primitives.put, types.none)
def _put(call: Call) -> None:
    value = call.convert(call.values[2], types.int64, call.types[0].dtype)
    call.builder.store(value, call.address())


@lowers(primitives.prefetch, types.none)
def _prefetch(call: Call) -> None:
    address = call.builder.bitcast(call.address(0), I8.as_pointer())
    call.intrinsic("llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))


@lowers(primitives.classify, types.UniTuple(types.int64, 3))
def _classify(call: Call) -> Any:
    masks = _arm_masks(call) if ARM else _portable_masks(call)
    return call.context.make_tuple(call.builder, types.UniTuple(types.int64, 3), masks)


def _portable_masks(call: Call) -> list[Any]:
    builder = call.builder
    block = builder.load(call.bytes_as(BLOCK, 64), align=1)
    masks = []
    for members in primitives.CLASSES:
        hits = [builder.icmp_unsigned("==", block, BLOCK([byte] * 64)) for byte in members]
        masks.append(builder.bitcast(functools.reduce(builder.or_, hits), I64))
    return masks


def _arm_masks(call: Call) -> list[Any]:
    """Arm has no movemask, and its vector units are the scan's bottleneck.

    An interleaved load puts byte 4i + k in lane i of vector k. Shifts with insert then merge the
    four answers of a lane into a nibble, and one narrowing shift packs the nibbles.
    """
    builder = call.builder
    loaded = call.intrinsic(
        "llvm.aarch64.neon.ld4.v16i8.p0", ir.LiteralStructType([LANE] * 4), call.bytes_as(I8, 64)
    )
    lanes = [builder.extract_value(loaded, k) for k in range(4)]

    def member(lane: Any, members: bytes) -> Any:
        expected = LANE([members[0]] * 16)
        if len(members) > 1:  # no two members share their top six bits, so these pick the one
            table = [{byte >> 2: byte for byte in members}.get(i, 0xFF) for i in range(32)]
            index = builder.lshr(lane, LANE([2] * 16))
            halves = LANE(table[:16]), LANE(table[16:])
            expected = call.intrinsic("llvm.aarch64.neon.tbl2.v16i8", LANE, *halves, index)
        return builder.sext(builder.icmp_unsigned("==", lane, expected), LANE)

    def insert(low: Any, high: Any, bits: int) -> Any:
        return call.intrinsic("llvm.aarch64.neon.vsri.v16i8", LANE, high, low, I32(bits))

    masks = []
    for members in primitives.CLASSES:
        a, b, c, d = (member(lane, members) for lane in lanes)
        nibbles = insert(insert(a, b, 1), insert(c, d, 1), 2)
        pairs = builder.bitcast(insert(nibbles, nibbles, 4), PAIRS)
        packed = builder.trunc(builder.lshr(pairs, PAIRS([4] * 8)), ir.VectorType(I8, 8))
        masks.append(builder.bitcast(packed, I64))
    return masks


lowers(primitives.load_word)(lambda call: call.builder.load(call.bytes_as(I64, 8), align=1))
lowers(primitives.store_word, types.none)(
    lambda call: call.builder.store(call.values[2], call.bytes_as(I64, 8), align=1)
)
lowers(primitives.lowest_bit)(lambda call: call.builder.cttz(*call.values, I1(0)))
lowers(primitives.leading_zeros)(lambda call: call.builder.ctlz(*call.values, I1(0)))
lowers(primitives.count_bits)(lambda call: call.builder.ctpop(*call.values))
lowers(primitives.shift_down)(lambda call: call.builder.lshr(*call.values))
lowers(primitives.wrapping_sub)(lambda call: call.builder.sub(*call.values))
lowers(primitives.wrapping_mul)(lambda call: call.builder.mul(*call.values))
lowers(primitives.rarely, types.boolean)(
    lambda call: call.intrinsic(
        "llvm.expect.i1", I1, call.builder.icmp_signed("!=", *call.values, I64(0)), I1(0)
    )
)
lowers(primitives.out_of_line, types.none)(
    lambda call: call.builder.function.attributes.add("noinline")
)


SHORTS = ir.VectorType(ir.IntType(16), 16)
LANES = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, SHORTS))


@lowers(primitives.load_lanes, LANES)
def _load_lanes(call: Call) -> Any:
    stored = ir.VectorType(ir.IntType(call.types[0].dtype.bitwidth), 16)
    lanes = call.builder.load(call.bytes_as(stored, 16), align=1)
    return lanes if stored == SHORTS else call.builder.sext(lanes, SHORTS)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(SHORTS(None), builder.trunc(value, SHORTS.element), I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, 16)(None))


@lowers(primitives.best_lane)
def _best_lane(call: Call) -> Any:
    builder, lanes = call.builder, call.values[0]
    largest = call.intrinsic("llvm.vector.reduce.smax.v16i16", SHORTS.element, lanes)
    hits = builder.icmp_signed("==", lanes, _spread(builder, largest))
    indexes = builder.select(hits, LANE(list(range(16))), LANE([16] * 16))
    return builder.zext(call.intrinsic("llvm.vector.reduce.umin.v16i8", I8, indexes), I64)


lowers(primitives.store_lanes, types.none)(
    lambda call: call.builder.store(call.values[2], call.bytes_as(SHORTS, 16), align=1)
)
lowers(primitives.same_lanes, LANES)(lambda call: _spread(call.builder, *call.values))
lowers(primitives.add_lanes, LANES)(lambda call: call.builder.add(*call.values))
lowers(primitives.max_lanes, LANES)(
    lambda call: call.intrinsic("llvm.smax.v16i16", SHORTS, *call.values)
)
