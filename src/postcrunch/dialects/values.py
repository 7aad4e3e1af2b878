"""Small column builders that several dialects share."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.native import Bools
from postcrunch.native.arrays import (
    list_offsets,
    offsets_of,
    string,
    strings,
    to_arrow,
    to_lists,
    to_numpy,
)
from postcrunch.scan import Column, Path, Rows, Tape, Test, apply
from postcrunch.text import markup
from postcrunch.text.digits import as_text

KINDS = ("post", "quote", "reply", "repost", "bookmark")
ABSOLUTE = r"^https?://"


def constant(rows: Path, text: str) -> Column:
    return apply(lambda values: pa.repeat(string(text), len(values)), rows)


def label(rows: Path, text: str, test: Test) -> Column:
    """This text where the test holds, and otherwise null."""
    return only(constant(rows, text), test)


def missing(rows: Path) -> Path:
    return rows.where(~rows.exists())


def truth(test: Test, known: Test | None = None) -> Column:
    return apply(to_arrow, test, known) if known else apply(to_arrow, test)


def either(*columns: Column) -> Column:
    return apply(pc.coalesce, *columns)


def either_case(thing: Path, key: str) -> Path:
    """A member by its name in snake_case, or in camelCase."""
    first, *rest = key.split("_")
    return thing.any(key, first + "".join(word.title() for word in rest))


def sentiment(record: Path) -> Path:
    """A score that a collector has added to a platform's record."""
    return record["sentiment.score"] | record["sentiment"]


def kind(*, repost: Test, reply: Test, quote: Test) -> Column:
    def choose(*flags: Bools) -> pa.Array:
        return strings(KINDS).take(to_arrow(np.select(flags, [3, 2, 1])))

    return apply(choose, repost, reply, quote)


def listed(path: Path) -> Column:
    """The strings of an array, or a lone string as a list of one."""
    return path.elements().collect(path.elements().text())


def single(column: Column) -> Column:
    """Each value as a list of one, and a null as no list."""

    def wrap(values: pa.Array) -> pa.Array:
        valid = to_numpy(values.is_valid())
        return to_lists(offsets_of(valid), values.drop_null(), valid)

    return apply(wrap, column)


def chained(one: Column, other: Column) -> Column:
    """Two lists end to end."""

    def chain(*lists: pa.Array) -> pa.Array:
        sizes = [np.diff(list_offsets(x)) for x in lists]
        owners = np.concatenate([np.repeat(np.arange(len(x)), x) for x in sizes])
        values = pa.concat_arrays([x.flatten() for x in lists])
        order = to_arrow(np.argsort(owners, kind="stable"))
        return to_lists(offsets_of(sizes[0] + sizes[1]), values.take(order))

    return apply(chain, one, other)


def with_items(lists: pa.Array, kept: Bools) -> pa.Array:
    """`kept` has a flag for each of the values behind the lists."""
    offsets = offsets_of(kept)[list_offsets(lists)]
    return to_lists(offsets, lists.values.filter(to_arrow(kept)), to_numpy(lists.is_valid()))


def packed(lists: pa.Array) -> pa.Array:
    """The same lists, with no values behind them but their own."""
    valid, offsets = to_numpy(lists.is_valid()), list_offsets(lists)
    hides_values = lists.null_count and (np.diff(offsets) * ~valid).any()
    if offsets[0] == 0 and offsets[-1] == len(lists.values) and not hides_values:
        return to_lists(offsets, lists.values, valid)
    return to_lists(offsets_of(np.diff(offsets) * valid), lists.flatten(), valid)


def spread(column: Column, rows: Rows) -> Column:
    """A column on the parent's rows, repeated on these. Each value is decoded only once."""
    return apply(lambda found, owners: found.take(to_arrow(owners)), column, rows.owners)


def repost_id(reposter: Column, original: Column) -> Column:
    """For a repost that has no id of its own. An account reposts a post only once."""
    return joined(reposter, " reposts ", original)


def absolute(url: Column) -> Column:
    return only(url, contains(url, ABSOLUTE))


def joined(*parts: Column | str) -> Column:
    """Null if any part is."""

    def join(*arrays: pa.Array) -> pa.Array:
        rest = iter(arrays)
        pieces = [string(x) if isinstance(x, str) else as_text(next(rest)) for x in parts]
        return pc.binary_join_element_wise(*pieces, string(""))

    return apply(join, *(part for part in parts if not isinstance(part, str)))


def titled(title: Column, body: Column) -> Column:
    """A title, a blank line and a body, or whichever of the two is not empty."""
    title, body = (only(x, contains(x, r"\S")) for x in (title, body))
    return either(joined(title, "\n\n", body), title, body)


def handle(name: Column) -> Column:
    """Without its @, and null if it is empty."""
    bare = apply(lambda names: pc.utf8_ltrim(names, "@"), name)
    return only(bare, Test(lambda _, found: np.diff(list_offsets(found)) > 0, bare))


def matched(column: Column, pattern: str) -> Column:
    """What the pattern's group `x` matches, or null."""
    return apply(lambda texts: pc.extract_regex(texts, pattern).flatten()[0], column)


def whole_number(column: Column, before: str = "^") -> Column:
    """The digits that end a text, as an id: null unless they fit 64 bits."""
    digits = matched(column, before + r"(?P<x>\d{1,18}|[1-8]\d{18})$")
    return apply(lambda texts: texts.cast(pa.int64()), digits)


def replaced(column: Column, pattern: str, replacement: str) -> Column:
    return apply(lambda texts: pc.replace_substring_regex(texts, pattern, replacement), column)


def titled_links(urls: Column, card_url: Column, card_title: Column) -> Column:
    """Lists of URLs as links. The one that a post's preview card is for takes the card's title."""

    def link(lists: pa.Array, cards: pa.Array, titles: pa.Array) -> pa.Array:
        found, owners = lists.flatten(), pc.list_parent_indices(lists)
        title = pc.if_else(pc.equal(found, cards.take(owners)), titles.take(owners), string(None))
        links = pa.StructArray.from_arrays([found, title], ["url", "title"])
        return to_lists(list_offsets(lists), links)

    return apply(link, urls, card_url, card_title)


def plain(path: Path) -> Column:
    """Text that its platform sends with HTML entities."""
    return apply(markup.decode_entities, path.text())


def from_html(path: Path) -> Column:
    return apply(markup.html_to_text, path.text())


def box_around(ring: Path) -> Column:
    """West, south, east and north of a ring of [lon, lat] points."""
    points = ring.elements()
    return apply(_extent, *(points.collect(points[axis].number()) for axis in (0, 1)))


def _extent(*axes: pa.Array) -> pa.Array:
    valid = np.logical_and(*(np.diff(list_offsets(axis)) > 0 for axis in axes))
    sides = [np.empty(0)] * 4
    if valid.any():
        rings = [axis.filter(to_arrow(valid)) for axis in axes]
        sides = [
            extreme.reduceat(to_numpy(axis.values), list_offsets(axis)[:-1])
            for extreme in (np.minimum, np.maximum)
            for axis in rings
        ]
    return to_lists(offsets_of(4 * valid), to_arrow(np.column_stack(sides).ravel()), valid)


def any_of(*tests: Test) -> Test:
    return functools.reduce(Test.__or__, tests)


def never(rows: Path) -> Test:
    return Test(lambda _, found: np.zeros(len(found), bool), rows)


def given(column: Column) -> Test:
    return Test(lambda _, found: to_numpy(found.is_valid()), column)


def same(one: Column, other: Column) -> Test:
    """False where either is null."""
    return Test(lambda _, *both: to_numpy(pc.equal(*both)), one, other)


def differ(one: Column, other: Column) -> Test:
    """False where either is null."""
    return Test(lambda _, *both: to_numpy(pc.not_equal(*both)), one, other)


def contains(column: Column, pattern: str) -> Test:
    return Test(lambda _, texts: to_numpy(pc.match_substring_regex(texts, pattern)), column)


def masked(array: pa.Array, kept: Bools) -> pa.Array:
    if not kept.any():
        return pa.nulls(len(array), array.type)
    return pc.if_else(to_arrow(kept), array, pa.nulls(1, array.type)[0])


def only(column: Column, test: Test) -> Column:
    """Null where the test fails."""
    return apply(masked, column, test)


def counted(column: Column, test: Test, warning: str) -> Column:
    """The column itself. Reading it adds the rows that pass the test to a warning."""

    def count(tape: Tape, found: pa.Array, flags: Bools) -> pa.Array:
        if flags.any():
            tape.bad_values[warning] += int(flags.sum())
        return found

    return Column(count, column, test)
