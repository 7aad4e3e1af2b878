"""Posts as JSON lines, and archives to put them in."""

import io
import json
import sys
import tarfile
import zipfile

from helpers import tweet

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["Pipe", "lines", "tarred", "zipped", "zstd"]


def lines(first, count):
    return b"".join(json.dumps(tweet(x)).encode() + b"\n" for x in range(first, first + count))


class Pipe(io.BytesIO):
    """A zip written to a pipe has each member's sizes after its data."""

    def seek(self, *_):
        raise OSError


def zipped(members, method=zipfile.ZIP_DEFLATED, buffer=io.BytesIO):
    with zipfile.ZipFile(file := buffer(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members):
    with tarfile.open(None, "w", file := io.BytesIO()) as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file.getvalue()
