"""Keyed hashes in the place of ids and handles, wherever in an answer they stand."""

import base64
import functools
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.errors import InputError
from postcrunch.native.arrays import list_offsets, strings, to_lists, to_numpy
from postcrunch.output import Answer

MIN_KEY_BYTES = 16
NAMES = frozenset({"handle", "author_handle", "person"})
PROSE = frozenset({"text", "title", "url", "topic", "word", "words"})
PROFILE = frozenset({"name", "description", "location", "url"})  # each gives its account away

# On these hosts a path names an account or a post, or redirects to one.
_SOCIAL = (
    r"(?:[\w-]+\.)*(?:(?:fx|vx)?twitter\.com|x\.com|t\.co|twimg\.com|bsky\.app|threads\.(?:net|com)"
    r"|instagram\.com|facebook\.com|tiktok\.com|pinboard\.in|del\.icio\.us|nitter\.net)"
)
_ROUTES = "i web status statuses profile post posts photo video users user intent lists hashtag"
_ROUTE_WORDS = frozenset(_ROUTES.split())
_HANDLE = r"\w+(?:[.-]\w+)*"
_IN_URL = r'(?u:[^\s<>"])'  # a space of any script ends a link
_SOCIAL_LINK = re.compile(
    rf"""(?P<social>(?<![\w.@-])(?:https?://)?{_SOCIAL}|at:/)(?P<path>/{_IN_URL}*[\w/])""",
    re.IGNORECASE | re.ASCII,
)
_IN_TEXT = re.compile(
    rf"""{_SOCIAL_LINK.pattern}
    | (?P<link>https?://{_IN_URL}+)
    | (?P<did>\bdid:[a-z]+:[\w.:%-]*\w)
    | (?P<at>(?:\bRT)?[@＠])(?P<handle>{_HANDLE}(?:@{_HANDLE})?)
    | (?P<mail>(?<![\w.+-])[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_ENCODED_LINK = re.compile(r"https?(?::|%3A)%2F%2F[^&#]+", re.IGNORECASE)
# Any host may be a Mastodon server, and any page may credit an account in its query.
_IN_LINK = re.compile(
    r"""((?<![a-z0-9])[@＠]|/%40|/users?/|/u/|/~
    |[?&](?:via|screen_name|user|user_id|username|author)=)([\w.@-]+)
    (?:(/(?:statuses/)?)(\d{6,}))?""",
    re.VERBOSE | re.IGNORECASE,
)


def read_key(path: str | os.PathLike[str] | None) -> bytes:
    """With no file, a key that nobody keeps."""
    if path is None:
        return os.urandom(32)
    try:
        key = Path(path).read_bytes().strip()
    except OSError as error:
        raise InputError(f"cannot read the key file {path}: {error.strerror}") from error
    if len(key) < MIN_KEY_BYTES:
        raise InputError(f"{path} is too short for a key: it needs {MIN_KEY_BYTES} random bytes")
    return key


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        self._key = hashlib.blake2b(key).digest()
        self.name = functools.lru_cache(1 << 16)(self._name)

    def _name(self, name: str) -> str:
        """Fifteen letters and digits, so that it is still a valid handle."""
        folded = name.casefold().encode(errors="replace")
        digest = hashlib.blake2b(folded, key=self._key, digest_size=10).digest()
        return "p" + base64.b32encode(digest).decode().lower()[:14]

    def text(self, text: str) -> str:
        return _IN_TEXT.sub(self._in_text, text)

    def _in_text(self, found: re.Match[str]) -> str:
        if found["social"]:
            path = re.split(r"[?#](?!!)", found["path"])[0]
            return found["social"] + re.sub(r"[^/@#!]+", self._in_path, path)
        if found["link"]:
            return _ENCODED_LINK.sub(self._in_query, self._link(found["link"]))
        return (found["at"] or "") + self.name(found["handle"] or found[0])

    def _link(self, link: str) -> str:
        """An archive's or a redirect's address may hold another."""
        return _IN_LINK.sub(self._in_link, _SOCIAL_LINK.sub(self._in_text, link))

    def _in_query(self, found: re.Match[str]) -> str:
        inner = unquote(found[0])
        disguised = self._link(inner)
        return found[0] if disguised == inner else quote(disguised, safe="")

    def _in_path(self, step: re.Match[str]) -> str:
        return step[0] if step[0] in _ROUTE_WORDS else self.name(step[0])

    def _in_link(self, found: re.Match[str]) -> str:
        post = found[3] + self.name(found[4]) if found[4] else ""
        return found[1] + self.name(found[2]) + post

    def _names(self, names: str) -> str:
        """The report of a brand lists its handles."""
        return ", ".join(map(self.name, names.split(", ")))

    def column(self, name: str, values: pa.Array) -> pa.Array:
        if pa.types.is_list(values.type):
            offsets, valid = list_offsets(values), to_numpy(values.is_valid())
            items = values.values.slice(offsets[0], offsets[-1] - offsets[0])
            return to_lists(offsets - offsets[0], self.column(name, items), valid).cast(values.type)
        if pa.types.is_struct(values.type):
            fields = list(values.type)
            members = [self.column(x.name, pc.struct_field(values, x.name)) for x in fields]
            return pa.StructArray.from_arrays(members, fields=fields, mask=values.is_null())
        if model.is_id(name) or name in NAMES:
            return _each_distinct(values, self._names)
        return _each_distinct(values, self.text) if name in PROSE else values

    def answer(self, answer: Answer) -> Answer:
        schema, dropped = answer.rows.schema, PROFILE if answer.name == "accounts" else ()

        def disguise(batch: pa.RecordBatch) -> pa.RecordBatch:
            columns = [
                pa.nulls(len(batch), x.type) if x.name in dropped else self.column(x.name, values)
                for x, values in zip(schema, batch.columns, strict=True)
            ]
            return pa.RecordBatch.from_arrays(columns, schema=schema)

        if (labels := answer.labels) is not None:
            for at in (1, 2):  # the id and the handle
                names = _each_distinct(labels[at].combine_chunks(), self.name)
                labels = labels.set_column(at, labels.field(at), names)
        rows = pa.RecordBatchReader.from_batches(schema, map(disguise, answer.rows))
        return answer._replace(rows=rows, labels=labels)


def _each_distinct(values: pa.Array, change: Callable[[str], str]) -> pa.Array:
    coded = values.cast(model.TEXT).dictionary_encode()
    return strings(map(change, coded.dictionary.to_pylist())).take(coded.indices).cast(values.type)
