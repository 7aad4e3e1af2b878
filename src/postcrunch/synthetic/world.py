"""A small made-up world: numbered accounts, real place names, and sentences from templates."""

import itertools
import random
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

ACCOUNTS = 20_000
START = datetime(2021, 1, 1, tzinfo=UTC)


class Place(NamedTuple):
    name: str  # as Twitter gives it
    entry: str | None  # in the gazetteer
    region: str | None
    lon: float
    lat: float
    country: str = "AU"
    kind: str = "city"


PLACES = (
    Place("Melbourne, Victoria", "melbourne", "2gmel", 144.96, -37.81),
    Place("Sydney, New South Wales", "sydney", "1gsyd", 151.21, -33.87),
    Place("Brisbane, Queensland", "brisbane", "3gbri", 153.03, -27.47),
    Place("Perth, Western Australia", "perth (wa)", "5gper", 115.86, -31.95),
    Place("Box Hill, Melbourne", "box hill (vic.)", "2gmel", 145.12, -37.82, kind="neighborhood"),
    Place("Adelaide, South Australia", "adelaide", "4gade", 138.60, -34.93),
    Place("Canberra, Australian Capital Territory", "canberra", "8acte", 149.13, -35.28),
    Place("Box Hill, Sydney", "box hill (nsw)", "1gsyd", 150.90, -33.64, kind="neighborhood"),
    Place("Hobart, Tasmania", "hobart", "6ghob", 147.33, -42.88),
    Place("Darwin, Northern Territory", "darwin", "7gdar", 130.84, -12.46),
    Place("Ballarat, Victoria", "ballarat", "2rvic", 143.85, -37.56),
    Place("Perth, Tasmania", "perth (tas.)", "6rtas", 147.17, -41.57),
    Place("Toronto, New South Wales", "toronto", "1rnsw", 151.59, -33.01),
    Place("Toronto, Ontario", None, None, -79.38, 43.65, "CA"),
    Place("Australia", None, None, 134.0, -26.0, kind="country"),
)
BRANDS = ("example_air", "example_rail", "example_cafe")
THINGS = ("flight", "coffee", "customer service", "app", "seat", "ticket", "crew", "train", "wifi")
MOODS = {"great": 0.8, "friendly": 0.6, "new": 0.1, "awesome": 0.9, "slow": -0.4, "terrible": -0.9}
THEMES = (
    ("travel", "Flights", "holiday", "airport"),
    ("beach", "sunset", "Summer", "surf", "kelp"),
    ("coffee", "brunch", "café", "foodie"),
    ("tennis", "AusOpen", "cricket", "footy"),
    ("python", "HPC", "data", "東京"),
)
SENTENCES = (
    "@{brand} your {thing} is {mood}",
    "Such a {mood} {thing} with @{brand} & @{friend}",
    "@{brand} the {thing} was really {mood} today",
    'The {thing} here is {mood} 🙂 "no filter"',
    "@{friend} have you seen the {mood} {thing}?\nIt is <5 minutes away",
)
FOREIGN = {"es": "Qué día tan bonito", "ja": "今日はいい天気ですね", "de": "Grüße vom Strand"}


@dataclass(frozen=True)
class Post:
    """What each shape spells in its own way, and so the truth that tests compare with."""

    id: int
    author: int  # a number from 0; see `account_id` and `handle`
    created_at: datetime
    text: str
    lang: str
    tags: tuple[str, ...]
    mentions: tuple[str, ...]
    link: str | None
    place: Place | None
    point: tuple[float, float] | None
    sentiment: float | None
    likes: int
    reply_to: "Post | None" = None
    repost_of: "Post | None" = None
    community: str | None = None  # for the shapes that have one

    @property
    def author_id(self) -> int:
        return account_id(handle(self.author))

    @property
    def seconds(self) -> int:
        return int(self.created_at.timestamp())


def handle(author: int) -> str:
    return BRANDS[author] if author < len(BRANDS) else f"user_{author}"


def account_id(name: str) -> int:
    """Old accounts have short ids, and new ones have ids that no float can hold."""
    author = BRANDS.index(name) if name in BRANDS else int(name.removeprefix("user_"))
    return 1_000_003 * (author + 11) + (author % 3 == 0) * 1_200_000_000_000_000_001


def invent_posts(seed: int) -> Iterator[Post]:
    rng = random.Random(seed)
    by_rank = [
        list(itertools.accumulate(1 / (x + 3) for x in range(n))) for n in (ACCOUNTS, len(PLACES))
    ]
    recent: deque[Post] = deque(maxlen=50)
    id = 1_345_000_000_000_000_000 + (seed % 1000 << 50)
    while True:
        id += rng.randrange(1, 1 << 22)
        author, friend = rng.choices(range(ACCOUNTS), cum_weights=by_rank[0], k=2)
        home = (
            PLACES[author % 10]
            if rng.random() < 0.8
            else rng.choices(PLACES, cum_weights=by_rank[1])[0]
        )
        place = home if rng.random() < 0.7 else None
        near = (round(x + rng.gauss(0, 0.09), 5) for x in (home.lon, home.lat))
        earlier = rng.choice(recent) if recent and rng.random() < 0.3 else None
        original = earlier if rng.random() < 0.5 else None
        # Busier by day in Australia, and toward the end of February.
        when = timedelta(rng.triangular(0, 59, 45) // 1, round(rng.gauss(7, 5) % 24 * 3600))
        post = Post(
            id=id,
            author=author,
            created_at=START + when,
            place=None if original else place,
            point=(next(near), next(near))
            if place and not original and rng.random() < 0.6
            else None,
            likes=0 if original else int(rng.paretovariate(1.2)) - 1,
            reply_to=None if original else earlier,
            repost_of=original,
            **(_content_of(original) if original else _content(rng, handle(friend))),
        )
        if not original:
            recent.append(post)
        yield post


def _content_of(post: Post) -> dict[str, Any]:
    return {x: getattr(post, x) for x in ("text", "lang", "tags", "mentions", "link", "sentiment")}


def _content(rng: random.Random, friend: str) -> dict[str, Any]:
    lang, mood = "en" if rng.random() < 0.88 else rng.choice(list(FOREIGN)), rng.choice(list(MOODS))
    brand, thing = (x[int(rng.triangular(0, len(x), 0))] for x in (BRANDS, THINGS))
    text = FOREIGN.get(lang) or rng.choice(SENTENCES).format(
        brand=brand, thing=thing, mood=mood, friend=friend
    )
    theme = rng.randrange(len(THEMES))
    tags = tuple(rng.sample(THEMES[theme], rng.choice((0, 0, 1, 1, 2, 3))))
    link = (
        f"https://example.org/{theme}/{int(rng.paretovariate(0.7)) % 500}"
        if rng.random() < 0.25
        else None
    )
    return {
        "text": " ".join([text, *(f"#{tag}" for tag in tags), *filter(None, [link])]),
        "lang": lang,
        "tags": tags,
        "mentions": tuple(re.findall(r"@(\w+)", text)),
        "link": link,
        "sentiment": round(MOODS[mood] * rng.random(), 6),
    }


def gazetteer() -> dict[str, dict[str, str]]:
    """In the layout of sal.json."""
    return {
        x.entry: {"ste": x.region[0], "gcc": x.region, "sal": f"{x.region[0]}{number:04d}"}
        for number, x in enumerate(PLACES)
        if x.entry and x.region
    }


def grid() -> dict[str, Any]:
    """Sixteen cells over Melbourne, A1 in the north-west."""
    features = []
    for row, column in itertools.product(range(4), repeat=2):
        west, east = (round(144.7 + 0.15 * x, 2) for x in (column, column + 1))
        north, south = (round(-37.5 - 0.15 * x, 2) for x in (row, row + 1))
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        name = f"{'ABCD'[row]}{column + 1}"
        features.append({"type": "Feature", "properties": {"id": name}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}
