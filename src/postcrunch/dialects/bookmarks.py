"""Bookmarks in Pinboard's and Delicious's JSON. A bookmark is a post with one link."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading, posts
from postcrunch.native.arrays import string, to_numpy
from postcrunch.scan import Path, Test, apply, struct

PLATFORM = "bookmarks"
# Pinboard and Shaarli show a tag that starts with a dot to its owner alone.
WITHOUT_PRIVATE_TAGS = "list_filter(tags, lambda tag: not starts_with(tag, '.'))"


def _shown(lists: pa.Array) -> pa.Array:
    private = to_numpy(pc.match_substring_regex(lists.values, r"^[\s#]*\."))
    return values.with_items(lists, ~private)


def _identity(owner: pa.Array, time: pa.Array, url: pa.Array) -> pa.Array:
    parts = (x.fill_null(string("")) for x in (owner, time.view(pa.int64()).cast(pa.string())))
    return pc.ascii_ltrim_whitespace(pc.binary_join_element_wise(*parts, url, string(" ")))


def _lines(title: pa.Array, note: pa.Array) -> pa.Array:
    both = pc.binary_join_element_wise(title, note, string("\n"), null_handling="replace")
    return pc.utf8_trim_whitespace(both)


def _is_revived_export(record: Path) -> Test:
    """Delicious's of 2021, whose keys are too usual to tell it but all together."""
    return record.has("others") & record.has("url") & record.has("created") & record.has("private")


def claims(record: Path, _: Hints) -> Test:
    pinboard = record.has("href") & record.has("time", "tags", "description", "shared")
    feed = record.has("u") & record.has("t", "dt")
    entry = record.has("link") & record.has("updated") & record.has("tags")
    return pinboard | feed | entry | _is_revived_export(record)


def tables(mark: Path, _: Hints) -> Iterator[Reading]:
    revived = mark.where(_is_revived_export(mark))
    older = mark.where(~revived.exists())
    url = (revived["url"] | older.any("href", "u", "link")).text()
    title = (revived["title"] | older.any("description", "d", "title")).text()
    note = (revived["description"] | older.any("extended", "n")).text()
    owner = (revived["owner"] | older.any("a", "author", "user")).text()
    time = (revived["created"] | older.any("time", "dt", "updated")).time()
    tags = mark.any("tags", "tag", "t")
    spaced, terms = tags.begins('"'), tags.items()
    termed = terms.first(terms["term"]).exists()
    lists = values.listed(tags.where(~spaced & ~termed)), terms.collect(terms["term"].text())
    split = apply(pc.ascii_split_whitespace, tags.where(spaced).text())
    # Only public bookmarks are in a feed. An export says which are.
    shared = older["shared"].equals("yes") | older["shared"].begins("true")
    shared |= older.exists() & ~older.has("href")
    shared |= values.any_of(*map(revived["private"].begins, ('"0"', "0", "false")))
    yield posts(
        PLATFORM,
        mark,
        id=apply(_identity, owner, time, url),
        created_at=time,
        kind=values.constant(mark, "bookmark"),
        author_handle=owner,
        text=apply(_lines, title, note),
        tags=apply(_shown, values.either(split, *lists)),
        links=values.single(struct(url=url, title=title)),
        public=values.truth(shared),
    )


DIALECT = Dialect(claims, tables, rank=50, sure_keys=("shared", "others"))
