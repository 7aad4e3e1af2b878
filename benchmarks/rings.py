"""The races of `coordination`, on a stream of tweets in which rings of accounts act in concert.

`python -m benchmarks.rings POSTS OUT` writes one. It has 20 posts a second, an account for every
eight posts, and a ring of ten accounts for every 20,000. How much an account posts and how often
a post is reposted follow power laws, and half of the reposts come within twenty minutes.
"""

import functools
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.answers import columns
from benchmarks.camps import power_law
from benchmarks.inputs import Inputs
from benchmarks.race import Race, vouched_by
from benchmarks.races import ours, peer

POSTS_A_SECOND, POSTS_AN_ACCOUNT, REPOSTS, REPLIES = 20, 8, 0.6, 0.1
POSTS_A_RING, RING_SIZE, RING_ACTS = 20_000, 10, 8
FIRST_SECOND, TWITTER_EPOCH_MS, WORDS = 1_600_000_000, 1_288_834_974_657, 30_000


def _events(posts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each post's second, its author, and the original that it turns to. Originals come first."""
    rng, rings = np.random.default_rng(0), max(posts // POSTS_A_RING, 1)
    originals, accounts = round(posts * (1 - REPOSTS - REPLIES)), posts // POSTS_AN_ACCOUNT
    planted = rings * RING_ACTS * RING_SIZE
    appeal = np.minimum(rng.pareto(1.1, originals), 5000)
    drawn = rng.choice(originals, posts - originals - planted, p=appeal / appeal.sum())
    pushed = rng.integers(originals, size=rings * RING_ACTS).repeat(RING_SIZE)
    members = rng.integers(accounts, size=(rings, 1, RING_SIZE)).repeat(RING_ACTS, 1).ravel()
    subjects = np.concatenate([np.arange(originals), drawn, pushed])
    delays = [
        np.zeros(originals),
        rng.lognormal(np.log(1200), 1.5, len(drawn)) + 1,
        rng.uniform(300, 345, planted),
    ]
    starts = rng.integers(posts // POSTS_A_SECOND, size=originals)
    seconds = FIRST_SECOND + starts[subjects] + np.concatenate(delays).astype(np.int64)
    authors = np.concatenate(
        [power_law(rng, np.full(posts - planted, accounts), accounts / 200), members]
    )
    return seconds, authors, subjects


@functools.lru_cache(4096)
def _date(second: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(second))


def lines(posts: int) -> Iterator[str]:
    seconds, authors, subjects = _events(posts)
    # The toolkit takes a tweet's time from its id, so the two must agree.
    ids = (seconds * 1000 - TWITTER_EPOCH_MS) << 22 | np.arange(posts) % (1 << 22)
    rng, order = np.random.default_rng(1), np.argsort(ids)
    ranks = power_law(rng, np.full(14 * 50_000, WORDS), 2).tolist()
    words, is_reply = [f"word{x}" for x in ranks], rng.random(posts) < REPLIES / (REPLIES + REPOSTS)

    def text(post: int) -> str:
        return " ".join(words[(at := post * 13 % (len(words) - 14)) : at + 14])

    def tweet(post: int, text: str, more: str = "") -> str:
        id, author = int(ids[post]), int(authors[post])
        user = 10**9 + author * 7919
        return (
            f'{{"created_at":"{_date(int(seconds[post]))}","id":{id},"id_str":"{id}",'
            f'"text":"{text}","source":"web","truncated":false,"user":{{"id":{user},'
            f'"id_str":"{user}","name":"A. Person","screen_name":"account_{author}",'
            f'"description":"Opinions are my own.","protected":false,"followers_count":{author},'
            f'"created_at":"Tue Mar 21 20:50:14 +0000 2006"}},{more}"retweet_count":0,'
            '"favorite_count":0,"entities":{"hashtags":[],"urls":[],"user_mentions":[]},'
            '"lang":"en"}'
        )

    for post, subject in zip(order.tolist(), subjects[order].tolist(), strict=True):
        if post == subject:
            yield tweet(post, text(post))
        elif is_reply[post]:
            yield tweet(post, text(post), f'"in_reply_to_status_id_str":"{ids[subject]}",')
        else:
            original = f'"retweeted_status":{tweet(subject, text(subject))},'
            yield tweet(post, f"RT @account_{authors[subject]}: {text(subject)}", original)


def _on(source: Path) -> Race:
    answer = columns("source_id", "target_id", "count")
    counting = ours(answer, "coordination", source, "--by", "repost", "--format", "csv")
    toolkit = peer("toolkit", columns("source", "target", "weight", file="edges.csv"), source)
    return Race(source, counting, [toolkit])


def beside_toolkit(inputs: Inputs) -> Race:
    return _on(inputs.made_by("rings"))


def beside_a_tenth(inputs: Inputs) -> Race:
    """The two answers differ, so each run's is only compared with an earlier one of all posts."""
    whole, tenth = (_on(inputs.made_by("rings", x)) for x in (1, 0.1))
    small = replace(tenth.ours, name="a tenth", answer=vouched_by(whole.ours, inputs.scratch))
    return replace(whole, peers=[small])


if __name__ == "__main__":
    with Path(sys.argv[2]).open("w") as file:
        file.writelines(line + "\n" for line in lines(int(sys.argv[1])))
