"""Tweets between accounts that fall into camps: `python -m benchmarks.camps POSTS OUT`.

There is an account for every four posts. Camps differ in size, and both how much an account
posts and how much it is answered follow power laws.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

CAMPS, LOYALTY, POSTS_AN_ACCOUNT = 12, 0.85, 4
KINDS = {"repost": 0.5, "reply": 0.2, "quote": 0.05, "mention": 0.1, "original": 0.15}
FIRST_POST, FIRST_SECOND, WORDS = 13 * 10**17, 1_600_000_000, 20_000


def power_law(rng: np.random.Generator, sizes: np.ndarray, shift: float) -> np.ndarray:
    """A rank below each size, whose chance falls as 1 / (rank + shift)."""
    return (shift * (1 + sizes / shift) ** rng.random(len(sizes)) - shift).astype(np.int64)


def pairs(posts: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each post's author, the account that it turns to, and the author's camp."""
    rng, shares = np.random.default_rng(seed), 1 / np.arange(2, CAMPS + 2)
    shares /= shares.sum()
    sizes = np.maximum(shares * posts / POSTS_AN_ACCOUNT, 2).astype(np.int64)
    starts = np.cumsum(sizes) - sizes
    own, other = rng.choice(CAMPS, (2, posts), p=shares)
    other = np.where(rng.random(posts) < LOYALTY, own, other)
    # The busiest accounts are not the most answered.
    authors = (power_law(rng, sizes[own], posts / 2000) + sizes[own] // 100) % sizes[own]
    return starts[own] + authors, starts[other] + power_law(rng, sizes[other], 2), own


def _named(account: int) -> dict[str, Any]:
    id = 10**9 + account * 7919 if account % 3 else 10**18 + account * 104_729
    return {"id": id, "id_str": str(id), "screen_name": f"Account_{account}", "name": "A. Person"}


def _tweet(id: int, author: int, words: list[str], mentioned: list[int]) -> dict[str, Any]:
    when = time.gmtime(FIRST_SECOND + (id - FIRST_POST) // 1000)
    mentions = [_named(x) | {"indices": [0, 15]} for x in mentioned]
    profile = {"description": "Opinions are my own.", "followers_count": author % 5000}
    return {
        "created_at": time.strftime("%a %b %d %H:%M:%S +0000 %Y", when),
        "id": id,
        "id_str": str(id),
        "text": " ".join([*(f"@{x['screen_name']}" for x in mentions), *words, f"#{words[0]}"]),
        "in_reply_to_status_id_str": None,
        "in_reply_to_user_id_str": None,
        "in_reply_to_screen_name": None,
        "user": _named(author) | profile | {"protected": False},
        "entities": {"hashtags": [{"text": words[0]}], "urls": [], "user_mentions": mentions},
        "retweet_count": 0,
        "favorite_count": 0,
        "lang": "en",
    }


def tweets(posts: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(1)
    kinds = rng.choice(list(KINDS), posts, p=list(KINDS.values())).tolist()
    ranks = power_law(rng, np.full(12 * posts, WORDS), 2).reshape(posts, 12)
    each = zip(kinds, ranks, *(x.tolist() for x in pairs(posts)), strict=True)
    for number, (kind, chosen, author, other, camp) in enumerate(each):
        id = FIRST_POST + number * 1000
        words = [f"w{x}" if x % 5 else f"camp{camp}w{x}" for x in chosen.tolist()]
        tweet = _tweet(id, author, words, [] if kind in ("quote", "original") else [other])
        if kind == "reply":
            tweet["in_reply_to_status_id_str"] = str(id - 1)
            tweet["in_reply_to_user_id_str"] = _named(other)["id_str"]
            tweet["in_reply_to_screen_name"] = _named(other)["screen_name"]
        elif kind == "repost":
            tweet["retweeted_status"] = _tweet(id - 1, other, words, [])
        elif kind == "quote":
            tweet["quoted_status_id_str"] = str(id - 1)
            tweet["quoted_status"] = _tweet(id - 1, other, words[::-1], [])
        yield tweet


if __name__ == "__main__":
    with Path(sys.argv[2]).open("w") as file:
        encode = json.JSONEncoder(separators=(",", ":")).encode
        file.writelines(encode(tweet) + "\n" for tweet in tweets(int(sys.argv[1])))
