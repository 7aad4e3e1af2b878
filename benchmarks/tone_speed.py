"""Texts a second from raw text to tone, in CPU time on one core, beside VADER.

python -m benchmarks.tone_speed tweets.txt.gz
"""

import argparse
import statistics
from functools import partial

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.collection import texts_in
from benchmarks.text_speed import PASSES, rate
from postcrunch.native.arrays import strings
from postcrunch.text.tone import find_tones

VADER_TEXTS = 20_000
TARGET = 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", help="gzipped UTF-8, one text a line")
    lines = texts_in(parser.parse_args().texts)
    vader, sample = SentimentIntensityAnalyzer(), lines[:: max(1, len(lines) // VADER_TEXTS)]
    for text, sign in ("I love this", 1), ("I hate this", -1):
        assert sign * find_tones(strings([text])).field("tone_score")[0].as_py() > 0.4
        assert sign * vader.polarity_scores(text)["compound"] > 0.4
    ours, theirs = [], []
    for _ in range(PASSES):
        ours.append(rate(partial(find_tones, strings(lines)), len(lines)))
        theirs.append(rate(lambda: list(map(vader.polarity_scores, sample)), len(sample)))
    speed, baseline = statistics.median(ours), statistics.median(theirs)
    print(f"postcrunch {speed:10,.0f} texts/s {speed / baseline:5.1f}x (target {TARGET}x)")
    print(f"VADER      {baseline:10,.0f} texts/s")


if __name__ == "__main__":
    main()
