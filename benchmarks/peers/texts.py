"""What the peers that search or count words are asked, and what they take a word to be."""

import json
import sys
from pathlib import Path

WORDS = [
    "coffee",
    "tea",
    "beer",
    "flight",
    "train",
    "bus",
    "love",
    "hate",
    "miss",
    "morning",
    "night",
    "weekend",
    "music",
    "song",
    "album",
    "game",
    "team",
    "win",
    "work",
    "job",
    "office",
    "dog",
    "cat",
    "puppy",
    "summer",
    "winter",
    "rain",
    "movie",
    "book",
    "show",
]
GROUPS = {f"g{at // 3}": WORDS[at : at + 3] for at in range(0, len(WORDS), 3)}
FIRST_ASKED, BOTH = ("happy", "birthday"), ("good", "morning")
TOP_WORDS = 10
LINK, LETTER = r"https?://\S*", r"[\pL\pN_]"


def given_stop_words() -> list[str]:
    """From the file that is the last argument."""
    return json.loads(Path(sys.argv[-1]).read_bytes())
