"""Text in any encoding, as UTF-8."""

import codecs
import json
import re
from collections.abc import Callable

from postcrunch.errors import InputError
from postcrunch.sources.streams import Blocks, Stream

# A byte order mark, or Parquet's magic, says more of one file than an option says of all.
_SELF_DESCRIBED = codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE, b"PAR1"
_SURROGATE = re.compile("[\ud800-\udfff]")
_MARK = "postcrunch-mark"  # unlike U+FFFD, a surrogate is in no sound text, so it can be counted


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udfff" * (error.end - error.start), error.end


codecs.register_error(_MARK, _mark)


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name, _MARK)
        codecs.getincrementaldecoder(name)
    except (LookupError, ValueError):
        raise InputError(
            f'--encoding: "{name}" is no text encoding, such as cp1252, shift_jis or gb18030'
        ) from None


def _applies(encoding: str | None, head: bytes) -> bool:
    return bool(encoding) and not head.startswith(_SELF_DESCRIBED)


def is_transcoded(head: bytes, encoding: str | None) -> bool:
    return _applies(encoding, head) or not json.detect_encoding(head).startswith("utf-8")


def as_utf8(
    stream: Stream, encoding: str | None = None, lose: Callable[[str], None] = lambda _: None
) -> Stream:
    """The same stream, unless it is UTF-16 or the user has named its `encoding`."""
    if not is_transcoded(stream.head, encoding):
        return stream
    if encoding and _applies(encoding, stream.head):
        return Stream(_decoded(stream.blocks(), encoding, lose))
    texts = codecs.iterdecode(stream.blocks(), json.detect_encoding(stream.head), "replace")
    return Stream(text.encode() for text in texts)


def _decoded(blocks: Blocks, encoding: str, lose: Callable[[str], None]) -> Blocks:
    bad, line = 0, 1  # the line of the first bad byte
    try:
        for text in codecs.iterdecode(blocks, encoding, _MARK):
            if not bad:
                first = _SURROGATE.search(text)
                line += text.count("\n", 0, first.start() if first else None)
                if not first:
                    yield text.encode()
                    continue
            text, count = _SURROGATE.subn("\ufffd", text)
            bad += count
            yield text.encode()
    except UnicodeError as error:  # a codec may give up without asking its handler
        lose(f"cannot be read as {encoding} ({error}): check --encoding")
    if bad:
        count_of = "1 byte that is" if bad == 1 else f"{bad:,} bytes that are"
        lose(f"has {count_of} not {encoding}, from line {line:,}, read as U+FFFD: check --encoding")
