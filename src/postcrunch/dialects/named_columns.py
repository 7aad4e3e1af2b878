"""Flat records with named columns: our own exports, and any other JSON, CSV or Parquet."""

import functools
import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import media, tweets, values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Reading,
    Table,
    Value,
    accounts,
    edges,
    posts,
    registered,
)
from postcrunch.dialects.column_names import NAMES, TWEET_ID_NAMES
from postcrunch.dialects.dates import any_time
from postcrunch.dialects.direct_messages import is_direct_message
from postcrunch.dialects.mastodon import is_public
from postcrunch.dialects.normalise import decoded
from postcrunch.model import sql
from postcrunch.model.identity import (
    FINGERPRINT,
    FINGERPRINT_SQL,
    MADE_ID,
    UNKNOWN_PLATFORM,
    id_from_content,
)
from postcrunch.native.arrays import (
    list_offsets,
    string,
    strings,
    table_of,
    to_arrow,
    to_lists,
    to_numpy,
)
from postcrunch.scan import Column, Path, Tape, Test, apply, struct
from postcrunch.scan.keys import Place

ROW = "row of table"  # the key under which a table's rows are numbered
TYPED = "text as typed"  # the key that says a table's text holds no HTML entities
SIGNS = ("text", "created_at", "author_id", "author_handle")
REFERENCES = {"repost_of_id": "retweeted", "reply_to_id": "replied_to", "quote_of_id": "quoted"}
LINK_SEPARATORS = r"\||[,;]\s"
SHORTEST_ID_IN_URL = 5  # a row's number is in many an address by chance
UNOWNED = "follows and likes gave no edge: keep account.js beside them, or give --account"
RUINED = "ids were ruined by a spreadsheet (as in 1.45E+18), so they identify nothing"


def _named(record: Path, field: str, hints: Hints) -> Path:
    """A chosen name is a key, or dotted keys. Of the usual names, objects are passed over."""
    chosen = [name for key, name in hints.column if key == field]
    paths = [record.member(name) | record[name] for name in chosen]
    for name in NAMES[field]:
        path = record.member(name) | record[name] if "." in name else record[name]
        paths.append(path.where(~path.begins("{")))
    return _labelled(functools.reduce(Path.__or__, paths), paths[0].places[0])


def _labelled(path: Path, place: Place) -> Path:
    """The same values. A warning about one names the path's last place, so put this one last."""
    others = (x for x in path.places if x != place)
    return Path([*others, place], lambda _, found: found, path)


def _id(path: Path, *, quiet: bool = False) -> Column:
    def clean(tape: Tape, ids: pa.Array) -> pa.Array:
        if ids.null_count == len(ids):
            return ids
        # Spreadsheets are told to keep digits as text by ' or ="", and pandas appends .0
        guarded = r"""^\s*(?:'|=")?(\d+)"?\s*$|^(\d{1,15})\.0$"""
        ids = pc.replace_substring_regex(ids, guarded, r"\1\2")
        ruined = pc.match_substring_regex(
            ids, r"^\s*(\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d|\d{16,}\.0)\s*$"
        )
        if ruined.true_count and not quiet:
            tape.bad_values[RUINED] += ruined.true_count
        return pc.if_else(pc.or_(ruined, pc.equal(ids, string(""))), string(None), ids)

    return Column(clean, path.text())


def _handle(path: Path) -> Column:
    return apply(lambda handles: pc.utf8_ltrim(handles, "@"), path.text())


def _computed(query: str, needed: Test, **columns: Column) -> Column:
    """SQL over columns that are read only if some row needs it. Otherwise it is None."""

    def compute(tape: Tape, flags: np.ndarray) -> pa.Array | None:
        if not flags.any():
            return None
        return sql.select(query, table_of(**{name: tape[x] for name, x in columns.items()}))[0]

    column = Column(compute, needed)
    column.may_use = tuple(columns.values())
    return column


def _identity(record: Path, given: Column, **columns: Column) -> dict[str, Column]:
    """The id and the fingerprint. A row with no id gets one from its author, time and text.

    If it lacks one of those, its place and content serve, so that only a rereading repeats it.
    """
    time = "coalesce(epoch_us(created_at)::varchar, nullif(trim(spelled_time), ''))"
    no_id = Test(lambda _, ids: to_numpy(ids.is_null()), given)
    content = _computed(id_from_content(time), no_id, **columns)
    raw, place = record.raw(), values.either(record.member(ROW).integer(), record.offset())

    def complete(tape: Tape, ids: pa.Array, made: pa.Array | None) -> pa.Array:
        if made is None or not (ids := pc.coalesce(ids, made)).null_count:
            return ids
        rows = zip(*(tape[x].filter(ids.is_null()).to_pylist() for x in (place, raw)), strict=True)
        placed = strings(f"{MADE_ID}{at}-{zlib.crc32(str(x).encode()):08x}" for at, x in rows)
        return pc.replace_with_mask(ids, ids.is_null(), placed)

    id = Column(complete, given, content)
    id.may_use = raw, place
    doubtful = values.contains(columns["platform"], f"^{UNKNOWN_PLATFORM}$") & ~no_id
    doubtful |= values.contains(given, f"^{MADE_ID}")
    return {"id": id, FINGERPRINT: _computed(FINGERPRINT_SQL, doubtful, id=id, **columns)}


def _split(texts: pa.Array, separators: str) -> pa.Array:
    """`a, b`, `a|b`, `a b` and Python's `['a', 'b']`. Spaces separate only as a last resort."""
    texts = pc.replace_substring_regex(texts, r"""^\[u?['"]?|['"]?\]$""", "")
    texts = pc.replace_substring_regex(texts, r"""['"], u?['"]""", "|")
    spaced = pc.replace_substring_regex(texts, r"\s+", "|")
    texts = pc.if_else(pc.match_substring_regex(texts, separators), texts, spaced)
    return pc.split_pattern_regex(texts, rf"\s*(?:{separators})\s*")


def _strings(path: Path, separators: str = "[,;|]") -> Column:
    """From an array of strings, or from one string that lists them."""
    objects = path.items()
    keyed = objects.any("tag", "text", "name").text()
    scalars = path.where(path.begins("[") & ~objects.nth(0).exists())
    cell = apply(lambda texts: _split(texts, separators), path.where(path.begins('"')).text())
    return values.either(cell, values.listed(scalars), objects.collect(keyed))


def _structs(path: Path, field: str, member: str, separators: str) -> Column:
    """From an array of objects as we export them, or from strings that are each one's `member`."""
    kind = model.SCHEMAS["posts"].field(field).type.value_type
    objects = path.where(path.items().nth(0).exists()).items()
    others = {"handle": ("username", "screen_name"), "url": ("expanded_url",)}
    members = {x.name: objects.any(*others.get(x.name, ()), x.name).text() for x in kind}

    def wrap(lists: pa.Array) -> pa.Array:
        items = pc.utf8_ltrim(lists.values, "@")
        arrays = [items if x.name == member else pa.nulls(len(items), pa.string()) for x in kind]
        wrapped = pa.StructArray.from_arrays(arrays, fields=list(kind))
        wrapped = to_lists(list_offsets(lists), wrapped, to_numpy(lists.is_valid()))
        return values.with_items(wrapped, np.diff(list_offsets(items)) > 0)

    return values.either(
        objects.collect(struct(**members)), apply(wrap, _strings(path, separators))
    )


def _platform(record: Path) -> Column:
    def choose(named: pa.Array, tweets: np.ndarray) -> pa.Array:
        guessed = strings([UNKNOWN_PLATFORM, "twitter"]).take(to_arrow(tweets.astype(np.int8)))
        return pc.coalesce(pc.utf8_lower(named), guessed)

    return apply(choose, record["platform"].text(), record.has(*TWEET_ID_NAMES))


def _url(at: dict[str, Path], id: Column, is_permalink: Test) -> Column:
    """A column called `url` may hold any link. The post's own has its id as a step."""

    def has_id(_: Tape, urls: pa.Array, ids: pa.Array) -> np.ndarray:
        steps = pc.split_pattern_regex(urls, "[/?&=#]")
        owners = pc.list_parent_indices(steps)
        found = np.zeros(len(urls), bool)
        found[to_numpy(owners)[to_numpy(pc.equal(steps.flatten(), ids.take(owners)))]] = True
        telling = np.diff(list_offsets(ids)) >= SHORTEST_ID_IN_URL
        return (found & telling) | to_numpy(pc.equal(urls, ids))

    url = values.absolute(at["url"].text())
    named = values.only(url, is_permalink)
    unsure = values.only(url, ~is_permalink)
    found = values.only(unsure, Test(has_id, unsure, id))
    return values.either(named, values.absolute(at["permalink"].text()), found)


def _media(at: dict[str, Path]) -> Column:
    """A column called `media` may name a newspaper, so only objects and addresses count."""
    each = at["media"].items()
    url = each.any("url", "media_url_https", "preview_image_url")
    return media.first_filled(
        each.collect(media.medium(each["type"].text(), url.text())),
        media.from_signs(_strings(at["media"], LINK_SEPARATORS)),
        media.from_signs(_strings(at["media_keys"])),
    )


def _as_tweets(columns: dict[str, Column], is_tweet: Test) -> dict[str, Column]:
    """What X's own formats would give for the rows that are tweets."""
    id, original, quoted = (
        values.only(columns[x], is_tweet) for x in ("id", "repost_of_id", "quote_of_id")
    )
    built = tweets.permalink(columns["author_handle"], values.whole_number(id))
    linked = tweets.linked_media(columns["links"], id, original)
    return {
        "url": values.either(columns["url"], built),
        "links": tweets.typed_links(columns["links"], id, original, quoted),
        "media": media.first_filled(columns["media"], linked),
    }


def _post_tables(record: Path, hints: Hints) -> Iterator[Table]:
    at = {field: _named(record, field, hints) for field in NAMES}
    fields = model.SCHEMAS["posts"].names[1:]
    columns = {name: _id(at[name]) for name in fields if model.is_id(name)}
    columns |= {name: _handle(at[name]) for name in fields if name.endswith("_handle")}
    handle, history = columns["author_handle"], at["edit_history_tweet_ids"]
    typed = record.member(TYPED).exists() | _is_export(record)
    text = values.either(at["text"].where(typed).text(), values.plain(at["text"].where(~typed)))
    marked = at["tags"].exists() | at["mentions"].exists() | at["links"].exists()
    references = at["references"].items()
    for field, relation in REFERENCES.items():
        at[field] |= references.first(references["id"].where(references["type"].equals(relation)))
        columns[field] = _id(at[field])
    repost, reply, quote = (
        at[f"{x}_id"].exists() & ~at[f"{x}_id"].equals("")
        for x in ("repost_of", "reply_to", "quote_of")
    )
    named_kind = values.only(
        at["kind"].text(), values.any_of(*map(at["kind"].equals, values.KINDS))
    )
    box, protected = at["place_box"].elements(), at["author_protected"]
    platform, created_at = _platform(record), any_time(at["created_at"], hints.date_format)
    columns |= _identity(
        record,
        _id(at["id"]),
        platform=platform,
        author_id=_id(at["author_id"], quiet=True),
        author_handle=handle,
        created_at=any_time(at["created_at"], hints.date_format, quiet=True),
        spelled_time=at["created_at"].where(~at["created_at"].begins("{")).text(),
        text=text,
    )
    seen_at, edited_at, revised_at = (
        any_time(x, hints.date_format, quiet=True)
        for x in (
            at["seen_at"],
            at["edited_at"],
            tweets.edit_time(history, columns["id"], at["created_at"]),
        )
    )
    is_permalink = record.exists() if "url" in dict(hints.column) else _is_export(record)
    columns |= {
        "created_at": created_at,
        "kind": values.either(named_kind, values.kind(repost=repost, reply=reply, quote=quote)),
        "text": text,
        "bare_text": values.only(text, ~marked),
        "langs": _strings(at["langs"]),
        "tags": _strings(at["tags"]),
        "mentions": _structs(at["mentions"], "mentions", "handle", "[,;|]"),
        "links": _structs(at["links"], "links", "url", LINK_SEPARATORS),
        "lon": _labelled(at["lon"] | at["point"][0], at["lon"].places[-1]).number(),
        "lat": _labelled(at["lat"] | at["point"][1], at["lat"].places[-1]).number(),
        "place_box": box.collect(box.number()),
        "public": values.either(
            at["public"].flag(),
            is_public(at["visibility"]),
            values.truth(~protected.begins("true"), protected.exists()),
        ),
        "url": _url(at, columns["id"], is_permalink),
        "media": _media(at),
        "edited_at": values.either(edited_at, revised_at),
        "seen_at": seen_at,
        "api_text": at["text"].text(),
        "api_source": at["client"].text(),
    }
    is_tweet = values.contains(platform, f"^{tweets.PLATFORM}$") & ~_is_export(record)
    columns |= _as_tweets(columns, is_tweet)
    yield posts(platform, record, **{x: at[x] for x in fields if x not in columns}, **columns)
    yield tweets.version_table(history)
    details = (x for x in model.SCHEMAS["accounts"].names if f"author_{x}" in at)
    about: dict[str, Value] = {x: at[f"author_{x}"] for x in details}
    about |= {"id": columns["author_id"], "handle": handle}
    about["created_at"] = at["author_created_at"].time(quiet=True)
    yield accounts(platform, at["author_id"], **about, seen_at=values.either(seen_at, created_at))


def _is_export(record: Path) -> Test:
    return record.has("platform") & record.has("kind")


def _is_edge(record: Path) -> Test:
    return _is_export(record) & ~record.has("id") & record.has("source_id", "target_id", "count")


def _is_account(record: Path) -> Test:
    return record.has("platform") & ~record.has("kind", "text") & record.has("handle", "seen_at")


def tables(record: Path, hints: Hints) -> Iterator[Reading]:
    # A blank row, or a row of totals, says neither what nor when nor who.
    filled = values.any_of(_is_export(record), *(_named(record, x, hints).exists() for x in SIGNS))
    other = _is_edge(record) | _is_account(record) | is_direct_message(record)
    yield from _post_tables(record.keep(filled & ~other), hints)
    account = record.keep(_is_account(record))
    about: dict[str, Value] = {x: account[x] for x in model.SCHEMAS["accounts"].names[1:]}
    about["handle"] = _handle(account["handle"].where(~account["handle"].equals("")))
    yield accounts(_platform(account), account, **about)
    # The other kinds of edge are made from posts, which their rows do not hold.
    edge = record.keep(
        _is_edge(record) & values.any_of(*map(record["kind"].equals, ("follows", "likes")))
    )
    ends: dict[str, Value] = {x: edge[x] for x in model.SCHEMAS["edges"].names[1:]}
    unowned = ~edge.has("source_id") | (edge["kind"].equals("follows") & ~edge.has("target_id"))
    ends["source_id"] = values.counted(edge["source_id"].where(~unowned).text(), unowned, UNOWNED)
    yield edges(_platform(edge), edge, **ends)


def has_column(record: Path, name: str) -> Test:
    """A table's row has every column that the user named, or the table has been refused."""
    return (record.member(name) | record[name] | record.member(ROW)).exists()


def _has_named_columns(record: Path, hints: Hints) -> Test:
    return functools.reduce(Test.__and__, (has_column(record, name) for _, name in hints.column))


def with_named_columns(table: Table, hints: Hints) -> Table:
    """A platform's posts keep their identity and privacy, and take the fields that were named."""
    if table.name != "posts" or not hints.column or FINGERPRINT in table.columns:
        return table
    named, columns = next(_post_tables(table.rows, hints)), dict(table.columns)
    if "text" in dict(hints.column):
        columns.pop("bare_links", None)
    for field, name in hints.column:
        for key in (field, "bare_text") if field == "text" and "bare_text" in columns else (field,):
            if given := decoded(named, key):
                given, own = values.only(given, has_column(table.rows, name)), decoded(table, key)
                columns[key] = apply(_given_or_own, given, own) if own else given
    return table._replace(columns=columns)


def _given_or_own(given: pa.Array, own: pa.Array) -> pa.Array:
    return pc.coalesce(given, own.cast(given.type))


def claims_first(record: Path, hints: Hints) -> Test:
    """Our own records, and those of no sure platform with every column that the user has named."""
    ours = record.member(ROW).exists() | _is_edge(record) | _is_account(record)
    ours |= _is_export(record) & record.has("id")
    if not hints.column:
        return ours
    is_sure = record.has(*(key for dialect in registered()[0] for key in dialect.sure_keys))
    return ours | (_has_named_columns(record, hints) & ~is_sure)


def claims_last(record: Path, hints: Hints) -> Test:
    id, text, *others = (_named(record, field, hints).exists() for field in ("id", *SIGNS))
    textless = id & values.any_of(*others[1:]) & ~record.has("followers_count", "followers")
    usual = (text & values.any_of(id, *others)) | textless
    return usual | _has_named_columns(record, hints) if hints.column else usual


FIRST_DIALECT = Dialect(claims_first, tables, rank=10)
LAST_DIALECT = Dialect(claims_last, tables, rank=90)
