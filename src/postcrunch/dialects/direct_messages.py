"""Direct messages have text, an id and a time, as posts do. They are never read.

The signs that tell them are listed once, and tested three ways: on the tape, on a table's cells,
and on the bytes of a damaged record.
"""

import functools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from string import digits

import numpy as np

from postcrunch.dialects.base import Table
from postcrunch.dialects.values import any_of, either, truth
from postcrunch.model import sql
from postcrunch.native import Bools, Int32s
from postcrunch.scan import Column, Path, Tape, Test
from postcrunch.scan.terms import Evaluation

# A record shows a sign if each of its keys has one of these values. A final * is any ending.
Sign = Mapping[str, tuple[str | int, ...]]
ANY = ()

DIRECT_VISIBILITIES = ("direct", "specified")  # Mastodon, Misskey
DIRECT_CHATS = ("personal_chat", "bot_chat", "saved_messages", "replies", "verification_codes")
PRIVATE_CHATS = ("private_group", "private_supergroup", "private_channel")
PUBLIC_CHATS = ("public_supergroup", "public_channel")
# Encrypted messages, seals, chat and file messages, group envelopes, gift wraps, remote signing.
_NOSTR_KINDS = (4, 13, 14, 15, 444, 445, 1059, 1060, 21059, 24133)

# The Twitter dialects ask for these too, and each key costs them time.
_API_SIGNS: list[Sign] = [
    *({key: ANY} for key in ("recipient_id", "dm_conversation_id")),
    {"event_type": ("MessageCreate",)},
    {"visibility": DIRECT_VISIBILITIES},
]
REDDIT_MESSAGE: list[Sign] = [
    *({key: ("t4_*",), "body": ANY} for key in ("name", "id")),
    {"was_comment": ANY},  # whatever else came to an inbox
    {"dest": ANY, "subject": ANY, "created_utc": ANY},
]
DIRECT: list[Sign] = [
    *_API_SIGNS,
    {"sender.did": ANY},  # Bluesky
    # Twitter's archive and older APIs
    *({key: ANY} for key in ("recipientId", "recipient_screen_name", "dmConversation")),
    *({key: ANY} for key in ("message_create", "messageCreate")),
    # Telethon and GramJS, then Telegram's Bot API and Pyrogram, then flattened Desktop exports
    *({key: ANY} for key in ("peer_id.user_id", "to_id.user_id", "peerId.userId")),
    *({key: ("PeerUser",)} for key in ("peer_id._", "to_id._")),
    {"_": ("UpdateShortMessage",)},
    {"chat.type": ("private", "ChatType.PRIVATE", "ChatType.BOT", *DIRECT_CHATS)},
    {"chat_type": DIRECT_CHATS},
    {"pubkey": ANY, "kind": _NOSTR_KINDS},
    # Reddit's API, then the two tables of its export
    {"kind": ("t4",)},
    *REDDIT_MESSAGE,
    {"permalink": ("https://www.reddit.com/message/*",)},
    {"conversation_type": ("direct",), "channel_url": ANY},
    {"sender_name": ANY, "timestamp_ms": ANY},  # Messenger and Instagram
    {"last_status": ANY, "unread": ANY},  # a Mastodon conversation
    {"private_message.id": ANY},  # Lemmy
    {"channel_type": ("im", "mpim", "dm", "group_dm")},  # Slack and Discord
    {"channel.type": ("DirectTextChat", "DirectGroupTextChat", "dm", "group_dm")},
    {"channel": ("D*",), "ts": ANY, "type": ("message",)},  # Slack names a direct channel so
    {"conversation_message_id": ANY},  # VK
    {"fromUserId": ANY, "toUserId": ANY},  # Misskey's chat
]
# A Telegram Desktop message looks the same in a personal chat as in a channel.
DESKTOP: list[Sign] = [
    {"date_unixtime": ANY},
    {"text_entities": ANY},
    *({"type": ("message", "service"), "date": ANY, x: ANY} for x in ("from", "from_id", "actor")),
    {"from": ANY, "from_id": ("user*",)},
]
GROUP: list[Sign] = [{key: PRIVATE_CHATS + PUBLIC_CHATS} for key in ("chat_type", "chat.type")]
PRIVATE_GROUP: list[Sign] = [
    *({key: ANY} for key in ("peer_id.chat_id", "to_id.chat_id")),
    {"chat_type": PRIVATE_CHATS},
    {"chat.type": ("group", "ChatType.GROUP", *PRIVATE_CHATS)},
]
UNTIED = "Telegram messages were not read: without their chat's type they may be direct messages"
UNTIED_RECORD = '{"date_unixtime":0}'  # stands in for one, so that it is counted


def is_direct_message(record: Path) -> Test:
    """As Twitter's APIs, Mastodon, Misskey and Bluesky's chat send them."""
    return record.has("sender_id", "sender.did") | shows(record, _API_SIGNS)


def untied(test: Test) -> Test:
    """The same test. The Telegram messages that pass it are counted in a warning."""

    def count(tape: Evaluation, flags: Bools) -> Bools:
        tape.bad_values += {UNTIED: int(flags.sum())}
        return flags

    return Test(count, test)


def with_private(posts: Table, private: Test) -> Table:
    """The same posts, of which these are not public whatever else they say."""
    public, said = truth(~private, private), posts.columns.get("public")
    public = either(public, said) if isinstance(said, Column) else public
    return posts._replace(columns={**posts.columns, "public": public})


def shows(record: Path, signs: Iterable[Sign]) -> Test:
    """Nothing is decoded, for `explain scan` prints each record from which something was."""
    tests = [[_holds(record, key, values) for key, values in sign.items()] for sign in signs]

    def compute(tape: Tape, records: Int32s) -> Bools:
        shown = never = tape.uniform(len(records), False)
        for sign in tests:
            # Most signs fail at their first key.
            if all(tape.settled(tape[test]) is not never for test in sign):
                shown = shown | np.logical_and.reduce([tape[test] for test in sign])
        return shown

    test = Test(compute, record)
    test.may_use = tuple(x for sign in tests for x in sign)
    return test


def _holds(record: Path, key: str, values: tuple[str | int, ...]) -> Test:
    path = record[key] | record.member(key) if "." in key else record[key]
    return any_of(*(_is(path, value) for value in values)) if values else path.exists()


def _is(path: Path, value: str | int) -> Test:
    if isinstance(value, int):
        longer = any_of(*(path.begins(f"{value}{digit}") for digit in digits))
        return (path.begins(str(value)) & ~longer) | path.equals(str(value))
    if value.endswith("*"):
        return path.begins(json.dumps(value[:-1])[:-1])
    return path.equals(*dict.fromkeys([value, value.title(), value.upper()]))


def _pattern(values: tuple[str | int, ...]) -> str:
    """For Python and for DuckDB. pandas writes 4 as 4.0 in a column with gaps."""
    spelled = (rf"{x}(?:\.0)?" if isinstance(x, int) else re.escape(x) for x in values)
    return "(?:" + "|".join(spelled).replace(r"\*", ".*") + ")"


def in_table(signs: Iterable[Sign], cell: Callable[[str], str | None]) -> str:
    """SQL for whether a row shows a sign, or "" if none can. `cell` finds a column by name."""
    tests = ([_cell_holds(key, values, cell) for key, values in sign.items()] for sign in signs)
    possible = " or ".join(" and ".join(x) for x in tests if all(x))
    return possible and f"coalesce({possible}, false)"


def _cell_holds(key: str, values: tuple[str | int, ...], cell: Callable[[str], str | None]) -> str:
    outer, _, inner = key.rpartition(".")
    if column := cell(key):
        pattern = rf"^\s*{_pattern(values)}\s*$" if values else r"\S"
    elif outer and (column := cell(outer)):  # an object, as JSON or as Python prints it
        pattern = rf"\b{inner}\W+" + (rf"{_pattern(values)}\b" if values else r"(\d|did:)")
    else:
        return ""
    return f"regexp_matches({column}::varchar, {sql.literal('(?i)' + pattern)})"


@functools.cache
def _telltales() -> re.Pattern[bytes]:
    def member(key: str, values: tuple[str | int, ...]) -> str:
        keys = r'(?:"\s*:\s*\{[^{}]{0,200}"|\.)'.join(key.split("."))
        return rf'"{keys}"\s*:\s*' + (rf'"?{_pattern(values)}\b' if values else r"(?!\s|null)")

    # One key of a sign is enough, since the others may have been lost.
    keys = ("sender_id", "direct_message", "sender_name", "last_status", "pubkey", "peer_id")
    signs: list[Sign] = [*DIRECT, *DESKTOP, *({x: ANY} for x in keys), {"type": DIRECT_CHATS}]
    signs += [{"name": ("t4_*",)}, {"type": ("message",)}, {"_": ("Message",)}]
    signs += [{"userId": ANY}, {"fromUserId": ANY}]  # Misskey has its text before its readers
    members = (member(*x) for sign in signs if len(sign) == 1 for x in sign.items())
    return re.compile("|".join(members).encode(), re.IGNORECASE)


def may_be_direct(raw: bytes) -> bool:
    """For JSON that cannot be parsed, and whose bytes would be shown or stored."""
    raw = raw.replace(rb"\u0022", b'"').replace(b"\\", b"")  # it may be inside a string
    return bool(_telltales().search(raw))
