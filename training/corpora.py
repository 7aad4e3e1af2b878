"""The training files, read into sentences whose tags follow one convention."""

import gzip
import html
import itertools
from collections.abc import Iterator
from pathlib import Path

from postcrunch.native.arrays import strings
from postcrunch.text.model import STATES
from postcrunch.text.tokens import tokenize

# Each token with a bit for every state that it may be in.
Sentence = list[tuple[str, int]]


def allowing(*tags: str) -> int:
    return sum({1 << STATES.index("PUNCT" if tag == "SYM" else tag) for tag in tags})


def read_lines(path: Path) -> list[str]:
    stored = path.read_bytes()
    return (gzip.decompress(stored) if path.suffix == ".gz" else stored).decode().split("\n")


def _tables(path: Path) -> Iterator[list[list[str]]]:
    for filled, lines in itertools.groupby(read_lines(path), bool):
        if filled:
            yield [line.split("\t") for line in lines if "\t" in line]


def read_treebank(path: Path) -> list[list[tuple[str, str]]]:
    """The tokens of a CoNLL-U file with their UPOS tags."""
    return [[(row[1], row[3]) for row in rows if row[0].isdigit()] for rows in _tables(path)]


def read_web_text(path: Path) -> list[Sentence]:
    return [[(word, allowing(tag)) for word, tag in pairs] for pairs in read_treebank(path)]


def read_tag_sets(path: Path) -> list[Sentence]:
    return [[(word, allowing(*tags.split())) for word, tags in rows] for rows in _tables(path)]


def read_unlabelled(path: Path) -> list[list[str]]:
    tokens = tokenize(strings(html.unescape(line) for line in read_lines(path) if line))
    data, spans = tokens.data.tobytes(), zip(tokens.starts, tokens.ends, strict=True)
    words = [data[start:end].decode() for start, end in spans]
    return [words[first:last] for first, last in itertools.pairwise(tokens.offsets) if last > first]


def read_clusters(path: Path) -> dict[str, str]:
    """Each word's path in the tree of Brown clusters."""
    return {row[1].lower(): row[0] for rows in _tables(path) for row in rows}
