"""Telling a record that is still being written from a damaged one with others after it."""

import json
import re

from postcrunch.native import Bytes

_FIRST_KEY = re.compile(rb'\{\s*("[^"]*")')


def is_half_written(data: Bytes, start: int, found: int) -> bool:
    """Of a record that is open when the data ends, where recovery has `found` another.

    The end of the data can make an embedded original look like a record of its own.
    """
    passed = data[start:found].tobytes()
    unindented = passed.startswith(b'{\n"')
    if not passed.rpartition(b"\n")[2].strip(b" \t,") and not unindented:
        return False  # it starts a line, as only a record would
    rest = data[start:].tobytes()
    if rest.find(b"\n") == len(rest) - 1:
        return False  # the writer ended its line
    keys = [match and match[1] for match in (_FIRST_KEY.match(rest, x) for x in (0, found - start))]
    if keys[0] == keys[1] and rest.endswith(b"]"):
        return False  # the writer ended its array
    text = rest.decode(errors="replace")
    try:
        json.loads(text, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        in_last_word = re.fullmatch(r"[\w.+\\-]*\s*", text[error.pos :])
        return bool(in_last_word) or error.msg.startswith("Unterminated")
    return False
