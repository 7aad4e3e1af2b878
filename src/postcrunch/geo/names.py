"""Place names as keys that ignore case, accents, punctuation and the usual abbreviations."""

import re
import unicodedata

from postcrunch.model.identity import fold

_SHORT_FORMS = {"saint": "st", "sainte": "ste", "mt": "mount", "ft": "fort", "harbor": "harbour"}
_SILENT = re.compile("['’ʻ\u0300-\u036f]")  # apostrophes, and accents once decomposed
_BREAKS = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2015]+")
_PARTS = re.compile(r"[,()、]")


def key_of(name: str) -> str:
    """The same for "Mt. St John's" and "mount saint johns"."""
    name = fold(name)
    if name.isascii() and name.replace(" ", "").isalpha():  # most of a gazetteer
        words = name.split()
    else:
        words = _BREAKS.sub(" ", _SILENT.sub("", unicodedata.normalize("NFKD", name))).split()
    return " ".join(map(_SHORT_FORMS.get, words, words))


def parts_of(name: str) -> list[str]:
    """A name and its qualifiers, narrowest first: "East Perth, Perth (WA)" has three parts."""
    return [part for part in map(str.strip, _PARTS.split(name)) if part]
