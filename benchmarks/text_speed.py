"""Texts a second from raw text to topics, in CPU time on one core, beside spaCy with `--spacy`.

python -m benchmarks.text_speed tweets.txt.gz [--spacy en_core_web_sm]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks.collection import texts_in
from postcrunch.native.arrays import strings
from postcrunch.text.topics import find_topics

PASSES = 5
SPACY_TEXTS = 5_000


def rate(work: Callable[[], object], texts: int) -> float:
    started = time.process_time()
    work()
    return texts / (time.process_time() - started)


def spacy_rate(model: str, texts: list[str]) -> float:
    """The tagger and the parser, which topics need, on an even sample. Loading is not timed."""
    import spacy

    pipeline = spacy.load(model, exclude=["ner", "lemmatizer"])
    sample = texts[:: max(1, len(texts) // SPACY_TEXTS)]
    assert pipeline("The app is slow").has_annotation("DEP")
    return rate(lambda: list(pipeline.pipe(sample, batch_size=256)), len(sample))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", help="gzipped UTF-8, one text a line")
    parser.add_argument("--spacy", metavar="MODEL", help="the name or folder of a spaCy model")
    options = parser.parse_args()
    lines = texts_in(options.texts)
    texts = strings(lines)
    answer = find_topics(strings(["Your software is awesome"]), folded=True).to_pylist()
    assert answer == [[{"topic": "software", "words": ["awesome"]}]], answer

    work = {folded: partial(find_topics, texts, folded=folded) for folded in (True, False)}
    rates = {"folded, first pass (cold word cache)": rate(work[True], len(lines))}
    for name, folded in ("folded", True), ("as typed", False):
        passes = [rate(work[folded], len(lines)) for _ in range(PASSES)]
        rates[f"{name}, median of {PASSES}"] = statistics.median(passes)
    baseline = spacy_rate(options.spacy, lines) if options.spacy else None
    for name, speed in rates.items():
        print(f"{name:40}{speed:10,.0f} texts/s", f"{speed / baseline:5.0f}x" if baseline else "")
    if baseline:
        print(f"{'spaCy':40}{baseline:10,.0f} texts/s")


if __name__ == "__main__":
    main()
