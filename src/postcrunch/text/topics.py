"""Texts to their topics and cloud words. The rules are in docs/tagger.md."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.arrays import to_lists, to_strings
from postcrunch.native.primitives import get, load_word, put, store_word
from postcrunch.text import tagger
from postcrunch.text.characters import DIGIT, character_table, read
from postcrunch.text.clouds import NEGATED, PLAIN, UNSURE, attach_words
from postcrunch.text.features import mix
from postcrunch.text.folding import make_singular, write_lower
from postcrunch.text.lexicon import EMPTY_NOUN, EMPTY_WORD, find_slot, load_lexicon
from postcrunch.text.model import ADJ, NOUN
from postcrunch.text.phrases import (
    END,
    FIELDS,
    HEAD,
    NEXT,
    OWNER,
    SENSE,
    START,
    TAG,
    TRAITS,
    Text,
    field,
    find_phrases,
    set_field,
)
from postcrunch.text.tokens import PADDING, Tokens, from_lists, in_slices

TOPIC = pa.struct([("topic", pa.string()), ("words", pa.list_(pa.string()))])
NOT = int.from_bytes(b"not ", "little")
CARET = ord("^")


class Found(NamedTuple):
    """The buffers of the answer. Each array of offsets starts with 0."""

    topic_lists: Int32s
    topic_offsets: Int32s
    topic_data: Bytes
    word_lists: Int32s
    word_offsets: Int32s
    word_data: Bytes


def find_topics(texts: pa.Array, *, folded: bool) -> pa.Array:
    """For each text, a list of its topics, each with the words that describe it.

    They are as typed, or with `folded` as reports count them. A null text has none.
    """
    slices = in_slices(texts, as_typed=not folded)
    return pa.concat_arrays([topics_of(x, tagger.tag(x), folded) for x in slices])


def singulars_of(words: list[str]) -> list[str]:
    """The topics that these would be in a report, were they common nouns."""
    tokens = from_lists([[word] for word in words])
    as_nouns = tagger.tag(tokens)._replace(tags=np.full(len(words), NOUN, np.uint8))
    return topics_of(tokens, as_nouns, folded=True).flatten().field("topic").to_pylist()


def topics_of(tokens: Tokens, tagged: tagger.Tagged, folded: bool) -> pa.Array:
    count, longest = len(tokens.starts), int(np.diff(tokens.offsets).max(initial=0))
    size = len(tokens.data) + 4 * count + PADDING  # no token is written twice, or grows by more
    lists, topics, word_lists, words = (
        np.zeros(items + 2, np.int32) for items in (len(tokens.offsets) - 2, count, count, count)
    )
    found = Found(lists, topics, np.empty(size, np.uint8), word_lists, words, np.empty(size, "B"))
    scratch = np.empty((longest + 2) * FIELDS, np.int32), np.empty(4 * (longest + 2), np.int64)
    arguments = *tokens, *tagged, character_table(), *load_lexicon(), folded, *scratch
    total = _list_topics(*arguments, *found)
    clouds = to_strings(words[: word_lists[total] + 1], found.word_data)
    columns = [
        to_strings(topics[: total + 1], found.topic_data),
        to_lists(word_lists[: total + 1], clouds),
    ]
    return to_lists(lists, pa.Array.from_buffers(TOPIC, total, [None], children=columns))


class Writer(NamedTuple):
    """What it takes to write a text's phrases."""

    data: Bytes
    table: Int32s
    singulars: Bytes
    folded: int
    phrases: Int32s
    seen: Int64s  # a hash table of the topics and cloud words written for this text


@kernel
def _list_topics(
    data: Bytes,
    offsets: Int32s,
    starts: Int32s,
    ends: Int32s,
    kinds: Bytes,
    tags: Bytes,
    words: Int64s,
    table: Int32s,
    slots: Int64s,
    singulars: Bytes,
    folded: int,
    phrases: Int32s,
    seen: Int64s,
    topic_lists: Int32s,
    topic_offsets: Int32s,
    topic_data: Bytes,
    word_lists: Int32s,
    word_offsets: Int32s,
    word_data: Bytes,
) -> int:
    text = Text(data, starts, ends, kinds, tags, words)
    writer = Writer(data, table, singulars, folded, phrases, seen)
    found = Found(topic_lists, topic_offsets, topic_data, word_lists, word_offsets, word_data)
    total = 0
    for number in range(len(offsets) - 1):
        first, last = get(offsets, number), get(offsets, number + 1)
        limit = find_phrases(text, first, last, slots, folded, phrases)
        attach_words(data, phrases, limit)
        for at in range(4 * limit):
            put(seen, at, 0)
        after = _write_topics(writer, limit, found, total)
        _chain_words(phrases, limit)
        _write_words(writer, limit, found, total)
        total = after
        put(topic_lists, number + 1, total)
    return total


@inline
def _write_topics(writer: Writer, limit: int, found: Found, total: int) -> int:
    """Write the text's topics after the `total` so far, and give the new total.

    A noun's OWNER becomes the phrase that stands for its topic: itself, or its first mention.
    """
    phrases, out = writer.phrases, found.topic_data
    for phrase in range(1, limit):
        if field(phrases, phrase, TAG) != NOUN or _is_noise(writer, phrase, EMPTY_NOUN):
            continue
        start = get(found.topic_offsets, total)
        end = _write_phrase(writer, phrase, out, start)
        owner = _first_with(writer, limit, out, start, end, 0, phrase)
        set_field(phrases, phrase, OWNER, owner)
        if owner == phrase:
            total += 1
            put(found.topic_offsets, total, end)
    return total


@inline
def _chain_words(phrases: Int32s, limit: int) -> None:
    """Link each topic's cloud words, in the order of the text, through NEXT."""
    for phrase in range(limit - 1, 0, -1):
        noun = field(phrases, phrase, OWNER)
        if noun and field(phrases, phrase, TAG) != NOUN and field(phrases, noun, OWNER):
            topic = field(phrases, noun, OWNER)
            set_field(phrases, phrase, NEXT, field(phrases, topic, NEXT))
            set_field(phrases, topic, NEXT, phrase)


@inline
def _write_words(writer: Writer, limit: int, found: Found, total: int) -> None:
    phrases, out, count = writer.phrases, found.word_data, get(found.word_lists, total)
    for topic in range(1, limit):
        if field(phrases, topic, OWNER) != topic:
            continue
        word = field(phrases, topic, NEXT)
        while word:
            sense = field(phrases, word, SENSE) if writer.folded else PLAIN
            negated = sense == NEGATED
            # An adverb grades its adjective: "completely" says nothing of the topic.
            wanted = not writer.folded or (sense != UNSURE and field(phrases, word, TAG) == ADJ)
            if wanted and not _is_noise(writer, word, EMPTY_WORD):
                start = get(found.word_offsets, count)
                store_word(out, start, NOT)
                end = _write_phrase(writer, word, out, start + 4 if negated else start)
                if _first_with(writer, limit, out, start, end, topic, word) == word:
                    count += 1
                    put(found.word_offsets, count, end)
            word = field(phrases, word, NEXT)
        total += 1
        put(found.word_lists, total, count)


@inline
def _is_noise(writer: Writer, phrase: int, empty: int) -> bool:
    """For reports: an empty word, one letter, a short word such as 2nd, or initials as in ^JP."""
    if not writer.folded:
        return False
    start, end = field(writer.phrases, phrase, START), field(writer.phrases, phrase, END)
    _, group, after = read(writer.data, start, writer.table)
    slight = after == end or (group == DIGIT and end - start <= 4)
    signs = start > 0 and get(writer.data, start - 1) == CARET
    return field(writer.phrases, phrase, TRAITS) & empty != 0 or slight or signs


@helper
def _write_phrase(writer: Writer, phrase: int, out: Bytes, to: int) -> int:
    data, phrases = writer.data, writer.phrases
    start, end = field(phrases, phrase, START), field(phrases, phrase, END)
    if not writer.folded:
        for step in range(0, end - start, 8):
            store_word(out, to + step, load_word(data, start + step))
        return to + end - start
    head, traits = field(phrases, phrase, HEAD), field(phrases, phrase, TRAITS)
    to = write_lower(data, start, head, writer.table, out, to)
    after = write_lower(data, head, end, writer.table, out, to)
    if field(phrases, phrase, TAG) != NOUN:
        return after
    return make_singular(out, to, after, traits, writer.singulars)


@inline
def _first_with(
    writer: Writer, limit: int, out: Bytes, start: int, end: int, topic: int, phrase: int
) -> int:
    """For reports, the text's first phrase that wrote these bytes under this topic (or 0)."""
    if not writer.folded:
        return phrase
    key = mix(topic, 1)
    store_word(out, end, 0)
    for at in range(start, end, 8):
        key = mix(mix(key, load_word(out, at)), 1)
    slot = find_slot(writer.seen, 2 * limit, key | 1)
    if not get(writer.seen, slot):
        put(writer.seen, slot, key | 1)
        put(writer.seen, slot + 1, phrase)
    return get(writer.seen, slot + 1)
