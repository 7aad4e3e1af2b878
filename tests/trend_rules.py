"""The rules of docs/trends.md in plain Python, for the generator's posts of February 2021."""

import functools
import math
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest

from postcrunch.native.arrays import strings
from postcrunch.synthetic.world import account_id, handle
from postcrunch.text.gist import gists_of
from postcrunch.text.tone import TONES, find_tones
from postcrunch.text.topics import find_topics


@functools.cache
def _reading(text):
    topics = find_topics(strings([text]), folded=True)[0].as_py()
    tone = find_tones(strings([text]))[0].as_py()
    grade = gists_of(strings([text]))["grade"][0].as_py()
    return {x["topic"]: x["words"] for x in topics}, tone and tone["tone"], grade


def _read(post):
    return _reading(post.text if post.lang == "en" else None)


def tone_of(post):
    return _read(post)[1]


def tags_of(post):
    return {tag.casefold() for tag in post.tags}


def fisher(ours, our_size, theirs, their_size):
    both = ours + theirs
    ways = (
        math.comb(our_size, x) * math.comb(their_size, both - x)
        for x in range(ours, min(both, our_size) + 1)
    )
    return Fraction(sum(ways), math.comb(our_size + their_size, both))


def by_term(posts, terms):
    groups = defaultdict(list)
    for post in posts:
        for term in set(terms(post)):
            groups[term].append(post)
    return groups


def standing_out(sides, terms):
    """The terms of the first side against the other sides, with their p-values, by gain."""
    ours, theirs = sides[0], [post for side in sides[1:] for post in side]
    mine, others = by_term(ours, terms), by_term(theirs, terms)
    tested = [x for x in {*mine, *others} if len(mine[x]) + len(others[x]) >= 5]
    sides = [[x for x in side if x.lang == "en" or terms is tags_of] for side in sides]
    speakers = [
        by_term([x for x in side if not x.repost_of], lambda x: [x.author]) for side in sides
    ]
    sizes = sorted(len(posts) for side in speakers for posts in side.values())
    most = math.ceil(sizes[(len(sizes) - 1) // 2] / 10) if sizes else 1

    def voices(some, wanted):
        return sum(min(sum(map(wanted, x)), most) for side in some for x in side.values())

    def chance(term):
        counts = (
            voices(some, wanted)
            for some in (speakers[:1], speakers[1:])
            for wanted in (lambda x: term in terms(x), lambda _: True)
        )
        return max(
            fisher(len(mine[term]), len(ours), len(others[term]), len(theirs)), fisher(*counts)
        )

    share = {x: (len(mine[x]) / len(ours), len(others[x]) / len(theirs)) for x in tested}
    chances = {x: chance(x) for x in tested if share[x][0] >= 1.2 * share[x][1]}
    passing = (x for at, x in enumerate(sorted(chances.values()), 1) if x <= at / len(tested) / 20)
    bar = max(passing, default=-1)
    found = sorted((share[x][1] - share[x][0], x) for x in chances if chances[x] <= bar)
    return [
        (x, mine[x], len(others[x]), *share[x], pytest.approx(float(chances[x]))) for _, x in found
    ]


class Subject:
    """`own` are the words and handles that its lists leave out."""

    def __init__(self, top, own=()):
        self.top, self.own = top, set(own)

    def clouds(self, post):
        found = _read(post)[0]
        return {x: set(words) - self.own for x, words in found.items() if x not in self.own}

    def words(self, post):
        return {x for words in _read(post)[0].values() for x in words} - self.own

    def portrait(self, posts):
        tones = Counter(map(tone_of, posts))
        alike = [x for x in posts if tone_of(x) == max(TONES, key=tones.__getitem__)] or posts

        def terms(post):
            return [*self.clouds(post), *((x,) for x in self.words(post))]

        counts = Counter(x for post in alike for x in terms(post))

        def merit(post):
            roots = (
                int(1024 * math.sqrt(counts[x] - 1)) for x in terms(post) if counts[x] < len(alike)
            )
            likeness = sum(roots) // (len(terms(post)) + 2)
            return (
                bool(post.repost_of),
                -_read(post)[2],
                -likeness,
                post.created_at,
                post.id,
            )

        typical = min(alike, key=merit, default=None)
        quoted = {
            "typical_id": typical and str(typical.id),
            "typical_text": typical and typical.text,
        }
        return {tone: tones[tone] for tone in TONES} | quoted

    def counts(self, posts):
        return {"posts": len(posts), "reposts": sum(bool(x.repost_of) for x in posts)}

    def ranked(self, posts, key, terms, more=lambda name, group: {}):
        groups = sorted(by_term(posts, terms).items(), key=lambda x: (-len(x[1]), x[0]))
        return [{key: x} | self.counts(y) | more(x, y) for x, y in groups[: self.top]]

    def described(self, posts, key, terms, words):
        def more(name, group):
            return {"words": self.ranked(group, "word", lambda x: words(x, name))} | self.portrait(
                group
            )

        return self.ranked(posts, key, terms, more)

    def contrasted(self, sides, key, terms, others):
        found = standing_out(sides, terms) if sides[0] and any(sides[1:]) else []
        names = others, "share", f"share_{others}", "p_value"
        return [
            {key: x}
            | self.counts(group)
            | dict(zip(names, rest, strict=True))
            | self.portrait(group)
            for x, group, *rest in found
            if x not in self.own
        ][: self.top]


def topics_of(post):
    return _read(post)[0]


def report_on(mine, everyone, zone, top, own):
    months = [datetime(2021, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 2, 3)]

    def within(posts, at):
        return [x for x in posts if months[at] <= x.created_at < months[at + 1]]

    def day(post):
        return post.created_at.astimezone(ZoneInfo(zone)).date()

    def coverage(at):
        days = list(map(day, within(everyone, at)))
        return (max(days) - min(days) + timedelta(1)) / (months[at + 1] - months[at])

    before, now, subject = within(mine, 0), within(mine, 1), Subject(top, own)
    names = {str(account_id(handle(x.author))): handle(x.author) for x in now}
    by = subject.ranked(now, "person", lambda x: [str(account_id(handle(x.author)))])
    along = subject.ranked(now, "person", lambda x: set(x.mentions) - subject.own)
    days = sorted(by_term(now, lambda x: [str(day(x))]).items())
    said = "compared with the period before, by share of posts"
    return {
        "since": months[1].isoformat(),
        "until": months[2].isoformat(),
        **subject.counts(now),
        "posts_before": len(before),
        "other_language": sum(x.lang != "en" for x in now),
        "topics": subject.described(
            now, "topic", subject.clouds, lambda x, y: subject.clouds(x)[y]
        ),
        "hashtags": subject.described(
            now, "tag", lambda x: tags_of(x) - subject.own, lambda x, _: subject.words(x)
        ),
        "mentioned_by": [x | {"handle": names[x["person"]]} for x in by],
        "mentioned_with": [x | {"handle": x["person"]} for x in along],
        "rising_topics": subject.contrasted([now, before], "topic", topics_of, "before"),
        "rising_hashtags": subject.contrasted([now, before], "tag", tags_of, "before"),
        "days": [{"day": x} | subject.counts(y) | subject.portrait(y) for x, y in days],
        **subject.portrait(now),
        **{f"{tone}_before": list(map(tone_of, before)).count(tone) for tone in TONES},
        "coverage": coverage(1),
        "coverage_before": coverage(0),
        "compared": bool(before),
        "comparison": said
        if before
        else "not compared: the subject has no posts in the period before",
    }
