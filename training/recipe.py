"""From the data folder to a model: train a teacher, let it label posts, train a student on both."""

import logging
import random
from pathlib import Path

import numpy as np

from postcrunch.native import Floats, Int64s
from postcrunch.text.model import EDGE, LANES, Model
from postcrunch.text.tokens import LINK, from_lists
from training import corpora, crf, teacher
from training.corpora import Sentence
from training.encoding import encode
from training.expressions import find_expressions
from training.variants import vary

ROWS = 1 << 18  # 4 MB of weights; half as many tag a quarter faster and err a little more
SCALE = 32  # steps of an int8 weight for each unit of log odds
log = logging.getLogger("training")


def train(folder: Path) -> Model:
    labelled = _read_labelled(folder)
    words = [[word for word, _ in sentence] for sentence in labelled]
    labels = _labels(labelled, words)
    posts = corpora.read_unlabelled(folder / "tweets.txt.gz")
    log.info("training the teacher on %d sentences", len(words))
    view = teacher.TeacherView(corpora.read_clusters(folder / "ark-clusters.txt.gz"), posts)
    taught = _teach(view, words, labels, posts)
    log.info("training the student on those and %d posts", len(posts))
    tokens = from_lists(words + posts)
    features = encode(tokens, ROWS).rows
    examples = crf.Examples(tokens.offsets, features, np.vstack([labels, taught]), len(words))
    student = crf.fit(examples, _order(len(words) + len(posts), 3), ROWS, rate=0.1, dropout=0.2)
    expressions = find_expressions(posts, taught.argmax(axis=1).astype(np.uint8))
    log.info("found %d fixed expressions", len(expressions))
    return quantise(student, encode(from_lists(expressions), ROWS).words)


def quantise(student: crf.Crf, expressions: Int64s) -> Model:
    weights = np.rint(student.weights * SCALE).clip(-127, 127).astype(np.int8)
    steps = np.rint(student.steps * SCALE).astype(np.int16)
    return Model(weights.ravel(), steps[:, :EDGE].ravel(), steps.T[:, :EDGE].ravel(), expressions)


def _read_labelled(folder: Path) -> list[Sentence]:
    """Each sentence as it is and in two variants. Tweets are few, so they count twice."""
    sentences = corpora.read_web_text(folder / "ewt-train.conllu.gz")
    sentences += corpora.read_web_text(folder / "ewt-dev.conllu.gz")
    sentences += 2 * corpora.read_tag_sets(folder / "ark-upos-sets.tsv")
    rng = random.Random(0)
    return sentences + [vary(sentence, rng) for sentence in 2 * sentences]


def _labels(sentences: list[Sentence], words: list[list[str]]) -> Floats:
    allowed = np.array([tags for sentence in sentences for _, tags in sentence])
    allowed[from_lists(words).kinds == LINK] = corpora.allowing("X")  # the treebank says PROPN
    return (allowed[:, None] >> np.arange(LANES) & 1).astype(np.float32)


def _teach(
    view: teacher.TeacherView, words: list[list[str]], labels: Floats, posts: list[list[str]]
) -> Floats:
    tokens, features = view.encode(words)
    examples = crf.Examples(tokens.offsets, features, labels, len(words))
    model = crf.fit(examples, _order(len(words), 3), teacher.ROWS, rate=0.05, dropout=0.4)
    tokens, features = view.encode(posts)
    return crf.predict(model, tokens.offsets, features)


def _order(sentences: int, epochs: int) -> Int64s:
    rng = np.random.RandomState(0)  # the one generator whose stream NumPy promises to keep
    return np.concatenate([rng.permutation(sentences) for _ in range(epochs)])
