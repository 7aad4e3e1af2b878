"""The index of a zip or a tar, by which workers can open its members apart."""

import functools
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING

from postcrunch.errors import PostcrunchError
from postcrunch.sources import files
from postcrunch.sources.entries import DEFLATED, SCRIPT, STORED, Entry, Zipped, is_ignored
from postcrunch.sources.stamps import Stamp
from postcrunch.sources.streams import Block, Blocks

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

TAR_MAGIC_AT = 257
UNUSUAL_FLAGS = 0x61  # of a zip's member: encrypted or patched


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6"))


def is_tar(head: Block) -> bool:
    return head[TAR_MAGIC_AT : TAR_MAGIC_AT + 6] in (b"ustar\0", b"ustar ")


def members(entry: Entry, head: bytes) -> list[Entry] | None:
    """Those of an archive that is a file of its own, if they can be opened apart."""
    if is_zip(head) and (archive := zip_at(entry.path, entry.stamp)):
        return None if is_workbook(archive) else [_zip_entry(entry, *x) for x in wanted(archive)]
    if not is_tar(head) or entry.remote:  # each of a tar's headers would take a request
        return None
    from postcrunch.sources.archives import tar_index

    found = [x for x in tar_index(entry.path) or () if not is_ignored(x.name)]
    if any(x.issparse() or x.name.endswith(SCRIPT) for x in found):
        return None
    inner = entry._replace(named=False)
    return [inner._replace(size=x.size, member=x.name, offset=x.offset_data) for x in found]


def _zip_entry(whole: Entry, number: int, member: "ZipInfo") -> Entry:
    zipped = None
    if member.compress_type in (STORED, DEFLATED) and not member.flag_bits & UNUSUAL_FLAGS:
        zipped = Zipped(member.compress_type == DEFLATED, member.CRC, member.file_size)
    about = member.filename, member.header_offset, number, whole.stamp, None, whole.stands_for
    return Entry(whole.path, member.compress_size, False, *about, zipped)


def zip_in(file: IO[bytes]) -> "ZipFile | None":
    """None if the zip's index is missing or damaged."""
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    # In a cut zip, the last index may be that of a zip stored inside it.
    return archive if min((x.header_offset for x in archive.infolist()), default=0) == 0 else None


@functools.lru_cache(4)
def zip_at(path: str, stamp: Stamp | None) -> "ZipFile | None":
    """Kept for the tasks that share it: reading a long index takes longer than any of them."""
    return zip_in(files.shared(path, stamp))


def wanted(archive: "ZipFile") -> Iterator[tuple[int, "ZipInfo"]]:
    """With their numbers."""
    numbered = enumerate(archive.infolist())
    return ((number, x) for number, x in numbered if not x.is_dir() and not is_ignored(x.filename))


def blocks_in(archive: "ZipFile", member: "ZipInfo", lose: Callable[[str], None]) -> Blocks:
    """As far as the member can be read."""
    try:
        with archive.open(member) as file:
            yield from iter(lambda: file.read(1 << 16), b"")
    except PostcrunchError:  # a server's failure is no damage
        raise
    except Exception as error:  # from the archive, or from whichever codec it uses
        lose(f"{member.filename} is damaged or cannot be read ({error})")


def is_workbook(archive: "ZipFile") -> bool:
    names = archive.NameToInfo
    if "content.xml" in names and "mimetype" in names:
        kind = next(blocks_in(archive, names["mimetype"], lambda _: None), b"")
        if b"opendocument.spreadsheet" in kind[:100]:
            return True
    return "xl/workbook.xml" in names or "xl/workbook.bin" in names
