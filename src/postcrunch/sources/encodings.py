"""Text in any encoding, as UTF-8."""

import codecs
import json
from collections.abc import Callable

from postcrunch.errors import InputError
from postcrunch.sources.streams import Blocks, Stream

# A byte order mark, or Parquet's magic, says more of one file than an option says of all.
_SELF_DESCRIBED = codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE, b"PAR1"


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs such as base64
    except (LookupError, ValueError):
        raise InputError(
            f'--encoding: "{name}" is no text encoding, such as cp1252, shift_jis or gb18030'
        ) from None


def is_transcoded(head: bytes, encoding: str | None) -> bool:
    is_named = bool(encoding) and not head.startswith(_SELF_DESCRIBED)
    return is_named or not json.detect_encoding(head).startswith("utf-8")


def as_utf8(
    stream: Stream, encoding: str | None = None, fail: Callable[[str], None] = lambda _: None
) -> Stream:
    """The same stream, unless it is UTF-16 or the user has named its `encoding`."""
    if not is_transcoded(stream.head, encoding):
        return stream
    if encoding and not stream.head.startswith(_SELF_DESCRIBED):
        return Stream(_decoded(stream.blocks(), encoding, fail))
    texts = codecs.iterdecode(stream.blocks(), json.detect_encoding(stream.head), "replace")
    return Stream(text.encode() for text in texts)


def _decoded(blocks: Blocks, encoding: str, fail: Callable[[str], None]) -> Blocks:
    """A byte that the encoding lacks stays what it was, and costs what it costs in UTF-8."""
    try:
        for text in codecs.iterdecode(blocks, encoding, "surrogateescape"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError as error:
        fail(f"cannot be read as {encoding} ({error}): check --encoding")
