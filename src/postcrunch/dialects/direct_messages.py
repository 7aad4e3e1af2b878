"""Direct messages have text, an id and a time, as posts do. They are never read."""

from postcrunch.scan import Path, Test


def is_direct_message(record: Path) -> Test:
    """As Twitter's APIs, Mastodon and Bluesky's chat send them."""
    return (
        record.has("sender_id", "recipient_id", "dm_conversation_id", "sender.did")
        | record["event_type"].equals("MessageCreate")
        | record["visibility"].equals("direct")
    )
