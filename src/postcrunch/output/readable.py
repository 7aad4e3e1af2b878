"""Values as people read them, with nothing that a terminal would obey."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

Wrap = Callable[[str, int], list[str]]  # a text, in lines that leave so many columns free
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda x: " " if x[0] in "\n\r\t" else "\ufffd", text)


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def agreeing(count: int, words: str) -> str:
    """The count, and then words such as "post/posts has/have no time" in the form that fits it."""
    return f"{count:,} " + re.sub(r"(\w+)/(\w+)", lambda x: x[1 + (count != 1)], words)


def readable(value: Any) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{round(value, 6):.15g}"
        case datetime():
            return value.isoformat(timespec="seconds")
        case list():
            return ", ".join(map(readable, value))
        case dict():  # as in "late (12)", or "late (12; reposts: 3)"
            (_, first), *rest = value.items()
            parts = [readable(x) for _, x in rest[:1]]
            parts += [f"{name}: {readable(x)}" for name, x in rest[1:] if x]
            details = "; ".join(filter(None, parts))
            return f"{readable(first)} ({details})" if details else readable(first)
    return str(value)
