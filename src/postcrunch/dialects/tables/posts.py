"""A table's fields as rows of the model."""

import functools
import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import bluesky, mastodon, media, tweets, values
from postcrunch.dialects.base import Table, accounts, edges, local_ids, posts, versions
from postcrunch.dialects.tables import cells, entities
from postcrunch.dialects.tables.binding import SIGNS, Binding
from postcrunch.dialects.tables.fields import Fields, Rows, first_of, is_there, kinds_of, never
from postcrunch.dialects.tables.identity import identity
from postcrunch.native import Bools
from postcrunch.native.arrays import list_offsets, offsets_of, strings, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, Path, Term, Test, apply
from postcrunch.scan.terms import Evaluation
from postcrunch.text import markup

REFERENCES = {"repost_of_id": "retweeted", "reply_to_id": "replied_to", "quote_of_id": "quoted"}
SHORTEST_ID_IN_URL = 5  # a row's number is in many an address by chance
UNOWNED = "follows and likes gave no edge: keep account.js beside them, or give --account"
_R_ESCAPE = r"<U\+([0-9A-F]{4}|000[0-9A-F]{5})>"  # as R writes what its locale lacks
Columns = dict[str, Column | None]


def tables(source: Rows, binding: Binding) -> Iterator[Table]:
    if binding.table == "accounts":
        row = Fields(source, binding)
        yield accounts(_platform(row), row.rows, **_given(_typed(row, "accounts")))
    elif binding.table == "edges":
        yield _edges(Fields(source, binding))
    else:
        # A blank row, or a row of totals, says neither what nor when nor who.
        signs = (*SIGNS, "id") if binding.is_ours else SIGNS
        places = [place for x in signs for cell in binding.cells(x) for place in cell.places]
        yield from post_tables(Fields(source.keep(source.say(places, binding.nulls)), binding))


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
    unowned = (follows | likes) & ~is_there(ends["source_id"])
    unowned |= follows & ~is_there(ends["target_id"])
    owned = values.only(ends["source_id"], (follows | likes) & ~unowned)
    ends["source_id"] = values.counted(owned, unowned, UNOWNED)
    return edges(_platform(row), row.rows, **ends)


def post_tables(row: Fields) -> Iterator[Table]:
    """The posts come first."""
    platform, columns = _platform(row), _typed(row, "posts")
    named = values.constant(row.rows, platform) if isinstance(platform, str) else platform
    spelled = row.or_null(row.word("text"))
    own_text, created_at = _as_typed(spelled, row.binding), row.time("created_at")
    ids = identity(row, named, own_text)
    columns |= {**ids, "created_at": created_at} | _relations(row, own_text)
    is_repost = row.holds(columns["kind"], "repost")
    if original := row.word("original_text"):
        original = values.only(_as_typed(original, row.binding), is_repost)
    text = row.or_null(first_of(original, own_text))
    columns |= {"text": text, **entities.columns(row, text, original), **_position(row)}
    columns |= {
        "client": (source := columns["client"]) and apply(_client, source),
        "public": _public(row),
        "url": _url(row, ids["id"]),
        "api_text": spelled,
        "api_source": source,
    }
    history = row.items("edit_history_tweet_ids", cells.as_text)
    if history and created_at:
        edited = values.only(created_at, Test(_is_later_version, history, ids["id"]))
        columns["edited_at"] = first_of(columns["edited_at"], edited)
    if not row.binding.is_ours:
        columns |= _as_on_its_platform(row, columns, named, spelled)
    yield posts(platform, row.rows, **_given(columns))
    if history:
        yield _versions(row, history)
    if row.binding.cells("author_id"):
        about = _typed(row, "accounts", "author_") | {"id": columns["author_id"]}
        about["seen_at"] = first_of(columns["seen_at"], row.time("created_at", quiet=True))
        yield accounts(platform, row.rows, **_given(about))
    if platform == mastodon.PLATFORM and (number := row.word("local_id")):
        author, numbered = row.or_null(columns["author_id"]), row.rows.where(is_there(number))
        yield local_ids(
            mastodon.PLATFORM, numbered, id=ids["id"], local_id=number, author_id=author
        )


def _as_typed(text: Column, binding: Binding) -> Column:
    def convert(texts: pa.Array) -> pa.Array:
        if binding.text == "typed":
            return texts
        texts = cells.from_bytes(texts) if binding.text == "bytes" else texts
        is_html = binding.text == "html"
        decoded = markup.html_to_text(texts) if is_html else markup.decode_entities(texts)
        if not cells.may_hold(texts, b"<U+"):
            return decoded
        escaped = pc.match_substring_regex(texts, r"<U\+").fill_null(False)
        return markup.rewrite_where(decoded, escaped, _unescaped)

    return apply(convert, text)


def _unescaped(texts: pa.Array) -> pa.Array:
    return strings(re.sub(_R_ESCAPE, lambda x: chr(int(x[1], 16)), y) for y in texts.to_pylist())


def _client(sources: pa.Array) -> pa.Array:
    def name(spellings: pa.Array) -> pa.Array:
        anchors = pc.starts_with(spellings, "<a ")
        return markup.rewrite_where(spellings, anchors, markup.html_to_text)

    return cells.by_spelling(sources, name)


def _relations(row: Fields, text: Column) -> Columns:
    """The kind of each post, and what it refers to."""
    binding, named = row.binding, row.plain("kind", kinds_of)
    listed = row.items("references", lambda x: x)
    reposted = _reposted_handle(text)
    found: Columns = {}
    shown: dict[str, Test] = {}
    for (field, word), kind in zip(REFERENCES.items(), ("repost", "reply", "quote"), strict=True):
        referenced = listed and apply(functools.partial(_referenced, word), listed)
        found[field] = first_of(row.id(field), referenced)
        signs = row.refers(field), is_there(referenced) if referenced else None
        shown[kind] = values.any_of(row.holds(row.flag(f"is_{kind}")), *filter(None, signs))
    if not binding.has("reply_to_id", "is_reply", "references") and not binding.is_ours:
        shown["reply"] |= _seems_a_reply(row)
    if binding.text_marks_reposts:
        shown["repost"] |= is_there(reposted)
    derived = values.kind(**shown)
    if not binding.is_ours:
        marked = values.only(reposted, shown["repost"] | row.holds(named, "repost"))
        found["repost_of_author_handle"] = first_of(row.handle("repost_of_author_handle"), marked)
    return found | {"kind": values.either(named, derived) if named else derived}


def _reposted_handle(text: Column) -> Column:
    def find(texts: pa.Array) -> pa.Array:
        likely, pattern = pc.starts_with(texts, "RT @"), r"^RT @(?P<x>\w[\w.@-]*):"
        return pc.extract_regex(cells.without(texts, ~to_numpy(likely)), pattern).flatten()[0]

    return apply(find, text)


def _seems_a_reply(row: Fields) -> Test:
    """For a table that has lost the ids of its replies' parents."""
    handle = row.handle("reply_to_author_handle")
    signs = [row.refers("reply_to_author_id"), is_there(handle) if handle else None]
    if row.binding.platform == tweets.PLATFORM and (
        thread := row.id("conversation_id", quiet=True)
    ):
        signs.append(Test(_differ, thread, row.or_null(row.id("id", quiet=True))))
    return values.any_of(never(row.rows), *filter(None, signs))


def _differ(_: Evaluation, one: pa.Array, other: pa.Array) -> Bools:
    if one.type != other.type:
        one, other = cells.as_text(one), cells.as_text(other)
    return to_numpy(pc.not_equal(one, other))


def _referenced(relation: str, lists: pa.Array) -> pa.Array:
    kinds, ids = (cells.picked(lists.values, key, or_itself=False) for key in ("type", "id"))
    chosen = to_lists(list_offsets(lists), ids, cells.is_given(lists))
    chosen = values.with_items(chosen, to_numpy(pc.equal(kinds, strings([relation])[0])))
    return cells.ids(cells.member(chosen, "0")).values


def _is_later_version(tape: Evaluation, history: pa.Array, ids: pa.Array) -> Bools:
    return _differ(tape, cells.member(history, "0"), ids) & (np.diff(list_offsets(history)) > 1)


def _versions(row: Fields, history: Column) -> Table:
    """One row for each version, at its post's position."""

    def edited(_: Evaluation, lists: pa.Array, rows: np.ndarray) -> tuple[np.ndarray, Bools]:
        sizes = np.diff(list_offsets(lists))
        owners = np.repeat(np.arange(len(sizes)), sizes)
        return owners, (sizes[owners] > 1) & (rows[owners] != 0)

    each = Term(edited, history, row.rows)
    rows = Path(row.rows.places, lambda _, x, rows: rows[x[0]] * x[1], each, row.rows)
    ids = apply(lambda lists: cells.ids(lists.values).values, history)
    firsts = apply(
        lambda x, y: cells.ids(cells.member(x, "0")).values.take(to_arrow(y[0])), history, each
    )
    return versions(tweets.PLATFORM, rows, ids, firsts)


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
        listed = point and apply(functools.partial(cells.member, key=str(index)), point)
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


def _url(row: Fields, id: Column) -> Column | None:
    """A column called `url` may hold any link. The post's own has its id as a step."""

    def has_id(_: Evaluation, urls: pa.Array, given: pa.Array) -> Bools:
        ids, steps = cells.as_text(given), pc.split_pattern_regex(urls, "[/?&=#]")
        owners = pc.list_parent_indices(steps)
        found = np.zeros(len(urls), bool)
        found[to_numpy(owners)[to_numpy(pc.equal(steps.flatten(), ids.take(owners)))]] = True
        telling = np.diff(list_offsets(ids)) >= SHORTEST_ID_IN_URL
        return (found & telling) | to_numpy(pc.equal(urls, ids))

    url, permalink = (x and values.absolute(x) for x in map(row.word, ("url", "permalink")))
    if row.binding.is_ours or "url" in row.binding.chosen:
        return first_of(url, permalink)
    return first_of(permalink, url and values.only(url, Test(has_id, url, id)))


def _as_on_its_platform(row: Fields, columns: Columns, platform: Column, html: Column) -> Columns:
    """What a platform's own formats would give."""
    id, original, quoted = (row.or_null(columns[x]) for x in ("id", "repost_of_id", "quote_of_id"))
    if row.binding.platform == bluesky.PLATFORM:
        parent = row.or_null(columns["reply_to_id"])
        return {
            "url": first_of(columns["url"], _text_of(id, bluesky.permalink_of)),
            "reply_to_author_id": _text_of(parent, bluesky.did_of),
            "quote_of_author_id": _text_of(quoted, bluesky.did_of),
        }
    if row.binding.text == "html" and not row.binding.has("links"):
        return {"links": entities.links_in(html), "bare_links": row.or_null(None)}
    if row.binding.platform != tweets.PLATFORM and not row.binding.cells("platform"):
        return {}
    is_tweet = row.holds(platform, tweets.PLATFORM)
    id, original, quoted = (values.only(x, is_tweet) for x in (id, original, quoted))
    handle = row.or_null(columns["author_handle"])
    handle = apply(_unless_a_name, handle)
    built = tweets.permalink(handle, apply(_if_number, id))
    found: Columns = {"url": first_of(columns["url"], built)}
    if links := columns["links"]:
        linked = tweets.linked_media(links, id, original)
        found["links"] = tweets.typed_links(links, id, original, quoted)
        found["media"] = media.first_filled(*filter(None, [columns["media"], linked]))
    return found


def _unless_a_name(handles: pa.Array) -> pa.Array:
    is_spaced = cells.may_hold(handles, b" ")
    return cells.without(handles, cells.has(handles, " ")) if is_spaced else handles


def _if_number(ids: pa.Array) -> pa.Array:
    return cells.without(ids, ~cells.has(ids, r"^\d+$")) if cells.is_text(ids) else ids


def _text_of(ids: Column, derive: Callable[[Column], Column]) -> Column:
    return derive(apply(cells.as_text, ids))
