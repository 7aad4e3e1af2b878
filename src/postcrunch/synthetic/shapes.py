"""Made-up posts as each platform and collector would write them."""

import html
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from postcrunch.synthetic import platforms
from postcrunch.synthetic.platforms import Json, in_pages
from postcrunch.synthetic.world import Place, Post, account_id, handle

Posts = Iterator[Post]
# A real request names its features, in about as many bytes.
CAPTURED_URL = "https://x.com/i/api/graphql/x/SearchTimeline?features=" + "%22on%22%3Atrue%2C" * 120


class Shape(NamedTuple):
    records: Callable[[Posts], Iterator[Json]]
    opening: str = ""
    separator: str = "\n"
    closing: str = "\n"
    indent: int | None = None


def _iso(post: Post) -> str:
    return post.created_at.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def _box(place: Place) -> list[float]:
    half = 15 if place.kind == "country" else 0.02 if place.kind == "neighborhood" else 0.4
    return [round(x + side * half, 4) for side in (-1, 1) for x in (place.lon, place.lat)]


def _place(place: Place) -> Json:
    id = place.name.encode().hex()[-8:] + f"{abs(place.lon):08.4f}".replace(".", "0")
    return {
        "id": id,
        "full_name": place.name,
        "place_type": place.kind,
        "country_code": place.country,
    }


def _sent_text(post: Post) -> str:
    """Twitter cuts a retweet short, and escapes three characters."""
    original = post.repost_of
    text = f"RT @{handle(original.author)}: {post.text[:30]}…" if original else post.text
    return html.escape(text, quote=False)


def _v1_user(author: int) -> Json:
    name = handle(author)
    return {
        "id": account_id(name),
        "id_str": str(account_id(name)),
        "name": f"Account {author}",
        "screen_name": name,
        "location": "Australia",
        "description": "A generated account. Likes {braces}, [brackets] and a \\ backslash",
        "url": None,
        "protected": False,
        "followers_count": 100_000 // (author + 1),
        "friends_count": author % 700,
        "statuses_count": 50_000 // (author + 1),
        "favourites_count": author % 900,
        "created_at": "Mon Jul 16 12:59:01 +0000 2012",
        "profile_background_color": "C0DEED",
        "profile_background_tile": False,
        "profile_image_url": f"https://example.org/images/{name}_normal.png",
    }


def v1_tweet(post: Post) -> Json:
    own, parent = not post.repost_of, post.reply_to
    tweet = {
        "created_at": post.created_at.strftime("%a %b %d %H:%M:%S +0000 %Y"),
        "id": post.id,
        "id_str": str(post.id),
        "text": _sent_text(post),
        "source": '<a href="https://example.org" rel="nofollow">Example App</a>',
        "truncated": False,
        "in_reply_to_status_id_str": parent and str(parent.id),
        "in_reply_to_user_id_str": parent and str(parent.author_id),
        "in_reply_to_screen_name": parent and handle(parent.author),
        "user": _v1_user(post.author),
        "coordinates": post.point and {"type": "Point", "coordinates": post.point},
        "place": None,
        "retweet_count": post.likes // 4,
        "favorite_count": post.likes,
        "entities": {
            "hashtags": [{"text": tag, "indices": [0, len(tag)]} for tag in post.tags if own],
            "user_mentions": [
                {"screen_name": x, "id_str": str(account_id(x))} for x in post.mentions if own
            ],
            "urls": [{"url": "https://t.co/x", "expanded_url": post.link}]
            * bool(own and post.link),
        },
        "lang": post.lang,
        "sentiment": post.sentiment,
    }
    if post.place:
        west, south, east, north = _box(post.place)
        ring = [[west, south], [east, south], [east, north], [west, north]]
        tweet["place"] = _place(post.place) | {
            "bounding_box": {"type": "Polygon", "coordinates": [ring]}
        }
    return tweet | ({"retweeted_status": v1_tweet(post.repost_of)} if post.repost_of else {})


def _graphql_user(author: int) -> Json:
    legacy = _v1_user(author)
    core = {key: legacy.pop(key) for key in ("created_at", "name", "screen_name")}
    del legacy["id"]
    return {
        "__typename": "User",
        "rest_id": legacy.pop("id_str"),
        "avatar": {"image_url": legacy.pop("profile_image_url")},
        "core": core,
        "location": {"location": legacy.pop("location")},
        "privacy": {"protected": legacy.pop("protected")},
        "legacy": legacy,
    }


def _graphql_tweet(post: Post) -> Json:
    legacy = v1_tweet(post)
    for key in ("id", "user", "retweeted_status"):
        legacy.pop(key, None)
    legacy |= {"full_text": legacy.pop("text"), "user_id_str": str(post.author_id)}
    if post.repost_of:
        legacy["retweeted_status_result"] = {"result": _graphql_tweet(post.repost_of)}
    return {
        "__typename": "Tweet",
        "rest_id": str(post.id),
        "core": {"user_results": {"result": _graphql_user(post.author)}},
        "edit_control": {"edit_tweet_ids": [str(post.id)], "edits_remaining": "5"},
        "views": {"count": str(40 * post.likes), "state": "EnabledWithCount"},
        "source": legacy.pop("source"),
        "legacy": legacy,
    }


def _capture(post: Post) -> Json:
    return {
        "item_id": str(post.id),
        "timestamp_collected": (post.seconds + 3600) * 1000,
        "source_platform": "twitter.com",
        "source_url": CAPTURED_URL,
        "data": _graphql_tweet(post),
    }


def _v2_tweet(post: Post) -> Json:
    tweet: Json = {
        "id": str(post.id),
        "author_id": str(post.author_id),
        "created_at": _iso(post),
        "text": _sent_text(post),
        "lang": post.lang,
        "source": "Example App",
        "public_metrics": {"retweet_count": post.likes // 4, "like_count": post.likes},
        "geo": {"place_id": _place(post.place)["id"]} if post.place else {},
        "sentiment": post.sentiment,
    }
    entities = {
        "hashtags": [{"start": 0, "end": len(tag), "tag": tag} for tag in post.tags],
        "mentions": [{"username": name, "id": str(account_id(name))} for name in post.mentions],
        "urls": [{"url": "https://t.co/x", "expanded_url": post.link}] * bool(post.link),
    }
    if not post.repost_of and any(entities.values()):
        tweet["entities"] = {key: items for key, items in entities.items() if items}
    if post.point:
        tweet["geo"]["coordinates"] = {"type": "Point", "coordinates": post.point}
    if other := post.repost_of or post.reply_to:
        tweet["referenced_tweets"] = [
            {"type": "retweeted" if post.repost_of else "replied_to", "id": str(other.id)}
        ]
    return tweet | ({"in_reply_to_user_id": str(post.reply_to.author_id)} if post.reply_to else {})


def _includes(posts: list[Post]) -> Json:
    originals = {x.repost_of.id: x.repost_of for x in posts if x.repost_of}.values()
    names = dict.fromkeys(handle(post.author) for post in (*posts, *originals))
    places = dict.fromkeys(post.place for post in posts if post.place)
    return {
        "users": [{"id": str(account_id(name)), "username": name} for name in names],
        "tweets": [_v2_tweet(post) for post in originals],
        "places": [_place(x) | {"geo": {"type": "Feature", "bbox": _box(x)}} for x in places],
    }


def _pages(posts: Posts) -> Iterator[Json]:
    for page in in_pages(posts):
        yield {
            "data": [*map(_v2_tweet, page)],
            "includes": _includes(page),
            "meta": {"result_count": len(page)},
        }


def _course_record(post: Post) -> Json:
    tweet = _v2_tweet(post)
    return {"_id": tweet.pop("id"), "_rev": "1-0", "data": tweet, "includes": _includes([post])}


def _row(post: Post) -> Json:
    return {"id": str(post.id), "key": [post.created_at.year], "value": 1, "doc": v1_tweet(post)}


def mastodon_status(post: Post) -> Json:
    name = handle(post.author)
    content = html.escape(post.text).replace("\n", "<br />")
    content = re.sub(r"https://\S+", r'<a href="\g<0>" rel="nofollow">\g<0></a>', content)
    own = not post.repost_of
    return {
        "id": str(post.id),
        "created_at": _iso(post),
        "in_reply_to_id": post.reply_to and str(post.reply_to.id),
        "visibility": "public",
        "language": post.lang,
        "uri": f"https://social.example/users/{name}/statuses/{post.id}",
        "favourites_count": post.likes,
        "content": f"<p>{content}</p>" * own,
        "reblog": post.repost_of and mastodon_status(post.repost_of),
        "account": {
            "id": str(account_id(name)),
            "username": name,
            "acct": name,
            "display_name": f"Account {post.author}",
            "note": "<p>A generated account</p>",
            "url": f"https://social.example/@{name}",
            "avatar": f"https://social.example/avatars/{name}.png",
            "followers_count": 100_000 // (post.author + 1),
        },
        "mentions": [
            {"acct": x, "url": f"https://social.example/@{x}"} for x in post.mentions if own
        ],
        "tags": [{"name": x, "url": f"https://social.example/tags/{x}"} for x in post.tags if own],
        "sentiment": post.sentiment,
    }


def _did(name: str) -> str:
    return f"did:plc:{account_id(name):024x}"


def _events(posts: Posts) -> Iterator[Json]:
    """As on the real stream, most events are no posts."""

    def uri(post: Post) -> str:
        return f"at://{_did(handle(post.author))}/app.bsky.feed.post/{post.id:x}"

    def event(post: Post, name: str, collection: str, record: Json) -> Json:
        record = {"$type": f"app.bsky.{collection}", "createdAt": _iso(post)} | record
        commit = {"operation": "create", "collection": record["$type"], "rkey": f"{post.id:x}"}
        time = post.seconds * 1_000_000
        return {
            "did": _did(name),
            "time_us": time,
            "kind": "commit",
            "commit": commit | {"record": record},
        }

    for post in posts:
        name = handle(post.author)
        if post.repost_of:
            yield event(post, name, "feed.repost", {"subject": {"uri": uri(post.repost_of)}})
            continue
        marks = [("tag", "tag", x) for x in post.tags] + [("link", "uri", post.link)] * bool(
            post.link
        )
        marks += [("mention", "did", _did(x)) for x in post.mentions]
        facets = [
            {"features": [{"$type": f"app.bsky.richtext.facet#{x}", key: y}]} for x, key, y in marks
        ]
        reply = {"reply": {"parent": {"uri": uri(post.reply_to)}}} if post.reply_to else {}
        yield event(
            post,
            name,
            "feed.post",
            {"text": post.text, "langs": [post.lang], "facets": facets} | reply,
        )
        for fan in range(min(post.likes, 5)):
            yield event(
                post, handle(post.id % 500 + fan), "feed.like", {"subject": {"uri": uri(post)}}
            )
        if post.id % 7 == 0:
            yield event(post, handle(post.id % 500), "graph.follow", {"subject": _did(name)})
            identity = {"kind": "identity", "identity": {"handle": f"{name}.example"}}
            yield {"did": _did(name), "time_us": post.seconds * 1_000_000} | identity


def _bookmark(post: Post) -> Json:
    return {
        "href": post.link or f"https://example.org/pages/{post.id}",
        "description": post.text[:40],
        "user": handle(post.author),
        "time": _iso(post),
        "shared": "yes" if post.id % 5 else "no",
        "tags": " ".join(post.tags),
    }


def _reddit_id(post: Post) -> str:
    return f"t{1 if post.reply_to else 3}_{post.id:x}"


def _thread_of(post: Post) -> Post:
    return _thread_of(post.reply_to) if post.reply_to else post


def _subreddit(submission: Post) -> str:
    return submission.community or f"Example{submission.id % 97 // 8}"


def _reddit_thing(post: Post) -> Json:
    """A reply is a comment, a repost a crosspost, and any other post a submission."""
    text = html.escape(post.text.replace("@", "u/"), quote=False)
    thing: Json = {
        "author": handle(post.author),
        "created_utc": post.seconds,
        "edited": False,
        "id": f"{post.id:x}",
        "retrieved_on": post.seconds + 86_400,
        "score": post.likes,
        "subreddit": _subreddit(_thread_of(post)),
        "subreddit_type": "public",
    }
    if post.reply_to:
        link, parent = _reddit_id(_thread_of(post)), _reddit_id(post.reply_to)
        return thing | {"body": text, "link_id": link, "parent_id": parent}
    if original := post.repost_of:
        thing["crosspost_parent"] = f"t3_{original.id:x}"
        thing["crosspost_parent_list"] = [{"author": handle(original.author), "selftext": ""}]
    return thing | {"title": text, "selftext": "", "num_comments": 0}


def _each(spell: Callable[[Post], Json]) -> Callable[[Posts], Iterator[Json]]:
    return lambda posts: map(spell, posts)


SHAPES = {
    "pretty": Shape(_each(_course_record), "[\n", ",\n", "\n]\n", indent=2),
    "lines": Shape(_each(v1_tweet)),
    "rows": Shape(_each(_row), '{"total_rows":0,"offset":0,"rows":[\r\n', ",\r\n", "\r\n]}\r\n"),
    "pages": Shape(_pages),
    "captures": Shape(_each(_capture)),
    "mastodon": Shape(_each(mastodon_status)),
    "jetstream": Shape(_events),
    "reddit": Shape(_each(_reddit_thing)),
    "telegram": Shape(
        _each(platforms.desktop_message), platforms.EXPORT_OPENING, ",\n", "\n ]\n}\n", indent=1
    ),
    "telethon": Shape(_each(platforms.telethon_message)),
    "tiktok": Shape(platforms.tiktok_pages),
    "tiktok-captures": Shape(_each(platforms.tiktok_capture)),
    "instagram": Shape(_each(platforms.instagram_capture)),
    "youtube": Shape(platforms.youtube_pages),
    "bookmarks": Shape(_each(_bookmark), "[", ",\n", "]\n"),
}
