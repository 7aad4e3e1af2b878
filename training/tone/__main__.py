"""Retrain the model of tone from a data folder, and score it beside VADER."""

import argparse
import logging
from pathlib import Path

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from postcrunch.native.arrays import strings
from postcrunch.text.tone import TONES, Judge
from postcrunch.text.tone.model import PATH
from training.tone.recipe import train
from training.tone.texts import read_labelled

VADER_CUT = 0.05  # its authors' choice


def macro_recall(found: np.ndarray, labels: list[int]) -> float:
    return float(np.mean([(found[np.equal(labels, x)] == x).mean() for x in range(len(TONES))]))


def vader_tones(texts: list[str]) -> np.ndarray:
    vader = SentimentIntensityAnalyzer()
    scores = np.array([vader.polarity_scores(x)["compound"] for x in texts])
    return 1 + (scores >= VADER_CUT) - (scores <= -VADER_CUT)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.tone", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files that docs/tone.md lists")
    parser.add_argument("work", type=Path, help="keeps the teacher's work, so a run can go on")
    parser.add_argument("--out", type=Path, default=PATH, help="default: the package's own model")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    model = train(options.folder, options.work)
    model.save(options.out)
    texts, labels = read_labelled(options.folder / "semeval-dev.tsv.gz")
    ours = macro_recall(Judge(model).of_texts(strings(texts)).tones, labels)
    theirs = macro_recall(vader_tones(texts), labels)
    print(f"Macro recall on semeval-dev: {ours:.1%}, and VADER's {theirs:.1%}")


if __name__ == "__main__":
    main()
