"""What a query looks for in a post's text, and the column that says whether it is there.

A term is case-folded words with a space between them, and a `*` after them if it is a prefix.
"""

from collections.abc import Iterable

from postcrunch.model.identity import fold

# Not a stored column. Its terms follow, one on a line, and any of them makes it true.
SAYS = "says:"
PREFIX = "*"
APOSTROPHES = "’ʼ"  # each is searched for as '


def searchable(text: str) -> str:
    return fold(text).translate(dict.fromkeys(map(ord, APOSTROPHES), "'"))


def column_for(terms: Iterable[str]) -> str:
    return SAYS + "\n".join(sorted(set(terms)))


def terms_of(column: str) -> list[str]:
    return column.removeprefix(SAYS).split("\n")


def among(columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(x for x in columns if x.startswith(SAYS)))
