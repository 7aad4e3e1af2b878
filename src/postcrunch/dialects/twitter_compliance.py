"""X's compliance events: what has become of an account or a tweet since it was collected."""

from collections.abc import Callable, Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Reading,
    Table,
    Value,
    accounts,
    deletions,
    notices,
)
from postcrunch.dialects.tweets import PLATFORM, exact_id, version_table
from postcrunch.scan import Column, Path, Test

# Each state of an account, with the events that begin and end it.
_STATES = {
    "deleted": ("user_delete", "user_undelete"),
    "suspended": ("user_suspend", "user_unsuspend"),
    "protected": ("user_protect", "user_unprotect"),
}
_OF_ACCOUNTS = ("scrub_geo", *(name for pair in _STATES.values() for name in pair))
_EVENTS = (*_OF_ACCOUNTS, "tweet_edit", "user_withheld", "user_profile_modification")


def account_tables(
    events: Path, is_a: Callable[[str], Test], id: Column, seen_at: Path, up_to: Column
) -> Iterator[Table]:
    """`is_a` tests for an event by its name, and `up_to` is the last tweet that loses its place."""

    def change(state: str) -> tuple[Path, dict[str, Value]]:
        begins, ends = map(is_a, _STATES[state])
        columns: dict[str, Value] = {"id": id, "seen_at": seen_at, state: values.truth(begins)}
        return events.where(begins | ends), columns

    for rows, columns in map(change, ("deleted", "suspended")):
        yield notices(PLATFORM, rows, **columns)
    rows, columns = change("protected")
    yield accounts(PLATFORM, rows, **columns, flat_record=values.constant(rows, "none"))
    scrubs = events.where(is_a("scrub_geo"))
    yield notices(PLATFORM, scrubs, id=id, seen_at=seen_at, scrubbed_id=up_to)


def claims_event(record: Path, _: Hints) -> Test:
    of_tweets = record["data"].has("withheld.tweet", "drop.tweet", "undrop.tweet")
    of_tweets |= record.has("drop.status", "undrop.status")
    event = record.any(*_EVENTS) | record["data"].any(*_EVENTS)
    return (event.begins("{") | of_tweets) & ~record.has("text", "full_text")


def event_tables(record: Path, _: Hints) -> Iterator[Reading]:
    """v2's stream has under `data` what v1.1's has at the top, with other names inside."""
    holder = record["data"] | record
    event = holder.any(*_OF_ACCOUNTS)
    yield from account_tables(
        record,
        holder.has,
        event.any("user.id", "user_id_str", "user_id", "id_str", "id").integer(),
        event.any("event_at", "timestamp_ms"),
        event.any("up_to_tweet_id", "up_to_status_id_str", "up_to_status_id").integer(),
    )
    yield version_table(holder["tweet_edit.edit_tweet_ids"])


def claims_result(record: Path, _: Hints) -> Test:
    return record.has("id") & record.has("action") & record.has("reason", "redacted_at")


def result_tables(row: Path, _: Hints) -> Iterator[Reading]:
    """A batch job's row does not say whether its id is a tweet's or a user's, so it is both."""
    action, reason, id, at = row["action"], row["reason"], exact_id(row), row["redacted_at"]
    scrubbed = action.equals("scrub_geo") | reason.equals("scrub_geo")
    gone = action.equals("delete") & ~scrubbed
    yield deletions(PLATFORM, row.where(gone), id)
    causes = {
        "user_delete": gone & reason.equals("deleted"),
        "user_suspend": gone & reason.equals("suspended", "deactivated"),
        "user_protect": gone & reason.equals("protected"),
        "scrub_geo": scrubbed,  # of the one tweet, whose id stands in for its unnamed author's
    }
    yield from account_tables(row, lambda name: causes.get(name, ~row.exists()), id, at, id)


# These come after the common dialects, which therefore never pay for their keys.
EVENT_DIALECT = Dialect(claims_event, event_tables, rank=81)
RESULT_DIALECT = Dialect(claims_result, result_tables, rank=82)
