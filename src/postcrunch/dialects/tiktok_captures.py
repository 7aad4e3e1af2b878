"""The videos and comments of TikTok's web site, as Zeeschuimer captures them."""

from collections.abc import Iterator

from postcrunch.dialects import media, tiktok, values, zeeschuimer
from postcrunch.dialects.base import Reading, accounts, posts
from postcrunch.scan import Column, Path, Test, struct


def _is_set(thing: Path, *keys: str) -> Test:
    return values.any_of(*(thing[key].begins(word) for key in keys for word in ("true", "1")))


def _filled(path: Path) -> Column:
    return path.where(~path.equals("")).text()


def _entities(extras: Path, text: Path) -> dict[str, Column]:
    """The text shows a mentioned account's display name, and the list has its handle."""
    extra = extras.items()
    person = struct(
        id=_filled(values.either_case(extra, "user_id")),
        handle=_filled(values.either_case(extra, "user_unique_id")),
    )
    unlisted = text.where(~extras.exists()).text()
    return {
        "tags": extra.collect(values.either_case(extra, "hashtag_name").text()),
        "mentions": extra.collect(person),
        "bare_text": unlisted,
        "bare_links": text.text(),
    }


def video_tables(video: Path, seen_at: Path) -> Iterator[Reading]:
    """An author is an object, or a handle with the rest beside it."""
    given = video["author"]
    author = given.where(given.begins("{"))
    handle = given["uniqueId"] | given.where(given.begins('"'))
    author_id = tiktok.unless_zero(author["id"] | video["authorId"]).integer()
    is_protected = _is_set(author, "privateAccount", "secret")
    is_private = is_protected | _is_set(video, "privateItem", "secret", "forFriend")
    counts, totals = video.any("stats", "statsV2"), video["authorStats"]
    language = video["textLanguage"].where(~video["textLanguage"].equals("un"))
    entities, challenges = _entities(video["textExtra"], video["desc"]), video["challenges"].items()
    entities["tags"] = values.either(
        entities["tags"], challenges.collect(challenges["title"].text())
    )
    yield posts(
        tiktok.PLATFORM,
        video,
        **tiktok.of_video(video, video["id"], handle),
        created_at=tiktok.unless_zero(video["createTime"]),
        author_id=author_id,
        text=video["desc"],
        langs=values.single(language.text()),
        **entities,
        media=values.single(media.medium(_medium_type(video), _filled(video["video.cover"]))),
        place_name=_filled(video["poi.name"]),
        place_type=values.label(video, "poi", video.has("poi.name")),
        likes=counts["diggCount"],
        reposts=counts["shareCount"],
        replies=counts["commentCount"],
        views=counts["playCount"],
        public=values.truth(~is_private),
        seen_at=seen_at,
    )
    yield accounts(
        tiktok.PLATFORM,
        video,
        id=author_id,
        seen_at=seen_at,
        handle=handle,
        name=author["nickname"] | video["nickname"],
        description=author["signature"],
        followers=totals["followerCount"],
        following=totals["followingCount"],
        posts=totals["videoCount"],
        protected=values.truth(is_protected, author.has("privateAccount", "secret")),
    )


def _medium_type(video: Path) -> Column:
    photo = values.label(video, "photo", video.has("imagePost"))
    return values.either(photo, values.constant(video, "video"))


def comment_tables(comment: Path, seen_at: Path) -> Iterator[Reading]:
    user, language = comment["user"], comment["comment_language"]
    parent = tiktok.unless_zero(comment["reply_to_reply_id"]) | comment["reply_id"]
    is_protected = _is_set(user, "secret")
    yield posts(
        tiktok.PLATFORM,
        comment,
        **tiktok.of_comment(comment, comment["cid"], comment["aweme_id"], parent),
        author_id=user["uid"].integer(),
        author_handle=user["unique_id"],
        langs=values.single(language.where(~language.equals("un")).text()),
        **_entities(comment["text_extra"], comment["text"]),
        reply_to_author_id=tiktok.unless_zero(comment["reply_to_userid"]).integer(),
        likes=comment["digg_count"],
        replies=comment["reply_comment_total"],
        public=values.truth(~is_protected, user.has("secret")),
        seen_at=seen_at,
    )
    yield accounts(
        tiktok.PLATFORM,
        comment,
        id=user["uid"].integer(),
        seen_at=seen_at,
        handle=user["unique_id"],
        name=user["nickname"],
        protected=values.truth(is_protected, user.has("secret")),
    )


VIDEO_DIALECT = zeeschuimer.captures("tiktok.com", video_tables)
COMMENT_DIALECT = zeeschuimer.captures("tiktok-comments", comment_tables)
