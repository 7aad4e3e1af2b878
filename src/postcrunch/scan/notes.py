"""Stage three: what looked wanted in one whole record goes to the tape, while it is in the cache.

A note is four integers: where a key's colon or an array's item is, the spelling that the key is
like (0 for an item), the note of its container, and how many notes it holds itself.
"""

from postcrunch.native import Bytes, Int32s, helper, inline
from postcrunch.native.primitives import get, out_of_line, put, rarely
from postcrunch.scan.extended import add_unwrapped
from postcrunch.scan.keys import COPIED, NODE, OF_RECORD, ROLE, ROOT, Tables, find_key
from postcrunch.scan.layout import SIZE, Output, add_member, field
from postcrunch.scan.syntax import OPEN_OBJECT, SPACE, before, is_null, value_end

AT, LIKE, OWNER, HELD = range(4)
NOTE = 4
SETTLED_NODE, SETTLED_VALUE = LIKE, HELD  # what those two fields become


@inline
def add_note(notes: Int32s, used: int, at: int, like: int, owner: int) -> int:
    put(notes, owner + HELD, get(notes, owner + HELD) + 1)
    put(notes, used + AT, at)
    put(notes, used + LIKE, like)
    put(notes, used + OWNER, owner)
    put(notes, used + HELD, 0)
    return used + NOTE


@inline
def spelling_of(data: Bytes, notes: Int32s, note: int, parent: int, tables: Tables) -> int:
    end = before(data, get(notes, note + AT)) + 1
    return find_key(data, end, get(notes, note + LIKE), parent, tables)


@helper
def settle(data: Bytes, notes: Int32s, used: int, tables: Tables, output: Output) -> int:
    """The record's value, or 0 if the tape is full. Its own note is the first."""
    out_of_line()
    for note in range(0, used, NOTE):
        at, owner = get(notes, note + AT), get(notes, note + OWNER)
        node = get(notes, owner + SETTLED_NODE)
        if rarely(note == 0):
            wanted_whole = get(tables[1], OF_RECORD + ROLE) == COPIED
            node, copied = ROOT, wanted_whole or get(data, at) != OPEN_OBJECT
        elif get(notes, note + LIKE):
            found = spelling_of(data, notes, note, node, tables)
            node, copied = get(tables[1], found + NODE), get(tables[1], found + ROLE) & COPIED > 0
            at += 1
            while rarely(at < len(data) and get(data, at) <= SPACE):
                at += 1
            if not found or is_null(data, at):
                continue
        else:  # an item is copied with its array, unless that is an item too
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
