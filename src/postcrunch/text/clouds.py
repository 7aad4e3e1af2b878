"""Which adjectives and adverbs describe which topic, and which of them are negated."""

from postcrunch.native import Bytes, Int32s, helper, inline
from postcrunch.native.primitives import get
from postcrunch.text.lexicon import (
    ALTERNATIVE,
    CAUSING,
    CONTRAST,
    DEICTIC,
    EMPTY_WORD,
    LINKING,
    NEGATOR,
    QUESTION,
    TRANSPARENT,
)
from postcrunch.text.model import (
    ADJ,
    ADP,
    ADV,
    AUX,
    CCONJ,
    DET,
    NOUN,
    NUM,
    PART,
    PRON,
    PUNCT,
    SCONJ,
    VERB,
)
from postcrunch.text.phrases import (
    END,
    NAME,
    OWNER,
    SENSE,
    START,
    TAG,
    TRAITS,
    field,
    set_field,
)
from postcrunch.text.tokens import HYPHEN

PLAIN, NEGATED, UNSURE = range(3)  # a report shows "good", "not good", or neither
_CARRIES_NEGATION = LINKING | CAUSING | TRANSPARENT
FARTHEST = 12  # how many phrases a rule looks across, which keeps the time linear
COMMA, QUOTE = b',"'


@inline
def attach_words(data: Bytes, phrases: Int32s, limit: int) -> None:
    """Set OWNER and SENSE. Each run of adjectives describes the noun after it, or a subject."""
    at = 1
    while at < limit:
        if field(phrases, at, TAG) == ADJ:
            at = _attach_run(data, phrases, at)
        at += 1


@inline
def _tag(phrases: Int32s, at: int) -> int:
    return field(phrases, at, TAG)


@inline
def _has(phrases: Int32s, at: int, trait: int) -> bool:
    return field(phrases, at, TRAITS) & trait != 0


@inline
def _is_mark(data: Bytes, phrases: Int32s, at: int, mark: int) -> bool:
    start = field(phrases, at, START)
    return field(phrases, at, END) == start + 1 and get(data, start) == mark


@inline
def _touches_next(phrases: Int32s, at: int) -> bool:
    return field(phrases, at, END) == field(phrases, at + 1, START)


@inline
def _opens_quote(phrases: Int32s, at: int) -> bool:
    return _touches_next(phrases, at) and not _touches_next(phrases, at - 1)


@helper
def _attach_run(data: Bytes, phrases: Int32s, first: int) -> int:
    """Attach the run whose first adjective is `first`, and give its last."""
    last = _run_end(data, phrases, first)
    while _tag(phrases, first - 1) == ADV and not _has(phrases, first - 1, NEGATOR | QUESTION):
        first -= 1
    owner = _noun_after(data, phrases, last)
    if not owner:
        owner = _subject_before(phrases, first)
    if owner and _tag(phrases, owner) == NOUN:
        _claim(phrases, first, last, owner)
    return last


@inline
def _claim(phrases: Int32s, first: int, last: int, owner: int) -> None:
    sense = _sense_before(phrases, first)
    for at in range(first, last + 1):
        tag = _tag(phrases, at)
        if _has(phrases, at, NEGATOR) or (sense != PLAIN and _has(phrases, at, ALTERNATIVE)):
            sense = NEGATED
        elif _has(phrases, at, CONTRAST):
            sense = PLAIN
        elif sense == NEGATED and tag in (CCONJ, PUNCT):  # "not fast and cheap"
            sense = UNSURE
        if tag in (ADJ, ADV) and not _has(phrases, at, NEGATOR | QUESTION):
            set_field(phrases, at, OWNER, owner)
            set_field(phrases, at, SENSE, sense)


@inline
def _run_end(data: Bytes, phrases: Int32s, last: int) -> int:
    """The last adjective of "fast, cheap and not very good"."""
    while True:
        at = last + 1
        at += _is_mark(data, phrases, at, COMMA)
        at += _tag(phrases, at) == CCONJ
        joined = at > last + 1
        while joined and (_tag(phrases, at) == ADV or _has(phrases, at, NEGATOR)):
            at += 1
        if _tag(phrases, at) != ADJ:
            return last
        # A new run starts in "it is good and nice people serve it" and in "it was bad last night".
        apart = joined or _has(phrases, at, EMPTY_WORD)
        if apart and _tag(phrases, at + 1) == NOUN and _follows_verb(phrases, last):
            return last
        last = at


@inline
def _follows_verb(phrases: Int32s, at: int) -> bool:
    at -= 1
    while _tag(phrases, at) == ADV or _has(phrases, at, NEGATOR):
        at -= 1
    return _has(phrases, at, LINKING)


@inline
def _noun_after(data: Bytes, phrases: Int32s, last: int) -> int:
    """The noun in "new app", "top 10 apps" or "new #iOS app"; or 0."""
    at = last + 1
    hyphenated = _is_mark(data, phrases, at, HYPHEN) and _touches_next(phrases, last)
    at += hyphenated or _is_mark(data, phrases, at, QUOTE)
    at += _tag(phrases, at) == NUM
    if _tag(phrases, at) == NAME:
        return at + (_tag(phrases, at + 1) == NOUN)
    return at if _tag(phrases, at) == NOUN and not _has(phrases, at, DEICTIC) else 0


@inline
def _subject_before(phrases: Int32s, first: int) -> int:
    """The noun in "the app has not been slow" or "makes the app slow"; or 0."""
    at, linked = first - 1, False
    while first - at < FARTHEST:
        tag = _tag(phrases, at)
        if _has(phrases, at, LINKING) and tag in (AUX, VERB, PART):
            linked = True
        elif not (tag in (AUX, ADV) or _has(phrases, at, NEGATOR | DEICTIC)):
            break
        at -= 1
    if _tag(phrases, at) != NOUN:
        return 0
    before = _before_noun(phrases, at)
    if not linked:
        return at if _has(phrases, before, CAUSING) or _tag(phrases, before) == PUNCT else 0
    # In "the food on this flight is bad", the subject is the first noun.
    for _ in range(2):
        if _tag(phrases, before) == ADP and _tag(phrases, before - 1) == NOUN:
            at = before - 1
            before = _before_noun(phrases, at)
    return at


@helper
def _before_noun(phrases: Int32s, noun: int) -> int:
    """What stands before a noun and its determiners and adjectives."""
    at = noun - 1
    while noun - at < FARTHEST and _tag(phrases, at) in (DET, ADJ, NUM, PRON):
        at -= 1
    return at


@inline
def _sense_before(phrases: Int32s, first: int) -> int:
    """NEGATED in "isn't good" and "never had a good flight". UNSURE in "can't use the good one"."""
    sense = NEGATED
    for at in range(first - 1, max(first - FARTHEST, 0), -1):
        tag = _tag(phrases, at)
        if _has(phrases, at, NEGATOR):
            return sense
        if tag == NOUN:  # "doesn't make the app good", "don't think the app is good"
            if not _has(phrases, _before_noun(phrases, at), CAUSING | TRANSPARENT):
                break
        elif tag in (PUNCT, CCONJ, SCONJ):
            if not _opens_quote(phrases, at):
                break
        elif tag not in (DET, ADV, AUX, PART) and not _has(phrases, at, _CARRIES_NEGATION):
            sense = UNSURE
    return PLAIN
