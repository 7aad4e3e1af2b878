"""What holds for a tweet in each of X's formats: its address, its edits, and what X adds to it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.base import Table, versions
from postcrunch.native import Bools
from postcrunch.native.arrays import list_offsets, string, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, Path, Test, apply

PLATFORM = "twitter"
RETWEET = r"^RT @(?P<x>\w+):"
STATUS_URL = (
    r"(?i)^https?://(?:www\.|mobile\.)?(?:twitter|x)\.com/(?:\w+|i/web)/status(?:es)?/(?P<id>\d+)"
    r"(?:/(?P<medium>photo|video)/\d)?"
)


def exact_id(thing: Path, key: str = "id") -> Column:
    """JavaScript rounds the number, so the string goes first."""
    return thing.any(f"{key}_str", key).integer()


def permalink(handle: Column, id: Column) -> Column:
    known = apply(lambda handles: handles.fill_null(string("i")), handle)
    return values.joined("https://x.com/", known, "/status/", id)


def retweeted_handle(text: Path) -> Column:
    return values.matched(text.text(), RETWEET)


def is_typed_retweet(text: Path) -> Test:
    return values.contains(text.where(text.begins('"RT ')).text(), RETWEET)


def version_table(history: Path) -> Table:
    """From the list of a tweet's ids, oldest first. Nothing is decoded from a list of one."""
    edited = history.keep(history[1].exists())
    ids = edited.elements()
    return versions(PLATFORM, ids, ids.integer(), ids.outer(edited[0]).integer())


def edit_time(history: Path, id: Column, created_at: Path) -> Path:
    """Each version is a tweet of its own, so a later one was made when it was edited."""

    def is_later(_: object, firsts: pa.Array, ids: pa.Array) -> Bools:
        if firsts.null_count == len(firsts):
            return np.zeros(len(firsts), bool)
        return to_numpy(pc.not_equal(firsts.cast(ids.type), ids))

    first = history[0].where(history[1].exists()).integer(quiet=True)
    return created_at.where(Test(is_later, first, id))


def is_media_link(entity: Path) -> Test:
    """A link whose entity says so. The medium may have been posted first in another tweet."""
    shown = entity["display_url"]
    return entity.has("media_key") | shown.begins('"pic.twitter.com') | shown.begins('"pic.x.com')


def _to_tweets(links: pa.Array, *ids: pa.Array) -> tuple[Bools, pa.Array]:
    """Which links lead to one of their row's ids, and to which kind of its media, if any."""
    target, medium = pc.extract_regex(links.values.flatten()[0], STATUS_URL).flatten()
    owners = to_arrow(np.repeat(np.arange(len(links)), np.diff(list_offsets(links))))
    found = [to_numpy(pc.equal(target, x.take(owners).cast(pa.string()))) for x in ids]
    return np.any(found, axis=0), medium


def _own_media(links: pa.Array, *ids: pa.Array) -> tuple[Bools, pa.Array]:
    own, medium = _to_tweets(links, *ids)
    return own & to_numpy(pc.not_equal(medium, string(""))), pc.ascii_lower(medium)


def typed_links(links: Column, id: Column, original_id: Column, quoted_id: Column) -> Column:
    """Without those that X appends for the tweet's media and for the tweet that it quotes."""

    def choose(lists: pa.Array, own: pa.Array, original: pa.Array, quoted: pa.Array) -> pa.Array:
        lists = values.packed(lists)
        if not pc.match_substring(lists.values.flatten()[0], "/status").true_count:
            return lists
        appended = _own_media(lists, own, original)[0] | _to_tweets(lists, quoted)[0]
        return values.with_items(lists, ~appended)

    return apply(choose, links, id, original_id, quoted_id)


def linked_media(links: Column, id: Column, original_id: Column) -> Column:
    """For a record that shows its media only by the links to them."""

    def choose(lists: pa.Array, *ids: pa.Array) -> pa.Array:
        lists = values.packed(lists)
        own, kinds = _own_media(lists, *ids)
        items = pa.StructArray.from_arrays([kinds, lists.values.flatten()[0]], ["type", "url"])
        return values.with_items(to_lists(list_offsets(lists), items), own)

    return apply(choose, links, id, original_id)


def before_appended(text: Column, *appended: Test) -> Column:
    """A text with no entities, less one closing t.co link for each test that holds."""

    def cut(texts: pa.Array, flags: Bools) -> pa.Array:
        shorter = pc.replace_substring_regex(texts, r"https?://t\.co/\w+\s*$", "")
        return pc.if_else(to_arrow(flags), shorter, texts)

    for test in appended:
        text = apply(cut, text, test)
    return text
