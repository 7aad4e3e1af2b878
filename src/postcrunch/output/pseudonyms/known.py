"""Names that have no telling shape, and are known because their row holds them as names."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator

from postcrunch.model.identity import fold
from postcrunch.model.roles import Role
from postcrunch.output.pseudonyms.escapes import ESCAPED, changed_inside, decoded
from postcrunch.output.pseudonyms.keys import Naming

WORDED = Role.TEXT, Role.TITLE, Role.LINK, Role.PLACE  # what a row's own names may stand in
SHORTEST_ID_IN_TEXT = 5  # in a sentence, "12" is a number
SHORTEST_WITHIN_WORD = 5
_LAST_STEP = re.compile(r"at://.*/(\w+)|https?://.*/(\d{5,})")


@functools.lru_cache(1 << 16)
def spellings_of_handle(handle: str) -> tuple[str, ...]:
    """Folded: whole, without its server, and as a host name must spell it."""
    whole = fold(handle).strip().removeprefix("@")
    own = whole.partition("@")[0].removesuffix(".bsky.social")
    in_host = own.replace("_", "-") if own.isascii() else "xn--" + own.encode("punycode").decode()
    return tuple(filter(None, {whole, own, in_host}))


def spellings_of_id(id: str) -> tuple[str, ...]:
    """Of an id that is an address, the part that other links quote."""
    if "/" not in id:
        return (fold(id),) if id else ()
    step = _LAST_STEP.fullmatch(id)
    return (fold(step[1] or step[2]),) if step else ()


class Register:
    """More names than could be tried one by one, filed by their first two characters."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {x for name in names for x in spellings_of_handle(name)}
        self._sizes: dict[str, set[int]] = {}
        for name in self._names:
            self._sizes.setdefault(name[:2], set()).add(len(name))

    def within(self, text: str) -> set[str]:
        searched = _searched(text)
        return self._names & {
            searched[at : at + size]
            for at in range(len(searched))
            for size in self._sizes.get(searched[at : at + 2], ())
        }


def _searched(text: str) -> str:
    return (f"{text} {decoded(text)}" if "%" in text else text).casefold()


def without(names: Collection[str], text: str, pseudonym: Naming) -> str:
    """`text` with a pseudonym for each of the folded `names`, in any case and behind escapes."""
    searched = _searched(text)
    present = [name for name in names if name in searched]
    if not present:
        return text

    def replace(plain: str) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, name in sorted(_places(present, plain), key=lambda x: (x[0], -x[1])):
            if start >= done:
                pieces += plain[done:start], pseudonym(name)
                done = end
        return "".join(pieces) + plain[done:]

    if "%" in text:
        text = ESCAPED.sub(lambda found: changed_inside(found[0], replace), text)
    return replace(text)


def _places(names: list[str], text: str) -> Iterator[tuple[int, int, str]]:
    folded = fold(text)
    origin: range | list[int] = range(len(text))
    if len(folded) != len(text):  # ß folds to ss
        origin = [at for at, letter in enumerate(text) for _ in fold(letter)]
    for name in names:
        start = folded.find(name)
        while start >= 0:
            end = start + len(name)
            if _stands_out(name, folded[start - 1 : start], folded[end : end + 1]):
                yield origin[start], origin[end - 1] + 1, name
            start = folded.find(name, start + 1)


def _stands_out(name: str, before: str, after: str) -> bool:
    """A short name counts only as a word: "ann" is not in "planning"."""
    if len(name) >= SHORTEST_WITHIN_WORD:
        return not (name.isdigit() and (before.isdigit() or after.isdigit()))
    return not (_joins(before, name[0]) or _joins(after, name[-1]) or before == "%")


def _joins(one: str, other: str) -> bool:
    """Scripts from Thai onwards mostly have no spaces between words."""
    return one.isalnum() and max(one, other) < "\u0e00"
