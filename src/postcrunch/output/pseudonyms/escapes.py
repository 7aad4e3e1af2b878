"""Percent-encoding, behind which a link may hold a name or another link."""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

# One step of a path, or one value of a query, that has an escape in it.
ESCAPED = re.compile(r"(?<![^\s/?&#=])[^\s/?&#=]*?%[0-9A-Fa-f]{2}[^\s/?&#=]*")


def decoded(text: str) -> str:
    """A redirect to a redirect encodes its target twice."""
    while (plainer := unquote(text)) != text:
        text = plainer
    return text


def changed_inside(escaped: str, change: Callable[[str], str]) -> str:
    """What `change` leaves alone keeps its spelling."""
    plain = decoded(escaped)
    changed = change(plain)
    return escaped if changed == plain else quote(changed, safe="")
