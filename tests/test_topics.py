"""Topics and cloud words, as typed and as reports count them."""

import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.native.arrays import strings
from postcrunch.text import tokens
from postcrunch.text.topics import TOPIC, find_topics

PIECES = [
    *("the", "my", "app", "Apps", "flights", "mice", "social media", "is", "was", "makes", "not"),
    *("isn't", "very", "good", "slow", "cancelled", "and", "or", "but", ",", ".", "on", "today"),
    *("RT", "via", "@ann", "#tag", "http://t.co/x", "😂", "CAFÉ", "check-in", "2", "\n"),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=20).map(" ".join)


def found(texts, folded):
    answer = find_topics(texts if isinstance(texts, pa.Array) else strings(texts), folded=folded)
    answer.validate(full=True)
    assert answer.type == pa.list_(TOPIC)
    return [[(x["topic"], x["words"]) for x in row] for row in answer.to_pylist()]


def shown(text, folded):
    """As "topic: word, word; topic"."""
    rows = found([text], folded)[0]
    return "; ".join(f"{topic}: {', '.join(words)}" if words else topic for topic, words in rows)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("@SproutSocial, Your software is awesome", "software: awesome"),
        ("I love this great social media software", "social media software: great"),
        ("The new Apps are really slow and ugly", "Apps: new, really, slow, ugly"),
        ("The food on this flight looks great", "food: great; flight"),
        ("This update makes the app slow", "update; app: slow"),
        ("The app is not good", "app: good"),
        ("I lost a thing today", "thing; today"),
        ("The app beats that app", "app; app"),
        ("I met my friend Ann Lee", "friend; Ann Lee"),
        ("We landed in New Orleans", "New Orleans"),
        ("My new Zyntrix is slow", "Zyntrix: new, slow"),
        ("I want a cake\nPizza is fine", "cake; Pizza: fine"),
    ],
)
def test_as_typed(text, wanted):
    assert shown(text, folded=False) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("@SproutSocial, Your software is awesome", "software: awesome"),
        ("Social Media software is GREAT", "social media software: great"),
        ("Bad flights, a bad FLIGHT and a long flight", "flight: bad, long"),
        ("The CAFÉ and the cafés were lovely", "café: lovely"),
        ("Thanks guys, a lot of things happened today", ""),
        ("The app was completely useless on Monday ^JP", "app: useless"),
        ("We flew to Texas with Starbucks", "texas; starbucks"),
        ("We had a two hour delay", "delay"),
        ("The service was bad last night", "service: bad"),
        ("My flight was cancelled", "flight: cancelled"),
        ("The online check-in is user-friendly", "check-in: online, user-friendly"),
        ("I see your point of view", "point of view"),
        ("They sell hot dogs in the United States", "hot dog; united states"),
    ],
)
def test_for_reports(text, wanted):
    assert shown(text, folded=True) == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The app is not good", ["not good"]),
        ("The app isn’t very good", ["not good"]),
        ("the app isnt good", ["not good"]),
        ("The app has never been good", ["not good"]),
        ("The app is no longer good", ["not good"]),
        ("The app doesn't look good", ["not good"]),
        ("This is not a good app", ["not good"]),
        ('This is not a "good" app', ["not good"]),
        ("I don't think the app is good", ["not good"]),
        ("That doesn't make the app good", ["not good"]),
        ("The app is not cheap or good", ["not cheap", "not good"]),
        ("The app is cheap but not good", ["cheap", "not good"]),
        ("The app is not cheap but good", ["not cheap", "good"]),
        ("The app is not only good", ["good"]),
        ("The app is not cheap and good", ["not cheap"]),
        ("They don't sell good apps", []),
        ("I do not care, the app is good", ["good"]),
    ],
)
def test_negation(text, words):
    assert found([text], folded=True) == [[("app", words)]]


@pytest.mark.parametrize(
    "pair",
    [
        *("bus bus", "buses bus", "news news", "status status", "class class", "classes class"),
        *("cities city", "movies movie", "ties tie", "boxes box", "watches watch", "cases case"),
        *("children child", "mice mouse", "knives knife", "series series", "analysis analysis"),
        *("headaches headache", "shoes shoe", "potatoes potato", "gas gas", "menus menu"),
    ],
)
def test_plurals(pair):
    typed, folded = pair.split()
    assert shown(f"I like the {typed}", folded=True) == folded


@pytest.mark.parametrize("folded", [False, True])
@pytest.mark.parametrize(
    "noise", ["RT", "via", "MT", "HT", "cc", "@ann", "#tag", "https://t.co/x", "a.com", "😂", "___"]
)
def test_never_a_topic_even_where_a_noun_would_be(noise, folded):
    assert found([f"The new {noise} is great"], folded) == [[]]


@given(st.lists(st.none() | TEXTS, max_size=6), st.booleans())
def test_each_text_stands_alone(texts, folded):
    together = found(strings(["before", *texts])[1:], folded)
    assert together == [found([text], folded)[0] for text in texts]
    assert not any(row for row, text in zip(together, texts, strict=True) if text is None)


@given(TEXTS)
def test_typed_words_come_from_the_text(text):
    rows = found([text], folded=False)[0]
    assert all(word in text for topic, words in rows for word in (topic, *words))


@given(TEXTS)
def test_reports_count_a_topic_and_its_words_once(text):
    rows = found([text], folded=True)[0]
    assert len(dict(rows)) == len(rows)
    assert all(len(set(words)) == len(words) for _, words in rows)


def test_threads_and_slices_change_nothing(monkeypatch):
    rng = random.Random(0)
    texts = strings(" ".join(rng.choices(PIECES, k=rng.randrange(30))) for _ in range(2_000))
    wanted = find_topics(texts, folded=True)
    monkeypatch.setattr(tokens, "SLICE_BYTES", 3_000)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: find_topics(texts, folded=True), range(8)))
    assert all(answer.equals(wanted) for answer in answers)


@pytest.mark.parametrize("piece", ["a", "a.", "a-", "very ", "good, ", "not good app ", "😂", "<"])
def test_a_huge_text_is_read_to_its_end(piece):
    rows = found([piece * 100_000 + " . Your software is awesome"], folded=True)[0]
    assert rows[-1] == ("software", ["awesome"])


def test_other_string_types():
    assert found(pa.array(["a cake"], pa.large_string()), folded=True) == [[("cake", [])]]
    assert found(pa.nulls(2), folded=True) == [[], []]
