"""Made-up posts and queries, with what each query means in plain Python."""

import re
import unicodedata

from helpers import tweet

WORDS = ["bag", "bags", "Lost", "delay", "delayed", "SNP", "snp's", "SNP’s", "Straße", "STRASSE"]
WORDS += ["covid-19", "$AAPL", "x_y", "x", "é", "café", "ΟΔΟΣ", "İz", "ﬁn", "fin", "東京", "東京都"]
WORDS += ["の", "😀", "❤️", "भारत", "भारतीय", "7", "http", "a:b", "ŉ", "𠮷"]
GAPS = [" ", " ", " ", "", ", ", "\n", "_", "!? ", "…", " #", "\x01", " https://t.co/bag "]
GAPS += ["HTTP://x.y/lost,é", "://"]
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff\U00020000-\U0003ffff"
FREE = re.compile(f"[{UNSPACED}😀❤\ufe0f]")
MARKS = "".join({x for x in "".join(WORDS).casefold() if unicodedata.category(x)[0] == "M"})
LETTER = rf"[\w{MARKS.replace(chr(0xFE0F), '')}]"


def folded(text):
    return re.sub("[’ʼ]", "'", text.casefold())


def says(text, words, is_prefix=False):
    text = re.sub("[\0-\x1f]", " ", text or "").casefold()
    text = re.sub(rf"https?://(?:[!-\x7f]|(?![{UNSPACED}]){LETTER})*", "\x01", text)
    words, parts = [folded(x) for x in words], []
    for number, word in enumerate(words, 1):
        before = "" if FREE.match(word[0]) else f"(?<!{LETTER})"
        is_open = FREE.match(word[-1]) or (is_prefix and number == len(words))
        parts.append(before + re.escape(word) + ("" if is_open else f"(?!{LETTER})"))
    return bool(re.search(f"(?:(?!{LETTER})[^\x01])*".join(parts), folded(text)))


def text_of(random):
    return "".join(random.choice(WORDS) + random.choice(GAPS) for _ in range(random.randrange(9)))


def posts_of(random, count):
    def one(id):
        tags = random.sample(["Kelp", "kelpie", "tide"], random.randrange(3))
        names = random.sample(["Ann", "bob"], random.randrange(2))
        entities = {"hashtags": [{"text": x} for x in tags], "urls": []}
        entities["user_mentions"] = [{"screen_name": x} for x in names]
        if random.random() < 0.3:
            entities["urls"] = [{"expanded_url": "https://Example.org/" + random.choice("ab")}]
        more = {"favorite_count": random.choice([None, 0, 5, 100]), "entities": entities}
        more |= {"lang": random.choice(["en", "es", None]), "party": random.choice(["Red", "Blue"])}
        more |= {"rating": random.choice([None, 1, 2, 10])}
        if random.random() < 0.3:
            more |= {"in_reply_to_status_id_str": "1", "in_reply_to_user_id_str": "2"}
        return tweet(id, random.randrange(1, 5), "x " + text_of(random), **more)

    return [one(x) for x in range(1, count + 1)]


def tags_of(post):
    return [x["text"].lower() for x in post["entities"]["hashtags"]]


def likes(post):
    return -1 if post["favorite_count"] is None else post["favorite_count"]


OPERATORS = {
    "#KELP": lambda x: "kelp" in tags_of(x),
    "#kel*": lambda x: any(tag.startswith("kel") for tag in tags_of(x)),
    "@ann": lambda x: {"screen_name": "Ann"} in x["entities"]["user_mentions"],
    "from:USER_1": lambda x: x["user"]["id_str"] == "1",
    "from:3": lambda x: x["user"]["id_str"] == "3",
    "to:user_2": lambda x: "in_reply_to_user_id_str" in x,
    "is:reply": lambda x: "in_reply_to_user_id_str" in x,
    "has:links": lambda x: bool(x["entities"]["urls"]),
    "url:example.ORG/a": lambda x: "org/a" in str(x["entities"]["urls"]),
    "lang:es": lambda x: x["lang"] == "es",
    "platform:reddit": lambda _: False,
    "likes:>=5": lambda x: likes(x) >= 5,
    "likes:0..5": lambda x: 0 <= likes(x) <= 5,
    "min_faves:6": lambda x: likes(x) >= 6,
    "party:red": lambda x: x["party"] == "Red",
    "rating:>=2": lambda x: (x["rating"] or 0) >= 2,
    "until:2021-10-19T10:01": lambda _: True,
}


def term_of(random):
    if random.random() < 0.35:
        return random.choice(list(OPERATORS.items()))
    words = random.choices(WORDS, k=random.choice([1, 1, 1, 2]))
    star = "*" * (random.random() < 0.25)
    is_quoted = len(words) > 1 or ":" in words[0] or random.random() < 0.2
    text = f'"{" ".join(words)}{star}"' if is_quoted else words[0] + star
    return text, lambda post: says(post["text"], words, bool(star))


def query_of(random, depth=2):
    """OR of ANDs, with no brackets around either, so that precedence is tested."""

    def factor():
        text, test = term_of(random)
        if depth and random.random() < 0.25:
            inner, test = query_of(random, depth - 1)
            text = f"({inner})"
        if random.random() < 0.25:
            return random.choice(["-", "NOT "]) + text, lambda post: not test(post)
        return text, test

    groups = [
        [factor() for _ in range(random.choice([1, 1, 2]))] for _ in range(random.randint(1, 3))
    ]
    text = " OR ".join(random.choice([" ", " AND ", "\n"]).join(x for x, _ in y) for y in groups)
    return text, lambda post: any(all(test(post) for _, test in x) for x in groups)
