"""An object at a URL, read by ranges. Each answer must be of the version that was listed."""

import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import obstore

from postcrunch.sources.remote.clients import Address
from postcrunch.sources.remote.copies import Copy
from postcrunch.sources.remote.failures import FAILURES, explained, status_of
from postcrunch.sources.stamps import changed
from postcrunch.sources.streams import HEAD_BYTES, Views, new_buffer
from postcrunch.sources.threads import in_order

RANGE_BYTES, RANGES_AT_ONCE = 4 << 20, 16
PART_BYTES = 1 << 18  # of an answer, copied at a time: all of it would take fresh pages
_requests = threading.BoundedSemaphore(32)  # of a process, however many workers it has


def version_of(about: Any) -> str:
    """Empty if the server gives nothing to tell a change by."""
    tag, seconds = about["e_tag"] or "", int(about["last_modified"].timestamp())
    if tag and not tag.startswith("W/"):
        return tag.strip('"')
    return f"{tag} {seconds}" if tag or seconds else ""


class Remote(NamedTuple):
    name: str
    address: Address
    size: int
    version: str
    copy: Copy | None = None  # if its server gives no ranges, or no versions
    beside: tuple["Remote", ...] = ()  # of a script: the others that were listed in its folder

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2].partition("#")[0]

    def blocks(self, start: int, end: int, room: int) -> Views:
        """With about `room` bytes on their way, once the caller has wanted more than a head."""

        def fetched(bounds: tuple[int, int]) -> memoryview:
            self._fill(block := new_buffer(bounds[1] - bounds[0]), bounds[0])
            return block

        at_once = max(min(room // RANGE_BYTES, RANGES_AT_ONCE), 1)
        middle = min(start + HEAD_BYTES + 1, end)
        for ranges in _ranges(start, middle), _ranges(middle, end):
            yield from in_order(fetched, ranges, at_once)

    def read_into(self, out: memoryview, start: int) -> None:
        parts = [(out[x:y], start + x) for x, y in _ranges(0, len(out))]
        list(in_order(lambda x: self._fill(*x), parts, RANGES_AT_ONCE, ahead=len(parts)))

    def _fill(self, out: memoryview, start: int) -> None:
        """With one request."""

        def request(store: Any) -> None:
            bounds, rest = (start, start + len(out)), np.frombuffer(out, np.uint8)
            try:
                answer = obstore.get(store, self.address.key, options={"range": bounds})
            except FAILURES as error:
                if change := {404: "was deleted or moved", 416: "shrank"}.get(status_of(error)):
                    raise changed(self.name, change) from None
                raise
            if (answer.meta["size"], version_of(answer.meta)) != (self.size, self.version):
                raise changed(self.name)
            for part in answer.stream(PART_BYTES):
                rest[: len(part)], rest = np.frombuffer(part, np.uint8), rest[len(part) :]
            if len(rest):
                raise ConnectionResetError

        if self.copy:
            return self.copy.read_into(out, start)
        with _requests:
            return explained(self.name, lambda: self.address.ask(request))


def _ranges(start: int, end: int) -> Iterator[tuple[int, int]]:
    return ((at, min(at + RANGE_BYTES, end)) for at in range(start, end, RANGE_BYTES))
