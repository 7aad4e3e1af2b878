"""What format a document is in, from its first bytes."""

import codecs
import json
import re
from typing import Any, NamedTuple

import numpy as np

from postcrunch.dialects import FileFormat, Hints, chat_exports
from postcrunch.dialects.base import TableFormat, registered
from postcrunch.dialects.direct_messages import UNTIED, may_be_direct
from postcrunch.dialects.tables import sample
from postcrunch.dialects.tables.binding import Binding
from postcrunch.dialects.tables.guessing import bind, bind_doubted
from postcrunch.dialects.tables.sample import Sample
from postcrunch.dialects.twitter_v2 import PAGE_DIALECT, is_empty_page
from postcrunch.engine.dispatch import Dispatcher
from postcrunch.engine.extraction import extractor
from postcrunch.engine.projection import Projection
from postcrunch.errors import NOT_UTF8
from postcrunch.native import Bools, Int32s
from postcrunch.scan import RECORD, Tape
from postcrunch.scan.syntax import ENCODED
from postcrunch.scan.tape import TEXT_KEYS
from postcrunch.sources.chunks import Chunk

_EMPTY_PAGE = is_empty_page(RECORD)
_ENCODED = "|".join(map(re.escape, ENCODED)).encode()
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?[\s\x1e]*(?:[\[{]|%b)" % _ENCODED)
_ARRAY_OF_OBJECTS = re.compile(rb'"([^"\\]{1,64})"\s*:\s*\[\s*(?:\{|%b)' % _ENCODED)
_CHAT_LINE = re.compile(rb"\W{0,8}\d+[./]\d+[./]\d+,? \d+:\d\d[^\n]{0,16}(?: -|\]) ")  # WhatsApp


class Json(NamedTuple):
    indent: int  # of its records, for guessing where one starts
    envelope: str | None = None  # an unusual key that holds them
    binding: Binding | None = None  # for those that are a table's rows


class Unknown(NamedTuple):
    seen: str


Format = Json | FileFormat | TableFormat
EMPTY = Unknown("is empty")


def opens_like_json(head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _sample_of(tape: Tape, records: Int32s) -> Sample:
    def parsed(start: int, end: int) -> Any:
        try:
            return json.loads(tape.data[start:end].tobytes(), strict=False)
        except (ValueError, RecursionError):
            return None

    first = records[: sample.ROWS]
    return Sample.of_records(map(parsed, tape.positions(first), tape.ends(first)))


def keys_of(head: bytes, whole: bool, layout: Json, projection: Projection) -> list[str]:
    """Of the first records."""
    probe = _Probe(head, whole, projection, layout.envelope)
    return _sample_of(probe.tape, probe.records).names


def _binding(tape: Tape, dispatcher: Dispatcher, hints: Hints) -> Binding | None:
    free, doubted = dispatcher.unsettled(tape)
    both = np.sort(np.concatenate([doubted, free]))
    is_table = len(doubted) and len(both) > 0.9 * len(tape[RECORD])  # its rows are all alike
    if is_table and (found := bind_doubted(_sample_of(tape, both), hints)):
        return found
    return bind(_sample_of(tape, free), hints) if len(free) else None


class _Probe:
    def __init__(
        self, head: bytes, whole: bool, projection: Projection, envelope: str | None
    ) -> None:
        data, binding = np.frombuffer(head, np.uint8), None
        while True:
            self._dispatcher = dispatcher = extractor(projection, envelope, binding).dispatcher
            tape = Tape(data, dispatcher.usual_keys)
            self.layout = Json(tape.walk(final=whole).indent, envelope, binding)
            self.tape = dispatcher.told(tape)
            if binding or not (binding := _binding(self.tape, dispatcher, projection.hints)):
                break
        self.records = self.tape[RECORD]
        self.known = bool(len(dispatcher.known(self.tape)))
        if self.known:
            dispatcher.meet(self.tape)

    def refusal(self) -> Unknown | None:
        """For a tape with no known record."""
        cause = self._dispatcher.refusal(self.tape)
        return Unknown(f"holds {cause}") if cause else None


def identify(head: bytes, whole: bool, projection: Projection) -> Format | Unknown:
    """`whole` says that nothing follows the head."""
    if not head.removeprefix(b"\xef\xbb\xbf").strip():
        return EMPTY if whole else Json(0)
    likely = opens_like_json(head)
    if likely and chat_exports.matches(head, projection.hints):
        return chat_exports.FORMAT  # before the probe, which would find its messages
    formats = (x for x in registered()[1] if x.matches(head, projection.hints))
    if not likely and (found := next(formats, None)):
        return found
    probe = _Probe(head, whole, projection, None)
    if probe.known and _follows_other_posts(head, probe):
        return Unknown("has two lists of posts in one object: give each a file or a line")
    if probe.known:
        # Someone's own wrapper may have kept the `errors` or `meta` of the pages in it.
        may_wrap = probe.tape[_EMPTY_PAGE][0]
        return (_in_envelope(head, whole, projection) if may_wrap else None) or probe.layout
    if likely and len(probe.records):  # JSON is no table, however many commas its lines have
        formats = (x for x in formats if isinstance(x, FileFormat))
    if other := probe.refusal() or _in_envelope(head, whole, projection) or next(formats, None):
        return other
    if probe.tape.bad_values[UNTIED]:
        return Unknown(
            "holds Telegram messages without their chat's type, so they may be direct messages. "
            "Give the export's own result.json"
        )
    if likely and not len(probe.records):
        return probe.layout  # no record at all, or none that is whole: reading will say which
    return Unknown(f"is in no known format: {_describe(head, probe, projection)}")


def plainly_known(bundle: Chunk, dispatcher: Dispatcher) -> Bools:
    """Which of a bundle's documents hold a platform's records, and need no closer look."""
    bundle.tape = tape = dispatcher.fitted(bundle.tape)
    known, record_starts = np.zeros(len(bundle.pieces), bool), dispatcher.known(tape)
    known[np.searchsorted(bundle.starts, record_starts, "right") - 1] = True
    known[_may_hide_posts(bundle, dispatcher, record_starts)] = False
    unsettled = tape.positions(np.concatenate(dispatcher.unsettled(tape)))
    known[np.searchsorted(bundle.starts, unsettled, "right") - 1] = False
    return known


def _may_hide_posts(bundle: Chunk, dispatcher: Dispatcher, known_starts: Int32s) -> list[int]:
    """The documents that need identifying: an empty page, or a list before the first record."""
    tape, starts = bundle.tape, np.sort(known_starts)
    has_pages = any(route.dialect is PAGE_DIALECT for route in dispatcher.on(tape))
    empty = tape.positions(tape[RECORD][tape[_EMPTY_PAGE]]) if has_pages else starts[:0]
    owners, firsts = np.unique(np.searchsorted(bundle.starts, starts, "right") - 1, True)
    offsets = starts[firsts] - np.asarray(bundle.starts)[owners]
    wrapped = zip(owners[offsets > 1].tolist(), offsets[offsets > 1].tolist(), strict=True)
    after_a_list = [x for x, offset in wrapped if b"]" in bytes(bundle.pieces[x].data[:offset])]
    return after_a_list + (np.searchsorted(bundle.starts, empty, "right") - 1).tolist()


def _follows_other_posts(head: bytes, probe: _Probe) -> bool:
    """Whether the envelope of the first record has a list of posts before that record's own."""
    try:
        wrapper = json.loads(head[: probe.tape.positions(probe.records[:1])[0]] + b"]}")
        lists = [x for key, x in wrapper.items() if isinstance(x, list) and key != "@context"]
    except (ValueError, AttributeError):
        return False
    return any(isinstance(x, dict) and TEXT_KEYS & x.keys() for items in lists for x in items)


def _in_envelope(head: bytes, whole: bool, projection: Projection) -> Json | Unknown | None:
    """Records in an array under any key, unless a dialect knows that very key as its own."""
    keys = dict.fromkeys(key.decode(errors="replace") for key in _ARRAY_OF_OBJECTS.findall(head))
    for key in list(keys)[:4]:
        probe = _Probe(head, whole, projection, key)
        if probe.known:
            shortened = head[: probe.tape.ends(probe.records[:1])[0]] + b"]}"
            return Json(0) if _Probe(shortened, True, projection, None).known else probe.layout
        if refusal := probe.refusal():
            return refusal
    return None


def _describe(head: bytes, probe: _Probe, projection: Projection) -> str:
    advice = "If it holds posts, name their columns, as in --column text=NAME"
    if named := ", ".join(name for _, name in projection.hints.column):
        advice = f"No record has all that --column names: {named}"
    if len(probe.records) and opens_like_json(head):
        try:
            record = json.loads(probe.tape[RECORD.raw()][0].as_py() or "")
            record = json.loads(record) if isinstance(record, str) else record
            keys = ", ".join(key[:40] for key in list(record.keys())[:12])
            return f"it is JSON with {f'the keys {keys}' if keys else 'no keys'}. {advice}"
        except (ValueError, AttributeError):
            pass
    if may_be_direct(head) or _CHAT_LINE.match(head):
        return "it may hold direct messages, which are never read"
    start = head[:120].lstrip().splitlines()[0] if head[:120].strip() else b""
    if b"\0" in head[:1024]:
        return f"it is binary, and starts {start[:16]!r}"
    if not projection.hints.named and re.search(rb"[,;\t|]", start):
        advice += ", or with --columns id,-,text if it has no header"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)  # it may end inside a character
    except UnicodeDecodeError:
        advice = f"It is {NOT_UTF8}"
    return f"it starts {start.decode(errors='replace')!r}. {advice}"
