"""Edited copies of tidy sentences, so that the tagger meets the ways people really type."""

import random
from collections.abc import Callable

from training.corpora import Sentence, allowing

_EMOJI = "😂😍😭🙏🔥👍🎉💕✨❤😊🙄👀💯"
_CLITICS = {"n't", "'m", "'re", "'ve", "'s", "na", "ta", "nt", "m", "ve"}
_NAMES = allowing("NOUN", "PROPN")


def vary(sentence: Sentence, rng: random.Random) -> Sentence:
    if rng.random() < 0.5:
        sentence = _drop_apostrophes(sentence)
    if rng.random() < 0.5 and len(sentence) > 1 and sentence[-1][0] == ".":
        sentence = sentence[:-1]
    sentence = _recase(sentence, rng)
    if rng.random() < 0.3:
        emoji = "".join(rng.choices(_EMOJI, k=rng.choice([1, 1, 2, 3])))
        at = rng.choice([len(sentence), rng.randint(0, len(sentence))])
        sentence = [*sentence[:at], (emoji, allowing("SYM")), *sentence[at:]]
    if rng.random() < 0.2:
        ending = rng.choices(["#tag", "http://link"], k=rng.randint(1, 3))
        sentence = [*sentence, *((token, allowing("X")) for token in ending)]
    return sentence


def _drop_apostrophes(sentence: Sentence) -> Sentence:
    """The tokenizer keeps "dont", "im" and "gonna" whole. They take their first part's tag."""
    joined = sentence[:1]
    for word, tags in sentence[1:]:
        host, host_tags = joined[-1]
        if word.lower() in _CLITICS and host.isalpha() and not host_tags & _NAMES:
            joined[-1] = host + word.replace("'", ""), host_tags
        else:
            joined.append((word, tags))
    return joined


def _recase(sentence: Sentence, rng: random.Random) -> Sentence:
    cases: list[Callable[[str], str]] = [str, str.lower, str.upper, lambda x: x[:1].upper() + x[1:]]
    recase = rng.choices(cases, [70, 18, 5, 7])[0]
    return [(recase(word), tags) for word, tags in sentence]
