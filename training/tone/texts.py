"""The labelled tweets, and the texts that the teacher labels: real ones, and some made of them."""

import html
import random
import re
from collections.abc import Iterator
from pathlib import Path

from postcrunch.text.tone import TONES
from training.corpora import read_lines
from training.tone.glosses import GLOSSES

CLAUSES, NEGATIONS, WITH_SIGNS, FRAMED = 40_000, 12_000, 9_000, 24_000
# Half the tweets are captions of photos, which are much alike and hardly ever negative.
_CAPTION, CAPTIONS_TO_ONE = re.compile(r"@ |…\s*$"), 5
_CLAUSE_END = re.compile(r"(?<=[.!?,;:])\s+|\s+(?=but |and |because |[#@]|http)")
_NEGATED = {
    **{x: (f"{x} not", f"{x}n't") for x in ("is", "are", "was", "were", "would", "should", "did")},
    **{x: (f"{x} not", f"{x} never") for x in ("i'm", "it's", "that's", "you're", "am", "be")},
    **{x: (f"{x} don't", f"{x} never", f"{x} dont") for x in ("i", "we", "they")},
    **{x: (f"{x} no", f"{x}n't got") for x in ("have", "has", "had")},
    **{x: (f"not {x}", f"not {x}") for x in ("very", "so", "a", "really")},
    "will": ("won't", "will not", "will never"),
    "can": ("can't", "cannot", "cant"),
}
_FRAMES = (
    *("not {}", "this is {}", "this is not {}", "it isn't {} at all", "it was very {}"),
    *("it wasn't very {}", "I don't think it's {}", "never {}", "no {}", "you are {}", "so {}!"),
    *("not {} but {}", "it was {} but now it is {}", "far from {}", "hardly {}", "no longer {}"),
    *("I {} it", "I don't {} it", "I do not {} you", "without any {}", "nothing {} about it"),
    *("that was not {}", "not so {}", "not a {} day", "what a {} day", "isnt {}", "not too {}"),
)


def read_labelled(path: Path) -> tuple[list[str], list[int]]:
    """The texts, and the index of each one's tone."""
    rows = [line.split("\t", 1) for line in read_lines(path) if line]
    return [html.unescape(text) for _, text in rows], [TONES.index(tone) for tone, _ in rows]


def read_unlabelled(folder: Path) -> list[str]:
    """Without the tweets that are in a set for evaluating sentiment."""
    skipped = {int(x) for x in read_lines(folder / "sentiment-skip.txt") if x}
    lines = enumerate(read_lines(folder / "tweets.txt.gz"), 1)
    texts = [html.unescape(x).replace("\\n", " ") for at, x in lines if at not in skipped]
    texts = [x for at, x in enumerate(texts) if at % CAPTIONS_TO_ONE == 0 or not _CAPTION.search(x)]
    marked = (x.partition("# text = ") for x in read_lines(folder / "ewt-train.conllu.gz"))
    texts += [text for before, _, text in marked if not before]
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


def variations(texts: list[str]) -> list[str]:
    """Short texts that differ in one thing, from which a small model learns what that does."""
    rng = random.Random(0)
    parts = dict.fromkeys(x for text in texts for x in _CLAUSE_END.split(text))
    clauses = [x for x in parts if 2 <= x.count(" ") <= 10 and x[0] not in "@#"]
    rng.shuffle(clauses)
    plain = clauses[:CLAUSES]
    negated = [x for clause in plain for x in _negations(clause, rng)][:NEGATIONS]
    signs = list(GLOSSES)
    signed = [f"{x} {_repeated(rng.choice(signs), rng)}" for x in rng.sample(plain, WITH_SIGNS)]
    return [*plain, *negated, *signed]


def framed(words: list[str]) -> list[str]:
    """Words that have a tone, in frames that keep it or turn it round."""
    rng = random.Random(0)
    frames = rng.choices(_FRAMES, k=FRAMED)
    odds = [1 / (100 + rank) for rank in range(len(words))]
    return list(dict.fromkeys(x.format(*rng.choices(words, odds, k=2)) for x in frames))


def _repeated(sign: str, rng: random.Random) -> str:
    return sign if sign.isascii() else sign * rng.choice((1, 1, 2, 3))


def _negations(clause: str, rng: random.Random) -> Iterator[str]:
    words = clause.split()
    if places := [at for at, word in enumerate(words[:-1]) if word.lower() in _NEGATED]:
        at = rng.choice(places)
        words[at] = rng.choice(_NEGATED[words[at].lower()])
        yield " ".join(words)
