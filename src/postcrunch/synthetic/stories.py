"""Made-up posts in which something happens, so that the manual's questions have answers to find.

Each story takes the plain world's posts, and keeps their ids, authors, times and places.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from postcrunch.synthetic.world import ACCOUNTS, BRANDS, Post, handle, invent_posts


class Party(NamedTuple):
    name: str
    causes: tuple[str, ...]
    slogan: str


PARTIES = (
    Party("Harbour", ("ferries", "housing", "childcare", "cycle lanes"), "FerriesForAll"),
    Party("Orchard", ("farms", "roads", "lower rates", "water rights"), "FixOurRoads"),
)
SUPPORT = (
    "Great to see {party} standing up for {cause} #{slogan}",
    "I love the {party} plan for {cause} #Election",
    "{party} will publish its policy on {cause} this week {link}",
    "Voting {party} because of {cause} #{slogan} #Election",
    "Is anyone else going to the {party} meeting about {cause}? {link}",
)
ATTACKS = (
    "@{friend} the {party} plan for {cause} is a terrible waste of money",
    "@{friend} how will {party} pay for {cause}?",
)
DEBATE = datetime(2021, 2, 16, 8, tzinfo=UTC)
DEBATE_TALK = (
    "Watching the debate, and {party} just promised a tunnel #Debate",
    "A tunnel? Did {party} really say that in the debate? #Debate #Election",
)
RING = range(ACCOUNTS + 11, ACCOUNTS + 17)  # accounts that post nothing else
RING_TALK = "The truth about the tunnel, part {part} https://leaks.example/{part}"

PRAISE = (
    "@{brand} thank you, the {thing} was excellent",
    "@{brand} what a lovely {thing}, I will be back",
    "@{brand} your staff are so friendly and helpful",
)
QUESTIONS = ("@{brand} where can I find the {thing} on a Sunday?",)
COMPLAINTS = (
    "@{brand} the {thing} was terrible, never again",
    "@{brand} I am sick of your slow app",
)
THINGS = (("flight", "crew", "lounge"), ("train", "ticket office"), ("coffee", "breakfast menu"))
ANSWERS = (0.45, 90), (0.8, 12), (0.15, 400)  # for each brand: its share, and its mean minutes
BREAKDOWN = datetime(2021, 2, 9, 22, tzinfo=UTC)
BREAKDOWN_TALK: tuple[str, ...] = (
    "@{brand} my suitcase is missing and nobody will help me #LostLuggage",
    "@{brand} three hours in this awful queue and still no suitcase",
    "@{brand} the baggage belt is broken and the queue is endless #LostLuggage",
)


def election(seed: int) -> Iterator[Post]:
    """Two camps that repost their own side, a debate, and six accounts that push one site."""
    rng = random.Random(seed)
    said: list[list[Post]] = [[] for _ in PARTIES]
    posts = (replace(x, author=x.author + len(BRANDS)) for x in invent_posts(seed))
    for post in posts:
        side, chance = post.author % 2, rng.random()
        home = f"{PARTIES[side].name}Party" if rng.random() < 0.7 else "LocalNews"
        if chance < 0.002:
            text = RING_TALK.format(part=post.id % 1000)
            for author, other in zip(RING, posts, strict=False):
                when = post.created_at + timedelta(seconds=rng.randrange(40))
                yield _saying(other, text, author=author, created_at=when, community="LocalNews")
        elif chance < 0.04:
            when = DEBATE + timedelta(seconds=round(rng.triangular(0, 3 * 3600, 4000)))
            text = _on(PARTIES[1], rng.choice(DEBATE_TALK), rng)
            yield _saying(post, text, created_at=when, community="LocalNews")
        elif chance < 0.4 and all(said):
            original = _popular(said[side if rng.random() < 0.97 else 1 - side], rng)
            when = _after(original, 240, rng)
            yield _saying(post, original.text, created_at=when, repost_of=original, community=home)
        elif chance < 0.55 and all(said):
            parent = rng.choice(said[1 - side])
            text = _on(PARTIES[1 - side], rng.choice(ATTACKS), rng, handle(parent.author))
            yield _saying(post, text, created_at=_after(parent, 60, rng), reply_to=parent)
        else:
            post = _saying(post, _on(PARTIES[side], rng.choice(SUPPORT), rng), community=home)
            if len(said[side]) < 10_000:
                said[side].append(post)
            yield post


def brands(seed: int) -> Iterator[Post]:
    """Three brands that answer at their own pace, and a day on which one loses the luggage."""
    rng = random.Random(seed)
    posts = invent_posts(seed)
    for post in posts:
        if rng.random() < 0.08:
            brand, lines = 0, BREAKDOWN_TALK
            when = BREAKDOWN + timedelta(seconds=round(rng.triangular(0, 20 * 3600, 3600)))
        else:
            [brand] = rng.choices(range(len(BRANDS)), (5, 3, 2))
            [lines] = rng.choices((PRAISE, QUESTIONS, COMPLAINTS), (4 + brand, 2, 3 - brand))
            when = post.created_at
        text = rng.choice(lines).format(brand=BRANDS[brand], thing=rng.choice(THINGS[brand]))
        post = _saying(post, text, author=post.author + len(BRANDS), created_at=when)
        yield post
        share, minutes = ANSWERS[brand]
        if rng.random() < share:
            text = f"@{handle(post.author)} thanks for telling us, we will look into it"
            when = _after(post, minutes, rng)
            yield _saying(next(posts), text, author=brand, created_at=when, reply_to=post)


STORIES = {"election": election, "brands": brands}


def _on(party: Party, line: str, rng: random.Random, friend: str = "") -> str:
    site = party.name.lower() if rng.random() < 0.6 else "courier"
    link = f"https://{site}.example/{rng.randrange(400)}"
    cause = party.causes[int(rng.triangular(0, len(party.causes), 0))]
    return line.format(party=party.name, slogan=party.slogan, cause=cause, link=link, friend=friend)


def _popular(posts: list[Post], rng: random.Random) -> Post:
    """The busiest accounts, which have the lowest numbers, are reposted most."""
    return min(rng.choices(posts, k=6), key=lambda x: x.author)


def _after(post: Post, mean_minutes: int, rng: random.Random) -> datetime:
    return post.created_at + timedelta(seconds=round(60 * mean_minutes * rng.expovariate(1)) + 1)


def _saying(post: Post, text: str, **changes: Any) -> Post:
    content: dict[str, Any] = {
        "text": text,
        "lang": "en",
        "tags": tuple(re.findall(r"#(\w+)", text)),
        "mentions": tuple(re.findall(r"@(\w+)", text)),
        "link": next(iter(re.findall(r"https://\S+", text)), None),
        "sentiment": None,
        "reply_to": None,
        "repost_of": None,
    }
    return replace(post, **content | changes)
