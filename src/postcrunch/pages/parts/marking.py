"""Where a search's words stand in a text. text/search.py says whether they do, and not where."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from postcrunch.model.identity import fold_tag
from postcrunch.model.terms import PREFIX, searchable
from postcrunch.options.query import conditions_of
from postcrunch.pages.frame.visit import Visit
from postcrunch.text.search import needs_clearing
from postcrunch.text.searchable import UNSPACED_RANGES

_LINK = re.compile(rf"https?://(?:[!-~]|[^\W{UNSPACED_RANGES}])*")


class Piece(NamedTuple):
    text: str
    is_marked: bool = False


def _pattern(term: str) -> str:
    words = term.removesuffix(PREFIX).split(" ")
    ends = [r"(?!\w)" * needs_clearing(x[-1]) for x in words]
    ends[-1] = r"\w*" if term.endswith(PREFIX) else ends[-1]
    starts = [r"(?<!\w)" * needs_clearing(x[0]) for x in words]
    return r"[^\w\x01]*?".join(map("".join, zip(starts, map(re.escape, words), ends, strict=True)))


class Marker:
    """`terms` follow the rules of a query's words, and `pieces` match anywhere."""

    def __init__(self, terms: Iterable[str], pieces: Iterable[str] = ()) -> None:
        longest_first = sorted(filter(None, terms), key=lambda x: (-len(x), x))
        self._terms = re.compile("|".join(map(_pattern, longest_first)) or "(?!)")
        self._pieces = re.compile("|".join(re.escape(searchable(x)) for x in pieces) or "(?!)")

    @classmethod
    def of(cls, visit: Visit) -> "Marker":
        """For what a page's search and filters look for. What they rule out is not marked."""
        query = visit.filters.get("query")
        terms = {x for one in (conditions_of(query) if query else ()) for x in one.sought}
        tags = *visit.filters.get("with_tag", ()), *visit.params.get("has_tag", ())
        return cls(terms | {f"#{fold_tag(x)}" for x in tags}, visit.params.get("match", ()))

    def __call__(self, text: str) -> Iterator[Piece]:
        folded = searchable(text)
        unlinked = _LINK.sub(lambda x: "\x01" * len(x[0]), folded)
        matches = *self._terms.finditer(unlinked), *self._pieces.finditer(folded)
        # Folding may lengthen a character, as it does ß.
        origins = [at for at, x in enumerate(text) for _ in searchable(x)] if matches else []
        reached = 0
        for first, last in sorted((origins[x.start()], origins[x.end() - 1]) for x in matches):
            if last >= reached:
                yield Piece(text[reached:first])
                yield Piece(text[max(first, reached) : (reached := last + 1)], True)
        yield Piece(text[reached:])
