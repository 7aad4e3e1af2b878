"""The names that people and tools give the model's columns, best first."""

from postcrunch import model
from postcrunch.errors import InputError

_OTHER_NAMES = {
    "id": "tweet_id tweetid status_id post_id id_str",
    "created_at": "timestamp_utc tweet_created_at tweet_time publish_date datetime timestamp "
    "tweet_created created posted_at published date time",
    "author_id": "user_id userid author.id user.id account_id",
    "author_handle": "author.username user_screen_name screen_name user.screen_name username "
    "handle author user",
    "text": "full_text tweet_text tweet content raw_content body message post",
    "langs": "lang language tweet_language",
    "tags": "entities.hashtags hashtags",
    "mentions": "entities.mentions mentioned_names",
    "links": "entities.urls urls",
    "reply_to_id": "referenced_tweets.replied_to.id to_tweetid in_reply_to_status_id "
    "in_reply_to_tweet_id",
    "reply_to_author_id": "in_reply_to_user_id to_userid",
    "repost_of_id": "referenced_tweets.retweeted.id retweeted_id retweet_tweetid",
    "repost_of_author_id": "retweeted_user_id retweet_userid",
    "quote_of_id": "referenced_tweets.quoted.id quoted_id quoted_status_id",
    "lon": "lng longitude",
    "lat": "latitude",
    "point": "geo.coordinates.coordinates",
    "place_name": "geo.full_name place",
    "place_type": "geo.place_type",
    "place_country": "geo.country_code place_country_code",
    "place_box": "geo.geo.bbox",
    "likes": "public_metrics.like_count like_count favorite_count likes_count",
    "reposts": "public_metrics.retweet_count retweet_count retweets_count retweets",
    "replies": "public_metrics.reply_count reply_count replies_count",
    "client": "source_name source",
    "community": "subreddit community_name community_id",
    "permalink": "tweet_url post_url status_url",  # a column called `url` may be any link
    "views": "public_metrics.impression_count impression_count view_count views_count",
    "quotes": "public_metrics.quote_count quote_count quotes_count",
    "media": "attachments.media media_urls media_url",
    "media_keys": "attachments.media_keys",
    "reply_to_author_handle": "in_reply_to_username in_reply_to_screen_name to_username",
    "repost_of_author_handle": "retweeted_username retweeted_user",
    "quote_of_author_id": "quoted_user_id",
    "edit_history_tweet_ids": "edit_history_post_ids",
    "seen_at": "__twarc.retrieved_at retrieved_at retrieved_on collection_time collected_at "
    "scraped_at",
    "author_name": "author.name user_name",
    "author_description": "author.description user_description",
    "author_location": "author.location user_location",
    "author_followers": "author.public_metrics.followers_count user_followers",
    "author_following": "author.public_metrics.following_count user_friends",
    "author_posts": "author.public_metrics.tweet_count user_tweets",
    "author_protected": "author.protected user.protected user_protected protected",
    "author_created_at": "author.created_at user_timestamp_utc user_created_at",
    "author_url": "author.url user_url",
    "references": "referenced_tweets",
    "visibility": "",
    "recipient_id": "dm_conversation_id",
}
NAMES = {
    field: (field, *_OTHER_NAMES.get(field, "").split())
    for field in (*model.SCHEMAS["posts"].names, *_OTHER_NAMES)
}
# A table with no text and a count of followers lists accounts, under these names.
ACCOUNT_NAMES = {
    field: (field, *others.split())
    for field, others in {
        **dict.fromkeys(model.SCHEMAS["accounts"].names, ""),
        "id": "id_str user_id",
        "handle": "username screen_name",
        "followers": "followers_count public_metrics.followers_count",
        "following": "friends_count following_count public_metrics.following_count",
        "posts": "statuses_count tweet_count public_metrics.tweet_count",
    }.items()
}
# A table with one of these holds tweets, and its ids are Twitter's.
TWEET_ID_NAMES = ("tweet_id", "tweetid", "id_str")
TWITTER_NAMES = (
    *(*TWEET_ID_NAMES, "author.username", "user_screen_name"),
    *("entities.hashtags", "conversation_id", "retweet_count"),
    *("screen_name", "public_metrics.followers_count"),
)


def check_fields(column: tuple[tuple[str, str], ...]) -> None:
    for field, _ in column:
        if field not in NAMES:
            raise InputError(f'--column: no field is called "{field}". Use {", ".join(NAMES)}')


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def resolve(
    header: list[str],
    column: tuple[tuple[str, str], ...] = (),
    usual: dict[str, tuple[str, ...]] = NAMES,
) -> dict[str, int]:
    """Which cell holds each field, whatever the case, spaces and punctuation of its name."""
    cells = {_plain(name): index for index, name in reversed(list(enumerate(header)))}
    chosen = {field: cells[_plain(name)] for field, name in column if _plain(name) in cells}
    for field, names in usual.items():
        found = (cells[x] for x in map(_plain, names) if x in cells)
        if free := [index for index in found if index not in chosen.values()]:
            chosen.setdefault(field, free[0])
    return chosen


def has_any(header: list[str], *names: str) -> bool:
    return not set(map(_plain, header)).isdisjoint(map(_plain, names))
