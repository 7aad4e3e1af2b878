"""A quarter's collection of tweets and Reddit comments, as a store to time the web pages on.

    python -m benchmarks.collection TEXTS.txt.gz POSTS STORE

TEXTS has one real post on each line. Each made-up text joins halves of two of them. Authors, tags,
mentions and sites follow power laws, posts come in order of time, and a few hours have bursts.
"""

import functools
import gzip
import json
import random
import re
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import postcrunch
from postcrunch.synthetic.world import PLACES, START

SECONDS, BURSTS, POSTS_PER_AUTHOR, FIRST_ID = 90 * 86_400, 12, 20, 1_345 * 10**15
LANGUAGES = ["en"] * 80 + ["es", "es", "ja", "ja", "de", "fr", "pt", "it", "id", "und"] * 2


class Tweet(NamedTuple):
    id: int
    author: int
    record: str


class World:
    def __init__(self, texts: list[str], posts: int, seed: int = 0) -> None:
        self.random, self.posts = random.Random(seed).random, posts
        words = [json.dumps(x.replace("@user", ""))[1:-1].split() for x in texts]
        self.openings = [" ".join(x[: len(x) // 2]) for x in words]
        self.endings = [" ".join(x[len(x) // 2 :]) for x in words]
        self.tags = list(dict.fromkeys(re.findall(r"#([a-z]\w+)", " ".join(texts).lower())))
        self.recent: deque[Tweet] = deque(maxlen=2000)

    def rank(self, count: int, head: int = 5) -> int:
        """Below `count`, with a chance that falls as 1 / (rank + head)."""
        return int(head * (count / head + 1) ** self.random()) - head

    def account(self) -> int:
        return self.rank(self.posts // POSTS_PER_AUTHOR, 50)

    def text(self) -> str:
        first, second = (int(self.random() * len(self.openings)) for _ in range(2))
        return f"{self.openings[first]} {self.endings[second]}".replace("#", "")

    def link(self) -> str:
        return f"https://www.site{self.rank(20_000, 1)}.com/story/{self.rank(5000)}"

    def times(self) -> Iterator[int]:
        now, step = START.timestamp(), SECONDS / self.posts
        for _ in range(self.posts):
            is_burst = now // 3600 % (SECONDS // 3600 // BURSTS) == 7
            now += step * (0.2 if is_burst else 0.65 if now % 86_400 < 43_200 else 2.2)
            yield int(now)

    def place(self) -> str:
        if self.random() > 0.2:
            return ""
        place = PLACES[self.rank(len(PLACES), 2)]
        lon, lat = (x + self.random() - self.random() for x in (place.lon, place.lat))
        point = f',"coordinates":{{"type":"Point","coordinates":[{lon:.5f},{lat:.5f}]}}'
        named = f'"full_name":"{place.name}","place_type":"{place.kind}"'
        return f',"place":{{{named},"country_code":"{place.country}"}}' + point * (
            lon % 0.01 < 0.005
        )

    def tweet(self, id: int, now: int) -> str:
        author, kind = self.account(), self.random()
        start = f'{{"id_str":"{id}","created_at":"{_clock(now)}","user":{_user(author)}'
        earlier = self.recent[-1 - self.rank(len(self.recent), 1)] if self.recent else None
        if earlier and kind < 0.3:
            text = f"RT @user{earlier.author}: …"
            return f'{start},"text":"{text}","retweeted_status":{earlier.record}}}'
        named = [self.account() for _ in range(int(self.random() * 1.8))]
        if earlier and kind < 0.45:
            named.append(earlier.author)
            start += f',"in_reply_to_status_id_str":"{earlier.id}"'
            start += f',"in_reply_to_user_id_str":"{_id(earlier.author)}"'
        tags = [self.tags[self.rank(len(self.tags))] for _ in range(int(self.random() ** 2 * 3))]
        links = [self.link()] if self.random() < 0.25 else []
        words = [*(f"@user{x}" for x in named), self.text(), *(f"#{x}" for x in tags), *links]
        mentions = ",".join(f'{{"screen_name":"user{x}","id_str":"{_id(x)}"}}' for x in named)
        hashtags = ",".join(f'{{"text":"{x}"}}' for x in tags)
        urls = ",".join(f'{{"expanded_url":"{x}"}}' for x in links)
        likes, language = self.rank(5000, 1), LANGUAGES[int(self.random() * len(LANGUAGES))]
        record = (
            f'{start},"text":"{" ".join(words)}","lang":"{language}","favorite_count":{likes},'
            f'"retweet_count":{likes // 4},"entities":{{"hashtags":[{hashtags}],'
            f'"user_mentions":[{mentions}],"urls":[{urls}]}}{self.place()}}}'
        )
        if self.random() < 0.1:
            self.recent.append(Tweet(id, author, record))
        return record

    def comment(self, number: int, now: int) -> str:
        thread = f"t3_{number // 500 - self.rank(20):x}".replace("-", "z")
        parent = thread if self.random() < 0.5 else f"t1_{max(number - 1 - self.rank(50), 0):x}"
        author = self.account()
        return (
            f'{{"id":"{number:x}","created_utc":{now},"author":"reader{author}","score":'
            f'{self.rank(500, 1)},"author_fullname":"t2_{author:x}","body":"{self.text()}",'
            f'"subreddit":"forum{self.rank(2000)}","link_id":"{thread}","parent_id":"{parent}"}}'
        )


def _id(author: int) -> int:
    return 10**9 + author * 7919


@functools.lru_cache(1)
def _clock(now: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(now))


def _user(author: int) -> str:
    protected = json.dumps(author % 500 == 499)
    return (
        f'{{"id_str":"{_id(author)}","screen_name":"user{author}","name":"Account {author}",'
        f'"followers_count":{10**6 // (author + 1)},"protected":{protected}}}'
    )


def texts_in(path: str) -> list[str]:
    return gzip.decompress(Path(path).read_bytes()).decode().splitlines()


def main(texts: str, posts: str, store: str) -> None:
    world = World(texts_in(texts), int(posts))
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "tweets.jsonl"), Path(folder, "comments.jsonl")
        with paths[0].open("w", encoding="utf-8") as tweets, paths[1].open("w") as comments:
            for number, now in enumerate(world.times()):
                if number % 10:
                    tweets.write(world.tweet(FIRST_ID + (number << 22), now) + "\n")
                else:
                    comments.write(world.comment(number // 10, now) + "\n")
        postcrunch.open(*map(str, paths)).ingest(store, topics=True)
    postcrunch.open(store).count(query="love tone:positive")  # which writes the index and tones


if __name__ == "__main__":
    main(*sys.argv[1:])
