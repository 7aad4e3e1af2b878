"""Reddit's comments and submissions, as the monthly dumps and the archives' APIs have them."""

from collections.abc import Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading, posts
from postcrunch.dialects.direct_messages import REDDIT_MESSAGE, shows
from postcrunch.dialects.reddit_columns import PLATFORM, Thing, post_columns, unless_gone
from postcrunch.scan import Path, Test

CLOSED_SUBREDDITS = "private", "employees_only", "gold_only"
UNDATED_EDITS = "false", "true", "0"  # what `edited` holds when it is no time


def claims(record: Path, _: Hints) -> Test:
    """Subreddits and accounts too, which are no posts. Messages go on to where all such go."""
    is_thing = record.has("body", "title", "selftext", "link_karma") & record.has("id")
    return record.has("created_utc", "link_id") & is_thing & ~shows(record, REDDIT_MESSAGE)


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    post = record.where(~record.has("display_name", "link_karma"))
    original = post["crosspost_parent_list"].items().nth(0)
    thing = Thing(
        is_comment=post.has("body") & (post.has("link_id", "parent_id") | ~post.has("title")),
        id=post["id"].text(),
        author=post["author"].text(),
        subreddit=post["subreddit"].text(),
        title=values.plain(post["title"]),
        body=values.plain(original["selftext"] | post.any("body", "selftext")),
        link_id=post.any("link_id", "submission").text(),
        parent_id=post["parent_id"].text(),
        permalink=post["permalink"].text(),
        url=values.plain(post["url"]),
        crosspost_of=post["crosspost_parent"].text(),
    )
    edited, access = post["edited"], post["subreddit_type"]
    yield posts(
        PLATFORM,
        post,
        **post_columns(thing),
        created_at=post["created_utc"],
        edited_at=edited.where(~values.any_of(*map(edited.begins, UNDATED_EDITS))).time(),
        seen_at=post.any("_meta.retrieved_2nd_on", "retrieved_on", "retrieved_utc"),
        repost_of_author_handle=unless_gone(original["author"].text()),
        likes=post["score"],
        replies=post["num_comments"],
        reposts=post["num_crossposts"],
        views=post["view_count"],
        public=values.truth(~access.equals(*CLOSED_SUBREDDITS), access.exists()),
    )


DIALECT = Dialect(claims, tables, rank=24, sure_keys=("subreddit_id",), can_sift=True)
