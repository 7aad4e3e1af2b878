"""Entries to the documents inside them, through any nesting of archives, compression and tables."""

import functools
import io
import itertools
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from postcrunch.errors import InputError
from postcrunch.sources import files, frames, indexes
from postcrunch.sources.codecs import BZIP2, Codec, codec_of
from postcrunch.sources.encodings import as_utf8, is_transcoded
from postcrunch.sources.entries import SCRIPT, Entry, is_ignored
from postcrunch.sources.indexes import is_tar, is_zip
from postcrunch.sources.members import in_turn, side_by_side
from postcrunch.sources.stamps import Stamp, changed
from postcrunch.sources.streams import Block, Blocks, Stream, Views
from postcrunch.sources.threads import ALONE, Share

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

MAX_NESTING = 8
MAX_HELD_BYTES = 512 << 20  # of a zip inside a stream, and of the scripts in a streamed archive
MAX_SIBLING_BYTES = 64 << 20
SMALL_BZIP2_BYTES = 24 << 10  # not worth cutting into blocks
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # starts an .xls file, and an encrypted .xlsx
# The name of a zip's first member, if the zip is a workbook or the like.
_OFFICE_PART = re.compile(rb"\[Content_Types]\.xml|(?:xl|_rels|docProps)/|mimetypeapplication/vnd")

Sibling = Callable[[str], bytes]  # the start of a file beside this one, or b""


class Document(NamedTuple):
    name: str
    stream: Stream  # UTF-8
    named: bool
    sibling: Sibling = lambda _: b""
    path: str | None = None  # if the document is a whole file, as it stands
    stamp: Stamp | None = None  # of that file


def is_plain(head: bytes, encoding: str | None) -> bool:
    """Whether a file's own bytes are its document, so that it can be entered at an offset."""
    packed = is_zip(head) or is_tar(head) or codec_of(head) or head.startswith(COMPOUND)
    return not (packed or is_transcoded(head, encoding) or frames.orient_of(head))


class Opener:
    """Opens one task's entries. `advance` hears of bytes read, and `lose` of bytes lost.

    `unknown` says what a stream is if it is in no known format, to judge a workbook by its sheets.
    """

    def __init__(
        self,
        advance: Callable[[int], None],
        lose: Callable[[str], None],
        encoding: str | None = None,
        unknown: Callable[[Stream], str | None] = lambda _: None,
        share: Share = ALONE,
    ) -> None:
        self._advance, self._lose, self._share = advance, lose, share
        self._encoding, self._unknown = encoding, unknown

    def documents(self, entry: Entry) -> Iterator[Document]:
        try:
            if entry.number is None:
                yield from self._unpack(self._document(entry), 0)
            elif archive := indexes.zip_at(entry.path, entry.stamp):
                member = archive.infolist()[entry.number]
                yield from self._zip_member(archive, member, entry.path, 1)
                self._advance(entry.size or 0)
            else:
                raise changed(entry.path, "changed")
        except OSError as error:
            raise InputError(f"{entry.name}: {error.strerror or error}") from error

    def whole(self, entry: Entry, content: Block) -> Document:
        """Of an entry whose content has been read, and needs no unpacking."""
        return Document(entry.name, Stream([content]), entry.named, _siblings_of(entry))

    def _document(self, entry: Entry) -> Document:
        stream = Stream(entry.opened or self._blocks(entry))
        # What has been fetched whole is not fetched again.
        is_file = entry.size and not entry.member and not entry.opened
        where = entry.path if is_file else None, entry.stamp
        return Document(entry.name, stream, entry.named, _siblings_of(entry), *where)

    def _blocks(self, entry: Entry) -> Views:
        witness = entry.witness or (lambda _: None)
        for block in files.blocks_of(entry, self._share.window):
            self._advance(len(block))
            witness(block)
            yield block
        witness(b"")

    def _unpack(self, document: Document, depth: int) -> Iterator[Document]:
        name, stream = document.name, document.stream
        if depth > MAX_NESTING:
            raise InputError(f"{name}: containers are nested more than {MAX_NESTING} deep")
        if codec := codec_of(stream.head):
            blocks = self._decompressed(stream, codec, lambda why: self._lose(f"{name} {why}"))
            yield from self._unpack(document._replace(stream=Stream(blocks), path=None), depth + 1)
        elif is_tar(stream.head):
            yield from self._in_sequence(stream, name, depth + 1)
        elif is_zip(stream.head):
            yield from self._zip(document, depth + 1)
        elif stream.head.startswith(COMPOUND):
            yield from self._workbook(document, is_zipped=False)
        else:
            yield from self._text(document)

    def _decompressed(self, stream: Stream, codec: Codec, lose: Callable[[str], None]) -> Views:
        if codec is BZIP2 and len(stream.head) > SMALL_BZIP2_BYTES:
            from postcrunch.sources import bzip2

            return bzip2.unpacked(stream.blocks(), lose, self._share)
        if codec.at_once:
            return side_by_side(stream.views(), codec, lose, self._share)
        return in_turn(stream.views(), codec, lose)

    def _fail(self, document: Document, message: str) -> None:
        """For a fault that costs the rest of a document."""
        if document.named:
            raise InputError(message)
        self._lose(message)

    def _text(self, document: Document) -> Iterator[Document]:
        name, encoding, beside = document.name, self._encoding, document.sibling
        fail = lambda why: self._fail(document, f"{name} {why}")  # noqa: E731
        stream = as_utf8(document.stream, encoding, fail)
        if encoding:  # a sibling's bad bytes are told of when it is read for itself
            sibling = lambda x: as_utf8(Stream([beside(x)]), encoding).readall()  # noqa: E731
            document = document._replace(sibling=sibling)
        if orient := frames.orient_of(stream.head):
            held = _start_of(stream.blocks(), frames.MAX_FRAME_BYTES)
            if not (stream := Stream(frames.lines_of(held, orient, fail))).head:
                return
        yield document if stream is document.stream else document._replace(stream=stream, path=None)

    def _workbook(self, document: Document, is_zipped: bool) -> Iterator[Document]:
        """One that is no zip is a compound file."""
        from postcrunch.sources import workbooks

        name, data = document.name, _start_of(document.stream.blocks(), workbooks.MAX_BYTES)
        if not is_zipped and not workbooks.is_old_or_encrypted(data):
            yield document._replace(stream=Stream([data]), path=None)  # to be named as unknown
            return
        if why := workbooks.refusal(data, is_zipped):
            self._fail(document, f"{name} {why}")
            return
        faults: list[str] = []
        has_posts, seen = False, []
        for sheet, stream in workbooks.sheets(data, name, faults.append):
            if document.named and not has_posts:
                seen.append(f"{sheet} {(unknown := self._unknown(stream))}")
                has_posts = not unknown
            yield Document(sheet, stream, named=False)
        if document.named and not has_posts:
            cause = seen[0] if seen else "it is empty"
            raise InputError(faults[0] if faults else f"{name} has no sheet of posts: {cause}")
        for fault in faults:
            self._lose(fault)

    def _zip(self, document: Document, depth: int) -> Iterator[Document]:
        """By its index, which is at its end, if that can be had."""
        name, blocks = document.name, document.stream.blocks()
        if document.path and not document.stream.is_short:
            archive = indexes.zip_at(document.path, document.stamp)
        else:
            held = _start_of(blocks, MAX_HELD_BYTES)
            archive = indexes.zip_in(io.BytesIO(held)) if len(held) <= MAX_HELD_BYTES else None
            blocks = itertools.chain([held], blocks)
        if not archive and _OFFICE_PART.match(document.stream.head, 30):
            self._fail(document, f"{name} is an office file that is cut short or damaged")
        elif not archive:
            yield from self._in_sequence(Stream(blocks), name, depth)
        elif indexes.is_workbook(archive):
            yield from self._workbook(document._replace(stream=Stream(blocks)), is_zipped=True)
        else:
            for _, member in indexes.wanted(archive):
                yield from self._zip_member(archive, member, name, depth)

    def _zip_member(
        self, archive: "ZipFile", member: "ZipInfo", outer: str, depth: int
    ) -> Iterator[Document]:
        def blocks(member: "ZipInfo") -> Blocks:
            return indexes.blocks_in(archive, member, lambda why: self._lose(f"{outer}/{why}"))

        def sibling(name: str) -> bytes:
            found = archive.NameToInfo.get(_beside(member.filename, name))
            return _start_of(blocks(found), MAX_SIBLING_BYTES) if found else b""

        name = f"{outer}/{member.filename}"
        yield from self._unpack(Document(name, Stream(blocks(member)), False, sibling), depth)

    def _in_sequence(self, stream: Stream, outer: str, depth: int) -> Iterator[Document]:
        """A stream cannot go back for a sibling, so scripts wait until all have passed."""
        from postcrunch.sources import archives

        scripts: dict[str, bytes] = {}
        damage: list[archives.Damaged] = []

        def until_damaged(blocks: Blocks) -> Blocks:
            try:
                yield from blocks
            except archives.Damaged as error:
                damage.append(error)

        def documents(member: str, blocks: Blocks) -> Iterator[Document]:
            sibling = lambda name: scripts.get(_beside(member, name), b"")  # noqa: E731
            document = Document(f"{outer}/{member}", Stream(blocks), False, sibling)
            return self._unpack(document, depth)

        walk, held = archives.tar_members if is_tar(stream.head) else archives.zip_members, 0
        try:
            for member, blocks in walk(stream):
                if member.endswith("/") or is_ignored(member):
                    continue
                if not member.endswith(SCRIPT):
                    yield from documents(member, until_damaged(blocks))
                    continue
                scripts[member] = _start_of(until_damaged(blocks), MAX_HELD_BYTES - held)
                if (held := held + len(scripts[member])) > MAX_HELD_BYTES:
                    limit = MAX_HELD_BYTES >> 20
                    raise InputError(f"{outer} holds over {limit} MB of scripts: unpack it first")
        except archives.Damaged as error:
            damage.append(error)
        if damage:
            self._lose(f"{outer} is cut short or damaged ({damage[0]})")
        for member, script in scripts.items():
            yield from documents(member, iter([script]))


def _start_of(blocks: Blocks, limit: int) -> bytes:
    """Whole blocks, until they are over the limit."""
    held = io.BytesIO()
    while held.tell() <= limit and (block := next(blocks, None)) is not None:
        held.write(block)
    return held.getvalue()


def _beside(member: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(member), name)


def _siblings_of(entry: Entry) -> Sibling:
    return functools.partial(files.beside, entry, most=MAX_SIBLING_BYTES)
