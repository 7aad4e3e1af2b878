"""The top words by scikit-learn's CountVectorizer, which has one thread: `FILE STOP_WORDS`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.peers.texts import LINK, TOP_WORDS, given_stop_words


class Post(msgspec.Struct):
    text: str


def texts(path: str) -> Iterator[str]:
    decode, unlinked = msgspec.json.Decoder(Post).decode, re.compile(LINK).sub
    with Path(path).open("rb") as file:
        yield from (unlinked(" ", decode(line).text) for line in file)


if __name__ == "__main__":
    vectorizer = CountVectorizer(binary=True, stop_words=given_stop_words(), dtype=np.int32)
    posts = np.asarray(vectorizer.fit_transform(texts(sys.argv[1])).sum(axis=0)).ravel()
    counts = zip((-posts).tolist(), vectorizer.get_feature_names_out(), strict=True)
    ranked = sorted(x for x in counts if not re.fullmatch("(brand)?[0-9]+", x[1]))
    print("word,posts", *(f"{word},{-count}" for count, word in ranked[:TOP_WORDS]), sep="\n")
