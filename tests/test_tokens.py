"""The tokenizer against examples, and against the same grammar written as regular expressions."""

import itertools
import re
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postcrunch.native.arrays import strings
from postcrunch.text.tokens import HASHTAG, LINK, MARK, MENTION, SYMBOL, WORD, tokenize


def split(texts):
    tokens = tokenize(texts if isinstance(texts, pa.Array) else strings(texts))
    data = tokens.data.tobytes()
    spans = zip(tokens.starts, tokens.ends, tokens.kinds.tolist(), strict=True)
    found = [(data[start:end].decode(), kind) for start, end, kind in spans]
    return [found[first:last] for first, last in itertools.pairwise(tokens.offsets)]


def stand_in(character):
    """The character itself if the grammar names it, else one that stands for its class."""
    code, category = ord(character), unicodedata.category(character)
    if " " < character < "\x7f" or character in "’…＠＃":
        return character
    if code > 0xFFFF:
        return "☺" if 0x1F000 <= code < 0x20000 or code >= 0xE0000 else "é"
    if character in "\u200d\u20e3\ufe0e\ufe0f\u2139\u203c\u2049\u3030\u303d":
        return "☺"
    if character in "\u00ad\u200c" or 0x3400 <= code < 0xE000 or 0xF900 <= code < 0xFB00:
        return "é"
    if category in ("No", "Co") or category[0] == "S":
        return "☺"
    return "é" if category[0] in "LMN" else "«" if category[0] == "P" else " "


W = "[a-z0-9_é]"
DONE = f"(?!{W})"
RUN = f"{W}++"
CLITIC = f"['’](?:s|m|d|re|ve|ll){DONE}"
NOT = f"n['’]t{DONE}"
PATH = r"""(?:[^ "<>()\[\]☺«’…＠＃]*[^ "<>()\[\]☺«’…＠＃.,!?:;'])?"""
HOST = rf"(?:[-.@]{RUN}){{0,4}}\.(?:(?:com|org|net|edu|gov|social){DONE}|[a-z][a-z](?=/))"
UNIT = f"(?:am|pm|k|h|hrs?|hours?|mins?|days?|yrs?|lbs?|km|mph|oz){DONE}"
PART = f"(?:(?!{NOT}){W})"
GRAMMAR = [
    (LINK, rf"(?:https?(?=:/)|www(?=\.)){PATH}"),
    (LINK, f"url[0-9]+{DONE}"),
    (LINK, f"{RUN}{HOST}(?:(?=/){PATH})?"),
    (WORD, r"(?:mr|mrs|ms|dr|st|jr|sr|ft|vs)\."),
    (WORD, rf"[a-z](?:\.[a-z]{DONE})+\.?|[a-z](?:/[a-z]{DONE})+/?|w/"),
    (WORD, f"(?>[0-9]+(?:[.,:/][0-9]+)*)(?:(?={UNIT})|{W}*)"),
    (WORD, f"{W}(?:{PART}|(?!{CLITIC})['’](?={W})|&(?=(?-i:[A-Z]){DONE}))*"),
    (MENTION, f"[@＠]{RUN}(?:(?=@)(?:[-.@]{RUN})*|{HOST})?"),
    (HASHTAG, f"[#＃]{RUN}"),
    (WORD, CLITIC),
    (MARK, "&(?:amp|lt|gt|quot);"),
    (SYMBOL, rf"(?:[:;=][-']?+(?-i:([][)(/\\|*dpoDPO])\1*+)|<3++|[->^]_++[->^]|\([:;=]){DONE}"),
    (SYMBOL, r"☺+|([$%+=^|])\1*"),
    (MARK, "[.!?…]+|[@＠#＃]"),
]
PATTERNS = [(kind, re.compile(pattern, re.IGNORECASE | re.ASCII)) for kind, pattern in GRAMMAR]


def reference(text):
    plain, found, at = "".join(map(stand_in, text)), [], 0
    while at < len(text):
        if plain[at] == " ":
            at += 1
            continue
        matches = ((kind, pattern.match(plain, at)) for kind, pattern in PATTERNS)
        kind, match = next(((kind, x) for kind, x in matches if x), (MARK, None))
        match = match or re.compile(r"['’]+|(.)\1*").match(text, at)
        found.append((text[at : match.end()], kind))
        at = match.end()
    return found


PIECES = [
    *"abdnoptwxDNPST0137_éÉß中 \n\u00a0.,:;!?…'’\"-/\\@#＠＃&<>()[]^=*|$%«😂❤\ufe0f\u200d",
    *("http", "https://", "www.", ".com", ".social", ".ly/", "URL", "n't", "'s", "'ll", "Mr"),
    *("pm", "hrs", "&amp;", "<3", ":-", "-_", "a.m", "w/", "do", " ", " "),
]
TRICKY = st.lists(st.sampled_from(PIECES), max_size=24).map("".join)


@settings(max_examples=150)
@given(st.lists(TRICKY | st.text(), max_size=12))
def test_agrees_with_the_reference(texts):
    assert split(texts) == [reference(text) for text in texts]


def test_agrees_on_every_short_run_of_pieces():
    texts = ["".join(pieces) for pieces in itertools.product(PIECES, repeat=2)]
    texts += [f"a{text}" for text in texts] + [f"{text}b" for text in texts]
    assert split(texts) == [reference(text) for text in texts]


@given(TRICKY | st.text())
def test_loses_nothing_but_white_space(text):
    kept = "".join(token for token, _ in split([text])[0])
    assert kept == "".join(x for x in text if stand_in(x) != " ")


@pytest.mark.parametrize(
    "spaced",
    [
        "@Sprout|, |Your |software |is |awesome|!!!",
        "I |ca|n't|, |it|’s |O'Hare|'s |fault",
        "see |(|https://t.co/a?b=1|)|, |hotels.com|, |bit.ly/x |or |me@example.org|.",
        "@ann@mastodon.example |@bo.bsky.social |@cy|.|Thanks |#one|#two",
        "Mr. |Li |paid |$|4,000.50 |at |6:30|pm |w/|AT&T |in |the |U.S. |on |the |2nd",
        "check|-|in |:-) |<3 |-_- |👩‍👩‍👧❤️|yes |&amp; |no|...",
    ],
)
def test_examples(spaced):
    tokens = split([spaced.replace("|", "")])[0]
    assert [token for token, _ in tokens] == [token.strip() for token in spaced.split("|")]


def test_a_null_has_no_tokens_whatever_bytes_lie_under_it():
    _, offsets, data = strings(["a", "hidden", "b"]).buffers()
    texts = pa.Array.from_buffers(pa.string(), 3, [pa.py_buffer(b"\x05"), offsets, data])
    assert split(texts[1:]) == [[], [("b", WORD)]]


@given(st.lists(st.binary(max_size=12), max_size=6))
def test_broken_utf8_stays_inside_its_text(texts):
    tokens = tokenize(pa.array(texts, pa.binary()).view(pa.string()))
    limits = itertools.accumulate(len(text) + 1 for text in texts)
    for limit, (first, last) in zip(limits, itertools.pairwise(tokens.offsets), strict=True):
        assert all(end < limit for end in tokens.ends[first:last])
