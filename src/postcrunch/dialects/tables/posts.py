"""A table's fields as rows of the model."""

import functools
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import mastodon, values
from postcrunch.dialects.base import Table, accounts, edges, local_ids, posts
from postcrunch.dialects.direct_messages import DIRECT_VISIBILITIES
from postcrunch.dialects.reddit_columns import PLATFORM as REDDIT
from postcrunch.dialects.tables import cells, entities, nested
from postcrunch.dialects.tables.binding import SIGNS, Binding
from postcrunch.dialects.tables.edits import is_later_version, version_rows
from postcrunch.dialects.tables.fields import Columns, Fields, Rows, first_of
from postcrunch.dialects.tables.identity import identity
from postcrunch.dialects.tables.platforms import as_on_its_platform, permalink
from postcrunch.dialects.tables.reddit_rows import reddit_columns
from postcrunch.dialects.tables.relations import relations
from postcrunch.native.arrays import list_offsets, offsets_of, strings, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, Test, apply
from postcrunch.text import markup

UNOWNED = "follows and likes gave no edge: keep account.js beside them, or give --account"
_R_ESCAPE = r"<U\+([0-9A-F]{4}|000[0-9A-F]{5})>"  # as R writes what its locale lacks


def tables(source: Rows, binding: Binding) -> Iterator[Table]:
    if binding.table == "accounts":
        row = Fields(source, binding)
        yield accounts(_platform(row), row.rows, **_given(_typed(row, "accounts")))
    elif binding.table == "edges":
        yield _edges(Fields(source, binding))
    else:
        # A blank row, or a row of totals, says neither what nor when nor who.
        is_post = _says(source, binding, *SIGNS, *["id"] * binding.is_ours)
        if binding.has("id") and binding.has("text"):  # "Total" may stand where the author does
            is_post &= _says(source, binding, "id", "created_at", "text")
        if binding.has("recipient_id", "visibility"):
            is_post &= ~_is_direct(Fields(source, binding))
        yield from post_tables(Fields(source.keep(is_post), binding))


def _says(source: Rows, binding: Binding, *fields: str) -> Test:
    places = [place for x in fields for cell in binding.cells(x) for place in cell.places]
    return source.say(places, binding.nulls)


def _is_direct(row: Fields) -> Test:
    """By columns of any name. `direct_messages` knows the usual ones."""
    visibility = row.plain("visibility", cells.lower_words)
    hidden = (row.holds(visibility, word) for word in DIRECT_VISIBILITIES)
    return values.any_of(values.given(row.or_null(row.plain("recipient_id", cells.bare))), *hidden)


def _given(columns: Columns) -> dict[str, Column]:
    return {name: column for name, column in columns.items() if column}


def _typed(row: Fields, table: str, prefix: str = "") -> Columns:
    """The columns that take no more than reading."""
    scalars = (x for x in list(model.SCHEMAS[table])[1:] if not pa.types.is_list(x.type))
    found: Columns = {x.name: row.typed(prefix + x.name, x.type) for x in scalars}
    return found | {"id": row.or_null(found["id"])} if "id" in found else found


def _platform(row: Fields) -> str | Column:
    if not (named := row.plain("platform", cells.lower_words)):
        return row.binding.platform
    return values.either(named, values.constant(row.rows, row.binding.platform))


def _edges(row: Fields) -> Table:
    """The other kinds of edge are made from posts, which their rows do not hold."""
    ends = {name: row.or_null(column) for name, column in _typed(row, "edges").items()}
    follows, likes = (row.holds(ends["kind"], kind) for kind in ("follows", "likes"))
    unowned = (follows | likes) & ~values.given(ends["source_id"])
    unowned |= follows & ~values.given(ends["target_id"])
    owned = values.only(ends["source_id"], (follows | likes) & ~unowned)
    ends["source_id"] = values.counted(owned, unowned, UNOWNED)
    return edges(_platform(row), row.rows, **ends)


def post_tables(row: Fields) -> Iterator[Table]:
    """The posts come first."""
    platform, columns = _platform(row), _typed(row, "posts")
    named = values.constant(row.rows, platform) if isinstance(platform, str) else platform
    spelled = row.or_null(row.word("text"))
    own_text, created_at = _as_typed(spelled, row.binding), row.time("created_at")
    if title := row.word("title"):
        own_text = values.titled(_as_typed(title, row.binding), own_text)
    ids = identity(row, named, own_text)
    columns |= {**ids, "created_at": created_at} | relations(row, own_text)
    is_repost = row.holds(columns["kind"], "repost")
    if original := row.word("original_text"):
        original = values.only(_as_typed(original, row.binding), is_repost)
    text = row.or_null(first_of(original, own_text))
    columns |= {"text": text, **entities.columns(row, text, original), **_position(row)}
    columns |= {
        "client": (source := columns["client"]) and apply(_client, source),
        "public": _public(row),
        "url": permalink(row, ids["id"]),
        "api_text": spelled,
        "api_source": source,
    }
    history = row.items("edit_history_tweet_ids", cells.as_text)
    if history and created_at:
        edited = row.only(created_at, Test(is_later_version, history, ids["id"]), model.TIME)
        columns["edited_at"] = first_of(columns["edited_at"], edited)
    if not row.binding.is_ours:
        columns |= as_on_its_platform(row, columns, named, spelled)
    if platform == REDDIT:
        columns |= reddit_columns(row, columns)
    yield posts(platform, row.rows, **_given(columns))
    if history:
        yield version_rows(row, history)
    if row.binding.cells("author_id") and columns["author_id"]:
        about = _typed(row, "accounts", "author_") | {"id": columns["author_id"]}
        about["seen_at"] = first_of(columns["seen_at"], row.time("created_at", quiet=True))
        yield accounts(platform, row.rows, **_given(about))
    if platform == mastodon.PLATFORM and (number := row.word("local_id")):
        author, numbered = row.or_null(columns["author_id"]), row.rows.where(values.given(number))
        yield local_ids(
            mastodon.PLATFORM, numbered, id=ids["id"], local_id=number, author_id=author
        )


def _as_typed(text: Column, binding: Binding) -> Column:
    def convert(texts: pa.Array) -> pa.Array:
        if binding.text == "typed":
            return texts
        texts = nested.from_bytes(texts) if binding.text == "bytes" else texts
        is_html = binding.text == "html"
        decoded = markup.html_to_text(texts) if is_html else markup.decode_entities(texts)
        if not cells.may_hold(texts, b"<U+"):
            return decoded
        escaped = pc.match_substring_regex(texts, r"<U\+").fill_null(False)
        return markup.rewrite_where(decoded, escaped, _unescaped)

    return apply(convert, text)


def _unescaped(texts: pa.Array) -> pa.Array:
    """An emoji may be written as a pair of surrogates."""
    found = (re.sub(_R_ESCAPE, lambda x: chr(int(x[1], 16)), y) for y in texts.to_pylist())
    return strings(x.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for x in found)


def _client(sources: pa.Array) -> pa.Array:
    def name(spellings: pa.Array) -> pa.Array:
        anchors = pc.starts_with(spellings, "<a ")
        return markup.rewrite_where(spellings, anchors, markup.html_to_text)

    return cells.by_spelling(sources, name)


def _position(row: Fields) -> Columns:
    def numbers(items: pa.Array) -> pa.Array:
        return cells.numbers(items).values

    def box(lists: pa.Array) -> pa.Array:
        """rtweet lists the longitudes of four corners, then their latitudes."""
        corners = np.diff(list_offsets(lists)) == 8
        if not corners.any():
            return lists
        sides = to_numpy(lists.filter(to_arrow(corners)).flatten()).reshape(-1, 2, 4)
        extents = np.hstack([sides.min(2), sides.max(2)]).ravel()
        return pc.coalesce(to_lists(offsets_of(4 * corners), to_arrow(extents), corners), lists)

    point, boxes = row.items("point", numbers), row.items("place_box", numbers)
    found: Columns = {"place_box": boxes and apply(box, boxes)}
    for index, axis in enumerate(("lon", "lat")):
        listed = point and apply(functools.partial(nested.member, key=str(index)), point)
        found[axis] = first_of(row.typed(axis, model.NUMBER), listed)
    return found


def _public(row: Fields) -> Column | None:
    """Never public by accident: an unclear word says no."""
    open_words = strings(mastodon.PUBLIC_VISIBILITIES)

    def is_open(given: pa.Array) -> pa.Array:
        found = cells.lower_words(given)
        return to_arrow(to_numpy(pc.is_in(found, open_words)), cells.is_given(found))

    protected = row.flag("author_protected")
    unprotected = protected and apply(pc.invert, protected)
    return first_of(
        row.flag("public", unclear=False), row.plain("visibility", is_open), unprotected
    )
