"""Entries to the documents inside them, through any nesting of archives, compression and tables."""

import contextlib
import functools
import io
import itertools
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, cast

from postcrunch import system
from postcrunch.errors import InputError
from postcrunch.sources import frames
from postcrunch.sources.codecs import BZIP2, Codec, codec_of
from postcrunch.sources.encodings import as_utf8, is_transcoded
from postcrunch.sources.entries import DEFLATED, STDIN, STORED, Entry, Zipped, is_ignored
from postcrunch.sources.members import in_turn, side_by_side
from postcrunch.sources.stamps import Stamp, check_unchanged
from postcrunch.sources.streams import (
    BLOCK_BYTES,
    Block,
    Blocks,
    Stream,
    Views,
    new_buffer,
    trimmed,
)
from postcrunch.sources.threads import ALONE, Share

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

MAX_NESTING = 8
MAX_HELD_BYTES = 512 << 20  # of a zip inside a stream, and of the scripts in a streamed archive
MAX_SIBLING_BYTES = 64 << 20
SMALL_BZIP2_BYTES = 24 << 10  # not worth cutting into blocks
SCRIPT = ".js"  # only scripts ask for their siblings
TAR_MAGIC_AT = 257
UNUSUAL_FLAGS = 0x61  # of a zip's member: encrypted or patched
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # starts an .xls file, and an encrypted .xlsx
# The name of a zip's first member, if the zip is a workbook or the like.
_OFFICE_PART = re.compile(rb"\[Content_Types]\.xml|(?:xl|_rels|docProps)/|mimetypeapplication/vnd")

Sibling = Callable[[str], bytes]  # the start of a file beside this one, or b""


class Document(NamedTuple):
    name: str
    stream: Stream  # UTF-8
    named: bool
    sibling: Sibling = lambda _: b""
    path: str | None = None  # if the document is a whole file on disk, as it stands


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6"))


def is_tar(head: Block) -> bool:
    return head[TAR_MAGIC_AT : TAR_MAGIC_AT + 6] in (b"ustar\0", b"ustar ")


def is_plain(head: bytes, encoding: str | None) -> bool:
    """Whether a file's own bytes are its document, so that it can be entered at an offset."""
    packed = is_zip(head) or is_tar(head) or codec_of(head) or head.startswith(COMPOUND)
    return not (packed or is_transcoded(head, encoding) or frames.orient_of(head))


def members(entry: Entry, head: bytes) -> list[Entry] | None:
    """The members of an archive on disk, if workers can open them apart."""
    inner = entry._replace(named=False)
    if is_zip(head) and (archive := _zip_on_disk(entry.path, entry.stamp)):
        if _is_workbook(archive):
            return None
        return [
            _zip_entry(entry, number, member)
            for number, member in enumerate(archive.infolist())
            if _is_wanted(member)
        ]
    if not is_tar(head):
        return None
    from postcrunch.sources.archives import tar_index

    files = [x for x in tar_index(entry.path) or () if not is_ignored(x.name)]
    if any(x.issparse() or x.name.endswith(SCRIPT) for x in files):
        return None
    return [inner._replace(size=x.size, member=x.name, offset=x.offset_data) for x in files]


def _zip_entry(whole: Entry, number: int, member: "ZipInfo") -> Entry:
    zipped = None
    if member.compress_type in (STORED, DEFLATED) and not member.flag_bits & UNUSUAL_FLAGS:
        zipped = Zipped(member.compress_type == DEFLATED, member.CRC, member.file_size)
    about = member.filename, member.header_offset, number, whole.stamp, None, whole.stands_for
    return Entry(whole.path, member.compress_size, False, *about, zipped)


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
                path = entry.path if entry.size and not entry.member else None
                sibling = functools.partial(_file_beside, entry.path)
                stream = Stream(entry.opened or self._blocks(entry))
                yield from self._unpack(Document(entry.name, stream, entry.named, sibling, path), 0)
            elif archive := _zip_on_disk(entry.path, entry.stamp):
                member = archive.infolist()[entry.number]
                yield from self._zip_member(archive, member, entry.path, 1)
                self._advance(entry.size or 0)
            else:
                raise InputError(f"{entry.path} changed while it was being read")
        except OSError as error:
            raise InputError(f"{entry.name}: {error.strerror or error}") from error

    def whole(self, entry: Entry, content: Block) -> Document:
        """Of an entry whose content has been read, and needs no unpacking."""
        sibling = functools.partial(_file_beside, entry.path)
        return Document(entry.name, Stream([content]), entry.named, sibling)

    def _blocks(self, entry: Entry) -> Views:
        """A file's bytes as they were when it was listed, whatever has been written since."""
        left, piped = entry.size, entry.path == STDIN
        descriptor = os.dup(0) if piped else os.open(entry.path, system.READING)  # no file object
        try:
            if entry.offset:
                os.lseek(descriptor, entry.offset, os.SEEK_SET)
            while left != 0 and (
                block := _next_block(descriptor, min(left or BLOCK_BYTES, BLOCK_BYTES))
            ):
                left = left and left - len(block)
                self._advance(len(block))
                if entry.witness:
                    entry.witness(block)
                yield block
                if left:  # whoever reads the entry checks at its end, which may be hours away
                    check_unchanged(entry.path, entry.stamp)
            if entry.witness:
                entry.witness(b"")
        finally:
            os.close(descriptor)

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
            yield from self._workbook(document, None)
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

    def _workbook(self, document: Document, archive: "ZipFile | None") -> Iterator[Document]:
        """One that is no zip is a compound file."""
        from postcrunch.sources import workbooks

        name, data = document.name, _start_of(document.stream.blocks(), workbooks.MAX_BYTES)
        if not archive and not workbooks.is_old_or_encrypted(data):
            yield document._replace(stream=Stream([data]), path=None)  # to be named as unknown
            return
        if why := workbooks.refusal(data, archive):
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
        if document.path:
            archive = _indexed(document.path)
        else:
            held = _start_of(blocks, MAX_HELD_BYTES)
            archive = _indexed(io.BytesIO(held)) if len(held) <= MAX_HELD_BYTES else None
            blocks = itertools.chain([held], blocks)
        if not archive and _OFFICE_PART.match(document.stream.head, 30):
            self._fail(document, f"{name} is an office file that is cut short or damaged")
        elif not archive:
            yield from self._in_sequence(Stream(blocks), name, depth)
        elif _is_workbook(archive):
            yield from self._workbook(document._replace(stream=Stream(blocks)), archive)
        else:
            for member in filter(_is_wanted, archive.infolist()):
                yield from self._zip_member(archive, member, name, depth)

    def _zip_member(
        self, archive: "ZipFile", member: "ZipInfo", outer: str, depth: int
    ) -> Iterator[Document]:
        def blocks(member: "ZipInfo") -> Blocks:
            try:
                with archive.open(member) as file:
                    yield from iter(lambda: file.read(1 << 16), b"")
            except Exception as error:  # from the archive, or from whichever codec it uses
                self._lose(f"{outer}/{member.filename} is damaged or cannot be read ({error})")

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


def _next_block(descriptor: int, most: int) -> Block:
    if most < BLOCK_BYTES:
        return os.read(descriptor, most)
    buffer = new_buffer(most)  # the system would clear fresh pages for each large `bytes`
    return trimmed(buffer, io.FileIO(descriptor, closefd=False).readinto(buffer))


def _beside(member: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(member), name)


def _file_beside(path: str, name: str) -> bytes:
    try:
        with Path(path).with_name(name).open("rb") as file:
            return b"" if path == STDIN else file.read(MAX_SIBLING_BYTES)
    except FileNotFoundError:
        return b""


def _indexed(file: str | IO[bytes]) -> "ZipFile | None":
    """None if the zip's index is missing or damaged."""
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    # In a cut zip, the last index may be that of a zip stored inside it.
    return archive if min((x.header_offset for x in archive.infolist()), default=0) == 0 else None


@functools.lru_cache(4)
def _zip_on_disk(path: str, _: Stamp | None) -> "ZipFile | None":
    """Kept for the tasks that share it: reading a long index takes longer than any of them."""
    from postcrunch.sources.archives import FileByName

    return _indexed(cast(IO[bytes], FileByName(path)))


def _is_workbook(archive: "ZipFile") -> bool:
    names = archive.NameToInfo
    if "content.xml" in names and "mimetype" in names:
        with contextlib.suppress(Exception), archive.open("mimetype") as file:  # as any member's
            return b"opendocument.spreadsheet" in file.read(100)
    return "xl/workbook.xml" in names or "xl/workbook.bin" in names


def _is_wanted(member: "ZipInfo") -> bool:
    return not member.is_dir() and not is_ignored(member.filename)
