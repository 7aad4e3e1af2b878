"""The model of tone: its kernels against plain Python, and what it makes of plain cases."""

import functools
import math
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.native.arrays import strings
from postcrunch.text import tagger, tokens
from postcrunch.text.gist import gists_of
from postcrunch.text.tokens import from_lists, tokenize
from postcrunch.text.tone import find_tones, judge, judge_posts, network, pieces
from postcrunch.text.tone.model import PATH, load_model

MODEL = load_model()
SAMPLE = "not good , BAD Great but #sohappy :( 😡 service Zzxq very !! @ann"
WORDS = st.sampled_from(SAMPLE.split())


def tone(text):
    found = find_tones(strings([text]))[0].as_py()
    return found and found["tone"]


def score(text):
    return find_tones(strings([text]))[0].as_py()["tone_score"]


def hashes(words):
    return pieces.hashes_of(from_lists([words]))


def pieces_of(texts, vocabulary):
    split = tokenize(strings(texts))
    return pieces.pieces_of(split, pieces.hashes_of(split), vocabulary)


def vocabulary_of(words):
    return pieces.Vocabulary.of(hashes(["", *words]), np.zeros(len(words) + 1, np.int8))


def cut(text, words):
    found = pieces_of([text], vocabulary_of(words)).values >> pieces.STYLE_BITS
    return [["?", *words][row] for row in found]


def plain_odds(values, weights):
    """One stretch, by the description at the top of network.py."""
    words = weights.words.reshape(-1, 3, network.WIDTH)
    context, signals = np.zeros(network.WIDTH, int), [np.zeros(network.WIDTH, int)]
    for row, style in (divmod(x, pieces.STYLES) for x in values):
        own, fade, cue = words[row].astype(int)
        signals.append((own + weights.styles.reshape(pieces.STYLES, -1)[style] + context).clip(0))
        context = np.maximum(context + fade, cue)
    pooled = np.concatenate([np.sum(signals, 0), np.max(signals, 0), context])
    levels = (weights.hidden.reshape(network.HIDDEN, -1) @ pooled + weights.biases).clip(0)
    return levels @ weights.outputs.reshape(-1, 2)


@given(st.lists(st.lists(WORDS, max_size=200).map(" ".join), max_size=4))
def test_the_network_is_as_described(texts):
    found = pieces_of(texts, pieces.Vocabulary.of(MODEL.hashes, MODEL.languages))
    for at, odds in enumerate(network.log_odds(found, MODEL.network)):
        values = found.values[found.offsets[at] : found.offsets[at + 1]].tolist()
        count = max(math.ceil(len(values) / network.WINDOW), 1)
        cuts = [len(values) * x // count for x in range(count + 1)]
        each = [plain_odds(values[cuts[x] : cuts[x + 1]], MODEL.network) for x in range(count)]
        assert odds.tolist() == (sum(each) // count).tolist()


def test_no_text_can_overflow_the_network():
    rows = MODEL.network.words.reshape(-1, 3, network.WIDTH).astype(int)
    largest_sum = network.WINDOW * (
        rows[:, 0].max() + MODEL.network.styles.max() + rows[:, 2].max()
    )
    assert rows[:, 1].max() <= 0  # so a context never passes the largest cue
    assert largest_sum < 2**15
    assert 16 * largest_sum * np.abs(MODEL.network.hidden.astype(int)).max() < 2**31


def test_an_unknown_token_is_cut_into_known_words():
    words = ["is", "this", "a", "isa", "awful", "un", "helpful", "😡", "👍", "kill", "happy"]
    assert cut("#thisisawful", words) == ["this", "is", "awful"]
    assert cut("#HAPPY unhelpful", words) == ["happy", "un", "helpful"]
    assert cut("😡👍🏽", words) == ["😡", "👍", "?"]
    assert cut("Killarney Kill", words) == ["?", "kill"]


@given(st.text("abc", min_size=1, max_size=12).filter(lambda x: all(y * 3 not in x for y in "abc")))
def test_a_cut_is_the_cheapest(token):
    words = ["ab", "a", "bca", "cc", "abab", "ca", "bb", "cab"]
    costs = {x: pieces.PART_COST + (at + 1).bit_length() for at, x in enumerate(words)}

    @functools.cache
    def least(rest):
        known = (y + least(rest[len(x) :]) for x, y in costs.items() if rest.startswith(x))
        return min([pieces.UNKNOWN_COST + least(rest[1:]), *known]) if rest else 0

    assert sum(costs.get(x, pieces.UNKNOWN_COST) for x in cut(token, words)) == least(token)


@pytest.mark.parametrize(
    ("wanted", "text"),
    [
        ("positive", "I love this, thank you so much!"),
        ("negative", "This is terrible and I hate it"),
        ("neutral", "The train leaves at 5 pm on Tuesday"),
        *(("negative", x) for x in ("#worstdayever", "#fail", "rude")),
        *(("positive", x) for x in ("#blessed", "awesome", "Thanks")),
        ("positive", "The food is good"),
        *(("negative", f"The food {x} good") for x in ("is not", "isn't", "isn’t", "was never")),
        ("negative", "I don't think the food is good"),
        ("negative", "It was good, but now it is awful"),
        ("positive", "I can't wait for tomorrow!"),
        ("neutral", "Monday again"),
        *(("positive", f"Monday again {x}") for x in ("😍", "❤️❤️", ":)", ":-D", "<3")),
        *(("negative", f"Monday again {x}") for x in ("😡", "👎🏽", "😢💔", ":(", "-_-")),
        ("positive", "Café con leche in San José is lovely"),
    ],
)
def test_plain_cases(wanted, text):
    assert tone(text) == wanted


FOREIGN = "No me gusta nada este servicio", "Das ist wirklich eine schlechte Idee", "Это плохо"


@pytest.mark.parametrize("text", [None, "", " \n ", "今日はいい天気ですね", *FOREIGN])
def test_a_text_that_is_not_english_has_no_tone(text):
    assert tone(text) is None


def test_a_post_that_is_said_to_be_in_another_language_has_none():
    langs = [None, [], ["en-GB"], ["und"], ["de", "en"], ["de"], ["qme", "fr"]]
    judged = judge_posts(strings(["I love this"] * len(langs)), pa.array(langs))
    assert judged.column("tone").to_pylist() == ["positive"] * 5 + [None] * 2


def test_a_long_text_is_judged_like_a_short_one():
    assert tone("What a horrible mess this is, and I hate it. " * 20_000) == "negative"
    assert score("x" * 1_000_000 + " #" + "😡👍" * 100_000 + " is here") is not None


@given(st.lists(st.none() | st.text() | st.lists(WORDS).map(" ".join), max_size=12))
def test_a_tone_follows_from_its_own_text_alone(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "SLICE_BYTES", 40)
        found = find_tones(strings(["before", *texts])[1:]).to_pylist()
    assert found == [find_tones(strings([x]))[0].as_py() for x in texts]
    for one in filter(None, found):
        level = (one["tone_score"] > -0.4) + (one["tone_score"] >= 0.4)
        assert one["tone"] == ["negative", "neutral", "positive"][level]
        assert abs(one["tone_score"]) <= 1
    split = tokenize(strings(texts))
    assert np.array_equal(judge(split, tagger.tag(split).words), judge(split))


def test_the_model_is_small_and_survives_saving(tmp_path):
    MODEL.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == PATH.read_bytes()
    assert PATH.stat().st_size < 10_000_000


def test_an_accent_apart_from_its_letter_changes_no_tone():
    texts = ["what a lovely café", None, "the crème brûlée was a cliché", "plain words"]
    apart = [x and unicodedata.normalize("NFD", x) for x in texts]
    assert apart != texts
    assert find_tones(pa.array(apart)) == find_tones(pa.array(texts))
    assert gists_of(pa.array(["", *apart])[1:]) == gists_of(pa.array(texts))
