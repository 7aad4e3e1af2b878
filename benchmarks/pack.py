"""JSON Lines, packed as dumps come: `python -m benchmarks.pack NAME SOURCE OUT`."""

import bz2
import io
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from zlib_ng import gzip_ng

from benchmarks.measure import run_into
from benchmarks.peers.job import CORES
from postcrunch.sources.threads import in_order

MINUTE_BYTES = 14_000_000  # about a minute of the 1% sample
BGZIP_BYTES, SMALL_FILES = 65_280, 20_000
gzipped = partial(gzip_ng.compress, compresslevel=6)


def portions(source: Path, size: int) -> Iterator[bytes]:
    """Of whole lines."""
    with source.open("rb") as file:
        while portion := file.read(size):
            yield portion + file.readline()


def small_files(source: Path) -> Iterator[tuple[str, bytes]]:
    parts = portions(source, source.stat().st_size // SMALL_FILES + 1)
    return ((f"{number:05}.json", part) for number, part in enumerate(parts))


def by_command(command: str, source: Path, out: Path) -> None:
    run_into(out, [*command.split(), "-c", source])


def members(source: Path, out: Path) -> None:
    with source.open("rb") as file, out.open("wb") as packed:
        blocks = iter(partial(file.read, BGZIP_BYTES), b"")
        packed.writelines(in_order(gzipped, blocks, CORES))


def stream_grab(suffix: str, pack: Callable[[bytes], bytes], source: Path, out: Path) -> None:
    with tarfile.open(out, "w") as tar:
        for minute, data in enumerate(in_order(pack, portions(source, MINUTE_BYTES), CORES)):
            member = tarfile.TarInfo(f"{minute // 60:02}/{minute % 60:02}.json.{suffix}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def folder(source: Path, out: Path) -> None:
    out.mkdir()
    for name, data in small_files(source):
        (out / f"{name}.gz").write_bytes(gzipped(data))


def zipped(source: Path, out: Path) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in small_files(source):
            archive.writestr(name, data)


PACKINGS: dict[str, Callable[[Path, Path], None]] = {
    "stream.json.bz2": partial(by_command, "lbzip2"),
    "streams.json.bz2": partial(by_command, "pbzip2"),
    "frame.json.zst": partial(by_command, "zstd -q"),
    "frames.json.zst": partial(by_command, "pzstd -q"),
    "members.json.gz": members,
    "bzip2.tar": partial(stream_grab, "bz2", bz2.compress),
    "gzip.tar": partial(stream_grab, "gz", gzipped),
    "folder": folder,
    "files.zip": zipped,
}

if __name__ == "__main__":
    PACKINGS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
