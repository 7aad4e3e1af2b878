"""Stage three: what is wanted in one whole record goes to the tape, while it is in the cache.

A note is four integers: where a key's colon or an array's item is, the key's spelling (0 for an
item), the note of its container, and how many notes it holds itself.
"""

from postcrunch.native import Bytes, Int32s, helper, inline
from postcrunch.native.primitives import get, out_of_line, prefetch, put, rarely
from postcrunch.scan.extended import add_unwrapped
from postcrunch.scan.keys import COPIED, NODE, OF_RECORD, ROLE, Tables
from postcrunch.scan.layout import SIZE, Output, add_member, field
from postcrunch.scan.syntax import OPEN_OBJECT, SPACE, is_null, value_end

AT, KEY, OWNER, HELD = range(4)
NOTE = 4
NOTES_AHEAD = 12 * NOTE
SETTLED_NODE, SETTLED_VALUE = KEY, HELD  # what those two fields become


@inline
def add_note(notes: Int32s, used: int, at: int, key: int, owner: int) -> int:
    put(notes, owner + HELD, get(notes, owner + HELD) + 1)
    put(notes, used + AT, at)
    put(notes, used + KEY, key)
    put(notes, used + OWNER, owner)
    put(notes, used + HELD, 0)
    return used + NOTE


@helper
def settle(data: Bytes, notes: Int32s, used: int, tables: Tables, output: Output) -> int:
    """The record's value, or 0 if the tape is full. Its own note is the first."""
    out_of_line()
    for note in range(0, used, NOTE):
        if note + NOTES_AHEAD < used:  # a long record's start has left the cache by its end
            later = get(notes, note + NOTES_AHEAD + AT)
            prefetch(data, later)
            prefetch(data, later + 64)
        at, owner = get(notes, note + AT), get(notes, note + OWNER)
        key = get(notes, note + KEY)
        node, copied = get(tables[1], key + NODE), get(tables[1], key + ROLE) & COPIED > 0
        if key > OF_RECORD:
            at += 1
            while at < len(data) and get(data, at) <= SPACE:
                at += 1
            if is_null(data, at):
                continue
        elif key:
            copied |= get(data, at) != OPEN_OBJECT
        else:  # an item is copied with its array, unless that is an item too
            node = get(notes, owner + SETTLED_NODE)
            keyed = node != get(notes, get(notes, owner + OWNER) + SETTLED_NODE)
            copied = keyed and field(output[0], get(notes, owner + SETTLED_VALUE), SIZE) > 0
        size = value_end(data, at) - at if copied else 0
        value = add_unwrapped(data, at, size, at, get(notes, note + HELD), node, output)
        if rarely(not value):
            return 0
        put(notes, note + SETTLED_NODE, node)
        put(notes, note + SETTLED_VALUE, value)
        if note:
            add_member(output[0], get(notes, owner + SETTLED_VALUE), node, value)
    return get(notes, SETTLED_VALUE)
