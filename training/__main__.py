"""Retrain the tagger from a data folder, and score it on tweebank-dev.conllu if that is there."""

import argparse
import itertools
import logging
from pathlib import Path

from postcrunch.text.array_file import write_arrays
from postcrunch.text.model import PATH, Model
from postcrunch.text.tagger import Tagger, name_tags
from postcrunch.text.tokens import from_lists
from training.corpora import read_treebank
from training.recipe import train


def accuracy(model: Model, treebank: Path) -> float:
    sentences = read_treebank(treebank)
    tokens = from_lists([[word for word, _ in sentence] for sentence in sentences])
    found = itertools.chain.from_iterable(name_tags(tokens, Tagger(model).tag(tokens).tags))
    wanted = [tag for sentence in sentences for _, tag in sentence]
    return sum(a == b for a, b in zip(found, wanted, strict=True)) / len(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files that docs/tagger.md lists")
    parser.add_argument("--out", type=Path, default=PATH, help="default: the package's own model")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    model = train(options.folder)
    write_arrays(options.out, model)
    if (held_out := options.folder / "tweebank-dev.conllu").exists():
        print(f"UPOS accuracy on {held_out.name}: {accuracy(model, held_out):.2%}")


if __name__ == "__main__":
    main()
