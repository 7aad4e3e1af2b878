"""Tagged tokens to phrases: a run of nouns, a fixed expression or a hyphenated word becomes one.

A phrase is a row of FIELDS integers. A text's phrases stand between two of punctuation, so a rule
may look at a neighbour, or walk until the tag changes, without checking where it is.
"""

from typing import NamedTuple

from postcrunch.native import Bytes, Int32s, Int64s, inline
from postcrunch.native.primitives import get, put
from postcrunch.text.characters import spelled, spelling
from postcrunch.text.features import pair
from postcrunch.text.lexicon import (
    APART,
    BE,
    EMPTY_NOUN,
    EMPTY_WORD,
    EXPRESSION,
    EXPRESSION_GOES_ON,
    KEEPS_ENDING,
    NEGATOR,
    NEVER_TOPIC,
    PARTICIPLE,
    PROPER,
    SINGULAR_SHIFT,
    traits_of,
)
from postcrunch.text.model import ADJ, ADP, ADV, CCONJ, DET, NOUN, NUM, PROPN, PUNCT, VERB, X
from postcrunch.text.tokens import BLANK, HYPHEN, MENTION, WORD

# START and END are bytes of the text. HEAD is where the last word starts, and TRAITS are that
# word's. For a cloud word, OWNER is the noun that it describes, SENSE is whether it is negated, and
# NEXT is the topic's next word. Each of those is 0 until it is set.
START, END, HEAD, TAG, TRAITS, OWNER, SENSE, NEXT, FIELDS = range(9)
NAME = 16  # the tag of a handle or hashtag that stands for a noun, and is still no topic
_OF_SPELLING = KEEPS_ENDING | -1 << SINGULAR_SHIFT  # what a word keeps inside a longer one
(ED,) = spelled("ed")


class Text(NamedTuple):
    """Tagged tokens."""

    data: Bytes
    starts: Int32s
    ends: Int32s
    kinds: Bytes
    tags: Bytes
    words: Int64s


@inline
def field(phrases: Int32s, phrase: int, name: int) -> int:
    return get(phrases, phrase * FIELDS + name)


@inline
def set_field(phrases: Int32s, phrase: int, name: int, value: int) -> None:
    put(phrases, phrase * FIELDS + name, value)


@inline
def _set_phrase(
    phrases: Int32s, phrase: int, start: int, head: int, end: int, tag: int, traits: int
) -> None:
    row = start, end, head, tag, traits, 0, 0, 0
    for name in range(FIELDS):
        set_field(phrases, phrase, name, row[name])


@inline
def find_phrases(
    text: Text, token: int, limit: int, slots: Int64s, folded: int, phrases: Int32s
) -> int:
    """Fill `phrases` from row 1 with the tokens up to `limit`. Gives the row after the last."""
    _set_phrase(phrases, 0, 0, 0, 0, PUNCT, 0)
    count = 1
    while token < limit:
        last, tag, traits = _next_word(text, token, limit, slots, folded)
        start, head, end = get(text.starts, token), get(text.starts, last), get(text.ends, last)
        if tag == PROPN:
            traits |= PROPER | KEEPS_ENDING
        elif folded and tag == VERB and _is_participle(text.data, end, traits, phrases, count):
            tag = ADJ
        if tag in (NOUN, PROPN):
            if _continues(text.data, start, traits, folded, phrases, count - 1):
                count -= 1
                start, traits = field(phrases, count, START), traits & ~EMPTY_NOUN
            tag = NOUN
        _set_phrase(phrases, count, start, head, end, tag, traits)
        count, token = count + 1, last + 1
    _set_phrase(phrases, count, 0, 0, 0, PUNCT, 0)
    return count


@inline
def _next_word(
    text: Text, token: int, limit: int, slots: Int64s, folded: int
) -> tuple[int, int, int]:
    """The last token, the tag and the traits of the word or expression that starts at `token`."""
    tag, kind = get(text.tags, token), get(text.kinds, token)
    if kind != WORD:
        return token, _tag_of_other(tag, kind), 0
    traits = traits_of(slots, get(text.words, token))
    if traits & NEVER_TOPIC:
        return token, X, 0
    if traits & EXPRESSION_GOES_ON:
        last, its_traits = _expression(text, token, limit, slots)
        if last > token:
            return last, NOUN, its_traits
    if _is_hyphenated(text, token, limit):
        last, tag = _hyphenated_word(text, token, limit, folded)
        if last > token:
            return last, tag, traits_of(slots, get(text.words, last)) & _OF_SPELLING
    return token, tag, traits


@inline
def _tag_of_other(tag: int, kind: int) -> int:
    """Whatever the tagger says, only a word is a topic or a cloud word."""
    if kind >= MENTION:
        return NAME if tag in (NOUN, PROPN) else X
    return CCONJ if tag == CCONJ else PUNCT


@inline
def _expression(text: Text, token: int, limit: int, slots: Int64s) -> tuple[int, int]:
    """The last token and the traits of the longest fixed expression that starts at `token`."""
    key, found = get(text.words, token), (token, 0)
    for last in range(token + 1, limit):
        if not _is_spaced(text.data, get(text.ends, last - 1), get(text.starts, last)):
            break
        key = pair(key, get(text.words, last))
        traits = traits_of(slots, key)
        if traits & EXPRESSION:
            found = last, traits
        if not traits & EXPRESSION_GOES_ON:
            break
    return found


@inline
def _is_spaced(data: Bytes, end: int, start: int) -> bool:
    """Whether one plain space is all that stands between two tokens."""
    return start == end + 1 and get(data, end) == BLANK


@inline
def _is_hyphenated(text: Text, token: int, limit: int) -> bool:
    end = get(text.ends, token)
    if get(text.data, end) != HYPHEN or token + 2 >= limit:
        return False
    return get(text.starts, token + 2) == end + 1 and get(text.kinds, token + 2) == WORD


@inline
def _hyphenated_word(text: Text, token: int, limit: int, folded: int) -> tuple[int, int]:
    """Nouns always join across a hyphen. For reports all words do: check-in, user-friendly."""
    last, tag = token, get(text.tags, token)
    while _is_hyphenated(text, last, limit):
        following = get(text.tags, last + 2)
        nouns = tag in (NOUN, PROPN) and following in (NOUN, PROPN)
        if not (nouns or folded):
            break
        if following in (ADP, ADV) and tag in (NOUN, VERB):
            following = NOUN
        elif following in (ADP, ADV) or (following == NOUN and tag == NUM):
            following = ADJ
        last, tag = last + 2, following
    return last, tag


@inline
def _is_participle(data: Bytes, end: int, traits: int, phrases: Int32s, place: int) -> bool:
    """Whether a verb tells a state, as in "was cancelled" and "the lost bag"."""
    if not traits & PARTICIPLE and spelling(data, max(end - 2, 0), end) != ED:
        return False
    before = place - 1
    while field(phrases, before, TAG) == ADV or field(phrases, before, TRAITS) & NEGATOR:
        if field(phrases, before, TRAITS) & BE:  # "wasnt"
            break
        before -= 1
    after_be = field(phrases, before, TRAITS) & BE != 0
    return not traits & EMPTY_WORD and (after_be or field(phrases, before, TAG) == DET)


@inline
def _continues(
    data: Bytes, start: int, traits: int, folded: int, phrases: Int32s, before: int
) -> bool:
    """Whether a noun joins the phrase before it."""
    its_tag, its_traits = field(phrases, before, TAG), field(phrases, before, TRAITS)
    if not _is_spaced(data, field(phrases, before, END), start) or (its_traits | traits) & APART:
        return False
    if its_tag == ADJ and traits & PROPER:  # "in New Orleans", "the White House"
        opens_sentence = field(phrases, before - 1, TAG) in (PUNCT, X, NAME, NOUN)
        return _is_capital(data, field(phrases, before, START)) and not opens_sentence
    if its_tag != NOUN or (folded and its_traits & EMPTY_NOUN):  # "a two hour delay" is a delay
        return False
    common = not its_traits & PROPER and not _is_capital(data, field(phrases, before, HEAD))
    return not (common and traits & PROPER and _is_capital(data, start))  # "my friend Ann"


@inline
def _is_capital(data: Bytes, at: int) -> bool:
    return 0x41 <= get(data, at) <= 0x5A
