"""What each step of a path computes on a tape. `paths.py` puts the steps together."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from postcrunch.native import Bools, Int32s
from postcrunch.native.arrays import list_offsets, offsets_of, to_arrow, to_lists, to_numpy
from postcrunch.scan import navigate
from postcrunch.scan.keys import LeftOut, Place
from postcrunch.scan.tape import Tape
from postcrunch.scan.terms import Evaluation, Term


def exists(tape: Evaluation, values: Int32s) -> Bools:
    return (
        tape.uniform(len(values), False) if tape.is_nothing(values) else tape.settled(values != 0)
    )


def both(tape: Evaluation, one: Bools, other: Term) -> Bools:
    if tape.is_uniform(one := tape.settled(one), False):
        return one
    return tape[other] if tape.is_uniform(one, True) else one & tape[other]


def one_of(tape: Evaluation, one: Bools, other: Bools) -> Bools:
    if tape.is_uniform(one, False):
        return other
    return one if tape.is_uniform(other, False) else one | other


def opposite(tape: Evaluation, flags: Bools) -> Bools:
    for answer in (False, True):
        if tape.is_uniform(flags, answer):
            return tape.uniform(len(flags), not answer)
    return ~flags


def members(tape: Tape, values: Int32s, where: tuple[Place, ...], key: str) -> Int32s:
    """All members are spread out in one pass, when the first that the tape holds is asked for."""
    if tape.is_nothing(values):
        return values
    tape.asked.update(asked := [(*place, key) for place in where])
    if not tape.keys.left_out.isdisjoint(asked):
        raise LeftOut
    children = [tape.keys.children.get(place, {}) for place in where]
    if not any(tape.holds(nodes[key]) for nodes in children):
        return tape.nothing(len(values))
    if (id(values), where) not in tape.memo:
        column_of, names = np.zeros(len(tape.pages), np.int32), dict[str, int]()
        for nodes in children:
            for name, node in nodes.items():
                if tape.holds(node):
                    column_of[node] = names.setdefault(name, len(names) + 1)
        out = np.zeros((len(names) + 1, len(values)), np.int32)  # row 0 takes what is not asked
        navigate.spread_members(tape.values, values, column_of, out.ravel())
        tape.memo[id(values), where] = {name: out[row] for name, row in names.items()}
    return tape.memo[id(values), where][key]


def offsets_in_document(tape: Tape, values: Int32s) -> pa.Array:
    return to_arrow(tape.offsets(tape.positions(values)))


def either(tape: Tape, one: Int32s, other: Term) -> Int32s:
    if tape.is_nothing(one):
        return tape[other]
    return one if one.all() or tape.is_nothing(tape[other]) else np.where(one, one, tape[other])


def masked(tape: Tape, values: Int32s, flags: Bools) -> Int32s:
    if tape.is_nothing(values) or tape.is_uniform(flags := tape.settled(flags), True):
        return values
    return tape.nothing(len(values)) if tape.is_uniform(flags, False) else values * flags


def list_objects(tape: Tape, *arrays: Int32s) -> int:
    return navigate.list_objects(tape.values, *arrays)


def list_elements(tape: Tape, *arrays: Int32s) -> int:
    while (room := navigate.list_elements(tape.values, tape.pages, *arrays)) == navigate.TAPE_FULL:
        tape.grow()
    return room


def listed(fill: Callable[..., int], tape: Tape, values: Int32s) -> tuple[Int32s, Int32s]:
    if tape.is_nothing(values):
        return tape.nothing(len(values) + 1), tape.nothing(0)
    offsets, room = np.zeros(len(values) + 1, np.int32), 4 * len(values) + (1 << 16)
    while True:
        out = np.empty(room, np.int32)
        room = fill(tape, values, offsets, out)
        if room <= len(out):
            return offsets, out[:room]


def kept(tape: Tape, values: Int32s, flags: Bools) -> Int32s:
    if tape.is_uniform(flags := tape.settled(flags), False):
        return tape.nothing(0)
    return values if tape.is_uniform(flags, True) else values.compress(flags)


def kept_offsets(tape: Tape, flags: Bools) -> Int32s:
    if tape.is_uniform(flags := tape.settled(flags), False):
        return tape.nothing(len(flags) + 1)
    everything = tape.is_uniform(flags, True)
    return np.arange(len(flags) + 1, dtype=np.int32) if everything else offsets_of(flags)


def distinct(tape: Tape, values: Int32s) -> tuple[Int32s, Int32s]:
    if tape.is_nothing(values):
        return tape.nothing(1), tape.nothing(len(values))
    table = np.zeros(2 << len(values).bit_length(), np.int32)
    kept, rows = np.zeros(len(values) + 1, np.int32), np.zeros(len(values), np.int32)
    return kept[: navigate.find_distinct(tape.values, values, table, kept, rows)], rows


def owners_of(_: Tape, offsets: Int32s) -> Int32s:
    owners = np.empty(offsets[-1], np.int32)
    navigate.find_owners(offsets, owners)
    return owners


def taken(tape: Tape, values: Int32s, rows: Int32s) -> Int32s:
    return tape.nothing(len(rows)) if tape.is_nothing(values) else values.take(rows)


def nth(index: int, tape: Tape, values: Int32s, offsets: Int32s) -> Int32s:
    if tape.is_nothing(values):
        return tape.nothing(len(offsets) - 1)
    if not index and len(values) == len(offsets) - 1 and (offsets[1:] > offsets[:-1]).all():
        return values
    rows = offsets[:-1] + index
    return values.take(rows, mode="clip") * (rows < offsets[1:])


def first_of(tape: Tape, values: Int32s, owners: Int32s, parents: Int32s) -> Int32s:
    if tape.is_nothing(values):
        return tape.nothing(len(parents))
    rows = np.flatnonzero(values)
    rows = rows[np.diff(owners[rows], prepend=-1) > 0]
    out = np.zeros(len(parents), np.int32)
    out[owners[rows]] = values[rows]
    return out


def collected(_: Tape, column: pa.Array, offsets: Int32s, parents: Int32s) -> pa.Array:
    if pa.types.is_list(column.type):
        offsets, column = list_offsets(column)[offsets], column.values
    if column.null_count:
        offsets, column = offsets_of(to_numpy(column.is_valid()))[offsets], column.drop_null()
    return to_lists(offsets, column, parents != 0)


def found(
    tape: Tape, wanted: Int32s, wanted_offsets: Int32s, rows: Int32s, keys: Int32s, offsets: Int32s
) -> Int32s:
    if tape.is_nothing(wanted) or tape.is_nothing(keys):
        return tape.nothing(len(wanted))
    table, out = np.zeros(2 << len(keys).bit_length(), np.int32), np.zeros(len(wanted), np.int32)
    navigate.match_values(tape.values, wanted, wanted_offsets, keys, offsets, table, out)
    return rows.take(out - 1) * (out > 0)
