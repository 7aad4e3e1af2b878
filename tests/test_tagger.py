"""The tagger that ships, its decoder against plain Viterbi, and the trainer behind it."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.text import tag_tokens
from postcrunch.text.array_file import write_arrays
from postcrunch.text.model import EDGE, LANES, PATH, STATES, load_model
from postcrunch.text.tagger import Tagger
from postcrunch.text.tokens import from_lists

sys.path.insert(0, str(Path(__file__).parents[1]))
from training import corpora, crf, encoding, expressions

WORDS = st.sampled_from(
    ["the", "The", "app", "is", "runs", "very", "slow", ".", "@ann", "#tag", "😂", "", "a b", "n't"]
)
TEXTS = st.lists(st.lists(WORDS | st.text(max_size=20), max_size=12), max_size=5)


@pytest.mark.parametrize(
    "sentence",
    [
        "@SproutSocial/PROPN ,/PUNCT Your/PRON software/NOUN is/AUX awesome/ADJ 😍/SYM",
        "RT/X @ann/X :/PUNCT I/PRON ca/AUX n't/PART find/VERB it/PRON https://t.co/x/X",
        "They/PRON book/VERB flights/NOUN and/CCONJ read/VERB a/DET book/NOUN #travel/X",
        "I/PRON bought/VERB two/NUM blorfets/NOUN from/ADP Zyntrix/PROPN",
        "She/PRON was/AUX glorping/VERB a/DET very/ADV snarvelous/ADJ cake/NOUN",
    ],
)
def test_tags_known_and_invented_words(sentence):
    words, tags = zip(*(pair.rsplit("/", 1) for pair in sentence.split()), strict=True)
    assert tag_tokens([list(words)]) == [list(tags)]


@given(TEXTS)
def test_gives_a_tag_for_each_token(texts):
    tags = tag_tokens(texts)
    assert list(map(len, tags)) == list(map(len, texts))
    assert set(itertools.chain.from_iterable(tags)) <= {*STATES, "SYM"}


def best_path(model, rows):
    """Viterbi as in a textbook, in wide integers and with no cache."""
    if not len(rows):
        return []
    weights = model.weights.reshape(-1, LANES)[rows]
    own = (weights * (rows >= 0)[..., None]).sum(axis=1, dtype=np.int64)
    steps = model.leaving.reshape(-1, LANES).astype(np.int64)
    scores, pointers = steps[EDGE] + own[0], []
    for token in own[1:]:
        paths = scores[:, None] + steps[:EDGE]
        scores = paths.max(axis=0) + token
        pointers.append(paths.argmax(axis=0))
    path = [(scores + model.entering[-LANES:]).argmax()]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return path[::-1]


def plain_tags(texts):
    model, tokens = load_model(), from_lists(texts)
    rows = encoding.encode(tokens, len(model.weights) // LANES).rows
    return [x for a, b in itertools.pairwise(tokens.offsets) for x in best_path(model, rows[a:b])]


@given(TEXTS)
def test_decodes_the_features_that_training_sees(texts):
    assert Tagger(load_model()).tag(from_lists(texts)).tags.tolist() == plain_tags(texts)


def test_a_long_text_neither_overflows_nor_confuses_the_cache():
    alike = [f"{'x' * (n % 18)}{n % 997}{'ing' * (n % 2)}" for n in range(6_000)]
    texts = [[word for x in alike for word in ("the", x)]]
    tagger, wanted = Tagger(load_model()), plain_tags(texts)
    assert [tagger.tag(from_lists(texts)).tags.tolist() for _ in range(2)] == [wanted, wanted]


def test_the_model_is_small_and_survives_saving(tmp_path):
    write_arrays(tmp_path / "copy", load_model())
    assert (tmp_path / "copy").read_bytes() == PATH.read_bytes()
    assert PATH.stat().st_size < 5_000_000


def test_importing_the_package_loads_nothing():
    code = "import sys, postcrunch.text; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_marginals_equal_a_sum_over_all_paths(monkeypatch):
    for name in ("_weigh", "_step_back"):  # as plain Python, which saves compiling them
        monkeypatch.setattr(crf, name, getattr(crf, name).py_func)
    rng = np.random.default_rng(0)
    odds, steps = rng.random((3, LANES), np.float32), rng.random((EDGE + 1,) * 2, np.float32)
    chances, counts = np.zeros(odds.shape), np.zeros(steps.shape)
    for path in itertools.product(range(LANES), repeat=3):
        moves = (EDGE, *path), (*path, EDGE)
        weight = odds[range(3), path].prod() * steps[moves].prod()
        chances[range(3), path] += weight
        np.add.at(counts, moves, weight)
    found_chances, found_counts = crf._marginals.py_func(odds, steps)
    assert found_chances == pytest.approx(chances / chances[0].sum(), rel=1e-4)
    assert found_counts == pytest.approx(counts / chances[0].sum(), rel=1e-4)


def test_reads_a_treebank_without_its_multiword_rows(tmp_path):
    rows = ["# text = don't", "1-2\tdon't\t_\t_", "1\tdo\tdo\tAUX", "2\tn't\tnot\tPART", ""]
    (tmp_path / "a.conllu").write_text("\n".join(2 * rows))
    assert corpora.read_treebank(tmp_path / "a.conllu") == 2 * [[("do", "AUX"), ("n't", "PART")]]


def test_learns_kinds_as_expressions_but_not_opinions():
    sentences = 20 * [["solar", "panel"], ["great", "view"], ["so", "great"]]
    tags = np.array([STATES.index(x) for x in 20 * ["ADJ", "NOUN", "ADJ", "NOUN", "ADV", "ADJ"]])
    assert expressions.find_expressions(sentences, tags) == [["solar", "panel"]]
