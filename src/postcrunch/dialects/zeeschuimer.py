"""Zeeschuimer's captures: a platform's own object under `data`, beside how it was collected."""

import re
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects.base import Dialect, Reading
from postcrunch.scan import Path
from postcrunch.text.markup import rewrite_where

COLLECTED = "timestamp_collected"
SIGN, REQUEST = "source_platform", "source_url"  # the request can hold the collector's tokens
_REQUEST = re.compile(rb'(source_url\\*"\s*:\s*\\*")(?:[^"\\\n]|\\+[^"\\])*')


def captures(source: str, tables: Callable[[Path, Path], Iterable[Reading]]) -> Dialect:
    """`source` is how the platform's name starts. `tables` takes the object, and when it was seen.

    They rank before X's responses, which are any record with an object under `data`.
    """
    return Dialect(
        lambda record, _: record[SIGN].begins(f'"{source}') & record["data"].begins("{"),
        lambda record, _: tables(record["data"], record[COLLECTED]),
        rank=83,
        sure_keys=("source_platform_url",),
    )


def without_request(raw: bytes) -> bytes:
    """For a record's bytes, whole or damaged, that are to be shown or stored."""
    is_capture = SIGN.encode() in raw or b"user_agent" in raw
    return _REQUEST.sub(rb"\1", raw) if is_capture else raw


def without_requests(raws: pa.Array) -> pa.Array:
    """The same for many whole records."""
    pattern, is_capture = _REQUEST.pattern.decode(), pc.match_substring_regex(raws, SIGN)
    return rewrite_where(raws, is_capture, lambda x: pc.replace_substring_regex(x, pattern, r"\1"))
