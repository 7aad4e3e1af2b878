"""All that a report takes from a text, which is tokenized and tagged once for it."""

import numpy as np
import pyarrow as pa

from postcrunch.model.tones import CUT, STEPS
from postcrunch.native import Bytes, Int32s, kernel
from postcrunch.native.arrays import table_of, to_arrow
from postcrunch.native.primitives import get, put
from postcrunch.text import tagger
from postcrunch.text.tokens import MENTION, WORD, Tokens, in_slices
from postcrunch.text.tone import judge
from postcrunch.text.topics import topics_of

FEWEST_WORDS, MOST_WORDS, WORDS_A_NAME = 6, 60, 3
SCALE = 4  # of the slices: two models take turns here, and each must warm the cache again


def gists_of(texts: pa.Array) -> pa.Table:
    """For each text its folded `topics`, its `tone` as `judge` numbers it, and its `grade`.

    The grade says how well it would serve as a quotation: 2 for reading as a sentence or a few,
    and 1 for a tone that is far from the others.
    """
    return pa.concat_tables(map(_gists, in_slices(texts, SCALE))).combine_chunks()


def _gists(tokens: Tokens) -> pa.Table:
    tagged = tagger.tag(tokens)
    tones, scores = judge(tokens, tagged.words)
    is_readable, strength = np.empty(len(tones), np.uint8), np.abs(scores)
    _mark_readable(tokens.offsets, tokens.kinds, is_readable)
    is_clear = (strength < CUT // 2) | (strength >= (CUT + STEPS) // 2)
    return table_of(
        topics=topics_of(tokens, tagged, folded=True),
        tone=to_arrow(tones.view(np.uint8)),
        grade=to_arrow(2 * is_readable + is_clear),
    )


@kernel
def _mark_readable(offsets: Int32s, kinds: Bytes, out: Bytes) -> int:
    """Names are handles, hashtags and links."""
    for text in range(len(out)):
        words = names = 0
        for token in range(get(offsets, text), get(offsets, text + 1)):
            words += get(kinds, token) == WORD
            names += get(kinds, token) >= MENTION
        put(out, text, max(FEWEST_WORDS, WORDS_A_NAME * names) <= words <= MOST_WORDS)
    return 0
