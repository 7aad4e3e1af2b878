import re

import pyarrow as pa
import pytest
from helpers import takes_linear_time
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.text.entities import find_links, find_mentions, find_spaced_tags, find_tags
from postcrunch.text.link_spans import link_spans

FINDERS = [find_tags, find_spaced_tags, find_mentions, find_links]


def found(finder, *texts):
    return finder(pa.array(texts, pa.string())).to_pylist()


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#One, (#two_2) #One", ["One", "two_2", "One"]),
        ("#2024 #_ #4u", ["4u"]),
        ("C#sharp &#x27; #a#b #ftp://x", []),
        ("雨。＃東京 #crème·brûlée #नमस्ते #𠮷", ["東京", "crème·brûlée", "नमस्ते", "𠮷"]),
        ("❤\ufe0f#love #\ufe0f\u20e3", ["love"]),
        ("é https://a.org/#top/#end b.org/x?#y #real", ["real"]),
        ("this.that/#yes https://t.co/abc.#also", ["yes", "also"]),
    ],
)
def test_tags(text, tags):
    assert found(find_tags, text) == [tags]


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        (".@Ann_1: hi ＠bob/@cy", ["Ann_1", "bob", "cy"]),
        ("RT@ann art@bob x.rt@cy", ["ann"]),
        ("me@a.org @ann@a.org @zoë !@x @https://a.org", []),
        ("https://a.org/@ann こんにちは@bobさん", ["bob"]),
        ("@" + "a" * 25, ["a" * 20]),
    ],
)
def test_mentions(text, mentions):
    assert found(find_mentions, text) == [mentions]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("(see HTTP://a.org:80/x_(y)?q=1&r=2).", ["HTTP://a.org:80/x_(y)?q=1&r=2"]),
        ("a.org, www.b.co.nz/c! notes.txt 3.14", ["a.org", "www.b.co.nz/c"]),
        ("look.https://t.co/Ab1's", ["https://t.co/Ab1"]),
        ("詳細はa.orgとhttps://пример.рф/путь", ["a.org", "https://пример.рф/путь"]),
        ("first.name@a.org $ABC.AX https://a_b.org https://-a.org", []),
        ("https://a.org/" + "x" * 5000, []),
    ],
)
def test_links(text, links):
    assert found(find_links, text) == [links]


def texts_of(*pieces):
    return st.lists(st.lists(st.sampled_from(pieces), max_size=25).map("".join), max_size=5)


@pytest.mark.parametrize(
    ("finder", "pattern"),
    [
        (find_spaced_tags, r"(?<= )#(\w+)(?= )"),
        (find_tags, r"(?<![&\w])[#＃](?=[\d_]*[^\W\d_])(\w++)(?![#＃]|://)"),
        (find_mentions, r"(?<![a-zA-Z0-9_#&@＠])[@＠]([a-zA-Z0-9_]{1,20}+)(?![@＠é]|://)"),
    ],
)
@given(texts_of(*"##＃@@＠&  aaaé日𠮷1_,！", " #", "://"))
def test_the_kernel_agrees_with_a_plain_pattern(finder, pattern, texts):
    assert found(finder, *texts) == [re.findall(pattern, text) for text in texts]


@given(texts_of("a", "é", "日", ".", ".org", ".みんな", "http://", "/", " ", "(", ")", "?"))
def test_the_filter_loses_no_link(texts):
    assert found(find_links, *texts) == [[t[a:b] for a, b in link_spans(t)] for t in texts]


@pytest.mark.parametrize("finder", FINDERS)
def test_nulls_slices_chunks_and_empty_arrays(finder):
    text = " #a @b c.org "
    [expected] = found(finder, text)
    texts = pa.array([text, text, "", text, text])
    hidden = pa.py_buffer(bytes([0b11101]))
    texts = pa.Array.from_buffers(pa.string(), 5, [hidden, *texts.buffers()[1:]])[1:4]
    assert len(expected) == 1
    for form in (texts, pa.chunked_array([texts[:1], texts[1:]]), texts.cast(pa.large_string())):
        assert finder(form).to_pylist() == [[], [], expected]
    assert finder(texts[:0]).type == pa.list_(pa.string())
    assert found(finder) == []
    assert found(finder, None) == [[]]


@pytest.mark.parametrize(
    "piece",
    [
        "#",
        " #a",
        "/#a.",
        "a.",
        "a",
        "é-",
        "a.org/(",
        "a.org/#a,",
        "http://",
        "http://t.co/a,",
        "日",
    ],
)
def test_repetitive_text_takes_linear_time(piece):
    def find(size):
        for finder in FINDERS:
            found(finder, "http://a.org/ a.org " + piece * size)

    assert takes_linear_time(find, 20_000)
