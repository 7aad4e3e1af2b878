"""From the data folder to a model: train a teacher, let it label texts, train a student on both."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from postcrunch.native import Floats
from postcrunch.native.arrays import strings
from postcrunch.text.tokens import tokenize
from postcrunch.text.tone.model import Model
from postcrunch.text.tone.pieces import Vocabulary, hashes_of, pieces_of
from training.tone import student, texts, words
from training.tone.teacher import Teacher, as_reply

WORDS = 60_000  # of 153 bytes each
EPOCHS = 6
EARLY_SIZE, LAST_SIZE = 96, 29  # of a word's description, after which come its three logits
TONED_WORDS, FAMILIAR_WORDS = 3_000, 20_000
CHUNK_TEXTS = 2_500
LABEL_WEIGHT = 0.5  # of a person's label, beside the teacher's
log = logging.getLogger("training")


def train(folder: Path, work: Path) -> Model:
    labelled, labels = texts.read_labelled(folder / "semeval-train.tsv.gz")
    teacher = _teacher(work / "teacher", labelled, labels)
    unlabelled = texts.read_unlabelled(folder)
    known = words.choose_words(labelled + unlabelled, teacher.known_words(), WORDS)
    described = _remembered(teacher.describe, known, work / "words")
    word_logits = described[:, -3:]
    framed = texts.framed(_toned(known, word_logits))
    varied = texts.variations(labelled + unlabelled)
    asked = labelled, unlabelled, varied, list(map(as_reply, framed))
    taught = [_remembered(teacher.label, x, work / "labels") for x in asked]
    tagged = [at for at, word in enumerate(known[:FAMILIAR_WORDS]) if word.isalpha()]
    hashtags = [f"#{known[at]}" for at in tagged]
    hashes, languages = words.hashes(known), words.language_signs(known)
    tokens = tokenize(strings([*labelled, *unlabelled, *varied, *framed, *known, *hashtags]))
    pieces = pieces_of(tokens, hashes_of(tokens), Vocabulary.of(hashes, languages))
    logits = np.vstack([*taught, word_logits, word_logits[tagged]])
    examples = student.Examples(pieces, *_targets(labels, logits))
    log.info("training the student on %d texts", len(examples.weights))
    return Model(hashes, languages, student.fit(examples, _condensed(described), EPOCHS).rounded())


def _teacher(path: Path, labelled: list[str], labels: list[int]) -> Teacher:
    if not path.exists():
        (teacher := Teacher()).learn(labelled, labels)
        teacher.network.save_pretrained(path)
    return Teacher(path)


def _remembered(ask: Callable[[list[str]], Floats], given: list[str], folder: Path) -> Floats:
    """The teacher's answers, which take hours. Texts of like length are asked together."""
    folder.mkdir(parents=True, exist_ok=True)
    order, found = sorted(range(len(given)), key=lambda x: len(given[x])), []
    for at in range(0, len(given), CHUNK_TEXTS):
        chunk = [given[x] for x in order[at : at + CHUNK_TEXTS]]
        path = folder / f"{hashlib.sha256(repr(chunk).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            log.info("teacher: %s from %d of %d", folder.name, at, len(given))
            np.save(path, ask(chunk))
        found.append(np.load(path))
    return np.vstack(found)[np.argsort(order)]


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits)
    return odds / odds.sum(1, keepdims=True)


def _toned(known: list[str], logits: Floats) -> list[str]:
    """The familiar words that are furthest from neutral, commonest first."""
    negative, _, positive = _softmax(logits[:FAMILIAR_WORDS]).T
    is_plain = np.array([x.isalpha() and x.islower() for x in known[:FAMILIAR_WORDS]])
    each = (np.argsort(-x * is_plain)[: TONED_WORDS // 2] for x in (negative, positive))
    return [known[x] for x in sorted(np.concatenate(list(each)))]


def _targets(labels: list[int], logits: Floats) -> tuple[Floats, Floats]:
    """The teacher's verdicts, and their weights. The first texts have people's labels too.

    Those are noisy, so they count for only a part. Each tone's weigh the same in all.
    """
    targets = _softmax(logits)
    balance = len(labels) / 3 / np.bincount(labels)
    targets[np.arange(len(labels)), labels] += LABEL_WEIGHT * balance[labels]
    weights = targets.sum(1)
    return targets / weights[:, None], weights


def _condensed(described: Floats) -> Floats:
    """The main axes of each of the teacher's two vectors, and its logits."""

    def axes(vectors: Floats, count: int) -> Floats:
        centred = vectors - vectors.mean(0)
        spreads, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        found = centred @ directions[:, -count:] / spreads[-count:] ** 0.25
        return found / found.std()

    early, last = np.split(described[:, :-3], 2, axis=1)
    parts = axes(early, EARLY_SIZE), axes(last, LAST_SIZE), described[:, -3:]
    return (np.hstack(parts) / 2).astype(np.float32)
