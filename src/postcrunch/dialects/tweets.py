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
_STATUS = r"(?P<id>\d+)(?:/(?P<medium>photo|video)/\d)?"
STATUS_URL = (
    rf"(?i)^https?://(?:www\.|mobile\.)?(?:twitter|x)\.com/(?:\w+|i/web)/status(?:es)?/{_STATUS}"
)
# For what matches that. RE2 extracts far faster where it never has to go back.
_STATUS_PARTS = rf"(?i)^[^/]*//[^/]*/[^/]*/\D*{_STATUS}"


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


class _StatusLinks:
    """The links to tweets, among packed lists of links. Taking one apart is slow, and few are."""

    def __init__(self, links: pa.Array) -> None:
        urls = links.values.flatten()[0]
        self._is_status = to_numpy(pc.match_substring_regex(urls, STATUS_URL))
        at = np.flatnonzero(self._is_status)
        self._owners = to_arrow(np.searchsorted(list_offsets(links), at, "right") - 1)
        self._ids, self._media = pc.extract_regex(urls.take(to_arrow(at)), _STATUS_PARTS).flatten()

    def to(self, *ids: pa.Array, medium: bool = False) -> Bools:
        """Which links lead to one of their row's ids, or with `medium` to a medium of that."""
        equal = (pc.equal(self._ids, x.take(self._owners).cast(pa.string())) for x in ids)
        chosen, found = np.any([*map(to_numpy, equal)], axis=0), self._is_status.copy()
        if medium:
            chosen &= to_numpy(pc.not_equal(self._media, string("")))
        found[self._is_status] = chosen
        return found

    def kinds(self) -> pa.Array:
        """Of medium, for each link to one."""
        places = to_arrow(np.cumsum(self._is_status) - 1, self._is_status)
        return pc.ascii_lower(self._media).take(places)


def typed_links(links: Column, id: Column, original_id: Column, quoted_id: Column) -> Column:
    """Without those that X appends for the tweet's media and for the tweet that it quotes."""

    def choose(lists: pa.Array, own: pa.Array, original: pa.Array, quoted: pa.Array) -> pa.Array:
        statuses = _StatusLinks(lists := values.packed(lists))
        appended = statuses.to(own, original, medium=True) | statuses.to(quoted)
        return values.with_items(lists, ~appended)

    return apply(choose, links, id, original_id, quoted_id)


def linked_media(links: Column, id: Column, original_id: Column) -> Column:
    """For a record that shows its media only by the links to them."""

    def choose(lists: pa.Array, *ids: pa.Array) -> pa.Array:
        statuses = _StatusLinks(lists := values.packed(lists))
        own, kinds = statuses.to(*ids, medium=True), statuses.kinds()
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
