"""Finds the adjectives that name a kind of thing with their noun: "social media", "high school"."""

import collections
import itertools

from postcrunch.native import Bytes
from postcrunch.text.model import ADJ, NOUN, PROPN
from postcrunch.text.vocabulary import EMPTY_WORDS

FEWEST_USES = 10
ADJECTIVE_SHARE, NOUN_SHARE = 0.2, 0.1  # of each word's uses, how many the pair must be
# An opinion can be graded or stated ("so good", "is good"); the name of a kind hardly can.
GRADING = {"so", "very", "too", "really", "pretty", "how", "is", "was", "are"}
GRADED_SHARE = 0.06


def find_expressions(sentences: list[list[str]], tags: Bytes) -> list[list[str]]:
    words = [word.lower() for word in itertools.chain.from_iterable(sentences)]
    uses = collections.Counter(words)
    graded = collections.Counter(b for a, b in itertools.pairwise(words) if a in GRADING)
    neighbours = zip(itertools.pairwise(words), itertools.pairwise(tags.tolist()), strict=True)
    pairs = collections.Counter(
        x for x, kinds in neighbours if kinds in ((ADJ, NOUN), (ADJ, PROPN))
    )
    return sorted(
        [adjective, noun]
        for (adjective, noun), count in pairs.items()
        if count >= max(FEWEST_USES, ADJECTIVE_SHARE * uses[adjective], NOUN_SHARE * uses[noun])
        and graded[adjective] < GRADED_SHARE * uses[adjective]
        and adjective not in EMPTY_WORDS
        and (adjective + noun).isalpha()
    )
