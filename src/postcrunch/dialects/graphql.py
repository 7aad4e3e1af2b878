"""Tweets and users as X's own apps get them: bare, or as Zeeschuimer captures them under `data`.

Their `legacy` block is API v1.1, and X keeps moving fields out of it into blocks of their own.
"""

from collections.abc import Callable, Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading
from postcrunch.dialects.follows import lone_follows
from postcrunch.dialects.twitter_v1 import Form, tweet_and_authors, user_table
from postcrunch.dialects.zeeschuimer import COLLECTED
from postcrunch.scan import Column, Path, Test

FOUND_USER = "graphql_user"  # holds a user that was taken out of a response
_MOVED = {
    **{key: f"core.{key}" for key in ("screen_name", "name", "created_at")},
    "protected": "privacy.protected",
    "location": "location.location",
    "description": "profile_bio.description",
    "entities.url.urls": "profile_bio.entities.url.urls",
    "followers_count": "relationship_counts.followers",
    "friends_count": "relationship_counts.following",
    "statuses_count": "tweet_counts.tweets",
}


def _unwrapped(result: Path) -> Path:
    return result["tweet"] | result  # TweetWithVisibilityResults


def _note(tweet: Path) -> Path:
    note = tweet["note_tweet.note_tweet_results.result"]
    return note.where(note["text"].begins('"'))


def _user_fields(user: Path) -> Path:
    return user["legacy"] | user.where(user.has("screen_name"))


class GraphQL(Form):
    """Older captures hold an original or a user as plain v1.1, with no `legacy` block."""

    def fields(self, tweet: Path) -> Path:
        return tweet["legacy"] | tweet

    def id(self, tweet: Path) -> Path:
        return tweet["rest_id"] | super().id(self.fields(tweet))

    def author(self, tweet: Path) -> Path:
        return tweet.any("core.user_results.result", "core.user_result.result", "user")

    def named_author_id(self, tweet: Path) -> Path:
        return tweet["legacy.user_id_str"]

    def original(self, tweet: Path) -> Path:
        result = _unwrapped(tweet["legacy.retweeted_status_result.result"])
        return result | tweet["legacy.retweeted_status"]

    def original_id(self, tweet: Path) -> Path:
        return super().original_id(tweet) | tweet["legacy.retweeted_status_id_str"]

    def quoted(self, tweet: Path) -> Path:
        return _unwrapped(tweet["quoted_status_result.result"])

    def escaped_text(self, tweet: Path) -> Column:
        """Unlike `full_text`, a note is not escaped."""
        note = _note(tweet)["text"]
        short = super().escaped_text(self.fields(tweet).where(~note.exists()))
        return values.either(values.replaced(note.text(), "&", "&amp;"), short)

    def long_entities(self, tweet: Path) -> Path:
        return _note(tweet)["entity_set"] | super().long_entities(tweet)

    def source(self, tweet: Path) -> Path:
        return tweet.any("source", "legacy.source")

    def views(self, tweet: Path) -> Path:
        return tweet["views.count"] | super().views(tweet["legacy"])

    def community(self, tweet: Path) -> Path:
        holders = "", "community_relationship.", "author_community_relationship."
        found = tweet.any(*(f"{holder}community_results.result" for holder in holders))
        return found.any("name", "id_str") | super().community(tweet["legacy"])

    def history(self, tweet: Path) -> Path:
        """A later version has the list inside the first version's block."""
        control = tweet["edit_control"] | tweet["legacy.ext_edit_control"].any("initial", "edit")
        return (control["edit_control_initial"] | control)["edit_tweet_ids"]

    def is_early(self, tweet: Path) -> Test:
        return ~tweet.exists()

    def user_id(self, user: Path) -> Path:
        return user["rest_id"] | super().user_id(_user_fields(user))

    def profile(self, user: Path, key: str) -> Path:
        field = _user_fields(user)[key]
        return user[_MOVED[key]] | field if key in _MOVED else field


FORM = GraphQL()


def _of_tweets(tweet_of: Callable[[Path], Path], rank: int) -> Dialect:
    """One dialect for each place, since the scan looks only for the keys of those that it meets."""
    return Dialect(
        lambda record, _: tweet_of(record).has("legacy.full_text") & ~record.has("text"),
        lambda record, _: tweet_and_authors(tweet_of(record), record[COLLECTED], FORM),
        rank=rank,
    )


def user_tables(record: Path, hints: Hints) -> Iterator[Reading]:
    user = record[FOUND_USER]
    yield user_table(user, record[COLLECTED], FORM)
    yield lone_follows(user, lambda x: FORM.user_id(x).integer(), hints)


CAPTURE_DIALECT = _of_tweets(lambda record: record["data"], 22)
BARE_DIALECT = _of_tweets(lambda record: record, 84)
USER_DIALECT = Dialect(lambda record, _: record.has(FOUND_USER), user_tables, rank=84)
