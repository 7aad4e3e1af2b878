"""Entries to the documents inside them, through any nesting of archives and compression."""

import functools
import io
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from postcrunch.errors import InputError
from postcrunch.sources.entries import STDIN, Entry, is_hidden
from postcrunch.sources.streams import BLOCK_BYTES, Blocks, Stream, as_utf8, codec_of, decompressed

if TYPE_CHECKING:
    import zipfile

MAX_NESTING = 8
MAX_INNER_ZIP_BYTES = 512 << 20  # a zip's index is at its end, so one in a stream is held whole
MAX_SIBLING_BYTES = 1 << 20

Sibling = Callable[[str], bytes]  # the start of a file beside this one, or b""


class Document(NamedTuple):
    name: str
    stream: Stream  # UTF-8
    named: bool
    sibling: Sibling
    path: str | None = None  # if the document is a whole file on disk, as it stands


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6"))


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")


def is_container(head: bytes) -> bool:
    return bool(is_zip(head) or is_tar(head) or codec_of(head))


def members(entry: Entry, head: bytes) -> list[Entry] | None:
    """The members of an archive on disk, if workers can open them apart."""
    if is_zip(head):
        with _open_zip(entry.path, entry.name) as archive:
            return [Entry(entry.path, x.compress_size, False, x.filename) for x in _files(archive)]
    if not is_tar(head):
        return None
    import tarfile

    try:
        with tarfile.open(entry.path) as tar:
            files = [x for x in tar if x.isfile() and not is_hidden(x.name.split("/"))]
    except tarfile.TarError:
        return None  # read as a stream, which gives all that is there and names the damage
    if any(x.issparse() or x.name.endswith(".js") for x in files):
        return None
    return [Entry(entry.path, x.size, False, x.name, x.offset_data) for x in files]


class Opener:
    """Opens one task's entries. `advance` hears of bytes read, and `lose` of bytes lost."""

    def __init__(self, advance: Callable[[int], None], lose: Callable[[str], None]) -> None:
        self._advance, self._lose = advance, lose
        self._zip_at = functools.lru_cache(1)(lambda path: _open_zip(path, path))

    def documents(self, entry: Entry) -> Iterator[Document]:
        try:
            if entry.member and entry.offset is None:
                yield from self._zip_member(self._zip_at(entry.path), entry.member, entry.path, 1)
                self._advance(entry.size or 0)
                return
            stream = Stream(self._blocks(entry))
            if is_zip(stream.head) and entry.size and not entry.member:
                yield from self._zip(self._zip_at(entry.path), entry.name, 1)
            else:
                sibling = functools.partial(_file_beside, entry.path)
                path = entry.path if entry.size and not entry.member else None
                yield from self._unpack(Document(entry.name, stream, entry.named, sibling, path), 0)
        except OSError as error:
            raise InputError(f"{entry.name}: {error.strerror or error}") from error

    def _blocks(self, entry: Entry) -> Blocks:
        """A file's bytes as they were when it was listed, whatever has been written since."""
        left, piped = entry.size, entry.path == STDIN
        with open(0 if piped else entry.path, "rb", 0, closefd=not piped) as file:
            if entry.offset:
                file.seek(entry.offset)
            while left != 0 and (block := file.read(min(left or BLOCK_BYTES, BLOCK_BYTES))):
                left = left and left - len(block)
                self._advance(len(block))
                yield block

    def _unpack(self, document: Document, depth: int) -> Iterator[Document]:
        name, stream = document.name, document.stream
        if depth > MAX_NESTING:
            raise InputError(f"{name}: containers are nested more than {MAX_NESTING} deep")
        if codec := codec_of(stream.head):
            blocks = decompressed(stream.blocks(), codec, lambda why: self._lose(f"{name} {why}"))
            yield from self._unpack(document._replace(stream=Stream(blocks), path=None), depth + 1)
        elif is_tar(stream.head):
            yield from self._tar(stream, name, depth + 1)
        elif is_zip(stream.head):
            data = io.BufferedReader(stream).read(MAX_INNER_ZIP_BYTES + 1)
            if len(data) > MAX_INNER_ZIP_BYTES:
                limit = MAX_INNER_ZIP_BYTES >> 20
                raise InputError(f"{name}: a zip of over {limit} MB must be a file of its own")
            yield from self._zip(_open_zip(io.BytesIO(data), name), name, depth + 1)
        else:
            yield document._replace(stream=as_utf8(stream))

    def _zip(self, archive: "zipfile.ZipFile", name: str, depth: int) -> Iterator[Document]:
        for member in _files(archive):
            yield from self._zip_member(archive, member.filename, name, depth)

    def _zip_member(
        self, archive: "zipfile.ZipFile", member: str, outer: str, depth: int
    ) -> Iterator[Document]:
        def sibling(name: str) -> bytes:
            path = posixpath.join(posixpath.dirname(member), name)
            there = path in archive.NameToInfo
            return next(self._guarded(lambda: archive.open(path), path), b"") if there else b""

        name = f"{outer}/{member}"
        stream = Stream(self._guarded(lambda: archive.open(member), name))
        yield from self._unpack(Document(name, stream, False, sibling), depth)

    def _tar(self, stream: Stream, outer: str, depth: int) -> Iterator[Document]:
        import tarfile

        scripts: dict[str, bytes] = {}  # a stream cannot go back, so what siblings want is kept
        try:
            with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
                for member in tar:
                    if not member.isfile() or is_hidden(member.name.split("/")):
                        continue
                    name = f"{outer}/{member.name}"
                    inner = Stream(self._guarded(functools.partial(tar.extractfile, member), name))
                    if member.name.endswith(".js") and len(inner.head) < 1 << 14:
                        scripts[posixpath.basename(member.name)] = inner.head
                    document = Document(name, inner, False, lambda x: scripts.get(x, b""))
                    yield from self._unpack(document, depth)
        except tarfile.TarError as error:
            self._lose(f"{outer} is cut short or damaged ({error})")

    def _guarded(self, open_member: Callable[[], IO[bytes] | None], name: str) -> Blocks:
        try:
            file = open_member()
            while file and (block := file.read(1 << 16)):
                yield block
        except InputError:
            raise
        except Exception as error:  # from the archive, or from whichever codec it uses
            self._lose(f"{name} is cut short or cannot be read ({error})")


def _file_beside(path: str, name: str) -> bytes:
    try:
        with Path(path).with_name(name).open("rb") as file:
            return file.read(MAX_SIBLING_BYTES)
    except FileNotFoundError:
        return b""


def _open_zip(file: str | IO[bytes], name: str) -> "zipfile.ZipFile":
    import zipfile

    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{name}: the zip's index is missing or damaged ({error})") from error


def _files(archive: "zipfile.ZipFile") -> list["zipfile.ZipInfo"]:
    found = archive.infolist()
    return [x for x in found if not x.is_dir() and not is_hidden(x.filename.split("/"))]
