"""Instagram's posts as Zeeschuimer captures them, in today's layout and the older Graph one."""

from collections.abc import Iterator

from postcrunch.dialects import media, values, zeeschuimer
from postcrunch.dialects.base import Reading, Table, Value, accounts, posts
from postcrunch.scan import Column, Path

PLATFORM = "instagram"


def about_author(post: Path, *keys: str) -> Path:
    return post["user"].any(*keys) | post["owner"].any(*keys)


def author_id(post: Path) -> Column:
    """A grid's items have no author, but their `id` ends in the author's."""
    given = about_author(post, "pk", "id")
    ending = values.whole_number(post["id"].where(~given.exists()).text(), "_")
    return values.either(given.integer(), ending)


def _private(post: Path) -> Path:
    return about_author(post, "text_post_app_is_private", "is_private")


def _medium(item: Path) -> Column:
    """A video's address is its still's."""
    still = item["image_versions2.candidates"].items().nth(0)["url"]
    url = still | item.any("display_url", "display_uri")
    is_video = item["media_type"].begins("2") | item["is_video"].begins("true")
    is_video |= item["video_versions"].items().nth(0).exists()
    video, photo = values.label(item, "video", is_video), values.label(item, "photo", url.exists())
    sign = values.either(video, photo)
    return media.medium(sign, url.text())


def media_of(post: Path) -> Column:
    slides, edges = post["carousel_media"].items(), post["edge_sidecar_to_children.edges"].items()
    return media.first_filled(
        slides.collect(_medium(slides)),
        edges.collect(_medium(edges["node"])),
        values.single(_medium(post)),
    )


def shared_columns(post: Path, seen_at: Path) -> dict[str, Value]:
    """Those that a post of Threads has too."""
    is_hidden = post["like_and_view_counts_disabled"].begins("true")
    likes = post.any("like_count", "edge_media_preview_like.count", "edge_liked_by.count")
    is_for_some = post["audience"].equals("besties") | _private(post).begins("true")
    place = post["location"]
    return {
        "created_at": post.any("taken_at", "taken_at_timestamp"),
        "author_id": author_id(post),
        "author_handle": about_author(post, "username"),
        "lon": place["lng"],
        "lat": place["lat"],
        "place_name": place["name"],
        "place_type": values.label(post, "poi", place.has("name")),
        "likes": likes.where(~is_hidden & ~likes.begins("-")),
        "public": values.truth(~is_for_some, is_for_some | _private(post).exists()),
        "seen_at": seen_at,
    }


def author_table(platform: str, post: Path, seen_at: Path) -> Table:
    return accounts(
        platform,
        post,
        id=author_id(post),
        seen_at=seen_at,
        handle=about_author(post, "username"),
        name=about_author(post, "full_name"),
        followers=about_author(post, "follower_count", "edge_followed_by.count"),
        protected=_private(post),
    )


def tables(post: Path, seen_at: Path) -> Iterator[Reading]:
    """The id is the code in a post's address, which is all that CrowdTangle has."""
    code = post.any("code", "shortcode")
    id = (code | post.any("pk", "id")).text()
    older = post["edge_media_to_caption.edges"].items().nth(0)["node.text"]
    text = (post["caption.text"] | older).text()
    comments = "edge_media_to_comment.count", "edge_media_to_parent_comment.count"
    yield posts(
        PLATFORM,
        post,
        **shared_columns(post, seen_at),
        id=id,
        kind=values.constant(post, "post"),
        text=text,
        bare_text=text,
        media=media_of(post),
        reposts=post["media_repost_count"],
        replies=post.any("comment_count", *comments),
        views=post.any("play_count", "view_count", "video_view_count"),
        conversation_id=id,
        url=values.joined("https://www.instagram.com/p/", code.text(), "/"),
    )
    yield author_table(PLATFORM, post, seen_at)


DIALECT = zeeschuimer.captures("instagram.com", tables)
