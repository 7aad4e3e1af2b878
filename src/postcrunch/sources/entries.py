"""What the user named, as a list of files in a fixed order."""

import glob
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from postcrunch.errors import InputError
from postcrunch.sources.stamps import Stamp, stamps_of
from postcrunch.sources.urls import is_url

if TYPE_CHECKING:
    from postcrunch.sources.remote.objects import Remote

STDIN = "-"
SCRIPT = ".js"  # only scripts ask for their siblings
MEDIA = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".ico", ".mp4", ".mov", ".mp3", ".woff")
STORED, DEFLATED = 0, 8  # a zip's usual methods
_HIDDEN = re.compile(r"/(?:\.(?!\.?(?:/|\Z))|__MACOSX)")


class Zipped(NamedTuple):
    """What a zip's index says of a member."""

    is_deflated: bool
    checksum: int
    size: int


class Entry(NamedTuple):
    """A file, or a member of an archive that can be opened on its own."""

    path: str  # or the name of an object, whose URL only its stamp has
    size: int | None  # None for a pipe
    named: bool  # by the user, so that an unknown format is an error and not a file to pass over
    member: str = ""
    offset: int | None = None  # of a tar member's bytes, or a zip member's header
    number: int | None = None  # of a zip member
    stamp: Stamp | None = None  # of the whole file at `path`
    opened: Iterable[bytes] | None = None  # its blocks, if they have been looked into
    stands_for: str = ""  # if it is a temporary file, what messages call it
    zipped: Zipped | None = None  # if it is packed in the usual way
    witness: Callable[[bytes | memoryview], None] | None = None  # sees each block, and then none

    @property
    def name(self) -> str:
        outer = "standard input" if self.path == STDIN else self.stands_for or self.path
        return f"{outer}/{self.member}" if self.member else outer

    @property
    def remote(self) -> "Remote | None":
        return self.stamp.remote if self.stamp else None


def any_remote(entries: Iterable[Entry]) -> bool:
    return any(x.stamp.remote for x in entries if x.stamp)


def expand(source: str) -> list[str]:
    """A name that exists is never a pattern, whatever brackets it holds. A URL is left as it is."""
    path = os.path.expanduser(source)  # noqa: PTH111 (Path would also tidy the name)
    if source == STDIN or is_url(source) or os.path.exists(path):  # noqa: PTH110 (Path("") exists)
        return [path]
    if matches := glob.glob(path, recursive=True):  # noqa: PTH207 (absolute patterns)
        return sorted(matches, key=lambda x: x.replace(os.sep, "/"))  # the order breaks ties
    raise InputError(f"{source}: no such file or folder")


def entries_of(path: str, passed_over: Callable[[str], bool]) -> Iterator[Entry]:
    """A folder's files by name, without ignored ones and the folders that are `passed_over`."""
    if path == STDIN:
        yield Entry(path, None, named=True)
        return
    if is_url(path):
        yield from entries_at([path])[path]
        return
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            yield from _files_under(path, passed_over, {os.path.realpath(path)})
        elif stat.S_ISREG(status.st_mode):
            yield Entry(path, status.st_size, named=True, stamp=Stamp.of(path, status))
        else:
            yield Entry(path, None, named=True)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def entries_at(urls: list[str], temp_dir: str | None = None) -> dict[str, list[Entry]]:
    """Those of each URL. Listed together, scripts can find their siblings."""
    if not urls:
        return {}
    from postcrunch.sources.remote import listing

    return listing.entries_at(urls, temp_dir)


def is_ignored(name: str) -> bool:
    """Hidden files, and the pictures and videos that personal archives are full of."""
    return bool(_HIDDEN.search(f"/{name}")) or name.lower().endswith(MEDIA)


def _files_under(
    folder: str, passed_over: Callable[[str], bool], visited: set[str]
) -> Iterator[Entry]:
    prefix = os.path.join(folder, "")  # noqa: PTH118 (Path would also tidy the name)
    paths = [prefix + name for name in sorted(os.listdir(folder)) if not is_ignored(name)]  # noqa: PTH208
    for path, (mode, stamp) in zip(paths, stamps_of(paths), strict=True):
        if stat.S_ISREG(mode):
            yield Entry(path, stamp.size, False, "", None, None, stamp)
        elif (
            stat.S_ISDIR(mode)
            and (real := os.path.realpath(path)) not in visited
            and not passed_over(real)
        ):
            visited.add(real)  # links can form a loop
            yield from _files_under(path, passed_over, visited)
